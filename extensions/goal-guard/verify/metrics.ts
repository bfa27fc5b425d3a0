// Decides whether each metric criterion holds, with as few samples as that takes.

import { findObjective, listOutputGlobs } from "../goal/goal.ts";
import type { Held } from "../ledger/events.ts";
import { listPairedSamples } from "../ledger/queries.ts";
import { currentAttempt, goalOf, type RunState } from "../ledger/state.ts";
import { compareWithBaseline, confirmTargets } from "../metric/stats/confirm.ts";
import { decideAttempt, measureAttempt } from "../metric/stats/decide.ts";
import { isConstraint, isOpenEnded, PLATEAU } from "../metric/stats/rule.ts";
import { isLastStop } from "./decide.ts";
import { type Findings, type Found, identifyWork, type VerifyContext } from "./findings.ts";
import { buildStatsBackground, CandidateFailed, refreshBaseline, takeSamples } from "./sampling.ts";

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

/** Whether fresh runs show a gain over the baseline. The recorded comparison is the one that the proof quotes. */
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

/** Measures the metrics that have a `max` or a `min`. Like a check, they are always run afresh. */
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
function checksReadOutputs(state: RunState): boolean {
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
