// How a snapshot sees a file on disk, and what we note of it that a git tree cannot hold. No symlink is followed.

import { createHash } from "node:crypto";
import { accessSync, constants, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { codeOf, orNothing } from "../errors.ts";
import { readTextFile, tryLstat, writeAtomically } from "../files.ts";
import { isSensitive } from "../project/file-kinds.ts";
import { createSpeller, fileAt, listParentFolders } from "./names.ts";
import { blobId, formatStub } from "./objects.ts";
import type { Entry } from "./snapshots.ts";

export const MAX_STORED_BYTES = 32 * 1024 * 1024;

export function wholeSecond(ms: number): number {
  return Math.floor(ms / 1000);
}

/** Gives the stats of names that lie in real folders. It looks at each folder once, so make one for each pass. */
export function createStatReader(root: string): (name: string) => Stats | undefined {
  const folders = new Map<string, boolean>();
  function isFolder(name: string): boolean {
    if (!folders.has(name)) folders.set(name, tryLstat(fileAt(root, name))?.isDirectory() ?? false);
    return folders.get(name) === true;
  }
  const spelled = createSpeller(root);
  return (name) =>
    listParentFolders(name).every(isFolder) && spelled(name) === name ? tryLstat(fileAt(root, name)) : undefined;
}

/** The file or symlink that stands where one of the name's folders must be, if any. */
export function findObstacleAbove(root: string, name: string): string | undefined {
  return listParentFolders(name).find((folder) => tryLstat(fileAt(root, folder))?.isDirectory() === false);
}

/** Folders, FIFOs, sockets and devices are no part of a snapshot. */
export function isRecordable(stats: Stats | undefined): stats is Stats {
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}

/** The stub that stands for the file, if it is too big to store, may not be read, or is still as it was `withheld`. */
export function chooseStub(file: Buffer, stats: Stats, withheld?: string): string | undefined {
  const unchanged = stubIfUnchanged(file, stats, withheld);
  if (unchanged) return unchanged;
  return stats.isFile() && (stats.size > MAX_STORED_BYTES || !isReadable(file)) ? formatStub(stats) : undefined;
}

/** What a snapshot would hold for a recordable file. */
export function readEntry(file: Buffer, stats: Stats, withheld?: string): Entry {
  if (stats.isSymbolicLink()) return { mode: "120000", blob: blobId(readlinkSync(file, "buffer")) };
  const stub = chooseStub(file, stats, withheld);
  return stub ? stubEntry(stub, stats) : { mode: toGitMode(stats), blob: blobId(readFileSync(file)) };
}

export function stubEntry(stub: string, stats: Stats): Entry {
  return { mode: toGitMode(stats), blob: blobId(Buffer.from(stub)) };
}

export function toGitMode(stats: Stats): Entry["mode"] {
  return stats.mode & constants.S_IXUSR ? "100755" : "100644";
}

function isReadable(file: Buffer): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch (error) {
    return codeOf(error) === "ENOENT";
  }
}

export interface Traits {
  /** The sensitive files of the start that git does not track, each with the note by which it is known until it changes. */
  withheld: Map<string, string>;
  /** The permission bits of files that not everybody may read, or their owner may not write. */
  permissions: Map<string, number>;
}

const USUAL_PERMISSIONS = 0o644;
/** A withheld file that has been touched is read at every snapshot. */
const MAX_DIGESTED_BYTES = 1024 * 1024;

const traitsFile = (gitDir: string): string => join(gitDir, "info", "traits.json");

export function readTraits(gitDir: string): Traits {
  const { withheld = [], permissions = [] } = JSON.parse(readTextFile(traitsFile(gitDir)) ?? "{}");
  return { withheld: new Map(withheld), permissions: new Map(permissions) };
}

export function saveTraits(gitDir: string, { withheld, permissions }: Traits): Promise<void> {
  const stored = { withheld: [...withheld], permissions: [...permissions] };
  return writeAtomically(traitsFile(gitDir), JSON.stringify(stored));
}

/** Records the traits of one file, and returns whether that changed `traits`. */
export function noteTraits(traits: Traits, name: string, file: Buffer, stats: Stats, mayWithhold: boolean): boolean {
  if (!stats.isFile()) return false;
  const bits = stats.mode & 0o7777;
  const isWithheld = mayWithhold && isSensitive(name);
  if (isWithheld) traits.withheld.set(name, describeWithheld(file, stats));
  if ((bits & USUAL_PERMISSIONS) === USUAL_PERMISSIONS) return traits.permissions.delete(name) || isWithheld;
  const hasChanged = traits.permissions.get(name) !== bits;
  traits.permissions.set(name, bits);
  return hasChanged || isWithheld;
}

/**
 * The note by which a withheld file is known again: its stub, and on a second line its digest, so that a new time alone
 * does not pass for a change. Older notes have only the first line.
 */
const describeWithheld = (file: Buffer, stats: Stats): string =>
  `${formatStub(stats)}\n${digestFile(file, stats) ?? ""}`;

/** The stub of the note, if the file still holds what it did then. */
export function stubIfUnchanged(file: Buffer, stats: Stats, note?: string): string | undefined {
  if (!note) return undefined;
  const [stub, digest] = note.split("\n");
  return stub === formatStub(stats) || (digest && digest === digestFile(file, stats)) ? stub : undefined;
}

function digestFile(file: Buffer, stats: Stats): string | undefined {
  if (!stats.isFile() || stats.size > MAX_DIGESTED_BYTES) return undefined;
  return orNothing(() => createHash("sha256").update(readFileSync(file)).digest("hex"));
}
