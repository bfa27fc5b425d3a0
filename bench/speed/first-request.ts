// How long the user waits, on the first run in a folder, from `/goal "…"` in an open pi to the worker's first request.

import { setTimeout as sleep } from "node:timers/promises";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { bash, hang, inOrder } from "../../examples/scripted/replies.ts";
import { eventually, startRpc } from "../../examples/scripted/rpc.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import type { Stage } from "../soak/stage.ts";
import { type Plan, repoOf } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { floorOf, statusTime } from "./runs.ts";

const GOAL = '/goal "Greet"';

export async function firstRequest(stage: Stage, { size, repeats, pause }: Plan): Promise<Row[]> {
  const samples: Record<"asked" | "wrote" | "cold" | "floor" | "status", number>[] = [];
  for (let round = 0; round < repeats; round++) {
    const [cold] = await timeStart(stage, await repoOf(stage, size), pause, false);
    const cwd = await repoOf(stage, size);
    const [status, floor] = [await statusTime(stage, cwd), await floorOf(stage, pause)];
    const [asked, wrote] = await timeStart(stage, cwd, pause, true);
    samples.push({ asked, wrote, cold, floor, status });
  }
  const typical = (key: keyof (typeof samples)[number]): number => median(samples.map((sample) => sample[key]));
  const shared = { unit: "ms", beside: { what: "`git status`", value: typical("status") } } as const;
  const target = {
    most: 2 * typical("status") + typical("floor"),
    rule: `≤ 2, plus the floor of ${count(typical("floor"))} ms`,
  };
  return [
    { ...shared, what: `\`/goal\` to the first request, ${count(size)} files`, value: typical("asked"), target },
    within(2, {
      what: "The same, where our code is still to be loaded",
      unit: "ms",
      value: typical("cold"),
      beside: { what: "the row above", value: typical("asked") },
    }),
    { ...shared, what: "`/goal` to the end of a first command that is called at once", value: typical("wrote") },
  ];
}

/** The milliseconds to the first request and to the second. In the terminal, typing `/goal ` is what loads our code. */
async function timeStart(stage: Stage, cwd: string, pause: number, isLoaded: boolean): Promise<[number, number]> {
  const { line, env, server } = stage;
  server.scripts.worker = inOrder(bash("true"), hang);
  const pi = startRpc([line.cli, "-e", EXTENSION], cwd, env);
  try {
    pi.send({ type: "get_state" });
    await eventually(() => pi.events.some(({ type }) => type === "response"));
    if (isLoaded) pi.type("/goal help");
    await sleep(pause);
    server.requests.length = 0;
    const began = performance.now();
    pi.type(GOAL);
    const second = await eventually(() => server.requests[1], pi.notices);
    return [(server.requests[0] ?? second).at - began, second.at - began];
  } finally {
    await pi.quit();
  }
}
