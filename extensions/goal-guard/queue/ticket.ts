// A ticket is a goal that was handed over to run by itself: in a worktree, or later. It says what to run and how far
// that has come. How the run went is in its ledger.

import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { orNothing, UserError } from "../errors.ts";
import { readTextFile, renamePatientlySync } from "../files.ts";
import { isHeld, tryLock } from "../folder/home/lock.ts";
import { Goal, Request, Said } from "../goal/goal.ts";
import { ledgerFile, listRuns, openLedger } from "../ledger/ledger.ts";
import { outcomeOf, type RunState } from "../ledger/state.ts";
import { nightDir } from "../paths.ts";
import { readLayout } from "../sites/private/layout.ts";
import { formatList } from "../text/format.ts";
import { parseJson } from "../text/json.ts";
import { mask, maskedJson } from "../text/secrets.ts";
import { PullRequest } from "./github/record.ts";

/** The private site of an isolated goal. It is a repo of its own, and no linked worktree of git's. */
const Worktree = z.object({
  branch: z.string(),
  /** The commit up to which the branch may be deleted. */
  spare: z.string().optional(),
  /** The commit that its site starts from, in place of the user's tree. */
  base: z.string().optional(),
  root: z.string(),
  /** The folder in it that stands for the one where pi started. */
  cwd: z.string(),
  /** `going`: all that it held is saved, and it is being removed. */
  state: z.enum(["none", "ready", "going"]),
});
export type Worktree = z.infer<typeof Worktree>;

/** What it takes to start a pi like the user's. No API key is stored: keys come from whoever starts it. */
const Launch = z.object({ flags: z.array(z.string()), env: z.record(z.string(), z.string()) });

export const Ticket = z.object({
  v: z.literal(1),
  /** Also the id of its run. */
  id: z.string(),
  name: z.string(),
  title: z.string(),
  /** The user's folder. */
  home: z.string(),
  request: Request,
  talk: z.array(Said),
  /** From a goal file. In a race it may be the first worker's draft, which wrote the change between the `drafted` trees. */
  goal: Goal.optional(),
  drafted: z.object({ from: z.string(), to: z.string() }).optional(),
  /** SHA-256 of the hidden check. */
  hidden: z.string().optional(),
  queued: z.boolean(),
  /** The run that had the user's folder when this one was queued. `--after` is not stored here, but in `buildsOn`. */
  after: z.string().optional(),
  /** The ids of the goals whose work it starts from: what `--after` named, or what it was mended on top of. */
  buildsOn: z.array(z.string()).optional(),
  /** The user's files without which its branch is red, or lacks a part of the work. */
  restsOn: z.array(z.string()).optional(),
  /** The id of the race's first ticket. */
  race: z.string().optional(),
  won: z.boolean().optional(),
  worktree: Worktree.optional(),
  pullRequest: PullRequest.optional(),
  launch: Launch,
  /** `following`: its work is proved and pushed, and its process only watches the pull request. */
  stage: z.enum(["waiting", "started", "following", "halted", "landed", "stopped", "lost"]),
  /** When the stage last changed. */
  at: z.string(),
  exitCode: z.number().optional(),
  /** What its ledger cannot say: why it never began, or why it could not land. */
  trouble: z.string().optional(),
  /** Why it was sent back in the night. Its process merges it anew, and then drops this. */
  mend: z.string().optional(),
  /** The snapshot, in the user's store, of their tree with the night's goals, on which it has been verified. */
  tried: z.string().optional(),
  /** What became of its files. */
  remark: z.string().optional(),
});
export type Ticket = z.infer<typeof Ticket>;

export const ticketDir = ({ home, id }: Pick<Ticket, "home" | "id">): string => join(nightDir(home), id);
export const workFolder = (ticket: Ticket): string => ticket.worktree?.cwd ?? ticket.home;
export const ticketLedger = (ticket: Ticket): string => ledgerFile(workFolder(ticket), ticket.id);
/** A living process holds it. */
export const isRunning = (ticket: Ticket): boolean => isHeld(ticketDir(ticket));
export const isClosed = ({ stage }: Ticket): boolean => ["landed", "stopped", "lost"].includes(stage);
/** Its process died, or was ended with the machine. */
export const isCutOff = (ticket: Ticket): boolean =>
  ["started", "following"].includes(ticket.stage) && !isRunning(ticket);

/** Unlike `isRunning`, this is false while its process only follows a pull request, or has concluded the run. */
export const isAtWork = (ticket: Ticket): boolean => ticket.stage === "started" && isRunning(ticket);
/** Its pull request waits only for people. */
export const isAwaitingReview = ({ stage, exitCode }: Ticket): boolean => stage === "following" && exitCode === 0;
export const hasBegun = (ticket: Ticket): boolean => listRuns(workFolder(ticket)).includes(ticket.id);

/** It runs, or will without the user's doing. Until its turn, a race's worker goes only as its first does. */
export function isRunningOrDue(ticket: Ticket): boolean {
  if (ticket.stage !== "waiting") return isRunning(ticket);
  const awaited = findAwaited(ticket);
  if (awaited) return isRunningOrDue(awaited);
  const first = listRivals(ticket).find(({ id }) => id === ticket.race);
  return !first || canJoinRace(ticket) || isRunningOrDue(first);
}

/** The goals that it starts from. One that has landed and been pruned is no longer among them. */
export function listBuiltOn({ home, buildsOn = [] }: Ticket): Ticket[] {
  return buildsOn.flatMap((id) => readTicket({ home, id }) ?? []).map(findRaceLeader);
}

/** The worker that stands for the ticket's race: the winner, or else one that may still win. */
export function findRaceLeader(ticket: Ticket): Ticket {
  const all = [ticket, ...listRivals(ticket)];
  if (all.length === 1) return ticket;
  return all.find(({ won }) => won) ?? all.find(isRunningOrDue) ?? all.find((each) => !isClosed(each)) ?? ticket;
}

/** The goal whose proof it waits for, if it has yet to start. */
export function findAwaited(ticket: Ticket): Ticket | undefined {
  return ticket.stage === "waiting" ? listBuiltOn(ticket).find((earlier) => !isProved(earlier)) : undefined;
}

function isProved(ticket: Ticket): boolean {
  if (ticket.stage === "following") return true;
  if (isClosed(ticket) || isRunning(ticket)) return ticket.stage === "landed";
  return isRunDone(ticket) && (!ticket.race || ticket.won === true);
}

/** What holds up a goal that is after another, down to the first of a chain. */
export function describeWait(ticket: Ticket): string | undefined {
  const awaited = findAwaited(ticket);
  if (!awaited) return undefined;
  const waits = `It waits for ${awaited.name}`;
  if (isRunningOrDue(awaited)) return `${waits}.`;
  if (isClosed(awaited)) return `${waits}, which was stopped. /goal resume --run ${ticket.name} starts it without.`;
  const further = describeWait(awaited);
  if (further) return further.replace("It", `${waits}, which`);
  const state = readRunState(awaited);
  const outcome = state && outcomeOf(state);
  const standing = outcome === "blocked" || outcome === "paused" ? `is ${outcome}` : "has halted";
  return `${waits}, which ${standing}.`;
}

/** A race's later worker can start once the draft has been shared with it, and its site is made. */
export const canJoinRace = ({ goal, worktree }: Ticket): boolean => goal !== undefined && worktree?.state === "ready";

/** Somebody else has removed its worktree. */
export const isDeleted = ({ worktree }: Ticket): boolean =>
  worktree?.state === "ready" &&
  !existsSync(join(worktree.root, ".git")) &&
  !(existsSync(worktree.root) && readLayout(worktree.root));

export const describeDeleted = ({ name, worktree }: Ticket): string =>
  `The worktree of ${name} has been deleted. What it committed is on the branch ${worktree?.branch}, for git to merge. /goal stop --run ${name} closes it.`;

export function refuseDeleted(ticket: Ticket): void {
  if (isDeleted(ticket)) throw new UserError(describeDeleted(ticket));
}

/** Oldest first. `home` is taken as given, so that tickets outlive a move of the folder. */
export function listTickets(home: string): Ticket[] {
  const ids = existsSync(nightDir(home)) ? readdirSync(nightDir(home)).sort() : [];
  return ids.flatMap((id) => readTicket({ home, id }) ?? []);
}

export function readTicket(place: Pick<Ticket, "home" | "id">): Ticket | undefined {
  const ticket = Ticket.safeParse(parseJson(readTextFile(join(ticketDir(place), "ticket.json")) ?? ""), {
    jitless: true,
  }).data;
  return ticket && { ...ticket, home: place.home };
}

/** The ticket as it is stored now, since any process may have changed it. */
export const rereadTicket = (ticket: Ticket): Ticket => readTicket(ticket) ?? ticket;

/** Only the user may read the file: until the goal is sealed, it holds their words unmasked. */
export function saveTicket(ticket: Ticket): Ticket {
  const file = join(ticketDir(ticket), "ticket.json");
  mkdirSync(ticketDir(ticket), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(ticket), { flush: true });
  renamePatientlySync(`${file}.${process.pid}`, file);
  return ticket;
}

/** Changes the ticket as it is stored now. */
export function updateTicket(ticket: Ticket, changes: Partial<Ticket>): Ticket {
  const at = changes.stage && { at: new Date().toISOString() };
  const trouble = changes.trouble && { trouble: mask(changes.trouble) };
  return saveTicket({ ...rereadTicket(ticket), ...changes, ...at, ...trouble });
}

/** Masks the user's words in the ticket. Once its goal is sealed, or it is closed, nothing needs them unmasked. */
export function forgetSecrets(ticket: Ticket): void {
  const { request, talk, goal } = JSON.parse(maskedJson(ticket)) as Ticket;
  updateTicket(ticket, { request, talk, goal, ...(isClosed(ticket) && { launch: { flags: [], env: {} } }) });
}

/** By its name, its branch, the start of its name, or either end of its id. Among partial matches, open goals count first. */
export function matchTickets(home: string, name: string): Ticket[] {
  const tickets = listTickets(home);
  const exact = tickets.find((ticket) => [ticket.name, ticket.worktree?.branch, ticket.id].includes(name));
  const near = tickets.filter(
    (each) => each.name.startsWith(name) || each.id.startsWith(name) || each.id.endsWith(name),
  );
  const open = near.filter((ticket) => !isClosed(ticket));
  return exact ? [exact] : open.length ? open : near;
}

export function findTicket(home: string, name: string): Ticket | undefined {
  const matches = matchTickets(home, name);
  if (matches.length > 1)
    throw new UserError(`Several runs match "${name}": ${formatList(matches.map((each) => each.name))}`);
  return matches[0];
}

export function listRivals({ home, race, id }: Ticket): Ticket[] {
  return race ? listTickets(home).filter((other) => other.race === race && other.id !== id) : [];
}

/** The state of the ticket's run. Missing until that has begun, or if its ledger cannot be read. */
export function readRunState(ticket: Ticket): RunState | undefined {
  return hasBegun(ticket) ? orNothing(() => openLedger(workFolder(ticket), ticket.id).state) : undefined;
}

export function isRunDone(ticket: Ticket): boolean {
  const state = readRunState(ticket);
  return state !== undefined && outcomeOf(state) === "done";
}

/** Copies `restsOn` from the run's ledger into the ticket, where a list of goals can read it quickly. */
export function noteRestsOn(ticket: Ticket): void {
  const restsOn = readRunState(ticket)?.branched?.restsOn;
  updateTicket(ticket, { restsOn: restsOn?.length ? restsOn : undefined });
}

export const POLL_MS = 200;

/** Any pi in the folder may start or close a ticket, one at a time. So no process has to stay alive to keep the queue. */
export async function withQueueLock<T>(home: string, task: () => T | Promise<T>): Promise<T> {
  mkdirSync(nightDir(home), { recursive: true, mode: 0o700 });
  for (;;) {
    const unlock = tryLock(nightDir(home));
    if (unlock) return Promise.resolve().then(task).finally(unlock);
    await sleep(POLL_MS);
  }
}
export const logFile = (ticket: Ticket): string => join(ticketDir(ticket), "pi.log");
