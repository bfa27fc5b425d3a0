// One run owns a folder. A lock library would have us wait for a dead owner's lock to go stale; we ask the system.

import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { join, relative } from "node:path";
import { z } from "zod";
import { codeOf, orNothing, UserError } from "../../errors.ts";
import { identifyFile, readTextFile, renamePatientlySync, tryLstat } from "../../files.ts";
import { findRecordsDir } from "../../paths.ts";
import { isAlive } from "../../process/alive.ts";
import { parseJson } from "../../text/json.ts";

const Owner = z.object({
  pid: z.number().int().positive(),
  /** Only shown in messages, since a machine's name can change with its network. */
  host: z.string(),
  uptime: z.number(),
  /** Where `pid` has its meaning. Older locks have only `host` to say so. */
  system: z.object({ id: z.string().optional(), bootedAt: z.number() }).optional(),
});
/** `lock` is the file's path from the folder. */
type Owner = z.infer<typeof Owner> & { lock: string };

const BEAT_MS = 5000;
/** An owner whose process we cannot see, as in another container, counts as dead after this long with no beat. */
const SILENCE_MS = 6 * BEAT_MS;
/** How far a correction of the clock may move the time of boot. */
const CLOCK_DRIFT_MS = 60_000;

/** Takes the lock that is kept in `holder`, and returns the function that gives it back. */
export function takeLock(cwd: string, holder: string): () => void {
  const file = join(holder, "lock");
  const mine = formatLock(process.pid);
  while (!createIfAbsent(file, mine)) {
    const seen = readTextFile(file);
    const owner = readOwner(cwd, holder);
    if (owner) throw new UserError(describeOwner(owner));
    removeIfStill(file, seen);
  }
  const beat = setInterval(() => orNothing(() => utimesSync(file, new Date(), new Date())), BEAT_MS).unref();
  return () => {
    clearInterval(beat);
    orNothing(() => readTextFile(file) === mine && rmSync(file));
  };
}

/** As `takeLock`, but nothing if a living process has it. */
export function tryLock(holder: string): (() => void) | undefined {
  try {
    return takeLock(holder, holder);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** For a lock that nobody contends: it only shows whether that process lives. Returns the function that removes it. */
export function markHeld(holder: string, pid: number): () => void {
  mkdirSync(holder, { recursive: true });
  const file = join(holder, "lock");
  // A run marks itself again as it starts, and a reader must not find the lock empty meanwhile.
  writeFileSync(`${file}.${process.pid}`, formatLock(pid));
  renamePatientlySync(`${file}.${process.pid}`, file);
  return () => rmSync(file, { force: true });
}

export const findHolder = (holder: string): number | undefined => findLivingOwner(join(holder, "lock"))?.pid;
export const isHeld = (holder: string): boolean => findHolder(holder) !== undefined;

const formatLock = (pid: number): string =>
  JSON.stringify({ pid, host: hostname(), uptime: uptime(), system: describeSystem() });

/** Linux names each boot, and each container's set of processes. Elsewhere the time of boot has to do. */
function describeSystem(): NonNullable<Owner["system"]> {
  const boot = readTextFile("/proc/sys/kernel/random/boot_id")?.trim();
  return { id: boot && `${boot} ${identifyFile("/proc/self/ns/pid")}`, bootedAt: Date.now() - uptime() * 1000 };
}

function isOnThisSystem({ system, host }: z.infer<typeof Owner>): boolean {
  if (!system) return host === hostname();
  const { id, bootedAt } = describeSystem();
  return id || system.id ? id === system.id : Math.abs(bootedAt - system.bootedAt) < CLOCK_DRIFT_MS;
}

/** The living process that owns the folder, if any. */
export const findFolderOwner = (cwd: string): Owner | undefined => readOwner(cwd, findRecordsDir(cwd));

function readOwner(cwd: string, holder: string): Owner | undefined {
  const file = join(holder, "lock");
  const owner = findLivingOwner(file);
  return owner && { ...owner, lock: relative(cwd, file) };
}

function findLivingOwner(file: string): z.infer<typeof Owner> | undefined {
  const stats = tryLstat(file);
  if (!stats) return undefined;
  const silence = Date.now() - stats.mtimeMs;
  const owner = Owner.safeParse(parseJson(readTextFile(file) ?? "")).data;
  // An empty lock is one that is being written just now, or that a crash cut short.
  if (!owner) return silence < 500 ? { pid: 0, host: hostname(), uptime: 0 } : undefined;
  if (!isOnThisSystem(owner)) return silence < SILENCE_MS ? owner : undefined;
  const rebooted = uptime() < owner.uptime || silence > uptime() * 1000 + SILENCE_MS;
  const isOurPidReused = owner.pid === process.pid && owner.uptime < uptime() - process.uptime() - 1;
  return !rebooted && !isOurPidReused && isAlive(owner.pid) ? owner : undefined;
}

export function describeOwner({ pid, host, lock }: Owner): string {
  return (
    `A goal is already running in this folder, in process ${pid} on ${host}. ` +
    `Use /goal stop there, or delete .wiggum/goal.md to stop it. If that process is no pi, delete ${lock}.`
  );
}

function createIfAbsent(file: string, text: string): boolean {
  try {
    writeFileSync(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

/** Of two that find a dead lock together, the slower must not remove the lock that the faster has made since. */
function removeIfStill(file: string, seen: string | undefined): void {
  const aside = `${file}.${process.pid}`;
  try {
    renameSync(file, aside);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return;
    throw error;
  }
  if (readTextFile(aside) === seen) rmSync(aside, { recursive: true });
  else renameSync(aside, file);
}
