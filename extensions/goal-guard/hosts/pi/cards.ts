import { type ExtensionAPI, keyText, type Theme } from "@mariozechner/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { MARKS } from "../../report/criteria.ts";
import type { Card } from "../../text/card.ts";

export type EntryApi = { registerEntryRenderer?: (type: string, render: EntryRenderer) => void };
type EntryRenderer = (entry: { data: Card }, options: { expanded: boolean }, theme: Theme) => Component;

/** The entry file drops messages of this type from the worker's context. */
export const CARD = "goal-guard";

/** A criterion's statuses, the most pressing first. */
export const STATUSES = ["unmet", "pending", "met"] as const;
export const STATUS_COLOURS = { met: "success", unmet: "error", pending: "dim" } as const;
const TONE_COLOURS = { info: "accent", good: "success", warning: "warning", bad: "error" } as const;
const INDENT = "   ";

export function registerCards(pi: ExtensionAPI): void {
  const render: EntryRenderer = ({ data }, { expanded }, theme) => createCardComponent(data, expanded, theme);
  pi.registerMessageRenderer<Card>(CARD, ({ details: data }, ...how) => data && render({ data }, ...how));
  (pi as EntryApi).registerEntryRenderer?.(CARD, render);
}

/** A card in the transcript. A folded one takes one line, and unfolds with pi's key for tool output. */
export function createCardComponent(card: Card, expanded: boolean, theme: Theme): Component {
  const draw = (width: number): string[] => renderCard(card, expanded, theme, width);
  return cacheComponent((width) => draw(width).map((line) => truncateToWidth(line, width, "")));
}

/** pi renders everything for every frame, so the lines are kept until the width changes or they are invalidated. */
export function cacheComponent(draw: (width: number) => string[]): Component {
  let last: { width: number; lines: string[] } | undefined;
  return {
    render(width) {
      if (last?.width !== width) last = { width, lines: draw(width) };
      return last.lines;
    },
    invalidate() {
      last = undefined;
    },
  };
}

function renderCard({ tone, title, body, folded }: Card, expanded: boolean, theme: Theme, width: number): string[] {
  const toned = (text: string): string => theme.fg(TONE_COLOURS[tone], text);
  const room = Math.max(4, width - INDENT.length - 1);
  if (folded && body && !expanded) {
    const hint = ` (${keyText("app.tools.expand")})`;
    const head = truncateToWidth(toned(title.replace(/\s+/g, " ")), room - visibleWidth(hint), toned("…"));
    return [` ${toned("▸")} ${head}${theme.fg("dim", hint)}`];
  }
  const bullet = ` ${toned(folded && body ? "▾" : "◆")} `;
  const head = wrapTextWithAnsi(title, room).map(toned);
  const rest = body
    ? body.split("\n").flatMap((line) => renderBodyLine(line.replaceAll("\t", INDENT), theme, room))
    : [];
  return [...head, ...rest].map((line, index) => (index ? INDENT : bullet) + line);
}

/** A criterion gets its mark in colour, and hangs from it. Any other line keeps its indent. */
function renderBodyLine(line: string, theme: Theme, width: number): string[] {
  const status = STATUSES.find((candidate) => line.startsWith(`${MARKS[candidate]} `));
  const indent = /^ {0,4}/.exec(line)?.[0].slice(0, width - 2) ?? "";
  if (!status) return wrapTextWithAnsi(line.slice(indent.length), width - indent.length).map((part) => indent + part);
  const mark = theme.fg(STATUS_COLOURS[status], MARKS[status]);
  return wrapTextWithAnsi(line.slice(2), width - 2).map((part, index) => `${index ? " " : mark} ${part}`);
}
