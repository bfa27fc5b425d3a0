// Taking a folder for a run: a new one, or the latest one again.

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { orNothing, UserError } from "../errors.ts";
import { openStore } from "../evidence/open.ts";
import { findStore } from "../evidence/reader.ts";
import { MASK } from "../evidence/secrets.ts";
import type { Store } from "../evidence/store.ts";
import type { Goal, Request } from "../goal/goal.ts";
import { parseGoal } from "../goal/parse.ts";
import { stubText } from "../goal/seal.ts";
import { nameOf } from "../judge/process.ts";
import { createLedger, type Ledger, latestLedger, masked } from "../ledger/ledger.ts";
import { lockFolder } from "../ledger/lock.ts";
import { outcomeOf, type RunState } from "../ledger/state.ts";
import { recoverSwap } from "../metric/swap.ts";
import { ANSWER_PATH, escalateFile, goalFile, homeOf } from "../paths.ts";
import type { Card } from "../report/card.ts";
import { some } from "../report/format.ts";
import { closingCard } from "../report/summary.ts";
import { brief } from "./directive.ts";
import { failure } from "./ending.ts";
import { digestOf, holdsGoal, noticeEdit, readIfFile, setAside, writeGoalFile } from "./goal-file.ts";
import type { Host } from "./host.ts";
import { observe } from "./observe.ts";
import { createRun, type Run, record } from "./run.ts";

export interface Folder {
  store: Store;
  unlock(): void;
}

/** Locks the folder and mends what a crash left half swapped. If `use` throws, the lock is given back. */
export async function takeFolder<T>(
  cwd: string,
  show: (card: Card) => void,
  use: (folder: Folder) => Promise<T>,
): Promise<T> {
  let unlock = (): void => {};
  try {
    makeHome(cwd);
    unlock = lockFolder(cwd);
    const store = await openStore(cwd);
    const { restored = [], kept = [] } = (await recoverSwap(store)) ?? {};
    if (restored.length)
      show({ tone: "warning", title: `A crash had left files swapped out. They are back: ${some(restored)}` });
    if (kept.length)
      show({
        tone: "warning",
        title: `These were swapped out at a crash, and have been edited since, so they are left: ${some(kept)}`,
      });
    return await use({ store, unlock });
  } catch (error) {
    unlock();
    throw error instanceof UserError ? error : new UserError(failure(error).reason);
  }
}

/** `goal` is a file's; without one, the worker will draft. An answer that is lying there is set aside, or else judged. */
export function startRun(host: Host, request: Request, goal?: Goal, { keepAnswer = false } = {}): Promise<Run> {
  const { cwd } = host;
  return takeFolder(cwd, host.show, async ({ store, unlock }) => {
    const answer = join(cwd, ANSWER_PATH);
    const found = await store.begin();
    // The last step that can refuse the user's input. Nothing has been moved yet.
    const base = request.base && (await store.snapshotOfRef(request.base));
    const withoutAnswer = (tree: string): Promise<string> =>
      existsSync(answer) ? store.overlay(tree, [{ path: ANSWER_PATH }]) : Promise.resolve(tree);
    const [now, start] = [await withoutAnswer(found), await withoutAnswer(base || found)];

    supersede(cwd);
    if (!keepAnswer) setAside(cwd, answer);
    rmSync(escalateFile(cwd), { force: true, recursive: true });
    const saved = holdsGoal(cwd, goal) ? undefined : setAside(cwd, goalFile(cwd));
    if (saved) host.show({ tone: "info", title: `The earlier goal file is saved as ${saved}` });
    if (!existsSync(goalFile(cwd))) writeGoalFile(cwd, goal?.text ?? stubText(request));

    const trees = { now, start, untouched: now, reference: now, baseline: start, incumbent: now };
    const { rubric } = host.settings;
    const ledger = createLedger(cwd, {
      type: "started",
      request,
      fromFile: Boolean(goal),
      trees,
      rubric,
      ...modelsOf(host),
    });
    host.emit(masked(ledger.state.started));
    return createRun(host, store, ledger, unlock);
  });
}

/**
 * The latest run, with whatever happened in the folder meanwhile taken in. It stays halted until `resume`. `watched`
 * says that a batch of tool calls that is open has only just ended.
 */
export async function reopenRun(host: Host, { watched = false } = {}): Promise<Run> {
  const { cwd } = host;
  if (!(await findStore(cwd))) requireUnfinished(undefined, cwd);
  return takeFolder(cwd, host.show, async ({ store, unlock }) => {
    const ledger = requireUnfinished(latestLedger(cwd), cwd);
    if (ledger.damaged.length) {
      throw new UserError(
        `The ledger of run ${ledger.state.id} is damaged at line ${some(ledger.damaged.map(String))}, so the run cannot go on safely. ` +
          "/goal history shows what is readable, and /goal start runs the goal afresh on the files as they are.",
      );
    }
    if (!(await store.has(ledger.state.trees.now))) {
      throw new UserError(
        "The run's snapshots are gone from .wiggum/store. /goal start runs the goal afresh on the files as they are.",
      );
    }
    const run = createRun(host, store, ledger, unlock);
    unmaskGoal(run);
    await observe(run, { reopened: !watched });
    return run;
  });
}

export function resume(run: Run): void {
  const { state, host } = run;
  const sealed = state.seals.at(-1);
  if (sealed && digestOf(state.goal?.text ?? "") !== sealed.digest) {
    throw new UserError(
      "The sealed goal holds a secret, so the ledger has only a masked copy, and .wiggum/goal.md has been edited. Adopt that file with /goal reload.",
    );
  }
  if (!sealed && JSON.stringify(state.started.request).includes(MASK)) {
    throw new UserError(
      "The request holds a secret, so the ledger has only a masked copy of it. Give the goal again with /goal.",
    );
  }
  record(run, { type: "resumed", ...modelsOf(host) });
  rmSync(escalateFile(host.cwd), { force: true, recursive: true });
  noticeEdit(run);
  if (!run.notes.has("brief")) brief(run, "again");
}

/** Ends a run that is paused, escalated or crashed. */
export function stopHalted(cwd: string, reason: string, show: (card: Card) => void): Promise<void> {
  return takeFolder(cwd, show, async ({ unlock }) => {
    const ledger = requireUnfinished(latestLedger(cwd), cwd);
    ledger.append({ type: "ended", outcome: "stopped", reason });
    rmSync(escalateFile(cwd), { force: true, recursive: true });
    show(closingCard(ledger.state, { outcome: "stopped", reason, saved: setAside(cwd, goalFile(cwd)), troubles: [] }));
    unlock();
  });
}

/** Whether `resume` could take this run up again. */
export function isUnfinished(state: RunState, cwd: string): boolean {
  const isOver = ["done", "stopped"].includes(outcomeOf(state) ?? "");
  return !isOver && existsSync(goalFile(cwd)) && (state.goal !== undefined || !state.started.fromFile);
}

function requireUnfinished(ledger: Ledger | undefined, cwd: string): Ledger {
  if (ledger && isUnfinished(ledger.state, cwd)) return ledger;
  const last = ledger && outcomeOf(ledger.state) === "done" ? " The last one is done." : "";
  const hint = existsSync(goalFile(cwd)) ? "/goal start runs .wiggum/goal.md." : 'Start one with /goal "…".';
  throw new UserError(`There is no unfinished goal here.${last} ${hint}`);
}

function supersede(cwd: string): void {
  const ledger = orNothing(() => latestLedger(cwd));
  if (!ledger || ledger.state.halt?.type === "ended") return;
  ledger.append({ type: "ended", outcome: "stopped", reason: "A new goal took its place." });
}

/** The ledger masks secrets, and a check's command may need one. */
function unmaskGoal({ state, host }: Run): void {
  const { goal } = state;
  const digest = state.seals.at(-1)?.digest;
  if (!goal || digestOf(goal.text) === digest) return;
  const onDisk = orNothing(() => parseGoal(readIfFile(goalFile(host.cwd)) ?? ""));
  if (onDisk && digestOf(onDisk.text) === digest) state.goal = { ...onDisk, drafted: goal.drafted };
}

function makeHome(cwd: string): void {
  mkdirSync(homeOf(cwd), { recursive: true });
  if (!existsSync(join(homeOf(cwd), ".gitignore"))) writeFileSync(join(homeOf(cwd), ".gitignore"), "*\n");
}

function modelsOf(host: Host): { worker: string; judges: string[] } {
  return { worker: host.workerName, judges: host.judges.map(nameOf) };
}
