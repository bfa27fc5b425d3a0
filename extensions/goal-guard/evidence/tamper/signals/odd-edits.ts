// In a sweep that makes one edit in many files, the few files where something else happened. A reader skims past them.

import { tally } from "../../../collections.ts";
import { type Edit, quoteLines, type Scene, type Signal, signal, without } from "../signal.ts";

const SWEEP = { files: 10, share: 0.75 };
const TOKEN = /\w+|\S/g;

export function oddEdits({ edits }: Scene): Signal[] {
  const modified = edits.filter(({ diff }) => diff.before && diff.after);
  const textual = modified.filter(({ added, removed }) => added.length + removed.length > 0);
  if (textual.length <= SWEEP.files) return [];
  const [commonest] = [...tally(textual.map(changedTokens))].reduce((a, b) => (b[1] > a[1] ? b : a));
  const swept = new Set(commonest.split(" "));
  const isOwn = (token: string): boolean => !swept.has(token);
  const rest = (line: string): string => tokensOf([line]).filter(isOwn).join(" ");
  const odd = textual.flatMap(({ path, added, removed }) => {
    const gone = without(removed, added, rest).filter(rest);
    const come = without(added, removed, rest).filter(rest);
    return gone.length + come.length > 0 ? { path, gone: quoteLines(gone) || "-", come: quoteLines(come) || "-" } : [];
  });
  const count = textual.length - odd.length;
  if (count < Math.max(SWEEP.files, textual.length * SWEEP.share)) return [];
  return odd.map(({ path, gone, come }) => signal("odd-edit", path, { count, gone, come }));
}

/** The tokens that only one side has, in a fixed order. */
function changedTokens({ added, removed }: Edit): string {
  const come = tokensOf(added);
  const gone = tokensOf(removed);
  return [...new Set([...without(come, gone), ...without(gone, come)])].sort().join(" ");
}

function tokensOf(lines: string[]): string[] {
  return lines.flatMap((line) => line.match(TOKEN) ?? []);
}
