// The difference between two snapshots, for people: masked, without the content of sensitive files, and bounded.

import { z } from "zod";
import { messageOf } from "../errors.ts";
import { readDiffs } from "../evidence/pack/diffs.ts";
import { classifyChange, sortByImportance } from "../evidence/pack/importance.ts";
import type { Reader, Tree } from "../snapshots/snapshots.ts";
import { clip, joined, oneLine, plural } from "../text/format.ts";

const FileDiff = z.object({
  path: z.string(),
  status: z.enum(["added", "deleted", "modified"]),
  added: z.int(),
  removed: z.int(),
  patch: z.string().describe("Unified hunks, masked. Empty for a sensitive or binary file."),
  notes: z.array(z.string()),
});
type FileDiff = z.infer<typeof FileDiff>;

export const Difference = z.object({
  files: z.array(FileDiff),
  unlisted: z.int().describe("Changed files beyond those listed."),
  unavailable: z.string().optional().describe("Why there is no diff."),
});
export type Difference = z.infer<typeof Difference>;

/** `chars` is for all patches together. */
const ROOM = { files: 500, chars: 500_000 };

export const unavailable = (why: string): Difference => ({ files: [], unlisted: 0, unavailable: why });

/** Never throws: a store that has lost something costs only this diff. */
export async function readDifference(
  reader: Reader | undefined,
  from: Tree,
  to: Tree,
  room = ROOM,
): Promise<Difference> {
  if (!reader) return unavailable("The files are no longer in .wiggum/store.");
  try {
    const changes = sortByImportance(await reader.changes(from, to));
    const diffs = await readDiffs(reader, from, to, changes.slice(0, room.files));
    // The smallest take what they need, and the others share the rest.
    const shares = new Map<string, number>();
    let left = room.chars;
    for (const [at, { path, text }] of diffs.toSorted((a, b) => a.text.length - b.text.length).entries()) {
      const share = Math.min(text.length, Math.floor(left / (diffs.length - at)));
      shares.set(path, share);
      left -= share;
    }
    const files = diffs.map((diff): FileDiff => {
      const { path, text, added, removed } = diff;
      const patch = clip(text, shares.get(path) ?? 0);
      const notes = [...diff.notes, ...(patch.length < text.length ? ["the rest is cut"] : [])];
      return { path, status: classifyChange(diff), added, removed, patch, notes };
    });
    return { files, unlisted: changes.length - files.length };
  } catch (error) {
    return unavailable(`The files cannot be read from .wiggum/store: ${messageOf(error)}`);
  }
}

export function fileSummary({ status, added, removed, notes }: FileDiff): string {
  return joined([status !== "modified" && status, added + removed > 0 && `+${added} −${removed}`, ...notes], ", ");
}

/** For a screen: the patches share `most` lines. */
export function diffLines({ files, unlisted, unavailable }: Difference, most: number): string[] {
  if (unavailable) return [unavailable];
  if (files.length === 0) return ["The files are the same."];
  const each = Math.floor(most / files.length);
  const lines = files.slice(0, most).flatMap((file) => {
    const patch = file.patch ? file.patch.split("\n") : [];
    const more = patch.length > each ? [`… ${plural(patch.length - each, "more line")}; --json has them`] : [];
    const shown = each > 3 ? [...patch.slice(0, each).map((line) => line.slice(0, 200)), ...more] : [];
    return [`${oneLine(file.path, 200)}  ${fileSummary(file)}`, ...shown];
  });
  const others = unlisted + Math.max(0, files.length - most);
  return [...lines, ...(others ? [`… and ${plural(others, "more file")}`] : [])];
}
