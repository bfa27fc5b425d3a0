import { expect, test } from "vitest";
import { crashOneGoal } from "../../bench/soak/crashes.ts";
import { onStage } from "../../bench/soak/stage.ts";
import { seededRandom } from "../../bench/stats/machine.ts";
import { bash, besideExtension, done, onEachLine, say, write } from "../support/world.ts";

const GOAL = "Make greeting.txt say hello.\n";

onEachLine("kill -9", (world, line) => {
  test("in a tool call, a swap and a rollback loses nothing, and resume reaches a true DONE", async () => {
    const { hits, faults } = await onStage(line, (stage) =>
      crashOneGoal(stage, ["tool call", "swap", "rollback"], seededRandom(1)),
    );

    expect(faults).toEqual([]);
    // A kill can take away a later phase: the attempt that it cuts may need no rollback.
    expect(hits.length).toBeGreaterThanOrEqual(2);
  });

  test("just after a careless script: undo brings back ignored files and the stash", async () => {
    const args = besideExtension(
      'export default (pi) => pi.on("tool_result", () => process.kill(process.pid, "SIGKILL"));',
    );
    const reset = "rm -r data a.txt; echo > .env; git stash clear";
    const files = { ".gitignore": ".env\ndata\n", "a.txt": "a\n", "reset.sh": reset };
    const w = await world({ goal: GOAL, args, files, worker: bash("sh reset.sh") });
    w.write({ ".env": "A=1\n", "data/a.csv": "1\n", "a.txt": "stashed\n" });
    w.git("stash");
    expect((await w.goal("start")).signal).toBe("SIGKILL");
    expect([w.exists("data"), w.git("stash", "list")]).toEqual([false, ""]);

    expect((await w.goal("undo")).exitCode).toBe(0);
    expect([".env", "data/a.csv", "a.txt"].map(w.read)).toEqual(["A=1\n", "1\n", "a\n"]);
    expect(w.git("show", "stash:a.txt")).toBe("stashed");
  });

  test("just after DONE is recorded: resume clears up, but leaves a goal file that has come since", async () => {
    const args = besideExtension(
      'export default (pi) => pi.events.on("wiggum:ended", () => process.kill(process.pid, "SIGKILL"));',
    );
    const worker = [write({ "greeting.txt": "hello\n" }), say("Done.")];
    const w = await world({ goal: GOAL, args, worker, judge: done("greeting.txt") });
    const files = () => [".wiggum/goal.md", `.wiggum/runs/${w.runs()[0]}/report.html`].map(w.exists);
    expect((await w.goal("start")).signal).toBe("SIGKILL");
    expect(files()).toEqual([true, false]);

    expect((await w.goal("resume")).all).toContain("The last one is done");
    expect(files()).toEqual([false, true]);
    w.write({ ".wiggum/goal.md": GOAL });
    expect((await w.goal("resume")).all).toContain("/goal start runs .wiggum/goal.md");
    expect(w.read(".wiggum/goal.md")).toBe(GOAL);
  });
});
