// What a run puts before the worker, and how much of that is on the screen.

import { expect, test } from "vitest";
import { code, FILES, goalOf } from "../support/goals/size.ts";
import { HAS_TMUX, openTui } from "../support/tmux.ts";
import { call, check, done, draft, goalFile, notDone, onEachLine, say, write } from "../support/world.ts";

onEachLine("directives", (world) => {
  test.skipIf(!HAS_TMUX)("take one line of the TUI each, and reach the worker whole", async () => {
    const w = await world({
      worker: [
        draft(goalFile({ criteria: [check("greets", "grep -q hello greeting.txt")] })),
        say("Done."),
        write({ "greeting.txt": "hello\n" }),
        say("Done."),
        write({ "greeting.txt": "hello, please\n" }),
        say("Done."),
      ],
      judge: [notDone("CONTINUE", "Say please."), done("greeting.txt")],
    });
    const tui = await openTui(w, { columns: 80, rows: 160 });
    tui.enter('/goal --fresh "Write a greeting"');
    const screen = await tui.sees(/Goal done/);

    expect(screen.match(/\[goal, .*\n.*/g).map((lines) => lines.trim())).toEqual([
      "[goal, drafting] Write down how success can be shown.",
      expect.stringMatching(/^\[goal, iteration 2 of 30\] .+$/),
      expect.stringMatching(/^\[goal, iteration 3 of 30\] .+$/),
    ]);
    expect(screen).not.toMatch(/Look around|Solve the real problem|AGENTS\.md/);
    const [drafting, , second, , third] = w.requests("worker");
    expect(drafting.news).toMatch(/<request>\nWrite a greeting[\s\S]*must_fail_first/);
    expect(second.news).toContain("Not done: the check greets");
    expect(third.news).toMatch(/Solve the real problem[\s\S]*The judge says: Say please/);
    expect(third.text).not.toContain("Not done: the check greets");
  });

  test("a drafting worker reads up on metrics, and gets past_attempts once, for good", async () => {
    const read = ({ news }) => call("read", { path: /First read `(.+?)` if the goal needs a metric/.exec(news)[1] });
    const attempt = [write({ "src/app.txt": code(120) }), say("Hypothesis: pad it")];
    const w = await world({ files: FILES, worker: [read, draft(goalOf({ target: 50 })), ...attempt, say("")] });
    expect((await w.goal('--iterations 2 "Make it smaller"')).exitCode).toBe(3);
    await w.pi("-p", "--continue", "How did it go?");
    const requests = w.requests("worker");
    expect(requests[0].news).not.toContain("direction: lower");
    expect(requests[1].news).toContain("direction: lower");
    expect(requests.map(({ tools }) => tools.includes("past_attempts"))).toEqual([
      false,
      false,
      false,
      false,
      true,
      true,
    ]);
    expect(requests[5].tools).toEqual(requests[4].tools);
  });
});
