// A landing is verified as a stop is: merged in the run's site, and then by the checks in the user's folder.

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MOUNTS, withoutBubblewrap, withoutFence } from "../support/bubblewrap.ts";
import { bash, check, done, goalFile, say, write } from "../support/engine.ts";
import { code, FILES, goalOf } from "../support/goals/size.ts";
import { expectDone, greets, night, oneIteration } from "../support/night.ts";
import { hook, scratchDir } from "../support/repo.ts";

const SAYS = check("says", "grep hello greeting.txt");

async function proved(options = {}, prepare = (_) => {}) {
  const w = await night(options);
  prepare(w);
  const result = await w.goal("start --isolate");
  expect(result.exitCode, result.all).toBe(0);
  return w;
}

async function expectRefusal(w, reason) {
  const before = w.git("status", "-s");
  expect(await w.goal("land")).toMatchObject({ exitCode: 2, stdout: expect.stringMatching(reason) });
  expect([w.git("status", "-s"), w.exists("greeting.txt"), w.worktrees()]).toEqual([before, false, 1]);
}

test("a bound that the user's change breaks refuses the landing", async () => {
  const size = { type: "metric", id: "size", run: "cat *.txt | wc -c", max: 100 };
  const w = await proved({ goal: goalFile({ criteria: [size] }), files: { "a.txt": "a\n" } });
  w.write({ "mine.txt": "x".repeat(99) });
  await expectRefusal(w, /size does not hold/);
  w.write({ "mine.txt": "x" });
  expect((await w.goal("land")).stdout).toContain("verified with your tree");
});

test.skipIf(!MOUNTS)("a check that names the user's folder sees the run's own tree", async () => {
  const w = await night({ files: { "page.html": "works\n" }, worker: [write({ "page.html": "broken\n" }), ...greets] });
  w.write({ ".wiggum/goal.md": oneIteration([check("page", `cd '${w.cwd}' && grep works page.html`)]) });
  expect((await w.goal("start --isolate")).exitCode).toBe(3);
});

test("a check that reaches the user's folder is red once the work is there", async () => {
  withoutBubblewrap();
  const w = await night({ files: { "page.html": "works\n" }, worker: [write({ "page.html": "broken\n" }), ...greets] });
  w.write({ ".wiggum/goal.md": goalFile({ criteria: [check("page", `cd '${w.cwd}' && grep works page.html`)] }) });
  expect((await w.goal("start --isolate")).exitCode).toBe(0);
  await expectRefusal(w, /In your folder, with the work in it, page failed/);
  expect(w.read("page.html")).toBe("works\n");
});

test("a dependency that the user lacks lands unverified, and says to install it", async () => {
  const files = { ".gitignore": "node_modules/\n", "package.json": "{}" };
  const installs = write({
    "package.json": '{"dependencies":{"pad":"1"}}',
    "node_modules/pad/package.json": '{"version":"1.2.0"}',
  });
  const w = await proved({
    files,
    goal: goalFile({ criteria: [check("builds", "test -d node_modules/pad")] }),
    worker: [installs, ...greets],
  });
  const { exitCode, stdout } = await w.goal("land");
  expect([exitCode, w.read("greeting.txt")]).toEqual([0, "hello\n"]);
  expect(stdout).toContain("Install the dependencies of package.json. Your folder lacks pad 1.2.0.");
  expect(stdout).not.toContain("verified");
});

test("a goal with no command says that nothing was run", async () => {
  const { exitCode, stdout } = await (await proved({ goal: goalFile({}) })).goal("land");
  expect([exitCode, stdout.includes("Nothing was run"), stdout.includes("verified")]).toEqual([0, true, false]);
});

test("the proved tree is not verified again in the run's site", async () => {
  const dir = scratchDir();
  const runs = join(dir, "runs");
  const w = await proved({
    env: { WIGGUM_WRITABLE: dir },
    goal: goalFile({ criteria: [check("says", `pwd >> '${runs}'; grep hello greeting.txt`)] }),
  });
  const before = readFileSync(runs, "utf8");
  expect((await w.goal("land")).exitCode).toBe(0);
  expect(readFileSync(runs, "utf8").slice(before.length)).toBe(`${w.cwd}\n`);
});

test("the work follows a file that the user has renamed", async () => {
  const lines = "one\ntwo\nthree\nfour\n";
  const w = await proved({ files: { "a.js": lines }, worker: [write({ "a.js": `${lines}NEW\n` }), ...greets] });
  w.git("mv", "a.js", "b.js");
  w.git("commit", "-m", "Rename");
  expect((await w.goal("land --commit")).exitCode).toBe(0);
  expect([w.exists("a.js"), w.read("b.js"), w.git("status", "-s")]).toEqual([false, `${lines}NEW\n`, ""]);
});

test("a log that a dev server keeps writing is no obstacle, although the run wrote it too", async () => {
  // So that a check can play the server.
  withoutFence();
  const w = await proved({ worker: [bash("echo run >> dev.log"), ...greets] }, (w) => {
    w.write({
      "dev.log": "start\n",
      ".wiggum/goal.md": goalFile({ criteria: [SAYS, check("serves", `echo hit >> '${w.cwd}/dev.log'`)] }),
    });
  });
  w.write({ "mine.txt": "mine\n" });
  appendFileSync(join(w.cwd, "dev.log"), "mine\n");
  const landed = await w.goal("land");
  expect(landed.exitCode, landed.all).toBe(0);
  expect(w.read("dev.log")).toMatch(/^start\n(hit\n)+mine\n(hit\n)+$/);
});

test("an untracked .env that the run has changed is named and saved, and is neither landed nor committed", async () => {
  const worker = [bash("echo NEW=1 >> $(echo LmVudg== | base64 -d)"), ...greets];
  const w = await proved({ worker, judge: done("greeting.txt") }, (w) => w.write({ ".env": "KEY=mine\n" }));
  const { exitCode, stdout } = await w.goal("land");
  expect([exitCode, w.read("greeting.txt"), w.read(".env")]).toEqual([0, "hello\n", "KEY=mine\n"]);
  expect(stdout).toMatch(/not landed.*: \.env/);
  expect(readFileSync(join(/now in (.+)/.exec(stdout)[1], ".env"), "utf8")).toBe("KEY=mine\nNEW=1\n");
  expect(w.git("ls-tree", "--name-only", "goal/greet")).not.toContain(".env");
});

test("a missing package excuses no check that is red for another reason", async () => {
  withoutBubblewrap();
  const files = { ".gitignore": "node_modules/\n", "package.json": "{}", "page.html": "works\n" };
  const w = await night({
    files,
    worker: [
      write({
        "page.html": "broken\n",
        "package.json": '{"dependencies":{"pad":"1"}}',
        "node_modules/pad/package.json": '{"version":"1.2.0"}',
      }),
      ...greets,
    ],
  });
  w.write({ ".wiggum/goal.md": goalFile({ criteria: [check("page", `cd '${w.cwd}' && grep works page.html`)] }) });
  expectDone(await w.goal("start --isolate"));
  const landed = await w.goal("land --commit");
  expect(w.git("show", "HEAD:page.html"), `${landed.exitCode} ${landed.stdout}`).toBe("works");
});

test("the merged tree is built anew before it is verified", async () => {
  const setup = "mkdir -p lib && cat base.txt greeting.txt > lib/all.js";
  const w = await night({
    files: { ".gitignore": "lib/\n", "base.txt": "base\n", "greeting.txt": "" },
    goal: goalFile({ setup, criteria: [check("both", "grep hello lib/all.js && grep base lib/all.js")] }),
    worker: [greets[0], bash(setup), say("Done.")],
  });
  expectDone(await w.goal("start --isolate"));
  w.write({ "base.txt": "broken\n" });
  const landed = await w.goal("land");
  expect(landed.exitCode, landed.stdout).toBe(2);
});

test("a binary that the user has yet to build bars no landing", async () => {
  const w = await night({
    files: { ".gitignore": "build/\n" },
    goal: oneIteration([check("runs", "grep hello build/app")]),
    worker: [greets[0], bash("mkdir -p build; cp greeting.txt build/app"), say("Done.")],
  });
  expectDone(await w.goal("start --isolate"));
  expect(await w.goal("land")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("built or installed in build."),
  });
});

test("nor does a package of any other kind", async () => {
  const w = await night({
    files: { ".gitignore": "vendor/\n", "composer.json": "{}" },
    goal: oneIteration([check("runs", "test -f vendor/acme/pad/Pad.php")]),
    worker: [
      write({
        "composer.json": '{"require":{"acme/pad":"1"}}',
        "composer.lock": "{}",
        "vendor/acme/pad/Pad.php": "<?php\n",
      }),
      ...greets,
    ],
  });
  expectDone(await w.goal("start --isolate"));
  expectDone(await w.goal("land"));
});

test("work in a file that is only named like a log is merged", async () => {
  const lines = "1\n2\n3\n4\n5\n6\n7\n8\n";
  const path = "src/logs/messages.json";
  const w = await night({ files: { [path]: lines }, worker: [write({ [path]: `${lines}RUN\n` }), ...greets] });
  expectDone(await w.goal("start --isolate"));
  w.write({ [path]: `USER\n${lines}` });
  const landed = await w.goal("land");
  expect(w.read(path), `${landed.exitCode} ${landed.stdout}`).toBe(`USER\n${lines}RUN\n`);
});

test("a gain that the user's tree holds already lands", async () => {
  const w = await night({
    files: FILES,
    goal: goalOf({ improve: "20%" }),
    judge: done("size"),
    worker: [write({ "src/app.txt": code(40) }), say("Done.")],
  });
  expectDone(await w.goal("start --isolate"));
  w.git("merge", w.branches()[0]);
  w.write({ "mine.txt": "mine\n" });
  expectDone(await w.goal("land"));
});

test("a report with the time in it bars no merged landing", async () => {
  const w = await night({ goal: oneIteration([check("says", "date +%N > junit.xml; grep hello greeting.txt")]) });
  expectDone(await w.goal("start --isolate"));
  w.write({ "mine.txt": "mine\n" });
  expectDone(await w.goal("land"));
});

test("a refused landing names what its checks wrote", async () => {
  withoutBubblewrap();
  const w = await night({
    files: { "page.html": "works\n", "out.txt": "0\n" },
    worker: [write({ "page.html": "broken\n" }), ...greets],
  });
  w.write({
    ".wiggum/goal.md": goalFile({
      criteria: [check("page", `cat page.html > out.txt; cd '${w.cwd}' && grep works page.html`)],
    }),
  });
  expectDone(await w.goal("start --isolate"));
  const landed = await w.goal("land");
  expect([landed.exitCode, w.read("page.html")]).toEqual([2, "works\n"]);
  expect(landed.stdout).toContain("left so: out.txt");
});

test("a metric with outputs and a build lands on a changed tree", async () => {
  const files = {
    ...FILES,
    ".gitignore": "out\n",
    "bench.sh": `mkdir -p out; cp src/app.txt out/model.pt\n${FILES["bench.sh"]}`,
  };
  const w = await night({
    files,
    goal: goalOf({ improve: "20%", outputs: "out/**", build: "true" }),
    judge: done("size"),
    worker: [write({ "src/app.txt": code(40) }), say("Done.")],
  });
  expectDone(await w.goal("start --isolate"));
  w.write({ "mine.txt": "mine\n" });
  expectDone(await w.goal("land"));
});

test("a landing that is stopped during the checks is taken back", async () => {
  const flag = join(scratchDir(), "flag");
  const w = await night();
  w.write({
    ".wiggum/goal.md": goalFile({
      criteria: [
        check("says", `grep hello greeting.txt && if test "$PWD" = '${w.cwd}'; then touch '${flag}'; sleep 20; fi`),
      ],
    }),
  });
  expectDone(await w.goal("start --isolate"));
  const session = w.session();
  session.type("/goal land");
  await expect.poll(() => existsSync(flag), { timeout: 15000 }).toBe(true);
  await w.reboot();
  expect(w.git("status", "-s"), session.notices()).toBe("");
});

test("a landing from a subfolder takes in what a hook rewrites above it", async () => {
  const w = await night({ cwd: "app", files: { "app/a.txt": "a\n", "top.txt": "t\n" } });
  expectDone(await w.goal("start --isolate"));
  hook(w, "echo more >> top.txt; git add top.txt");
  expectDone(await w.goal("land --commit"));
  expect([w.git("status", "-s"), w.git("show", "HEAD:top.txt")]).toEqual(["", "t\nmore"]);
});

/** The check runs `command` only in the user's folder. */
async function landWhereCheckRuns(command) {
  const goal = goalFile({
    criteria: [check("says", `grep hello greeting.txt && if test -f local; then ${command}; fi`)],
  });
  const w = await night({ files: { ".gitignore": "local\n" } });
  w.write({ ".wiggum/goal.md": goal });
  expectDone(await w.goal("start --isolate"));
  w.write({ local: "" });
  return { w, landed: await w.goal("land") };
}

test("a landed file that a red check has rewritten is taken back, and saved", async () => {
  const { w, landed } = await landWhereCheckRuns("echo >> greeting.txt; false");
  expect([landed.exitCode, w.git("status", "-s")], landed.stdout).toEqual([2, ""]);
  expect(w.read(`${/saved in (\S+):/.exec(landed.stdout)[1]}/greeting.txt.saved`)).toBe("hello\n\n");
});

test("a landed file that a green check has rewritten is verified again", async () => {
  const { w, landed } = await landWhereCheckRuns("echo bye > greeting.txt");
  expect([landed.exitCode, w.exists("greeting.txt")]).toEqual([2, false]);
});

test.each([".ruff_cache/0.1/files", "times.log"])(
  "%s, which the checks write anew each time, does not stand in the way of a second try",
  async (path) => {
    const run = `mkdir -p .ruff_cache/0.1; echo '*' > .ruff_cache/.gitignore; echo $$ > ${path}; test ! -f veto.txt`;
    const w = await proved({ goal: goalFile({ criteria: [SAYS, check("lint", run)] }) });
    w.write({ "veto.txt": "" });
    await expectRefusal(w, /lint failed/);
    w.git("clean", "-f", "veto.txt");
    w.write({ "mine.txt": "" });
    expectDone(await w.goal("land"));
  },
);
