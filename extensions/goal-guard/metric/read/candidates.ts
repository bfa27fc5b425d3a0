// Runs every format over the output, and gives each value what its surroundings say of it.

import { groupBy } from "../../collections.ts";
import { splitCell } from "./cells.ts";
import { benchmarks } from "./formats/benchmarks.ts";
import { counts } from "./formats/counts.ts";
import { json, jsonByName } from "./formats/json.ts";
import { LEGENDS } from "./formats/legends.ts";
import { du, wc } from "./formats/listing.ts";
import { lone, metricLines, pairs } from "./formats/pairs.ts";
import { phrases } from "./formats/phrases.ts";
import { hasLeader, labelledRows } from "./formats/rows.ts";
import { columns, percentiles, table } from "./formats/tables.ts";
import { isMalformed, isWhole, unitInTitle, withUnit } from "./number.ts";
import type { Format, Found, Line, Output } from "./output.ts";

// The keys of both lists, and the other formats named below, are stored in ledgers, so they never change.

/** The most specific first. A line belongs to the first that finds a value in it. */
const FORMATS: Record<string, Format> = {
  metric: metricLines,
  ...LEGENDS,
  "go-bench": benchmarks,
  du,
  wc,
  json,
  pairs,
  table,
  columns,
  lone,
};

/** These find many numbers that nobody wants, so theirs are read only when they are asked for. */
const LOOSE: Record<string, Format> = { count: counts, phrase: phrases, "json-by-name": jsonByName, percentiles };

/** Only these may leave something in a line for a phrase to find. */
const PARTIAL = ["pairs", "lone"];

export function candidatesIn(output: Output): Found[] {
  const owners = new Map<Line, string>();
  const claims = Object.entries(FORMATS).flatMap(([format, find]) => {
    const candidates = find(output).filter(({ line }) => !owners.has(line));
    // `Total:  29  46  11` is no pair, and may be a row.
    for (const { line, reading } of candidates)
      if (format !== "pairs" || !isMalformed(reading)) owners.set(line, format);
    return candidates.map((candidate): Found => ({ format, ...candidate }));
  });
  const firm = claims.filter(({ format, line }) => (owners.get(line) ?? format) === format);
  const lines = output.lines.filter((line) => !owners.has(line) || PARTIAL.includes(owners.get(line) ?? ""));
  const loose = Object.entries(LOOSE).flatMap(([format, find]) =>
    find(format === "phrase" ? { ...output, lines } : output).map((found) => ({ format, loose: true, ...found })),
  );
  const isGrouped = /(?<![\d.,])\d{1,3},\d{3}[.,]\d/.test(output.text);
  const rows = labelledRows(output).map((row): Found => ({ format: "row", loose: !hasLeader(row.line), ...row }));
  const found = [...[...firm, ...loose].map(supersedeIfDotted), ...rows].map((each) =>
    withHeadingUnit(withCommaSettled(each, isGrouped)),
  );
  const named = [...found, ...namesakesApart(found)];
  return [...named, ...named.filter(({ superseded }) => !superseded).flatMap(splitCell)];
}

/** In `requests.....: 20`, a pair's or a phrase's name holds the dots, and the row's does not. */
function supersedeIfDotted(found: Found): Found {
  return ["pairs", "phrase"].includes(found.format) && hasLeader(found.line) ? { ...found, superseded: true } : found;
}

/** `1,234` is in thousands if it counts whole things, or if its neighbours show how this tool writes numbers. */
function withCommaSettled(found: Found, isGrouped: boolean): Found {
  const { reading, format, line } = found;
  if (!("flaw" in reading) || !reading.inThousands) return found;
  const hasPoint = ["phrase", "table", "columns"].includes(format) && /\d\.\d/.test(line.text);
  const noun = reading.inThousands.unit ?? found.field.split(/[ _.]/).at(-1);
  const isSettled = isGrouped || hasPoint || format === "count" || isWhole(noun);
  return isSettled ? { ...found, reading: reading.inThousands } : found;
}

/** Under `Latency (ms):`, `avg: 0.5` is in ms. */
function withHeadingUnit(found: Found): Found {
  const { heading } = found.line;
  if (!heading || !["pairs", "phrase", "row"].includes(found.format)) return found;
  return { ...found, reading: withUnit(found.reading, unitInTitle(heading)) };
}

/** Values that share a name get a longer one too, by their heading or their remark: `Reads.avg` and `Writes.avg`. */
function namesakesApart(found: Found[]): Found[] {
  const named = found.filter(({ format }) => format === "pairs" || format === "phrase");
  return [...groupBy(named, ({ format, field }) => `${format} ${field}`).values()].flatMap((namesakes) => {
    const apart = namesakes.map((each) => {
      const field = [each.line.heading, each.field, each.remark].filter(Boolean).join(".");
      return { ...each, format: "qualified", loose: true, field };
    });
    return new Set(apart.map(({ field }) => field)).size > 1 ? apart : [];
  });
}
