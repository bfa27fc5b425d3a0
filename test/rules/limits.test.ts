// Runs that must end by themselves, and provider trouble that must not end them.

import { existsSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { chooseRecordsDir } from "../../extensions/goal-guard/paths.ts";
import { bash, check, done, goalFile, notDone, say, world, write } from "../support/engine.ts";
import { scratchDir } from "../support/repo.ts";

const GOAL = "Make greeting.txt say hello.\n";
const works = [write({ "greeting.txt": "hello\n" }), say("Done.")];

/** A new tree at every stop. */
function busy() {
  let tries = 0;
  return ({ messages }) => (messages.at(-1).role === "tool" ? say("Done?") : write({ "try.txt": `${++tries}\n` }));
}

describe("limits", () => {
  test("a worker that only ever replies blankly is asked twice for a draft, and then stalls with one judge call", async () => {
    const w = await world({ worker: say(""), judge: notDone("CONTINUE", "Write it.") });
    const result = await w.goal('"Write a greeting"');
    expect(result.exitCode, result.all).toBe(3);
    expect(w.requests("worker")[1].news).toContain("You stopped without a valid draft");
    expect(w.events("sealed")).toMatchObject([{ by: "request", goal: { request: "Write a greeting" } }]);
    expect(w.requests("worker")).toHaveLength(4);
    expect(w.requests("worker")[3].news).toContain("wait for it inside your turn");
    expect(w.requests("judge")).toHaveLength(1);
    expect(w.escalation()).toContain("Stalled");
  });

  test("flipping between two trees is a stall, whatever the checks leave lying about", async () => {
    let flips = 0;
    const w = await world({
      goal: goalFile({ criteria: [check("log", "date +%N > last.log")], scope: "flip.txt" }),
      worker: ({ messages }) =>
        messages.at(-1).role === "tool" ? say("Done.") : bash(`echo ${flips++ % 2} > flip.txt; date +%N > last.log`),
      judge: notDone("CONTINUE", "No."),
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(w.events("iterated")).toHaveLength(5);
    expect(w.requests("judge").at(-1).text).toMatch(/Checks or servers wrote these files.*last\.log/);
  });

  test("the judge's spend counts too", async () => {
    const w = await world({
      goal: goalFile({ limits: { cost: 1 } }),
      worker: busy(),
      judge: { ...notDone("CONTINUE", "More."), tokens: { input: 100, output: 120_000 } },
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(w.requests("judge")).toHaveLength(2);
  });

  test("no repair round follows a reply that reaches the limit, and a check by hand has an allowance of its own", async () => {
    const unsound = (request) => ({ ...done("nowhere.txt")(request), tokens: { input: 0, output: 120_000 } });
    const w = await world({ goal: goalFile({ limits: { cost: 0.5 } }), worker: busy(), judge: unsound });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(3);
    expect(w.requests("judge")).toHaveLength(1);
    w.script("judge", [done("nowhere.txt"), done("try.txt")]);
    expect((await w.goal("check")).exitCode).toBe(0);
  });

  test("a search with no target leaves the judge a tenth of the cost limit", async () => {
    const size = { type: "metric", id: "size", run: "wc -c < app.txt", direction: "lower" };
    const w = await world({
      files: { "app.txt": "x".repeat(100) },
      goal: goalFile({ criteria: [size], limits: { cost: 10 } }),
      worker: [write({ "app.txt": "x" }), say("Smaller."), { ...bash("true"), tokens: { input: 500_000, output: 0 } }],
      judge: [done("nowhere.txt"), done("app.txt")],
    });
    const { exitCode, all } = await w.goal("start");
    expect(exitCode, all).toBe(0);
    expect(w.requests("worker")).toHaveLength(2 + 18);
  });

  test("each iteration adds only a short directive to the worker's context, however long the run", async () => {
    const w = await world({
      goal: goalFile({ criteria: [check("red", "seq 5; false")], limits: { iterations: 12 } }),
      worker: busy(),
      judge: notDone("CONTINUE", "More."),
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    const directives = w
      .requests("worker")
      .at(-1)
      .messages.filter(({ role }) => role === "user")
      .slice(1);
    expect(directives).toHaveLength(11);
    expect(Math.max(...directives.map(({ text }) => text.length))).toBeLessThan(350);
  });

  test("a ledger that is torn twice resumes twice, with nothing but git on PATH", async () => {
    const bin = scratchDir();
    symlinkSync(execaSync("sh", ["-c", "command -v git"]).stdout, join(bin, "git"));
    const w = await world({
      goal: GOAL,
      env: { PATH: bin },
      worker: [{ status: 401 }, { status: 401 }, ...works],
      judge: done("greeting.txt"),
    });
    for (const command of ["start", "resume"]) {
      expect((await w.goal(command)).exitCode).toBe(1);
      truncateSync(w.ledgerFile(), statSync(w.ledgerFile()).size - 20);
    }
    const result = await w.goal("resume");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.events("resumed")).toHaveLength(2);
  });

  test("a pending check is polled at no cost in iterations", async () => {
    const w = await world({
      files: { ".gitignore": "polls\n" },
      goal: goalFile({
        criteria: [check("ci", "echo >> polls; test $(wc -l < polls) -ge 3 || exit 8", { pending_exit_codes: [8] })],
      }),
      worker: works,
      judge: done("ci"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(result.stderr).toContain("ci is pending");
    expect(w.events("iterated")).toHaveLength(1);
  });

  test("a .wiggum/ that takes no more ends the run with a clear message", async () => {
    const w = await world({
      goal: GOAL,
      env: { WIGGUM_DISABLE: "protect,dangerous,fence" },
      worker: [bash("for f in .wiggum/runs/*/ledger.jsonl; do rm $f; mkdir $f; done"), say("Done.")],
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(1);
    expect(result.stderr).toMatch(/could not be written: EISDIR.*Free some disk space/);
    expect(w.requests("worker")).toHaveLength(1);
    expect(existsSync(join(chooseRecordsDir(w.cwd), "lock"))).toBe(false);
  });
});
