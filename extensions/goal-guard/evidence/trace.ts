// Follows a shell command through package scripts and Makefiles to the files that it names.

import { posix } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { splitManifest } from "../project/manifests.ts";
import { type Reader, readText, type Tree } from "../snapshots/snapshots.ts";

interface Walk {
  reader: Reader;
  tree: Tree;
  /** Every path that a word could stand for, whether or not there is such a file. */
  paths: Set<string>;
  /** The package scripts that run, if they exist. */
  scripts: Map<string, { manifest: string; name: string }>;
  /** All the scripts of each package.json on the way. */
  manifests: Map<string, Record<string, string>>;
  recipes: Set<string>;
  /** How many commands run in the end. One that only leads to others is not counted. */
  programs: number;
}

const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/;
const SHELL = /^(?:ba|z|da)?sh$/;
const FOLDER_FLAG = /^(?:--prefix|--dir|--cwd|--directory|-C)$/;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** The files in the snapshot that a command names, itself or through package scripts and make recipes. */
export async function listFilesRunBy(reader: Reader, tree: Tree, command: string): Promise<string[]> {
  const [{ paths }, files] = await Promise.all([traceCommand(reader, tree, command), reader.list(tree)]);
  return files.filter((file) => paths.has(file));
}

export async function traceCommand(reader: Reader, tree: Tree, command: string): Promise<Walk> {
  const walk: Walk = {
    reader,
    tree,
    paths: new Set(),
    scripts: new Map(),
    manifests: new Map(),
    recipes: new Set(),
    programs: 0,
  };
  await followLine(walk, command, ".");
  return walk;
}

async function followLine(walk: Walk, line: string, start: string): Promise<void> {
  let folder = start;
  for (const words of listCommands(parse(line))) {
    const { programs } = walk;
    if (words[0] === "cd") folder = posix.join(folder, words[1] ?? ".");
    else await followCommand(walk, words, folder);
    if (walk.programs === programs && !/^(?:cd|export|set)$/.test(words[0] ?? "")) walk.programs++;
  }
}

/** A program that we know may stand anywhere, behind a wrapper such as `time` or `env`. */
async function followCommand(walk: Walk, words: string[], folder: string): Promise<void> {
  for (const [i, word] of words.entries()) {
    const args = words.slice(i + 1);
    for (const path of guessPaths(word, words[i - 1])) walk.paths.add(resolve(walk, folder, path));
    const inner = posix.join(folder, findOption(args, FOLDER_FLAG) ?? ".");
    if (PACKAGE_MANAGER.test(word) || (word === "node" && args[0] === "--run")) await followScripts(walk, args, inner);
    if (word === "make") await followMake(walk, args, inner);
    if (SHELL.test(word)) await followLine(walk, findOption(args, /^-\w*c$/) ?? "", folder);
  }
}

function guessPaths(word: string, previous = ""): string[] {
  const path = word.replace(/^--?[\w-]+=|::.*/g, "").replaceAll("\\", "/");
  if (previous === "-m") return [".py", "/__main__.py"].map((ending) => path.replaceAll(".", "/") + ending);
  if (previous === "--bench") return [`benches/${path}.rs`];
  if (previous === "node" || previous === "tsx") return ["", ".js", ".ts", "/index.js"].map((ending) => path + ending);
  return previous === "run" ? [path, `${path}/main.go`] : [path];
}

function resolve({ reader }: Walk, folder: string, path: string): string {
  const home = `${reader.location.cwd.replaceAll("\\", "/")}/`;
  return path.startsWith(home) ? posix.normalize(path.slice(home.length)) : posix.join(folder, path);
}

async function followScripts(walk: Walk, args: string[], folder: string): Promise<void> {
  const manifest = posix.join(folder, "package.json");
  const scripts = walk.manifests.get(manifest) ?? (await readScripts(walk, manifest));
  walk.manifests.set(manifest, scripts);
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const names = own.map((arg) => (arg === "t" ? "test" : arg)).flatMap((name) => [`pre${name}`, name, `post${name}`]);
  for (const name of names) {
    const key = `${manifest} ${name}`;
    if (!Object.hasOwn(scripts, name) || walk.scripts.has(key)) continue;
    walk.scripts.set(key, { manifest, name });
    await followLine(walk, scripts[name] ?? "", folder);
  }
}

async function readScripts({ reader, tree }: Walk, manifest: string): Promise<Record<string, string>> {
  const { scripts } = splitManifest(manifest, await readText(reader, tree, manifest));
  return Object.fromEntries(Object.entries(scripts ?? {}).map(([name, body]) => [name, String(body)]));
}

async function followMake(walk: Walk, args: string[], folder: string): Promise<void> {
  const named = findOption(args, /^(?:-f|--file)$/);
  const files = (named ? [named] : MAKEFILES).map((name) => posix.join(folder, name));
  for (const file of files) walk.paths.add(file);
  const texts = await Promise.all(files.map((file) => readText(walk.reader, walk.tree, file)));
  const rules = [...texts.join("\n").matchAll(/^(\w[\w./-]*) *:(?!=)(.*)((?:\r?\n\t.*)*)/gm)];
  const asked = args.filter((arg) => rules.some(([, target]) => target === arg));
  const targets = new Set(asked.length > 0 ? asked : [rules[0]?.[1]]);
  for (const target of targets) {
    const [, , needs = "", recipe = ""] = rules.find(([, name]) => name === target) ?? [];
    const key = `${folder} ${target}`;
    if (walk.recipes.has(key)) continue;
    walk.recipes.add(key);
    for (const need of needs.trim().split(/\s+/)) targets.add(need);
    for (const line of recipe.split("\n")) await followLine(walk, line.trim().replace(/^[@+-]+/, ""), folder);
  }
}

/** The words of each simple command, in order. Redirections are left out. */
function listCommands(node: SyntaxNode): string[][] {
  const commands: string[][] = [];
  if (node.type === "Command" && node.name) {
    commands.push([node.name, ...node.args].flatMap((word) => (word.type === "Word" ? word.value : [])));
  }
  forEachChild(node, (child) => commands.push(...listCommands(child)));
  return commands;
}

function findOption(args: string[], flag: RegExp): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  return words.find((_, i) => flag.test(words[i - 1] ?? ""));
}
