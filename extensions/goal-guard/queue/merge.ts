// Merges an isolated run's work with the user's present tree, as git would, in the run's own store.

import { UserError } from "../errors.ts";
import type { Folder } from "../folder/folder.ts";
import { writeGoalFile } from "../folder/home/goal-file.ts";
import { listWithheld } from "../folder/ignored.ts";
import { observe } from "../folder/observe.ts";
import { readHead } from "../folder/repo/log.ts";
import type { Trees } from "../ledger/events.ts";
import { goalOf, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { isPlainLog } from "../project/file-kinds.ts";
import { listRunsPaths } from "../run/commit.ts";
import type { Context } from "../run/context.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { readSealedText } from "../run/start.ts";
import { moveForGood } from "../run/undo.ts";
import { startAgainFrom } from "../sites/branch.ts";
import { MAX_STORED_BYTES } from "../snapshots/disk.ts";
import { mergeTrees, takeBlobs } from "../snapshots/merge.ts";
import { listParentFolders } from "../snapshots/names.ts";
import { EMPTY_TREE, sameEntry } from "../snapshots/objects.ts";
import { type Change, type Entry, pathsOf, type Reader, reverseChanges, type Tree } from "../snapshots/snapshots.ts";
import type { SharedStore } from "../snapshots/store.ts";
import { asData } from "../text/escape.ts";
import { formatList } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";

export interface Merge {
  /** The run's trees, as they would be had it begun on the user's tree: `untouched` is that tree, and `now` the merge. */
  trees: Trees;
  /** The paths of the work, also those that the user's tree has already. */
  paths: string[];
  /** Each has conflict markers, or else one side's version. */
  conflicts: string[];
  /** What the run has changed and does not land: untracked files that may hold secrets, and logs that the user writes too. */
  leftOut: string[];
}

/** A paused run in the user's folder must keep the ignore rules that it began with. */
export const snapshotUsersFolder = ({ cwd, tracker }: Folder): Promise<Tree> =>
  findUnfinishedRun(cwd) ? tracker.snapshot() : tracker.begin();

/** `snapshot` is in the `users` store. The work is the change in `proved`. No file is touched. */
export async function mergeWithUser(
  context: Context,
  users: SharedStore,
  snapshot: Tree,
  proved: Trees,
): Promise<Merge> {
  const { folder, snapshots } = context;
  const changed = await snapshots.changes(proved.untouched, proved.now);
  const began = await listEntries(snapshots, proved.untouched);
  const theirs = await listEntries(users, snapshot);
  const isMovedByUser = (path: string): boolean => !sameEntry(began.get(path), theirs.get(path));

  const deliverable = new Set(await listRunsPaths(context, proved));
  const work = changed.filter(({ path }) => deliverable.has(path));
  await refuseUnlandable(snapshots, users, work);

  const withheld = listWithheld(snapshots.location).filter((path) => pathsOf(changed).includes(path));
  const included = [...folder.tracker.included(), ...users.included()];
  const unshared = new Set([ANSWER_PATH, ...withheld, ...included, ...context.state.paths.untouchedByproducts]);
  const moved = [...new Set([...began.keys(), ...theirs.keys()])]
    .filter((path) => !unshared.has(path) && isMovedByUser(path))
    .map((path) => ({ path, after: theirs.get(path) }));
  const taken = await takeBlobs(snapshots, users, moved);
  const base = await snapshots.overlay(proved.now, reverseChanges(work));
  const present = await snapshots.overlay(base, taken);
  const merge = await mergeTrees(snapshots.location, { base, user: present, goal: proved.now });
  // Where both sides have written a log, the user's stands.
  const logs = merge.conflicts.filter(isPlainLog);
  const usersLogs = logs.map((path) => ({ path, after: theirs.get(path) }));
  const merged = await snapshots.overlay(merge.tree, usersLogs);

  // The merge has not seen the user's files that no store holds, so the work must keep clear of them.
  const written = pathsOf(await snapshots.changes(present, merged));
  const touched = new Set(written.flatMap((path) => [path, ...listParentFolders(path)]));
  const unseen = pathsOf(moved.filter((change) => touched.has(change.path) && !taken.includes(change)));

  // An answer is the run's own, and so stays in its diff.
  const untouched = await snapshots.overlay(
    present,
    reverseChanges(changed.filter(({ path }) => path === ANSWER_PATH)),
  );
  const carry = async (tree: Tree): Promise<Tree> =>
    snapshots.overlay(untouched, await snapshots.changes(proved.untouched, tree));
  const start = await carry(proved.start);
  const reference = await carry(proved.reference);
  return {
    trees: { now: merged, untouched, start, reference, baseline: await carry(proved.baseline), incumbent: reference },
    paths: [...new Set([...pathsOf(work), ...written])].filter((path) => !logs.includes(path)).sort(),
    conflicts: [...merge.conflicts.filter((path) => !logs.includes(path)), ...unseen],
    leftOut: [...withheld, ...logs],
  };
}

async function listEntries(store: Reader, tree: Tree): Promise<Map<string, Entry | undefined>> {
  return new Map((await store.changes(EMPTY_TREE, tree)).map(({ path, after }) => [path, after]));
}

async function refuseUnlandable(store: Reader, users: SharedStore, work: Change[]): Promise<void> {
  const written = work.flatMap(({ path, after }) => (after ? { path, blob: after.blob } : []));
  const sizes = await store.sizes(written.map(({ blob }) => blob));
  const big = written.filter((_, at) => (sizes[at] ?? 0) > MAX_STORED_BYTES);
  if (big.length)
    throw new UserError(
      `These files are too big for us to land: ${formatList(pathsOf(big))}. Merge the run's branch with git.`,
    );
  const ignored = await users.ignoredAtStart(pathsOf(work));
  if (ignored.length)
    throw new UserError(
      `You now ignore files that the run wrote: ${formatList(ignored)}. Take them out of .gitignore, or merge its branch with git.`,
    );
}

export const isHalfMerged = ({ halt, rebased }: RunState): boolean => halt?.cause === "merging" && !rebased;

interface Rebase {
  users: SharedStore;
  /** In that store: the user's tree, with the goals that this one builds on. */
  onto: Tree;
  /** Where its branch begins from now on. */
  commit: string | undefined;
  /** Why it could not land. */
  obstacle: string;
  /** The user has not asked for this, so it gets no new allowance. */
  keepsBudget: boolean;
}

/** A run that could not land goes on from another tree, with the conflicts marked. */
export async function rebaseRun(
  context: Context,
  { users, onto, commit, obstacle, keepsBudget }: Rebase,
): Promise<void> {
  const { state, folder, snapshots, record } = context;
  await observe(context, { reopened: true });
  // After a crash half-way, the files are no guide to what the work was.
  const old = (isHalfMerged(state) && state.treesAtHalt) || state.trees;
  const { trees, conflicts } = await mergeWithUser(context, users, onto, old);
  const proved = await readHead(folder.cwd);
  const directive = conflicts.length
    ? prompt("night#conflicts", { paths: formatList(conflicts), commit: proved?.commit ?? "" })
    : prompt("night#red", { obstacle: asData(obstacle) });

  // From here on it is no longer proved, whenever a crash may come.
  writeGoalFile(folder.cwd, readSealedText(folder.cwd, state, goalOf(state)));
  if (!isHalfMerged(state)) record({ type: "paused", reason: "It is being merged with your tree.", cause: "merging" });
  const { now } = state.trees;
  record({ type: "writing", by: "guard", paths: pathsOf(await snapshots.changes(now, trees.now)), to: trees.now });
  await moveForGood(context, now, trees.now);
  if (commit) await startAgainFrom(folder.cwd, commit);
  const paths = pathsOf(await snapshots.changes(trees.reference, trees.now));
  record({ type: "rebased", trees, paths, head: await readHead(folder.cwd), directive, keepsBudget });
}
