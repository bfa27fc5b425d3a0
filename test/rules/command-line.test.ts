// Command lines as people bring them from other loops.

import { expect, test } from "vitest";
import { done, goalFile, notDone, say, world, write } from "../support/engine.ts";

const works = [write({ ".wiggum/goal.md": goalFile({}) }), write({ "greeting.txt": "hello\n" }), say("Done.")];

test("a limit that ends the text is obeyed, and lines that try to steer the halted run leave it as it is", async () => {
  const w = await world({ worker: works, judge: notDone("CONTINUE", "More.") });
  const result = await w.goal("add a greeting --max-iterations 1");
  expect([result.exitCode, w.escalation()]).toEqual([3, expect.stringContaining("iteration limit of 1")]);

  const [status, requests] = [(await w.goal("show --json")).stdout, w.server.requests.length];
  expect(JSON.parse(status)).toMatchObject({ state: "limit", goal: "add a greeting" });
  for (const line of ["edit say goodbye too", "update the goal to say goodbye", "budget 500000", "resume in French"]) {
    expect(await w.goal(line), line).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/\/goal (amend|edit|resume --answer)/),
    });
  }
  expect([(await w.goal("show --json")).stdout, w.server.requests.length]).toEqual([status, requests]);
});

test("a scope in words goes to the judge, and iterations may be unlimited", async () => {
  const w = await world({ worker: works, judge: done("greeting.txt", "hello") });
  const result = await w.goal("Goal: greet\nScope: just the greeting, and leave the docs alone\nIterations: unlimited");
  expect(result.exitCode, result.all).toBe(0);
  expect(w.requests("judge")[0].text).toContain("just the greeting, and leave the docs alone");
  expect(JSON.parse((await w.goal("status --json")).stdout).limits.iterations).toEqual({ used: 1 });
});

test("another loop's task file runs: the judge reads it once and whole, and its non-goals make no check", async () => {
  const w = await world({ worker: works.slice(1), judge: done("greeting.txt", "hello") });
  const plan = "# Greet\n\n## Tasks\n- Say hello\n- `sh ok.sh` passes\n\n## Non-goals\n- `sh red.sh` passes\n";
  w.write({ "ok.sh": "true\n", "red.sh": "false\n", "TASK.md": `---\nmax_iterations: 12\n---\n${plan}` });
  const result = await w.goal("start TASK.md --max-cost 3");
  expect(result.exitCode, result.all).toBe(0);
  expect(w.events("sealed")).toMatchObject([{ goal: { checks: [{ run: "sh ok.sh" }], limits: { cost: 3 } } }]);
  const [{ text }] = w.requests("judge");
  expect(text.split("## Non-goals")).toHaveLength(2);
  expect(text).toContain("are not things to achieve");
});
