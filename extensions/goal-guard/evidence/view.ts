// The judge's read-only tools over two snapshots. Every answer is bounded and masked; a bad request gets an explanation.

import { posix } from "node:path";
import { runInNewContext } from "node:vm";
import { createLastAnswerCache, groupBy } from "../collections.ts";
import { messageOf } from "../errors.ts";
import { isSensitive } from "../project/file-kinds.ts";
import type { Match, Reader, Tree } from "../snapshots/snapshots.ts";
import { clip, linesOf, texts } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { MASK } from "../text/secrets.ts";
import { readDiffs, readFunctionDiffs, summarizeDiff } from "./pack/diffs.ts";
import { classifyChange, sortByImportance } from "./pack/importance.ts";
import { ANSWER, readableText, showPath, spellOut } from "./pack/text.ts";

export interface View {
  /** A file's lines, or the files in a folder. */
  readFile(request: { path: string; side?: "now" | "start" } & Range): Promise<string>;
  search(request: { pattern: string; path?: string }): Promise<string>;
  /** A file's hunks, or the changed paths in a folder or in all. */
  diff(request: { path?: string; offset?: number }): Promise<string>;
  /** The file of either snapshot that a model means by this path. */
  find(path: string): Promise<string | undefined>;
  /** The texts in which a quote from this path may occur, or nothing if neither snapshot has it. */
  shown(path: string): Promise<{ changed: boolean; texts: string[] } | undefined>;
}

export function createView(reader: Reader, from: Tree, to: Tree): View {
  const changes = rememberLast(async () => sortByImportance(await reader.changes(from, to)));
  const paths = { now: rememberLast(() => reader.list(to)), start: rememberLast(() => reader.list(from)) };
  const filesOf = (tree: Tree) => rememberLast((path: string) => openFile(reader, tree, path));
  const files = { now: filesOf(to), start: filesOf(from) };
  const changesTo = async (path: string) => (await changes()).filter((change) => change.path === path);
  const diffOf = rememberLast(async (path: string) => (await readDiffs(reader, from, to, await changesTo(path)))[0]);
  const functionsOf = rememberLast(async (path: string) =>
    (await readFunctionDiffs(reader, from, to, await changesTo(path), Infinity)).get(path),
  );
  const known = rememberLast(async () => new Set((await Promise.all([paths.now(), paths.start()])).flat()));
  const locate = async (given = ""): Promise<Place> => resolvePath(given, await known(), reader.location.cwd);

  return {
    async readFile({ path: given, side = "now", ...range }) {
      const { kind, path } = await locate(given);
      if (kind === "missing") return explain("missing", path);
      if (kind === "folder") return page((await paths[side]()).filter((p) => p.startsWith(path)).map(showPath), range);
      const file = await files[side](path);
      if (file.text === undefined) return file.refusal;
      return file.text === "" ? prompt("evidence#empty") : page(linesOf(file.text), range);
    },

    async search({ pattern, path: given }) {
      const { kind, path } = await locate(given);
      if (kind === "missing") return explain("missing", path);
      if (kind === "folder") return searchTree(reader, to, pattern, path);
      const file = await files.now(path);
      return file.text === undefined ? file.refusal : searchText(path, file.text, pattern);
    },

    async diff({ path: given, offset }) {
      const { kind, path } = await locate(given);
      if (kind === "missing") return explain("missing", path);
      if (kind === "folder") {
        const inside = (await changes()).filter((change) => change.path.startsWith(path));
        const lines = inside.map((change) => `${classifyChange(change)} ${showPath(change.path)}`);
        return lines.length > 0 ? page(lines, { offset }) : explain("same", path || ".");
      }
      const diff = await diffOf(path);
      if (!diff) return explain("same", path);
      if (diff.text === "") return summarizeDiff(diff);
      const lines = [...linesOf(diff.text), ...(diff.whole ? [] : [prompt("evidence#diff-ends")])];
      return `${summarizeDiff(diff)}\n${page(lines, { offset })}`;
    },

    async find(given) {
      const { kind, path } = await locate(given);
      return kind === "file" ? path : undefined;
    },

    async shown(given) {
      const { kind, path } = await locate(given);
      if (kind !== "file") return undefined;
      const sides = Promise.all([files.now(path), files.start(path)]);
      const [[now, start], diff, functions] = await Promise.all([sides, diffOf(path), functionsOf(path)]);
      const hunks = new Set([diff?.text, functions]);
      return { changed: diff !== undefined, texts: texts([now.text, start.text, ...hunks]) };
    },
  };
}

/** A folder's path is empty or ends in a slash. */
type Place = { kind: "file" | "folder" | "missing"; path: string };

/** Reads a path as models write it: quoted, absolute, with backslashes, or with the `a/` and `b/` of a diff. */
function resolvePath(given: string, known: Set<string>, cwd: string): Place {
  if (known.has(ANSWER.path) && (given === ANSWER.name || (given === "answer.md" && !known.has(given))))
    return { kind: "file", path: ANSWER.path };
  const slashed = given.trim().replaceAll("\\", "/");
  const home = `${cwd.replaceAll("\\", "/")}/`;
  const plain = posix.normalize(`${slashed}/`.startsWith(home) ? slashed.slice(home.length) : slashed);
  const guesses = [plain, plain.replace(/^[ab]\//, "")];
  const file =
    [given, ...guesses].find((path) => known.has(path)) ??
    (given.startsWith('"') ? [...known].find((path) => showPath(path) === given) : undefined);
  if (file !== undefined) return { kind: "file", path: file };
  if (/^\.?\/?$/.test(plain)) return { kind: "folder", path: "" };
  const folders = guesses.map((path) => posix.join(path, "/"));
  const folder = folders.find((each) => [...known].some((path) => path.startsWith(each)));
  return folder ? { kind: "folder", path: folder } : { kind: "missing", path: given };
}

/** A file's printable text, or why there is none. */
type Opened = { text: string } | { text?: undefined; refusal: string };

async function openFile(reader: Reader, tree: Tree, path: string): Promise<Opened> {
  if (isSensitive(path)) return { refusal: prompt("evidence#sensitive") };
  const content = await reader.read(tree, path);
  if (!content) return { refusal: explain("other-side", path) };
  const text = content.bytes && readableText(path, content.bytes);
  if (text !== undefined) return { text: spellOut(text) };
  return { refusal: prompt(content.bytes ? "evidence#binary" : "evidence#huge", { size: content.size }) };
}

function explain(section: string, path: string): string {
  return prompt(`evidence#${section}`, { path: clip(showPath(path), 300) });
}

/** Remembers the last answer, so that paging through a big file reads and masks it once. */
function rememberLast<Value, Key = void>(load: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const remember = createLastAnswerCache<Value>();
  return (key) => remember(load, key, () => load(key));
}

interface Range {
  /** The first line, counted from 1. */
  offset?: number;
  limit?: number;
}

const PAGE_CHARS = 16_000;
const PAGE_LINES = 400;
const ROW_CHARS = 4000;

/** One page, and how to get the next. A long line is folded into several, so that every character can be reached. */
function page(lines: string[], { offset, limit }: Range): string {
  const rows = lines.flatMap(foldLine);
  const first = Math.max(1, Math.floor(offset || 1));
  if (first > rows.length) return prompt("evidence#past-end", { total: rows.length });
  const wanted = rows.slice(first - 1, first - 1 + Math.max(1, Math.min(limit || PAGE_LINES, PAGE_LINES)));
  let size = 0;
  const shown = wanted.filter((row) => {
    size += row.length + 1;
    return size <= PAGE_CHARS;
  });
  const last = first + shown.length - 1;
  if (first === 1 && last === rows.length) return shown.join("\n");
  const note = last < rows.length ? "evidence#more" : "evidence#last-page";
  return [...shown, prompt(note, { first, last, total: rows.length, next: last + 1 })].join("\n");
}

function foldLine(line: string): string[] {
  if (line.length <= ROW_CHARS) return [line];
  const rows = line.match(new RegExp(`.{1,${ROW_CHARS}}`, "gsu")) ?? [];
  return rows.map((row, i) => (i === 0 ? row : `↪${row}`));
}

const MAX_SHOWN_MATCHES = 50;
const MAX_CANDIDATES = 20_000;
const MATCH_WIDTH = 240;
const SEARCH_TIMEOUT_MS = 5000;

/** Searches one file's masked text. The time limit ends a pattern that backtracks without end. */
function searchText(path: string, text: string, pattern: string): string {
  const lines = linesOf(text);
  try {
    const regex = new RegExp(pattern.replaceAll("[:space:]", "\\s").replaceAll("[:digit:]", "\\d"));
    const find = (): number[] => lines.map((line) => line.search(regex));
    const columns: number[] = runInNewContext("find()", { find }, { timeout: SEARCH_TIMEOUT_MS });
    const matches = columns.flatMap((column, i) =>
      column < 0 ? [] : { path, line: i + 1, text: (lines[i] ?? "").slice(Math.max(0, column - MATCH_WIDTH / 2)) },
    );
    return formatMatches(matches, false);
  } catch (error) {
    return badPattern(error);
  }
}

/**
 * Git searches the unmasked snapshot, so lines that hold a secret are left out whatever the pattern. Otherwise a secret
 * could be guessed from the answers, one character at a time.
 */
async function searchTree(reader: Reader, tree: Tree, pattern: string, folder: string): Promise<string> {
  let found: Match[];
  try {
    found = await reader.search(tree, pattern.replaceAll("\\d", "[0-9]").replaceAll("(?:", "("), MAX_CANDIDATES);
  } catch (error) {
    return badPattern(error);
  }
  const candidates = found.filter(({ path }) => path.startsWith(folder) && !isSensitive(path));
  const matches: Match[] = [];
  for (const [path, inFile] of groupBy(candidates, (match) => match.path)) {
    if (matches.length > MAX_SHOWN_MATCHES) break;
    const lines = linesOf((await openFile(reader, tree, path)).text ?? "");
    for (const { line } of inFile) {
      const text = lines[line - 1];
      if (text !== undefined && !text.includes(MASK)) matches.push({ path, line, text });
    }
  }
  return `${formatMatches(matches, found.length >= MAX_CANDIDATES)}\n${prompt("evidence#search-skips")}`;
}

function formatMatches(matches: Match[], flooded: boolean): string {
  const shown = matches.slice(0, MAX_SHOWN_MATCHES);
  const rows = shown.map(({ path, line, text }) => `${showPath(path)}:${line}: ${clip(text.trim(), MATCH_WIDTH)}`);
  if (flooded || matches.length > MAX_SHOWN_MATCHES) rows.push(prompt("evidence#more-matches"));
  return rows.join("\n") || prompt("evidence#no-matches");
}

function badPattern(error: unknown): string {
  return prompt("evidence#bad-pattern", { reason: clip(messageOf(error), 400) });
}
