// Runs the project's code: inside the fence, with no secret, and with no way to speak to the runner.

import { randomUUID } from "node:crypto";
import { appendFileSync, realpathSync } from "node:fs";
import { parse as parseVariables } from "dotenv";
import { execa } from "execa";
import { UserError } from "../extensions/goal-guard/errors.ts";
import { inPackage } from "../extensions/goal-guard/package.ts";
import { createRunner } from "../extensions/goal-guard/process/command.ts";
import { readSettings } from "../extensions/goal-guard/settings.ts";
import { withExplanations } from "../extensions/goal-guard/sites/fence/explain.ts";
import { openFence } from "../extensions/goal-guard/sites/fence/fence.ts";
import { joined } from "../extensions/goal-guard/text/format.ts";
import { inOwnFolder, readInput, readVariable } from "./github.ts";

/** Our inputs, the tokens, and the names of the files through which a step steers later ones. */
const RUNNERS_OWN = /^(INPUT_|ACTIONS_|(GH|GITHUB)_(\w+_)?TOKEN$|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)$)/;
const COMMAND = inPackage("extensions/goal-guard/hosts/cli/bin.ts");
const SETUP_MS = 60 * 60_000;

async function awayFromRunner<T>(task: () => Promise<T>): Promise<T> {
  for (const name of Object.keys(process.env)) if (RUNNERS_OWN.test(name)) delete process.env[name];
  // Otherwise the runner obeys any line of output that begins with `::`.
  const password = randomUUID();
  console.log(`::stop-commands::${password}`);
  return task().finally(() => console.log(`\n::${password}::`));
}

export async function runSetup(): Promise<number> {
  const setup = readInput("setup");
  if (!setup) return 0;
  return awayFromRunner(async () => {
    const cwd = realpathSync(process.cwd());
    const { writable, withheld } = readSettings(process.env, cwd);
    const fence = await openFence(
      { root: cwd, cwd, loopback: "users" },
      { writable, withheld, share: [], isLifted: false },
    );
    const shell = { shell: "bash", args: ["-e", "-c"] };
    const run = withExplanations(
      fence,
      createRunner({ cwd, shell, signal: new AbortController().signal, enclosure: fence }),
    );
    const { output, exitCode } = await run(setup, { timeout: SETUP_MS }).finally(fence.close);
    console.log(output);
    if (exitCode !== 0) throw new UserError("The command that `setup` gives has failed. Its output is above.");
    return 0;
  });
}

/** Runs `goal-guard` with these words, and puts its report in the job's summary. */
export function runGoalGuard(
  words: string[],
  env: Record<string, string> = {},
): Promise<{ exitCode: number; report: string }> {
  const keys = parseVariables(readInput("keys"));
  const settings = {
    WIGGUM_PI_BIN: process.env.WIGGUM_PI_BIN ?? inOwnFolder("pi/node_modules/.bin/pi"),
    WIGGUM_JUDGE_MODEL: readInput("judge-model"),
    WIGGUM_WITHHOLD: joined([process.env.WIGGUM_WITHHOLD, ...Object.keys(keys)], ","),
    // A spent quota would hold the runner for hours.
    WIGGUM_DISABLE: joined([process.env.WIGGUM_DISABLE, "wait"], ","),
  };
  return awayFromRunner(async () => {
    const options = { env: { ...env, ...keys, ...settings }, reject: false, stdin: "ignore" } as const;
    // One stream, so that nothing comes after the line that lets the runner listen again.
    const { exitCode = 1 } = await execa(process.execPath, [COMMAND, ...words], { ...options, stdout: 1, stderr: 1 });
    const { stdout: report } = await execa(process.execPath, [COMMAND, "report", "--markdown"], options);
    appendFileSync(readVariable("GITHUB_STEP_SUMMARY"), report);
    return { exitCode, report };
  });
}
