// A run's attempts as text and as JSON, alone and side by side.

import stringWidth from "string-width";
import { z } from "zod";
import { sum } from "../collections.ts";
import { findObjective } from "../goal/goal.ts";
import { Verdict } from "../judge/verdict.ts";
import { Decision, Paths, Replay, Rescore, type Ruling } from "../ledger/events.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { listPairedSamples, samplesOf, unitOf } from "../ledger/queries.ts";
import { type Attempt, listMetricIds, type RunState } from "../ledger/state.ts";
import { type Samples, valuesOf } from "../metric/stats/samples.ts";
import { mad, median, tidy } from "../metric/stats/summary.ts";
import { CheckResult, describeStatus, listRedIds, passed } from "../process/check.ts";
import { formatList, oneLine, plural, texts } from "../text/format.ts";
import { changeText, formatSpread } from "./metrics.ts";

const MetricJson = z.object({
  median: z.number(),
  mad: z.number(),
  samples: z.array(z.number()),
  unit: z.string().optional(),
});
type MetricJson = z.infer<typeof MetricJson>;

const AttemptJson = z.object({
  id: z.int().describe("From 1. In compare and replay, 0 is the baseline."),
  decision: Decision.nullable().describe("What the run did. Null until it has decided."),
  metrics: z.record(z.string(), MetricJson),
  pinned: z.boolean(),
  replayable: z.boolean(),
  code: z.string().optional(),
  reason: z.string().optional(),
  revoked: z.string().optional().describe("Why the judge later undid it."),
  at: z.string(),
  hypothesis: z.string(),
  paths: Paths,
  checks: z.record(z.string(), CheckResult.shape.status),
  verdict: Verdict.shape.state.optional(),
  tokens: z.number(),
  cost: z.number(),
  rescored: Rescore.optional().describe("The latest rescore."),
});

export const AttemptsJson = z.object({
  version: z.literal(1),
  run: z.string(),
  attempts: z.array(AttemptJson),
  damaged: z.array(z.int()).describe("The ledger lines that could not be read."),
});
export type AttemptsJson = z.infer<typeof AttemptsJson>;

export const Replayed = Replay.omit({ samples: true, units: true }).extend({
  metrics: z.record(z.string(), MetricJson),
  environmentChanged: z.boolean(),
  reproduced: z.boolean().nullable().describe("Null where nothing recorded can be compared."),
});
export type Replayed = z.infer<typeof Replayed>;

/** A card has about this much room in a terminal of 80 columns. */
const WIDTH = 76;
const MAX_METRIC_COLUMNS = 3;
const SAME_WITHIN_MADS = 3;

/** `stored` is whether the store still has the run. */
export function attemptsJson({ state, damaged }: Ledger, attempts: Attempt[], stored: boolean): AttemptsJson {
  return { version: 1, run: state.id, attempts: attempts.map((attempt) => attemptJson(attempt, stored)), damaged };
}

function attemptJson(attempt: Attempt, stored: boolean): z.infer<typeof AttemptJson> {
  const { id, decided, revoked, at, hypothesis, paths, checks, spend, rescored: again } = attempt;
  return {
    id,
    decision: decided?.decision ?? null,
    metrics: collectResults(attempt).metrics,
    pinned: attempt.pinned === true,
    replayable: stored && !attempt.pruned && !attempt.lost,
    code: decided?.code,
    reason: decided?.reason,
    revoked,
    at,
    hypothesis,
    paths,
    checks: Object.fromEntries(checks.map((result) => [result.id, result.status])),
    verdict: findSoundRuling(attempt)?.verdict.state,
    tokens: spend.tokens,
    cost: tidy(spend.cost),
    rescored: again && { decision: again.decision, code: again.code, reason: again.reason, digest: again.digest },
  };
}

function metricsJson(all: Samples, unit: (id: string) => string | undefined): Record<string, MetricJson> {
  const json: Record<string, MetricJson> = {};
  for (const [id, samples] of Object.entries(all)) {
    if (samples.length) json[id] = { median: median(samples), mad: tidy(mad(samples)), samples, unit: unit(id) };
  }
  return json;
}

export function findFate({ decided, revoked }: Attempt): Decision | "revoked" | "undecided" {
  if (decided?.decision === "keep" && revoked !== undefined) return "revoked";
  return decided?.decision ?? "undecided";
}

/** The attempt's last ruling that has no complaints. */
export function findSoundRuling({ rulings }: Attempt): Ruling | undefined {
  return rulings.findLast(({ complaints }) => complaints.length === 0);
}

/** With no objective every attempt is kept, and what became of it is for the checks and the judge to say. */
export function describeResult(attempt: Attempt): string {
  if (attempt.id === 0) return "baseline";
  if (attempt.decided?.code !== "no-objective" && (findObjective(attempt.goal) || attempt.decided))
    return findFate(attempt);
  return findSoundRuling(attempt)?.verdict.state ?? (attempt.decided ? "sent back" : "undecided");
}

export function checksText({ checks }: Pick<Attempt, "checks">): string {
  if (checks.length === 0) return "";
  return checks.every(passed) ? "✓" : `✗ ${formatList(listRedIds(checks), 2)}`;
}

export function metricText(attempt: Attempt, id: string): string {
  const values = valuesOf(samplesOf(attempt), id);
  return values.length ? formatSpread(values, unitOf(attempt, id)) : "";
}

export function listMarks({ pinned, pruned, lost }: Attempt): string[] {
  return texts([pinned && "pinned", pruned && "pruned", lost && "damaged"]);
}

export function attemptTable(state: RunState, attempts: Attempt[], ids = listMetricIds(state)): string[] {
  if (attempts.length === 0) return [];
  const metrics = ids.slice(0, MAX_METRIC_COLUMNS);
  const rows = attempts.map((attempt) => [
    `#${attempt.id}`,
    [describeResult(attempt), ...listMarks(attempt)].join(", "),
    ...metrics.map((id) => metricText(attempt, id)),
    checksText(attempt),
    attempt.hypothesis,
  ]);
  return formatTable(["", "result", ...metrics, "checks", "what was tried"], rows);
}

/** Columns with nothing in them are left out, and the last takes the room that is left. */
export function formatTable(head: string[], rows: string[][]): string[] {
  const used = head.flatMap((_, column) => (rows.some((row) => row[column]) ? column : []));
  const cells = [head, ...rows].map((row) => used.map((column) => oneLine(row[column] ?? "", WIDTH)));
  const widths = used.slice(0, -1).map((_, at) => Math.max(...cells.map((row) => stringWidth(row[at] ?? ""))) + 2);
  const room = Math.max(12, WIDTH - sum(widths));
  const fit = (cell: string, at: number): string =>
    at < widths.length ? cell + " ".repeat((widths[at] ?? 0) - stringWidth(cell)) : oneLine(cell, room);
  return cells.map((row) => row.map(fit).join("").trimEnd());
}

export function countFates(attempts: Attempt[]) {
  const counts = { keep: 0, discard: 0, inconclusive: 0, revoked: 0, undecided: 0 };
  for (const attempt of attempts) counts[findFate(attempt)]++;
  return counts;
}

export function attemptCounts({ goal, attempts }: RunState): string | undefined {
  if (!findObjective(goal)) return undefined;
  const { keep, discard, inconclusive, revoked } = countFates(attempts);
  return `Attempts: ${keep} kept, ${discard} discarded, ${inconclusive} inconclusive${revoked ? `, ${revoked} revoked` : ""}`;
}

interface Results {
  metrics: Record<string, MetricJson>;
  checks: CheckResult[];
  /** The metrics with the machine's drift taken out, where that is known. */
  paired?: Record<string, MetricJson>;
}

export function collectResults(attempt: Attempt): Results {
  return { metrics: metricsJson(samplesOf(attempt), (id) => unitOf(attempt, id)), checks: attempt.checks };
}

export function collectPairedResults(state: RunState, attempt: Attempt): Results {
  const results = collectResults(attempt);
  const samples = Object.keys(results.metrics).map((id) => [id, listPairedSamples(state, attempt, id)]);
  return { ...results, paired: metricsJson(Object.fromEntries(samples), (id) => unitOf(attempt, id)) };
}

/** Whether the medians are within the spread of each other. Nothing, where they cannot be compared. */
function agree(a: MetricJson | undefined, b: MetricJson | undefined): boolean | undefined {
  if (!a || !b || a.unit !== b.unit) return undefined;
  return Math.abs(a.median - b.median) <= SAME_WITHIN_MADS * (a.mad + b.mad);
}

export function sideBySide(names: [string, string], a: Results, b: Results): string[] {
  const describe = (one: MetricJson | undefined): string =>
    one ? `${formatSpread(one.samples, one.unit)} (${plural(one.samples.length, "run")})` : "not measured";
  const metrics = Object.keys({ ...a.metrics, ...b.metrics }).map((id) => {
    const [from, to] = [a, b].map(({ metrics, paired = metrics }) => paired[id]);
    const shown = [a.metrics[id], b.metrics[id]].map(describe);
    const meets = agree(from, to);
    const change = from && to && meets !== undefined ? changeText(from.samples, to.samples).slice(2, -1) : "";
    return [id, ...shown, change && meets ? `${change}, in noise` : change];
  });
  const checks = Array.from(new Set([...a.checks, ...b.checks].map(({ id }) => id)), (id) => {
    const results = [a, b].map((side) => side.checks.find((result) => result.id === id));
    return [id, ...results.map((result) => (result ? describeStatus(result) : "not run"))];
  });
  return metrics.length + checks.length ? formatTable(["", ...names, "change"], [...metrics, ...checks]) : [];
}

export function replayJson(attempt: Attempt, { samples, units, ...replay }: Replay): Replayed {
  const then = collectResults(attempt);
  const metrics = metricsJson(samples, (id) => units[id]);
  const agreements = [
    ...Object.entries(metrics).map(([id, now]) => agree(then.metrics[id], now)),
    ...replay.checks.map((now) => {
      const before = then.checks.find(({ id }) => id === now.id);
      return before && passed(before) === passed(now);
    }),
    replay.trouble === undefined ? undefined : Object.keys(then.metrics).length === 0,
  ].filter((agrees) => agrees !== undefined);
  const reproduced = agreements.length ? agreements.every(Boolean) : null;
  return { ...replay, metrics, environmentChanged: replay.fingerprint !== attempt.fingerprint, reproduced };
}
