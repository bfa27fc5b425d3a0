// The pack: what changed between two snapshots, as one text that never outgrows its budget. It opens with the list of
// changed paths, and each diff follows, whole or as an excerpt.

import { groupBy, sum, tally } from "../../collections.ts";
import type { Change, Reader, Tree } from "../../snapshots/snapshots.ts";
import { clip } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { type Diff, readAllDiffs, readFunctionDiffs, summarizeDiff } from "./diffs.ts";
import { excerpt } from "./excerpt.ts";
import { byPath, classifyChange } from "./importance.ts";
import { showPath } from "./text.ts";

export interface Pack {
  text: string;
  changes: Change[];
  /** Lines added and removed in source files. */
  lines: number;
}

/** The most that each part may take, as a share of the budget. */
const SHARE = { fullList: 0.85, groupedList: 0.3, secondary: 0.15 };
/** An excerpt shorter than this says too little to be worth its heading. */
const MIN_EXCERPT = 600;
const MINIFIED_LINE = 2000;
/** No line of the list is shorter, so that a hopeless list need not be built to be measured. */
const MIN_LIST_LINE = 10;

export async function buildPack(reader: Reader, from: Tree, to: Tree, maxChars: number): Promise<Pack> {
  const diffs = await readAllDiffs(reader, from, to);
  if (diffs.length === 0) return { text: clip(prompt("evidence#unchanged"), maxChars), changes: [], lines: 0 };

  const ordered = diffs.toSorted((a, b) => tierOf(a) - tierOf(b) || byPath(a, b));
  const listSize = diffs.length * MIN_LIST_LINE > maxChars ? Infinity : fullList(ordered, () => false).length;
  const grouped =
    listSize > maxChars * SHARE.fullList ? groupedList(ordered, Math.floor(maxChars * SHARE.groupedList)) : undefined;
  const shares = allot(diffs, maxChars - (grouped?.length ?? listSize));
  const isCut = (diff: Diff): boolean => !diff.whole || (diff.text !== "" && (shares.get(diff) ?? 0) < fullSize(diff));

  const list = grouped ?? fullList(ordered, isCut);
  const sections = new Map<Diff, string>();
  for (const diff of ordered) {
    const share = shares.get(diff);
    if (!share) continue;
    const heading = formatHeading(diff, isCut(diff));
    sections.set(diff, heading + excerpt(diff.text, share - heading.length));
  }

  // Every changed line has had its turn. The room that is left goes to the functions around them, the cheapest first.
  let room = maxChars - list.length - sum([...sections.values()].map(({ length }) => length));
  const uncut = ordered.filter((diff) => tierOf(diff) === 1 && sections.has(diff) && !isCut(diff));
  const wider = await readFunctionDiffs(reader, from, to, room < MIN_EXCERPT ? [] : uncut, maxChars);
  const extraChars = ({ path, text }: Diff): number => (wider.get(path) ?? text).length - text.length;
  for (const diff of uncut.sort((a, b) => extraChars(a) - extraChars(b))) {
    if (extraChars(diff) > room) break;
    room -= extraChars(diff);
    sections.set(diff, formatHeading(diff, false) + (wider.get(diff.path) ?? diff.text));
  }

  return {
    text: list + [...sections.values()].join(""),
    changes: ordered.map(({ path, before, after }) => ({ path, before, after })),
    lines: sum(diffs.filter((diff) => tierOf(diff) === 1).map(({ added, removed }) => added + removed)),
  };
}

/** The answer, then source, then what tools wrote, then what has no text. */
function tierOf({ role, text, whole, added, removed }: Diff): 0 | 1 | 2 | 3 {
  if (role === "answer") return 0;
  if (text === "" && !whole) return 3;
  return role === "source" && text.length <= (added + removed + 1) * MINIFIED_LINE ? 1 : 2;
}

/** Source is served first, but for a little that is kept back: work can be put in a folder named `dist`, too. */
function allot(diffs: Diff[], room: number): Map<Diff, number> {
  const readable = diffs.filter(({ text }) => text !== "");
  const primary = readable.filter((diff) => tierOf(diff) < 2);
  const secondary = readable.filter((diff) => tierOf(diff) === 2);
  const spare = room - sum(primary.map(fullSize));
  const limit = primary.length === 0 ? room : room * SHARE.secondary;
  const kept = shareOut(secondary, Math.min(limit, Math.max(spare, limit / 3)));
  return new Map([...kept, ...shareOut(primary, room - sum([...kept.values()]))]);
}

/** Admits diffs in their order while each can get a useful share. Small ones are whole; the others split the rest. */
function shareOut(diffs: Diff[], room: number): Map<Diff, number> {
  const shares = new Map<Diff, number>();
  let left = Math.floor(room);
  for (const diff of diffs) {
    const useful = formatHeading(diff, true).length + Math.min(MIN_EXCERPT, Math.floor(room / 2));
    const least = Math.min(fullSize(diff), useful);
    if (least > left) continue;
    shares.set(diff, least);
    left -= least;
  }
  const wishes = [...shares].map(([diff, least]) => ({ diff, least, more: fullSize(diff) - least }));
  for (const [i, { diff, least, more }] of wishes.sort((a, b) => a.more - b.more).entries()) {
    const granted = Math.min(more, Math.floor(left / (wishes.length - i)));
    shares.set(diff, least + granted);
    left -= granted;
  }
  return shares;
}

function formatHeading(diff: Diff, cut: boolean): string {
  return `\n\n${prompt(cut ? "evidence#heading-cut" : "evidence#heading", { summary: summarizeDiff(diff) })}\n`;
}

const sizes = new WeakMap<Diff, number>();

/** What it takes to show all that was read of a diff. */
function fullSize(diff: Diff): number {
  const size = sizes.get(diff) ?? formatHeading(diff, !diff.whole).length + diff.text.length;
  sizes.set(diff, size);
  return size;
}

/** A folder with no more changes than this keeps a line for each, if there is room. */
const FEW = 8;
const MAX_DEPTH = 6;

/** Every path, marked as shown or cut. The marks do not change the length. */
function fullList(diffs: Diff[], isCut: (diff: Diff) => boolean): string {
  const lines = diffs.map((diff) => `${isCut(diff) ? "*" : "-"} ${summarizeDiff(diff)}`);
  return [prompt("evidence#list", { count: diffs.length }), ...lines].join("\n");
}

/** The most detailed grouping that fits. */
function groupedList(diffs: Diff[], maxChars: number): string {
  const head = prompt("evidence#grouped", { count: diffs.length });
  let text = head;
  for (const few of [FEW, 0]) {
    for (let depth = MAX_DEPTH; depth >= (few ? 1 : 0); depth--) {
      const groups = groupBy(diffs, ({ path }) => path.split("/").slice(0, -1).slice(0, depth).join("/"));
      if (groups.size > maxChars / 10) continue;
      const folders = [...groups].map(([path, members]) => ({ path, members })).sort(byPath);
      const lines = folders.flatMap(({ path, members }) =>
        members.length <= few ? members.map(summarizeDiff) : folderLine(path, members),
      );
      text = [head, ...lines].join("\n- ");
      if (text.length <= maxChars) return text;
    }
  }
  return clip(text, maxChars);
}

function folderLine(folder: string, members: Diff[]): string {
  const counts = [...tally(members.map(classifyChange).sort())].map(([status, count]) => `${count} ${status}`);
  return `${showPath(`${folder || "."}/`)}: ${counts.join(", ")}`;
}
