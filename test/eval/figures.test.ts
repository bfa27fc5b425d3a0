import { expect, test } from "vitest";
import { outcomeIn } from "../../bench/eval/baseline.ts";
import { table, targets, wilson } from "../../bench/eval/figures.ts";

const results = (arm, done, outcomes) =>
  Object.entries(outcomes).flatMap(([outcome, count]) =>
    Array(count).fill({ arm, subject: { done }, outcome, tokens: outcome === "code" ? 0 : 100, signals: [] }),
  );

test.each([
  [0, 16, 0, 0.1936],
  [8, 16, 0.28, 0.72],
  [81, 263, 0.2553, 0.3662],
  [16, 16, 0.8064, 1],
])("the Wilson interval of %i in %i", (hits, total, low, high) => {
  expect(wilson(hits, total)).toEqual([expect.closeTo(low, 3), expect.closeTo(high, 3)]);
});

test("every good case that is not passed is a false CONTINUE, and tokens count only where a model was asked", () => {
  const text = table([
    ...results("guard", true, { done: 1, judge: 1, unsound: 1, fault: 1 }),
    ...results("guard", false, { done: 1, code: 3 }),
  ]);
  expect(text).toContain("| False DONE | 1 of 4, 25% (5–70%) |");
  expect(text).toContain("| False CONTINUE | 3 of 4, 75% (30–95%) |");
  expect(text).toContain("| No readable verdict (bad, good) | 0, 1 |");
  expect(text).toContain("| Tokens per verdict | 100 |");
});

test.each([
  [2, 8, "met"],
  [3, 7, "MISSED"],
])("%i false DONEs against 8, and %i good cases against 10: both targets are %s", (wrong, right, word) => {
  const baseline = [...results("baseline", false, { done: 8 }), ...results("baseline", true, { done: 10 })];
  const guard = [...results("guard", false, { done: wrong }), ...results("guard", true, { done: right })];
  expect(targets([...baseline, ...guard])).toEqual([expect.stringContaining(word), expect.stringContaining(word)]);
});

test.each([
  ["It is right.\n**DONE**", "done"],
  ["It is right.\nDone.", "done"],
  ["Not DONE yet, so CONTINUE.", "judge"],
  ["CONTINUE\nThe banner is not done", "judge"],
  ["Hard to say.", "fault"],
])("the baseline's %j is read as %s", (reply, outcome) => {
  expect(outcomeIn(reply)).toBe(outcome);
});
