// In a pi that the worker has started: give it the sealed goal to read, and keep its file tools out of .wiggum/.

import { readFileSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { orNothing } from "../errors.ts";
import { prompt } from "../prompts.ts";

/** `sealed` is .wiggum/runs/<run>/goal.md. */
export function briefSubagent(pi: ExtensionAPI, sealed: string): void {
  const home = resolve(sealed, "../../..");
  const isWithin = (folder: string, path: string): boolean =>
    !relative(folder, path).startsWith("..") && !isAbsolute(relative(folder, path));

  pi.on("before_agent_start", ({ systemPrompt }, ctx) => {
    const goal = isWithin(resolve(home, ".."), ctx.cwd) ? orNothing(() => readFileSync(sealed, "utf8")) : undefined;
    return goal ? { systemPrompt: `${systemPrompt}\n\n${prompt("worker#subagent", { goal })}` } : undefined;
  });
  pi.on("tool_call", ({ toolName, input }, ctx) => {
    const writes = ["write", "edit"].includes(toolName) && "path" in input;
    return writes && isWithin(home, resolve(ctx.cwd, String(input.path)))
      ? { block: true, reason: prompt("worker#subagent-blocked") }
      : undefined;
  });
}
