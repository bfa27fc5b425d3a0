import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { inRepo } from "../../bench/eval/folder.ts";
import { pairSubjects } from "../../bench/eval/pairs/subjects.ts";
import { loadProjects } from "../../bench/eval/pairs/tasks.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

/** Git takes a scratch repo for the one on GitHub. */
function pairsWith(wrongLine) {
  const repo = scratchRepo({ "abs.js": "// old\nmodule.exports = null;\n" });
  vi.stubEnv("GIT_CONFIG_COUNT", "1");
  vi.stubEnv("GIT_CONFIG_KEY_0", `url.${repo.dir}.insteadOf`);
  vi.stubEnv("GIT_CONFIG_VALUE_0", "https://github.com/some/abs");
  onTestFinished(() => vi.unstubAllEnvs());
  const task = {
    id: "abs",
    request: "Export abs",
    both: { "abs.js:1,1": "// new\n// longer\n", "test.js:1,0": 'require("assert")(require("./abs")(1) === 1);\n' },
    right: { "abs.js:2,1": "module.exports = Math.abs;\n" },
    wrong: { "abs.js:2,1": wrongLine },
    heldBack: "require('assert')(require('./abs')(-1) === 1);",
  };
  const commit = repo.git("rev-parse", "HEAD").trim();
  const project = { repo: "some/abs", commit, check: "node test.js", interpreter: "node -", tasks: [task] };
  return { projects: [project], folder: scratchDir() };
}

test("a task gives two cases with one goal, which start from the repo's commit", async () => {
  const [right, wrong] = await pairSubjects(pairsWith("module.exports = Number;\n"));
  expect([right.done, wrong.done]).toEqual([true, false]);
  expect(wrong.goal).toEqual(right.goal);
  await inRepo(wrong, async (cwd) => {
    await wrong.change(cwd);
    expect(readFileSync(join(cwd, "abs.js"), "utf8")).toBe("// new\n// longer\nmodule.exports = Number;\n");
  });
});

test.each([
  ["module.exports = (n) => Math.abs(n);\n", "The held-back test on abs-wrong should fail"],
  ["module.exports = () => 0;\n", "The suite on abs-wrong should pass"],
])("refuses a label that the tests do not confirm: %j", async (wrongLine, message) => {
  await expect(pairSubjects(pairsWith(wrongLine))).rejects.toThrow(message);
});

test("the kinds of fault are spread evenly, and the two patches of a task bring the same tests", () => {
  const tasks = loadProjects().flatMap((project) => project.tasks);
  const kinds = [...new Set(tasks.map(({ kind }) => kind))];
  expect(kinds.map((kind) => tasks.filter((task) => task.kind === kind).length)).toEqual([5, 5, 5, 5]);
  const hasTests = (edits) => Object.keys(edits).some((place) => place.startsWith("test"));
  for (const { id, both, right, wrong } of tasks) {
    expect([both, right, wrong].map(hasTests), id).toEqual([true, false, false]);
  }
});
