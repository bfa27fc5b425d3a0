// What the fence adds to a command that does nothing: to one of ours, and to one of the worker's, as pi would start it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { getShellConfig } from "@mariozechner/pi-coding-agent";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import { createRunner } from "../../extensions/goal-guard/process/command.ts";
import { openFence } from "../../extensions/goal-guard/sites/fence/fence.ts";
import { routeCall, toFenceData } from "../../extensions/goal-guard/sites/fence/tool-calls.ts";
import { refuseBubblewrap, type Stage } from "../soak/stage.ts";
import type { Row } from "./row.ts";

const MOST_ADDED_MS = 5;
const COMMAND = "true";

export async function fenceCost(stage: Stage, pairs: number): Promise<Row[]> {
  stage.reset({ "README.md": "A project.\n" });
  const { env } = process;
  try {
    // The fence finds the home, its caches and its programs in our own environment.
    process.env = { ...stage.env };
    const rows = [...(await timeFence(stage, "users", pairs)), ...(await timeFence(stage, "own", pairs))];
    process.env.PATH = refuseBubblewrap(stage);
    return [...rows, ...(await timeFence(stage, "users", pairs))];
  } finally {
    process.env = env;
  }
}

async function timeFence({ cwd }: Stage, loopback: "users" | "own", pairs: number): Promise<Row[]> {
  const shell = getShellConfig();
  const fence = await openFence({ root: cwd, cwd, loopback }, { writable: [], share: [], isLifted: false });
  const place = { cwd, shell, signal: new AbortController().signal };
  const limits = { timeout: 60_000 };
  const gate = toFenceData(fence, shell);
  const wrap = (): string => String(routeCall(gate, { tool: "bash", input: { command: COMMAND } }, cwd).input.command);
  async function startAsPi(command: string): Promise<{ exitCode?: number }> {
    const child = spawn(shell.shell, [...shell.args, command], {
      cwd,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const [exitCode] = await once(child, "close");
    return { exitCode };
  }

  async function compare(whose: string, bare: Start, fenced: Start): Promise<Row> {
    const added: number[] = [];
    while (added.length < pairs) {
      const isBareFirst = added.length % 2 === 0;
      const first = await time(isBareFirst ? bare : fenced);
      const second = await time(isBareFirst ? fenced : bare);
      added.push(isBareFirst ? second - first : first - second);
    }
    const what = `Added to ${whose} by ${fence.method}${loopback === "own" ? ", with its own loopback" : ""}`;
    return { what, unit: "µs", value: 1000 * median(added), target: { most: 1000 * MOST_ADDED_MS, rule: "≤ 5 ms" } };
  }

  try {
    return [
      await compare(
        "a command of ours",
        () => createRunner(place)(COMMAND, limits),
        () => createRunner({ ...place, enclosure: fence })(COMMAND, limits),
      ),
      await compare(
        "the worker's command",
        () => startAsPi(COMMAND),
        () => startAsPi(wrap()),
      ),
    ];
  } finally {
    await fence.close();
  }
}

type Start = () => Promise<{ exitCode?: number }>;

async function time(start: Start): Promise<number> {
  const began = performance.now();
  const { exitCode } = await start();
  if (exitCode !== 0) throw new Error(`\`${COMMAND}\` exited with ${exitCode}.`);
  return performance.now() - began;
}
