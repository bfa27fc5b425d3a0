// A program's own functions as the worker and the judge.

import { messageOf } from "../../errors.ts";
import { classifyTrouble, type Judge } from "../../judge/judge.ts";
import { readVerdict, readVerdictText } from "../../judge/verdict.ts";
import { markWorkersChildren } from "../../process/jobs.ts";
import type { Stop, Worker, WorkerHooks } from "../../run/worker/worker.ts";
import { ASSUMED_WINDOW } from "../pi/judge/lineup.ts";

/** Does what the directive says in the project's folder, and resolves when it stops. Text is taken as its last words. */
export type WorkerFunction = (directive: string, signal: AbortSignal) => Promise<unknown>;

/** Resolves to a verdict, or to a model's text that ends in one. */
export type JudgeFunction = (
  asked: { systemPrompt: string; question: string },
  signal: AbortSignal,
) => Promise<string | object>;

export function adaptWorker(work: WorkerFunction): Worker {
  let hooks: Partial<WorkerHooks> = {};
  let turn: Promise<unknown> = Promise.resolve();

  async function takeTurn(directive: string, signal: AbortSignal): Promise<Stop> {
    // We see none of its tool calls, so the whole turn counts as one that may write anywhere.
    const refusal = await hooks.beforeTool?.({ tool: "turn", input: {} });
    // What else the program starts meanwhile is no stray of the worker's.
    markWorkersChildren(undefined);
    try {
      if (refusal || signal.aborted) return { kind: "aborted" };
      const said = await work(directive, signal);
      return { kind: "finished", said: typeof said === "string" ? said : "" };
    } catch (error) {
      return { kind: "failed", ...classifyTrouble(messageOf(error)) };
    } finally {
      await hooks.afterTools?.();
    }
  }

  return {
    name: "host/worker",
    talk: () => [],
    watch(given) {
      hooks = given;
    },
    async work(directive, _, signal) {
      signal.throwIfAborted();
      const stop = takeTurn(directive(), signal);
      turn = stop.catch(() => {});
      return stop.finally(() => signal.throwIfAborted());
    },
    abort: async () => void (await turn),
  };
}

export function adaptJudge(judge: JudgeFunction): Judge {
  return {
    ...{ name: "host/judge", contextWindow: ASSUMED_WINDOW, subscription: false, takesImages: false },
    warmUp() {},
    async close() {},
    async ask({ systemPrompt, question }, _, signal) {
      try {
        const reply = await judge({ systemPrompt, question }, signal);
        return typeof reply === "string" ? readVerdictText(reply) : readVerdict([reply]);
      } catch (error) {
        return classifyTrouble(messageOf(error));
      } finally {
        signal.throwIfAborted();
      }
    },
  };
}
