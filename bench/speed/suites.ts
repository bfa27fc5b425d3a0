// What a goal costs in runs of the user's own suite: how many, and how much longer it takes than its models do.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { bash, done, draft, inOrder, type Step, say, write } from "../../examples/scripted/replies.ts";
import type { Script } from "../../examples/scripted/server.ts";
import { linesOf } from "../../extensions/goal-guard/text/format.ts";
import type { Stage } from "../soak/stage.ts";
import { setIdentity } from "./project.ts";
import { type Row, within } from "./row.ts";
import { makeProjects, type SuiteProject, TEST_FILES } from "./suite-projects.ts";

/** A repo whose last commit is the work. It is copied, with its ignored files, and the goal starts one commit earlier. */
export interface RealSuite {
  repo: string;
  check: string;
}

/** A small change by a quick model: two replies to read and draft, five to work and stop, and a verdict. */
const REPLY_MS = { worker: 8000, judge: 15_000 };
/** With 20 files, a minute. */
const SLEEP_MS = 3000;

const wordGoal = (run: string): string =>
  `---\n${JSON.stringify({ criteria: [{ type: "check", id: "tests", run }] })}\n---\n# Make the change\n\n## Acceptance criteria\n- It is made\n`;

export async function suites(stage: Stage, real?: RealSuite): Promise<Row[]> {
  setIdentity(stage);
  if (real) return [await timeGoal(stage, real.check, await copyRepo(stage, real.repo))];
  // A private site has a temp folder of its own, and shares the tools' caches.
  const log = join(stage.home, ".cache", "ran");
  mkdirSync(dirname(log), { recursive: true });
  const rows: Row[] = [];
  for (const [name, project] of Object.entries(makeProjects(log))) {
    const found = await Promise.all(project.needs.map((program) => execa("which", [program], { reject: false })));
    if (found.some(({ failed }) => failed)) console.log(`${name} is left out, as it is not on the PATH.`);
    else rows.push(...(await countRuns(stage, name, project, log)));
  }
  const { files, work } = makeProjects(log, SLEEP_MS)["node --test"];
  stage.reset(files);
  return [...rows, await timeGoal(stage, "node --test --test-concurrency=1", work)];
}

async function runToDone(stage: Stage, input: string): Promise<void> {
  const { exitCode, all } = await stage.goal(input);
  if (exitCode !== 0) throw new Error(`/goal ${input} ended with ${exitCode}:\n${all}`);
}

async function countRuns(stage: Stage, name: string, project: SuiteProject, log: string): Promise<Row[]> {
  const { check, files, work, code } = project;
  async function count(what: string, most: number, inputs: string[]): Promise<Row> {
    stage.reset(files);
    stage.write({ ".wiggum/goal.md": wordGoal(check) });
    writeFileSync(log, "");
    Object.assign(stage.server.scripts, { worker: inOrder(write(work), say("Done.")), judge: done(code) });
    for (const input of inputs) await runToDone(stage, input);
    const value = linesOf(readFileSync(log, "utf8")).length;
    const beside = { what: "the suite", value: TEST_FILES };
    return within(most, { what: `${what}, ${name}, \`${check}\``, unit: "files", value, beside });
  }
  return [
    await count("Test files run by a goal", 2.3, ["start"]),
    await count("The same, isolated and landed", 3.3, ["start --isolate", "land"]),
  ];
}

/** Resolves to the files that the last commit has written. */
async function copyRepo(stage: Stage, repo: string): Promise<Record<string, string>> {
  rmSync(stage.cwd, { recursive: true, force: true });
  await execa("cp", ["-a", resolve(repo), stage.cwd]);
  const paths = linesOf(stage.git("diff", "--name-only", "--diff-filter=d", "HEAD~", "HEAD"));
  const work = Object.fromEntries(paths.map((path) => [path, stage.git("show", `HEAD:${path}`)]));
  stage.git("reset", "--quiet", "--hard", "HEAD~");
  return work;
}

async function timeGoal(stage: Stage, check: string, work: Record<string, string>): Promise<Row> {
  const { cwd, env, server } = stage;
  const suite = await execa("bash", ["-c", check], { cwd, env, extendEnv: false, stdin: "ignore" });
  let thinking = 0;
  const slowly =
    (ms: number, script: Script): Script =>
    async (request) => {
      thinking += ms;
      await sleep(ms);
      return script(request);
    };
  const look: Step = bash("git status --short");
  const steps = [look, draft(wordGoal(check)), look, look, write(work), look, say("Done.")];
  server.scripts.worker = slowly(REPLY_MS.worker, inOrder(...steps));
  server.scripts.judge = slowly(REPLY_MS.judge, done(Object.keys(work)[0] ?? ""));
  const began = performance.now();
  await runToDone(stage, '"Make the change"');
  const value = performance.now() - began - thinking;
  const what = `A goal's time beyond its models' ${thinking / 1000} s, \`${check}\``;
  return within(1.5, { what, unit: "ms", value, beside: { what: "the suite", value: suite.durationMs } });
}
