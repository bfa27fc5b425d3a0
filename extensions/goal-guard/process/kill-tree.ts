// Ends every process that a command started: its process group and, where /proc can tell, those that left the group
// but still carry a mark in their environment. A watchdog does the same if we are killed first.

import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { sum } from "../collections.ts";
import { orNothing } from "../errors.ts";
import { readTextFile } from "../files.ts";
import { type Helper, keepIdle, listHandles, startHelper, takeIdle } from "./idle.ts";

/** What a command holds at one moment. With no /proc, both are 0. */
export interface Load {
  processes: number;
  memoryBytes: number;
}

export interface KillTree {
  /** The mark. It goes into the command's environment. */
  env: Record<string, string>;
  /** Names the command's shell, which leads a process group of its own. */
  watch(pid: number): void;
  load(): Load;
  /** KILL, with no grace, for all that can be found now. */
  kill(): void;
  /** TERM, then KILL for whatever stays. Resolves when they are gone. */
  reap(): Promise<void>;
  /** Frees the watchdog for the next command. */
  release(): void;
}

const WINDOWS = process.platform === "win32";
const GRACE_MS = 2000;
const POLL_MS = 10;
const PAGE_BYTES = 4096;

/** Shell built-ins only. Each line names the command to guard, or none if it is empty. The end of input is our death. */
const WATCHDOG = `
exec 2> /dev/null
echo ready
mark=
while read -r a b; do mark=$a group=$b; done
[ -n "$mark" ] || exit
[ -z "$group" ] || ${WINDOWS ? 'taskkill -f -t -pid "$group"' : 'kill -s KILL -- "-$group"'}
born() { read -r stat < "$1/stat" && set -- \${stat##*) } && born=\${20}; }
born /proc/$$ && since=$born || exit
for process in /proc/[0-9]*; do
  born "$process" && [ "$born" -ge "$since" ] && [ "$process" != /proc/$$ ] || continue
  while read -r line || [ -n "$line" ]; do
    case $line in *"$mark"*) kill -s KILL "\${process#/proc/}" ;; esac
  done < "$process/environ"
done`;

/** Resolves once the watchdog is idle, so that its start does not weigh on what is measured next. */
async function startWatchdog(shell: string, args: string[]): Promise<Helper> {
  // At level 0, bash takes a socket on stdin for a remote login and reads the user's start-up files.
  const env = { ...process.env, SHLVL: "1", BASH_ENV: "" };
  const watchdog = startHelper(shell, [...args, WATCHDOG], { env, detached: !WINDOWS });
  // A shell that cannot start is reported by the command itself.
  await new Promise((resolve) => watchdog.on("error", resolve).stdout.on("data", resolve).on("close", resolve));
  return watchdog;
}

/** Until `release`, our death ends every process that has `env` in its environment. Needs /proc. */
export function guardMarked(): Pick<KillTree, "env" | "release"> {
  const mark = `WIGGUM_GUARDED_${randomUUID().replaceAll("-", "")}`;
  const watchdog = startHelper("/bin/sh", ["-c", WATCHDOG], { env: {}, cwd: "/", detached: true });
  watchdog.stdin.write(`${mark}\n`);
  for (const handle of listHandles(watchdog)) handle.unref?.();
  return { env: { [mark]: "1" }, release: () => void watchdog.kill("SIGKILL") };
}

export async function watchTree(shell: string, args: string[]): Promise<KillTree> {
  const mark = `WIGGUM_COMMAND_${randomUUID().replaceAll("-", "")}`;
  const key = `watchdog ${shell}`;
  const watchdog = takeIdle(key) ?? (await startWatchdog(shell, args));
  // We may be killed after the command has started and before we have named its group.
  watchdog.stdin.write(`${mark}\n`);
  /** When the command's shell began, by the clock of /proc. */
  let since: number | undefined;
  let group: number | undefined;
  const members = (): Member[] => (group === undefined || since === undefined ? [] : listSurvivors(group, mark, since));
  const livingGroup = (leader: number): number[] => (send(-leader, 0) ? [-leader] : []);
  const targets = (): number[] => [...new Set(members().map(({ target }) => target))];

  return {
    env: { [mark]: "1" },
    watch(pid) {
      group = pid;
      watchdog.stdin.write(`${mark} ${pid}\n`);
      since = readStat(pid)?.born;
    },
    load() {
      const all = members();
      return { processes: all.length, memoryBytes: sum(all.map(({ pages }) => pages)) * PAGE_BYTES };
    },
    kill() {
      for (const target of group === undefined ? [] : [-group, ...targets()]) send(target, "SIGKILL");
    },
    async reap() {
      const leader = group;
      if (leader === undefined) return;
      if (WINDOWS) await execa("taskkill", ["/f", "/t", "/pid", String(leader)], { reject: false });
      else await endAll(() => (since === undefined ? livingGroup(leader) : targets()));
    },
    release() {
      watchdog.stdin.write("\n");
      keepIdle(key, watchdog);
    },
  };
}

/** TERM, then KILL for whatever stays. */
export async function endAll(targets: () => number[]): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = performance.now() + GRACE_MS;
    const told = new Set<number>();
    while (performance.now() < deadline) {
      const left = targets();
      if (left.length === 0) return;
      for (const target of left) {
        if (!told.has(target)) send(target, signal);
        told.add(target);
      }
      await delay(POLL_MS);
    }
  }
}

/** `target` is what to signal: the group as a negative id, or a marked process outside it. */
type Member = { target: number; pages: number };

/** Zombies are gone already. */
function listSurvivors(group: number, mark: string, since: number): Member[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    const stat = readStat(pid);
    if (!stat || stat.zombie || stat.born < since) return [];
    const { pages } = stat;
    if (stat.group === group) return [{ target: -group, pages }];
    return stat.session === group || readProc(pid, "environ")?.includes(mark) ? [{ target: pid, pages }] : [];
  });
}

type Stat = { zombie: boolean } & Record<"group" | "session" | "born" | "pages", number>;

function readStat(pid?: number): Stat | undefined {
  const stat = readProc(pid, "stat");
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(") ") + 2).split(" ");
  const at = (field: number): number => Number(fields[field]);
  return { zombie: fields[0] === "Z", group: at(2), session: at(3), born: at(19), pages: at(21) };
}

/** Undefined where the process has gone or is not ours, and on systems with no /proc. */
const readProc = (pid: number | undefined, file: string): string | undefined => readTextFile(`/proc/${pid}/${file}`);

const send = (target: number, signal: NodeJS.Signals | 0): boolean =>
  orNothing(() => process.kill(target, signal)) ?? false;
