// Follows a PowerShell line without running it, as trace.ts does for bash. Every block counts as run.

import { expandHome } from "../../files.ts";
import type { Activity, Folders } from "../guard.ts";
import { locate, UNKNOWN } from "../paths.ts";
import { translateCmdlet } from "./cmdlets.ts";
import { guessOutput, unwrap } from "./invocations.ts";
import { listInvocationTouches } from "./touches.ts";
import { trace } from "./trace.ts";

const QUOTED = /@'\r?\n[\s\S]*?\n'@|@"\r?\n[\s\S]*?\n"@|'(?:[^']|'')*'|"(?:[^"`]|`[\s\S]|"")*"/;
const TOKENS = {
  blank: /[^\S\n]+|`\r?\n|<#[\s\S]*?#>|#.*/,
  end: /[;\n]|&&|\|\|/,
  pipe: /\|\s*/,
  open: /[$@]?\(|@?\{/,
  close: /[)}]/,
  comma: /,\s*/,
  merge: /[\d*]>&\d/,
  redirect: /[\d*]?>>?/,
  assign: /\$[\w:]+\s*[-+]?=/,
  call: /&|\.(?=\s+\S)(?<=(?:^|[;\n{(|])\s*\.)/,
  word: new RegExp(`(?:${QUOTED.source}|\`.|\\$\\{[^}]*\\}|[^\\s;|&(){},'"\`])+`),
};
const ALTERNATIVES = Object.entries(TOKENS).map(([kind, { source }]) => `(?<${kind}>${source})`);
const TOKEN = new RegExp(ALTERNATIVES.join("|"), "gy");
const WORD_PART = new RegExp(`${QUOTED.source}|(?:\`.|[^'"\`])+`, "g");
const EXPANSION = /`([\s\S])|\$\{([^}]*)\}|\$(\w+(?::\w+)?)|\$\(.*\)/g;

interface Token {
  kind: keyof typeof TOKENS;
  text: string;
}

interface Scope {
  /** Those not yet read. */
  tokens: Token[];
  /** Keyed in lower case. A variable may hold a list. */
  variables: Map<string, string[]>;
  pushed: string[];
  seen: Activity;
  context: Folders;
}

export function tracePowerShell(line: string, context: Folders): Activity {
  const { cwd, home, tmp } = context;
  const known = { pwd: cwd, home, "env:home": home, "env:userprofile": home, "env:temp": tmp, "env:tmp": tmp };
  const variables = new Map(Object.entries(known).map(([name, value]) => [name, [value]]));
  const seen: Activity = { invocations: [], touches: [] };
  readBlock({ tokens: tokenize(line), variables, pushed: [], seen, context });
  return seen;
}

/** Stops at a quote that is never closed. */
function tokenize(line: string): Token[] {
  const kinds = Object.keys(TOKENS) as Token["kind"][];
  return [...line.matchAll(TOKEN)].flatMap(({ 0: text, groups }) => {
    const kind = kinds.find((each) => groups?.[each] !== undefined);
    return !kind || kind === "blank" || kind === "merge" ? [] : { kind, text };
  });
}

const take = ({ tokens }: Scope, kind: Token["kind"]): Token | undefined =>
  tokens[0]?.kind === kind ? tokens.shift() : undefined;

const cwdOf = ({ variables }: Scope): string => variables.get("pwd")?.[0] ?? UNKNOWN;

/** Reads up to a closing bracket, and returns the values that the block would yield. */
function readBlock(scope: Scope): string[] {
  const values: string[] = [];
  while (scope.tokens.length > 0 && !take(scope, "close")) {
    const assignment = take(scope, "assign")?.text.toLowerCase();
    let output = readCommand(scope, [UNKNOWN]);
    while (take(scope, "pipe")) output = readCommand(scope, output);
    if (assignment)
      scope.variables.set(assignment.replace(/[$\s=+-]/g, ""), /[-+]/.test(assignment) ? [UNKNOWN] : output);
    else values.push(...output);
    take(scope, "end");
  }
  return values;
}

/** Reads one stage of a pipeline, and returns what it would yield. */
function readCommand(scope: Scope, input: string[]): string[] {
  const isCalled = take(scope, "call") !== undefined;
  const isExpression = !isCalled && /^[$@'"({]/.test(scope.tokens[0]?.text ?? "");
  const args: string[][] = [];
  while (scope.tokens[0] && !["end", "pipe", "close"].includes(scope.tokens[0].kind)) {
    const isRedirected = take(scope, "redirect");
    const values = readList(scope);
    if (isRedirected) scope.seen.touches.push({ effect: "write", path: locate(values[0] ?? "", cwdOf(scope)) });
    else args.push(values);
  }
  if (args.length === 0) return [];
  if (isExpression) return args.length === 1 ? args.flat() : [UNKNOWN];
  return invoke(args, scope, input);
}

/** Reads one argument, which commas or brackets may make a list. */
function readList(scope: Scope): string[] {
  const values: string[] = [];
  do {
    const token = scope.tokens.shift();
    if (token?.kind === "open") values.push(...readBlock(scope));
    else values.push(...(token?.kind === "word" ? expandWord(token.text, scope) : [UNKNOWN]));
  } while (take(scope, "comma"));
  return values;
}

/** Paths come out with forward slashes, which Windows takes too. */
function expandWord(word: string, { variables, context }: Scope): string[] {
  function expand(_all: string, escaped?: string, braced?: string, plain?: string): string {
    return escaped ?? variables.get((braced ?? plain ?? "").toLowerCase())?.join(" ") ?? UNKNOWN;
  }
  function expandPart(part: string): string {
    const [, quote, inner = part] = /^@?(['"])([\s\S]*)\1@?$/.exec(part) ?? [];
    const text = quote ? inner.replaceAll(quote + quote, quote) : inner;
    return quote === "'" ? text : text.replace(EXPANSION, expand);
  }
  // A property or an element, as in `$file.FullName`, is known only at run time.
  const values =
    word.startsWith("$") && /^\$[\w:]+([.[]|$)/.test(word)
      ? (variables.get(word.slice(1).toLowerCase()) ?? [UNKNOWN])
      : [word.replace(WORD_PART, expandPart)];
  return values.map((value) => expandHome(value, context.home).replaceAll("\\", "/"));
}

function invoke([[name = ""] = [], ...args]: string[][], scope: Scope, input: string[]): string[] {
  const { variables, pushed, seen, context } = scope;
  const cwd = cwdOf(scope);
  const program = name.toLowerCase().replace(/^.*\/|\.exe$/g, "");
  const words = args.flat();
  if (/^(iex|invoke-expression)$/.test(program)) return readBlock({ ...scope, tokens: tokenize(words.join(" ")) });
  if (/^(pwsh|powershell|cmd)$/.test(program)) {
    const start = words.findIndex((word) => /^[-/]c(ommand)?$/i.test(word));
    const line = start < 0 ? "" : words.slice(start + 1).join(" ");
    const tokens = tokenize(program === "cmd" ? translateCmdSwitches(line) : line);
    return readBlock({ ...scope, tokens, variables: new Map(variables) });
  }
  if (program === "bash" || program === "sh") {
    const inner = trace(words.includes("-c") ? (words.at(-1) ?? "") : "", { ...context, cwd });
    seen.invocations.push(...inner.invocations);
    seen.touches.push(...inner.touches);
    return [UNKNOWN];
  }

  const cmdlet = translateCmdlet(program, args, input);
  const argv = cmdlet?.argv ?? [program, ...words];
  if (argv[0] === "pushd") pushed.push(cwd);
  if (/^(cd|pushd|popd)$/.test(argv[0] ?? "")) {
    variables.set("pwd", [locate((argv[0] === "popd" ? pushed.pop() : argv[1]) ?? UNKNOWN, cwd)]);
    return [];
  }
  const invocations = unwrap(argv, cwd, input);
  seen.invocations.push(...invocations);
  seen.touches.push(...invocations.flatMap(listInvocationTouches));
  return cmdlet?.output ?? invocations.flatMap((invocation) => guessOutput(invocation, context.root));
}

/** cmd's `rd` and `del` are also PowerShell's aliases, and only their switches differ. */
const translateCmdSwitches = (line: string): string =>
  line.replace(/ \/s(?= |$)/gi, " -Recurse").replace(/ \/[a-z](?= |$)/gi, "");
