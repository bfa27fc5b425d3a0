// Single files, read and replaced safely.

import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, relative, sep, win32 } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, orNothing } from "./errors.ts";
import { encode } from "./text/bytes.ts";

/** Virus scanners and editors on Windows hold a file for a moment. */
const BUSY = { codes: ["EPERM", "EBUSY", "EACCES"], waitsMs: [10, 50, 200, 500, 1000, 0] };

/** Does not follow a symlink. Undefined if the path is missing or cannot be reached. */
export const tryLstat = (file: Buffer | string): Stats | undefined =>
  orNothing(() => lstatSync(file, { throwIfNoEntry: false }));

/** Returns a text that changes whenever the file does. */
export function stampFile(file: Buffer | string): string {
  const stats = tryLstat(file);
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/**
 * Returns an id that is the same under each of a file's names: through a link, or in other capitals where the disk
 * ignores case.
 */
export function identifyFile(file: string): string | undefined {
  const stats = orNothing(() => statSync(file, { bigint: true }));
  return stats && `${stats.dev} ${stats.ino}`;
}

/** Undefined for anything but a readable plain file. Reading a pipe could block us for good. */
export function readIfFile(path: string): Buffer | undefined {
  return orNothing(() => (statSync(path).isFile() ? readFileSync(path) : undefined));
}

/** At most this many bytes, from an offset. One that is negative counts from the end. Empty if the file cannot be read. */
export function readPart(file: Buffer | string, bytes: number, offset = 0): Buffer {
  const buffer = Buffer.alloc(bytes);
  let handle: number | undefined;
  try {
    handle = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const from = offset < 0 ? Math.max(0, fstatSync(handle).size + offset) : offset;
    return buffer.subarray(0, readSync(handle, buffer, 0, bytes, from));
  } catch (error) {
    if (!codeOf(error)) throw error;
    return Buffer.alloc(0);
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** Undefined if the file cannot be read. */
export function readTextFile(file: string): string | undefined {
  return orNothing(() => readFileSync(file, "utf8"));
}

/** `guard` runs before each try, with no wait between the two in which somebody could write to the file. */
export async function renamePatiently(from: Buffer | string, to: Buffer | string, guard?: () => void): Promise<void> {
  for (const wait of BUSY.waitsMs) {
    guard?.();
    try {
      return renameSync(from, to);
    } catch (error) {
      await sleep(requireBusy(error, wait));
    }
  }
}

export const sleepSync = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export function renamePatientlySync(from: string, to: string): void {
  for (const wait of BUSY.waitsMs) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      sleepSync(requireBusy(error, wait));
    }
  }
}

export async function writeAtomically(file: string, text: string): Promise<void> {
  await writeFile(`${file}.new`, encode(text), { flush: true });
  await renamePatiently(`${file}.new`, file);
}

export function replaceWithLink(file: string, target: string): void {
  rmSync(`${file}.new`, { force: true });
  makeLink(target, `${file}.new`);
  // Windows renames nothing over a junction.
  if (isJunctionTarget(target)) rmSync(file, { force: true });
  renameSync(`${file}.new`, file);
}

/** On Windows a symbolic link needs a privilege. A junction needs none, and is what npm and pnpm make there. */
export function makeLink(target: Buffer | string, file: Buffer | string): void {
  if (isJunctionTarget(String(target))) symlinkSync(String(target), String(file), "junction");
  else symlinkSync(target, file);
}

/** A junction holds the absolute path of a folder, which need not exist yet. */
export function isJunctionTarget(target: string, platform = process.platform): boolean {
  return platform === "win32" && win32.isAbsolute(target) && !tryLstat(target)?.isFile();
}

/** Returns `wait` if the file was only busy and a try is left. Otherwise throws the error. */
function requireBusy(error: unknown, wait: number): number {
  if (!wait || !BUSY.codes.includes(codeOf(error) ?? "")) throw error;
  return wait;
}

/** Whether the absolute `path` is the folder, or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return isAbsolute(path) && way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The names in a folder. Empty if it cannot be read. */
export const listFolder = (folder: string): string[] => orNothing(() => readdirSync(folder)) ?? [];

/** Puts the home folder in place of a leading `~`. Where that is a Windows path, a backslash may follow. */
export function expandHome(path: string, home = homedir()): string {
  return path.replace(home.startsWith("/") ? /^~(?=\/|$)/ : /^~(?=[\\/]|$)/, () => home);
}
