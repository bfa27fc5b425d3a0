// A goal as the rest of the code sees it, and as the ledger stores it. Durations are in milliseconds.

import { z } from "zod";
import { Metric } from "../metric/metric.ts";
import { Check } from "../process/check.ts";
import { Gate } from "./gate.ts";
import { Surroundings } from "./services.ts";

export const Judged = z.object({ id: z.string(), text: z.string() });
export type Judged = z.infer<typeof Judged>;

const Milestone = z.object({
  title: z.string(),
  /** What stands under its heading. */
  text: z.string(),
  /** The ids of its checks, metrics and judged criteria. */
  criteria: z.array(z.string()),
});
export type Milestone = z.infer<typeof Milestone>;

export const Limits = z
  .object({ iterations: z.number(), time: z.number(), cost: z.number(), tokens: z.number() })
  .partial();
export type Limits = z.infer<typeof Limits>;

export const DEFAULT_LIMITS: Limits = { iterations: 30, time: 4 * 3_600_000, cost: 25 };

export const Goal = z.object({
  /** The sealed file. It stands alone: the user's flags and words are in it. */
  text: z.string(),
  title: z.string(),
  /** The user's own words, byte for byte. */
  request: z.string(),
  checks: z.array(Check),
  metrics: z.array(Metric),
  /** What the judge rules on: `request` first, then the prose criteria. */
  judged: z.array(Judged),
  /** In order. Absent where the goal is worked on as a whole. */
  milestones: z.array(Milestone).optional(),
  /** Empty means everything. */
  scope: z.array(z.string()),
  protect: z.array(z.string()),
  /** The project's tests and their configuration. Absent: we detect them. Empty: they get no care of ours. */
  tests: z.array(z.string()).optional(),
  /** What the metrics' commands produce, besides each metric's own `outputs`. */
  outputs: z.array(z.string()).optional(),
  /** The files that the metrics' commands name. Found at sealing. */
  evaluator: z.array(z.string()).optional(),
  /** A command that runs once in a new checkout. */
  setup: z.string().optional(),
  ...Surroundings.shape,
  /** The most lines that the change may have. */
  max_lines: z.number().optional(),
  /** The globs that the worker guessed, to which the judge may allow exceptions. The others are the user's. */
  drafted: z.object({ scope: z.boolean(), protect: z.array(z.string()), tests: z.boolean().optional() }),
  /** Only those that somebody set; `DEFAULT_LIMITS` covers the rest. */
  limits: Limits,
  base: z.string().optional(),
  template: z.string().optional(),
});
export type Goal = z.infer<typeof Goal>;

/** What the user opens in the fence: folders and files to write, and the ports and sockets of services to reach. */
export const Widening = z.object({ writable: z.array(z.string()).optional(), share: z.array(z.string()).optional() });
export type Widening = z.infer<typeof Widening>;

/** What the user asked for on the command line, before there is a goal file. */
export const Request = z.object({
  text: z.string(),
  checks: z.array(z.string()),
  scope: z.array(z.string()),
  protect: z.array(z.string()),
  tests: z.array(z.string()).optional(),
  limits: Limits,
  base: z.string().optional(),
  template: z.string().optional(),
  /** The template's file as it was at the start, so that no later edit to it counts. */
  templateText: z.string().optional(),
  /** From the labelled form: what `Metric:` and `Verify:` said. The draft fills in the rest. */
  metric: z
    .object({ about: z.string().optional(), run: z.string().optional(), direction: Metric.shape.direction })
    .optional(),
  fresh: z.boolean(),
  plan: z.boolean(),
  commit: z.boolean().optional(),
  /** The work goes to a pull request. */
  pr: z.boolean().optional(),
  /** The issue that `text` quotes. `asked` is the text without that. */
  issue: z.object({ title: z.string(), asked: z.string() }).optional(),
  /** The model that the worker changes to on a spent quota, or before a stall would end the run. */
  fallback: z.string().optional(),
  /** The run gates a branch. */
  gate: Gate.optional(),
  ...Widening.shape,
});
export type Request = z.infer<typeof Request>;

/** A request with no flags. */
export function plainRequest(text: string): Request {
  return { text, checks: [], scope: [], protect: [], limits: {}, fresh: false, plan: false };
}

/** The metric that decides attempts. A goal with none never rolls back. */
export function findObjective(goal: Goal | undefined): Metric | undefined {
  return goal?.metrics.find((metric) => metric.direction);
}

export function listOutputGlobs(goal: Goal | undefined): string[] {
  return goal?.metrics.length ? [goal, ...goal.metrics].flatMap(({ outputs = [] }) => outputs) : [];
}

export const Said = z.object({ by: z.enum(["user", "worker"]), text: z.string() });
export type Said = z.infer<typeof Said>;

/** A file as it stood when the user named it. */
export const NamedFile = z.object({ path: z.string(), text: z.string() });
export type NamedFile = z.infer<typeof NamedFile>;

/** What the words of a request may point to. It explains the request, and demands nothing by itself. */
export const Background = z.object({
  /** What was said in the session just before the goal. */
  talk: z.array(Said),
  files: z.array(NamedFile),
  /** The run before this one in the folder. */
  previous: z
    .object({ request: z.string(), outcome: z.string(), paths: z.array(z.string()), remarks: z.array(z.string()) })
    .optional(),
});
export type Background = z.infer<typeof Background>;

/** A goal that was handed over before this one, as it stood when this one began. */
export const EarlierGoal = z.object({
  title: z.string(),
  standing: z.string(),
  branch: z.string().optional(),
  /** This goal starts from its work. */
  isBuiltOn: z.boolean(),
});
export type EarlierGoal = z.infer<typeof EarlierGoal>;
