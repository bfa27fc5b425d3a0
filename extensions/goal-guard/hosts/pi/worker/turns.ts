// Turns pi's events into one question: has the worker stopped, and how?

import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Stop } from "../../../run/worker/worker.ts";
import { classifyError } from "../providers.ts";
import { HAS_SETTLED_EVENT, type RetrySettings } from "../version.ts";
import { foldDirectives } from "./directives.ts";
import { messageText } from "./messages.ts";

const NOT_STARTED = "pi did not start a turn. Check that its model has credentials.";

const MS = {
  poll: 100,
  /** `sendUserMessage` cannot report that nothing started. */
  start: 30_000,
  /** Another extension may handle the user's message, and then no turn comes of it. */
  user: 3000,
  /** For a compaction or a retry to follow an abort or an error. */
  grace: 400,
  /** pi 0.73 does not say when a compaction has failed. */
  compaction: 5 * 60_000,
  abort: 10_000,
};

export function createTurns(pi: ExtensionAPI) {
  const changes = new EventEmitter();
  const fold = foldDirectives(pi);
  /** The message that was last sent for a directive, and the one that a `--fresh` context starts at. */
  const sent: { last?: string; fresh?: string } = {};
  let host: { ctx: ExtensionContext; retry: RetrySettings } | undefined;
  let turn: "none" | "sent" | "running" | "ended" = "none";
  let stop: Stop = { kind: "aborted" };
  /** Before this moment, the state of the turn is not to be believed. */
  let notBefore = 0;
  let compactingUntil = 0;
  let errors = 0;

  function moveTo(next: typeof turn, patienceMs = 0): void {
    turn = next;
    notBefore = Date.now() + patienceMs;
    changes.emit("change");
  }

  /** pi 0.73 gives no sign that its retries are over, so we wait as long as its next one would take to come. */
  function computeGraceMs(ended: Stop): number {
    if (ended.kind !== "failed") return ended.kind === "aborted" ? MS.grace : 0;
    if (HAS_SETTLED_EVENT || !host) return 0;
    const { enabled, maxRetries, baseDelayMs } = host.retry;
    return MS.grace + (enabled && errors <= maxRetries ? baseDelayMs * 2 ** (errors - 1) : 0);
  }

  const on = pi.on.bind(pi) as (name: string, handler: (event: { aborted?: boolean }) => void) => void;
  pi.on("agent_start", () => moveTo("running"));
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") errors = message.stopReason === "error" ? errors + 1 : 0;
  });
  pi.on("agent_end", ({ messages }) => {
    const last = messages.findLast((message) => message.role === "assistant");
    if (last?.stopReason === "error")
      stop = { kind: "failed", ...classifyError(last.errorMessage ?? "no reason given", last.provider) };
    else if (!last || last.stopReason === "aborted") stop = { kind: "aborted" };
    else stop = { kind: "finished", said: messageText(last) };
    if (!HAS_SETTLED_EVENT) moveTo("ended", computeGraceMs(stop));
  });
  on("agent_settled", ({ aborted }) => {
    if (aborted) stop = { kind: "aborted" };
    compactingUntil = 0;
    moveTo("ended", computeGraceMs(stop));
  });
  pi.on("session_before_compact", ({ signal }, ctx) => {
    compactingUntil = Date.now() + MS.compaction;
    signal.addEventListener("abort", endCompaction);
    // /compact aborts the turn first. pi 0.73 does so without an `agent_end`.
    const brokenOff =
      turn === "ended" ? stop.kind === "aborted" : turn === "running" && !HAS_SETTLED_EVENT && ctx.isIdle();
    if (!brokenOff) return;
    stop = { kind: "compacted" };
    moveTo("ended");
  });
  pi.on("session_compact", endCompaction);
  on("session_compact_failed", endCompaction);

  function endCompaction(): void {
    compactingUntil = 0;
    if (turn === "ended") moveTo("ended", stop.kind === "failed" ? 2 * MS.grace : 0);
  }

  async function waitUntil(condition: () => boolean, signal: AbortSignal): Promise<void> {
    for (signal.throwIfAborted(); !condition(); signal.throwIfAborted()) {
      const round = new AbortController();
      const options = { signal: round.signal };
      const woken = Promise.race([once(changes, "change", options), sleep(MS.poll, undefined, options)]);
      await woken.finally(() => round.abort());
    }
  }

  const isGraceOver = (): boolean => Date.now() >= Math.max(notBefore, compactingUntil);
  const isOver = (): boolean => turn !== "running" && isGraceOver();

  return {
    sent,
    /** Call when a run begins. */
    attach(ctx: ExtensionContext, retry: RetrySettings): void {
      host = { ctx, retry };
      sent.fresh = undefined;
      if (ctx.isIdle()) moveTo("none");
    },
    /** The user has typed a message, and pi is about to answer it. */
    expectUser(): void {
      if (turn === "none") moveTo("none", MS.user);
    },
    async work(directive: () => string, fresh: boolean, signal: AbortSignal): Promise<Stop> {
      await waitUntil(() => isOver() && host?.ctx.isIdle() === true, signal);
      // A turn that we did not ask for was the user's. If they broke it off, they want no more.
      if (!(turn === "ended" && stop.kind === "aborted")) {
        sent.last = fold(directive(), host?.ctx);
        if (fresh) sent.fresh = sent.last;
        errors = 0;
        stop = { kind: "failed", fault: "process", message: NOT_STARTED };
        moveTo("sent", MS.start);
        pi.sendUserMessage(sent.last, { deliverAs: "followUp" });
        // A turn that ended well can be verified while pi compacts.
        await waitUntil(() => (turn === "ended" && stop.kind === "finished") || isOver(), signal);
      }
      moveTo("none");
      return stop;
    },
    async abort() {
      const deadline = Date.now() + MS.abort;
      // A turn that was sent for may not have begun yet, and cannot be aborted until it has.
      do {
        host?.ctx.abort();
        await sleep(10);
      } while (((turn === "sent" && !isGraceOver()) || host?.ctx.isIdle() === false) && Date.now() < deadline);
      moveTo("none");
    },
  };
}
