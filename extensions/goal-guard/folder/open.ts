// Takes a folder for this process, and mends what a crash has left there.

import { existsSync, rmSync } from "node:fs";
import { orNothing, UserError } from "../errors.ts";
import { journalFile, shortenPath, unmergedDir } from "../paths.ts";
import { createRunner, type Shell } from "../process/command.ts";
import { sweepScratch } from "../process/scratch.ts";
import type { Store } from "../snapshots/snapshots.ts";
import { openStore } from "../snapshots/store.ts";
import { findRoot } from "../snapshots/tracked.ts";
import type { Card } from "../text/card.ts";
import { formatList } from "../text/format.ts";
import { learnDotenv, searchDotenv } from "./dotenv.ts";
import type { Folder } from "./folder.ts";
import { lockWiggumDir } from "./home/home.ts";
import { recoverOutputs } from "./swap/outputs.ts";
import { closeJournal, moveFiles, recoverSwap } from "./swap/swap.ts";
import { settleTimes } from "./swap/times.ts";
import { describeUnmerged } from "./swap/unmerged.ts";

export async function openFolder(cwd: string, shellOf: () => Shell, show: (card: Card) => void): Promise<Folder> {
  // Found now, before the worker can change a setting. A bad one stops only what runs a command.
  const found = orNothing(shellOf);
  const shell = (): Shell => found ?? shellOf();
  const { unlock, ...home } = await lockWiggumDir(cwd);
  function mend(): boolean {
    const wasWiped = home.mend();
    home.update();
    return wasWiped;
  }
  let hasTold = false;
  function mendAfterCommand(): void {
    if (!mend() || hasTold) return;
    hasTold = true;
    show({ tone: "info", title: ".wiggum/ was deleted while a command ran, and is put back. /goal stop ends a run." });
  }
  try {
    sweepScratch();
    const store = await openStore(cwd);
    await searchDotenv(store.location);
    await recoverAfterCrash(cwd, store, show);
    await recoverOutputs(store.location);
    const { location } = store;
    return {
      cwd,
      shell,
      snapshots: store,
      tracker: store,
      storage: store,
      home: { ...home, mend, mendAfterCommand },
      swaps: {
        move: (from, to, home) => moveFiles(store, from, to, { home }),
        recover: async () => (await recoverSwap(store))?.kept ?? [],
        keep: () => closeJournal(location.cwd),
        settle: () => settleTimes(store),
        unmerged: () => describeUnmerged(cwd),
        dropUnmerged: () => rmSync(unmergedDir(cwd), { recursive: true, force: true }),
      },
      runner(signal, enclosure) {
        const run = createRunner({ cwd, shell: shell(), signal, enclosure });
        return (command, options) => {
          home.update();
          learnDotenv(location);
          return run(command, options).finally(mendAfterCommand);
        };
      },
      unlock() {
        store.unwatch();
        unlock();
      },
    };
  } catch (error) {
    unlock();
    throw error;
  }
}

async function recoverAfterCrash(cwd: string, store: Store, show: (card: Card) => void): Promise<void> {
  if (!existsSync(journalFile(cwd))) return;
  if (store.location.root !== (await findRoot(store.location.cwd))) {
    throw new UserError(
      `${shortenPath(cwd, journalFile(cwd))} was made for another folder, so no file is touched. Check your files, then delete it.`,
    );
  }
  const { restored = [], kept = [] } = (await recoverSwap(store)) ?? {};
  const warn = (paths: string[], title: string, body?: string): unknown =>
    paths.length && show({ tone: "warning", title: `${title}: ${formatList(paths)}`, body });
  warn(restored, "A crash had left files swapped out. They are back");
  warn(kept, "These were swapped out at a crash, and have been edited since, so they are left", describeUnmerged(cwd));
}
