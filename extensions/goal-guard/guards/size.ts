// A large change is hard to judge and hard to review.

import type { Goal } from "../goal/goal.ts";

/** Past this many lines, the user and the judge are told. */
export const LARGE_LINES = 400;

/** The most lines that this goal's change may have, if it has a bound at all. */
export function mostLines(goal: Goal): number | undefined {
  return goal.template === "ship" ? 800 : undefined;
}
