// Which paths the common programs touch. The arguments of any other program are taken for plain text.

import { basename, extname } from "node:path";
import type { Effect, Invocation, Touch } from "../guard.ts";
import { locate } from "../paths.ts";
import { byProgram, readArguments, readFind } from "./invocations.ts";

type Paths = Partial<Record<Effect, string[]>>;
type Rule = (args: string[]) => Paths;

const SEARCH_OPTIONS = "e f m A B C regexp file include exclude exclude-dir";

const PROGRAMS = byProgram<Rule>({
  "cat tac nl less more bat strings xxd od hexdump base64 diff uniq": each("read"),
  "head tail": each("read", "n c"),
  cut: each("read", "d f c"),
  "ls tree": each("list", "I L P ignore"),
  "source . scp openssl": each("use"),
  "tar zip": each("use", "exclude"),
  "tee touch": each("write"),
  truncate: each("write", "s r size"),
  "chmod chown": (args) => ({ write: args.filter((word) => !/^(-[Rvfc]+|--.*)$/.test(word)).slice(1) }),
  "unlink shred": each("remove", "n s"),
  rimraf: each("purge"),
  "grep egrep fgrep": (args) => ({ read: filesAfterScript(args, SEARCH_OPTIONS) }),
  "rg ag": (args) => ({ read: filesAfterScript(args, `${SEARCH_OPTIONS} g t T glob iglob type ignore`) }),
  "awk gawk": (args) => ({ read: filesAfterScript(args, "f F v") }),
  jq: (args) => ({ read: args.some((word) => word.startsWith("--arg")) ? [] : readArguments(args).operands.slice(1) }),
  "sed perl": streamEditor,
  "cp install ln": (args) => transfer(args, "use"),
  mv: (args) => transfer(args, "move"),
  rm: remove,
  rsync,
  git,
  find: (args) => ({ list: readFind(args).roots }),
  dd: (args) => ({ read: captured(args, /^if=(.+)/), write: captured(args, /^of=(.+)/) }),
  sort: (args) => ({ ...each("read", "o k t output")(args), write: optionValue(args, "o output") }),
  curl: (args) => ({ use: captured(args, /^(?:[\w-]+=)?@(.+)/), write: optionValue(args, "o output") }),
  wget: (args) => ({ write: optionValue(args, "O output-document") }),
});

export function listInvocationTouches({ program, args, cwd }: Invocation): Touch[] {
  const paths = Object.entries(PROGRAMS.get(program)?.(args) ?? {}) as [Effect, string[]][];
  return paths.flatMap(([effect, names]) => names.map((name) => ({ effect, path: locate(name, cwd) })));
}

function each(effect: Effect, valued?: string): Rule {
  return (args) => ({ [effect]: readArguments(args, valued).operands });
}

function captured(args: string[], pattern: RegExp): string[] {
  return args.flatMap((word) => pattern.exec(word)?.[1] ?? []);
}

function optionValue(args: string[], names: string): string[] {
  return [readArguments(args, names).value(names) ?? []].flat();
}

/** The first operand is a pattern or a script, unless an option gave it. */
function filesAfterScript(args: string[], valued: string): string[] {
  const { operands, has } = readArguments(args, valued);
  return operands.slice(has("e f regexp file expression") ? 0 : 1);
}

function streamEditor(args: string[]): Paths {
  // The empty word is the backup suffix that BSD sed demands.
  const files = filesAfterScript(args.filter(Boolean), "e f expression file");
  const inPlace = args.some((word) => /^(-[\dlnprsuzE]*i|--in-place)/.test(word));
  return inPlace ? { write: files } : { read: files };
}

function remove(args: string[]): Paths {
  const { operands, has } = readArguments(args);
  return { [has("r R recursive") ? "purge" : "remove"]: operands };
}

function transfer(args: string[], effect: "use" | "move"): Paths {
  const { operands, value } = readArguments(args, "t m S target-directory mode");
  const folder = value("t target-directory");
  const sources = folder ? operands : operands.slice(0, -1);
  const target = folder ?? operands.at(-1) ?? "";
  // A name such as `.env` has no extension, and is a file all the same.
  const mayBeFolder = !extname(target) && !/^\.(?!wiggum$)/.test(basename(target));
  const isFolder = (source: string) =>
    folder || sources.length > 1 || /[/.]$/.test(target) || (extname(source) && mayBeFolder);
  const write = sources.map((source) => (isFolder(source) ? `${target}/${basename(source)}` : target));
  return { [effect]: sources, write };
}

function rsync(args: string[]): Paths {
  const { operands, has } = readArguments(args, "e f exclude include filter");
  if (has("n dry-run")) return {};
  const emptiesTarget = args.some((word) => word.startsWith("--del")) && operands.at(-2)?.endsWith("/");
  return { ...transfer(operands, "use"), purge: emptiesTarget ? operands.slice(-1) : [] };
}

function git([subcommand, ...args]: string[]): Paths {
  const { operands, has } = readArguments(args, "S G grep");
  if (has("n dry-run")) return {};
  if (subcommand === "rm") return has("cached") ? {} : remove(args);
  if (subcommand === "mv") return transfer(args, "move");
  const paths = operands.filter((path) => !path.startsWith(":"));
  if (subcommand === "add") return { use: paths };
  const shows = subcommand === "show" || subcommand === "diff" || subcommand === "blame";
  return shows ? { read: paths.map((path) => path.replace(/^[^:/]{2,}:/, "")) } : {};
}
