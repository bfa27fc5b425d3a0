// The command line of `npm run eval`.

import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { ROOT } from "../../examples/scripted/pi.ts";
import { messageOf, UserError } from "../../extensions/goal-guard/errors.ts";
import { Count, command } from "../commits/options.ts";
import { ALWAYS_DONE } from "./always-done.ts";
import type { Case } from "./case.ts";
import { CASES } from "./cases/index.ts";
import type { History } from "./history/find.ts";
import type { Pairs } from "./pairs/subjects.ts";
import { loadProjects } from "./pairs/tasks.ts";
import { ARMS, type Arm } from "./trial.ts";

export interface Options {
  model: string;
  source: Case[] | Pairs | History;
  arms: readonly Arm[];
  jobs: number;
  /** Where this model's trials are kept. */
  folder: string;
}

const USAGE = `Usage: npm run eval -- --model <provider/id | ${ALWAYS_DONE}>
  [--cases pairs | --split tune|report|all | --repo path --check CMD [--setup CMD] [--count N]]
  [--only id,id] [--arm ${ARMS.join("|")}] [--jobs N] [--results folder]
The arm guard is the real path, reading is the same without probes, and baseline gives the model only the goal and the diff.
Tune prompts only on --split tune. The same command resumes a run; delete its results (.cache/eval) after a change to the code.
--cases pairs fetches five repos from GitHub, and needs Python 3.10 or later.`;

const Flags = z.object({
  model: z.string({ error: "Name the model to measure" }),
  cases: z.enum(["small", "pairs"]).optional(),
  split: z.enum(["tune", "report", "all"]).optional(),
  repo: z.string().min(1, "--repo needs a path.").optional(),
  check: command("--check needs the project's test command.").optional(),
  setup: command("--setup needs a command.").optional(),
  count: Count.optional(),
  only: z
    .string()
    .transform((ids) => [...new Set(ids.split(","))])
    .optional(),
  arm: z.enum(ARMS).optional(),
  jobs: z.coerce.number().int().positive().default(1),
  results: z.string().default(join(ROOT, ".cache", "eval")),
});
type Flags = z.infer<typeof Flags>;

/** A relative `--repo` is taken from `cwd`. */
export function readOptions(args: string[], cwd = "."): Options {
  const flags = readFlags(args);
  const { model, cases, repo, arm, jobs, results } = flags;
  if (model === ALWAYS_DONE && arm === "baseline") throw new UserError(`${ALWAYS_DONE} has no baseline. Drop --arm.`);
  const both: Arm[] = repo || cases === "pairs" ? ["guard", "reading"] : ["baseline", "guard"];
  return {
    ...{ model, jobs },
    source: repo ? historyOf(resolve(cwd, repo), flags) : casesOf(flags),
    arms: arm ? [arm] : model === ALWAYS_DONE ? ["guard"] : both,
    folder: resolve(results, model.replace(/[^\w.-]/g, "_")),
  };
}

function casesOf({ cases, split, only, check, setup, count, results }: Flags): Case[] | Pairs {
  if (check || setup || count) throw new UserError("--check, --setup and --count are for a repo. Name it with --repo.");
  if (cases === "pairs") {
    if (split) throw new UserError("The pairs have no halves. Drop --split.");
    return { projects: loadProjects(), only, folder: resolve(results, "repos") };
  }
  const half = CASES.filter((subject) => !split || split === "all" || subject.split === split);
  const named = (id: string): Case => {
    const subject = half.find((candidate) => candidate.id === id);
    if (subject) return subject;
    throw new UserError(`--only names "${id}", which is none of: ${half.map((each) => each.id).join(", ")}.`);
  };
  return only?.map(named) ?? half;
}

function historyOf(repo: string, { check, setup, count = 12, only, cases, split, arm, results }: Flags): History {
  if (cases) throw new UserError("--repo makes cases of its own. Drop --cases.");
  if (!check) throw new UserError('--repo needs the command that runs its tests. Add one, such as --check "npm test".');
  if (split) throw new UserError("A repo's cases have no halves. Drop --split.");
  if (arm === "baseline") throw new UserError("A repo's cases have no baseline. Use --arm guard or --arm reading.");
  return { repo, check, setup, count, only, folder: resolve(results, "history") };
}

function readFlags(args: string[]): Flags {
  const options = Object.fromEntries(Object.keys(Flags.shape).map((name) => [name, { type: "string" as const }]));
  try {
    return Flags.parse(parseArgs({ args, options }).values);
  } catch (error) {
    throw new UserError(`${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}\n${USAGE}`);
  }
}
