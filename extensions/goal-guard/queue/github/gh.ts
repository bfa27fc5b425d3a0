// GitHub's REST API, through the user's own `gh`. It runs outside the fence, and never in a run's site.

import { tmpdir } from "node:os";
import { execa } from "execa";
import { z } from "zod";
import { UserError } from "../../errors.ts";
import { oneLine } from "../../text/format.ts";
import { parseJson } from "../../text/json.ts";
import type { Repo } from "./record.ts";

/** With `retryMs`, the same request may succeed after that long. */
export class GitHubError extends UserError {
  readonly status?: number;
  readonly retryMs?: number;

  constructor(message: string, status?: number, retryMs?: number) {
    super(message);
    this.status = status;
    this.retryMs = retryMs;
  }
}

/** For `catch`: turns a lasting refusal into `undefined`, and lets every other fault through. */
export function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof GitHubError) || error.retryMs !== undefined) throw error;
}

const MINUTE_MS = 60_000;
const NOT_LOGGED_IN = 4;
const MOST_PAGES = 30;
/** A user's settings for the terminal would change what gh prints. */
const PLAIN_OUTPUT_ENV = {
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  GH_DEBUG: undefined,
  GH_PROMPT_DISABLED: "1",
};

export async function runGh(args: string[], { cwd = tmpdir(), input = "" } = {}) {
  const result = await execa("gh", args, { cwd, input, env: PLAIN_OUTPUT_ENV, timeout: 2 * MINUTE_MS, reject: false });
  if (result.code === "ENOENT")
    throw new UserError("gh, GitHub's command line, was not found. Install it, and run gh auth login.");
  if (result.exitCode === NOT_LOGGED_IN)
    throw new UserError("gh is not logged in. Run gh auth login, or set GH_TOKEN.");
  return result;
}

const Refusal = z.object({ message: z.string(), errors: z.unknown().optional() });

/** `path` goes on from that of the repo. */
async function callApi({ host, name }: Repo, path: string, flags: string[] = [], input?: string) {
  const args = ["api", "--hostname", host, "--include", ...flags, `repos/${name}${path}`];
  const { stdout, stderr, failed } = await runGh(args, { input });
  const [, code, headers = "", body = ""] = /^HTTP\S+ (\d+)(.*?)\r?\n\r?\n(.*)$/s.exec(`${stdout}\n`) ?? [];
  const header = (field: string): string | undefined => RegExp(`^${field}: (.*?)\r?$`, "im").exec(headers)?.[1];
  if (!failed) return { body, hasMore: /rel="next"/.test(header("link") ?? "") };

  const status = Number(code ?? 0);
  if (status < 400) throw new GitHubError(`No answer came from ${host}: ${oneLine(stderr, 200)}`, undefined, MINUTE_MS);
  const { message = stderr, errors } = Refusal.safeParse(parseJson(body)).data ?? {};
  const said = oneLine(`${message} ${errors ? JSON.stringify(errors) : ""}`, 400);
  // GitHub has no permission by which a fine-grained token could read a private repo's check runs.
  const isTooFine = path.includes("/check-runs") && message.includes("personal access token");
  const fix = status === 401 ? " Run gh auth login." : isTooFine ? ". Use gh auth login, or a classic token." : "";
  const what = `GitHub answered ${status} for ${name}${path.replace(/\?.*/, "")}: ${said}${fix}`;
  throw new GitHubError(what, status, findRetryMs(status, message, header));
}

/** GitHub answers 403 to a rate limit as to a missing right, so the headers and the words must tell them apart. */
function findRetryMs(status: number, message: string, header: (field: string) => string | undefined) {
  if (header("retry-after")) return Number(header("retry-after")) * 1000 || MINUTE_MS;
  if ([403, 429].includes(status) && header("x-ratelimit-remaining") === "0")
    return Math.max(1000, Number(header("x-ratelimit-reset")) * 1000 - Date.now() || MINUTE_MS);
  return status >= 500 || status === 429 || /rate limit/i.test(message) ? MINUTE_MS : undefined;
}

function readReply<T>(schema: z.ZodType<T>, body: string, path: string): T {
  const reply = schema.safeParse(parseJson(body));
  if (reply.success) return reply.data;
  throw new GitHubError(
    `GitHub's answer for ${path} was not understood: ${oneLine(z.prettifyError(reply.error), 200)}`,
  );
}

export async function getJson<T>(repo: Repo, path: string, schema: z.ZodType<T>): Promise<T> {
  return readReply(schema, (await callApi(repo, path)).body, path);
}

/** `page` reads one page as a list. */
export async function listPages<T>(repo: Repo, path: string, page: z.ZodType<T[]>, query = {}): Promise<T[]> {
  const items: T[] = [];
  for (let number = 1; number <= MOST_PAGES; number++) {
    const search = new URLSearchParams({ ...query, per_page: "100", page: String(number) });
    const { body, hasMore } = await callApi(repo, `${path}?${search}`);
    items.push(...readReply(page, body, path));
    if (!hasMore) return items;
  }
  throw new GitHubError(`${repo.name}${path} has over ${items.length} entries, which is more than we read.`);
}

export async function sendJson<T>(repo: Repo, method: string, path: string, fields: object, schema: z.ZodType<T>) {
  const { body } = await callApi(repo, path, ["--method", method, "--input", "-"], JSON.stringify(fields));
  return readReply(schema, body, path);
}

/** Nearly every log has colours. Since 2.97, gh prints them only with a flag that older versions refuse. */
export async function readLog(repo: Repo, path: string): Promise<string> {
  const flag = "--allow-escape-sequences";
  const { stdout: help } = await runGh(["api", "--help"]);
  return (await callApi(repo, path, help.includes(flag) ? [flag] : [])).body;
}
