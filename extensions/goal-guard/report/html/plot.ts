// Axes and marks for inline SVG. Positions are percentages, so a chart fits any width and its text keeps its size.

import { tidy } from "../../metric/stats/summary.ts";
import { type Content, html, type Markup } from "./markup.ts";

interface Scale {
  ticks: number[];
  at(value: number): string;
}

interface Frame {
  label: string;
  x: Scale;
  y: Scale;
  xTitle: string;
  yTitle: string;
}

const TICKS = 5;
const MARGIN = 0.06;

/** Covers the values, with ticks at round numbers. */
export function scaleOf(values: number[], axis: "x" | "y", { whole = false } = {}): Scale {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const margin = (most - least) * MARGIN || Math.abs(most) * MARGIN || 1;
  const [low, high] = [least - margin, most + margin];
  const rough = Math.max((high - low) / TICKS, whole ? 1 : 0);
  const size = 10 ** Math.floor(Math.log10(rough));
  const step = size * ([1, 2, 5].find((factor) => factor * size >= rough / 1.3) ?? 10);
  const ticks = Array.from({ length: 2 * TICKS }, (_, at) => tidy((Math.ceil(low / step) + at) * step));
  return {
    ticks: [...new Set(ticks)].filter((tick) => tick <= high && !(whole && tick < 0)),
    at(value) {
      const share = (value - low) / (high - low);
      return `${(100 * (axis === "x" ? share : 1 - share)).toFixed(2)}%`;
    },
  };
}

export function frame({ label, x, y, xTitle, yTitle }: Frame, marks: Content): Markup {
  const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });
  const gridLine = (tick: number): Markup => html`${line("grid", "0", y.at(tick), "100%", y.at(tick))}
    <text x="-8" y="${y.at(tick)}" dy="4" text-anchor="end">${short.format(tick)}</text>`;
  return html`<p class="axis">${yTitle}</p>
    <div class="plot"><svg role="img" aria-label="${label}">
      ${y.ticks.map(gridLine)}
      ${x.ticks.map((tick) => html`<text x="${x.at(tick)}" y="100%" dy="18" text-anchor="middle">${short.format(tick)}</text>`)}
      ${line("floor", "0", "100%", "100%", "100%")}${marks}
    </svg></div>
    <p class="axis across">${xTitle}</p>`;
}

export function line(kind: string, x1: string, y1: string, x2: string, y2: string): Markup {
  return html`<line class="${kind}" x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}"/>`;
}

export function dot(kind: string, x: string, y: string, title: string, radius: number): Markup {
  return html`<circle class="${kind}" cx="${x}" cy="${y}" r="${radius}"><title>${title}</title></circle>`;
}

/** Each entry is a kind of mark and what it means. */
export function legend(entries: [kind: string, text: string][], note: string): Markup {
  const keys = entries.map(
    ([kind, text]) => html`<span><svg class="key"><circle class="${kind}" cx="6" cy="6" r="4"/></svg>${text}</span>`,
  );
  return html`<figcaption>${keys}<span>${note}</span></figcaption>`;
}
