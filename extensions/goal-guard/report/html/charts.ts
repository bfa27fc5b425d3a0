// A metric over the attempts, and the Pareto plot of the first two objectives.

import * as queries from "../../ledger/queries.ts";
import { type Attempt, currentAttempt, isKept, type RunState } from "../../ledger/state.ts";
import type { Metric } from "../../metric/metric.ts";
import { rulesOf } from "../../metric/stats/rule.ts";
import { mad, median, rescaled, tidy } from "../../metric/stats/summary.ts";
import { formatAmount } from "../../text/format.ts";
import { findFate, metricText } from "../attempts.ts";
import { findStanding } from "../metrics.ts";
import { type Content, html, type Markup } from "./markup.ts";

interface Axis {
  title: string;
  ticks: number[];
  at(value: number): string;
}

const MAX_POINTS = 400;
const TICKS = 5;
const MARGIN = 0.06;
const FATES = {
  keep: "kept",
  discard: "discarded",
  inconclusive: "inconclusive",
  revoked: "revoked",
  undecided: "undecided",
};

export function metricChart(state: RunState, metric: Metric): Content {
  const { id } = metric;
  const { unit, baseline, target } = findStanding(state, metric);
  const start = queries.baselineValues(state, id);
  if (start.length === 0) return undefined;
  // The proof may quote later runs of the baseline, and the chart must show the same one.
  const drifts = mad(start) > 0 && metric.drift !== "none";
  const toScale = (value: number): number => (drifts ? rescaled(value, median(start), median(baseline)) : value);
  const alike = state.attempts.filter((attempt) => queries.isMeasuredAs(attempt, metric));
  const measured = alike.filter((attempt) => queries.findComparableMedian(state, attempt, id) !== undefined);
  const shown = thinOut(measured, isKept);
  const points = [
    { at: 0, values: baseline, kind: "baseline", title: "baseline" },
    ...shown.map((attempt) => ({
      at: attempt.id,
      values: queries.listComparableSamples(state, attempt, id).map(toScale),
      kind: findFate(attempt),
      title: `#${attempt.id} ${findFate(attempt)}: ${metricText(attempt, id)}`,
    })),
  ].map((point) => ({ ...point, value: median(point.values), spread: mad(point.values) }));
  const [rule] = rulesOf([metric], state.metrics.baselined?.frozen ?? {});
  const marked = { baseline: median(baseline), target, max: rule?.max, min: rule?.min };
  const levels = Object.entries(marked).flatMap(([name, value]) => (typeof value === "number" ? { name, value } : []));

  const last = Math.max(1, currentAttempt(state));
  const x = createAxis("x", "attempt", [0, last], { whole: true });
  const reach = points.flatMap(({ value, spread }) => [value - spread, value + spread]);
  const y = createAxis("y", axisTitle(state, metric), [...reach, ...levels.map(({ value }) => value)]);
  const kept = points.filter(({ kind }) => kind === "keep" || kind === "baseline");
  const marks = [
    levels.map(({ name, value }) => {
      const [side, anchor] = name === "baseline" ? ["100%", "end"] : ["4", "start"];
      return html`${line(`level ${name}`, "0", y.at(value), "100%", y.at(value))}
        <text class="${name}" x="${side}" y="${y.at(value)}" dy="-7" text-anchor="${anchor}">${name} ${formatAmount(value, unit)}</text>`;
    }),
    kept.map(({ at, value }, index) => {
      const next = kept[index + 1] ?? { at: last, value };
      const across = line("best", x.at(at), y.at(value), x.at(next.at), y.at(value));
      return [across, line("best", x.at(next.at), y.at(value), x.at(next.at), y.at(next.value))];
    }),
    points.map(({ at, value, spread, kind, title }) => [
      spread > 0 && line("spread", x.at(at), y.at(value - spread), x.at(at), y.at(value + spread)),
      dot(kind, x.at(at), y.at(value), title, points.length > 60 ? 2.5 : 4.5),
    ]),
  ];
  const kinds = Object.entries(FATES).filter(([kind]) => points.some((point) => point.kind === kind));
  const scaled = drifts ? ", at the speed that the machine had for the baseline" : "";
  const note = `Median ± MAD${scaled}. The line follows what was kept.${describeOmitted(measured, shown)}`;
  return html`<figure>${frame(`${id} over the attempts`, x, y, marks)}${legend(kinds, note)}</figure>`;
}

export function paretoChart(state: RunState): Markup | undefined {
  const [across, up] = queries.listObjectives(state);
  const front = new Set(queries.listParetoFront(state));
  if (!across || !up || front.size === 0) return undefined;
  const contenders = queries.listContenders(state);
  const shown = thinOut(contenders, (attempt) => front.has(attempt));
  const place = (attempt: Attempt, { id }: Metric): number => queries.findComparableMedian(state, attempt, id) ?? 0;
  const points = shown.map((attempt) => ({ attempt, x: place(attempt, across), y: place(attempt, up) }));
  const xs = points.map(({ x }) => x);
  const ys = points.map(({ y }) => y);
  const x = createAxis("x", axisTitle(state, across), xs);
  const y = createAxis("y", axisTitle(state, up), ys);
  const best = points.filter(({ attempt }) => front.has(attempt)).sort((a, b) => a.x - b.x);
  const marks = [
    best.map((from, at) => {
      const to = best[at + 1];
      return to && line("best", x.at(from.x), y.at(from.y), x.at(to.x), y.at(to.y));
    }),
    points.map(({ attempt, ...at }) => {
      const title = `#${attempt.id}: ${metricText(attempt, across.id)}, ${metricText(attempt, up.id)}`;
      const isNamed = front.has(attempt) ? best.length <= 15 : points.length <= 15;
      return [
        dot(front.has(attempt) ? "front" : "dominated", x.at(at.x), y.at(at.y), title, 4.5),
        isNamed && html`<text x="${x.at(at.x)}" y="${y.at(at.y)}" dx="7" dy="-7">#${attempt.id}</text>`,
      ];
    }),
  ];
  const note = `Attempts that pass every check and constraint.${describeOmitted(contenders, shown)}`;
  const keys = legend(Object.entries({ front: "on the front", dominated: "beaten by another" }), note);
  return html`<figure>${frame("Pareto plot", x, y, marks)}${keys}</figure>`;
}

function axisTitle({ metrics }: RunState, { id, direction }: Metric): string {
  const unit = queries.unitOf(metrics, id);
  return `${id}${unit && unit !== id ? ` (${unit})` : ""}${direction ? `, ${direction} is better` : ""}`;
}

/** Picks evenly spaced attempts, at most `MAX_POINTS` of those that matter and as many of the others. */
function thinOut(attempts: Attempt[], matters: (attempt: Attempt) => boolean): Attempt[] {
  const spaced = (some: Attempt[]): Attempt[] =>
    some.filter((_, at) => (some.length - 1 - at) % Math.ceil(some.length / MAX_POINTS) === 0);
  const chosen = new Set([...spaced(attempts.filter(matters)), ...spaced(attempts.filter((one) => !matters(one)))]);
  return attempts.filter((attempt) => chosen.has(attempt));
}

function describeOmitted(all: Attempt[], shown: Attempt[]): string {
  return all.length > shown.length ? ` ${shown.length} of ${all.length} are drawn.` : "";
}

/** Covers the values, with ticks at round numbers. */
function createAxis(axis: "x" | "y", title: string, values: number[], { whole = false } = {}): Axis {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const margin = (most - least) * MARGIN || Math.abs(most) * MARGIN || 1;
  const low = least - margin;
  const high = most + margin;
  const rough = Math.max((high - low) / TICKS, whole ? 1 : 0);
  const size = 10 ** Math.floor(Math.log10(rough));
  const step = size * ([1, 2, 5].find((factor) => factor * size >= rough / 1.3) ?? 10);
  const ticks = Array.from({ length: 2 * TICKS }, (_, at) => tidy((Math.ceil(low / step) + at) * step));
  return {
    title,
    ticks: [...new Set(ticks)].filter((tick) => tick <= high && !(whole && tick < 0)),
    at(value) {
      const share = (value - low) / (high - low);
      return `${(100 * (axis === "x" ? share : 1 - share)).toFixed(2)}%`;
    },
  };
}

function frame(label: string, x: Axis, y: Axis, marks: Content): Markup {
  const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });
  const gridLine = (tick: number): Markup => html`${line("grid", "0", y.at(tick), "100%", y.at(tick))}
    <text x="-8" y="${y.at(tick)}" dy="4" text-anchor="end">${short.format(tick)}</text>`;
  return html`<p class="axis">${y.title}</p>
    <div class="plot"><svg role="img" aria-label="${label}">
      ${y.ticks.map(gridLine)}
      ${x.ticks.map((tick) => html`<text x="${x.at(tick)}" y="100%" dy="18" text-anchor="middle">${short.format(tick)}</text>`)}
      ${line("floor", "0", "100%", "100%", "100%")}${marks}
    </svg></div>
    <p class="axis across">${x.title}</p>`;
}

function line(kind: string, x1: string, y1: string, x2: string, y2: string): Markup {
  return html`<line class="${kind}" x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}"/>`;
}

function dot(kind: string, x: string, y: string, title: string, radius: number): Markup {
  return html`<circle class="${kind}" cx="${x}" cy="${y}" r="${radius}"><title>${title}</title></circle>`;
}

/** Each entry is a kind of mark and what it means. */
function legend(entries: [kind: string, text: string][], note: string): Markup {
  const key = (kind: string): Markup => html`<svg class="key"><circle class="${kind}" cx="6" cy="6" r="4"/></svg>`;
  const keys = entries.map(([kind, text]) => html`<span>${key(kind)}${text}</span>`);
  return html`<figcaption>${keys}<span>${note}</span></figcaption>`;
}
