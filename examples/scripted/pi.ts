// The pi releases in this checkout, and a scratch home that points them at scripted models.

import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Line {
  version: string;
  /** The script that `pi` runs. */
  cli: string;
}

export const ROOT: string = fileURLToPath(new URL("../..", import.meta.url));
export const EXTENSION: string = join(ROOT, "extensions", "goal-guard.ts");

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
export const NODE_RUNS_NEW_LINE: boolean = major > 22 || (major === 22 && minor >= 19);

export const OLD_LINE_DIR: string = join(ROOT, "node_modules", "@mariozechner", "pi-coding-agent");
export const NEW_LINE_DIR: string = join(ROOT, "test/hosts/new/node_modules", "@earendil-works", "pi-coding-agent");

/** Every installed line that this Node can run, oldest first. */
export function lines(): Line[] {
  return [OLD_LINE_DIR, ...(NODE_RUNS_NEW_LINE ? [NEW_LINE_DIR] : [])].filter(existsSync).map((dir) => {
    const { version, bin } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
    return { version, cli: join(dir, bin.pi) };
  });
}

export interface HomeOptions {
  /** pi's settings.json. */
  settings?: object;
  /** More for the entries in models.json, by model name. */
  models?: Record<string, object>;
}

/** Fills an empty folder, and returns the whole environment for a pi that knows only `scripted/worker` and its judges. */
export function scriptedHome(home: string, url: string, options: HomeOptions = {}): Record<string, string> {
  const agent = join(home, ".pi", "agent");
  mkdirSync(agent, { recursive: true });
  const cost = { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 };
  const models = Object.entries({ worker: {}, judge: {}, second: {}, ...options.models }).map(([id, more]) => ({
    ...{ id, cost, contextWindow: 200_000, maxTokens: 8000 },
    ...more,
  }));
  const scripted = { baseUrl: url, api: "openai-completions", apiKey: "scripted", models };
  const settings = { defaultProvider: "scripted", defaultModel: "worker", quietStartup: true, ...options.settings };
  writeFileSync(join(agent, "models.json"), JSON.stringify({ providers: { scripted } }));
  writeFileSync(join(agent, "settings.json"), JSON.stringify(settings));

  // No key, and no setting of the user's, gets through.
  const passed = /^(PATH|NODE_OPTIONS|TMPDIR|TEMP|TMP|LANG|LC_ALL|TERM|SYSTEMROOT|COMSPEC|PATHEXT|PROGRAMFILES)$/i;
  const kept = Object.entries(process.env).flatMap(([name, value]) =>
    passed.test(name) && value ? [[name, value]] : [],
  );
  return {
    ...Object.fromEntries(kept),
    HOME: home,
    USERPROFILE: home,
    PI_CODING_AGENT_DIR: agent,
    PI_OFFLINE: "1",
    NODE_COMPILE_CACHE: join(ROOT, ".cache", "node"),
    npm_config_update_notifier: "false",
    WIGGUM_JUDGE_MODEL: "scripted/judge",
  };
}

/** Where pi, tsx and Node keep compiled code in the temp folder. */
export const CACHES: string[] = ["jiti", `tsx-${process.geteuid?.()}`, "node-compile-cache"];

/** Makes `dir` the temp folder. The caches are shared, as compiling takes many seconds. */
export function withTemp(dir: string): Record<string, string> {
  for (const name of CACHES) {
    mkdirSync(join(tmpdir(), name), { recursive: true });
    symlinkSync(join(tmpdir(), name), join(dir, name), "junction");
  }
  return { TMPDIR: dir, TEMP: dir, TMP: dir };
}
