// Makes a private copy of one file, and puts it back.

import { randomUUID } from "node:crypto";
import { constants, readFileSync, type Stats, statfsSync } from "node:fs";
import { chmod, copyFile, link, mkdir, readlink, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../errors.ts";
import { makeLink, tryLstat } from "../../files.ts";
import { MAX_STORED_BYTES } from "../../snapshots/disk.ts";
import { decode, encode } from "../../text/bytes.ts";

export const Copy = z.object({
  /** Its name in the run's folder of copies. */
  id: z.string(),
  /** A clone takes no space. Nor does a hard link, but that changes with its file, and so survives only a removal. */
  kind: z.enum(["copy", "clone", "link"]),
  /** The size, and the fields below, are those of the original file. */
  size: z.number(),
  mtimeMs: z.number(),
  mode: z.number(),
  ino: z.number(),
  birthtimeMs: z.number(),
});
export type Copy = z.infer<typeof Copy>;

const MOST_COPIED_BYTES = 2 ** 30;

/** For `catch`: turns an error of the file system's into `undefined`, and lets every other fault through. */
export function ignoreDiskError(error: unknown): undefined {
  if (!codeOf(error)) throw error;
}

export type Copier = (file: Buffer, stats: Stats) => Promise<Copy | undefined>;

/** `earlier` are the copies that `dir` holds already. The copier resolves to nothing where a file cannot be kept at all. */
export function createCopier(dir: string, earlier: Copy[]): Copier {
  const { bavail, bsize } = statfsSync(dir);
  const used = earlier.reduce((bytes, { kind, size }) => (kind === "copy" ? bytes + size : bytes), 0);
  let room = Math.min(MOST_COPIED_BYTES - used, (bavail * bsize) / 4);

  return async (file, stats) => {
    const { size, mtimeMs, mode, ino, birthtimeMs } = stats;
    const id = randomUUID();
    const to = join(dir, id);
    const ways: Record<Copy["kind"], false | (() => Promise<void>)> = {
      clone: size > MAX_STORED_BYTES && (() => copyFile(file, to, constants.COPYFILE_FICLONE_FORCE)),
      copy: size <= room && (() => duplicate(file, encode(to))),
      link: () => link(file, to),
    };
    for (const kind of ["clone", "copy", "link"] as const) {
      const make = ways[kind];
      if (!make) continue;
      if (await make().then(() => true, ignoreDiskError)) {
        if (kind === "copy") room -= size;
        return { id, kind, size, mtimeMs, mode, ino, birthtimeMs };
      }
      await rm(to, { force: true });
    }
    return undefined;
  };
}

/** Copies a file, or a symlink as such. Nothing may be at `to`. */
async function duplicate(from: Buffer, to: Buffer): Promise<void> {
  if (tryLstat(from)?.isSymbolicLink()) return makeLink(await readlink(from, "buffer"), to);
  await copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
}

/** Whether the copy still holds what the file did. A hard link changes when its file is overwritten. */
export function isIntact(dir: string, copy: Copy | undefined): copy is Copy {
  const stats = copy && tryLstat(join(dir, copy.id));
  if (!copy || !stats) return false;
  return copy.kind !== "link" || (stats.size === copy.size && stats.mtimeMs === copy.mtimeMs);
}

/** Whether the file was only touched, or written with the same bytes again. */
export function holdsSame(dir: string, copy: Copy | undefined, file: Buffer, stats: Stats | undefined): boolean {
  if (!isIntact(dir, copy) || !stats?.isFile() || stats.size > MAX_STORED_BYTES) return false;
  if (stats.size !== copy.size || stats.mode !== copy.mode) return false;
  try {
    return readFileSync(file).equals(readFileSync(join(dir, copy.id)));
  } catch (error) {
    return ignoreDiskError(error) ?? false;
  }
}

export async function makeFolderOf(file: Buffer): Promise<void> {
  await mkdir(encode(join(decode(file), "..")), { recursive: true });
}

/** Makes the file as it was, where nothing is. The copy stays. */
export async function placeCopy(dir: string, copy: Copy, file: Buffer): Promise<void> {
  const from = encode(join(dir, copy.id));
  await makeFolderOf(file);
  await (copy.kind === "link" ? link(from, file) : duplicate(from, file));
  if (tryLstat(file)?.isSymbolicLink()) return;
  await chmod(file, copy.mode & 0o7777);
  if (copy.kind !== "link") await utimes(file, new Date(), copy.mtimeMs / 1000);
}
