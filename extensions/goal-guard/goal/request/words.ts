// Splits a command line into words, flags and quoted text. No shell is involved, so nothing expands.
// In a goal that was typed without quotes, each flag may be meant for us, or be part of what the user wants.

import { messageOf, UserError } from "../../errors.ts";
import { nearest, suggest } from "../../text/nearest.ts";
import { parseReference } from "./reference.ts";

export interface Flag {
  description: string;
  /** What its value is called in help. A switch has none. */
  value?: string;
  repeatable?: boolean;
  /** Its value is prose, which needs no quotes: it runs on to the next flag. */
  isProse?: boolean;
  /** What other loops call it. */
  aliases?: string[];
}

type Flags = Record<string, Flag>;

/** The values given for each flag. A switch has the value "true". */
export type Given = Map<string, string[]>;

const CLOSERS: Record<string, string> = { '"': '"”', "'": "'’", "“": '”"', "”": "”", "„": "“”", "‘": "’'" };
/** Phones and word processors turn two hyphens into a dash. */
const FLAG = /^(?:--?|[–—])([a-z][\w-]*)(=|\s+|$)/i;

/** Quotes a word that a shell has already split off. No argument can hold this character, so nothing is guessed. */
export const EXACT = "\0";

/** The line that reads back as just these words. */
export function joinWords(words: string[]): string {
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
function findFlagName(word: string, flags: Flags): string | undefined {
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
    const before = input.charAt(at - 1);
    const char = input.charAt(at);
    const after = input.charAt(at + 1);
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
export function takeFlags(input: string, flags: Flags, given: Given): string {
  let rest = input;
  for (let match = FLAG.exec(rest); match; match = FLAG.exec(rest)) {
    const word = match[1] ?? "";
    const name = findFlagName(word, flags) ?? "";
    const flag = flags[name];
    if (!flag) throw new UserError(`Unknown flag --${word}. ${suggestFlag(word.toLowerCase(), flags)}`);
    if (given.has(name) && flag.value && !flag.repeatable) throw new UserError(`--${name} is given twice. Keep one.`);
    if (!flag.value && match[2] === "=") throw new UserError(`--${name} takes no value. Write it alone.`);
    rest = rest.slice(match[0].length);
    const prose = flag.isProse ? takeProse(rest, flags) : undefined;
    const value = prose ?? (flag.value ? takeValue(rest, `--${name}`, flag.value) : { text: "true", rest });
    given.set(name, [...(given.get(name) ?? []), value.text]);
    rest = value.rest;
  }
  return rest;
}

function suggestFlag(word: string, flags: Flags): string {
  const spellings = Object.entries(flags).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  return suggest(findFlagName(nearest(word, spellings) ?? "", flags) ?? word, Object.keys(flags), "--");
}

/** Nothing where the value is one quoted word, or is missing. */
function takeProse(input: string, flags: Flags): { text: string; rest: string } | undefined {
  const after = takeQuoted(input)?.rest;
  if (!input || startsWithFlag(input) || after === "" || startsWithFlag(after ?? "")) return undefined;
  const end = findFlags(input, flags).find(({ name }) => name)?.at ?? input.length;
  return { text: input.slice(0, end).replaceAll(EXACT, "").trim(), rest: input.slice(end) };
}

function takeValue(input: string, flag: string, kind: string): { text: string; rest: string } {
  if (!/^\S/.test(input) || startsWithFlag(input)) throw new UserError(`${flag} needs a value: ${flag} ${kind}.`);
  if (CLOSERS[input.charAt(0)] && !takeQuoted(input)) {
    throw new UserError(`The quotes after ${flag} do not pair up. Wrap the value in a kind of quote that it lacks.`);
  }
  return takeWord(input);
}

const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** The first three branches skip what is quoted. */
const FLAG_IN_TEXT = /"[^"]*"|`[^`]*`|(?<!\w)'[^']*'|(?<=\s)(?:--?|[–—])([a-z][\w-]*)/gi;
const VALUE = /^(?:=|\s+)(?:"[^"]*"|'[^']*'|“[^“”]*”|\S+)/;
/** A sentence that ends in one of these goes on into the flag: "make it accept --time 5m". */
const LEADS_ON = /\b(?:an?|the|add|accepts?|supports?|handles?|with|of|for|to|like|as|and|or|using|flag|option)$/i;
/** The flags that other loops take after unquoted text. */
const MAY_TRAIL = ["iterations", "time", "cost", "tokens", "budget", "completion-promise"];

interface FoundFlag {
  typed: string;
  /** Our name for it, if it is ours. */
  name?: string;
  at: number;
  /** Where its value ends, or else its name. */
  end: number;
}

export const isUnspaced = (text: string): boolean => UNSPACED_SCRIPT.test(text);

/**
 * The goal's text. Limits at its end go into `given`, with any flags of ours beside them. Text that is more likely a slip
 * than a goal gets a hint, because a run costs money. `endsInCommand`: the last line is a labelled shell command.
 */
export function takeUnquoted(input: string, flags: Flags, given: Given, endsInCommand: boolean): string {
  refuseLikelyMistake(input, given);
  const found = findFlags(input, flags);
  // The flags that end the text, with nothing between them but their values.
  const tail = found.slice(found.findLastIndex(({ end }, at) => input.slice(end, found[at + 1]?.at).trim()) + 1);
  const [first] = tail;
  if (!first) return input;
  const text = input.slice(0, first.at).trimEnd();
  const rest = input.slice(first.at);
  const names = tail.map(({ name }) => name ?? "");
  const setsLimit = tail.some(({ name = "", typed }) => MAY_TRAIL.includes(name) || /^\W+max-/.test(typed));
  if (setsLimit && !endsInCommand && !LEADS_ON.test(text)) {
    try {
      takeFlags(rest, flags, given);
    } catch (error) {
      throw new UserError(`${messageOf(error)} If it is part of the goal, quote it all.`);
    }
    refuseLikelyMistake(text, given);
    return text;
  }
  // Alone, --hidden is more likely a flag of the user's own program, and so is --check in "Guard: prettier --check .".
  if (["", "hidden", ...(endsInCommand ? ["check"] : [])].includes(names.at(-1) ?? "")) return input;
  const fix = `Put flags first, or quote the goal: /goal "…" ${rest}.`;
  throw new UserError(`The text ends in ${rest}. ${fix} If it is part of the goal, quote it all.`);
}

/** The flags that stay in the text, as they were typed. */
export function listStrayFlags(text: string): string[] {
  return [...new Set(findFlags(text, {}).map(({ typed }) => typed))];
}

function findFlags(text: string, flags: Flags): FoundFlag[] {
  return [...text.matchAll(FLAG_IN_TEXT)].flatMap(({ 0: typed, 1: word, index: at }) => {
    if (!word) return [];
    const name = findFlagName(word, flags);
    const mayHaveValue = name === undefined || flags[name]?.value;
    const [value = ""] = (mayHaveValue && VALUE.exec(text.slice(at + typed.length))) || [];
    return { typed, name, at, end: at + typed.length + (/^\s+--/.test(value) ? 0 : value.length) };
  });
}

function refuseLikelyMistake(text: string, given: Given): void {
  if (/^\S+\.(md|json|txt)$/i.test(text)) {
    throw new UserError(`To run that file as the goal: /goal start ${text}. Or say what to do with it.`);
  }
  if (/^\S+$/.test(text) && !isUnspaced(text) && !parseReference(text)) {
    throw new UserError(`"${text}" is not a subcommand; see /goal help. To make it a goal, quote it: /goal "${text}".`);
  }
  if (/\s--hidden-check\b/.test(text)) {
    const fix = 'Put flags first, and quote the command: --hidden-check "npm test".';
    throw new UserError(`The worker would read --hidden-check in this text. ${fix}`);
  }
  const check = given.get("check")?.at(-1);
  if (check && !/\s/.test(check) && /\s["“'][^"“]*\s[^"“]*["”']$/.test(text)) {
    throw new UserError(`--check took only "${check}". Quote the whole command, and the goal: --check "npm test" "…".`);
  }
}
