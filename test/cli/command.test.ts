// The goal-guard command, built, with real pi behind it.

import { expect, onTestFinished, test, vi } from "vitest";
import { runInPi } from "../../extensions/goal-guard/hosts/cli/pi.ts";
import { BIN, goalGuard, nodeIn } from "../support/built.ts";
import { bash, check, done, draft, eventually, goalFile, hang, onEachLine, say, write } from "../support/world.ts";

const GREETS = goalFile({ criteria: [check("greets", "grep -q hello greeting.txt")] });
const NO_PI = { env: { WIGGUM_PI_BIN: "/nowhere/pi" } };

onEachLine("the command", (world) => {
  test("runs a goal as it was typed, and reads its record with no pi", async () => {
    const text = `Say "hello' --json $HOME \\`;
    const w = await world({
      worker: [draft(GREETS), write({ "greeting.txt": "hello\n" }), say("Done.")],
      judge: done("greeting.txt", "hello"),
    });
    const run = await goalGuard(w, "run", text, "--json", "--", "--model", "scripted/worker");
    expect(run.exitCode, run.all).toBe(0);
    expect(JSON.parse(run.stdout).state).toBe("done");
    expect(run.stderr).toMatch(/^goal: working/m);
    expect(w.events("started")[0].request.text).toBe(text);

    const status = await nodeIn(w, [BIN, "status", "--json"], NO_PI);
    expect(status.stdout).toBe(run.stdout);
  });

  test("pauses at Ctrl+C", async () => {
    const w = await world({ goal: GREETS, worker: hang });
    const run = goalGuard(w, "start");
    await eventually(() => w.requests("worker").length > 0);
    run.kill("SIGINT");
    const { exitCode, all } = await run;
    expect(exitCode, all).toBe(4);
    expect(all).toContain("goal-guard resume");
    expect(w.events().at(-1)).toMatchObject({ type: "paused", reason: "Interrupted by Ctrl+C." });
  });

  test("a gate that is killed gives the user's goal file back, and the next gate does not take up its checks", async () => {
    const w = await world({ goal: GREETS });
    const gate = [BIN, "check", "--base", "HEAD", "--no-judge"];
    const killed = nodeIn(w, [...gate, "--check", "test -f began || { touch began; sleep 600; }"], NO_PI);
    await eventually(() => w.exists("began"));
    killed.kill("SIGKILL");
    await killed;
    const next = await nodeIn(w, gate, NO_PI);
    expect([next.exitCode, w.read(".wiggum/goal.md")], next.all).toEqual([4, GREETS]);
    expect(next.all).toContain("grep -q hello");
  });

  test("pauses with no signal where a signal would kill pi, as on Windows", async () => {
    const w = await world({ goal: GREETS, worker: hang });
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [name, value] of Object.entries({ ...w.env, WIGGUM_PI_BIN: w.command[0] })) vi.stubEnv(name, value);
    const controller = new AbortController();
    const outlet = { show() {}, emit() {}, print() {}, progress() {} };
    const run = runInPi(["start"], { cwd: w.cwd, outlet, signal: controller.signal }, "win32");
    await eventually(() => w.requests("worker").length > 0);
    controller.abort();
    expect(await run).toBe(4);
    expect(w.events().at(-1)).toMatchObject({ type: "paused", reason: "Interrupted by Ctrl+C." });
  });

  test("is refused to pi's worker while its run is halted, and so is a /goal in another pi", async () => {
    const w = await world({ goal: GREETS, worker: [write({ ".wiggum/.escalate": "I need a key." }), say("Stuck.")] });
    w.env.WIGGUM_PI_BIN = w.command[0];
    const rpc = w.rpc();
    rpc.type("/goal start");
    await rpc.notice(/I need a key/);
    w.write({ ".wiggum/goal.md": goalFile({ criteria: [check("greets", "true")] }) });
    const slips = `node ${BIN} reload; node ${w.command.join(" ")} -p "/goal stop" </dev/null; node ${BIN} status`;
    w.script("worker", [bash(slips), say("Refused.")]);
    rpc.type("Find a way.");
    const { news } = await eventually(() => w.requests("worker")[3], undefined, 120_000);
    expect(news).toMatch(/Only the user.*Only the user.*greets/s);

    rpc.type("/goal stop");
    await rpc.notice(/stopped/);
    expect(w.events("sealed")).toHaveLength(1);
  });

  test("gates a branch with a judge of pi's, and an rpc client hears the ledger's events", async () => {
    const w = await world({ files: { "goal.md": GREETS }, judge: done("greeting.txt", "hello") });
    w.write({ "greeting.txt": "hello\n" });
    const { exitCode, stdout, all } = await goalGuard(w, "check", "goal.md", "--base", "HEAD");
    expect([exitCode, stdout], all).toEqual([0, expect.stringContaining("The goal is met.")]);

    const rpc = w.rpc();
    rpc.type("/goal pin 1");
    const { statusText } = await eventually(() => rpc.events.find(({ statusKey }) => statusKey === "wiggum:event"));
    expect(JSON.parse(statusText)).toEqual(w.events("pinned")[0]);
  });

  test.each([
    [["start"], 1, "npm install --global"],
    [["stop"], 1, "nothing to stop"],
    [["cancel"], 1, "nothing to stop"],
    [["clear"], 1, "nothing to stop"],
    [["cancel", "--help"], 0, "Usage: goal-guard cancel"],
    [["help", "--json"], 0, '{"version":1,"help":'],
    [["stauts"], 1, "Did you mean status?"],
    [["status", "of", "it"], 1, "does not belong here"],
    [["run", "fix", "it"], 1, "in quotes"],
    [["status", "--json"], 0, '"state":"none"'],
    [["--help"], 0, "Exit codes"],
    [["run", "--help"], 0, "--protect GLOB"],
  ])("with no pi, answers %j", async (words, code, said) => {
    const w = await world();
    const { exitCode, all } = await nodeIn(w, [BIN, ...words], NO_PI);
    expect([exitCode, all]).toEqual([code, expect.stringContaining(said)]);
    expect(w.runs()).toEqual([]);
  });
});
