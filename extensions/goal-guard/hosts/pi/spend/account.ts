// The run's side of the channel to subagents. It counts what they and the worker spend, and keeps them told of the
// limits, the guardrails and the fence.

import { mkdirSync } from "node:fs";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { allowanceLeft } from "../../../ledger/limits.ts";
import { makeExchangeFolder, removeScratch } from "../../../process/scratch.ts";
import type { Context } from "../../../run/context.ts";
import { buildErrorEnding } from "../../../run/reasons.ts";
import { collectGuardRules, warnOfBlock } from "../../../run/worker/guardrails.ts";
import { recordSpend } from "../../../run/worker/turn.ts";
import type { WorkerHooks } from "../../../run/worker/worker.ts";
import { type Notices, readLog, writeNotice } from "./channel.ts";
import { type Charge, watchCharges } from "./charges.ts";
import { createReconciler } from "./reconcile.ts";

export type Account = ReturnType<typeof createAccount>;

const POLL_MS = 200;

export function createAccount(pi: ExtensionAPI) {
  let channel: ReturnType<typeof openChannel> | undefined;

  return {
    /** Tells the hook what the worker spends. Call it before adding a handler that reads the limits. */
    countSpend(hook: () => WorkerHooks["spent"] | undefined): void {
      const listeners = new WeakMap<object, (charge: Charge) => void>();
      watchCharges(pi, () => {
        const spent = hook();
        if (!spent) return undefined;
        const listener =
          listeners.get(spent) ??
          ((charge: Charge) => {
            const { tokens, cost, subscription } = channel?.reconcile(charge) ?? charge;
            spent({ tokens, cost }, subscription);
          });
        listeners.set(spent, listener);
        return listener;
      });
      pi.on("context", () => channel?.sync());
      pi.on("agent_end", () => channel?.sync());
    },

    /** Writes the fence and the guardrails for subagents to read. Call it before a tool call that may start one. */
    brief: async (): Promise<void> => channel?.brief(),

    /** Every pi that this process starts is the run's subagent, until `close`. */
    open(context: Context): void {
      channel = openChannel(context);
    },

    close(): void {
      channel?.close();
      channel = undefined;
    },
  };
}

function openChannel(context: Context) {
  const { state, control } = context;
  const folder = makeExchangeFolder("spend");
  const reconcile = createReconciler();
  const counted = new Set<string>();
  const posted = new Map<string, string>();
  let offset = 0;

  function post<Name extends keyof Notices>(name: Name, notice: Notices[Name]): void {
    const json = JSON.stringify(notice);
    if (json !== posted.get(name)) writeNotice(folder, name, json);
    posted.set(name, json);
  }

  function countCharge(charge: Charge): void {
    if (counted.has(charge.id)) return;
    counted.add(charge.id);
    const { tokens, cost, subscription } = reconcile(charge, true);
    recordSpend(context, { tokens, cost }, subscription);
  }

  /** A throw from the timer would kill pi, and a run that cannot count must not go on. */
  function sync(): undefined {
    try {
      // A run that has halted has given its ledger up.
      if (state.halt) return;
      const log = readLog(folder, offset);
      offset = log.offset;
      for (const line of log.lines) {
        if ("charge" in line) countCharge(line.charge);
        else warnOfBlock(context, line);
      }
      post("allowance", { offset, left: allowanceLeft(state) });
    } catch (error) {
      control.halt(buildErrorEnding(error, context.folder));
    }
  }

  sync();
  const timer = setInterval(sync, POLL_MS).unref();
  process.env.WIGGUM_SPEND_DIR = folder;

  return {
    sync,
    reconcile(charge: Charge): Charge {
      sync();
      return reconcile(charge, false);
    },
    async brief(): Promise<void> {
      // The worker may have emptied the temp folder.
      if (mkdirSync(folder, { recursive: true, mode: 0o700 })) {
        posted.clear();
        offset = 0;
      }
      sync();
      post("fence", await context.fences.describe());
      const rules = await collectGuardRules(context);
      if (rules) post("guards", rules);
    },
    close(): void {
      clearInterval(timer);
      delete process.env.WIGGUM_SPEND_DIR;
      removeScratch(folder);
    },
  };
}
