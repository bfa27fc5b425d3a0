// Reads a program's arguments, sees through programs that only run other programs, and guesses what a few simple ones
// print.

import { basename, dirname } from "node:path";
import { parseArgs } from "node:util";
import type { Invocation } from "../guard.ts";
import { locate, UNKNOWN } from "../paths.ts";

/** Each wrapper's options that take a value. */
const WRAPPERS = byProgram({
  "sudo doas": "u g h p C D R T U user group chdir",
  env: "u C unset chdir",
  timeout: "k s kill-after signal",
  "nice ionice": "n c adjustment",
  stdbuf: "i o e",
  time: "f o format output",
  exec: "a",
  "npx bunx": "p package",
  "builtin busybox command nohup setsid": "",
});

/** The programs that really run. `input` is what arrives on stdin, a line each. */
export function unwrap(argv: string[], cwd: string, input: string[]): Invocation[] {
  const [name, ...args] = argv;
  if (name === undefined) return [];
  const program = basename(name).replace(/\.exe$/i, "");
  if (program === "git") return [unwrapGit(args, cwd)];
  if (program === "xargs") return unwrap(xargsCommand(args, input), cwd, [UNKNOWN]);
  if (program === "find") {
    return [...readFind(args).commands.flatMap((command) => unwrap(command, cwd, [UNKNOWN])), { program, args, cwd }];
  }
  const valued = WRAPPERS.get(program);
  if (valued === undefined) return [{ program, args, cwd }];

  const { own, rest } = readArguments(args, valued);
  const start = program === "timeout" ? 1 : rest.findIndex((word) => !/^\w+=/.test(word));
  const folder = readArguments(own, valued).value(program === "env" ? "C chdir" : "D chdir") ?? ".";
  return start < 0 ? [] : unwrap(rest.slice(start), locate(folder, cwd), input);
}

function unwrapGit(args: string[], cwd: string): Invocation {
  const { own, rest } = readArguments(args, "C c git-dir work-tree namespace config-env");
  const folders = own.filter((_, index) => args[index - 1] === "-C");
  return { program: "git", args: rest, cwd: folders.reduce((from, folder) => locate(folder, from), cwd) };
}

function xargsCommand(args: string[], input: string[]): string[] {
  const valued = "I n P L d a s E max-args max-procs delimiter arg-file";
  const { own, rest } = readArguments(args, valued);
  const placeholder = readArguments(own, valued).value("I");
  if (placeholder) return fillIn(rest, placeholder, input);
  return [...(rest.length > 0 ? rest : ["echo"]), ...input];
}

/** What the program would print, a line each. A listing is given as a pattern. */
export function guessOutput({ program, args, cwd }: Invocation, root: string): string[] {
  const { operands } = readArguments(args);
  const [first = UNKNOWN] = operands;
  if (program === "pwd") return [cwd];
  if (program === "echo") return args.filter((word) => !/^-[neE]+$/.test(word));
  if (program === "printf") return first.includes("%") ? operands.slice(1) : first.split("\\n");
  if (program === "find") return readFind(args).found;
  if (program === "realpath") return [locate(first, cwd)];
  if (program === "dirname" && !first.includes(UNKNOWN)) return [dirname(first)];
  if (program === "ls" && operands.length === 0) return ["*"];
  if (program === "git" && args.includes("--show-toplevel")) return [root];
  if (program === "git" && first === "ls-files" && args.every((word) => word === first || word === "-z")) return ["*"];
  return [UNKNOWN];
}

/** Splits a program's arguments into options and operands. `valued` names the options that take a value. */
export function readArguments(args: string[], valued = "") {
  const options = Object.fromEntries(valued.split(" ").map((name) => [name, { type: "string" as const }]));
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === "option");
  const find = (names: string) => given.find(({ name }) => names.split(" ").includes(name));
  const start = tokens.find((token) => token.kind === "positional")?.index ?? args.length;
  return {
    operands: positionals,
    /** Everything from the first operand on: the command that a wrapper runs. */
    rest: args.slice(start),
    /** What comes before that. */
    own: args.slice(0, start),
    /** Names are given without dashes, with spaces between them. */
    has: (names: string): boolean => find(names) !== undefined,
    value: (names: string): string | undefined => find(names)?.value,
  };
}

/** A table from rows whose keys each name several programs, with spaces between them. */
export function byProgram<T>(rows: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(rows).flatMap(([names, row]) => names.split(" ").map((name) => [name, row] as const)));
}

const NARROWING = /^-(i?path|i?regex|i?wholename|i?lname|[acm](time|min)|newer\w*|size|empty|perm|user|xtype|inum)$/;

/** Patterns for what a `find` line would find, and the commands that it runs on that. `-delete` is given as `rm -r`. */
export function readFind(args: string[]): { roots: string[]; found: string[]; commands: string[][] } {
  const words = args.filter((word) => !/^-[HLPE]$/.test(word));
  const start = words.findIndex((word) => /^[-(!]/.test(word));
  const expression = start < 0 ? [] : words.splice(start);
  const roots = words.length > 0 ? words : ["."];
  const commands: string[][] = [];
  let names: string[] = [];
  let narrowed = false;
  let negated = false;

  for (let word = expression.shift(); word !== undefined; word = expression.shift()) {
    if (/^-(exec|ok)(dir)?$/.test(word)) {
      const end = expression.findIndex((next) => next === ";" || next === "+");
      commands.push(expression.splice(0, end < 0 ? expression.length : end));
    } else if (word === "-delete") commands.push(["rm", "-r", "{}"]);
    else if (word === "-prune" && /^-or?$/.test(expression[0] ?? "")) {
      names = [];
      narrowed = false;
    } else if (/^-i?name$/.test(word) && !negated) names.push(...expression.splice(0, 1));
    else if (NARROWING.test(word) || (word === "-type" && expression[0] === "l")) narrowed ||= !negated;
    negated = word === "!" || word === "-not";
  }

  const leaves = names.length > 0 ? names : [narrowed ? `*${UNKNOWN}` : "*"];
  const found = roots.flatMap((root) => leaves.map((leaf) => `${root}/${leaf}`));
  return { roots, found, commands: commands.map((command) => fillIn(command, "{}", found)) };
}

/** The command with each word that holds the placeholder repeated for every value. */
function fillIn(command: string[], placeholder: string, values: string[]): string[] {
  return command.flatMap((word) =>
    word.includes(placeholder) ? values.map((value) => word.split(placeholder).join(value)) : word,
  );
}
