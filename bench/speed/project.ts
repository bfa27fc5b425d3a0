// Generated projects: a repo of any size, kept in the temp folder between runs, and the code that the worker writes.

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { findRecordsDir } from "../../extensions/goal-guard/paths.ts";
import type { Stage } from "../soak/stage.ts";

export interface Plan {
  /** Tracked files. */
  size: number;
  repeats: number;
  /** The milliseconds that the worker thinks before a reply. */
  pause: number;
}

const FILES_PER_FOLDER = 20;
const FOLDERS_PER_PACKAGE = 25;
const FILES_PER_DEPENDENCY = 30;
const TOP = {
  ".gitignore": "node_modules/\ndist/\n*.log\n",
  "AGENTS.md": "Keep functions small, and test what you add.\n",
};

/** A repo with this many tracked files, as it was committed. */
export async function repoOf({ env }: Stage, size: number): Promise<string> {
  const cwd = join(tmpdir(), "goal-guard-bench", String(size));
  const git = (args: string[], input = "") => execa("git", args, { cwd, env, extendEnv: false, input });
  const whole = join(cwd, ".git", "generated");
  if (!existsSync(whole)) {
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd, { recursive: true });
    await git(["init", "--quiet", "--initial-branch=main"]);
    await git(["fast-import", "--quiet"], commitOf(size));
  }
  for (const ours of [findRecordsDir(cwd), join(cwd, ".wiggum")]) rmSync(ours, { recursive: true, force: true });
  await git(["reset", "--quiet", "--hard"]);
  await git(["clean", "--quiet", "-d", "--force"]);
  // Git reads again, at every look, each file that is as new as its index. That would flatter us.
  await sleep(1000);
  await git(["update-index", "--refresh", "--force-write-index"]);
  writeFileSync(whole, "");
  return cwd;
}

export function setIdentity({ home }: Stage): void {
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");
}

/** What a large project installs. */
export const DEPENDENCIES = { files: 30_000, bytes: 2 * 2 ** 30 };

/** This many ignored files, with at least `bytes` in all. */
export function addDependencies(cwd: string, files: number, bytes = 0): void {
  const padding = " ".repeat(files && Math.ceil(bytes / files));
  for (let at = 0; at < files; at++) {
    const folder = join(cwd, "node_modules", `d${Math.floor(at / FILES_PER_DEPENDENCY)}`, "lib");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${at}.js`), `${at}${padding}\n`);
  }
}

function pathOf(index: number): string {
  const folder = Math.floor(index / FILES_PER_FOLDER);
  return `packages/p${Math.floor(folder / FOLDERS_PER_PACKAGE)}/part${folder}/file${index}.js`;
}

/** One step of work, about 130 lines: a new module, its test, and an edit to a tracked file. */
export function workOf(step: number): Record<string, string> {
  const names = Array.from({ length: 10 }, (_, index) => `totalOfStep${step}Kind${index}`);
  const source = (name: string, index: number): string => `/** Sums the open orders of kind ${index}. */
export function ${name}(orders, rates) {
  const open = orders.filter((order) => order.kind === ${index} && !order.closed);
  if (open.length === 0) return { count: 0, total: 0 };
  const total = open.reduce((sum, order) => sum + order.amount * rates[order.currency], 0);
  return { count: open.length, total };
}
`;
  const test = (name: string, index: number): string => `test("${name} leaves out closed orders", () => {
  const orders = [{ kind: ${index}, amount: 5, currency: "eur", closed: true }];
  assert.deepEqual(totals.${name}(orders, { eur: 2 }), { count: 0, total: 0 });
});
`;
  return {
    [`src/totals${step}.js`]: names.map(source).join("\n"),
    [`test/totals${step}.test.js`]: names.map(test).join("\n"),
    [pathOf(step)]: `${contentOf(step)}export * from "../../../src/totals${step}.js";\n`,
  };
}

const contentOf = (index: number): string => `export const value${index} = ${index};\n`;

function commitOf(size: number): string {
  const top = Object.entries(TOP);
  const rest = Array.from({ length: size - top.length }, (_, index) => [pathOf(index), contentOf(index)] as const);
  const files = [...top, ...rest].map(([path, text]) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`);
  return `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n${files.join("")}`;
}
