// Where the two lines of pi (0.73 and 1.x), and its modes, differ.

import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { getAgentDir, getShellConfig, SettingsManager, VERSION } from "@mariozechner/pi-coding-agent";
import type { Shell } from "../../process/command.ts";
import { refuseWslLauncher } from "../../process/windows.ts";
import { ALL_THINKING_LEVELS } from "./judge/protocol.ts";

type Mode = "tui" | "rpc" | "print" | "json";

const [major = 0, minor = 0, patch = 0] = VERSION.split(".").map((part) => Number.parseInt(part, 10));

/** Whether pi tells us, with `agent_settled`, that it will neither retry nor compact and go on. Since 0.80.4. */
export const HAS_SETTLED_EVENT: boolean = major > 0 || minor > 80 || (minor === 80 && patch >= 4);

/** A tool's input, with the path as pi's file tools read it. Before 1.11.0 they drop a leading `@`. */
export function normalizeInput(input: Record<string, unknown>): Record<string, unknown> {
  const keepsAt = major > 1 || (major === 1 && minor >= 11);
  return keepsAt || typeof input.path !== "string" ? input : { ...input, path: input.path.replace(/^@/, "") };
}

export const THINKING_LEVELS: string[] = ALL_THINKING_LEVELS.filter((level) => major > 0 || level !== "max");

export function getMode(ctx: ExtensionContext): Mode {
  const told = (ctx as { mode?: Mode }).mode;
  if (told) return told;
  const flag = process.argv[process.argv.indexOf("--mode") + 1];
  if (ctx.hasUI) return flag === "rpc" ? "rpc" : "tui";
  return flag === "json" ? "json" : "print";
}

/** pi 1.x trusts a folder by its path, and a worktree is to be trusted just as the user's folder is. */
export function listTrustFlags(ctx: ExtensionContext): string[] {
  const isTrusted = isProjectTrusted(ctx);
  return isTrusted === undefined ? [] : [isTrusted ? "--approve" : "--no-approve"];
}

const isProjectTrusted = (ctx: ExtensionContext): boolean | undefined =>
  (ctx as { isProjectTrusted?(): boolean }).isProjectTrusted?.();

export type RetrySettings = { enabled: boolean; maxRetries: number; baseDelayMs: number };

/** The shell of pi's own bash tool, and how pi retries. A project that pi does not trust has no say in either. */
export function readPiSettings(ctx: ExtensionContext): { shell: Shell; retry: RetrySettings } {
  const projectTrusted = isProjectTrusted(ctx);
  const create: (cwd: string, dir: string, options: object) => SettingsManager =
    SettingsManager.create.bind(SettingsManager);
  const settings = create(ctx.cwd, getAgentDir(), { projectTrusted });
  const config: Shell & { commandTransport?: string } = getShellConfig(settings.getShellPath());
  refuseWslLauncher(config.shell);
  // On Windows pi 1.x hands its shell the command by stdin or a variable. With those arguments, ours would never run.
  const args = (config.commandTransport ?? "argv") === "argv" ? config.args : ["-c"];
  // Where pi keeps the rg and fd that it has downloaded.
  const bin = join(getAgentDir(), "bin");
  return {
    shell: { shell: config.shell, args, prefix: settings.getShellCommandPrefix(), bin },
    retry: settings.getRetrySettings(),
  };
}

/** pi 0.73 also saves every change of model or thinking level as the user's default. This takes that back. */
export async function preserveDefaults(ctx: ExtensionContext, change: () => Promise<void>): Promise<void> {
  if (major > 0) return change();
  const settings = SettingsManager.create(ctx.cwd, getAgentDir());
  // Saving one that is undefined removes its key.
  const was = settings.getGlobalSettings() as Required<ReturnType<SettingsManager["getGlobalSettings"]>>;
  await change().finally(async () => {
    // pi's own writes are queued.
    await setImmediate();
    settings.setDefaultModelAndProvider(was.defaultProvider, was.defaultModel);
    settings.setDefaultThinkingLevel(was.defaultThinkingLevel);
    await settings.flush();
  });
}

/** Whether an extension registered this provider, in which case the judge's pi needs that extension too. */
export function isFromExtension(ctx: ExtensionContext, provider: string): boolean {
  const registry = ctx.modelRegistry as unknown as {
    getRegisteredProviderIds?(): string[];
    registeredProviders?: Map<string, unknown>;
  };
  const listed = registry.getRegisteredProviderIds?.().includes(provider);
  return listed ?? registry.registeredProviders?.has(provider) ?? true;
}

/** Whether pi has taken its `--api-key` for this provider. pi 0.73's status does not say so beside a stored key. */
export function usesKeyFlag(registry: ExtensionContext["modelRegistry"], provider: string): boolean {
  const { authStorage } = registry as unknown as { authStorage?: { runtimeOverrides?: Map<string, string> } };
  return authStorage?.runtimeOverrides?.has(provider) ?? registry.getProviderAuthStatus(provider).source === "runtime";
}
