// The labelled form that autoresearch users know: Goal:, Scope:, Metric:, Verify:, Guard:, Iterations:.

import { UserError } from "../../errors.ts";
import type { Metric } from "../../metric/metric.ts";
import { linesOf } from "../../text/format.ts";
import { Globs, Iterations, readValue, Shell } from "../values.ts";
import { isUnspaced, takeQuoted } from "./words.ts";

const LABEL = "(Goal|Scope|Metric|Direction|Verify|Guard|Iterations):";
const AT_LINE_START = new RegExp(String.raw`^[ \t]*(?:[-*] )?(?:\*\*)?${LABEL}(?:\*\*(?=\s))?`, "gim");
/** Within a line a label has its capital, and is outside quotes: the first three branches skip those. */
const WITHIN_LINE = new RegExp(String.raw`"[^"]*"|\x60[^\x60]*\x60|(?<!\w)'[^']*'|(?<!\S)${LABEL}`, "g");
const LINE_END = /(?<![\\|]|&&)\n/;
const WHOLE_PROJECT = /^(all|any|anything|anywhere|everything|none|n\/a)\.?$/i;

/** What the labels say, or undefined for text that does not open with a label or has no `Goal:`. */
export function readLabelled(text: string) {
  const found = listLabels(text.trim());
  if (!found.some(({ label }) => label === "goal")) return undefined;
  const all = (name: string): string[] => found.filter(({ label }) => label === name).map(({ value }) => value);
  const one = (name: string): string | undefined => {
    if (all(name).length > 1) throw new UserError(`The label ${name}: is given twice. Keep one.`);
    return all(name).map(firstLine)[0];
  };
  const about = one("metric");
  const verify = one("verify");
  const iterations = one("iterations");
  const metric = {
    about,
    run: verify === undefined ? undefined : readValue("Verify:", Shell, verify),
    direction: readDirection(one("direction") ?? "") ?? readDirection(about ?? ""),
  };
  const guards = all("guard").map(firstLine);
  const scope = all("scope").flatMap(splitEntries);
  const hasProseScope = scope.some(isProse);
  return {
    checks: guards.filter((run) => !/^(none|n\/a|-|)$/i.test(run)),
    scope: readValue("Scope:", Globs, hasProseScope ? [] : scope.flat()),
    /** `Scope:` was a sentence, so it is left to the judge. */
    hasProseScope,
    metric: Object.values(metric).some(Boolean) ? metric : undefined,
    iterations: iterations === undefined ? undefined : readValue("Iterations:", Iterations, extractCount(iterations)),
  };
}

/** Whether labelled text ends within a shell command, whose flags are its own. */
export function endsInCommand(text: string): boolean {
  const { label = "", value = "" } = listLabels(text.trim()).at(-1) ?? {};
  return /verify|guard/.test(label) && !LINE_END.test(value);
}

/** Labelled text without its shell commands. */
export function withoutCommands(text: string): string {
  const commands = listLabels(text.trim()).filter(({ label }) => /verify|guard/.test(label));
  return commands.reduce((left, { value }) => left.replace(firstLine(value), ""), text);
}

function listLabels(text: string): { label: string; value: string }[] {
  const starts = [...text.matchAll(AT_LINE_START)];
  if (starts[0]?.index !== 0) return [];
  const opening = starts[0][0].length;
  const within = starts.length > 1 ? [] : [...text.matchAll(WITHIN_LINE)];
  const marks = [...starts, ...within.filter((match) => match[1] && match.index >= opening)];
  return marks.map((mark, at) => ({
    label: (mark[1] ?? "").toLowerCase(),
    value: text.slice(mark.index + mark[0].length, marks[at + 1]?.index).trim(),
  }));
}

/** A value ends with its line, unless the shell would read on. Remarks below it never reach a shell. */
function firstLine(value: string): string {
  const [line = ""] = value.replaceAll("\r", "").split(LINE_END, 1);
  return unwrap(line.trim());
}

function unwrap(text: string): string {
  const quoted = takeQuoted(text);
  return quoted?.rest === "" ? quoted.text : text.replace(/^`([^`]*)`$/, "$1");
}

/** The words of each entry. Entries are parted by commas or bulleted lines. */
function splitEntries(value: string): string[][] {
  const lines = linesOf(value).filter((line, at) => at === 0 || /^\s*[-*] /.test(line));
  const entries = lines.flatMap((line) => line.replace(/^\s*[-*] /, "").match(/(?:"[^"]*"|\{[^{}]*\}|[^,])+/g) ?? []);
  return entries.map((entry) => (entry.match(/"[^"]*"|\S+/g) ?? []).map(unwrap));
}

/** As globs, these words would match nothing, and so forbid every change. A lone word may be a folder. */
function isProse(words: string[]): boolean {
  const plain = words.filter((word) => !/[*/\\]|\.\w/.test(word) || /^n\/a$/i.test(word));
  return plain.some((word) => words.length > 1 || isUnspaced(word) || WHOLE_PROJECT.test(word));
}

/** "up to 20" is 20, and "unlimited (until it is done)" unlimited. */
function extractCount(value: string): string {
  return value.replace(/\s*\(.*\)$|\.$/, "").replace(/^(up to|at most|max\w*) | (iterations|at most|max\w*)$/gi, "");
}

/** Only an outright statement counts: "lower bound of throughput" says nothing. */
function readDirection(text: string): Metric["direction"] {
  const says = (words: string, verb: string): boolean =>
    new RegExp(String.raw`\b(${words})[ _](is[ _])?better|(^|\()(${words})(\)|$)|\b${verb}i[sz]e`, "i").test(text);
  const lower = says("lower|less|fewer|smaller", "minim");
  const higher = says("higher|more|larger|bigger", "maxim");
  if (lower === higher) return undefined;
  return lower ? "lower" : "higher";
}
