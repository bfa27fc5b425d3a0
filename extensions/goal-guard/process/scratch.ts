// Temp folders. Each is named after its process, so that one which a kill has left can be known and swept away.

import { chmodSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { orNothing } from "../errors.ts";
import { listFolder } from "../files.ts";
import { isAlive } from "./alive.ts";

const PURPOSES = ["judge", "doctor", "checkout", "fence", "temp", "shared"] as const;

/** Process ids mean nothing across a fence, so a process inside one neither sweeps nor is swept. */
const isFenced = (): boolean => process.env.WIGGUM_FENCED !== undefined;

const own = new Set<string>();
let shared: string | undefined;
process.once("exit", () => own.forEach(removeScratch));

/** The caller removes it. */
export function makeScratchFolder(purpose: (typeof PURPOSES)[number]): string {
  const folder = realpathSync(
    mkdtempSync(join(tmpdir(), `goal-guard-${purpose}-${isFenced() ? "fenced" : process.pid}_`)),
  );
  own.add(folder);
  return folder;
}

/** The one folder that this process has in common with the inside of every fence, a probe's aside. */
export function sharedFolder(): string {
  if (!shared || !existsSync(shared)) shared = makeScratchFolder("shared");
  return shared;
}

/** A folder that commands inside a fence can write to. The caller removes it. */
export const makeExchangeFolder = (purpose: string): string => mkdtempSync(join(sharedFolder(), `${purpose}-`));

/** Root's commands may become another user, as a database server must. That user can then write there, and list nothing. */
export function openToOtherUsers(folder: string): string {
  if (process.getuid?.() === 0) chmodSync(folder, 0o1733);
  return folder;
}

export function removeScratch(folder: string): void {
  own.delete(folder);
  orNothing(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  // Each open fence has a folder among our own.
  if (shared && own.size === 1 && own.has(shared) && orNothing(() => readdirSync(`${shared}`).length) === 0)
    removeScratch(shared);
}

export function sweepScratch(): void {
  if (isFenced()) return;
  for (const name of listFolder(tmpdir())) {
    const [, pid] = /^goal-guard-[a-z]+-(\d+)_\w{6}$/.exec(name) ?? [];
    if (pid && !isAlive(Number(pid))) removeScratch(join(tmpdir(), name));
  }
}
