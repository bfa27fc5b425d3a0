// What a metric's command produces, such as a checkpoint. Such files may be huge and ignored, so they stay out of the
// store: each owner has a plain copy among the run's records, and the folder holds a working copy of one owner's.

import { constants, existsSync, readdirSync } from "node:fs";
import { copyFile, lutimes, mkdir, readlink, rename, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orNothing } from "../../errors.ts";
import { listFolder, makeLink, readTextFile, stampFile, tryLstat, writeAtomically } from "../../files.ts";
import { runDir } from "../../paths.ts";
import { isCache, isDependencyName } from "../../project/dependencies.ts";
import { createMatcher, listGlobBases } from "../../project/globs.ts";
import { isRecordable } from "../../snapshots/disk.ts";
import { fileAt, naming } from "../../snapshots/names.ts";
import type { StoreLocation } from "../../snapshots/snapshots.ts";
import { walk } from "../../snapshots/walk.ts";
import { decode } from "../../text/bytes.ts";

/** What a run's metrics produce: the files that these globs cover, and these paths. */
interface OutputSet {
  run: string;
  globs: string[];
  paths: string[];
}

/** Copies of the outputs, one for each owner. An owner's name has letters, digits and hyphens. */
export interface Outputs {
  has(owner: string): boolean;
  /**
   * Makes the folder hold this owner's, or with none, the files as they first were. `home` is whose a crash brings back.
   * Resolves to whether anything changed.
   */
  put(owner: string, home?: string): Promise<boolean>;
  /** What the folder holds becomes this owner's. */
  keep(owner: string): Promise<void>;
  keepOnly(owners: string[]): Promise<void>;
  /** Puts back the files as they first were, and forgets every owner. */
  giveBack(): Promise<void>;
  /** The folders that hold versions which no command of ours made. */
  saved(): string[];
}

/** The files as they were before we ran anything. An owner that has none of its own begins with these. */
const START = "start";
/** The latest version of each file that somebody else wrote, and that had to make way. */
const DISPLACED = "displaced";

/** What we last left in the folder. */
interface Held {
  set: OutputSet;
  owner?: string;
  stamps: Record<string, string>;
}

/** Exists while the folder holds outputs that do not belong to its own code. */
const awayFile = ({ gitDir }: StoreLocation): string => join(gitDir, "info", "outputs-away.json");

export function openOutputCopies(location: StoreLocation, set: OutputSet): Outputs {
  const { root, cwd } = location;
  const { nameOf, pathOf } = naming(location);
  const copies = join(runDir(cwd, set.run), "outputs");
  const heldFile = join(copies, "held.json");
  const owners = (): string[] => listFolder(copies).filter((name) => /^[\w-]+$/.test(name) && name !== DISPLACED);

  function among({ globs, paths }: OutputSet): (name: string) => boolean {
    const matches = createMatcher(globs);
    return (name) => paths.includes(pathOf(name)) || matches(pathOf(name));
  }

  async function list(folder: string): Promise<string[]> {
    const tops = [...listGlobBases(set.globs), ...set.paths].map(nameOf).filter((name) => !/^\.\.(\/|$)/.test(name));
    return (await listFilesBelow(folder, tops, isForeign)).filter(among(set));
  }

  async function note(owner: string): Promise<void> {
    const held: Held = { set, owner, stamps: readStamps(root, await list(root)) };
    await writeAtomically(heldFile, JSON.stringify(held));
  }

  /** Files that have only now become outputs are everybody's, as they stand. */
  async function open(): Promise<Held> {
    const held: Held | undefined = JSON.parse(readTextFile(heldFile) ?? "null") ?? undefined;
    if (held && isDeepStrictEqual(held.set, set)) return held;
    await mkdir(join(copies, START), { recursive: true, mode: 0o700 });
    const wasOutput = held ? among(held.set) : () => false;
    const added = (await list(root)).filter((name) => !wasOutput(name));
    for (const owner of owners()) await copyAll(root, join(copies, owner), added);
    const next = { set, owner: held ? held.owner : START, stamps: { ...held?.stamps, ...readStamps(root, added) } };
    await writeAtomically(heldFile, JSON.stringify(next));
    return next;
  }

  const has = (owner: string): boolean => existsSync(join(copies, owner));

  async function put(wanted: string, home = wanted): Promise<boolean> {
    const held = await open();
    const names = await list(root);
    const owner = has(wanted) ? wanted : START;
    const stamps = readStamps(root, names);
    const isDue = held.owner !== owner || !isDeepStrictEqual(stamps, held.stamps);
    if (wanted !== home) await writeAtomically(awayFile(location), JSON.stringify({ set, home }));
    if (isDue) {
      const foreign = names.filter((name) => stamps[name] !== held.stamps[name]);
      await copyAll(root, join(copies, DISPLACED), foreign);
      for (const name of names) await rm(fileAt(root, name), { force: true });
      await copyAll(join(copies, owner), root, await list(join(copies, owner)));
      await note(owner);
    }
    if (wanted === home) await rm(awayFile(location), { force: true });
    return isDue;
  }

  return {
    has,
    put,
    async keep(owner) {
      await open();
      const kept = join(copies, owner);
      const staged = join(copies, `${owner}.new`);
      await remove(staged);
      await mkdir(staged);
      await copyAll(root, staged, await list(root));
      await remove(kept);
      await rename(staged, kept);
      await note(owner);
    },
    async keepOnly(wanted) {
      for (const owner of owners()) if (owner !== START && !wanted.includes(owner)) await remove(join(copies, owner));
    },
    async giveBack() {
      await put(START);
      for (const name of [heldFile, ...owners().map((owner) => join(copies, owner))]) await remove(name);
    },
    saved: () => [START, DISPLACED].map((name) => join(copies, name)).filter((folder) => listFolder(folder).length),
  };
}

/** After a crash, the folder's code gets its own outputs again. */
export async function recoverOutputs(location: StoreLocation): Promise<void> {
  const away: { set: OutputSet; home: string } | null = JSON.parse(readTextFile(awayFile(location)) ?? "null");
  if (away && existsSync(runDir(location.cwd, away.set.run))) await openOutputCopies(location, away.set).put(away.home);
  await rm(awayFile(location), { force: true });
}

/** The paths of the files below `cwd` that have been written since then, dependencies and caches aside. */
export async function findWritten({ cwd }: StoreLocation, since: number): Promise<string[]> {
  const paths = await listFilesBelow(cwd, ["."], (child) => isForeign(child) || isCache(child), since);
  return paths.sort();
}

const isForeign = (child: string): boolean => /^\.(git|wiggum)$/.test(child) || isDependencyName(child);

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

/** A top may be a link to a folder, as one for checkpoints often is. */
async function listFilesBelow(folder: string, tops: string[], skips: (child: string) => boolean, since = 0) {
  const below = tops.flatMap((top) => {
    const children = orNothing(() => readdirSync(fileAt(folder, top), "buffer"))?.map(decode);
    return children?.filter((child) => !skips(child)).map((child) => posix.join(top, child)) ?? top;
  });
  const names = new Set<string>();
  for await (const [name, stats] of walk(folder, below, undefined, skips)) {
    if (isRecordable(stats) && stats.ctimeMs >= since && !/(^|\/)\.(git|wiggum)\//.test(name)) names.add(name);
  }
  return [...names];
}

function readStamps(folder: string, names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, stampFile(fileAt(folder, name))]));
}

/** Copies the files with their dates, which a build tool goes by. */
async function copyAll(from: string, to: string, names: string[]): Promise<void> {
  for (const name of names) {
    const source = fileAt(from, name);
    const copy = fileAt(to, name);
    const stats = tryLstat(source);
    if (!stats) continue;
    await mkdir(fileAt(to, posix.dirname(name)), { recursive: true });
    await rm(copy, { force: true });
    if (stats.isSymbolicLink()) makeLink(await readlink(source, "buffer"), copy);
    else await copyFile(source, copy, constants.COPYFILE_FICLONE);
    await lutimes(copy, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
}
