// PowerShell's file cmdlets, each as the Unix program that touches the same paths.

import { posix } from "node:path";
import { UNKNOWN } from "../paths.ts";
import { byProgram } from "./invocations.ts";

/** The parameters that take no value. Any other takes the next word, so that a value never passes for a path. */
const SWITCHES =
  "recurse force whatif confirm verbose passthru append nonewline raw wait name file directory hidden simplematch casesensitive";

interface Call {
  /** From `-Path` or its like, the first operand, or the pipeline. */
  paths: string[];
  /** The operands after that. */
  rest: string[][];
  /** The value of the parameter, under its full name or a shortened one. Empty for a switch. */
  get(name: string): string[] | undefined;
}

interface Translation {
  argv: string[];
  /** What goes down the pipeline, where the Unix program would print something else. */
  output?: string[];
}

const asProgram =
  (program: string) =>
  ({ paths }: Call): Translation => ({ argv: [program, ...paths] });

const asTransfer =
  (program: string) =>
  ({ paths, rest, get }: Call): Translation => ({
    argv: [program, ...paths, ...(get("destination") ?? rest[0] ?? ["."])],
  });

const CMDLETS = byProgram<(call: Call) => Translation>({
  "remove-item ri rm rmdir rd del erase": (call) => ({
    argv: ["rm", ...(call.get("recurse") ? ["-r"] : []), ...(isNarrowed(call) ? listChildren(call) : call.paths)],
  }),
  "move-item mi mv move": asTransfer("mv"),
  "copy-item cpi cp copy": asTransfer("cp"),
  "rename-item rni ren": ({ paths }) => ({ argv: ["mv", ...paths, UNKNOWN] }),
  "get-content gc cat type": asProgram("cat"),
  "select-string sls": ({ paths, rest, get }) => ({
    argv: ["cat", ...((get("path") ?? get("literalpath") ?? get("pattern")) ? paths : rest.flat())],
  }),
  "set-content add-content ac clear-content clc out-file tee-object tee": asProgram("tee"),
  "new-item ni": ({ paths, get }) => ({
    argv: get("name") || /^d/i.test(`${get("itemtype")}`) ? [] : ["tee", ...paths],
  }),
  "get-childitem gci ls dir": (call) => ({ argv: ["ls", ...call.paths], output: listChildren(call) }),
  "get-item gi resolve-path": ({ paths }) => ({ argv: [], output: paths }),
  "join-path": ({ paths, rest, get }) => ({
    argv: [],
    output: paths.map((path) => [path, ...(get("childpath") ?? rest.flat())].join("/")),
  }),
  "get-location gl pwd": () => ({ argv: ["pwd"] }),
  "set-location sl cd chdir": asProgram("cd"),
  "push-location pushd": asProgram("pushd"),
  "pop-location popd": asProgram("popd"),
});

/** Missing for any other program. `program` is in lower case, and `input` is what the pipeline brings. */
export function translateCmdlet(program: string, args: string[][], input: string[]): Translation | undefined {
  const translate = CMDLETS.get(program);
  if (!translate) return undefined;
  const call = bindParameters(args, program.match(/^(get-childitem|gci|ls|dir)$/) ? ["."] : input);
  return call.get("whatif") ? { argv: [] } : translate(call);
}

function bindParameters(args: string[][], defaultPaths: string[]): Call {
  const named: { name: string; values: string[] }[] = [];
  const operands: string[][] = [];
  const unread = [...args];
  for (let arg = unread.shift(); arg; arg = unread.shift()) {
    const [, given, attached] = /^-([a-z]+)(?::(.+))?$/i.exec(arg[0] ?? "") ?? [];
    const name = given?.toLowerCase();
    if (!name) operands.push(arg);
    else if (attached) named.push({ name, values: [attached, ...arg.slice(1)] });
    else named.push({ name, values: ` ${SWITCHES}`.includes(` ${name}`) ? [] : (unread.shift() ?? []) });
  }
  const get: Call["get"] = (full) => named.find(({ name }) => full.startsWith(name))?.values;
  const paths = get("path") ?? get("literalpath") ?? get("filepath") ?? operands.shift() ?? defaultPaths;
  return { paths, rest: operands, get };
}

const isNarrowed = ({ get }: Call): boolean => ["filter", "include", "exclude"].some(get);

/** Patterns for what a listing of the paths would hold. */
function listChildren(call: Call): string[] {
  const leaf = isNarrowed(call) || call.rest.length > 0 ? `*${UNKNOWN}` : "*";
  return call.paths.map((path) => (posix.extname(path) ? path : `${path}/${leaf}`));
}
