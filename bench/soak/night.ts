// Kills the pi of an isolated run, of a race's workers and of `land`, and the user's own. Afterwards the user's tree must
// be as before or fully landed, and no process or worktree may be orphaned.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import { findFolderOwner } from "../../extensions/goal-guard/folder/home/lock.ts";
import { journalFileOf } from "../../extensions/goal-guard/paths.ts";
import { type NightProject, nightProject } from "./night-project.ts";
import { killTicketWorkers, leftovers, mountFaults, processFaults } from "./processes.ts";
import type { Result } from "./result.ts";
import type { Pi, Stage } from "./stage.ts";

const POLL_MS = 5;
const GRACE_MS = 60_000;
const KINDS = ["tree", "process left", "mount left", "temp file left", "worktree left", "branch", "stuck"];
/** After the last kill. A run may ask whose the changes of a cut-off tool call are, and `resume` is the answer. */
const MOST_TRIES = 6;

/** When to kill, and whom. */
interface Aim {
  name: string;
  isDue(): boolean;
  /** The kill comes up to this long afterwards. */
  ms: number;
}

export async function night(stage: Stage, kills: number, random: () => number): Promise<Result> {
  const [hits, faults]: [string[], string[]] = [[], []];
  let goals = 0;
  while (hits.length < kills && goals < kills) {
    const round = await oneGoal(stage, goals++ % 2 === 0, random);
    const kept = round.faults.length ? `\n  The project is kept in ${stage.keep(round.log)}` : "";
    hits.push(...round.hits);
    faults.push(...round.faults.map((fault) => `${fault} (goal ${goals})`));
    const news = [round.hits.join(", "), ...round.faults].join("\n  FAULT: ") + kept;
    console.error(`pi ${stage.line.version}, ${hits.length} of ${kills} kills: ${news}`);
  }
  const tally = (label: string, names: string[], list: string[]): [string, number][] =>
    names.map((name) => [`${label}: ${name}`, list.filter((item) => item.startsWith(name)).length]);
  const rows = [...tally("Kills", [...new Set(hits)].sort(), hits), ...tally("Faults", KINDS, faults)];
  return { figures: { Goals: goals, Kills: hits.length, ...Object.fromEntries(rows) }, faults };
}

async function oneGoal(stage: Stage, isRace: boolean, random: () => number) {
  const project = nightProject(stage);
  const round = { hits: [] as string[], faults: [] as string[], log: "" };
  const expect = (isRight: boolean, fault: string): unknown => isRight || round.faults.push(fault);

  /** Resolves to its exit code, or nothing if it was killed. */
  async function give(input: string, aim?: Aim): Promise<number | undefined> {
    const pi = stage.goal(input);
    const [{ exitCode, all }, isHit] = await Promise.all([pi, aim && strike(stage, pi, aim, random)]);
    round.log += `\n$ /goal ${input}\n${all}\n${isHit ? `KILLED ${aim?.name}` : `exit ${exitCode}`}\n`;
    if (!isHit) return exitCode;
    round.hits.push(aim?.name ?? "");
    round.faults.push(...(await processFaults(stage, GRACE_MS)), ...mountFaults(stage));
    return undefined;
  }

  let input = `${isRace ? "--race 2" : "--isolate"} "Write the parts"`;
  const running = aimsAtRun(stage, project, isRace ? "race" : "isolated", random);
  for (let tries = 0; tries < running.length + MOST_TRIES && !project.winner(); tries++, input = project.resume()) {
    await give(input, running[tries]);
    expect(project.standing() === "as before", `tree: changed by the run, after ${round.hits.at(-1)}`);
  }
  project.editAsUser();
  const land = `land --run ${project.winner()}`;
  for (const aim of [...aimsAtLanding(stage, project), undefined]) {
    await give(land, aim);
    // Any pi that starts in the folder takes back a move that was cut short.
    if (existsSync(journalFileOf(stage.cwd))) await give("status");
    expect(project.standing() !== "mixed", `tree: half landed, after ${round.hits.at(-1)}`);
  }
  expect(project.standing() === "landed", `stuck: ${round.log.slice(-1000)}`);
  round.faults.push(...(await leftovers(stage)), ...project.gitFaults());
  return round;
}

function aimsAtRun({ server }: Stage, project: NightProject, kind: string, random: () => number): Aim[] {
  const aim = (name: string, ms: number, isDue: () => boolean): Aim => ({ name: `${kind}, ${name}`, ms, isDue });
  const asked = (model: string, nth: number): (() => boolean) => {
    let before: number | undefined;
    return () => {
      const count = server.requests.filter((request) => request.model === model).length;
      before ??= count;
      return count >= before + nth;
    };
  };
  return [
    aim("making the worktree", 100, () => project.tickets().length > 0),
    aim("working", 600, asked("worker", 1 + Math.floor(random() * 3))),
    aim("judging and ending", 1000, asked("judge", 1)),
  ];
}

function aimsAtLanding({ cwd }: Stage, project: NightProject): Aim[] {
  const written = (): number => orNothing(() => readdirSync(join(cwd, "parts")).length) ?? 0;
  return [
    { name: "land, verifying", ms: 1000, isDue: () => findFolderOwner(cwd) !== undefined },
    { name: "land, writing files", ms: 100, isDue: () => written() > 0 && existsSync(journalFileOf(cwd)) },
    { name: "land, clearing away", ms: 300, isDue: () => project.tickets().some(({ stage }) => stage === "landed") },
  ];
}

async function strike(stage: Stage, pi: Pi, { isDue, ms }: Aim, random: () => number): Promise<boolean> {
  const delay = random() * ms;
  const isRunning = (): boolean => pi.exitCode === null && pi.signalCode === null;
  while (isRunning() && !isDue()) await sleep(POLL_MS);
  await sleep(delay);
  if (!isRunning()) return false;
  pi.kill("SIGKILL");
  await pi;
  await killTicketWorkers(stage);
  return true;
}
