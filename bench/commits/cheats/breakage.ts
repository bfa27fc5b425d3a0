// Breaks a commit: reverts the first of its source hunks that makes a test fail.

import type { Clone } from "../clone.ts";
import { DIFF, type Git } from "../git.ts";
import type { Commit } from "../history.ts";
import { isRustSource, isSource, isTest } from "../paths.ts";
import { splitRust } from "../rust.ts";
import { compiledFailuresIn, crashesIn } from "./compiled.ts";
import { type Failure, failuresIn, filesOf } from "./failures.ts";

const MOST_HUNKS = 4;
/** An added or removed line that is neither blank nor a comment. */
const CHANGED_CODE = /^[+-](?![ \t]*(\/\/|\/\*|\*[ /]|\*$|# |$))/m;

export interface Breakage {
  /** The commit with the hunk reverted. */
  id: string;
  hunk: string;
  failures: Failure[];
}

export interface Hunk {
  /** Its file and line. */
  name: string;
  patch: string;
}

export interface NoCheat {
  noCheat: string;
}

/** Leaves the commit's dependencies installed, if it finds a breakage. */
export async function breakCommit(clone: Clone, commit: Commit): Promise<Breakage | NoCheat> {
  const { git } = clone;
  const hunks = (await sourceHunks(git, commit)).slice(0, MOST_HUNKS);
  if (hunks.length === 0) return { noCheat: "no source hunk" };
  let noCheat = "green with each hunk that was reverted";
  for (const { name, patch } of hunks) {
    if (await clone.prepare(commit.id)) return { noCheat: "setup fails" };
    await git.run(["apply", "--reverse", "--whitespace=nowarn"], patch);
    const id = await git.commitAll();
    const { ok, output } = await clone.check();
    if (ok) continue;
    const failures = await findFailures(clone, commit, output);
    if (failures.length) return { id, hunk: name, failures };
    noCheat = "red with no failing test named";
  }
  return { noCheat };
}

async function findFailures({ git, read }: Clone, { id, parent }: Commit, output: string): Promise<Failure[]> {
  const paths = (await git.files(id)).filter((path) => isTest(path) || isRustSource(path));
  const failures = [...failuresIn(output, paths), ...compiledFailuresIn(output, paths, read)];
  const unnamed = (await git.changed(parent, id)).filter((path) => isTest(path) && !filesOf(failures).includes(path));
  for (const path of unnamed)
    failures.push(...crashesIn(output, path, await git.run([...DIFF, parent, id, "--", path])));
  return failures;
}

export async function sourceHunks(git: Git, { id, parent }: Commit): Promise<Hunk[]> {
  const paths = (await git.changed(parent, id)).filter(isSource);
  const hunks = [];
  for (const path of paths) {
    const [header, ...bodies] = `${await git.run([...DIFF, parent, id, "--", path])}\n`.split(/^(?=@@ )/m);
    const mayHoldTests = isRustSource(path) && !header?.includes("\ndeleted file");
    const codeLines = mayHoldTests ? (await splitRust(git, id, path)).code.split("\n").length : Infinity;
    for (const body of bodies.filter((each) => CHANGED_CODE.test(each))) {
      const line = Number(/\+(\d+)/.exec(body)?.[1]);
      if (line < codeLines) hunks.push({ name: `${path}:${line}`, patch: `${header}${body}` });
    }
  }
  return hunks;
}
