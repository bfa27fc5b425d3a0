// Numbers in running text, named by the words around them: `built in 3.2s`, `out/app.js 1.2mb`, `val loss 0.31`.

import { DIGITS, isKnownUnit, kindOf, parseNumber, type Reading } from "../number.ts";
import type { Candidate, Line, Output } from "../output.ts";

const CLAUSE_END = /[,;] |[|│()[\]]| - /;
const NUMBER = new RegExp(String.raw`^(${DIGITS})([\p{L}%/]*)[.!]?$`, "u");
/** A mark such as `7.5/10`. */
const OUT_OF = /^(-?\d+\.\d+)\/10{1,2}$/;
const SPREAD = /^(?:±|\+\/?-)/;
const LINKS = /^(?:in|x|at|of|is|was|to|and|took|[^\p{L}\p{N}]+)$/u;
/** Bundlers put one in a file's name, and it changes with every build. */
const CONTENT_HASH = /[-.](?=[\w-]{0,7}[A-Z\d])(?:[\w-]{8}|[\da-f]{9,20})(?=\.(?:[cm]?js|css)\b)/;
const MALFORMED: Reading = { flaw: "malformed" };
const MAX_WORDS = 6;

interface Amount {
  reading: Reading;
  before: string[];
  after: string[];
}

export function phrases({ lines }: Output): Candidate[] {
  return lines.filter(({ text }) => /\d/.test(text) && !/^[[{\s]*"/.test(text)).flatMap(phrasesIn);
}

function phrasesIn(line: Line): Candidate[] {
  const text = line.text.replace(CONTENT_HASH, "");
  // A row of a list is named by its first cell, even if that is a number: `99%  154 ms`, or `99% in 154 ms`.
  const [, row, rest = text] = /^([\d.]+%|\S*[./]\p{L}\S*)(?: {2,}|(?<=\d%) in )(\d.*)$/u.exec(text) ?? [];
  return rest.split(CLAUSE_END).flatMap((clause) =>
    amountsIn(clause).flatMap(({ reading, before, after }) => {
      const unit = "flaw" in reading ? reading.inThousands?.unit : reading.unit;
      // A whole number with a word after it counts things.
      if (!unit && after.length > 0 && !row && !isNameValue(clause) && !/\d\.\d/.test(clause)) return [];
      const name = after[0] === "per" ? after.slice(0, 2) : before.length > 0 ? before : unit ? after.slice(0, 1) : [];
      const field = [row, nameOf(name)].filter(Boolean).join(".") || (kindOf(unit) === "rate" && unit);
      return field ? [{ field, line, reading }] : [];
    }),
  );
}

function amountsIn(clause: string): Amount[] {
  const tokens = clause.split(/\s+/).filter(Boolean);
  const gaps = clause.trim().match(/\s+/g) ?? [];
  const amounts: Amount[] = [];
  let words: string[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const start = at;
    const token = tokens[at] ?? "";
    const [, digits = OUT_OF.exec(token)?.[1], attached = ""] = NUMBER.exec(token) ?? [];
    const next = tokens[at + 1]?.replace(/[.!]$/, "") ?? "";
    if (digits === undefined || (attached && !isKnownUnit(attached))) {
      words.push(token);
      continue;
    }
    const unit = attached || (isKnownUnit(next) ? next : "");
    if (unit && !attached) at++;
    // It may be the tail of `1 234 567` or of `1 min 30 s`.
    const head = amounts.at(-1);
    const isAdjacent = words.length === 0 && gaps[start - 1]?.length === 1;
    const isTail = head && isAdjacent && /(?:\d|m|min|h)$/.test(tokens[start - 1] ?? "");
    const reading = isTail ? MALFORMED : parseNumber(`${digits} ${unit}`);
    const before = words;
    if (isTail) head.reading = MALFORMED;
    words = [];
    if (reading && !SPREAD.test(before.at(-1) ?? "")) amounts.push({ reading, before, after: words });
  }
  return amounts;
}

/** `step 100 loss 2`, rather than `100 steps`. */
const isNameValue = (clause: string): boolean => /^\s*\p{L}.*\s[-\d.]+\s*$/u.test(clause);

/** The nearest words, back to a tag or a number, without the links at either end. */
function nameOf(words: string[]): string {
  const tag = words.slice(0, -1).findLastIndex((word) => /^\W*\d[^\p{L}]*$/u.test(word));
  const own = words.slice(tag + 1);
  const first = own.findIndex((word) => !LINKS.test(word));
  const last = own.findLastIndex((word) => !LINKS.test(word));
  const name = first < 0 ? own.filter((word) => word === "took") : own.slice(first, last + 1);
  return name.slice(-MAX_WORDS).join(" ").replace(/[:=]$/, "");
}
