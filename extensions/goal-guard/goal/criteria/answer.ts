// The form of the answer file: what code can decide about it before the judge reads it.

import { z } from "zod";
import type { Check } from "../goal.ts";
import { Id, keys, listOf, Switch, words } from "../values.ts";

export const AnswerCriterion = keys({
  type: z.literal("answer"),
  id: Id.optional(),
  sections: listOf(words("a heading")).optional(),
  cites: Switch.optional(),
  is_goal: Switch.optional(),
});

/** It is run, reported and cited like any check. Its label is a comment, so it is inert wherever commands are read. */
export function asCheck({ id, sections, cites, is_goal }: z.infer<typeof AnswerCriterion> & { id: string }): Check {
  return { id, run: "# built in: the form of the answer", answer: { sections, cites, is_goal } };
}
