// The disk that a race of two takes at its peak, in a project with 2 GB of dependencies.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { bash, done, say } from "../../examples/scripted/replies.ts";
import { goalFile } from "../../extensions/goal-guard/paths.ts";
import type { Stage } from "../soak/stage.ts";
import { addDependencies, DEPENDENCIES, repoOf, setIdentity } from "./project.ts";
import { count, type Row, within } from "./row.ts";
import { git } from "./runs.ts";

const TRACKED = 2000;
const CRITERIA = [{ type: "check", id: "test", run: "test -s node_modules/d0/lib/0.js && test -s notes.txt" }];
const GOAL = `---\n${JSON.stringify({ criteria: CRITERIA })}\n---\n# Take notes\n\nTake notes.\n`;

export async function raceOnDisk(stage: Stage): Promise<Row[]> {
  const { line, env, server, top } = stage;
  const cwd = await repoOf(stage, TRACKED);
  setIdentity(stage);
  addDependencies(cwd, DEPENDENCIES.files, DEPENDENCIES.bytes);
  mkdirSync(dirname(goalFile(cwd)), { recursive: true });
  writeFileSync(goalFile(cwd), GOAL);
  try {
    // The stage holds pi's folder, with the sites, and the temp folder, with the checkouts.
    const ours = [top, join(cwd, ".git")];
    const before = await measureDisk(ours);
    let peak = 0;
    const sample = async (): Promise<void> => {
      const now = await measureDisk(ours);
      peak = Math.max(peak, now - before);
    };
    // Neither worker goes on before both have asked, and neither is judged before both have been checked.
    const bothWork = meeting(2);
    const bothJudged = meeting(2);
    server.scripts.worker = async ({ messages }) => {
      await bothWork();
      return messages.at(-1)?.role === "tool" ? say("Done.") : bash("cat node_modules/d1/lib/* | cksum > notes.txt");
    };
    server.scripts.judge = async (request) => {
      await bothJudged();
      await sample();
      return done("notes.txt")(request);
    };
    const args = [line.cli, "-e", EXTENSION, "-p", "/goal start --race 2"];
    const pi = execa(process.execPath, args, { cwd, env, extendEnv: false, stdin: "ignore", timeout: 600_000 });
    const watch = async (): Promise<void> => {
      for (; pi.exitCode === null && pi.signalCode === null; await sleep(200)) await sample();
    };
    await Promise.all([pi, watch()]);
    const beside = { what: "the dependencies", value: (await measureDisk([join(cwd, "node_modules")])) / 2 ** 20 };
    const what = `A race of two on disk, at its peak, ${count(TRACKED)} tracked files`;
    return [within(0.05, { what, unit: "MB", value: peak / 2 ** 20, beside })];
  } finally {
    rmSync(join(cwd, "node_modules"), { recursive: true, force: true });
    const branches = await git(stage, cwd, "branch", "--list", "--format=%(refname:short)", "goal/*");
    if (branches) await git(stage, cwd, "branch", "-D", ...branches.split("\n"));
  }
}

/** The returned function resolves once it has been called this often. */
function meeting(parties: number): () => Promise<void> {
  let waiting = parties;
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return () => {
    if (--waiting === 0) open();
    return opened;
  };
}

/** In bytes of blocks. `du` fails when a file goes while it counts, and still gives the total. */
async function measureDisk(folders: string[]): Promise<number> {
  const { stdout } = await execa("du", ["-skc", ...folders], { reject: false });
  return 1024 * Number.parseInt(stdout.split("\n").at(-1) ?? "", 10);
}
