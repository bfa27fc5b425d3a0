// What a build has left among the ignored files. A private site has copies of it, made from other code than the site
// may hold.

import { join, posix } from "node:path";
import { readPart, tryLstat } from "../../files.ts";
import { isCache, isDependencyFolder, isDependencyName } from "../../project/dependencies.ts";
import { isBuildFolder } from "../../project/file-kinds.ts";
import { fileAt, withoutSlash } from "../../snapshots/names.ts";
import { walk } from "../../snapshots/walk.ts";

/** What can be run or linked, and the note by which tsc would take its output for present. */
const PRODUCT = /\.([cm]?js|css|html|class|jar|wasm|so(\.\d+)*|dylib|dll|exe|node|pyd|a|lib|rlib|tsbuildinfo)$/;
/** These hold a path to the sources, so a copy at another path would build the original's. */
const BOUND_TO_PATH = ["CMakeCache.txt", "build.ninja"];
/** The intermediate folders of CMake, Meson and Cargo. Nobody runs what is in them, and it takes long to make again. */
const INTERMEDIATE = /^(CMakeFiles|_deps|meson-private|deps|incremental|\.fingerprint)$/;
const CARGO_SCRIPTS = /\/(debug|release)\/build\//;

export function isBoundToPath(root: string, entry: string): boolean {
  return entry.endsWith("/") && BOUND_TO_PATH.some((name) => tryLstat(fileAt(root, entry + name)));
}

/** Whether a build tool may compare the dates of this ignored entry with those of the sources. */
export function isBuildOutput(root: string, entry: string): boolean {
  return isBuildFolder(posix.basename(entry)) || /\.(o|obj)$|(^|\/)obj\/$/.test(entry) || isBoundToPath(root, entry);
}

/** The programs, libraries and bundles in these ignored entries that were written since that time. */
export async function listProducts(
  root: string,
  entries: string[],
  since: number,
  signal: AbortSignal,
): Promise<string[]> {
  const tops = entries.map(withoutSlash).filter((name) => !isDependencyFolder(join(root, name)));
  const skips = (child: string): boolean => isCache(child) || isDependencyName(child) || INTERMEDIATE.test(child);
  const products: string[] = [];
  for await (const [name, stats] of walk(root, tops, signal, skips)) {
    if (!stats.isFile() || stats.mtimeMs < since || CARGO_SCRIPTS.test(name)) continue;
    const isProgram = (): boolean => (stats.mode & 0o100) > 0 && readPart(fileAt(root, name), 64).includes(0);
    if (PRODUCT.test(name) || isProgram()) products.push(name);
  }
  return products;
}
