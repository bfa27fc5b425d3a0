// Merges two changes to a file that lie side by side, which git takes for a conflict.

import { storeGit } from "./git.ts";
import type { Reader } from "./snapshots.ts";

/** The lines from `start` up to `end` give way to `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Takes blobs, and resolves to the merged one. Nothing where both change the same line, or the file is not text. */
export async function mergeAdjacent(store: Reader, base: string, sides: [string, string]): Promise<string | undefined> {
  const git = storeGit(store.location.gitDir);
  const contents = await store.blobs([base, ...sides]);
  if (contents.some(({ bytes }) => !bytes || bytes.includes(0))) return undefined;
  const [old = [], ...news] = contents.map(({ bytes }) => bytes?.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []);

  const hunks: Hunk[] = [];
  for (const [at, side] of sides.entries()) {
    const diff = await git.text(["diff", "--text", "--unified=0", base, side]);
    for (const [, from, removed = "1", to, added = "1"] of diff.matchAll(
      /(?:^|\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g,
    )) {
      const start = Number(from) - (removed === "0" ? 0 : 1);
      const lines = news[at]?.slice(Number(to) - 1, Number(to) - 1 + Number(added)) ?? [];
      hunks.push({ start, end: start + Number(removed), lines });
    }
  }
  const pieces: string[][] = [];
  let next = 0;
  for (const { start, end, lines } of hunks.sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < next) return undefined;
    pieces.push(old.slice(next, start), lines);
    next = end;
  }
  const merged = [...pieces, old.slice(next)].flat();
  if (merged.slice(0, -1).some((line) => !line.endsWith("\n"))) return undefined;
  return git.text(["hash-object", "-w", "--stdin"], { input: Buffer.from(merged.join(""), "latin1") });
}
