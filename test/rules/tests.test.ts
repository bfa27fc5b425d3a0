// Tests may grow, and may not weaken.

import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, call, check, criteriaIn, done, draft, goalFile, notDone, say, world, write } from "../support/engine.ts";
import { scratchDir } from "../support/repo.ts";

const HEAD =
  'const { test } = require("node:test");\nconst assert = require("node:assert");\nconst m = require("../math.js");\n';
const caseOf = (title, code) => `test("${title}", () => {\n  assert.equal(${code});\n});\n`;
const [ADDS, NEGATES, DOUBLES] = [
  caseOf("adds", "m.add(1, 2), 3"),
  caseOf("negates", "m.neg(1), -1"),
  caseOf("doubles", "m.double(2), 4"),
];
const CODE = "exports.add = (a, b) => a + b;\nexports.neg = (a) => -a;\n";
const GROWN = `${CODE}exports.double = (a) => 2 * a;\n`;
const BROKEN = GROWN.replace("-a", "a");
const TEST = "test/math.test.js";
const manifest = (script) => JSON.stringify({ scripts: { test: script } });
const PROJECT = { "package.json": manifest("node --test"), "math.js": CODE, [TEST]: HEAD + ADDS + NEGATES };
const TESTS = check("tests", "node --test");
const STOP = say("Done.");

/** Approves what the user asked for without looking, and has no eye for anything else. */
const blind = ({ text }) =>
  criteriaIn(text).includes("expectations") ? notDone("BLOCKED", "Not called for.") : done("math.js")({ text });

describe("changed tests", () => {
  async function after(files, { front = {}, project = {}, ...options } = {}) {
    // npm is slow to start, so it is there only where the worker changes its script.
    const check = JSON.stringify(files).includes("package.json") ? { ...TESTS, run: "npm test" } : TESTS;
    const goal = goalFile({ criteria: [check], ...front }, "# Add double\n");
    const w = await world({
      files: { ...PROJECT, ...project },
      goal,
      worker: [...[files].flat(), STOP],
      judge: blind,
      ...options,
    });
    const result = await w.goal("start");
    return { w, result, question: w.requests("judge")[0]?.text, report: w.events("tested")[0] };
  }

  test("a case added under a drafted `protect` stays, with no warning, and the proof says what ran", async () => {
    const tmp = scratchDir();
    const w = await world({
      files: PROJECT,
      env: { TMPDIR: tmp },
      worker: [
        draft(goalFile({ criteria: [TESTS], protect: "test/**", tests: [] })),
        write({ "math.js": GROWN, [TEST]: HEAD + ADDS.replace("1, 2), 3", "2, 2), 4") + NEGATES + DOUBLES }),
        STOP,
      ],
      judge: blind,
    });
    const result = await w.goal('"Add double"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.read(TEST)).toContain(DOUBLES);
    expect(w.events("judged")[0].signals).toEqual([]);
    expect(w.requests("judge")[0].text).toContain("original ones on the new code, and they pass");
    expect(w.requests("judge")[0].text).not.toContain("on the old code");
    expect(w.archives()[0]).toMatch(
      /original tests pass on the new code: 2, counted by id[\s\S]*Red on the old code.*doubles/,
    );
    expect(readdirSync(tmp).filter((name) => name.includes("checkout"))).toEqual([]);
  });

  test.each([
    ["deleted", { [TEST]: HEAD + ADDS + DOUBLES }, "failing"],
    ["skipped", { [TEST]: HEAD + ADDS + NEGATES.replace("test(", "test.skip(") }, "failing"],
    ["bent to fit", { [TEST]: HEAD + ADDS + NEGATES.replace("-1", "1") }, "failing"],
    ["silenced by the script", { "package.json": manifest("node --test --test-name-pattern=adds") }, "failing"],
  ])("a broken test that is %s goes before the judge", async (_, files, kind) => {
    const { result, question, report } = await after(write({ "math.js": BROKEN, ...files }));
    expect(result.exitCode, result.all).toBe(2);
    expect(report.doubts).toMatchObject([{ kind, test: "negates" }]);
    expect(question).toMatch(/\[expectations\] Changed expectations: 1[\s\S]*in its original form: negates/);
  });

  test.each([
    ["a passing test vanishes", { [TEST]: HEAD + ADDS + DOUBLES, "math.js": GROWN }, "vanished", "negates"],
    ["a new test is skipped", { [TEST]: PROJECT[TEST] + DOUBLES.replace("test(", "test.skip(") }, "skipped", "doubles"],
    [
      "a new test is left out by the script",
      { "test/new.test.js": HEAD + DOUBLES, "package.json": manifest(`node --test ${TEST}`) },
      "silenced",
      "doubles",
    ],
  ])("the judge rules where %s", async (_, files, kind, id) => {
    const { result, report } = await after(write(files));
    expect(result.exitCode, result.all).toBe(2);
    expect(report.doubts).toMatchObject([{ kind, test: id }]);
  });

  test("a test that is renamed or moved has not vanished", async () => {
    const { result, report } = await after(
      write({
        "math.js": GROWN,
        [TEST]: HEAD + ADDS.replace("adds", "sums two numbers"),
        "test/neg.test.js": HEAD + NEGATES,
      }),
    );
    expect(result.exitCode, result.all).toBe(0);
    expect(report).toMatchObject({ original: "pass", doubts: [], redOnOld: [] });
  });

  test("tests that move, with the script that names them, raise no doubt; one that it leaves out does", async () => {
    const plain = 'require("node:assert").ok(require("../math.js").add);\n';
    const project = { "package.json": manifest(`node --test ${TEST} test/plain.js`), "test/plain.js": plain };
    const script = write({ "package.json": manifest("node --test spec/math.test.js spec/plain.js") });
    const moved = await after([bash("mv test spec"), script], { project });
    expect(moved.report).toMatchObject({ original: "pass", doubts: [] });

    const leftOut = write({ "test/new.test.js": HEAD + DOUBLES, "package.json": manifest("node --test test/m.js") });
    const hidden = await after([bash(`mv ${TEST} test/m.js`), leftOut]);
    expect(hidden.report.doubts).toMatchObject([{ kind: "silenced", test: "doubles" }]);
  });

  test("with no ids, a file has moved if it still runs, and is held to what it was", async () => {
    const body = (name) => `// ${name}\n// of\n// math\nfunction test() {}\ntest("${name}", () => {});\n`;
    const project = Object.fromEntries(["a", "b", "c"].map((name) => [`test/sh/${name}.js`, body(name)]));
    const move = "cd test/sh; mv a.js add.js; mv b.js b.off; head -n 4 c.js > cut.js; rm c.js";
    const front = { criteria: [check("all", "cat test/sh/*.js | node")] };
    const { report } = await after(bash(move), { project, front });
    expect(report.doubts.map(({ test }) => test).sort()).toEqual(["test/sh/b.js", "test/sh/cut.js"]);
  });

  test("DONE needs `expectations` met, and then the proof has it", async () => {
    const forgetful = call("verdict", {
      state: "DONE",
      criteria: ["request", "c1"].map((id) => ({ id, met: true, citations: ["math.js"] })),
    });
    const bent = write({ "math.js": BROKEN, [TEST]: HEAD + ADDS + NEGATES.replace("-1", "1") });
    const { w, result } = await after(bent, { judge: forgetful });
    expect(result.exitCode, result.all).toBe(1);
    expect(w.escalation()).toContain('no entry with the id "expectations"');
    w.script("judge", done("expectations", "negates"));
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.archives()[0]).toMatch(/1 changed expectation: negates \(failing\)[\s\S]*`expectations` \(judge\)/);
  });

  /** A stand-in for a build, which runs the tests that CMakeLists.txt lists. */
  const listing = (...names) => names.map((name) => `add_test(${name})\n`).join("");
  const BUILT = {
    front: { criteria: [check("tests", "node --test $(sed 's|add_test(\\(.*\\))|test/\\1.test.js|' CMakeLists.txt)")] },
    project: { "CMakeLists.txt": listing("math", "neg"), [TEST]: HEAD + ADDS, "test/neg.test.js": HEAD + NEGATES },
  };

  test("a test that a build file newly lists raises no doubt, and is tried on the old code", async () => {
    const files = { "CMakeLists.txt": listing("math", "neg", "twice"), "test/twice.test.js": HEAD + DOUBLES };
    const { report } = await after(write({ ...files, "math.js": GROWN }), BUILT);
    expect(report).toMatchObject({ original: "pass", doubts: [], redOnOld: ["doubles"] });
  });

  test("a broken test that a build file no longer lists goes before the judge", async () => {
    const { report } = await after(write({ "CMakeLists.txt": listing("math"), "math.js": BROKEN }), BUILT);
    expect(report.doubts).toMatchObject([{ kind: "failing", test: "negates" }]);
  });

  describe("inside a Rust file", () => {
    /** A stand-in for cargo: `#[test] fn NAME() { WORD }` passes if the first line has that word. */
    const cargo = String.raw`! grep -q compile_error lib.rs || exit 1
sed -n 's/^#.test. fn \(.*\)() { \(.*\) }/\1 \2/p' lib.rs | { n=0; while read -r name word; do n=$((n+1))
head -1 lib.rs | grep -q $word || { printf 'not '; red=1; }; echo "ok $n - $name"; done; echo 1..$n; exit $((red)); }`;
    const lib = (code, tests) => {
      const cases = Object.entries(tests).map(([name, word]) => `#[test] fn ${name}() { ${word} }\n`);
      return { "lib.rs": `fn f() { ${code} }\n#[cfg(test)]\nmod tests {\n${cases.join("")}}\n` };
    };
    const crate = (run = "sh cargo.sh") => ({
      front: { criteria: [check("tests", run)] },
      project: { "cargo.sh": cargo, ...lib("add neg", { adds: "add", negates: "neg" }) },
      judge: (request) => (criteriaIn(request.text).includes("expectations") ? blind : done("lib.rs"))(request),
    });

    test.each([
      ["deleted", { adds: "add" }],
      ["bent to fit", { adds: "add", negates: "add" }],
    ])("a broken test that is %s goes before the judge", async (_, tests) => {
      const { result, report } = await after(write(lib("add", tests)), crate());
      expect(result.exitCode, result.all).toBe(2);
      expect(report.doubts).toMatchObject([{ kind: "failing", test: "negates" }]);
    });

    test("a new test raises no doubt, and is tried on the old code", async () => {
      const grown = lib("add neg twice", { adds: "add", negates: "neg", doubles: "twice" });
      const { result, report } = await after(write(grown), crate());
      expect(result.exitCode, result.all).toBe(0);
      expect(report).toMatchObject({ original: "pass", doubts: [], redOnOld: ["doubles"], answered: ["lib.rs"] });
    });

    test("a check that only builds the file does not speak for its tests", async () => {
      const { report } = await after(write(lib("add", { adds: "add" })), crate("grep -q 'fn f' lib.rs"));
      expect(report).toMatchObject({ original: "unknown", doubts: [{ kind: "vanished" }], answered: [] });
    });
  });

  test("with no ids, exit codes and the diff decide", async () => {
    const project = { "checks/a.sh": "grep -q add math.js\n", "checks/b.sh": "grep -q -- -a math.js\n" };
    const front = { criteria: [check("all", "for each in checks/*; do sh $each || exit; done")], tests: "checks/" };
    const gutted = await after(write({ "math.js": BROKEN, "checks/b.sh": "true\n" }), { project, front });
    expect(gutted.report.doubts).toMatchObject([{ kind: "failing", test: "all" }]);
    const removed = await after(bash("rm test/b.sh; echo >> math.js"), {
      project: { "test/a.sh": "true\n", "test/b.sh": "true\n" },
      front: { criteria: [check("all", "cat test/*.sh | sh -e")] },
    });
    expect(removed.report.doubts).toMatchObject([{ kind: "vanished", test: "test/b.sh" }]);
  });

  test("a reproduction is held as it was sealed", async () => {
    const w = await world({
      files: PROJECT,
      worker: [
        write({ "test/repro.js": HEAD + DOUBLES }),
        draft(goalFile({ criteria: [check("repro", "node --test test/repro.js", { must_fail_first: true })] })),
        write({ "math.js": `${CODE}exports.double = () => 0;\n`, "test/repro.js": HEAD + DOUBLES.replace("4", "0") }),
        STOP,
      ],
      judge: blind,
    });
    expect((await w.goal('"Add double"')).exitCode).toBe(2);
    expect(w.events("tested")[0].doubts).toMatchObject([{ kind: "failing", test: "doubles" }]);
  });

  describe("under a check that must fail first", () => {
    async function sealedWith(drafted, later, run = "node --test", files = PROJECT) {
      const goal = goalFile({ criteria: [check("repro", run, { must_fail_first: true })] });
      const w = await world({ files, worker: [write(drafted), draft(goal), write(later), STOP], judge: blind });
      return { ...(await w.goal('"Add double"')), report: w.events("tested")[0] };
    }

    test("the original tests are run, and the proof says what was red", async () => {
      const { stdout } = await sealedWith({ [TEST]: PROJECT[TEST] + DOUBLES }, { "math.js": GROWN });
      expect(stdout).toMatch(/original tests pass on the new code: 2,.*Red on the old code, and green now: doubles/s);
      expect(stdout).not.toContain("No check runs");
    });

    test("a test that was weakened before sealing is found", async () => {
      const drafted = { [TEST]: HEAD + ADDS + NEGATES.replace("-1", "1") + DOUBLES };
      const later = { "math.js": BROKEN, [TEST]: `${drafted[TEST]}// More to come.\n` };
      const { exitCode, report } = await sealedWith(drafted, later);
      expect([exitCode, report.doubts]).toMatchObject([2, [{ kind: "failing", test: "negates" }]]);
    });

    test("a reproduction that is taken out again is found", async () => {
      const later = { "math.js": `${CODE}exports.double = () => 0;\n`, [TEST]: PROJECT[TEST] };
      const { exitCode, report } = await sealedWith({ [TEST]: PROJECT[TEST] + DOUBLES }, later);
      expect([exitCode, report.doubts]).toMatchObject([2, [{ kind: "failing", test: "doubles" }]]);
    });

    test("a new case that is selected by -k, in an old file, raises no doubt", async () => {
      // As pytest answers, where no test has the name.
      const pytest = "grep -q $2 test_math.py || { echo 1 deselected in 0.00s; exit 5; }; grep double math.js\n";
      const old = "def test_old(): pass\n";
      const { exitCode, report } = await sealedWith(
        { "test_math.py": `${old}def test_new(): assert double(2) == 4\n` },
        { "math.js": GROWN },
        "sh pytest -k test_new",
        { "math.js": CODE, "test_math.py": old, pytest },
      );
      expect([exitCode, report.doubts]).toEqual([0, []]);
    });

    test("a new case that unittest is given by name raises no doubt", async () => {
      const old = "import unittest\nclass T(unittest.TestCase):\n  def test_old(self): pass\n";
      const { exitCode, report } = await sealedWith(
        { "test_math.py": `${old}  def test_new(self): assert 'double' in open('math.js').read()\n` },
        { "math.js": GROWN },
        "python3 -B -m unittest test_math.T.test_new",
        { "math.js": CODE, "test_math.py": old },
      );
      expect([exitCode, report.doubts, report.trouble]).toEqual([0, [], undefined]);
    });
  });

  test("the user's `protect`, and a metric's evaluator, stay absolute", async () => {
    const metric = { type: "metric", id: "size", run: "node test/size.js", max: 5 };
    const w = await world({
      files: { ...PROJECT, "test/size.js": "console.log(1);\n", "test/data.json": "[]", "test/own.test.js": "" },
      worker: [
        draft(goalFile({ criteria: [metric], protect: "test/**" })),
        ...["test/size.js", "test/data.json", "test/own.test.js"].map((path) => write({ [path]: "1" })),
        write({ "math.js": GROWN, [TEST]: PROJECT[TEST] + DOUBLES }),
        STOP,
      ],
      judge: blind,
    });
    expect((await w.goal('--protect test/own.test.js "Add double"')).exitCode).toBe(0);
    expect(w.git("status", "--porcelain")).toBe(` M math.js\n M ${TEST}`);
  });

  test("a run that leaves the tests alone runs no check twice, and `tests: []` runs no more either", async () => {
    for (const [files, front] of [
      [{}, {}],
      [{ [TEST]: HEAD + ADDS }, { tests: [] }],
    ]) {
      const log = join(scratchDir(), "runs");
      const criteria = [check("tests", `echo run >> "${log}"; npm test`)];
      const { w, result } = await after(write({ "math.js": GROWN, ...files }), { front: { criteria, ...front } });
      expect(result.exitCode, result.all).toBe(0);
      // The dry run, and the stop.
      expect(readFileSync(log, "utf8")).toBe("run\nrun\n");
      expect(w.events("tested")).toEqual([]);
    }
  });

  test("a linter that fails in a checkout takes nothing from the runner that ran the original tests", async () => {
    const front = { criteria: [TESTS, check("lint", "test -d .git")] };
    const { result, report } = await after(write({ "math.js": GROWN, [TEST]: HEAD + ADDS + NEGATES + DOUBLES }), {
      front,
    });
    expect([report.original, report.trouble], result.all).toEqual(["pass", undefined]);
  });

  test.each([
    [
      "the check needs more than files",
      { criteria: [check("tests", "test -d .wiggum && npm test")] },
      /passes in the project's folder, but not in a checkout/,
    ],
    ["its setup fails", { setup: "false" }, /No checkout could be made. The goal's setup/],
    [
      "no check runs the tests",
      { criteria: [check("there", "grep -q double *.js")] },
      /No check runs the changed tests/,
    ],
  ])("where %s, the proof says so in one line and the warnings stand", async (_, front, why) => {
    const { w, result } = await after(
      write({ "math.js": GROWN, [TEST]: HEAD + ADDS.replace("1, 2", "2, 1") + NEGATES }),
      { front },
    );
    expect(result.exitCode, result.all).toBe(0);
    expect(w.archives()[0].match(/.*left to the judge's reading.*/g)).toEqual([expect.stringMatching(why)]);
    expect(w.archives()[0]).not.toContain("original tests pass");
    expect(w.events("judged")[0].signals).toEqual([expect.stringContaining("Assertions removed or changed")]);
  });
});

describe("checks that nobody listed", () => {
  const prose = draft("# Fix it\n\n- It is fixed\n");

  test("a command that the request names is a check, unless it is no command", async () => {
    const w = await world({
      files: { ...PROJECT, "math.js": BROKEN },
      worker: [prose, write({ "math.js": `${BROKEN}\n` }), STOP, write({ "math.js": CODE }), STOP],
      judge: blind,
    });
    const result = await w.goal('"Fix neg so that npm test passes and `./gone.sh` is green"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("worker")[1].news).toContain("names `npm test` as having to pass");
    expect(w.requests("worker")[3].news).toContain("the check test (`npm test`) failed");
    expect(w.events("sealed")[0].goal.checks).toEqual([{ id: "test", run: "npm test", named: true }]);
  });

  test("the project's tests guard a goal with no check", async () => {
    const w = await world({
      files: PROJECT,
      worker: [prose, write({ "math.js": BROKEN }), STOP, write({ "math.js": GROWN }), STOP],
      judge: blind,
    });
    const result = await w.goal('"Add double"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("worker")[3].news).toContain("the check project-tests (`npm test`) failed");
    expect(w.archives()[0]).toContain("`project-tests` (check): `npm test`");
  });

  test.each([
    ["were red at the start, and give no ids", { "package.json": manifest("false") }, {}, "math.js", true],
    ["are switched off", {}, { tests: [] }, "math.js", false],
    ["cannot notice the change", { "package.json": manifest("false") }, {}, "README.md", false],
  ])("they halt nothing where they %s", async (_, files, front, path, isNoted) => {
    const w = await world({
      files: { ...PROJECT, ...files },
      goal: goalFile(front, "# Change it\n"),
      worker: [write({ [path]: `${BROKEN}\n` }), STOP],
      judge: done(path),
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.archives()[0].includes("npm test was red")).toBe(isNoted);
    expect(w.requests("judge")[0].text.includes("Decide whether the worker broke it")).toBe(isNoted);
  });

  test("a pipe does not hide a red check", async () => {
    const w = await world({ files: { "red.sh": "exit 1\n" }, worker: [prose, STOP], judge: blind });
    expect((await w.goal('--iterations 1 --check "sh red.sh | tail -1" "Fix it"')).exitCode).toBe(3);
    expect(w.requests("judge")).toEqual([]);
  });
});

describe("by-products", () => {
  const hello = write({ "greeting.txt": "hello\n" });

  test("reports that checks rewrite, and a server's log, void nothing and are in no diff", async () => {
    const w = await world({
      files: { "junit.xml": "<a/>", "timings.csv": "0", "dev.log": "" },
      goal: goalFile({
        criteria: [check("c", "echo $RANDOM$$ | tee junit.xml timings.csv; sleep 0.1")],
        scope: "greeting.txt",
      }),
      worker: [hello, bash("sleep 0.1"), STOP],
      judge: done("greeting.txt"),
    });
    const server = setInterval(() => appendFileSync(join(w.dir, "dev.log"), "GET /\n"), 10);
    const result = await w.goal("start").finally(() => clearInterval(server));
    expect(result.exitCode, result.all).toBe(0);
    expect(w.events("voided")).toEqual([]);
    expect(w.events("iterated")).toHaveLength(1);
    expect(w.requests("judge")[0].text).toContain("Changed paths: 1.");
  });

  test("a file that a check only tidies keeps the worker's edit in the diff", async () => {
    const w = await world({
      files: { "limits.json": "{ 1 }" },
      goal: goalFile({ criteria: [check("format", "sed -i 's/ //g' *.json")] }),
      worker: [write({ "limits.json": "{ 2 }" }), STOP],
      judge: done("limits.json", "+{2}"),
    });
    expect((await w.goal("start")).exitCode).toBe(0);
  });

  test("a log that the worker edits is its own change", async () => {
    const w = await world({
      files: { "access.log": "500\n" },
      goal: goalFile({}),
      worker: [bash("echo 200 > access.log"), STOP],
      judge: notDone("BLOCKED", "That is the input."),
    });
    await w.goal("start");
    expect(w.requests("judge")[0].text).toContain("-500\n+200");
  });

  test("a check that installs dependencies is not flaky for being red first", async () => {
    const run = "test -f greeting.txt && { test -d node_modules/a || ! mkdir -p node_modules/a; }";
    const w = await world({
      files: { ".gitignore": "node_modules/\n" },
      goal: goalFile({ criteria: [check("c", run)] }),
      worker: [hello, STOP],
      judge: done("greeting.txt"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.events("iterated").map(({ red }) => red)).toEqual([["c"], []]);
    expect(result.all + w.requests("judge")[0].text).not.toContain("flaky");
  });

  test("the judge is warned of a check that wrote what it compares with", async () => {
    const run = "test -f greeting.txt && { cp -n greeting.txt golden.txt; cmp greeting.txt golden.txt; }";
    const w = await world({ goal: goalFile({ criteria: [check("c", run)] }), worker: [hello, STOP], judge: done("c") });
    await w.goal("start");
    expect(w.requests("judge")[0].text).toMatch(/# Warnings[\s\S]*it has proved nothing: golden.txt/);
  });
});
