// The result of one `check`: why it has not passed, and its one card.

import { extractAdvice } from "../judge/soundness.ts";
import { currentAttempt, findExpectationsId, type RunState } from "../ledger/state.ts";
import { excerpt } from "../process/excerpt.ts";
import type { Card } from "../text/card.ts";
import { formatList, joined, oneLine, plural, texts } from "../text/format.ts";
import { criteriaLines } from "./criteria.ts";
import { collectNotices, type Notice } from "./notices.ts";
import { findingCard, type Stop } from "./verdict.ts";

const OUTPUT_CHARS = 1500;

export const describeBreach = ({ breached }: { breached: string[] }): string | false =>
  breached.length > 0 && `Protected files are changed: ${formatList(breached)}`;

/** For the author of the change, who may have nothing else to read. */
export function listObjections(state: RunState, stop: Stop & { breached: string[] }): string[] {
  const finding = findingCard({ ...stop, outOfScope: [] }, currentAttempt(state));
  const verdict = stop.rulings.at(-1)?.verdict;
  return texts([
    describeBreach(stop),
    stop.outOfScope.length > 0 && `Files out of scope are changed: ${formatList(stop.outOfScope)}`,
    finding?.title,
    excerpt(finding?.body ?? "", OUTPUT_CHARS).trim(),
    verdict &&
      verdict.state !== "BLOCKED" &&
      `The judge says: ${joined([...new Set([verdict.rationale, extractAdvice(verdict)])], " ")}`,
    ...listUnaccepted(state, stop),
  ]);
}

function listUnaccepted(state: RunState, { tested, rulings }: Stop): string[] {
  const id = findExpectationsId(state);
  const report = state.attempts.at(-1)?.tested;
  const isMet = rulings.at(-1)?.verdict.criteria.some((criterion) => criterion.id === id && criterion.met);
  if (!id || !report || !tested || isMet) return [];
  const { gate } = state.started.request;
  return texts([
    `Nobody has accepted ${plural(report.doubtCount, "changed expectation")}:`,
    ...report.doubts.slice(0, 20).map(({ kind, test }) => `  ${oneLine(test, 200)} (${kind})`),
    gate && `A maintainer who has read the change can accept them: --accept ${state.started.head?.commit}`,
  ]);
}

/** The kinds of notice that the card's reason and criteria have already given. */
const SAID: Notice["kind"][] = ["failed", "only-read"];

export function checkCard(state: RunState, tone: Card["tone"], title: string, reason = ""): Card {
  const notices = tone === "good" ? collectNotices(state).toKnow.filter(({ kind }) => !SAID.includes(kind)) : [];
  const body = joined([reason, ...criteriaLines(state), ...notices.map(({ text }) => text)]);
  return { tone, title, body, result: true };
}
