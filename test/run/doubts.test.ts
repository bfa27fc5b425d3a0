import { expect, test } from "vitest";
import { listByName } from "../../extensions/goal-guard/verify/tests/doubts.ts";

test("a test with many sets of parameters is named once", () => {
  const cases = ["test_breaks[a\\nb]", "test_breaks[[1]-a]", "test_other", "reads [1] as a list"].map((title) => ({
    group: "items",
    title,
  }));
  expect(listByName(cases)).toEqual([
    "items › test_breaks (2 cases)",
    "items › test_other",
    "items › reads [1] as a list",
  ]);
});
