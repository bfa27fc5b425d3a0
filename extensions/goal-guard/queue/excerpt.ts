// The lines of a goal's change that its reasons are about.

import type { Difference } from "../report/difference.ts";
import { plural } from "../text/format.ts";

const CONTEXT_LINES = 3;
const MOST_LINES = 40;

/** Each of `places` is PATH or PATH:LINES. One that names lines outside the change gives the start of that file's patch. */
export function excerptChange({ files }: Difference, places: string[]): Difference {
  const excerpts = files.flatMap((file) => {
    const own = places.filter((place) => place === file.path || place.startsWith(`${file.path}:`));
    if (own.length === 0) return [];
    const all = file.patch.split("\n");
    const near = own.flatMap((place) => selectLines(all, place.slice(file.path.length + 1)));
    const lines = near.length ? near : all;
    const rest = lines.length > MOST_LINES ? [`… ${plural(lines.length - MOST_LINES, "more line")}`] : [];
    return { ...file, patch: [...lines.slice(0, MOST_LINES), ...rest].join("\n") };
  });
  return { files: excerpts, unlisted: 0 };
}

/** `range` counts in the new file. A removed line goes with the one that follows it. */
function selectLines(patch: string[], range: string): string[] {
  const [from = Number.NaN, to = from] = range.match(/\d+/g)?.map(Number) ?? [];
  const selected: string[] = [];
  let number = 0;
  for (const line of patch) {
    const start = /^@@ \S+ \+(\d+)/.exec(line)?.[1];
    if (start) number = Number(start);
    else if (number >= from - CONTEXT_LINES && number <= to + CONTEXT_LINES) {
      if (selected.length === 0) selected.push(`@@ from line ${number} @@`);
      selected.push(line);
    }
    if (/^[ +]/.test(line)) number++;
  }
  return selected;
}
