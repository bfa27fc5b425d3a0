// What a guardrail is: a function from what a tool call would do to an objection.

import { prompt } from "../text/prompts.ts";

/** Folders are absolute. */
export interface GuardContext {
  /** The folder where pi started. */
  cwd: string;
  /** The top of the repo. */
  root: string;
  home: string;
  tmp: string;
  disabled: ReadonlySet<string>;
  /** Until then, goal.md may be written. */
  sealed: boolean;
  /** Whether the path, relative to `cwd`, is a protected file that exists, or a folder that holds one. */
  isProtected(path: string): boolean;
  /** The text of the `.ckignore` in `cwd`. */
  ckignore?: string;
}

export type Folders = Pick<GuardContext, "cwd" | "root" | "home" | "tmp">;

export interface Objection {
  guard: string;
  action: "block" | "ask";
  /** For the worker: why, and what to do instead. */
  reason: string;
  /** The path or the command in question. */
  subject: string;
}

/**
 * `list` shows names and `read` shows content; `use` takes content without showing it. `edit` comes from a file tool,
 * `write` from the shell. `move` takes a path from its place, and `purge` is a removal that descends into folders.
 */
export type Effect = "list" | "read" | "use" | "edit" | "write" | "move" | "remove" | "purge";

export interface Touch {
  effect: Effect;
  /** Absolute. It may hold wildcards. */
  path: string;
}

/** What a tool call would do, as far as its text tells. */
export interface Activity {
  invocations: Invocation[];
  touches: Touch[];
}

export type Guard = (activity: Activity, context: GuardContext) => Omit<Objection, "guard"> | undefined;

/** `section` is that of prompts/guards.md which says why. */
export function objection(action: Objection["action"], section: string, subject: string): ReturnType<Guard> {
  return { action, subject, reason: prompt(`guards#${section}`, { subject }) };
}

export function takesAway({ effect }: Touch): boolean {
  return effect === "move" || effect === "remove" || effect === "purge";
}

/** One program that a shell line would run. For git, `args` begins with the subcommand. */
export interface Invocation {
  program: string;
  args: string[];
  cwd: string;
}
