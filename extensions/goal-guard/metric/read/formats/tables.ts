// Tables, however their columns are set apart. A field is `column`, or `row.column` where rows have names.

import { termsOf } from "../meaning.ts";
import { DIGITS, isKnownUnit, parseNumber, type Reading, unitInTitle, withUnit } from "../number.ts";
import type { Candidate, Line, Output } from "../output.ts";

const MAX_NAME = 60;
const RULE = /^[\s|:+=\u2500-\u257F-]+$/;

interface Row {
  line: Line;
  label?: string;
  cells: { column: string; reading: Reading; cell?: string }[];
}

interface Header {
  line: Line;
  /** The corner cell and the line above, either of which may give the unit of the whole table. */
  titles: string[];
}

const COUNTER = /^(?:epoch|step|iter|iteration)$/i;
const STATISTIC = /^(?:min|max|mean|stddev|iqr|p\d+)$/;

function candidatesOf({ line, label, cells }: Row, header: Header): Candidate[] {
  const common = header.titles.map(unitInTitle).find(Boolean);
  const counter = label ? undefined : cells.find(({ column }) => COUNTER.test(column))?.reading;
  const isBenchmark = label && cells.some(({ column }) => /^(?:iterations|rounds|samples)$/i.test(column));
  return cells.map(({ column, reading, cell }) => ({
    field: label ? `${label.slice(0, MAX_NAME)}.${column}` : column,
    line,
    cell,
    progress: counter && "value" in counter ? [0, counter.value] : undefined,
    reading: withUnit(reading, unitOf(column, common)),
    sampleOf: isBenchmark ? `${header.line.offset}` : undefined,
  }));
}

/** The unit of the whole table is that of its statistics, and not of a column such as `Rounds`. */
function unitOf(column: string, common: string | undefined): string | undefined {
  if (/^(?:ops|hz)$/i.test(column)) return "ops/s";
  return unitInTitle(column) ?? (common && termsOf(column).some((term) => STATISTIC.test(term)) ? common : undefined);
}

const SEPARATORS = [/[|│]/, /\t/, /,/, / {2,}/, / +/];
/** As `console.table` prints a string. */
const QUOTED = /^'(.*)'$/;
const TOP_BORDER = /^[┌┏╔╭]/;

interface Table extends Header {
  separator: RegExp;
  names: string[];
  rows: Line[];
}

/** Rows with as many cells as their header, set apart by bars, tabs, commas or spaces. */
export function table({ lines }: Output): Candidate[] {
  const tables: Table[] = [];
  let open: Table | undefined;
  let above = "";
  for (const line of lines) {
    if (TOP_BORDER.test(line.text)) open = undefined;
    if (RULE.test(line.text)) continue;
    if (open && isRowOf(open, line)) open.rows.push(line);
    else {
      open = tableUnder(line, above);
      if (open) tables.push(open);
    }
    above = line.text;
  }
  return tables.flatMap((each) => each.rows.flatMap((line) => candidatesOf(rowOf(each, line), each)));
}

function tableUnder(line: Line, above: string): Table | undefined {
  const separator = SEPARATORS.find((mark) => mark.test(line.text));
  if (!separator) return undefined;
  const names = cellsOf(line, separator);
  // Beside names such as `Avg`, `99%` is one too.
  const hasPercentiles = names.slice(1).some((name) => /^(?:avg|mean|min|max)$/i.test(name));
  const isName = (name: string) => !parseNumber(name) || (hasPercentiles && /^[\d.]+%$/.test(name));
  if (!names.every((name) => name.length <= MAX_NAME && isName(name))) return undefined;
  return { line, separator, names, rows: [], titles: [names[0] ?? "", above] };
}

function isRowOf({ separator, names, line: header }: Table, line: Line): boolean {
  const cells = cellsOf(line, separator);
  if (cells.length !== names.length || line.text === header.text) return false;
  const numbers = cells.filter((cell) => parseNumber(cell)).length;
  // `Latency Distribution` is the title of `50%  12ms`, and no header.
  if (separator === SEPARATORS.at(-1) && cells[0]?.endsWith("%") && line.heading) return false;
  // Two sentences with as many words are no table: where only a space divides cells, all but the label are numbers.
  const labels = parseNumber(cells[0] ?? "") ? 0 : 1;
  return numbers >= (separator === SEPARATORS.at(-1) ? Math.max(2, cells.length - labels) : 1);
}

function rowOf({ separator, names, rows }: Table, line: Line): Row {
  const texts = cellsOf(line, separator);
  const readings = texts.map((text) => parseNumber(text));
  const cells = readings.flatMap((reading, index) =>
    reading ? [{ column: names[index] ?? "", reading, cell: texts[index] }] : [],
  );
  // The name comes first as a rule. A later cell serves where several rows need telling apart.
  const isUnnamed = readings[0] && rows.length === 1 && names[0] !== "(index)";
  return { line, cells, label: isUnnamed ? undefined : texts.find((text, at) => text && !readings[at]) };
}

function cellsOf({ text }: Line, separator: RegExp): string[] {
  const cells = text.replace(/^[|│]|[|│]$/g, "").split(separator);
  return cells.map((cell) => cell.trim().replace(QUOTED, "$1"));
}

interface Span {
  text: string;
  start: number;
}

/** Words with single spaces between them. `mean[+/-sd]` heads two columns. */
const NAME = /\[\+\/-\w+\]|(?:(?!\[\+\/-)\S)+(?:(?<!\]) (?:(?!\[\+\/-)\S)+)*/g;
const CELL = new RegExp(String.raw`(?<= )±?(${DIGITS}[\p{L}%/]*)(?: ([\p{L}%/]+)(?!\S))?(?: \([\d.>]+\))?(?!\S)`, "gu");

/**
 * A table that only its alignment holds together: it has no corner cell, empty cells, or a remark after a row. Each
 * number belongs to the name that stands above it.
 */
export function columns({ lines }: Output): Candidate[] {
  return alignedRows(lines, NAME, (names) => names.every((name) => !parseNumber(name)));
}

/** The same, under a header of shares that rise through the median: `50%  90%  99%`. */
export function percentiles({ text, lines }: Output): Candidate[] {
  if (!text.includes("50%")) return [];
  return alignedRows(lines, /\S+/g, (names) => {
    const shares = names.filter((name) => /^[\d.]+%$/.test(name)).map(Number.parseFloat);
    return shares.length > 2 && shares.includes(50) && shares.every((share, at) => share > (shares[at - 1] ?? -1));
  });
}

function alignedRows(lines: Line[], name: RegExp, areNames: (texts: string[]) => boolean): Candidate[] {
  let header: (Header & { names: Span[] }) | undefined;
  let above = "";
  return lines.flatMap((line) => {
    if (RULE.test(line.text)) return [];
    const row = header && rowUnder(header.names, line);
    if (!row) {
      const names = Array.from(line.text.matchAll(name), ({ 0: text, index }) => ({
        text,
        start: line.indent + index,
      }));
      const texts = names.map(({ text }) => text);
      const isHeader = names.length > 1 && texts.every((text) => text.length <= MAX_NAME) && areNames(texts);
      header = isHeader ? { line, names, titles: [names[0]?.text ?? "", above] } : undefined;
    }
    above = line.text;
    return row && header ? candidatesOf(row, header) : [];
  });
}

/** Undefined unless every number stands under a name of its own. */
function rowUnder(names: Span[], line: Line): Row | undefined {
  const gap = line.text.search(/ {2}/);
  if (gap < 0) return undefined;
  const label = line.text.slice(0, gap);
  const matches = [...line.text.matchAll(CELL)].filter(({ index }) => index > gap);
  const cells = matches.map(({ 1: number = "", 2: word = "", index }) => {
    const text = isKnownUnit(word) ? `${number} ${word}` : number;
    const start = line.indent + index;
    const end = start + text.length;
    const [name, other] = names.filter((span) => span.start < end && start < span.start + span.text.length);
    return { column: other ? undefined : name?.text, reading: parseNumber(text) };
  });
  const sound = cells.flatMap(({ column, reading }) => (column && reading ? [{ column, reading }] : []));
  const isAligned = sound.length > 0 && new Set(sound.map(({ column }) => column)).size === cells.length;
  return isAligned ? { line, label, cells: sound } : undefined;
}
