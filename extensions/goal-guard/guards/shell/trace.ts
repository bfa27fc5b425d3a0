// Follows a shell line without running it: which programs it would start, in which folder, with which arguments.
// Every branch counts as taken.

import type { Assignment, Command, Redirection, SyntaxNode, Word, WordPart } from "unbash";
import { forEachChild, parse } from "unbash";
import { expandHome } from "../../files.ts";
import type { Activity, Folders, Invocation } from "../guard.ts";
import { locate, UNKNOWN } from "../paths.ts";
import { guessOutput, readArguments, unwrap } from "./invocations.ts";
import { listInvocationTouches } from "./touches.ts";

const SHELLS = /^(ba|da|z|k|a)?sh$/;
/** After this many passes a loop is followed once only, so that nested loops cannot hang us. */
const LOOP_PASSES = 500;

/** The state of one shell while a line is traced. A subshell gets a copy. */
interface Scope {
  variables: Map<string, string>;
  pushed: string[];
  /** What arrives on stdin, a line each. */
  input: string[];
  root: string;
  /** These two are shared by all scopes. */
  seen: Activity;
  budget: { passes: number };
}

function fork(scope: Scope): Scope {
  return { ...scope, variables: new Map(scope.variables), pushed: [...scope.pushed] };
}

function cwdOf(scope: Scope): string {
  return scope.variables.get("PWD") ?? UNKNOWN;
}

function moveTo(folder: string | undefined, scope: Scope): void {
  const from = cwdOf(scope);
  scope.variables.set("OLDPWD", from).set("PWD", locate(folder ?? UNKNOWN, from));
}

/** Carries out `cd`, `pushd` or `popd`. */
function changeFolder({ program, args, cwd }: Invocation, scope: Scope): void {
  const [folder] = readArguments(args).operands;
  if (program === "pushd") scope.pushed.push(cwd);
  if (program === "popd") moveTo(scope.pushed.pop(), scope);
  else moveTo(folder === "-" ? scope.variables.get("OLDPWD") : (folder ?? scope.variables.get("HOME")), scope);
}

export function trace(line: string, { cwd, root, home, tmp }: Folders): Activity {
  const variables = new Map(Object.entries({ PWD: cwd, HOME: home, TMPDIR: tmp }));
  const seen: Activity = { invocations: [], touches: [] };
  walk(parse(line), { variables, pushed: [], input: [UNKNOWN], root, seen, budget: { passes: LOOP_PASSES } });
  return seen;
}

/** Returns what the node would print. */
function walk(node: SyntaxNode, scope: Scope): string[] {
  switch (node.type) {
    case "Command":
      return command(node, scope);
    case "Pipeline":
      if (node.commands.length === 1) return walkChildren(node, scope);
      return node.commands.reduce((input, stage) => walk(stage, { ...fork(scope), input }), scope.input);
    case "Subshell":
    case "Function":
    case "CommandExpansion":
    case "ProcessSubstitution":
      return walkChildren(node, fork(scope));
    case "Redirected":
      for (const redirection of node.redirects) redirect(redirection, scope);
      return walk(node.command, scope);
    case "For":
      for (const value of node.wordlist?.flatMap((word) => expandToFields(word, scope)) ?? [UNKNOWN]) {
        scope.variables.set(node.name.value, value);
        walk(node.body, scope);
        if (--scope.budget.passes < 0) break;
      }
      return [UNKNOWN];
    default:
      return walkChildren(node, scope);
  }
}

function walkChildren(node: SyntaxNode, scope: Scope): string[] {
  const printed: string[] = [];
  forEachChild(node, (child) => void printed.push(...walk(child, scope)));
  return printed;
}

function command(node: Command, scope: Scope): string[] {
  const words = [node.name ?? [], node.args].flat();
  const argv = words.flatMap((word) => (word.type === "Word" ? expandToFields(word, scope) : assign(word, scope)));
  // Assignments in front of a program are for that program alone.
  for (const word of node.prefix) if (word.type === "Assignment") assign(word, node.name ? fork(scope) : scope);
  const input = node.redirects.map((redirection) => redirect(redirection, scope)).findLast(Boolean) ?? scope.input;
  return unwrap(argv, cwdOf(scope), input).flatMap((invocation) => invoke(invocation, scope, input));
}

function invoke(invocation: Invocation, scope: Scope, input: string[]): string[] {
  const { program, args } = invocation;
  scope.seen.invocations.push(invocation);
  scope.seen.touches.push(...listInvocationTouches(invocation));
  if (program === "cat" && args.length === 0) return input;
  if (program === "eval") return walk(parse(args.join(" ")), scope);
  if (SHELLS.test(program)) return nestedShell(invocation, scope, input);
  if (/^(cd|pushd|popd)$/.test(program)) {
    changeFolder(invocation, scope);
    return [];
  }
  return guessOutput(invocation, scope.root);
}

function nestedShell({ args, cwd }: Invocation, scope: Scope, input: string[]): string[] {
  const { has, operands } = readArguments(args, "o O");
  const [script, ...parameters] = operands;
  if (has("n") || (script !== undefined && !has("c"))) return [UNKNOWN];
  const inner = fork(scope);
  moveTo(cwd, inner);
  for (const [index, value] of parameters.entries()) inner.variables.set(String(index), value);
  return walk(parse(script ?? input.join("\n")), { ...inner, input: [UNKNOWN] });
}

/** Notes the file that is read or written. Returns the text, where the redirection feeds text to stdin. */
function redirect(node: Redirection, scope: Scope): string[] | undefined {
  if (node.type === "HereDoc") {
    walkChildren(node, scope);
    return [node.body.text];
  }
  const target = node.target ? expandToText(node.target, scope) : UNKNOWN;
  if (node.type === "HereString") return [target];
  const isDescriptor = node.operator.endsWith("&") && /^[\d-]+$/.test(target);
  const effect = node.operator.includes(">") ? "write" : "read";
  if (!isDescriptor) scope.seen.touches.push({ effect, path: locate(target, cwdOf(scope)) });
  return undefined;
}

function assign({ name, value, append }: Assignment, scope: Scope): string {
  const text = value.type === "Word" && !append ? expandToText(value, scope) : UNKNOWN;
  scope.variables.set(name, text);
  return `${name}=${text}`;
}

/** Marks where an unquoted expansion falls apart into fields. */
const BREAK = "\0";
const MAX_ALTERNATIVES = 64;

/** The arguments that the word becomes, as far as its text tells. Wildcards stay as they are. */
function expandToFields(word: Word, scope: Scope): string[] {
  let texts = word.parts ? [""] : [word.value];
  for (const part of word.parts ?? []) {
    const endings = part.type === "BraceExpansion" ? expandBraces(part.text) : [unquoted(part, scope)];
    texts = texts.flatMap((text) => endings.map((ending) => text + ending)).slice(0, MAX_ALTERNATIVES);
  }
  const home = scope.variables.get("HOME") ?? UNKNOWN;
  if (/^[~{]/.test(word.text)) texts = texts.map((text) => expandHome(text, home).replace(/^~[\w+-]+/, UNKNOWN));
  return texts.flatMap((text) => text.split(BREAK));
}

/** The word as one string, as in an assignment. */
function expandToText(word: Word, scope: Scope): string {
  return expandToFields(word, scope).join(" ");
}

function expandBraces(braces: string): string[] {
  const inner = braces.slice(1, -1);
  return /[{$`]/.test(inner) ? [UNKNOWN] : inner.replace(/["']/g, "").split(",");
}

function unquoted(part: WordPart, scope: Scope): string {
  const text = expand(part, scope);
  return part.type.endsWith("Expansion") ? text.replace(/\s+/g, BREAK) : text;
}

function expand(part: WordPart, scope: Scope): string {
  switch (part.type) {
    case "Literal":
    case "Glob":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.map((child) => expand(child, scope)).join("");
    case "SimpleExpansion":
      return scope.variables.get(part.text.slice(1)) ?? UNKNOWN;
    case "ParameterExpansion": {
      const { operation } = part;
      const keepsValue = !operation || (operation.type === "Default" && !operation.operator.endsWith("+"));
      return (keepsValue && !part.prefix ? scope.variables.get(part.parameter) : undefined) ?? UNKNOWN;
    }
    case "CommandExpansion":
      return part.script ? walk(part.script, fork(scope)).join(" ") : UNKNOWN;
    case "ProcessSubstitution":
      if (part.script) walk(part.script, fork(scope));
      return UNKNOWN;
    default:
      return UNKNOWN;
  }
}
