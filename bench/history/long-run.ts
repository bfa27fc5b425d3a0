// A run of any length, made by repeating the attempts of the stored version 1 run, with every line that they wrote.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { LedgerEvent } from "../../extensions/goal-guard/ledger/events.ts";
import { ledgerFile } from "../../extensions/goal-guard/ledger/ledger.ts";
import { runDir } from "../../extensions/goal-guard/paths.ts";

const FIXTURE = new URL("../../test/fixtures/run-v1/ledger.jsonl", import.meta.url);
const START = Date.parse("2027-01-01");

/** Returns the ledger's size in bytes. */
export function writeLongRun(cwd: string, attempts: number): number {
  const groups: string[][] = [[]];
  for (const line of readFileSync(FIXTURE, "utf8").trim().split("\n")) {
    groups.at(-1)?.push(line);
    if ((JSON.parse(line) as LedgerEvent).type === "iterated") groups.push([]);
  }
  // The first attempt holds the start and the seal, and the last one the verdict and the final comparison.
  const [first = [], ...middle] = groups.slice(0, -2);
  const lines = [...first];
  for (let id = 2; id <= attempts; id++) {
    const tree = createHash("sha1").update(String(id)).digest("hex");
    for (const line of middle[(id - 2) % middle.length] ?? []) {
      lines.push(
        line
          .replace(/"attempt":\d+/, `"attempt":${id}`)
          // What a real run never says twice must not come cheap from a cache.
          .replace(/"at":"[^"]+"/, `"at":"${new Date(START + lines.length * 1000).toISOString()}"`)
          .replace(/"hypothesis":"/, `$&Idea ${id}: `)
          .replace(/"now":"\w+"/, `"now":"${tree}"`)
          .replace(/"(stamp|identity)":"\w+/, `"$1":"${tree.slice(0, 20)}`),
      );
    }
  }
  const text = `${lines.join("\n")}\n`;
  mkdirSync(runDir(cwd, "long"), { recursive: true });
  writeFileSync(ledgerFile(cwd, "long"), text);
  return Buffer.byteLength(text);
}
