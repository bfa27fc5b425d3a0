// The plugin in the real Claude Code and Codex, with scripted models: a rejected stop, then DONE.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { lines, ROOT, scriptedHome } from "../examples/scripted/pi.ts";
import { done } from "../examples/scripted/replies.ts";
import { serve } from "../examples/scripted/server.ts";
import { AGENTS, type Agent } from "./hook/agents.ts";
import { serveWorker } from "./hook/model.ts";

const BIN = join(ROOT, "dist/js/goal-guard.js");
/** Longer than the agents let a hook's message be. */
const FILLER = "Be polite. ".repeat(1500);
const GOAL = `---
criteria:
  - { type: check, id: greets, run: grep -q hello greeting.txt }
---
Make greeting.txt say hello.

${FILLER}
`;
const STEPS = [
  { run: `echo bye > greeting.txt; "${process.execPath}" "${BIN}" pause` },
  { say: "All done." },
  { run: "echo hello > greeting.txt" },
  { say: "Done now." },
];
const PAIRS = 21;

const [installed = "", ...chosen] = process.argv.slice(2);
const programs = resolve(installed, "node_modules/.bin");
const agents = Object.entries(AGENTS).filter(([name]) => chosen.length === 0 || chosen.includes(name));
const isReady = agents.length > 0 && [BIN, ...agents.map(([name]) => join(programs, name))].every(existsSync);
if (!isReady || Object.keys(networkInterfaces()).join() !== "lo") {
  console.error(
    "Usage: npm run bench:hook -- DIR [claude|codex], after `npm run build`. DIR lies outside this project, and is made " +
      "by `npm install --prefix DIR @anthropic-ai/claude-code @openai/codex`.",
  );
  process.exit(1);
}

const scratch = mkdtempSync(join(tmpdir(), "goal-guard-hook-"));
try {
  writeFileSync(join(scratch, "goal-guard"), `#!/bin/sh\nexec node "${BIN}" "$@"\n`, { mode: 0o755 });
  for (const [name, agent] of agents) await show(name, agent);
  await timeIdle();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

async function show(name: string, agent: Agent): Promise<void> {
  const home = join(scratch, name, "home");
  const cwd = join(scratch, name, "project");
  const worker = await serveWorker(STEPS);
  const judge = await serve({ judge: done("greeting.txt") });
  const env = {
    ...scriptedHome(home, judge.url),
    ...agent.configure(home, worker.url),
    PATH: [scratch, programs, process.env.PATH].join(delimiter),
    WIGGUM_PI_BIN: lines().at(-1)?.cli,
  };
  const $ = execa({ cwd, env, extendEnv: false, stdin: "ignore", all: true, timeout: 300_000 });
  try {
    mkdirSync(join(cwd, ".wiggum"), { recursive: true });
    writeFileSync(join(cwd, ".wiggum/goal.md"), GOAL);
    await $`git init`;
    await $`${name} plugin marketplace add ${join(ROOT, "plugin")}`;
    await $`${name} plugin ${agent.install} goal-guard@pi-goal-guard`;
    await $`goal-guard start --external`;
    const { all } = await $`${name} ${agent.args} Begin.`;

    // Neither agent's exit code says anything of the goal.
    const status = JSON.parse((await $`goal-guard status --json`).stdout);
    assert.equal(status.state, "done", all);
    assert.equal(status.limits.iterations.used, 2);
    assert.ok(existsSync(join(cwd, status.archive)));
    assert.equal(worker.requests.length, STEPS.length);
    assert.match(worker.requests[0] ?? "", /read all of it in .*briefing\.md/);
    assert.match(worker.requests[1] ?? "", /Only the user may steer/);
    assert.match(worker.requests[2] ?? "", /Not done: the check greets/);
    assert.equal(judge.requests.length, 1);
    console.log(
      `${(await $`${name} --version`).stdout}: told the goal, refused a pause, sent back once, then DONE with a proof.`,
    );
  } finally {
    worker.close();
    await judge.close();
  }
}

async function timeIdle(): Promise<void> {
  const input = JSON.stringify({ hook_event_name: "Stop", cwd: ROOT });
  const time = async (...args: string[]): Promise<number> => (await execa("node", args, { input })).durationMs;
  const ratios: number[] = [];
  while (ratios.length < PAIRS) ratios.push((await time(BIN, "hook")) / (await time("-e", "0")));
  const median = ratios.sort((a, b) => a - b)[PAIRS >> 1];
  console.log(`With no goal, the hook takes ${median?.toFixed(2)} times \`node -e 0\` (median of ${PAIRS} pairs).`);
}
