// Matches a name to values by its words and its kind: `p99_latency_ms` to the row `Latency` and the column `99%`.

import { groupBy } from "../../collections.ts";
import { isMalformed, kindOf, numberIn, spaced, unitInName, withoutUnit } from "./number.ts";
import type { Found } from "./output.ts";

interface Wish {
  terms: string[];
  kind?: string;
  /** The word that matters most: `errors` in `type_errors`, `failed` in `failed_tests`. */
  key?: string;
}

/** How well one value answers a name. */
interface Fit {
  found: Found;
  /** The words of the name that it accounts for, and those that it does not. */
  met: string[];
  unmet: string[];
  /** Its own words that the name does not ask for. */
  extra: string[];
  /** Undefined where the name or the number has no kind. */
  isOfKind?: boolean;
}

/** The values that answer the name best. With `wholly`, every word of it must be accounted for. */
export function byMeaning(found: Found[], name: string, wholly = false): Found[] {
  const wish = wishOf(name);
  // Where a pair saw no clean number, a phrase may have: `took: 12 ms on average`.
  const retold = new Set(found.filter(({ loose }) => loose).map(({ line }) => line));
  const sound = found.filter(({ reading, line }) => !(isMalformed(reading) && retold.has(line)));
  const all = sound.map((each) => fitOf(each, wish));
  const isAlone = new Set(all.filter(({ isOfKind }) => isOfKind).map(({ found }) => found.line)).size === 1;
  const fits = all.filter((fit) => answers(fit, wish, isAlone));
  const preferences: ((fit: Fit) => number)[] = [
    ({ met }) => met.length,
    ({ extra }) => Number(extra.every((term) => PLAIN.has(term))),
    ({ found }) => Number(found.format === "count" && wish.kind === "count"),
    ({ extra }) => Number(extra.length === 0),
    ({ extra }) => Number(extra.includes("mean")),
    ({ extra }) => Number(!extra.some((term) => INCIDENTAL.has(term))),
  ];
  const eligible = wholly ? fits.filter(({ unmet }) => unmet.length === 0) : fits;
  const best = preferences.reduce(bestBy<Fit>, eligible).map((fit) => fit.found);
  // Two formats may have found the same number.
  const same = groupBy(best, ({ line, reading }) => `${line.text} ${numberIn(reading)}`);
  return [...same.values()].flatMap((twins) => twins.filter(({ format }) => format === twins[0]?.format));
}

/** Whether what the output offers unasked, as its headline or its only number, is not what the name is about. */
export function isDoubtful(offered: Found, found: Found[], name: string): boolean {
  const wish = wishOf(name);
  const own = fitOf(offered, wish);
  if (own.isOfKind || own.met.includes(wish.key ?? "")) return false;
  const isPlain = termsOf(offered.field).every((term) => PLAIN.has(term) || isQualifier(term)) || own.met.length > 0;
  return found.some((other) => {
    const fit = fitOf(other, wish);
    if (other.line === offered.line || !("value" in other.reading) || fit.isOfKind === false) return false;
    const isNamed = answers(fit, wish) && termsIn(other).includes(wish.key ?? "");
    if (isPlain && own.isOfKind === undefined) return isNamed && fit.unmet.length === 0 && wish.kind !== "time";
    return isNamed || (fit.isOfKind && (wish.kind !== "count" || other.format === "count"));
  });
}

/** Whether the name holds every word of the value's own. */
export const isSpeltOut = (found: Found, name: string): boolean => fitOf(found, wishOf(name)).extra.length === 0;

/** For a list of choices that is too long to show whole. */
export function nearestFirst(found: Found[], name: string): Found[] {
  const wish = wishOf(name);
  const scoreOf = ({ met, isOfKind, found }: Fit) => 4 * met.length + 2 * Number(!!isOfKind) + Number(!found.loose);
  const fits = found.map((each) => fitOf(each, wish));
  return fits.sort((a, b) => scoreOf(b) - scoreOf(a)).map((fit) => fit.found);
}

function wishOf(name: string): Wish {
  const terms = termsOf(name);
  return { terms, kind: kindInName(name), key: problemIn(name) ?? terms.findLast((term) => term !== "second") };
}

function fitOf(found: Found, { terms, kind, key }: Wish): Fit {
  const ownKind = kindIn(found);
  const isOfKind = kind && ownKind ? kind === ownKind : undefined;
  const known = termsIn(found);
  // `ms` says `time`, but only a label says `latency`.
  const isMet = (term: string) => known.includes(term) || (isOfKind && /^(?:time|size|throughput)$/.test(term));
  const isAliased = found.format === "count" && found.aliases?.flatMap(termsOf).includes(key ?? "");
  const isAsked = (term: string) => isAliased || terms.includes(term) || (isOfKind && isKindWord(term, kind));
  const met = terms.filter(isMet);
  const unmet = terms.filter((term) => !isMet(term));
  const extra = termsOf(found.field).filter((term) => !isAsked(term));
  return { found, isOfKind, met, unmet, extra };
}

/**
 * One of the two names must hold the other, and they must agree in kind and in words such as `p99` and `train`. Its kind
 * alone speaks for a plainly named value only if `isAlone` in being of that kind.
 */
function answers({ found, met, unmet, extra, isOfKind }: Fit, { key = "", kind }: Wish, isAlone = false): boolean {
  const known = termsIn(found);
  if (isOfKind === false || unmet.some(isQualifier) || (!kind && kindIn(found) === "rate" && extra.includes("second")))
    return false;
  // In `Mean +- std dev`, the spread is an aside.
  if (extra.some(isQualifier) && !known.includes("mean")) return false;
  const isBare = extra.every((term) => PLAIN.has(term));
  const isNamed = met.some((term) => known.includes(term));
  // A column of statistics may leave its unit unsaid.
  const isKindMet = isOfKind || (kind === "time" && extra.includes("mean"));
  if (isNamed && unmet.every((term) => isKindMet && isKindWord(term, kind))) return true;
  // `total time` is how long the tool ran, which is no `query_time` and no `latency`.
  const isOtherTime = kind === "time" && !extra.includes("mean") && !unmet.every((term) => TOOL_RUN.has(term));
  if (!isBare || (isOtherTime && (!isAlone || key === "latency"))) return false;
  return known.includes(key) || (isAlone && isOfKind === true && kind !== "count");
}

function termsIn({ field, line, reading, aliases = [] }: Found): string[] {
  const unit = "unit" in reading && kindOf(reading.unit) !== "time" ? reading.unit : undefined;
  return [field, line.heading ?? "", unit ?? "", ...aliases].flatMap(termsOf);
}

function kindIn({ field, reading, format }: Found): string | undefined {
  if (format === "count") return "count";
  // `Bytes/Sec` is a rate although its cells say `kB`.
  if (/(?:\/|per )s(?:ec|econd)?\b/i.test(field)) return "rate";
  return kindOf(("unit" in reading && reading.unit) || unitInName(field));
}

const isKindWord = (term: string, kind = ""): boolean => KIND_WORDS[kind]?.has(term) ?? false;

export function bestBy<T>(items: T[], score: (item: T) => number): T[] {
  const scores = items.map(score);
  const best = scores.reduce((a, b) => Math.max(a, b), 0);
  return items.filter((_, index) => scores[index] === best);
}

/** Each term, and the other words for it. Plurals need no listing. */
const SYNONYMS = {
  mean: "avg average",
  p50: "median med",
  max: "maximum peak",
  min: "minimum",
  stddev: "stdev std sd deviation",
  request: "req",
  second: "sec",
  "request second": "rps qps",
  "op second": "hz",
  op: "operation",
  time: "duration elapsed took runtime",
  memory: "mem",
  rss: "resident",
  build: "built",
  accuracy: "acc",
  val: "valid validation",
  train: "training",
  loss: "logloss mlogloss",
  score: "rated rating",
  instruction: "ir",
  alloc: "allocation",
  gzip: "gzipped",
  warning: "warn",
  problem: "issue violation finding offense offence diagnostic",
  failed: "fail failing failure",
  passed: "pass passing",
};
const TERMS = new Map(
  Object.entries(SYNONYMS).flatMap(([term, words]) => words.split(" ").map((word) => [word, term.split(" ")])),
);

const setOf = (words: string): Set<string> => new Set(words.split(" "));
const FILLERS = setOf("a an the of in per for at is was to and by with has been num number count");

/** `99.9%`, `99.9th percentile`, `p(99.9)` and `p99.9` are all `p999`. */
const PERCENTILE =
  /(?:\bp(?=\d+\.\d)|(?<!\d\.?)(?=[\d.]+(?:%|th\b)))(\d{1,2})(?:\.(\d+))?(?!\d)(?:%|th(?: percentile)?)?/g;

/** What a goal wants none of. */
export const PROBLEMS = setOf("error warning problem failed");
/** A name with one of these never stands for a name without it. */
const isQualifier = (term: string): boolean => /^(?:p\d+|max|min|stddev|val|train|gzip)$/.test(term);
/** These say that a number is the main one, and nothing of what it measures. */
const PLAIN = setOf("mean total all overall result value metric score done finished bm bench benchmark");

/** These say how much was measured, and not what came of it. */
const INCIDENTAL = setOf("support iteration round sample run outlier");

/** These name a tool's whole run. */
const TOOL_RUN = setOf("test suite build compile run wall execution total");

/** The words that give a name's kind away, as the unit does for a number. */
const KIND_WORDS: Record<string, Set<string>> = {
  time: setOf("time latency"),
  size: setOf("size memory rss byte"),
  rate: setOf("throughput"),
};

/** `p99_latency_ms` and `Latency.99%` are both `p99` and `latency`. */
export function termsOf(name: string): string[] {
  const words = spaced(withoutUnit(name))
    .replace(/\bp\(([\d.]+)\)/g, "p$1")
    .replace(PERCENTILE, (_, whole: string, part = "") => ` p${part ? whole.padStart(2, "0") : whole}${part} `)
    .replace(/\/s\b/g, " second")
    .split(/[^\p{L}\p{N}]+/u)
    .map((word) => (word.length > 2 && !TERMS.has(word) ? word.replace(/(?<!s)s$/, "") : word));
  return [...new Set(words.flatMap((word) => TERMS.get(word) ?? word))].filter((term) => term && !FILLERS.has(term));
}

/** The kind of number that a name promises, if it does: `build_time` a time, and `lint_errors` a count. */
export function kindInName(name: string): string | undefined {
  const unit = unitInName(name);
  const terms = termsOf(name);
  if (unit) return kindOf(unit);
  if (terms.length > 1 && terms.at(-1) === "second") return "rate";
  if (problemIn(name)) return "count";
  return Object.entries(KIND_WORDS).find(([, words]) => terms.findLast((term) => words.has(term)))?.[0];
}

/** The kind of problem that a name counts. `error_page` and `mean_squared_error` count none. */
export function problemIn(name: string): string | undefined {
  const terms = termsOf(name);
  const isMeasure = terms.some((term) => /^(?:rate|ratio|mean|squared|absolute|relative|time|second)$/.test(term));
  if (isMeasure || unitInName(name)) return undefined;
  const plurals = spaced(name).match(/\p{L}+(?:s|ed|ing)(?!\p{L})/gu) ?? [];
  return [...plurals.flatMap(termsOf), terms.at(-1) ?? ""].findLast((term) => PROBLEMS.has(term));
}
