// What we take a provider's logins and errors to mean.

import * as ai from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { classifyTrouble, type Trouble } from "../../judge/judge.ts";
import { usesKeyFlag } from "./version.ts";

/**
 * Providers whose `/login` is a plan, and whose key is paid by the token. pi's own mark will not do: it calls Anthropic's
 * and Copilot's logins subscriptions, and both are metered. Radius says with each reply who pays: see `spend/radius.ts`.
 */
const PLAN_BY_LOGIN = ["openai-codex", "openai", "google-ai-ultra", "meta", "xai"];
/** Providers that serve nothing but a plan, with a key too. */
const PLAN_ONLY = /^(kimi-coding|opencode-go|zai|zai-coding-cn|(qwen|xiaomi)-token-plan.*)$/;

/** Whether what this provider's models cost is only nominal. */
export function isFlatRate({ modelRegistry }: ExtensionContext, provider: string): boolean {
  if (PLAN_ONLY.test(provider)) return true;
  if (!PLAN_BY_LOGIN.includes(provider) || usesKeyFlag(modelRegistry, provider)) return false;
  const model = modelRegistry.getAll().find((each) => each.provider === provider);
  return model !== undefined && modelRegistry.isUsingOAuth(model);
}

export function classifyError(message: string, provider: string): Trouble {
  const reply = { stopReason: "error", errorMessage: message, provider } as ai.AssistantMessage;
  if (ai.isContextOverflow(reply) || classifyTrouble(message).fault === "overflow")
    return { fault: "overflow", message };
  // pi 0.73 does not export its list of errors that are worth a retry.
  const { isRetryableAssistantError } = ai as { isRetryableAssistantError?(reply: ai.AssistantMessage): boolean };
  return { fault: "provider", message, isRetryable: isRetryableAssistantError?.(reply) };
}
