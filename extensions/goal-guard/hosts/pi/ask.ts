// Puts a question to a user who has gone on to other things, without taking keys that were meant for those.

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { type TUI, truncateToWidth } from "@mariozechner/pi-tui";
import pLimit from "p-limit";
import { getMode } from "./version.ts";

/** With no key pressed for this long, the user has left. */
const SILENCE_MS = 60_000;
const POLL_MS = 300;
const WIDGET = "goal-question";
const WAITING = " A goal has a question. It opens when you have sent or cleared what you are typing.";

/** pi 0.73 shows a new dialog in place of the open one, whose promise then never settles. */
const oneAtATime = pLimit(1);

/** Resolves to nothing after Esc or silence. */
export async function askUser(ctx: ExtensionContext, title: string, given: AbortSignal): Promise<string | undefined> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), SILENCE_MS).unref();
  const stopListening = ctx.ui.onTerminalInput(() => void timer.refresh());
  const signal = AbortSignal.any([given, silence.signal]);
  try {
    return await oneAtATime(async () => {
      for (;;) {
        if (getMode(ctx) === "tui") await awaitEmptyEditor(ctx, signal);
        const said = signal.aborted ? undefined : await ctx.ui.input(title, undefined, { signal });
        if (!said || !/^\s*\/goal\b/.test(said)) return said;
        // The dialog opened just as the user began their next command.
        ctx.ui.setEditorText(said);
      }
    });
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

async function awaitEmptyEditor(ctx: ExtensionContext, signal: AbortSignal): Promise<void> {
  let screen: TUI | undefined;
  ctx.ui.setWidget(WIDGET, (tui, theme) => {
    screen = tui;
    return { render: (width) => [truncateToWidth(theme.fg("warning", WAITING), width, "…")], invalidate() {} };
  });
  // pi 0.73 has no public way to ask what has the focus. The editor is the only component that shows completions.
  const isInEditor = (): boolean =>
    "isShowingAutocomplete" in ((screen as unknown as { focusedComponent?: object })?.focusedComponent ?? {});
  while (!signal.aborted && !(isInEditor() && ctx.ui.getEditorText() === "")) await sleep(POLL_MS);
  ctx.ui.setWidget(WIDGET, undefined);
}
