// What the judge's pi process is given: tools that read the snapshots, `run`, and the verdict tool.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@mariozechner/pi-coding-agent";
import { orNothing } from "../../../errors.ts";
import type { View } from "../../../evidence/view.ts";
import { readTextFile } from "../../../files.ts";
import { isAlive } from "../../../process/alive.ts";
import { isImage } from "../../../project/file-kinds.ts";
import { prompt } from "../../../text/prompts.ts";
import { watchCreditPool } from "../spend/radius.ts";
import { toToolResult } from "./images.ts";
import { ANSWER_FILE, goAheadFile, MAX_TOOL_CALLS, SETUP_FILE, type Setup, TOOL_NAMES } from "./protocol.ts";

type Schema = ToolDefinition["parameters"];

const POLL_MS = 20;

const text = { type: "string" };
const count = { type: "integer" };
const list = (items: object): object => ({ type: "array", items });
const object = (properties: object, required: string[]): Schema => ({ type: "object", properties, required });

const citations = list(object({ path: text, quote: text }, ["path"]));

// Reasons come before rulings, so that a model has weighed the evidence by the time it names a state.
const VERDICT = {
  rationale: text,
  criteria: list(object({ id: text, note: text, met: { type: "boolean" }, citations }, ["id", "met", "citations"])),
  state: { type: "string", enum: ["DONE", "CONTINUE", "REDIRECT", "BLOCKED"] },
  next_directive: text,
  blocker: text,
  evidence: list(text),
  revoke_from: count,
  probes: list(text),
  concerns: list(text),
  assumptions: list(text),
  left_to_do: list(text),
};

export function registerJudge(pi: ExtensionAPI): void {
  const readSetup = (): Setup => JSON.parse(readFileSync(SETUP_FILE, "utf8"));
  const toTextResult = (reply: string) => ({ content: [{ type: "text" as const, text: reply }], details: undefined });
  let view: Promise<View> | undefined;
  let calls = 0;

  function registerReader(name: string, method: "readFile" | "search" | "diff", parameters: Schema): void {
    pi.registerTool<Schema, unknown>({
      name,

      label: name,
      description: prompt(`judge-tools#${name}`),
      parameters,
      // Our parent answers one call at a time.
      executionMode: "sequential",
      async execute(_id, input, _signal, onUpdate, ctx) {
        if (++calls > MAX_TOOL_CALLS) return toTextResult(prompt("judge-tools#spent"));
        if (method === "readFile" && isImage((input as { path: string }).path)) {
          onUpdate?.({ content: [], details: { input } });
          return awaitParentsAnswer(ctx);
        }
        view ??= openView(readSetup());
        return toTextResult(await (await view)[method](input as never));
      },
    });
  }
  const side = { type: "string", enum: ["now", "start"] };
  registerReader("read_file", "readFile", object({ path: text, side, offset: count, limit: count }, ["path"]));
  registerReader("search", "search", object({ pattern: text, path: text }, ["pattern"]));
  registerReader("diff", "diff", object({ path: text, offset: count }, []));

  pi.registerTool({
    name: "run",
    label: "run",
    description: prompt("judge-tools#run"),
    parameters: object({ command: text, files: { type: "object", additionalProperties: text }, show: list(text) }, [
      "command",
    ]),
    executionMode: "sequential",
    // As with the verdict, our parent does the validating.
    prepareArguments: (input) => ({ command: "", input }),
    async execute(_id, input, _signal, onUpdate, ctx) {
      onUpdate?.({ content: [], details: input });
      return awaitParentsAnswer(ctx);
    },
  });

  pi.registerTool({
    name: "verdict",
    label: "verdict",
    description: prompt("judge-tools#verdict"),
    parameters: object(VERDICT, ["rationale", "criteria", "state"]),
    // Our parent reads the raw arguments. pi's own validation would coerce them, or spend another request on them.
    prepareArguments: () => ({ criteria: [], rationale: "", state: "CONTINUE" }),
    execute: async () => ({ ...toTextResult(""), terminate: true }),
  });

  // pi would add the date and this process's random folder, and no provider cache would ever hit.
  pi.on("before_agent_start", () => {
    const { systemPrompt, canRun } = readSetup();
    if (!canRun) pi.setActiveTools(TOOL_NAMES.filter((name) => name !== "run"));
    return { systemPrompt };
  });
  // A summary of the evidence is not the evidence. The parent packs it smaller instead.
  pi.on("session_before_compact", () => ({ cancel: true }));
  // After a verdict, a reply that was cut off or a limit, the parent is about to end us, and no request must go out.
  pi.on("context", async ({ messages }) => {
    const replies = messages.filter(({ role }) => role === "assistant").length;
    while (replies > 0 && !existsSync(goAheadFile(replies))) await sleep(POLL_MS);
  });
  const isOnPlan = watchCreditPool(pi);
  pi.on("message_end", ({ message }) =>
    message.role === "assistant" && isOnPlan() ? { message: { ...message, isOnPlan: true } } : undefined,
  );
  exitWithParent();
}

async function awaitParentsAnswer(ctx: ExtensionContext): ReturnType<typeof toToolResult> {
  for (; ; await sleep(POLL_MS)) {
    const answer = readTextFile(ANSWER_FILE);
    if (answer === undefined) continue;
    rmSync(ANSWER_FILE);
    return toToolResult(JSON.parse(answer), ctx);
  }
}

async function openView({ location, from, to }: Setup): Promise<View> {
  const { openReader } = await import("../../../snapshots/reader.ts");
  const { createView } = await import("../../../evidence/view.ts");
  const { searchDotenv } = await import("../../../folder/dotenv.ts");
  await searchDotenv(location);
  return createView(openReader(location), from, to);
}

/** A parent that is killed cannot end us or remove our folder. One that dies before we are up closes our stdin. */
function exitWithParent(): void {
  const parent = process.ppid;
  const folder = process.cwd();
  // On Windows an orphan keeps its parent's id.
  setInterval(() => (process.ppid !== parent || !isAlive(parent)) && process.exit(1), 250).unref();
  if (!/goal-guard-judge-\w+$/.test(folder)) return;
  process.on("exit", () => orNothing(() => rmSync(folder, { recursive: true, force: true })));
}
