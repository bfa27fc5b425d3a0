// A proof rests on nothing that stays behind.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { bash, check, done, goalFile, say, write } from "../support/engine.ts";
import { greets, night, oneIteration } from "../support/night.ts";

const stop = say("Done.");
const IGNORE = { ".gitignore": "lib/\nnode_modules/\n.venv/\n.trees/\ndist/\n" };
const needing = (path, more = {}) =>
  goalFile({ criteria: [check("greets", `grep hello ${path}`)], limits: { iterations: 1 }, ...more });
const obligation = (w) =>
  w
    .events("verified")
    .at(-1)
    .obligations.find(({ kind }) => kind === "self-contained");
const SITE = ".venv/lib/python3.12/site-packages";
const NODE = {
  "node_modules/greet/package.json": '{"dependencies":{"words":"1"}}',
  "node_modules/words/index.js": "hello\n",
};
const PYTHON = {
  ".venv/pyvenv.cfg": "",
  [`${SITE}/my_words-1.0.dist-info/RECORD`]: "words.py,,\n",
  [`${SITE}/words.py`]: "hello\n",
};

test.each([
  ["ignored source", write({ "lib/greet.js": "hello\n" }), "lib/greet.js", "lib/greet.js"],
  ["code in dist, where nothing builds it", write({ "dist/greet.js": "hello\n" }), "dist/greet.js", "dist"],
  ["a package that no manifest names", write(NODE), "node_modules/words/index.js", "node_modules/words"],
  ["a Python package that no manifest names", write(PYTHON), `${SITE}/words.py`, "words.py"],
  [
    "an ignored worktree",
    bash("git worktree add -q .trees/a; echo hello > .trees/a/x.js"),
    ".trees/a/x.js",
    ".trees/a",
  ],
  ["a worktree in the tree", bash("git worktree add -q side; echo hello > side/x.js"), "side/x.js", "side"],
])("a check that needs %s sends the worker back", async (_, work, needed, named) => {
  const w = await night({ files: IGNORE, goal: needing(needed), worker: [work, ...greets] });
  const result = await w.goal("start");
  expect([result.exitCode, w.requests("judge")], result.all).toEqual([3, []]);
  expect(w.events("iterated")[0].directive).toMatch(new RegExp(`fails without these.*${named}`));
});

test.each([
  ["Node", { ...NODE, "package.json": '{"dependencies":{"greet":"1"}}' }, "node_modules/words/index.js"],
  ["Python", { ...PYTHON, "requirements.txt": "My.Words>=1\n" }, `${SITE}/words.py`],
])("a package of %s's that a manifest leads to costs no further run", async (_, files, needed) => {
  const w = await night({ files: IGNORE, goal: needing(needed), worker: [write(files), ...greets] });
  expect([(await w.goal("start")).exitCode, obligation(w)]).toEqual([0, undefined]);
});

test("ignored source that no check needs holds nothing up", async () => {
  const w = await night({ files: IGNORE, worker: [write({ "lib/try.js": "1\n" }), ...greets] });
  expect([(await w.goal("start")).exitCode, obligation(w).state]).toEqual([0, "passed"]);
});

test("ignored data stays behind only where a commit is what is delivered", async () => {
  const options = {
    files: IGNORE,
    goal: needing("lib/words.json"),
    worker: [write({ "lib/words.json": "hello\n" }), ...greets],
  };
  expect((await (await night(options)).goal("start")).exitCode).toBe(0);
  expect((await (await night(options)).goal("start --commit")).exitCode).toBe(3);
});

test("what the goal's setup builds may be needed, and a landing says to build it", async () => {
  const setup = "mkdir -p lib && cat greeting.txt > lib/greet.js";
  const w = await night({
    files: IGNORE,
    goal: needing("lib/greet.js", { setup }),
    worker: [greets[0], bash(setup), stop],
  });
  expect((await w.goal("start --isolate")).exitCode).toBe(0);
  const landed = await w.goal("land");
  expect([landed.exitCode, w.read("greeting.txt")]).toEqual([0, "hello\n"]);
  expect(landed.stdout).toContain(`Run ${setup}.`);
  expect(landed.stdout).not.toContain("verified");
});

test("a build that we cannot repeat halts nothing, and the summary says so", async () => {
  const w = await night({
    files: { ...IGNORE, "CMakeLists.txt": "" },
    goal: needing("dist/greet.js"),
    worker: [write({ "dist/greet.js": "hello\n" }), ...greets],
    judge: done("greeting.txt"),
  });
  expect(await w.goal("start")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("The checks need dist, and"),
  });
  expect(obligation(w).state).toBe("not-run");
});

test("a metric may not rest on ignored source", async () => {
  const size = { type: "metric", id: "size", run: "cat lib/fast.js 2>/dev/null || echo 500", max: 100 };
  const w = await night({
    files: { ".gitignore": "lib/\n" },
    goal: oneIteration([size]),
    worker: [write({ "lib/fast.js": "5\n" }), ...greets],
  });
  expect((await w.goal("start")).exitCode).toBe(3);
  expect(obligation(w).why).toContain("It gives 500.");
});

test("the user's edit of their own ignored source is not held against the worker", async () => {
  const w = await night({
    files: { ".gitignore": "local_settings.py\n" },
    goal: oneIteration([check("says", "cat local_settings.py && grep hello greeting.txt")]),
    worker: [
      greets[0],
      async () => {
        // The clock of the file system must have passed the end of the tool call.
        await sleep(30);
        w.write({ "local_settings.py": "DEBUG = True\n" });
        return stop;
      },
    ],
  });
  w.write({ "local_settings.py": "DEBUG = False\n" });
  expect((await w.goal("start")).exitCode).toBe(0);
});

test("a check that needs git excuses no other", async () => {
  const w = await night({
    files: { ".gitignore": "lib/\n" },
    goal: oneIteration([check("clean", "git diff --check HEAD"), check("greets", "grep hello lib/greet.js")]),
    worker: [write({ "lib/greet.js": "hello\n" }), ...greets],
  });
  const result = await w.goal("start --commit");
  expect(result.exitCode, result.stdout).toBe(3);
});

test("any file of requirements declares a package", async () => {
  const SITE = ".venv/lib/python3.12/site-packages";
  const w = await night({
    files: { ".gitignore": ".venv/\n" },
    goal: oneIteration([check("g", `grep hello ${SITE}/words.py`)]),
    worker: [
      write({
        "dev-requirements.txt": "words\n",
        ".venv/pyvenv.cfg": "",
        [`${SITE}/words-1.0.dist-info/RECORD`]: "words.py,,\n",
        [`${SITE}/words.py`]: "hello\n",
      }),
      ...greets,
    ],
  });
  expect((await w.goal("start")).exitCode).toBe(0);
});

test.each([
  ["My.Words>=1\n", 0],
  ["other\n", 3],
])("where git ignores only an environment's lib/, the requirements %j end with %i", async (required, exitCode) => {
  const w = await night({
    files: { ".gitignore": "lib/\n", "requirements.txt": required },
    goal: needing(`${SITE}/words.py`),
    worker: [write(PYTHON), ...greets],
  });
  expect((await w.goal("start")).exitCode).toBe(exitCode);
});

test("an incremental build starts afresh", async () => {
  // As tsc does, it builds nothing while its notes are there.
  const build = "test -f a.tsbuildinfo || { mkdir -p dist; cp greeting.txt dist/a.js; touch a.tsbuildinfo; }";
  const goal = oneIteration([check("says", `test -f greeting.txt && { ${build}; } && grep hello dist/a.js`)]);
  const w = await night({
    files: { ".gitignore": "dist/\n*.tsbuildinfo\n" },
    goal,
    worker: [greets[0], bash(build), stop],
  });
  expect([(await w.goal("start")).exitCode, obligation(w).state]).toEqual([0, "passed"]);
});

test("a new virtual environment costs no further run", async () => {
  const worker = [write({ ".venv/pyvenv.cfg": "", [`${SITE}/pip-24.0.dist-info/RECORD`]: "" }), ...greets];
  const w = await night({ files: IGNORE, worker });
  expect([(await w.goal("start")).exitCode, obligation(w)]).toEqual([0, undefined]);
});

test("the version file that each install writes holds nothing up", async () => {
  const files = {
    ".gitignore": "_version.py\n",
    "pyproject.toml": '[tool.hatch]\nbuild.hooks.vcs.version-file = "src/_version.py"\n',
  };
  const w = await night({
    files,
    goal: needing("src/_version.py"),
    worker: [write({ "src/_version.py": "hello\n" }), ...greets],
  });
  expect([(await w.goal("start")).exitCode, obligation(w)]).toEqual([0, undefined]);
});

test.each(["postinstall", "prepare"])("what the project's %s script generates may be needed", async (script) => {
  const make = "mkdir -p lib && echo hello > lib/client.js";
  const files = { ...IGNORE, "package.json": JSON.stringify({ scripts: { [script]: make } }) };
  const w = await night({ files, goal: needing("lib/client.js"), worker: [bash(make), ...greets] });
  expect([(await w.goal("start")).exitCode, obligation(w).why]).toEqual([
    0,
    `\`npm run ${script}\` makes lib/client.js again.`,
  ]);
});
