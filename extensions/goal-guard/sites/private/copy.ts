// Copies files into a private site, as clones where the file system can. Without bubblewrap, links, launchers and search
// paths that lead into the user's folder are made to lead into the site.

import {
  constants,
  copyFileSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  statfsSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, delimiter, dirname, join, posix, relative, resolve } from "node:path";
import { execa } from "execa";
import { codeOf, UserError } from "../../errors.ts";
import { isWithin, makeLink, tryLstat } from "../../files.ts";
import { fileAt } from "../../snapshots/names.ts";
import { walk } from "../../snapshots/walk.ts";
import { type Layout, readLayout } from "./layout.ts";

/** The most that is copied of anything but dependencies. */
export const MAX_BYTES: number = 256 * 2 ** 20;
/** Left free, so that a checkout never fills the disk under the worker or the ledger. */
const RESERVE = { bytes: 256 * 2 ** 20, share: 0.05 };

/** How many more bytes may be written there. */
export function countFreeBytes(dir: string | Buffer): number {
  const { bavail, blocks, bsize } = statfsSync(dir);
  return bavail * bsize - Math.min(RESERVE.bytes, blocks * bsize * RESERVE.share);
}

export function requireRoom(dir: string | Buffer, bytes: number): void {
  if (countFreeBytes(dir) >= bytes) return;
  throw new UserError("The temp folder has no space for a checkout. Free some, or name another in TMPDIR.");
}

/** Copies a file with its times. Returns false if it may not be read, or has gone. */
export function copyFile(source: Buffer, copy: Buffer, stats: Stats): boolean {
  requireRoom(copy.subarray(0, copy.lastIndexOf("/")), stats.size);
  try {
    copyFileSync(source, copy, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (["EACCES", "EPERM", "ENOENT"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
  copyTimes(copy, stats);
  return true;
}

/** Rounds down, since Ninja builds a file again that is newer than it has noted. */
export function copyTimes(copy: Buffer, { atimeMs, mtimeMs }: Stats): void {
  utimesSync(copy, new Date(Math.floor(atimeMs)), new Date(Math.floor(mtimeMs)));
}

/** Copies `name`, with all that is below it, from one root to the other. */
export async function copyAll(
  name: string,
  { from, to }: PathMove,
  signal: AbortSignal,
  move?: PathMove,
): Promise<void> {
  mkdirSync(fileAt(to, posix.dirname(name)), { recursive: true });
  const isCloned = process.platform === "darwin" && (await cloneOnMac(join(from, name), join(to, name)));
  for await (const [each, stats] of walk(from, [name], signal)) {
    const source = fileAt(from, each);
    const copy = fileAt(to, each);
    if (stats.isDirectory()) mkdirSync(copy, { recursive: true });
    else if (stats.isSymbolicLink()) {
      if (isCloned) rmSync(copy);
      makeLink(repointLink(each, readlinkSync(source), move), copy);
    } else if (stats.isFile() && (isCloned || copyFile(source, copy, stats)) && move)
      repointFile(join(to, each), stats, [move]);
  }
}

export async function repointAll(folder: string, moves: PathMove[], signal: AbortSignal): Promise<void> {
  for await (const [name, stats] of walk(dirname(folder), [basename(folder)], signal))
    if (stats.isFile()) repointFile(join(dirname(folder), name), stats, moves);
}

/** Node does not clone on APFS, and the system's own cp does. It fails across disks. */
async function cloneOnMac(source: string, copy: string): Promise<boolean> {
  if (!tryLstat(source)?.isDirectory() || tryLstat(copy)) return false;
  const { failed } = await execa("/bin/cp", ["-c", "-p", "-R", "-P", source, copy], { reject: false, stdin: "ignore" });
  if (failed) rmSync(copy, { recursive: true, force: true });
  return !failed;
}

export async function fitsIn(
  root: string,
  name: string,
  most: { bytes: number; files?: number },
  signal: AbortSignal,
): Promise<boolean> {
  let { bytes, files = Infinity } = most;
  for await (const [, { size }] of walk(root, [name], signal)) {
    bytes -= size;
    files--;
    if (bytes < 0 || files < 0) return false;
  }
  return true;
}

export interface PathMove {
  from: string;
  to: string;
}

/** Files in which installers write the folder's path: those of Python's editable installs, launchers, and pnpm's state. */
const HOLDS_PATHS =
  /\.(pth|egg-link)$|\/(__editable__|_editable_impl)[^/]*\.py$|\/(\.?bin|Scripts)\/[^/]+$|\/\.pnpm-workspace-state[^/]*$/;
const MAX_SCRIPT_BYTES = 1_000_000;
const SEARCH_PATHS = ["PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV"];

/** For a site that is not mounted: the variables that lead into the user's folder or environment, leading to its copies. */
export function repointEnvironment({ root, project, layers, parent }: Layout): Record<string, string> {
  const users = (parent && readLayout(parent)?.project) || project;
  const moves = [{ from: users, to: root }, ...layers.map(({ at, upper = at }) => ({ from: at, to: upper }))];
  const env: Record<string, string> = {};
  for (const name of SEARCH_PATHS) {
    const places = process.env[name]?.split(delimiter);
    if (places) env[name] = places.map((place) => moves.reduce(repointPath, place)).join(delimiter);
  }
  return env;
}

/** The target for the checkout's copy of the link `name`. A relative link out of the repo keeps its real target. */
export function repointLink(name: string, target: string, move: PathMove | undefined): string {
  if (!move) return target;
  const wanted = repointPath(resolve(move.from, dirname(name), target), move);
  return resolve(move.to, dirname(name), target) === wanted ? target : wanted;
}

function repointFile(copy: string, { size }: Stats, moves: PathMove[]): void {
  if (size > MAX_SCRIPT_BYTES || !HOLDS_PATHS.test(copy)) return;
  const text = readFileSync(copy, "utf8");
  const changed = moves.reduce(repointText, text);
  if (changed !== text && !text.includes("\0")) writeFileSync(copy, changed);
}

export function repointText(text: string, { from, to }: PathMove): string {
  // A neighbour such as `project-2` begins with the same letters.
  const [head, ...rest] = text.split(from);
  return head + rest.map((part) => (/^[\w.-]/.test(part) ? from : to) + part).join("");
}

function repointPath(path: string, { from, to }: PathMove): string {
  return isWithin(path, from) ? join(to, relative(from, path)) : path;
}
