import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";
import { createRunner } from "../../extensions/goal-guard/process/command.ts";
import { findPrograms } from "../../extensions/goal-guard/process/windows.ts";
import { idOf } from "../../extensions/goal-guard/project/reports/cases.ts";
import { readJunit } from "../../extensions/goal-guard/project/reports/formats.ts";
import { readPrinted, readTap } from "../../extensions/goal-guard/project/reports/printed.ts";
import { readRuns, sumUp } from "../../extensions/goal-guard/project/reports/read.ts";
import { requestReports } from "../../extensions/goal-guard/project/reports/request.ts";
import { runWithIds } from "../../extensions/goal-guard/verify/tests/ids.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";

const listed = (cases) => cases.map((each) => `${each.status} ${idOf(each)}`).sort();

const SUITE = `describe("sum", () => {
  test("adds <1> & 2", () => {});
  test("breaks", () => { throw new Error("\\x1b[31mwrong"); });
  test.skip("waits", () => {});
});`;

function run(command, files, bin = join(ROOT, "node_modules/.bin")) {
  const cwd = scratchDir();
  writeFiles(cwd, { "package.json": '{ "type": "module" }', ...files });
  const env = { PATH: bin + delimiter + process.env.PATH };
  const shell = { shell: "/bin/bash", args: ["-c"] };
  return runWithIds(
    { id: "tests", run: command },
    createRunner({ cwd, shell, env, signal: new AbortController().signal }),
  );
}

const reported = async (command, files) => listed((await run(command, files)).cases);

test("node --test is counted by id, also where it has a reporter of its own", async () => {
  const files = { "a.test.js": `import { describe, test } from "node:test";\n${SUITE}` };
  expect(await reported("node --test", files)).toEqual([
    "failed sum › breaks",
    "passed sum › adds <1> & 2",
    "skipped sum › waits",
  ]);
  expect(await reported("node --test --test-reporter=tap", files)).toEqual([
    "failed breaks",
    "failed sum",
    "passed adds <1> & 2",
    "skipped waits",
  ]);
});

test("vitest is counted by id, and a file that does not load is a failure", async () => {
  expect(await reported("vitest run --globals", { "a.test.js": SUITE, "b.test.js": 'import "./missing.js";' })).toEqual(
    [
      "failed a.test.js › sum › breaks",
      "failed b.test.js",
      "passed a.test.js › sum › adds <1> & 2",
      "skipped a.test.js › sum › waits",
    ],
  );
});

test("pytest's JUnit: parameters, expected failures and collection errors", () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="pytest">
    <testcase classname="" name="tests.test_b"><error message="collection failure">ImportError</error></testcase>
    <testcase classname="tests.test_a" name="test_x[1-a]" />
    <testcase classname="tests.test_a" name="test_y"><skipped type="pytest.xfail" message="" /></testcase>
  </testsuite></testsuites>`;
  expect(listed(readJunit(xml))).toEqual([
    "failed tests.test_b",
    "passed tests.test_a › test_x[1-a]",
    "skipped tests.test_a › test_y",
  ]);
  expect(readJunit(xml)[0].message).toBe("collection failure\nImportError");
  expect(readJunit("<project />")).toBeUndefined();
});

test("a command that starts pytest twice is counted whole", async () => {
  const folder = scratchDir();
  const { command, end } = requestReports(folder, "pytest");
  const file = JSON.parse(/--junitxml=(".*?")/.exec(command)[1]);
  for (const name of ["unit", "system"]) {
    await vi.waitUntil(() => !existsSync(file), { timeout: 30_000 });
    writeFileSync(file, `<testsuite><testcase classname="${name}" name="test_x" /></testsuite>`);
  }
  end();
  expect(listed(sumUp(folder, readRuns(folder), { exitCode: 0 }).cases)).toEqual([
    "passed system › test_x",
    "passed unit › test_x",
  ]);
});

test("tape's tests are its headings", () => {
  const output =
    "TAP version 13\n# one\nok 1 equal\nok 2 equal\n# two\nok 3 equal\nnot ok 4 equal\n# SKIP three\n\n1..4\n# tests 4\n# ok\n";
  expect(listed(readTap(output))).toEqual(["failed two", "passed one", "skipped three"]);
  expect(readTap("ok 1 of the files is fine")).toBeUndefined();
});

test("a runner's failure lets the rest of the line run, and the check is red all the same", async () => {
  const files = { "a.test.js": `import { describe, test } from "node:test";\n${SUITE}` };
  const { result, fault } = await run("node --test && echo went on", files);
  expect([result.exitCode, fault]).toEqual([1, undefined]);
  expect(result.output).toContain("went on");
  expect((await run("node --test && false", files)).fault).toBe("a command failed that is no test runner");
});

test("JUnit XML that a command writes in a build folder is read, and an old one is not", async () => {
  const xml = (name) => `<testsuite><testcase classname="A" name="${name}" /></testsuite>`;
  const files = { "target/old.xml": xml("old"), "new.txt": xml("new") };
  expect(await reported("cp new.txt 'target/TEST a.xml'", files)).toEqual(["passed A › new"]);
});

test("a program that is not installed gets no stand-in", async () => {
  const { result } = await run("command -v swift", {});
  expect(result.status).toBe(
    process.env.PATH.split(delimiter).some((dir) => existsSync(join(dir, "swift"))) ? "passed" : "failed",
  );
});

test("a version manager's shim that looks for the system's program does not get our stand-in", async () => {
  // As pyenv does: it takes its own folder off the PATH for the search alone.
  const shim = `#!/bin/sh
[ -z "$WAS_HERE" ] || exit 9
export WAS_HERE=1
exec "$(PATH=$(echo "$PATH" | sed "s|\${0%/*}:||"); command -v node)" "$@"`;
  const shims = join(scratchDir(), "shims");
  mkdirSync(shims);
  writeFileSync(join(shims, "node"), shim, { mode: 0o755 });
  const files = { "a.test.js": `import { describe, test } from "node:test";\n${SUITE}` };
  expect((await run("node --test", files, shims)).cases).toHaveLength(3);
});

test("a command that sets NODE_OPTIONS afresh is counted by id all the same", async () => {
  expect(await reported("NODE_OPTIONS=--no-warnings vitest run --globals", { "a.test.js": SUITE })).toHaveLength(3);
});

test.each(["stopping after 1 failures", "Interrupted: Test failed, continuing from this test next run."])(
  "a pytest that has left tests unrun is at fault: %s",
  (words) => {
    const runs = [{ name: "pytest", log: "", cases: [{ group: "test_a", title: "known", status: "failed" }] }];
    expect(sumUp(scratchDir(), runs, { exitCode: 1, output: `!!!!!!!!! ${words} !!!!!!!!!\n` }).fault).toBe(words);
  },
);

test("vitest is counted by a report that the command asks for", async () => {
  const command = "vitest run --globals --reporter=junit --outputFile=out.xml";
  expect(await reported(command, { "a.test.js": SUITE })).toHaveLength(3);
});

test.skipIf(findPrograms("go").length === 0).each(["go test -C sub", "go -C sub test"])(
  "%s is counted by id",
  async (command) => {
    const source = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n';
    expect(await reported(command, { "sub/go.mod": "module a\n", "sub/a_test.go": source })).toEqual([
      "passed a › TestA",
    ]);
  },
);

const RECORDED = join(import.meta.dirname, "../fixtures/test-runners");

test.each(readdirSync(RECORDED).filter((name) => name.endsWith(".json")))("what a real runner left: %s", (name) => {
  const recorded = JSON.parse(readFileSync(join(RECORDED, name), "utf8"));
  const folder = scratchDir();
  writeFiles(folder, recorded.files);
  const { cases, exitCode, fault } = sumUp(folder, readRuns(folder), recorded);
  expect(exitCode).toBeGreaterThan(0);
  const isVariant = name.split(".").length > 2;
  if (isVariant) return expect(fault).toBeDefined();
  expect(fault).toBeUndefined();
  expect(listed(cases).map((line) => line.toLowerCase().replace(/ .*(adds|breaks|waits).*/, " $1"))).toEqual([
    "failed breaks",
    "passed adds",
    "skipped waits",
  ]);
});

test("XCTest's words on both systems, as its source has them, and a test that never ends", () => {
  const output = [
    "Test Case '-[ShopTests.Sum testAdds]' passed (0.001 seconds).",
    "Test Case 'Sum.testBreaks' started at 2026-01-01 10:00:00.000",
    "Test Case 'Sum.testBreaks' failed (0.0 seconds)",
    "Test Case 'Sum.testCrashes' started at 2026-01-01 10:00:00.000",
  ];
  expect(readPrinted(output.join("\n")).map((each) => [idOf(each), each.status, each.isNoTest])).toEqual([
    ["ShopTests.Sum › testAdds", "passed", undefined],
    ["Sum › testBreaks", "failed", undefined],
    ["Sum › testCrashes", "failed", true],
  ]);
});
