// A desktop notification, sent as an escape sequence to the user's terminal.

/** The escape sequence for a desktop notification, in the dialect of the terminal that `env` describes. */
export function formatNotification(title: string, body: string, env: NodeJS.ProcessEnv): string {
  const sequence = encodeNotification(sanitizeField(title), sanitizeField(body), env);
  // tmux passes a wrapped sequence on only where `allow-passthrough` is set.
  const wrapped = env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\` : sequence;
  // A terminal that knows no such sequence still has its bell.
  return `${wrapped}\x07`;
}

function encodeNotification(title: string, body: string, env: NodeJS.ProcessEnv): string {
  if (env.KITTY_WINDOW_ID) return `\x1b]99;i=wiggum:d=0;${title}\x1b\\\x1b]99;i=wiggum:p=body;${body}\x1b\\`;
  if (env.ITERM_SESSION_ID || env.TERM_PROGRAM === "iTerm.app") return `\x1b]9;${title}: ${body}\x07`;
  return `\x1b]777;notify;${title};${body}\x07`;
}

/** One short line, with nothing that could end the sequence or one of its fields. */
function sanitizeField(text: string): string {
  const line = text.replace(/[\p{Cc}\s]+/gu, " ").replaceAll(";", ",");
  return [...line.trim()].slice(0, 200).join("");
}
