// Narrows what was found to what a metric asks for. One field left is the answer; more or fewer is a refusal.

import { runInNewContext } from "node:vm";
import { distinctBy } from "../../collections.ts";
import { messageOf } from "../../errors.ts";
import { prompt } from "../../text/prompts.ts";
import { bestBy, byMeaning, isDoubtful, nearestFirst } from "./meaning.ts";
import { expectNumber, isKnownUnit, isMalformed, type Reading, spaced, withoutUnit } from "./number.ts";
import { type Found, lineOf, type Output } from "./output.ts";
import { MAX_SHOWN_LINES, showLine, Unreadable } from "./unreadable.ts";

/** The first appearance of each field. */
const distinct = (found: Found[]): Found[] => distinctBy(found, ({ field }) => field);

/** `select` may be a regex. A name may look like one, as `size (kB)` does, and wins where a field ends in it. */
export function bySelect(found: Found[], select: string, id: string, output: Output): Found[] {
  const looksLikeRegex = SLASHED.test(select) || /[(\\*+^]/.test(select);
  if (looksLikeRegex && !found.some(({ field }) => `.${field}`.endsWith(`.${select}`)))
    return byRegex(id, select, output).slice(0, 1);
  // The field of that name, or else the group of that name, such as one row of several, or else what its words mean.
  const ways = (among: Found[]) => [() => named(among, select), () => grouped(among, select, id)];
  return firstToDecide([...ways(firmOf(found)), ...ways(found), () => byMeaning(distinct(found), select, true)]);
}

/** With no `select`: what the id names, or else the `METRIC` lines, or else what the output offers or the id means. */
export function byId(found: Found[], id: string): Found[] {
  const firm = firmOf(found);
  const fields = named(firm, id);
  if (isDecided(fields)) return fields;
  const declared = firm.filter(({ format }) => format === "metric");
  if (declared.length > 0) return fields.length > 0 ? fields : distinct(declared);
  const offered = fields.length > 0 ? fields : distinct(headlines(bestAliased(besideColumns(firm), id)));
  const only = isDecided(offered) ? offered[0] : undefined;
  const isTrusted = only && !isDoubtful(only, distinct(found), id);
  // One name on several lines, as `gzip:` after each file, may have better names.
  if (isTrusted && (only.format !== "pairs" || besideColumns(firm).length === 1)) return offered;
  const meant = byMeaning(distinct(found), id);
  if (meant.length > 0) return meant;
  const isChatter =
    offered.every(({ reading }) => isMalformed(reading)) && found.some(({ reading }) => "value" in reading);
  return (only && !isTrusted) || isChatter ? [] : offered;
}

const firmOf = (found: Found[]): Found[] => found.filter(({ loose }) => !loose);

/** One number printed beside an aligned report is what the script was written for. */
function besideColumns(found: Found[]): Found[] {
  const others = found.filter(({ format }) => format !== "columns");
  return others.length === 1 || others.some(({ headline }) => headline) ? others : found;
}

const isDecided = ([first, second]: Found[]): boolean => first !== undefined && !second && "value" in first.reading;

/** If no way leaves one sound field, the first that finds anything says what there is to choose from. */
function firstToDecide(ways: (() => Found[])[]): Found[] {
  let fallback: Found[] = [];
  for (const way of ways) {
    const fields = way();
    if (isDecided(fields)) return fields;
    if (fallback.length === 0) fallback = fields;
  }
  return fallback;
}

/** The strictest way of matching that finds anything decides, and within it the most specific format. */
function named(found: Found[], name: string): Found[] {
  const path = pathOf(name);
  const unitless = pathOf(withoutUnit(name));
  const ways: ((field: string) => boolean)[] = [
    (field) => field === name,
    (field) => pathOf(field) === path,
    (field) => pathOf(withoutUnit(field)) === unitless,
    (field) => pathOf(field).endsWith(path),
    (field) => pathOf(withoutUnit(field)).endsWith(unitless),
    (field) => keyOf(withoutUnit(field)) === keyOf(withoutUnit(name)),
  ];
  const fields = distinct(found);
  for (const matches of ways) {
    const hits = fields.filter(({ field }) => matches(field));
    if (hits.length > 0) return hits.filter(({ format }) => format === hits[0]?.format);
  }
  return [];
}

/** Within the group, the id may say which. */
function grouped(found: Found[], select: string, id: string): Found[] {
  const path = pathOf(select);
  const key = keyOf(select);
  const members = found.filter(({ field, aliases }) => pathOf(field).startsWith(path) || aliases?.includes(key));
  const group = distinct(headlines(members));
  const meant = group.length > 1 ? byMeaning(group, `${select} ${id}`) : [];
  return meant.length > 0 ? meant : group;
}

/** Those with the most aliases among the words of the id: all of them, where it holds none. */
function bestAliased(found: Found[], id: string): Found[] {
  const words = spaced(id).split(/[^\p{L}\p{N}]+/u);
  return bestBy(found, ({ aliases = [] }) => words.filter((word) => aliases.includes(word)).length);
}

const headlines = (found: Found[]): Found[] => bestBy(found, ({ headline }) => (headline ? 1 : 0));

/** `$.Results[0].p95_ms` and `results.0.p95-ms` are both `.results.0.p95ms.`. */
function pathOf(name: string): string {
  const parts = name.split(/[.[\]]/).map(keyOf);
  return `.${parts.filter(Boolean).join(".")}.`;
}

function keyOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** Each field as the `select:` that reads it, ready to paste, with its line. Those most like `name` lead. */
export function showChoices(found: Found[], name: string): string {
  const flawedLast = (a: Found, b: Found) => Number("flaw" in a.reading) - Number("flaw" in b.reading);
  const fields = nearestFirst(distinct(found), name).sort(flawedLast);
  const shown = fields.slice(0, MAX_SHOWN_LINES).map(({ field, line, reading }) => {
    const values = { select: JSON.stringify(field), line: showLine(line.text) };
    return `  ${prompt("flaw" in reading ? "reader#flawed-choice" : "reader#choice", values)}`;
  });
  const count = fields.length - shown.length;
  if (count > 0) shown.push(`  ${prompt("reader#more", { count })}`);
  return shown.join("\n");
}

const REGEX_TIMEOUT_MS = 2000;
/** How much text on each side of a match is looked at and shown. */
const MARGIN = 80;
const SLASHED = /^\/(.+)\/([gimsu]*)$/s;

/** Reads `select` as a regex. Its first group, or else its whole match, is the number. */
export function byRegex(id: string, select: string, { text, lines }: Output): Found[] {
  let at = 0;
  return findMatches(id, select, text).flatMap(({ indices }) => {
    const span = indices?.[indices.length > 1 ? 1 : 0];
    if (!span) return [];
    const [start, end] = span;
    const margin = text.slice(Math.max(0, start - MARGIN), start);
    const before = margin.slice(margin.lastIndexOf("\n") + 1);
    const after = text.slice(end, end + MARGIN).split("\n")[0] ?? "";
    const match = text.slice(start, end);
    while ((lines[at + 1]?.offset ?? Infinity) <= start) at++;
    const line = { ...lineOf((before + match + after).trim()), offset: start, progress: lines[at]?.progress };
    return [{ format: "regex", field: select, line, reading: readMatch(before, match, after) }];
  });
}

/** `(\d+)` must not read 12 from `12.5`, nor miss that the `ms` after it has become `s`. */
function readMatch(before: string, match: string, after: string): Reading {
  const cutInFront = /^\d/.test(match) && /(?:\d[.,_]?|\d[eE][+-]?|0x|\d[hm]|(?<![\w.-])[-−.])$/.test(before);
  const cutBehind = /\d$/.test(match) && /^(?:[.,_]?\d|[eE][+-]?\d|x[\da-fA-F]|[hm]\d)/.test(after);
  if (cutInFront || cutBehind) return { flaw: "partial" };
  const unit = /^ ?(%|[\p{L}/]+(?![\p{L}\d/]| ?[:=]))/u.exec(after)?.[1];
  return expectNumber(match, unit && isKnownUnit(unit) ? unit : undefined);
}

/** Only `node:vm` can interrupt a regex that backtracks without end. */
function findMatches(id: string, select: string, text: string): RegExpMatchArray[] {
  const regex = compileRegex(id, select);
  try {
    return runInNewContext("[...text.matchAll(regex)]", { text, regex }, { timeout: REGEX_TIMEOUT_MS });
  } catch {
    throw new Unreadable("slow-regex", { id, select });
  }
}

function compileRegex(id: string, select: string): RegExp {
  const [, source = select, flags = ""] = SLASHED.exec(select) ?? [];
  try {
    return new RegExp(source, [...new Set(`dgm${flags}`)].join(""));
  } catch (error) {
    throw new Unreadable("bad-regex", { id, select, error: messageOf(error) });
  }
}
