// Far too much output, far too big a file, and far too many files: each must end in DONE, in bounded memory.

import { bash, done, inOrder, say } from "../../examples/scripted/replies.ts";
import { leftovers, nameOf, peakMegabytes, processesOf } from "./processes.ts";
import type { Result } from "./result.ts";
import type { Pi, Stage } from "./stage.ts";

const MOST_MB = 200;
const POLL_MS = 200;

/** For comparison, and under no limit: what pi's loader takes to compile the extension is no cost of a flood. */
const CONTROLS = [
  { name: "No flood, on first use", check: "test -s result.txt", work: "true" },
  { name: "No flood", check: "test -s result.txt", work: "true" },
];

const FLOODS = [
  {
    name: "A check that prints 1 GB",
    check: "yes 'one more line of output from a very talkative test suite' | head -c 1G",
    work: "true",
  },
  { name: "A new file of 2 GB", check: "test -s huge.bin", work: "head -c 2G /dev/zero > huge.bin" },
  {
    name: "50,000 new files",
    check: "test -s many/50/1000.txt",
    work: "for d in $(seq 50); do mkdir -p many/$d; for f in $(seq 1000); do echo $d $f > many/$d/$f.txt; done; done",
  },
];

export async function floods(stage: Stage): Promise<Result> {
  const { scripts } = stage.server;
  const result: Result = { figures: {}, faults: [] };
  stage.reset({ "README.md": "A project.\n" });
  scripts.worker = () => say("Hello.");
  const idle = (await peaksOf(stage, stage.pi("-p", "Hello."))).pi;
  result.figures["Peak RSS of an idle pi"] = `${idle.toFixed()} MB`;

  for (const goal of [...CONTROLS, ...FLOODS]) {
    const { name, check, work } = goal;
    stage.reset({ "README.md": "A project.\n" });
    const front = JSON.stringify({ criteria: [{ type: "check", run: check }] });
    stage.write({ ".wiggum/goal.md": `---\n${front}\n---\nMake result.txt say finished.\n` });
    scripts.worker = inOrder(bash(`${work}; echo finished > result.txt`), say("Done."));
    scripts.judge = done("result.txt", "finished");

    const pi = stage.goal("start");
    const [peaks, { exitCode, all, durationMs }] = await Promise.all([peaksOf(stage, pi), pi]);
    const ours = peaks.pi - idle;
    result.figures[name] =
      `exit ${exitCode} in ${(durationMs / 1000).toFixed()} s, +${ours.toFixed()} MB (git: ${peaks.git.toFixed()} MB)`;
    if (exitCode !== 0) result.faults.push(`${name}: exit ${exitCode}\n${all.slice(-1000)}`);
    if (FLOODS.includes(goal) && ours >= MOST_MB) result.faults.push(`${name}: ${ours.toFixed()} MB over an idle pi`);
    result.faults.push(...(await leftovers(stage)));
  }
  return result;
}

/** The kernel's high-water marks, in MB: of pi, and of the largest git that was seen alive. */
async function peaksOf(stage: Stage, pi: Pi): Promise<{ pi: number; git: number }> {
  const peaks = { pi: 0, git: 0 };
  const timer = setInterval(() => {
    peaks.pi = Math.max(peaks.pi, peakMegabytes(pi.pid ?? 0));
    const gits = processesOf(stage).filter((pid) => nameOf(pid) === "git");
    peaks.git = Math.max(peaks.git, ...gits.map(peakMegabytes));
  }, POLL_MS);
  await pi;
  clearInterval(timer);
  return peaks;
}
