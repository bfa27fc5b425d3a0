import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extractWords, parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { readNamedFiles } from "../../extensions/goal-guard/goal/request/named-files.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";

function project(files) {
  const home = scratchDir();
  writeFiles(home, Object.fromEntries(Object.entries(files).map(([path, text]) => [join("app", path), text])));
  return join(home, "app");
}

const NAMES = [
  "api.yaml",
  "spec.md",
  "docs/spec.md",
  "@types/a.d.ts",
  "app/(shop)/[id]/page.md",
  "my spec.md",
  "docs/Q&A,#2=it's.md",
  "仕様.md",
];

test.each([
  ["Follow api.yaml.", ["api.yaml"]],
  ["Follow @api.yaml, and ./api.yaml:12", ["api.yaml"]],
  ["See @types/a.d.ts", ["@types/a.d.ts"]],
  ["See @@types/a.d.ts", ["@types/a.d.ts"]],
  ["Do it (as in app/(shop)/[id]/page.md).", ["app/(shop)/[id]/page.md"]],
  ["Read [the spec](docs/spec.md)", ["docs/spec.md"]],
  ["See docs/Q&A,#2=it's.md, please", ["docs/Q&A,#2=it's.md"]],
  ["See @docs/Q&A,#2=it's.md", ["docs/Q&A,#2=it's.md"]],
  ["Read docs\\spec.md", ["docs/spec.md"]],
  ['Read @"my spec.md"', ["my spec.md"]],
  ["Don't break api.yaml, it's public", ["api.yaml"]],
  ["请按照docs/spec.md实现 仕様.md", ["docs/spec.md", "仕様.md"]],
  ["Compare api.yaml with spec.md", ["spec.md", "api.yaml"]],
  ["Tidy docs, old/spec.md and https://example.com/spec.md", []],
])("%s", (words, paths) => {
  const cwd = project(Object.fromEntries(NAMES.map((name) => [name, `in ${name}`])));
  expect(readNamedFiles(words, cwd)).toEqual(paths.map((path) => ({ path, text: `in ${path}` })));
});

test("secrets, tools' settings and binary files stay out", () => {
  const names = [".env", "keys/id_rsa", ".npmrc", ".git/config", "../.config/tool/login.json", ".wiggum/goal.md"];
  const cwd = project({ ...Object.fromEntries(names.map((name) => [name, "hush"])), "logo.png": "PNG\0" });
  symlinkSync(".env", join(cwd, "notes.txt"));
  expect(readNamedFiles(`${names.join(" ")} @.env keys\\id_rsa @notes.txt logo.png`, cwd)).toEqual([]);
  expect(readNamedFiles("@.npmrc", cwd)).toEqual([{ path: ".npmrc", text: "hush" }]);
});

test("source files take neither the place nor the room of a document", () => {
  const sources = Array.from({ length: 9 }, (_, at) => `f${at}.js`);
  const cwd = project({ ...Object.fromEntries(sources.map((name) => [name, "x"])), "plan.md": "p".repeat(50_000) });
  const files = readNamedFiles(`${sources.join(" ")} plan.md`, cwd);
  expect(files.map(({ text }) => text.length)).toEqual([50_000, 1, 1, 1, 1, 1, 1, 1]);
});

test("a goal file's words name files, and its commands and globs do not", () => {
  const cwd = project({ "a.sql": "", "b.sql": "", "c.sql": "", "ci.sh": "", "bench.js": "" });
  const header = "request: Follow a.sql\nspec: b.sql\ncriteria: [{ type: check, run: sh ci.sh }]\nprotect: bench.js";
  const goal = parseGoal(`---\n${header}\n---\nSee c.sql\n`);
  const paths = readNamedFiles(extractWords(goal), cwd).map(({ path }) => path);
  expect(paths.sort()).toEqual(["a.sql", "b.sql", "c.sql"]);
});
