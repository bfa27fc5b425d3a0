// Whose outputs belong with which tree, and the files that a metric's command writes although nobody declared them.

import { join } from "node:path";
import { UserError } from "../errors.ts";
import { stampFile } from "../files.ts";
import type { FolderContext } from "../folder/folder.ts";
import { editTrees, writingAs } from "../folder/observe.ts";
import { findWritten, type Outputs, openOutputCopies } from "../folder/swap/outputs.ts";
import { findObjective, type Goal, listOutputGlobs } from "../goal/goal.ts";
import { buildPathPolicy } from "../goal/path-policy.ts";
import { createOutputTest, currentAttempt, isKept, type RunState } from "../ledger/state.ts";
import type { Ending } from "../live-run.ts";
import { shortenPath } from "../paths.ts";
import { isCode, isData, isDatabase, isExpectation, isTest } from "../project/file-kinds.ts";
import { createMatcher, listGlobBases } from "../project/globs.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { formatList } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { noteWrittenFromOutside } from "./private/layout.ts";

export const BASELINE = "baseline";
/** If a metric writes more files than this, they are taken for a build's, and none becomes an output. */
const MOST_FOUND = 50;
/** The file system's clock can trail ours. */
const CLOCK_SLACK_MS = 20;

/** Opens the copies of the metrics' outputs. Undefined for a goal that has no outputs. */
export function openOutputs(
  { state, snapshots }: FolderContext,
  goal = state.goal,
  paths = state.metrics.baselined?.outputs ?? [],
): Outputs | undefined {
  const set = { run: state.id, globs: listOutputGlobs(goal), paths };
  if (set.globs.length + set.paths.length === 0) return undefined;
  const { root, cwd } = snapshots.location;
  const outputs = openOutputCopies(snapshots.location, set);
  const places = [...listGlobBases(set.globs), ...paths].map((path) => join(cwd, path));
  async function put(owner: string, home?: string): Promise<boolean> {
    const hasChanged = await outputs.put(owner, home);
    if (hasChanged) noteWrittenFromOutside(root, places);
    return hasChanged;
  }
  return { ...outputs, put };
}

const attemptOwner = (attempt: number): string => `attempt-${attempt}`;

export function findOwner(state: RunState, tree: Tree): string {
  const { incumbent, baseline } = state.trees;
  const kept = state.attempts.findLast(isKept);
  if (tree === incumbent && kept) return attemptOwner(kept.id);
  if (tree === baseline) return BASELINE;
  return attemptOwner(tree === incumbent ? 0 : currentAttempt(state));
}

/** Work that has not been measured, or was not kept, has no outputs of its own. */
export function findOwnerOfFolder(state: RunState, outputs: Outputs): string {
  const own = findOwner(state, state.trees.now);
  return outputs.has(own) ? own : findOwner(state, state.trees.incumbent);
}

/** Deletes the outputs of attempts that were not kept, which nothing can need again. */
export async function dropUnkeptOutputs(context: FolderContext): Promise<void> {
  const kept = context.state.attempts.filter(isKept).map(({ id }) => id);
  await openOutputs(context)?.keepOnly([BASELINE, ...[0, ...kept].map(attemptOwner)]);
}

/** Gives the folder the outputs of the last kept tree. */
export async function putKeptOutputs(context: FolderContext): Promise<void> {
  const { state } = context;
  const outputs = openOutputs(context);
  if (!outputs) return;
  await dropUnkeptOutputs(context);
  await writingAs(context, "command", () => outputs.put(findOwner(state, state.trees.incumbent)));
}

/** Deletes the copies that an ended run no longer needs. Resolves to what the user must be told. */
export async function releaseOutputs(context: FolderContext, outcome: Ending["outcome"]): Promise<string | undefined> {
  const { state, folder } = context;
  const outputs = openOutputs(context);
  if (!outputs || outcome === "paused") return undefined;
  if (outcome === "done") await outputs.keepOnly([]);
  // The worker may have been stopped in the middle of a trial of its own.
  if (outcome === "stopped") await outputs.keepOnly([findOwner(state, state.trees.incumbent)]);
  const folders = outputs.saved().map((saved) => shortenPath(folder.cwd, saved));
  return folders.length ? `Earlier versions of the metric's outputs are in ${formatList(folders)}` : undefined;
}

/** No diff shows an output, and no rollback undoes one, so they are the same in every tree. */
export async function levelOutputs(context: FolderContext, goal: Goal): Promise<void> {
  const { state, snapshots } = context;
  const isOutput = createOutputTest(state, goal);
  await editTrees(context, async (tree) =>
    (await snapshots.changes(tree, state.trees.now)).filter(({ path }) => isOutput(path)),
  );
}

/** Work among the outputs would be undone unseen. Only the user may name generated code, or a protected file. */
export async function requireSoundOutputs(
  { state, snapshots }: FolderContext,
  goal: Goal,
  isDraft: boolean,
): Promise<void> {
  const globs = listOutputGlobs(goal);
  if (globs.length === 0) return;
  const { protects } = buildPathPolicy(goal);

  const isUnsound = (path: string): boolean =>
    isDraft ? isCode(path) || isTest(path) || protects(path) : isCode(path) && !globs.includes(path);
  const listings = await Promise.all([state.trees.start, state.trees.now].map((tree) => snapshots.list(tree)));
  const paths = [...new Set(listings.flat())].filter(createMatcher(globs)).filter(isUnsound);
  if (paths.length)
    throw new UserError(prompt(`draft#outputs-${isDraft ? "drafted" : "code"}`, { paths: formatList(paths) }));
}

export interface OutputSearch {
  afterRun(): Promise<void>;
  found(): Promise<string[]>;
}

/**
 * Watches the baseline's runs for files that every one of them writes. Those are outputs, unless swapping them could
 * do harm: a database may be open elsewhere, and a tool's state describes files that would not move with it.
 */
export function searchForOutputs({ state, folder, snapshots, observer }: FolderContext, goal: Goal): OutputSearch {
  const since = Date.now() - CLOCK_SLACK_MS;
  const readStamp = (path: string): string => stampFile(join(folder.cwd, path));
  let stamps: Map<string, string> | undefined;
  return {
    async afterRun() {
      const before = stamps;
      const paths = before ? [...before.keys()] : await findWritten(snapshots.location, since);
      stamps = new Map(
        paths.map((path) => [path, readStamp(path)] as const).filter(([path, now]) => before?.get(path) !== now),
      );
    },
    async found(): Promise<string[]> {
      const policy = buildPathPolicy(goal);
      const isOutput = createOutputTest(state, goal);
      const paths = [...(stamps?.keys() ?? [])].filter(
        (path) => isData(path) && !isExpectation(path) && !isOutput(path),
      );
      const ignored = new Set(await folder.tracker.ignoredAtStart(paths));
      // A file that the worker may edit could be one that the command only tidies.
      const isGenerated = (path: string): boolean =>
        ignored.has(path) ||
        state.paths.untouchedByproducts.has(path) ||
        !(policy.inScope(path) || state.paths.worked.has(path));
      const written = paths.filter(
        (path) => isGenerated(path) && (state.paths.untouchedByproducts.has(path) || !policy.protects(path)),
      );
      const found = written.length <= MOST_FOUND ? written.filter((path) => !isDatabase(path)) : [];
      const left = written.filter((path) => !found.includes(path));
      if (left.length && findObjective(goal)) {
        const advice = "Old and new code share them, unless the metric lists them under `outputs`.";
        observer.warnOnce("unlisted", `Every run of the metric writes these files: ${formatList(left, 5)}. ${advice}`);
      }
      return [...(state.metrics.baselined?.outputs ?? []), ...found];
    },
  };
}

/** Ignored data that both sides use and that has changed since the baseline. It can carry a gain over to the old code. */
export async function findSharedData({ state, folder }: FolderContext): Promise<string[]> {
  const isOutput = createOutputTest(state);
  const since = Date.parse(state.metrics.baselined?.at ?? state.started.at);
  const written = await findWritten(folder.snapshots.location, since);
  return folder.tracker.ignoredAtStart(written.filter((path) => isData(path) && !isOutput(path)));
}
