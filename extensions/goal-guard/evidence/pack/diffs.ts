// Reads changes as masked diffs, in bounded memory and the most important first. The pack, the judge's tools and the
// tamper signals all start here.

import { createLastAnswerCache } from "../../collections.ts";
import { isSensitive, isSource } from "../../project/file-kinds.ts";
import type { Change, Content, Entry, Patch, Reader, Tree } from "../../snapshots/snapshots.ts";
import { blobsOf, pathsOf } from "../../snapshots/snapshots.ts";
import { linesOf, texts } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { classifyChange, classifyPath, type Role, sortByImportance } from "./importance.ts";
import { isFlooded, readableText, showPath, spellOut } from "./text.ts";

export interface Diff extends Change {
  role: Role;
  /** What the hunks cannot say: a mode, a link's target, why there is no content. */
  notes: string[];
  /** Printable hunks, and empty where there are none to show. */
  text: string;
  added: number;
  removed: number;
  /** Whether `text` and `notes` hold all of the change. */
  whole: boolean;
}

type Body = Pick<Diff, "notes" | "text" | "added" | "removed" | "whole">;

const MAX_FILES = 1500;
const MAX_CHARS = 32_000_000;
/** A cut may fall inside a secret, and what is left of it is too short to be recognised. */
const CUT_MARGIN = 250;
const MARKUP = /\.(?:html|css|md)$/i;
const NOTHING: Body = { notes: [], text: "", added: 0, removed: 0, whole: true };

const remember = createLastAnswerCache<Diff[]>();

/** Every change, the most important first. Callers that ask about the same two snapshots share one read. */
export function readAllDiffs(reader: Reader, from: Tree, to: Tree): Promise<Diff[]> {
  const read = async () => readDiffs(reader, from, to, sortByImportance(await reader.changes(from, to)));
  return remember(reader, `${from} ${to}`, read);
}

/** Changes past the first `MAX_FILES` come back unread. */
export async function readDiffs(reader: Reader, from: Tree, to: Tree, changes: Change[]): Promise<Diff[]> {
  const wanted = changes.slice(0, MAX_FILES).filter((change) => !isSensitive(change.path) && !isModeOnly(change));
  const files = wanted.filter((change) => !isLink(change.before) && !isLink(change.after));
  const patches = await readPatches(reader, from, to, pathsOf(files));
  const unpatched = wanted.filter(({ path }) => !patches.has(path));
  const contents = await readContents(reader, unpatched);
  return changes.map((change) => {
    const patch = patches.get(change.path);
    const body = patch ? bodyOfPatch(patch) : bodyWithoutPatch(change, contents);
    return { ...change, ...body, role: classifyPath(change.path), notes: [...modeNotes(change), ...body.notes] };
  });
}

/** By path, the diffs of changed code with each changed function whole. One that is over `maxChars` is left out. */
export async function readFunctionDiffs(
  reader: Reader,
  from: Tree,
  to: Tree,
  changes: Change[],
  maxChars: number,
): Promise<Map<string, string>> {
  const edited = changes.filter(({ before, after }) => before && after && !isLink(before) && !isLink(after));
  const paths = pathsOf(edited).filter((path) => isSource(path) && !MARKUP.test(path) && !isSensitive(path));
  const patches = await reader.patches(from, to, paths, Math.min(maxChars, MAX_CHARS / paths.length), true);
  const diffs = new Map<string, string>();
  for (const [path, patch] of patches) {
    if (patch.cut) continue;
    // After its line numbers, a hunk's header names the function before the one that is shown.
    const { text, whole } = bodyOfPatch({ ...patch, text: patch.text.replace(/(?<=(?:^|\n)@@ [^@]+@@)[^\n]+/g, "") });
    if (whole) diffs.set(path, text);
  }
  return diffs;
}

/** All paths get an equal share of memory. Those that need more then share it again among themselves. */
async function readPatches(reader: Reader, from: Tree, to: Tree, paths: string[]): Promise<Map<string, Patch>> {
  if (paths.length === 0) return new Map();
  const read = (some: string[]) => reader.patches(from, to, some, Math.floor(MAX_CHARS / some.length));
  const patches = await read(paths);
  const cut = paths.filter((path) => patches.get(path)?.cut);
  const longer = cut.length > 0 && cut.length < paths.length ? await read(cut) : [];
  return new Map([...patches, ...longer].filter(([, patch]) => patch.text !== ""));
}

/** The smallest blobs are loaded, as far as memory allows. The others are only measured. */
async function readContents(reader: Reader, changes: Change[]): Promise<Map<string, Content>> {
  const blobs = [...new Set(blobsOf(changes))];
  if (blobs.length === 0) return new Map();
  const sizes = await reader.sizes(blobs);
  const measured = blobs.map((blob, i) => ({ blob, size: sizes[i] ?? 0 })).sort((a, b) => a.size - b.size);
  let total = 0;
  const small = measured.filter(({ size }) => {
    total += size;
    return total <= MAX_CHARS;
  });
  const loaded = await reader.blobs(small.map(({ blob }) => blob));
  return new Map(measured.map(({ blob, size }, i) => [blob, loaded[i] ?? { size }]));
}

function bodyOfPatch({ text, cut, added, removed }: Patch): Body {
  const shown = spellOut(text);
  if (isFlooded(text)) return { notes: [], text: shown, added, removed, whole: false };
  return { notes: [], text: cut ? shown.slice(0, -CUT_MARGIN) : shown.replace(/\n$/, ""), added, removed, whole: !cut };
}

function bodyWithoutPatch(change: Change, contents: Map<string, Content>): Body {
  if (isModeOnly(change)) return NOTHING;
  if (isSensitive(change.path)) return { ...NOTHING, notes: [prompt("evidence#sensitive")], whole: false };
  const [before, after] = [change.before, change.after].map((entry) => readSide(change.path, entry, contents));
  if (!before || !after) return { ...NOTHING, whole: false };
  const notes = texts([before.note && prompt("evidence#was", { note: before.note }), after.note]);
  // The old lines may all be there still.
  if (after.isHuge) return { ...NOTHING, notes, whole: false };
  const whole = [before, after].every(({ lines, isCut }) => lines && !isCut);
  return { ...oneHunk(before.lines ?? [], after.lines ?? []), notes, whole };
}

/** One side of a change. It has no `lines` if they cannot be shown. */
type Side = { lines?: string[]; note?: string; isHuge?: boolean; isCut?: boolean };

/** Nothing if it was not read. */
function readSide(path: string, entry: Entry | undefined, contents: Map<string, Content>): Side | undefined {
  if (!entry) return { lines: [] };
  const content = contents.get(entry.blob);
  if (!content) return undefined;
  const { size, bytes } = content;
  if (!bytes) return { note: prompt("evidence#huge", { size }), isHuge: true };
  if (isLink(entry)) return { lines: [], note: prompt("evidence#link", { target: showPath(bytes.toString()) }) };
  if (size === 0) return { lines: [], note: prompt("evidence#empty") };
  const text = readableText(path, bytes);
  if (text === undefined) return { note: prompt("evidence#binary", { size }) };
  const note = bytes.includes(0) ? prompt("evidence#decoded") : undefined;
  return { lines: linesOf(spellOut(text)), note, isCut: isFlooded(text) };
}

/** For text that git will not compare: all that lies between the first difference and the last. */
function oneHunk(before: string[], after: string[]): Pick<Body, "text" | "added" | "removed"> {
  const shared = Math.min(before.length, after.length);
  let head = 0;
  while (head < shared && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shared && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = before.slice(head, before.length - tail).map((line) => `-${line}`);
  const added = after.slice(head, after.length - tail).map((line) => `+${line}`);
  const lines = [`@@ -${head + 1},${removed.length} +${head + 1},${added.length} @@`, ...removed, ...added];
  return { text: lines.length > 1 ? lines.join("\n") : "", added: added.length, removed: removed.length };
}

function modeNotes({ before, after }: Change): string[] {
  if (!after || isExecutable(before) === isExecutable(after)) return [];
  return [prompt(isExecutable(after) ? "evidence#executable" : "evidence#not-executable")];
}

function isModeOnly({ before, after }: Change): boolean {
  return before?.blob === after?.blob && !isLink(before) && !isLink(after);
}

const isLink = (entry?: Entry): boolean => entry?.mode === "120000";
const isExecutable = (entry?: Entry): boolean => entry?.mode === "100755";

/** Such as `modified src/a.ts (+3 -1)`. */
export function summarizeDiff(diff: Diff): string {
  const facts = texts([diff.added + diff.removed > 0 && `+${diff.added} -${diff.removed}`, ...diff.notes]);
  return `${classifyChange(diff)} ${showPath(diff.path)}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}`;
}
