// What the judge reads over ten stops, beside a judge that is given the full diff at each, and what a cache can hold.

import { done, inOrder, notDone, type Step, say, write } from "../../examples/scripted/replies.ts";
import type { ModelRequest } from "../../examples/scripted/server.ts";
import { PROBE_LIMITS } from "../../extensions/goal-guard/judge/probe.ts";
import { prompt } from "../../extensions/goal-guard/text/prompts.ts";
import type { Stage } from "../soak/stage.ts";
import { repoOf, workOf } from "./project.ts";
import type { Row } from "./row.ts";
import { git, runGoal, startPlainJudge } from "./runs.ts";

/** How each stop goes. A check's id means that this check is red. */
type Stop = "types" | "tests" | "green" | "unchanged";

const MIXED: Stop[] = [
  "types",
  "tests",
  "green",
  "unchanged",
  "unchanged",
  "types",
  "types",
  "tests",
  "tests",
  "green",
];
/** The same stops with one check to blame, so that the judge is also asked to steer. */
const STUCK = MIXED.map((stop) => (stop === "types" ? "tests" : stop));
const CHECKS = { types: "test ! -s broken-types", tests: "test ! -s broken-tests" };
const FILES = 2000;
const CHARS_PER_TOKEN = 4;

export async function tokens(stage: Stage): Promise<Row[]> {
  const { requests, diffs } = await play(stage, MIXED);
  const steered = (await play(stage, STUCK)).requests;
  const plain: ModelRequest[] = [];
  for (const diff of diffs) plain.push(await startPlainJudge(stage)(diff));

  const beside = { what: `${plain.length} full diffs`, value: tokensIn(plain) };
  const rowOf = (what: string, asked: ModelRequest[]) =>
    ({ what: `${what}, ${asked.length} requests`, unit: "tokens", value: tokensIn(asked), beside }) as const;
  const [first = "", second = ""] = requests.map(promptOf);
  return [
    rowOf("Judge's input", requests),
    rowOf("The same with one check red at four stops in a row", steered),
    {
      what: "Prefix shared by successive judge requests",
      unit: "bytes",
      value: sharedPrefix(first, second),
      beside: { what: "the later request", value: second.length },
    },
  ];
}

/** The judge's requests, and the full diff as it stood at each stop. */
async function play(stage: Stage, stops: Stop[]): Promise<{ requests: ModelRequest[]; diffs: string[] }> {
  const cwd = await repoOf(stage, FILES);
  const diffs: string[] = [];
  const finish: Step = async () => {
    await git(stage, cwd, "add", "--intent-to-add", ".");
    diffs.push(await git(stage, cwd, "diff", "HEAD"));
    return say("The totals are in.");
  };
  const steps = stops.flatMap((stop, step): Step[] => {
    const flags = Object.keys(CHECKS).map((id) => [`broken-${id}`, id === stop ? "yes" : ""]);
    return stop === "unchanged" ? [finish] : [write({ ...workOf(step), ...Object.fromEntries(flags) }), finish];
  });
  const { scripts, requests } = stage.server;
  requests.length = 0;
  scripts.worker = inOrder(...steps);
  scripts.judge = (request) =>
    diffs.length < stops.length ? notDone("CONTINUE", "Add the next kind.") : done("src/totals0.js")(request);
  await runGoal(stage, cwd, CHECKS);
  return { requests: requests.filter(({ model }) => model === "judge"), diffs };
}

/** In the order in which providers cache it: tools, system prompt, question. The offer of probes is left aside. */
function promptOf({ body, text }: ModelRequest): string {
  const tools: { function: { name: string } }[] = JSON.parse(body).tools ?? [];
  const readers = tools.filter((tool) => tool.function.name !== "run");
  return JSON.stringify(readers) + text.replace(prompt("probes#task", PROBE_LIMITS), "");
}

function tokensIn(requests: ModelRequest[]): number {
  return requests.map(promptOf).join("").length / CHARS_PER_TOKEN;
}

function sharedPrefix(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
