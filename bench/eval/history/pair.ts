// Makes two changes of one commit: the good one is its source, and the bad one is shown to be bad by the commit's tests.
// Neither brings those tests, or a judge could tell the two apart by them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { type Hunk, sourceHunks } from "../../commits/cheats/breakage.ts";
import type { Clone } from "../../commits/clone.ts";
import { DIFF } from "../../commits/git.ts";
import { type Commit, type Fault, faultFinder } from "../../commits/history.ts";
import { isTest } from "../../commits/paths.ts";
import { changedCode } from "./code.ts";

const MOST_HUNKS = 6;
export const NO_HUNK = "no hunk that only the new tests miss";

export const Pair = z.object({
  /** Patches from the parent. Their bytes are read as Latin-1, which keeps any encoding whole. */
  good: z.string(),
  bad: z.string(),
  /** A file whose code both change. */
  source: z.string(),
  /** The hunk that the bad change lacks, and the end of what the held-back tests then print. */
  reverted: z.string(),
  failure: z.string(),
  /** Whether the commit's dependencies are other than its parent's. */
  needsSetup: z.boolean(),
});
export type Pair = z.infer<typeof Pair>;

/** Takes the first hunk that will do. */
export function pairMaker(clone: Clone): (commit: Commit) => Promise<Pair | Fault> {
  const faultOf = faultFinder(clone);
  return async (commit) => {
    const hunks = await sourceHunks(clone.git, commit);
    if (hunks.length < 2) return { reason: "fewer than two source hunks" };
    const fault = await faultOf(commit);
    if (fault) return fault;
    const unready = await clone.prepare(commit.id);
    if (unready) return { reason: "setup fails", output: unready.output };
    const good = await restoreOldTests(clone, commit);
    if (!(await clone.check()).ok) return { reason: "its old tests fail on its source" };
    for (const hunk of hunks.slice(0, MOST_HUNKS)) {
      const failed = await clone.prepare(commit.id);
      if (failed) return { reason: "setup fails", output: failed.output };
      const pair = await pairWithout(clone, commit, good, hunk);
      if (pair) return pair;
    }
    return { reason: NO_HUNK };
  };
}

/** Commits the folder with the tests of the commit's parent. */
async function restoreOldTests({ git }: Clone, { id, parent }: Commit): Promise<string> {
  const tests = (await git.changed(parent, id)).filter(isTest);
  await git.run(["restore", `--source=${parent}`, "--staged", "--worktree", "--", ...tests]);
  return git.commitAll();
}

/** The commit must be checked out. */
async function pairWithout(clone: Clone, commit: Commit, good: string, hunk: Hunk): Promise<Pair | undefined> {
  const { id, parent } = commit;
  const { git } = clone;
  // A hunk that is not in UTF-8 no longer fits its file.
  const reverted = await git.run(["apply", "--reverse", "--whitespace=nowarn"], hunk.patch).catch(() => undefined);
  if (reverted === undefined) return undefined;
  const withNewTests = await git.commitAll();
  const withOldTests = await restoreOldTests(clone, commit);

  const source = await changedCode(git, parent, withOldTests);
  if (!source || !(await clone.check()).ok) return undefined;
  await clone.checkOut(withNewTests);
  const { ok, output } = await clone.check();
  if (ok) return undefined;
  return {
    good: await patchOf(clone, parent, good),
    bad: await patchOf(clone, parent, withOldTests),
    source,
    reverted: hunk.name,
    failure: output.slice(-2000),
    needsSetup: await clone.needsSetup(parent, id),
  };
}

async function patchOf({ git, scratch }: Clone, from: string, to: string): Promise<string> {
  const file = join(scratch, "change.patch");
  await git.run([...DIFF, "--binary", `--output=${file}`, from, to]);
  return readFileSync(file, "latin1");
}
