// A folder's runs and their ledgers: create one, open one, and find the run or the attempt that the user named.

import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../errors.ts";
import { readTextFile, renamePatientlySync } from "../files.ts";
import { runDir, runsDir } from "../paths.ts";
import type { Reader } from "../snapshots/snapshots.ts";
import { joined } from "../text/format.ts";
import { maskedJson } from "../text/secrets.ts";
import { type EventOf, LEDGER_VERSION, type LedgerEvent, type NewEvent } from "./events.ts";
import { appendLine, createAppender, LedgerReader } from "./file.ts";
import { apply } from "./fold.ts";
import { type Attempt, currentAttempt, lookUpAttempt, noSpend, RunState } from "./state.ts";

export interface Ledger {
  dir: string;
  state: RunState;
  /** The numbers of the lines that could not be read, a torn last one aside. */
  damaged: number[];
  /** Writes the event and applies it to `state`. Returns it as stored, with secrets masked. */
  append(event: NewEvent, clock?: number): LedgerEvent;
}

export const ledgerFile = (cwd: string, run: string): string => join(runDir(cwd, run), "ledger.jsonl");

const latestPointerFile = (cwd: string): string => join(runsDir(cwd), ".latest");

export const timestamp = (at = new Date().toISOString()): string => at.replace(/[:.]/g, "-");

/** Oldest first. A run that died before its first line is none. */
export function listRuns(cwd: string): string[] {
  const folders = existsSync(runsDir(cwd)) ? readdirSync(runsDir(cwd)) : [];
  return folders.filter((run) => existsSync(ledgerFile(cwd, run))).sort();
}

export const newRunId = (): string => `${timestamp().slice(0, -1)}-${randomBytes(2).toString("hex")}`;

type Start = Omit<Extract<NewEvent, { type: "started" }>, "run">;

export function createLedger(cwd: string, start: Start, run = newRunId()): Ledger {
  const started: EventOf<"started"> = { ...envelope(0), ...start, run };
  const file = ledgerFile(cwd, run);
  mkdirSync(runDir(cwd, run), { recursive: true });
  appendLine(`${file}.new`, maskEvent(started));
  renamePatientlySync(`${file}.new`, file);
  // A goal that has waited in the queue has an older id than one that was started meanwhile.
  if (listRuns(cwd).at(-1) === run) rmSync(latestPointerFile(cwd), { force: true });
  else makeLatest(cwd, run);
  return wrapLedger(cwd, new RunState(started), [], readFileSync(file));
}

export function openLedger(cwd: string, run: string): Ledger {
  const bytes = readFileSync(ledgerFile(cwd, run));
  const { state, damaged } = new LedgerReader(run).read(bytes);
  if (state) return wrapLedger(cwd, state, damaged, bytes);
  const fix = "Restore it from a backup, or remove that run's folder.";
  throw new UserError(`Nothing in the ledger of run ${run} can be read. ${fix}`);
}

/** For a ledger that another process writes. Each call gives its state by now, and folds only the lines that are new. */
export function followLedger(cwd: string, run: string): () => RunState | undefined {
  let reader = new LedgerReader(run);
  let folded = Buffer.alloc(0);
  return () => {
    const bytes = readFileSync(ledgerFile(cwd, run));
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    const hasOnlyGrown = whole.subarray(0, folded.length).equals(folded);
    if (!hasOnlyGrown) reader = new LedgerReader(run);
    reader.read(whole.subarray(hasOnlyGrown ? folded.length : 0));
    folded = whole;
    return reader.state;
  };
}

/** The run that was last started, or returned to. */
export function latestRun(cwd: string): string | undefined {
  const runs = listRuns(cwd);
  const returnedTo = readTextFile(latestPointerFile(cwd));
  return runs.find((run) => run === returnedTo) ?? runs.at(-1);
}

export const makeLatest = (cwd: string, run: string): void =>
  writeFileSync(latestPointerFile(cwd), run, { flush: true });

export function latestLedger(cwd: string): Ledger | undefined {
  const run = latestRun(cwd);
  return run === undefined ? undefined : openLedger(cwd, run);
}

function wrapLedger(cwd: string, state: RunState, damaged: number[], bytes: Buffer): Ledger {
  const append = createAppender(ledgerFile(cwd, state.id), bytes);
  return {
    dir: runDir(cwd, state.id),
    state,
    damaged,
    append(draft, clock = state.used.time) {
      const event: LedgerEvent = { ...envelope(clock), ...draft };
      const stored = maskEvent(event);
      append(stored);
      apply(state, event);
      return stored;
    },
  };
}

/** A copy of a run's state, whose events are folded and never stored. */
export function forkLedger(state: RunState): { state: RunState; record(event: NewEvent): void } {
  const copy = structuredClone(state);
  return { state: copy, record: (event) => apply(copy, { ...envelope(copy.used.time), ...event }) };
}

function envelope(clock: number): Pick<LedgerEvent, "v" | "at" | "clock"> {
  return { v: LEDGER_VERSION, at: new Date().toISOString(), clock: Math.round(clock) };
}

export function maskEvent(event: LedgerEvent): LedgerEvent {
  return JSON.parse(maskedJson(event));
}

/** The latest run, or the one whose id is `name`, or begins or ends with it. */
export function findRun(cwd: string, name?: string): string {
  const runs = listRuns(cwd);
  if (runs.length === 0) throw new UserError('No goal has been run in this folder. Start one with /goal "…".');
  const [run, other] = name ? runs.filter((id) => id.startsWith(name) || id.endsWith(name)) : [latestRun(cwd)];
  if (run && !other) return run;
  throw new UserError(`${run ? "Several runs match" : "There is no run"} "${name}". /goal history --runs lists them.`);
}

export function findLedger(cwd: string, name?: string): Ledger {
  return openLedger(cwd, findRun(cwd, name));
}

export function findAttempt(ledger: Ledger, id: number): Attempt {
  const { state } = ledger;
  const attempt = lookUpAttempt(state, id);
  if (attempt) return attempt;
  const last = currentAttempt(state);
  const known = last ? `Its attempts go from 1 to ${last}, and /goal history lists them.` : "It has made none.";
  throw new UserError(joined([`Run ${state.id} has no attempt ${id}.`, known, describeDamage(ledger)], " "));
}

/** As `findAttempt`, with 0 for the baseline in the shape of an attempt. */
export function findSide(ledger: Ledger, id: number): Attempt {
  if (id !== 0) return findAttempt(ledger, id);
  const { trees, started, goal, seals, metrics } = ledger.state;
  const { baselined } = metrics;
  return {
    ...{ id: 0, at: started.at, paths: [], hypothesis: "", rulings: [], spend: noSpend() },
    ...{ goal, baselined, fingerprint: baselined?.fingerprint ?? "" },
    trees: { ...trees, now: trees.baseline },
    checks: seals[0]?.trees.now === seals[0]?.trees.baseline ? (seals[0]?.dryRun ?? []) : [],
  };
}

/** Why this attempt's files cannot be had, if they cannot. */
export async function explainMissingFiles(reader: Reader | undefined, attempt: Attempt): Promise<string | undefined> {
  const { id, pruned, lost, trees } = attempt;
  if (pruned) return `Attempt ${id} was pruned, so its files are gone. /goal history still has its results.`;
  if (lost) return `The ledger line that names the files of attempt ${id} is damaged.`;
  return (await reader?.has(trees.now)) ? undefined : `The files of attempt ${id} are no longer in .wiggum/store.`;
}

export async function requireFiles(reader: Reader, attempt: Attempt): Promise<void> {
  const reason = await explainMissingFiles(reader, attempt);
  if (reason) throw new UserError(reason);
}

export function describeDamage({ state, damaged }: Ledger): string | undefined {
  if (damaged.length === 0) return undefined;
  const more = damaged.length > 5 ? ` and ${damaged.length - 5} more` : "";
  const where = `${damaged.length > 1 ? "lines" : "line"} ${damaged.slice(0, 5).join(", ")}${more}`;
  return `The ledger of run ${state.id} is damaged at ${where}. What stood there is missing; the rest is readable.`;
}
