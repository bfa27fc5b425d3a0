// The README's two ways to install. Each installs the working tree outside the checkout, with real npm.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";
import { NPM_ENV, publishedRepo, serveRepo } from "../support/publish.ts";
import { check, done, draft, goalFile, onEachLine, say, write } from "../support/world.ts";

const GREETING = {
  args: [],
  worker: [
    draft(goalFile({ criteria: [check("greets", "grep -q hello greeting.txt")] })),
    write({ "greeting.txt": "hello\n" }),
    say("Done."),
  ],
  judge: done("greeting.txt", "hello"),
};

const installDependencies = (cwd) => execa({ cwd, env: NPM_ENV })`npm install --omit=dev`;

async function installAndRun(w, source) {
  await execa(process.execPath, [...w.command, "install", source], { cwd: w.cwd, env: { ...w.env, ...NPM_ENV } });
  const result = await w.goal('"Write a greeting"');
  expect(result.exitCode, result.all).toBe(0);
  expect(w.archives()).toHaveLength(1);
}

function expectNoSecondPi(dir) {
  const packages = readdirSync(dir, { recursive: true }).map((path) => basename(path));
  expect(packages).toContain("execa");
  expect(packages.filter((name) => /^(pi-coding-agent|pi-tui|vitest)$/.test(name))).toEqual([]);
}

onEachLine("installing", (world) => {
  test("from a git URL", async () => {
    const w = await world(GREETING);
    await installAndRun(w, `git:${await serveRepo(await publishedRepo())}`);
    expectNoSecondPi(w.home);
  });

  test("from a clone", async () => {
    const { dir } = await publishedRepo();
    await installDependencies(dir);

    await installAndRun(await world(GREETING), dir);
    expectNoSecondPi(dir);
  });
});

test.each(["package-lock.json", "test/hosts/new/package-lock.json"])("%s names no registry", (file) => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, file), "utf8"));
  expect(Object.keys(packages).length).toBeGreaterThan(1);
  expect(Object.keys(packages).filter((path) => packages[path].resolved)).toEqual([]);
});
