// The metrics: their baseline, samples of the run's trees, and whether each criterion holds.

import { isDeepStrictEqual } from "node:util";
import { UserError } from "../errors.ts";
import { findObjective, type Goal, listOutputGlobs } from "../goal/goal.ts";
import type { Held, NewEvent } from "../ledger/events.ts";
import { readMeters } from "../ledger/limits.ts";
import { listPairedSamples } from "../ledger/queries.ts";
import { currentAttempt, goalOf, type RunState } from "../ledger/state.ts";
import { fingerprintMachine, type Readers, sampleMetrics } from "../metric/sample.ts";
import { takeBaseline } from "../metric/stats/baseline.ts";
import { compareWithBaseline, confirmTargets } from "../metric/stats/confirm.ts";
import type { Background } from "../metric/stats/context.ts";
import { constraintsAtBaseline, decideAttempt, measureAttempt } from "../metric/stats/decide.ts";
import { isConstraint, isOpenEnded, PLATEAU, rulesOf } from "../metric/stats/rule.ts";
import type { Effects, Side } from "../metric/stats/samples.ts";
import type { Runner } from "../process/check.ts";
import { baselineCard, progressText } from "../report/metrics.ts";
import { inSeries } from "../sites/site.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { isLastStop } from "./decide.ts";
import { type Findings, type Found, identifyWork, type VerifyContext } from "./findings.ts";

export async function assessMetrics(context: VerifyContext, findings: Findings): Promise<Found> {
  const { state } = context;
  const { metrics } = state;
  const goal = goalOf(state);
  const objective = findObjective(goal);
  const openEnded = isOpenEnded(objective);
  const plateau = metrics.finishing || metrics.sinceKeep >= PLATEAU;
  if (openEnded && !plateau && !isLastStop(state, findings)) return { metrics: { hold: false } };

  await refreshBaseline(context);
  try {
    // Each step costs runs, so none is taken once the answer is no.
    const met = await confirmEachTarget(context);
    const reached = allHold(met);
    if (reached) Object.assign(met, await testConstraints(context));
    if (objective && allHold(met)) {
      const gain = await confirmGain(context);
      if (openEnded) met[objective.id] = gain;
    }
    const hold = allHold(met);
    if (hold) for (const { id } of goal.metrics) met[id] = true;
    const finishing = openEnded ? plateau && hold : reached && objective !== undefined;
    context.record({ type: "assessed", finishing, met });
    // The checks saw other outputs than those that are in the folder now.
    return { metrics: { hold }, ...(hold && listOutputs(state).length > 0 && { checks: undefined }) };
  } catch (error) {
    if (!(error instanceof CandidateFailed)) throw error;
    context.record({ type: "assessed", finishing: false, met: {} });
    return { metrics: { hold: false, unreadable: error.message } };
  }
}

/** The gain that may be quoted, from fresh runs of the baseline and of the tree in the folder. */
export async function confirmGain(context: VerifyContext): Promise<boolean> {
  const { state } = context;
  if (state.trees.now === state.trees.baseline) return false;
  await refreshBaseline(context);
  const { stamp } = await identifyWork(context);
  if (state.metrics.compared?.stamp !== stamp) {
    const comparison = await takeSamples(context, compareWithBaseline);
    if (state.paths.moved.size) return false;
    context.record({ type: "compared", stamp, comparison });
  }
  return state.metrics.compared?.comparison.gain === true;
}

async function confirmEachTarget(context: VerifyContext): Promise<Held> {
  const { state } = context;
  const { metrics } = state;
  if (!goalOf(state).metrics.some((metric) => metric.direction && !isOpenEnded(metric))) return {};
  // The baseline is no better than itself, however noisy its runs may be.
  const unimproved = goalOf(state).metrics.filter(({ improve }) => improve && state.trees.now === state.trees.baseline);
  if (unimproved.length) return Object.fromEntries(unimproved.map(({ id }) => [id, false]));
  const { stamp } = await identifyWork(context);
  let confirmation = metrics.confirmed?.stamp === stamp ? metrics.confirmed.confirmation : undefined;
  if (!confirmation) {
    const recent = state.trees.now === state.trees.incumbent ? metrics.incumbent.samples : {};
    const { asked, best } = metrics;
    const ids = Object.keys(recent);
    const paired = best ? Object.fromEntries(ids.map((id) => [id, listPairedSamples(state, best, id)])) : recent;
    confirmation = await takeSamples(context, (background, effects) =>
      confirmTargets({ ...background, asked, recent, paired }, effects),
    );
    if (!state.paths.moved.size)
      context.record({ type: "confirmed", attempt: currentAttempt(state), stamp, confirmation });
  }
  return Object.fromEntries(Object.entries(confirmation.targets).map(([id, status]) => [id, status === "met"]));
}

/** Always afresh, like a check. */
async function testConstraints(context: VerifyContext): Promise<Held> {
  const { state } = context;
  const { rules, ...known } = buildStatsBackground(context);
  const constraints = rules.filter(isConstraint).map((rule) => ({ ...rule, direction: undefined }));
  if (constraints.length === 0) return {};
  const given = { incumbent: {}, held: {}, exactEnded: known.exactEnded, finishing: false, checksGained: false };
  const background = { ...known, ...given, rules: constraints };
  const measurement = await takeSamples(context, (_, effects) => measureAttempt(background, effects));
  // With an objective, the attempt has its measurement already.
  if (!findObjective(state.goal))
    context.record({ type: "measured", attempt: currentAttempt(state), measurement, given });
  return decideAttempt(background, measurement).constraints;
}

const allHold = (met: Held): boolean => Object.values(met).every(Boolean);

const listOutputs = ({ goal, metrics }: RunState): string[] => [
  ...listOutputGlobs(goal),
  ...(metrics.baselined?.outputs ?? []),
];

/** Whether the command of a check names an output, or the folder that they lie in. */
export function checksReadOutputs(state: RunState): boolean {
  const goal = goalOf(state);
  const tops = new Set(listOutputs(state).map((place) => place.split("/", 1)[0]));
  const words = goal.checks.flatMap(({ run }) => run.split(/[\s"'=;&|()<>]+/));
  return words.some((word) => tops.has(word.replace(/^\.\//, "").split("/", 1)[0]));
}

/**
 * A check that reads a metric's outputs must find those of its own tree, and not of the one before. If the metric
 * fails, the check will say so, or else the measurement.
 */
export async function produceOutputs(context: VerifyContext): Promise<void> {
  const { state } = context;
  if (state.trees.now === state.trees.incumbent || !checksReadOutputs(state)) return;
  await takeSamples(context, (_, { sample }) => sample("candidate")).catch((error) => {
    if (!(error instanceof CandidateFailed)) throw error;
  });
}

export type Baselined = Omit<Extract<NewEvent, { type: "baselined" }>, "tree">;

/** The candidate would not build, or gave no number, which is the worker's doing. */
export class CandidateFailed extends UserError {}

type Sides = Partial<Record<Side, Tree>>;
type Ask<T> = (background: Background, effects: Effects) => Promise<T>;

/** Takes samples of the run's three trees, or `others` in their place, for one of the questions in metric/stats. */
export function takeSamples<T>(context: VerifyContext, ask: Ask<T>, others: Sides = {}): Promise<T> {
  const { state, site } = context;
  const { now: candidate, incumbent, baseline } = state.trees;
  const trees = { candidate, incumbent, baseline, ...others };
  const effects = createEffects(context, goalOf(state), requireBaseline(state), (side, take) =>
    site.measure(trees[side], take),
  );
  return inSeries(site, () => ask(buildStatsBackground(context), effects));
}

export function buildStatsBackground({ state }: VerifyContext): Background {
  const { frozen, baseline } = requireBaseline(state);
  return { rules: rulesOf(goalOf(state).metrics, frozen), baseline, exactEnded: [...state.metrics.exactEnded] };
}

function requireBaseline({ metrics }: RunState): Baselined {
  if (!metrics.baselined) throw new Error("There is no baseline yet.");
  return metrics.baselined;
}

export async function measureBaseline(context: VerifyContext, goal: Goal, tree: Tree): Promise<Baselined> {
  const { site } = context;
  const measured = await sampleBaseline(context, goal, (_, take) =>
    site.measure(tree, take, { isBaseline: true }),
  ).catch(async (error) => {
    await site.release();
    throw error;
  });
  const outputs = await site.release();
  return outputs.length ? { ...measured, outputs } : measured;
}

/** A metric whose definition is unchanged stays frozen as it was. */
async function sampleBaseline(context: VerifyContext, goal: Goal, measure: Measure): Promise<Baselined> {
  const { state } = context;
  const readers: Readers = { frozen: {}, lines: {} };
  for (const metric of goal.metrics) {
    const frozen = state.metrics.baselined?.frozen[metric.id];
    const line = state.metrics.baselined?.lines[metric.id];
    if (!frozen || !state.goal?.metrics.some((old) => isDeepStrictEqual(old, metric))) continue;
    readers.frozen[metric.id] = frozen;
    readers.lines[metric.id] = line ?? "";
  }
  const effects = createEffects(context, goal, readers, measure);
  const { used, limit = 0 } = readMeters({ ...state, goal }, context.clock.now()).time;
  // No unit is known before the first run, and the baseline needs none.
  const unitless = rulesOf(goal.metrics, {});
  const baseline = await takeBaseline(unitless, { ...effects, now: () => performance.now() }, limit - used);
  const held = constraintsAtBaseline(rulesOf(goal.metrics, readers.frozen), baseline);
  return { type: "baselined", ...readers, baseline, held, fingerprint: fingerprintMachine() };
}

export function adoptBaseline({ state, record, observer }: VerifyContext, measured: Baselined): void {
  record({ ...measured, tree: state.trees.baseline });
  observer.show(baselineCard(state));
}

/** The user's changes, a new goal and another machine each call for a new baseline. */
export async function refreshBaseline(context: VerifyContext): Promise<void> {
  const { state } = context;
  if (!state.metrics.outdated && state.metrics.baselined?.fingerprint === fingerprintMachine()) return;
  adoptBaseline(context, await measureBaseline(context, goalOf(state), state.trees.baseline));
}

type Measure = (side: Side, take: (run: Runner) => Promise<Record<string, number>>) => Promise<Record<string, number>>;

function createEffects(context: VerifyContext, goal: Goal, readers: Readers, measure: Measure): Effects {
  const usualMs = context.state.metrics.baselined?.baseline.msPerRun;
  let lastMs = usualMs;
  return {
    random: Math.random,
    progress: (progress) => context.observer.enter("measuring", progressText(progress, goal, readers, lastMs)),
    async sample(side) {
      const start = performance.now();
      try {
        return await measure(side, (run) => sampleMetrics(goal.metrics, readers, run, usualMs));
      } catch (error) {
        throw error instanceof UserError && side === "candidate" ? new CandidateFailed(error.message) : error;
      } finally {
        lastMs = performance.now() - start;
      }
    },
  };
}
