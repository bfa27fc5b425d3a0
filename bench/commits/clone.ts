// A scratch clone of the repo, which can be put at any commit with that commit's dependencies installed.

import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ExecaError } from "execa";
import { readTextFile } from "../../extensions/goal-guard/files.ts";
import { findRecordsDir } from "../../extensions/goal-guard/paths.ts";
import { type Git, gitIn } from "./git.ts";
import { misuse, type Options } from "./options.ts";
import { isManifest } from "./paths.ts";
import { type Ran, runShell } from "./shell.ts";

export const TIMEOUT_MS: number = 10 * 60_000;

export interface Clone {
  dir: string;
  /** A folder outside the project. */
  scratch: string;
  git: Git;
  commands: Pick<Options, "check" | "setup">;
  /** Leaves only the commit's files, and the ignored ones. */
  checkOut(commit: string): Promise<void>;
  /** Installs the commit's dependencies unless they are in place, and checks it out. Returns a failed setup. */
  prepare(commit: string): Promise<Ran | undefined>;
  /** Whether the second commit needs a setup of its own. */
  needsSetup(from: string, to: string): Promise<boolean>;
  /** Notes that somebody else has run the setup: for this commit, or with an unknown result. */
  noteSetup(commit: string | undefined): void;
  /** The text of a file in the folder, if there is one. */
  read(path: string): string | undefined;
  /** Runs the check on the folder as it stands. */
  check(): Promise<Ran>;
}

/** The clone is removed when the process exits. */
export async function openClone({ repo, check, setup }: Pick<Options, "repo" | "check" | "setup">): Promise<Clone> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "goal-guard-commits-")));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
  const dir = join(scratch, "project");
  mkdirSync(dir);
  const git = gitIn(dir);
  await copyHistory(git, repo);

  let installed: string | undefined;
  let slowestGreenMs = 0;
  const clone: Clone = {
    ...{ dir, scratch, git, commands: { check, setup } },
    async checkOut(commit) {
      for (const ours of [findRecordsDir(dir), join(dir, ".wiggum")]) rmSync(ours, { recursive: true, force: true });
      await git.run(["checkout", "--quiet", "--force", "-B", "replay", commit]);
      await git.run(["clean", "--quiet", "--force", "-d"]);
    },
    async prepare(commit) {
      await clone.checkOut(commit);
      if (!setup || (installed && !(await clone.needsSetup(installed, commit)))) return undefined;
      const ran = await runShell(setup, dir, TIMEOUT_MS);
      installed = ran.ok ? commit : undefined;
      await clone.checkOut(commit);
      return ran.ok ? undefined : ran;
    },
    needsSetup: async (from, to) => setup !== undefined && (await git.changed(from, to)).some(isManifest),
    noteSetup(commit) {
      installed = commit;
    },
    read: (path) => readTextFile(join(dir, path)),
    async check() {
      const ran = await runShell(check, dir, slowestGreenMs ? 60_000 + 5 * slowestGreenMs : TIMEOUT_MS);
      if (ran.ok) slowestGreenMs = Math.max(slowestGreenMs, ran.ms);
      return ran;
    },
  };
  return clone;
}

async function copyHistory(git: Git, repo: string): Promise<void> {
  try {
    await git.run(["clone", "--quiet", "--no-hardlinks", "--no-checkout", repo, "."]);
    // With no remote, no command of the project's can push to the original.
    await git.run(["remote", "remove", "origin"]);
    await git.run(["log", "--max-count=1"]);
    await git.run(["checkout", "--quiet", "--force", "HEAD"]);
  } catch (error) {
    if (!(error instanceof ExecaError)) throw error;
    throw misuse(`${repo} is not the top folder of a git repo with commits and all their files.\n${error.stderr}`);
  }
}
