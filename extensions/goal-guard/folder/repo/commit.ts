// Commits named paths in the user's repo, as they are on disk. It goes through an index of its own, so that what the user
// has staged is neither committed nor lost. We run the hooks one by one, so that nothing is committed that they have
// rewritten and we have not verified.

import { rmSync } from "node:fs";
import { readdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UserError } from "../../errors.ts";
import { describeStatus, passed, type Runner, runCheck } from "../../process/check.ts";
import { type Git, joinWithNul, storeGit, userGit } from "../../snapshots/git.ts";
import { listParentFolders, naming, takeListedName } from "../../snapshots/names.ts";
import { readBlobs, throwMissing } from "../../snapshots/objects.ts";
import { type Change, filterChanges, pathsOf, type StoreLocation, type Tree } from "../../snapshots/snapshots.ts";
import { readTracked, SUBMODULE_MODE } from "../../snapshots/tracked.ts";
import { shellWord } from "../../text/escape.ts";
import { sha256 } from "../../text/format.ts";
import type { Folder } from "../folder.ts";
import { refuseUnderWay } from "./ready.ts";
import { findNewSecrets } from "./secrets.ts";
import { listStaged, stageAhead } from "./users-index.ts";

/** Settings for a commit that nothing may refuse. */
export const OURSELVES = ["commit.gpgSign=false", "user.name=pi-goal-guard", "user.email=pi-goal-guard@localhost"];

/** What the pre-commit hook did. `staged` are the paths that it would have had committed. */
interface PreCommit {
  refusal?: string;
  staged: string[];
}

/**
 * Undefined if there is no pre-commit hook, or nothing to commit. A hook that tidies files and then refuses gets a
 * second go.
 */
export async function runPreCommit(
  { snapshots, tracker }: Folder,
  paths: string[],
  run: Runner,
): Promise<PreCommit | undefined> {
  const { location } = snapshots;
  if (paths.length === 0 || !(await listHooks(location.root)).includes("pre-commit")) return undefined;
  const runOn = (wanted: string[]): Promise<PreCommit | undefined> =>
    withStaged(location, { paths: wanted }, async ({ git, index }) => {
      const refusal = await runHook(location.root, run, index, "pre-commit");
      return { refusal, staged: [...wanted, ...pathsOf(await listStaged(git)).map(naming(location).pathOf)] };
    });
  const before = await tracker.snapshot();
  const first = await runOn(paths);
  if (!first?.refusal || before === (await tracker.snapshot())) return first;
  return (await runOn(first.staged)) ?? { staged: first.staged };
}

/** What came of a commit. No field is set if HEAD held all of it already. */
export interface Committed {
  commit?: string;
  /** What a hook said against the last of the messages. */
  refusal?: string;
  /** The paths that no longer are as they were verified. */
  changed?: string[];
}

/** What a commit takes: these paths as they are on disk, but for those that have another version in the snapshot store. */
interface Content {
  paths: string[];
  versions?: Change[];
}

interface CommitPlan extends Content {
  /** The snapshot that was verified. The caller has run the pre-commit hook on it. */
  proved: Tree;
  /** The first that the hooks take is used. */
  messages: string[];
  /** Runs the hooks. */
  run: Runner;
  signal: AbortSignal;
}

export async function commitPaths(
  folder: Folder,
  { paths, versions, proved, messages, run, signal }: CommitPlan,
): Promise<Committed> {
  const { snapshots, tracker } = folder;
  const { root } = snapshots.location;
  await refuseUnderWay(root);
  const hooks = await listHooks(root);
  const hook = async (name: string, index?: string, ...args: string[]): Promise<string | undefined> =>
    hooks.includes(name) ? runHook(root, run, index, name, args) : undefined;

  const committed = await withStaged(
    snapshots.location,
    { paths, versions },
    async ({ git, index, head }): Promise<Committed> => {
      // Some hooks read this file by its name, whatever they are given.
      const file = resolve(root, await git.text(["rev-parse", "--git-path", "COMMIT_EDITMSG"]));
      let refusal: string | undefined;
      for (const message of messages) {
        await writeFile(file, message);
        refusal = (await hook("prepare-commit-msg", index, file, "message")) ?? (await hook("commit-msg", index, file));
        if (refusal === undefined) break;
      }
      if (refusal !== undefined) return { refusal };
      const changed = pathsOf(filterChanges(paths, await snapshots.changes(proved, await tracker.snapshot())));
      if (changed.length) return { changed };
      // On another parent, our index would undo what the user has just committed.
      if (head !== (await git.text(["rev-parse", "HEAD"])))
        throw new UserError("HEAD moved while the commit was made.");
      const unstage = await stageAhead(snapshots.location, git);
      try {
        await runGitCommit(folder.runner(signal), index, file);
      } catch (error) {
        // A stop may come when the commit is made already.
        if (head === (await git.text(["rev-parse", "HEAD"]))) {
          await unstage();
          throw error;
        }
        if (!signal.aborted) throw error;
      }
      return { commit: await git.text(["rev-parse", "HEAD"]) };
    },
  );
  if (committed?.commit) await hook("post-commit");
  return committed ?? {};
}

/** In the user's shell and outside the fence, since signing may need their environment, their agent and their time. */
async function runGitCommit(run: Runner, index: string, messageFile: string): Promise<void> {
  const command = `GIT_INDEX_FILE=${shellWord(index)} git -c core.hooksPath=/dev/null -c core.fsmonitor= commit --quiet --no-verify --cleanup=whitespace --file ${shellWord(messageFile)}`;
  const result = await runCheck({ id: "commit", run: command }, run);
  if (!passed(result)) throw new UserError(`git refused the commit: ${result.output || result.status}`);
}

/** The events that have a hook: as a file, or in git's configuration. */
async function listHooks(root: string): Promise<string[]> {
  const [folder, configured] = await Promise.all([
    // Our own calls switch hooks off, which hides the user's `core.hooksPath` from `--git-path`.
    userGit(root)
      .fields(["config", "-z", "--path", "--get-all", "core.hooksPath"])
      .then((all) => all.at(-2)),
    userGit(root).fields(["config", "-z", "--get-regexp", "^hook\\..*\\.event$"], { allow: [1] }),
  ]);
  const dir = resolve(root, folder ?? join(await userGit(root).text(["rev-parse", "--git-common-dir"]), "hooks"));
  return [...(await readdir(dir).catch(() => [])), ...configured.map((entry) => entry.split("\n")[1] ?? "")];
}

/**
 * Runs a hook with the variables that `git commit` gives it. Resolves to its words, if it refuses. Only its timeout cuts
 * it short: tools such as pre-commit and lint-staged set the user's edits aside, and put them back at their end.
 */
async function runHook(
  root: string,
  run: Runner,
  index: string | undefined,
  name: string,
  args: string[] = [],
): Promise<string | undefined> {
  const [, author, email] = /^(.*) <(.*)>/.exec(await userGit(root).text(["var", "GIT_AUTHOR_IDENT"])) ?? [];
  const env = { GIT_INDEX_FILE: index, GIT_EDITOR: ":", GIT_AUTHOR_NAME: author, GIT_AUTHOR_EMAIL: email };
  const command = `git hook run --ignore-missing ${name} -- ${args.map(shellWord).join(" ")}`;
  const { signal } = new AbortController();
  const result = await runCheck({ id: name, run: command }, (line, options) => run(line, { ...options, env, signal }));
  return passed(result) ? undefined : result.output || `${name} ${describeStatus(result)}`;
}

/** For work that would be lost otherwise, in a folder of our own that is about to go. No hook may refuse it. */
export async function rescuePaths(location: StoreLocation, content: Content, message: string): Promise<void> {
  await withStaged(location, content, async ({ git }) => {
    await git.bytes(["commit", "--quiet", "--no-verify", "--file", "-"], { input: message, config: OURSELVES });
  });
}

/** Those of these paths that no commit of this repo can hold. */
export async function findInSubmodules(
  location: StoreLocation,
  paths: string[],
  git = userGit(location.root),
): Promise<string[]> {
  const listed = await git.fields(["ls-files", "-z", "--stage"]);
  const modules = listed.filter((line) => line.startsWith(SUBMODULE_MODE)).map(takeListedName);
  return paths.filter((path) =>
    listParentFolders(naming(location).nameOf(path)).some((above) => modules.includes(above)),
  );
}

interface Staged {
  /** Works on `index`, which holds `head` and the paths. */
  git: Git;
  index: string;
  head: string;
}

/** Stages the content in an index of our own, and calls `use` with it. Undefined if HEAD holds it all already. */
async function withStaged<T>(
  location: StoreLocation,
  { paths, versions = [] }: Content,
  use: (staged: Staged) => Promise<T>,
): Promise<T | undefined> {
  const { root } = location;
  const theirs = userGit(root);
  const [gitDir, before, { sparse }] = await Promise.all([
    theirs.text(["rev-parse", "--absolute-git-dir"]),
    theirs.text(["rev-parse", "HEAD"]),
    readTracked(root),
  ]);
  // Hooks write to it from inside the fence, which our records are not open to. Each folder of a repo has its own.
  const index = join(gitDir, `goal-index-${sha256(location.cwd).slice(0, 12)}`);
  const ours = userGit(root, index);
  try {
    // A crash may have left these.
    for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
    // Not read-tree, which has a partial clone fetch every file that it has left out.
    await ours.bytes(["update-index", "-z", "--index-info"], { input: await theirs.bytes(["ls-tree", "-rz", before]) });
    const apart = new Set([
      ...(await findInSubmodules(location, paths, ours)),
      ...(await findNewSecrets(location, paths)),
    ]);
    const stored = versions.filter(({ path }) => !apart.has(path));
    const elsewhere = new Set([...apart, ...pathsOf(stored)]);
    const names = paths.filter((path) => !elsewhere.has(path)).map(naming(location).nameOf);
    await ours.bytes(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      input: joinWithNul(names),
    });
    for (const version of stored) await stageVersion(location, ours, version);
    // Unmarked, what a sparse checkout leaves off the disk would look deleted to a hook.
    const absent = (await ours.fields(["ls-files", "-z"])).filter((name) => sparse.has(name));
    await ours.bytes(["update-index", "--skip-worktree", "-z", "--stdin"], { input: joinWithNul(absent) });
    if ((await listStaged(ours)).length === 0) return undefined;
    return await use({ git: ours, index, head: before });
  } finally {
    rmSync(index, { force: true });
  }
}

async function stageVersion(location: StoreLocation, git: Git, { path, after }: Change): Promise<void> {
  const name = naming(location).nameOf(path);
  if (!after) return void (await git.bytes(["update-index", "--force-remove", "--", name]));
  const [content] = await readBlobs(storeGit(location.gitDir), [after.blob]);
  const filters = after.mode === "120000" ? "--no-filters" : `--path=${name}`;
  const input = content?.bytes ?? throwMissing(after.blob);
  const blob = await git.text(["hash-object", "-w", "--stdin", filters], { input });
  await git.bytes(["update-index", "-z", "--index-info"], { input: joinWithNul([`${after.mode} ${blob}\t${name}`]) });
}
