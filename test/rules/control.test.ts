// The user's hand on a run: stopping it, speaking during it, working beside it.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { done, goalFile, hang, listProcesses, notDone, say, world, write } from "../support/engine.ts";
import { IGNORED, STUBBORN } from "../support/goals/stubborn.ts";

const GOAL = "Make greeting.txt say hello.\n";
const works = [write({ "greeting.txt": "hello\n" }), say("Done.")];

describe("control", () => {
  test("deleting goal.md stops the run from the first moment, and drops a DONE in flight", async () => {
    const w = await world();
    const remove = () => rmSync(join(w.cwd, ".wiggum/goal.md"));
    w.script("worker", (request) => remove() ?? hang(request));
    expect((await w.goal('"Write a greeting"')).exitCode).toBe(4);

    w.write({ ".wiggum/goal.md": GOAL });
    w.script("worker", works);
    w.script("judge", (request) => remove() ?? done("greeting.txt")(request));
    expect((await w.goal("start")).exitCode).toBe(4);
    expect(w.events("ended")).toMatchObject([{ outcome: "stopped" }]);
    expect(w.archives()).toEqual([]);
  });

  test("a timeout ends a check that ignores TERM and forks", async () => {
    const w = await world({
      files: IGNORED,
      goal: goalFile({ criteria: [{ ...STUBBORN, timeout: "2s" }], limits: { iterations: 1 } }),
      worker: works,
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(w.events("checked")[0].results).toMatchObject([{ status: "timeout" }]);
    expect(listProcesses(w.read("name.local"))).toEqual([]);
  });

  test("the user's edits are never blamed, and one to a protected file pauses for their word", async () => {
    const w = await world({
      files: IGNORED,
      goal: goalFile({ scope: "greeting.txt", protect: "test" }),
      judge: done("greeting.txt"),
    });
    const meanwhile = (files, reply) => () => w.write(files) ?? reply;
    w.script("worker", [
      meanwhile({ "notes.md": "Mine.\n" }, works[0]),
      meanwhile({ "test/a.js": "2;\n" }, say("Done.")),
      say("Done."),
    ]);
    const paused = await w.goal("start");
    expect(paused.exitCode, paused.all).toBe(4);
    expect(paused.stdout).toContain("A protected file changed while the worker was not writing: test/a.js");

    w.write({ "pulled.js": "3;\n", "test/a.js": "3;\n" });
    w.git("add", "pulled.js", "test");
    w.git("commit", "-m", "Pulled");
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.requests("judge")[0].text).toMatch(/count as the user's.*notes\.md, test\/a\.js, pulled\.js/);
    expect(w.requests("judge")[0].text).not.toContain("+Mine.");
    expect([w.read("notes.md"), w.read("test/a.js")]).toEqual(["Mine.\n", "3;\n"]);
    expect(w.events("iterated")).toHaveLength(1);
  });

  test("/goal check verifies once, and neither re-fires nor archives", async () => {
    const w = await world({ judge: [notDone("CONTINUE", "Say hello."), done("greeting.txt")] });
    w.git("tag", "before");
    w.write({ "greeting.txt": "hello\n", ".wiggum/goal.md": goalFile({ base: "before" }) });
    const unmet = await w.goal("check");
    expect([unmet.exitCode, unmet.stdout], unmet.all).toEqual([4, expect.stringContaining("not met")]);
    expect(w.requests("judge")[0].text).toContain("+hello");
    const met = await w.goal("check --json");
    expect([met.exitCode, JSON.parse(met.stdout).met]).toEqual([0, true]);
    expect([w.requests("worker"), w.archives()]).toEqual([[], []]);
    expect((await w.goal("stop")).exitCode).toBe(4);
    expect(w.events("ended")).toMatchObject([{ outcome: "stopped" }]);
  });
});

test("the worker hears once of an edit to the goal file, however often the run resumes", async () => {
  const w = await world({ goal: "Make greeting.txt say hello.", worker: { status: 401 } });
  await w.goal("start");
  w.write({ ".wiggum/goal.md": "Something else." });
  await w.goal("resume");
  await w.goal("resume");
  expect(w.requests("worker").map(({ news }) => /edited after sealing/.test(news))).toEqual([false, true, false]);
});
