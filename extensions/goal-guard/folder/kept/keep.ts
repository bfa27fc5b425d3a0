// Keeps safe what no snapshot of the user's folder holds: ignored files, withheld and huge files, the stash and the
// history. They are copied before the worker can write. Each later look gives a change to the run, which `undo` can take
// back, or to the user, whose new version is then copied.

import { mkdirSync, rmSync, type Stats } from "node:fs";
import { join, posix, sep } from "node:path";
import { tryLstat } from "../../files.ts";
import { openLedger } from "../../ledger/ledger.ts";
import { isFinal, outcomeOf, type RunState } from "../../ledger/state.ts";
import { agentDir, runDir } from "../../paths.ts";
import { isCache, isDependencyFolder, isDependencyName } from "../../project/dependencies.ts";
import { isBuildFolder, isLogOrReport, isToolState } from "../../project/file-kinds.ts";
import { createStatReader, isRecordable } from "../../snapshots/disk.ts";
import { ignoreGitRefusal, storeGit } from "../../snapshots/git.ts";
import { readIncludedNames } from "../../snapshots/ignores.ts";
import { fileAt, naming, withoutSlash } from "../../snapshots/names.ts";
import { listStubs } from "../../snapshots/objects.ts";
import type { StoreLocation } from "../../snapshots/snapshots.ts";
import { createPacer, walk } from "../../snapshots/walk.ts";
import { formatList } from "../../text/format.ts";
import { createWorkerTimeTest, mayBeTheRunsChange } from "../authorship.ts";
import type { FolderContext } from "../folder.ts";
import { listIgnored } from "../ignored.ts";
import { packEntries, readStash, stampStash } from "../repo/stash.ts";
import { type Copier, type Copy, createCopier, holdsSame, isIntact } from "./copies.ts";
import { beginHistory, listLostHistory, updateHistory, updateMirror } from "./history.ts";
import {
  formatStamp,
  GONE,
  type KeptFile,
  keptDir,
  listCopies,
  listKeptRuns,
  type Manifest,
  readManifest,
  saveManifest,
} from "./manifest.ts";

/** The most ignored files that are kept. Each costs a stat before and after every batch of the worker's tool calls. */
const MOST_FILES = 50_000;

/** The manifest of each run that this process holds. A promise settles once that run's copies are made. */
const manifests = new WeakMap<RunState, Promise<Manifest | undefined>>();

/** Undefined for an isolated run, or one whose worker has never had a turn. */
export async function openManifest({ state, folder }: FolderContext): Promise<Manifest | undefined> {
  if (!manifests.has(state)) manifests.set(state, Promise.resolve(readManifest(folder.cwd, state.id)));
  return manifests.get(state);
}

/** Returns at once, so that the copies are made while the model thinks. `openManifest` and every look wait for them. */
export function startKeeping(context: FolderContext): void {
  if (context.state.started.isolated) return;
  const keeping = openManifest(context).then((earlier) => makeCopies(context, earlier));
  manifests.set(context.state, keeping);
  // Whoever waits for it gets the error.
  keeping.catch(() => {});
}

async function makeCopies(context: FolderContext, earlier: Manifest | undefined): Promise<Manifest> {
  const { state, folder, snapshots, observer, control } = context;
  const { location } = snapshots;
  const since = !earlier || earlier.isClosed ? Number.NEGATIVE_INFINITY : earlier.haltedAt;
  if (earlier && since === undefined) return earlier;
  await closeOtherRuns(context);
  const manifest: Manifest = earlier ?? { dir: keptDir(folder.cwd, state.id), files: [], stubs: [], stash: [] };
  mkdirSync(manifest.dir, { recursive: true, mode: 0o700 });
  manifest.history ??= beginHistory(location.root);
  manifest.isClosed = undefined;
  const [{ found, crowded }, stubs] = await Promise.all([
    findIgnoredFiles(location),
    listStubs(storeGit(location.gitDir), state.trees.untouched),
    updateKeptStash(manifest, location.root, false),
    updateKeptHistory(manifest, false),
  ]);

  const known = new Set([...manifest.files, ...manifest.stubs].map(({ name }) => name));
  const isWorkers = createWorkerTimeTest(state);
  const isNew = ({ ctimeMs }: Stats): boolean => ctimeMs > (since ?? 0) && !isWorkers(ctimeMs);
  const stubbed = stubs.flatMap(({ name, blob }) => {
    const stats = tryLstat(fileAt(location.root, name));
    return stats && !state.paths.worked.has(naming(location).pathOf(name)) ? { name, stats, blob } : [];
  });
  const wanted: (Found & { blob?: string })[] = [...found.filter(({ stats }) => isNew(stats)), ...stubbed];
  const copier = createCopier(manifest.dir, listCopies(manifest));
  const linked: string[] = [];
  const unkept = [...crowded];
  for (const { name, stats, blob } of wanted.sort((a, b) => a.stats.size - b.stats.size)) {
    if (known.has(name)) continue;
    // The worker has written nothing yet, so the next start may begin afresh.
    if (control.ending && !earlier) return { dir: manifest.dir, files: [], stubs: [], stash: [], isClosed: true };
    const file = { name, seen: formatStamp(stats), copy: await copier(fileAt(location.root, name), stats) };
    if (blob) manifest.stubs.push({ ...file, blob });
    else manifest.files.push(file);
    if (!file.copy) unkept.push(name);
    if (file.copy?.kind === "link") linked.push(name);
  }
  manifest.haltedAt = undefined;
  await saveManifest(manifest);

  const list = (names: string[]): string => formatList(names.map(naming(location).pathOf), 5);
  if (linked.length)
    observer.warn(`Too large to copy, so /goal undo can take back their removal but no overwrite: ${list(linked)}`);
  if (unkept.length) observer.warn(`Too many or too large to keep, so /goal undo cannot bring back: ${list(unkept)}`);
  return manifest;
}

interface Found {
  name: string;
  stats: Stats;
}

/**
 * The ignored files, less dependencies, build output and what snapshots hold. `crowded` are the ignored folders that
 * did not fit whole.
 */
async function findIgnoredFiles(location: StoreLocation): Promise<{ found: Found[]; crowded: string[] }> {
  const { root, gitDir } = location;
  const isRemade = (entry: string): boolean =>
    entry.endsWith("/") && (isBuildFolder(posix.basename(entry)) || isDependencyFolder(join(root, entry)));
  const isSkipped = (child: string): boolean => isCache(child) || isDependencyName(child) || child === ".wiggum";
  const included = new Set(readIncludedNames(gitDir));
  const agentFiles = join(agentDir(), sep);

  const groups: { entry: string; files: Found[] }[] = [];
  for (const entry of (await listIgnored(location)).filter((each) => !isRemade(each))) {
    const files: Found[] = [];
    for await (const [name, stats] of walk(root, [withoutSlash(entry)], undefined, isSkipped)) {
      const isWanted = isRecordable(stats) && !included.has(name) && !join(root, name).startsWith(agentFiles);
      if (isWanted && files.push({ name, stats }) > MOST_FILES) break;
    }
    groups.push({ entry, files });
  }
  groups.sort((a, b) => a.files.length - b.files.length);
  const all = groups.flatMap(({ files }) => files);
  const left = new Set(all.slice(MOST_FILES));
  const crowded = groups.filter(({ files }) => files.some((file) => left.has(file))).map(({ entry }) => entry);
  return { found: all.slice(0, MOST_FILES), crowded };
}

/**
 * Call before anything is recorded that ends a `writing`. `isByRun` says whether the changes since the last look may be
 * the run's.
 */
export async function updateKept(context: FolderContext, isByRun: boolean): Promise<void> {
  const manifest = await openManifest(context);
  if (manifest && (await updateManifest(manifest, context.snapshots.location.root, isByRun)))
    await saveManifest(manifest);
}

/** Resolves to whether the manifest has changed. */
async function updateManifest(manifest: Manifest, root: string, mayBeByRun: boolean): Promise<boolean> {
  const { dir, isClosed } = manifest;
  const isByRun = mayBeByRun && !isClosed;
  const readStats = createStatReader(root);
  const pace = createPacer();
  let copier: Copier | undefined;
  let hasChanged = await updateKeptStash(manifest, root, isByRun);
  if (await updateKeptHistory(manifest, isByRun)) hasChanged = true;
  for (const kept of manifest.files) {
    await pace();
    const stats = readStats(kept.name);
    const seen = formatStamp(stats);
    if (seen === kept.seen || (seen !== GONE && !kept.isChanged && kept.copy && isRewrittenByTools(kept))) continue;
    const wasUsers = kept.seen !== GONE || kept.copy !== undefined;
    const file = fileAt(root, kept.name);
    hasChanged = true;
    kept.seen = seen;
    if (holdsSame(dir, kept.copy, file, stats)) kept.isChanged = undefined;
    else if (isByRun) kept.isChanged ||= wasUsers;
    else {
      if (kept.isChanged && isIntact(dir, kept.copy)) kept.earlier ??= kept.copy;
      copier ??= createCopier(dir, listCopies(manifest));
      kept.copy = isRecordable(stats) && !isClosed ? await copier(file, stats) : undefined;
      kept.isChanged = undefined;
    }
  }
  return hasChanged;
}

/** Resolves to whether the manifest has changed. */
async function updateKeptHistory({ history, dir, isClosed }: Manifest, isByRun: boolean): Promise<boolean> {
  if (!history || !(await updateHistory(history, isByRun))) return false;
  if (!isByRun && !isClosed) await updateMirror(history, dir);
  return true;
}

/**
 * Logs, reports and compiled files. Only their removal counts as a change. A leading dot alone makes no file one of
 * these.
 */
const isRewrittenByTools = ({ name }: KeptFile): boolean =>
  isLogOrReport(name) || isToolState(`x${posix.basename(name)}`);

/** Resolves to whether the manifest has changed. An entry that the run has made is not the user's. */
async function updateKeptStash(manifest: Manifest, root: string, isByRun: boolean): Promise<boolean> {
  const stamp = stampStash(root);
  if (stamp === manifest.stashStamp) return false;
  // The worker may have broken the repo, which must not keep the files from coming back.
  const present = await readStash(root).catch(ignoreGitRefusal);
  if (!present) return false;
  const commits = new Set(present.map(({ commit }) => commit));
  const known = new Set(manifest.stash.map(({ commit }) => commit));
  manifest.stash = manifest.stash
    .filter(({ commit, isDropped }) => commits.has(commit) || isDropped || isByRun)
    .map((entry) => ({ ...entry, isDropped: !commits.has(entry.commit) }));
  const added = isByRun || manifest.isClosed ? [] : present.filter(({ commit }) => !known.has(commit));
  const pack = `${added[0]?.commit}.pack`;
  if (added.length) await packEntries(root, added, join(manifest.dir, pack));
  manifest.stash.push(...added.map((entry) => ({ ...entry, pack })));
  manifest.stashStamp = stamp;
  return true;
}

/** Call when the run has halted, with `isByRun` as for a look. One that is over keeps only the copies that `undo` needs. */
export async function stopKeeping(context: FolderContext, isByRun: boolean): Promise<void> {
  const { state, snapshots } = context;
  const manifest = await openManifest(context);
  if (!manifest || !tryLstat(manifest.dir)) return;
  await updateManifest(manifest, snapshots.location.root, isByRun);
  manifest.haltedAt ??= Date.now();
  if (manifest.isClosed || isFinal(outcomeOf(state))) closeManifest(manifest, snapshots.location.root);
  await saveManifest(manifest);
}

function closeManifest(manifest: Manifest, root: string): void {
  manifest.files = manifest.files.filter(({ isChanged, earlier }) => isChanged || earlier);
  manifest.stubs = manifest.stubs.filter(({ name, copy }) => !isAsCopied(tryLstat(fileAt(root, name)), copy));
  if (listLostHistory(manifest.history).length === 0) manifest.history = undefined;
  // The other entries give the dropped ones their place.
  if (!manifest.stash.some(({ isDropped }) => isDropped)) manifest.stash = [];
  Object.assign(manifest, { isClosed: true, stashStamp: manifest.stash.length ? manifest.stashStamp : undefined });
}

/** Whether the file is as it was copied, even if it was put back, which gives it another number and rounds its time. */
const isAsCopied = (stats: Stats | undefined, copy: Copy | undefined): boolean =>
  !copy || (stats?.size === copy.size && Math.abs(stats.mtimeMs - copy.mtimeMs) < 0.01);

/** Closes the manifests of runs that were blocked or killed, and have made way for this one. */
async function closeOtherRuns({ state, folder: { cwd }, snapshots }: FolderContext): Promise<void> {
  const { root } = snapshots.location;
  for (const run of listKeptRuns(cwd).filter((each) => each !== state.id)) {
    const manifest = readManifest(cwd, run);
    if (!manifest) rmSync(keptDir(cwd, run), { recursive: true, force: true });
    if (!manifest || manifest.isClosed) continue;
    await updateManifest(
      manifest,
      root,
      !tryLstat(runDir(cwd, run)) || mayBeTheRunsChange(openLedger(cwd, run).state, true),
    );
    closeManifest(manifest, root);
    await saveManifest(manifest);
  }
}
