// The worker is the pi that we run in. This passes its events on to the hooks that are set, if any are.

import { lstatSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { codeOf } from "../../../errors.ts";
import { followLinks } from "../../../guards/paths.ts";
import { isWritingTool } from "../../../run/worker/turn.ts";
import type { FallbackModel, Worker, WorkerHooks } from "../../../run/worker/worker.ts";
import { prompt } from "../../../text/prompts.ts";
import type { Account } from "../spend/account.ts";
import { normalizeInput, readPiSettings } from "../version.ts";
import { messageText, PIN, pinNote, readTalk, sliceFromDirective, sliceFromTime, withPins } from "./messages.ts";
import { createFallback } from "./model.ts";
import { registerTools, watchBlockedCommands } from "./tools.ts";
import { createTurns } from "./turns.ts";

/** pi respells names with spaces, quotes or accents, and gives `~`, `file:` and, on Windows, `/c/` a meaning of their own. */
const PLAIN_NAME = /^[\w.@+()[\]-]+$/;

/** Listens to pi's events once. Returns the function that gives each new run its `Worker`. */
export function createWorker(
  pi: ExtensionAPI,
  isResumable: boolean,
  account: Account,
): (name: string, ctx: ExtensionContext) => Worker {
  const turns = createTurns(pi);
  let hooks: Partial<WorkerHooks> = {};
  /** Messages of the user's that the worker has yet to get. Those of other extensions excuse no stop. */
  let typed = 0;
  /** The run that has a conversation of its own, and when that began. */
  let conversation: { run: string; since: number } | undefined;
  /** By tool call: the path that the model gave, where the fence has replaced it. The result must name that one. */
  const givenPaths = new Map<string, string>();
  const isDriven = (): boolean => hooks.spent !== undefined;

  account.countSpend(() => hooks.spent);
  watchBlockedCommands(pi, (command) => hooks.blocked?.(command));

  pi.on("input", async ({ source, text }) => {
    if (source === "extension" && text === turns.sent.last) return;
    if (isDriven()) turns.expectUser();
    if (hooks.heardUser && source !== "extension") typed++;
    await hooks.beforeMessage?.();
  });

  pi.on("context", async ({ messages }, ctx) => {
    const last = messages.at(-1);
    const fresh = isDriven() && turns.sent.fresh;
    const own = isDriven() && conversation ? sliceFromTime(messages, conversation.since) : messages;
    const { note, isOver } = (last && (await hooks.beforeRequest?.(ctx.signal))) ?? {};
    if (last && note) pinNote(pi, last, note);
    if (isOver) ctx.abort();
    return { messages: withPins(fresh ? sliceFromDirective(own, fresh) : own, ctx) };
  });

  pi.on("tool_call", async (event, ctx) => {
    const tool = event.toolName;
    const given = { tool, input: normalizeInput(event.input) };
    const { refusal, call, input: fenced } = (await hooks.route?.(given)) ?? { call: given };
    if (refusal) return { block: true, reason: refusal };
    const { input } = call;
    const path = ["write", "edit"].includes(tool) ? findWrittenFile(ctx.cwd, String(input.path)) : undefined;
    const reason = await hooks.beforeTool?.({ tool, input }, path);
    if (reason) return { block: true, reason };
    if (isWritingTool(tool) && !path) await account.brief();
    if (fenced?.path) givenPaths.set(event.toolCallId, String(given.input.path));
    Object.assign(event.input, fenced);
    return undefined;
  });

  pi.on("tool_result", async ({ toolName, toolCallId, input, content }) => {
    const path = givenPaths.get(toolCallId);
    if (path && givenPaths.delete(toolCallId)) {
      const restore = (text: string): string => text.replaceAll(String(input.path), () => path);
      return { content: content.map((part) => (part.type === "text" ? { ...part, text: restore(part.text) } : part)) };
    }
    const note =
      toolName === "bash" &&
      (await hooks.explainFence?.(content.map((part) => (part.type === "text" ? part.text : "")).join("")));
    return note ? { content: [...content, { type: "text", text: note }] } : undefined;
  });

  pi.on("message_end", async ({ message }) => {
    if (message.role !== "user" || typed === 0 || messageText(message) === turns.sent.last) return;
    typed--;
    await hooks.heardUser?.(messageText(message));
  });
  pi.on("agent_end", () => hooks.afterTools?.());
  pi.on("session_before_compact", () => hooks.afterTools?.());
  pi.on("session_compact", () => hooks.compacted?.());
  pi.on("session_tree", () => hooks.compacted?.());
  pi.on("user_bash", async () => void (await hooks.beforeShell?.()));

  const offerTools = registerTools(pi, () => hooks);
  function watch(given: Partial<WorkerHooks>): void {
    hooks = given;
    offerTools(given.requestAmendment !== undefined);
  }

  function confineTo(run: string | undefined): void {
    if (run !== conversation?.run) conversation = run === undefined ? undefined : { run, since: Date.now() };
  }

  watch(isResumable ? { requestAmendment: async () => prompt("worker#over") } : {});
  return (name, ctx) => {
    // Marks the session as one that a later pi must continue with the same tools.
    pi.appendEntry(PIN);
    // A hand-over asks for the models too, while another goal may be running.
    if (!isDriven()) turns.attach(ctx, readPiSettings(ctx).retry);
    const fallbackTo = (model: string): FallbackModel => createFallback(pi, ctx, model);
    return { name, watch, confineTo, fallbackTo, talk: () => readTalk(ctx), work: turns.work, abort: turns.abort };
  };
}

/**
 * The name that a snapshot gives the one file which pi's write or edit tool will change. Missing where that is in doubt,
 * and then all that changes during the call is the worker's.
 */
function findWrittenFile(cwd: string, given: string): string | undefined {
  const inFolder = given.startsWith(cwd + sep) ? given.slice(cwd.length + 1) : given;
  const parts = inFolder.replaceAll(sep, "/").split("/");
  if (!parts.every((part) => PLAIN_NAME.test(part) && part !== "..")) return undefined;
  try {
    const file = followLinks(join(cwd, ...parts));
    const hasOtherNames = (lstatSync(file, { throwIfNoEntry: false })?.nlink ?? 1) > 1;
    return hasOtherNames ? undefined : relative(followLinks(cwd), file).replaceAll(sep, "/");
  } catch (error) {
    // Any refusal of the file system's, such as for a link that leads nowhere.
    if (codeOf(error)) return undefined;
    throw error;
  }
}
