// Takes samples of the metrics on a run's trees, the baseline's among them.

import { isDeepStrictEqual } from "node:util";
import { UserError } from "../errors.ts";
import type { Goal } from "../goal/goal.ts";
import type { NewEvent } from "../ledger/events.ts";
import { readMeters } from "../ledger/limits.ts";
import { goalOf, type RunState } from "../ledger/state.ts";
import { fingerprintMachine, type Readers, sampleMetrics } from "../metric/sample.ts";
import { takeBaseline } from "../metric/stats/baseline.ts";
import type { Background } from "../metric/stats/context.ts";
import { constraintsAtBaseline } from "../metric/stats/decide.ts";
import { rulesOf } from "../metric/stats/rule.ts";
import type { Effects, Side } from "../metric/stats/samples.ts";
import type { Runner } from "../process/check.ts";
import { baselineCard, progressText } from "../report/metrics.ts";
import { inSeries } from "../sites/site.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import type { VerifyContext } from "./findings.ts";

export type Baselined = Omit<Extract<NewEvent, { type: "baselined" }>, "tree">;

/** The candidate would not build, or gave no number, which is the worker's doing. */
export class CandidateFailed extends UserError {}

type Sides = Partial<Record<Side, Tree>>;

type Ask<T> = (background: Background, effects: Effects) => Promise<T>;

type Measure = (side: Side, take: (run: Runner) => Promise<Record<string, number>>) => Promise<Record<string, number>>;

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
