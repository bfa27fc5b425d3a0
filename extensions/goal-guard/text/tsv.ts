import { printable } from "./format.ts";

/** A spreadsheet takes text that begins with `=`, `+`, `-` or `@` for a formula, and `"` for the start of a quote. */
export function asTsv(rows: unknown[][]): string {
  const cell = (value: unknown): string => {
    if (typeof value === "number") return String(value);
    const text = printable([value ?? []].flat().join(", ")).replace(/\s+/g, " ");
    return text.trim().replace(/^(?=[=+\-@"＝＋－＠])/, "'");
  };
  return rows.map((row) => row.map(cell).join("\t")).join("\n");
}
