// The ports of the folder that a run works in, held by this process. Each does one job.

import type { LiveRun } from "../live-run.ts";
import type { Runner } from "../process/check.ts";
import type { Enclosure, Shell } from "../process/command.ts";
import type { Snapshots, StoreUpkeep, Tracker, Tree } from "../snapshots/snapshots.ts";
import type { WiggumCopies } from "./home/copies.ts";

export interface Folder {
  /** The folder where pi started, as the user knows it. */
  cwd: string;
  snapshots: Snapshots;
  tracker: Tracker;
  storage: StoreUpkeep;
  home: WiggumFolder;
  swaps: Swaps;
  shell(): Shell;
  /**
   * Runs commands here, on whatever the folder holds. Only those that run none of the worker's code may go without a
   * fence.
   */
  runner(signal: AbortSignal, fence?: Enclosure): Runner;
  unlock(): void;
}

/** A run, with the folder that it works in. */
export interface FolderContext extends LiveRun {
  readonly folder: Folder;
  readonly snapshots: Snapshots;
}

interface WiggumFolder extends WiggumCopies {
  /** Puts .wiggum/ back if a command has deleted it, and tells the user the first time. */
  mendAfterCommand(): void;
}

/** Journalled changes to the folder's files. */
export interface Swaps {
  /**
   * Makes the folder, which holds `from`, hold `to`, and returns the paths touched. `home` is what `recover` brings
   * back.
   */
  move(from: Tree, to: Tree, home: Tree): Promise<string[]>;
  /** Resolves to the paths that it had to leave as they are, because somebody has written over them. */
  recover(): Promise<string[]>;
  /** Lets the moves so far stand, so that `recover` no longer takes them back. */
  keep(): Promise<void>;
  /** Call after a series of moves, before anyone edits again. */
  settle(): Promise<void>;
  /** Why no goal may go on, while versions that a swap displaced wait to be merged. */
  unmerged(): string | undefined;
  dropUnmerged(): void;
}

/** The disk is not what a move needs it to be. Nothing foreign was overwritten. */
export class SwapConflict extends Error {
  readonly paths: string[];

  constructor(paths: string[], why = "was changed by someone else, or has something in its way") {
    super(`Files could not be swapped. Each of these ${why}: ${paths.join(", ")}`);
    this.paths = paths;
  }
}
