import { expect, test } from "vitest";
import { plainRequest } from "../../extensions/goal-guard/goal/goal.ts";
import { apply } from "../../extensions/goal-guard/ledger/fold.ts";
import { findSpentMeter } from "../../extensions/goal-guard/ledger/limits.ts";
import { RunState } from "../../extensions/goal-guard/ledger/state.ts";

function after(limits, ...events) {
  const state = new RunState({ run: "r", request: { ...plainRequest("x"), limits }, trees: {}, judges: [] });
  for (const event of events) apply(state, { clock: 0, ...event });
  return findSpentMeter(state)?.name;
}
const spent = (cost, subscription) => ({ type: "spent", by: "worker", tokens: 1, cost, subscription });

test("a subscription's cost counts only against a limit that the user set", () => {
  expect(after({}, spent(30, true))).toBeUndefined();
  expect(after({}, spent(30, true), spent(25, false))).toBe("cost");
  expect(after({ cost: 25 }, spent(30, true))).toBe("cost");
});

test("resuming renews an allowance that was spent, and not one that was only paused", () => {
  const resumed = { type: "resumed", judges: [] };
  expect(after({}, spent(25), { type: "ended", outcome: "limit" }, resumed, spent(24))).toBeUndefined();
  expect(after({}, spent(25), { type: "ended", outcome: "blocked" }, resumed)).toBeUndefined();
  expect(after({}, spent(20), { type: "paused" }, resumed, spent(5))).toBe("cost");
});
