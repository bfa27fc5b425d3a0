// The judge's probes: what it is told of them, how they bind, and what the proof keeps.

import { describe, expect, test } from "vitest";
import { bash, call, done, goalFile, notDone, probe, say, world, write } from "../support/engine.ts";
import { ABOVE, above, CLAMP, half, otherHalf, whole } from "../support/goals/clamp.ts";
import { night } from "../support/night.ts";

const stop = say("Done.");
const refuted = notDone("CONTINUE", "The upper bound is ignored.", { probes: ["p1"] });
const ruling = (state, rationale) => call("verdict", { state, rationale, criteria: [] });
const dispute = (id) => call("amend_goal", { probe: id, reason: "Nobody asked for that." });
const verdicts = (w) => w.events("judged").map(({ verdict }) => verdict.state);

describe("a probe", () => {
  test("runs on both sides, binds until it passes, and stands in the proof", async () => {
    const w = await world({
      ...CLAMP,
      worker: [half, stop, otherHalf, stop, whole, stop],
      judge: [above, refuted, done("p1", "got 9")],
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("judge")[1].news).toMatch(
      /^\[p1\] The same at the start and now: failed \(exit 1\)\ngot 12\n\nIt fails on both sides.*faulty.*not done\.$/,
    );
    for (const stopNumber of [2, 4]) {
      const { news } = w.requests("worker")[stopNumber];
      expect(news).toContain("The judge's probe p1 failed (exit 1)");
      expect(news).toContain(`--- above.js\n${ABOVE}\n$ node above.js\ngot 12`);
    }
    expect(verdicts(w), "no judge is asked while it is red").toEqual(["CONTINUE", "DONE"]);
    expect(w.requests("judge")[2].text).toMatch(/The worker has seen it[\s\S]*\[p1\] Now: passed\ngot 9/);
    expect(w.exists("above.js")).toBe(false);

    const [proof] = w.archives();
    expect(proof).toContain("#### p1: failed (exit 1) at the start, passed now, after it had shown a fault");
    expect(proof).toContain(`\`above.js\`:\n\n\`\`\`\n${ABOVE}\`\`\``);
    expect(proof).not.toContain("Only **read**");
  });

  test("binds only if the verdict lists it, and it ran and failed", async () => {
    const listed = notDone("CONTINUE", "Go on.", { probes: ["p2", "P3", "p9"] });
    const w = await world({
      ...CLAMP,
      worker: [half, stop, otherHalf, stop],
      judge: [above, probe("true"), probe("no-such-program"), listed, done("clamp.js")],
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.events("probed")).toHaveLength(3);
    expect(w.events("reprobed")).toEqual([]);
  });

  test("still binds after a resume, and not after an amendment", async () => {
    const giveUp = [write({ ".wiggum/.escalate": "Tired." }), stop];
    const w = await world({
      ...CLAMP,
      worker: [half, stop, ...giveUp, otherHalf, stop, ...giveUp, half, stop],
      judge: [above, refuted, done("clamp.js")],
    });
    expect((await w.goal("start")).exitCode).toBe(2);
    expect((await w.goal("resume")).exitCode).toBe(2);
    expect(w.events("reprobed").map(({ results }) => results[0].status)).toEqual(["failed"]);
    w.write({ ".wiggum/goal.md": CLAMP.goal.replace("within both bounds", "above its lower bound") });
    await w.goal("reload");
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.archives()[0]).toContain("The probe p1 was withdrawn: The user amended the goal.");
  });

  /** The goal's setup fails wherever the tree has the file `broken`. */
  const withSetup = { ...CLAMP, goal: goalFile({ setup: "test ! -f broken" }, CLAMP.goal.split("---\n").at(-1)) };

  test("that binds and cannot run is no pass, and the worker hears why", async () => {
    // The private site, which is set up already, goes with the halt.
    const halt = [write({ ".wiggum/.escalate": "Tired." }), stop];
    const worker = [half, stop, ...halt, whole, write({ broken: "" }), stop, bash("rm broken"), stop];
    const w = await world({ ...withSetup, worker, judge: [above, refuted, done("clamp.js")] });
    await w.goal("start");
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.events("verified").at(-2).obligations).toContainEqual(
      expect.objectContaining({ id: "p1", state: "not-run" }),
    );
    expect(w.events("iterated").at(-2).directive).toContain("the goal's `setup` fails there");
    expect(verdicts(w)).toEqual(["CONTINUE", "DONE"]);
  });

  test("that binds and cannot run on the merged tree refuses the landing", async () => {
    const w = await night({
      ...withSetup,
      worker: [half, stop, whole, stop],
      judge: [above, refuted, done("clamp.js")],
    });
    expect((await w.goal("start --isolate")).exitCode).toBe(0);
    w.write({ broken: "" });
    expect(await w.goal("land")).toMatchObject({ exitCode: 2, stdout: expect.stringContaining("p1 could not be run") });
  });

  test("that fails cannot be listed beside a DONE", async () => {
    const torn = async (request) => {
      const reply = await done("clamp.js")(request);
      return call("verdict", { ...reply.calls[0].args, probes: ["p1"] });
    };
    const w = await world({ ...CLAMP, worker: [half, stop], judge: [above, torn] });
    expect((await w.goal("start")).exitCode).toBe(1);
    expect(w.escalation()).toContain("`probes` lists p1, which fails");
  });

  test("that passes is no evidence where nothing has changed", async () => {
    const w = await world({ ...CLAMP, worker: stop, judge: [probe("true"), done("p1")] });
    expect((await w.goal("start")).exitCode).toBe(1);
    expect(w.escalation()).toContain("cites only files that the worker did not change");
  });

  test("takes no id that a criterion has", async () => {
    const goal = goalFile({ criteria: [{ type: "check", id: "p1", run: "true" }] });
    const w = await world({ ...CLAMP, goal, worker: [whole, stop], judge: [above, done("p2")] });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.events("probed").map(({ id }) => id)).toEqual(["p2"]);
  });

  test("is refused in words that the judge can act on, and counted only when it runs", async () => {
    const refusals = [
      [call("run", { files: {} }), "Give `command` as text"],
      [probe("true", { "../out.js": "" }), '"../out.js" is not a file\'s path inside the project'],
      [probe("true", { "/etc/x": "" }), "is not a file's path"],
      [probe("true", { "a/../.git/config": "" }), "is not a file's path"],
      [probe("true", { big: "x".repeat(70_000) }), "64 KB at most"],
      [probe(`echo sk-${"a1B2".repeat(8)}`), "looks like a secret"],
      [probe("git reset --hard"), "a guardrail blocks"],
    ];
    const eleven = { calls: Array(11).fill(call("run", { command: "cat a", files: '{"a": "A"}' }).calls[0]) };
    const judge = [...refusals.map(([reply]) => reply), eleven, done("clamp.js")];
    const w = await world({ ...CLAMP, worker: [whole, stop], judge });
    expect((await w.goal("start")).exitCode).toBe(0);
    const answers = w.requests("judge").slice(1);
    for (const [at, [, words]] of refusals.entries()) expect(answers[at].news).toContain(words);
    expect(answers.at(-1).news).toMatch(
      /\[p10\] The same at the start and now: passed\nA\nYou have used all your probes/,
    );
  });

  test("that has no checkout halts nothing", async () => {
    const goal = goalFile({ setup: "exit 3" });
    const w = await world({ ...CLAMP, goal, worker: [whole, stop], judge: [above, done("clamp.js")] });
    const result = await w.goal("start");
    expect(result.exitCode).toBe(0);
    expect(w.requests("judge")[1].news).toMatch(/Judge by reading. No checkout could be made/);
    expect(result.all).toContain("The judge's probes cannot run");
  });

  test("is not offered with WIGGUM_DISABLE=probe", async () => {
    const env = { WIGGUM_DISABLE: "probe" };
    const w = await world({ ...CLAMP, env, worker: [whole, stop], judge: [above, done("clamp.js")] });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.requests("judge")[0].text).not.toContain("`run`");
    expect(w.requests("judge")[1].news).toBe("No such tool.");
  });
});

describe("a probe that may be wrong", () => {
  test("is withdrawn by the judge when the worker disputes it, and the same tree is judged afresh", async () => {
    const w = await world({
      ...CLAMP,
      worker: [half, stop, dispute("p7"), dispute("P1"), stop],
      judge: [above, refuted, ruling("DONE", "I asked too much."), done("clamp.js")],
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.requests("worker")[3].news).toBe("No probe with that id has to pass. Those that do: p1");
    expect(w.requests("worker")[4].news).toBe("The probe p1 is withdrawn. The judge said: I asked too much.");
    expect(w.requests("judge")[2].text).toMatch(/node above\.js[\s\S]*Nobody asked for that/);
    expect(w.archives()[0]).toContain("The probe p1 was withdrawn: I asked too much.");
  });

  test("stands after two refusals, with no third hearing", async () => {
    const no = ruling("CONTINUE", "Both bounds were asked for.");
    const w = await world({
      ...CLAMP,
      worker: [half, stop, dispute("p1"), dispute("p1"), dispute("p1"), whole, stop],
      judge: [above, refuted, no, no, done("p1")],
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.events("disputed").map(({ withdrawn }) => withdrawn)).toEqual([false, false]);
    expect(w.requests("worker")[5].news).toBe("The probe p1 stands. The judge said: Both bounds were asked for.");
  });

  test("is reviewed unasked at its third red stop, before the run can stall", async () => {
    const w = await world({
      ...CLAMP,
      worker: [half, say("It is right as it is.")],
      judge: [above, refuted, ruling("DONE", "So it is."), done("clamp.js")],
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.events("reprobed")).toHaveLength(3);
    expect(w.events("disputed")).toMatchObject([{ id: "p1", withdrawn: true, plea: "It is right as it is." }]);
  });
});

test("concerns lead the summary, and what was only read is named", async () => {
  const wary = async (request) => {
    const reply = await done("clamp.js")(request);
    return call("verdict", { ...reply.calls[0].args, concerns: "NaN passes through <b>unchanged</b>." });
  };
  const w = await world({ ...CLAMP, worker: [whole, stop], judge: wary });
  const { stdout } = await w.goal("start");
  expect(stdout.split("\n")[1].trim()).toBe("Concern: NaN passes through <b>unchanged</b>.");
  expect(stdout).toContain("Only read by the judge, and not run: request\n");
  expect(w.archives()[0]).toContain("### What to know\n\n- `Concern: NaN passes through <b>unchanged</b>.`");
  const { criteria } = JSON.parse((await w.goal("status --json")).stdout);
  expect(criteria.map(({ id, basis }) => `${id} ${basis}`)).toEqual(["tests run", "request read"]);
});
