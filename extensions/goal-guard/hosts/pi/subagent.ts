// In a pi that the worker has started: give it the sealed goal to read, and hold it to the run's fence, guardrails and limits.

import { resolve } from "node:path";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { distinctBy, sum } from "../../collections.ts";
import { readTextFile } from "../../files.ts";
import type { ToolCall } from "../../guards/guards.ts";
import { inspect } from "../../guards/guards.ts";
import { isInside } from "../../guards/paths.ts";
import { createGuardContext } from "../../guards/rules.ts";
import type { FenceData, Routed } from "../../sites/fence/tool-calls.ts";
import { routeCall, toSite } from "../../sites/fence/tool-calls.ts";
import { prompt } from "../../text/prompts.ts";
import { appendToLog, readLog, readNotice } from "./spend/channel.ts";
import { type Charge, watchCharges } from "./spend/charges.ts";
import { normalizeInput } from "./version.ts";

/** `sealed` is .wiggum/runs/<run>/goal.md. */
export function briefSubagent(pi: ExtensionAPI, sealed: string): void {
  const home = resolve(sealed, "../../..");

  pi.on("before_agent_start", ({ systemPrompt }, ctx) => {
    const goal = isInside(ctx.cwd, resolve(home, "..")) ? readTextFile(sealed) : undefined;
    return goal ? { systemPrompt: `${systemPrompt}\n\n${prompt("worker#subagent", { goal })}` } : undefined;
  });
  pi.on("tool_call", ({ toolName, input }, ctx) => {
    const writes = ["write", "edit"].includes(toolName) && "path" in input;
    return writes && isInside(resolve(ctx.cwd, String(normalizeInput(input).path)), home)
      ? { block: true, reason: prompt("worker#subagent-blocked") }
      : undefined;
  });
}

/** `folder` is the channel to the run. */
export function superviseSubagent(pi: ExtensionAPI, folder: string): void {
  /** A turn that begins once the run is over, as in a server that was left running, is none of its business. */
  let isInRun = false;
  pi.on("agent_start", () => {
    isInRun = readNotice(folder, "allowance") !== undefined;
  });

  const report = (charge: Charge): void => appendToLog(folder, { charge });
  watchCharges(pi, () => report);

  pi.on("context", (_, ctx) => {
    const why = isInRun && findReasonToStop(folder);
    if (!why) return;
    console.error(`Stopped by pi-goal-guard: ${why}`);
    ctx.abort();
  });

  pi.on("tool_call", ({ toolName, input }, ctx) => {
    if (isInRun && !readNotice(folder, "allowance")) return { block: true, reason: prompt("worker#over") };
    const given = { tool: toolName, input: normalizeInput(input) };
    const routed = routeSubagentsCall(readNotice(folder, "fence"), given, ctx.cwd);
    const rules = readNotice(folder, "guards");
    const objection = routed.refusal
      ? { guard: "fence", subject: `${routed.outside}`, reason: routed.refusal }
      : rules && inspect({ ...routed.call, cwd: routed.cwd }, createGuardContext(rules));
    if (!objection) return void Object.assign(input, routed.input);
    // Nobody can be asked here, so a question is a block, as in a headless run.
    appendToLog(folder, { guard: objection.guard, subject: objection.subject });
    return { block: true, reason: objection.reason };
  });
}

/** A pi that the worker's shell has started is inside the fence already, where an isolated site has the project's path. */
function routeSubagentsCall(gate: FenceData | undefined, call: ToolCall, cwd: string): Routed & { cwd: string } {
  if (!gate) return { call, cwd, input: {} };
  const routed = routeCall(gate, call, cwd);
  return process.env.WIGGUM_FENCED ? { ...routed, input: {}, cwd: toSite(gate, cwd) } : { ...routed, cwd };
}

/** Counts what every subagent has spent since the run last looked, this one included. */
function findReasonToStop(folder: string): string | undefined {
  const allowance = readNotice(folder, "allowance");
  if (!allowance) return "the goal's run has paused or ended.";
  const logged = readLog(folder, allowance.offset).lines.flatMap((line) => ("charge" in line ? line.charge : []));
  // Only the run can tell how much of a report is new.
  const charges = distinctBy(logged, ({ id }) => id).filter(({ kind }) => kind !== "report");
  const spent = {
    tokens: sum(charges.map(({ tokens }) => tokens)),
    cost: sum(charges.map(({ cost }) => cost)),
    billed: sum(charges.map(({ cost, subscription }) => (subscription ? 0 : cost))),
  };
  const isSpent = (name: keyof typeof spent): boolean => spent[name] >= (allowance.left[name] ?? Infinity);
  if (isSpent("cost") || isSpent("billed")) return "the goal's cost limit is reached.";
  return isSpent("tokens") ? "the goal's token limit is reached." : undefined;
}
