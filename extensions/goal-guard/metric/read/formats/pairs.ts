// `METRIC name=value`, plain `name: value` or `name=value`, and a number alone. A line may hold several pairs.

import { expectNumber, isKnownUnit, kindOf, parseNumber } from "../number.ts";
import type { Candidate, Output } from "../output.ts";

const METRIC = /^METRIC[\s:]+/;
/** The last word of a name, and the sign after it. */
const NAME = /(?<![^\s,;|{])([\p{L}\p{N}_('][^\s:=,;|{"]*) ?[:=]/gu;
/** `7.5 kB gzipped` */
const WITH_WORDS = /^([\d.,]+ ?([\p{L}/]+)) (\p{L}[\p{L} ,]*)$/u;
const EARLIER_WORD = /^(?=.*\p{L})[\p{L}\p{N}_(][^:=[\]]*$/u;

export function metricLines({ lines }: Output): Candidate[] {
  return lines.flatMap((line) => {
    const declared = METRIC.test(line.text) ? pairsIn(line.text.replace(METRIC, "")) : [];
    return declared.map(([field, value]) => ({ field, line, reading: expectNumber(value), cell: value }));
  });
}

export function pairs({ lines }: Output): Candidate[] {
  const isJson = (line: string) => /^[[{\s]*"/.test(line);
  return lines.flatMap((line) =>
    (isJson(line.text) ? [] : pairsIn(line.text)).flatMap(([field, value]) => {
      const [, amount = "", unit = "", words] = WITH_WORDS.exec(value) ?? [];
      const reading = parseNumber(kindOf(unit) && isKnownUnit(unit) ? amount : value);
      return reading ? [{ field, line, reading, cell: value, remark: / \((\D+)\)$/.exec(value)?.[1] ?? words }] : [];
    }),
  );
}

function pairsIn(line: string): [name: string, value: string][] {
  const clauses = line.replace(/\s+/g, " ").split(/(?:, |[;|] ?)(?=[\p{L}'][^:=,;|]*[:=])/u);
  return clauses.flatMap((clause) => {
    const names = [...clause.matchAll(NAME)].filter(([, word = ""]) => /^(?!\d+-\d).*\p{L}/u.test(word));
    return names.map(({ 0: whole, 1: word = "", index }, nth): [string, string] => {
      const words = nth === 0 ? [...wordsBefore(clause.slice(0, index)), word] : [word];
      const value = clause.slice(index + whole.length, names[nth + 1]?.index).trim();
      return [words.join(" ").replaceAll("'", ""), value.replace(/ ?[,;|}.]$| -$/, "")];
    });
  });
}

/** A name reaches back as far as words do, which leaves out a timestamp, a step's number or a log tag. */
function wordsBefore(text: string): string[] {
  const words = text.split(" ").filter(Boolean);
  return words.slice(words.findLastIndex((word) => !EARLIER_WORD.test(word)) + 1);
}

/** A line that holds a number and nothing else. */
export function lone({ lines }: Output): Candidate[] {
  return lines.flatMap((line) => {
    const reading = parseNumber(line.text);
    if (!reading) return [];
    // Among other lines, `3 warnings` and `2 files were skipped` only start with a number.
    const isChatter = "flaw" in reading ? reading.flaw === "malformed" : reading.unit && !isKnownUnit(reading.unit);
    return lines.length === 1 || !isChatter ? [{ field: "number", line, reading }] : [];
  });
}
