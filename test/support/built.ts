// The command and the API as users get them: built by build.ts, and run by plain Node.

import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";

export const BIN = join(ROOT, "dist", "js", "goal-guard.js");

/** Runs Node in a world of `onEachLine`, whose pi is the installed one unless `env` names another. */
export function nodeIn(w, args, { env, ...options } = {}) {
  const child = execa(process.execPath, args, {
    ...{ cwd: w.cwd, extendEnv: false, stdin: "ignore", all: true, reject: false, ...options },
    env: { ...w.env, WIGGUM_PI_BIN: w.command[0], ...env },
  });
  onTestFinished(() => void child.kill());
  return child;
}

export const goalGuard = (w, ...words) => nodeIn(w, [BIN, ...words]);
