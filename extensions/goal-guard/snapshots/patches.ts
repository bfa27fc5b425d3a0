// Diffs and searches of snapshots, by name. Git's output is read as it comes, so only what is kept takes memory.

import { UserError } from "../errors.ts";
import { decode, fitsArgument } from "../text/bytes.ts";
import { type Git, GitError, quoteAsGit } from "./git.ts";
import { toLiteralPathspec } from "./objects.ts";
import type { Match, Patch, Tree } from "./snapshots.ts";

/** Within the limit that Windows sets for a command line. */
const MAX_ARGUMENT_CHARS = 24_000;
const SEARCH_TIMEOUT_MS = 60_000;
const LONGEST_HEADER = 64 * 1024;
/** In bytes. A patch is cut at a longer line, which takes many times its size to read. */
const LONGEST_LINE = 4 * 1024 * 1024;
const LONGEST_MATCH = 1024 * 1024;

/**
 * The lines at which git takes a function to begin. The first pattern that matches decides, and `!` rules a line out.
 * A start that is missed only joins two functions, while a false one cuts a function short. So nested functions are
 * left out. They are set on git's default driver, because the store's attributes allow no other.
 */
const FUNCTION_STARTS = [
  // Statements that look like a method, and labels.
  "!^[ \t]*(if|else|for|foreach|while|switch|catch|match|return|go|defer|(async )?function|where)([^A-Za-z0-9_]|$)",
  "!^[A-Za-z_]+:[[:space:]]*$",
  // Git's own rule: a word at the margin.
  "^[A-Za-z_$]",
  // A method in Python, in Rust, and in languages with braces. Then a test case in JavaScript.
  "^[ \t]+(async )?def [A-Za-z0-9_]+[(](self|cls|[[:space:]]*$)",
  "^[ \t]+(pub[a-z()]* |const |async |unsafe )*fn [A-Za-z0-9_]+[<(]",
  "^(\t| {2,4})[A-Za-z_#*][][A-Za-z0-9_$#*<>, ]*[(][^()]*[)][^;=()]*[{][[:space:]]*$",
  "^[ \t]+(it|test)[(]",
].join("\n");

export async function readPatches(
  git: Git,
  [from, to]: [Tree, Tree],
  names: string[],
  maxChars: number,
  wholeFunctions = false,
): Promise<Map<string, Patch>> {
  const patches = new Map<string, Patch>();
  if (names.length === 0) return patches;
  const wanted = new Map(
    names.map((name) => [`diff --git ${quoteAsGit(`a/${name}`)} ${quoteAsGit(`b/${name}`)}`, name]),
  );
  const pathspecs = names.map(toLiteralPathspec);
  const only = names.every(fitsArgument) && pathspecs.join(" ").length < MAX_ARGUMENT_CHARS ? pathspecs : [];
  let name: string | undefined;
  let inHunks = false;
  const context = wholeFunctions ? ["--function-context"] : [];
  const config = wholeFunctions ? [`diff.default.xfuncname=${FUNCTION_STARTS}`] : [];
  const output = git.stream(["diff-tree", "-r", "-p", ...context, from, to, "--", ...only], { config });
  for await (const lines of splitChunks(output, Math.min(4 * maxChars + LONGEST_HEADER, LONGEST_LINE))) {
    for (const bytes of lines) {
      const line = bytes.toString("utf8", 0, LONGEST_LINE);
      if (line.startsWith("diff --git ")) {
        name = wanted.get(line);
        inHunks = false;
        // A file that became a symlink has two sections.
        if (name && !patches.has(name)) patches.set(name, { text: "", cut: false, added: 0, removed: 0 });
      }
      if (!name) continue;
      if (line.startsWith("Binary files ")) patches.delete(name);
      inHunks ||= line.startsWith("@@");
      if (inHunks) append(patches.get(name) as Patch, line, maxChars, bytes.length > LONGEST_LINE);
    }
  }
  return patches;
}

function append(patch: Patch, line: string, maxChars: number, isTorn: boolean): void {
  if (line.startsWith("+")) patch.added++;
  if (line.startsWith("-")) patch.removed++;
  if (patch.cut) return;
  patch.text += `${line}\n`;
  patch.cut = isTorn || patch.text.length > maxChars;
  if (patch.cut) patch.text = patch.text.slice(0, maxChars);
}

export async function searchTree(git: Git, tree: Tree, pattern: string, maxMatches: number): Promise<Match[]> {
  const matches: Match[] = [];
  const args = ["grep", "-I", "-n", "-z", "-E", "-e", pattern, tree];
  let record = "";
  try {
    for await (const lines of splitChunks(
      git.stream(args, { allow: [1], timeoutMs: SEARCH_TIMEOUT_MS }),
      LONGEST_MATCH,
    )) {
      for (const part of lines) {
        if (matches.length >= maxMatches) return matches;
        record += decode(part);
        const [name = "", line, ...text] = record.split("\0");
        if (line) matches.push({ path: name.slice(tree.length + 1), line: Number(line), text: text.join("\0") });
        // With no line number yet, the line break was part of the name.
        record = line ? "" : `${record}\n`;
      }
    }
  } catch (error) {
    throw error instanceof GitError ? new UserError(`The search failed: ${error.message}`) : error;
  }
  return matches;
}

/** The lines that each chunk completes. Only LF ends a line, and one of over `maxBytes` loses its middle. */
async function* splitChunks(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer[]> {
  let unfinished: Buffer[] = [];
  let held = 0;
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      const tail = chunk.subarray(start, end);
      lines.push(unfinished.length > 0 ? Buffer.concat([...unfinished, tail]) : tail);
      unfinished = [];
      held = 0;
      start = end + 1;
    }
    if (held <= maxBytes) unfinished.push(chunk.subarray(start));
    held += chunk.length - start;
    yield lines;
  }
}
