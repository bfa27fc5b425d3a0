// The checks: run afresh, cheapest first, on the tree in the goal's own site.

import { verifyCheck } from "../goal/criteria/index.ts";
import { parseGoal } from "../goal/file/parse.ts";
import { findObjective, type Goal } from "../goal/goal.ts";
import type { Obligation } from "../ledger/events.ts";
import { findSpentMeter } from "../ledger/limits.ts";
import { findOpenMilestone, isInForce } from "../ledger/milestones.ts";
import { buildProjectTestsCheck, currentAttempt, goalOf, type RunState, resultKey } from "../ledger/state.ts";
import { listBuilds } from "../metric/sample.ts";
import { type Check, type CheckResult, chooseTimeout, listRed, passed, runCheck } from "../process/check.ts";
import { letTimePass } from "../process/stopwatch.ts";
import { bearsOnTests, isToolCache } from "../project/file-kinds.ts";
import { bindRunner, inSeries, type Site } from "../sites/site.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { prompt } from "../text/prompts.ts";
import { type Findings, type Found, identifyWork, type Mode, type VerifyContext } from "./findings.ts";
import { produceOutputs } from "./metrics.ts";
import { runExcusing } from "./tests/known.ts";

const SERVICES = { id: "services", kind: "services" } as const;
const POLL_MS = { first: 1000, longest: 60_000 };

/** Runs the checks that are due. At a worker's stop, the first failure that rules the tree out ends the series. */
export async function runChecks(context: VerifyContext, findings: Findings): Promise<Found> {
  const { state, site, record, observer } = context;
  const { mode, attempt } = findings;
  const goal = goalOf(state);
  if (mode !== "once" && !attempt && !findings.metrics) await produceOutputs(context);
  const projectTests = await findProjectTests(context);
  const build = mode === "landing" && findings.build ? [{ id: "build", run: findings.build, isBuild: true }] : [];
  const due = orderCheapestFirst(state, goal).filter(({ id }) => isInForce(state, id));
  const checks: Check[] = [...build, ...due, ...(projectTests ? [projectTests] : [])];
  const checkedAfter = state.userChanges;
  if (checks.length === 0 && !goal.services) return { checks: [], checkedAfter };

  const on = { stamp: (await identifyWork(context)).stamp, installed: site.installed?.() };
  // An attempt can be kept while a check that was red before it still is.
  const settles = (id: string): boolean =>
    (mode === "stop" || mode === "cut") && (!findObjective(goal) || state.metrics.incumbent.checks?.[id] === true);
  const wasFlaky = new Set(state.flaky);
  const results: CheckResult[] = [];
  const dryRun = mode === "once" ? await takeDryRun(context) : undefined;
  const known = dryRun ? { ...findings, passedAlready: dryRun.green } : findings;
  const from = dryRun?.began ?? Date.now();
  const served = await inSeries(site, async () => {
    for (const check of checks) {
      let result = findPassed(known, check) ?? (await awaitResult(context, check, mode));
      if (passed(result) && (wasFlaky.has(check.id) || state.redOn.has(resultKey(on, check.id)))) {
        result = await awaitResult(context, check, mode);
      }
      results.push(result);
      if (!passed(result) && settles(check.id)) break;
    }
    const last = results.at(-1);
    // We added the project's tests unasked, so they halt the work only where it is shown to be at fault.
    if (projectTests && last?.id === projectTests.id && last.untold) {
      record({ type: "guarded", wasGreen: false, result: last, trouble: last.untold });
      results.pop();
    }
    return listRed(results).length ? undefined : demandServices(context);
  });
  const checkedDuring = { from, to: Date.now() };
  record({ type: "checked", attempt: currentAttempt(state), ...on, side: "candidate", results });
  for (const id of state.flaky) {
    if (!wasFlaky.has(id))
      observer.warn(`The check ${id} is flaky: red, then green, on the same tree. It must pass twice running.`);
  }
  // Only now is it known which files are by-products.
  return {
    checks: results,
    ...(goal.services && {
      extra: [...(findings.extra ?? []).filter(({ id }) => id !== SERVICES.id), ...(served ? [served] : [])],
    }),
    checkedAfter,
    checkedDuring,
    ...(!attempt && { identity: (await identifyWork(context)).identity }),
  };
}

/** A pass of the same command that can be reused. Never for a build, nor with failures that the check does not excuse. */
export function findPassed({ passedAlready }: Findings, check: Check): CheckResult | undefined {
  const result = passedAlready?.find(({ run, excused }) => run === check.run && (!excused || check.known_failures));
  return result && !check.isBuild ? { ...result, id: check.id } : undefined;
}

interface DryRun {
  tree: Tree;
  began: number;
  green: CheckResult[];
}

const dryRuns = new WeakMap<RunState, DryRun>();

/** /goal check verifies straight after it has sealed, and need not run again what has just passed. */
export function offerDryRun(state: RunState, dryRun: DryRun): void {
  dryRuns.set(state, dryRun);
}

/** Returns the offered dry run once, and only if it has left the tree as it found it. */
async function takeDryRun({ state, snapshots }: VerifyContext): Promise<DryRun | undefined> {
  const dryRun = dryRuns.get(state);
  dryRuns.delete(state);
  const { metrics, services } = goalOf(state);
  if (!dryRun || metrics.length > 0 || services) return undefined;
  const changes = await snapshots.changes(dryRun.tree, state.trees.now);
  return changes.every(({ path }) => isToolCache(path)) ? dryRun : undefined;
}

/**
 * Whatever the checks have shown, every service must be up. One that the goal is to build may wait for the last
 * milestone.
 */
async function demandServices({ state, site }: VerifyContext): Promise<Obligation | undefined> {
  if (!goalOf(state).services) return undefined;
  const outages = await findOutages(site, state.trees.now, !findOpenMilestone(state));
  if (outages) return { ...SERVICES, state: "failed", why: prompt("services#down", { outages: asData(outages) }) };
  return { ...SERVICES, state: "passed", why: "They are up." };
}

/** Starts the services, and resolves to what has become of those that are down. Call it within a series. */
export async function findOutages(site: Site, tree: Tree, all: boolean): Promise<string | undefined> {
  const { outage, output } = await site.run(tree, "true", {
    timeout: chooseTimeout(undefined),
    services: all ? "all" : undefined,
  });
  return outage && output;
}

/** Runs the checks as one series. A pending one is not polled. */
export function runEachOnce(context: VerifyContext, checks: Check[], tree?: Tree): Promise<CheckResult[]> {
  const on = tree ?? context.state.trees.now;
  return inSeries(context.site, async () => {
    const results: CheckResult[] = [];
    for (const check of checks) results.push(await runOnce(context, check, on));
    return results;
  });
}

export function orderCheapestFirst(state: RunState, goal: Goal): Check[] {
  const cost = ({ id }: Check): number => state.checks.get(id)?.ms ?? 0;
  return [...listBuilds(goal.metrics), ...goal.checks.toSorted((a, b) => cost(a) - cost(b))];
}

function runOnce(context: VerifyContext, check: Check, tree: Tree): Promise<CheckResult> {
  const { state, snapshots, site, observer } = context;
  const dryRun = state.seals.at(-1)?.dryRun.find(({ id }) => id === check.id);
  // A suite whose dry run has not ended gets the time that the longest dry run would earn it.
  const usualMs = dryRun?.ms ?? (state.goal?.checks.includes(check) ? chooseTimeout(undefined) : undefined);
  const { name } = observer.phase();
  observer.enter(name === "waiting" ? "checking" : name, check.id);
  if (check.known_failures) return runExcusing({ context, check, tree, usualMs });
  return verifyCheck(check, {
    parseGoal,
    run: (run) => runCheck({ ...check, run }, bindRunner(site, tree), { usualMs }),
    files: async () => ({
      paths: () => snapshots.list(tree),
      read: async (path) => (await snapshots.read(tree, path))?.bytes?.toString().replaceAll("\r\n", "\n"),
    }),
  });
}

/** A check that is pending is polled until it knows, or until the run's time is up. A finished run has no time left. */
async function awaitResult(context: VerifyContext, check: Check, mode: Mode): Promise<CheckResult> {
  const { state, site, observer, control, clock } = context;
  observer.enter("checking");
  for (let wait = POLL_MS.first; ; wait = Math.min(2 * wait, POLL_MS.longest)) {
    const result = await runOnce(context, check, state.trees.now);
    if (result.status !== "pending" || mode === "landing" || findSpentMeter(state, {}, clock.now())) return result;
    // What changes while we sleep is not the check's doing.
    await site.release();
    observer.enter("waiting", `${check.id} is pending`, Date.now() + wait);
    await letTimePass(wait, control.signal);
    await site.release();
  }
}

/** The project's test command, once the run has changed something that it could notice. */
async function findProjectTests({ state, snapshots }: VerifyContext): Promise<Check | undefined> {
  const projectTests = buildProjectTestsCheck(state);
  const changes = projectTests ? await snapshots.changes(state.trees.untouched, state.trees.now) : [];
  return changes.some(({ path }) => bearsOnTests(path)) ? projectTests : undefined;
}
