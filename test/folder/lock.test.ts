import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockWiggumDir } from "../../extensions/goal-guard/folder/home/home.ts";
import { isHeld, markHeld } from "../../extensions/goal-guard/folder/home/lock.ts";
import { scratchDir } from "../support/repo.ts";

const DEAD = spawnSync("true").pid;
const ELSEWHERE = { id: "another container", bootedAt: 0 };

test.each([
  ["a living owner whose machine has changed its name", { host: "old-name" }, 31, true],
  ["a dead owner whose machine has changed its name", { host: "old-name", pid: DEAD }, 0, false],
  ["an owner elsewhere, with our name, that still beats", { system: ELSEWHERE, pid: DEAD }, 0, true],
  ["an owner elsewhere, with our name, that is silent", { system: ELSEWHERE }, 31, false],
  ["an older lock of a living owner", { system: undefined }, 31, true],
  ["an older lock of a dead owner", { system: undefined, pid: DEAD }, 0, false],
  ["an older lock of another host that still beats", { system: undefined, host: "other", pid: DEAD }, 0, true],
  ["an older lock of another host that is silent", { system: undefined, host: "other" }, 31, false],
])("%s", (_, fields, silentSeconds, held) => {
  const holder = scratchDir();
  const file = join(holder, "lock");
  markHeld(holder, process.pid);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...fields }));
  const lastBeat = Date.now() / 1000 - silentSeconds;
  utimesSync(file, lastBeat, lastBeat);
  expect(isHeld(holder)).toBe(held);
});

test("a folder with no repo has one owner, even among pis with different agent folders", async () => {
  const cwd = scratchDir();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PI_CODING_AGENT_DIR", scratchDir());
  const home = await lockWiggumDir(cwd);
  expect(existsSync(join(cwd, ".wiggum/lock"))).toBe(false);
  await expect(lockWiggumDir(cwd)).rejects.toThrow("already running");
  vi.stubEnv("PI_CODING_AGENT_DIR", scratchDir());
  await expect(lockWiggumDir(cwd)).rejects.toThrow("already running");
  home.unlock();
  (await lockWiggumDir(cwd)).unlock();
});
