// What is on screen while a run goes on: the footer status, and Esc. Headless, a line on stderr for each phase.

import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { isKeyRelease, matchesKey } from "@mariozechner/pi-tui";
import { halt, type Run } from "../loop/run.ts";
import { printable } from "../report/format.ts";
import { iterationText, phaseText } from "../report/phase.ts";
import { writeAll } from "./output.ts";

export interface Live {
  refresh(): void;
  close(): void;
}

const KEY = "goal";
const TICK_MS = 1000;

export function showLive(ctx: ExtensionContext, run: Run): Live {
  return ctx.hasUI ? onScreen(ctx, run) : onStderr(run);
}

function statusOf({ phase, state }: Run): string {
  return printable(`goal: ${phaseText(phase)} · ${iterationText(state)}`);
}

function onScreen(ctx: ExtensionContext, run: Run): Live {
  let shown = "";
  const refresh = (): void => {
    if (statusOf(run) === shown) return;
    shown = statusOf(run);
    ctx.ui.setStatus(KEY, shown);
  };
  const timer = setInterval(refresh, TICK_MS);
  // While the worker streams, pi's own Esc aborts it. At any other time pi would not tell us.
  const stopListening = ctx.ui.onTerminalInput((data) => {
    const closesCompletions = ctx.ui.getEditorText().startsWith("/");
    if (matchesKey(data, "escape") && !isKeyRelease(data) && ctx.isIdle() && !closesCompletions) {
      halt(run, { outcome: "paused", reason: "You pressed Esc." });
    }
    return undefined;
  });
  refresh();
  return {
    refresh,
    close() {
      clearInterval(timer);
      stopListening();
      ctx.ui.setStatus(KEY, undefined);
    },
  };
}

function onStderr(run: Run): Live {
  let shown = { step: "", at: 0 };
  const pause = (): void => halt(run, { outcome: "paused", reason: "Interrupted by Ctrl+C." });
  process.once("SIGINT", pause);
  return {
    refresh() {
      const { name, until } = run.phase;
      const step = `${name} ${until}`;
      const isDue = name === "measuring" && Date.now() - shown.at > 5 * TICK_MS;
      if (name === "ending" || (step === shown.step && !isDue)) return;
      shown = { step, at: Date.now() };
      writeAll(2, `${statusOf(run)}\n`);
    },
    close: () => process.off("SIGINT", pause),
  };
}
