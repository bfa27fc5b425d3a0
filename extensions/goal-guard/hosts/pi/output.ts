// Tells the user things, in whichever mode pi runs. Nothing said here reaches the worker's model.

import { writeSync } from "node:fs";
import { type ExtensionAPI, type ExtensionContext, keyText, type Theme } from "@mariozechner/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { codeOf, orNothing } from "../../errors.ts";
import { sleepSync } from "../../files.ts";
import { MARKS } from "../../report/criteria.ts";
import { type Card, cardText, safeCard } from "../../text/card.ts";
import { encodeRelayed, type Outlet, type Relayed } from "./relay.ts";
import { getMode } from "./version.ts";

type EntryApi = { registerEntryRenderer?: (type: string, render: EntryRenderer) => void };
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

/** With `forScript`, stdout is kept for `print` alone. */
export function createOutlet(pi: ExtensionAPI, ctx: ExtensionContext, forScript: boolean): Outlet {
  const mode = getMode(ctx);
  const batch: string[] = [];

  function notify(card: Card): void {
    const level = card.tone === "bad" ? "error" : card.tone === "warning" ? "warning" : "info";
    if (level !== "info" || mode === "rpc") {
      ctx.ui.notify(cardText(card, mode === "rpc"), level);
      return;
    }
    // In the TUI each such note replaces the one before it, so those of one moment go together.
    if (batch.length === 0) queueMicrotask(() => batch.splice(0));
    batch.push(cardText(card, false));
    ctx.ui.notify(batch.join("\n\n"), "info");
  }

  function show(raw: Card): void {
    const card = safeCard(raw);
    if (!ctx.hasUI) writeAll(card.result && mode === "print" && !forScript ? 1 : 2, `${cardText(card, false)}\n`);
    else if (mode === "tui" && (pi as EntryApi).registerEntryRenderer) pi.appendEntry(CARD, card);
    // The old line would take a message that is sent in mid-turn for one more thing to answer.
    else if (mode === "tui" && ctx.isIdle())
      pi.sendMessage({ customType: CARD, content: card.title, display: true, details: card });
    else notify(card);
  }

  return {
    show,
    emit(event) {
      pi.events.emit(`wiggum:${event.type}`, event);
      if (mode !== "rpc") return;
      // Both lines pass a status on as it is, and keep it out of the session. Cleared at once, it shows in no footer.
      orNothing(() => {
        for (const text of [JSON.stringify(event), undefined]) ctx.ui.setStatus("wiggum:event", text);
      });
    },
    progress: (line) => writeAll(2, `${line}\n`),
    print(text) {
      if (!ctx.hasUI) writeAll(1, `${text}\n`);
      else ctx.ui.notify(text, "info");
    },
  };
}

/** For a pi that the goal-guard command or the API has started. */
export function createRelayOutlet(pi: ExtensionAPI): Outlet {
  return {
    show: (card) => writeRelayed({ kind: "show", card: safeCard(card) }),
    emit(event) {
      pi.events.emit(`wiggum:${event.type}`, event);
      writeRelayed({ kind: "emit", event });
    },
    progress: (text) => writeRelayed({ kind: "progress", text }),
    print: (text) => writeRelayed({ kind: "print", text }),
  };
}

export const writeRelayed = (relayed: Relayed): void => writeAll(1, encodeRelayed(relayed));

/** pi points `process.stdout` at stderr, so we write to the descriptor. A full pipe takes part of it, or none. */
export function writeAll(fd: 1 | 2, text: string): void {
  let bytes = Buffer.from(text);
  while (bytes.length) {
    try {
      bytes = bytes.subarray(writeSync(fd, bytes));
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") return;
      sleepSync(5);
    }
  }
}

/** The escape sequence for a desktop notification, in the dialect of the terminal that `env` describes. */
export function formatNotification(title: string, body: string, env: NodeJS.ProcessEnv): string {
  const sequence = encodeNotification(sanitizeField(title), sanitizeField(body), env);
  // tmux passes a wrapped sequence on only where `allow-passthrough` is set.
  const wrapped = env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\` : sequence;
  // A terminal that knows no such sequence still has its bell.
  return `${wrapped}\x07`;
}

function encodeNotification(title: string, body: string, env: NodeJS.ProcessEnv): string {
  if (env.KITTY_WINDOW_ID) return `\x1b]99;i=wiggum:d=0;${title}\x1b\\\x1b]99;i=wiggum:p=body;${body}\x1b\\`;
  if (env.ITERM_SESSION_ID || env.TERM_PROGRAM === "iTerm.app") return `\x1b]9;${title}: ${body}\x07`;
  return `\x1b]777;notify;${title};${body}\x07`;
}

/** One short line, with nothing that could end the sequence or one of its fields. */
function sanitizeField(text: string): string {
  const line = text.replace(/[\p{Cc}\s]+/gu, " ").replaceAll(";", ",");
  return [...line.trim()].slice(0, 200).join("");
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
