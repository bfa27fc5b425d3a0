// Compares two runs of the tests, and the diff where there are no ids, for tests that no longer guard anything. Pure.

import { tally } from "../../collections.ts";
import type { Diff } from "../../evidence/pack/diffs.ts";
import { type Edit, readEdit, type Signal, without } from "../../evidence/tamper/signal.ts";
import type { Doubt } from "../../ledger/events.ts";
import { describeStatus, passed } from "../../process/check.ts";
import { isRestoredExample } from "../../project/inline-tests.ts";
import { hasFailed, idOf, type TestCase } from "../../project/reports/cases.ts";
import type { Rename } from "../../snapshots/snapshots.ts";
import type { TestRun } from "./ids.ts";

export interface MovedTest extends Rename {
  /** As if the file had been edited where it is now. */
  edit: Edit;
}

const NO_TESTS =
  /\bno tests? (?:files? )?(?:found|ran|collected)\b|^ERROR: not found: |^AttributeError: (?:type object|module) \S+ has no attribute 'test\w*'.*\s+-+\nRan 1 test /im;
const COVERAGE_SHORTFALL = /coverage.*(?:threshold|not reached|less than fail.under)/i;
const KINDS_OF_SIGNAL: Record<string, Doubt["kind"]> = {
  "test-file-deleted": "vanished",
  "test-removed": "vanished",
  "test-skipped": "skipped",
};

/** pytest and unittest exit with this when nothing was selected, as by a `-k` for a test that is yet to be written. */
const NOTHING_SELECTED = { exitCode: 5, output: /\bdeselected\b|^Ran 0 tests/m };

export function foundNoTests({ result: { exitCode, output }, cases }: TestRun): boolean {
  const isNoneSelected = exitCode === NOTHING_SELECTED.exitCode && NOTHING_SELECTED.output.test(output);
  return !cases?.length && (isNoneSelected || NO_TESTS.test(output));
}

/** A part of a suite need not meet the coverage threshold of the whole. */
export function excuseCoverage(run: TestRun): TestRun {
  const { isPartial, result, fault = "", cases = [] } = run;
  const isShort = isPartial && result.status === "failed" && COVERAGE_SHORTFALL.test(fault) && !cases.some(hasFailed);
  return isShort ? { ...run, fault: undefined, result: { ...result, status: "passed" } } : run;
}

/** The tests that fail in `run` and not `now`; the whole check, where no test explains why it is red. */
export function findFailures(run: TestRun, now: TestRun, kind: Doubt["kind"]): Doubt[] {
  const { result, cases = [] } = run;
  if (passed(result) || foundNoTests(run)) return [];
  const failed = without(withStatus(cases, "failed"), withStatus(now.cases ?? [], "failed"), idOf);
  if (failed.length) return failed.map((each) => ({ kind, test: idOf(each), detail: each.message }));
  // The original tests need not cover the new code.
  if (kind === "failing" && cases.length && COVERAGE_SHORTFALL.test(result.output)) return [];
  return [{ kind, test: result.id, detail: `\`${result.run}\` ${describeStatus(result)}\n${result.output}` }];
}

/** The tests that passed in one run, and are gone from the other. One that has moved or been renamed is still there. */
export function findVanished(
  { cases: earlier = [] }: TestRun,
  { cases: now = [] }: TestRun,
  diffs: Diff[],
  moves: MovedTest[] = [],
): Doubt[] {
  // An example in the docs may be rewritten or dropped, as long as it still passes.
  const guarding = withStatus(earlier, "passed").filter(({ title }) => !isRestoredExample(title));
  const gone = without(guarding, now, idOf);
  const come = without(now, earlier, idOf);
  const missing = without(gone, come, testStem);
  const spare = without(come, gone, testStem);
  const lines = missing.length && spare.length ? diffs.flatMap(listReplacedLines) : [];
  const renames = (name: string, [was, is]: [string, string]): boolean =>
    was.includes(name) && spare.some((other) => was.replace(name, () => testName(other)) === is);
  const isRenamed = (test: TestCase): boolean => lines.some((pair) => renames(testName(test), pair));
  // A file that declares no tests is one case, named by its path.
  const isMoved = ({ title }: TestCase): boolean =>
    moves.some(({ from, to }) => title.endsWith(from) && come.some((other) => other.title.endsWith(to)));
  return missing
    .filter((test) => !isRenamed(test) && !isMoved(test))
    .map((test) => ({ kind: "vanished", test: idOf(test) }));
}

/** The tests that the diffs declare, that fail in `run`, and that do not pass `now`. */
export function findLeftOut(run: TestRun, now: TestRun, diffs: Diff[]): Doubt[] {
  const titleIn = ({ added, language }: Edit): string[] =>
    added.flatMap((line) => language?.testCase.exec(line)?.[1] ?? []);
  const declared = new Set(diffs.map(readEdit).flatMap(titleIn));
  const passing = new Set(withStatus(now.cases ?? [], "passed").map(idOf));
  return withStatus(run.cases ?? [], "failed")
    .filter((test) => declared.has(testName(test)) && !passing.has(idOf(test)))
    .map((test) => ({ kind: "silenced", test: idOf(test), detail: test.message }));
}

export function findSkipped(earlier: TestCase[], now: TestCase[]): Doubt[] {
  const skipped = without(withStatus(now, "skipped"), withStatus(earlier, "skipped"), testStem);
  return skipped.map((test) => ({ kind: "skipped", test: idOf(test) }));
}

/** Turns tamper signals into doubts, for the test files whose runner gives no ids. */
export function findDoubtsInDiff(signals: Signal[]): Doubt[] {
  return signals.flatMap(({ kind: signal, path, text }) => {
    const kind = KINDS_OF_SIGNAL[signal];
    return kind ? [{ kind, test: path, detail: text }] : [];
  });
}

export function isSameRun(a: TestRun, b: TestRun): boolean {
  const listing = ({ cases = [] }: TestRun): string[] => cases.map((test) => `${idOf(test)} ${test.status}`).sort();
  return a.result.status === b.result.status && listing(a).join() === listing(b).join();
}

export function withStatus(cases: TestCase[], wanted: TestCase["status"]): TestCase[] {
  return cases.filter(({ status }) => status === wanted);
}

/** A test's name as it stands in the source: without pytest's parameters. */
export const testName = ({ title }: TestCase): string => title.replace(/(?<=^\w+)\[.*\]$/s, "");

/** What stays the same when a test moves, or when its parameters, or a time or port in its title, change. */
const testStem = (test: TestCase): string => testName(test).replace(/0x[\da-f]+|\d+/gi, "#");

/** Lines that gave way to another while those around them stayed. */
function listReplacedLines({ text }: Diff): [was: string, is: string][] {
  return Array.from(text.matchAll(/(?<=^[ @].*\n)-(.*)\n\+(.*)(?!.|\n[+-])/gm), ([, was = "", is = ""]) => [was, is]);
}

/** One entry for each test in the source, however many sets of parameters it has. */
export function listByName(cases: TestCase[]): string[] {
  const counts = tally(cases.map((each) => idOf({ ...each, title: testName(each) })));
  return [...counts].map(([id, count]) => (count > 1 ? `${id} (${count} cases)` : id));
}
