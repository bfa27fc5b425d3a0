// Questions about a run's attempts, all pure. Runs made at different times cannot be compared, since the machine's
// speed drifts. But each attempt was run beside the one that it had to beat, and that chain of ratios leads back to the
// baseline.

import { findObjective } from "../goal/goal.ts";
import type { Metric } from "../metric/metric.ts";
import type { Measurement } from "../metric/stats/context.ts";
import { type Direction, gainOver, paretoFront } from "../metric/stats/rule.ts";
import { type Samples, valuesOf } from "../metric/stats/samples.ts";
import { median, pairedWith, rescaled, tidy } from "../metric/stats/summary.ts";
import { listRed, passed } from "../process/check.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { texts } from "../text/format.ts";
import type { Attempt, Pairing, RunState } from "./state.ts";

type Objective = Metric & { direction: Direction };

export function listObjectives({ goal }: RunState): Objective[] {
  return (goal?.metrics ?? []).filter((metric): metric is Objective => metric.direction !== undefined);
}

export function unitOf({ baselined }: Pick<Attempt, "baselined">, id: string): string | undefined {
  return baselined?.frozen[id]?.unit;
}

export function isRolledBack({ decided, revoked }: Attempt): boolean {
  return decided !== undefined && (decided.decision !== "keep" || revoked !== undefined);
}

/** Whether it was measured as this metric is now. An amendment may have changed the command. */
export function isMeasuredAs({ goal }: Pick<Attempt, "goal">, { id, run, select, unit }: Metric): boolean {
  const then = goal?.metrics.find((metric) => metric.id === id);
  return then?.run === run && then.select === select && then.unit === unit;
}

/** Attempts that made checks or metrics worse than they were in the tree that they started from. */
export function listRegressions({ attempts, seals }: RunState): { attempt: number; criteria: string[] }[] {
  const green = new Set(seals[0]?.dryRun.filter(passed).map(({ id }) => id));
  const regressions = [];
  for (const attempt of attempts) {
    const { id, checks, decided, measured, goal } = attempt;
    const criteria = listRed(checks).flatMap(({ id, status }) => (green.has(id) && status !== "pending" ? id : []));
    for (const [id, holds] of Object.entries(decided?.constraints ?? {})) {
      if (!holds && measured?.given.held[id]) criteria.push(id);
    }
    const objective = findObjective(goal);
    if (objective && decided?.code === "worse") criteria.push(objective.id);
    if (criteria.length) regressions.push({ attempt: id, criteria });
    if (isRolledBack(attempt)) continue;
    for (const result of checks) green[passed(result) ? "add" : "delete"](result.id);
  }
  return regressions;
}

/** The attempts that pass every check and constraint, and whose numbers can be compared. */
export function listContenders(state: RunState): Attempt[] {
  const objectives = listObjectives(state);
  return state.attempts.filter((attempt) => {
    const { measured, decided, revoked, checks, goal } = attempt;
    if (!measured || !decided || revoked !== undefined || listRed(checks).length) return false;
    const ranAll = goal?.checks.every(({ id }) => checks.some((result) => result.id === id));
    const holds = Object.values(decided.constraints ?? {}).every(Boolean);
    return ranAll && holds && objectives.every((objective) => isMeasuredAs(attempt, objective));
  });
}

/** The attempts that no other beats on every objective. Best first, on the deciding one. */
export function listParetoFront(state: RunState): Attempt[] {
  const objectives = listObjectives(state);
  const [first] = objectives;
  if (!first) return [];
  const level = (attempt: Attempt, id: string): number | undefined => findComparableMedian(state, attempt, id);
  const value = (attempt: Attempt): number => level(attempt, first.id) ?? 0;
  const front = paretoFront(listContenders(state), objectives, level);
  return front.sort((a, b) => gainOver(value(a), value(b), first.direction));
}

/** Attempt 0 is the baseline. */
export function samplesOf({ id, measured, baselined }: Attempt): Samples {
  return (id === 0 ? baselined?.baseline.samples : measured?.measurement.candidate) ?? {};
}

export function baselineValues({ metrics }: RunState, id: string): number[] {
  return valuesOf(metrics.baselined?.baseline.samples, id);
}

/** An attempt's runs, at the speed that the machine had for the present baseline. Empty where no pairs tell. */
export function listPairedSamples(state: RunState, attempt: Attempt, id: string): number[] {
  if (attempt.id === 0) return baselineValues(state, id);
  const values = pairedRuns(attempt.pairings?.[id]);
  const then = valuesOf(attempt.baselined?.baseline.samples, id);
  const now = baselineValues(state, id);
  if (then.length === 0 || attempt.baselined === state.metrics.baselined || !mayDrift(state, id)) return values;
  return values.map((value) => tidy(rescaled(value, median(then), median(now))));
}

/** As `listPairedSamples`, or else the runs as they were. */
export function listComparableSamples(state: RunState, attempt: Attempt, id: string): number[] {
  const paired = listPairedSamples(state, attempt, id);
  return paired.length ? paired : valuesOf(samplesOf(attempt), id);
}

/** Where an attempt stands, on one scale with every other. */
export function findComparableMedian(state: RunState, attempt: Attempt, id: string): number | undefined {
  const values = listComparableSamples(state, attempt, id);
  return values.length ? median(values) : undefined;
}

/** Pairs each metric's new samples with the rival's, for an attempt that has just been measured. */
export function buildPairings(state: RunState, measurement: Measurement): Attempt["pairings"] {
  const { trees, metrics } = state;
  const entries = Object.entries(measurement.candidate).map(([id, ours]): [string, Pairing | undefined] => {
    if (!mayDrift(state, id)) return [id, { ours }];
    const start = baselineValues(state, id);
    const untilFirstKeep = trees.incumbent === trees.baseline ? start : [];
    const incumbent = metrics.best ? listPairedSamples(state, metrics.best, id) : untilFirstKeep;
    const rivals = [
      { now: valuesOf(measurement.incumbent, id), earlier: incumbent },
      { now: valuesOf(measurement.baseline, id), earlier: start },
    ];
    const rival = rivals.find(({ now, earlier }) => now.length && earlier.length);
    return [id, rival && { ours, rival }];
  });
  return Object.fromEntries(entries);
}

const workedOut = new WeakMap<Pairing, number[]>();

/** Worked out when first asked for: it is the dearest step of a fold, and few ask about an attempt that lost. */
function pairedRuns(pairing: Pairing | undefined): number[] {
  if (!pairing?.rival) return pairing?.ours ?? [];
  const { ours, rival } = pairing;
  const runs = workedOut.get(pairing) ?? pairedWith(ours, rival.now, median(rival.earlier));
  workedOut.set(pairing, runs);
  return runs;
}

/** Every tree that the run refers to, less the own trees of the `leaving` attempts. */
export function listNeededTrees(state: RunState, leaving = new Set<Attempt>()): Tree[] {
  const { origin, trees, restored, started, seals, saves, metrics, attempts } = state;
  return [
    ...[origin, restored?.left ?? [], metrics.baselined?.tree ?? []].flat(),
    ...[trees, started.trees, ...seals.map((seal) => seal.trees)].flatMap((some) => texts(Object.values(some))),
    ...saves.map(({ tree }) => tree),
    ...state.commits.flatMap(({ users }) => (users ? [users.from, users.to] : [])),
    ...attempts.flatMap((attempt) => {
      const { now, ...comparedWith } = attempt.trees;
      return [...texts(Object.values(comparedWith)), ...(attempt.pruned || leaving.has(attempt) ? [] : [now])];
    }),
  ];
}

/** Whether all runs of one tree have so far given this metric the same number. */
export function isStillExact({ metrics }: RunState, id: string): boolean {
  return metrics.baselined?.baseline.exact.includes(id) === true && !metrics.exactEnded.includes(id);
}

function mayDrift(state: RunState, id: string): boolean {
  return !isStillExact(state, id) && state.goal?.metrics.find((metric) => metric.id === id)?.drift !== "none";
}
