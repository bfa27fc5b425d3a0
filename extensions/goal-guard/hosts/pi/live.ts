// What is on screen while a run goes on: the widget, the footer, and Esc. Headless, a line on stderr for each phase.

import type { ExtensionContext, ThemeColor } from "@mariozechner/pi-coding-agent";
import type { Component, TUI } from "@mariozechner/pi-tui";
import { isKeyRelease, matchesKey, truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import type { Host } from "../../commands/session.ts";
import { orNothing } from "../../errors.ts";
import { findObjective } from "../../goal/goal.ts";
import { findOpenMilestone, isInForce } from "../../ledger/milestones.ts";
import { findComparableMedian } from "../../ledger/queries.ts";
import { isKept, type RunState } from "../../ledger/state.ts";
import type { Metric } from "../../metric/metric.ts";
import { median } from "../../metric/stats/summary.ts";
import { type CriterionView, listCriteria, MARKS, milestoneName } from "../../report/criteria.ts";
import { findStanding, sparkline } from "../../report/metrics.ts";
import { allowanceText, createJobProgress, createRunProgress, type Phase, statusLine } from "../../report/phase.ts";
import type { Context } from "../../run/context.ts";
import { duration, formatAmount, oneLine, printable } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { cacheComponent, STATUS_COLOURS, STATUSES } from "./cards.ts";
import type { Outlet } from "./relay.ts";
import { getMode } from "./version.ts";

export interface Live {
  /** Called at every ledger event, so it must be cheap. */
  refresh(): void;
  close(): void;
}

type Paint = (colour: ThemeColor, text: string) => string;
type Shown = Pick<Context, "state" | "clock"> & { phase: Phase };

const KEY = "goal";
const MOST = { rows: 5, idColumns: 14, bars: 16, characters: 200 };
const TICK_MS = 1000;
/** An rpc client does not say how wide it is. */
const RPC_COLUMNS = 100;

export function showLive(ctx: ExtensionContext, context: Context, say: Outlet["progress"]): Live {
  const pause = (): unknown => context.control.halt({ outcome: "paused", reason: "Interrupted by Ctrl+C." });
  if (!ctx.hasUI) return { refresh: createRunProgress(context, say), close: onInterrupt(pause) };
  const widget = getMode(ctx) === "tui" ? showInTerminal(ctx, context) : showOverRpc(ctx, context);
  let shown = "";
  const refresh = (): void => {
    const status = statusLine(context);
    if (status !== shown) ctx.ui.setStatus(KEY, status);
    shown = status;
    widget.refresh();
  };
  // A throw from a timer, or while drawing, would kill pi.
  const timer = setInterval(() => orNothing(refresh), TICK_MS);
  refresh();
  return {
    refresh,
    close() {
      clearInterval(timer);
      widget.close();
      ctx.ui.setStatus(KEY, undefined);
      ctx.ui.setWidget(KEY, undefined);
    },
  };
}

/** For a subcommand that works on a record: only the footer, or a line on stderr. */
export function showJob(ctx: ExtensionContext, say: Outlet["progress"], ...job: Parameters<Host["followJob"]>): Live {
  const [name, getPhase, abort] = job;
  if (!ctx.hasUI) return { refresh: createJobProgress(name, getPhase, say), close: onInterrupt(abort) };
  const setStatus = (line?: string): void => ctx.ui.setStatus(KEY, line);
  return { refresh: createJobProgress(name, getPhase, setStatus), close: setStatus };
}

const drawWidget = ({ state, observer, clock }: Context, width: number, paint: Paint): string[] =>
  renderWidget({ state, phase: observer.phase(), clock }, width, paint);

/** The lines are worked out when pi draws them, so a burst of events costs one rendering. */
function showInTerminal(ctx: ExtensionContext, context: Context): Live {
  let screen: TUI | undefined;
  let widget: Component | undefined;
  ctx.ui.setWidget(KEY, (tui, theme) => {
    screen = tui;
    widget = cacheComponent((width) => orNothing(() => drawWidget(context, width, theme.fg.bind(theme))) ?? []);
    return widget;
  });
  // pi reports Esc only as an aborted turn: not while we verify, nor while it compacts or waits to retry.
  const close = ctx.ui.onTerminalInput((data) => {
    if (matchesKey(data, "escape") && !isKeyRelease(data) && screen && isEscapeForRun(screen, ctx)) {
      context.control.halt({ outcome: "paused", reason: "You pressed Esc." });
    }
    return undefined;
  });
  return {
    close,
    refresh() {
      widget?.invalidate();
      screen?.requestRender();
    },
  };
}

/** Esc also closes a dialog or a menu of completions, and then it is not meant for the run. */
function isEscapeForRun(screen: TUI, ctx: ExtensionContext): boolean {
  // pi 0.73 has no public way to ask what has the focus.
  const { focusedComponent: focus } = screen as unknown as { focusedComponent?: { isShowingAutocomplete?(): boolean } };
  // A modal editor has its own use for Esc. In mid-turn, pi will tell us if it had none.
  const mayBeEditing = ctx.signal !== undefined && ctx.ui.getEditorText() !== "";
  return focus?.isShowingAutocomplete?.() === false && !mayBeEditing;
}

function showOverRpc(ctx: ExtensionContext, context: Context): Live {
  let shown = "";
  return {
    refresh() {
      const lines = printable(drawWidget(context, RPC_COLUMNS, (_, text) => text).join("\n"));
      if (lines !== shown) ctx.ui.setWidget(KEY, lines.split("\n"));
      shown = lines;
    },
    close() {},
  };
}

/**
 * The first Ctrl+C calls `unwind`, and a second one exits at once. Returns the function that stops listening. The
 * listener must stay in place: execa re-raises a signal that nobody else is listening for.
 */
function onInterrupt(unwind: () => void): () => void {
  let heard = false;
  const listener = (): void => {
    if (heard) process.exit(130);
    heard = true;
    unwind();
  };
  process.on("SIGINT", listener);
  return () => void process.off("SIGINT", listener);
}

/** At most eight lines, none wider than `width`: pi crashes on one that is. */
export function renderWidget({ state, phase, clock }: Shown, width: number, paint: Paint): string[] {
  const milestone = findOpenMilestone(state);
  const isOwn = ({ id, type }: CriterionView): boolean =>
    type === "judge" ? milestone?.criteria.includes(id) === true : isInForce(state, id);
  const criteria = listCriteria(state).filter((criterion) => !milestone || isOwn(criterion));
  const met = criteria.filter(({ status }) => status === "met").length;
  const score = criteria.length ? ` · ${met}/${criteria.length} met` : "";
  const title = `goal: ${toSafeLine(state.goal?.title || state.started.request.text)}`;
  const lines = [
    paint("accent", truncateToWidth(title, width - 3 - score.length, "…")) + paint("muted", score),
    ...(milestone ? [toSafeLine(milestoneName(milestone))] : []),
    ...renderCriteria(state, criteria, width - 3, paint),
    renderPhase(phase, paint),
    paint("dim", allowanceText(state, clock.now())),
  ];
  return lines.map((line) => truncateToWidth(` ${paint("accent", "│")} ${line}`, width, "…"));
}

/** The objective leads, and then what is still to do. */
function renderCriteria(state: RunState, criteria: CriterionView[], width: number, paint: Paint): string[] {
  const objective = findObjective(state.goal)?.id;
  const rank = ({ id, status }: CriterionView): number => (id === objective ? -1 : STATUSES.indexOf(status));
  const rest = criteria.toSorted((a, b) => rank(a) - rank(b));
  const most = MOST.rows - (findOpenMilestone(state) ? 1 : 0);
  const shown = rest.splice(0, rest.length > most ? most - 1 : most);
  const columns = Math.min(MOST.idColumns, Math.max(...shown.map(({ id }) => visibleWidth(id))));
  const rows = shown.map(({ id, status, text }) => {
    const metric = state.goal?.metrics.find((candidate) => candidate.id === id);
    const name = truncateToWidth(toSafeLine(id), columns, "…", true);
    const what =
      (metric && renderMetric(state, metric, width - columns - 4, paint)) ?? paint("muted", toSafeLine(text));
    return `${paint(STATUS_COLOURS[status], MARKS[status])} ${name}  ${what}`;
  });
  const counts = STATUSES.flatMap((status) => {
    const count = rest.filter((criterion) => criterion.status === status).length;
    return count ? `${count} ${status}` : [];
  });
  return rest.length ? [...rows, paint("dim", `… ${rest.length} more: ${counts.join(", ")}`)] : rows;
}

/** `412 → 240 ms → target ≤ 200  █▅▇▂`, once there is a baseline. */
function renderMetric(state: RunState, metric: Metric, width: number, paint: Paint): string | undefined {
  const { unit, baseline, best, target } = findStanding(state, metric);
  if (baseline.length === 0) return undefined;
  const from = median(baseline);
  const to = median(best);
  const path = toSafeLine(
    best.length && to !== from ? `${formatAmount(from)} → ${formatAmount(to, unit)}` : formatAmount(from, unit),
  );
  const aim =
    target === undefined ? "" : ` → target ${metric.direction === "lower" ? "≤" : "≥"} ${formatAmount(target)}`;
  const tried = state.attempts.slice(-MOST.bars).flatMap((attempt) => {
    const value = findComparableMedian(state, attempt, metric.id);
    return value === undefined ? [] : ({ value, colour: isKept(attempt) ? "success" : "dim" } as const);
  });
  const room = Math.min(MOST.bars, width - visibleWidth(path + aim) - 2);
  const points = tried.length && room > 1 ? [{ value: from, colour: "muted" } as const, ...tried.slice(1 - room)] : [];
  const bars = sparkline(points.map(({ value }) => value));
  const trend = points.map(({ colour }, index) => paint(colour, bars.charAt(index))).join("");
  return `${path}${paint("muted", aim)}${trend && `  ${trend}`}`;
}

function renderPhase({ name, detail, since, until }: Phase, paint: Paint): string {
  const time = until ? `${duration(until - Date.now())} more` : duration(Date.now() - since);
  const more = detail ? paint("muted", ` · ${toSafeLine(detail)}`) : paint("dim", " · Esc pauses");
  return `${paint(until ? "warning" : "accent", name)} ${time}${more}`;
}

/** Secrets are masked before the text is shortened, because half a secret is no longer recognised. */
function toSafeLine(text: string): string {
  return oneLine(mask(printable(text.slice(0, 10 * MOST.characters))), MOST.characters);
}
