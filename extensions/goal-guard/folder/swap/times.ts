// Modification times for swapped files. Many caches key on size and whole-second mtime, so no two versions of a path
// may share a second. Rather than sleep, a swap that finds its second taken stamps a time far enough ahead that no
// real edit can land on it, and `settleTimes` brings those files back to the present.

import { lutimes } from "node:fs/promises";
import { tryLstat } from "../../files.ts";
import { letTimePass } from "../../process/stopwatch.ts";
import { wholeSecond } from "../../snapshots/disk.ts";
import { fileAt, naming } from "../../snapshots/names.ts";
import type { Reader } from "../../snapshots/snapshots.ts";

const LEAD_SECONDS = 3600;

export class Dater {
  /** The latest second of each path. */
  latest = new Map<string, number>();
  /** The real second of the last swap. */
  swappedAt = 0;

  /** Notes the mtime of a version that is about to go. */
  retire(path: string, mtimeMs: number): void {
    this.swappedAt = wholeSecond(Date.now());
    this.latest.set(path, Math.max(this.latest.get(path) ?? 0, wholeSecond(mtimeMs)));
  }

  /** An mtime, in seconds, whose whole second is later than any that the path has had. */
  next(path: string): number {
    const now = Date.now();
    this.swappedAt = wholeSecond(now);
    const last = this.latest.get(path) ?? 0;
    const stamp = last < this.swappedAt ? now / 1000 : Math.max(last + 1, this.swappedAt + LEAD_SECONDS);
    this.latest.set(path, Math.floor(stamp));
    return stamp;
  }
}

const daters = new WeakMap<Reader, Dater>();

export function openDater(store: Reader): Dater {
  const dater = daters.get(store) ?? new Dater();
  daters.set(store, dater);
  return dater;
}

/**
 * Call after the last of a series of swaps, before anyone edits again. It waits out the second of that swap, so that
 * the next edit gets a second of its own, and leaves no swapped file dated ahead. With no swaps it does nothing.
 */
export async function settleTimes(store: Reader): Promise<void> {
  const times = daters.get(store);
  if (!times) return;
  daters.delete(store);
  // The file system's clock can trail ours by a few milliseconds.
  await letTimePass(Math.min(1020, Math.max(0, (times.swappedAt + 1) * 1000 + 20 - Date.now())));
  const now = new Date();
  const { nameOf } = naming(store.location);
  for (const [path, second] of times.latest) {
    const file = fileAt(store.location.root, nameOf(path));
    if (second > times.swappedAt && tryLstat(file)?.mtimeMs === second * 1000) await lutimes(file, now, now);
  }
}
