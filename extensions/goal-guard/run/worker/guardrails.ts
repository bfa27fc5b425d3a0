// Gives the guardrails what they need to know about a run, and acts on what they say.

import { join } from "node:path";
import { createLastAnswerCache } from "../../collections.ts";
import { messageOf } from "../../errors.ts";
import { readIfFile } from "../../files.ts";
import { inspect, type Objection, type ToolCall } from "../../guards/guards.ts";
import { createGuardContext, type GuardRules } from "../../guards/rules.ts";
import { buildRunPolicy } from "../../ledger/state.ts";
import { decodeText } from "../../text/decode.ts";
import { oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import type { Context } from "../context.ts";

const remember = createLastAnswerCache<string[]>();

/** Why the call may not go ahead, if there is a reason. A guardrail that breaks lets the call through. */
export async function findObjection(context: Context, call: ToolCall): Promise<string | undefined> {
  const rules = await collectGuardRules(context);
  const objection = rules && inspect(call, createGuardContext(rules));
  if (!objection) return undefined;
  if (objection.action === "ask") {
    const question = `The worker wants to touch a sensitive file: ${formatSubject(objection.subject)}. Allow it?`;
    if (await context.observer.confirm(question, context.control.signal)) return undefined;
  }
  warnOfBlock(context, objection);
  return objection.reason;
}

const formatSubject = (subject: string): string => oneLine(mask(subject), 120);

export function warnOfBlock({ observer }: Context, { guard, subject }: Pick<Objection, "guard" | "subject">): void {
  observer.warn(`Blocked by the ${guard} guardrail: ${formatSubject(subject)}`);
}

/** Missing if the protected files cannot be listed. */
export async function collectGuardRules(context: Context): Promise<GuardRules | undefined> {
  const { cwd, root } = context.snapshots.location;
  const protectedFiles = await listProtected(context).catch(() => undefined);
  const disabled = [...context.settings.disabled];
  const sealed = context.state.goal !== undefined;
  return protectedFiles && { cwd, root, disabled, sealed, protectedFiles, ckignore: readCkignore(context) };
}

function readCkignore({ settings, snapshots, observer }: Context): string | undefined {
  const bytes = !settings.disabled.has("ignore") && readIfFile(join(snapshots.location.cwd, ".ckignore"));
  try {
    return bytes ? decodeText(bytes, "file .ckignore") : undefined;
  } catch (error) {
    observer.warnOnce("ignore", `${messageOf(error)} Until then it blocks nothing.`);
    return undefined;
  }
}

async function listProtected({ state, snapshots }: Context): Promise<string[]> {
  if ((state.goal ?? state.started.request).protect.length === 0) return [];
  const key = `${state.trees.reference} ${state.seals.length} ${state.exceptions.length}`;
  return remember(state, key, async () => {
    const { protects } = buildRunPolicy(state);
    const all = await snapshots.list(state.trees.reference);
    return all.filter((path) => protects(path) && !state.paths.byproducts.has(path));
  });
}
