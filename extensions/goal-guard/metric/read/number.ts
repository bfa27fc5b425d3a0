// Numbers and their units: reading one from text, and converting it. The whole text must fit, or the reading says why
// it is no number. A unit that is not listed is a kind of its own, and converts only to itself.

import type { Quantity } from "../metric.ts";
import { Unreadable } from "./unreadable.ts";

/** Each is also a section of prompts/reader.md. */
type Flaw = "comma" | "range" | "ratio" | "hex" | "not-finite" | "malformed" | "partial" | "no-files" | "sums";

export interface Value extends Quantity {
  /** The unit stood in a header or beside the number, rather than after it. */
  implied?: boolean;
}

/** `inThousands` is what `1,234` is worth if its comma turns out to group digits. */
export type Reading = Value | { flaw: Flaw; inThousands?: Value };

const MAX_LENGTH = 120;
export const DIGITS = String.raw`[+-]?\.?\d(?:[\d.,_]*\d)?(?:[eE][+-]?\d+)?`;
const UNIT = String.raw`%|\p{L}+(?:/\p{L}+)*`;
const AMOUNT = `(${DIGITS}) ?(${UNIT})?`;
const QUANTITY = new RegExp(String.raw`^${AMOUNT}(?: ?(?:±|\+/?-) ?${AMOUNT})?$`, "u");
/** `48.1 [ms]`, and `15.8 [Kbytes/sec] received`. */
const UNIT_IN_BRACKETS = /(?<=\d) \[([\p{L}#/]+)\](?: \p{L}+)?$/u;
/** `2.5/s` does not say what it counts. */
const BARE_RATE = /(?<=\d) ?(?=\/(?:s|sec|min)$)/;
const DURATION = /^(?=.*\d[hm] ?\d)(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+(?:[.,]\d+)?)s)?$/;

const FLAWS: [Flaw, RegExp][] = [
  ["not-finite", /^[+-]?(?:nan|n\/a|inf|infinity|∞|null|none|nil|undefined)(?: ?(?:%|\p{L}{0,2}s|[kmg]i?b))?$/iu],
  ["hex", /^[+-]?(?:0x[\da-f]+|(?!\d+(?:e\d+|b)?$)\d[\da-f]+)$/i],
  ["range", new RegExp(String.raw`^${AMOUNT} ?(?:[-–—…~]|\.{2,3}|to) ?${AMOUNT}$`, "u")],
  ["ratio", new RegExp(`^${AMOUNT} ?(?:[/:]|of|out of) ?${AMOUNT}$`, "u")],
];

/** Each way to write digits: its shape, the mark that groups them, and the decimal mark. The first that fits is used. */
const NOTATIONS: [RegExp, string, string][] = [
  [/^(?:\d+(?:_\d+)*)?(?:\.\d+)?$/, "_", "."],
  [/^[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$/, ",", "."],
  [/^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$/, ".", ","],
];

/** Undefined for words that do not even look like a number. A remark in brackets may follow the value. */
export function parseNumber(written: string): Reading | undefined {
  const plain = (written.split(/\s\(/, 1)[0] ?? "").replace(/\s+/g, " ").replaceAll("−", "-").trim();
  const text = plain
    .replace(UNIT_IN_BRACKETS, (_, unit: string) => ` ${unit.replace("#", "ops")}`)
    .replace(BARE_RATE, " ops");
  const reading = text.length > MAX_LENGTH ? undefined : (flawIn(text) ?? parseDuration(text) ?? parseQuantity(text));
  return reading ?? (/^[<>~≈]? ?[+-]?\.?\d/.test(text) ? { flaw: "malformed" } : undefined);
}

/** For a place where a number must stand. `unit` is what the tool means when it prints none. */
export function expectNumber(text: string, unit?: string): Reading {
  const reading = parseNumber(text) ?? { flaw: "malformed" };
  return "flaw" in reading || reading.unit ? reading : { ...reading, unit };
}

export const numberIn = (reading: Reading): number | undefined => ("value" in reading ? reading.value : undefined);

/** It only starts like a number. */
export const isMalformed = (reading: Reading): boolean => "flaw" in reading && reading.flaw === "malformed";

/** Gives a bare number the unit that its surroundings state. */
export function withUnit(reading: Reading, unit: string | undefined): Reading {
  if (!unit) return reading;
  if ("flaw" in reading) return { ...reading, inThousands: reading.inThousands && { unit, ...reading.inThousands } };
  return reading.unit ? reading : { ...reading, unit, implied: true };
}

/** Hours, minutes and seconds, or the last of them, as seconds. A comma here can only be a decimal mark. */
export function clockTime(parts: string[]): Quantity {
  const seconds = parts.reduce((sum, part) => sum * 60 + Number(part.replace(",", ".")), 0);
  return { value: Number(seconds.toPrecision(15)), unit: "s" };
}

function flawIn(text: string): Reading | undefined {
  if (/^[+-]?[\d.]+e-\d+\D*$/i.test(text)) return undefined;
  const flaw = FLAWS.find(([, shape]) => shape.test(text))?.[0];
  return flaw && { flaw };
}

function parseDuration(text: string): Reading | undefined {
  const [fits, hours = "0", minutes = "0", seconds = "0"] = DURATION.exec(text) ?? [];
  return fits ? clockTime([hours, minutes, seconds]) : undefined;
}

function parseQuantity(text: string): Reading | undefined {
  const [, digits, ownUnit, , spreadUnit] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const [, sign = "", mantissa = "", exponent = ""] = /^([+-]?)([^eE]*)(.*)$/.exec(digits) ?? [];
  const [, group, point] = NOTATIONS.find(([shape]) => shape.test(mantissa)) ?? [];
  if (!group || !point) return undefined;
  const value = Number(sign + mantissa.replaceAll(group, "").replace(point, ".") + exponent);
  if (!Number.isFinite(value)) return { flaw: "not-finite" };
  // In `12.3 ± 0.4 ms` the unit belongs to both numbers; in `12.3 ± 2%` it belongs to the spread alone.
  const unit = ownUnit ?? (spreadUnit === "%" ? undefined : spreadUnit);
  const read = { value, ...(unit && { unit }) };
  return /^[1-9]\d{0,2},\d{3}$/.test(mantissa) ? { flaw: "comma", inThousands: read } : read;
}

interface Scale {
  kind: string;
  factor: number;
}

const KINDS: Record<string, Record<string, number>> = {
  time: {
    ps: 1e-3,
    "ns nsec nanosecond": 1,
    "us µs μs usec microsecond": 1e3,
    "ms msec millis millisecond": 1e6,
    "s sec second": 1e9,
    "m min minute": 60e9,
    "h hr hour": 3600e9,
  },
  size: {
    "b byte": 1,
    "kb kilobyte": 1e3,
    "mb megabyte": 1e6,
    "gb gigabyte": 1e9,
    tb: 1e12,
    "kib kbyte": 2 ** 10,
    "mib mbyte": 2 ** 20,
    gib: 2 ** 30,
    tib: 2 ** 40,
  },
  share: { "% percent pct": 1 },
  count: { "k K": 1e3, M: 1e6, G: 1e9 },
  '"op"': { "op ops req reqs": 1, "kop kops": 1e3, "mop mops": 1e6 },
};

const SCALES = new Map<string, Scale>(
  Object.entries(KINDS).flatMap(([kind, units]) =>
    Object.entries(units).flatMap(([names, factor]) => names.split(" ").map((name) => [name, { kind, factor }])),
  ),
);

const UNIT_AT_END = /(?:^|[ _(-])(?<!per.)(ns|us|ms|seconds|bytes|[kmg]i?b|pct|percent|(?<!(?:s|req).)(?:s|secs?))\)?$/;

/** A target or a bound as the user wrote it, in the frozen unit. With no unit on either side it is taken as it is. */
export function inUnit(quantity: Quantity, unit: string | undefined): number {
  if (quantity.unit === undefined || unit === undefined) return quantity.value;
  const value = convert(quantity.value, quantity.unit, unit) ?? convert(quantity.value, asSize(quantity.unit), unit);
  if (value === undefined) throw new Unreadable("bound-unit", { value: quantity.value, from: quantity.unit, unit });
  return value;
}

/** Undefined when the kinds differ. */
export function convert(value: number, from: string, to: string): number | undefined {
  const source = scaleOf(from);
  const target = scaleOf(to);
  if (source.kind !== target.kind) return undefined;
  if (source.factor === target.factor) return value;
  // The rounding drops the float's residue, so that 1.001 s is exactly 1001 ms and meets a target of that.
  return Number((value * (source.factor / target.factor)).toPrecision(15));
}

/** A listed unit, or a rate such as `ops/s`. */
export function isKnownUnit(unit: string): boolean {
  return !/^(?:op|req)s?$/.test(unit) && unit.split("/").some((part) => listedScale(part) !== undefined);
}

/** What a unit measures, broadly: a `time`, `size`, `share`, `rate` or `count`. */
export function kindOf(unit: string | undefined): string | undefined {
  if (unit === undefined) return undefined;
  const { kind } = scaleOf(unit);
  if (kind.endsWith("/time")) return "rate";
  return kind === "count" ? undefined : (/^(?:time|size|share)/.exec(kind)?.[0] ?? "count");
}

/** `k` and `M` only scale a plain number, so `900` may follow `1.2k`. Undefined for any other unit. */
export function multipleOf(unit: string | undefined): number | undefined {
  const scale = unit === undefined ? { kind: "count", factor: 1 } : listedScale(unit);
  return scale?.kind === "count" ? scale.factor : undefined;
}

/** Bytes and counted things come in no fractions. */
export function isWhole(unit: string | undefined): boolean {
  return unit !== undefined && (/^(?:B|bytes)$/.test(unit) || (/^\p{L}{2,}[^su]s$/u.test(unit) && !isKnownUnit(unit)));
}

const UNIT_IN_TITLE = / ?[([](?:[\p{L} ]+ )?([\p{L}%/]+)[)\]]:?$/u;

/** The unit in `Mean [ms]` or `Name (time in us)`. */
export function unitInTitle(title: string): string | undefined {
  const unit = UNIT_IN_TITLE.exec(title)?.[1];
  return unit && isKnownUnit(unit) && !multipleOf(unit) ? unit : undefined;
}

export const withoutTitleUnit = (title: string): string =>
  unitInTitle(title) ? title.replace(UNIT_IN_TITLE, "") : title;

/** `K`, `M`, `G` and `T` as `du -h` means them. Any other unit is returned as it is. */
export function asSize(unit: string): string {
  return /^[KMGT]$/i.test(unit) ? `${unit.toUpperCase()}iB` : unit;
}

/** The unit that a name such as `p95_ms` or `sizeKb` ends in. `ops_per_sec` and `tokens_s` are rates, and have none. */
export function unitInName(name: string): string | undefined {
  return UNIT_AT_END.exec(spaced(name))?.[1];
}

export function withoutUnit(name: string): string {
  return spaced(name).replace(UNIT_AT_END, "") || name;
}

/** In lower case, with the words of camelCase set apart. */
export function spaced(name: string): string {
  return name.replace(/(?<=[a-z\d])(?<![KMG]i)(?=[A-Z])/g, " ").toLowerCase();
}

/** A cost per operation is of the same kind as the cost itself: `ns/op` converts to `ms`. */
function scaleOf(unit: string): Scale {
  const [above = "", ...below] = unit.replace(/\/(?:op|iter)$/, "").split("/");
  const divide = (a: Scale, b: Scale): Scale => ({ kind: `${a.kind}/${b.kind}`, factor: a.factor / b.factor });
  return below.map(simpleScale).reduce(divide, simpleScale(above));
}

function simpleScale(unit: string): Scale {
  return listedScale(unit) ?? { kind: `"${unit.toLowerCase().replace(/s$/, "")}"`, factor: 1 };
}

function listedScale(unit: string): Scale | undefined {
  const lower = unit.toLowerCase();
  return SCALES.get(unit) ?? SCALES.get(lower) ?? SCALES.get(lower.replace(/(?<=..)s$/, ""));
}
