// A snapshot in a temp folder that lasts as long as one task. It is no git worktree, so the user's repo never knows.

import { rmSync } from "node:fs";
import { mkdtemp, readdir, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { orNothing } from "../errors.ts";
import type { Reader, Tree } from "../evidence/store.ts";
import { checkOut } from "../metric/swap.ts";
import { digestOf } from "./goal-file.ts";
import { provideIgnored } from "./replay-ignored.ts";
import { moved, repoint } from "./replay-repoint.ts";

export interface Checkout {
  /** What stands for the folder where pi started. */
  cwd: string;
  /** The variables that led into the user's folder, leading here. */
  env: Record<string, string>;
  provided: string[];
  lacking: string[];
}

const PLACES = ["PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV"];

/** The caller must own the folder, because the checkout of a replay that was killed is cleared away here. */
export async function inCheckout<T>(
  reader: Reader,
  tree: Tree,
  signal: AbortSignal,
  task: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { location } = reader;
  const temp = await realpath(tmpdir());
  const prefix = `goal-replay-${digestOf(location.cwd).slice(0, 12)}-`;
  for (const name of await readdir(temp).catch(() => [])) if (name.startsWith(prefix)) remove(join(temp, name));

  const dir = await mkdtemp(join(temp, prefix));
  const clear = (): void => remove(dir);
  process.once("exit", clear);
  try {
    const move = { from: location.root, to: dir };
    const { missing } = await checkOut(reader, tree, dir);
    const { provided, lacking } = await provideIgnored(location, dir, signal);
    await repoint(move, signal);
    const env = PLACES.flatMap((name) => {
      const places = process.env[name]?.split(delimiter);
      return places ? [[name, places.map((place) => moved(place, move) ?? place).join(delimiter)]] : [];
    });
    const cwd = join(dir, relative(location.root, location.cwd));
    return await task({ cwd, env: Object.fromEntries(env), provided, lacking: [...missing, ...lacking] });
  } finally {
    process.off("exit", clear);
    clear();
  }
}

function remove(dir: string): void {
  orNothing(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
}
