// Speeds up a large repo's first snapshot. The user's index says which files are as git has stored them, and those
// objects are copied as they are, already hashed and compressed. Nothing stays borrowed, so no `gc` of theirs reaches us.

import { copyFile, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import {
  createStatReader,
  isRecordable,
  MAX_STORED_BYTES,
  noteTraits,
  readTraits,
  saveTraits,
  toGitMode,
  wholeSecond,
} from "./disk.ts";
import { type Git, ignoreGitRefusal, joinWithNul, storeGit, userGit } from "./git.ts";
import { fileAt, isOurs, otherForms, takeListedName } from "./names.ts";
import { EMPTY_TREE } from "./objects.ts";
import type { StoreLocation } from "./snapshots.ts";
import { isLargeRepo, locateGitFile } from "./tracked.ts";
import { createPacer } from "./walk.ts";

/** An index entry that is merged, and has no flag that makes git skip its file. */
const PLAIN_ENTRY = /^H \d{6} \w{40} 0\t/;
/** A change of line endings shows in a file's size. What these attributes do may not. */
const FILTERED = [".", ":(exclude,attr:!filter !working-tree-encoding)"];
const PACK = ["pack-objects", "--revs", "--quiet", "--window=0", "--delta-base-offset", "--no-use-bitmap-index"];

/** Empties the store's index, or fills it with what need not be read. The scan that follows checks every entry. */
export async function resetIndex(location: StoreLocation): Promise<void> {
  const index = join(location.gitDir, "index");
  const draft = `${index}.seed`;
  const isSeeded = isLargeRepo(location.root) && (await seed(location, draft).catch(ignoreGitRefusal));
  if (isSeeded) return rename(draft, index);
  await Promise.all([index, draft].map((file) => rm(file, { force: true })));
}

async function seed(location: StoreLocation, draft: string): Promise<boolean> {
  const { root, gitDir } = location;
  const index = locateGitFile(root, "index");
  const objects = locateGitFile(root, "objects");
  const format = await userGit(root).text(["rev-parse", "--show-object-format"]);
  if (!index || !objects || format !== "sha1") return false;
  // By the index's own time, git knows which entries are too new to be trusted.
  const { mtime } = await stat(index);
  await copyFile(index, draft);
  await utimes(draft, mtime, mtime);

  const git = storeGit(gitDir, root, draft, objects);
  const [unusable, held] = await Promise.all([
    findUnusable(location, git, wholeSecond(mtime.getTime())),
    storeGit(gitDir).text(["write-tree"]).catch(ignoreGitRefusal),
  ]);
  const input = joinWithNul(unusable.map((name) => `0 ${EMPTY_TREE}\t${name}`));
  await git.bytes(["update-index", "-z", "--index-info"], { input });
  // The copied index names the sides of past conflicts, which git would then expect us to have.
  await git.bytes(["update-index", "--clear-resolve-undo"]);
  const wanted = [await git.text(["write-tree"]), ...(held ? [`^${held}`] : []), ""].join("\n");
  await git.bytes([...PACK, "--non-empty", join(gitDir, "objects", "pack", "pack")], { input: wanted });
  return true;
}

/** The entries that may not stand for the bytes on disk, however clean git finds them. Notes the others' traits. */
async function findUnusable({ root, gitDir }: StoreLocation, git: Git, indexSecond: number): Promise<string[]> {
  const entries = await git.fields(["ls-files", "-z", "-v", "--stage"]);
  const input = entries.map((entry) => `${entry.slice(9, 49)}\n`).join("");
  const [sizes, filtered] = await Promise.all([
    git.text(["cat-file", "--batch-check=%(objectsize)", "--buffer"], { input }).then((text) => text.split("\n")),
    userGit(root).fields(["ls-files", "-z", "--", ...FILTERED]),
  ]);
  const statOf = createStatReader(root);
  const traits = readTraits(gitDir);
  const pace = createPacer();
  const unusable = new Set(filtered);
  for (const [at, entry] of entries.entries()) {
    await pace();
    const name = takeListedName(entry);
    const stats = PLAIN_ENTRY.test(entry) && !isOurs(name) && !otherForms(name).length ? statOf(name) : undefined;
    const isStored = isRecordable(stats) && stats.size === Number(sizes[at]) && stats.size <= MAX_STORED_BYTES;
    // On Windows, git keeps the mode of a script or a link that the disk has as a plain file.
    const hasSameMode = stats?.isFile() ? entry.startsWith(`H ${toGitMode(stats)}`) : true;
    if (isStored && hasSameMode && wholeSecond(stats.ctimeMs) < indexSecond)
      noteTraits(traits, name, fileAt(root, name), stats, false);
    else unusable.add(name);
  }
  await saveTraits(gitDir, traits);
  return [...unusable];
}
