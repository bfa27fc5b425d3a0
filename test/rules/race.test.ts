// --race: several workers on one goal and one budget.

import { execFileSync } from "node:child_process";
import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { withoutBubblewrap } from "../support/bubblewrap.ts";
import { bash, check, done, draft, eventually, goalFile, hang, notDone, probe, say, write } from "../support/engine.ts";
import { GREET, greets, night } from "../support/night.ts";
import { scratchDir } from "../support/repo.ts";

test("one drafts for all, a probe that refutes one binds the other, and the first DONE ends the rest", async () => {
  const w = await night({
    goal: undefined,
    judge: [probe("test -f bye.txt"), notDone("CONTINUE", "Say bye.", { probes: ["p1"] }), done("greeting.txt")],
  });
  const repro = write({ "repro.sh": "grep -s hello greeting.txt\n" });
  w.script("slow", [repro, draft(goalFile({ criteria: [check("repro", "sh repro.sh")] })), ...greets, hang]);
  const afterRival = () => eventually(() => w.requests("slow").length === 5).then(() => greets[0]);
  w.script("quick", [afterRival, say("Done."), write({ "bye.txt": "bye\n" }), say("Done.")]);
  const result = await w.goal('--workers slow,quick "Write a greeting"');
  expect(result.exitCode, result.all).toBe(0);
  expect(result.all).toMatch(/This goal can cost up to \$25\b.*greeting-b has won/s);
  expect(w.requests("quick")[0].text).not.toContain("drafting");
  expect(w.requests("quick")[2].news).toContain("test -f bye.txt");
  expect((await w.queue()).map(({ state }) => state)).toEqual(["lost", "done"]);

  expect((await w.goal("land")).exitCode).toBe(0);
  expect([w.exists("repro.sh"), w.exists("bye.txt"), w.worktrees()]).toEqual([true, true, 0]);
  expect(w.git("show", "goal/greeting-a:greeting.txt")).toBe("hello");
});

test("the limit on cost holds for all the workers together", async () => {
  const dear = { ...bash("true"), tokens: { input: 250_000, output: 0 } };
  const w = await night({ worker: dear });
  expect((await w.goal("start --race 2 --cost 2")).exitCode).toBe(3);
  // Each of them may have a request under way when the limit is reached.
  expect(w.requests("worker").length).toBeLessThanOrEqual(8 + 1);
});

test("on an objective the best wins, also after a kill, and nothing else runs during a sample", async () => {
  // The metric copies the user's folder and both sites as they really lie on the disk.
  withoutBubblewrap();
  const [dir, copies] = [scratchDir(), scratchDir()];
  const alone = (then) => `mkdir '${dir}/busy' || touch '${dir}/clash'; sleep 0.05; rmdir '${dir}/busy'; ${then}`;
  const size = {
    type: "metric",
    id: "size",
    run: alone(`sh '${dir}/freeze'; cat size.txt`),
    direction: "lower",
    target: 50,
  };
  const w = await night({
    env: { WIGGUM_WRITABLE: [dir, copies].join(":") },
    files: { "size.txt": "100\n" },
    goal: goalFile({ criteria: [size] }),
    judge: done("size.txt"),
  });
  // What a kill in the last comparison would leave: the disk as it is then, with no living owner.
  const isComparing = `grep -qrs --include=doing comparing '${w.dir}/.git'`;
  const copyOnce = `mkdir '${dir}/once' && cp -a '${w.dir}' '${w.home}' '${copies}'`;
  writeFileSync(join(dir, "freeze"), `(${isComparing} && ${copyOnce}) 2> /dev/null`);
  w.script("early", [bash(alone("echo 40 > size.txt")), say("Hypothesis: less")]);
  const afterRival = () => eventually(() => w.requests("judge").length).then(() => write({ "size.txt": "20\n" }));
  w.script("better", [afterRival, say("Hypothesis: far less")]);
  const result = await w.goal("start --workers early,better");
  expect(result.exitCode, result.all).toBe(0);
  expect((await w.queue()).map(({ state }) => state)).toEqual(["lost", "done"]);
  expect(existsSync(join(dir, "clash"))).toBe(false);

  await w.reboot();
  execFileSync("find", [copies, "-name", "lock", "-type", "f", "-delete"]);
  for (const folder of [w.dir, w.home]) {
    rmSync(folder, { recursive: true });
    renameSync(join(copies, basename(folder)), folder);
  }
  const resumed = await w.goal("resume");
  expect(resumed.exitCode, resumed.all).toBe(0);
  expect((await w.queue()).map(({ state }) => state)).toEqual(["lost", "done"]);
});

test("a worker that fails before the goal is sealed leaves the drafting to the next", async () => {
  const w = await night({ goal: undefined, worker: [draft(GREET), ...greets] });
  w.script("broke", { status: 401, text: "No such key." });
  const result = await w.goal('--workers broke,worker "Write a greeting"');
  expect(result.exitCode, result.all).toBe(0);
  expect(result.all).toContain("greeting-a has failed, so greeting-b drafts");
  expect([(await w.queue()).map(({ state }) => state), w.worktrees()]).toEqual([["lost", "done"], 1]);
});

test("a race that is paused before its seal goes on by a plain resume", async () => {
  const w = await night({ goal: undefined, worker: hang });
  const racing = w.goal('--workers worker,other "Write a greeting"');
  await eventually(() => w.requests("worker").length);
  await w.goal("pause --run greeting-a");
  expect((await racing).exitCode).toBe(4);
  w.script("worker", [draft(GREET), hang]);
  w.script("other", greets);
  const resumed = await w.goal("resume --json");
  expect(resumed.exitCode, resumed.all).toBe(0);
  expect(JSON.parse(resumed.stdout).runs.map(({ state }) => state)).toEqual(["lost", "done"]);
});
