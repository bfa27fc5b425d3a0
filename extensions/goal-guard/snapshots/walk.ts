// Walks a folder that may be huge, and makes other long series of blocking calls, without holding up the rest of the process.

import type { Stats } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { tryLstat } from "../files.ts";
import { isCache } from "../project/dependencies.ts";
import { fileAt, listChildNames, withoutSlash } from "./names.ts";

type Walk = AsyncGenerator<[name: string, stats: Stats]>;

/** Each folder comes before what is in it. What `skips` names is left out, with all below it. */
export async function* walk(
  root: string,
  tops: string[],
  signal?: AbortSignal,
  skips: (child: string) => boolean = () => false,
): Walk {
  const open = [...tops];
  const pace = createPacer(signal);
  for (let name = open.pop(); name !== undefined; name = open.pop()) {
    await pace();
    const file = fileAt(root, name);
    const stats = tryLstat(file);
    if (stats) yield [name, stats];
    if (!stats?.isDirectory()) continue;
    for (const child of listChildNames(file)) if (!skips(child)) open.push(`${name}/${child}`);
  }
}

/** All but folders and caches. An entry may end in a slash, as git lists a folder. */
export async function* walkFiles(root: string, entries: string[], signal?: AbortSignal): Walk {
  const tops = entries.map(withoutSlash);
  for await (const found of walk(root, tops, signal, isCache)) if (!found[1].isDirectory()) yield found;
}

/** Calls that block are ten times faster than those that do not, so we make them in short bursts. */
const BURST_MS = 10;

/** Await the returned function before each blocking call. It lets the rest of the process run when a burst is over. */
export function createPacer(signal?: AbortSignal): () => Promise<void> {
  let burstEnd = 0;
  return async () => {
    if (performance.now() < burstEnd) return;
    await nextTurn();
    signal?.throwIfAborted();
    burstEnd = performance.now() + BURST_MS;
  };
}
