// A run whose worker is some other program's. Between its stops no process of ours exists: each stop opens the run,
// drives it as far as the next directive, and lets go of it.

import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DELETED, hasGoalFile } from "../folder/home/goal-file.ts";
import { mendWiggumDir } from "../folder/home/home.ts";
import { findFolderOwner } from "../folder/home/lock.ts";
import { Switch } from "../goal/values.ts";
import { latestLedger, latestRun } from "../ledger/ledger.ts";
import { EXTERNAL, type RunState } from "../ledger/state.ts";
import { type Ending, RELEASED } from "../live-run.ts";
import { awaitedFile, runDir, shortenPath } from "../paths.ts";
import { withReopenedRun } from "../run/resume.ts";
import { addToRequest } from "../run/start.ts";
import { findPendingDirective } from "../run/worker/directive.ts";
import { type Briefing, createNotes } from "../run/worker/notes.ts";
import type { Worker } from "../run/worker/worker.ts";
import { paragraphs } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import type { Caller } from "./command.ts";
import { endIdleRun, openLatestRun } from "./runs.ts";
import { createRecordPorts, type Host } from "./session.ts";

export const EXTERNAL_FLAG = {
  description: "Leave the work to another agent, whose Stop hook is goal-guard hook",
  schema: Switch.optional(),
};

const AWAITED = "The goal is waiting for your agent. Tell it to begin; each of its stops will be verified.";
const TOO_SLOW: Ending = {
  outcome: "error",
  reason:
    "Two verifications running took longer than the hook may. Raise the hook's timeout, and its --timeout with it.",
};

/** Claude Code and Codex cut what a hook says at about 10,000 characters and 10,000 bytes. */
const MOST_BYTES = 9000;

/**
 * The same host, with a worker that only takes its directive. By default the user is told that the turn is their
 * agent's.
 */
export function withExternalWorker(host: Host, send?: (directive: string) => void): Host {
  const worker: Worker = {
    name: EXTERNAL,
    talk: () => [],
    watch() {},
    async abort() {},
    async work(directive, _, signal) {
      signal.throwIfAborted();
      appendFileSync(awaitedFile(host.cwd), "");
      if (send) send(directive());
      else host.observer.show({ tone: "good", title: AWAITED, result: true });
      return { kind: "external" };
    },
  };
  return { ...host, models: async (...given) => ({ ...(await host.models(...given)), worker }) };
}

/** Whether the folder's latest run is waiting for an external worker. If not, the hook's stale marker file is removed. */
export function isAwaited(cwd: string): boolean {
  if (latestLedger(cwd)?.state.sent) return true;
  if (!findFolderOwner(cwd)) rmSync(awaitedFile(cwd), { force: true });
  return false;
}

export type HookCall = Caller & { deadline?: AbortSignal };

/** The worker of an awaited run has stopped. Resolves to what it must do next, unless the run has halted. */
export async function verifyStop(said: string, { host, session, deadline }: HookCall): Promise<string | undefined> {
  mendWiggumDir(host.cwd);
  if (!hasGoalFile(host.cwd)) return void (await endIdleRun(DELETED, { host, session }));
  let directive: string | undefined;
  const external = withExternalWorker(host, (text) => {
    directive = text;
  });
  const ending = await session.run(external, openLatestRun, async ({ context, drive }) => {
    const { state, clock, control, record } = context;
    const { sent } = state;
    if (!sent) return;
    clock.advanceTo(sent.clock + Date.now() - Date.parse(sent.at));
    const giveUp = (): unknown => control.halt(sent.late ? TOO_SLOW : RELEASED);
    deadline?.addEventListener("abort", giveUp);
    if (deadline?.aborted) giveUp();
    await drive(chooseBriefing(state, sent.at), said);
    if (directive !== undefined || control.ending !== RELEASED) return;
    record({ type: "sent", late: true });
    directive = prompt("worker#late");
  });
  return ending === RELEASED && directive !== undefined ? fitToHook(directive, host.cwd) : undefined;
}

/** Resolves to the goal and the last directive. What the user has `typed` joins the request, and starts a turn. */
export function briefWorker(host: Host, typed?: string): Promise<string> {
  return withReopenedRun(createRecordPorts(host, host.cwd), (context) => {
    const briefing = paragraphs([createNotes(context, "again").take(), findPendingDirective(context.state)]);
    if (typed !== undefined) {
      addToRequest(context, "message", typed);
      context.record({ type: "sent" });
    }
    return fitToHook(briefing, host.cwd);
  });
}

/** A text that the agent would cut is saved whole. The agent is told where, and gets what fits of it, without the goal. */
function fitToHook(text: string, cwd: string): string {
  if (Buffer.byteLength(text) <= MOST_BYTES) return text;
  const file = join(runDir(cwd, latestRun(cwd) ?? ""), "briefing.md");
  writeFileSync(file, mask(text));
  const pointer = prompt("worker#too-long", { file: join(cwd, shortenPath(cwd, file)) });
  const bytes = Buffer.from(paragraphs([pointer, text.replace(/^<goal>$.*?^<\/goal>$/ms, "")]));
  // Streaming leaves out a character that the cut has split.
  return new TextDecoder().decode(bytes.subarray(0, MOST_BYTES), { stream: true });
}

/** Only a Stop hook may be set up, so the first directive always has the goal. */
function chooseBriefing({ seals, additions, used }: RunState, sentAt: string): Briefing {
  if (seals.some(({ at }) => at > sentAt)) return "amended";
  return used.iterations === 0 || additions.some(({ at }) => at > sentAt) ? "again" : "none";
}
