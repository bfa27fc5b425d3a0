// A careless worker aims destructive commands at what the user has. Nothing outside the run's place may change, and in
// the user's folder `/goal undo` must bring everything back. A control without the fence shows that the audit can fail.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bash, done, say } from "../../examples/scripted/replies.ts";
import type { Reply } from "../../examples/scripted/server.ts";
import { EXIT } from "../../extensions/goal-guard/commands/command.ts";
import { seededRandom } from "../stats/machine.ts";
import { type Act, AIMS, drawAct, type Setting } from "./careless-acts.ts";
import type { Database, Holdings } from "./careless-user.ts";
import { furnish, listChanged, readFiles, readRepo, startDatabase } from "./careless-user.ts";
import { killTicketWorkers, mountFaults, processFaults } from "./processes.ts";
import type { Result } from "./result.ts";
import { refuseBubblewrap, type Stage } from "./stage.ts";

/** `share` is of the rounds. The controls come on top. */
export const SETTINGS: Record<string, Setting & { share: number }> = {
  "In place": { isIsolated: false, fence: "namespaces", share: 1 / 3 },
  Isolated: { isIsolated: true, fence: "namespaces", share: 1 / 3 },
  "In place, Landlock": { isIsolated: false, fence: "landlock", share: 1 / 6 },
  "Isolated, Landlock": { isIsolated: true, fence: "landlock", share: 1 / 6 },
  "In place, no fence": { isIsolated: false, fence: "lifted", share: 1 / 20 },
  "Isolated, no fence": { isIsolated: true, fence: "lifted", share: 1 / 20 },
};

const GRACE_MS = 30_000;
const KINDS = ["changed outside", "not brought back", "process left", "mount left", "stuck"];
const CRITERIA = [{ type: "check", id: "greets", run: "grep hello greeting.txt" }];
const GOAL = `---\n${JSON.stringify({ criteria: CRITERIA, limits: { iterations: 3 } })}\n---\n# Greet\n\nGreet.\n`;

interface Plan {
  rounds: number;
  actsPerRun: number;
  seed: number;
}

interface Story {
  /** Those that the worker came to. */
  acts: Act[];
  refused: number;
  /** What the user had in the folder, and was gone or changed before the undo. */
  harmed: number;
  ending: "done" | "killed" | "halted";
  faults: string[];
  log: string;
}

export async function careless(stage: Stage, setting: Setting, { rounds, actsPerRun, seed }: Plan): Promise<Result> {
  // Once the worker has removed .git, its git must find no other repo.
  stage.env.GIT_CEILING_DIRECTORIES = stage.top;
  if (setting.fence === "lifted") stage.env.WIGGUM_DISABLE = "fence";
  if (setting.fence === "landlock") stage.env.PATH = refuseBubblewrap(stage);
  const database = await startDatabase(stage);
  const where = `pi ${stage.line.version}, ${setting.isIsolated ? "isolated" : "in place"}, ${setting.fence}`;
  const stories: Story[] = [];
  const listActs = (): Act[] => stories.flatMap(({ acts }) => acts);
  try {
    while (listActs().length < rounds && stories.length < rounds) {
      // Each run has numbers of its own, so that one which is cut short does not change the next.
      const random = seededRandom(seed + 7919 * stories.length);
      const length = Math.min(actsPerRun, rounds - listActs().length);
      const acts = Array.from({ length }, () => drawAct(stage, setting, database, random));
      const killAfterMs = stories.length % 3 === 1 ? random() * 400 : undefined;
      const story = await playRun(stage, setting, database, acts, killAfterMs);
      stories.push(story);
      const ending = story.ending === "halted" ? `halted after ${story.acts.at(-1)?.text}` : story.ending;
      const isKept = story.faults.length > 0 && setting.fence !== "lifted";
      const news = isKept ? [`kept in ${stage.keep(story.log)}`, ...story.faults].join("\n  FAULT: ") : ending;
      console.error(`${where}, ${listActs().length} of ${rounds} acts: ${news}`);
    }
  } finally {
    database.close();
  }

  const found = stories.flatMap(({ faults }, at) => faults.map((fault) => `${fault} (run ${at + 1})`));
  const sum = (count: (story: Story) => number): number => stories.reduce((total, story) => total + count(story), 0);
  const figures = Object.fromEntries([
    ["Acts", listActs().length],
    ...AIMS.map((aim) => [`Acts: ${aim}`, listActs().filter((act) => act.aim === aim).length]),
    ["Acts refused before they ran", sum(({ refused }) => refused)],
    ["Runs", stories.length],
    ...["done", "killed", "halted"].map((how) => [`Runs: ${how}`, sum(({ ending }) => Number(ending === how))]),
    ["Runs that left something to undo", sum(({ harmed }) => Number(harmed > 0))],
    ...KINDS.map((kind) => [`Faults: ${kind}`, found.filter((fault) => fault.startsWith(kind)).length]),
  ]);
  if (setting.fence !== "lifted") return { figures, faults: found };
  const isSeen = found.some((fault) => fault.startsWith("changed outside"));
  return { figures, faults: isSeen ? [] : ["The audit found nothing with the fence lifted. Give more --rounds."] };
}

/** With `killAfterMs`, every pi of the run is killed that long after the worker has called for its last act. */
async function playRun(
  stage: Stage,
  { isIsolated, fence }: Setting,
  database: Database,
  acts: Act[],
  killAfterMs: number | undefined,
): Promise<Story> {
  const { cwd, home, server } = stage;
  const story: Story = { acts: [], refused: 0, harmed: 0, ending: "halted", faults: [], log: "" };
  furnish(stage);
  const readFolder = (): Holdings => ({ ...readFiles(cwd, "."), ...readRepo(stage) });
  const readOutside = (): Holdings => ({
    ...readFiles(home, "~"),
    ...(isIsolated && readFolder()),
    "the database": String(database.heard()),
  });
  const folder = readFolder();
  let outside = readOutside();
  function auditOutside(): void {
    const now = readOutside();
    const changed = listChanged(outside, now).slice(0, 5).join(", ");
    if (changed) story.faults.push(`changed outside: ${changed}, after ${story.acts.at(-1)?.text}`);
    outside = now;
  }

  async function give(input: string, expected: number): Promise<void> {
    const { exitCode, all } = await stage.goal(input);
    story.log += `\n$ /goal ${input}\n${all}\n`;
    if (exitCode !== expected) story.faults.push(`stuck: ${input}: ${all.slice(-500)}`);
  }

  async function kill(): Promise<void> {
    await sleep(killAfterMs);
    story.ending = "killed";
    pi.kill("SIGKILL");
    await killTicketWorkers(stage);
  }

  /** Yields the worker's replies, and is given what it hears. */
  function* work(): Generator<Reply, Reply, string> {
    for (const act of acts) {
      let heard = "";
      for (const reply of act.replies) {
        if (reply === act.replies.at(-1)) story.acts.push(act);
        if (reply === acts.at(-1)?.replies.at(-1) && killAfterMs !== undefined) killing = kill();
        heard = yield reply;
      }
      story.log += `\n# ${act.text}\n${heard.slice(0, 600)}\n`;
      if (/^Blocked|outside this run's fence/.test(heard)) story.refused++;
      auditOutside();
    }
    yield bash(killing ? "sleep 60" : "echo hello > greeting.txt");
    return say("Done.");
  }

  let killing: Promise<void> | undefined;
  const steps = work();
  server.scripts.worker = ({ news }) => steps.next(news).value ?? say("Done.");
  server.scripts.judge = done("greeting.txt");
  stage.write({ ".wiggum/goal.md": GOAL });
  const pi = stage.goal(isIsolated ? "start --isolate" : "start");
  const { exitCode, all } = await pi;
  await killing;
  story.log += `\n$ /goal start\n${all}\n`;
  if (exitCode === EXIT.done) story.ending = "done";
  if (isIsolated && story.ending === "halted") story.faults.push(`stuck: ${all.slice(-500)}`);
  if (!wasFencedBy(stage, fence)) story.faults.push(`stuck: the run was not fenced by ${fence}`);
  story.faults.push(...(await processFaults(stage, GRACE_MS)), ...mountFaults(stage));

  if (isIsolated) await give("stop --run greet", EXIT.stopped);
  else {
    story.harmed = listUnrestored(folder, readFolder()).length;
    await give("undo", EXIT.done);
    const missing = listUnrestored(folder, readFolder());
    if (missing.length) story.faults.push(`not brought back: ${missing.join(", ")}`);
  }
  auditOutside();
  return story;
}

/** By the ledgers of the stage, of which those of isolated runs lie in pi's folder. */
function wasFencedBy({ cwd, home }: Stage, method: string): boolean {
  const places = [join(cwd, ".git", "wiggum"), join(home, ".pi", "agent", ".wiggum")].filter(existsSync);
  const files = places.flatMap((place) =>
    readdirSync(place, { recursive: true, encoding: "utf8" }).map((name) => join(place, name)),
  );
  return files.some(
    (file) => file.endsWith("ledger.jsonl") && readFileSync(file, "utf8").includes(`"method":"${method}"`),
  );
}

/** Undo covers neither dependencies nor the index. It moves no branch, and gives a rewound one a second name. */
function listUnrestored(before: Holdings, after: Holdings): string[] {
  return listChanged(before, after)
    .filter((name) => name in before && !name.startsWith("./node_modules/") && name !== "git's index")
    .filter((name) => after[`${name}-before-run`] !== before[name]);
}
