// `goal-guard hook` runs at every stop of the user's agent, in every folder. So until it has found a goal, it loads
// next to nothing. It never exits with 2, which the agent would take for a rejected stop.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isatty } from "node:tty";
import { parseArgs } from "node:util";
import { orNothing } from "../../errors.ts";
import { awaitedFile } from "../../paths.ts";
import { parseJson } from "../../text/json.ts";

/** A hook's default timeout in both Claude Code and Codex, in seconds. */
const DEFAULT_TIMEOUT = "600";
const MOST_SECONDS = 7 * 24 * 3600;

export async function runHook(args: string[]): Promise<number> {
  const options = { timeout: { type: "string", default: DEFAULT_TIMEOUT } } as const;
  const seconds = Number(orNothing(() => parseArgs({ args, options }).values.timeout));
  if (!(seconds > 0 && seconds <= MOST_SECONDS))
    return refuse("Usage: goal-guard hook [--timeout SECONDS], with the timeout that the hook has, a week at most.");
  const event = isatty(0) ? undefined : (parseJson(readFileSync(0, "utf8")) as { cwd?: unknown } | undefined);
  if (typeof event?.cwd !== "string")
    return refuse("goal-guard hook reads a hook's JSON event on stdin. It is for Claude Code or Codex to run.");

  const cwd = findAwaitingFolder(event.cwd) ?? findAwaitingFolder(process.env.CLAUDE_PROJECT_DIR ?? event.cwd);
  if (cwd) await (await import("./protocol.ts")).respond(event, cwd, seconds);
  return 0;
}

/** The nearest folder, from `start` up to the top of its repo, whose run may be waiting for an agent. */
export function findAwaitingFolder(start: string): string | undefined {
  const folder = resolve(start);
  if (existsSync(awaitedFile(folder))) return folder;
  const isTop = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return isTop ? undefined : findAwaitingFolder(dirname(folder));
}

function refuse(message: string): number {
  process.stderr.write(`${message}\n`);
  return 1;
}
