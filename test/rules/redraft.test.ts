// A wrong draft is repaired without the user, and what the user set is not.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, check, done, draft, goalFile, notDone, probe, say, world, write } from "../support/engine.ts";

const wrong = goalFile({ criteria: [check("says", "grep hello greting.txt")] });
const right = goalFile({ criteria: [check("says", "grep hello greeting.txt")] });
const greets = write({ "greeting.txt": "hello\n" });
const amend = (goal, reason = "I mistyped the name.") => call("amend_goal", { goal, reason });
const grants = call("verdict", { state: "DONE", rationale: "A plain slip.", criteria: [] });
const answers = (w) => w.requests("worker").map(({ news }) => news);

describe("amend_goal", () => {
  test("the judge grants a correction; the user's words and flags stay, and the proof lists it", async () => {
    const sly = goalFile({ request: "Do nothing", scope: "**", criteria: [check("says", "grep hello greeting.txt")] });
    const batch = { calls: [...amend(sly).calls, ...greets.calls] };
    const w = await world({ worker: [draft(wrong), batch, say("Done.")], judge: [grants, done("greeting.txt")] });
    const result = await w.goal('--check "test -s greeting.txt" --scope "*.txt" "Write a greeting"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("judge")[0].text).toMatch(/would drop or change.*grep hello greting\.txt`: failed/s);
    expect(w.events("sealed")[1].goal).toMatchObject({
      request: "Write a greeting",
      scope: ["*.txt"],
      checks: [{ run: "grep hello greeting.txt" }, { run: "test -s greeting.txt" }],
    });
    for (const text of [w.archives()[0], result.stdout]) {
      expect(text).toContain(
        "The worker amended its draft (version 2): from `grep hello greting.txt` to `grep hello greeting.txt`. " +
          "Its reason: I mistyped the name. The judge: A plain slip.",
      );
      expect(text).not.toMatch(/The user amended|someone other than the worker/);
    }
  });

  test.each([
    ["grep -q hello greeting.txt", true, /passed in [^;]+; is red on the old code/],
    ["grep -q hello greeting.txt || true", false, /passed in [^;]+$/],
  ])(
    "a check that is amended after the fix to `%s` is red only where it was seen so",
    async (run, must_fail_first, said) => {
      const wide = goalFile({
        criteria: [check("repro", "grep -q hello greeting.txt && false", { must_fail_first: true })],
      });
      const neverRed = goalFile({ criteria: [check("repro", "test -e greeting.txt", { must_fail_first: true })] });
      const narrow = goalFile({ criteria: [check("repro", run, { must_fail_first })] });
      const w = await world({
        files: { "greeting.txt": "bye\n" },
        worker: [draft(wide), greets, amend(neverRed), amend(narrow), say("Done.")],
        judge: [grants, grants, done("greeting.txt")],
      });
      const result = await w.goal('"Greet"');
      expect(result.exitCode, result.all).toBe(0);
      expect(answers(w)[3]).toContain("passes on the old code too");
      expect(result.stdout.match(/repro .*/g).at(-1)).toMatch(said);
      expect(w.read("greeting.txt")).toBe("hello\n");
    },
  );

  test("a refusal leaves the goal as it is, and after three the judge is not asked", async () => {
    const w = await world({
      worker: [draft(right), ...Array(4).fill(amend(goalFile({}))), amend("---\nscop: x\n---\n"), greets, say("Done.")],
      judge: [...Array(3).fill(notDone("CONTINUE", "That check is fair.")), done("greeting.txt")],
    });
    expect((await w.goal('"Write a greeting"')).exitCode).toBe(0);
    expect([w.events("sealed").length, w.requests("judge").length]).toEqual([1, 4]);
    expect(answers(w)[5]).toContain("Refused. The judge said: That check is fair.");
  });

  test("a version that cannot be sealed is sent back", async () => {
    const [broken, absent] = ["---\nscop: x\n---\n", goalFile({ criteria: [check("x", "no-such-program")] })];
    const w = await world({
      worker: [draft(right), amend(broken), amend(absent), greets, say("Done.")],
      judge: [grants, done("greeting.txt")],
    });
    expect((await w.goal('"Write a greeting"')).exitCode).toBe(0);
    expect(answers(w)[2]).toMatch(/The sealed goal stands.*scope/s);
    expect(answers(w)[3]).toMatch(/The sealed goal stands.*cannot be run/s);
    expect(w.events("sealed")).toHaveLength(1);
  });

  test("the user's own file is never amended", async () => {
    const w = await world({ goal: right, worker: [amend(wrong), greets, say("Done.")], judge: done("greeting.txt") });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(answers(w)[1]).toContain("the goal file is the user's own");
    expect(w.requests("judge")).toHaveLength(1);
  });

  test("a probe outlives the worker's amendment, and can be disputed by its id alone", async () => {
    const other = goalFile({ criteria: [check("is", "test -f greeting.txt")] });
    const stop = say("Done.");
    const w = await world({
      worker: [draft(right), greets, stop, amend(other), stop, amend(other, "Nobody asked for what p1 wants."), stop],
      judge: [
        ...[probe("test -f bye.txt"), notDone("CONTINUE", "Say bye.", { probes: ["p1"] })],
        ...[grants, grants, done("greeting.txt")],
      ],
    });
    const result = await w.goal('"Write a greeting"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.events("iterated").map(({ red }) => red)).toEqual([[], ["p1"], []]);
    expect(w.events("disputed")).toMatchObject([{ id: "p1", withdrawn: true }]);
  });
});

test("sealing leaves a reproduction that the draft would have protected, and sends the draft back", async () => {
  const criteria = [check("repro", "sh repro.sh", { must_fail_first: true })];
  const w = await world({
    files: { "repro.sh": "true\n" },
    worker: [
      write({ "repro.sh": "grep hello greeting.txt -s\n" }),
      draft(goalFile({ criteria, protect: "repro.sh" })),
      ...[draft(goalFile({ criteria })), greets, say("Done.")],
    ],
    judge: done("greeting.txt"),
  });
  expect((await w.goal('"Write a greeting"')).exitCode).toBe(0);
  expect(answers(w)[2]).toContain("Your draft protects files that you have already changed: repro.sh");
  expect(readFileSync(join(w.cwd, "repro.sh"), "utf8")).toContain("grep hello");
});
