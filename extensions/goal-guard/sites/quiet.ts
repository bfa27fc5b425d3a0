// While any run of a folder takes a sample, the others run no command: not a check, a probe or a worker's tool.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Folder } from "../folder/folder.ts";
import { isHeld, markHeld, tryLock } from "../folder/home/lock.ts";
import type { LiveRun } from "../live-run.ts";
import { nightDir } from "../paths.ts";
import type { Runner } from "../process/check.ts";
import type { Fences } from "./fence/fences.ts";

const POLL_MS = 25;

export interface Quiet {
  /** Runs fenced commands in the folder, each as a task of `beside`, or of `alone`. */
  createRunner(folder: Folder, how?: "beside" | "alone"): Runner;
  /** Runs a task that may have others beside it, but no sample. */
  beside<T>(task: () => Promise<T>): Promise<T>;

  /** As `beside`, for work that lasts until `end` is given the same reason. */
  begin(reason: unknown): Promise<void>;
  end(reason: unknown): void;
  close(): void;
}

/** `home` is the user's folder. Where no goal was ever handed over, this costs one look at the disk. */
export function createQuiet(home: string, { control, clock }: LiveRun, fences: Fences): Quiet {
  const dir = join(nightDir(home), ".quiet");
  const mark = join(dir, randomUUID());
  const reasons = new Set<unknown>();

  /** The wait is no part of the run's time. */
  async function until<T>(found: () => T | undefined | false): Promise<T> {
    mkdirSync(dir, { recursive: true });
    async function poll(): Promise<T> {
      await sleep(POLL_MS, undefined, { signal: control.signal });
      return found() || poll();
    }
    return found() || clock.without(poll);
  }

  const unmark = (): void => rmSync(mark, { recursive: true, force: true });
  function tryToMark(): boolean {
    markHeld(mark, process.pid);
    const isMeasuring = isHeld(dir);
    if (isMeasuring) unmark();
    return !isMeasuring;
  }

  async function begin(reason: unknown): Promise<void> {
    if (!existsSync(nightDir(home))) return;
    if (reasons.size === 0) await until(tryToMark);
    reasons.add(reason);
  }
  function end(reason: unknown): void {
    if (reasons.delete(reason) && reasons.size === 0) unmark();
  }

  async function beside<T>(task: () => Promise<T>): Promise<T> {
    await begin(task);
    return task().finally(() => end(task));
  }

  /** Runs a sample, with nothing beside it. */
  async function alone<T>(task: () => Promise<T>): Promise<T> {
    if (!existsSync(nightDir(home))) return task();
    // Two runs that each kept their mark would wait for each other.
    unmark();
    const unlock = await until(() => tryLock(dir));
    try {
      await until(() => !readdirSync(dir).some((name) => isHeld(join(dir, name))));
      return await task();
    } finally {
      if (reasons.size) markHeld(mark, process.pid);
      unlock();
    }
  }

  const createRunner: Quiet["createRunner"] =
    (folder, how = "beside") =>
    (command, options) =>
      ({ beside, alone })[how](() => fences.runner(folder)(command, options));
  return { createRunner, beside, begin, end, close: unmark };
}
