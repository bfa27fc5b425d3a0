#!/usr/bin/env node
// The goal-guard command. Hooks and shell prompts call it in every folder, so with no goal it loads next to nothing.

import { existsSync } from "node:fs";
import module from "node:module";
import { findRecordsDir, wiggumDir } from "../../paths.ts";
import { NO_RUN } from "../../report/no-run.ts";

// A reader such as `head` may leave early, and the run must not die of it.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const words = process.argv.slice(2);
const hasRecords = (): boolean => [wiggumDir, findRecordsDir].some((locate) => existsSync(locate(process.cwd())));

if (words[0] === "hook" && !words.includes("--help") && !words.includes("-h")) {
  process.exitCode = await (await import("../hook/main.ts")).runHook(words.slice(1));
} else if (words.join("\0") === "status\0--json" && !hasRecords()) {
  process.stdout.write(`${JSON.stringify(NO_RUN)}\n`);
} else {
  // Node has this cache since 22.8.
  (module as { enableCompileCache?(): void }).enableCompileCache?.();
  process.exitCode = await (await import("./main.ts")).main(words);
}
