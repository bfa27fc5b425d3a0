// `known_failures`: a red check passes when every test that fails has failed on the old code too.
//
//   on the old code     now                        outcome
//   fails every time    fails                      excused
//   fails and passes    fails, and passes again    excused, as flaky
//   anything else       fails                      red

import { countUp, groupBy } from "../../collections.ts";
import { readAllDiffs } from "../../evidence/pack/diffs.ts";
import { traceCommand } from "../../evidence/trace.ts";
import type { OldRun } from "../../ledger/events.ts";
import type { RunState } from "../../ledger/state.ts";
import { type Check, type CheckResult, maskOutput, passed, type Runner, runCheck } from "../../process/check.ts";
import { excerpt } from "../../process/excerpt.ts";
import { bearsOnTests, pinsDependencies } from "../../project/file-kinds.ts";
import { hasFailed, idOf, type TestCase } from "../../project/reports/cases.ts";
import { bindRunner, expectSiteError, SiteError } from "../../sites/site.ts";
import type { Tree } from "../../snapshots/snapshots.ts";
import { formatList, joined, paragraphs, sha256 } from "../../text/format.ts";
import { prompt, type Values } from "../../text/prompts.ts";
import type { VerifyContext } from "../findings.ts";
import { findVanished } from "./doubts.ts";
import { runWithIds, type TestRun } from "./ids.ts";
import { prepareMixture } from "./mixture.ts";

/** More runs: of the new code for a test to pass once, and of the old code for it to fail once. */
const TRIES = { newCode: 2, oldCode: 5, oldCodeInAll: 20 };
const SHOWN = { tests: 5, chars: 500 };

/** One check, on one tree. */
interface CheckOnTree {
  context: VerifyContext;
  check: Check;
  tree: Tree;
  usualMs?: number;
}

export async function runExcusing(trial: CheckOnTree): Promise<CheckResult> {
  const { context, check, tree } = trial;
  const now = await runWithFallback(trial, bindRunner(context.site, tree));
  const old = await findOldRuns(trial);
  if (old.length === 0 && (await isAsAtStart(context, tree))) old.push(recordOld(trial, now));
  if (passed(now.result) || now.result.status === "pending") return now.result;

  const outcome = await weighFailures(trial, now, old).catch(expectSiteError);
  context.observer.enter(context.observer.phase().name, check.id);
  return outcome instanceof SiteError ? { ...now.result, untold: outcome.message } : outcome;
}

async function weighFailures(trial: CheckOnTree, now: TestRun, old: OldRun[]): Promise<CheckResult> {
  const { result } = now;
  const red = (why: string, values?: Values): CheckResult => ({
    ...result,
    output: paragraphs([prompt(`criteria#${why}`, values), result.output]),
  });
  const first = old[0] ?? (await runOld(trial, old));
  const failures = listFailures(now);
  const fault = now.fault ?? (await findCutOff(trial, now));
  const hasIds = first.status === "passed" || Object.keys({ ...first.passed, ...first.failed }).length > 0;
  const suspects = [...failures].filter(
    ([id, test]) => !test.isNoTest && !old.every(({ failed }) => Object.hasOwn(failed, id)),
  );

  const broken = hasIds ? await findBroken(trial, new Map(suspects), old) : [];
  if (broken.length > 0) {
    const details = broken.slice(0, SHOWN.tests).map(({ id, why }) => {
      const message = excerpt(maskOutput(failures.get(id)?.message ?? ""), SHOWN.chars).trim();
      return joined([prompt(`criteria#test-${why}`, { id }), message]);
    });
    const heading = prompt("criteria#new-failures", { ids: formatList(broken.map(({ id }) => id)) });
    const isExplained = !fault && broken.every(({ id }) => failures.get(id)?.message?.trim());
    return { ...result, output: paragraphs([heading, ...details, !isExplained && result.output]) };
  }
  if (fault && first.status === "passed") return result;
  const vanished = await findGone(trial, first, now);
  if (fault || !hasIds) {
    const why = fault ?? first.fault ?? "";
    const isWorse = vanished.length > 0 || (now.fault !== undefined && first.fault === undefined);
    const untold = isWorse ? undefined : `It fails at the start too, and ${why}.`;
    return { ...red("not-excused", { why }), untold };
  }
  if (vanished.length > 0) return red("tests-vanished", { ids: formatList(vanished) });
  const doubt = await doubtOldRuns(trial, failures, old);
  if (doubt) return { ...red("not-excused", { why: doubt }), untold: `It fails at the start too, but ${doubt}.` };

  const excused = [...failures.keys()].map((test) => ({ test, isFlaky: suspects.some(([id]) => id === test) }));
  return { ...result, status: "passed", excused, output: excerpt(result.output, SHOWN.chars) };
}

/** Our hooks must never be why a check is red, so a fault that is no test's is tried once without them. */
async function runWithFallback({ check, usualMs }: CheckOnTree, runner: Runner): Promise<TestRun> {
  const asked = await runWithIds(check, runner, { usualMs });
  if (asked.result.status !== "failed" || asked.cases?.some(hasFailed)) return asked;
  const plain = await runWithIds(check, runner, { usualMs, ask: false });
  // It may as well be flaky, so it must pass twice running.
  if (passed(plain.result)) return runWithIds(check, runner, { usualMs, ask: false });
  return plain.cases ? plain : asked;
}

/** The failed tests, keyed by an id that tells two failures of one name apart. */
function listFailures({ cases = [] }: TestRun): Map<string, TestCase> {
  const counts = new Map<string, number>();
  const entries = cases.filter(hasFailed).map((test) => {
    const id = fullId(test);
    const count = countUp(counts, id);
    return [count > 1 ? `${id} (${count})` : id, test] as const;
  });
  return new Map(entries);
}

const fullId = (test: TestCase): string => joined([test.file, idOf(test)], " › ");

/** A runner that no hook holds back ends the command, and whatever should follow it has not run. */
async function findCutOff({ context, check, tree }: CheckOnTree, { isCutOff }: TestRun): Promise<string | undefined> {
  if (!isCutOff) return undefined;
  const { programs } = await traceCommand(context.snapshots, tree, check.run);
  return programs > 1 ? prompt("criteria#several-commands") : undefined;
}

type Broken = { id: string; why: "new" | "broken" | "unsteady" };

/** `suspects` fail now, and do not always fail on the old code. */
async function findBroken(trial: CheckOnTree, suspects: Map<string, TestCase>, old: OldRun[]): Promise<Broken[]> {
  const hasFailedOnOld = (id: string): boolean => old.some(({ failed }) => Object.hasOwn(failed, id));
  const titles = new Map(Object.entries(old[0]?.passed ?? {}));
  const existed = ({ group, title }: TestCase): boolean => titles.get(group)?.includes(title) === true;
  const added = [...suspects].filter(([id, test]) => !existed(test) && !hasFailedOnOld(id)).map(([id]) => id);
  // The check is red whatever the others would do.
  const firstFailures = [...suspects.keys()].filter((id) => !hasFailedOnOld(id));
  if (added.length > 0) return firstFailures.map((id) => ({ id, why: added.includes(id) ? "new" : "broken" }));

  const failing = await findSteadyFailures(trial, suspects, () =>
    runWithFallback(trial, bindRunner(trial.context.site, trial.tree)),
  );
  if (failing.length > 0) return failing.map((id) => ({ id, why: "broken" }));
  return (await findSteadyOnOld(trial, [...suspects.keys()], old)).map((id) => ({ id, why: "unsteady" }));
}

/** The suspects that do not pass once in some more runs. */
async function findSteadyFailures(
  { context, check }: CheckOnTree,
  suspects: Map<string, TestCase>,
  rerun: () => Promise<TestRun>,
): Promise<string[]> {
  let failing = [...suspects];
  for (let count = 0; count < TRIES.newCode && failing.length > 0; count++) {
    context.observer.enter("checking", `${check.id}, again`);
    const again = await rerun();
    const failures = listFailures(again);
    const passing = new Set(again.cases?.filter(({ status }) => status === "passed").map(fullId));
    failing = failing.filter(([id, test]) => failures.has(id) || !passing.has(fullId(test)));
  }
  return failing.map(([id]) => id);
}

/** Runs the old code until each of these tests has failed there. Resolves to those that never do. */
async function findSteadyOnOld(trial: CheckOnTree, ids: string[], old: OldRun[]): Promise<string[]> {
  const steady = (): string[] => ids.filter((id) => !old.some(({ failed }) => Object.hasOwn(failed, id)));
  const most = Math.min(old.length + TRIES.oldCode, TRIES.oldCodeInAll);
  while (old.length < most && steady().length > 0) await runOld(trial, old);
  return steady();
}

/** The tests that passed at the start, and have not run now. */
async function findGone(
  { context: { snapshots, state }, tree }: CheckOnTree,
  first: OldRun,
  now: TestRun,
): Promise<string[]> {
  const cases = Object.entries(first.passed ?? {}).flatMap(([group, titles]) =>
    titles.map((title): TestCase => ({ group, title, status: "passed" })),
  );
  const earlier = { result: now.result, cases };
  if (findVanished(earlier, now, []).length === 0) return [];
  return findVanished(earlier, now, await readAllDiffs(snapshots, state.trees.start, tree)).map(({ test }) => test);
}

/** Whether the tests could not tell this tree from the start. */
async function isAsAtStart({ snapshots, state }: VerifyContext, tree: Tree): Promise<boolean> {
  const changes = await snapshots.changes(state.trees.start, tree);
  return changes.every(({ path }) => !bearsOnTests(path) || state.paths.untouchedByproducts.has(path));
}

/** The check's runs on the latest start that it was tried on. A test that differs between two starts is not flaky. */
function listLatestOldRuns({ oldRuns }: RunState, check: Check): OldRun[] {
  const runs = oldRuns.filter(({ run }) => run === check.run);
  return runs.slice(runs.findLastIndex(({ passed }) => passed));
}

/** The runs of the old code that still speak for the start, into which the user's changes are carried. */
async function findOldRuns({ context, check }: CheckOnTree): Promise<OldRun[]> {
  const runs = listLatestOldRuns(context.state, check);
  const tree = runs.at(-1)?.tree;
  const standing = tree && (await isAsAtStart(context, tree));
  return standing ? runs : [];
}

/** Until the goal is sealed, and in a site of the run's own, a swap disturbs nobody. */
const usesOwnSite = ({ state }: VerifyContext): boolean => !state.goal || state.started.isolated !== undefined;

/** Runs the check on `tree` where no swap can disturb the user. */
async function runUndisturbing(trial: CheckOnTree, tree: Tree): Promise<TestRun> {
  const { context } = trial;
  if (usesOwnSite(context)) return runWithFallback(trial, bindRunner(context.site, tree));
  await prepareMixture(context, { tree });
  return runWithFallback(trial, bindRunner(context.privateSite, tree));
}

/** Adds one more run of the old code to `old`. */
async function runOld(trial: CheckOnTree, old: OldRun[]): Promise<OldRun> {
  const { context, check } = trial;
  context.observer.enter("checking", `${check.id}, as it was at the start`);
  const added = recordOld(trial, await runUndisturbing(trial, context.state.trees.start), old.length === 0);
  old.push(added);
  return added;
}

function recordOld({ context: { state, record }, check }: CheckOnTree, ran: TestRun, isFirst = true): OldRun {
  const groups = groupBy(ran.cases?.filter(({ status }) => status === "passed") ?? [], ({ group }) => group);
  const titles = [...groups].map(([group, cases]) => [group, cases.map(({ title }) => title)]);
  const old: OldRun = {
    run: check.run,
    tree: state.trees.start,
    status: ran.result.status,
    fault: ran.fault,
    failed: Object.fromEntries([...listFailures(ran)].map(([id, test]) => [id, digestFailure(test)])),
    passed: isFirst ? Object.fromEntries(titles) : undefined,
    isLate: state.goal !== undefined,
  };
  record({ type: "tried_old", ...old });
  return old;
}

/** Digests the first lines of a failure's message, without paths and numbers. */
function digestFailure({ message = "" }: TestCase): string {
  const beginning = maskOutput(message).trim().split("\n", 3).join();
  return sha256(beginning.replace(/\S*[/\\]\S*|\d+/g, "")).slice(0, 8);
}

/**
 * Old code that is run after the work has begun has today's dependencies, and in a private site it may lack something
 * that the checks have. Resolves to why its failures may be of that kind.
 */
async function doubtOldRuns(
  trial: CheckOnTree,
  failures: Map<string, TestCase>,
  old: OldRun[],
): Promise<string | undefined> {
  const { context, check, tree } = trial;
  const { state, snapshots } = context;
  const early = state.oldRuns.filter(({ run, isLate }) => run === check.run && !isLate);
  const late = [...failures].filter(([id]) => !early.some(({ failed }) => Object.hasOwn(failed, id)));
  if (late.length === 0) return undefined;
  const lock = (await snapshots.changes(state.trees.start, tree)).find(({ path }) => pinsDependencies(path));
  if (lock) return prompt("criteria#dependencies-changed", { path: lock.path });

  const failedSo = (id: string, test?: TestCase): boolean =>
    test !== undefined && old.some(({ failed }) => failed[id] === digestFailure(test));
  const different = late.filter(([id, test]) => !failedSo(id, test)).map(([id]) => id);
  if (different.length === 0 || usesOwnSite(context)) return undefined;
  const there = listFailures(await runUndisturbing(trial, tree));
  const ofTheSite = different.filter((id) => failedSo(id, there.get(id)));
  return ofTheSite.length > 0 ? prompt("criteria#fails-in-any-checkout", { ids: formatList(ofTheSite) }) : undefined;
}

/** For a run elsewhere of a check that has passed: what was excused then, or is known to be flaky, is excused again. */
export function excuseAgain({ state }: Pick<VerifyContext, "state">, check: Check, ran: TestRun): TestRun {
  if (!check.known_failures || ran.result.status !== "failed") return ran;
  const old = listLatestOldRuns(state, check);
  const isFlaky = (id: string): boolean => new Set(old.map(({ failed }) => Object.hasOwn(failed, id))).size > 1;
  const excused = new Set(state.checks.get(check.id)?.excused?.map(({ test }) => test));
  const known = new Set([...listFailures(ran)].flatMap(([id, test]) => (excused.has(id) || isFlaky(id) ? test : [])));
  const cases = ran.cases?.map((test): TestCase => (known.has(test) ? { ...test, status: "excused" } : test));
  const isGreen = !ran.fault && known.size > 0 && !cases?.some(hasFailed);
  return { ...ran, cases, result: isGreen ? { ...ran.result, status: "passed" } : ran.result };
}

/** As `excuseAgain`, for a run that should pass. A test that has not been seen to be flaky gets the chance to show it. */
export async function runExcusingFlaky(
  context: VerifyContext,
  check: Check,
  run: () => Promise<TestRun>,
): Promise<TestRun> {
  const ran = await run();
  const excused = excuseAgain(context, check, ran);
  const suspects = listFailures(excused);
  if (!check.known_failures || ran.fault || suspects.size === 0) return excused;
  const trial = { context, check, tree: context.state.trees.now };
  const failing = await findSteadyFailures(trial, suspects, run);
  const unsteady = [...suspects.keys()].filter((id) => !failing.includes(id));
  await findSteadyOnOld(trial, unsteady, await findOldRuns(trial));
  return excuseAgain(context, check, ran);
}

/** Runs a check that has passed in its own site in another one. */
export async function runAgain(context: VerifyContext, check: Check, runner: Runner): Promise<CheckResult> {
  const usualMs = context.state.checks.get(check.id)?.ms;
  if (!check.known_failures) return runCheck(check, runner, { usualMs });
  const trial = { context, check, tree: context.state.trees.now, usualMs };
  return excuseAgain(context, check, await runWithFallback(trial, runner)).result;
}
