// The user's own index. If it lagged behind a commit of ours, their next commit would undo ours. So it is brought up to
// date first: whenever we are stopped, the worst that is left is work that is staged.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../errors.ts";
import { type Git, GitError, ignoreGitRefusal, joinWithNul, storeGit, userGit } from "../../snapshots/git.ts";
import { takeListedName } from "../../snapshots/names.ts";
import { blobId, describeBlobs, EMPTY_TREE, parseChanges } from "../../snapshots/objects.ts";
import { type Change, pathsOf, type StoreLocation } from "../../snapshots/snapshots.ts";

/** An editor's `git status` holds the lock for a moment. */
const LOCK_WAITS_MS = [20, 100, 400, 1500];

export async function listStaged(git: Git): Promise<Change[]> {
  return parseChanges(await git.fields(["diff-index", "-z", "--cached", "--ita-invisible-in-index", "HEAD", "--"]));
}

/**
 * Stages for the user what `ours` is about to commit. A staged version of theirs gives way only if a snapshot holds
 * it. Resolves to the function that takes this back.
 */
export async function stageAhead({ root, gitDir }: StoreLocation, ours: Git): Promise<() => Promise<void>> {
  const theirs = userGit(root);
  const [staged, coming, entries, tree] = await Promise.all([
    listStaged(theirs),
    listStaged(ours),
    theirs.fields(["ls-files", "-z", "--stage"]),
    ours.text(["write-tree"]),
  ]);
  const names = new Set(pathsOf(coming));
  const ids = new Map<string, string>();
  for (const { path, after } of staged)
    if (after && names.has(path)) ids.set(path, await findStoreId(theirs, after.blob));
  const saved = await describeBlobs(storeGit(gitDir), [...ids.values()]);
  for (const [name, id] of ids) if (!saved.has(id)) names.delete(name);
  await resetInIndex(root, tree, [...names]);

  const removals = [...names].map((name) => `0 ${"0".repeat(tree.length)}\t${name}`);
  const earlier = entries.filter((entry) => names.has(takeListedName(entry)));
  return () => writeIndex(root, ["update-index", "-z", "--index-info"], [...removals, ...earlier]);
}

/** The id that a blob of the user's repo would have in our store, which uses SHA-1 even where the repo uses SHA-256. */
async function findStoreId(theirs: Git, blob: string): Promise<string> {
  if (blob.length === EMPTY_TREE.length) return blob;
  const bytes = await theirs.bytes(["cat-file", "blob", blob]).catch(ignoreGitRefusal);
  return bytes ? blobId(bytes) : blob;
}

/** Gives these names the entries that they have in `tree`. */
export async function resetInIndex(root: string, tree: string, names: string[]): Promise<void> {
  const reset = ["--literal-pathspecs", "reset", "--quiet", tree, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (names.length) await writeIndex(root, reset, names);
}

async function writeIndex(root: string, args: string[], input: string[]): Promise<void> {
  for (const wait of [...LOCK_WAITS_MS, undefined]) {
    try {
      await userGit(root).bytes(args, { input: joinWithNul(input) });
      return;
    } catch (error) {
      const lock = error instanceof GitError && /'(.*index\.lock)': File exists/.exec(error.message)?.[1];
      if (!lock) throw error;
      if (!wait) throw new UserError(`git's index is locked. If no git is running here, delete ${lock}.`);
      await sleep(wait);
    }
  }
}
