// The settings that a ticket keeps for its pi. That pi may be started hours later, by a process with other settings.

import { delimiter, resolve } from "node:path";
import { readSettings } from "../../settings.ts";

/**
 * An empty value clears the starter's own. Paths are absolute, since the ticket's pi runs in the worker's folder. The
 * webhook is left out, because its URL is a secret.
 */
export function buildLaunchEnv(env: NodeJS.ProcessEnv, home: string, defaultJudge = ""): Record<string, string> {
  const settings = readSettings(env, home);
  const rubricFile = env.WIGGUM_JUDGE_PROMPT?.trim();
  return {
    WIGGUM_JUDGE_MODEL: settings.judgeModel ?? defaultJudge,
    WIGGUM_SECOND_JUDGE_MODEL: settings.secondJudgeModel ?? "",
    WIGGUM_FALLBACK_JUDGE_MODEL: settings.fallbackJudgeModel ?? "",
    WIGGUM_JUDGE_EXTENSIONS: settings.judgeExtensions.join(","),
    WIGGUM_JUDGE_PROMPT: rubricFile ? resolve(home, rubricFile) : "",
    WIGGUM_CONFIRM_COMMANDS: settings.confirmsCommands ? "1" : "0",
    WIGGUM_DISABLE: [...settings.disabled].join(","),
    WIGGUM_WITHHOLD: settings.withheld.join(","),
    WIGGUM_WRITABLE: settings.writable.join(delimiter),
  };
}

/** Only the settings that `env` gives. At `resume` they replace the ticket's, and its others stay. */
export function selectGivenSettings(env: NodeJS.ProcessEnv, home: string): Record<string, string> {
  return Object.fromEntries(Object.entries(buildLaunchEnv(env, home)).filter(([name]) => env[name]?.trim()));
}
