// Limits as people give them: by our flags, by other loops' names for those, and in passing.

import { UserError } from "../../errors.ts";
import { Limits } from "../goal.ts";
import { Cost, Duration, durationText, Iterations, readValue, Tokens, UNLIMITED } from "../values.ts";
import type { Flag } from "./words.ts";

type LimitName = keyof Limits;

export const LIMIT_NAMES = Limits.keyof().options;

export const LIMIT_FLAGS = {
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

const VALUES = { iterations: Iterations, time: Duration, cost: Cost, tokens: Tokens };

/** Nobody budgets fewer tokens than this, or as many dollars. */
const FEWEST_TOKENS = 1000;

/** `typed` has the value of each flag that was given. */
export function readLimits(typed: Partial<Record<LimitName | "budget", string>>): Limits {
  const limits: Limits = {};
  for (const name of LIMIT_NAMES) {
    if (typed[name] !== undefined) limits[name] = readValue(`--${name}`, VALUES[name], typed[name]);
  }
  if (typed.budget === undefined) return limits;
  const name = limitOfBudget(typed.budget);
  if (name in limits) throw new UserError(`--budget and --${name} set the same limit. Keep one.`);
  return { ...limits, [name]: readValue("--budget", VALUES[name], typed.budget) };
}

/** Some loops budget tokens, and some dollars. */
function limitOfBudget(value: string): LimitName {
  if (/\$|usd/i.test(value)) return "cost";
  if ((Tokens.safeParse(value).data ?? 0) >= FEWEST_TOKENS) return "tokens";
  throw new UserError(`--budget ${value} does not say of what. Use --cost USD, --tokens N or --time 2h.`);
}

/** The text that a flag or a goal file takes for this limit. */
export function limitText(name: LimitName, limit: number): string {
  if (limit === UNLIMITED) return "unlimited";
  return name === "time" ? durationText(limit) : String(limit);
}

const AT_MOST = "(?:up to|at most|no more than|a max(?:imum)? of|max(?:imum)?|after)";
const SPEND = `(?:take|spend|work|keep going|stop|give up|budget(?: of| is|:)?)(?: for| more than)?(?: ${AT_MOST})?`;
const IN_PASSING: Record<LimitName, RegExp> = {
  iterations: new RegExp(String.raw`\b(?:${SPEND}|${AT_MOST}) (\d[\d,]*) iterations\b|iterations: *(\d+)`, "i"),
  time: new RegExp(String.raw`\b${SPEND} (\d+(?:\.\d+)? ?(?:h|hours?|min|minutes?))\b`, "i"),
  cost: new RegExp(String.raw`\b${SPEND} (\$\d+(?:\.\d+)?)`, "i"),
  tokens: new RegExp(String.raw`\b${SPEND} (\d[\d,.]*[km]?) tokens\b`, "i"),
};

/** What a request's words seem to set. They may be about the user's own program, so they only earn a remark. */
export function limitsMentionedIn(text: string): Limits {
  const mentions = LIMIT_NAMES.map((name) => {
    const value = IN_PASSING[name].exec(text)?.slice(1).find(Boolean);
    return [name, VALUES[name].safeParse(value).data];
  });
  return Object.fromEntries(mentions.filter(([, limit]) => limit !== undefined));
}
