// Gives a checkout the ignored files that no snapshot holds: dependencies, local settings, data. They are copied, as
// clones where the file system can. Through a link, an install or a cache would write to the user's folder.

import { constants } from "node:fs";
import { cp, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { statOf } from "../../evidence/disk.ts";
import { storeGit } from "../../evidence/git.ts";
import { RULES_NOW } from "../../evidence/ignores.ts";
import { foldersOf, naming } from "../../evidence/names.ts";
import type { StoreLocation } from "../../evidence/store.ts";

/** Copied at any size. */
const DEPENDENCIES = /^(node_modules|\.?venv|vendor|\.yarn|\.bundle|Pods)$/;
/** Made from other sources than the attempt's, so a copy would measure the wrong code. */
const OUTPUT = /^(dist|build|out|target|\.next|coverage)$/;
const LITTER = /^(\.git|\.wiggum|__pycache__|\.DS_Store|\.\w*cache)$/;
const MAX_BYTES = 256 * 2 ** 20;

export async function provideIgnored(
  location: StoreLocation,
  dir: string,
  signal: AbortSignal,
): Promise<{ provided: string[]; lacking: string[] }> {
  const { root, gitDir } = location;
  const list = ["ls-files", "-z", "--others", "--ignored", "--directory", ...RULES_NOW];
  const found = { provided: [] as string[], lacking: [] as string[] };
  const seen = new Set<string>();
  for (const entry of await storeGit(gitDir, root).fields(list)) {
    const name = entry.replace(/\/$/, "");
    const [source, copy] = [join(root, name), join(dir, name)];
    // A link in the attempt may stand where the user has a folder, and lead anywhere.
    const isCovered = foldersOf(name).some((above) => seen.has(above) || statOf(join(dir, above))?.isSymbolicLink());
    if (isCovered || statOf(copy) || name.split("/").some((part) => LITTER.test(part))) continue;
    seen.add(name);
    const isWanted = DEPENDENCIES.test(basename(name)) || (!OUTPUT.test(basename(name)) && (await isSmall(source)));
    const isCopied = isWanted && (await copyAll(source, copy, signal));
    found[isCopied ? "provided" : "lacking"].push(naming(location).pathOf(name));
  }
  signal.throwIfAborted();
  return found;
}

function copyAll(source: string, copy: string, signal: AbortSignal): Promise<boolean> {
  const filter = (path: string): boolean => {
    const stats = signal.aborted ? undefined : statOf(path);
    return stats !== undefined && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
  };
  const exactly = { verbatimSymlinks: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
  return cp(source, copy, { recursive: true, filter, ...exactly }).then(
    () => true,
    () => false,
  );
}

async function isSmall(path: string): Promise<boolean> {
  let bytes = 0;
  for (const open = [path]; open.length && bytes <= MAX_BYTES; ) {
    const next = open.pop() as string;
    const stats = statOf(next);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) for (const name of await readdir(next).catch(() => [])) open.push(join(next, name));
  }
  return bytes <= MAX_BYTES;
}
