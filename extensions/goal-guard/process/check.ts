// Running a command as those see it who do not start the process, and a check with what one run of it showed.

import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { oneLine, plural, sha256 } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { excerpt } from "./excerpt.ts";
import { withStrictPipes } from "./pipelines.ts";

/** One that our own code decides has a label for its `run`, and its settings under the name of its type. */
export const Check = z.looseObject({
  id: z.string(),
  run: z.string(),
  timeout: z.number().optional(),
  must_fail_first: z.boolean().optional(),
  known_failures: z.boolean().optional(),
  pending_exit_codes: z.array(z.number()).optional(),
  /** No criterion lists it, but the request names it as having to pass. */
  named: z.boolean().optional(),
  /** It makes what the services may run, so they are stopped for it. */
  isBuild: z.boolean().optional(),
});
export type Check = z.infer<typeof Check>;

export const CheckResult = z.object({
  id: z.string(),
  run: z.string(),
  status: z.enum(["passed", "failed", "timeout", "pending"]),
  exitCode: z.number().optional(),
  ms: z.number(),
  /** The useful part, masked. */
  output: z.string(),
  /** A service was down before the command began, or died during it. */
  outage: z.enum(["before", "during"]).optional(),
  /** A probe of the old code has failed for want of a build, which says nothing of that code. */
  isUnbuilt: z.boolean().optional(),
  /** The failed tests in spite of which it has passed. */
  excused: z.array(z.object({ test: z.string(), isFlaky: z.boolean() })).optional(),
  /** Why old failures could not be told from new ones, where it is red with `known_failures`. */
  untold: z.string().optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

export const passed = (result: CheckResult): boolean => result.status === "passed";
export const listRed = (results: CheckResult[] = []): CheckResult[] => results.filter((result) => !passed(result));

export const listRedIds = (results: CheckResult[] = []): string[] => listRed(results).map(({ id }) => id);

export function listExcused({ excused = [] }: CheckResult): string[] {
  return excused.map(
    ({ test, isFlaky }) => `${oneLine(test, 200)} (${isFlaky ? "flaky on the old code" : "failed at the start too"})`,
  );
}

export function describeStatus({ status, exitCode, excused }: CheckResult): string {
  if (excused) return `passed (${plural(excused.length, "known failure")} excused)`;
  return status === "failed" && exitCode !== undefined ? `failed (exit ${exitCode})` : status;
}

/** Times, ids and temporary paths, which differ from run to run. A count is none of them. */
const NOISE =
  /\S*\/tmp\S*|\b\d+\s?(ns|[µu]s|ms|s|sec(ond)?s?|min(ute)?s?)\b|\w*\d[.:-]\d[\w.:-]*|\w*(\d{5}|\d[a-z]|[a-z]\d)\w*/gi;

/** Two results with the same mark say the same. */
export function digestResult({ id, status, output }: Pick<CheckResult, "id" | "status" | "output">): string {
  const lines = status === "passed" ? [] : output.replace(NOISE, "").split("\n");
  return sha256(JSON.stringify([id, status, lines.sort()])).slice(0, 12);
}

/** The shell found no such program, or could not start it. */
export const couldNotRun = ({ exitCode }: CheckResult): boolean => exitCode === 126 || exitCode === 127;

const OUTPUT_CHARS = { red: 3000, green: 600 };

/** `usualMs` is how long it has taken before, and `chars` how much of its output to keep. */
export async function runCheck(
  check: Check,
  runner: Runner,
  { usualMs, chars }: { usualMs?: number; chars?: number } = {},
): Promise<CheckResult> {
  const { id, run, pending_exit_codes: pending = [] } = check;
  const { timedOut, exitCode, ms, output, outage } = await runner(withStrictPipes(run), {
    timeout: chooseTimeout(check.timeout, usualMs),
    ...(check.isBuild && { services: "none" }),
  });
  const red = pending.includes(exitCode ?? -1) ? "pending" : "failed";
  const status = timedOut ? "timeout" : exitCode === 0 ? "passed" : red;
  const room = chars ?? (status === "passed" ? OUTPUT_CHARS.green : OUTPUT_CHARS.red);
  return {
    id,
    run,
    status,
    exitCode,
    ms: Math.round(ms),
    output: excerpt(maskOutput(output), room),
    ...(outage && { outage }),
  };
}

/** Colour codes go first, because one in the middle of a token would hide it from the mask. */
export function maskOutput(output: string): string {
  return mask(stripVTControlCharacters(output));
}

/** The user's timeout, or else ten minutes or three times the dry run, whichever is more. */
export function chooseTimeout(own: number | undefined, dryRunMs = 0): number {
  return own ?? Math.max(10 * 60_000, 3 * dryRunMs);
}

export type Runner = (command: string, options: RunOptions) => Promise<CommandResult>;

export interface RunOptions {
  timeout: number;
  /** A pipeline fails when any part of it does, in shells that can tell. */
  pipefail?: boolean;
  /** Laid over our own environment. A variable that is undefined here is taken away. */
  env?: NodeJS.ProcessEnv;

  /** Aborts the command, in place of the runner's own signal. */
  signal?: AbortSignal;
  /** In a site. `none`: they are stopped first. `all`: those that the goal is to build must be up too. */
  services?: "none" | "all";
}

export interface CommandResult {
  /** Undefined after a timeout, or when a signal ended the shell. */
  exitCode: number | undefined;
  timedOut: boolean;
  /** Wall time up to the shell's exit. */
  ms: number;
  /** Both streams, in whole lines, in the order of their arrival. */
  output: string;
  /** The middle of the output was dropped. */
  cut: boolean;
  /** With one, there is no exit code, and the output ends with the service's log. */
  outage?: CheckResult["outage"];
}
