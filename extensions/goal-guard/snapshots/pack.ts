// Keeps the store small. Git writes each version of a file whole, and only packing turns the versions into deltas.

import { join } from "node:path";
import { sum } from "../collections.ts";
import { readTextFile, writeAtomically } from "../files.ts";
import { endIdle } from "../process/idle.ts";
import { storeGit } from "./git.ts";
import { readObjects } from "./objects.ts";
import type { Tree } from "./snapshots.ts";

/** Packing rewrites the whole store, so it waits until that has grown by this much, and by this share. */
const GROWTH_BEFORE_PACKING = { kilobytes: 2048, share: 0.5 };
const REPACK = ["repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index", "--threads=1", "--window-memory=64m"];

const sizeFile = (gitDir: string): string => join(gitDir, "info", "packed-size");

async function countKilobytes(gitDir: string): Promise<number> {
  const counts = await storeGit(gitDir).text(["count-objects", "-v"]);
  return sum(Array.from(counts.matchAll(/^size(?:-pack)?: (\d+)/gm), ([, size]) => Number(size)));
}

export async function recordSize(gitDir: string): Promise<void> {
  await writeAtomically(sizeFile(gitDir), String(await countKilobytes(gitDir)));
}

export async function hasGrown(gitDir: string): Promise<boolean> {
  const last = Number(readTextFile(sizeFile(gitDir)) ?? 0);
  const growth = (await countKilobytes(gitDir)) - last;
  return growth > Math.max(GROWTH_BEFORE_PACKING.kilobytes, last * GROWTH_BEFORE_PACKING.share);
}

/** Packs every object, and drops none. */
export async function packAll(gitDir: string): Promise<void> {
  endIdle(gitDir);
  await storeGit(gitDir).bytes([...REPACK, "--keep-unreachable"]);
  await recordSize(gitDir);
}

/** Packs what these trees need, and drops every other object. */
export async function packOnly(gitDir: string, trees: Tree[]): Promise<void> {
  const git = storeGit(gitDir);
  const distinct = [...new Set(trees)];
  const objects = await readObjects(git, "info", distinct);
  const held = distinct.filter((_, at) => objects[at]?.type === "tree");
  const input = held.map((tree) => `040000 tree ${tree}\t${tree}\n`).join("");
  await git.bytes(["update-ref", "refs/kept", await git.text(["mktree"], { input })]);
  // A git that has the old packs open would go on finding what is dropped.
  endIdle(gitDir);
  await git.bytes(REPACK);
  await git.bytes(["prune", "--expire=now"]);
  await recordSize(gitDir);
}
