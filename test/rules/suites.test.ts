// How often a goal runs the user's suite, and that running less of it lets nothing through.

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeProjects, TEST_FILES } from "../../bench/speed/suite-projects.ts";
import { MOUNTS } from "../support/bubblewrap.ts";
import { bash, check, criteriaIn, done, goalFile, notDone, say, write } from "../support/engine.ts";
import { expectDone, night } from "../support/night.ts";
import { scratchDir } from "../support/repo.ts";

/** Go would fill a new cache for each test. */
const GOCACHE = spawnSync("go", ["env", "GOCACHE"]).stdout?.toString().trim() ?? "";
const lacks = (name) => makeProjects("")[name].needs.some((program) => spawnSync("which", [program]).status !== 0);

/** `edit` may change the project's `files`, its `work` and its `check`. The judge accepts no changed expectation. */
async function prepare(name, edit = (_) => {}, steps = []) {
  // A private site has a temp folder of its own, and shares the tools' caches.
  const cache = scratchDir();
  const log = join(cache, "ran");
  const project = makeProjects(log)[name];
  edit(project);
  const w = await night({
    files: project.files,
    goal: goalFile({ criteria: [check("tests", project.check)] }),
    env: { XDG_CACHE_HOME: cache, GOCACHE },
    worker: [write(project.work), ...steps, say("Done.")],
    judge: (request) =>
      criteriaIn(request.text).includes("expectations") ? notDone("BLOCKED", "No.") : done(project.code)(request),
  });
  const countSuites = () => (readFileSync(log, "utf8").split("\n").length - 1) / TEST_FILES;
  return { ...w, countSuites, report: () => w.events("tested")[0] };
}

describe("a goal that changes code and one test file", () => {
  for (const name of ["node --test", "vitest", "jest", "pytest", "Go"]) {
    test.skipIf(lacks(name))(`runs at most 2.3 suites of ${name}`, async () => {
      const w = await prepare(name);
      expectDone(await w.goal("start"));
      expect(w.countSuites()).toBeGreaterThan(2);
      expect(w.countSuites()).toBeLessThanOrEqual(2.3);
      expect(w.report()).toMatchObject({ original: "pass", counted: 1, isPartial: true, doubtCount: 0 });
      expect(w.report().redOnOld).toHaveLength(1);
      expect(w.archives()[0]).toContain("1 run again");
    });
  }

  test
    .skipIf(lacks("pytest"))
    .each(["PYTHONPATH=. pytest", 'export PYTHONPATH="$PWD" && pytest', "env PYTHONPATH=. pytest"])(
    "runs at most 2.3 suites of %s",
    async (command) => {
      const w = await prepare("pytest", (project) => {
        project.check = command;
        project.files["pytest.ini"] = "[pytest]\n";
      });
      expectDone(await w.goal("start"));
      expect(w.countSuites()).toBeLessThanOrEqual(2.3);
      expect(w.report()).toMatchObject({ original: "pass", counted: 1, isPartial: true });
    },
  );

  test.skipIf(lacks("pytest"))("runs at most 3.3 when isolated and landed", async () => {
    const w = await prepare("pytest");
    expectDone(await w.goal("start --isolate"));
    expectDone(await w.goal("land"));
    expect(w.countSuites()).toBeGreaterThan(3);
    expect(w.countSuites()).toBeLessThanOrEqual(3.3);
  });
});

test("/goal check runs a green check once", async () => {
  const log = join(scratchDir(), "runs");
  const goal = goalFile({ criteria: [check("logs", `echo run >> "${log}"`)] });
  const w = await night({ files: { "greeting.txt": "hello\n" }, goal });
  expectDone(await w.goal("check"));
  expect(readFileSync(log, "utf8")).toBe("run\n");
});

describe.skipIf(lacks("pytest"))("what a selected run must not let through", () => {
  const FIRST = "tests/test_m1.py";
  const breakAt = ({ work }, number) => {
    work["calc.py"] = work["calc.py"].replace("-a", `a if a == ${number} else -a`);
  };

  test.each([
    [
      "a test that is bent to fit",
      (project) => {
        breakAt(project, 1);
        project.work[FIRST] = project.work[FIRST].replace("== -1", "== 1");
      },
      { kind: "failing", test: "tests.test_m1 › test_negates" },
    ],
    [
      "a new file that patches the code for the other tests",
      (project) => {
        breakAt(project, 7);
        project.work["tests/test_a.py"] = "import calc\ndef test_a():\n    calc.neg = lambda a: -a\n";
      },
      { kind: "failing", test: "tests.test_m7 › test_negates" },
    ],
    [
      "a changed value that another test file imports",
      (project) => {
        breakAt(project, 30);
        project.files[FIRST] += "WANTED = -30\n";
        project.work[FIRST] += "WANTED = 30\n";
        project.files["tests/test_z.py"] =
          "import calc\nfrom test_m1 import WANTED\ndef test_z():\n    assert calc.neg(30) == WANTED\n";
      },
      { kind: "failing", test: "tests.test_z › test_z" },
    ],
    [
      "a test file that only a script outside the runner runs",
      (project) => {
        project.check += " && python3 tests/lone/test_lone.py";
        project.files["tests/lone/test_lone.py"] = "def test_x():\n    pass\ndef test_y():\n    pass\n";
        project.work["tests/lone/test_lone.py"] = "def test_x():\n    pass\n";
      },
      { kind: "vanished", test: "tests/lone/test_lone.py" },
    ],
  ])("%s", async (_, edit, doubt) => {
    const w = await prepare("pytest", edit);
    const { exitCode, all } = await w.goal("start");
    expect(exitCode, all).toBe(2);
    expect(w.report().doubts).toMatchObject([doubt]);
  });
});

describe.skipIf(!MOUNTS || lacks("pytest"))("a slow dry run", () => {
  /** The suite cannot end before the worker has written, and its second test does `more`. */
  function prepareSlow(more) {
    const wait = `while not os.path.exists(os.environ["XDG_CACHE_HOME"] + "/written"): time.sleep(0.05)`;
    const slow = `import os, time\ndef test_waits():\n    ${wait}\ndef test_more():\n    ${more}\n`;
    const edit = ({ files }) => Object.assign(files, { "tests/test_slow.py": slow });
    return prepare("pytest", edit, [bash('touch "$XDG_CACHE_HOME/written"')]);
  }
  const findAtStart = async (w) => JSON.parse((await w.goal("status --json")).stdout).criteria[0].atStart;

  test("goes on beside the worker, whose writes do not reach it", async () => {
    const w = await prepareSlow('assert "double" in open("calc.py").read()');
    expectDone(await w.goal("start"));
    expect(w.events("sealed")[0].dryRun).toEqual([]);
    expect(await findAtStart(w)).toBe("red");
    expect(w.countSuites()).toBeLessThanOrEqual(2.3);
  });

  test("is recorded when it is green", async () => {
    const w = await prepareSlow("pass");
    expectDone(await w.goal("start"));
    expect(await findAtStart(w)).toBe("green");
  });

  test("is not called red for want of a server that only the user's folder reaches", async () => {
    const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const w = await prepareSlow(`__import__("socket").create_connection(("127.0.0.1", ${server.address().port}))`);
    expectDone(await w.goal("start"));
    expect(await findAtStart(w)).toBeUndefined();
  });

  test("still refuses a command that cannot start", async () => {
    const w = await prepare("pytest", (project) => Object.assign(project, { check: "./nowhere/pytest" }));
    const { exitCode, all } = await w.goal("start");
    expect([exitCode, w.requests("worker")], all).toEqual([1, []]);
  });
});
