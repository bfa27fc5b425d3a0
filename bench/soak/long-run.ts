// Hundreds of iterations in one run. pi keeps its whole session in memory, so a control run without this extension
// replays the same conversation, and the difference is ours.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addedLines } from "../../examples/demo/example.ts";
import { done, notDone, say, write } from "../../examples/scripted/replies.ts";
import type { ModelRequest, Script } from "../../examples/scripted/server.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import { READINGS_FILE, type Reading, TURNS_PER_READING } from "./probe.ts";
import { leftovers } from "./processes.ts";
import type { Result } from "./result.ts";
import type { Stage } from "./stage.ts";

const PROBE = fileURLToPath(new URL("./probe.ts", import.meta.url));
const MOST_GROWTH_MB = 30;
const MOST_SLOWDOWN = 2;
const JUDGED_EVERY = 10;

const goalOf = (iterations: number): string => `---
criteria:
  - { type: check, id: odd, run: "! grep odd state.txt" }
  - { type: check, id: even, run: "! grep even state.txt" }
limits: { iterations: ${iterations}, cost: 1000 }
---
Count to ${iterations} in count.txt.
`;

/** Each iteration adds a file and breaks one check or the other, but for those that go to the judge. */
function countingWorker(last: number): Script {
  let n = 0;
  return ({ messages }) => {
    if (messages.at(-1)?.role === "tool") return say("Done.");
    const state = ++n % JUDGED_EVERY === 0 || n === last ? "green" : n % 2 ? "odd" : "even";
    return write({ "count.txt": `count ${n}\n`, "state.txt": `${state}\n`, [`steps/${n}.txt`]: `step ${n}\n` });
  };
}

function countingJudge(last: number): Script {
  return (request) =>
    addedLines(request.text).includes(`count ${last}`) ? done("count.txt")(request) : notDone("CONTINUE", "Count on.");
}

export async function longRun(stage: Stage, iterations: number): Promise<Result> {
  const { server } = stage;
  const start = (): void => {
    stage.reset({ "count.txt": "count 0\n", "state.txt": "green\n" });
    Object.assign(server.scripts, { worker: countingWorker(iterations), judge: countingJudge(iterations) });
  };
  const workerRequests = (): ModelRequest[] => server.requests.filter(({ model }) => model === "worker");

  start();
  stage.write({ ".wiggum/goal.md": goalOf(iterations) });
  const { exitCode, all } = await stage.goal("start", "-e", PROBE);
  if (exitCode !== 0) return { figures: {}, faults: [`the long run exited ${exitCode}\n${all.slice(-1000)}`] };
  const faults = await leftovers(stage);
  const [requests, total] = [workerRequests(), growth(stage)];

  start();
  const directives = requests.filter(opensTurn).map(({ news }) => news);
  await stage.pi("-e", PROBE, "-p", ...directives);
  const control = growth(stage);

  const ours = total.live - control.live;
  const [first, last] = stopTimes(requests);
  if (!(ours < MOST_GROWTH_MB)) faults.push(`our memory grew by ${ours.toFixed(1)} MB`);
  if (!(last < first * MOST_SLOWDOWN)) faults.push(`a stop went from ${first.toFixed()} to ${last.toFixed()} ms`);
  const figures = {
    Iterations: directives.length,
    "Live memory growth, with the goal": `${total.live.toFixed(1)} MB`,
    "Live memory growth, pi alone": `${control.live.toFixed(1)} MB`,
    "Live memory growth, ours": `${ours.toFixed(1)} MB`,
    "RSS growth, with the goal": `${total.rss.toFixed(1)} MB`,
    "RSS growth, pi alone": `${control.rss.toFixed(1)} MB`,
    "Median stop, first fifth": `${first.toFixed()} ms`,
    "Median stop, last fifth": `${last.toFixed()} ms`,
    "Processes and temp files left": faults.filter((fault) => fault.includes(" left: ")).length,
  };
  return { figures, faults };
}

export const FEWEST_ITERATIONS: number = 2 * TURNS_PER_READING;

const opensTurn = ({ messages }: ModelRequest): boolean => messages.at(-1)?.role === "user";

/** In MB, from the probe's first reading to its last. */
function growth({ home }: Stage): Reading {
  const file = join(home, READINGS_FILE);
  const lines = readFileSync(file, "utf8").trim().split("\n");
  rmSync(file);
  const [first, last]: [Reading, Reading] = [JSON.parse(lines[0] ?? ""), JSON.parse(lines.at(-1) ?? "")];
  return { live: (last.live - first.live) / 2 ** 20, rss: (last.rss - first.rss) / 2 ** 20 };
}

/** From the worker's last request of one turn to its first of the next: the medians of the first and last fifth. */
function stopTimes(requests: ModelRequest[]): [number, number] {
  const gaps = requests.flatMap((request, index) => {
    const before = requests[index - 1];
    return before && opensTurn(request) ? [request.at - before.at] : [];
  });
  const fifth = Math.ceil(gaps.length / 5);
  return [median(gaps.slice(0, fifth)), median(gaps.slice(-fifth))];
}
