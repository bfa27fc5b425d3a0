// Reads the JSON events that the judge's pi prints, up to its verdict or a fault.

import { z } from "zod";
import { classifyTrouble, type Reply } from "../../../judge/judge.ts";
import { PROBE_LIMITS } from "../../../judge/probe.ts";
import { readVerdict, readVerdictText } from "../../../judge/verdict.ts";
import { parseJson, parseModelJson } from "../../../text/json.ts";
import { MAX_TOOL_CALLS } from "./protocol.ts";

const Part = z.object({ text: z.string(), name: z.string(), arguments: z.unknown() }).partial();
export const Message = z.object({
  role: z.literal("assistant"),
  provider: z.string(),
  model: z.string(),
  stopReason: z.string(),
  errorMessage: z.string().optional(),
  usage: z.looseObject({ totalTokens: z.number(), cost: z.looseObject({ total: z.number() }) }),
  isOnPlan: z.boolean().optional(),
  content: z.array(Part.extend({ type: z.string() })),
});
export type Message = z.infer<typeof Message>;

export const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message_end"), message: Message }),
  z.object({
    type: z.literal("message_update"),
    assistantMessageEvent: z.object({ type: z.literal("toolcall_delta"), contentIndex: z.number(), delta: z.string() }),
  }),
]);

const CallEvent = z.object({
  type: z.literal("tool_execution_update"),
  toolName: z.enum(["run", "read_file"]),
  partialResult: z.object({ details: z.object({ input: z.unknown() }) }),
});

const ShownEvent = z.object({
  type: z.literal("tool_execution_end"),
  result: z.object({ details: z.object({ shown: z.array(z.number()) }) }),
});

interface Listener {
  onMessage(message: Message): void;
  /** Lets the judge make its next request, unless that would be one too many. */
  goOn(replies: number): Promise<boolean>;
  /** Resolves once the judge has its answer. */
  onCall(tool: string, input: unknown): Promise<void>;
  onShown(id: number): void;
}

export const MAX_REQUESTS = MAX_TOOL_CALLS + PROBE_LIMITS.count + 3;

/** Reads the event stream up to a verdict or a fault, of which pi's exit code says nothing. Missing if the stream ends first. */
export async function readReply(
  lines: AsyncIterable<string>,
  model: string,
  { onCall, onShown, onMessage, goOn }: Listener,
): Promise<Reply | undefined> {
  // Not `for await`: leaving that loop waits for the process to exit, and we act on the event.
  const iterator = lines[Symbol.asyncIterator]();
  let streamed = new Map<number, string>();
  let requests = 0;
  for (let line = await iterator.next(); !line.done; line = await iterator.next()) {
    if (!/"(message_end|toolcall_delta|tool_execution_update|tool_execution_end)"/.test(line.value)) continue;
    const json = parseJson(line.value);
    const event = Event.safeParse(json).data;
    const asked = CallEvent.safeParse(json).data;
    if (asked) await onCall(asked.toolName, asked.partialResult.details.input);
    for (const id of ShownEvent.safeParse(json).data?.result.details.shown ?? []) onShown(id);
    if (event?.type === "message_update") {
      const { contentIndex, delta } = event.assistantMessageEvent;
      streamed.set(contentIndex, (streamed.get(contentIndex) ?? "") + delta);
    } else if (event) {
      onMessage(event.message);
      const reply = readMessage(event.message, streamed, model);
      if (reply) return reply;
      if (!(await goOn(++requests))) return { flaw: "no-verdict", detail: "" };
      streamed = new Map();
    }
  }
  return undefined;
}

/** The verdict or the fault in a message. Missing while the judge is still reading. */
function readMessage(message: Message, streamed: Map<number, string>, model: string): Reply | undefined {
  const answered = `${message.provider}/${message.model}`;
  if (answered !== model) return { fault: "wrong-model", message: `${answered} answered in place of ${model}` };
  if (message.stopReason === "error" || message.stopReason === "aborted") {
    return classifyTrouble(message.errorMessage ?? message.stopReason);
  }
  // pi completes a tool call's half-sent arguments by guessing, so we look at what really came.
  const broken = [...streamed.values()].some((json) => json.trim() && parseModelJson(json) === undefined);
  const calls = message.content.filter((part) => part.type === "toolCall");
  const verdicts = calls.filter((call) => call.name === "verdict").map((call) => call.arguments);
  if (message.stopReason === "length" || (verdicts.length && broken)) return { flaw: "cut-off", detail: "" };
  if (verdicts.length) return readVerdict(verdicts);
  if (calls.length) return undefined;
  return readVerdictText(extractText(message));
}

/** What the model wrote, its thinking and its tool calls aside. */
export function extractText({ content }: Message): string {
  return content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
}
