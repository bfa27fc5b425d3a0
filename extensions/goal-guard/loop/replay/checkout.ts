// A snapshot in a temp folder that lasts as long as one task. It is no git worktree, so the user's repo never knows.

import { rmSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { delimiter, join, relative } from "node:path";
import { orNothing } from "../../errors.ts";
import type { Reader, Tree } from "../../evidence/store.ts";
import { checkOut } from "../../metric/swap.ts";
import { scratchFolder } from "../../scratch.ts";
import { provideIgnored } from "./ignored.ts";
import { moved, repoint } from "./repoint.ts";

export interface Checkout {
  /** What stands for the folder where pi started. */
  cwd: string;
  /** The variables that led into the user's folder, leading here. */
  env: Record<string, string>;
  provided: string[];
  lacking: string[];
}

const PLACES = ["PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV"];

export async function inCheckout<T>(
  reader: Reader,
  tree: Tree,
  signal: AbortSignal,
  task: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { location } = reader;
  const dir = await realpath(scratchFolder("replay"));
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
