// Reads `/goal [flags] <text>` into a request: its words, its limits, and whether it runs isolated or queued.

import type { z } from "zod";
import { UserError } from "../../errors.ts";
import { formatList, texts } from "../../text/format.ts";
import { Limits, type Request } from "../goal.ts";
import * as values from "../values.ts";
import { endsInCommand, readLabelled, withoutCommands } from "./labelled.ts";
import { type Flag, type Given, listStrayFlags, startsWithFlag, takeFlags, takeQuoted, takeUnquoted } from "./words.ts";

type LimitName = keyof Limits;

export const LIMIT_NAMES = Limits.keyof().options;

const LIMIT_FLAGS = {
  iterations: {
    value: "N",
    description: "Limit on iterations",
    aliases: ["max-iterations", "max-iters", "max-iter", "max-turns", "max-loops", "max-rounds", "max-runs"],
  },
  time: {
    value: "2h",
    description: "Limit on time",
    aliases: ["max-time", "max-duration", "max-runtime", "time-limit"],
  },
  cost: { value: "USD", description: "Limit on cost", aliases: ["max-cost", "max-budget-usd", "cost-limit"] },
  tokens: { value: "N", description: "Limit on tokens", aliases: ["max-tokens", "token-budget", "token-limit"] },
} satisfies Record<LimitName, Flag>;

const LIMIT_SCHEMAS = {
  iterations: values.Iterations,
  time: values.Duration,
  cost: values.Cost,
  tokens: values.Tokens,
};

/** Nobody budgets fewer tokens than this, or as many dollars. */
const FEWEST_TOKENS = 1000;

function readLimits(given: Given): Limits {
  const limits: Limits = {};
  for (const name of LIMIT_NAMES) {
    for (const typed of given.get(name) ?? []) limits[name] = values.readValue(`--${name}`, LIMIT_SCHEMAS[name], typed);
  }
  const [budget] = given.get("budget") ?? [];
  if (budget === undefined) return limits;
  // Some loops budget tokens, and some dollars.
  const name = /\$|usd/i.test(budget) ? "cost" : "tokens";
  if (name === "tokens" && (values.Tokens.safeParse(budget).data ?? 0) < FEWEST_TOKENS)
    throw new UserError(`--budget ${budget} does not say of what. Use --cost USD, --tokens N or --time 2h.`);
  if (name in limits) throw new UserError(`--budget and --${name} set the same limit. Keep one.`);
  return { ...limits, [name]: values.readValue("--budget", LIMIT_SCHEMAS[name], budget) };
}

/** The text that a flag or a goal file takes for this limit. */
export function formatLimit(name: LimitName, limit: number): string {
  if (limit === values.UNLIMITED) return "unlimited";
  return name === "time" ? values.durationText(limit) : String(limit);
}

const MOST_WORKERS = 8;
const GoalName = values.words("the name of a goal");
const Workers = values.words("models, with commas between");

export const HANDOVER_FLAGS = {
  isolate: { description: "Run in a private copy and a pi of its own", schema: values.Switch.optional() },
  queue: { description: "Run after the goals before it", schema: values.Switch.optional() },
  after: { value: "NAME", description: "Wait for that goal, and start from its work", schema: GoalName.optional() },
  pr: { description: "Isolate, open a pull request, and follow it", schema: values.Switch.optional() },
  race: { value: "N", description: "N isolated workers; the first DONE wins", schema: values.Count.optional() },
  workers: { value: "A,B", description: "The models of a race", schema: Workers.optional() },
};

type HandoverValues = { [Name in keyof typeof HANDOVER_FLAGS]?: z.output<(typeof HANDOVER_FLAGS)[Name]["schema"]> };

export interface Handover {
  isolate: boolean;
  queue: boolean;
  pr?: boolean;
  /** What the user has typed for the goal that this one is to start from. */
  after?: string;
  /** One for each run. Where none is named, it is pi's present model. */
  workers: (string | undefined)[];
}

/** Returns undefined for a goal that runs at once, in the user's folder. */
export function readHandover({
  isolate = false,
  queue = false,
  pr,
  after,
  race,
  workers,
}: HandoverValues): Handover | undefined {
  const named = workers?.split(",").flatMap((name) => name.trim() || []) ?? [];
  const count = race ?? Math.max(1, named.length);
  if (count > MOST_WORKERS) throw new UserError(`A race has at most ${MOST_WORKERS} workers.`);
  if (named.length > count)
    throw new UserError(`--workers names ${named.length} models for a race of ${count}. Drop --race.`);
  if (pr && count > 1) throw new UserError("--pr takes one worker. Leave out --race, or --pr.");
  const isApart = isolate || pr || race !== undefined || named.length > 0;
  if (!isApart && !queue && !after) return undefined;
  return {
    isolate: isApart,
    ...(pr && { pr }),
    queue,
    after,
    workers: Array.from({ length: count }, (_, at) => named[at % named.length]),
  };
}

export const FENCE_FLAGS = {
  writable: {
    value: "PATH",
    repeatable: true,
    description: "The run may write here too",
    schema: values.listOf(values.words("a path")).optional(),
  },
  share: {
    value: "PORT",
    repeatable: true,
    description: "An isolated run may reach this port or socket",
    schema: values.listOf(values.words("a port, or the path of a socket")).optional(),
  },
};

export const RUN_FLAGS = {
  check: { value: "CMD", repeatable: true, description: "A command that must exit 0" },
  scope: { value: "GLOB", repeatable: true, description: "Only these files may change" },
  protect: { value: "GLOB", repeatable: true, description: "These files may not change" },
  tests: { value: "GLOB", repeatable: true, description: "These are the tests: they may grow, not weaken" },
  hidden: { value: "DIR", description: "Files of a check that the worker never sees" },
  "hidden-check": { value: "CMD", description: "The command of that check" },
  ...LIMIT_FLAGS,
  base: { value: "REF", description: "Take this commit as the start" },
  template: { value: "NAME", description: "Work by this template" },
  fresh: { description: "Give each iteration a short, fresh context" },
  commit: { description: "Commit each step that is proved" },
  fallback: { value: "MODEL", description: "Change to this model on a spent quota or a stall" },
  ...HANDOVER_FLAGS,
  ...FENCE_FLAGS,
  plan: { description: "Draft and dry-run the goal, then stop" },
} satisfies Record<string, Flag>;

/** Flags of other goal loops are accepted too, but help does not list them. */
const ACCEPTED_FLAGS = {
  ...RUN_FLAGS,
  budget: { value: "N", description: "Limit on tokens, or with $ on cost" },
  "completion-promise": { value: "TEXT", description: "Has no effect" },
} satisfies Record<string, Flag>;

/** Leaves room for the draft in a goal file. */
const MAX_REQUEST_BYTES = 100 * 1024;

export interface HiddenFlags {
  dir: string;
  command: string;
}

/** `hidden` must reach no record and no model, so it is no part of the request. */
export type Asked = Request & { hidden?: HiddenFlags; handover?: Handover };

export function hiddenFlags(dir: string | undefined, command: string | undefined): HiddenFlags | undefined {
  if (dir && command) return { dir, command };
  if (dir || command) throw new UserError('A hidden check needs both flags: --hidden DIR --hidden-check "CMD".');
  return undefined;
}

/** `notices` tell the user of whatever we took in another way than they may have meant. */
export function parseRequest(input: string): { request: Asked; notices: string[] } {
  if (Buffer.byteLength(input) > MAX_REQUEST_BYTES) {
    const fix = "Put the details in a file, and name the file.";
    throw new UserError(`The goal is over ${MAX_REQUEST_BYTES / 1024} KB. ${fix}`);
  }
  const given: Given = new Map();
  const { text, isQuoted } = takeText(takeFlags(input, ACCEPTED_FLAGS, given), given);
  if (text.trim() === "") throw new UserError('Say what the goal is: /goal [flags] "make the tests pass".');
  const labelled = readLabelled(text);
  const all = <T>(name: string, schema: z.ZodType<T[]>) => values.readValue(`--${name}`, schema, given.get(name) ?? []);
  const one = <T>(name: string, schema: z.ZodType<T>): T | undefined => all(name, values.listOf(schema))[0];
  const race = one("race", values.Count);
  const workers = one("workers", Workers);
  const after = one("after", GoalName);
  const handover = readHandover({
    isolate: given.has("isolate"),
    queue: given.has("queue"),
    pr: given.has("pr"),
    after,
    race,
    workers,
  });
  const request = {
    text,
    checks: [...new Set([...all("check", values.listOf(values.Shell)), ...(labelled?.checks ?? [])])],
    scope: [...new Set([...all("scope", values.Globs), ...(labelled?.scope ?? [])])],
    protect: all("protect", values.Globs),
    ...(given.has("tests") && { tests: all("tests", values.Globs) }),
    limits: { ...definedOnly({ iterations: labelled?.iterations }), ...readLimits(given) },
    ...definedOnly({ base: one("base", values.Ref), template: one("template", values.Id), metric: labelled?.metric }),
    ...definedOnly({ hidden: hiddenFlags(given.get("hidden")?.[0], one("hidden-check", values.Shell)) }),
    ...definedOnly({ fallback: one("fallback", values.Model), handover }),
    ...definedOnly({ writable: given.get("writable"), share: given.get("share") }),
    fresh: given.has("fresh"),
    plan: given.has("plan"),
    ...(given.has("commit") && { commit: true }),
  };
  const stray = isQuoted ? [] : listStrayFlags(withoutCommands(text));
  const notices = texts([
    stray.length && `Taken as part of the goal's text: ${formatList(stray)}. Flags for /goal go first; see /goal help.`,
    labelled?.hasProseScope && "Scope: holds words, not globs, so the judge rules on it and no file is closed.",
    given.has("completion-promise") &&
      "--completion-promise is ignored: the checks and the judge decide when it is done.",
  ]);
  return { request, notices };
}

/** The goal's text, byte for byte. Flags that follow it go into `given`. */
function takeText(input: string, given: Given): { text: string; isQuoted: boolean } {
  const quoted = takeQuoted(input);
  if (!quoted || (quoted.rest !== "" && !startsWithFlag(quoted.rest))) {
    return { text: takeUnquoted(input, ACCEPTED_FLAGS, given, endsInCommand(input)), isQuoted: false };
  }
  const extra = takeFlags(quoted.rest, ACCEPTED_FLAGS, given);
  if (extra) throw new UserError(`"${extra}" is left over after the flags. Quote a value that has spaces in it.`);
  return { text: quoted.text, isQuoted: true };
}

function definedOnly<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
}
