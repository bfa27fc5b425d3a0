// What it costs to bring a checkout up to date, in a repo that has half again as many ignored files as tracked ones.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getShellConfig } from "@mariozechner/pi-coding-agent";
import { execa } from "execa";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import { openCheckout } from "../../extensions/goal-guard/sites/private/checkout.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import type { Stage } from "../soak/stage.ts";
import { addDependencies, repoOf, workOf } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { git } from "./runs.ts";

export async function checkouts(stage: Stage, size: number, repeats: number): Promise<Row[]> {
  const cwd = await repoOf(stage, size);
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  };
  const ignored = size * 1.5;
  addDependencies(cwd, ignored);
  const store = await openStore(cwd);
  const start = await store.begin();
  const checkout = await openCheckout(store.location, getShellConfig(), {
    outputs: true,
    loopback: "users",
    grants: { writable: [], share: [], isLifted: false },
  });
  const { signal } = new AbortController();
  const [updates, statuses]: [number[], number[]] = [[], []];
  try {
    const first = await timed(() => checkout.hold(start, signal));
    // Git reads files again that are as new as its index, which would flatter us.
    await sleep(1000);
    await execa("git", ["status"], { cwd });
    for (let step = 1; step <= repeats; step++) {
      for (const [path, text] of Object.entries(workOf(step))) write(path, text);
      const tree = await store.snapshot();
      updates.push(await timed(() => checkout.hold(tree, signal)));
      statuses.push(await timed(() => git(stage, cwd, "status")));
    }
    const files = `${count(size)} tracked and ${count(ignored)} ignored files`;
    const beside = { what: "git status", value: median(statuses) };
    return [
      { what: `Making a checkout, ${files}`, unit: "ms", value: first },
      within(2, { what: `Bringing it up to date, ${files}`, unit: "ms", value: median(updates), beside }),
    ];
  } finally {
    await checkout.close();
    rmSync(join(cwd, "node_modules"), { recursive: true });
  }
}

async function timed(task: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await task();
  return performance.now() - began;
}
