import { additionsIn, type RunState, requestIn } from "../ledger/state.ts";
import { bullets, clip, joined, oneLine, paragraphs, printable, some } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { criteriaOf, criterionLine } from "./criteria.ts";
import { concernsOf } from "./proof.ts";

export const mixedLine = (paths: string[]): string =>
  `Committed whole, with changes that were not this run's: ${some(paths, 10)}`;

/** The request is quoted, so that no line of it is read as a trailer. */
export function commitMessage(state: RunState, subject: string, mixed: string[] = []): string {
  const request = clip(printable(joined([requestIn(state), ...additionsIn(state)])), 2000).trim();
  const proved = criteriaOf(state).filter(({ status }) => status === "met");
  const message = paragraphs([
    oneLine(subject, 72) || "Meet the goal",
    request.replace(/^/gm, "> "),
    proved.length > 0 && `Proof:\n${joined(proved.map((criterion) => oneLine(criterionLine(criterion), 300)))}`,
    bullets(concernsOf(state).map((concern) => `Concern: ${concern}`)),
    mixed.length > 0 && oneLine(mixedLine(mixed), 1000),
    `Goal-Run: ${state.id}`,
  ]);
  return `${mask(message)}\n`;
}
