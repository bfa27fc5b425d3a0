// What the subcommands that work on a run's record have in common. Those that only read take no lock, so they also work
// while a goal runs.

import { UserError } from "../errors.ts";
import { readGoalFile } from "../folder/home/goal-file.ts";
import type { Goal } from "../goal/goal.ts";
import { describeDamage, findLedger, findRun, type Ledger, latestRun, openLedger } from "../ledger/ledger.ts";
import type { Attempt, RunState } from "../ledger/state.ts";
import { hasBegun, listTickets, workFolder } from "../queue/ticket.ts";
import { attemptsJson } from "../report/attempts.ts";
import type { Context } from "../run/context.ts";
import { withHaltedRun } from "../run/hold.ts";
import { findStore, openReader } from "../snapshots/reader.ts";
import type { Reader } from "../snapshots/snapshots.ts";
import type { Card } from "../text/card.ts";
import { joined } from "../text/format.ts";
import type { Caller, Reply } from "./command.ts";
import { createRecordPorts } from "./session.ts";

type Visit<T> = (context: Context) => Promise<T>;
type AppendingJob = (context: Pick<Context, "ledger" | "record" | "folder" | "snapshots">) => Promise<Reply>;

export const MOST_ROWS = 25;

/**
 * The ledger that a reading subcommand is about, and the folder that holds it. With no `--run`, and no run in the
 * user's own folder, that is the newest isolated run's.
 */
export function findRecords(home: string, run: string | undefined): { cwd: string; ledger: Ledger } {
  const newest = run || latestRun(home) ? undefined : listTickets(home).findLast(hasBegun);
  const cwd = newest ? workFolder(newest) : home;
  return { cwd, ledger: findLedger(cwd, run) };
}

export async function openStoreReader(cwd: string): Promise<Reader | undefined> {
  const location = await findStore(cwd);
  return location && openReader(location);
}

export async function isStored(cwd: string, { state }: Ledger): Promise<boolean> {
  return (await (await openStoreReader(cwd))?.has(state.origin)) === true;
}

/** The card, with any damage to the ledger, and the JSON that lists these attempts and `more`. */
export async function replyWithAttempts(
  cwd: string,
  ledger: Ledger,
  attempts: Attempt[],
  card: Card,
  more = {},
): Promise<Reply> {
  const json = { ...attemptsJson(ledger, attempts, await isStored(cwd, ledger)), ...more };
  return { json, card: withDamage(ledger, card) };
}

export function withDamage(ledger: Ledger, card: Card): Card {
  const damage = describeDamage(ledger);
  return damage ? { ...card, tone: "warning", body: joined([card.body, damage]) } : card;
}

export function listCard(title: string, lines: unknown[], tone: Card["tone"] = "info"): Card {
  return { tone, title, body: joined(lines) };
}

export const formatAttemptIds = (ids: number[]): string[] => ids.map((id) => `#${id}`);
export const formatRowOverflow = ({ length }: unknown[]): string | false =>
  length > MOST_ROWS && `… ${length - MOST_ROWS} more; --json lists all`;

/** The goal whose evaluator and policy count as current. */
export function chooseCurrentGoal(cwd: string, state: RunState, file: string | undefined): Goal {
  if (file) return readGoalFile(cwd, file);
  if (state.goal) return state.goal;
  throw new UserError("This run has no sealed goal. Name a goal file with --goal FILE.");
}

/** For a job that moves files or runs commands. It has the folder to itself, and /goal stop or Ctrl+C ends it. */
export function runExclusively<T>(name: string, run: string | undefined, caller: Caller, job: Visit<T>): Promise<T> {
  const { host } = caller;
  return occupySession(name, caller, (signal, follow) =>
    withHaltedRun(createRecordPorts(host, host.cwd), run, signal, (context) => {
      follow(context);
      return job(context);
    }),
  );
}

/** As `runExclusively`, for a job that opens its runs itself. The user sees the latest phase of those that it has us `follow`. */
export function occupySession<T>(
  name: string,
  { session, host }: Caller,
  job: (signal: AbortSignal, follow: (context: Context) => void) => Promise<T>,
): Promise<T> {
  if (session.active) {
    const { context } = session.active;
    const busy = context ? "a goal is running here. /goal pause" : "another /goal command is at work. /goal stop";
    throw new UserError(`/goal ${name} must wait, because ${busy} comes first.`);
  }
  return session.occupy((signal, { controller }) => {
    const opened: Context[] = [];
    const getPhase = () =>
      opened.map(({ observer }) => observer.phase()).sort((a, b) => (b.since ?? 0) - (a.since ?? 0))[0];
    const leave = host.followJob(name, getPhase, () => controller.abort());
    return job(signal, (context) => void opened.push(context)).finally(leave);
  });
}

/** For a job that only appends. While this session's goal runs, the folder is ours already, and so is its ledger. */
export function appendToRun(name: string, run: string | undefined, caller: Caller, job: AppendingJob): Promise<Reply> {
  const active = caller.session.active?.context;
  if (!active) return runExclusively(name, run, caller, job);
  const id = findRun(caller.host.cwd, run);
  if (id === active.state.id) return job(active);
  const ledger = openLedger(caller.host.cwd, id);
  const { folder, snapshots, observer } = active;
  return job({ ledger, folder, snapshots, record: (event) => observer.emit(ledger.append(event)) });
}
