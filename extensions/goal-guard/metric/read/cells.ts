// A cell that holds several numbers, such as `20  2.5/s` or `12 ms (40 MB)`. Each is named by its kind, as
// `requests.rate`, because a tool may change its unit from run to run.

import { isKnownUnit, isMalformed, kindOf, parseNumber, type Value } from "./number.ts";
import type { Found } from "./output.ts";

const AMOUNT = /(?<![^\s(])(?<!(?:±|\+\/?-) ?)([+-]?\d[^\s()]*?)(?: ([\p{L}%/]+))?(?=,?(?:[\s)]|$))/gu;
/** Brackets that hold more than one amount are a remark, and no part of the value. */
const REMARK = /\((?!\d[^\s()]*(?: [\p{L}%/]+)?\))[^()]*\)/gu;
/** `1 234 B/s` may be one number. */
const SPACED_DIGITS = /(?<![\d.])\d{1,3}\s\d{3}(?!\d)/;
const MAX_CELL = 120;

/** Each number that stands by itself in the text, with its unit. */
export function amountsIn(text: string): Value[] {
  return [...text.matchAll(AMOUNT)].flatMap(({ 1: number = "", 2: word = "" }) => {
    const reading = parseNumber(isKnownUnit(word) ? `${number} ${word}` : number);
    return reading && "value" in reading ? [reading] : [];
  });
}

/** Empty unless the cell holds several numbers. */
export function amountsInCell({ cell = "", reading }: Found): Value[] {
  const isOneNumber = !/\s/.test(cell) || SPACED_DIGITS.test(cell) || ("flaw" in reading && !isMalformed(reading));
  const amounts = isOneNumber || cell.length > MAX_CELL ? [] : amountsIn(cell.replace(REMARK, ""));
  return amounts.length > 1 ? amounts : [];
}

/** The numbers of a cell that are the only ones of their kind in it. */
export function splitCell(found: Found): Found[] {
  const amounts = amountsInCell(found);
  const kinds = amounts.map(({ unit }) => kindOf(unit) ?? "count");
  return amounts.flatMap((reading, at) => {
    const isAlone = kinds.filter((kind) => kind === kinds[at]).length === 1;
    const field = `${found.field}.${kinds[at]}`;
    return isAlone ? [{ format: "part", loose: true, field, line: found.line, reading, whole: found }] : [];
  });
}
