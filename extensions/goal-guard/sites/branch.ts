// The branch of an isolated run, which is all of its site that reaches the user's repo. The user may commit on it, so we
// move or delete it only while it holds nothing but what we left there.

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../errors.ts";
import { OURSELVES } from "../folder/repo/commit.ts";
import { ignoreGitRefusal, userGit } from "../snapshots/git.ts";
import { findRoot, isRepo, SUBMODULE_MODE } from "../snapshots/tracked.ts";
import { readLayout } from "./private/layout.ts";

/** Puts the site's HEAD and its branch at `commit`. No file is touched, and the user's repo keeps what it was given. */
export async function startAgainFrom(site: string, commit: string): Promise<void> {
  const git = userGit(site);
  const branch = readLayout(await findRoot(site))?.branch;
  if (branch) await git.bytes(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await git.bytes(["reset", "--quiet", commit, "--"]);
}

/** Whether `rev-list` finds any commit with these arguments. */
async function hasAny(repo: string, ...args: string[]): Promise<boolean> {
  return (await userGit(repo).text(["rev-list", "-1", ...args, "--"])) !== "";
}

export const isAncestor = async (repo: string, commit: string, of: string): Promise<boolean> =>
  !(await hasAny(repo, commit, "--not", of));

/** A commit that holds both, or `later` if they conflict. Their merge gets the same id each time that it is made. */
export async function joinCommits(repo: string, earlier: string, later: string): Promise<string> {
  if (await isAncestor(repo, earlier, later)) return later;
  if (await isAncestor(repo, later, earlier)) return earlier;
  const git = userGit(repo);
  const tree = await git.text(["merge-tree", "--write-tree", earlier, later]).catch(ignoreGitRefusal);
  if (!tree) return later;
  const format = "--format=author %cn <%ce> %cd%ncommitter %cn <%ce> %cd";
  const people = await git.text(["log", "-1", "--no-show-signature", "--date=raw", format, later, "--"]);
  const input = `tree ${tree}\nparent ${earlier}\nparent ${later}\n${people}\n\nMerge the goals that the next builds on\n`;
  return git.text(["hash-object", "-w", "-t", "commit", "--stdin"], { input });
}

/** Whether the site's commits after `since` hold a merge, or touch one of these files. */
export async function isTainted(site: string, since: string, names: string[]): Promise<boolean> {
  const range = `${since}..HEAD`;
  const log = ["log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", range, "--"];
  const touched = new Set(await userGit(site).fields(log));
  return names.some((name) => touched.has(name)) || hasAny(site, "--merges", range);
}

export interface Branch {
  branch: string;
  /** The commit up to which it holds nothing that would be missed. */
  spare?: string;
}

const PREFIX = "goal/";

/** `goal/<name>`, numbered if that is taken, to begin at HEAD. It is not made yet. */
export async function planBranch(root: string, name: string, isTaken: (name: string) => boolean): Promise<Branch> {
  const git = userGit(root);
  const listed = await git.text(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/goal"]);
  const branches = listed.toLowerCase().split("\n");
  if (branches.includes("goal"))
    throw new UserError('A branch named "goal" stands in the way of goal/<name>. Rename it with git branch -m.');
  for (let number = 1; ; number++) {
    const free = number === 1 ? name : `${name}-${number}`;
    if (isTaken(free) || branches.some((branch) => `${branch}/`.startsWith(`${PREFIX}${free}/`))) continue;
    return { branch: PREFIX + free, spare: await git.text(["rev-parse", "HEAD"]) };
  }
}

/** Keeps the name for a run that has yet to start. What stands in the way is reported when it does. */
export async function claimBranch(root: string, { branch, spare = "HEAD" }: Branch): Promise<void> {
  await userGit(root).bytes(["branch", "--no-track", branch, spare]).catch(ignoreGitRefusal);
}

export function readTip(root: string, branch: string): Promise<string | undefined> {
  return userGit(root)
    .text(["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`])
    .catch(ignoreGitRefusal);
}

export async function hasCommit(root: string, commit: string): Promise<boolean> {
  return (await userGit(root).bytes(["cat-file", "-e", commit]).catch(ignoreGitRefusal)) !== undefined;
}

/** Whether it has commits that are neither spare, nor in HEAD, nor in `other`. */
export async function holdsWork(root: string, { branch, spare = "HEAD" }: Branch, other = "HEAD"): Promise<boolean> {
  const tip = await readTip(root, branch);
  return (
    tip !== undefined && (await userGit(root).text(["rev-list", "-1", tip, "--not", spare, "HEAD", other, "--"])) !== ""
  );
}

/** Resolves to why it stays, if it does. */
export async function deleteBranch(root: string, given: Branch): Promise<string | undefined> {
  if (await holdsWork(root, given)) return "it has commits that have not landed";
  await userGit(root).bytes(["branch", "-D", given.branch]).catch(ignoreGitRefusal);
  return (await readTip(root, given.branch)) && "it is checked out";
}

/** Whoever worked there may have left the branch. It takes in what HEAD holds, and loses none of its own commits. */
export async function takeInHead(worktree: string, branch: string): Promise<string> {
  const git = userGit(worktree);
  const [head, tip] = await Promise.all([git.text(["rev-parse", "HEAD"]), readTip(worktree, branch)]);
  let commit = head;
  if (tip && !(await isAncestor(worktree, tip, head))) {
    const [tree, tipsTree] = (await git.text(["rev-parse", "HEAD^{tree}", `${tip}^{tree}`])).split("\n");
    if (tree === tipsTree) return tip;
    const input = await git.text(["log", "-1", "--format=%B", "--no-show-signature", head]);
    commit = await git.text(["commit-tree", `${tree}`, "-p", tip], { input, config: OURSELVES });
  }
  await git.bytes(["update-ref", `refs/heads/${branch}`, commit]);
  return commit;
}

/** In the site's repo: the commit that the user's repo was last given. */
const PUBLISHED = "refs/goal-guard/published";
/** The branch as it was when a site was made again from it. The user may have committed on it by then. */
const ADOPTED = "refs/goal-guard/adopted";
/** The user's HEAD when they handed the goal over. */
const HANDED_OVER = "refs/goal-guard/handed-over";
/** Has `rev-list` find the commits that we have made of proved work. */
const PROVED = "--grep=^Goal-Run: ";

function writeRef(root: string, ref: string, commit: string): void {
  mkdirSync(dirname(join(root, ".git", ref)), { recursive: true });
  writeFileSync(join(root, ".git", ref), `${commit}\n`);
}

/** For a new site, whose branch is at `commit`. */
export function markStart(root: string, commit: string, handedOver?: string): void {
  writeRef(root, PUBLISHED, commit);
  if (handedOver) writeRef(root, HANDED_OVER, handedOver);
}

/** For a site that has been given its branch back from the user's repo. */
export function markPublished(root: string, commit: string): void {
  for (const ref of [PUBLISHED, ADOPTED]) writeRef(root, ref, commit);
}

/** The user's HEAD at the hand-over, if `start` is that with further commits, none of which a remote has. */
export async function findHandedOver(site: string, start: string): Promise<string | undefined> {
  const git = userGit(site);
  const commit = await git
    .text(["rev-parse", "--verify", "--quiet", `${HANDED_OVER}^{commit}`])
    .catch(ignoreGitRefusal);
  if (!commit || commit === start || !(await isAncestor(site, commit, start))) return undefined;
  const list = (...more: string[]): Promise<string> => git.text(["rev-list", start, "--not", commit, ...more, "--"]);
  return (await list()) === (await list("--remotes")) ? commit : undefined;
}

/**
 * Brings the user's repo up to the site's HEAD, if `root` is an isolated run's. Only proved work takes the place of
 * proved work, and nothing that of the user's commits. Resolves to what the user must be told.
 */
export async function publishBranch(root: string, { isProved = false } = {}): Promise<string | undefined> {
  const { branch, project } = readLayout(root) ?? {};
  if (!branch || !project) return undefined;
  const [head, published] = (await userGit(root).text(["rev-parse", "HEAD", PUBLISHED])).split("\n");
  if (head === published && (await readTip(project, branch))) return undefined;
  const commit = await takeInHead(root, branch);
  const git = userGit(project);
  const listed = await git.text(["for-each-ref", "--format=%(objectname) %(worktreepath)", `refs/heads/${branch}`]);
  const [, tip = "", checkedOutIn] = /^(\w+) (.*)/.exec(listed) ?? [];
  const dropsProof = !isProved && tip === published && (await hasAny(root, PROVED, tip, "--not", commit));
  // The run has started again, and has committed nothing since.
  if (dropsProof && (await hasCommit(project, commit)) && commit !== (await readTip(project, `${branch}-run`)))
    return undefined;

  await publishSubmodules(root, project, branch);
  const media = join(root, ".git", "lfs", "objects");
  if (existsSync(media)) {
    const common = await git.text(["rev-parse", "--git-common-dir"]);
    cpSync(media, resolve(project, common, "lfs", "objects"), { recursive: true, force: false });
  }
  await fetchFrom(root, project, `refs/heads/${branch}`);
  const hasUsersCommits =
    (tip && tip !== published && !(await isAncestor(project, tip, commit))) ||
    (await hasAny(root, "--ignore-missing", "--invert-grep", PROVED, ADOPTED, "--not", commit));
  if (tip && tip !== commit && (checkedOutIn || hasUsersCommits || dropsProof)) {
    await git.bytes(["update-ref", `refs/heads/${branch}-run`, commit]);
    const why = checkedOutIn
      ? "You have checked out"
      : hasUsersCommits
        ? "You have committed on"
        : "The proved work stays on";
    return `${why} ${branch}, so the run's commits are on ${branch}-run.`;
  }
  await git.bytes(["update-ref", `refs/heads/${branch}`, commit, tip]);
  await userGit(root).bytes(["update-ref", PUBLISHED, commit]);
  return undefined;
}

function fetchFrom(site: string, repo: string, refspec: string): Promise<Buffer> {
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  return userGit(repo).bytes([...fetch, site, refspec], { config: ["protocol.file.allow=always"] });
}

/** The branch may point to commits that were made in a submodule. The user's gets them, on a branch of the same name. */
async function publishSubmodules(root: string, project: string, branch: string): Promise<void> {
  if (!existsSync(join(root, ".gitmodules"))) return;
  const listed = await userGit(root).fields(["ls-files", "-z", "--stage"]);
  for (const line of listed.filter((each) => each.startsWith(SUBMODULE_MODE))) {
    const name = line.slice(line.indexOf("\t") + 1);
    const ours = join(root, name);
    const theirs = join(project, name);
    if (!isRepo(ours) || !isRepo(theirs)) continue;
    await publishSubmodules(ours, theirs, branch);
    const head = await userGit(ours).text(["rev-parse", "HEAD"]);
    if (!(await hasCommit(theirs, head))) await fetchFrom(ours, theirs, `+HEAD:refs/heads/${branch}`);
  }
}
