// A hidden check gates DONE, and nothing of it reaches the worker or the project's folder.

import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { runHidden } from "../../extensions/goal-guard/verify/hidden.ts";
import { keepHidden } from "../../extensions/goal-guard/verify/hidden-store.ts";
import { bash, done, draft, notDone, say, world, write } from "../support/engine.ts";
import { CLAMP, half, otherHalf, whole } from "../support/goals/clamp.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";

const stop = say("Done.");
const LINE = 'require("node:assert").equal(require("../clamp.js")(4711, 0, 9), 9, "zebra is out of bounds");';

function hiddenFolder() {
  const dir = scratchDir();
  writeFiles(dir, { "test/zebra.js": `${LINE}\n`, "zebra.sh": "#!/bin/sh\nnode test/zebra.js\n" });
  chmodSync(join(dir, "zebra.sh"), 0o755);
  return { dir, flags: `--hidden "${dir}" --hidden-check ./zebra.sh` };
}

const keptIn = (w) => join(w.env.PI_CODING_AGENT_DIR, "goal-hidden");

test("it must pass for DONE, and the worker hears only the judge's own words", async () => {
  const { dir, flags } = hiddenFolder();
  const temp = scratchDir();
  const w = await world({
    files: CLAMP.files,
    env: { TMPDIR: temp },
    worker: [draft(CLAMP.goal), half, stop, bash(`grep -rl zebra . "${temp}"; echo searched`), whole, stop],
    judge: [notDone("CONTINUE", `Large values get through. See test/zebra.js: ${LINE}`), done("hidden")],
  });
  const result = await w.goal(`${flags} "Make clamp keep a value within both bounds."`);
  expect(result.exitCode, result.all).toBe(0);
  expect(w.requests("judge")[0].text).toMatch(/\[hidden\] check `.\/zebra.sh`: failed[\s\S]*zebra is out of bounds/);
  expect(w.requests("judge")[1].text).not.toContain("zebra");
  const heard = w.requests("worker").at(-1).text;
  expect(heard).toMatch(/hidden check fails[\s\S]*Large values get through. See \[hidden\]: \[hidden\]/);
  expect(w.requests("worker")[4].news).toBe("searched");
  expect(heard + result.all).not.toMatch(/zebra|4711/);
  const search = await execa("grep", ["-rl", "-e", "zebra", "-e", dir, w.cwd], { reject: false });
  expect(search.stdout).toBe("");
  expect(result.stdout).toContain("✓ hidden  your hidden check: passed");
  expect(readdirSync(keptIn(w))).toEqual([]);
});

test("a judge that says DONE cannot overrule it", async () => {
  const w = await world({ ...CLAMP, worker: [half, stop], judge: done("clamp.js") });
  expect((await w.goal(`start ${hiddenFolder().flags}`)).exitCode).toBe(3);
  expect(w.archives()).toEqual([]);
});

test("it outlasts its folder and a halt; with the run's own copy gone, there is no DONE", async () => {
  const { dir, flags } = hiddenFolder();
  const giveUp = [write({ ".wiggum/.escalate": "Tired." }), stop];
  const w = await world({
    ...CLAMP,
    worker: [...giveUp, otherHalf, stop, ...giveUp, whole, stop],
    judge: [notDone("CONTINUE", "Mind the upper bound."), done("clamp.js")],
  });
  expect((await w.goal(`start ${flags}`)).exitCode).toBe(2);
  rmSync(dir, { recursive: true });
  expect((await w.goal("resume")).exitCode).toBe(2);
  expect(w.events("hidden_checked")).toMatchObject([{ passed: false }]);
  rmSync(keptIn(w), { recursive: true });
  const result = await w.goal("resume");
  expect(result.exitCode).toBe(1);
  expect(result.all).toContain("The run's copy of the hidden check is gone");
});

test("bad flags are refused before anything is started", async () => {
  const w = await world(CLAMP);
  const crowded = scratchDir();
  writeFiles(crowded, { "big.bin": "x".repeat(17 * 2 ** 20) });
  for (const [flags, words] of [
    [`--hidden "${crowded}"`, "needs both flags"],
    ["--hidden-check true", "needs both flags"],
    ["--hidden nowhere --hidden-check true", "nowhere, which is no folder"],
    ["--hidden test --hidden-check true", "where the worker can read it"],
    ["--hidden .. --hidden-check true", "where the worker can read it"],
    [`--hidden "${crowded}" --hidden-check true`, "over 2000 files or 16 MB"],
  ]) {
    for (const input of [`start ${flags}`, `${flags} "Fix clamp."`]) {
      expect(await w.goal(input)).toMatchObject({ exitCode: 1, all: expect.stringContaining(words) });
    }
  }
  expect((await w.goal("start --hidden ../h --hidden-check sh all of it")).all).toContain("The worker would read");
  expect([w.runs(), existsSync(keptIn(w)), w.read(".wiggum/goal.md")]).toEqual([[], false, CLAMP.goal]);
});

test("its files leave the private site also when the user's message interrupts it", async () => {
  const agentDir = scratchDir();
  const project = scratchDir();
  const hidden = keepHidden(agentDir, { cwd: project, root: project }, { dir: hiddenFolder().dir, command: "true" });
  let laid = {};
  const privateSite = {
    async prepare(_, changes) {
      laid = changes?.files ?? {};
    },
    async close() {
      laid = {};
    },
    run: () => Promise.reject(new Error(`Interrupted with ${Object.keys(laid).length} files`)),
  };
  const state = { goal: parseGoal(CLAMP.goal), started: { hidden }, trees: {} };
  await expect(runHidden({ state, agentDir, privateSite, observer: { enter() {} } })).rejects.toThrow("with 2 files");
  expect(laid).toEqual({});
});
