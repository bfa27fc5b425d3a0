// Gives the guardrails what they need to know about a run, and acts on what they say.

import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { lastAnswers } from "../../collections.ts";
import { messageOf } from "../../errors.ts";
import { readIfFile } from "../../files.ts";
import { type GuardContext, inspect, type ToolCall } from "../../guards/guards.ts";
import { policyIn } from "../../ledger/state.ts";
import { matcher } from "../../project/globs.ts";
import { foldCase, ignoresCase } from "../../snapshots/names.ts";
import { decodeText } from "../../text/decode.ts";
import { oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import type { Context } from "../context.ts";

const remember = lastAnswers<string[]>();

/** Why the call may not go ahead, if there is a reason. A guardrail that breaks lets the call through. */
export async function objectionTo(context: Context, call: ToolCall): Promise<string | undefined> {
  const guard = await guardContext(context).catch(() => undefined);
  const objection = guard && inspect(call, guard);
  if (!objection) return undefined;
  const subject = oneLine(mask(objection.subject), 120);
  if (objection.action === "ask") {
    const question = `The worker wants to touch a sensitive file: ${subject}. Allow it?`;
    if (await context.observer.confirm(question, context.control.signal)) return undefined;
  }
  context.observer.warn(`Blocked by the ${objection.guard} guardrail: ${subject}`);
  return objection.reason;
}

async function guardContext(context: Context): Promise<GuardContext> {
  const { cwd, root } = context.snapshots.location;
  const files = await listProtected(context);
  return {
    ...{ cwd, root, home: homedir(), tmp: tmpdir() },
    disabled: context.settings.disabled,
    sealed: context.state.goal !== undefined,
    isProtected: (path) => files.length > 0 && namesAny(path, files, ignoresCase(root)),
    ckignore: readCkignore(context),
  };
}

/** Whether the path, which may hold wildcards, is one of the files or a folder above one. */
export function namesAny(path: string, files: string[], isCaseIgnored: boolean): boolean {
  const spell = isCaseIgnored ? foldCase : String;
  const matches = matcher([spell(path)]);
  return files.some((file) => path === "" || path === "." || matches(spell(file)));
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
    const { protects } = policyIn(state);
    const all = await snapshots.list(state.trees.reference);
    return all.filter((path) => protects(path) && !state.paths.byproducts.has(path));
  });
}
