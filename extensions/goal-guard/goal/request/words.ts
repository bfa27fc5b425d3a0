// Splits a command line into words, flags and quoted text. No shell is involved, so nothing expands.

import { UserError } from "../../errors.ts";
import { nearest, suggest } from "../../text/nearest.ts";

export interface Flag {
  description: string;
  /** What its value is called in help. A switch has none. */
  value?: string;
  repeatable?: boolean;
  /** What other loops call it. */
  aliases?: string[];
}

/** The values given for each flag. A switch has the value "true". */
export type Given = Map<string, string[]>;

const CLOSERS: Record<string, string> = { '"': '"”', "'": "'’", "“": '”"', "”": "”", "„": "“”", "‘": "’'" };
/** Phones and word processors turn two hyphens into a dash. */
const FLAG = /^(?:--?|[–—])([a-z][\w-]*)(=|\s+|$)/i;

/** Quotes a word that a shell has already split off. No argument can hold this character, so nothing is guessed. */
export const EXACT = "\0";

/** The line that reads back as just these words. */
export function lineOf(words: string[]): string {
  const quoted = (word: string): string => {
    const [flag = "", , end] = FLAG.exec(word) ?? [];
    if (end === "") return word;
    return end === "=" ? `${flag}${EXACT}${word.slice(flag.length)}${EXACT}` : `${EXACT}${word}${EXACT}`;
  };
  return words.map(quoted).join(" ");
}

export function startsWithFlag(input: string): boolean {
  return FLAG.test(input);
}

/** The name in `flags` of the flag that was typed as `word`. */
export function flagNamed(word: string, flags: Record<string, Flag>): string | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");
  return Object.keys(flags).find((name) => [name, ...(flags[name]?.aliases ?? [])].map(bare).includes(bare(word)));
}

/** The text inside the quotes that open the input, and what follows. Inner quotes and apostrophes are kept. */
export function takeQuoted(input: string): { text: string; rest: string } | undefined {
  const opener = input.charAt(0);
  const end = opener === EXACT ? input.indexOf(EXACT, 1) : -1;
  if (end > 0) return { text: input.slice(1, end), rest: input.slice(end + 1).trimStart() };
  const closers = CLOSERS[opener];
  if (!closers) return undefined;
  let depth = 1;
  for (let at = 1; at < input.length; at++) {
    const [before, char, after] = [input.charAt(at - 1), input.charAt(at), input.charAt(at + 1)];
    const escaped = before === "\\" && after !== "";
    const apostrophe = /['’]/.test(char) && /\p{L}/u.test(before) && /\p{L}/u.test(after);
    if (escaped || apostrophe) continue;
    const opens = at === 1 || /[\s([{=:,]/.test(before) || (depth === 1 && /[\p{L}\d]/u.test(after));
    if (char === opener && /\S/.test(after) && opens) depth++;
    else if (closers.includes(char) && --depth === 0) {
      return /\S/.test(after) ? undefined : { text: input.slice(1, at), rest: input.slice(at + 1).trimStart() };
    }
  }
  return undefined;
}

/** The next word, or the next quoted run of words. */
export function takeWord(input: string): { text: string; rest: string } {
  const quoted = takeQuoted(input);
  if (quoted) return input.startsWith('"') ? { ...quoted, text: quoted.text.replaceAll('\\"', '"') } : quoted;
  const [text = ""] = input.split(/\s/, 1);
  return { text, rest: input.slice(text.length).trimStart() };
}

/** Moves the flags that open the input into `given`, and returns what follows them. */
export function takeFlags(input: string, flags: Record<string, Flag>, given: Given): string {
  let rest = input;
  for (let match = FLAG.exec(rest); match; match = FLAG.exec(rest)) {
    const word = match[1] ?? "";
    const name = flagNamed(word, flags) ?? "";
    const flag = flags[name];
    if (!flag) throw new UserError(`Unknown flag --${word}. ${suggestFlag(word.toLowerCase(), flags)}`);
    if (given.has(name) && flag.value && !flag.repeatable) throw new UserError(`--${name} is given twice. Keep one.`);
    if (!flag.value && match[2] === "=") throw new UserError(`--${name} takes no value. Write it alone.`);
    rest = rest.slice(match[0].length);
    const value = flag.value ? takeValue(rest, `--${name}`, flag.value) : { text: "true", rest };
    given.set(name, [...(given.get(name) ?? []), value.text]);
    rest = value.rest;
  }
  return rest;
}

function suggestFlag(word: string, flags: Record<string, Flag>): string {
  const spellings = Object.entries(flags).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  return suggest(flagNamed(nearest(word, spellings) ?? "", flags) ?? word, Object.keys(flags), "--");
}

function takeValue(input: string, flag: string, kind: string): { text: string; rest: string } {
  if (!/^\S/.test(input) || startsWithFlag(input)) throw new UserError(`${flag} needs a value: ${flag} ${kind}.`);
  if (CLOSERS[input.charAt(0)] && !takeQuoted(input)) {
    throw new UserError(`The quotes after ${flag} do not pair up. Wrap the value in a kind of quote that it lacks.`);
  }
  return takeWord(input);
}
