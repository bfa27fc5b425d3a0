// In the TUI a directive takes one line of the screen. That line goes as the user's message, and the whole directive
// follows it as a message that only the model sees.

import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { linesOf, oneLine } from "../../../text/format.ts";
import { getMode } from "../version.ts";
import { DIRECTIVE, messageText, pinNote } from "./messages.ts";

const WHOLE_DIRECTIVE = "goal-guard-directive";
/** What pi puts around a user's message. */
const MARGIN_COLUMNS = 4;

/** Returns the function that takes a directive, and gives the text to send for it as the user's message. */
export function foldDirectives(pi: ExtensionAPI): (directive: string, ctx?: ExtensionContext) => string {
  let pending: { line: string; directive: string } | undefined;

  pi.on("before_agent_start", ({ prompt }) => {
    if (!pending || !prompt.includes(pending.line)) return undefined;
    const content = pending.directive;
    pending = undefined;
    return { message: { customType: WHOLE_DIRECTIVE, content, display: false, details: { sentAt: Date.now() } } };
  });

  // If a turn of the user's began first, pi queues our line, and no `before_agent_start` comes for it.
  pi.on("context", ({ messages }) => {
    const last = messages.at(-1);
    if (!pending || last?.role !== "user" || messageText(last) !== pending.line) return;
    pinNote(pi, last, pending.directive);
    pending = undefined;
  });

  return (directive, ctx) => {
    if (!ctx || getMode(ctx) !== "tui") return directive;
    pending = { line: summarize(directive, (process.stdout.columns || 80) - MARGIN_COLUMNS), directive };
    return pending.line;
  };
}

/** The directive's heading, and as much of the line that follows as fits. */
function summarize(directive: string, width: number): string {
  const lines = linesOf(directive.slice(Math.max(0, directive.search(DIRECTIVE)))).filter(Boolean);
  const isBareHeading = lines[0]?.endsWith("]");
  return oneLine(lines.slice(0, isBareHeading ? 2 : 1).join(" "), width);
}
