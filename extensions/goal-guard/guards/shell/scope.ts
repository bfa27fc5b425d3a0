// The state of one shell while a line is traced. A subshell gets a copy.

import type { Activity } from "../guard.ts";
import { locate, UNKNOWN } from "../paths.ts";
import { readArguments } from "./arguments.ts";
import type { Invocation } from "./invocations.ts";

export interface Scope {
  variables: Map<string, string>;
  pushed: string[];
  /** What arrives on stdin, a line each. */
  input: string[];
  root: string;
  /** These two are shared by all scopes. */
  seen: Activity;
  budget: { passes: number };
}

export function fork(scope: Scope): Scope {
  return { ...scope, variables: new Map(scope.variables), pushed: [...scope.pushed] };
}

export function cwdOf(scope: Scope): string {
  return scope.variables.get("PWD") ?? UNKNOWN;
}

export function moveTo(folder: string, scope: Scope): void {
  const from = cwdOf(scope);
  scope.variables.set("OLDPWD", from).set("PWD", locate(folder, from));
}

/** Carries out `cd`, `pushd` or `popd`. */
export function changeFolder({ program, args, cwd }: Invocation, scope: Scope): void {
  const [folder] = readArguments(args).operands;
  if (program === "pushd") scope.pushed.push(cwd);
  if (program === "popd") moveTo(scope.pushed.pop() ?? UNKNOWN, scope);
  else if (folder === "-") moveTo(scope.variables.get("OLDPWD") ?? UNKNOWN, scope);
  else moveTo(folder ?? scope.variables.get("HOME") ?? UNKNOWN, scope);
}
