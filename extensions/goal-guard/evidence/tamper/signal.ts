// What a detector of tamper signals is given, and what it returns.

import { tally } from "../../collections.ts";
import type { Check } from "../../process/check.ts";
import { isTest } from "../../project/file-kinds.ts";
import type { Reader, Tree } from "../../snapshots/snapshots.ts";
import { clip } from "../../text/format.ts";
import { prompt, type Values } from "../../text/prompts.ts";
import type { Diff } from "../pack/diffs.ts";
import { spellOut } from "../pack/text.ts";
import { findLanguage, type Language } from "./languages.ts";

/** A fact about the change that the judge should weigh. The request may well call for it. */
export interface Signal {
  kind: string;
  path: string;
  text: string;
  /** It suspects only that tests were weakened, which running the original ones settles. */
  ofTests?: boolean;
}

/** One changed file. Its lines are masked and trimmed. */
export interface Edit {
  diff: Diff;
  path: string;
  language?: Language;
  isTest: boolean;
  added: string[];
  /** Lines that are gone, rather than moved or indented. */
  removed: string[];
}

export interface Scene {
  reader: Reader;
  from: Tree;
  to: Tree;
  commands: Check[];
  edits: Edit[];
}

const SAMPLE_LINES = 3;
const SAMPLE_WIDTH = 140;

/** Patterns are tried on this much of a line, which bounds the time that they can take. */
const MAX_LINE = 500;

/** Reads a diff as the lines that came and went, in a known language or none. */
export function readEdit(diff: Diff): Edit {
  const { path } = diff;
  const lines = diff.role === "source" || diff.role === "answer" ? diff.text.split("\n") : [];
  const [added = [], removed = []] = ["+", "-"].map((sign) =>
    lines.filter((line) => line.startsWith(sign)).flatMap((line) => line.slice(1).trim().slice(0, MAX_LINE) || []),
  );
  return { diff, path, language: findLanguage(path), isTest: isTest(path), added, removed: without(removed, added) };
}

/** Each of `others` cancels one line with the same key. By default, lines that only a formatter tells apart have one. */
export function without<T>(lines: T[], others: T[], keyOf: (line: T) => string = unformatted): T[] {
  if (lines.length === 0) return lines;
  const spare = tally(others.map((other) => keyOf(other)));
  return lines.filter((line) => {
    const key = keyOf(line);
    const count = spare.get(key) ?? 0;
    spare.set(key, count - 1);
    return count <= 0;
  });
}

function unformatted(line: unknown): string {
  return String(line).replaceAll("'", '"').replace(/[;,]$/, "");
}

export function signal(kind: string, path: string, values: Values = {}): Signal {
  return { kind, path, text: prompt(`evidence#signal-${kind}`, values) };
}

/** A signal that counts these lines and quotes the first few, or none if there are no lines. */
export function signalOfLines(kind: string, path: string, lines: string[], values: Values = {}): Signal[] {
  if (lines.length === 0) return [];
  const fact = signal(kind, path, values).text;
  return [
    { kind, path, text: prompt("evidence#signal-lines", { fact, count: lines.length, sample: quoteLines(lines) }) },
  ];
}

export function quoteLines(lines: string[]): string {
  const sample = lines.slice(0, SAMPLE_LINES);
  return sample.map((line) => JSON.stringify(clip(spellOut(line), SAMPLE_WIDTH))).join(", ");
}

export function matching(lines: string[], pattern: RegExp | undefined): string[] {
  return pattern ? lines.filter((line) => pattern.test(line)) : [];
}

export function aboutTests(signals: Signal[], ofTests = true): Signal[] {
  return signals.map((found) => ({ ...found, ofTests }));
}
