// What a subagent has told us is not counted again when its extension reports it.

import { expect, test } from "vitest";
import { createReconciler } from "../../extensions/goal-guard/hosts/pi/spend/reconcile.ts";

const charge = (session, kind, cost, provider = "p") => ({ session, kind, cost, tokens: 100 * cost, provider });
const a = (cost, kind = "reply") => charge("a", kind, cost);
const b = (cost) => charge("b", "reply", cost);
const request = charge("worker", "reply", 0);
const report = (cost, provider) => ({ ...charge("worker", "report", cost), provider });

test.each([
  ["a total", [a(0.1), a(0.2), report(0.3)], 0.3],
  ["each reply", [a(1), report(1, "p"), a(2), report(2, "p")], 3],
  ["only the last reply", [a(1), a(2), report(2, "p")], 3],
  ["two subagents in one sum", [a(1), b(2), a(4), report(7)], 7],
  ["one in the background, later and in parts", [a(1), a(2), a(4), request, report(3), request, report(4)], 7],
  ["a total without the subagent's compaction", [a(1), a(5, "upkeep"), a(2), report(3)], 8],
  ["a subagent's own subagent", [a(1), b(2), a(2, "report"), a(4), report(7)], 7],
  ["a total that leaves a subagent's own subagent out", [a(1), b(2), a(2, "report"), a(4), report(5)], 7],
  ["a total that also holds a subagent which told us nothing", [a(1), report(6)], 6],
  ["images after a subagent that nobody reported", [a(1), request, report(8)], 9],
  ["the same sum at another provider", [a(1), report(1, "other")], 2],
  ["a second report of the same size", [a(1), report(1), request, report(1)], 2],
])("%s", (_, charges, total) => {
  const reconcile = createReconciler();
  const counted = [request, ...charges].map((each) => reconcile(each, each.session !== "worker"));
  expect(counted.reduce((sum, { cost }) => sum + cost, 0)).toBeCloseTo(total);
  expect(counted.reduce((sum, { tokens }) => sum + tokens, 0)).toBeCloseTo(100 * total);
});
