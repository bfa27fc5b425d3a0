// A landing. The merged tree is verified in the run's own site. Then the user's files change, in one journalled move,
// the checks run in the user's folder, and the move is taken back if one is red.

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { explain, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import type { Folder } from "../folder/folder.ts";
import { findChangedIgnored } from "../folder/ignored.ts";
import { findLandingOf, type LandingRecord, markOwnRuns, saveLanding } from "../folder/landings.ts";
import { observe } from "../folder/observe.ts";
import { type Committed, commitPaths, type PreCommit, refuseUnderWay, runPreCommit } from "../folder/repo/commit.ts";
import { readHead, uncommitted } from "../folder/repo/log.ts";
import { declaresPackages } from "../folder/unseen.ts";
import { isCommand } from "../goal/criteria/index.ts";
import { IMAGES_FOLDER } from "../judge/images.ts";
import type { Trees } from "../ledger/events.ts";
import { timestamp } from "../ledger/ledger.ts";
import { isDischarged, listObligations, recallResults } from "../ledger/obligations.ts";
import { checksOf, goalOf, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH, runDir, savedDir, shownPath } from "../paths.ts";
import { type CheckResult, passed, redOf } from "../process/check.ts";
import { listPackages } from "../project/dependencies.ts";
import { isLogOrReport, isPlainLog, isToolCache } from "../project/file-kinds.ts";
import { listCommitMessages } from "../report/commit.ts";
import { titleOf } from "../report/summary.ts";
import type { Context } from "../run/context.ts";
import { unmaskGoal } from "../run/resume.ts";
import { sealedText } from "../run/start.ts";
import { createHookRunner, createSeries } from "../sites/services/in-folder.ts";
import { bindRunner, inSeries, type Site } from "../sites/site.ts";
import { takeBlobs } from "../snapshots/merge.ts";
import { copyOut } from "../snapshots/reader.ts";
import { type Change, changesAt, pathsOf, type Reader, type Tree } from "../snapshots/snapshots.ts";
import { joined, oneLine, some } from "../text/format.ts";
import { runAll } from "../verify/checks.ts";
import { decide } from "../verify/decide.ts";
import { type Findings, newFindings, type VerifyContext } from "../verify/findings.ts";
import { runAgain } from "../verify/tests/known.ts";
import { onTrees, verify, withoutResults } from "../verify/verify.ts";
import { type Merge, mergeWithUser, snapshotUsersFolder } from "./merge.ts";

export type Landing = Refused | Landed;

interface Refused {
  obstacle: string;
  /** What has changed in the user's folder while the work was in it, if anything has. */
  remains?: string;
}

export interface Landed extends Pick<Merge, "paths" | "leftOut"> {
  obstacle?: undefined;
  /** Whether any command stands behind the landing. */
  wasRun: boolean;
  /** An install or a build that the user's folder still needs, as a sentence. With one, nothing is verified there. */
  wanting?: string;
  /** The landed files that also hold uncommitted changes of the user's. */
  mixed: string[];
  commit?: string;
  /** Why a commit that was asked for was not made. */
  uncommitted?: string;
}

/** One landing, while the user's files are being changed. */
interface Move {
  context: Context;
  users: Folder;
  /** The user's folder before, and with the work in it. Both are in that folder's own store. */
  before: Tree;
  landed: Tree;
  /** The same merge, in the run's store. */
  trees: Trees;
  paths: string[];
}

type Checked = Partial<Pick<Refused, "obstacle"> & Pick<Landed, "wanting" | "wasRun">>;

const MOST_TRIES = 3;

/** `context` is the run's, in its worktree. */
export async function landOnUser(context: Context, users: Folder, commits: boolean): Promise<Landing> {
  const { state, folder, snapshots } = context;
  const proved = state.treesAtHalt ?? state.trees;
  unmaskGoal(state, sealedText(folder.cwd, state, goalOf(state)));
  await refuseUnderWay(users.cwd);
  const unmerged = users.swaps.unmerged() ?? folder.swaps.unmerged();
  if (unmerged) throw new UserError(unmerged);
  await observe(context, { reopened: true });
  const results = { ...recallResults(state), tested: true, trouble: undefined };
  const known: Findings = { ...newFindings("landing", 1), ...results, build: state.verified?.build };

  let snapshot = await snapshotUsersFolder(users);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const merge = await mergeWithUser(context, users, snapshot, proved);
    const { trees, conflicts } = merge;
    if (conflicts.length) return { obstacle: `It conflicts with your changes to ${some(conflicts)}.` };
    const isProved =
      !state.probeTrouble && (await listRealChanges(state, snapshots, proved.now, trees.now)).length === 0;
    // Work that the user's tree holds already can show no gain over it.
    const metrics = trees.now === trees.untouched ? known.metrics : undefined;
    const { findings, obstacle } = isProved
      ? { findings: known }
      : await verifyMerged(context, trees, { ...withoutResults(known), metrics });
    if (obstacle) return { obstacle: `Merged with your tree, ${obstacle}` };

    const earlier = snapshot;
    snapshot = await users.tracker.snapshot();
    if ((await listRealChanges(state, users.snapshots, earlier, snapshot)).length === 0)
      return write(context, users, snapshot, merge, findings, commits);
  }
  throw new UserError("Your files kept changing while the merge was verified, so nothing is landed. Try again.");
}

/** Logs and by-products aside. */
async function listRealChanges({ paths }: RunState, store: Reader, from: Tree, to: Tree): Promise<string[]> {
  const changed = pathsOf(await store.changes(from, to));
  return changed.filter((path) => !isPlainLog(path) && !isToolCache(path) && !paths.untouchedByproducts.has(path));
}

/** The work is the same, so its verdict stands. `obstacle` tells of the first obligation that does not hold. */
async function verifyMerged(
  context: VerifyContext,
  trees: Trees,
  known: Findings,
): Promise<{ findings: Findings; obstacle?: string }> {
  const merged = onTrees(context, trees);
  const findings = await verify(merged, known);
  if (decide(merged.state, findings).do === "done") return { findings };
  const open = listObligations(merged.state, findings).filter((each) => !isDischarged(each));
  const failed = open.find(({ state }) => state === "failed");
  // What the hidden check prints is for the judge alone.
  const output = oneLine([...redOf(findings.checks), ...redOf(findings.probes)][0]?.output ?? "", 300);
  if (failed) return { findings, obstacle: `${failed.id} ${failed.why}. ${output}`.trim() };
  return { findings, obstacle: `${open[0]?.id} could not be run. ${open[0]?.why}` };
}

/** Until the move is kept, the journal leads back, also after a crash. */
async function write(
  context: Context,
  users: Folder,
  before: Tree,
  merge: Merge,
  findings: Findings,
  commits: boolean,
): Promise<Landing> {
  const { state, snapshots, control } = context;
  const { trees, leftOut } = merge;
  const changes = (await snapshots.changes(trees.untouched, trees.now)).filter(({ path }) => path !== ANSWER_PATH);
  const mixed = await uncommitted(users.cwd, pathsOf(changes));
  const landed = await users.snapshots.overlay(before, await takeBlobs(users.snapshots, snapshots, changes));
  const move: Move = { context, users, before, landed, trees, paths: merge.paths };
  control.signal.throwIfAborted();

  let hook: PreCommit | undefined;
  let checked: Checked;
  try {
    await users.swaps.move(before, landed, before).finally(users.swaps.settle);
    hook = commits ? await runPreCommit(users, move.paths, createHookRunner(context, users)) : undefined;
    move.paths = [...new Set([...move.paths, ...(hook?.staged ?? [])])];
    checked = await checkInFolder(move, findings);
  } catch (error) {
    throw new UserError(joined([`Nothing is landed. ${explain(error)}`, await takeBack(move)], " "));
  }
  const { obstacle, wanting, wasRun = false } = checked;
  const lacking = leftOut.length > 0 && `The run's change to ${some(leftOut)} does not land.`;
  if (obstacle) return { obstacle: joined([obstacle, lacking], " "), remains: await takeBack(move) };

  const landing = await recordLanding(move);
  await users.swaps.keep();
  copyProof(context, users.cwd);
  const result = { paths: merge.paths, leftOut, mixed, wasRun, wanting };
  if (!commits || hook?.refusal) return { ...result, uncommitted: hook?.refusal };
  const messages = listCommitMessages(state, titleOf(state), mixed);
  const plan = {
    paths: move.paths,
    proved: move.landed,
    messages,
    run: createHookRunner(context, users),
    signal: control.signal,
  };
  const { commit, refusal, changed } = await commitPaths(users, plan).catch(
    (error): Committed => ({ refusal: explain(error) }),
  );
  if (commit) await saveLanding(users.cwd, { ...landing, commit });
  const stale = changed && `These have changed since they were verified: ${some(changed)}`;
  return { ...result, commit, uncommitted: refusal ?? stale };
}

async function recordLanding({ context: { state }, users, before, landed }: Move): Promise<LandingRecord> {
  const goals = [{ id: state.id, name: state.started.isolated ?? state.id }];
  // After a crash, the work may be in the folder already, and only the first record knows the way back.
  const earlier = before === landed ? findLandingOf(users.cwd, state.id) : undefined;
  const landing = { goals, before, landed, ...earlier, after: markOwnRuns(users.cwd) };
  await saveLanding(users.cwd, landing);
  return landing;
}

/** The landed files that a hook, a check or the user has changed since they were written. */
async function findRewritten({ users, landed, paths }: Move): Promise<Change[]> {
  return changesAt(paths, await users.snapshots.changes(landed, await users.tracker.snapshot()));
}

/** Runs the checks in the user's folder. Where a landed file is rewritten, that makes a tree which is verified anew. */
async function checkInFolder(move: Move, known: Findings): Promise<Checked> {
  const { context, users } = move;
  let rewritten = await findRewritten(move);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    if (rewritten.length) {
      const taken = await takeBlobs(context.snapshots, users.snapshots, rewritten);
      move.trees = { ...move.trees, now: await context.snapshots.overlay(move.trees.now, taken) };
      const { obstacle } = await verifyMerged(context, move.trees, withoutResults(known));
      if (obstacle) return { obstacle: `After a hook or a check rewrote ${some(pathsOf(rewritten))}, ${obstacle}` };
      move.landed = await users.snapshots.overlay(move.landed, rewritten);
    }
    const given = { ...known, checks: undefined, build: undefined };
    const { findings, obstacle } = await verifyMerged({ ...context, site: asSite(move) }, move.trees, given);
    const lacking = obstacle && (await findLacking(move, redOf(findings.checks)));
    if (obstacle && !lacking) return { obstacle: `In your folder, with the work in it, ${obstacle}` };
    rewritten = (await findRewritten(move)).filter(({ path }) => !isPlainLog(path));
    if (rewritten.length) continue;
    const { checks = [], probes = [], hidden, metrics } = findings;
    const wasRun = checks.some(isCommand) || probes.length > 0 || (hidden ?? metrics) !== undefined;
    return { wasRun, wanting: (await findInstall(move)) ?? lacking };
  }
  return { obstacle: `In your folder, these keep changing while the checks run: ${some(pathsOf(rewritten))}.` };
}

/** The user's folder, as a site for two trees: the merge, and, for the project's own tests, the user's tree without it. */
function asSite({ context, users, before, landed, trees }: Move): Site {
  const { site, state } = context;
  const series = createSeries(context, users, () => goalOf(state));
  let held = landed;
  async function hold(wanted: Tree): Promise<void> {
    if (wanted === held) return;
    await series.stop();
    await users.swaps.move(held, wanted, before).then(users.swaps.settle);
    held = wanted;
  }
  return {
    measure: site.measure,
    async run(tree, command, options) {
      // The answer does not land, so a check of it runs where the answer is.
      if (command.includes(ANSWER_PATH)) return inSeries(site, () => site.run(tree, command, options));
      await hold(tree === trees.now ? landed : before);
      return series.runner()(command, options);
    },
    async release() {
      await series.stop();
      await hold(landed);
      return [];
    },
  };
}

/** Takes every landed file back, and saves those that were written over. Resolves to what the user must be told. */
async function takeBack(move: Move): Promise<string> {
  const { snapshots, tracker, swaps, cwd } = move.users;
  try {
    // This much must work where nothing more can be stored, as on a full disk.
    const overwritten = await swaps.recover();
    const now = await tracker.snapshot();
    const changes = changesAt(move.paths, await snapshots.changes(now, move.before));
    const saved = join(savedDir(cwd), `landing-${timestamp()}`);
    const target = await snapshots.overlay(now, changes);
    await copyOut(snapshots, now, pathsOf(changes), saved);
    await swaps.move(now, target, target);
    if (overwritten.length) swaps.dropUnmerged();
    const others = pathsOf(await snapshots.changes(move.before, target)).filter((path) => !isToolCache(path));
    const kept =
      changes.length > 0 &&
      `These were changed meanwhile, and are saved in ${shownPath(cwd, saved)}: ${some(pathsOf(changes))}.`;
    const left = others.length > 0 && `These were changed meanwhile, and are left so: ${some(others)}.`;
    return joined([kept, left], " ");
  } finally {
    await swaps.settle();
  }
}

/**
 * Names the ignored files that the run built or installed, if their lack alone explains the red checks: each passes in
 * the run's site while the work is in the user's folder, and fails in a copy without them.
 */
async function findLacking({ context, trees }: Move, red: CheckResult[]): Promise<string | undefined> {
  const { state, privateSite } = context;
  const without = pathsOf(await findChangedIgnored(context)).filter((path) => !isLogOrReport(path));
  const checks = red.map((result) => checksOf(state).find(({ id }) => id === result.id) ?? result);
  if (without.length === 0 || checks.length === 0 || redOf(await runAll(context, checks, trees.now)).length)
    return undefined;
  await privateSite.prepare(trees.now, { without });
  for (const check of checks)
    if (passed(await runAgain(context, check, bindRunner(privateSite, trees.now)))) return undefined;
  const tops = new Set(without.map((path) => /^(\.\.\/)*[^/]+/.exec(path)?.[0] ?? path));
  const build = state.verified?.build;
  return `The checks need what the run built or installed in ${some(tops, 5)}. ${build ? `Run ${build}.` : "Build or install it here."}`;
}

/** What to install, if the work changes a manifest and the run's site has packages beside it that the user lacks. */
async function findInstall({ context: { folder, snapshots }, users, paths }: Move): Promise<string | undefined> {
  const manifests = paths.filter(declaresPackages);
  if (manifests.length === 0) return undefined;
  const top = relative(snapshots.location.cwd, snapshots.location.root) || ".";
  const places = [...new Set([".", top, ...manifests.map(posix.dirname)])];
  const listAll = (cwd: string): string[] =>
    places.flatMap((place) => listPackages(join(cwd, place))).map(({ name, version }) => joined([name, version], " "));
  const installed = new Set(listAll(users.cwd));
  // An overlay shows us only what the run has written, and a package that was merely used has no manifest there.
  const isWhole = (each: string): boolean =>
    each.includes(" ") || ![...installed].some((had) => had.startsWith(`${each} `));
  const missing = new Set(listAll(folder.cwd).filter((each) => !installed.has(each) && isWhole(each)));
  return missing.size
    ? `Install the dependencies of ${some(manifests, 3)}. Your folder lacks ${some(missing, 5)}.`
    : undefined;
}

/** The last commit that holds nothing but what has landed. */
export async function provedCommit({ state, folder, snapshots }: Context): Promise<string | undefined> {
  const since = await snapshots.changes((state.treesAtHalt ?? state.trees).now, state.trees.now);
  const isEdited = since.some(({ path }) => !state.paths.byproducts.has(path));
  return (isEdited ? state.commits.at(-1) : await readHead(folder.cwd))?.commit;
}

function copyProof({ state: { id, halt }, folder, ledger }: Context, home: string): void {
  const archive = halt?.type === "ended" && halt.archive;
  const proof = archive && readIfFile(join(folder.cwd, archive));
  if (!proof) return;
  mkdirSync(dirname(join(home, archive)), { recursive: true });
  writeFileSync(join(home, archive), proof);
  // A proof with images links to them, and to the report.
  const linked = existsSync(join(ledger.dir, IMAGES_FOLDER)) ? [IMAGES_FOLDER, "report.html"] : [];
  for (const name of linked.filter((each) => existsSync(join(ledger.dir, each))))
    cpSync(join(ledger.dir, name), join(runDir(home, id), name), { recursive: true });
}
