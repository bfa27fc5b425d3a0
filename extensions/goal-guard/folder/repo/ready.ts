// Refuses a repo that cannot take our commits, and says what the user must do about it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../errors.ts";
import { ignoreGitRefusal, isAtLeast, readVersion, userGit } from "../../snapshots/git.ts";
import { findRoot, isRepo } from "../../snapshots/tracked.ts";

/** How git marks an operation that is under way. A reftable repo keeps some of these as refs, with no file. */
const UNDER_WAY = [
  { mark: "MERGE_HEAD", operation: "merge" },
  { mark: "CHERRY_PICK_HEAD", operation: "cherry-pick", mayBeRef: true },
  { mark: "REVERT_HEAD", operation: "revert", mayBeRef: true },
  { mark: "rebase-merge", operation: "rebase" },
  { mark: "rebase-apply", operation: "rebase" },
];

/** The first git that has `merge-tree --write-tree`. */
const OLDEST_GIT = "2.38";

/** Resolves to the repo's root. `flag` is what has asked for commits. */
export async function requireCommittable(cwd: string, flag: string): Promise<string> {
  const root = await findRoot(cwd);
  const git = userGit(root);
  await requireGit(root);
  const works = async (...args: string[]): Promise<boolean> =>
    (await git.text(args).catch(ignoreGitRefusal)) !== undefined;
  if (!isRepo(root))
    throw new UserError(`${flag} needs a git repo, and this folder is in none. Run git init, and commit.`);
  if (!(await works("rev-parse", "--verify", "HEAD")))
    throw new UserError(`${flag} needs a commit to start from, and this repo has none. Make one first.`);
  if (!(await works("var", "GIT_AUTHOR_IDENT")) || !(await works("var", "GIT_COMMITTER_IDENT")))
    throw new UserError(
      `${flag} makes commits, and git has no identity. Set user.name and user.email with git config.`,
    );
  await refuseUnderWay(root);
  return root;
}

export async function refuseUnderWay(root: string): Promise<void> {
  const git = userGit(root);
  const gitDir = await git.text(["rev-parse", "--absolute-git-dir"]);
  const hasReftable = existsSync(join(gitDir, "reftable"));
  const isRef = (mark: string): Promise<unknown> =>
    git.text(["rev-parse", "--verify", "--quiet", mark]).catch(ignoreGitRefusal);
  for (const { mark, operation, mayBeRef } of UNDER_WAY) {
    if (existsSync(join(gitDir, mark)) || (hasReftable && mayBeRef && (await isRef(mark))))
      throw new UserError(`A ${operation} is in progress here. Finish it, or run git ${operation} --abort.`);
  }
}

/** Refuses a git that is too old, and resolves to its version. */
export async function requireGit(cwd: string): Promise<string> {
  const version = await readVersion(userGit(cwd));
  if (isAtLeast(version, OLDEST_GIT)) return version;
  throw new UserError(`git ${version} is too old. Install git ${OLDEST_GIT} or later.`);
}
