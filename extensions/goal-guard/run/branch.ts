// What an isolated run's branch gets. The site holds more than the branch's base does: the user's uncommitted edits, their
// later commits, other goals' work. So the run's change is made to the base instead, and the result is tried by itself.

import type { FolderContext } from "../folder/folder.ts";
import { findInSubmodules } from "../folder/repo/commit.ts";
import { isStoredAs, readHead } from "../folder/repo/log.ts";
import type { RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { passed } from "../process/check.ts";
import { isPlainLog, isToolCache } from "../project/file-kinds.ts";
import { findHandedOver, isTainted, startAgainFrom } from "../sites/branch.ts";
import { expectSiteError } from "../sites/site.ts";
import { mergeAdjacent } from "../snapshots/lines.ts";
import { mergeTrees } from "../snapshots/merge.ts";
import { naming } from "../snapshots/names.ts";
import { type Change, filterChanges, pathsOf, type Tree } from "../snapshots/snapshots.ts";
import { listRepeatable, runInCopy } from "../verify/self-contained.ts";
import type { Context } from "./context.ts";

/** The run's work, as it would be on the commit `base`. */
export interface SeparatedWork {
  base: string;
  /** The paths to commit, and those of them that are committed otherwise than they are on disk. */
  paths: string[];
  versions: Change[];
  /** The run has changed lines that `base` does not have, so these files cannot be committed. */
  leftOff: string[];
  hasConflicts: boolean;
  /** Turns the tree that the run began on into that of `base`. */
  foreign: Change[];
}

/** To find which files a red branch lacks, the checks run at most this often, and no run begins after this long. */
const NARROWING = { runs: 8, ms: 120_000 };

export const findBase = ({ branched, started }: RunState): string => branched?.base ?? started.head?.commit ?? "HEAD";

/** `paths` are the run's, and `now` is the tree to commit. */
export async function separateWork(
  context: FolderContext,
  paths: string[],
  now: Tree,
  base: string,
): Promise<SeparatedWork> {
  const { state, folder, snapshots } = context;
  const { location } = snapshots;
  const { untouched } = state.trees;
  const foreign = await snapshots.changes(untouched, await folder.tracker.snapshotOfRef(base));
  const beneath: Change[] = [];
  for (const change of filterChanges(paths, foreign))
    if (!(await isStoredAs(location, change, base))) beneath.push(change);
  if (beneath.length === 0) return { base, paths, versions: [], leftOff: [], hasConflicts: false, foreign };

  const user = await snapshots.overlay(untouched, beneath);
  const { tree, conflicts } = await mergeTrees(location, { base: untouched, user, goal: now });
  const versions = filterChanges(paths, await snapshots.changes(now, tree)).filter(
    ({ path }) => !conflicts.includes(path),
  );
  const inModules = await findInSubmodules(location, conflicts);
  const leftOff: string[] = [];
  for (const { path, before, after } of filterChanges(conflicts, await snapshots.changes(untouched, now))) {
    // To delete a file commits nothing of the user's.
    if (!after || inModules.includes(path)) continue;
    const committed = beneath.find((change) => change.path === path)?.after;
    const blob = before && committed && (await mergeAdjacent(snapshots, before.blob, [committed.blob, after.blob]));
    if (blob) versions.push({ path, after: { ...after, blob } });
    else leftOff.push(path);
  }
  const own = paths.filter((path) => !leftOff.includes(path));
  return { base, paths: own, versions, leftOff, hasConflicts: conflicts.length > 0, foreign };
}

/** Undoes the worker's own commits if they hold a merge or a file of the user's. Their work stays, for our next commit. */
export async function dropTaintedCommits({ state, snapshots }: FolderContext, work: SeparatedWork): Promise<void> {
  const { location } = snapshots;
  const last = state.commits.at(-1)?.commit ?? work.base;
  const names = pathsOf(work.foreign).map(naming(location).nameOf);
  if (await isTainted(location.root, last, names)) await startAgainFrom(location.root, last);
}

/** Puts the site's HEAD where the next commit belongs. At the goal's end, it also records what the branch rests on. */
export async function prepareBranch(context: Context, paths: string[], isDone: boolean): Promise<SeparatedWork> {
  const { state, folder, record } = context;
  const { now } = state.trees;
  const present = findBase(state);
  const isBare = isDone && state.commits.length === 0 && (await readHead(folder.cwd))?.commit === present;
  const start = (isBare && state.started.head?.commit) || present;
  // What the user has committed since the hand-over, and not pushed, stays off the branch if the work can do without it.
  const handedOver = isBare && !state.started.request.pr && (await findHandedOver(folder.cwd, start));
  const early = handedOver && (await tryOnBase(context, paths, handedOver));
  const work = early || (await separateWork(context, paths, now, start));
  if (isDone) record({ type: "branched", base: work.base, restsOn: early ? [] : await findRestsOn(context, work) });
  if (work.base === present) await dropTaintedCommits(context, work);
  else await startAgainFrom(folder.cwd, work.base);
  return work;
}

/** The work on another base than its own, if git merges it there and commands show that it passes. */
export async function tryOnBase(context: Context, paths: string[], base: string): Promise<SeparatedWork | undefined> {
  const work = await separateWork(context, paths, context.state.trees.now, base);
  if (work.hasConflicts) return undefined;
  const gaps = await listGaps(context, work);
  return gaps.length === 0 || (hasCommands(context.state) && (await passesWith(context, gaps))) ? work : undefined;
}

const hasCommands = (state: RunState): boolean => listRepeatable(state).length + (state.goal?.metrics.length ?? 0) > 0;

/** The files that are left off the branch, and those without which it is red. */
async function findRestsOn(context: Context, work: SeparatedWork): Promise<string[]> {
  const gaps = await listGaps(context, work);
  if (gaps.length === 0 || !hasCommands(context.state) || (await passesWith(context, gaps))) return work.leftOff;

  const deadline = Date.now() + NARROWING.ms;
  const groups = [gaps];
  const harmless: Change[] = [];
  for (let runs = 0; runs < NARROWING.runs && Date.now() < deadline; ) {
    const group = groups.shift();
    if (!group) break;
    const middle = group.length >> 1;
    for (const half of middle ? [group.slice(0, middle), group.slice(middle)] : []) {
      runs++;
      if (await passesWith(context, [...harmless, ...half])) harmless.push(...half);
      else groups.push(half);
    }
  }
  return [...new Set([...work.leftOff, ...pathsOf(gaps.filter((gap) => !harmless.includes(gap)))])].sort();
}

/** Turns the proved tree into the branch's, but for what no check should turn on. */
async function listGaps({ state, folder }: Context, { paths, versions, foreign }: SeparatedWork): Promise<Change[]> {
  const skipped = new Set([ANSWER_PATH, ...paths, ...folder.tracker.included(), ...state.paths.untouchedByproducts]);
  return [...versions, ...foreign.filter(({ path }) => !skipped.has(path) && !isPlainLog(path) && !isToolCache(path))];
}

/** Whether the goal's commands pass on the proved tree with these changes. What cannot be run has not passed. */
function passesWith(context: Context, changes: Change[]): Promise<boolean> {
  const { state, snapshots, privateSite, observer, clock } = context;
  observer.enter("checking", "the branch by itself");
  // The goal is proved, and must not reach its time limit over this.
  return clock
    .without(async () => {
      const tree = await snapshots.overlay(state.trees.now, changes);
      await privateSite.prepare(tree);
      return (await runInCopy(context, listRepeatable(state), tree).finally(privateSite.release)).every(passed);
    })
    .catch((error) => !expectSiteError(error));
}
