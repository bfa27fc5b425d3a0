// Brings an attempt's files back into the user's folder. The folder is saved first, under a number that can be restored
// in its turn, and a path that only the user has changed is never touched.

import { z } from "zod";
import { UserError } from "../errors.ts";
import { mayBeTheRunsChange } from "../folder/authorship.ts";
import { BroughtBack, bringBack, supplyStubs } from "../folder/kept/bring-back.ts";
import { stopKeeping, updateKept } from "../folder/kept/keep.ts";
import { observe, writingAs } from "../folder/observe.ts";
import { breaches } from "../goal/path-policy.ts";
import { Paths } from "../ledger/events.ts";
import { findAttempt, latestRun, requireFiles } from "../ledger/ledger.ts";
import { buildRunPolicy } from "../ledger/state.ts";
import { listBuilds } from "../metric/sample.ts";
import { CheckResult, listRed, type Runner } from "../process/check.ts";
import { type Change, pathsOf, type Tree } from "../snapshots/snapshots.ts";
import { MASK } from "../text/secrets.ts";
import { runEachOnce } from "../verify/checks.ts";
import type { Context } from "./context.ts";
import { isUnfinished } from "./resume.ts";
import { moveForGood, saveCopies } from "./undo.ts";

export const Restored = z.object({
  id: z.int(),
  saved: z.int().optional().describe("Restoring this number undoes the restore. Absent if nothing changed."),
  paths: Paths,
  shared: Paths.describe("Those that the user had changed too."),
  copies: z.string().optional().describe("The folder that holds the user's versions of them."),
  protected: Paths.describe("Left as sealed, because the run can be resumed."),
  failedBuilds: z.array(CheckResult),
  resumable: z.boolean(),
  lost: Paths.optional().describe("Left as they are, because the version to restore was too large to keep."),
  ignored: BroughtBack.optional().describe("After an undo: the ignored files, stash entries and git history."),
});
export type Restored = z.infer<typeof Restored>;

/** Saves are numbered from here, clear of any attempt. */
const FIRST_SAVE = 900_001;

/** These paths are to be as they are in this tree. */
interface RestorePlan {
  tree: Tree;
  paths: Set<string>;
}

/** Takes back all that the run has done in the folder: also to ignored files, the stash and the history. */
export async function undoRun(context: Context): Promise<Restored> {
  const restored = await restoreFiles(context, 0);
  await updateKept(context, mayBeTheRunsChange(context.state, true));
  const ignored = await bringBack(context);
  await stopKeeping(context, false);
  return { ...restored, ignored };
}

/** `id` is an attempt, a save, or 0 for the folder without the run. */
export async function restoreFiles(context: Context, id: number): Promise<Restored> {
  const { state, folder, snapshots } = context;
  const isLatest = latestRun(folder.cwd) === state.id;
  const resumable = isLatest && isUnfinished(state, folder.cwd);
  if (!(await snapshots.has(state.trees.now))) throw new UserError("The run's files are no longer in .wiggum/store.");
  // A run that may go on must know which changes were the user's before we add ours. One that was killed has
  // yet to take in its last writes.
  if (resumable || (isLatest && state.writing)) await observe(context, { reopened: true });
  if (context.control.ending) throw new UserError(context.control.ending.reason);
  const left = !resumable && state.restored?.resumable === false ? state.restored.left : state.trees.now;
  const plan = await planRestore(context, id, left);

  const present = await folder.tracker.snapshot();
  const protectedPaths = resumable ? await listProtectedChanges(context, plan) : new Set<string>();
  const differing = (await snapshots.changes(present, plan.tree)).filter(({ path }) => plan.paths.has(path));
  const allowed = differing.filter(({ path }) => !protectedPaths.has(path));
  const lost = await supplyStubs(context, allowed);
  const changes = allowed.filter(({ path }) => !lost.includes(path));
  const sealed = pathsOf(differing).filter((path) => protectedPaths.has(path));
  const untouched = { id, protected: sealed, lost, resumable };
  if (changes.length === 0) return { ...untouched, paths: [], shared: [], failedBuilds: [] };

  const shared = await listChangedByUser(context, changes, left, present);
  const copies = shared.length ? await saveCopies(context, present, shared) : undefined;
  const saved = (state.saves.at(-1)?.id ?? FIRST_SAVE - 1) + 1;
  context.control.signal.throwIfAborted();
  context.record({ type: "saved", id: saved, restoring: id, tree: present, paths: pathsOf(changes), shared });

  const to = await snapshots.overlay(present, changes);
  const move = (): Promise<string[]> => moveForGood(context, present, to);
  const paths = await (resumable ? writingAs(context, "guard", move, { paths: pathsOf(changes), to }) : move());
  const leftNow = resumable ? state.trees.now : await snapshots.overlay(left, changes);
  context.record({ type: "restored", attempt: id, left: leftNow, resumable });
  const failedBuilds = await rebuild(context, resumable);
  return { ...untouched, saved, paths, shared, copies, failedBuilds };
}

async function planRestore({ state, snapshots, ledger }: Context, id: number, left: Tree): Promise<RestorePlan> {
  const save = state.saves.find((candidate) => candidate.id === id);
  if (save) return { tree: save.tree, paths: new Set(save.paths) };
  const attempt = id === 0 ? undefined : findAttempt(ledger, id);
  if (attempt) await requireFiles(snapshots, attempt);

  const { untouched } = state.trees;
  const then = attempt ? await snapshots.changes(attempt.trees.untouched, attempt.trees.now) : [];
  const since = await snapshots.changes(untouched, left);
  const { user, worked, byproducts } = state.paths;
  const isRuns = (path: string): boolean => worked.has(path) || !(user.has(path) || byproducts.has(path));
  return {
    tree: await snapshots.overlay(untouched, then),
    paths: new Set(pathsOf([...then, ...since]).filter(isRuns)),
  };
}

/** The protected files that the plan would change. A resumed run would put them back, and blame the worker. */
async function listProtectedChanges({ state, snapshots }: Context, { tree }: RestorePlan): Promise<Set<string>> {
  const policy = buildRunPolicy(state);
  const changes = await snapshots.changes(state.trees.reference, tree);
  return new Set(pathsOf(changes.filter((change) => breaches(policy, change))));
}

async function listChangedByUser(context: Context, changes: Change[], left: Tree, present: Tree): Promise<string[]> {
  const { state, snapshots } = context;
  const theirs = new Set([
    ...state.paths.user,
    ...state.paths.shared,
    ...state.saves.flatMap(({ shared }) => shared),
    ...pathsOf(await snapshots.changes(left, present)),
  ]);
  // What the last restore wrote is an attempt's, for as long as it stands.
  const { restored } = state;
  const save = state.saves.at(-1);
  if (restored && restored.attempt === save?.restoring && restored.attempt < FIRST_SAVE) {
    const edited = new Set(pathsOf(await snapshots.changes(restored.left, present)));
    for (const path of save.paths) if (!edited.has(path)) theirs.delete(path);
  }
  return pathsOf(changes.filter(({ path, before }) => before && theirs.has(path)));
}

/** Resolves to the builds that failed. The files have moved by now, so a stop skips the build and no more. */
async function rebuild(context: Context, resumable: boolean): Promise<CheckResult[]> {
  const { goal } = context.state;
  const run = context.fences.runner(context.folder);
  const builds = listBuilds(goal?.metrics ?? []).filter((check) => !check.run.includes(MASK));
  if (!goal || builds.length === 0) return [];
  // A run that is over keeps no account of what changes in the folder.
  const site = resumable
    ? context.site
    : { ...context.site, run: (_: Tree, ...command: Parameters<Runner>) => run(...command), release: async () => [] };
  try {
    return listRed(await runEachOnce({ ...context, site }, builds));
  } catch (error) {
    if (context.control.signal.aborted) return [];
    throw error;
  }
}
