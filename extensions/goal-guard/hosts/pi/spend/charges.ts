// What one pi spends, be it the worker's or a subagent's: its replies, and the usage that it records beside them.

import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { z } from "zod";
import { isFlatRate } from "../providers.ts";
import { watchCreditPool } from "./radius.ts";

export const Charge = z.object({
  /** The same for every copy of us that is loaded in that pi. */
  id: z.string(),
  session: z.string(),
  tokens: z.number(),
  cost: z.number(),
  subscription: z.boolean(),
  provider: z.string().optional(),
  /** `upkeep` is pi's own, such as a compaction. A `report` is a tool's or an extension's, and may repeat a subagent's. */
  kind: z.enum(["reply", "upkeep", "report"]),
});
export type Charge = z.infer<typeof Charge>;

interface Spent {
  provider?: string;
  usage?: { totalTokens: number; cost: { total: number } };
}

/** Only pi 1.x puts usage on a compaction, on a tool's result, or in an entry of its own. */
type Entry = Spent & {
  id: string;
  type: string;
  kind?: string;
  fromHook?: boolean;
  message?: Spent & { role: string };
};

/** The kind of the usage entries that we write ourselves. The ledger has those sums already. */
const JUDGE_USAGE = "goal-judge";

/**
 * Passes each charge to the function that `listener` returns at that moment. A new function hears nothing of earlier
 * entries. Call this before adding a handler that reads the limits.
 */
export function watchCharges(pi: ExtensionAPI, listener: () => ((charge: Charge) => void) | undefined): void {
  const isOnPlan = watchCreditPool(pi);
  const counted = new WeakMap<object, number>();

  function reportCharge(ctx: ExtensionContext, id: string, { usage, provider }: Spent, kind: Charge["kind"]): void {
    if (!usage) return;
    const session = ctx.sessionManager.getSessionId();
    const subscription = provider !== undefined && ((kind !== "report" && isOnPlan()) || isFlatRate(ctx, provider));
    const spent = { tokens: usage.totalTokens, cost: usage.cost.total, subscription };
    listener()?.({ id: `${session} ${id}`, session, ...spent, provider, kind });
  }

  function reportNewEntries(_: unknown, ctx: ExtensionContext): undefined {
    const listening = listener();
    if (!listening) return;
    const entries: Entry[] = ctx.sessionManager.getEntries();
    for (const entry of entries.slice(counted.get(listening) ?? entries.length)) {
      if (entry.message?.role === "assistant" || entry.kind === JUDGE_USAGE) continue;
      // pi writes a summary with the session's model. Any other usage with no provider may be any provider's.
      const isSummary = ["compaction", "branch_summary"].includes(entry.type) && !entry.fromHook;
      const spent = isSummary ? { provider: ctx.model?.provider, ...entry } : (entry.message ?? entry);
      reportCharge(ctx, entry.id, spent, isSummary || entry.kind === "cache_warm" ? "upkeep" : "report");
    }
    counted.set(listening, entries.length);
  }

  pi.on("message_end", ({ message }, ctx) => {
    if (message.role === "assistant" && listener()) reportCharge(ctx, String(message.timestamp), message, "reply");
  });
  pi.on("input", reportNewEntries);
  pi.on("context", reportNewEntries);
  pi.on("agent_end", reportNewEntries);
  pi.on("session_compact", reportNewEntries);
}

/** Adds a reply of the judge's to pi's footer and `/session`. pi 0.73 has no way to. */
export function showJudgeUsage(pi: ExtensionAPI, reply: { provider: string; model: string; usage: object }): void {
  const { provider, model, usage } = reply;
  (pi as { appendUsage?(record: object): void }).appendUsage?.({ kind: JUDGE_USAGE, provider, model, usage });
}
