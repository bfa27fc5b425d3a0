// Keeps the user's history safe from a run: where their branches and tags stand, and a mirror of the git directory. The
// mirror's objects are hard links, which take no space, and outlive `git gc` and `rm -rf .git`.

import { copyFileSync, linkSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { makeLink, stampFile, tryLstat } from "../../files.ts";
import { MAX_STORED_BYTES } from "../../snapshots/disk.ts";
import { ignoreGitRefusal, userGit } from "../../snapshots/git.ts";
import { fileAt } from "../../snapshots/names.ts";
import { locateGitFile } from "../../snapshots/tracked.ts";
import { walk } from "../../snapshots/walk.ts";
import { ignoreDiskError } from "./copies.ts";

const KeptRef = z.object({
  name: z.string(),
  /** Where the user last left it. Absent for one that the run has made. */
  users: z.string().optional(),
  /** Where it stood at the last look. */
  seen: z.string().optional(),
  /** The run has deleted it, or moved it so that it no longer holds `users`. */
  isLost: z.boolean().optional(),
});

export const History = z.object({
  /** The git directory that linked worktrees share. */
  gitDir: z.string(),
  /** The inode and birth time of its folder of objects, which no command of git's makes anew. */
  identity: z.string().optional(),
  stamp: z.string().optional(),
  refs: z.array(KeptRef),
  /** The run has removed the repo, and may have made another in its place. */
  isRemoved: z.boolean().optional(),
});
export type History = z.infer<typeof History>;

/** The mirror's name in the run's folder of copies. */
export const MIRROR = "git";
/** These folders of the git directory hold our records, and so the mirror itself. */
const NOT_MIRRORED = ["wiggum", "worktrees"];
const KINDS = ["refs/heads", "refs/tags"];

/** Undefined for a folder that is no repo. */
export function beginHistory(root: string): History | undefined {
  const objects = locateGitFile(root, "objects");
  return objects ? { gitDir: dirname(objects), refs: [] } : undefined;
}

/** Runs git with an explicit git directory, so that it never goes on to a repo further up. */
const askGit = (gitDir: string, args: string[], input?: string): Promise<string> =>
  userGit(gitDir).text(["--git-dir=.", ...args], { input });

const isWhole = (gitDir: string): boolean => ["HEAD", "objects", "refs"].every((name) => tryLstat(join(gitDir, name)));

/** Git changes a ref by renaming a file, which moves the time of its folder. */
function stampRefs(gitDir: string): string {
  const listFolders = (folder: string): string[] => {
    const entries = tryLstat(folder)?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];
    const below = entries.filter((entry) => entry.isDirectory());
    return [folder, ...below.flatMap(({ name }) => listFolders(join(folder, name)))];
  };
  const files = ["HEAD", "packed-refs", "reftable/tables.list", "objects/pack"].map((name) => join(gitDir, name));
  return [...files, ...KINDS.flatMap((kind) => listFolders(join(gitDir, kind)))].map(stampFile).join();
}

/** The branches and tags, each with its object's id. Undefined if git cannot read the repo. */
async function readRefs(gitDir: string): Promise<Map<string, string> | undefined> {
  const listing = ["for-each-ref", "--format=%(refname) %(objectname)", ...KINDS];
  const listed = await askGit(gitDir, listing).catch(ignoreGitRefusal);
  if (listed === undefined) return undefined;
  return new Map(Array.from(listed.matchAll(/^(\S+) (\w+)/gm), ([, name = "", id = ""]) => [name, id]));
}

async function containsCommit(gitDir: string, tip: string | undefined, commit: string): Promise<boolean> {
  if (!tip || tip === commit) return tip === commit;
  return (await askGit(gitDir, ["merge-base", "--is-ancestor", commit, tip]).catch(ignoreGitRefusal)) !== undefined;
}

function readIdentity(gitDir: string): string {
  const stats = tryLstat(join(gitDir, "objects"));
  return `${stats?.ino} ${stats?.birthtimeMs}`;
}

/** Whether the repo is a new one, which has none of the commits that the user's refs named. */
async function isReplaced({ gitDir, identity, refs }: History): Promise<boolean> {
  const ids = refs.flatMap(({ users }) => users ?? []);
  if (ids.length === 0 || readIdentity(gitDir) === identity) return false;
  const input = `${ids.join("\n")}\n`;
  const answers = await askGit(gitDir, ["cat-file", "--batch-check"], input).catch(ignoreGitRefusal);
  return answers?.split("\n").every((line) => line.endsWith(" missing")) === true;
}

/** `isByRun` says whether the changes since the last look may be the run's. Resolves to whether `history` has changed. */
export async function updateHistory(history: History, isByRun: boolean): Promise<boolean> {
  const { gitDir } = history;
  const stamp = stampRefs(gitDir);
  if (stamp === history.stamp) return false;
  history.stamp = stamp;
  const present = await readRefs(gitDir);
  if (!present) {
    history.isRemoved ||= isByRun;
    return true;
  }
  const known = new Set(history.refs.map(({ name }) => name));
  for (const name of present.keys()) if (!known.has(name)) history.refs.push({ name });
  for (const ref of history.refs.filter(({ name, seen }) => present.get(name) !== seen)) {
    ref.seen = present.get(ref.name);
    if (isByRun || ref.isLost)
      ref.isLost = ref.users !== undefined && !(await containsCommit(gitDir, ref.seen, ref.users));
    if (!isByRun && !ref.isLost) ref.users = ref.seen;
  }
  if (isByRun || history.isRemoved) history.isRemoved = await isReplaced(history);
  if (!isByRun && !history.isRemoved) history.identity = readIdentity(gitDir);
  return true;
}

/** Brings the mirror up to the repo as the user has it. Objects are only ever added. */
export async function updateMirror({ gitDir, isRemoved }: History, dir: string): Promise<void> {
  if (isRemoved || !isWhole(gitDir)) return;
  const mirror = join(dir, MIRROR);
  mkdirSync(mirror, { recursive: true });
  for (const name of readdirSync(mirror))
    if (name !== "objects") rmSync(join(mirror, name), { recursive: true, force: true });
  await addFiles(gitDir, mirror, readdirSync(gitDir));
}

/** Gives `to` what it lacks of these entries of `from`. Git may delete a file meanwhile, and a disk may refuse links. */
async function addFiles(from: string, to: string, entries: string[]): Promise<void> {
  const isSkipped = (child: string): boolean => child.endsWith(".lock");
  const wanted = entries.filter((name) => !NOT_MIRRORED.includes(name) && !isSkipped(name));
  for await (const [name, stats] of walk(from, wanted, undefined, isSkipped)) {
    const source = fileAt(from, name);
    const target = fileAt(to, name);
    try {
      if (stats.isDirectory()) mkdirSync(target, { recursive: true });
      else if (stats.isSymbolicLink()) makeLink(readlinkSync(source, "buffer"), target);
      else if (/(^|\/)objects\//.test(name) || stats.size > MAX_STORED_BYTES) linkSync(source, target);
      else if (stats.isFile()) copyFileSync(source, target);
    } catch (error) {
      ignoreDiskError(error);
    }
  }
}

const shorten = (name: string): string => name.replace(/^refs\/(heads|tags)\//, "");

/** `.git` for the whole repo, or the names of branches and tags. */
export function listLostHistory(history: History | undefined): string[] {
  if (history?.isRemoved) return [".git"];
  return (history?.refs ?? []).filter(({ isLost }) => isLost).map(({ name }) => shorten(name));
}

/**
 * Moves no ref: one whose name is taken comes back as `NAME-before-run`. A repo that the run has made in place of the
 * user's goes to `aside`. Resolves to the names that are back.
 */
export async function restoreHistory(history: History, dir: string, aside: string): Promise<string[]> {
  const { gitDir, isRemoved } = history;
  const mirror = join(dir, MIRROR);
  if (listLostHistory(history).length === 0 || !isWhole(mirror)) return [];
  mkdirSync(gitDir, { recursive: true });
  for (const name of isRemoved ? readdirSync(gitDir) : []) {
    if (NOT_MIRRORED.includes(name)) continue;
    mkdirSync(aside, { recursive: true });
    renameSync(join(gitDir, name), join(aside, name));
  }
  await addFiles(mirror, gitDir, isRemoved ? readdirSync(mirror) : ["objects"]);

  const present = await readRefs(gitDir);
  if (!present) return [];
  const back = isRemoved ? [".git"] : [];
  for (const ref of history.refs) {
    const { name, users, isLost } = ref;
    if (!users || !isLost) continue;
    if (!(await containsCommit(gitDir, present.get(name), users))) {
      let free = name;
      while (present.has(free) && present.get(free) !== users) free += "-before-run";
      // A branch `a/b` of the run's may stand in the way of `a`.
      const create = (wanted: string): Promise<string | undefined> =>
        askGit(gitDir, ["update-ref", wanted, users]).then(() => wanted, ignoreGitRefusal);
      const made = (await create(free)) ?? (await create(`${free}-before-run`));
      if (!made) continue;
      back.push(made === name ? shorten(name) : `${shorten(name)} (as ${shorten(made)})`);
    }
    ref.isLost = undefined;
  }
  history.isRemoved = undefined;
  return back;
}
