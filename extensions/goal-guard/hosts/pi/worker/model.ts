// The fallback that takes the place of the worker's model.

import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { UserError } from "../../../errors.ts";
import type { FallbackModel } from "../../../run/worker/worker.ts";
import { findModel } from "../judge/choose.ts";
import { createUnknownModelError } from "../judge/lineup.ts";
import { formatModelName } from "../judge/process.ts";
import { preserveDefaults } from "../version.ts";

type Choice = { model: ExtensionContext["model"]; thinking?: ReturnType<ExtensionAPI["getThinkingLevel"]> };

/** Changes pi's model for the rest of a run, and leaves the user's own choice as it was. */
export function createFallback(pi: ExtensionAPI, ctx: ExtensionContext, given: string): FallbackModel {
  const offers = ctx.modelRegistry.getAvailable();
  const found = findModel(given, offers);
  if (!found) throw createUnknownModelError("--fallback", given, offers);
  const name = formatModelName(found);
  let own: Choice | undefined;

  const change = ({ model, thinking }: Choice): Promise<void> =>
    preserveDefaults(ctx, async () => {
      if (!model || !(await pi.setModel(model)))
        throw new UserError(`pi could not change to ${model ? formatModelName(model) : name}. Check its credentials.`);
      if (thinking) pi.setThinkingLevel(thinking);
    });

  return {
    name,
    takeOver() {
      own = { model: ctx.model, thinking: pi.getThinkingLevel() };
      const model = ctx.modelRegistry.find(found.provider, found.id);
      return change({ model, thinking: found.thinking as Choice["thinking"] });
    },
    async handBack() {
      // The user may have chosen a third meanwhile.
      if (own && ctx.model && formatModelName(ctx.model) === name) await change(own);
    },
  };
}
