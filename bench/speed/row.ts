// One figure, what it stands beside, and its target.

export interface Row {
  what: string;
  unit: "µs" | "ms" | "tokens" | "bytes" | "MB" | "files";
  value: number;
  beside?: { what: string; value: number };
  /** The most that `value` may be, and how that comes about. A row without one only informs. */
  target?: { most: number; rule: string };
}

export const count = (value: number): string => Math.round(value).toLocaleString("en");

export const isMiss = ({ value, target }: Row): boolean => target !== undefined && !(value <= target.most);

/** The row with a target that is a multiple of what it stands beside. */
export function within(times: number, row: Row & Required<Pick<Row, "beside">>): Row {
  return { ...row, target: { most: times * row.beside.value, rule: `≤ ${times}` } };
}

export function tableOf(rows: Row[]): string {
  const head = ["What", "Measured", "Beside", "Ratio", "Target"];
  return [head, head.map(() => "---"), ...rows.map(cellsOf)].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function cellsOf(row: Row): string[] {
  const { what, unit, value, beside, target } = row;
  return [
    what,
    `${count(value)} ${unit}`,
    beside ? `${beside.what}: ${count(beside.value)} ${unit}` : "",
    beside ? (value / beside.value).toFixed(2) : "",
    target ? `${target.rule}: ${isMiss(row) ? "MISSED" : "met"}` : "",
  ];
}
