// Questions about paths that may hold wildcards or parts that we cannot know. Only `followLinks` reads the disk.

import { existsSync, readlinkSync, realpathSync } from "node:fs";
import native, { type PlatformPath, posix, win32 } from "node:path";
import picomatch from "picomatch";
import { tryLstat } from "../files.ts";
import { findGlobFault } from "../project/globs.ts";

/** Stands for text that only running the command would tell. */
export const UNKNOWN = "\u{fffd}";

/** How Git Bash, Cygwin and WSL write a drive. pi's file tools take all three. */
const SHELL_DRIVE = /^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i;

/** The rules of the system that this absolute path belongs to. */
function rulesFor(path: string): PlatformPath {
  if (path.startsWith("/")) return posix;
  return win32.isAbsolute(path) ? win32 : native;
}

/** Where a path leads from `cwd`. `UNKNOWN` when even its beginning is in doubt. */
export function locate(written: string, cwd: string): string {
  const rules = rulesFor(cwd);
  const path = rules === win32 ? written.replace(SHELL_DRIVE, "$1:/") : written;
  if (path === "" || path.startsWith(UNKNOWN) || (cwd === UNKNOWN && !rules.isAbsolute(path))) return UNKNOWN;
  return rules.resolve(cwd, path);
}

const MOST_LINKS = 40;

/** Where a write to this path would land, though the file or a link's target may not exist yet. */
export function followLinks(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  const file = followLinksAbove(path);
  const { dirname, resolve } = rulesFor(path);
  const isDangling = links < MOST_LINKS && tryLstat(file)?.isSymbolicLink();
  return isDangling ? followLinks(resolve(dirname(file), readlinkSync(file)), links + 1) : file;
}

/** As `followLinks`, but a link at the path itself stays: removing it leaves its target alone. */
export function followLinksAbove(path: string): string {
  const { basename, dirname, join } = rulesFor(path);
  return dirname(path) === path ? path : join(followLinks(dirname(path)), basename(path));
}

/** The path as goals write it: relative to `cwd`, with forward slashes. */
export function toRelativePath(path: string, cwd: string): string {
  const { relative, sep } = rulesFor(cwd);
  return relative(cwd, path).replaceAll(sep, "/") || ".";
}

/** Whether the path is certainly the folder, or in it. */
export function isInside(path: string, folder: string): boolean {
  const name = toRelativePath(path, folder);
  return !rulesFor(folder).isAbsolute(name) && name.split("/")[0] !== "..";
}

/** Whether the pattern can name the folder, or something in it. */
export function reaches(pattern: string, folder: string): boolean {
  return splitPath(pattern).length >= splitPath(folder).length && agree(pattern, folder);
}

/** Whether the pattern can name the folder, a folder above it, or all that is in it. */
export function covers(pattern: string, folder: string): boolean {
  const below = splitPath(pattern).slice(splitPath(folder).length);
  return below.every((part) => /^\*+$/.test(part)) && agree(pattern, folder);
}

/** Compares as many parts as both have. Letter case is left aside, as some file systems do. A slow glob may agree. */
function agree(pattern: string, path: string): boolean {
  const names = splitPath(path.toLowerCase());
  return splitPath(pattern.toLowerCase()).every((part, index) => {
    const name = names[index];
    if (name === undefined || name === part) return true;
    return findGlobFault(part) !== undefined || picomatch.isMatch(name, part, { posix: true });
  });
}

function splitPath(path: string): string[] {
  return path.split(rulesFor(path) === win32 ? /[\\/]/ : "/").filter(Boolean);
}
