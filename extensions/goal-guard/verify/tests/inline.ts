// The changes to tests that sit inside source files.

import {
  listTestNames,
  mayHoldTests,
  restoreExamples,
  splitTests,
  withBrokenTests,
  withTestsOf,
} from "../../project/inline-tests.ts";
import { type Change, readText, type Snapshots, type Tree } from "../../snapshots/snapshots.ts";

export interface InlineChange {
  path: string;
  /** The names of its tests, then and now. None if the file is gone, since no run can then speak for it. */
  names: string[];
  /** Today's code with the original tests, by path. */
  original: Record<string, string>;
  /** The old code with today's tests, by path. */
  onOldCode: Record<string, string>;
  /** Today's code, which builds, with tests that do not. */
  broken: Record<string, string>;
  isCodeChanged: boolean;
}

/** `changes` are those to files that are no tests themselves. A file that has moved is held to the tests that it had. */
export async function findInlineChanges(
  snapshots: Snapshots,
  [from, to]: [Tree, Tree],
  changes: Change[],
): Promise<InlineChange[]> {
  const sources = changes.filter(({ path }) => mayHoldTests(path));
  const renames = sources.some(({ after }) => !after) ? await snapshots.renames(from, to) : [];
  const found: InlineChange[] = [];
  for (const { path, before, after } of sources) {
    if (renames.some((rename) => rename.from === path && mayHoldTests(rename.to))) continue;
    const oldText = await readText(snapshots, from, renames.find((rename) => rename.to === path)?.from ?? path);
    const text = await readText(snapshots, to, path);
    const was = splitTests(oldText);
    const is = splitTests(text);
    const examples = restoreExamples(oldText, text);
    if (was.tests.trim() === is.tests.trim() && !examples) continue;
    found.push({
      path,
      names: after ? [oldText, text].flatMap(listTestNames) : [],
      original: after ? { [path]: withTestsOf(text, oldText) + examples } : {},
      onOldCode: before && after ? { [path]: withTestsOf(oldText, text) } : {},
      broken: after ? { [path]: withBrokenTests(text) } : {},
      isCodeChanged: was.code.trim() !== is.code.trim(),
    });
  }
  return found;
}

export function collectInlineFiles(
  changes: InlineChange[],
  version: "original" | "onOldCode" | "broken",
): Record<string, string> {
  return Object.fromEntries(changes.flatMap((change) => Object.entries(change[version])));
}
