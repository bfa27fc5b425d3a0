// Finds the processes of a stage in /proc, by the scratch home in their environment or the stage in their arguments.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import type { Stage } from "./stage.ts";

const readProc = (pid: number, file: string): string =>
  orNothing(() => readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";

const listProcesses = (): number[] =>
  (orNothing(() => readdirSync("/proc")) ?? []).map(Number).filter(Number.isInteger);

/** bubblewrap and the fence's relay are given no HOME. Any other fence on the machine names our sockets, to mask them. */
export function processesOf({ top, cwd, home }: Stage): number[] {
  const isNamed = (pid: number): boolean =>
    readProc(pid, "cmdline").includes(nameOf(pid) === "bwrap" ? `\0${cwd}\0` : `\0${top}/`);
  return listProcesses().filter((pid) => readProc(pid, "environ").includes(`HOME=${home}\0`) || isNamed(pid));
}

/** Ends, with SIGKILL, each pi that the stage's own has started for an isolated run. */
export async function killTicketWorkers(stage: Stage): Promise<void> {
  const list = (): number[] => processesOf(stage).filter((pid) => readProc(pid, "environ").includes("WIGGUM_TICKET="));
  // A worker that is ending may just have started its rival.
  for (let left = list(); left.length; left = list()) {
    for (const pid of left) orNothing(() => process.kill(pid, "SIGKILL"));
    await sleep(100);
  }
}

/** A fault for each process, in whatever namespace, that has a mount at the project. */
export function mountFaults({ cwd }: Stage): string[] {
  const holders = listProcesses().filter((pid) =>
    readProc(pid, "mountinfo").includes(` ${cwd.replaceAll(" ", "\\040")} `),
  );
  return holders.map((pid) => `mount left: seen by ${nameOf(pid)}`);
}

const nameOf = (pid: number): string => readProc(pid, "comm").trim();

export function megabytesOf(pid: number, field: "VmRSS" | "VmHWM"): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+) kB`, "m").exec(readProc(pid, "status"))?.[1] ?? 0) / 1024;
}

/** A fault for each process that outlives the grace period. */
export async function processFaults(stage: Stage, graceMs: number): Promise<string[]> {
  const deadline = Date.now() + graceMs;
  while (processesOf(stage).length > 0 && Date.now() < deadline) await sleep(200);
  return processesOf(stage).map((pid) => `process left: ${nameOf(pid)}`);
}

/** A fault for each process and temp file that a pi which ended by itself has left. */
export async function leftovers(stage: Stage): Promise<string[]> {
  return [...(await processFaults(stage, 0)), ...stage.sweep().map((name) => `temp file left: ${name}`)];
}
