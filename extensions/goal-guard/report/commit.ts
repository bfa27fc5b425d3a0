// The message of a run's commit: the request, and the proof.

import { type RunState, summarizeRequest } from "../ledger/state.ts";
import { bullets, clip, formatList, joined, linesOf, oneLine, paragraphs, printable, texts } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { criterionLine, listCriteria } from "./criteria.ts";
import { listConcerns } from "./notices.ts";

export const mixedLine = (paths: string[]): string =>
  `Committed whole, with changes that were not this run's: ${formatList(paths, 10)}`;

export const nameBranch = (branch: string): string => branch || "a detached HEAD";

/** The longest line that commitlint's usual rules allow. */
const CONVENTIONAL_WIDTH = 100;

/** In the order to try them: the plain message, a conventional one, and one with the last subject that the worker gave. */
export function listCommitMessages(state: RunState, subject: string, mixed: string[]): string[] {
  const words = oneLine(subject, 60).replace(/\.$/, "").toLowerCase() || "meet the goal";
  const conventional = words.startsWith("fix ") ? words.replace(" ", ": ") : `chore: ${words}`;
  const narrow = (other: string): string =>
    linesOf(writeMessage(state, other, mixed))
      .map((line) => `${clip(line, CONVENTIONAL_WIDTH)}\n`)
      .join("");
  const own = state.attempts.findLast((attempt) => attempt.subject)?.subject;
  return [writeMessage(state, subject, mixed), ...texts([conventional, own]).map(narrow)];
}

/** The request is quoted, so that no line of it is read as a trailer. */
function writeMessage(state: RunState, subject: string, mixed: string[]): string {
  const request = clip(printable(joined(summarizeRequest(state))), 2000).trim();
  const proved = listCriteria(state).filter(({ status }) => status === "met");
  const message = paragraphs([
    oneLine(subject, 72) || "Meet the goal",
    request.replace(/^/gm, "> "),
    proved.length > 0 && `Proof:\n${joined(proved.map((criterion) => oneLine(criterionLine(criterion), 300)))}`,
    bullets(listConcerns(state).map((concern) => `Concern: ${concern}`)),
    mixed.length > 0 && oneLine(mixedLine(mixed), 1000),
    `Goal-Run: ${state.id}`,
  ]);
  return `${mask(message)}\n`;
}
