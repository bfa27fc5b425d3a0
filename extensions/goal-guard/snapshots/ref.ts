// What a snapshot would be with another commit checked out. The user's git does the line-ending and filter
// conversions, through a scratch index of ours, so a file that it calls unchanged keeps the bytes that it has on disk.

import { randomUUID } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../errors.ts";
import { ignoreGitRefusal, joinWithNul, storeGit, userGit } from "./git.ts";
import { isOurs } from "./names.ts";
import { diffTrees, EMPTY_TREE, editTree, sameEntry } from "./objects.ts";
import type { Change, Entry, StoreLocation, Tree } from "./snapshots.ts";
import { isRepo, readTracked, SUBMODULE_MODE } from "./tracked.ts";
import { applyUpdate, planUpdate } from "./update.ts";

/** `present` is a snapshot of the disk as it is now. */
export async function snapshotRef({ root, gitDir }: StoreLocation, ref: string, present: Tree): Promise<Tree> {
  const base = await requireCommit(root, ref);
  const git = storeGit(gitDir);
  const scratch = join(gitDir, "checkout");
  const files = join(scratch, "files");
  const onDisk = new Map((await diffTrees(git, EMPTY_TREE, present)).map(({ path, after }) => [path, after]));
  const { sparse } = await readTracked(root);
  const unchanged = new Set<string>();
  const checkedOut: { path: string }[] = [];

  async function visit(prefix: string, commit: string): Promise<void> {
    const dir = join(root, prefix);
    const candidates = new Map<string, string>();
    for (const line of await userGit(dir).fields(["ls-tree", "-r", "-z", commit])) {
      const tab = line.indexOf("\t");
      const [mode, , blob = ""] = line.slice(0, tab).split(" ");
      const name = prefix + line.slice(tab + 1);
      if (mode === SUBMODULE_MODE) await visitSubmodule(`${name}/`, blob);
      else if (sameEntry(onDisk.get(name), { mode, blob } as Entry)) unchanged.add(name);
      else if (!isOurs(name) && !sparse.has(name)) candidates.set(name, line);
    }
    if (candidates.size === 0) return;

    const repo = userGit(dir, join(scratch, `index-${randomUUID()}`));
    await repo.bytes(["update-index", "-z", "--index-info"], { input: joinWithNul([...candidates.values()]) });
    await repo.bytes(["update-index", "-q", "--refresh"], { config: ["core.ignoreStat=false"] });
    const differing = new Set(await repo.fields(["diff-files", "-z", "--name-only"]));
    const wanted: string[] = [];
    for (const name of candidates.keys()) {
      const inRepo = name.slice(prefix.length);
      if (onDisk.has(name) && !differing.has(inRepo)) unchanged.add(name);
      else wanted.push(inRepo);
    }
    await repo.bytes(["checkout-index", `--prefix=${files}/${prefix}`, "-z", "--stdin"], {
      input: joinWithNul(wanted),
    });
    for (const name of wanted) checkedOut.push({ path: prefix + name });
  }

  /** A submodule whose commit is not at hand stays as it is. */
  async function visitSubmodule(prefix: string, commit: string): Promise<void> {
    if (await resolveCommit(join(root, prefix), commit)) return visit(prefix, commit);
    for (const name of onDisk.keys()) if (name.startsWith(prefix)) unchanged.add(name);
  }

  async function storeCheckedOut(): Promise<Change[]> {
    const scratchGit = storeGit(gitDir, files, join(scratch, "index"));
    await applyUpdate(scratchGit, planUpdate(files, checkedOut));
    return diffTrees(git, EMPTY_TREE, await scratchGit.text(["write-tree"]));
  }

  const clear = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  await clear();
  await mkdir(files, { recursive: true });
  try {
    await visit("", base);
    const removals = [...onDisk.keys()].filter((name) => !unchanged.has(name)).map((path) => ({ path }));
    return await editTree(git, present, [...removals, ...(await storeCheckedOut())]);
  } finally {
    await clear();
  }
}

export async function requireCommit(root: string, ref: string): Promise<string> {
  if (!isRepo(root)) throw new UserError(`The base "${ref}" needs a git repo, and ${root} is in none. Leave it out.`);
  const base = await resolveCommit(root, ref);
  if (!base) throw new UserError(`The base "${ref}" is not a commit of this repo. Name a branch, a tag or a commit.`);
  return base;
}

async function resolveCommit(dir: string, ref: string): Promise<string | undefined> {
  if (!isRepo(dir) || /^-|\0/.test(ref)) return undefined;
  const verify = ["rev-parse", "--verify", "--quiet", `${ref}^{commit}`];
  return userGit(dir).text(verify).catch(ignoreGitRefusal);
}
