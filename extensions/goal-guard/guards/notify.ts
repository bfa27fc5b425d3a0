// Tells the user that a run has ended: in the terminal, and through a webhook.

import { codeOf } from "../errors.ts";

const WEBHOOK_TIMEOUT_MS = 5000;

/** Never throws. Resolves to what went wrong, if anything did. Any part of the URL may be a secret, so none is named. */
export async function postWebhook(url: string, body: object): Promise<string | undefined> {
  if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
    return "WIGGUM_NOTIFY_WEBHOOK is not an http or https URL.";
  }
  const signal = AbortSignal.timeout(WEBHOOK_TIMEOUT_MS);
  try {
    const { target, headers } = withLoginInHeaders(url);
    // Following a redirect could turn the POST into a GET, and lose the body unnoticed.
    const response = await fetch(target, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal,
    });
    await response.body?.cancel();
    return response.ok ? undefined : `The webhook answered with HTTP ${response.status}.`;
  } catch (error) {
    if (signal.aborted) return `The webhook did not answer within ${WEBHOOK_TIMEOUT_MS / 1000} s.`;
    const code = error instanceof Error ? codeOf(error.cause) : undefined;
    return `The webhook could not be reached${code ? ` (${code})` : ""}.`;
  }
}

/** fetch refuses a URL that holds a user name and password. */
function withLoginInHeaders(url: string): { target: URL; headers: Headers } {
  const target = new URL(url);
  const headers = new Headers({ "content-type": "application/json" });
  if (target.username || target.password) {
    const login = decodeURIComponent(`${target.username}:${target.password}`);
    headers.set("authorization", `Basic ${Buffer.from(login).toString("base64")}`);
    target.username = "";
    target.password = "";
  }
  return { target, headers };
}

/** The escape sequence for a desktop notification, in the dialect of the terminal that `env` describes. */
export function terminalNotification(title: string, body: string, env: Record<string, string | undefined>): string {
  const sequence = dialect(plain(title), plain(body), env);
  // tmux passes a wrapped sequence on only where `allow-passthrough` is set; the bell marks the window in any case.
  return env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\\x07` : sequence;
}

function dialect(title: string, body: string, env: Record<string, string | undefined>): string {
  if (env.KITTY_WINDOW_ID) return `\x1b]99;i=wiggum:d=0;${title}\x1b\\\x1b]99;i=wiggum:p=body;${body}\x1b\\`;
  if (env.ITERM_SESSION_ID || env.TERM_PROGRAM === "iTerm.app") return `\x1b]9;${title}: ${body}\x07`;
  return `\x1b]777;notify;${title};${body}\x07`;
}

/** One short line, with nothing that could end the sequence or one of its fields. */
function plain(text: string): string {
  const line = text.replace(/[\p{Cc}\s]+/gu, " ").replaceAll(";", ",");
  return [...line.trim()].slice(0, 200).join("");
}
