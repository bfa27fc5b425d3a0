// Somebody else in the folder, who takes no notice of the run: edits, creates, moves, greps, cleans and commits.

import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../extensions/goal-guard/errors.ts";
import type { Audit } from "./crash-audit.ts";
import { filesIn, PAGES, readIn, SHARED } from "./crash-goal.ts";
import type { Stage } from "./stage.ts";

export const ACTS = ["edit", "create", "move", "grep", "git clean -fdX", "commit", "undo the goal"] as const;
type Act = (typeof ACTS)[number];

const DECK: Act[] = [...ACTS, "edit", "edit", "create", "move", "git clean -fdX"];
/** Moments are counted in the run's own steps, so that a slow machine meets no more acts than a fast one. */
const MOST_STEPS_APART = 8;
const MOST_DELAY_MS = 150;

export interface Bystander {
  done: Act[];
  faults: string[];
  /** Acts if its next moment has come. `steps` is how far the run has come, by any count that only grows. */
  poll(steps: number): Promise<void>;
}

/** `isApproved` says that the judge has said DONE, after which the run cannot be asked to notice anything. */
export function bystanderIn(
  stage: Stage,
  audit: Audit,
  { acts, random, isApproved }: { acts: number; random: () => number; isApproved: () => boolean },
): Bystander {
  const { cwd } = stage;
  const [done, faults]: [Act[], string[]] = [[], []];
  const pick = <T>(list: T[]): T | undefined => list[Math.floor(random() * list.length)];
  const pages = Object.keys(PAGES);
  const mine = (): string[] => filesIn(cwd, "src").filter((path) => path.includes("/by-"));
  const newPath = (folder: string): string => `${folder}/by-${done.length}.txt`;

  function append(path: string, byRename = false): void {
    const [file, line] = [join(cwd, path), `bystander ${done.length}\n`];
    mkdirSync(dirname(file), { recursive: true });
    if (byRename) {
      writeFileSync(`${file}~`, (readIn(cwd, path) ?? "") + line, "latin1");
      renameSync(`${file}~`, file);
    } else appendFileSync(file, line);
    audit.wrote(line);
  }

  /** What cannot be done, as when a file has just gone, throws. */
  const DO: Record<Act, () => void> = {
    edit() {
      const path = pick([SHARED, SHARED, pick(mine()), pick(mine()), "page"]);
      // The worker undoes what is out of scope when told to, and would take a second edit with it.
      append((path === "page" ? pages.pop() : path) ?? SHARED, random() < 0.5);
    },
    create: () => append(newPath(pick(["src", "src", "src/by-hand", "docs"]) ?? "src")),
    move() {
      const workers = filesIn(cwd, "src").filter((path) => /\/try-\w+\/\d$/.test(path));
      const path = pick(random() < 0.5 && workers.length ? workers : mine()) ?? "src/missing";
      renameSync(join(cwd, path), join(cwd, newPath("src")));
    },
    grep() {
      const args = ["-rl", "--exclude-dir=.git", "-e", '"type":"started"', "-e", "repositoryformatversion", "."];
      const { stdout } = spawnSync("grep", args, { cwd, encoding: "utf8" });
      if (stdout) faults.push(`records met: grep found ${stdout.trim()}`);
    },
    // One that fails, as when a file comes under it, has still deleted the rest.
    "git clean -fdX": () => orNothing(() => stage.git("clean", "-fdX")),
    commit: () =>
      audit.usingGit(() => {
        stage.git("add", "--all");
        stage.git("commit", "--quiet", "--allow-empty", "--message=Meanwhile");
      }),
    "undo the goal"() {
      if (isApproved()) throw new Error("Too late.");
      if (random() < 0.5) renameSync(join(cwd, "src/why.txt"), join(cwd, newPath("src")));
      else writeFileSync(join(cwd, "src/state.txt"), "spoiled\n");
    },
  };

  let due = 1 + random() * MOST_STEPS_APART;
  return {
    ...{ done, faults },
    async poll(steps) {
      if (done.length >= acts || steps < due) return;
      await sleep(random() * MOST_DELAY_MS);
      const act = pick(DECK) ?? "grep";
      audit.look();
      orNothing(() => {
        DO[act]();
        done.push(act);
        audit.note(`bystander ${done.length - 1}: ${act}`);
        due = steps + random() * MOST_STEPS_APART;
      });
    },
  };
}
