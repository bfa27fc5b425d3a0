// Puts a model's tool calls inside the fence. A shell command is wrapped. File tools run in pi's own process, so their
// paths are checked here, and turned into those under which that process finds the site's files.

import { homedir, tmpdir } from "node:os";
import { delimiter, join, relative, resolve } from "node:path";
import { isWithin, tryLstat } from "../../files.ts";
import { listTouches, type ToolCall } from "../../guards/guards.ts";
import { followLinks } from "../../guards/paths.ts";
import type { Shell } from "../../process/command.ts";
import { enterFolder } from "../../process/command.ts";
import { shellWord } from "../../text/escape.ts";
import { joined } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { repointText } from "../private/copy.ts";
import type { Fence } from "./fence.ts";
import { mayWrite } from "./policy.ts";

/** A fence as plain data, which a subagent's pi can be given. */
export type FenceData = Pick<Fence, "method" | "policy" | "wrapper" | "seenCwd" | "inside"> & {
  env: Record<string, string | null>;
  shell: Shell;
};

export function toFenceData({ method, policy, wrapper, seenCwd, inside, env }: Fence, shell: Shell): FenceData {
  const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? null]));
  // pi puts this folder on the PATH that ours replaces.
  if (env.PATH) variables.PATH = joined([shell.bin, env.PATH], delimiter);
  return { method, policy, wrapper, seenCwd, inside, shell, env: variables };
}

export interface Routed {
  /** Why the call may not go ahead. */
  refusal?: string;
  /** The path that it may not write. */
  outside?: string;
  /** The call with the site's real path in place of the project's. This is what the guardrails read. */
  call: ToolCall;
  /** To be laid over the tool's input. */
  input: ToolCall["input"];
}

/** `cwd` is where the pi that makes the call runs. */
export function routeCall(fence: FenceData, given: ToolCall, cwd: string): Routed {
  const { layout, root } = fence.policy;
  const { command } = given.input;
  const isShell = typeof command === "string" && given.tool === "bash";
  const move = layout?.isMounted ? { from: layout.project, to: root } : undefined;
  // Another extension's shell tool runs outside the fence, where the project's path is the user's folder.
  const isOutside = !isShell && typeof given.input.path !== "string";
  const locate = (path: string): string =>
    isOutside ? followLinks(path) : toSite(fence, followLinks(toSite(fence, path)));
  const findTouches = (call: ToolCall) => listTouches(call, { cwd, root, home: homedir(), tmp: tmpdir() });

  // Where a fence stands around the shell, it knows better than any reading of the command.
  const touches = isShell && fence.method !== "none" ? [] : findTouches(given);
  // pi's own environment keeps the tokens that it was started with.
  const isLogin = (path: string): boolean => fence.policy.logins?.includes(path) || /^\/proc\/.*\/environ$/.test(path);
  const login = touches.map(({ path }) => followLinks(path)).find(isLogin);
  if (login) return { call: given, input: {}, refusal: prompt("guards#sensitive", { subject: login }) };
  const written = touches.filter(({ effect }) => !["list", "read", "use"].includes(effect));
  const isInLayer = (path: string): boolean =>
    !isOutside && layout?.isMounted === true && layout.layers.some(({ at }) => isWithin(path, at));
  const outside = written
    .map(({ path }) => locate(path))
    .find((path) => !mayWrite(fence.policy, path) && !isInLayer(path));
  if (outside) return { call: given, input: {}, outside, refusal: prompt("fence#file", { path: outside }) };

  if (isShell) {
    const call = move ? { ...given, input: { ...given.input, command: repointText(command, move) } } : given;
    return { call, input: { command: wrapCommand(fence, command, cwd) } };
  }
  const named = typeof given.input.path === "string" ? touches[0]?.path : undefined;
  if (!named || !layout) return { call: given, input: {} };
  const real = locate(named);
  const path = toSite(fence, named);
  const call = path === named ? given : { ...given, input: { ...given.input, path } };
  const inside = findInside(fence, real, written.length > 0);
  return { call, input: inside || real !== followLinks(named) ? { path: inside ?? real } : {} };
}

/** Where a path in the project really lies, for a site that is mounted there. */
export function toSite({ policy: { layout, root } }: FenceData, path: string): string {
  const isMoved = layout?.isMounted && !isWithin(path, root) && isWithin(path, layout.project);
  return isMoved ? join(root, relative(layout.project, path)) : path;
}

/** The way to a file that only the site's own mounts show. */
function findInside({ inside, policy }: FenceData, real: string, isWritten: boolean): string | undefined {
  const { root, layout } = policy;
  if (!inside || !layout) return undefined;
  const isInSite = isWithin(real, root);
  const seen = isInSite ? join(layout.project, relative(root, real)) : real;
  const mounts = inside.mounts.filter((mount) => !isInSite || isWithin(mount, layout.project));
  const path = mounts.some((mount) => isWithin(seen, mount)) ? `/proc/${inside.pid}/root${seen}` : undefined;
  // pi saves a command's long output in the temp folder that it sees itself.
  return path && (isWritten || isInSite || tryLstat(path)) ? path : undefined;
}

function wrapCommand({ wrapper, env, seenCwd, policy, shell }: FenceData, command: string, cwd: string): string {
  const variables = Object.entries(env).map(([name, value]) =>
    value === null ? `unset ${name}` : `export ${name}=${shellWord(value)}`,
  );
  if (wrapper.length === 0) return [...variables, command].join("; ");
  const folder = seenCwd && isWithin(cwd, policy.root) ? resolve(seenCwd, relative(policy.cwd, cwd)) : cwd;
  const script = enterFolder(folder) + joined([shell.prefix, command]);
  return [...variables, `exec ${[...wrapper, shell.shell, ...shell.args, script].map(shellWord).join(" ")}`].join("; ");
}
