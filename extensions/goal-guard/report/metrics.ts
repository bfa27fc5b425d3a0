// Metrics and attempts in words.

import { findObjective, type Goal } from "../goal/goal.ts";
import { readMeters } from "../ledger/limits.ts";
import { baselineValues, listComparableSamples, listPairedSamples, unitOf } from "../ledger/queries.ts";
import type { Attempt, RunState } from "../ledger/state.ts";
import type { Metric } from "../metric/metric.ts";
import type { Readers } from "../metric/sample.ts";
import { targetOf } from "../metric/stats/confirm.ts";
import { rulesOf } from "../metric/stats/rule.ts";
import { type Progress, valuesOf } from "../metric/stats/samples.ts";
import { likeWithLike, mad, median } from "../metric/stats/summary.ts";
import type { Card } from "../text/card.ts";
import { duration, elapsed, formatAmount, formatList, joined, oneLine, plural } from "../text/format.ts";

interface Standing {
  unit?: string;
  baseline: number[];
  /** Of the last kept tree. Empty when it has not been measured. */
  best: number[];
  target?: number;
  /** How many pairs the final comparison took, if both sides come from it and not from the samples that won an attempt. */
  fresh?: number;
  /** Whether the difference between the two is free of the machine's drift, so that it may be called a gain. */
  isPaired: boolean;
}

export function findStanding(state: RunState, metric: Metric): Standing {
  const { baselined, compared, incumbent } = state.metrics;
  if (!baselined) return { baseline: [], best: [], isPaired: false };
  const [rule] = rulesOf([metric], baselined.frozen);
  const { id } = metric;
  const latest = state.attempts.findLast(
    ({ measured, decided, revoked }) => measured && (!decided || decided.decision === "keep") && !revoked,
  );
  // The baseline's own runs are the incumbent's until something is kept.
  const isAtStart = findObjective(state.goal) && !latest && valuesOf(incumbent.samples, id).length > 0;
  const start = baselineValues(state, id);
  const fresh = compared?.comparison;
  const [best, baseline] = fresh
    ? likeWithLike(valuesOf(fresh.candidate, id), valuesOf(fresh.baseline, id))
    : [latest ? listComparableSamples(state, latest, id) : isAtStart ? start : [], start];
  return {
    unit: baselined.frozen[id]?.unit,
    baseline,
    best,
    target: rule && targetOf(rule, { samples: { [id]: baseline } }),
    fresh: fresh && valuesOf(fresh.candidate, id).length,
    isPaired: fresh !== undefined || (latest !== undefined && listPairedSamples(state, latest, id).length > 0),
  };
}

/** The median, and the MAD where there is any spread. */
export function formatSpread(values: number[], unit?: string): string {
  const deviation = mad(values);
  if (!(deviation > 0)) return formatAmount(median(values), unit);
  return `${formatAmount(median(values))} ± ${formatAmount(Number(deviation.toPrecision(2)), unit)}`;
}

/** `baseline 412 ± 3 ms → 180 ± 2 ms (−56%), target ≤ 200 ms` */
export function metricLine(state: RunState, metric: Metric): string {
  const { unit, baseline, best, target, fresh, isPaired } = findStanding(state, metric);
  if (baseline.length === 0) return "not measured yet";
  const bound = (sign: string, given: Metric["max"]): string | undefined =>
    given && `must be ${sign} ${given === "baseline" ? given : formatAmount(given.value, given.unit ?? unit)}`;
  const { targets, quick } = state.metrics.confirmed?.confirmation ?? {};
  const how = quick ? " by the quick test" : "";
  const notes = { met: ` (confirmed${how})`, "too-close": " (too close to call)", "not-met": "" };
  const confirmed = notes[targets?.[metric.id] ?? "not-met"];
  const change = isPaired ? changeText(baseline, best) : "";
  const parts = [
    `baseline ${formatSpread(baseline, unit)}${best.length ? ` → ${formatSpread(best, unit)}${change}` : ""}`,
    fresh && `from ${plural(fresh, "fresh pair")}`,
    target !== undefined &&
      `target ${metric.direction === "lower" ? "≤" : "≥"} ${formatAmount(target, unit)}${confirmed}`,
    metric.direction && target === undefined && `${metric.direction} is better`,
    bound("≤", metric.max),
    bound("≥", metric.min),
  ];
  return joined(parts, ", ");
}

export function changeText(from: number[], to: number[]): string {
  const share = (median(to) - median(from)) / Math.abs(median(from));
  if (!Number.isFinite(share) || share === 0) return "";
  const rounded = Number(Math.abs(100 * share).toPrecision(3));
  // Only a number that has gone to zero is down by 100%.
  return ` (${share < 0 ? "−" : "+"}${share > -1 && share < 0 ? Math.min(rounded, 99.9) : rounded}%)`;
}

/** `#3 discard (worse) p95_ms 180 ms → 240 ms: inline the cache` */
export function attemptLine(attempt: Attempt): string {
  const { id, decided, revoked, measured, hypothesis, goal } = attempt;
  const objective = findObjective(goal);
  const decision =
    revoked === undefined ? `${decided?.decision ?? "undecided"} (${decided?.code ?? "open"})` : "revoked";
  const head = [`#${id}`, ...(objective ? [decision] : [])];
  if (objective && measured) {
    const unit = unitOf(attempt, objective.id);
    const fresh = valuesOf(measured.measurement.incumbent, objective.id);
    const rival = fresh.length ? fresh : valuesOf(measured.given.incumbent, objective.id);
    const [after, before] = likeWithLike(valuesOf(measured.measurement.candidate, objective.id), rival);
    head.push(`${objective.id} ${formatAmount(median(before), unit)} → ${formatAmount(median(after), unit)}`);
  }
  return `${head.join(" ")}${hypothesis ? `: ${oneLine(hypothesis, 160)}` : ""}`;
}

/** `removed` are the new files among those rolled back. Timing alone says that they were the worker's. */
export function attemptCard(state: RunState, rolledBack: string[], committed = false, removed: string[] = []): Card {
  const attempt = state.attempts.at(-1);
  const unsure = rolledBack.filter((path) => state.paths.unnamed.has(path) && !removed.includes(path));
  const body = [
    attempt?.decided?.reason,
    rolledBack.length && `Rolled back: ${formatList(rolledBack)}. /goal restore ${attempt?.id} brings it back.`,
    removed.length && `Removed, as new in this attempt: ${formatList(removed, 20)}`,
    unsure.length && `Changed while a command of the worker's ran, so perhaps by you: ${formatList(unsure)}`,
    committed && "The worker had committed this attempt. The commit is still there; only the files are rolled back.",
  ];
  return {
    tone: attempt?.decided?.decision === "keep" ? "good" : committed ? "warning" : "info",
    title: `Attempt ${attempt ? attemptLine(attempt) : ""}`,
    body: joined(body),
    folded: !committed && removed.length + unsure.length === 0,
  };
}

export function baselineCard(state: RunState): Card {
  const { goal } = state;
  const { baselined } = state.metrics;
  const lines = (goal?.metrics ?? []).map(({ id }) => {
    const values = baselineValues(state, id);
    const cv = baselined?.baseline.noise[id] ?? 0;
    const noise = baselined?.baseline.exact.includes(id) ? "exact" : `noise ${(100 * cv).toFixed(1)}%`;
    return `${id}: ${formatSpread(values, unitOf(state.metrics, id))} (${noise}, ${plural(values.length, "run")}), read from: ${baselined?.lines[id]}`;
  });
  if (baselined && findObjective(goal)) {
    const { attempts, sampling, msPerRun } = baselined.baseline;
    const { limit = Infinity } = readMeters(state).iterations;
    const fit = attempts >= limit ? `all ${plural(limit, "attempt")}` : `about ${plural(attempts, "attempt")}`;
    const how = sampling === "quick" ? ", with quick sampling" : "";
    lines.push(`A run takes ${elapsed(msPerRun)}, so ${fit} fit the time limit${how}.`);
  }
  if (baselined?.outputs) {
    const paths = formatList(baselined.outputs, 5);
    lines.push(`Every run wrote ${paths}. That is treated as if \`outputs\` named it: each side has its own.`);
  }
  return { tone: "info", title: "Baseline", body: lines.join("\n") };
}

/** `pair 3/16, 180 vs 412 ms, up to 40s` */
export function progressText(progress: Progress, goal: Goal, { frozen }: Readers, msPerRun?: number): string {
  const { stage, pair, maxPairs, medians, runsLeft } = progress;
  const unit = frozen[(findObjective(goal) ?? goal.metrics[0])?.id ?? ""]?.unit;
  const values = [medians.candidate, medians.incumbent ?? medians.baseline].flatMap((value) => value ?? []);
  const step = { baseline: "baseline run", attempt: "pair", confirm: "target, pair", final: "final pair" }[stage];
  const sides = values.map((value, index) => formatAmount(value, index === values.length - 1 ? unit : undefined));
  const left = msPerRun && `≤${duration(runsLeft * msPerRun)} left`;
  return joined([`${step} ${pair}/${maxPairs}`, sides.join(" vs "), left], ", ");
}

const BARS = "▁▂▃▄▅▆▇█";

/** One character for each value: the least is the lowest bar, and the greatest the highest. */
export function sparkline(values: number[]): string {
  const known = values.filter(Number.isFinite);
  const least = Math.min(...known);
  const greatest = Math.max(...known);
  const barOf = (value: number): string =>
    BARS.charAt(Math.round((BARS.length - 1) * (least < greatest ? (value - least) / (greatest - least) : 0.5)));
  return values.map((value) => (Number.isFinite(value) ? barOf(value) : "·")).join("");
}
