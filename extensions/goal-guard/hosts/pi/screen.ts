// The morning's screen in pi's terminal: a list of the goals that wait, and a diff, both worked with keys.

import type { Theme, ThemeColor } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  type KeyId,
  matchesKey,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import { excerptChange } from "../../queue/excerpt.ts";
import * as morning from "../../queue/morning.ts";
import type { Section, TicketJson } from "../../queue/view.ts";
import { type Difference, fileSummary } from "../../report/difference.ts";
import { joined, linesOf, oneLine, plural, printable } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";

export type Action = "diff" | "answer" | "resume" | "land" | "land all" | "drop" | "page";

/** `typed` is the start of a command, for pi's editor. */
export type Choice = { action: Action; goal: TicketJson } | { action: "leave"; typed?: string };

export interface Frame {
  theme: Theme;
  countRows(): number;
}

/** It outlives each showing of the list, so that the user comes back to where they were. */
export interface ListState {
  views: TicketJson[];
  selected?: string;
  /** Where the selected goal stands, so that the next takes its place when it leaves the list. */
  place: number;
  top: number;
  /** What the last action came to. */
  news?: string;
}

const COLOURS: Record<Section, ThemeColor> = { answer: "error", look: "warning", merge: "success" };
const LINE_COLOURS: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim" };
/** The title, the keys, and a rule for each. */
const FRAME_ROWS = 4;

/** `press` is the key as pi names it, where that differs. */
const KEYS: { key: string; press?: KeyId; action: Action; applies(goal: TicketJson, all: TicketJson[]): boolean }[] = [
  { key: "a", action: "answer", applies: ({ section }) => section === "answer" },
  { key: "d", action: "diff", applies: ({ paths }) => paths.length > 0 },
  {
    key: "r",
    action: "resume",
    applies: ({ section, next }) => section === "look" && !!next?.startsWith("/goal resume"),
  },
  { key: "l", action: "land", applies: morning.canLand },
  { key: "L", press: "shift+l", action: "land all", applies: (_, all) => morning.listLandingTogether(all).length > 0 },
  { key: "x", action: "drop", applies: ({ branch }) => branch !== undefined },
  { key: "p", action: "page", applies: () => true },
];

const isKey = (data: string, ...keys: KeyId[]): boolean => keys.some((key) => matchesKey(data, key));
const isLeaveKey = (data: string): boolean => isKey(data, "escape", "q", "ctrl+c");
export const toSafeText = (text: string): string => mask(printable(text)).replaceAll("\t", "    ");
const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));

/** How many lines a key moves by. */
function readMove(data: string, page: number): number {
  if (isKey(data, "down", "j")) return 1;
  if (isKey(data, "up", "k")) return -1;
  if (isKey(data, "pageDown", "space")) return page;
  if (isKey(data, "pageUp", "b")) return -page;
  if (isKey(data, "end", "shift+g")) return Infinity;
  return isKey(data, "home", "g") ? -Infinity : 0;
}

const countBodyRows = ({ countRows }: Frame): number => Math.max(1, countRows() - FRAME_ROWS);

interface Content {
  title: string;
  news?: string;
  lines: string[];
  top: number;
  keys: string;
}

/** Fills the terminal, so that nothing of the transcript shows through. */
function drawFrame(frame: Frame, width: number, { title, news, lines, top, keys }: Content): string[] {
  const { theme } = frame;
  const room = countBodyRows(frame);
  function drawRule(hidden: number, arrow: string, note?: string): string {
    const label = joined(
      [note && theme.fg("accent", note), hidden > 0 && `${arrow} ${plural(hidden, "more line")}`],
      " · ",
    );
    const dashes = (count: number): string => theme.fg("dim", "─".repeat(Math.max(0, count)));
    return label ? `${dashes(2)} ${label} ${dashes(width - visibleWidth(label) - 4)}` : dashes(width);
  }
  return [
    ` ${theme.bold(toSafeText(title))}`,
    drawRule(top, "↑", news && oneLine(toSafeText(news), width)),
    ...Array.from({ length: room }, (_, row) => lines[top + row] ?? ""),
    drawRule(lines.length - top - room, "↓"),
    ` ${theme.fg("muted", keys)}`,
  ].map((line) => truncateToWidth(line, width, "…", true));
}

export function createList(frame: Frame, state: ListState, choose: (choice: Choice) => void): Component {
  let drawn: Layout = { lines: [], spans: [] };
  const findSelected = (): number =>
    Math.max(
      0,
      drawn.spans.findIndex(({ goal }) => goal.run === state.selected),
    );
  const listKeys = (goal: TicketJson) => KEYS.filter(({ applies }) => applies(goal, state.views));

  /** A question may be taller than the terminal, so a step first scrolls through what is hidden of the selected goal. */
  function move(by: number): void {
    const room = countBodyRows(frame);
    const at = findSelected();
    const { from = 0, to = 0 } = drawn.spans[at] ?? {};
    const hidden = by > 0 ? to - state.top - room : state.top - from;
    if (hidden > 0 && Number.isFinite(by)) {
      state.top += Math.sign(by) * Math.min(hidden, Math.abs(by));
      return;
    }
    const beyond = drawn.spans.findLastIndex((span) => span.from <= from + by);
    const next = drawn.spans[clamp(by > 0 ? Math.max(at + 1, beyond) : beyond, drawn.spans.length - 1)];
    if (!next) return;
    state.selected = next.goal.run;
    state.top = Math.min(next.from, Math.max(state.top, next.to - room));
  }

  return {
    render(width) {
      const goals = morning.sortIntoSections(state.views).flatMap(([, members]) => members);
      const goal = goals.find(({ run }) => run === state.selected) ?? goals[clamp(state.place, goals.length - 1)];
      state.selected = goal?.run;
      state.place = goal ? goals.indexOf(goal) : 0;
      drawn = layOut(state, frame.theme, width);
      const room = countBodyRows(frame);
      // The list may have changed, or the terminal, and the selected goal must stay in view.
      const { from = 0, to = 0 } = drawn.spans[findSelected()] ?? {};
      const highest = Math.min(from, to - room);
      const lowest = Math.max(from, to - room);
      state.top = clamp(Math.min(Math.max(state.top, highest), lowest), drawn.lines.length - room);
      const keys = ["↑↓ move", ...(goal ? listKeys(goal) : []).map(({ key, action }) => `${key} ${action}`), "q leave"];
      const title = morning.formatHeadline(state.views);
      return drawFrame(frame, width, { ...state, title, lines: drawn.lines, keys: keys.join("  ") });
    },
    handleInput(data) {
      const goal = drawn.spans[findSelected()]?.goal;
      if (isLeaveKey(data) || !goal) return choose({ action: "leave" });
      if (isKey(data, "/")) return choose({ action: "leave", typed: "/" });
      const keys = listKeys(goal);
      // Enter only ever opens something: the question, or the diff.
      const opener = isKey(data, "enter") && keys.find(({ action }) => action === "answer" || action === "diff");
      const pressed = opener || keys.find(({ key, press }) => isKey(data, press ?? (key as KeyId)));
      if (pressed) return choose({ action: pressed.action, goal });
      const by = readMove(data, countBodyRows(frame));
      if (by) move(by);
    },
    invalidate() {},
  };
}

interface Layout {
  lines: string[];
  /** The lines of each goal, with its section's heading if it is the first. The last goal has all that follows it. */
  spans: { goal: TicketJson; from: number; to: number }[];
}

function layOut({ views, selected }: ListState, theme: Theme, width: number): Layout {
  const lines: string[] = [];
  const spans: Layout["spans"] = [];
  const wrap = (text: string): string[] => wrapTextWithAnsi(toSafeText(text).trim(), Math.max(10, width - 6));
  for (const [section, members] of morning.sortIntoSections(views)) {
    const { heading, mark } = morning.SECTIONS[section];
    const paint = (text: string): string => theme.fg(COLOURS[section], text);
    if (lines.length) lines.push("");
    for (const goal of members) {
      const from = lines.length;
      if (goal === members[0]) lines.push(` ${theme.bold(paint(heading))}`);
      const { reasons, facts } = morning.explainGoal(goal);
      const isSelected = goal.run === selected;
      const name = theme.bold(isSelected ? theme.fg("accent", goal.name) : goal.name);
      lines.push(` ${isSelected ? theme.fg("accent", "→") : " "} ${paint(mark)} ${name} · ${toSafeText(goal.title)}`);
      const details = [...reasons.flatMap(wrap), ...facts.flatMap(wrap).map((line) => theme.fg("muted", line))];
      lines.push(...details.map((line) => `     ${line}`));
      spans.push({ goal, from, to: lines.length });
    }
  }
  const others = views.filter((view) => !morning.isWaiting(view));
  if (others.length)
    lines.push(
      "",
      ...others.map((view) => theme.fg("muted", `   · ${oneLine(toSafeText(morning.formatStanding(view)), width)}`)),
    );
  const last = spans.at(-1);
  if (last) last.to = lines.length;
  return { lines, spans };
}

/** The goal's reasons, the lines that they are about, and then the whole change. */
export function createDiff(frame: Frame, goal: TicketJson, change: Difference, leave: () => void): Component {
  const { theme } = frame;
  const paintLine = (line: string): string =>
    theme.fg(LINE_COLOURS[line.charAt(0)] ?? "toolDiffContext", toSafeText(line));
  const paintFiles = ({ files }: Difference): string[] =>
    files.flatMap((file) => [
      "",
      `${theme.bold(toSafeText(file.path))}  ${theme.fg("muted", toSafeText(fileSummary(file)))}`,
      ...linesOf(file.patch).map(paintLine),
    ]);
  const excerpt = paintFiles(excerptChange(change, goal.read ?? []));
  const texts = [
    ...morning.explainGoal(goal).reasons.map((reason) => theme.fg("warning", toSafeText(reason))),
    ...(excerpt.length ? [...excerpt, "", theme.fg("accent", "The whole change")] : []),
    ...paintFiles(change),
    toSafeText(change.unavailable ?? (change.unlisted ? `… and ${plural(change.unlisted, "more file")}` : "")),
  ];
  let drawn = { width: 0, lines: texts };
  let top = 0;
  return {
    render(width) {
      const wrap = (text: string): string[] =>
        wrapTextWithAnsi(text, Math.max(10, width - 2)).map((line) => ` ${line}`);
      if (drawn.width !== width) drawn = { width, lines: texts.flatMap(wrap) };
      top = clamp(top, drawn.lines.length - countBodyRows(frame));
      const keys = "↑↓ scroll  space page down  b page up  g top  G end  q back";
      return drawFrame(frame, width, { title: `${goal.name} · ${goal.title}`, lines: drawn.lines, top, keys });
    },
    handleInput(data) {
      if (isLeaveKey(data) || isKey(data, "left", "enter")) leave();
      else top = clamp(top + readMove(data, countBodyRows(frame)), drawn.lines.length - countBodyRows(frame));
    },
    invalidate() {},
  };
}
