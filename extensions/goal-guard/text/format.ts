// Numbers, times and lists as people read them.

import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";

export function formatAmount(value: number, unit?: string): string {
  if (!Number.isFinite(value)) return "?";
  const digits = Math.abs(value) >= 1000 ? String(Math.round(value)) : String(Number(value.toPrecision(4)));
  return unit ? `${digits}${unit === "%" ? "" : " "}${unit}` : digits;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const [h, m, s] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  if (h) return m ? `${h}h${m}m` : `${h}h`;
  if (m) return s ? `${m}m${s}s` : `${m}m`;
  return `${s}s`;
}

/** For something that may be over in a blink. */
export function elapsed(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : duration(ms);
}

export function money(dollars: number): string {
  return `$${Number.isInteger(dollars) ? dollars : dollars.toFixed(dollars < 0.01 ? 4 : 2)}`;
}

export function tokenCount(count: number): string {
  return new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format(count);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few, and how many more. */
export function formatList(items: Iterable<string>, most = 20): string {
  const all = [...items];
  const shown = all.slice(0, most).map((item) => oneLine(item, 300));
  return `${shown.join(", ")}${all.length > most ? ` (+${all.length - most})` : ""}`;
}

export function oneLine(text: string, most: number): string {
  const start = printable(text.slice(0, 8 * most));
  const characters = Array.from(start.replace(/\s+/g, " ").trim());
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : characters.join("");
}

/** Text from a model or a command, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

/** At most `max` characters, with no half of a surrogate pair at the end. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  return max < 1 ? "" : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

/** The parts that are text, so that a part which does not apply can be written `condition && text`. */
export const texts = (parts: unknown[]): string[] =>
  parts.filter((part): part is string => typeof part === "string" && part !== "");

export const joined = (parts: unknown[], between = "\n"): string => texts(parts).join(between);

export const paragraphs = (parts: unknown[]): string => joined(parts, "\n\n");

export const sha256 = (text: string | Buffer): string => createHash("sha256").update(text).digest("hex");

export const linesOf = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
