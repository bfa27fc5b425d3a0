// `npm run test:installs`: the package as npm delivers it, with its build. It is too slow for `npm test`.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";
import { examplesIn } from "../support/manual.ts";
import { NPM_ENV, publishedRepo, serveRepo } from "../support/publish.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";
import { check, done, goalFile, onEachLine, say, write } from "../support/world.ts";

const GREETING = {
  args: [],
  files: { "goal.md": goalFile({ criteria: [check("greets", "grep -q hello greeting.txt")] }) },
  judge: done("greeting.txt", "hello"),
};
const SOURCES = {
  async "npm pack"(cwd) {
    await execa({ cwd })`npm pack --silent ${ROOT} --pack-destination ${cwd}`;
    return `./pi-goal-guard-${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}.tgz`;
  },
  "a git URL": async () => `git+${await serveRepo(await publishedRepo())}`,
};
/** Gets it wrong at first. */
const AGENT = "if grep -q 'No such file'; then echo hello > greeting.txt; fi";

onEachLine("installed", (world, line) => {
  test.each(Object.keys(SOURCES))("from %s, the extension, the command and the API each run a goal", async (source) => {
    const cwd = scratchDir();
    writeFiles(cwd, {
      "package.json": '{ "type": "module" }',
      "loop.ts": readFileSync(join(ROOT, "examples/consumer/loop.ts"), "utf8"),
      "run.js": 'import { runGoal } from "pi-goal-guard"; console.log((await runGoal({ file: "goal.md" })).state);',
      ...Object.fromEntries(examplesIn("ts").map(({ text }, at) => [`manual-${at}.ts`, text])),
    });
    await execa({ cwd, env: NPM_ENV })`npm install ${await SOURCES[source](cwd)}`;
    const shipped = readdirSync(join(cwd, "node_modules/pi-goal-guard"));
    expect(shipped).toContain("LICENSE");
    expect(shipped).not.toContain("test");
    const packages = readdirSync(cwd, { recursive: true }).map((path) => basename(path));
    expect(packages.filter((name) => /^(pi-coding-agent|pi-tui|vitest)$/.test(name))).toEqual([]);
    const types = ["--typeRoots", join(ROOT, "node_modules/@types"), "--types", "node"];
    const files = ["loop.ts", ...examplesIn("ts").map((_, at) => `manual-${at}.ts`)];
    await execa({ cwd })`${ROOT}/node_modules/.bin/tsc --strict --module nodenext --target es2023 ${types} ${files}`;

    async function inProject(file, ...args) {
      const w = await world({ ...GREETING, worker: [write({ "greeting.txt": "hello\n" }), say("Done.")] });
      const env = { ...w.env, WIGGUM_PI_BIN: line.cli };
      const { stdout } = await execa(file, args, { cwd: w.cwd, env, extendEnv: false, stdin: "ignore" });
      expect(w.archives()).toHaveLength(1);
      return stdout;
    }
    await inProject("node", line.cli, "-e", join(cwd, "node_modules/pi-goal-guard"), "-p", "/goal start goal.md");
    await inProject(join(cwd, "node_modules/.bin/goal-guard"), "start", "goal.md");
    expect(await inProject("node", join(cwd, "run.js"))).toBe("done");
    const looped = await inProject("node", join(cwd, "loop.js"), "goal.md", "sh", "-c", AGENT);
    expect(looped).toMatch(/^Turn 1: not met\nTurn 2: met\nReport: /);
  });
});
