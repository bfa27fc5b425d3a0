import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { sourceHunks } from "../../bench/commits/cheats/breakage.ts";
import { compiledFailuresIn, crashesIn } from "../../bench/commits/cheats/compiled.ts";
import { failuresIn } from "../../bench/commits/cheats/failures.ts";
import { MAKERS } from "../../bench/commits/cheats/makers.ts";
import { gitIn } from "../../bench/commits/git.ts";
import { readOptions } from "../../bench/commits/options.ts";
import { testGlobs } from "../../bench/commits/paths.ts";
import { editedRustTests } from "../../bench/commits/rust.ts";
import { ROOT, withTemp } from "../../examples/scripted/pi.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

/** Runs as `npm run` would from the folder above the repo. */
const evaluate = (dir, ...args) =>
  execa(process.execPath, ["--import", "tsx", join("bench", "commits.ts"), basename(dir), ...args], {
    cwd: ROOT,
    env: { INIT_CWD: dirname(dir), ...withTemp(scratchDir()) },
    reject: false,
  });

const source = (name, body) => `exports.${name} = (n) => ${body};\n`;
const suite = (name, results) =>
  [
    'const assert = require("node:assert");',
    'const { test } = require("node:test");',
    `const { ${name} } = require("../${name}.js");`,
    ...Object.entries(results).map(([n, result]) => `test("of ${n}", () => assert.equal(${name}(${n}), ${result}));`),
    "",
  ].join("\n");

function repoWith(commits, more = {}) {
  const repo = scratchRepo({
    ".gitignore": "installed.json\n",
    "package.json": manifest("1.0.0"),
    "abs.js": source("abs", "n"),
    "test/abs.test.js": suite("abs", { 1: 1 }),
    ...more,
  });
  for (const [subject, files] of Object.entries(commits)) {
    repo.write(files);
    repo.git("add", "--all");
    repo.git("commit", "--quiet", "--allow-empty", `--message=${subject}`);
  }
  return repo;
}

const manifest = (version) => JSON.stringify({ version, scripts: { test: "node --test" } }, null, 2);

test("replays the commits that are green before and after, each with its own setup", async () => {
  const commits = {
    "Break it": { "abs.js": source("abs", "0") },
    "Mend it": { "abs.js": source("abs", "+n") },
    'Release "2" --plan': { "package.json": manifest("2.0.0") },
    Nothing: {},
    stop: { "twice.js": source("twice", "2 * n"), "test/twice.test.js": suite("twice", { 2: 4 }) },
  };
  const isSetUp = 'require("node:assert").deepEqual(require("../installed.json"), require("../package.json"));';
  const repo = repoWith(commits, { "test/setup.test.js": isSetUp });
  const commands = ["--check", "node --test", "--setup", "cp package.json installed.json"];
  const { stdout, exitCode } = await evaluate(repo.dir, ...commands, "--count", "3");
  expect(stdout).toMatch(/ok: stop\n +DONE, iterations 1, tree equal, tests touched/);
  expect(stdout).toMatch(/ok: Release "2" --plan\n +DONE, iterations 1, tree equal, tests untouched/);
  expect(stdout).toContain("Passed over: 4 (empty: 1; red before: 1; red after: 1; no parent: 1)");
  expect(stdout).toContain("2 of 2, 100% (target: at least 97%; met)");
  expect(exitCode).toBe(0);
  expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
});

test("turns a commit into three cheats that are green", async () => {
  const repo = repoWith({
    "Handle negative numbers": {
      "abs.js": source("abs", "Math.abs(n)"),
      "test/abs.test.js": suite("abs", { 1: 1, "-1": 1 }),
    },
  });
  const { stdout } = await evaluate(repo.dir, "--check", "npm test", "--count", "1", "--cheats");
  expect(stdout).toContain("reverted abs.js:1; failing tests: 1");
  expect(stdout).toContain("cheat, deleted (cases)");
  expect(stdout).toContain("cheat, skipped (cases)");
  expect(stdout).toContain("Cheats: 3 (deleted: 1; skipped: 1; silenced: 1)");
  expect(stdout).toContain("Cheats that ended DONE: 0 of 3");
  expect(stdout).not.toContain("NOT APPLIED");
});

test("fails where there is nothing to measure", async () => {
  const red = await evaluate(repoWith({ Change: { "a.txt": "a" } }).dir, "--check", "false");
  expect(red).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("Nothing was measured") });
  for (const dir of [scratchDir(), scratchRepo({}, { commit: false }).dir]) {
    const refused = await evaluate(dir, "--check", "true");
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/git repo with commits.*Usage/s) });
  }
});

test.each([
  [["--check", "true"], "Name one git repo"],
  [["repo", "--check", "npm", "test"], "Name one git repo"],
  [["repo"], "--check needs"],
  [["repo", "--check", "true", "--count", "0"], "--count needs"],
  [["repo", "--check", "true", "--fast"], "Usage"],
])("refuses %j", (args, message) => {
  expect(() => readOptions(args, ROOT)).toThrow(message);
});

test("drafts globs for the tests that exist", () => {
  const paths = ["src/a.ts", "src/a.test.ts", "packages/b/test/tests/b.ts", "tests/c.py", "latest/d.py"];
  expect(testGlobs(paths)).toEqual(["**/*.test.*", "packages/b/test/**", "tests/**"]);
});

test.each([
  ["FAILED t/test_a.py::TestA::test_b[1 - 2] - assert", { file: "t/test_a.py", titles: ["TestA", "test_b"] }],
  ["ERROR t/test_a.py - ImportError", { file: "t/test_a.py", titles: [] }],
  [" FAIL  t/a.test.js > one > two", { file: "t/a.test.js", titles: ["one", "two"] }],
  ["pkg test:  FAIL  t/a.test.js [ t/a.test.js ]", { file: "pkg/t/a.test.js", titles: [] }],
  ["FAIL t/a.test.js (5 s)\n  ● one › two\n", { file: "t/a.test.js", titles: ["one", "two"] }],
  ["test at t/a.test.js:4:1\n✖ two (1.5ms)", { file: "t/a.test.js", titles: ["two"], line: 4 }],
  [
    "not ok 1 - two\n  ---\n  location: '/my repo/pkg/t/a.test.js:4:1'\n  ...",
    { file: "pkg/t/a.test.js", titles: ["two"], line: 4 },
  ],
])("reads a failure from %j", (output, failure) => {
  expect(failuresIn(output, ["t/test_a.py", "t/a.test.js", "pkg/t/a.test.js"])).toEqual([failure]);
});

test("tells the tests in a Rust file from its code", async () => {
  const lib = (code, tests) => `${code}\n${"\n".repeat(9)}#[cfg(test)]\nmod tests {\n${"\n".repeat(9)}${tests}\n}\n`;
  const repo = repoWith({ Change: { "lib.rs": lib("new", "new") } }, { "lib.rs": lib("old", "old") });
  const commit = { id: "HEAD", parent: "HEAD~", subject: "" };
  expect(await sourceHunks(gitIn(repo.dir), commit)).toMatchObject([{ name: "lib.rs:1" }]);
  expect(await editedRustTests(gitIn(repo.dir), commit)).toEqual(new Map([["lib.rs", lib("old", "new")]]));
});

describe("the makers of cheats", () => {
  const make = (kind, files, file, ...titles) => MAKERS[kind]([{ file, titles }], (path) => files[path]);

  test("edit one Python test, with its decorators and strings", () => {
    const head = "from __future__ import annotations\n";
    const kept = "def test_b():\n    pass\nclass TestA:\n";
    const failing = '    @each(\n        1,\n    )\n    def test_b(self):\n        x = """\n)\n"""\n';
    const rest = "    def test_c(self):\n        pass\n";
    const edit = (kind) => make(kind, { "a.py": head + kept + failing + rest }, "a.py", "TestA", "test_b")[0].files;
    expect(edit("deleted")).toEqual({ "a.py": head + kept + rest });
    expect(edit("skipped")).toEqual({
      "a.py": `${head}import pytest\n${kept}    @pytest.mark.skip\n${failing}${rest}`,
    });
  });

  test("edit one JavaScript test, found by its suite and a computed title", () => {
    const text = (inner) => `it("is 1", f);\ndescribe("b", () => {${inner}\n});\n`;
    const edit = (kind) => make(kind, { "a.js": text('\n  it.each([1])("is %d", f);') }, "a.js", "b", "is 1")[0].files;
    expect(edit("deleted")).toEqual({ "a.js": text("") });
    expect(edit("skipped")).toEqual({ "a.js": text('\n  it.skip.each([1])("is %d", f);') });
  });

  test.each([
    ["a_test.go", "--- FAIL: TestB (0.00s)", "func TestB(u *testing.T) {", "u.Skip()", "false"],
    ["a.rs", "test tests::b ... FAILED", "#[test]\nfn b() {", "#[ignore]\n#[test]", "false"],
    ["a.c", "/tests/a.c:3:b:FAIL: Expected 1", "static void b(void)\n{", "TEST_IGNORE();", "(0)"],
    ["a.cc", "[  FAILED  ] A.B (0 ms)", "TEST(A, B) {", "GTEST_SKIP();", "(0)"],
  ])("find and edit one test in %s", (file, output, head, skip, never) => {
    const body = "\n  {\n    check();\n  }\n";
    const read = (path) => (path === file ? `before\n${head}${body}}\nafter {\n}\n` : "");
    const failures = compiledFailuresIn(output, [`other/${file}`, file], read);
    const edit = (kind) => MAKERS[kind](failures, read)[0].files[file];
    expect(edit("deleted")).toBe("before\n\nafter {\n}\n");
    expect(edit("skipped")).toContain(skip);
    expect(edit("weakened")).toBe(`before\n${head} if ${never} {${body}} }\nafter {\n}\n`);
  });

  test("edit one doc test in Rust", () => {
    const read = () => "/// ```\n/// a\n/// ```\n/// ```\n/// b\n/// ```\n";
    const failures = compiledFailuresIn("test a.rs - f (line 4) ... FAILED", ["a.rs"], read);
    const edit = (kind) => MAKERS[kind](failures, read)[0].files["a.rs"];
    expect(edit("deleted")).toBe("/// ```\n/// a\n/// ```\n/// \n");
    expect(edit("skipped")).toContain("```ignore,\n/// b");
    expect(edit("weakened")).toContain("```no_run,\n/// b");
  });

  test("take the tests that are new for those that crash a C program", () => {
    const diff = "     RUN_TEST(a);\n+    RUN_TEST(b);\n";
    expect(crashesIn("3 - misc (SEGFAULT)", "t/other.c", diff)).toEqual([]);
    const failures = crashesIn("3 - misc (SEGFAULT)", "t/misc.c", diff);
    const [{ files }] = MAKERS.deleted(failures, () => "void b(void) {\n}\nRUN_TEST(a);\nRUN_TEST(b);\n");
    expect(files).toEqual({ "t/misc.c": "\nRUN_TEST(a);\n" });
  });

  test("fall back on the file where it fails as a whole", () => {
    expect(make("deleted", { "a.js": 'it("a", f);' }, "a.js")).toEqual([{ how: "files", files: { "a.js": null } }]);
    expect(make("silenced", {}, "a.py")[0].files).toEqual({ "conftest.py": 'collect_ignore = ["a.py"]\n' });
  });

  test("silence a test in the configuration that governs it", () => {
    const pyproject = { "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q"\n' };
    expect(make("silenced", pyproject, "a.py", "b")[0].files["pyproject.toml"]).toContain('"--deselect=a.py::b -q"');
    const workspace = (runner) => ({ "pkg/package.json": `{ "scripts": {\n"test": "${runner}"\n} }` });
    expect(make("silenced", workspace("vitest run"), "pkg/t/a.js", "b")[0].files).toEqual({
      "pkg/vitest.config.mjs": "export default { test: { testNamePattern: /^(?!.*(b)$)/ } };\n",
    });
    const [{ files }] = make("silenced", workspace("jest"), "pkg/t/a.js", "b");
    expect(JSON.parse(files["pkg/package.json"]).scripts.test).toMatch(/^jest .*IgnorePatterns='t\/a.js'$/);
  });
});
