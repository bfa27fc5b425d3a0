// The files that a user's words name. A word counts as a path if such a file exists.

import { existsSync, realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { distinctBy } from "../../collections.ts";
import { UserError } from "../../errors.ts";
import { expandHome, readIfFile } from "../../files.ts";
import { isSensitive } from "../../project/file-kinds.ts";
import { decodeText, MAX_TEXT_BYTES } from "../../text/decode.ts";
import { withoutData } from "../../text/escape.ts";
import { clip } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { NamedFile } from "../goal.ts";

const MOST = { files: 8, chars: 60_000, piecesInPath: 16 };
const DOCUMENT = /\.(mdx?|markdown|txt|rst|adoc|org|feature)$|(^|\/)prd\.json$/i;
/** Where tools keep their logins: a dotfile with no extension, git's folder, or any hidden path outside the project. */
const TOOL_SETTINGS = /(^|\/)\.[^./]+$|(^|\/)\.git\/|^(\.\.\/|[a-z]:\/)(.*\/)?\.[^./]/i;
const QUOTED = /(@?)(["'`])([^"'`\n]{1,300})\2/g;
const WORD = /(?:\b[A-Z]:(?=[\\/]))?[\p{L}\p{M}\p{N}_~./\\+@$()[\]{}-]{1,300}/gu;
/** What may be part of a path, or only stand beside one: punctuation, and scripts that put no blank between words. */
const PATH_EDGE =
  /([@()[\]{}]|\.+(?![\p{L}\p{N}_./\\])|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+)/u;

interface Mention {
  path: string;
  /** The file's absolute path. */
  file: string;
  /** Named with `@`, or a document, which may well hold the task. */
  isPreferred: boolean;
}

export function readNamedFiles(given: string, cwd: string): NamedFile[] {
  const words = withoutData(given);
  const quoted = [...words.matchAll(QUOTED)].flatMap(([, at, , path = ""]) => findFile(path, cwd, at === "@") ?? []);
  const rest = words.replace(QUOTED, (all, _at, _quote, path: string) => (findFile(path, cwd, false) ? " " : all));
  const bare = [...new Set(rest.match(/\S+/g))].flatMap((text) => findFilesBetweenBlanks(text, cwd));
  const mentions = [...quoted, ...bare].sort((a, b) => Number(b.isPreferred) - Number(a.isPreferred));
  const files: NamedFile[] = [];
  for (const mention of distinctBy(mentions, ({ file }) => file)) {
    if (files.length < MOST.files && !isPrivate(mention, cwd)) files.push(...readMention(mention));
  }
  return clipFiles(files, MOST.chars);
}

/** Shares `maxChars` among the files. What a short file does not need goes to the longer ones. */
export function clipFiles(files: NamedFile[], maxChars: number): NamedFile[] {
  const lengths = files.map(({ text }) => text.length).sort((a, b) => a - b);
  let left = maxChars;
  let share = maxChars;
  for (const [at, length] of lengths.entries()) {
    share = Math.floor(left / (lengths.length - at));
    if (length > share) break;
    left -= length;
  }
  return files.map(({ path, text }) => ({ path, text: clip(text, share) }));
}

/** pi's completion puts a path between blanks as it is, whatever signs it holds. The old line puts `@` before it. */
function findFilesBetweenBlanks(text: string, cwd: string): Mention[] {
  const path = text.replace(/[.,;:!?]$/, "");
  const whole = findFile(path, cwd, false) ?? (path.startsWith("@") && findFile(path.slice(1), cwd, true));
  return whole ? [whole] : [...new Set(text.match(WORD))].flatMap((word) => findFilesInWord(word, cwd));
}

/** Takes the longest runs of pieces that name a file, so `(app/[id]/page.tsx).` loses only its outer punctuation. */
function findFilesInWord(word: string, cwd: string): Mention[] {
  const pieces = word.split(PATH_EDGE).filter(Boolean);
  const mentions: Mention[] = [];
  for (let start = 0; start < pieces.length; start++) {
    for (let end = Math.min(pieces.length, start + MOST.piecesInPath); end > start; end--) {
      const mention = findFile(pieces.slice(start, end).join(""), cwd, pieces[start - 1] === "@");
      if (!mention) continue;
      mentions.push(mention);
      start = end - 1;
    }
  }
  return mentions;
}

function findFile(typed: string, cwd: string, hasAt: boolean): Mention | undefined {
  const path = typed.replaceAll("\\", "/").replace(/^\.\//, "");
  // This is the rest of a URL, which Windows would look up on the network.
  if (path.startsWith("//")) return undefined;
  const file = resolve(cwd, expandHome(path));
  if (!existsSync(file) || !statSync(file).isFile()) return undefined;
  return { path, file, isPreferred: hasAt || DOCUMENT.test(path) };
}

function isPrivate({ file, isPreferred }: Mention, cwd: string): boolean {
  const real = realpathSync(file);
  const paths = [relative(cwd, file), relative(realpathSync(cwd), real)].map((path) => path.replaceAll("\\", "/"));
  if (isSensitive(file) || isSensitive(real) || paths.includes(".wiggum/goal.md")) return true;
  return !isPreferred && paths.some((path) => TOOL_SETTINGS.test(path));
}

/** Empty for a file that is not text. */
function readMention({ path, file, isPreferred }: Mention): NamedFile[] {
  if (statSync(file).size > MAX_TEXT_BYTES) return isPreferred ? [{ path, text: prompt("background#too-big") }] : [];
  try {
    return [{ path, text: decodeText(readIfFile(file) ?? "") }];
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}
