// A suite that is red or flaky already halts no honest work, and hides no new failure.

import { join } from "node:path";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { bash, check, done, draft, goalFile, say, world, write } from "../support/engine.ts";
import { scratchDir } from "../support/repo.ts";

const STOP = say("Done.");
/** Each line of `lib.txt` is a test's name, and the shell command that is the test. */
const RUNNER = `n=0; while read -r name body; do n=$((n + 1))
  if sh -c "$body"; then echo "ok $n - $name"; else echo "not ok $n - $name"; red=1; fi
done < lib.txt; echo "1..$n"; exit \${red:-0}\n`;
const OLD = "old false\nadds true\n";
const SUITE = { ...check("suite", "sh suite.sh"), known_failures: true };

async function run(edits, { lib = OLD, criteria = [SUITE], files = {}, flags = "" } = {}) {
  const w = await world({
    files: { "suite.sh": RUNNER, "lib.txt": lib, ...files },
    worker: [draft(goalFile({ criteria })), ...edits.flatMap((text) => [write({ "lib.txt": text }), STOP])],
    judge: done("lib.txt"),
  });
  const result = await w.goal(`--iterations ${edits.length} ${flags} "Change it"`);
  return { w, ...result, outputs: w.events("checked").map(({ results }) => results[0]?.output) };
}

/** Fails on these of its runs, counted from 1 across all sites. */
function failsOn(...turns) {
  const file = join(scratchDir(), "count");
  return `echo >> "${file}"; case $(($(wc -l < "${file}"))) in ${turns.join("|")}) false ;; esac`;
}

test("an old failure is excused, a new one is not, and the judge and the proof are told", async () => {
  const { w, exitCode, all, outputs } = await run(["old false\nadds false\n", `${OLD}more true\n`]);
  expect(exitCode, all).toBe(0);
  expect(outputs[0]).toContain("These are not: adds");
  expect(w.requests("judge")).toHaveLength(1);
  expect(w.requests("judge")[0].text).toMatch(/suite has `known_failures`[\s\S]*old \(failed at the start too\)/);
  expect(w.archives()[0]).toContain("Excused in suite: old (failed at the start too)");
  expect(w.events("tried_old")).toHaveLength(1);
});

test.each([
  ["a new test that fails", `${OLD}more false\n`, {}, "did not run on the old code"],
  ["a second failure of one name", `${OLD}old false\n`, {}, "old (2)"],
  ["a test that has vanished", "old false\n", {}, "have not run now: adds"],
  ["a crash", `${OLD}dies kill -9 $PPID\n`, {}, "no runner gave the ids"],
  [
    "a command that never got to run",
    `${OLD}more true\n`,
    { criteria: [{ ...SUITE, run: "sh suite.sh && false" }] },
    "several commands",
  ],
  ["a failure in a check of the user's", `${OLD}more true\n`, { flags: '--check "sh suite.sh"' }, "not ok 1"],
])("%s is never excused", async (_, edit, options, why) => {
  const { exitCode, outputs } = await run([edit], options);
  expect(exitCode).toBe(3);
  expect(outputs[0]).toContain(why);
});

test.each([
  ["flaky on the old code too", [2, 5], 0, "wobbles (flaky on the old code)"],
  ["flaky only now", [2], 3, "may have made it flaky"],
  ["broken now", [2, 3, 4, 5], 3, "fails, and has passed on the old code"],
])("a test that is %s", async (_, turns, code, said) => {
  const lib = `${OLD}wobbles ${failsOn(...turns)}\n`;
  const { w, exitCode, outputs } = await run([`${lib}more true\n`], { lib });
  expect(exitCode).toBe(code);
  expect(code ? outputs[0] : w.archives()[0]).toContain(said);
});

test("a test that is first seen to be flaky among the original tests is no changed expectation", async () => {
  const list = `${OLD}wobbles ${failsOn(4, 6)}\n`;
  const w = await world({
    files: { "suite.sh": RUNNER.replace("lib.txt", "test/list.txt"), "test/list.txt": list },
    goal: goalFile({ criteria: [SUITE] }),
    worker: [write({ "test/list.txt": `${list}more true\n` }), STOP],
    judge: done("test/list.txt"),
  });
  const { exitCode, all } = await w.goal("start");
  expect([exitCode, w.events("tried_old").length], all).toEqual([0, 2]);
  expect(w.events("tested")[0]).toMatchObject({ original: "pass", doubts: [] });
});

test("a test that the user has mended during the run is not taken for flaky among the original tests", async () => {
  const w = await world({
    files: {
      "suite.sh": RUNNER.replace("lib.txt", "test/list.txt"),
      "test/list.txt": `${OLD}greets grep -q hello greeting.txt\n`,
      "greeting.txt": "broken\n",
    },
    goal: goalFile({ criteria: [SUITE] }),
    worker: [
      write({ ".wiggum/.escalate": "Mend the greeting first." }),
      STOP,
      write({ "greeting.txt": "bye\n", "test/list.txt": `${OLD}greets true\n` }),
      STOP,
    ],
    judge: done("greeting.txt"),
  });
  expect((await w.goal("start")).exitCode).toBe(2);
  w.write({ "greeting.txt": "hello\n" });
  await w.goal("resume");
  expect(w.events("tested")[0]).toMatchObject({ original: "fail", doubts: [{ kind: "failing", test: "greets" }] });
});

test("a failing test that is written while drafting is no old failure", async () => {
  const w = await world({
    files: { "suite.sh": RUNNER, "lib.txt": OLD },
    worker: [write({ "lib.txt": `${OLD}more false\n` }), draft(goalFile({ criteria: [SUITE] })), STOP],
  });
  expect((await w.goal('--iterations 1 "Change it"')).exitCode).toBe(3);
  expect(w.events("sealed")[0].dryRun[0].output).toContain("These are not: more");
  expect(w.read("lib.txt")).toContain("more false");
});

test("a plain check that is red in another way is not said to be as it was at sealing", async () => {
  const edits = ["old true\nadds false\n", OLD, "old true\n"];
  const { w } = await run(edits, { criteria: [check("suite", "sh suite.sh")] });
  const told = w.requests("worker").filter(({ news }) => news.includes("Not done"));
  expect(told.map(({ news }) => news.includes("in the same way at sealing"))).toEqual([false, true]);
});

const nodeTests = (more = "") => `const { test } = require("node:test"); const { ok } = require("node:assert");
const lib = require("../lib.js");
test("old", () => ok(false));
test("adds", () => ok(lib.adds));
${more}`;
const NODE = {
  "package.json": '{ "scripts": { "test": "node --test && test ! -e untidy" } }',
  "lib.js": "exports.adds = true;\n",
  "test/a.test.js": nodeTests(),
};

test("the project's tests excuse an old failure, and the original tests still run", async () => {
  const w = await world({
    files: NODE,
    goal: goalFile({}, "# Add more\n"),
    worker: [
      write({ "lib.js": "exports.adds = exports.more = true;\n", untidy: "" }),
      STOP,
      write({ "test/a.test.js": nodeTests('test("more", () => ok(lib.more));') }),
      bash("rm untidy"),
      STOP,
    ],
    judge: done("lib.js"),
  });
  const result = await w.goal("start");
  expect(result.exitCode, result.all).toBe(0);
  expect(w.events("checked")[0].results[0].output).toContain("a command failed that is no test runner");
  expect(w.archives()[0]).toMatch(
    /Excused in project-tests: test\/a.test.js › old[\s\S]*pass on the new code: 1, counted/,
  );
});

test("old code that could only run with new dependencies excuses nothing", async () => {
  const w = await world({
    files: { "suite.sh": RUNNER, "lib.txt": OLD, Makefile: "test:\n\tsh suite.sh\n" },
    goal: goalFile({}, "# Upgrade\n"),
    worker: [write({ "yarn.lock": "new\n" }), STOP],
    judge: done("yarn.lock"),
  });
  await w.goal("start");
  expect(w.events("guarded")[0].trouble).toContain("the changed yarn.lock");
  expect(w.requests("judge")[0].text).toContain("Decide whether the worker broke it");
});

test("a reproduction cannot have its failure excused", () => {
  expect(() => parseGoal(goalFile({ criteria: [{ ...SUITE, must_fail_first: true }] }))).toThrow(/two checks/);
});
