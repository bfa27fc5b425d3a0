// The hook protocol that Claude Code and Codex share: one JSON event in, and at most one JSON answer out.

import { writeFileSync } from "node:fs";
import { z } from "zod";
import { briefWorker, type HookCall, isAwaited, verifyStop } from "../../commands/external.ts";
import { type Host, Session } from "../../commands/session.ts";
import { explainError } from "../../errors.ts";
import { readTextFile } from "../../files.ts";
import { awaitedFile } from "../../paths.ts";
import { type Card, cardText, safeCard } from "../../text/card.ts";
import { paragraphs } from "../../text/format.ts";
import { parseJson } from "../../text/json.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { createPlainHost } from "../cli/host.ts";
import { rewordForShell } from "../cli/terminal.ts";

/** The tasks and schedules that will wake Claude Code after a stop. The last stop's lists are kept in `awaitedFile`. */
const Pending = z.object({
  background_tasks: z.array(z.object({ id: z.string(), type: z.string() })).default([]),
  session_crons: z.array(z.object({ prompt: z.string().default("") })).default([]),
});
type Pending = z.infer<typeof Pending>;

const HookEvent = Pending.extend({
  hook_event_name: z.string(),
  /** Only a subagent's events have it. */
  agent_id: z.string().nullish(),
  last_assistant_message: z.string().nullish(),
  prompt: z.string().optional(),
});
type HookEvent = z.infer<typeof HookEvent>;

interface Answer {
  /** Sends the worker back, with `reason`. */
  decision?: "block";
  reason?: string;
  /** Shown to the user, and not to the worker. */
  systemMessage?: string;
  hookSpecificOutput?: { hookEventName: string; additionalContext: string };
}

/** An agent lets the stop through if its hook is late. The rest of the time is for putting swapped files back. */
const SHARE_OF_TIMEOUT = 0.9;
/** Background tasks of these types end by themselves, and then wake the agent. Any other may be a server. */
const ENDING_TASKS = ["subagent", "workflow"];
/** Claude Code wraps what a task or another agent says in a tag such as `<task-notification>`. */
const ENVELOPE = /^<[a-z-]+-(notification|message)[\s>]/m;
/** Claude Code, Codex and pi give one of these to their shell tool, and none to the hooks of an agent that the user started. */
const SHELL_TOOL_VARIABLES = ["CLAUDE_CODE_EXECPATH", "CODEX_THREAD_ID", "PI_SESSION_ID"];
/** Claude Code lists only the beginning of a long scheduled prompt. */
const CRON_CHARS = 500;

/** The hook's process, once there may be a goal: its deadline, its signals, and the one document on stdout. */
export async function respond(event: unknown, cwd: string, timeoutSeconds: number): Promise<void> {
  const session = new Session();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(name, () => session.end({ outcome: "paused", reason: `The hook was interrupted by ${name}.` }));
  const deadline = AbortSignal.timeout(
    Math.max(0, Math.round((timeoutSeconds * SHARE_OF_TIMEOUT - process.uptime()) * 1000)),
  );
  const outlet = { show() {}, emit() {}, print() {}, progress() {} };
  const reply = await answerEvent(event, createPlainHost({ cwd, outlet }), session, deadline);
  if (reply.systemMessage) reply.systemMessage = rewordForShell(reply.systemMessage);
  if (Object.keys(reply).length) process.stdout.write(`${JSON.stringify(reply)}\n`);
}

/** Never throws: a fault of ours is told to the user, and is not the worker's to fix. */
export async function answerEvent(
  input: unknown,
  given: Host,
  session: Session,
  deadline?: AbortSignal,
): Promise<Answer> {
  const cards: Card[] = [];
  const host = { ...given, observer: { ...given.observer, show: (card: Card) => void cards.push(card) } };
  const forWorker = await answerWorker(input, { host, session, deadline }).catch((error): Answer => {
    cards.push({
      tone: "bad",
      title: `goal-guard verified nothing, and the goal is still open. ${explainError(error)}`,
    });
    return {};
  });
  const systemMessage = paragraphs(cards.map((card) => cardText(safeCard(card), false)));
  return systemMessage ? { ...forWorker, systemMessage: mask(systemMessage) } : forWorker;
}

async function answerWorker(input: unknown, call: HookCall): Promise<Answer> {
  const { host } = call;
  if (!isAwaited(host.cwd)) return {};
  const event = HookEvent.parse(input);
  if (event.agent_id) return {};
  const hookEventName = event.hook_event_name;
  const lastStop = Pending.parse(parseJson(readTextFile(awaitedFile(host.cwd)) ?? "") ?? {});
  if (hookEventName === "Stop") return answerStop(event, lastStop, call);
  if (hookEventName !== "UserPromptSubmit" && hookEventName !== "SessionStart") return {};
  if (event.prompt !== undefined && isWakeUp(event.prompt, lastStop)) return {};
  const isStartedByAgent = SHELL_TOOL_VARIABLES.some((name) => host.env[name]);
  const additionalContext = await briefWorker(host, isStartedByAgent ? undefined : event.prompt);
  return { hookSpecificOutput: { hookEventName, additionalContext } };
}

/** A stop that may only be a wait is not verified, and so is no attempt. */
async function answerStop(event: HookEvent, lastStop: Pending, call: HookCall): Promise<Answer> {
  const tasks = event.background_tasks;
  const isWaiting = tasks.some(({ type }) => ENDING_TASKS.includes(type));
  const asked = isWaiting ? lastStop.background_tasks : tasks;
  writeFileSync(awaitedFile(call.host.cwd), JSON.stringify(Pending.parse({ ...event, background_tasks: asked })));
  if (isWaiting) return {};
  // Only the agent knows whether a command will end, so it is asked, once for each.
  const isNew = tasks.some((task) => !lastStop.background_tasks.some(({ id }) => id === task.id));
  const said = event.last_assistant_message ?? "";
  const reason = isNew ? prompt("worker#background-tasks") : await verifyStop(said, call);
  return reason === undefined ? {} : { decision: "block", reason };
}

/** Whether a prompt comes from a background task, another agent or the agent's own schedule. */
function isWakeUp(text: string, { session_crons: crons }: Pending): boolean {
  return ENVELOPE.test(text) || crons.some((cron) => cron.prompt.slice(0, CRON_CHARS) === text.slice(0, CRON_CHARS));
}
