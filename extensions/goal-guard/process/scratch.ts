// Temp folders. Each is named after its process, so that one which a kill has left can be known and swept away.

import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { orNothing } from "../errors.ts";
import { isAlive } from "./alive.ts";

/** The caller removes it. */
export function scratchFolder(purpose: "judge" | "doctor" | "checkout" | "reports" | "spend"): string {
  return mkdtempSync(join(tmpdir(), `goal-guard-${purpose}-${process.pid}_`));
}

export function removeScratch(folder: string): void {
  orNothing(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
}

export function sweepScratch(): void {
  for (const name of orNothing(() => readdirSync(tmpdir())) ?? []) {
    const [, pid] = /^goal-guard-(?:judge|doctor|replay|checkout|reports|spend)-(\d+)_\w{6}$/.exec(name) ?? [];
    if (pid && !isAlive(Number(pid))) removeScratch(join(tmpdir(), name));
  }
}
