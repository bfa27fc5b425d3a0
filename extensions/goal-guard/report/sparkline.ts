// A row of numbers as a row of bars.

const BARS = "▁▂▃▄▅▆▇█";

/** One character for each value: the least is the lowest bar, and the greatest the highest. */
export function sparkline(values: number[]): string {
  const known = values.filter(Number.isFinite);
  const [least, greatest] = [Math.min(...known), Math.max(...known)];
  const barOf = (value: number): string =>
    BARS.charAt(Math.round((BARS.length - 1) * (least < greatest ? (value - least) / (greatest - least) : 0.5)));
  return values.map((value) => (Number.isFinite(value) ? barOf(value) : "·")).join("");
}
