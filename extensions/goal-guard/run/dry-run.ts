// The dry run: each check once, on the tree that is sealed. A large suite runs in a checkout with a loopback of its own,
// so that the worker need not wait for it, and neither can disturb the other.
//
//   in the checkout             what follows
//   green                       recorded
//   red at once                 its failed files, or else all of it, run in the worker's folder before sealing
//   red once the worker works   recorded only if its failed files pass there on the finished work: the checkout may be why

import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Goal } from "../goal/goal.ts";
import { EXTERNAL, type RunState } from "../ledger/state.ts";
import { Control } from "../live-run.ts";
import { type Check, type CheckResult, passed } from "../process/check.ts";
import { excerpt } from "../process/excerpt.ts";
import { markService } from "../process/jobs.ts";
import { isBuildFile } from "../project/build-files.ts";
import { isTestCode } from "../project/file-kinds.ts";
import { hasFailed } from "../project/reports/cases.ts";
import type { Selection } from "../project/reports/request.ts";
import { onlyTestsOrLints } from "../project/runners.ts";
import { findGrants } from "../sites/fence/grants.ts";
import { listServices } from "../sites/fence/sharing.ts";
import { createPrivateSite } from "../sites/private/site.ts";
import { createQuiet } from "../sites/quiet.ts";
import { bindRunner, expectSiteError, inSeries, type PrivateSite } from "../sites/site.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { prompt } from "../text/prompts.ts";
import { orderCheapestFirst, runEachOnce } from "../verify/checks.ts";
import { excuseCoverage } from "../verify/tests/doubts.ts";
import { runWithIds, type TestRun } from "../verify/tests/ids.ts";
import { hasRunSelected, selectHolding } from "../verify/tests/select.ts";
import type { Context } from "./context.ts";
import type { Notes } from "./worker/notes.ts";

/** A smaller suite is seldom worth a checkout. */
const LEAST_TEST_FILES = 10;
/** Long enough for a command that cannot start to say so, while its draft can still be sent back. */
const WAIT_MS = 2000;
const SHOWN_CHARS = 600;

interface BackgroundDryRun {
  site: PrivateSite;
  /** Not the run's control, since the dry run outlives the step that starts it. */
  control: Control;
  /** The checks that had not ended at sealing. One gives nothing if it could not be run. */
  running: Map<Check, Promise<TestRun | undefined>>;
}

const backgrounds = new WeakMap<RunState, BackgroundDryRun>();

/** Resolves to the results that are there. With `isWorkerNext`, others may follow, and `endDryRun` must be called. */
export async function startDryRun(context: Context, goal: Goal, isWorkerNext: boolean): Promise<CheckResult[]> {
  const { state, control } = context;
  const checks = orderCheapestFirst(state, goal);
  const suites = isWorkerNext ? await findSuites(context, goal) : [];
  const results = await runEachOnce(
    context,
    checks.filter((check) => !suites.includes(check)),
  );
  if (suites.length === 0) return results;

  const running = await startInCheckout(context, goal, suites);
  const waited = sleep(WAIT_MS, "running" as const, { ref: false });
  for (const check of suites) {
    const ran = await awaitUnlessAborted(Promise.race([running.get(check), waited]), control.signal);
    if (ran === "running") continue;
    running.delete(check);
    const stands = ran && (passed(ran.result) || (await failsInFolder(context, check, ran)));
    results.push(...(stands ? [ran.result] : await runEachOnce(context, [check])));
  }
  if (running.size === 0) await endDryRun(state);
  return results;
}

/** The checks whose dry run nothing waits for, where a checkout can share no port, database or build with the worker. */
async function findSuites(context: Context, goal: Goal): Promise<Check[]> {
  const { state, snapshots } = context;
  const { share, writable, isLifted } = findGrants(context);
  const { root, cwd } = snapshots.location;
  const isApart = state.fencing?.method === "namespaces" && !isLifted && share.length + writable.length === 0;
  // Samples need quiet, milestones need the results, and a scope needs to know what the checks write.
  const isPlain = !goal.services && !goal.milestones && goal.metrics.length + goal.scope.length === 0;
  if (!isApart || !isPlain || state.goal || state.worker === EXTERNAL || listServices(root, cwd).length > 0) return [];
  const suites = goal.checks.filter(
    (check) =>
      onlyTestsOrLints(check.run) && !check.must_fail_first && !check.known_failures && !check.pending_exit_codes,
  );
  const paths = suites.length > 0 ? await snapshots.list(state.trees.now) : [];
  const isCompiled = paths.some((path) => isBuildFile(path) || basename(path) === "Cargo.toml");
  return !isCompiled && paths.filter(isTestCode).length >= LEAST_TEST_FILES ? suites : [];
}

/** Resolves once the checkout is made, so that no write of the worker's can reach it. */
async function startInCheckout(context: Context, goal: Goal, checks: Check[]): Promise<BackgroundDryRun["running"]> {
  const { state, home, fences } = context;
  const tree = state.trees.now;
  const own = { ...context, control: new Control() };
  const site = createPrivateSite(own, createQuiet(home, own, fences), {
    goal: () => goal,
    outputs: true,
    loopback: "own",
  });
  const background: BackgroundDryRun = { site, control: own.control, running: new Map() };
  backgrounds.set(state, background);
  const installed = context.site.installed?.();
  const prepared = await awaitUnlessAborted(site.prepare(tree), context.control.signal).catch(expectSiteError);
  if (prepared instanceof Error) return background.running;

  let last: Promise<TestRun | undefined> = Promise.resolve(undefined);
  for (const check of checks) {
    // The checkout sees the folder's own dependencies, so an install spoils its result.
    const keepUnspoiled = (ran: TestRun): TestRun | undefined =>
      context.site.installed?.() === installed ? ran : undefined;
    last = last.then(() => runInCheckout(site, check, tree)).then(keepUnspoiled, () => undefined);
    background.running.set(check, last);
  }
  return background.running;
}

/** The check's processes may start during a tool call, and must not be taken for the worker's jobs. */
function runInCheckout(site: PrivateSite, check: Check, tree: Tree, only?: Selection): Promise<TestRun> {
  return runWithIds(check, bindRunner(site, tree, { env: markService("dry-run") }), { only });
}

function selectFailed({ snapshots }: Context, tree: Tree, { cases = [] }: TestRun): Promise<Selection | undefined> {
  return selectHolding(snapshots, tree, cases.filter(hasFailed));
}

async function failsInFolder(context: Context, check: Check, ran: TestRun): Promise<boolean> {
  const { state, site } = context;
  const only = await selectFailed(context, state.trees.now, ran);
  const again = only && (await inSeries(site, () => runWithIds(check, bindRunner(site, state.trees.now), { only })));
  return again?.cases?.some(hasFailed) === true;
}

/** From sealing on: records each green result as it comes, and tells the worker of each red one. */
export function followDryRun({ state, record }: Context, notes: Notes): void {
  const background = backgrounds.get(state);
  for (const [{ id }, running] of background?.running ?? []) {
    const takeIn = (ran?: TestRun): void => {
      if (!ran || background?.control.signal.aborted) return;
      const output = asData(excerpt(ran.result.output, SHOWN_CHARS));
      if (passed(ran.result)) record({ type: "dry_ran", result: ran.result });
      else notes.set(`dry-run ${id}`, prompt("draft#red-in-checkout", { id, output }));
    };
    // A ledger that cannot be written ends the run at its next event.
    running.then(takeIn).catch(() => {});
  }
}

/** For work that is approved, whose proof is to say which checks were red at the start. Resolves to whether it waited. */
export async function finishDryRun(context: Context): Promise<boolean> {
  const { state, control, observer, record } = context;
  const background = backgrounds.get(state);
  if (!background) return false;
  const tree = state.trees.now;
  for (const [check, running] of background.running) {
    observer.enter("checking", `${check.id}, as it was at the start`);
    const ran = await awaitUnlessAborted(running, control.signal);
    if (!ran || passed(ran.result)) continue;
    const only = await selectFailed(context, tree, ran);
    const now = await awaitUnlessAborted(runInCheckout(background.site, check, tree, only), control.signal).catch(
      expectSiteError,
    );
    if (now instanceof Error || !passed(excuseCoverage(now).result)) continue;
    if (!only || !now.isPartial || hasRunSelected(only, now.cases)) record({ type: "dry_ran", result: ran.result });
    background.running.delete(check);
  }
  await endDryRun(state);
  return true;
}

export async function endDryRun(state: RunState): Promise<void> {
  const background = backgrounds.get(state);
  backgrounds.delete(state);
  background?.control.interrupt();
  await Promise.all(background?.running.values() ?? []);
  await Promise.allSettled([background?.site.close()]);
}

/** Stops waiting when the step is aborted. The task goes on. */
function awaitUnlessAborted<T>(task: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    task.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
