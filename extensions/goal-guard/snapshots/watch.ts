// Tells whether anything has changed on disk since a scan began, so that a scan which would find nothing can be skipped.
// It needs inotify, which has queued an event by the time that the write returns. Without it `isQuiet` is always false.

import { type FSWatcher, readdirSync, statfsSync, watch } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { codeOf } from "../errors.ts";
import { readTextFile, tryLstat } from "../files.ts";
import { decode } from "../text/bytes.ts";
import { ignoreGitRefusal, storeGit } from "./git.ts";
import { checkIgnore, isRuleFile } from "./ignores.ts";
import { fileAt, listParentFolders } from "./names.ts";
import type { StoreLocation } from "./snapshots.ts";
import { createPacer } from "./walk.ts";

/** The watches are the user's, and their editor and the worker's tools need some too. */
const SHARE_OF_WATCHES = 0.25;
/** Linux drops events once 16,384 are queued, and Node does not say so. */
const MAX_EVENTS = 8000;
/** ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. On a shared disk, another machine's writes raise no event. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];
const UNWATCHED = /(^|\/)\.(git|wiggum)\/$/;

export interface Watch {
  /** Watching begins at the next `rearm`. */
  start(): void;
  /** Call before a scan, with the names that snapshots hold: it forgets past events, and watches new folders. */
  rearm(names: Set<string>): Promise<void>;
  /** Snapshots hold this name from now on. */
  expect(name: string): void;
  /** Whether nothing has been touched since `rearm`, but for ignored files that `isHeld` does not claim. */
  isQuiet(isHeld: (name: string) => boolean): Promise<boolean>;
  close(): void;
}

export function createWatch(location: StoreLocation): Watch {
  /** Keyed by folder: "" for the root, and the others end in a slash. */
  const watchers = new Map<string, FSWatcher>();
  let touchedNames = new Set<string>();
  let events = 0;
  /** Undefined until we start, and 0 once we have given up. */
  let maxWatchers: number | undefined;
  let isCovered = false;

  const filterIgnored = (names: string[]): Promise<string[]> =>
    checkIgnore(storeGit(location.gitDir, location.root), names);

  function unwatch(top: string): void {
    for (const [folder, watcher] of watchers) {
      if (!folder.startsWith(top)) continue;
      watcher.close();
      watchers.delete(folder);
    }
  }

  function close(): void {
    maxWatchers = 0;
    isCovered = false;
    unwatch("");
  }

  /** Returns the subfolders. They are listed after the watch is set, so that none slips between the two. */
  function watchFolder(folder: string): string[] {
    const dir = fileAt(location.root, folder);
    const onEvent = (_: unknown, child: Buffer | null): unknown =>
      ++events < MAX_EVENTS && touchedNames.add(folder + (child ? decode(child) : ""));
    try {
      if (watchers.size >= (maxWatchers ?? 0) || !LOCAL_DISKS.includes(statfsSync(dir).type))
        throw new Error("Unwatchable");
      watchers.set(folder, watch(dir, { encoding: "buffer", persistent: false }, onEvent).on("error", close));
      const children = readdirSync(dir, { encoding: "buffer" as BufferEncoding, withFileTypes: true });
      return children.flatMap((child) => (child.isDirectory() ? `${folder}${decode(Buffer.from(child.name))}/` : []));
    } catch (error) {
      // Git cannot see into such a folder either, and the watch on its parent fires when that changes.
      if (!["ENOENT", "ENOTDIR", "EACCES"].includes(codeOf(error) ?? "")) close();
      return [];
    }
  }

  /** Watches these folders and all below them, but for ignored ones that hold none of the names. */
  async function watchFolders(tops: string[], names: Set<string>): Promise<void> {
    if (tops.length === 0) return;
    const parents = new Set(Array.from(names, parentFolder));
    const held = new Set(["", ...parents, ...[...parents].flatMap(listParentFolders).map((folder) => `${folder}/`)]);
    const pace = createPacer();
    for (let level = tops; level.length > 0 && maxWatchers; ) {
      const folders = level.filter((folder) => !UNWATCHED.test(folder));
      const ignored = new Set(await filterIgnored(folders.filter((folder) => !held.has(folder))));
      const below: string[][] = [];
      for (const folder of folders) if (!ignored.has(folder)) below.push(await pace().then(() => watchFolder(folder)));
      level = below.flat();
    }
  }

  return {
    close,
    start() {
      maxWatchers ??= process.versions.bun
        ? 0
        : SHARE_OF_WATCHES * Number(readTextFile("/proc/sys/fs/inotify/max_user_watches") ?? 0);
    },

    async rearm(names) {
      if (!maxWatchers) return;
      await readQueuedEvents();
      const touched = [...touchedNames];
      const mustRestart = !isCovered || events >= MAX_EVENTS || touched.some(isRuleFile);
      touchedNames = new Set();
      events = 0;
      isCovered = false;
      const tops = mustRestart ? [""] : touched.map((name) => `${name}/`);
      for (const top of tops) if (watchers.has(top)) unwatch(top);
      const isFolder = (top: string): unknown => tryLstat(fileAt(location.root, top.slice(0, -1)))?.isDirectory();
      await watchFolders(tops.filter(isFolder), names);
      isCovered = maxWatchers > 0;
    },

    expect(name) {
      if (!watchers.has(parentFolder(name))) isCovered = false;
    },

    async isQuiet(isHeld) {
      if (!isCovered) return false;
      await readQueuedEvents();
      const touched = [...touchedNames].filter((name) => !/(^|\/)\.wiggum$/.test(name));
      const matters = (name: string): boolean => isHeld(name) || isRuleFile(name) || watchers.has(`${name}/`);
      if (!isCovered || events >= MAX_EVENTS || touched.some(matters)) return false;
      return (await filterIgnored(touched).catch(ignoreGitRefusal))?.length === touched.length;
    },
  };
}

const parentFolder = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1);

/** Node reads the queued events once between two turns of its loop. */
async function readQueuedEvents(): Promise<void> {
  await nextTurn();
  await nextTurn();
}
