// What the runner gives a step, and GitHub's API.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { UserError } from "../extensions/goal-guard/errors.ts";

/** As the step began. `process.env` loses the secrets before the project's code runs. */
const given = { ...process.env };

const nameVariable = (input: string): string => `INPUT_${input.toUpperCase().replaceAll("-", "_")}`;

export const readInput = (name: string): string => given[nameVariable(name)]?.trim() ?? "";

export function requireInput(name: string): string {
  const value = readInput(name);
  if (!value) throw new UserError(`Give the action the input \`${name}\`.`);
  return value;
}

export function readVariable(name: `${"GITHUB" | "RUNNER"}_${string}`): string {
  const value = given[name];
  if (!value) throw new UserError(`${name} is not set. This runs only as a step of a GitHub workflow.`);
  return value;
}

/** A path in our own folder, which the fence does not let the project's code write. */
export const inOwnFolder = (...names: string[]): string => join(readVariable("RUNNER_TEMP"), "goal-guard", ...names);

/** The account, the fork or the description may be gone or empty. */
const PullRequest = z.object({
  number: z.int(),
  title: z.string(),
  body: z.string().nullable(),
  user: z.object({ login: z.string() }).nullable(),
  base: z.object({ ref: z.string() }),
  head: z.object({ sha: z.string(), repo: z.object({ full_name: z.string() }).nullable() }),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** Its text comes from the event's file, and so passes through no shell. */
export function readPullRequest(): PullRequest {
  return PullRequest.parse(JSON.parse(readFileSync(readVariable("GITHUB_EVENT_PATH"), "utf8")).pull_request);
}

export async function post(url: string, body: object): Promise<{ status: number; text: string }> {
  const headers = { authorization: `Bearer ${requireInput("token")}`, "content-type": "application/json" };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  return { status: response.status, text: await response.text() };
}
