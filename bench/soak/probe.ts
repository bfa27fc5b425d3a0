// A pi extension that writes down what its process uses, in the scratch home.

import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

export interface Reading {
  /** Bytes of heap and buffers that a full collection leaves. */
  live: number;
  rss: number;
}

export const READINGS_FILE = "readings.jsonl";
export const TURNS_PER_READING = 10;

export default function probe(pi: ExtensionAPI): void {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let turns = 0;
  pi.on("agent_start", () => {
    if (++turns % TURNS_PER_READING) return;
    collect();
    const { heapUsed, external, rss } = process.memoryUsage();
    const reading: Reading = { live: heapUsed + external, rss };
    appendFileSync(join(homedir(), READINGS_FILE), `${JSON.stringify(reading)}\n`);
  });
}
