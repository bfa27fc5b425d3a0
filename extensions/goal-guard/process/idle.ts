// Helper processes that wait for their next use. An idle one ends after a second, and never keeps this process alive.

import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
  spawn,
} from "node:child_process";
import type { Socket } from "node:net";

export type Helper = ChildProcessWithoutNullStreams;

const IDLE_MS = 1000;
const idle = new Map<string, { helper: Helper; timer: NodeJS.Timeout }>();

process.once("exit", () => endIdle(""));

/** A helper that cannot start, or stops reading, throws nothing: its output ends, and its exit code says why. */
export function startHelper(program: string, args: string[], options: SpawnOptionsWithoutStdio): Helper {
  const helper = spawn(program, args, { ...options, windowsHide: true });
  helper.stdin.on("error", () => {});
  return helper.on("error", () => {});
}

/** The helper is the caller's alone, until it is passed to `keepIdle`. */
export function takeIdle(key: string): Helper | undefined {
  const kept = idle.get(key);
  if (!kept) return undefined;
  idle.delete(key);
  clearTimeout(kept.timer);
  for (const handle of listHandles(kept.helper)) handle.ref?.();
  return kept.helper.stdin.writable ? kept.helper : undefined;
}

export function keepIdle(key: string, helper: Helper): void {
  takeIdle(key)?.kill();
  for (const handle of listHandles(helper)) handle.unref?.();
  idle.set(key, { helper, timer: setTimeout(() => takeIdle(key)?.kill(), IDLE_MS).unref() });
}

/** Ends the idle helpers whose keys begin with `prefix`. */
export function endIdle(prefix: string): void {
  for (const key of idle.keys()) if (key.startsWith(prefix)) takeIdle(key)?.kill();
}

/** Node's pipes are sockets. Bun's are not, and may lack these methods. */
export function listHandles(helper: ChildProcess): { ref?(): unknown; unref?(): unknown }[] {
  return [helper, ...(helper.stdio.filter((pipe) => !pipe?.destroyed) as Socket[])];
}
