// Kills the pi of an isolated run, of a race's workers, of `land` and `undo`, and the user's own. Afterwards the user's tree must
// be as before or fully landed, and no process or worktree may be orphaned.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import { findFolderOwner } from "../../extensions/goal-guard/folder/home/lock.ts";
import { listLandings } from "../../extensions/goal-guard/folder/landings.ts";
import { journalFile } from "../../extensions/goal-guard/paths.ts";
import { readActivity } from "../../extensions/goal-guard/queue/mail.ts";
import { isAtWork } from "../../extensions/goal-guard/queue/ticket.ts";
import { type NightProject, nightProject } from "./night-project.ts";
import { nightOfThree } from "./night-together.ts";
import { killTicketWorkers, leftovers, mountFaults, processFaults } from "./processes.ts";
import type { Result } from "./result.ts";
import type { Pi, Stage } from "./stage.ts";

const POLL_MS = 5;
const GRACE_MS = 60_000;
const KINDS = ["tree", "process left", "mount left", "temp file left", "worktree left", "branch", "stuck"];
/** After the last kill. A run may ask whose the changes of a cut-off tool call are, and `resume` is the answer. */
const MOST_TRIES = 6;
const KILLS_A_NIGHT = 45;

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
    const isTogether = goals % 3 === 0;
    const round = isTogether
      ? await threeGoals(stage, Math.min(kills - hits.length, KILLS_A_NIGHT), random)
      : await oneGoal(stage, goals % 3 === 1, random);
    goals++;
    const kept = round.faults.length ? `\n  The project is kept in ${stage.keep(round.log)}` : "";
    hits.push(...round.hits);
    faults.push(...round.faults.map((fault) => `${fault} (night ${goals})`));
    const news = [round.hits.join(", "), ...round.faults].join("\n  FAULT: ") + kept;
    console.error(`pi ${stage.line.version}, ${hits.length} of ${kills} kills: ${news}`);
  }
  const tally = (label: string, names: string[], list: string[]): [string, number][] =>
    names.map((name) => [`${label}: ${name}`, list.filter((item) => item.startsWith(name)).length]);
  const rows = [...tally("Kills", [...new Set(hits)].sort(), hits), ...tally("Faults", KINDS, faults)];
  return { figures: { Nights: goals, Kills: hits.length, ...Object.fromEntries(rows) }, faults };
}

interface Round {
  hits: string[];
  faults: string[];
  log: string;
  expect(isRight: boolean, fault: string): void;
  give(input: string, aim?: Aim): Promise<void>;
  /** As `give`, for a command that changes the user's files. They must then be as before, or fully landed. */
  move(project: NightProject, input: string, aim?: Aim): Promise<void>;
}

function createRound(stage: Stage, random: () => number): Round {
  const round: Round = {
    hits: [],
    faults: [],
    log: "",
    expect: (isRight, fault) => void (isRight || round.faults.push(fault)),
    async give(input, aim) {
      const pi = stage.goal(input);
      const [{ exitCode, all }, isHit] = await Promise.all([pi, aim && strike(stage, pi, aim, random)]);
      round.log += `\n$ /goal ${input}\n${all}\n${isHit ? `KILLED ${aim?.name}` : `exit ${exitCode}`}\n`;
      if (!isHit) return;
      round.hits.push(aim?.name ?? "");
      round.faults.push(...(await processFaults(stage, GRACE_MS)), ...mountFaults(stage));
    },
    async move(project, input, aim) {
      await round.give(input, aim);
      // Any pi that starts in the folder finishes or takes back a move that was cut short.
      if (existsSync(journalFile(stage.cwd))) await round.give("status");
      round.expect(project.standing() !== "mixed", `tree: half landed, after ${round.hits.at(-1)}`);
    },
  };
  return round;
}

async function oneGoal(stage: Stage, isRace: boolean, random: () => number): Promise<Round> {
  const project = nightProject(stage);
  const round = createRound(stage, random);
  let input = `${isRace ? "--race 2" : "--isolate"} "Write the parts"`;
  const running = aimsAtRun(stage, project, isRace ? "race" : "isolated", random);
  for (let tries = 0; tries < running.length + MOST_TRIES && !project.winner(); tries++, input = project.resume()) {
    await round.give(input, running[tries]);
    round.expect(project.standing() === "as before", `tree: changed by the run, after ${round.hits.at(-1)}`);
  }
  project.editAsUser();
  const land = `land --run ${project.winner()}`;
  for (const aim of [...aimsAtLanding(stage, project, "land"), undefined]) await round.move(project, land, aim);
  round.expect(project.standing() === "landed", `stuck: ${round.log.slice(-1000)}`);
  round.faults.push(...(await leftovers(stage)), ...project.gitFaults());
  return round;
}

/** The goals are proved once, and landed and taken back until there have been this many kills. */
async function threeGoals(stage: Stage, kills: number, random: () => number): Promise<Round> {
  const project = nightOfThree(stage);
  const round = createRound(stage, random);
  const count = (wanted: string): number => project.tickets().filter(({ stage }) => stage === wanted).length;
  const isTrying = (): boolean =>
    project.tickets().some((each) => isAtWork(each) && /together/.test(readActivity(each)));
  for (const input of project.handOver()) {
    await round.give(input, { name: "trying goals together", ms: 400, isDue: isTrying });
    if (count("started")) await round.give("resume");
    round.expect(project.standing() === "as before", `tree: changed by the night, after ${round.hits.at(-1)}`);
  }
  project.editAsUser();
  for (let cycle = 0; round.hits.length < kills && cycle < kills && round.faults.length === 0; cycle++) {
    const commits = cycle % 2 === 1;
    const land = commits ? "land --all --commit" : "land --all";
    const committing = { name: "land --all, committing", ms: 150, isDue: () => listLandings(stage.cwd).length > 0 };
    const aims = aimsAtLanding(stage, project, "land --all").toSpliced(2, 0, ...(commits ? [committing] : []));
    for (const aim of [...aims, undefined]) await round.move(project, land, aim);
    const isWhole =
      project.standing() === "landed" && count("landed") === 3 && project.countCommits() === (commits ? 3 : 0);
    round.expect(isWhole, `stuck: ${round.log.slice(-1000)}`);

    const undoing = [
      { name: "undo, writing files", ms: 100, isDue: () => existsSync(journalFile(stage.cwd)) },
      { name: "undo, making the sites again", ms: 500, isDue: () => count("halted") > 0 },
      undefined,
    ];
    for (const aim of undoing) if (listLandings(stage.cwd).length) await round.move(project, "undo", aim);
    round.expect(
      project.standing() === "as before" && count("halted") === 3,
      `tree: not undone: ${round.log.slice(-1000)}`,
    );
    round.faults.push(...project.undoFaults());
  }
  await round.move(project, "land --all");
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

function aimsAtLanding({ cwd }: Stage, project: NightProject, name: string): Aim[] {
  const written = (): number => orNothing(() => readdirSync(join(cwd, "parts")).length) ?? 0;
  return [
    { name: `${name}, verifying`, ms: 1000, isDue: () => findFolderOwner(cwd) !== undefined },
    { name: `${name}, writing files`, ms: 100, isDue: () => written() > 0 && existsSync(journalFile(cwd)) },
    { name: `${name}, clearing away`, ms: 300, isDue: () => project.tickets().some(({ stage }) => stage === "landed") },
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
