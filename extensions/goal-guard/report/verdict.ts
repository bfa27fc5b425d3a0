// What the user is told at a stop.

import { extractAdvice } from "../judge/soundness.ts";
import type { Ruling, TestReport } from "../ledger/events.ts";
import type { Results } from "../ledger/obligations.ts";
import { describeStatus, listRed, passed } from "../process/check.ts";
import type { Card } from "../text/card.ts";
import { formatList, joined, oneLine, plural } from "../text/format.ts";
import { MARKS } from "./criteria.ts";

export function verdictCard({ judge, verdict, complaints }: Ruling): Card {
  if (complaints.length)
    return { tone: "warning", title: `Verdict ${verdict.state} is unsound`, body: complaints.join("\n"), folded: true };
  const isDone = verdict.state === "DONE";
  const lines = [
    verdict.rationale,
    ...verdict.criteria.map(({ id, met, note }) => `${MARKS[met ? "met" : "unmet"]} ${id}  ${note}`),
    ...(verdict.concerns ?? []).map((concern) => `Concern: ${concern}`),
    !isDone && `Next: ${extractAdvice(verdict)}`,
    `Judge: ${judge}`,
  ];
  const tone = isDone ? "good" : verdict.state === "BLOCKED" ? "bad" : "warning";
  const title = `Verdict ${verdict.state}: ${oneLine(verdict.rationale || extractAdvice(verdict), 200)}`;
  return { tone, title, body: joined(lines), folded: true };
}

export interface Stop extends Results {
  outOfScope: string[];
  oversize?: { lines: number; most: number };
  attempt?: unknown;
  reused?: boolean;
}

/** What code alone found wrong with a stop. Nothing, where another card has said it. */
export function findingCard(stop: Stop, id: number): Card | undefined {
  const { outOfScope, oversize, checks, probes, hidden, metrics, attempt, reused } = stop;
  const card = (title: string, body?: string): Card => ({ tone: "warning", title, body, folded: true });
  const [kind, red] = listRed(checks).length ? ["check", listRed(checks)] : ["probe", listRed(probes)];
  if (outOfScope.length) {
    const body = `The worker is told to undo that. If a change was yours, /goal restore ${id} brings it back.`;
    return { ...card(`Not done: changed outside the scope: ${formatList(outOfScope)}`, body), folded: false };
  }
  if (oversize)
    return card(`Not done: ${oversize.lines} changed lines are too many to ship; ${oversize.most} is the most`);
  if (red.length) {
    const title = red.map((result) => `${kind} ${result.id} ${describeStatus(result)}`).join(", ");
    return card(`Not done: ${title}`, red.map(({ output }) => output).join("\n\n"));
  }
  const failed = stop.extra?.find(({ state }) => state === "failed");
  if (failed) return card(`Not done: ${failed.id} failed`, failed.why);
  if (stop.trouble) return card("Not done: a probe or the hidden check cannot run", stop.trouble);
  if (hidden && !passed(hidden)) return card(`Not done: the hidden check ${describeStatus(hidden)}`);
  if (metrics?.unreadable) return card("Not done: a metric cannot be read", metrics.unreadable);
  if (metrics && !metrics.hold && !attempt) return card("Not done: a metric does not hold");
  return reused ? card("Not done: nothing has changed, so the last verdict stands") : undefined;
}

/** A card of the changed expectations. Undefined if there are none. */
export function testsCard({ doubts, doubtCount }: TestReport): Card | undefined {
  if (doubtCount === 0) return undefined;
  const title = `Found ${plural(doubtCount, "changed expectation")}`;
  return { tone: "info", title, body: doubts.map(({ kind, test }) => `${kind}: ${test}`).join("\n"), folded: true };
}
