// Puts a tool call before every guardrail that is switched on.

import { orNothing } from "../errors.ts";
import { activityOf, type ToolCall } from "./activity.ts";
import { dangerous } from "./dangerous.ts";
import type { Guard, GuardContext, Objection } from "./guard.ts";
import { ignore } from "./ignore.ts";
import { privacy } from "./privacy.ts";
import { protect } from "./protect.ts";

export type { GuardContext, Objection, ToolCall };

/** By the names that WIGGUM_DISABLE uses. */
const GUARDS: Record<string, Guard> = { dangerous, protect, privacy, ignore };

/** A block wins over an ask. */
export function inspect(call: ToolCall, context: GuardContext): Objection | undefined {
  const objections = objectionsTo(call, context);
  return objections.find(({ action }) => action === "block") ?? objections[0];
}

/** Why a command in a drafted goal may not run, if there is a reason. */
export function dangerIn(command: string, context: GuardContext): string | undefined {
  return objectionsTo({ tool: "bash", input: { command } }, context).find(({ guard }) => guard === "dangerous")?.reason;
}

function objectionsTo(call: ToolCall, context: GuardContext): Objection[] {
  const activity = orNothing(() => activityOf(call, context));
  if (!activity) return [];
  return Object.entries(GUARDS).flatMap(([guard, objectTo]) => {
    const objection = context.disabled.has(guard) ? undefined : orNothing(() => objectTo(activity, context));
    return objection ? { guard, ...objection } : [];
  });
}
