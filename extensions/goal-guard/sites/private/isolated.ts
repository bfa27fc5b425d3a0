// The private site of an isolated run. It starts as the user's folder is, with what is not committed and with what git
// ignores, and lasts until the run lands or is stopped.

import { existsSync, rmSync, type Stats } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf, messageOf, UserError } from "../../errors.ts";
import { tryLstat } from "../../files.ts";
import { listIgnored } from "../../folder/ignored.ts";
import { ignoreGitRefusal, userGit } from "../../snapshots/git.ts";
import { fileAt, isOurs, listParentFolders, takeListedName, withoutSlash } from "../../snapshots/names.ts";
import { isRepo, SUBMODULE_MODE } from "../../snapshots/tracked.ts";
import { type Branch, holdsWork, markPublished, markStart } from "../branch.ts";
import { copyAll, type PathMove } from "./copy.ts";
import { openIgnoredFiles } from "./ignored.ts";
import { clearWorkFolders, type Layout, readLayout, saveLayout } from "./layout.ts";
import { findMove, planLayout } from "./plan.ts";
import { readRepo, writeRepo } from "./repo.ts";

/** An isolated run may have to write to its data, so more of that is copied than for a checkout. */
const MOST_COPIED_BYTES = 2 ** 30;

export const chooseSiteRoot = (dir: string, name: string, project: string): string =>
  join(dir, name, basename(project));

/** What a site starts from, in place of the user's tree. The ignored files are the user's all the same. */
export interface Origin {
  /** A commit of the user's repo. */
  commit: string;
  /** The root of a folder whose files the site gets. Where they differ from that commit, they are uncommitted there. */
  folder?: string;
}

/** Whatever an earlier try has left is cleared away. Resolves to the ignored paths that were too big to take along. */
export async function createIsolatedSite(
  project: string,
  root: string,
  planned: Branch,
  origin?: Origin,
): Promise<string[]> {
  const { branch } = planned;
  if (await holdsWork(project, planned, origin?.commit))
    throw new UserError(`${branch} has been given commits meanwhile. Rename it with git branch -m, and resume.`);
  await removeIsolatedSite(project, root);
  try {
    return await fillSite(project, root, planned, origin);
  } catch (error) {
    await removeIsolatedSite(project, root);
    const isFull = codeOf(error) === "ENOSPC" || /no space/i.test(messageOf(error));
    throw new UserError(
      `No copy of the project could be made in ${dirname(root)}. ${isFull ? "Free some disk space." : messageOf(error)}`,
    );
  }
}

async function fillSite(project: string, root: string, { branch, spare }: Branch, origin?: Origin): Promise<string[]> {
  const git = userGit(project);
  const { signal } = new AbortController();
  const source = origin ? origin.folder : project;
  await git.bytes(["branch", "--force", "--no-track", branch, origin?.commit ?? "HEAD"]);
  const [repo, layout] = await Promise.all([readRepo(project), planLayout(project, root)]);
  const objects = writeRepo(root, { ...repo, head: `ref: refs/heads/${branch}` });
  const commit = repo.refs.get(`refs/heads/${branch}`) ?? "HEAD";
  markStart(root, commit, origin ? undefined : spare);

  const location = { root: project, cwd: project, gitDir: repo.gitDir };
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
  // With the user's git directory, which has what LFS, git-crypt and a partial clone need.
  const checkOut = ["--git-dir", repo.gitDir, "--work-tree", root, "read-tree", "--reset", "-u", commit];
  const [, dirty, moved, tracked, entries] = await Promise.all([
    userGit(root, join(root, ".git", "index")).bytes(checkOut, { config: ["submodule.recurse=false"] }),
    source ? userGit(source).fields(status) : [],
    source && origin ? userGit(source).fields(["diff-tree", "-r", "-z", "--name-only", commit, "HEAD"]) : [],
    source ? readIndex(source) : [],
    listIgnored(location, git),
  ]);
  const listed = [
    ...moved.filter(Boolean),
    ...dirty.map((entry) => withoutSlash(entry.slice("XY ".length))),
    ...tracked.filter((entry) => mayDiffer(entry, root)).map(({ name }) => name),
  ];
  const roots = { from: source ?? project, to: root };
  const names = new Set(listed.filter((name) => !isOurs(name)));
  for (const name of [...names].filter((each) => !listParentFolders(each).some((above) => names.has(above)))) {
    rmSync(fileAt(root, name), { recursive: true, force: true });
    if (tryLstat(fileAt(roots.from, name))) await copyAll(name, roots, signal, findMove(roots.from, layout));
  }
  await cloneSubmodules(source ? tracked : await readIndex(root), roots, { checksOut: !source });
  const ignored = openIgnoredFiles(location, layout, { outputs: true, mostBytes: MOST_COPIED_BYTES });
  await ignored.provide(entries, signal);
  saveLayout({ ...layout, objects, branch });
  return ignored.lacking();
}

/** The layout of the private site that holds this folder, if one does. */
function findLayoutAround(folder: string): Layout | undefined {
  return readLayout(folder) ?? (dirname(folder) === folder ? undefined : findLayoutAround(dirname(folder)));
}

/**
 * If `cwd` is in an isolated run's site whose repo the worker has removed or made anew, the site gets ours again, at
 * the commit that the user's repo was last given. Its files stay as they are.
 */
export async function mendSiteRepo(cwd: string): Promise<void> {
  const { root, project, branch } = findLayoutAround(cwd) ?? {};
  if (!root || !project || !branch || !existsSync(root)) return;
  if (["HEAD", "objects/info/alternates", "refs"].every((name) => existsSync(join(root, ".git", name)))) return;
  const repo = await readRepo(project);
  const ref = `refs/heads/${branch}`;
  const commit = repo.refs.get(ref) ?? (await userGit(project).text(["rev-parse", "HEAD"]));
  writeRepo(root, { ...repo, refs: repo.refs.set(ref, commit), head: `ref: ${ref}` });
  markPublished(root, commit);
  await userGit(root).bytes(["read-tree", commit]);
}

interface Indexed {
  name: string;
  isModule: boolean;
  /** Its blob, or a submodule's commit. */
  object: string;
  /** Neither `assume-unchanged` nor `skip-worktree`. */
  isWatched: boolean;
  /** Of the file in that repo. */
  stats: Stats | undefined;
}

async function readIndex(root: string): Promise<Indexed[]> {
  return (await userGit(root).fields(["ls-files", "-z", "-v", "--stage"])).map((line) => {
    const name = takeListedName(line);
    const stats = tryLstat(fileAt(root, name));
    const object = line.split(" ")[2] ?? "";
    return { name, stats, object, isModule: line.startsWith(SUBMODULE_MODE, 2), isWatched: line.startsWith("H") };
  });
}

/** Git calls a file clean that it has been told not to look at, or that differs only by line ends, a filter or its mode. */
function mayDiffer({ name, isModule, isWatched, stats: theirs }: Indexed, site: string): boolean {
  if (!theirs) return false;
  const ours = tryLstat(fileAt(site, name));
  return isModule || !isWatched || theirs.size !== ours?.size || ((theirs.mode ^ ours.mode) & 0o100) !== 0;
}

/**
 * Gives each submodule a repo of its own: the .git that came with its files leads to the user's, or nowhere. With
 * `checksOut` it has no files yet, and gets those of the commit that `index` names, or else the user's.
 */
async function cloneSubmodules(
  index: Indexed[],
  roots: PathMove,
  { checksOut }: { checksOut: boolean },
): Promise<void> {
  for (const { name, object } of index.filter(({ isModule }) => isModule)) {
    const from = join(roots.from, name);
    const to = join(roots.to, name);
    if (!isRepo(from)) continue;
    rmSync(join(to, ".git"), { recursive: true, force: true });
    // One that git cannot read stays as plain files.
    const clone = ["clone", "--quiet", "--bare", from, join(to, ".git")];
    if (!(await userGit(from).bytes(clone).catch(ignoreGitRefusal))) continue;
    await userGit(from).bytes(["config", "--file", join(to, ".git", "config"), "core.bare", "false"]);
    // Its remote would be the user's own repo.
    await userGit(to).bytes(["remote", "remove", "origin"]).catch(ignoreGitRefusal);
    if (checksOut) await userGit(to).bytes(["update-ref", "--no-deref", "HEAD", object]).catch(ignoreGitRefusal);
    await userGit(to).bytes(["reset", "--quiet", checksOut ? "--hard" : "--mixed"]);
    await cloneSubmodules(await readIndex(checksOut ? to : from), { from, to }, { checksOut });
  }
}

/** Deletes the site. The run's branch stays in the user's repo. */
export async function removeIsolatedSite(project: string, root: string): Promise<void> {
  const wasLinked = !tryLstat(join(root, ".git"))?.isDirectory();
  clearWorkFolders(root);
  if (existsSync(dirname(root))) await rm(dirname(root), { recursive: true, force: true, maxRetries: 3 });
  // A stored run may lie in a linked worktree. Not `worktree prune`, which also drops the user's on a disk that is away.
  if (wasLinked)
    await userGit(project).bytes(["worktree", "remove", "--force", "--force", root]).catch(ignoreGitRefusal);
}
