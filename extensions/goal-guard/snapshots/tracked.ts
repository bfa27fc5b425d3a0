// Asks the user's repo where it begins and what it tracks.

import { realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UserError } from "../errors.ts";
import { readTextFile, stampFile, tryLstat } from "../files.ts";
import { findRepoAround } from "../paths.ts";
import { GitError, ignoreGitRefusal, userGit } from "./git.ts";
import { fileAt, isOurs, takeListedName } from "./names.ts";

export const SUBMODULE_MODE = "160000";
/** About 1,000 files. */
const LARGE_INDEX_BYTES = 100_000;

export interface Tracked {
  /** Submodules' files included. */
  names: Set<string>;
  /** Tracked, but left off the disk by a sparse checkout. */
  sparse: Set<string>;
  isCurrent(): boolean;
}

/** The top of the repo. A folder that is in none, or that its repo wholly ignores, is its own root. */
export async function findRoot(cwd: string): Promise<string> {
  const git = userGit(cwd);
  try {
    const root = await realpath(resolve(cwd, await git.text(["rev-parse", "--show-cdup"])));
    if (root === cwd) return root;
    return (await git.text(["check-ignore", "."], { allow: [1] })) ? cwd : root;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.message.includes("not a git repository")) return cwd;
    throw new UserError(`git cannot read the repo at ${cwd}. Fix that and try again. It says: ${error.message}`);
  }
}

export function isRepo(dir: string): boolean {
  return tryLstat(join(dir, ".git")) !== undefined;
}

/** Whether a snapshot takes long enough here for a user to feel it. */
export function isLargeRepo(dir: string): boolean {
  const repo = findRepoAround(dir);
  return repo !== undefined && (tryLstat(join(repo.gitDir, "index"))?.size ?? 0) >= LARGE_INDEX_BYTES;
}

/** Where the repo at `dir` keeps one of its own files. Linked worktrees share all of these but the index. */
export function locateGitFile(
  dir: string,
  file: "index" | "objects" | "info/exclude" | "logs/refs/stash" | "reftable/tables.list",
): string | undefined {
  const gitDir = isRepo(dir) ? findRepoAround(dir)?.gitDir : undefined;
  if (!gitDir) return undefined;
  const common = file === "index" ? undefined : readTextFile(join(gitDir, "commondir"))?.trimEnd();
  return resolve(gitDir, common ?? "", file);
}

export async function readTracked(root: string): Promise<Tracked> {
  const names = new Set<string>();
  const sparse = new Set<string>();
  const stamps = new Map<string, string>();

  async function visit(prefix: string): Promise<void> {
    const dir = join(root, prefix);
    const index = locateGitFile(dir, "index");
    const watched = index ?? join(dir, ".git");
    stamps.set(watched, stampFile(watched));
    if (!index) return;
    for (const line of (await userGit(dir).fields(["ls-files", "-z", "-t", "--stage"]).catch(ignoreGitRefusal)) ?? []) {
      const name = prefix + takeListedName(line);
      if (line.startsWith(SUBMODULE_MODE, 2)) await visit(`${name}/`);
      else if (line.startsWith("S") && !tryLstat(fileAt(root, name))) sparse.add(name);
      else if (!isOurs(name)) names.add(name);
    }
  }

  await visit("");
  return { names, sparse, isCurrent: () => [...stamps].every(([file, stamp]) => stampFile(file) === stamp) };
}
