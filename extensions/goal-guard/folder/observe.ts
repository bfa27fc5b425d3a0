// Takes a snapshot, gives each change its author, and carries what is not the run's into the trees that we compare with.

import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../collections.ts";
import { identifyFile, readIfFile, tryLstat } from "../files.ts";
import { breaches } from "../goal/path-policy.ts";
import type { Author, EventOf, Trees } from "../ledger/events.ts";
import { buildRunPolicy, type RunState } from "../ledger/state.ts";
import type { LiveRun } from "../live-run.ts";
import { mayBeAlive } from "../process/jobs.ts";
import { MAX_STORED_BYTES } from "../snapshots/disk.ts";
import { type Change, pathsOf, type Rename, type Tree } from "../snapshots/snapshots.ts";
import { formatList } from "../text/format.ts";
import { attribute, mayBeTheRunsChange } from "./authorship.ts";
import type { FolderContext } from "./folder.ts";
import { restoreWiggumFolder } from "./home/goal-file.ts";
import { updateKept } from "./kept/keep.ts";
import { findWorktree } from "./left-behind.ts";

type Edit = Pick<Change, "path" | "after">;
type Authored = EventOf<"changed">["paths"];

const CARRIED = ["start", "untouched", "reference", "baseline", "incumbent", "milestone"] as const;

/**
 * `reopened` is for the first look after a pause or a crash, when nobody knows how long we were away. A `glance` is for
 * the moment before the worker writes: a change that it misses counts as the worker's, and so is judged.
 */
export async function observe(context: FolderContext, { reopened = false, glance = false } = {}): Promise<void> {
  const { state, folder, snapshots } = context;
  restoreWiggumFolder(context);
  // Before the snapshot, which then holds all that a job that has ended ever wrote.
  const jobs = await mayHaveJobs(state);
  await updateKept(context, mayBeTheRunsChange(state, reopened));
  const last = state.trees;
  const now = await (glance && jobs === state.hasJobs ? folder.tracker.snapshotIfChanged() : folder.tracker.snapshot());
  if (now === last.now) {
    if (state.writing || jobs !== state.hasJobs)
      context.record({ type: "changed", trees: last, paths: {}, byproducts: [], shared: [], contested: [], jobs });
    return;
  }

  const [changes, ours] = await Promise.all([
    snapshots.changes(last.now, now),
    mapChangesSince(context, last.reference),
  ]);
  const writing = addOtherNames(context, changes);
  const findAuthor = attribute({
    state,
    writing,
    isReopened: reopened,
    overwritten: await findOverwritten(context, now, reopened),
    included: new Set(folder.tracker.included()),
    existed: ({ path, before }) => (ours.get(path) ?? { before }).before !== undefined,
    isInWorktree: (path) => findWorktree(folder.cwd, path) !== undefined,
    isText: (path) => isTextFile(join(folder.cwd, path)),
  });
  const { byproduct = [], ...authored } = Object.fromEntries(groupBy(changes, findAuthor));
  const { user = [], unknown = [] } = authored;
  const policy = buildRunPolicy(state);
  const renames = await findRenamedWork(context, user, ours, now);
  const shared = user.filter(({ path }) => ours.has(path) || renames.some(({ to }) => to === path));
  const unkept = shared.length ? await mapChangesSince(context, last.incumbent) : ours;
  const isUnkept = (path: string): boolean => unkept.has(renames.find(({ to }) => to === path)?.from ?? path);
  const contested = shared.filter(({ path }) => isUnkept(path) || !policy.inScope(path) || policy.protects(path));
  context.record({
    type: "changed",
    trees: { ...(await carryIntoTrees(context, user, renames, byproduct)), now },
    paths: Object.fromEntries(Object.entries(authored).map(([author, list]) => [author, pathsOf(list)])),
    byproducts: pathsOf(byproduct),
    shared: pathsOf([...shared, ...unknown]),
    contested: pathsOf([...contested, ...unknown]),
    renames: renames.length ? renames : undefined,
    jobs,
  });

  const touched = pathsOf(user.filter((change) => breaches(policy, change)));
  if (touched.length && reopened && !writing) {
    context.observer.warn(
      `Protected files changed while the run was halted, and are taken as yours: ${formatList(touched)}`,
    );
  } else if (touched.length) {
    const reason =
      `A protected file changed while the worker was not writing: ${formatList(touched)}. ` +
      "If the change is yours, /goal resume accepts it. If not, undo it first.";
    context.control.halt({ outcome: "paused", reason });
  }
}

function isTextFile(file: string): boolean {
  return (tryLstat(file)?.size ?? 0) <= MAX_STORED_BYTES && readIfFile(file)?.includes(0) === false;
}

/** Only a tool that names no file can start a job, so nothing is looked for until one has run. */
async function mayHaveJobs({ id, hasJobs, writing }: RunState): Promise<boolean> {
  return (hasJobs || (writing?.by === "worker" && !writing.paths)) && mayBeAlive(id);
}

/** The files with the run's work in them that the user has renamed. The work goes with the file. */
async function findRenamedWork(
  { state, snapshots }: FolderContext,
  user: Change[],
  ours: Map<string, Change>,
  now: Tree,
): Promise<Rename[]> {
  const removed = pathsOf(user.filter(({ path, after }) => !after && ours.has(path)));
  if (removed.length === 0) return [];
  const added = new Set(pathsOf(user));
  return (await snapshots.renames(state.trees.now, now)).filter(
    ({ from, to }) => removed.includes(from) && added.has(to),
  );
}

/** The worker's tool may have named a file otherwise than a snapshot does. */
function addOtherNames({ state: { writing }, folder }: FolderContext, changes: Change[]): RunState["writing"] {
  if (writing?.by !== "worker" || !writing.paths) return writing;
  const identity = (path: string): string | undefined => identifyFile(resolve(folder.cwd, path));
  const written = new Set(writing.paths.flatMap((path) => identity(path) ?? []));
  return {
    ...writing,
    paths: [...writing.paths, ...pathsOf(changes).filter((path) => written.has(identity(path) ?? ""))],
  };
}

/** Runs a task with every change that it makes put down to this author, or only the changes of this move. */
export async function writingAs<T>(
  context: FolderContext,
  by: Author,
  task: () => Promise<T>,
  move?: { paths: string[]; to: Tree },
): Promise<T> {
  context.record({ type: "writing", by, ...move });
  try {
    return await task();
  } finally {
    await observe(context);
  }
}

/** Lets these paths stand as they are, as the user's word. They stay in the evidence. */
export async function concede(context: FolderContext, paths: string[]): Promise<void> {
  const trees = { ...context.state.trees };
  for (const name of ["reference", "incumbent"] as const) {
    const differing = await mapChangesSince(context, trees[name]);
    const conceded = paths.flatMap((path) => differing.get(path) ?? []);
    trees[name] = await context.snapshots.overlay(trees[name], conceded);
  }
  recordChange(context, trees, { user: paths, guard: paths });
}

/** Makes an edit in each tree that the run holds. */
export async function editTrees(
  context: FolderContext,
  editsTo: (tree: Tree) => Promise<Edit[]> | Edit[],
): Promise<void> {
  const { snapshots, state } = context;
  const trees = { ...state.trees };
  for (const [name, tree] of Object.entries(state.trees) as [keyof Trees, Tree][]) {
    const edits = await editsTo(tree);
    if (edits.length) trees[name] = await snapshots.overlay(tree, edits);
  }
  if (!isDeepStrictEqual(trees, state.trees)) recordChange(context, trees, {});
}

/** Records a change that brings no by-products, and that nobody contests. */
export function recordChange({ record }: LiveRun, trees: Trees, paths: Authored, shared: string[] = []): void {
  record({ type: "changed", trees, paths, byproducts: [], shared, contested: [] });
}

async function findOverwritten(context: FolderContext, now: Tree, reopened: boolean): Promise<Set<string>> {
  const { snapshots, state } = context;
  const { writing } = state;
  if (!writing?.to) return new Set();
  if (reopened && !(await snapshots.has(writing.to))) return new Set(writing.paths);
  const differing = await snapshots.changes(writing.to, now);
  return new Set(pathsOf(differing.filter(({ before, after }) => before?.blob !== after?.blob)));
}

async function mapChangesSince({ snapshots, state }: FolderContext, tree: Tree): Promise<Map<string, Change>> {
  return new Map((await snapshots.changes(tree, state.trees.now)).map((change) => [change.path, change]));
}

/** A user's change goes into each tree that had the version it replaced. A rename or a by-product goes into all. */
async function carryIntoTrees(
  context: FolderContext,
  user: Change[],
  renames: Rename[],
  byproducts: Change[],
): Promise<Trees> {
  const trees = { ...context.state.trees };
  if (user.length + byproducts.length === 0) return trees;
  const done = new Map<Tree, Tree>();
  for (const name of CARRIED) {
    const tree = trees[name];
    if (!tree) continue;
    if (!done.has(tree)) {
      const differing = await mapChangesSince(context, tree);
      const moved = renames
        .filter(({ from }) => differing.has(from))
        .flatMap(({ from, to }) => [{ path: from }, { path: to, after: differing.get(from)?.before }]);
      const isPlain = ({ path }: Change): boolean => !differing.has(path) && !pathsOf(moved).includes(path);
      done.set(tree, await context.snapshots.overlay(tree, [...user.filter(isPlain), ...moved, ...byproducts]));
    }
    trees[name] = done.get(tree) ?? tree;
  }
  return trees;
}
