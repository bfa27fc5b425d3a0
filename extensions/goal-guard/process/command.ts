// Runs one shell command to its end: no stdin, bounded output, and no process left behind.

import { once } from "node:events";
import { delimiter } from "node:path";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { execa } from "execa";
import { UserError } from "../errors.ts";
import { shellWord } from "../text/escape.ts";
import { joined } from "../text/format.ts";
import type { CommandResult, Runner, RunOptions } from "./check.ts";
import { type KillTree, type Load, watchTree } from "./kill-tree.ts";
import { collectOutput } from "./output.ts";
import { PIPEFAIL } from "./pipelines.ts";
import { stopwatch, TICK_MS } from "./stopwatch.ts";
import { passScript } from "./windows.ts";

/** The shell that pi's bash tool uses, and the user's line that goes before each command. */
export interface Shell {
  shell: string;
  args: string[];
  prefix?: string;
  /** A folder that goes before the rest of PATH. */
  bin?: string;
}

/** What a fence puts around each command. */
export interface Enclosure {
  /** A program and its arguments, which then runs the shell. */
  wrapper: string[];
  env: NodeJS.ProcessEnv;
  /** The folder that the command must go to, where the wrapper does not keep it. */
  seenCwd?: string;
}

/** Where and how commands run. */
interface Place {
  cwd: string;
  shell: Shell;
  signal: AbortSignal;
  env?: RunOptions["env"];
  enclosure?: Enclosure;
  /** Asked while the command runs. Any answer kills it at once, and becomes the last line of its output. */
  objectTo?(load: Load): string | undefined;
  /** Called as the shell exits, before what it has left running is ended. */
  onExit?(code: number | null): void;
}

export type CommandOptions = Place & RunOptions;

type First = "settled" | "late" | "aborted";

const DRAIN_MS = 100;
const WATCH_MS = 50;

export function createRunner(place: Place): Runner {
  const env = { ...place.enclosure?.env, ...place.env };
  return (command, options) => runCommand(command, { ...place, ...options, env: { ...env, ...options.env } });
}

/** Settles once every process of the command is gone. An abort rejects with the signal's reason. */
export async function runCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  options.signal.throwIfAborted();
  const processes = await watchTree(options.shell.shell, options.shell.args);
  const result = await run(command, options, processes).finally(processes.release);
  options.signal.throwIfAborted();
  return result;
}

/** The beginning of a script. It takes no line, so that the shell's messages keep their line numbers. */
export const enterFolder = (folder?: string): string => (folder ? `cd ${shellWord(folder)} || exit; ` : "");

function buildPath({ shell, env }: CommandOptions): Record<string, string> {
  // Windows spells it `Path`.
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { [name]: [shell.bin, env?.PATH ?? process.env[name]].filter(Boolean).join(delimiter) };
}

async function run(command: string, options: CommandOptions, processes: KillTree): Promise<CommandResult> {
  const { cwd, shell, timeout, signal, enclosure } = options;
  signal.throwIfAborted();
  const script = passScript(
    enterFolder(enclosure?.seenCwd) + joined([shell.prefix, options.pipefail && PIPEFAIL, command]),
  );
  const elapsed = stopwatch();
  const [program = "", ...args] = [...(enclosure?.wrapper ?? []), shell.shell, ...shell.args, script.argument];
  const child = execa(program, args, {
    cwd,
    env: { ...options.env, ...buildPath(options), ...processes.env, ...script.env },
    stdin: "ignore",
    // On Windows that would mean a console of its own.
    detached: process.platform !== "win32",
    buffer: false,
    reject: false,
  });
  if (child.pid === undefined) {
    throw new UserError(`Could not start the shell ${shell.shell} in ${cwd}: ${(await child).originalMessage}`);
  }
  processes.watch(child.pid);
  const output = collectOutput([child.stdout, child.stderr]);
  if (options.onExit) child.once("exit", options.onExit);
  const exited = once(child, "exit").then(elapsed);

  const endWatch = watchLoad(processes, options.objectTo);
  const ending = await waitForFirst(exited, timeout, signal, elapsed);
  const objection = endWatch();
  // A filter such as `> >(tee log)` outlives the shell by a moment, and its output counts.
  if (ending === "settled") await waitForFirst(child, DRAIN_MS);
  await processes.reap();
  const ms = await exited;
  // A process that we could not find may still hold the pipes. Read what is in them, and stop there.
  if ((await waitForFirst(child, DRAIN_MS)) === "late") await nextTurn();
  child.stdout.destroy();
  child.stderr.destroy();

  const timedOut = ending === "late";
  const said = output();
  if (objection) return { ...said, output: `${said.output}\n${objection}`, exitCode: undefined, timedOut, ms };
  return { ...said, exitCode: timedOut ? undefined : (child.exitCode ?? undefined), timedOut, ms };
}

/** The returned function ends the watch, and gives the objection if there was one. */
function watchLoad(processes: KillTree, objectTo: Place["objectTo"]): () => string | undefined {
  let objection: string | undefined;
  const look = (): void => {
    objection ??= objectTo?.(processes.load());
    if (objection) processes.kill();
  };
  const timer = objectTo && setInterval(look, WATCH_MS);
  return () => {
    clearInterval(timer);
    return objection;
  };
}

/** Waits for the work, the time or the signal, and leaves no timer or listener behind. */
async function waitForFirst(
  work: Promise<unknown>,
  ms: number,
  signal?: AbortSignal,
  elapsed = stopwatch(),
): Promise<First> {
  const over = new AbortController();
  try {
    return await Promise.race([
      work.then(() => "settled" as const),
      sleep(ms, elapsed, over.signal).then(() => "late" as const),
      ...(signal ? [once(signal, "abort", { signal: over.signal }).then(() => "aborted" as const)] : []),
    ]);
  } finally {
    over.abort();
  }
}

async function sleep(ms: number, elapsed: () => number, signal: AbortSignal): Promise<void> {
  while (elapsed() < ms) await delay(Math.min(ms - elapsed(), TICK_MS), undefined, { signal });
}
