// Taking up a run that is paused, escalated or crashed.

import { orNothing, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import type { Folder } from "../folder/folder.ts";
import { clearEscalation, hasGoalFile } from "../folder/home/goal-file.ts";
import { observe } from "../folder/observe.ts";
import { parseGoal } from "../goal/file/parse.ts";
import type { Widening } from "../goal/goal.ts";
import { findLedger, type Ledger, latestLedger, listRuns } from "../ledger/ledger.ts";
import { isFinal, outcomeOf, type RunState } from "../ledger/state.ts";
import { goalFile } from "../paths.ts";
import { decideFencing, joinWidenings, warnIfUnfenced } from "../sites/fence/grants.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { formatList, sha256 } from "../text/format.ts";
import { MASK } from "../text/secrets.ts";
import { type Context, type Models, nameModels, openContext, type Ports } from "./context.ts";
import { finishAfterCrash } from "./ending.ts";
import { returnToRun } from "./start.ts";

interface Reopening {
  /** The name of the run to open, in place of the latest. */
  run?: string;
  /** A batch of tool calls that is open has only just ended. */
  watched?: boolean;
}

/** The latest run, with whatever happened in the folder meanwhile taken in. It stays halted until `resume`. */
export async function reopenRun(ports: Ports, { run, watched }: Reopening = {}): Promise<Context> {
  const { cwd } = ports;
  if (listRuns(cwd).length === 0) requireUnfinished(undefined, cwd);
  async function open(folder: Folder): Promise<Ledger> {
    const latest = latestLedger(cwd);
    if (latest) await finishAfterCrash(folder, latest.state);
    const named = run === undefined ? undefined : findLedger(cwd, run);
    const isReturn = named && (named.state.id !== latest?.state.id || !isUnfinished(named.state, cwd));
    const ledger = isReturn ? named : requireUnfinished(latest, cwd);
    await requireIntactRecords(folder.snapshots, ledger);
    if (isReturn) await returnToRun(ports, folder, ledger);
    unmaskGoal(ledger.state, readIfFile(goalFile(cwd)));
    return ledger;
  }
  return openContext(ports, open, (context) => observe(context, { reopened: !watched }));
}

/** Does a task on the halted run, and holds the folder only for that long. */
export async function withReopenedRun<T>(ports: Ports, task: (context: Context) => T): Promise<T> {
  const context = await reopenRun(ports);
  try {
    return task(context);
  } finally {
    context.folder.unlock();
  }
}

async function requireIntactRecords(snapshots: Snapshots, { damaged, state }: Ledger): Promise<void> {
  const afresh = "/goal start runs the goal afresh on the files as they are.";
  if (damaged.length) {
    throw new UserError(
      `The ledger of run ${state.id} is damaged at line ${formatList(damaged.map(String))}, so the run cannot go on safely. ` +
        `/goal history shows what is readable, and ${afresh}`,
    );
  }
  if (!(await snapshots.has(state.trees.now)))
    throw new UserError(`The run's snapshots are gone from .wiggum/store. ${afresh}`);
}

export async function resumeRun(context: Context, models: Models, widening: Widening): Promise<void> {
  const { state, folder, settings, observer } = context;
  const sealed = state.seals.at(-1);
  if (sealed && sha256(state.goal?.text ?? "") !== sealed.digest) {
    throw new UserError(
      "The sealed goal holds a secret, so the ledger has only a masked copy, and .wiggum/goal.md has been edited. Adopt that file with /goal reload.",
    );
  }
  if (!sealed && JSON.stringify(state.started.request).includes(MASK)) {
    throw new UserError(
      "The request holds a secret, so the ledger has only a masked copy of it. Give the goal again with /goal.",
    );
  }
  const fencing = await decideFencing(settings, joinWidenings(state.fencing ?? {}, widening));
  context.record({ type: "resumed", ...nameModels(models), fencing });
  warnIfUnfenced(observer, fencing);
  clearEscalation(folder.cwd);
}

/** Whether `resume` could take this run up again. */
export function isUnfinished(state: RunState, cwd: string): boolean {
  if (state.started.request.gate) return false;
  return !isFinal(outcomeOf(state)) && hasGoalFile(cwd) && (state.goal !== undefined || !state.started.fromFile);
}

export function findUnfinishedRun(cwd: string): RunState | undefined {
  const state = latestLedger(cwd)?.state;
  return state && isUnfinished(state, cwd) ? state : undefined;
}

function requireUnfinished(ledger: Ledger | undefined, cwd: string): Ledger {
  if (ledger && isUnfinished(ledger.state, cwd)) return ledger;
  const last = ledger && outcomeOf(ledger.state) === "done" ? " The last one is done." : "";
  const hint = hasGoalFile(cwd) ? "/goal start runs .wiggum/goal.md." : 'Start one with /goal "…".';
  throw new UserError(`There is no unfinished goal here.${last} ${hint}`);
}

/** Puts the goal's secrets back from `source`, its file. The ledger masks them, and a check's command may need one. */
export function unmaskGoal(state: RunState, source: Buffer | string | undefined): void {
  const { goal } = state;
  const digest = state.seals.at(-1)?.digest;
  const isWhole = sha256(goal?.text ?? "") === digest;
  // `NAME=value` may be masked where `NAME: value` is not.
  if (!goal || (isWhole && !goal.env)) return;
  const onDisk = orNothing(() => parseGoal(isWhole ? goal.text : (source ?? "")));
  if (onDisk && sha256(onDisk.text) === digest) {
    const { drafted, judged, milestones } = goal;
    const checks = [...onDisk.checks, ...goal.checks.filter(({ named }) => named)];
    state.goal = { ...goal, ...onDisk, drafted, judged, milestones, checks };
  }
}
