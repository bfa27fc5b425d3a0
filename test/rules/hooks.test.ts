// A commit's hooks are an obligation: what they rewrite is verified, and what they refuse goes to the worker.

import { expect, test } from "vitest";
import { bash, check, goalFile, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";
import { hook } from "../support/repo.ts";

const CONVENTIONAL = "grep -Eq '^(feat|fix|chore): [a-z]' \"$1\" || { echo not conventional; exit 1; }";
const commits = (w) => Number(w.git("rev-list", "--count", "HEAD")) - 1;

test("what a hook breaks is not committed, and goes back to the worker", async () => {
  const w = await night({ worker: [...greets, write({ "greeting.txt": "keep hello\n" }), say("Mended.")] });
  hook(w, "sed -i 's/^hello/bye/' greeting.txt; git add greeting.txt");
  const result = await w.goal("start --commit");
  expect(result.exitCode, result.all).toBe(0);
  expect(w.requests("worker")[2].news).toContain("the check says");
  expect([commits(w), w.git("show", "HEAD:greeting.txt")]).toEqual([1, "keep hello"]);
});

test.each([
  ["tidies a file and exits 1", "grep -q tidy greeting.txt && exit; echo tidy >> greeting.txt; exit 1"],
  ["rewrites a file at every run", "echo tidy >> greeting.txt; git add greeting.txt"],
])("a hook that %s costs no iteration, and the judge sees its lines", async (_, script) => {
  const w = await night();
  hook(w, script);
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([w.events("iterated").length, w.git("show", "HEAD:greeting.txt"), w.git("status", "-s")]).toEqual([
    1,
    "hello\ntidy",
    "",
  ]);
  expect(w.requests("judge")[0].text).toContain("+tidy");
});

test("a lint error goes to the worker before any judge, also from core.hooksPath", async () => {
  const w = await night({ worker: [write({ "greeting.txt": "hello \n" }), say("Done."), ...greets] });
  hook(w, "! grep -q ' $' greeting.txt || { echo no trailing blanks; exit 1; }", "own/pre-commit");
  w.git("config", "core.hooksPath", ".git/hooks/own");
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect(w.requests("worker")[2].news).toMatch(/pre-commit hook refuses.*no trailing blanks/s);
  expect(
    w.events("verified").map(({ obligations }) => obligations.find(({ kind }) => kind === "commit-hooks").state),
  ).toEqual(["failed", "passed"]);
  expect([w.requests("judge").length, commits(w)]).toEqual([1, 1]);
});

test("a refused message is tried in conventional form", async () => {
  const w = await night();
  hook(w, CONVENTIONAL, "commit-msg");
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([w.git("log", "-1", "--format=%s"), w.events("iterated").length]).toEqual(["chore: greet", 1]);
});

test("then the worker is asked for one, which the landing's commit has too", async () => {
  const w = await night({ worker: [...greets, say("Sorry.\nCommit: `SHOP-7 Greet $(id)`")] });
  hook(w, 'grep -q "^SHOP-" "$1" || { echo name a ticket; exit 1; }', "commit-msg");
  expect((await w.goal("start --isolate")).exitCode).toBe(0);
  expect(w.requests("worker")[2].news).toMatch(/`Commit: <subject>`.*name a ticket/s);
  expect((await w.goal("land --commit")).exitCode).toBe(0);
  expect(w.git("log", "-1", "--format=%s")).toBe("SHOP-7 Greet $(id)");
});

test("each hook runs once, in git's order, and knows the author", async () => {
  const w = await night();
  for (const name of ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"])
    hook(w, `echo ${name} $GIT_AUTHOR_NAME >> .git/ran`, name);
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect(w.read(".git/ran")).toBe(
    "pre-commit Tester\nprepare-commit-msg Tester\ncommit-msg Tester\npost-commit Tester\n",
  );
});

test("a file that changes after the proof, under a message hook, is verified before it is committed", async () => {
  const w = await night({ worker: [...greets, ...greets] });
  hook(w, "test -f .git/once || { touch .git/once; echo bye > greeting.txt; }", "commit-msg");
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([commits(w), w.git("show", "HEAD:greeting.txt"), w.events("voided").length]).toEqual([1, "hello", 1]);
});

test("a landing whose hook breaks a check is taken back", async () => {
  const w = await night();
  await w.goal("start --isolate");
  hook(w, "echo bye > greeting.txt");
  expect(await w.goal("land --commit")).toMatchObject({
    exitCode: 2,
    stdout: expect.stringContaining("says failed (exit 1). That was after a hook or a check rewrote greeting.txt"),
  });
  expect([commits(w), w.git("status", "-s")]).toEqual([0, ""]);
});

test("a file that a hook builds and stages is committed, although a check builds it too", async () => {
  const build = "cp greeting.txt bundle.txt";
  const w = await night({
    files: { "greeting.txt": "bye\n", "bundle.txt": "older\n" },
    goal: goalFile({ scope: ["greeting.txt"], criteria: [check("says", `${build}; grep hello bundle.txt`)] }),
    worker: [greets[0], bash(build), say("Done.")],
  });
  hook(w, `${build}; git add bundle.txt`);
  expectDone(await w.goal("start --commit"));
  expect(w.git("show", "HEAD:bundle.txt")).toBe("hello");
});

test("a file that is named like a report, and changes before the commit, does not cost the commit", async () => {
  const w = await night({ worker: [write({ "coverage-rules.json": "{}\n" }), ...greets] });
  hook(w, "test -f .git/once || { touch .git/once; echo >> coverage-rules.json; }", "commit-msg");
  const result = await w.goal("start --commit");
  expect([result.exitCode, w.git("ls-tree", "--name-only", "HEAD").includes("greeting")], result.stdout).toEqual([
    0,
    true,
  ]);
});

test("a hook may read the message by its usual name", async () => {
  const w = await night();
  hook(w, "grep -q ^chore .git/COMMIT_EDITMSG", "commit-msg");
  expectDone(await w.goal("start --commit"));
});
