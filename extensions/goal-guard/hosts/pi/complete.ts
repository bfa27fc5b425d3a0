// Completes what follows /goal. While a menu is open, Enter takes from it and submits nothing, so there is never a
// menu over a finished word, or over the text of a goal.

import { getAgentDir } from "@mariozechner/pi-coding-agent";
import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { listFlags } from "../../commands/command.ts";
import { COMMANDS } from "../../commands/index.ts";
import { orNothing } from "../../errors.ts";
import { RUN_FLAGS } from "../../goal/request/request.ts";
import { type Flag, startsWithFlag, takeQuoted, takeWord } from "../../goal/request/words.ts";
import { listTemplates } from "../../goal/templates.ts";
import { latestLedger, listRuns, openLedger } from "../../ledger/ledger.ts";
import { findTicket, isClosed, listTickets, readRunState, type Ticket } from "../../queue/ticket.ts";
import { attemptLine } from "../../report/metrics.ts";
import { oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";

type Choice = [word: string, description?: string];

/** The menu that opens by itself, once a word is begun. */
export function completeWhileTyping(typed: string, cwd: string): AutocompleteItem[] | undefined {
  return /\S$/.test(typed) ? completeOnTab(typed, cwd) : undefined;
}

/** Each item's value replaces all that was typed. Nothing, where we have no choices and a file may be meant. */
export function completeOnTab(typed: string, cwd: string): AutocompleteItem[] | undefined {
  const word = typed.split(/\s/).at(-1) ?? "";
  const before = typed.slice(0, typed.length - word.length);
  const choices = orNothing(() => listChoices(before.trim(), word, cwd))?.filter(([name]) => name.startsWith(word));
  if (!choices?.length) return undefined;
  if (choices.some(([name]) => name === word)) return [];
  return choices.map(([label, description]) => ({
    value: `${before}${label} `,
    label,
    description: description && oneLine(mask(description), 120),
  }));
}

function listChoices(before: string, word: string, cwd: string): Choice[] {
  if (!before)
    return [...COMMANDS.map(({ name, description }): Choice => [name, description]), ...listFlagChoices(RUN_FLAGS)];

  const subcommand = COMMANDS.find((each) => each.name === before.split(/\s/, 1)[0]);
  const name = subcommand?.name ?? "";
  const positional = Object.keys(subcommand?.positional ?? {});
  const flags: Record<string, Flag> = subcommand ? listFlags(subcommand) : RUN_FLAGS;
  const { given, awaited, others } = parseTyped(before.slice(name.length).trim(), flags);
  if (!others.every((other) => (subcommand ? /^#?\d+$|[./]/.test(other) : takeQuoted(other)))) return [];
  if (awaited === "template") return listTemplates(cwd, getAgentDir()).map((one) => [one.name, one.description]);
  if (awaited === "run") return listRunChoices(name, cwd);
  if (awaited === "after") return listOpenGoalChoices(cwd);
  if (awaited) return flags[awaited]?.value?.match(/\w+(?=\|)|(?<=\|)\w+/g)?.map((value) => [value]) ?? [];

  const wanted = others.length < positional.length && !word.startsWith("-");
  if (!wanted) return listFlagChoices(flags, given);
  if (!positional.some((each) => /^(attempt|a|b)$/.test(each))) return [];
  const run = given.get("run");
  const ticket = run ? findTicket(cwd, run) : undefined;
  const attempts =
    (ticket ? readRunState(ticket) : (run ? openLedger(cwd, run) : latestLedger(cwd))?.state)?.attempts ?? [];
  const start: Choice[] = ["restore", "compare"].includes(name) ? [["0", "The start of the run"]] : [];
  const made = attempts.map((one): Choice => [String(one.id), attemptLine(one).replace(/^#\d+:? ?/, "")]);
  return [...made.toReversed(), ...start];
}

/** A goal that was handed over goes by its name. */
function listRunChoices(subcommand: string, cwd: string): Choice[] {
  const tickets = listTickets(cwd).toReversed();
  const named = (ticket: Ticket): Choice => [ticket.name, ticket.title];
  if (subcommand === "land") return tickets.filter((ticket) => ticket.worktree && !isClosed(ticket)).map(named);
  const others = listRuns(cwd).filter((run) => !tickets.some(({ id }) => id === run));
  return [...tickets.map(named), ...others.toReversed().map((run): Choice => [run])];
}

function listOpenGoalChoices(cwd: string): Choice[] {
  return listTickets(cwd)
    .toReversed()
    .flatMap((ticket): Choice[] => (isClosed(ticket) ? [] : [[ticket.name, ticket.title]]));
}

function listFlagChoices(flags: Record<string, Flag>, given = new Map<string, string>()): Choice[] {
  return Object.entries(flags)
    .filter(([name, { repeatable }]) => repeatable || !given.has(name))
    .map(([name, { description }]) => [`--${name}`, description]);
}

/** The flags so far, the one whose value comes next, and the other words as they were typed. */
function parseTyped(input: string, flags: Record<string, Flag>) {
  const given = new Map<string, string>();
  const others: string[] = [];
  let awaited: string | undefined;
  for (let rest = input; rest; rest = takeWord(rest).rest) {
    const next = takeWord(rest);
    const isUnclosed = /^["'“]/.test(rest) && !takeQuoted(rest);
    const flag = !awaited && startsWithFlag(rest) ? next.text.replace(/^\W+/, "") : undefined;
    if (flag) given.set(flag, "");
    else if (awaited && !isUnclosed) given.set(awaited, next.text);
    else others.push(rest.slice(0, rest.length - next.rest.length).trim());
    awaited = flag && flags[flag]?.value ? flag : undefined;
  }
  return { given, awaited, others };
}
