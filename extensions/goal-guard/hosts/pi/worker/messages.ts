// Shapes the context of the worker's requests, without ever changing bytes that an earlier request has sent.

import type { ContextEvent, ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { z } from "zod";
import type { Said } from "../../../goal/goal.ts";

const Pin = z.object({ key: z.string(), note: z.string() });

type Message = ContextEvent["messages"][number];

export function messageText(message: Message): string {
  if (!("content" in message)) return "";
  if (typeof message.content === "string") return message.content;
  return message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export const DIRECTIVE = /^\[goal, /m;

/** What the user and the worker have said since our last directive. */
export function readTalk({ sessionManager }: ExtensionContext): Said[] {
  const talk = sessionManager.getBranch().flatMap((entry): Said[] => {
    if (entry.type !== "message" || !["user", "assistant"].includes(entry.message.role)) return [];
    const text = messageText(entry.message).trim();
    return text ? [{ by: entry.message.role === "user" ? "user" : "worker", text }] : [];
  });
  const start = talk.findLastIndex(({ by, text }) => by === "user" && DIRECTIVE.test(text)) + 1;
  // Of each of its turns, only the worker's last words were meant for the user.
  return talk.slice(start).filter(({ by }, at, all) => by === "user" || all[at + 1]?.by !== "worker");
}

/** The type of our entries in the session. The entry file knows it too. */
export const PIN = "goal-guard-pin";

/** A note for the worker, pinned to the message that was last when it was written. It lasts as long as the session. */
export function pinNote(pi: ExtensionAPI, message: Message, note: string): void {
  pi.appendEntry(PIN, { key: getMessageKey(message), note });
}

export function withPins(messages: Message[], { sessionManager }: ExtensionContext): Message[] {
  const pins = new Map<string, string>();
  for (const entry of sessionManager.getEntries()) {
    const pin = entry.type === "custom" && entry.customType === PIN && Pin.safeParse(entry.data).data;
    if (pin) pins.set(pin.key, [pins.get(pin.key) ?? [], pin.note].flat().join("\n\n"));
  }
  return messages.flatMap((message): Message[] => {
    const note = pins.get(getMessageKey(message));
    if (note === undefined) return [message];
    const part = { type: "text" as const, text: `\n\n${note}` };
    if (message.role === "toolResult") return [{ ...message, content: [...message.content, part] }];
    return [message, { role: "user", content: [part], timestamp: message.timestamp }];
  });
}

/** The messages from the last directive with this text on. All of them, if a compaction has taken it. */
export function sliceFromDirective(messages: Message[], directive: string): Message[] {
  const start = messages.findLastIndex((message) => message.role === "user" && messageText(message) === directive);
  return messages.slice(Math.max(0, start));
}

/** The messages from the first prompt at or after this time on. A compaction since then has left only what is needed. */
export function sliceFromTime(messages: Message[], time: number): Message[] {
  const isOpening = ({ role, timestamp }: Message): boolean =>
    (role === "user" || role === "compactionSummary") && timestamp >= time;
  return messages.slice(Math.max(0, messages.findIndex(isOpening)));
}

function getMessageKey(message: Message): string {
  // pi dates a custom message anew when it reads the session back.
  if (message.role === "custom" && message.details) return `custom ${JSON.stringify(message.details)}`;
  return `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
}
