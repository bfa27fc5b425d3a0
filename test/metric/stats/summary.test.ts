import { expect, test } from "vitest";
import { mad, median } from "../../../extensions/goal-guard/metric/stats/summary.ts";

test.each([
  [[10, 9, 1000], 10, 1],
  [[4, -1, 0, 2], 1, 1.5],
  [[7], 7, 0],
  [[], Number.NaN, Number.NaN],
])("%j has median %d and MAD %d", (values, center, spread) => {
  expect([median(values), mad(values)]).toEqual([center, spread]);
});
