// A command's output as a terminal would have left it (no colours, no lines that were drawn over, no progress bars),
// and the shape of the values that are found in it.

import type { Reading } from "./number.ts";

export interface Output {
  /** The command, which tells what the bare counts of `wc` and `du` mean. */
  command: string;
  text: string;
  /** Without blank lines and those too long to be a report of a number. */
  lines: Line[];
  /** The middle of it was dropped. */
  cut: boolean;
}

export interface Line {
  /** Trimmed. */
  text: string;
  /** How much was trimmed in front. */
  indent: number;
  /** Where it starts in the output's text. */
  offset: number;
  /** The line of words that it is indented under, such as `Latency (ms):`. */
  heading?: string;
  /** How far a training log has come: the epoch, and the step. */
  progress?: [epoch: number, step: number];
}

const MAX_LINE = 2000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are made of them
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z0-9])|\uFEFF/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are made of them
const BACK_TO_LINE_START = /\x1b\[[01]?G/g;
const NPM_BANNER = /^(?:> |npm (?:warn|notice) )/i;
const PROGRESS_BAR = /^[\u2801-\u28FF]|[█▓░]{2}|\d%\||\[[=#]{2}[=#>. -]*\]/;
const HEADING = /^\p{L}[^\d:=]{0,80}:?$/u;
const EPOCH = /\bepoch\b['"]?[ :=[]{0,4}(\d+)/i;
/** `step 40`, or the `[40]` with which boosting libraries start a round. */
const STEP = /(?:(?<!\/)\b(?:step|iter|iteration)\b['"]?[ :=[]{0,4}|^\[(?=\d+\]\t))(\d+)/i;

export function outputOf(command: string, raw: string, cut = false): Output {
  const shown = raw
    .replace(BACK_TO_LINE_START, "\r")
    .replace(ESCAPES, "")
    .split("\n")
    .map((line) => line.split("\r").findLast((drawn) => drawn.trim()) ?? "")
    .filter((line) => !NPM_BANNER.test(line) && (/^\s*(?:["{]|METRIC)/.test(line) || !PROGRESS_BAR.test(line)));
  return { command, text: shown.join("\n"), lines: describeLines(shown), cut };
}

/** For a value that stands on no one line of the output. */
export const lineOf = (text: string): Line => ({ text, indent: 0, offset: 0 });

function describeLines(shown: string[]): Line[] {
  const headings: Line[] = [];
  let progress: Line["progress"];
  let next = 0;
  return shown.flatMap((whole) => {
    const text = whole.trim();
    const offset = next;
    next += whole.length + 1;
    if (!text) headings.length = 0;
    if (!text || text.length > MAX_LINE) return [];
    const indent = whole.indexOf(text);
    while ((headings.at(-1)?.indent ?? -1) >= indent) headings.pop();
    const [epoch, step] = [EPOCH, STEP].map((counter) => counter.exec(text)?.[1]);
    if (epoch || step) progress = [Number(epoch ?? progress?.[0] ?? 0), Number(step ?? 0)];
    const line = { text, indent, offset, heading: headings.at(-1)?.text.replace(/:$/, ""), progress };
    if (HEADING.test(text)) headings.push(line);
    return [line];
  });
}

/** One value in the output. */
export interface Candidate {
  /** Its name, the same in every run. Dots set the parts of a path apart. */
  field: string;
  reading: Reading;
  line: Line;
  /** The text that it was read from, where that may hold more numbers. */
  cell?: string;
  /** What the tool is run for, and so what is read unless something else is asked for. */
  headline?: boolean;
  /** Other lower-case words for it, any of which in a metric's id asks for it. */
  aliases?: string[];
  /** Repeats of the field that agree in this are samples of one benchmark. */
  sampleOf?: string;
  /** Where its line does not say so itself. */
  progress?: Line["progress"];
  /** Sets it apart from others of the same name, where the line's heading does not. */
  remark?: string;
}

export interface Found extends Candidate {
  format: string;
  /** It was picked out of a sentence, or is a second name for a value. It is read only when it is asked for. */
  loose?: boolean;
  /** The value has a name that lasts better. No baseline chooses this one, but a ledger may hold it. */
  superseded?: boolean;
  /** The cell of several numbers that this is one of. */
  whole?: Found;
}

/**
 * One way to lay numbers out, whichever tool uses it. It lists every value that the output holds in this format, flawed
 * and repeated ones too, in linear time. To add one, write a file in formats/ and list it in candidates.ts.
 */
export type Format = (output: Output) => Candidate[];
