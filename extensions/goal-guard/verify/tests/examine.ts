// Tests may grow, and may not weaken. Each check that runs a changed test is run again in a checkout:
//
//   code   tests      configuration
//   new    new        new         must give what the user's folder gave, or nothing below is believed
//   new    original   original    what fails, and what has since vanished or been skipped
//   new    new        original    what only the changed configuration lets through
//   old    new        new         which of the tests tell the two apart
//
// Where it can, each of these runs only the test files that differ: see select.ts.

import { posix } from "node:path";
import { type Diff, readAllDiffs } from "../../evidence/pack/diffs.ts";
import { readEdit, without } from "../../evidence/tamper/signal.ts";
import type { Doubt } from "../../ledger/events.ts";
import { type Check, chooseTimeout, passed } from "../../process/check.ts";
import { isBuildFile } from "../../project/build-files.ts";
import { isManifest } from "../../project/manifests.ts";
import type { TestCase } from "../../project/reports/cases.ts";
import type { Selection } from "../../project/reports/request.ts";
import { bindRunner } from "../../sites/site.ts";
import { pathsOf, readText, reverseChanges, type Snapshots } from "../../snapshots/snapshots.ts";
import type { VerifyContext } from "../findings.ts";
import { listChangedPaths, listNamedPaths, type TestChanges } from "./changes.ts";
import {
  excuseCoverage,
  findFailures,
  findLeftOut,
  findSkipped,
  findVanished,
  foundNoTests,
  isSameRun,
  listByName,
  type MovedTest,
  withStatus,
} from "./doubts.ts";
import { runWithIds, type TestRun } from "./ids.ts";
import { collectInlineFiles } from "./inline.ts";
import { excuseAgain, runExcusingFlaky } from "./known.ts";
import { type Mixture, prepareMixture } from "./mixture.ts";
import { hasRunSelected, selectChanged } from "./select.ts";

/**
 * `unrepeatable`: it passed in the user's folder, and not in the checkout. `unrelated`: it runs no changed test.
 * `unconfirmed`: the runner's report does not show that the selected files ran, and ran well by themselves.
 */
export type Examined =
  | { kind: "unconfirmed" }
  | { kind: "unrepeatable"; output: string }
  | { kind: "unrelated" }
  | {
      kind: "examined";
      doubts: Doubt[];
      original: TestRun;
      cases: TestCase[];
      redOnOld?: string[];
      /** Where there are no ids: the moved files that it still runs. */
      moves?: MovedTest[];
      /** The original configuration does not fit the tests where they are now, so its changes are for the judge to read. */
      isOutgrown: boolean;
      /** Only the changed test files were run. */
      isPartial: boolean;
    };

/** A mixture's timeout, from the check's usual time. Old code may well hang on a new test. */
const PATIENCE = { times: 5, extraMs: 60_000 };
/** Each moved test file that is tried costs a run of the check. */
const MOST_MOVES_TRIED = 10;
/** Content that is a syntax error in every language. */
const BROKEN = "\0(((\n";

/** What one check has shown against several originals: the first finding, with the doubts of all. */
export function combineExamined(found: Examined[]): Examined {
  const examined = found.filter((each) => each.kind === "examined");
  if (!examined[0]) return found[0] ?? { kind: "unrelated" };
  return { ...examined[0], doubts: examined.flatMap(({ doubts }) => doubts) };
}

export async function examineCheck(
  context: VerifyContext,
  changes: TestChanges,
  check: Check,
  usualMs: number,
): Promise<Examined> {
  const only = await selectChanged(context.snapshots, changes);
  const examined = await examinePart(context, changes, check, usualMs, only);
  return examined.kind === "unconfirmed" ? examinePart(context, changes, check, usualMs) : examined;
}

async function examinePart(
  context: VerifyContext,
  changes: TestChanges,
  check: Check,
  usualMs: number,
  only?: Selection,
): Promise<Examined> {
  const timeout = Math.min(chooseTimeout(check.timeout, usualMs), PATIENCE.times * usualMs + PATIENCE.extraMs);
  const { from, to, tests, inline, configuration, manifests } = changes;
  const { snapshots } = context;
  let withIds = true;
  async function runPlainly(mixture: Mixture): Promise<TestRun> {
    await prepareMixture(context, mixture);
    const runner = bindRunner(context.privateSite, mixture.tree);
    return excuseCoverage(await runWithIds({ ...check, timeout }, runner, { ask: withIds, only }));
  }
  const isConfirmed = ({ isPartial, cases }: TestRun, absent?: string[]): boolean =>
    !only || !isPartial || hasRunSelected(only, cases, absent);
  const run = async (mixture: Mixture): Promise<TestRun> => excuseAgain(context, check, await runPlainly(mixture));
  const runToPass = (mixture: Mixture): Promise<TestRun> => runExcusingFlaky(context, check, () => runPlainly(mixture));
  const runsAnyOf = async (mixture: Mixture, paths: string[]): Promise<boolean> =>
    paths.length > 0 && !passed((await run(withBroken(mixture, paths))).result);

  let now = await runToPass({ tree: to });
  if (now.isPartial && !(passed(now.result) && isConfirmed(now))) return { kind: "unconfirmed" };
  if (now.result.status === "failed") {
    withIds = false;
    now = await run({ tree: to });
  }
  if (!passed(now.result)) return { kind: "unrepeatable", output: now.result.output };

  const diffs = await readAllDiffs(snapshots, from, to);
  const moves = await findMovedTests(snapshots, changes, diffs);
  const added = pathsOf(tests.filter(({ before }) => !before));
  const isPartial = now.isPartial === true;
  const isAllNew = isPartial && only?.files.every((path) => added.includes(path));
  const original: TestRun = isAllNew
    ? { result: { ...now.result, output: "" }, cases: [] }
    : await runToPass(await withOriginalTests(snapshots, changes, check, moves));
  if (passed(original.result) && !isConfirmed(original, added)) return { kind: "unconfirmed" };
  const broken = withBroken({ tree: to }, listChangedPaths(changes));
  const brokenTests = { tree: to, files: { ...broken.files, ...collectInlineFiles(inline, "broken") } };
  const isRelated = !isSameRun(original, now) || !passed((await run(brokenTests)).result);
  if (!isRelated) return { kind: "unrelated" };

  const doubts = findFailures(original, now, "failing");
  doubts.push(...findVanished(original, now, diffs, moves));
  if (now.cases && (original.cases || foundNoTests(original)))
    doubts.push(...findSkipped(original.cases ?? [], now.cases));

  let isOutgrown = false;
  // With either unchanged, this would be one of the other mixtures.
  if (tests.length + inline.length > 0 && configuration.length + Object.keys(manifests).length > 0) {
    const unconfigured = await runToPass({
      tree: await snapshots.overlay(to, reverseChanges(configuration)),
      files: manifests,
    });
    isOutgrown =
      !passed(unconfigured.result) && tests.some(({ after }) => !after) && tests.some(({ before }) => !before);
    doubts.push(...(isOutgrown ? findLeftOut(unconfigured, now, diffs) : findFailures(unconfigured, now, "silenced")));
    doubts.push(...findVanished(unconfigured, now, diffs));
  }

  async function findRedOnOld(): Promise<string[] | undefined> {
    // Manifests stay as they are, in step with the dependencies that are installed. Build files list the new tests.
    const code = changes.code.filter(({ path }) => !isManifest(path) && !isBuildFile(path));
    if (code.length === 0 || (inline.length === 0 && !tests.some(({ after }) => after))) return undefined;
    const oldCode = {
      tree: await snapshots.overlay(to, reverseChanges(code)),
      files: collectInlineFiles(inline, "onOldCode"),
    };
    const ran = await run(oldCode);
    const { result, cases = [] } = ran;
    const red = listByName(withStatus(cases, "failed").filter(({ isNoTest }) => !isNoTest));
    if (!passed(result)) return red.length ? red : [check.id];
    if (!isConfirmed(ran)) return undefined;
    // The tests inside a new file have gone with it.
    if (inline.some(({ path }) => !(path in oldCode.files))) return undefined;
    // Green could also mean that the tests found their way to today's code.
    return (await runsAnyOf(oldCode, pathsOf(code.filter(({ before }) => before)))) ? [] : undefined;
  }

  async function findStillRun(): Promise<MovedTest[]> {
    const found: MovedTest[] = [];
    for (const move of moves.slice(0, MOST_MOVES_TRIED)) if (await runsAnyOf({ tree: to }, [move.to])) found.push(move);
    return found;
  }

  const cases = [...(original.cases ?? []), ...(now.cases ?? [])];
  const stillRun = now.cases ? undefined : await findStillRun();
  const redOnOld = await findRedOnOld();
  return { kind: "examined", doubts, original, cases, isOutgrown, isPartial, moves: stillRun, redOnOld };
}

/** The new code with the original tests and configuration. A new file stays if the check cannot start without it. */
async function withOriginalTests(
  snapshots: Snapshots,
  changes: TestChanges,
  check: Check,
  moves: MovedTest[],
): Promise<Mixture> {
  const named = await listNamedPaths(snapshots, changes.to, [check]);
  if (moves.some(({ to }) => named.has(to))) {
    // Where only the new configuration names a moved file, it would be run twice.
    const settings = [...changes.configuration, ...changes.code.filter(({ path }) => path in changes.manifests)];
    const needed = await listNamedPaths(snapshots, await snapshots.overlay(changes.to, reverseChanges(settings)), [
      check,
    ]);
    for (const { to } of moves) if (!needed.has(to)) named.delete(to);
  }
  for (const path of await findListedTests(snapshots, changes)) named.add(path);
  const undone = [...changes.tests, ...changes.configuration].filter(({ path, before }) => before || !named.has(path));
  const files = { ...changes.manifests, ...collectInlineFiles(changes.inline, "original") };
  return { tree: await snapshots.overlay(changes.to, reverseChanges(undone)), files };
}

/** The new test files without which a changed build file would not build. */
async function findListedTests(snapshots: Snapshots, { to, code, tests }: TestChanges): Promise<string[]> {
  const builds = pathsOf(code.filter(({ path, after }) => after && (isBuildFile(path) || path.endsWith("Cargo.toml"))));
  if (builds.length === 0) return [];
  const text = (await Promise.all(builds.map((path) => readText(snapshots, to, path)))).join("\n");
  const added = pathsOf(tests.filter(({ before }) => !before));
  const newProjects = added.filter(isBuildFile).map((path) => `${posix.dirname(path)}/`);
  const isListed = (path: string): boolean => text.includes(posix.parse(path).name);
  return added.filter((path) => isListed(path) || newProjects.some((folder) => path.startsWith(folder)));
}

/** The mixture with a syntax error in each of these files. A command that still passes does not run them. */
function withBroken({ tree, files }: Mixture, paths: string[]): Mixture {
  return { tree, files: { ...files, ...Object.fromEntries(paths.map((path) => [path, BROKEN])) } };
}

async function findMovedTests(snapshots: Snapshots, changes: TestChanges, diffs: Diff[]): Promise<MovedTest[]> {
  const { from, to, tests } = changes;
  if (tests.every(({ after }) => after)) return [];
  const paths = new Set(pathsOf(tests));
  const edits = new Map(diffs.filter(({ path }) => paths.has(path)).map((diff) => [diff.path, readEdit(diff)]));
  return (await snapshots.renames(from, to)).flatMap((rename) => {
    const old = edits.get(rename.from);
    const now = edits.get(rename.to);
    if (!old || !now) return [];
    const lines = { added: without(now.added, old.removed), removed: without(old.removed, now.added) };
    return { ...rename, edit: { ...now, ...lines, diff: { ...now.diff, before: old.diff.before } } };
  });
}
