// The worker's tools: those that we give it, and what its calls of pi's own tools do.

import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import type { AmendmentRequest, WorkerHooks } from "../../../run/worker/worker.ts";
import { AMEND_TOOL, MEMORY_TOOL, WORKER_TOOLS } from "../../../run/worker/worker.ts";
import { prompt } from "../../../text/prompts.ts";

const text = { type: "string" };
const AMEND_PARAMETERS = {
  properties: { goal: text, paths: { type: "array", items: text }, probe: text, reason: text },
  required: ["reason"],
};
const MEMORY_PARAMETERS = { properties: { attempt: { type: "number" }, run: text } };

/** The type of the session's entries that say whether `past_attempts` is offered. */
const MEMORY_ENTRY = "goal-guard-memory";

type Answer = (input: unknown, signal?: AbortSignal) => Promise<string> | undefined;

/** Returns the switch that offers them to the model, or takes them away. */
export function registerTools(pi: ExtensionAPI, hooks: () => Partial<WorkerHooks>): (on: boolean) => void {
  function register(name: string, prompts: string, parameters: object, answer: Answer): void {
    pi.registerTool({
      name,
      label: name.replace("_", " "),
      description: prompt(`${prompts}#${name}`),
      parameters: { type: "object", ...parameters },
      executionMode: "sequential",
      async execute(_id, input, signal) {
        const said = (await answer(input, signal)) ?? prompt("worker#over");
        return { content: [{ type: "text", text: said }], details: undefined };
      },
    });
  }

  const requestAmendment: Answer = (input, signal) => hooks().requestAmendment?.(input as AmendmentRequest, signal);
  register(AMEND_TOOL, "exception", AMEND_PARAMETERS, requestAmendment);
  register(MEMORY_TOOL, "memory", MEMORY_PARAMETERS, (input) => hooks().recallAttempts?.(input));

  let isOn = false;
  let hasMemory = false;

  function syncActiveTools(): void {
    const wanted = isOn ? [AMEND_TOOL, ...(hasMemory ? [MEMORY_TOOL] : [])] : [];
    const active = pi.getActiveTools();
    if (WORKER_TOOLS.every((name) => active.includes(name) === wanted.includes(name))) return;
    pi.setActiveTools([...active.filter((name) => !WORKER_TOOLS.includes(name)), ...wanted]);
  }

  // Tools head a provider's cached prefix. So the list changes only between turns, and the session remembers it for a
  // paused run and for a later pi.
  pi.on("before_agent_start", (_, { sessionManager }) => {
    if (!isOn) return;
    const last = sessionManager
      .getEntries()
      .findLast((entry) => entry.type === "custom" && entry.customType === MEMORY_ENTRY);
    const wasOffered = last?.type === "custom" && last.data === true;
    hasMemory = hooks().hasAttempts?.() ?? wasOffered;
    if (hasMemory !== wasOffered) pi.appendEntry(MEMORY_ENTRY, hasMemory);
    syncActiveTools();
  });

  return (on) => {
    isOn = on;
    syncActiveTools();
  };
}

/** Reports each shell command that any extension refuses. Such a call ends in an error, and never reaches `tool_result`. */
export function watchBlockedCommands(pi: ExtensionAPI, onBlocked: (command: string) => void): void {
  const commands = new Map<string, unknown>();
  const ran = new Set<string>();
  pi.on("tool_execution_start", ({ toolCallId, toolName, args }) => {
    if (toolName === "bash" || toolName === "powershell") commands.set(toolCallId, args?.command);
  });
  pi.on("tool_result", ({ toolCallId }) => void ran.add(toolCallId));
  pi.on("tool_execution_end", ({ toolCallId, isError }, ctx) => {
    const command = commands.get(toolCallId);
    commands.delete(toolCallId);
    if (!ran.delete(toolCallId) && isError && typeof command === "string" && !ctx.signal?.aborted) onBlocked(command);
  });
}
