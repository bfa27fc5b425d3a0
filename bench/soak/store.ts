// Many attempts, each a small change to one big file. The store must stay small unasked, and still give each one back.

import { createHash, randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { bash, done, say } from "../../examples/scripted/replies.ts";
import { sum } from "../../extensions/goal-guard/collections.ts";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import { tryLstat } from "../../extensions/goal-guard/files.ts";
import { storeDir } from "../../extensions/goal-guard/paths.ts";
import { readIn } from "./crash-goal.ts";
import { leftovers } from "./processes.ts";
import type { Result } from "./result.ts";
import type { Stage } from "./stage.ts";

const MOST_MB = 25;
const POLL_MS = 200;
const LINES = 2 ** 16;

/** 5 MB that compress as badly as text can. */
const bigText = (): string =>
  randomBytes(LINES * 60)
    .toString("base64")
    .replace(/.{80}/g, "$&\n");

const goalOf = (attempts: number): string => `---
criteria:
  - { type: metric, id: cost, run: "cat cost.txt", direction: lower, target: 1 }
limits: { iterations: ${attempts}, cost: 1000 }
---
Bring the cost down to 1.
`;

/** Rewrites one line. Every second attempt is worse, and the last is good enough. */
function attempt(n: number, last: number): string {
  const cost = (last - n) % 2 ? 2 * last : last - n + 1;
  return `sed -i '${Math.floor((n * LINES) / last)}s/.*/attempt ${n}/' big.txt; echo ${cost} > cost.txt`;
}

export async function store(stage: Stage, attempts: number): Promise<Result> {
  const { cwd, server } = stage;
  const digest = (): string =>
    createHash("sha1")
      .update(`${readIn(cwd, "big.txt")}${readIn(cwd, "cost.txt")}`)
      .digest("hex");
  stage.reset({ "big.txt": bigText(), "cost.txt": `${attempts + 1}\n` });
  stage.write({ ".wiggum/goal.md": goalOf(attempts) });
  const [digests, sizes]: [string[], number[]] = [[], []];
  server.scripts.judge = done("cost.txt");
  server.scripts.worker = ({ messages }) => {
    if (messages.at(-1)?.role === "tool") {
      digests.push(digest());
      return say("Done.");
    }
    sizes.push(storeMegabytes(cwd));
    return bash(attempt(digests.length + 1, attempts));
  };

  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, storeMegabytes(cwd));
  }, POLL_MS);
  const { exitCode, all } = await stage.goal("start");
  clearInterval(timer);
  const [atEnd, between] = [storeMegabytes(cwd), Math.max(...sizes)];
  const faults = await leftovers(stage);
  if (exitCode !== 0 || digests.length !== attempts)
    faults.push(`exit ${exitCode} after ${digests.length} attempts\n${all.slice(-1000)}`);
  if (Math.max(atEnd, between) >= MOST_MB) faults.push(`the store grew to ${Math.max(atEnd, between).toFixed(1)} MB`);

  let restored = 0;
  for await (const id of stage.restoring(digests.map((_, index) => index + 1))) {
    if (digest() === digests[id - 1]) restored++;
    else faults.push(`attempt ${id} came back with other bytes`);
  }
  const figures = {
    Attempts: digests.length,
    "Store at the end": `${atEnd.toFixed(1)} MB`,
    "Largest between two attempts": `${between.toFixed(1)} MB`,
    "Largest at any moment": `${peak.toFixed(1)} MB`,
    "Attempts restored byte for byte": restored,
  };
  return { figures, faults };
}

/** As `du` counts. Git may be packing meanwhile. */
function storeMegabytes(cwd: string): number {
  const folder = storeDir(cwd);
  const names = orNothing(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return (sum(names.map((name) => tryLstat(join(folder, name))?.blocks ?? 0)) * 512) / 2 ** 20;
}
