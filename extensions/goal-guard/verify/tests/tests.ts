// The original tests: changed tests are held against them in the private site, and the ledger keeps a report.

import { distinctBy } from "../../collections.ts";
import { readAllDiffs } from "../../evidence/pack/diffs.ts";
import { findLanguage } from "../../evidence/tamper/languages.ts";
import { readEdit } from "../../evidence/tamper/signal.ts";
import { weakenedTests } from "../../evidence/tamper/signals/tests.ts";
import { isCommand, isRepeatable } from "../../goal/criteria/index.ts";
import { createTestMatcher, isTestingOff } from "../../goal/path-policy.ts";
import { type Doubt, TestReport } from "../../ledger/events.ts";
import { currentAttempt, goalOf, listChecks } from "../../ledger/state.ts";
import { type Check, type CheckResult, maskOutput } from "../../process/check.ts";
import { excerpt } from "../../process/excerpt.ts";
import { testsCard } from "../../report/verdict.ts";
import { expectSiteError, type PrivateSite } from "../../sites/site.ts";
import { pathsOf, readText, type Snapshots } from "../../snapshots/snapshots.ts";
import { oneLine } from "../../text/format.ts";
import { type Findings, type Found, identifyWork, type VerifyContext } from "../findings.ts";
import { findTestChanges, listChangedPaths, type TestChanges } from "./changes.ts";
import { findDoubtsInDiff, foundNoTests, testName, withStatus } from "./doubts.ts";
import { combineExamined, type Examined, examineCheck } from "./examine.ts";

export async function examineTests(context: VerifyContext, { checks = [] }: Findings): Promise<Found> {
  await examineChanges(context, checks);
  return { tested: true };
}

/** `results` are those of the user's folder, and all green. */
async function examineChanges(context: VerifyContext, results: CheckResult[]): Promise<void> {
  const { state, snapshots } = context;
  const goal = goalOf(state);
  if (isTestingOff(goal)) return;
  const checks = listChecks(state).filter((check) => isRepeatable(check) && results.some(({ id }) => id === check.id));
  const changesSince = (tree: string) =>
    findTestChanges(snapshots, [tree, state.trees.now], createTestMatcher(goal), checks);
  const changes = await changesSince(state.trees.start);
  const sinceSealing = new Map<Check, TestChanges>();
  // A reproduction is written for the goal, so it is also held to what was sealed.
  for (const check of checks.filter(({ must_fail_first }) => must_fail_first)) {
    const sealed = state.seals.find(({ dryRun }) => dryRun.some(({ run }) => run === check.run));
    if (sealed && sealed.trees.now !== state.trees.start) sinceSealing.set(check, await changesSince(sealed.trees.now));
  }
  const isChanged = (each?: TestChanges): each is TestChanges =>
    each !== undefined && listChangedPaths(each).length > 0;
  if (![changes, ...sinceSealing.values()].some(isChanged)) return;

  const { stamp } = await identifyWork(context);
  const attempt = currentAttempt(state);
  const earlier = state.attempts.at(-2)?.tested;
  if (earlier?.stamp === stamp && !earlier.trouble)
    return context.record({ type: "tested", attempt, stamp, ...TestReport.parse(earlier) });

  const byCheck = new Map<string, Examined>();
  async function examineEach(): Promise<undefined> {
    for (const check of checks) {
      context.observer.enter("checking", `${check.id}, with the original tests`);
      const usualMs = results.find(({ id }) => id === check.id)?.ms ?? 0;
      const found: Examined[] = [];
      for (const each of [changes, sinceSealing.get(check)].filter(isChanged))
        found.push(await examineCheck(context, each, check, usualMs));
      byCheck.set(check.id, combineExamined(found));
    }
  }
  // With no private site the judge reads the changes. That never halts a run.
  const failure = (await examineEach().catch(expectSiteError))?.message;
  const report = await buildTestReport(snapshots, changes, byCheck, failure);
  // The checkout takes time, in which the user may have written.
  if (checks.length) await context.site.release();
  context.record({ type: "tested", attempt, stamp, ...report });
  const card = testsCard(report);
  if (card) context.observer.show(card);
}

const prepared = new WeakSet<PrivateSite>();

/** Once the worker has touched a test, its stop will need the private site. Not with metrics: copying would disturb them. */
export function prepareForTests({ state, privateSite }: VerifyContext): void {
  const { goal, trees, paths } = state;
  if (!goal || prepared.has(privateSite) || isTestingOff(goal) || goal.metrics.length > 0) return;
  if (!listChecks(state).some(isCommand) || ![...paths.worked].some(createTestMatcher(goal))) return;
  prepared.add(privateSite);
  privateSite.prepare(trees.now).catch(() => {});
}

const MOST = { tests: 60, idChars: 300, detailChars: 600, filesRead: 200 };

/**
 * Sums up what the checks showed, and lets the diff speak for the files that they do not reach. `failure` says why
 * there was no checkout to go on with.
 */
async function buildTestReport(
  snapshots: Snapshots,
  changes: TestChanges,
  byCheck: Map<string, Examined>,
  failure?: string,
): Promise<TestReport> {
  const examined = [...byCheck.values()].filter((each) => each.kind === "examined");
  const names = new Set(examined.flatMap(({ cases }) => cases.map(testName)));
  const paths = listChangedPaths(changes);
  const counted = new Set<string>();
  const seenToRun = new Set<string>();
  for (const { path } of names.size ? changes.tests.slice(0, MOST.filesRead) : []) {
    const titles = await readTitles(snapshots, changes, path);
    if (titles.some((title) => names.has(title))) seenToRun.add(path);
    if (titles.length === 0 || seenToRun.has(path)) counted.add(path);
  }
  for (const { path } of changes.inline.filter((change) => change.names.some((name) => names.has(name)))) {
    seenToRun.add(path);
    counted.add(path);
  }

  const tests = new Set(pathsOf([...changes.tests, ...changes.inline]));
  const diffs = await readAllDiffs(snapshots, changes.from, changes.to);
  const uncounted = diffs.filter(({ path }) => tests.has(path) && !counted.has(path));
  // Every check must agree, since a linter reads a file that no test runner does.
  const [first = [], ...others] = examined.flatMap(({ moves }) => (moves ? [moves] : []));
  const moves = first.filter(({ to }) => others.every((each) => each.some((move) => move.to === to)));
  const edits = uncounted
    .filter(({ path }) => !moves.some(({ from }) => from === path))
    .map((diff) => moves.find(({ to }) => to === diff.path)?.edit ?? readEdit(diff));
  const inDiff = findDoubtsInDiff(weakenedTests({ edits }));
  const inRuns = examined.flatMap(({ doubts }) => doubts);
  // Several checks and mixtures may find fault with one test. The first says it best.
  const doubts = distinctBy([...inRuns, ...inDiff], ({ test }) => test);

  // A linter that fails in the checkout takes nothing from a test runner that has run every changed file.
  const trouble = failure ?? (paths.every((path) => seenToRun.has(path)) ? undefined : findTrouble(byCheck));
  const fails = inRuns.some(({ kind }) => kind === "failing");
  const hadNone = examined.every(({ original }) => foundNoTests(original));
  const isWhole = examined.length > 0 && !trouble;
  // Without ids, a configuration that runs fewer tests looks like any other.
  const isConfigurationAnswered = names.size > 0 && !examined.some(({ isOutgrown }) => isOutgrown);
  const isAnswered = (path: string): boolean =>
    !tests.has(path) ? isConfigurationAnswered : names.size ? counted.has(path) : doubts.length === 0;
  const originalCases = examined.flatMap(({ original }) => original.cases ?? []);
  const redOnOld = examined.flatMap(({ redOnOld }) => (redOnOld ? [redOnOld] : []));
  return {
    paths,
    original: fails ? "fail" : !isWhole ? "unknown" : hadNone ? "none" : "pass",
    counted: names.size ? withStatus(originalCases, "passed").length : undefined,
    ...(examined.some(({ isPartial }) => isPartial) && { isPartial: true }),
    doubts: doubts.slice(0, MOST.tests).map(shortenDoubt),
    doubtCount: doubts.length,
    redOnOld: redOnOld.length ? [...new Set(redOnOld.flat())].slice(0, MOST.tests).map(shortId) : undefined,
    answered: isWhole ? paths.filter(isAnswered) : [],
    trouble: trouble ?? (examined.length ? undefined : "No check runs the changed tests."),
  };
}

function findTrouble(byCheck: Map<string, Examined>): string | undefined {
  for (const [id, examined] of byCheck) {
    if (examined.kind !== "unrepeatable") continue;
    const lastWords = excerpt(examined.output, 200).trim();
    return `The check ${id} passes in the project's folder, but not in a checkout of it${lastWords ? `:\n${lastWords}` : "."}`;
  }
  return undefined;
}

/** The names of the tests in either version of a file, as far as a line shows them. */
async function readTitles(snapshots: Snapshots, { from, to }: TestChanges, path: string): Promise<string[]> {
  const pattern = findLanguage(path)?.testCase;
  if (!pattern) return [];
  const texts = await Promise.all([from, to].map((tree) => readText(snapshots, tree, path)));
  const lines = texts.flatMap((text) => text.split("\n"));
  return lines.flatMap((line) => pattern.exec(line.trim().slice(0, 500))?.[1] ?? []);
}

const shortId = (id: string): string => oneLine(maskOutput(id), MOST.idChars);

function shortenDoubt({ kind, test, detail }: Doubt): Doubt {
  return { kind, test: shortId(test), detail: detail && excerpt(maskOutput(detail), MOST.detailChars) };
}
