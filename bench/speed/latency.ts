// How long the loop keeps the models waiting: from a stop to the judge, and from a verdict or a red check to the worker.

import { setTimeout as sleep } from "node:timers/promises";
import { done, inOrder, notDone, type Step, say, write } from "../../examples/scripted/replies.ts";
import type { Script } from "../../examples/scripted/server.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import type { Stage } from "../soak/stage.ts";
import { type Plan, repoOf, workOf } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { floorOf, plainWay, runGoal, statusTime } from "./runs.ts";

/** From this size on, git takes longer than a cold pi, and is what we stand beside. */
export const HUGE = 100_000;
/** The share of the plain way that a stop may take. */
const SHARE = 0.3;

/** Prints the system's monotonic clock as its last act, and fails. */
const RED = `node -e "console.log('ended ' + process.hrtime.bigint()); process.exit(1)"`;
const clockOffset = Number(process.hrtime.bigint()) / 1e6 - performance.now();

/** A goal with no checks, as the plain way has none. That way is timed on the same tree, while the judge "thinks". */
export async function stops(stage: Stage, { size, repeats, pause }: Plan): Promise<Row[]> {
  const cwd = await repoOf(stage, size);
  const [toJudge, toWorker] = [stopwatch(), stopwatch()];
  const [plain, status, floor]: [number[], number[], number[]] = [[], [], []];
  const steps = Array.from({ length: repeats + 1 }, (_, step) => [write(workOf(step)), stopAfter(pause, toJudge)]);
  const [worker, judge] = [inOrder(...steps.flat()), verdicts(repeats + 1)];
  stage.server.scripts.worker = (request) => {
    toWorker.stop(request.at);
    return worker(request);
  };
  stage.server.scripts.judge = async (request) => {
    toJudge.stop(request.at);
    if (size < HUGE) plain.push(await plainWay(stage, cwd));
    else {
      status.push(await statusTime(stage, cwd));
      floor.push(await floorOf(stage, pause));
    }
    toWorker.start();
    return judge(request);
  };
  await runGoal(stage, cwd);

  const row = { what: `Stop to judge, ${count(size)} files`, unit: "ms", value: median(toJudge.laps) } as const;
  const back = wayBack("Verdict", size, toWorker.laps);
  if (size < HUGE) return [within(SHARE, { ...row, beside: { what: "the plain way", value: median(plain) } }), back];
  const target = {
    most: 2 * median(status) + median(floor),
    rule: `≤ 2, plus the floor of ${count(median(floor))} ms`,
  };
  return [{ ...row, beside: { what: "`git status`", value: median(status) }, target }, back];
}

/** A goal whose check is red and green by turns. Green, it takes next to no time of its own. */
export async function checks(stage: Stage, { size, repeats, pause }: Plan): Promise<Row[]> {
  const cwd = await repoOf(stage, size);
  const [toJudge, toWorker] = [stopwatch(), stopwatch()];
  const steps = Array.from({ length: repeats }, (_, step): Step[] => [
    write({ ...workOf(step), broken: "yes" }),
    stopAfter(pause, toJudge),
    ({ news, at }) => {
      toWorker.start(Number(/ended (\d+)/.exec(news)?.[1]) / 1e6 - clockOffset);
      toWorker.stop(at);
      return write({ broken: "" });
    },
    // The judge has been up since the last pause.
    stopAfter(pause / 4, toJudge),
  ]);
  const judge = verdicts(repeats);
  stage.server.scripts.worker = inOrder(...steps.flat());
  stage.server.scripts.judge = (request) => {
    toJudge.stop(request.at);
    return judge(request);
  };
  await runGoal(stage, cwd, { tests: `test ! -s broken || ${RED}` });
  return [
    {
      what: `Stop to judge by way of a check and the original tests, ${count(size)} files`,
      unit: "ms",
      value: median(toJudge.laps),
    },
    wayBack("Failed check", size, toWorker.laps),
  ];
}

function wayBack(from: string, size: number, laps: number[]): Row {
  return { what: `${from} to worker, ${count(size)} files`, unit: "ms", value: median(laps) };
}

function stopAfter(pause: number, watch: Stopwatch): Script {
  return async () => {
    await sleep(pause);
    watch.start();
    return say("The totals are in.");
  };
}

/** The last one is DONE. */
function verdicts(total: number): Script {
  return inOrder(...Array(total - 1).fill(notDone("CONTINUE", "Add the next kind.")), done("src/totals0.js"));
}

interface Stopwatch {
  laps: number[];
  start(at?: number): void;
  /** Does nothing unless the watch is running. */
  stop(at: number): void;
}

function stopwatch(): Stopwatch {
  const laps: number[] = [];
  let since: number | undefined;
  return {
    laps,
    start(at = performance.now()) {
      since = at;
    },
    stop(at) {
      if (since !== undefined) laps.push(at - since);
      since = undefined;
    },
  };
}
