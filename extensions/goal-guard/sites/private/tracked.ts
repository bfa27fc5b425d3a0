// The files of a checkout that a snapshot holds. Git writes the first tree, and its index then tells us quickly what
// differs from that one. The index is never updated: every later difference is written, and remembered, here.

import { mkdirSync, rmdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { sum } from "../../collections.ts";
import { makeLink, readPart, stampFile, tryLstat } from "../../files.ts";
import {
  createStatReader,
  findObstacleAbove,
  readTraits,
  stubEntry,
  stubIfUnchanged,
  wholeSecond,
} from "../../snapshots/disk.ts";
import { storeGit } from "../../snapshots/git.ts";
import { excludeFolders } from "../../snapshots/ignores.ts";
import { fileAt, listParentFolders, withoutSlash } from "../../snapshots/names.ts";
import { blobId, diffTrees, EMPTY_TREE, formatStub, mayBeStub, readBlobs } from "../../snapshots/objects.ts";
import type { Entry, StoreLocation, Tree } from "../../snapshots/snapshots.ts";
import { createPacer } from "../../snapshots/walk.ts";
import { decode, encode } from "../../text/bytes.ts";
import type { LaidFile } from "../site.ts";
import { copyFile, copyTimes, MAX_BYTES, type PathMove, repointLink, requireRoom } from "./copy.ts";

type Wanted = Entry & { laid?: Buffer };
/** What each of these names must hold. Nothing means that it must go. */
type Plan = Map<string, Wanted | undefined>;

const BLOBS_AT_ONCE = 200;

export function openTrackedFiles(location: StoreLocation, dir: string, index: string, move: PathMove | undefined) {
  const store = storeGit(location.gitDir);
  const git = storeGit(location.gitDir, dir, index);
  let first: Tree | undefined;
  const firstEntries = new Map<string, Entry | undefined>();
  /** Until the index is written in a later second than the files, git reads them all again on every look. */
  let writtenIn = Number.POSITIVE_INFINITY;
  /** The names that git did not write as they stand, each with its stamp. */
  const ours = new Map<string, string>();
  const lacking = new Set<string>();
  /** Once `adoptTimes` has run: the names that held what the source's files held, each with the date of that file. */
  let dates: Map<string, number> | undefined;
  const readDate = (name: string): number | undefined => tryLstat(fileAt(location.root, name))?.mtimeMs;

  function readStamp(name: string, { mode, blob }: Entry): string {
    return `${mode} ${blob} ${stampFile(fileAt(dir, name))}`;
  }

  async function begin(tree: Tree, signal: AbortSignal): Promise<void> {
    // A command may have removed it.
    mkdirSync(dir, { recursive: true });
    if (first) return;
    const listing = await store.fields(["ls-tree", "-r", "-z", "--long", tree]);
    const sizes = listing.map((line) => Number(line.slice(0, line.indexOf("\t")).split(" ").at(-1)));
    requireRoom(dir, sum(sizes));
    signal.throwIfAborted();
    await git.bytes(["read-tree", "--reset", "-u", tree]);
    for (const [at, { path: name, after }] of (await diffTrees(store, EMPTY_TREE, tree)).entries()) {
      firstEntries.set(name, after);
      if (mayBeStub(sizes[at]) || (move && after?.mode === "120000")) ours.set(name, "");
    }
    first = tree;
    writtenIn = wholeSecond(Date.now());
  }

  /** A spared name that ends in a slash is a folder, and is not entered. */
  async function untracked(spared: string[], ...flags: string[]): Promise<string[]> {
    const known = new Set(spared);
    const others = await git.fields(["ls-files", "-z", "--others", ...excludeFolders(spared), ...flags]);
    return others.filter((name) => !known.has(name));
  }

  /** The names that may differ from the first tree. */
  async function strays(spared: string[]): Promise<string[]> {
    if (wholeSecond(Date.now()) > writtenIn) {
      writtenIn = Number.POSITIVE_INFINITY;
      await git.bytes(["update-index", "--force-write-index"]);
    }
    const [changed, added] = await Promise.all([git.fields(["diff-files", "-z", "--name-only"]), untracked(spared)]);
    return [...changed, ...added.map(withoutSlash)];
  }

  async function plan(tree: Tree, files: Map<string, LaidFile>, spared: string[]): Promise<Plan> {
    const [suspects, changes] = await Promise.all([strays(spared), diffTrees(store, first ?? tree, tree)]);
    const wanted: Plan = new Map([...suspects, ...ours.keys()].map((name) => [name, firstEntries.get(name)]));
    for (const { path: name, after } of changes) wanted.set(name, after);
    for (const [name, file] of files) {
      const { bytes, executable } = typeof file === "string" ? { bytes: Buffer.from(file), executable: false } : file;
      wanted.set(name, { mode: executable ? "100755" : "100644", blob: blobId(bytes), laid: bytes });
    }
    for (const [name, entry] of wanted) if (entry && ours.get(name) === readStamp(name, entry)) wanted.delete(name);
    return wanted;
  }

  /**
   * Dates the files of `tree`, which is in place, for a copy of the source's build output. Those that the source has too
   * get its dates, and the others are newer than any build. So a build tool makes again just what differs.
   */
  async function adoptTimes(tree: Tree, laid: string[], signal: AbortSignal): Promise<void> {
    const isFirst = !dates;
    dates ??= await copyDates(signal);
    if (isFirst) await git.bytes(["update-index", "-q", "--refresh"]);
    const changes = await diffTrees(store, first ?? tree, tree);
    const changed = new Map(changes.map(({ path: name, after }) => [name, after]));
    const pace = createPacer(signal);
    const now = new Date();
    for (const [name, entry] of new Map([...firstEntries, ...changed])) {
      await pace();
      const isSame = !changed.has(name) && dates.has(name) && dates.get(name) === readDate(name);
      if (isSame || !entry || laid.includes(name) || !tryLstat(fileAt(dir, name))?.isFile()) continue;
      utimesSync(fileAt(dir, name), now, now);
      ours.set(name, readStamp(name, entry));
    }
  }

  /** A file that we have written since the first tree keeps its later date, since we may have built another version of it. */
  async function copyDates(signal: AbortSignal): Promise<Map<string, number>> {
    const copied = new Map<string, number>();
    const pace = createPacer(signal);
    for (const name of firstEntries.keys()) {
      await pace();
      const source = fileAt(location.root, name);
      const copy = fileAt(dir, name);
      const stats = tryLstat(source);
      if (ours.has(name) || !stats?.isFile() || stats.size !== tryLstat(copy)?.size) continue;
      if (!readPart(source, stats.size).equals(readPart(copy, stats.size))) continue;
      copyTimes(copy, stats);
      copied.set(name, stats.mtimeMs);
    }
    return copied;
  }

  async function write(wanted: Plan): Promise<void> {
    for (const name of wanted.keys()) remove(name);
    const files = [...wanted].flatMap(([name, entry]) => (entry ? { name, ...entry } : []));
    for (const file of files) if (file.laid) put(file, file.laid);
    const stored = files.filter(({ laid }) => !laid);
    for (let start = 0; start < stored.length; start += BLOBS_AT_ONCE) {
      const batch = stored.slice(start, start + BLOBS_AT_ONCE);
      const blobs = batch.map(({ blob }) => blob);
      const contents = await readBlobs(store, blobs);
      for (const [at, file] of batch.entries()) put(file, contents[at]?.bytes);
    }
  }

  function remove(name: string, { keepsFolders = false } = {}): void {
    ours.delete(name);
    lacking.delete(name);
    if (!createStatReader(dir)(name)) return;
    rmSync(fileAt(dir, name), { recursive: true, force: true });
    if (keepsFolders) return;
    try {
      for (const folder of listParentFolders(name).reverse()) rmdirSync(fileAt(dir, folder));
    } catch {
      // The first folder that is not empty stays, with all above it.
    }
  }

  function put(entry: Entry & { name: string }, bytes: Buffer | undefined): void {
    const { name, mode } = entry;
    const file = fileAt(dir, name);
    // A link that stands where a folder must be could lead anywhere.
    const obstacle = findObstacleAbove(dir, name);
    if (obstacle) rmSync(fileAt(dir, obstacle));
    mkdirSync(fileAt(dir, posix.dirname(name)), { recursive: true });
    if (!bytes) copyUnstored(name, entry);
    else if (mode === "120000") makeLink(encode(repointLink(name, decode(bytes), move)), file);
    else writeFileSync(file, bytes, { mode: mode === "100755" ? 0o777 : 0o666 });
    ours.set(name, readStamp(name, entry));
  }

  /** The user's file will do, if it still is the one that the snapshot describes. */
  function copyUnstored(name: string, { blob }: Entry): void {
    const source = fileAt(location.root, name);
    const stats = tryLstat(source);
    const note = readTraits(location.gitDir).withheld.get(name);
    const isFit = stats && stats.size <= MAX_BYTES && stats.isFile();
    const stub = isFit && (stubIfUnchanged(source, stats, note) ?? formatStub(stats));
    const isSame = stats && stub && stubEntry(stub, stats).blob === blob;
    if (!(isSame && copyFile(source, fileAt(dir, name), stats))) lacking.add(name);
  }

  return {
    ...{ begin, plan, write, adoptTimes },
    /** What no tree holds, with a whole folder as one name. */
    untracked: (spared: string[]) => untracked(spared, "--directory"),
    lacking: () => [...lacking],
    /** Every name that is in place, and some that were. */
    names: () => [...firstEntries.keys(), ...ours.keys()],
    remove,
  };
}
