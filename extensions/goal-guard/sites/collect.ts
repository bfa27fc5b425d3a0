// Brings files that a command has written out of its site.

import { readFileSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { stampFile, tryLstat } from "../files.ts";
import type { Content } from "../snapshots/snapshots.ts";

const MOST_BYTES = 20_000_000;

/**
 * Call before the command, and call the result after it. A path is left out unless the command has written a plain
 * file there, and that file lies inside `folder` once links are followed.
 */
export function beginCollecting(folder: string, paths: string[]): () => Map<string, Content> {
  const stamps = new Map(paths.map((path) => [path, stampFile(join(folder, path))]));
  const inside = realpathSync(folder) + sep;
  return () => {
    const collected = new Map<string, Content>();
    for (const [path, stamp] of stamps) {
      const file = join(folder, path);
      const stats = tryLstat(file);
      if (!stats?.isFile() || stampFile(file) === stamp || !realpathSync(file).startsWith(inside)) continue;
      collected.set(path, { size: stats.size, bytes: stats.size > MOST_BYTES ? undefined : readFileSync(file) });
    }
    return collected;
  };
}
