// Tells the user's webhook that a run has ended.

import { escape as escapeHtml } from "html-escaper";
import type { RetryHandler } from "undici";
import { codeOf } from "../errors.ts";
import type { Outcome } from "../ledger/events.ts";
import { type RunState, readRequestText } from "../ledger/state.ts";
import type { Settings } from "../settings.ts";
import { oneLine } from "../text/format.ts";
import { mask } from "../text/secrets.ts";

const TIMEOUT_MS = 5000;
/** Only these statuses say that the notice was not taken. After a broken connection it may have been. */
const RETRIES: RetryHandler.RetryOptions = {
  methods: ["POST"],
  statusCodes: [429, 503],
  errorCodes: [],
  maxRetries: 2,
  maxTimeout: 30_000,
  throwOnError: false,
};
const TOTAL_TIMEOUT_MS = 75_000;
/** Discord takes 2,000. */
const MOST_CHARS = 1900;

export async function notifyWebhook(
  settings: Settings,
  state: RunState,
  outcome: Outcome,
  reason: string,
): Promise<void> {
  const { webhook, disabled } = settings;
  if (!webhook || disabled.has("notify")) return;
  const goal = mask(readRequestText(state));
  const { iterations, cost } = state.used;
  const line = oneLine(`Goal ${outcome}: ${oneLine(goal, 200)} (${reason})`, MOST_CHARS);
  // Slack shows `text`, and Discord `content`. Neither may take the user's words for a mention.
  const chat = { text: line.replace(/[&<>]/g, escapeHtml), content: line, allowed_mentions: { parse: [] } };
  const notice = { outcome, run: state.id, goal, reason, iterations, cost, ...chat };
  const trouble = await postWebhook(webhook, notice);
  if (trouble) throw new Error(`The webhook failed: ${trouble}`);
}

/** Never throws. Resolves to what went wrong, if anything did. Any part of the URL may be a secret, so none is named. */
export async function postWebhook(url: string, body: { text: string }): Promise<string | undefined> {
  if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
    return "WIGGUM_NOTIFY_WEBHOOK is not an http or https URL.";
  }
  try {
    const first = await post(url, body);
    // Some receivers, Google Chat among them, refuse a field that they do not know.
    const status = first === 400 || first === 422 ? await post(url, { text: body.text }) : first;
    return status >= 200 && status < 300 ? undefined : `The webhook answered with HTTP ${status}.`;
  } catch (error) {
    const code = codeOf(error);
    if (code?.endsWith("_TIMEOUT")) return `The webhook did not answer within ${TIMEOUT_MS / 1000} s.`;
    return `The webhook could not be reached${code ? ` (${code})` : ""}.`;
  }
}

/** Resolves to the status. It follows no redirect, which could turn the POST into a GET and lose the body unnoticed. */
async function post(url: string, body: object): Promise<number> {
  // It is slow to load, and few runs have a webhook.
  const { EnvHttpProxyAgent, RetryAgent, request } = (await import("undici")).default;
  const timeouts = { connectTimeout: TIMEOUT_MS, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS };
  // Many proxies open a tunnel only for https.
  const dispatcher = new RetryAgent(new EnvHttpProxyAgent({ ...timeouts, proxyTunnel: false }), RETRIES);
  const { target, headers } = withLoginInHeaders(url);
  const signal = AbortSignal.timeout(TOTAL_TIMEOUT_MS);
  const response = await request(target, { method: "POST", headers, body: JSON.stringify(body), dispatcher, signal });
  response.body.dump().catch(() => {});
  return response.statusCode;
}

/** undici sends no user name and password that a URL holds. */
function withLoginInHeaders(url: string): { target: URL; headers: Record<string, string> } {
  const target = new URL(url);
  const headers: Record<string, string> = { "content-type": "application/json", "user-agent": "pi-goal-guard" };
  if (target.username || target.password) {
    const login = decodeURIComponent(`${target.username}:${target.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString("base64")}`;
    target.username = "";
    target.password = "";
  }
  return { target, headers };
}
