// What has happened in the user's git history. It only reads.

import type { Commit, Head } from "../../evidence/commits.ts";
import { ignoreGitRefusal, storeGit, userGit } from "../../snapshots/git.ts";
import { naming, takeListedName } from "../../snapshots/names.ts";
import { readBlobs, toLiteralPathspec } from "../../snapshots/objects.ts";
import { type Change, pathsOf, type StoreLocation } from "../../snapshots/snapshots.ts";
import { findInSubmodules } from "./commit.ts";

const MOST = { commits: 30, paths: 200 };

/** Undefined where there is no repo. */
export async function readHead(cwd: string): Promise<Head | undefined> {
  const git = userGit(cwd);
  const answer = await git.text(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).catch(ignoreGitRefusal);
  const [commit, ref = ""] = answer?.split("\n") ?? [];
  if (commit) return { branch: ref.replace(/^refs\/heads\/|^HEAD$/, ""), commit };
  // A branch with no commit yet has only its name.
  const branch = await git.text(["branch", "--show-current"]).catch(ignoreGitRefusal);
  return branch === undefined ? undefined : { branch };
}

/** Newest first. If git has dropped `start`, there are none to tell of. */
export async function listCommitsSince(cwd: string, start: Head): Promise<Commit[]> {
  const format = ["--format=%x00%h%x00%D%x00%B%x00", "--name-only", "--no-renames", "--no-show-signature"];
  const range = [`--max-count=${MOST.commits}`, "HEAD", ...(start.commit ? [`^${start.commit}`] : []), "--"];
  const log = await userGit(cwd)
    .text(["log", ...format, ...range], { config: ["core.quotePath=false"] })
    .catch(ignoreGitRefusal);
  const entries = log?.matchAll(/\0([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)/g) ?? [];
  return Array.from(entries, ([, id = "", refs = "", message = "", names = ""]) => {
    return { id, refs, message: message.trim(), paths: names.split("\n").filter(Boolean) };
  });
}

/** Those of these paths, or of their first few hundred, that differ from HEAD. */
export async function listUncommitted(cwd: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const status = ["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"];
  const entries = await userGit(cwd)
    .fields([...status, ...paths.slice(0, MOST.paths)])
    .catch(ignoreGitRefusal);
  return entries?.map((entry) => entry.slice("XY ".length)) ?? [];
}

/** Whether HEAD holds any of these changes. */
export async function isCommitted(cwd: string, changes: Change[]): Promise<boolean> {
  const written = changes.filter(({ after }) => after).slice(0, MOST.paths);
  if (written.length === 0) return false;
  const inHead = userGit(cwd).text(["ls-tree", "HEAD", "--", ...pathsOf(written)]);
  const listing = await inHead.catch(() => "");
  return written.some(({ after }) => after && listing.includes(after.blob));
}

/** Whether git stores the file, as it was before this change, just as `commit` has it. Line ends and filters allow that. */
export async function isStoredAs(
  location: StoreLocation,
  { path, before, after }: Change,
  commit: string,
): Promise<boolean> {
  if (!before || before.mode !== after?.mode) return false;
  const name = naming(location).nameOf(path);
  const held = await userGit(location.root)
    .text(["rev-parse", "--verify", `${commit}:${name}`])
    .catch(ignoreGitRefusal);
  return held !== undefined && held === (await hashAsGitWould(location, name, before.blob));
}

/** Git may store other bytes than the disk has, as it does for line endings. Nothing for a file too big for our store. */
async function hashAsGitWould(location: StoreLocation, name: string, blob: string): Promise<string | undefined> {
  const input = (await readBlobs(storeGit(location.gitDir), [blob]))[0]?.bytes;
  return input && userGit(location.root).text(["hash-object", "--stdin", `--path=${name}`], { input });
}

/** The paths where a change began from something that HEAD does not hold, unless a commit after `since` has taken it. */
export async function findMadeOnUncommitted(
  location: StoreLocation,
  changes: Change[],
  since: string,
): Promise<string[]> {
  return (await compareWithCommits(location, changes, since).catch(ignoreGitRefusal)) ?? [];
}

async function compareWithCommits(location: StoreLocation, changes: Change[], since: string): Promise<string[]> {
  const git = userGit(location.root);
  const { nameOf } = naming(location);
  const edits = changes.flatMap(({ path, before, after }) => (before && after ? { path, blob: before.blob } : []));
  const named = edits.slice(0, MOST.paths).map((edit) => ({ ...edit, name: nameOf(edit.path) }));
  if (named.length === 0) return [];
  async function listBlobs(commit: string): Promise<Map<string, string | undefined>> {
    const entries = await git.fields([
      "ls-tree",
      "-z",
      commit,
      "--",
      ...named.map(({ name }) => toLiteralPathspec(name)),
    ]);
    return new Map(entries.map((entry) => [takeListedName(entry), entry.split(/\s/)[2]]));
  }
  const [then, now] = await Promise.all([listBlobs(since), listBlobs("HEAD")]);

  const found: string[] = [];
  for (const { path, name, blob } of named) {
    if (now.get(name) === blob || now.get(name) !== then.get(name)) continue;
    const stored = await hashAsGitWould(location, name, blob);
    if (stored && stored !== now.get(name)) found.push(path);
  }
  const apart = found.length ? await findInSubmodules(location, found) : [];
  return found.filter((path) => !apart.includes(path));
}
