// The Site port: a place where a tree's commands run.

import { UserError } from "../errors.ts";
import type { Moves } from "../evidence/commits.ts";
import type { LooseImage, Unseen } from "../folder/unseen.ts";
import type { CommandResult, Runner, RunOptions } from "../process/check.ts";
import type { Content, Tree } from "../snapshots/snapshots.ts";

export type { LooseImage, Unseen };

export interface Site {
  /** Makes the site hold `tree`, and runs the command there. What it writes stays for the next command on that tree. */
  run(tree: Tree, command: string, options: SiteOptions): Promise<SiteResult>;
  /** One run of the metrics: with no other command beside it, and with the outputs that belong to `tree`. */
  measure<T>(tree: Tree, take: (run: Runner) => Promise<T>, options?: { isBaseline: boolean }): Promise<T>;
  /**
   * Ends a series of commands. In the folder that the worker works in, its own tree is back afterwards, and all that
   * has changed there is recorded. Resolves to the outputs that the baseline's runs were seen to write.
   */
  release(): Promise<string[]>;
  /** Changes when packages are installed or removed. */
  installed?(): string | undefined;
  /** What the run has changed here that is in no tree. Absent where no worker works. */
  inspect?(moves?: Moves): Promise<Unseen>;
}

export interface SiteOptions extends RunOptions {
  /** In a private site: a probe has no secrets, and reaches nothing but the site. */
  access?: "probe";

  /** In a private site: the files to bring back if the command writes them, relative to where it runs. */
  collect?: string[];
}

export interface SiteResult extends CommandResult {
  /** Those of `collect` that the command has written, by path. */
  collected?: Map<string, Content>;
  /** What `withoutBuiltSince` has taken away, and is still missing. */
  unbuilt?: string[];
}

/** A scratch copy of the project, with copies of its ignored files. Nothing that runs there changes the worker's folder. */
export interface PrivateSite extends Site {
  /** Puts this tree in place afresh, and undoes whatever commands have left behind. */
  prepare(tree: Tree, changes?: Preparation): Promise<SiteContents>;
  close(): Promise<void>;
}

export interface Preparation {
  /** Laid over the tree, by path. */
  files?: Record<string, LaidFile>;
  /** Taken away, whether the tree holds them or they are ignored. */
  without?: string[];
  /** For old code: the ignored programs, libraries and bundles that were built since this time are taken away. */
  withoutBuiltSince?: number;
}

export type LaidFile = string | { bytes: Buffer; executable: boolean };

export interface SiteContents {
  /** The ignored paths that were copied in. */
  provided: string[];
  /** The other ignored paths, and files too big to store. */
  lacking: string[];
}

/** A private site could not be made, so the command has not run. */
export class SiteError extends UserError {}

/** The cause is the goal's `setup`, which the worker may be able to mend. */
export class SetupError extends SiteError {}

/** For `catch`: turns a `SiteError` into a value, and lets every other fault through. */
export function expectSiteError(error: unknown): SiteError {
  if (error instanceof SiteError) return error;
  throw error;
}

export function bindRunner(site: Site, tree: Tree, more: Partial<SiteOptions> = {}): Runner {
  return (command, options) => site.run(tree, command, { ...options, ...more });
}

/** Runs a series of commands, and releases the site however that ends. */
export async function inSeries<T>(site: Site, task: () => Promise<T>): Promise<T> {
  try {
    return await task();
  } finally {
    await site.release();
  }
}
