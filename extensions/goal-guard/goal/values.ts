// The kinds of value that the goal file and the command line share. Each reads text as people write it.

import parseDuration from "parse-duration";
import { z } from "zod";
import { UserError } from "../errors.ts";
import type { Quantity } from "../metric/metric.ts";
import { findGlobFault } from "../project/globs.ts";
import { texts } from "../text/format.ts";
import { suggest } from "../text/nearest.ts";

const NUMBER = String.raw`(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?`;
const QUANTITY = new RegExp(String.raw`^([+-]?${NUMBER})\s*([\p{L}%][\p{L}%/]*)?$`, "iu");
const DURATION = /^(?:\d+(?:\.\d+)?\s*(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)\s*)+$/i;
const TIME_UNITS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
/** Timers overflow at about 24.8 days. */
const LONGEST = 24 * 24 * TIME_UNITS.h;

/** A value that `read` makes from one piece of text. It returns undefined for text that is not what was `expected`. */
export function scalar<T>(expected: string, read: (text: string) => T | undefined): z.ZodType<T> {
  const error = ({ input }: { input?: unknown }): string => {
    if (input === undefined || input === null || input === "") return `is missing. Give ${expected}.`;
    if (typeof input !== "object") return `must be ${expected}, not "${String(input).slice(0, 80)}".`;
    return `must be ${expected}. Put it in quotes if it has brackets, braces or a colon.`;
  };
  return z
    .union([z.string(), z.number(), z.boolean()], { error })
    .describe(expected)
    .transform((input, context) => {
      const value = read(String(input).trim());
      if (value === undefined) context.addIssue({ code: "custom", message: error({ input }) });
      return value ?? z.NEVER;
    });
}

export function words(expected: string): z.ZodType<string> {
  return scalar(expected, (text) => text || undefined);
}

export function oneOf<const T extends string>(...names: [T, ...T[]]): z.ZodType<T> {
  const error = ({ input }: { input?: unknown }): string => `must be ${names.join(" or ")}, not "${input}".`;
  return z.preprocess((input) => String(input).toLowerCase(), z.enum(names, { error }));
}

/** A list, or a lone value in its place. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item));
}

/** A mapping that takes only these keys. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const names = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `is not a known key. ${suggest(issue.keys[0] ?? "", names)}`
        : `must be "key: value" pairs. The keys are: ${names.join(", ")}.`,
  });
}

/** Reads one value outside a goal file, where `name` is what the user called it. */
export function readValue<T>(name: string, schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (!result.success) throw new UserError(`${name} ${result.error.issues[0]?.message}`);
  return result.data;
}

export function parseQuantity(text: string): Quantity | undefined {
  const [, digits = "", unit] = QUANTITY.exec(text.replace(/^−/, "-")) ?? [];
  const value = Number.parseFloat(digits.replaceAll("_", ""));
  if (!Number.isFinite(value)) return undefined;
  return unit ? { value, unit } : { value };
}

/** A number above zero, scaled by its unit. The unit "" stands for none. */
export function parseAmount(text: string, units: Record<string, number>): number | undefined {
  const { value = 0, unit = "" } = parseQuantity(text.toLowerCase()) ?? {};
  const amount = Number((value * (units[unit] ?? 0)).toPrecision(15));
  return amount > 0 ? amount : undefined;
}

function readWholeNumber(text: string, units: Record<string, number>): number | undefined {
  const amount = parseAmount(/^\d{1,3}(,\d{3})+$/.test(text) ? text.replaceAll(",", "") : text, units);
  return Number.isSafeInteger(amount) ? amount : undefined;
}

export const Shell = words("a shell command");
export const Id = scalar("a short name of letters, digits, _ . and -", (text) =>
  /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u.test(text) ? text : undefined,
);
export const Ref = scalar("a git branch, tag or commit", (text) => (/^[^-]/.test(text) ? text : undefined));
export const Switch = scalar("true or false", (text) =>
  /^(true|yes|on|false|no|off)$/i.test(text) ? /^(true|yes|on)$/i.test(text) : undefined,
);
export const Model = words("a model, as provider/id");
export const Count = scalar("a whole number above zero", (text) => readWholeNumber(text, { "": 1 }));
/** Stands for no limit where JSON needs a number. */
export const UNLIMITED = Number.MAX_SAFE_INTEGER;
export const Iterations = scalar("a whole number above zero, or unlimited", (text) =>
  /^(unlimited|unbounded|infinite|no limit|none|∞)$/i.test(text) ? UNLIMITED : readWholeNumber(text, { "": 1 }),
);
export const Tokens = scalar("a number of tokens, such as 500000, 500k or 2M", (text) =>
  readWholeNumber(text, { "": 1, k: 1e3, m: 1e6 }),
);
export const Cost = scalar("an amount of US dollars above zero, such as 5 or $2.50", (text) =>
  parseAmount(text.replace(/^\$\s*|\$$/, ""), { "": 1, usd: 1 }),
);
export const Duration = scalar("a time with a unit, such as 90s, 10m or 1h30m (24d at most)", (text) => {
  const ms = DURATION.test(text) ? Math.round(parseDuration(text) ?? 0) : 0;
  return ms > 0 && ms <= LONGEST ? ms : undefined;
});

export function exitCodes(lowest: number): z.ZodType<number[]> {
  const isCode = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= 255;
  return listOf(scalar(`an exit code from ${lowest} to 255`, (text) => (isCode(text) ? Number(text) : undefined)));
}

/** The exact text that `Duration` reads back. */
export function durationText(ms: number): string {
  let left = ms;
  let text = "";
  for (const [unit, size] of Object.entries(TIME_UNITS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text;
}

const ABSOLUTE = /^!?(\/|~\/|[a-z]:\/)/i;
/** Anything up to a comma that is outside braces. */
const ONE_GLOB = /(?:\{[^{}]*\}|[^,\n])+/g;

/** Reads a glob of `scope` or `protect` into one form: relative, with forward slashes. */
const GlobEntry = scalar("a glob relative to the folder where pi started, such as src/**", (text) => {
  const globs = (text.match(ONE_GLOB) ?? []).map((glob) => normalizeGlob(glob.trim())).filter(Boolean);
  return globs.length > 0 && !globs.some((glob) => ABSOLUTE.test(glob)) ? globs : undefined;
});

export const Globs: z.ZodType<string[]> = listOf(GlobEntry).transform((entries, { issues }) => {
  const globs = [...new Set(entries.flat())];
  for (const message of texts(globs.map(findGlobFault))) issues.push({ code: "custom", message, input: globs });
  return globs;
});

/** Exclusions alone mean "everything else", which another glob beside them would narrow. */
export function joinable(globs: string[]): string[] {
  return globs.length > 0 && globs.every((glob) => /^!(?!\()/.test(glob)) ? ["**", ...globs] : globs;
}

function normalizeGlob(glob: string): string {
  // Beside forward slashes, a backslash before a bracket is an escape, as in app/\[id\]/page.tsx.
  const separator = glob.includes("/") ? /\\(?![[\](){}])/g : /\\/g;
  return glob
    .replace(separator, "/")
    .replace(/\/{2,}/g, "/")
    .replace(/^\.\/?$/, "**")
    .replace(/^(!?)(\.\/)+/, "$1")
    .replace(/(\/\*\*)?\/$/, "/**");
}
