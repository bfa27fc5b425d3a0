import { expect, test } from "vitest";
import { planRetention } from "../../extensions/goal-guard/commands/prune.ts";
import { decideAgain } from "../../extensions/goal-guard/commands/rescore.ts";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { listParetoFront, listRegressions } from "../../extensions/goal-guard/ledger/queries.ts";
import { fixture, storedRun } from "./stored.ts";

const ids = (attempts) => attempts.map(({ id }) => id);
const policy = (from, to) => parseGoal(fixture("goal.md").replace(from, to));

test("the front has the fastest attempt and the shortest, and none that failed a check or was revoked", () => {
  const ledger = storedRun().open();
  expect(ids(listParetoFront(ledger.state))).toEqual([6, 5]);
  ledger.append({ type: "revoked", from: 6, incumbent: "tree", reason: "Gamed." });
  expect(ids(listParetoFront(ledger.state))).toEqual([5]);
});

test("a regression is a check that passed before and no longer does", () => {
  expect(listRegressions(storedRun().open().state)).toEqual([{ attempt: 3, criteria: ["tests"] }]);
});

test("the same policy decides the same again, and another decides by its own rules", () => {
  const { attempts, goal } = storedRun().open().state;
  expect(attempts.map((attempt) => decideAgain(attempt, goal)?.decision)).toEqual(
    attempts.map(({ measured, decided }) => measured && decided.decision),
  );
  const last = attempts[5];
  expect(decideAgain(last, policy("target: 3 ms", "min_gain: 1 s")).reason.code).toBe("below-min-gain");
  // The incumbent had 186 bytes, so the new bound is one that held before.
  expect(decideAgain(last, policy("direction: lower }", "max: 200 }")).reason.code).toBe("constraint-broken");
  expect(decideAgain(last, policy("id: bytes", "id: unmeasured")).reason.code).toBe("too-few-samples");
});

test("pruning spares what is kept, pinned, saved, or needed by another run", () => {
  const [ledger, other] = [storedRun().open(), storedRun().open()];
  const treeOf = (id) => ledger.state.attempts[id - 1].trees.now;
  expect(ids(planRetention(ledger.state, []).dropped)).toEqual([1, 2, 3, 4]);

  ledger.append({ type: "pinned", attempt: 1, pinned: true });
  ledger.append({ type: "saved", id: 900_001, restoring: 0, tree: treeOf(2), paths: [], shared: [] });
  other.append({ type: "pruned", attempts: [1, 2, 4] });
  const { dropped, needed } = planRetention(ledger.state, [other.state]);
  expect(ids(dropped)).toEqual([4]);
  expect([1, 2, 3, 4, 5, 6].filter((id) => needed.includes(treeOf(id)))).toEqual([1, 2, 3, 5, 6]);
});
