// Makes the folder hold another snapshot, by touching only the paths that differ. Every move is journalled first, so
// that a crash at any instant loses nothing, and bytes that no snapshot holds are never overwritten.

import { readFile, rm } from "node:fs/promises";
import { z } from "zod";
import { codeOf, UserError } from "../../errors.ts";
import { writeAtomically } from "../../files.ts";
import { journalFile } from "../../paths.ts";
import { storeGit } from "../../snapshots/git.ts";
import { type BlobInfo, describeBlobs, sameEntry, throwMissing } from "../../snapshots/objects.ts";
import type { Entry, Reader, Store, Tree } from "../../snapshots/snapshots.ts";
import { blobsOf, type Change, pathsOf } from "../../snapshots/snapshots.ts";
import { SwapConflict } from "../folder.ts";
import { type Disk, openDisk } from "./disk.ts";
import { type Dater, openDater } from "./times.ts";
import { keepUnmerged } from "./unmerged.ts";

/**
 * Makes the disk, which holds `from`, hold `to`, and returns the paths that it touched. Paths that were ignored at the
 * start are left as they are. `home` is what `recoverSwap` brings back, after a crash or after this has thrown.
 */
export async function moveFiles(store: Store, from: Tree, to: Tree, { home }: { home: Tree }): Promise<string[]> {
  const changes = await withoutIgnored(store, await store.changes(from, to));
  const steps = await prepareSteps(store, changes);
  const { disk } = steps;

  const lacking = changes.filter((change) => !hasBytes(steps, change));
  if (lacking.length > 0) throw new SwapConflict(pathsOf(lacking), "has a version whose bytes are not stored");
  const edited = changes.filter(({ path, before }) => before && !sameEntry(disk.entry(path), before));
  const conflicts = [...edited, ...findBlocked(disk, changes)];
  if (conflicts.length > 0) throw new SwapConflict(pathsOf(conflicts));

  const journal = await addToJournal(store.location.cwd, { from, to, home }, readPermissions(disk, changes));
  await carryOut(steps, changes, new Map(journal.permissions));
  if (to === home && journal.moves.length === 1) await closeJournal(store.location.cwd);
  else if (to === home) {
    // An earlier move may have left other paths swapped out.
    const { kept = [] } = (await recoverSwap(store)) ?? {};
    if (kept.length) throw new SwapConflict(kept);
  }
  return pathsOf(changes);
}

/**
 * Brings `home` back if a journal is open. `kept` lists the paths that were left alone: someone else has edited them
 * or put something in their way, or the bytes of `home` are gone. What a swap took away from those paths is left
 * unmerged. Safe to run again, also after a crash of its own.
 */
export async function recoverSwap(store: Store): Promise<{ restored: string[]; kept: string[] } | undefined> {
  const journal = await readJournal(store.location.cwd);
  if (!journal) return undefined;
  const disk = openDisk(store.location);
  const touched = await withoutIgnored(store, await listTouchedPaths(store, journal));
  for (const { path } of touched) await disk.unstage(path);

  const differing = touched
    .map(({ path, home, versions }) => ({ path, before: disk.entry(path), after: home, versions }))
    .filter(({ before, after }) => !sameEntry(before, after));
  const ours = differing.filter(
    ({ before, versions }) => !before || versions.some((known) => sameEntry(known, before)),
  );
  const steps = await prepareSteps(store, ours);
  const possible = ours.filter((change) => hasBytes(steps, change));
  const stuck = new Set(findBlocked(disk, possible));
  const changes = new Set(possible.filter((change) => !stuck.has(change)));

  const permissions = new Map([...readPermissions(disk, [...changes]), ...journal.permissions]);
  await carryOut(steps, [...changes], permissions);
  // The crash may have come between a file and its folder.
  for (const { path, home } of touched) if (!home) await disk.prune(path);
  const kept = differing.filter((change) => !changes.has(change));
  const displaced = new Map(kept.flatMap(({ path, after }) => (after ? [[path, after] as const] : [])));
  if (!journal.forGood) await keepUnmerged(store, journal.home, displaced);
  await closeJournal(store.location.cwd);
  return { restored: pathsOf([...changes]), kept: pathsOf(kept) };
}

async function prepareSteps(store: Store, changes: Change[]): Promise<Steps> {
  const blobs = await describeBlobs(storeGit(store.location.gitDir), [...new Set(blobsOf(changes))]);
  return { reader: store, disk: openDisk(store.location), blobs, dater: openDater(store) };
}

async function withoutIgnored<T extends { path: string }>(store: Store, items: T[]): Promise<T[]> {
  const ignored = new Set(await store.ignoredAtStart(pathsOf(items)));
  return items.filter(({ path }) => !ignored.has(path));
}

function readPermissions(disk: Disk, changes: Change[]): Map<string, number> {
  const permissions = new Map<string, number>();
  for (const { path } of changes) {
    const stats = disk.stats(path);
    if (stats?.isFile()) permissions.set(path, stats.mode & 0o7777);
  }
  return permissions;
}

const BATCH_BYTES = 32 * 1024 * 1024;

interface Steps {
  reader: Reader;
  disk: Disk;
  blobs: Map<string, BlobInfo>;
  dater: Dater;
}

/** Whether the old bytes are safe to let go of, and the new ones are at hand. */
function hasBytes({ disk, blobs }: Steps, { path, before, after }: Change): boolean {
  if (before && !blobs.has(before.blob)) return false;
  if (!after || blobs.get(after.blob)?.isStub === false) return true;
  return disk.isAside(path, after);
}

/** The changes that would make a file where something stands that the other changes do not remove. */
function findBlocked(disk: Disk, changes: Change[]): Change[] {
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  return changes.filter(({ path, before }) => !before && disk.obstacles(path).some((other) => !removed.has(other)));
}

/** Removals come first, so that files and folders can trade places. */
async function carryOut(steps: Steps, changes: Change[], permissions: Map<string, number>): Promise<void> {
  const { reader, disk, blobs, dater } = steps;
  const isStub = (entry: Entry): boolean => (blobs.get(entry.blob) ?? throwMissing(entry.blob)).isStub;
  const writes: (Change & { after: Entry })[] = [];

  for (const change of changes) {
    const { path, before, after } = change;
    if (before) dater.retire(path, disk.stats(path)?.mtimeMs ?? 0);
    if (before && isStub(before)) await disk.moveAside(path, before);
    else if (!after) disk.remove(change);
    if (after) writes.push({ path, before: before && !isStub(before) ? before : undefined, after });
  }
  for (const batch of splitIntoBatches(writes, ({ after }) => blobs.get(after.blob)?.size ?? 0)) {
    const contents = await reader.blobs(batch.map(({ after }) => after.blob));
    for (const [i, change] of batch.entries()) {
      const { path, after } = change;
      const bytes = contents[i]?.bytes;
      if (!bytes) await disk.moveBack(change, after);
      else await disk.write(change, after, { bytes, permissions: permissions.get(path), mtime: dater.next(path) });
    }
  }
  for (const { path, after } of changes) if (!after) await disk.prune(path);
}

function* splitIntoBatches<T>(items: T[], sizeOf: (item: T) => number): Generator<T[]> {
  let batch: T[] = [];
  let size = 0;
  for (const item of items) {
    batch.push(item);
    size += sizeOf(item);
    if (size < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  yield batch;
}

const tree = z.string().regex(/^[0-9a-f]{40}$/);
const journalSchema = z.object({
  home: tree,
  /** A rollback or a restore: `home` is where the files are going, and holds nothing that was taken away. */
  forGood: z.boolean().optional(),
  /** Every move begun since the disk last held `home`. */
  moves: z.array(z.tuple([tree, tree])),
  /** The permission bits of each path as we found it, which a snapshot does not hold. */
  permissions: z.array(z.tuple([z.string(), z.number()])),
});

type Journal = z.infer<typeof journalSchema>;

/** A path that a journalled move touches: what `home` has there, and every version that we may have left there. */
interface Touched {
  path: string;
  home?: Entry;
  versions: (Entry | undefined)[];
}

async function readJournal(cwd: string): Promise<Journal | undefined> {
  const file = journalFile(cwd);
  try {
    return journalSchema.parse(JSON.parse(await readFile(file, "utf8")));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new UserError(`${file} is damaged, so files may still be swapped out. Check them, then delete that file.`);
  }
}

/** Adds a move to the journal, or starts one. */
async function addToJournal(
  cwd: string,
  { from, to, home }: Record<"from" | "to" | "home", Tree>,
  permissions: Map<string, number>,
): Promise<Journal> {
  const earlier = await readJournal(cwd);
  // A move and its reverse touch the same paths, so one entry serves a whole series of measurements.
  const others = earlier?.moves.filter(([a, b]) => !(a === from && b === to) && !(a === to && b === from)) ?? [];
  const journal: Journal = {
    home,
    forGood: earlier ? earlier.forGood : to === home,
    moves: [...others, [from, to]],
    permissions: [...new Map([...permissions, ...(earlier?.permissions ?? [])])],
  };
  await writeAtomically(journalFile(cwd), JSON.stringify(journal));
  return journal;
}

export function closeJournal(cwd: string): Promise<void> {
  return rm(journalFile(cwd), { force: true });
}

async function listTouchedPaths(reader: Reader, { home, moves }: Journal): Promise<Touched[]> {
  const touched = new Map<string, Touched>();
  for (const [from, to] of moves) {
    const wayHome = new Map((await reader.changes(from, home)).map(({ path, after }) => [path, after]));
    for (const { path, before, after } of await reader.changes(from, to)) {
      const versions = [...(touched.get(path)?.versions ?? []), before, after];
      touched.set(path, { path, home: wayHome.has(path) ? wayHome.get(path) : before, versions });
    }
  }
  return [...touched.values()];
}
