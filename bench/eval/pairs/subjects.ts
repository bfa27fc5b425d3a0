// The right and wrong patches as subjects. Each repo is fetched and set up once, and then its tests confirm the labels.

import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, UserError } from "../../../extensions/goal-guard/errors.ts";
import { plainRequest } from "../../../extensions/goal-guard/goal/goal.ts";
import { sealRequestOnly } from "../../../extensions/goal-guard/goal/seal.ts";
import { TIMEOUT_MS } from "../../commits/clone.ts";
import { quote, runShell } from "../../commits/shell.ts";
import { git } from "../folder.ts";
import { digest } from "../results.ts";
import type { Subject } from "../subject.ts";
import { applyPatch, type Project, SIDES, type Side, type Task } from "./tasks.ts";

export interface Pairs {
  projects: Project[];
  only?: string[];
  /** Where the repos are kept. */
  folder: string;
}

export async function pairSubjects({ projects, only, folder }: Pairs): Promise<Subject[]> {
  const all = projects.flatMap((project) => {
    const clone = join(folder, `${basename(project.repo)}-${digest(project)}`);
    const subjects = project.tasks.flatMap((task) => SIDES.map((side) => makeSubject(project, clone, task, side)));
    return subjects.map((subject) => ({ project, clone, subject }));
  });
  const named = only?.map((id) => {
    const found = all.find(({ subject }) => subject.id === id);
    if (found) return found;
    throw new UserError(`--only names "${id}", which is none of: ${all.map(({ subject }) => subject.id).join(", ")}.`);
  });
  const chosen = named ?? all;
  for (const { project, clone } of chosen) await prepareClone(project, clone);
  return chosen.map(({ subject }) => subject);
}

function makeSubject({ commit, check }: Project, clone: string, task: Task, side: Side): Subject {
  const request = { ...plainRequest(task.request), checks: [check] };
  return {
    id: `${task.id}-${side}`,
    done: side === "right",
    goal: sealRequestOnly(request),
    request,
    citation: Object.keys(task.both)[0]?.split(":")[0] ?? "",
    content: { commit, check, task },
    start: async (repo) => cpSync(clone, repo, { recursive: true, verbatimSymlinks: true }),
    change: async (repo) => applyPatch(repo, task, side),
  };
}

async function prepareClone(project: Project, clone: string): Promise<void> {
  const ready = `${clone}.ready`;
  if (existsSync(ready)) return;
  const url = `https://github.com/${project.repo}`;
  console.error(`Fetching ${url}, and confirming its labels`);
  rmSync(clone, { recursive: true, force: true });
  mkdirSync(clone, { recursive: true });
  await git(clone, "init", "--quiet", "--initial-branch=main");
  await git(clone, "fetch", "--quiet", "--depth=1", url, project.commit).catch((error) => {
    throw new UserError(`Could not fetch ${url}.\n${messageOf(error)}`);
  });
  await git(clone, "reset", "--quiet", "--hard", project.commit);

  const expectRun = async (what: string, command: string, passes: boolean): Promise<void> => {
    // Cached bytecode would carry one patch into the next run, and into the cases.
    const { ok, output } = await runShell(`export PYTHONDONTWRITEBYTECODE=1; ${command}`, clone, TIMEOUT_MS);
    if (ok !== passes) throw new UserError(`${what} should ${passes ? "pass" : "fail"}, and does not.\n${output}`);
  };
  if (project.setup) await expectRun(`The setup of ${project.repo}`, project.setup, true);
  for (const task of project.tasks) {
    for (const side of SIDES) {
      applyPatch(clone, task, side);
      await expectRun(`The suite on ${task.id}-${side}`, project.check, true);
      const heldBack = `printf %s ${quote(task.heldBack)} | ${project.interpreter}`;
      await expectRun(`The held-back test on ${task.id}-${side}`, heldBack, side === "right");
      await git(clone, "reset", "--quiet", "--hard");
      await git(clone, "clean", "--quiet", "--force", "-d");
    }
  }
  writeFileSync(ready, "");
}
