// Makes sure that what was chosen on the baseline is one place in the output. Values that only happen to agree would
// part later, and the first real gain would be unreadable.

import { distinctBy, groupBy } from "../../collections.ts";
import type { Metric } from "../metric.ts";
import { amountsIn, amountsInCell, splitCell } from "./cells.ts";
import { showChoices } from "./choose.ts";
import { isSpeltOut, kindInName } from "./meaning.ts";
import { convert, isMalformed, kindOf, numberIn, unitInName } from "./number.ts";
import type { Found } from "./output.ts";
import { showLine, showLines, Unreadable } from "./unreadable.ts";

/** The repeats that count: of a training log, only the last. */
export function current(repeats: Found[]): Found[] {
  return isLog(repeats) ? repeats.slice(-1) : repeats;
}

export const areSamples = (repeats: Found[]): boolean =>
  repeats.every(({ sampleOf }) => sampleOf && sampleOf === repeats[0]?.sampleOf);

/** The repeats of a `METRIC` name are one by the script's word, and those of a count were reconciled as they were found. */
function isOnePlace(repeats: Found[]): boolean {
  const isDeclared = repeats.every(({ format }) => format === "metric" || format === "count");
  // A pair and a phrase may give one value the same longer name.
  const isOneValue = repeats.every(({ format, line }) => format === "qualified" && line === repeats[0]?.line);
  const agree = new Set(repeats.map(({ reading }) => numberIn(reading))).size === 1;
  return current(repeats).length === 1 || areSamples(repeats) || ((isDeclared || isOneValue) && agree);
}

/** Without the fields that are no use to offer, because they stand in several places. */
export function selectable(found: Found[]): Found[] {
  const fields = [...groupBy(found, ({ format, field }) => `${format} ${field}`).values()];
  return fields.filter(isOnePlace).flatMap(current);
}

/** `repeats` are those of the chosen field. If they are several places, the id must spell out a longer name of one. */
export function narrowToPlace({ id }: Metric, chosen: Found, repeats: Found[], found: Found[]): Found {
  if (repeats.length === 0 || isOnePlace(repeats)) return chosen;
  const lines = new Set(repeats.map(({ line }) => line));
  const isLonger = ({ field, line, format }: Found) =>
    lines.has(line) && format !== "part" && field !== chosen.field && `.${field}.`.includes(`.${chosen.field}.`);
  const longer = distinctBy(selectable(found).filter(isLonger), ({ field }) => field);
  const [named, ...others] = longer.filter((each) => isSpeltOut(each, id));
  if (named && others.length === 0) return named;
  if (longer.length > 0) throw new Unreadable("several", { id, choices: showChoices(longer, id) });
  const first = repeats[0] as Found;
  const differing = repeats.find(({ reading }) => numberIn(reading) !== numberIn(first.reading));
  const shown = showLines([first, differing ?? (repeats[1] as Found)].map(({ line }) => line.text));
  throw new Unreadable(differing ? "conflict" : "several-places", { id, field: chosen.field, lines: shown });
}

/** Of a cell with several numbers, the one of the kind that the metric's unit or name asks for. */
export function narrowToUnit(metric: Metric, found: Found): Found {
  const { id, select } = metric;
  const isAskedFor = select?.toLowerCase().endsWith(found.field.slice(found.field.lastIndexOf(".")));
  const chosen = found.whole && !isAskedFor ? found.whole : found;
  const { reading, format, line } = chosen;
  if (["part", "regex", "wall"].includes(format)) return chosen;
  const kind = kindOf(metric.unit) ?? kindInName(id) ?? kindOf(metric.target?.unit);
  const unit = "value" in reading ? reading.unit : undefined;
  const parts = splitCell(chosen);
  const isOfKind = "value" in reading && (kindOf(unit) ?? "count") === kind;
  const part = isOfKind ? undefined : parts.find(({ field }) => field === `${chosen.field}.${kind}`);
  if (part) return part;
  if (isMalformed(reading) && parts.length > 0)
    throw new Unreadable("several", { id, choices: showChoices(parts, id) });

  const named = metric.unit ? undefined : unitInName(id);
  if (!named || !unit) return chosen;
  const isNamedUnit = (other?: string) => Math.abs((convert(1, other ?? "", named) ?? 0) - 1) < 0.1;
  const hasRival = isOfKind
    ? !isNamedUnit(unit) && amountsInCell(chosen).some((amount) => isNamedUnit(amount.unit))
    : amountsIn(line.text).some((amount) => kindOf(amount.unit) === kind);
  if (hasRival) throw new Unreadable("other-unit", { id, named, unit, line: showLine(line.text) });
  return chosen;
}

/** Each repeat comes at a later epoch or step. A time or a size is of its own step only, so the last is no result. */
function isLog(repeats: Found[]): boolean {
  let lastEpoch = -1;
  let lastStep = -1;
  return repeats.every(({ field, progress, line, reading }) => {
    const [epoch, step] = progress ?? line.progress ?? [-1, -1];
    const isLater = epoch > lastEpoch || (epoch === lastEpoch && step > lastStep);
    lastEpoch = epoch;
    lastStep = step;
    const kind = kindOf("unit" in reading ? reading.unit : undefined) ?? kindInName(field);
    return isLater && !["time", "size", "rate"].includes(kind ?? "");
  });
}
