// Reads a metric's number from a run of its command. Where it stands is found once, on the baseline, and then frozen.

import { z } from "zod";
import type { CommandResult } from "../../process/check.ts";
import { hidesStatus, parseCounting } from "../../process/pipelines.ts";
import { prompt } from "../../text/prompts.ts";
import type { Metric } from "../metric.ts";
import { median } from "../stats/summary.ts";
import { candidatesIn } from "./candidates.ts";
import { byId, byRegex, bySelect, showChoices } from "./choose.ts";
import { FIELDS, STACK_TRACE } from "./formats/counts.ts";
import { problemIn, termsOf } from "./meaning.ts";
import { convert, multipleOf, numberIn, unitInName, type Value, withoutTitleUnit } from "./number.ts";
import { type Found, lineOf, type Output, outputOf } from "./output.ts";
import { areSamples, current, narrowToPlace, narrowToUnit, selectable } from "./place.ts";
import { MAX_SHOWN_LINES, showLine, showLines, Unreadable } from "./unreadable.ts";

export { Unreadable };

/** What the baseline settles about a metric. */
export const Frozen = z.object({
  format: z.string(),
  field: z.string(),
  unit: z.string().optional(),
  /** The baseline printed a unit, so a later number without one is refused. */
  unitPrinted: z.boolean().optional(),
  /** The number is this count of problems, which a tool leaves out once there are none. */
  counts: z.string().optional(),
});
export type Frozen = z.infer<typeof Frozen>;

/** How a search that finds nothing exits: by itself, and under `xargs`. */
const NO_MATCH = [1, 123];

/** One run of a metric's command, with every number in it. */
interface Printed {
  run: CommandResult;
  output: Output;
  found: Found[];
}

/** Finds the format, field and unit on the baseline. `line` is where the number stood, for the user to confirm. */
export function freeze(metric: Metric, run: CommandResult): { frozen: Frozen; value: number; line: string } {
  const printed = printedBy(metric.run, run);
  refuseFailure(metric, printed, problemIn(metric.id) !== undefined);
  const offered = { ...printed, found: printed.found.filter(({ superseded }) => !superseded) };
  const named = choose(metric, offered);
  const chosen = narrowToUnit(metric, narrowToPlace(metric, named, find(metric.id, named, printed), offered.found));
  const { format, field } = chosen;
  const repeats = current(find(metric.id, { format, field }, printed));
  const [shown = chosen] = repeats;
  const counts = problemCountOf(shown, printed.found);
  const frozen = { format, field, ...frozenUnit(metric, shown), ...(counts && { counts }) };
  return { frozen, value: frozenNumber(metric, frozen, printed), line: showLine(shown.line.text) };
}

/** The frozen field's value in the frozen unit. */
export function readNumber(metric: Metric, frozen: Frozen, run: CommandResult): number {
  // These two need nothing else of an output, which may be long.
  const isDirect = ["wall", "regex"].includes(frozen.format) && !frozen.counts;
  const printed = printedBy(metric.run, run, isDirect ? () => [] : candidatesIn);
  refuseFailure(metric, printed, frozen.counts !== undefined);
  return frozenNumber(metric, frozen, printed);
}

/** `tsc | grep -c error` prints 0 after a crash too. `run` is of `command`, the part whose lines were counted. */
export function confirmZero({ id, exit_codes: allowed }: Metric, command: string, run: CommandResult): void {
  const printed = printedBy(command, run);
  if (!hasFinished(printed, allowed)) throw new Unreadable("crashed", { id, command, found: showEnd(printed.output) });
}

function printedBy(command: string, run: CommandResult, numbersIn = candidatesIn): Printed {
  const output = outputOf(command, run.output, run.cut);
  return { run, output, found: numbersIn(output) };
}

/** A run that failed has no number, whatever it printed. A checker or a search that finds nothing has not failed. */
function refuseFailure({ id, exit_codes: allowed = [0] }: Metric, { run, output }: Printed, isCount: boolean): void {
  const code = run.exitCode;
  const found = showEnd(output);
  if (run.timedOut) throw new Unreadable("timeout", { id, found, seconds: Math.round(run.ms / 1000) });
  if (code === undefined) throw new Unreadable("killed", { id, found });
  if (allowed.includes(code) || (code === 0 && (isCount || parseCounting(output.command)))) return;
  if (NO_MATCH.includes(code) && output.text.trim() === "0" && parseCounting(output.command)?.searches) return;
  throw new Unreadable("exit-code", { id, found, code, codes: [...allowed, code].join(", ") });
}

function frozenNumber(metric: Metric, frozen: Frozen, printed: Printed): number {
  const { id } = metric;
  const { format, field, counts } = frozen;
  const { output } = printed;
  if (counts && UNFINISHED.test(output.text)) throw new Unreadable("unfinished", { id, found: showEnd(output) });
  const repeats = current(find(id, frozen, printed));
  const value = repeats.length > 0 ? oneValue(id, repeats, (repeat) => valueIn(metric, frozen, repeat)) : undefined;
  // `1 error` escapes a regex for `errors`, which may then match `0 errors are fixable`.
  const reworded = counts && !value ? find(id, { format: "count", field: counts }, printed) : [];
  if (reworded.length > 0) return oneValue(id, reworded, (repeat) => quantityOf(metric, repeat).value);
  if (value !== undefined) return value;
  if (counts && isClean(counts, printed)) return 0;
  throw new Unreadable(counts ? "not-clean" : "missing", { id, format, field, found: showOutput(output) });
}

function choose(metric: Metric, printed: Printed): Found {
  const { id, select } = metric;
  const { run, output, found } = printed;
  if (select === "wall") return wall(run);
  const fields = select ? bySelect(found, select, id, output) : byId(found, id);
  const [chosen, ...others] = fields;
  if (chosen && others.length === 0) return chosen;
  const none = noProblems(metric, printed);
  if (none) return none;
  if (chosen) throw new Unreadable("several", { id, choices: showChoices(fields, id) });
  const choices = selectable(found);
  if (choices.length === 0) throw new Unreadable("nothing", { id, found: showOutput(output) });
  const shown = showChoices(choices, select ?? id);
  throw new Unreadable(select ? "no-match" : "unsure", { id, select: select ?? "", choices: shown });
}

/** A baseline that is clean already. Silence shows that only if the metric is plainly a checker's. */
function noProblems({ id, select, direction, exit_codes }: Metric, printed: Printed): Found | undefined {
  const { output, found } = printed;
  const field = FIELDS[problemIn(select ?? id) ?? ""];
  const isChecker = !direction || exit_codes !== undefined || SUCCESS.test(output.text);
  const isPassed = found.some((each) => each.format === "count" && termsOf(each.field).includes("passed"));
  // Any other number may be the one that is meant.
  const hasRival = found.some((each) => problemIn(each.field) || !(each.loose || (isPassed && field === "failed")));
  if (!field || !isChecker || hasRival || !isClean(field, printed)) return undefined;
  return { format: "count", field, reading: { value: 0 }, line: lineOf(prompt("reader#none", { field })) };
}

function find(id: string, { format, field }: Frozen, { run, output, found }: Printed): Found[] {
  if (format === "wall") return [wall(run)];
  if (format === "regex") return byRegex(id, field, output);
  // A table may gain a remark that only its alignment explains, and its header may change its unit.
  const family = (name: string): string => (name === "columns" ? "table" : name);
  const kin = found.filter((each) => family(each.format) === family(format));
  const same = kin.filter((each) => each.field === field);
  if (same.length > 0 || family(format) !== "table") return same;
  return kin.filter((each) => withoutTitleUnit(each.field) === withoutTitleUnit(field));
}

function wall({ ms }: CommandResult): Found {
  const line = lineOf(prompt("reader#wall", { ms: Math.round(ms) }));
  return { format: "wall", field: "wall", reading: { value: ms, unit: "ms" }, line };
}

/** The count of problems that the chosen number is, however it was selected. */
function problemCountOf(chosen: Found, found: Found[]): string | undefined {
  const value = numberIn(chosen.reading);
  if (chosen.format === "metric" || value === undefined) return undefined;
  const isSame = ({ line, reading }: Found) => line.text.includes(chosen.line.text) && numberIn(reading) === value;
  const same = chosen.format === "count" ? [chosen] : found.filter(isSame);
  const counts = same.filter(({ format, field }) => format === "count" && problemIn(field));
  // In `2 problems (2 errors)`, the selection's own words say which.
  const problem = problemIn(chosen.field.replace(/\\\w/g, " "));
  return (counts.find(({ field }) => problemIn(field) === problem) ?? counts[0])?.field;
}

function frozenUnit(metric: Metric, found: Found): Pick<Frozen, "unit" | "unitPrinted"> {
  const { unit: own, implied } = quantityOf(metric, found);
  const unit = metric.unit ?? unitFor(metric.id, own ?? unitInName(found.field));
  // The user's `unit` overrules a header's, where they differ in kind.
  const isOverruled = own && implied && unit && convert(1, own, unit) === undefined;
  return { ...(unit && { unit }), ...(own && !isOverruled && { unitPrinted: true }) };
}

/** The unit in the id comes first: a target of 200 for `p95_ms` must not mean seconds because the baseline was slow. */
function unitFor(id: string, printed: string | undefined): string | undefined {
  const named = unitInName(id);
  if (!named || !printed) return named ?? printed;
  const ratio = convert(1, printed, named);
  // The `kb` in an id takes no side between 1000 and 1024.
  return ratio === undefined || Math.abs(ratio - 1) < 0.1 ? printed : named;
}

function valueIn(metric: Metric, frozen: Frozen, found: Found): number {
  const { value, unit, implied } = quantityOf(metric, found);
  if ((!unit || implied) && !frozen.unitPrinted) {
    const named = unitInName(frozen.field);
    return (named && frozen.unit ? convert(value, named, frozen.unit) : undefined) ?? value;
  }
  const from = multipleOf(unit);
  const to = multipleOf(frozen.unit);
  if (from && to) return Number(((value * from) / to).toPrecision(15));
  const converted = unit && frozen.unit ? convert(value, unit, frozen.unit) : undefined;
  if (converted !== undefined && Number.isFinite(converted)) return converted;
  const none = prompt("reader#no-unit");
  const line = showLine(found.line.text);
  throw new Unreadable("unit", { id: metric.id, line, from: unit ?? none, to: frozen.unit ?? none });
}

function quantityOf({ id }: Metric, { reading, line }: Found): Value {
  if (!("flaw" in reading)) return reading;
  throw new Unreadable("flawed", { id, line: showLine(line.text), why: prompt(`reader#${reading.flaw}`) });
}

/** The repeats of a field must agree, unless they are runs of one benchmark. Those give their median. */
function oneValue(id: string, repeats: Found[], read: (found: Found) => number): number {
  const [first] = repeats;
  const values = repeats.map(read);
  const other = repeats.find((_, index) => values[index] !== values[0]);
  if (!first || !other || areSamples(repeats)) return median(values);
  throw new Unreadable("conflict", { id, field: first.field, lines: showLines([first.line.text, other.line.text]) });
}

/** The tool says that it did not get through its input. */
const UNFINISHED = /errors prevented further checking|^!{1,99} (?:Interrupted|stopping after)/m;
/** The tool says that it had no input. */
const NO_INPUT =
  /\bno (?:\w+ )?(?:files|inputs|tests?) (?:were )?(?:found|ran)|\b(?:checked|in|ran) 0 (?:source )?(?:files|tests)|^ {0,9}0 passing|nothing to be done/im;
const CRASH = new RegExp(
  `${STACK_TRACE.source}|Segmentation fault|\\bKilled\\b|out of memory|(?:command|:) not found`,
  "m",
);
const TROUBLE =
  /(?<![\w./-])(?<!\b(?:no|0|without) )(?:\w*errors?|\w*exception|fatal|fail(?:ed|ing|ures?)|crash\w*|abort\w*|cannot|can't|could not|unable|no such|not found|invalid|denied|usage|skipp(?:ed|ing))\b(?![./]\w)/i;
/** An error that is about no line of the input. */
const FATAL = /^(?:\S{1,200}: )?(?:fatal|error)\b/im;
const SUCCESS =
  /\bsuccess|\bno (?:\w+ )?(?:issues|errors|problems|warnings|offenses|violations)\b|\b(?:passed|passing)\b|^OK\b|\bclean\b|\ball good\b|\b10\.00\/10/im;

/** Whether an output without the count `field` means that there is none left. A crash prints none either. */
function isClean(field: string, { run, output, found }: Printed): boolean {
  const { text, command, cut } = output;
  const problem = problemIn(field);
  const left = problemsIn(found);
  if (cut || UNFINISHED.test(text) || NO_INPUT.test(text)) return false;
  // A test runner always has something to say, and tests that pass may log anything.
  if (problem === "failed") {
    const isGreen = run.exitCode === 0 && SUCCESS.test(text) && !left.includes("failed");
    return isGreen && (!hidesStatus(command) || !(CRASH.test(text) || left.includes("error")));
  }
  if (CRASH.test(text)) return false;
  // Errors can hide warnings, but warnings hide no errors.
  if (left.length > 0) return problem === "error" && areOnlyWarnings(found) && !FATAL.test(text);
  if (run.exitCode !== 0) return false;
  const isSilent = text.trim() === "";
  if (!hidesStatus(command)) return SUCCESS.test(text) || !TROUBLE.test(text);
  return isSilent ? !/(?<!\|)\|(?!\|)|\/dev\/null/.test(command) : SUCCESS.test(text) && !TROUBLE.test(text);
}

/** Whether a checker got to its end, whatever it found. `allowed` are the metric's `exit_codes`. */
function hasFinished({ run: { exitCode }, output, found }: Printed, allowed?: number[]): boolean {
  if (exitCode === undefined || UNFINISHED.test(output.text) || NO_INPUT.test(output.text)) return false;
  if (exitCode === 0) return true;
  if (allowed ? !allowed.includes(exitCode) : exitCode >= 126) return false;
  if (problemsIn(found).includes("failed")) return true;
  if (CRASH.test(output.text)) return false;
  return problemsIn(found).length > 0 || (output.text.trim() !== "" && !TROUBLE.test(output.text));
}

function problemsIn(found: Found[]): string[] {
  const counts = found.filter(({ format, reading }) => format === "count" && numberIn(reading) !== 0);
  return counts.flatMap(({ field }) => problemIn(field) ?? []);
}

function areOnlyWarnings(found: Found[]): boolean {
  const countOf = (name: string) => found.find(({ format, field }) => format === "count" && field === name)?.reading;
  const [warnings, all] = [countOf("warnings"), countOf("problems")].map((it) => it && numberIn(it));
  return problemsIn(found).every((kind) => kind === "warning" || (kind === "problem" && all === warnings));
}

function showOutput(output: Output): string {
  return output.cut ? `${prompt("reader#cut")}\n${showEnd(output)}` : showEnd(output);
}

function showEnd({ text }: Output): string {
  const lines = text.split("\n").filter((line) => line.trim());
  if (lines.length === 0) return prompt("reader#silent");
  return prompt("reader#end", { lines: showLines(lines.slice(-MAX_SHOWN_LINES)) });
}
