// Turns paths and bytes into text that is safe to show: nothing in it can pass for our own structure.

import { ANSWER_PATH } from "../../paths.ts";
import { isSource } from "../../project/file-kinds.ts";
import { decodeAnyEncoding } from "../../text/decode.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";

export const ANSWER = { name: "answer", path: ANSWER_PATH };

const MOST_SPELLED = 100_000;
const UNPRINTABLE = /(?![\t\n]|\r\n|\r$)[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** How the judge knows a path. An unusual one is written as a JSON string. */
export function showPath(path: string): string {
  if (path === ANSWER.path) return ANSWER.name;
  if (path === ANSWER.name) return `./${path}`;
  return spellOut(/[\p{C}\p{Zl}\p{Zp}"]| $|^ /u.test(path) ? JSON.stringify(path) : path);
}

/** Masked, and with control characters spelled out, so that only a newline starts a line. */
export function spellOut(text: string): string {
  const end = endOfSpelling(text);
  const shown = mask(text.slice(0, end)).replace(UNPRINTABLE, (char) =>
    char === "\0" ? "␀" : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return end < text.length ? `${shown}\n${prompt("evidence#control-flood", { count: text.length - end })}` : shown;
}

/** Whether `spellOut` leaves out its end. */
export const isFlooded = (text: string): boolean => endOfSpelling(text) < text.length;

/** Each control character takes six to spell out, and far more memory on the way. */
function endOfSpelling(text: string): number {
  let count = 0;
  for (const { index } of text.length > MOST_SPELLED ? text.matchAll(UNPRINTABLE) : [])
    if (++count > MOST_SPELLED) return index;
  return text.length;
}

/** The text in a file, unless it is truly binary. To git one NUL makes a file binary, which would hide a change. */
export function readableText(path: string, bytes: Buffer): string | undefined {
  if (!bytes.includes(0)) return bytes.toString();
  // Plain text behind a false mark of UTF-16 would be read as nonsense.
  const isWide = /^(fffe|feff)/.test(bytes.toString("hex", 0, 2)) && !/[\t\n -~]{32}/.test(bytes.toString("latin1"));
  const text = isWide ? decodeAnyEncoding(bytes) : bytes.toString();
  if (isSource(path) || text.startsWith("#!")) return text;
  const sample = text.slice(0, 8000).replaceAll("\0", "");
  const readable = sample.replace(/[^\P{Cc}\s]|\ufffd/gu, "");
  return readable.length > sample.length * 0.9 ? text : undefined;
}
