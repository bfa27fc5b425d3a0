// Summaries of a series of runs that one slow run cannot drag away. Each is NaN for an empty series.

/** Turns a MAD into the standard deviation of normal noise. */
const MAD_TO_DEVIATION = 1.4826;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return mean(sorted.slice(Math.floor(middle), Math.ceil(middle) + 1));
}

/** The median absolute deviation, unscaled. */
export function mad(values: readonly number[]): number {
  return median(deviations(values));
}

/** The spread as a share of the size (a robust CV). It is 0 only when every run agrees. */
export function noiseOf(values: readonly number[]): number {
  if (isConstant(values)) return 0;
  const sizes = values.map(Math.abs);
  // A coarse metric often has a MAD, or a median, of 0.
  return (MAD_TO_DEVIATION * mad(values) || mean(deviations(values))) / (median(sizes) || mean(sizes));
}

export function isConstant(values: readonly number[]): boolean {
  return values.every((value) => value === values[0]);
}

/** Drops floating-point dust, so that 0.3 − 0.2 reaches a threshold of 0.1. */
export function tidy(value: number): number {
  return Number(value.toPrecision(12));
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function deviations(values: readonly number[]): number[] {
  const center = median(values);
  return values.map((value) => Math.abs(value - center));
}
