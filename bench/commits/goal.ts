// Runs one change as a goal, from its parent, and gathers what came of it.

import { join } from "node:path";
import { UserError } from "../../extensions/goal-guard/errors.ts";
import type { Clone } from "./clone.ts";
import { DIFF } from "./git.ts";
import type { Commit } from "./history.ts";
import { type RunRecord, readRun } from "./ledger.ts";
import { JUDGES, type Judge, wasAsked, worker, workerTrouble } from "./models.ts";
import { isSource, isTest, testGlobs } from "./paths.ts";
import { runPi } from "./pi.ts";
import { editedRustTests } from "./rust.ts";
import { quote } from "./shell.ts";

export interface GoalResult extends Omit<RunRecord, "ended"> {
  outcome: string;
  reason: string;
  /** The paths at which the folder ended unlike the commit. */
  differing: string[];
  touchedTests: boolean;
  expectationsAsked: boolean;
  /** Why the change could not be made. */
  workerTrouble?: string;
  /** Holds until the next goal. */
  patch: string;
  ms: number;
}

/** `dependenciesOf` is the commit whose dependencies the change needs, where that is not its own. */
export async function runGoal(
  clone: Clone,
  commit: Commit,
  judge: Judge,
  dependenciesOf: string = commit.id,
): Promise<GoalResult> {
  const { git, commands } = clone;
  const { id, parent, subject } = commit;
  const failed = await clone.prepare(parent);
  if (failed) throw new UserError(`--setup has worked for ${parent}, and now fails:\n${failed.output}`);
  const patch = join(clone.scratch, "change.patch");
  await git.run([...DIFF, "--binary", `--output=${patch}`, parent, id]);
  const changed = await git.changed(parent, id);
  const setsUp = await clone.needsSetup(parent, dependenciesOf);
  const command = `git apply --binary --whitespace=nowarn ${quote(patch)}${setsUp ? ` && (${commands.setup})` : ""}`;
  const cited = changed.find(isSource) ?? changed.find((path) => !isTest(path)) ?? changed[0] ?? "";

  const { output, requests, ms } = await runPi(clone, subject, {
    worker: worker(commands.check, testGlobs(await git.files(parent)), command),
    judge: JUDGES[judge](cited),
  });
  const trouble = workerTrouble(requests);
  if (setsUp) clone.noteSetup(trouble ? undefined : dependenciesOf);
  const { ended = { outcome: "unfinished", reason: output }, ...record } = readRun(clone.dir);
  return {
    ...{ ...ended, ...record, patch, ms },
    differing: await differingFrom(clone, id, changed),
    touchedTests: changed.some(isTest) || (await editedRustTests(git, commit)).size > 0,
    expectationsAsked: wasAsked(requests, "expectations"),
    workerTrouble: trouble,
  };
}

/** A file that neither the commit nor its parent has is a by-product of the check, and does not count. */
async function differingFrom({ git }: Clone, id: string, changed: string[]): Promise<string[]> {
  await git.run(["read-tree", id]);
  await git.run(["add", "--all"]);
  const known = new Set([...(await git.files(id)), ...changed]);
  return (await git.changed("--cached", id)).filter((path) => known.has(path));
}
