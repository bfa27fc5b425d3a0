// Reads what follows /goal: a subcommand if the whole input fits one, a hint if it nearly does, and otherwise a goal.

import { z } from "zod";
import { UserError } from "../errors.ts";
import { type Asked, parseRequest } from "../goal/request/request.ts";
import { EXACT, type Given, joinWords, startsWithFlag, takeFlags, takeWord } from "../goal/request/words.ts";
import { nearest, suggest } from "../text/nearest.ts";
import { type Command, listFlags, listOperands } from "./command.ts";
import { COMMANDS } from "./index.ts";

/** A subcommand's name with its arguments, or `run` with a request. */
type Parsed = { name: string; request?: Asked; notices?: string[] } & Record<string, unknown>;

const NAMES = [...COMMANDS.map(({ name }) => name), ...COMMANDS.flatMap(({ aliases = [] }) => aliases)];
/** Numbers, ranges, and words that people add to a subcommand without meaning a goal. */
const FILLER = /^([#-]?\d[\d.,-]*|and|vs\.?|to|with|attempt|all|last|latest|best|now|please|goal|status)$/i;
const QUOTE_IT = " To make it a goal, put the text in quotes.";
const PATH_LIKE = /[/\\]|\.[a-z]+$/i;

const findCommand = (word = ""): Command | undefined =>
  COMMANDS.find(({ name, aliases = [] }) => [name, ...aliases].includes(word));

/** Throws a hint for input that is neither a subcommand nor plainly a goal. `hasRun`: a goal here is unfinished. */
export function parseCommand(input: string, hasRun = (): boolean => false): Parsed {
  const line = input
    .trim()
    .replace(/^(--json)?$/, "status $1")
    .replace(/^(--help|-h|\?)$/, "help")
    .replace(/^--json\s+(\w.*)$/, "$1 --json");
  const [first = ""] = line.split(/\s/, 1);
  const rest = line.slice(first.length).trim();
  const word = nearest(first.toLowerCase(), NAMES);
  const named = findCommand(word);
  if (named?.takesText && word === first.toLowerCase()) return parseText(named, rest);
  const fits = named && /^[a-z]+$/i.test(first) && looksLikeArguments(rest, named);
  if (fits && word === first.toLowerCase()) return parseSubcommand(named, rest);
  refuseOtherToolsWords(line, hasRun);
  if (!fits) return { name: "run", ...parseRequest(input.trim()) };
  throw new UserError(`"${first}" is not a subcommand. Did you mean /goal ${word}?${QUOTE_IT}`);
}

/** For a shell's words. The first names the subcommand, or is `run`, so a slip is never taken for a goal. */
export function parseWords([first = "", ...words]: string[]): Parsed {
  const json = words.includes("--json");
  const rest = joinWords(words.filter((word) => word !== "--json"));
  const named = findCommand(first);
  const names = ["run", ...COMMANDS.map(({ name }) => name)];
  if (!named && first !== "run") throw new UserError(`"${first}" is not a subcommand. ${suggest(first, names, "")}`);
  const parseArguments = named?.takesText ? parseText : parseSubcommand;
  const parsed: Parsed = named ? parseArguments(named, rest, "") : { name: "run", ...parseRequest(rest) };
  if (`${parsed.request?.text}${parsed.text}`.includes(EXACT))
    throw new UserError(`Give the text as one word, in quotes: goal-guard ${first} "…".`);
  return { ...parsed, json };
}

/** Tells `compare 1` and `history --jsno`, which are slips, from `compare the two parsers`, which is a goal. */
function looksLikeArguments(input: string, named: Command): boolean {
  const flags = listFlags(named);
  const positional = Object.keys(named.positional ?? {});
  const words: string[] = [];
  for (let next = takeWord(input); next.text || next.rest; next = takeWord(next.rest)) words.push(next.text);
  const prose = words.findIndex((word) => startsWithFlag(word) && flags[word.replace(/^\W+|=.*/gs, "")]?.isProse);
  if (prose >= 0) words.length = prose + 1;
  const plain = words.filter((word, at) => {
    const isValue = startsWithFlag(words[at - 1] ?? "");
    const isFile = positional.includes("file") && PATH_LIKE.test(word);
    return !(startsWithFlag(word) || isValue || isFile || FILLER.test(word) || Object.hasOwn(flags, word));
  });
  return plain.length <= (words.some(startsWithFlag) ? 1 : 0);
}

function parseText({ name }: Command, input: string): Parsed {
  const line = input.replace(/^--json(\s+|$)|\s+--json$/g, "");
  const [, run, words = ""] = /^(?:--run[= ]+(\S+)\s*)?(.*)$/s.exec(line) ?? [];
  const word = takeWord(words);
  const text = word.rest ? words : word.text;
  if (!text.trim()) throw new UserError(`Say what to add. Usage: /goal ${name} [--run ID] TEXT.`);
  return { name, text, ...(run && { run: takeWord(run).text }), json: line !== input };
}

function parseSubcommand(named: Command, input: string, hint = QUOTE_IT): Parsed {
  const { name, positional = {} } = named;
  const flags = listFlags(named);
  const own = Object.entries(named.flags ?? {});
  const options = own.map(([flag, { value }]) => `[--${flag}${value ? ` ${value}` : ""}]`);
  const usage = [name, ...listOperands(named), ...options].join(" ");
  const args = z.object({
    ...positional,
    ...Object.fromEntries(Object.entries(flags).map(([flag, { schema }]) => [flag, schema])),
  });
  const misuse = (problem: string): UserError => new UserError(`${problem} Usage: /goal ${usage}.${hint}`);
  const given: Given = new Map();
  const open = Object.keys(positional);
  let rest = takeFlags(input, flags, given);
  while (rest) {
    const word = takeWord(rest);
    const key = open.shift();
    if (!key || (key === "file" && !PATH_LIKE.test(word.text))) throw misuse(`"${word.text}" does not belong here.`);
    given.set(key, [key === "file" ? word.text.replace(/^@/, "") : word.text]);
    rest = takeFlags(word.rest, flags, given);
  }
  const problem = named.misuse?.(given);
  if (problem) throw misuse(problem);
  const entries = [...given].map(([key, all]) => [key, flags[key]?.repeatable ? all : all[0]]);
  const result = args.safeParse(Object.fromEntries(entries));
  if (result.success) return { name, ...result.data };
  const [issue] = result.error.issues;
  const key = String(issue?.path[0]);
  throw misuse(`${key in flags ? `--${key}` : "An argument"} ${issue?.message}`);
}

const AMEND = "/goal amend TEXT adds to the request, and /goal edit opens the goal file.";
const RESUME = "/goal resume goes on with a halted run, and /goal resume --answer TEXT adds to its request first.";
const LIMITS =
  "A new goal takes --iterations, --time, --cost and --tokens. For the present one, change `limits` with /goal edit.";

/**
 * Words that users of other goal extensions type as subcommands, and what to type here. `steers`: with any text after
 * the word, the line may be meant for the present run.
 */
const OTHER_TOOLS_WORDS = [
  { words: /^(edit|update|set|change|modify|revise|adjust|tweak|steer)$/i, instead: AMEND, steers: true },
  { words: /^(resume|continue|unpause|retry)$/i, instead: RESUME, steers: true },
  { words: /^(budget|tokens|cost|iterations|turns|max-\w+)$/i, instead: LIMITS, steers: true },
  { words: /^(limits?|time|timeout|extend)$/i, instead: LIMITS },
  { words: /^(done|complete|finish|end|abort|kill|reset|drop|delete|remove|off)$/i, instead: "/goal stop ends a run." },
  { words: /^(list|ls|logs?|runs)$/i, instead: "/goal history lists the attempts, and with --runs the runs." },
  { words: /^(show|get|info|view|progress|statusbar)$/i, instead: "/goal status shows the goal." },
];
/** Amounts, and the words that stand in their place. */
const ARGUMENT =
  /^(\$?\d[\d.,_]*\w{0,3}|tokens|iterations|on|off|clear|none|unlimited|to|the|goal|now|me|current|plan|criteria|progress|--json)$/i;

/** Throws a hint if the line opens with one of the `OTHER_TOOLS_WORDS` words. `hasRun`: a goal is going on here, or could be resumed. */
function refuseOtherToolsWords(line: string, hasRun: () => boolean): void {
  const [first = "", ...rest] = line.split(/\s+/);
  const foreign = OTHER_TOOLS_WORDS.find(({ words }) => words.test(first.replace(/:$/, "")));
  if (!foreign) return;
  const refusal = (problem: string): UserError =>
    new UserError(`${problem} ${foreign.instead} To start a new goal with these words, put them in quotes.`);
  if (rest.every((word) => ARGUMENT.test(word))) throw refusal(`"${line}" is not a subcommand.`);
  if (foreign.steers && hasRun()) throw refusal("There is an unfinished goal here, and it is left as it is.");
}
