// The watch for macOS, whose one recursive watcher reports late. A marker file is written, and once its event has come, so
// have those before it. If the system drops an event, that change counts as the worker's, and is in the evidence.

import { rmSync, watch, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { codeOf } from "../errors.ts";
import { wiggumDir } from "../paths.ts";
import { ignoreGitRefusal, storeGit } from "./git.ts";
import { checkIgnore, isRuleFile } from "./ignores.ts";
import type { StoreLocation } from "./snapshots.ts";
import type { Watch } from "./watch.ts";

/** A watcher that takes longer to report a marker is given up. */
const PATIENCE_MS = 2000;
/** Past this many, a scan is quicker than asking git about each. */
const MAX_NAMES = 8000;
const UNWATCHED = /(^|\/)\.(git|wiggum)(\/|$)/;

/** Reports each name that is touched below the root, late but in order. */
type Listen = (root: string, onTouch: (name: string | null) => void, onError: () => void) => { close(): void };

const listenToSystem: Listen = (root, onTouch, onError) =>
  watch(root, { recursive: true, persistent: false }, (_, name) => onTouch(name)).on("error", onError);

export function createTreeWatch({ root, cwd, gitDir }: StoreLocation, listen = listenToSystem): Watch {
  let watcher: ReturnType<Listen> | undefined;
  let isClosed = false;
  /** The names touched since the last scan began. Missing where they are not all known. */
  let touched: Set<string> | undefined;
  /** What to do when a marker is heard, keyed by its file's name. */
  const markers = new Map<string, () => void>();
  let markerCount = 0;

  function close(): void {
    isClosed = true;
    watcher?.close();
    watcher = undefined;
    for (const settle of markers.values()) settle();
    touched = undefined;
  }

  function onTouch(name: string | null): void {
    if (!name || (touched?.size ?? 0) >= MAX_NAMES) touched = undefined;
    else if (!UNWATCHED.test(name)) touched?.add(name);
    if (name) markers.get(basename(name))?.();
  }

  /** Calls `then` between the events of what has happened so far, and those of what happens next. */
  function afterPastEvents(then: () => void): void {
    const name = `.marker-${markerCount++}`;
    const file = join(wiggumDir(cwd), name);
    const timer = setTimeout(close, PATIENCE_MS);
    markers.set(name, () => {
      markers.delete(name);
      clearTimeout(timer);
      rmSync(file, { force: true });
      then();
    });
    closeIfRefused(() => writeFileSync(file, ""));
  }

  function closeIfRefused(task: () => void): void {
    try {
      task();
    } catch (error) {
      if (!codeOf(error)) throw error;
      close();
    }
  }

  return {
    close,
    expect() {},
    start() {
      if (isClosed) return;
      closeIfRefused(() => {
        watcher ??= listen(root, onTouch, close);
      });
    },

    async rearm() {
      if (!watcher) return;
      touched = undefined;
      afterPastEvents(() => {
        touched = new Set();
      });
    },

    async isQuiet(isHeld) {
      if (!watcher) return false;
      await new Promise<void>(afterPastEvents);
      if (!touched) return false;
      const names = [...touched];
      if (names.some((name) => isHeld(name) || isRuleFile(name))) return false;
      return (await checkIgnore(storeGit(gitDir, root), names).catch(ignoreGitRefusal))?.length === names.length;
    },
  };
}
