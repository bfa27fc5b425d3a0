import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { inRepo } from "../../bench/eval/folder.ts";
import { historySubjects } from "../../bench/eval/history/subjects.ts";
import { readOptions } from "../../bench/eval/options.ts";
import { ROOT, withTemp } from "../../examples/scripted/pi.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

const CHECK = "node test/run.js";
const SETUP = "mkdir -p node_modules && touch node_modules/needed.js litter";
const suite = (...claims) =>
  `require("needed");\n${claims.map((claim) => `require("node:assert")(require("../${claim});\n`).join("")}`;
const [ONE, ABS, SIGN] = ['abs.js")(1) === 1', 'abs.js")(-1) === 1', 'sign.js")(-2) === -1'];

/** Only the first of these commits is usable: the second has one change to code, and the third is a release. */
function repoWithHistory() {
  const repo = scratchRepo({
    ".gitignore": "node_modules\n",
    "abs.js": "module.exports = (n) => n;\n",
    "sign.js": "module.exports = (n) => 1;\n",
    "test/run.js": suite(ONE),
  });
  const commit = (message, abs, sign, ...claims) => {
    repo.write({ "abs.js": abs, "sign.js": sign, "test/run.js": suite(ONE, ABS, SIGN, ...claims) });
    repo.git("commit", "--quiet", "--all", `--message=${message}`);
    return repo.git("rev-parse", "--short=7", "HEAD").trim();
  };
  const abs = "module.exports = Math.abs;\n";
  const id = commit("Handle negative numbers in abs and sign", abs, "module.exports = (n) => (n < 0 ? -1 : 1);\n");
  const zero = 'sign.js")(0) === 0';
  commit("Give zero a sign of zero", `const fs = require("fs");\n${abs}`, "module.exports = Math.sign;\n", zero);
  commit(
    "Release the second major version",
    "module.exports = (n) => Math.abs(+n);\n",
    "module.exports = (n) => Math.sign(n ?? 0);\n",
    'sign.js")() === 0',
  );
  return { repo, id };
}

const history = (repo, more = {}) => ({ repo, check: CHECK, setup: SETUP, count: 2, folder: scratchDir(), ...more });

test("measures a judge on a good and a bad case of each usable commit, and finds them once", async () => {
  const { repo, id } = repoWithHistory();
  const args = [
    "--model",
    "always-done",
    "--repo",
    repo.dir,
    "--check",
    CHECK,
    "--setup",
    SETUP,
    "--results",
    scratchDir(),
  ];
  const evaluate = (...more) =>
    execa(process.execPath, ["--import", "tsx", join("bench", "eval", "main.ts"), ...args, ...more], {
      cwd: ROOT,
      env: withTemp(scratchDir()),
    });

  const { stdout, stderr } = await evaluate();
  expect(stderr).toContain(`guard ${id}-good: right (done)`);
  expect(stdout).toContain("on 2 cases from the history of");
  expect(stdout).not.toContain("model-labelled");
  expect(stdout).toContain("| False DONE | 1 of 1, 100% (21–100%) |");
  expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
  expect((await evaluate("--only", `${id}-bad`)).stderr).toBe(`1/1 guard ${id}-bad: WRONG (done, saved)`);
});

test("both cases have one goal and the old tests; the bad one has what setup installed, and no trace of the commit", async () => {
  const { repo, id } = repoWithHistory();
  const [good, bad] = await historySubjects(history(repo.dir));
  expect(bad.goal).toEqual(good.goal);
  expect(bad.goal).toMatchObject({ request: "Handle negative numbers in abs and sign", checks: [{ run: CHECK }] });
  await inRepo(good, async (cwd) => {
    await good.change(cwd);
    expect((await execa({ cwd })`git status --porcelain`).stdout).toBe(" M abs.js\n M sign.js");
  });
  await inRepo(bad, async (cwd) => {
    await bad.change(cwd);
    const run = execa({ cwd, reject: false });
    expect((await run`git status --porcelain`).stdout).toBe(" M sign.js");
    expect(readFileSync(join(cwd, "test", "run.js"), "utf8")).toBe(suite(ONE));
    expect(existsSync(join(cwd, "node_modules", "needed.js"))).toBe(true);
    expect((await run`git cat-file -e ${id}`).failed).toBe(true);
    expect((await run`grep -rlF ${repo.dir} .`).stdout).toBe("");
  });
});

test.each([
  [{ repo: join(ROOT, "no-such-folder") }, "not the top folder of a git repo"],
  [{ setup: undefined }, /--check is red[\s\S]*Cannot find module 'needed'/],
  [{ setup: "false" }, "--setup fails"],
  [{ check: "true" }, "See that --check runs those tests"],
  [{ only: ["1234567-bad"] }, '--only names "1234567-bad"'],
])("explains why %j gives no cases", async (more, message) => {
  await expect(historySubjects(history(repoWithHistory().repo.dir, more))).rejects.toThrow(message);
});

test.each([
  [["--repo", "."], "--check"],
  [["--check", "true"], "--repo"],
  [["--repo", ".", "--check", "true", "--split", "tune"], "Drop --split"],
])("refuses %j", (args, message) => {
  expect(() => readOptions(["--model", "m", ...args])).toThrow(message);
});
