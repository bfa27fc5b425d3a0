// What is done only on macOS or Windows, with the system as a parameter.

import { spawnSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { isJunctionTarget, readTextFile } from "../../extensions/goal-guard/files.ts";
import { requireLinkRight } from "../../extensions/goal-guard/folder/links.ts";
import { isAlive } from "../../extensions/goal-guard/process/alive.ts";
import { keepAwake } from "../../extensions/goal-guard/process/awake.ts";
import { findBash, findPrograms, passScript, refuseWslLauncher } from "../../extensions/goal-guard/process/windows.ts";
import { scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

test("a Mac is held awake for this process, until it is let go", async () => {
  const bin = scratchDir();
  writeFiles(bin, { caffeinate: '#!/bin/sh\necho "$$ $*" > "$0.args"\nexec sleep 60\n' });
  chmodSync(join(bin, "caffeinate"), 0o755);
  const allowSleep = keepAwake({ platform: "darwin", env: { PATH: bin + delimiter + process.env.PATH } });
  const said = await vi.waitUntil(() => readTextFile(join(bin, "caffeinate.args")), { timeout: 30_000 });
  const [pid, ...args] = said.trim().split(" ");
  expect([isAlive(Number(pid)), args]).toEqual([true, ["-i", "-w", String(process.pid)]]);
  allowSleep();
  await vi.waitUntil(() => !isAlive(Number(pid)), { timeout: 30_000 });
});

test("Windows' programs are found with their endings, and bash is Git's and never WSL's", () => {
  const disk = scratchDir();
  const names = ["Windows/System32/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe", "npm/pi", "npm/pi.cmd"];
  writeFiles(disk, Object.fromEntries(names.map((name) => [name, ""])));
  const withPath = (...folders) => ({
    platform: "win32" as const,
    env: { PATH: folders.map((folder) => join(disk, folder)).join(delimiter) },
  });
  expect(findPrograms("pi", withPath("Git/cmd", "npm"))[0]).toBe(join(disk, "npm/pi.cmd"));
  expect(findBash(withPath("Windows/System32", "Git/cmd"))).toBe(join(disk, "Git/bin/bash.exe"));
  expect(() => findBash(withPath("Windows/System32"))).toThrow("Install Git for Windows");
});

test("WSL's launcher is refused as pi's shell", () => {
  for (const shell of [
    "C:\\WINDOWS\\system32\\bash.exe",
    "C:\\Users\\a\\AppData\\Local\\Microsoft\\WindowsApps\\bash.exe",
  ])
    expect(() => refuseWslLauncher(shell, "win32")).toThrow("run pi inside WSL");
  expect(() => refuseWslLauncher("C:\\Program Files\\Git\\bin\\bash.exe", "win32")).not.toThrow();
});

test("on Windows a script reaches bash whole, in a variable that its commands do not inherit", () => {
  const script = `# ${"x".repeat(9000)}\nprintf %s 'a"b\\\\c' "$WIGGUM_SCRIPT"\nexit 7`;
  const { argument, env } = passScript(script, "win32");
  expect(argument).toMatch(/^.{1,100}$/);
  const { stdout, status } = spawnSync("bash", ["-c", argument], { env: { ...process.env, ...env }, encoding: "utf8" });
  expect([stdout, status]).toEqual(['a"b\\\\c', 7]);
  expect(spawnSync("bash", ["-c", argument]).status, "with the variable lost").not.toBe(0);
});

test("on Windows, a link to a folder by its absolute path is a junction", () => {
  const targets = ["C:\\app\\packages\\a", scratchDir(), "..\\a", process.execPath];
  expect(targets.map((target) => isJunctionTarget(target, "win32"))).toEqual([true, true, false, false]);
  expect(isJunctionTarget(scratchDir(), "linux")).toBe(false);
});

test("a user who cannot make links is refused only where the repo has real ones", async () => {
  const { dir } = scratchRepo({ "a.js": "a\n" });
  symlinkSync("a.js", join(dir, "b.js"));
  spawnSync("git", ["add", "b.js"], { cwd: dir });
  await requireLinkRight(dir, true);
  await expect(requireLinkRight(dir, false)).rejects.toThrow(/b\.js.*Developer Mode/);
  rmSync(join(dir, "b.js"));
  writeFiles(dir, { "b.js": "a.js" });
  await requireLinkRight(dir, false);
  await requireLinkRight(scratchDir(), false);
});
