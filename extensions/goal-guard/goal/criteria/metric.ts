// A metric: a command that prints a number, with an objective, a constraint, or both.

import { z } from "zod";
import type { Metric } from "../../metric/metric.ts";
import * as values from "../values.ts";
import { criterionType } from "./type.ts";

const Amount = values.scalar("a number such as 200, 0.5 or 200 ms, with no commas", values.parseQuantity);
const Bound = values.scalar("a number such as 0 or 200 ms, or the word baseline", (text) =>
  text.toLowerCase() === "baseline" ? ("baseline" as const) : values.parseQuantity(text),
);
const Share = values.scalar("a percentage such as 20%", (text) => values.parseAmount(text, { "%": 0.01 }));
const Confidence = values.scalar("a share from 0.5 to below 1, such as 0.95 or 95%", (text) => {
  const share = values.parseAmount(text, { "": 1, "%": 0.01 }) ?? 0;
  return share >= 0.5 && share < 1 ? share : undefined;
});
const OwnSampling = values.keys({ min: values.Count, max: values.Count, confidence: Confidence });
const Sampling = z.union([values.oneOf("standard", "quick"), OwnSampling], {
  error: "must be standard, quick, or all three of { min: 5, max: 20, confidence: 0.99 }.",
});
const Tiebreak = z.union([values.Switch, values.oneOf("lines")], {
  error: "must be true or false, or the word lines.",
});

const Keys = values.keys({
  type: z.literal("metric"),
  id: values.Id.optional(),
  run: values.Shell,
  direction: values.oneOf("lower", "higher").optional(),
  target: Amount.optional(),
  improve: Share.optional(),
  max: Bound.optional(),
  min: Bound.optional(),
  select: values.words("a name, a JSON path, a column or a regex").optional(),
  unit: values.words("a unit such as ms").optional(),
  timeout: values.Duration.optional(),
  exit_codes: values.exitCodes(0).optional(),
  min_gain: Amount.optional(),
  build: values.Shell.optional(),
  outputs: values.Globs.optional(),
  sampling: Sampling.optional(),
  drift: values.oneOf("none").optional(),
  tiebreak: Tiebreak.optional(),
});
const schema = Keys.superRefine((given, context) => {
  const [key, message] = findContradiction(given) ?? [];
  if (key) context.addIssue({ code: "custom", path: [key], message });
});

export const metric = criterionType({ schema, parts: (id, settings) => ({ metrics: [{ id, ...settings }] }) });

function findContradiction(metric: Omit<Metric, "id">): [key: keyof Metric, message: string] | undefined {
  const { direction, target, improve, max, min, min_gain, sampling } = metric;
  const aim = (["target", "improve", "min_gain", "tiebreak"] as const).find((key) => metric[key]);
  if (!direction && aim) return [aim, 'needs a direction. Add "direction: lower" or "direction: higher".'];
  if (!direction && !max && !min) {
    return ["direction", "is missing. A metric needs a direction (lower or higher), or a max or min to stay within."];
  }
  if (target && improve) return ["improve", "cannot be combined with target. Keep one of them."];
  if (direction === "lower" && improve && improve > 1) {
    return ["improve", "cannot lower a number by more than 100%. Half the time is 50%."];
  }
  if (min_gain && min_gain.value < 0) return ["min_gain", "cannot be negative. Give the size of the gain."];
  if (typeof min === "object" && typeof max === "object" && min.unit === max.unit && min.value > max.value) {
    return ["min", "is above max, so no value could pass. Swap them."];
  }
  if (typeof sampling === "object" && sampling.min > sampling.max) {
    return ["sampling", "has its min above its max. Swap them."];
  }
  if (metric.exit_codes?.length === 0) return ["exit_codes", "is empty, so no run could count. Try [0, 1]."];
  return undefined;
}
