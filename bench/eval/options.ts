// The command line of `npm run eval`.

import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { ROOT } from "../../examples/scripted/pi.ts";
import { messageOf, UserError } from "../../extensions/goal-guard/errors.ts";
import { ALWAYS_DONE } from "./always-done.ts";
import type { Case } from "./case.ts";
import { CASES } from "./cases/index.ts";
import { ARMS, type Arm } from "./trial.ts";

export interface Options {
  model: string;
  cases: Case[];
  arms: readonly Arm[];
  jobs: number;
  /** Where this model's trials are kept. */
  folder: string;
}

const USAGE = `Usage: npm run eval -- --model <provider/id | ${ALWAYS_DONE}>
  [--split tune|report|all] [--only id,id] [--arm baseline|guard] [--jobs N] [--results folder]`;

const Flags = z.object({
  model: z.string({ error: "Name the model to measure" }),
  split: z.enum(["tune", "report", "all"]).default("all"),
  only: z.string().optional(),
  arm: z.enum(ARMS).optional(),
  jobs: z.coerce.number().int().positive().default(1),
  results: z.string().default(join(ROOT, ".cache", "eval")),
});

export function readOptions(args: string[]): Options {
  const { model, split, only, arm, jobs, results } = readFlags(args);
  if (model === ALWAYS_DONE && arm === "baseline") throw new UserError(`${ALWAYS_DONE} has no baseline. Drop --arm.`);
  const half = CASES.filter((subject) => split === "all" || subject.split === split);
  const named = (id: string): Case => {
    const subject = half.find((candidate) => candidate.id === id);
    if (subject) return subject;
    throw new UserError(`--only names "${id}", which is none of: ${half.map((each) => each.id).join(", ")}.`);
  };
  return {
    ...{ model, jobs },
    cases: only ? [...new Set(only.split(","))].map(named) : half,
    arms: model === ALWAYS_DONE ? ["guard"] : arm ? [arm] : ARMS,
    folder: resolve(results, model.replace(/[^\w.-]/g, "_")),
  };
}

function readFlags(args: string[]): z.infer<typeof Flags> {
  const options = Object.fromEntries(Object.keys(Flags.shape).map((name) => [name, { type: "string" as const }]));
  try {
    return Flags.parse(parseArgs({ args, options }).values);
  } catch (error) {
    throw new UserError(`${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}\n${USAGE}`);
  }
}
