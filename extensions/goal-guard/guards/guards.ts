// The guardrails on files, and the function that puts a tool call before every guardrail that is switched on.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import ignoreRules from "ignore";
import { orNothing } from "../errors.ts";
import { expandHome } from "../files.ts";
import { ANSWER_PATH, wiggumDir } from "../paths.ts";
import { isSensitive } from "../project/file-kinds.ts";
import { dangerous } from "./dangerous.ts";
import type { Activity, Effect, Folders, GuardContext, Touch } from "./guard.ts";
import { type Guard, type Objection, objection, takesAway } from "./guard.ts";
import { followLinksAbove, isInside, locate, reaches, toRelativePath, UNKNOWN } from "./paths.ts";
import { byProgram } from "./shell/invocations.ts";
import { tracePowerShell } from "./shell/powershell.ts";
import { trace } from "./shell/trace.ts";

export type { GuardContext, Objection };

const WORKER_FILES = [ANSWER_PATH, ".wiggum/.escalate"];

/** Blocks changes to the sealed goal, to our records and to protected files. Snapshots catch what gets past it. */
const protect: Guard = ({ touches }, context) => {
  for (const touch of touches) {
    if (touch.effect !== "edit" && touch.effect !== "write" && !takesAway(touch)) continue;
    const subject = toRelativePath(touch.path, context.cwd);
    const section = whyProtected(touch, subject, context);
    if (section) return objection("block", section, subject);
  }
  return undefined;
};

/** The section of prompts/guards.md that applies, if any. */
function whyProtected(touch: Touch, name: string, context: GuardContext): string | undefined {
  if (reaches(touch.path, join(context.root, ".git", "wiggum")) && !touch.path.includes("*")) return "records";
  if (!reaches(touch.path, wiggumDir(context.cwd))) return context.isProtected(name) ? "protected" : undefined;
  if (WORKER_FILES.includes(name)) return undefined;
  if (name !== ".wiggum/goal.md") return "records";
  if (context.sealed) return "sealed";
  return takesAway(touch) ? "draft" : undefined;
}

/** Asks before a sensitive file is read, copied or changed. Its name alone is no secret. */
const privacy: Guard = ({ touches }, { cwd }) => {
  // A trailing wildcard, as in `.env*`, may match nothing.
  const touch = touches.find(({ effect, path }) => effect !== "list" && isSensitive(path.replace(/\.?\*+$/, "")));
  return touch && objection("ask", "sensitive", toRelativePath(touch.path, cwd));
};

const BLOCKED_IF_IGNORED: Effect[] = ["list", "read", "edit"];

/** Keeps the worker from looking at or editing paths in .ckignore. Commands may still run, build and clean them. */
const ignore: Guard = ({ touches }, { cwd, ckignore }) => {
  if (!ckignore) return undefined;
  const rules = ignoreRules().add(ckignore);
  const subject = touches
    .filter(({ effect }) => BLOCKED_IF_IGNORED.includes(effect))
    .filter(({ path }) => isInside(path, cwd) && !isInside(path, wiggumDir(cwd)))
    .map(({ path }) => toRelativePath(path, cwd))
    // The path may be a folder, which rules such as `dist/` match only with its slash.
    .find((name) => name !== "." && (rules.ignores(name) || rules.ignores(`${name}/`)));
  return subject === undefined ? undefined : objection("block", "ignored", subject);
};

/** By the names that WIGGUM_DISABLE uses. */
const GUARDS: Record<string, Guard> = { dangerous, protect, privacy, ignore };

/** A block wins over an ask. */
export function inspect(call: ToolCall, context: GuardContext): Objection | undefined {
  const objections = listObjections(call, context);
  return objections.find(({ action }) => action === "block") ?? objections[0];
}

/** Why a command in a drafted goal may not run, if there is a reason. */
export function findCommandDanger(command: string, context: GuardContext): string | undefined {
  return listObjections({ tool: "bash", input: { command } }, context).find(({ guard }) => guard === "dangerous")
    ?.reason;
}

function listObjections(call: ToolCall, context: GuardContext): Objection[] {
  const activity = orNothing(() => traceCall(call, { ...context, cwd: call.cwd ?? context.cwd }));
  if (!activity) return [];
  const touches = activity.touches.filter(({ path }) => path !== UNKNOWN).map((touch) => nameInRepo(touch, context));
  return Object.entries(GUARDS).flatMap(([guard, objectTo]) => {
    if (context.disabled.has(guard)) return [];
    const objection = orNothing(() => objectTo({ ...activity, touches }, context));
    return objection ? { guard, ...objection } : [];
  });
}

/** A path that reaches the repo through a link, as /tmp/app does on macOS, is judged under its name in the repo. */
function nameInRepo(touch: Touch, { root }: GuardContext): Touch {
  if (isInside(touch.path, root)) return touch;
  const path = followLinksAbove(touch.path);
  return isInside(path, root) ? { ...touch, path } : touch;
}

/** The paths that a call would touch, as far as its text tells. */
export function listTouches(call: ToolCall, folders: Folders): Touch[] {
  return orNothing(() => traceCall(call, folders))?.touches.filter(({ path }) => path !== UNKNOWN) ?? [];
}

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
  /** Where its relative paths start, if not in the run's folder: a subagent may work elsewhere. */
  cwd?: string;
}

const FILE_TOOLS = byProgram<Effect>({ "read grep": "read", "write edit": "edit", "find ls": "list" });

function traceCall({ tool, input }: ToolCall, context: Folders): Activity | undefined {
  const { glob } = input;
  const effect = FILE_TOOLS.get(tool);
  if (!effect) return traceShellTool({ tool, input }, context);
  const written = input.path ?? ".";
  if (typeof written !== "string") return undefined;
  const plain = expandHome(written, context.home) || ".";
  const path = plain.startsWith("file://") ? fileURLToPath(plain) : locate(plain, context.cwd);
  const selected = typeof glob === "string" && !glob.startsWith("!") ? [{ effect, path: join(path, glob) }] : [];
  return { invocations: [], touches: [{ effect, path }, ...selected] };
}

/** Extensions and MCP servers bring shell tools under names of their own, so a shell tool is known by its command. */
function traceShellTool({ tool, input }: ToolCall, context: Folders): Activity | undefined {
  const command = input.command ?? input.cmd;
  if (typeof command !== "string") return undefined;
  // pi's own shell tools take no folder, and ignore one that the model makes up.
  const folder = tool === "bash" || tool === "powershell" ? undefined : (input.cwd ?? input.workdir);
  const cwd = typeof folder === "string" ? locate(expandHome(folder, context.home) || ".", context.cwd) : context.cwd;
  return (/powershell|pwsh/i.test(tool) ? tracePowerShell : trace)(command, { ...context, cwd });
}
