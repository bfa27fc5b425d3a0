// Puts text into a prompt, Markdown, a shell or a spreadsheet so that it is never read as an instruction, markup or a formula.

import { printable } from "./format.ts";

/** Wraps text in a tag that the text cannot close. */
export function asData(text: string): string {
  const taken = new Set(Array.from(text.matchAll(/<\/\s*(data(-\d+)?)/gi), (match) => match[1]?.toLowerCase()));
  let tag = "data";
  for (let n = 1; taken.has(tag); n++) tag = `data-${n}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

/** The text without what `asData` has wrapped: other people's words, which name no check and no file. */
export const withoutData = (text: string): string =>
  text.replace(/^<(data(?:-\d+)?)>\n[\s\S]*?(?:^<\/\1>$|(?![\s\S]))/gm, "");

/** An inline code span, for one line of text. */
export function code(text: string): string {
  if (!text) return "";
  const ticks = chooseBackticks(text, 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``;
}

export function fenced(text: string): string {
  const ticks = chooseBackticks(text, 3);
  return `${ticks}\n${printable(text).replace(/\n$/, "")}\n${ticks}`;
}

function chooseBackticks(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

/** A spreadsheet takes text that begins with `=`, `+`, `-` or `@` for a formula, and `"` for the start of a quote. */
export function asTsv(rows: unknown[][]): string {
  const cell = (value: unknown): string => {
    if (typeof value === "number") return String(value);
    const text = printable([value ?? []].flat().join(", ")).replace(/\s+/g, " ");
    return text.trim().replace(/^(?=[=+\-@"＝＋－＠])/, "'");
  };
  return rows.map((row) => row.map(cell).join("\t")).join("\n");
}

/** One word for a POSIX shell, whatever it holds. */
export const shellWord = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
