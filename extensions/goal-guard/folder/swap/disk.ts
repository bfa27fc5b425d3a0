// Looks at and changes one path at a time. Each change is a single rename or unlink, made only after a last look.

import { createHash } from "node:crypto";
import { constants, readdirSync, type Stats, unlinkSync } from "node:fs";
import { chmod, copyFile, lchown, lutimes, mkdir, rm, rmdir, unlink, writeFile } from "node:fs/promises";
import { posix } from "node:path";
import { makeLink, renamePatiently, tryLstat } from "../../files.ts";
import { asideDir } from "../../paths.ts";
import { createStatReader, findObstacleAbove, isRecordable, readEntry, readTraits } from "../../snapshots/disk.ts";
import { createSpeller, fileAt, listParentFolders, naming } from "../../snapshots/names.ts";
import { sameEntry } from "../../snapshots/objects.ts";
import type { Change, Entry, StoreLocation } from "../../snapshots/snapshots.ts";
import { decode, encode } from "../../text/bytes.ts";
import { SwapConflict } from "../folder.ts";

/** New bytes wait under this name, beside their target and so on the same file system. */
const STAGED = ".wiggum-swap.tmp";
const EXECUTE_BITS = 0o111;

interface Version {
  bytes: Buffer;
  permissions?: number;
  /** In seconds. */
  mtime?: number;
}

export type Disk = ReturnType<typeof openDisk>;

export function openDisk(location: StoreLocation) {
  const { root, cwd, gitDir } = location;
  const traits = readTraits(gitDir);
  const { nameOf, pathOf } = naming(location);
  const locateFile = (path: string): Buffer => fileAt(root, nameOf(path));
  const locateStaged = (path: string): Buffer => fileAt(root, posix.join(nameOf(path), "..", STAGED));
  const stats = (path: string): Stats | undefined => createStatReader(root)(nameOf(path));

  function entry(path: string): Entry | undefined {
    const found = stats(path);
    return isRecordable(found) ? readEntry(locateFile(path), found, traits.withheld.get(nameOf(path))) : undefined;
  }

  /** Whatever is no folder, at or below a name. */
  function filesAt(name: string): string[] {
    const found = tryLstat(fileAt(root, name));
    if (!found?.isDirectory()) return found ? [name] : [];
    return readdirSync(fileAt(root, name), "buffer").flatMap((child) => filesAt(`${name}/${decode(child)}`));
  }

  /** What must go before a new file can be made here: a file or symlink above it, or anything at or below it. */
  function obstacles(path: string): string[] {
    const above = findObstacleAbove(root, nameOf(path));
    return (above ? [above] : filesAt(createSpeller(root)(nameOf(path)))).map(pathOf);
  }

  function confirm({ path, before }: Change): void {
    if (before ? !sameEntry(entry(path), before) : obstacles(path).length > 0) throw new SwapConflict([path]);
  }

  function locateAside(path: string, { blob }: Entry): string {
    const id = createHash("sha1").update(encode(path)).update(blob).digest("hex").slice(0, 16);
    return `${asideDir(cwd)}/${id}/${posix.basename(path)}`;
  }

  const isAside = (path: string, stub: Entry): boolean => tryLstat(encode(locateAside(path, stub))) !== undefined;

  async function removeEmpty(name: string): Promise<void> {
    for (const child of readdirSync(fileAt(root, name), "buffer")) await removeEmpty(`${name}/${decode(child)}`);
    await rmdir(fileAt(root, name));
  }

  async function makeRoom(change: Change): Promise<void> {
    if (change.before) return;
    confirm(change);
    for (const folder of listParentFolders(nameOf(change.path))) {
      const spelled = createSpeller(root)(folder);
      if (spelled === folder) continue;
      // On Linux, a rename that only changes capitals does nothing.
      if (filesAt(spelled).length === 0) await removeEmpty(spelled);
      else await renamePatiently(fileAt(root, spelled), fileAt(root, folder));
    }
    if (stats(change.path)?.isDirectory()) await removeEmpty(nameOf(change.path));
    await mkdir(fileAt(root, posix.dirname(nameOf(change.path))), { recursive: true });
  }

  async function stage(file: Buffer, { mode }: Entry, { bytes, permissions }: Version): Promise<void> {
    if (mode === "120000") return makeLink(bytes, file);
    await writeFile(file, bytes, { flag: "wx", mode: permissions ?? (mode === "100755" ? 0o777 : 0o666) });
    if (permissions !== undefined) await chmod(file, withMode(permissions, mode));
  }

  async function unstage(path: string): Promise<void> {
    if (stats(posix.join(path, "..", STAGED))) await rm(locateStaged(path), { force: true });
  }

  return {
    stats,
    entry,
    obstacles,
    unstage,
    isAside,
    locateAside: (path: string, stub: Entry): Buffer => encode(locateAside(path, stub)),

    async write(change: Change, after: Entry, version: Version): Promise<void> {
      const old = stats(change.path);
      if (change.before && !old) throw new SwapConflict([change.path]);
      await makeRoom(change);
      const staged = locateStaged(change.path);
      try {
        await stage(staged, after, {
          ...version,
          permissions: version.permissions ?? traits.permissions.get(nameOf(change.path)),
        });
        // Only root may give a file away; anyone else keeps it.
        if (old) await lchown(staged, old.uid, old.gid).catch(() => {});
        if (version.mtime) await lutimes(staged, version.mtime, version.mtime);
        await renamePatiently(staged, locateFile(change.path), () => confirm(change));
      } catch (error) {
        await unstage(change.path);
        throw error;
      }
    },

    remove(change: Change): void {
      confirm(change);
      unlinkSync(locateFile(change.path));
    },

    async moveAside(path: string, stub: Entry): Promise<void> {
      const aside = locateAside(path, stub);
      await mkdir(encode(posix.dirname(aside)), { recursive: true });
      await renamePatiently(locateFile(path), encode(aside), () => confirm({ path, before: stub }));
    },

    async moveBack(change: Change, stub: Entry): Promise<void> {
      await makeRoom(change);
      await renamePatiently(encode(locateAside(change.path, stub)), locateFile(change.path), () => confirm(change));
    },

    /** Hands a file that was moved aside to the user. */
    async moveAsideTo(path: string, stub: Entry, file: Buffer): Promise<void> {
      if (!isAside(path, stub)) return;
      await copyFile(encode(locateAside(path, stub)), file, constants.COPYFILE_FICLONE);
      await unlink(encode(locateAside(path, stub)));
    },

    /** Removes the folders above a removed path, as far as they are empty. */
    async prune(path: string): Promise<void> {
      for (const folder of listParentFolders(nameOf(path)).reverse()) {
        if (createStatReader(root)(folder)?.isDirectory()) await rmdir(fileAt(root, folder)).catch(() => {});
      }
    },
  };
}

/** Changes only the execute bits, and only if the mode calls for it: whoever may read may then execute. */
function withMode(permissions: number, mode: Entry["mode"]): number {
  const executable = mode === "100755";
  if (executable === Boolean(permissions & constants.S_IXUSR)) return permissions;
  if (!executable) return permissions & ~EXECUTE_BITS;
  return permissions | constants.S_IXUSR | ((permissions >> 2) & EXECUTE_BITS);
}
