// Cuts one diff down to its share of the pack.

import { tally } from "../../collections.ts";
import { clip } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";

interface Block {
  /** The index of its first line in the diff, and of the line after its last. */
  start: number;
  end: number;
  size: number;
  /** How often the likes of its rarest changed line occur. */
  commonness: number;
}

const BLOCK_LINES = 6;

/** At most `maxChars` of the diff, with every gap marked. Of a repetitive diff, the lines unlike the rest are kept. */
export function excerpt(diff: string, maxChars: number): string {
  if (diff.length <= maxChars) return diff;
  const all = diff.split("\n");
  const gapSize = gapNote(all.length, all.length * 2).length + 1;
  const width = Math.floor(Math.max(Math.min(400, maxChars / 4), (maxChars - gapSize) / all.length - 1));
  const lines = all.map((line) => clip(line, width));
  const blocks = splitIntoBlocks(lines, maxChars / 4);
  const ranked = [...blocks.slice(0, 1), ...blocks.slice(1).sort((a, b) => a.commonness - b.commonness)];

  const edges = new Set([0, lines.length]);
  const kept: Block[] = [];
  let room = maxChars - gapSize;
  for (const block of ranked) {
    const newGaps = 1 - Number(edges.has(block.start)) - Number(edges.has(block.end));
    const cost = block.size + newGaps * gapSize;
    if (cost > room) continue;
    room -= cost;
    kept.push(block);
    edges.add(block.start).add(block.end);
  }
  return clip(joinBlocks(lines, kept), maxChars);
}

function splitIntoBlocks(lines: string[], maxSize: number): Block[] {
  const shapes = timesSeen(lines.map((line) => line.replace(/\b[\da-f]{6,}\b|\d+/g, "0")));
  const outlines = timesSeen(lines.map((line) => line.replace(/[\p{L}\p{N}_]+/gu, "w")));
  const blocks: Block[] = [];
  lines.forEach((line, i) => {
    const commonness = /^[+-]/.test(line) ? (shapes[i] ?? 1) * (outlines[i] ?? 1) : Number.MAX_SAFE_INTEGER;
    const size = line.length + 1;
    const last = blocks.at(-1);
    if (last && i - last.start < BLOCK_LINES && last.size + size <= maxSize && !line.startsWith("@@")) {
      Object.assign(last, { end: i + 1, size: last.size + size, commonness: Math.min(last.commonness, commonness) });
    } else {
      blocks.push({ start: i, end: i + 1, size, commonness });
    }
  });
  return blocks;
}

/** For each item, how many are equal to it. */
function timesSeen(items: string[]): number[] {
  const counts = tally(items);
  return items.map((item) => counts.get(item) ?? 1);
}

function joinBlocks(lines: string[], kept: Block[]): string {
  const parts: string[] = [];
  let next = 0;
  for (const { start, end } of kept.sort((a, b) => a.start - b.start)) {
    if (start > next) parts.push(gapNote(next, start));
    parts.push(...lines.slice(start, end));
    next = end;
  }
  if (next < lines.length) parts.push(gapNote(next, lines.length));
  return parts.join("\n");
}

function gapNote(start: number, end: number): string {
  return prompt("evidence#gap", { count: end - start, offset: start + 1 });
}
