// A case on disk: a throwaway git repo that holds its starting tree.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import type { Case } from "./case.ts";

const SETTINGS = ["user.name=Eval", "user.email=eval@example.com", "commit.gpgSign=false", "core.autocrlf=false"];

/** The repo's parent folder is private too, and goes with it. */
export async function inRepo<T>({ before }: Case, use: (repo: string) => Promise<T>): Promise<T> {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "goal-guard-eval-")));
  const repo = join(parent, "project");
  try {
    writeFiles(repo, before);
    await git(repo, "init", "--quiet");
    await git(repo, "add", "--all");
    await git(repo, "commit", "--quiet", "--no-verify", "--message=Start");
    return await use(repo);
  } finally {
    rmSync(parent, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function writeFiles(repo: string, files: Case["after"]): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(repo, path);
    mkdirSync(dirname(file), { recursive: true });
    if (content === null) rmSync(file);
    else writeFileSync(file, content);
  }
}

export async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], { cwd })).stdout;
}
