// What it costs to have the extension installed and no goal: the time to pi's first request, and that request's size.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { say } from "../../examples/scripted/replies.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import type { Stage } from "../soak/stage.ts";
import { type Row, within } from "./row.ts";
import { lastRequest } from "./runs.ts";

export async function startUp(stage: Stage, rounds: number): Promise<Row[]> {
  stage.reset({ "README.md": "A project.\n" });
  stage.server.scripts.worker = () => say("Hello.");
  const emptyFile = join(stage.home, "empty.ts");
  writeFileSync(emptyFile, "export default function (): void {}\n");
  const variant = (...args: string[]) => ({ args, times: [] as number[], bytes: 0 });
  const [bare, empty, ours] = [variant(), variant("-e", emptyFile), variant("-e", EXTENSION)];

  // Round 0 fills the caches. The order turns, so that none always follows the same other.
  const order = [bare, empty, ours];
  for (let round = 0; round <= rounds; round++) {
    for (const each of [...order.slice(round % order.length), ...order.slice(0, round % order.length)]) {
      const began = performance.now();
      const { failed, all } = await stage.pi(...each.args, "-p", "Hello");
      if (failed) throw new Error(`pi failed: ${all}`);
      const { at, body } = lastRequest(stage.server.requests);
      if (round > 0) each.times.push(at - began);
      each.bytes = Buffer.byteLength(body);
    }
  }
  const beside = { what: "an empty extension", value: median(empty.times) };
  return [
    within(1.02, { what: "Start-up with no goal", unit: "ms", value: median(ours.times), beside }),
    within(1, {
      what: "Request with no goal",
      unit: "bytes",
      value: ours.bytes,
      beside: { what: "no extension", value: bare.bytes },
    }),
  ];
}
