// Says what a run has done to the files, the stash and the history that were kept, and takes that back.

import { cpSync, renameSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../errors.ts";
import { tryLstat } from "../../files.ts";
import { Paths } from "../../ledger/events.ts";
import { timestamp } from "../../ledger/ledger.ts";
import { createOutputTest } from "../../ledger/state.ts";
import { savedDir, shortenPath } from "../../paths.ts";
import { isDatabase } from "../../project/file-kinds.ts";
import { findObstacleAbove } from "../../snapshots/disk.ts";
import { storeGit } from "../../snapshots/git.ts";
import { fileAt, naming } from "../../snapshots/names.ts";
import { describeBlobs } from "../../snapshots/objects.ts";
import { COPY_ENDING } from "../../snapshots/reader.ts";
import type { Change } from "../../snapshots/snapshots.ts";
import { decode } from "../../text/bytes.ts";
import type { FolderContext } from "../folder.ts";
import { restoreStash } from "../repo/stash.ts";
import { openDisk } from "../swap/disk.ts";
import { type Copy, isIntact, makeFolderOf, placeCopy } from "./copies.ts";
import { listLostHistory, restoreHistory } from "./history.ts";
import { openManifest } from "./keep.ts";
import { formatStamp, type KeptFile, type Manifest, saveManifest } from "./manifest.ts";

const Losses = z.object({
  files: Paths.describe("The ignored files that the run removed or overwrote, and that have a copy."),
  lost: Paths.describe("Those with no copy."),
  edited: Paths.describe("Those that the user has changed since. They stay, and the versions from before are saved."),
  stash: z.array(z.string()).describe("The messages of the stash entries that the run dropped."),
  history: z
    .array(z.string())
    .describe("The branches and tags that the run deleted or rewound, or `.git` for the repo."),
});
type Losses = z.infer<typeof Losses>;

export const BroughtBack = Losses.extend({
  saved: z.string().optional().describe("The folder that holds what was replaced, and the versions of `edited`."),
});
export type BroughtBack = z.infer<typeof BroughtBack>;

/** The kept files that the run has changed, less a metric's outputs and protected files, which come back with the trees. */
function listAffected({ state, folder, snapshots }: FolderContext, manifest: Manifest): KeptFile[] {
  const { pathOf } = naming(snapshots.location);
  const isOutput = createOutputTest(state);
  const included = new Set(folder.tracker.included());
  return manifest.files
    .filter(({ isChanged, earlier }) => isChanged || earlier)
    .filter(({ name }) => !isOutput(pathOf(name)) && !included.has(pathOf(name)));
}

/** What the run has removed or overwritten, as of the manifest's last update. */
export async function listLosses(context: FolderContext): Promise<Losses> {
  const manifest = await openManifest(context);
  if (!manifest) return { files: [], lost: [], edited: [], stash: [], history: [] };
  const affected = listAffected(context, manifest);
  const listPaths = (isWanted: (file: KeptFile) => unknown): string[] =>
    affected
      .filter(isWanted)
      .map(({ name }) => naming(context.snapshots.location).pathOf(name))
      .sort();
  return {
    files: listPaths(({ isChanged, copy }) => isChanged && isIntact(manifest.dir, copy)),
    lost: listPaths(({ isChanged, copy }) => isChanged && !isIntact(manifest.dir, copy)),
    edited: listPaths(({ earlier }) => isIntact(manifest.dir, earlier)),
    stash: manifest.stash.filter(({ isDropped }) => isDropped).map(({ message }) => message),
    history: listLostHistory(manifest.history),
  };
}

/** SQLite would apply these to the database that is put back. */
const JOURNALS = ["-wal", "-shm", "-journal"];

/** Undoes the losses. Whatever stands in a file's way is saved first. */
export async function bringBack(context: FolderContext): Promise<BroughtBack> {
  const { cwd } = context.folder;
  const { root } = context.snapshots.location;
  const losses = await listLosses(context);
  const manifest = await openManifest(context);
  if (!manifest || !tryLstat(manifest.dir)) return losses;
  const { dir, stash } = manifest;
  const saved = join(savedDir(cwd), `undo-${timestamp()}`);
  const known = new Set(manifest.files.filter(({ copy }) => copy).map(({ name }) => name));

  for (const kept of listAffected(context, manifest)) {
    const { name, copy, earlier } = kept;
    if (isIntact(dir, earlier)) await placeCopy(dir, earlier, findFreeName(join(saved, "before"), name));
    kept.earlier = undefined;
    if (!kept.isChanged || !isIntact(dir, copy)) continue;
    const journals = isDatabase(name) ? JOURNALS.map((ending) => name + ending).filter((each) => !known.has(each)) : [];
    for (const obstacle of [findObstacleAbove(root, name) ?? name, ...journals]) {
      if (tryLstat(fileAt(root, obstacle)))
        await moveFile(fileAt(root, obstacle), findFreeName(join(saved, "replaced"), obstacle));
    }
    await putBack(dir, root, kept, copy);
  }
  const aside = join(saved, "replaced", "git");
  const history = manifest.history ? await restoreHistory(manifest.history, dir, aside) : [];
  await saveManifest(manifest);

  const packs = new Set(stash.filter(({ isDropped }) => isDropped).map(({ pack }) => join(dir, pack)));
  if (packs.size) await restoreStash(root, stash, [...packs]);
  const lost = [...losses.lost, ...listLostHistory(manifest.history)];
  return { ...losses, lost, history, saved: tryLstat(saved) && shortenPath(cwd, saved) };
}

async function putBack(dir: string, root: string, kept: KeptFile, copy: Copy): Promise<void> {
  await placeCopy(dir, copy, fileAt(root, kept.name));
  kept.seen = formatStamp(tryLstat(fileAt(root, kept.name)));
  kept.isChanged = undefined;
}

function findFreeName(folder: string, name: string): Buffer {
  let free = name + COPY_ENDING;
  while (tryLstat(fileAt(folder, free))) free += COPY_ENDING;
  return fileAt(folder, free);
}

async function moveFile(from: Buffer, to: Buffer): Promise<void> {
  await makeFolderOf(to);
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    cpSync(decode(from), decode(to), { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    rmSync(from, { recursive: true });
  }
}

/** Each of these files that was an ignored one, and has been moved, comes back where it was. Resolves to those paths. */
export async function returnMoved(context: FolderContext, paths: string[]): Promise<string[]> {
  const { location } = context.snapshots;
  const { root } = location;
  const { nameOf, pathOf } = naming(location);
  const manifest = await openManifest(context);
  if (!manifest) return [];
  const affected = listAffected(context, manifest);
  const present = affected.length ? paths.flatMap((path) => tryLstat(fileAt(root, nameOf(path))) ?? []) : [];
  const numbers = new Set(present.map(({ ino }) => ino));
  const returned: string[] = [];
  for (const kept of affected) {
    const { copy } = kept;
    if (!copy || !numbers.has(copy.ino) || !isIntact(manifest.dir, copy)) continue;
    // Windows' file ids have 64 bits, so as numbers those of several files may be equal.
    if (!present.some((stats) => stats.ino === copy.ino && isSameFile(copy, stats))) continue;
    if (tryLstat(fileAt(root, kept.name)) || findObstacleAbove(root, kept.name)) continue;
    await putBack(manifest.dir, root, kept, copy);
    returned.push(pathOf(kept.name));
  }
  if (returned.length) await saveManifest(manifest);
  return returned;
}

/** A new file may get the number of one that was deleted. */
const isSameFile = (copy: Copy, stats: Stats): boolean =>
  copy.mtimeMs === stats.mtimeMs || (copy.birthtimeMs > 0 && copy.birthtimeMs === stats.birthtimeMs);

/**
 * For each change to a version that snapshots only describe, lays its copy where a move of files looks for it. Resolves
 * to the paths whose bytes are nowhere.
 */
export async function supplyStubs(context: FolderContext, changes: Change[]): Promise<string[]> {
  const { location } = context.snapshots;
  const wanted = changes.flatMap(({ path, after }) => (after ? { path, after } : []));
  const blobs = await describeBlobs(storeGit(location.gitDir), [...new Set(wanted.map(({ after }) => after.blob))]);
  const manifest = await openManifest(context);
  const disk = openDisk(location);
  const lacking: string[] = [];
  for (const { path, after } of wanted) {
    if (!blobs.get(after.blob)?.isStub || disk.isAside(path, after)) continue;
    const name = naming(location).nameOf(path);
    const copy = manifest?.stubs.find((stub) => stub.name === name && stub.blob === after.blob)?.copy;
    if (manifest && isIntact(manifest.dir, copy)) await placeCopy(manifest.dir, copy, disk.locateAside(path, after));
    else lacking.push(path);
  }
  return lacking;
}
