// How long an isolated run takes to make its first request, beside `git worktree add` and a cold pi.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { call, hang, say } from "../../examples/scripted/replies.ts";
import { startRpc } from "../../examples/scripted/rpc.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import type { Stage } from "../soak/stage.ts";
import { addDependencies, DEPENDENCIES, repoOf, setIdentity } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { git, lastRequest } from "./runs.ts";

export async function isolate(stage: Stage, size: number, repeats: number): Promise<Row[]> {
  const cwd = await repoOf(stage, size);
  setIdentity(stage);
  const rows: Row[] = [];
  try {
    for (const hasDependencies of [false, true]) {
      if (hasDependencies) addDependencies(cwd, DEPENDENCIES.files, DEPENDENCIES.bytes);
      // The disk would otherwise be busy with those while we measure.
      await execa("sync");
      const ours: number[] = [];
      const plain: number[] = [];
      for (let round = 0; round < repeats; round++) {
        plain.push(await byHand(stage, cwd));
        ours.push(await isolated(stage, cwd));
      }
      const what = `An isolated run's first request, ${count(size)} files${hasDependencies ? ", 2 GB of dependencies" : ""}`;
      const beside = { what: "git worktree add and a cold pi", value: median(plain) };
      rows.push(within(1.2, { what, unit: "ms", value: median(ours), beside }));
    }
    return rows;
  } finally {
    rmSync(join(cwd, "node_modules"), { recursive: true, force: true });
  }
}

async function byHand(stage: Stage, cwd: string): Promise<number> {
  const { line, env, server } = stage;
  const worktree = join(stage.home, "by-hand");
  server.scripts.worker = () => say("Hello.");
  const began = performance.now();
  await git(stage, cwd, "worktree", "add", "--quiet", "--detach", worktree);
  await execa(process.execPath, [line.cli, "-p", "Hello"], { cwd: worktree, env, extendEnv: false, stdin: "ignore" });
  const { at } = lastRequest(server.requests);
  await git(stage, cwd, "worktree", "remove", "--force", worktree);
  return at - began;
}

/** From the command, in a pi that is open and has our code loaded. */
async function isolated(stage: Stage, cwd: string): Promise<number> {
  const { line, env, server } = stage;
  const asked = new Promise<number>((resolve) => {
    server.scripts.worker = (request) => {
      resolve(request.at);
      return hang(request);
    };
  });
  // The judge is asked for questions to put to the user, and has none.
  server.scripts.judge = () => call("verdict", { state: "DONE", rationale: "", criteria: [], assumptions: [] });
  const pi = startRpc([line.cli, "-e", EXTENSION], cwd, env);
  try {
    pi.type("/goal queue");
    await pi.notice(/Nothing is queued|\d goals?:/);
    const began = performance.now();
    pi.type('/goal --isolate "Greet"');
    const [, name] = /--run ([\w-]+)/.exec(await pi.notice(/^Isolated/)) ?? [];
    const at = await asked;
    pi.type(`/goal stop --run ${name}`);
    await pi.notice(/Its work is on the branch/);
    await git(stage, cwd, "branch", "-D", `goal/${name}`);
    return at - began;
  } finally {
    await pi.quit();
  }
}
