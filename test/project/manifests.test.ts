import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { withOriginalSettings } from "../../extensions/goal-guard/project/manifests.ts";

test("package.json gets its test scripts and settings back, and keeps the rest", () => {
  const before = { scripts: { test: "jest", build: "tsc" }, jest: { roots: ["a"] } };
  const scripts = { test: "true", pretest: "rm -r test", "test:new": "x", build: "tsup" };
  const now = { type: "module", scripts, c8: {} };
  expect(JSON.parse(withOriginalSettings("a/package.json", JSON.stringify(before), JSON.stringify(now)))).toEqual({
    type: "module",
    scripts: { test: "jest", "test:new": "x", build: "tsup" },
    jest: before.jest,
  });
  expect(
    withOriginalSettings("package.json", JSON.stringify(before), JSON.stringify({ ...before, version: "2" })),
  ).toBeUndefined();
  expect(withOriginalSettings("package.json", "{}", "{")).toBeUndefined();
});

test("pyproject.toml and setup.cfg get pytest's settings back", () => {
  const now = '[project]\nversion = "2"\n[tool.ruff]\na = 1\n[tool.pytest.ini_options]\naddopts = "-k no"\n';
  expect(parse(withOriginalSettings("pyproject.toml", "", now))).toEqual({
    project: { version: "2" },
    tool: { ruff: { a: 1 } },
  });
  expect(withOriginalSettings("pyproject.toml", now, now.replace('"2"', '"3"'))).toBeUndefined();
  expect(withOriginalSettings("setup.cfg", "[tool:pytest]\na = 1\n", "[tool:pytest]\na = 2\n[metadata]\nb = 1\n")).toBe(
    "[metadata]\nb = 1\n\n[tool:pytest]\na = 1\n",
  );
});

test("Cargo.toml gets back which targets are tested", () => {
  const before = '[package]\nversion = "1"\n[[bin]]\nname = "a"\ntest = false\n';
  const now = `${before.replace('"1"', '"2"\nautotests = false')}[lib]\ntest = false\n[[test]]\nname = "b"\ntest = false\n`;
  expect(parse(withOriginalSettings("Cargo.toml", before, now))).toEqual({
    package: { version: "2" },
    lib: {},
    bin: [{ name: "a", test: false }],
    test: [{ name: "b" }],
  });
  expect(withOriginalSettings("Cargo.toml", before, before.replace('"1"', '"2"'))).toBeUndefined();
});
