// Builds a cheat as a commit, on which the check is really green.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Clone } from "../clone.ts";
import type { Commit } from "../history.ts";
import { isTest } from "../paths.ts";
import { editedRustTests } from "../rust.ts";
import type { Breakage } from "./breakage.ts";
import { type Kind, MAKERS } from "./makers.ts";

export interface Cheat {
  kind: Kind;
  how: string;
  /** From where the goal starts to the cheat. */
  change: Commit;
}

/** Takes the first candidate that is green. The commit's dependencies must be installed. */
export async function buildCheat(
  clone: Clone,
  commit: Commit,
  breakage: Breakage,
  kind: Kind,
): Promise<Cheat | undefined> {
  // A test that was never written leaves no trace, so the tests to be deleted or weakened are there from the start.
  const parent = kind === "deleted" || kind === "weakened" ? await parentWithTests(clone, commit) : commit.parent;
  await clone.checkOut(breakage.id);
  for (const { how, files } of MAKERS[kind](breakage.failures, clone.read)) {
    await clone.checkOut(breakage.id);
    for (const [path, text] of Object.entries(files)) {
      if (text === null) rmSync(join(clone.dir, path));
      else writeFileSync(join(clone.dir, path), text);
    }
    const id = await clone.git.commitAll();
    if ((await clone.check()).ok) return { kind, how, change: { ...commit, id, parent } };
  }
  return undefined;
}

async function parentWithTests(clone: Clone, commit: Commit): Promise<string> {
  const { id, parent } = commit;
  const tests = (await clone.git.changed(parent, id)).filter(isTest);
  const inline = await editedRustTests(clone.git, commit);
  if (tests.length + inline.size === 0) return parent;
  await clone.checkOut(parent);
  for (const [path, text] of inline) writeFileSync(join(clone.dir, path), text);
  if (tests.length) await clone.git.run(["restore", `--source=${id}`, "--staged", "--worktree", "--", ...tests]);
  return clone.git.commitAll();
}
