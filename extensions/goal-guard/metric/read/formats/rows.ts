// Rows that start with a label: `GET /a: p50=3ms p95=9ms`, or `requests......: 20`. A field is `label.name`, or the label
// for the value that follows it. A row that is indented under another has both labels.

import { parseNumber } from "../number.ts";
import type { Candidate, Line, Output } from "../output.ts";

/** A mark in front of the label, such as a tick, may change from run to run. */
const ROW = /^([^\p{L}\p{N}{([/]*)(.{1,200}?)(?: ?\.{2,}:|:(?= +[^\s=]+=)) +(\S.*)$/u;
const LEADER = /\.\.: /;
const BEFORE_NAME = /[,;]? (?=[^\s=]+=)/;

/** Whether dots lead from the label to the values. Their number depends on the other rows. */
export const hasLeader = ({ text }: Line): boolean => LEADER.test(text);

export function labelledRows({ lines }: Output): Candidate[] {
  const above: { label: string; indent: number }[] = [];
  return lines.flatMap((line) => {
    const [, mark = "", label, values = ""] = (line.text.includes(": ") && ROW.exec(line.text)) || [];
    if (!label) {
      above.length = 0;
      return [];
    }
    const indent = line.indent + mark.length;
    // Labels that are aligned on the right are indented too, and have no leader.
    while (above.length > 0 && (!hasLeader(line) || (above.at(-1)?.indent ?? 0) >= indent)) above.pop();
    above.push({ label, indent });
    const path = above.map((row) => row.label);
    return values.split(BEFORE_NAME).flatMap((piece) => {
      const [, name, cell = piece] = /^([^\s=]+)=(.*)$/.exec(piece) ?? [];
      const reading = parseNumber(cell);
      return reading ? [{ field: [...path, name ?? []].flat().join("."), line, reading, cell }] : [];
    });
  });
}
