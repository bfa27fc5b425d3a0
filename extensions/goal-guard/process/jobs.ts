// Finds what the worker's commands have left running: all that lives in its fence, and what bears a mark in its environment.

import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { execa } from "execa";
import { readTextFile } from "../files.ts";
import { linesOf, oneLine } from "../text/format.ts";
import { isAlive } from "./alive.ts";
import { endAll } from "./kill-tree.ts";

interface Listed {
  pid: number;
  parent: number;
  command: string;
  environment: string;
}

const MARK = "WIGGUM_WORKER";

/** The worker sets this for a process that the user has asked it to leave running. */
const KEEP = "WIGGUM_KEEP=1";

const digestRun = (run: string): string => createHash("sha256").update(run).digest("hex").slice(0, 24);

export function markWorkersChildren(run: string | undefined): void {
  if (run) process.env[MARK] = digestRun(run);
  else delete process.env[MARK];
}

const SERVICE = "WIGGUM_SERVICE";

/** The variables by which a service is no job, although a tool call of the worker's has it started. */
export const markService = (id: string): NodeJS.ProcessEnv => ({ [MARK]: undefined, [SERVICE]: id });

/** The runs whose worker has called a tool that can leave a job which no process shows, as a subagent inside pi does. */
const withHiddenJobs = new Set<string>();

export const expectHiddenJobs = (run: string): void => void withHiddenJobs.add(run);

/** By run: process 1 of its fence, which adopts every job. */
const holders = new Map<string, number | undefined>();

export const setJobHolder = (run: string, pid: number | undefined): void => void holders.set(run, pid);

/** Whether anything that the worker has started may still write. As process 1 we inherit every orphan, and cannot tell. */
export async function mayBeAlive(run: string): Promise<boolean> {
  if (withHiddenJobs.has(run) || process.platform === "win32" || process.pid === 1) return true;
  return (await findJobs(run, false)).running.length > 0;
}

/** `all` also ends those that are to be kept. What still hangs from this process has an owner, and is left alone. */
export async function findJobs(
  run: string,
  end: boolean | "all",
  list = existsSync("/proc/self") ? listFromProc : listFromPs,
): Promise<Record<"ended" | "running", string[]>> {
  const all = await list();
  const byPid = new Map(all.map((each) => [each.pid, each]));
  const isBelow = (ancestor: number | undefined, pid: number): boolean => {
    const { parent = 0 } = byPid.get(pid) ?? {};
    return parent === ancestor || (parent > 1 && isBelow(ancestor, parent));
  };
  // Its id may be another's by now.
  const holder = [holders.get(run) ?? []].flat().find((pid) => isBelow(process.pid, pid));
  const isMarked = ({ pid, environment }: Listed): boolean =>
    environment.includes(`${MARK}=${digestRun(run)}`) && pid !== process.pid && !isBelow(process.pid, pid);
  const isAdopted = ({ pid }: Listed): boolean => holder !== undefined && pid !== holder && isBelow(holder, pid);
  const services = all.filter(({ environment }) => environment.includes(`${SERVICE}=`) && !environment.includes(MARK));
  const isService = ({ pid }: Listed): boolean => services.some((each) => each.pid === pid || isBelow(each.pid, pid));
  const found = all.filter((each) => isMarked(each) || (isAdopted(each) && !isService(each)));
  const jobs = found.map(({ pid, command, environment }) => ({
    pid,
    name: `${oneLine(command, 60)} (process ${pid})`,
    isEnded: end === "all" || (end && !environment.includes(KEEP)),
  }));
  await endAll(() => jobs.filter(({ pid, isEnded }) => isEnded && isAlive(pid)).map(({ pid }) => pid));
  const names = (wanted: boolean): string[] => jobs.filter(({ isEnded }) => isEnded === wanted).map(({ name }) => name);
  return { ended: names(true), running: names(false) };
}

async function listFromProc(): Promise<Listed[]> {
  return readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => {
      const read = (file: string): string => readTextFile(`/proc/${pid}/${file}`)?.replaceAll("\0", " ") ?? "";
      return {
        pid,
        environment: read("environ"),
        parent: Number(/\) \S (\d+)[^)]*$/.exec(read("stat"))?.[1] ?? 0),
        // Few processes are jobs, and only those are read any further.
        get command() {
          return read("cmdline");
        },
      };
    });
}

/** With BSD's options, which macOS and Linux share. `e` adds the environment to the command, so we ask twice. */
export async function listFromPs(): Promise<Listed[]> {
  async function rows(options: string): Promise<string[][]> {
    const { stdout } = await execa("ps", [options, "-o", "pid=", "-o", "ppid=", "-o", "command="], { reject: false });
    return linesOf(stdout ?? "").map((line) => /^\s*(\d+)\s+(\d+) (.*)/.exec(line)?.slice(1) ?? []);
  }
  const [plain, full] = await Promise.all([rows("axww"), rows("axeww")]);
  const commands = new Map(plain.map(([pid, , command]) => [pid, command]));
  return full.map(([pid, parent, environment = ""]) => {
    return { pid: Number(pid), parent: Number(parent), command: commands.get(pid) ?? "", environment };
  });
}
