// The user's stash: reads it, saves the objects of its entries, and puts dropped entries back.

import { createWriteStream, existsSync, readFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { stampFile } from "../../files.ts";
import { userGit } from "../../snapshots/git.ts";
import { locateGitFile } from "../../snapshots/tracked.ts";

export const StashEntry = z.object({ commit: z.string(), message: z.string() });
export type StashEntry = z.infer<typeof StashEntry>;

const listStashFiles = (root: string): string[] =>
  (["logs/refs/stash", "reftable/tables.list"] as const).flatMap((file) => locateGitFile(root, file) ?? []);

/** Changes whenever the stash does. */
export const stampStash = (root: string): string => listStashFiles(root).map(stampFile).join();

/** Oldest first. */
export async function readStash(root: string): Promise<StashEntry[]> {
  if (!listStashFiles(root).some(existsSync)) return [];
  const listing = ["log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "-z", "--format=%H %gs"];
  const lines = await userGit(root).fields([...listing, "refs/stash", "--"]);
  return lines
    .map((line) => ({ commit: line.slice(0, line.indexOf(" ")), message: line.slice(line.indexOf(" ") + 1) }))
    .reverse();
}

/** Writes a pack of what these entries add to the commits that they were made on, so that `git gc` cannot take it. */
export async function packEntries(root: string, entries: StashEntry[], file: string): Promise<void> {
  const input = entries.map(({ commit }) => `${commit}\n^${commit}^\n`).join("");
  const pack = userGit(root).stream(["pack-objects", "--quiet", "--revs", "--stdout"], { input });
  await pipeline(pack, createWriteStream(file));
}

/**
 * Makes the stash hold `wanted`, oldest first, below any other entries that it has. Git can only add on top, so an entry
 * is moved by adding it again before its old place is deleted. No crash loses one.
 */
export async function restoreStash(root: string, wanted: StashEntry[], packs: string[]): Promise<void> {
  const git = userGit(root);
  for (const pack of packs) await git.bytes(["unpack-objects", "-q"], { input: readFileSync(pack) });
  const present = await readStash(root);
  const others = present.filter(({ commit }) => !wanted.some((entry) => entry.commit === commit));
  const all = [...wanted, ...others];
  const firstMoved = all.findIndex(({ commit }, at) => present[at]?.commit !== commit);
  for (const { commit, message } of firstMoved < 0 ? [] : all.slice(firstMoved))
    await git.bytes(["stash", "store", "--quiet", "--message", message, commit]);

  const commits = (await readStash(root)).map(({ commit }) => commit);
  const doubles = commits.flatMap((commit, at) => (commits.lastIndexOf(commit) > at ? commits.length - 1 - at : []));
  for (const depth of doubles) await git.bytes(["stash", "drop", "--quiet", `stash@{${depth}}`]);
}
