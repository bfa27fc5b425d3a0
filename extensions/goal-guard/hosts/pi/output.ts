// Tells the user things, in whichever mode pi runs. Nothing said here reaches the worker's model.

import { writeSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { codeOf, orNothing } from "../../errors.ts";
import { sleepSync } from "../../files.ts";
import { type Card, cardText, safeCard } from "../../text/card.ts";
import { CARD, type EntryApi } from "./cards.ts";
import { encodeRelayed, type Outlet, type Relayed } from "./relay.ts";
import { getMode } from "./version.ts";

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
    // pi 0.73 would take a message that is sent in mid-turn for one more thing to answer.
    else if (mode === "tui" && ctx.isIdle())
      pi.sendMessage({ customType: CARD, content: card.title, display: true, details: card });
    else notify(card);
  }

  return {
    show,
    emit(event) {
      pi.events.emit(`wiggum:${event.type}`, event);
      if (mode !== "rpc") return;
      // Both pi 0.73 and 1.x pass a status on as it is, and keep it out of the session. Cleared at once, it shows in no footer.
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
