// The user's hand on a run: stopping it, speaking during it, working beside it.

import { mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withTemp } from "../../examples/scripted/pi.ts";
import { IGNORED, STUBBORN } from "../support/goals/stubborn.ts";
import { scratchDir } from "../support/repo.ts";
import {
  bash,
  check,
  done,
  draft,
  eventually,
  goalFile,
  hang,
  listProcesses,
  notDone,
  onEachLine,
  say,
  write,
} from "../support/world.ts";

const GOAL = "Make greeting.txt say hello.\n";
const works = [write({ "greeting.txt": "hello\n" }), say("Done.")];

/** Starts the goal, and pauses it at the worker's first request. */
async function pausedAtWork(w) {
  const rpc = w.rpc();
  rpc.type("/goal start");
  await eventually(() => w.requests("worker").length);
  rpc.type("/goal pause");
  await rpc.notice(/Goal paused/);
  return rpc;
}

onEachLine("control", (world) => {
  test("pause during a check, an abort during work and stop during judging each end everything at once", async () => {
    const tmp = scratchDir();
    const w = await world({
      files: IGNORED,
      goal: goalFile({ criteria: [STUBBORN] }),
      env: withTemp(tmp),
      worker: [...works, hang, say("Done.")],
      judge: [notDone("CONTINUE", "More."), hang],
    });
    const rpc = w.rpc();
    rpc.type("/goal start");
    await eventually(() => w.exists("name.local") && w.read("name.local"));
    rpc.type('/goal "A second goal"');
    await rpc.notice(/already running/);
    rpc.type("/goal pause");
    await rpc.notice(/Goal paused/);
    expect(listProcesses(w.read("name.local"))).toEqual([]);

    w.write({ "go.local": "" });
    rpc.type("/goal resume");
    await eventually(() => w.requests("worker").length === 3);
    rpc.send({ type: "abort" });
    await rpc.notice(/Goal paused/);

    rpc.type("/goal resume");
    await eventually(() => w.requests("judge").length === 2);
    rpc.type("/goal stop");
    await rpc.notice(/Goal stopped/);
    expect(w.server.requests).toHaveLength(6);
    expect(readdirSync(tmp).filter((name) => name.startsWith("goal-guard"))).toEqual([]);
    expect(w.read("greeting.txt")).toBe("hello\n");
    expect([w.archives(), w.exists(".wiggum/goal.md"), w.escalation()]).toEqual([[], false, undefined]);
  });

  test("a question during judging or during work comes first, and costs no iteration", async () => {
    const w = await world({ goal: GOAL, judge: [hang, done("greeting.txt")] });
    const rpc = w.rpc();
    const askMeanwhile = async () => {
      rpc.type("And how long will it take?");
      await eventually(() => rpc.events.some(({ type, steering }) => type === "queue_update" && steering.length));
      return bash("ls");
    };
    w.script("worker", [...works, say("It is sunny."), askMeanwhile, say("Not long."), say("Done.")]);
    rpc.type("/goal start");
    await eventually(() => w.requests("judge").length);
    rpc.type("How is the weather?");
    await rpc.notice(/Goal done/);
    const news = w.requests("worker").map((request) => request.news);
    expect(news.slice(2)).toEqual([
      "How is the weather?",
      expect.stringMatching(/iteration 1 of 30[\s\S]*Carry on/),
      expect.stringContaining("And how long will it take?"),
      expect.stringMatching(/iteration 1 of 30[\s\S]*Carry on/),
    ]);
    expect(w.events("iterated")).toHaveLength(1);
    expect(w.requests("judge")[1].text).toContain("- How is the weather?\n- And how long will it take?");
  });

  test("the judge hears the talk before a goal, and a later goal hides no failure from a script", async () => {
    const plain = draft("# Greet\n");
    const w = await world({
      worker: [
        bash("ls"),
        say("I would add greeting.txt."),
        plain,
        ...works,
        plain,
        write({ "bye.txt": "" }),
        say("Done."),
      ],
      judge: [notDone("BLOCKED", "Which language?"), done("bye.txt")],
    });
    const result = await w.pi("-p", "What is missing?", '/goal "Do that"', '/goal "Say bye"');
    expect([result.exitCode, w.archives().length], result.all).toEqual([2, 1]);
    const [first, second] = w.requests("judge").map(({ text }) => text);
    expect(first).toContain("user: What is missing?\n\nworker: I would add greeting.txt.\n</data>");
    expect(second).not.toContain("What is missing?");
  });

  test("what the worker changes during a pause is still the worker's", async () => {
    const w = await world({
      files: IGNORED,
      goal: goalFile({ protect: "test" }),
      worker: [
        hang,
        write({ "greeting.txt": "hello\n", "test/a.js": "weakened\n" }),
        say("As you asked."),
        say("Done."),
      ],
      judge: done("greeting.txt"),
    });
    const rpc = await pausedAtWork(w);
    rpc.type("Just get it passing");
    await eventually(() => rpc.events.filter(({ type }) => type === "agent_end").length === 2);
    rpc.type("/goal resume");
    await rpc.notice(/Goal done/);
    expect(w.read("test/a.js")).toBe("1;\n");
    expect(w.requests("judge")[0].text).toContain("+hello");
    expect(w.requests("judge")[0].text).toContain("- Just get it passing");
  });

  test("headless, Ctrl+C pauses and ends the check, which has the PATH of pi's own shell", async () => {
    const w = await world({ files: IGNORED, goal: goalFile({ criteria: [check("slow", "pi-tool")] }), worker: works });
    mkdirSync(join(w.env.PI_CODING_AGENT_DIR, "bin"));
    writeFileSync(join(w.env.PI_CODING_AGENT_DIR, "bin/pi-tool"), `#!/bin/sh\n${STUBBORN.run}`, { mode: 0o755 });
    const pi = w.goal("start");
    await eventually(() => w.exists("name.local") && w.read("name.local"));
    pi.kill("SIGINT");
    expect((await pi).exitCode).toBe(4);
    expect(w.events("paused")).toHaveLength(1);
    expect(listProcesses(w.read("name.local"))).toEqual([]);
  });

  test("a second pi is left alone and refused a goal, until the owner is dead", async () => {
    const w = await world({
      goal: GOAL,
      worker: [works[0], hang, say("Hello."), say("Done.")],
      judge: done("greeting.txt"),
    });
    const owner = w.rpc();
    owner.type("/goal start");
    await eventually(() => w.requests("worker").length === 2);

    const other = await w.pi("-p", "Say hello");
    expect([other.exitCode, other.stdout]).toEqual([0, "Hello."]);
    expect(other.stderr).toContain("this pi is not running it");
    expect(w.requests("worker")[2].body).not.toMatch(/greeting|amend_goal/);
    const refused = await w.goal('"Another goal"');
    expect(refused.exitCode).toBe(1);
    expect(refused.stderr).toContain(`already running in this folder, in process ${owner.child.pid}`);
    expect(w.read(".wiggum/goal.md")).toBe(GOAL);

    await owner.quit("SIGKILL");
    expect(JSON.parse((await w.goal("status --json")).stdout).state).toBe("crashed");
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.requests("judge")[0].text).toContain("+hello");
    expect(w.runs()).toHaveLength(1);
  });

  test("the editor's text is kept when the run cannot be opened to amend it", async () => {
    const w = await world({ goal: GOAL, worker: hang });
    const rpc = await pausedAtWork(w);
    rpc.type("/goal edit");
    const { id } = await eventually(() => rpc.events.find(({ method }) => method === "editor"));
    rmSync(realpathSync(join(w.cwd, ".wiggum/store")), { recursive: true });
    rpc.send({ type: "extension_ui_response", id, value: "A goal that took an hour to write." });

    const [, saved] = /Your text is in (\S+)/.exec(await rpc.notice(/not amended/));
    expect(w.read(saved)).toBe("A goal that took an hour to write.\n");
  });
});
