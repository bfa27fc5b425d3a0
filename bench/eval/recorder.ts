// Loaded into the judge's pi to keep what the model said, which the product reads and then drops.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { HANDOVER_FILE, type Handover } from "../../extensions/goal-guard/judge/handover.ts";

/** Beside the repo, where it is no part of the evidence. */
export const repliesFile = (repo: string): string => join(repo, "..", "replies.jsonl");

export default function recorder(pi: ExtensionAPI): void {
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const { location }: Handover = JSON.parse(readFileSync(HANDOVER_FILE, "utf8"));
    appendFileSync(repliesFile(location.cwd), `${JSON.stringify(message.content)}\n`);
  });
}
