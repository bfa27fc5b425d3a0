// What a goal adds to each of the worker's tool calls: the same calls are timed with a goal, and in a pi without us.

import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { bash, done, say } from "../../examples/scripted/replies.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import type { Stage } from "../soak/stage.ts";
import { type Plan, repoOf } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { runGoal, statusTime } from "./runs.ts";

const CALLS_PER_REPEAT = 4;

export async function toolCalls(stage: Stage, plan: Plan): Promise<Row[]> {
  const { line, env, server } = stage;
  const cwd = await repoOf(stage, plan.size);
  const beside = { what: "`git status`", value: await statusTime(stage, cwd) };
  server.scripts.judge = done("notes.txt");
  const options = { cwd, env, extendEnv: false, stdin: "ignore" } as const;
  const bare = await timeCalls(stage, plan, () => execa(process.execPath, [line.cli, "-p", "Take notes"], options));
  async function added(pause: number): Promise<number> {
    return (await timeCalls(stage, { ...plan, pause }, () => runGoal(stage, cwd))) - bare;
  }
  const what = `Added to a tool call, ${count(plan.size)} files`;
  return [
    within(0.5, { what, unit: "ms", value: await added(plan.pause), beside }),
    { what: "The same, for a model that answers at once", unit: "ms", value: await added(0), beside },
  ];
}

/** The median time from a reply that calls `bash` to the next request. Each call writes a file. */
async function timeCalls({ server }: Stage, { repeats, pause }: Plan, run: () => Promise<unknown>): Promise<number> {
  const laps: number[] = [];
  let sentAt: number | undefined;
  server.scripts.worker = async ({ at }) => {
    if (sentAt) laps.push(at - sentAt);
    if (laps.length >= repeats * CALLS_PER_REPEAT) return say("The notes are in.");
    await sleep(pause);
    sentAt = performance.now();
    return bash(`echo ${laps.length} >> notes.txt`);
  };
  await run();
  return median(laps);
}
