// Taking a folder for ourselves.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../errors.ts";
import { openStore } from "../evidence/open.ts";
import type { Store } from "../evidence/store.ts";
import { lockFolder } from "../ledger/lock.ts";
import { recoverSwap } from "../metric/swap.ts";
import { homeOf } from "../paths.ts";
import type { Card } from "../report/card.ts";
import { some } from "../report/format.ts";
import { sweepScratch } from "../scratch.ts";
import { failure } from "./failure.ts";

export interface Folder {
  store: Store;
  unlock(): void;
}

/** Locks the folder and mends what a crash left half swapped. If `use` throws, the lock is given back. */
export async function takeFolder<T>(
  cwd: string,
  show: (card: Card) => void,
  use: (folder: Folder) => Promise<T>,
): Promise<T> {
  let unlock = (): void => {};
  try {
    makeHome(cwd);
    unlock = lockFolder(cwd);
    sweepScratch();
    const store = await openStore(cwd);
    const { restored = [], kept = [] } = (await recoverSwap(store)) ?? {};
    if (restored.length)
      show({ tone: "warning", title: `A crash had left files swapped out. They are back: ${some(restored)}` });
    if (kept.length)
      show({
        tone: "warning",
        title: `These were swapped out at a crash, and have been edited since, so they are left: ${some(kept)}`,
      });
    return await use({ store, unlock });
  } catch (error) {
    unlock();
    throw error instanceof UserError ? error : new UserError(failure(error).reason);
  }
}

function makeHome(cwd: string): void {
  mkdirSync(homeOf(cwd), { recursive: true });
  if (!existsSync(join(homeOf(cwd), ".gitignore"))) writeFileSync(join(homeOf(cwd), ".gitignore"), "*\n");
}
