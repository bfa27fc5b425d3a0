// Finds the processes of a stage in /proc, by the scratch home in their environment. It only ever looks.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import type { Stage } from "./stage.ts";

/** A judge that is still starting up notices only afterwards that its parent is gone. */
const GRACE_MS = 60_000;

const readProc = (pid: number, file: string): string =>
  orNothing(() => readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";

export function processesOf({ home }: Stage): number[] {
  const pids = (orNothing(() => readdirSync("/proc")) ?? []).map(Number).filter(Number.isInteger);
  return pids.filter((pid) => readProc(pid, "environ").includes(`HOME=${home}\0`));
}

export const nameOf = (pid: number): string => readProc(pid, "comm").trim();

export function peakMegabytes(pid: number): number {
  return Number(/^VmHWM:\s+(\d+) kB/m.exec(readProc(pid, "status"))?.[1] ?? 0) / 1024;
}

/** The names of the processes that outlive the grace period. */
export async function survivors(stage: Stage, graceMs: number = GRACE_MS): Promise<string[]> {
  const deadline = Date.now() + graceMs;
  while (processesOf(stage).length > 0 && Date.now() < deadline) await sleep(200);
  return processesOf(stage).map(nameOf);
}

/** A fault for each process and temp file that a pi which ended by itself has left. */
export async function leftovers(stage: Stage): Promise<string[]> {
  return [
    ...(await survivors(stage, 0)).map((name) => `process left: ${name}`),
    ...stage.sweep().map((name) => `temp file left: ${name}`),
  ];
}
