// The ways in which users get the package. Each installs the working tree outside the checkout, with real npm.

import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";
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

const npmSetting = async (name) => (await execa`npm config get ${name}`).stdout;

/** pi has a scratch home, so npm is told where this machine's own settings and cache are. */
const NPM_ENV = {
  npm_config_userconfig: await npmSetting("userconfig"),
  npm_config_cache: await npmSetting("cache"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

/** A repo that holds what a commit of the whole working tree would. */
async function publishedRepo() {
  const repo = scratchRepo({}, { commit: false });
  const { stdout } = await execa({ cwd: ROOT })`git ls-files -z --cached --others --exclude-standard`;
  for (const path of stdout.split("\0").filter((path) => path && existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, path), join(repo.dir, path));
  }
  repo.git("add", "--all");
  repo.git("commit", "--quiet", "--message=Publish");
  return repo;
}

/** Serves a repo over git's plain-file protocol, and returns its URL. */
async function serveRepo(repo) {
  repo.git("repack", "-adq");
  repo.git("update-server-info");
  const server = createServer(({ url }, response) => {
    const path = new URL(url, "http://127.0.0.1").pathname.replace("/someone/pi-goal-guard.git", ".git");
    readFile(join(repo.dir, path)).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/someone/pi-goal-guard.git`;
}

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
  test("from npm pack", async () => {
    const cwd = scratchDir();
    const { stdout: tarball } = await execa({ cwd })`npm pack --silent ${ROOT}`;
    await execa({ cwd })`tar -xzf ${tarball}`;
    const unpacked = join(cwd, "package");
    expect(readdirSync(unpacked)).toContain("LICENSE");
    expect(readdirSync(unpacked)).not.toContain("test");
    await installDependencies(unpacked);

    await installAndRun(await world(GREETING), unpacked);
    expectNoSecondPi(unpacked);
  });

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
