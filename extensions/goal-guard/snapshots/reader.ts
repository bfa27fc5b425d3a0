// Reads snapshots. The judge's process loads this file, so it imports no library.

import { mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { storeDir } from "../paths.ts";
import { storeGit } from "./git.ts";
import { fileAt, naming } from "./names.ts";
import { describeBlobs, diffSnapshots, findBlob, readBlobs, readObjects, throwMissing } from "./objects.ts";
import { readPatches, searchTree } from "./patches.ts";
import type { Change, Reader, StoreLocation, Tree } from "./snapshots.ts";

const REMEMBERED_DIFFS = 16;

/** This file holds the path from where pi started to the root. It is written last, so a store that has it is whole. */
export const rootFile = (gitDir: string): string => join(gitDir, "root");

/** The store of this folder, if it has one. Creates nothing. */
export async function findStore(folder: string): Promise<StoreLocation | undefined> {
  const pathToRoot = await readFile(rootFile(storeDir(folder)), "utf8").catch(() => undefined);
  if (pathToRoot === undefined) return undefined;
  const cwd = await realpath(folder).catch(() => folder);
  return { cwd, root: resolve(cwd, pathToRoot), gitDir: storeDir(cwd) };
}

export function openReader(location: StoreLocation): Reader {
  const git = storeGit(location.gitDir);
  const recent = new Map<string, Promise<Change[]>>();

  /** Changes the items in place: with tens of thousands of files, every copy counts. */
  function convertToPaths<T extends { path: string }>(items: T[]): T[] {
    const { pathOf } = naming(location);
    for (const item of items) item.path = pathOf(item.path);
    return items;
  }

  async function changes(from: Tree, to: Tree): Promise<Change[]> {
    const key = `${from} ${to} ${location.root}`;
    const found = recent.get(key) ?? diffSnapshots(git, from, to).then(convertToPaths);
    recent.delete(key);
    recent.set(key, found);
    if (recent.size > REMEMBERED_DIFFS) recent.delete(recent.keys().next().value as string);
    found.catch(() => recent.delete(key));
    return [...(await found)];
  }

  return {
    location,
    changes,
    has: async (tree) => /^\w+$/.test(tree) && (await readObjects(git, "info", [tree]))[0]?.type === "tree",
    list: async (tree) => (await git.fields(["ls-tree", "-r", "-z", "--name-only", tree])).map(naming(location).pathOf),
    blobs: (blobs) => readBlobs(git, blobs),
    search: async (tree, pattern, maxMatches) => convertToPaths(await searchTree(git, tree, pattern, maxMatches)),

    async read(tree, path) {
      const blob = path.startsWith("/") ? undefined : await findBlob(git, tree, naming(location).nameOf(path));
      return blob ? (await readBlobs(git, [blob]))[0] : undefined;
    },

    async sizes(blobs) {
      const infos = await describeBlobs(git, blobs);
      return blobs.map((blob) => infos.get(blob)?.size ?? throwMissing(blob));
    },

    async patches(from, to, paths, maxChars, wholeFunctions) {
      const { nameOf, pathOf } = naming(location);
      const patches = await readPatches(git, [from, to], paths.map(nameOf), maxChars, wholeFunctions);
      return new Map(Array.from(patches, ([name, patch]) => [pathOf(name), patch]));
    },
  };
}

/** Keeps test runners from taking a copy of a test for one of the project's. */
export const COPY_ENDING = ".saved";

/**
 * Writes copies of a snapshot's files where the user can open them. `folder` stands for the repo's root. `unstored` may
 * supply a file whose bytes the snapshot does not hold.
 */
export async function copyOut(
  reader: Reader,
  tree: Tree,
  paths: string[],
  folder: string,
  unstored?: (path: string, copy: Buffer) => Promise<void>,
): Promise<void> {
  for (const path of paths) {
    const content = await reader.read(tree, path);
    if (!content) continue;
    const name = naming(reader.location).nameOf(path);
    const copy = fileAt(folder, name + COPY_ENDING);
    await mkdir(fileAt(folder, posix.dirname(name)), { recursive: true });
    await (content.bytes ? writeFile(copy, content.bytes, { mode: 0o600, flush: true }) : unstored?.(path, copy));
  }
}
