// Throwaway folders and git repos, removed when the test ends. Their names hold a space, as users' folders do.

import { execFileSync, execSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type Files = Record<string, string | Buffer>;

export interface ScratchRepo {
  dir: string;
  /** Runs git in the repo and returns its output, less the last line break. */
  git(...args: string[]): string;
  write(files: Files): void;
  read(path: string): string;
  exists(path: string): boolean;
}

const SETTINGS = [
  "user.name=Test",
  "user.email=test@example.com",
  "commit.gpgSign=false",
  "maintenance.auto=false",
  "protocol.file.allow=always",
];
const FLAGS = SETTINGS.flatMap((setting) => ["-c", setting]);

export function scratchDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "goal guard-")));
  // The judge of a pi that was killed may still be writing. Unlike rmSync, rm lists the folder again at each retry.
  onTestFinished(() => rm(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export function writeFiles(dir: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** Enough to make a repo a large one: long names fill its index with few files. */
export const BALLAST: Files = Object.fromEntries(
  Array.from({ length: 200 }, (_, at) => [`${"ballast".repeat(35)}/${"x".repeat(240)}${at}`, `${at}\n`]),
);

export function scratchRepo(files: Files = {}, { commit = true } = {}): ScratchRepo {
  const dir = scratchDir();
  const repo: ScratchRepo = {
    dir,
    git: (...args) =>
      execFileSync("git", [...FLAGS, ...args], {
        cwd: dir,
        encoding: "utf8",
        stdio: "pipe",
      }).replace(/\n$/, ""),
    write: (more) => writeFiles(dir, more),
    read: (path) => readFileSync(join(dir, path), "utf8"),
    exists: (path) => lstatSync(join(dir, path), { throwIfNoEntry: false }) !== undefined,
  };
  // The usual template has a dozen sample hooks to copy and to remove.
  const init = "git init --quiet --initial-branch=main --template=";
  const start = `git add --all && git ${FLAGS.join(" ")} commit --quiet --allow-empty --message=Start`;
  mkdirSync(join(dir, ".git", "hooks"), { recursive: true });
  repo.write({ ".git/info/exclude": "", ...files });
  execSync(commit ? `${init} && ${start}` : init, { cwd: dir, stdio: "pipe" });
  return repo;
}

/** Gives the repo the identity that commits of the product's need. */
export function identified(repo) {
  repo.git("config", "user.name", "Tester");
  repo.git("config", "user.email", "tester@example.com");
  return repo;
}

export function hook(repo, script, name = "pre-commit") {
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(repo.dir, ".git/hooks", name), 0o755);
}
