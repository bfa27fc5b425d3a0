// --isolate and /goal land: the user's folder changes only when the merged tree has passed.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { markHeld } from "../../extensions/goal-guard/folder/home/lock.ts";
import { listTickets, ticketDir } from "../../extensions/goal-guard/queue/ticket.ts";
import { bash, check, done, draft, eventually, goalFile, hang, notDone, say, write } from "../support/engine.ts";
import { GREET, greets, night } from "../support/night.ts";

const POEM = "one\ntwo\nthree\nfour\nfive\nsix\n";

describe("an isolated run", () => {
  test("starts from the tree as it is, reaches nothing of the user's, and lands beside their later edits", async () => {
    const work = "cat wip.txt node_modules/dep/a.js > seen.txt; ls > listed.txt; echo mine > node_modules/dep/a.js";
    const w = await night({
      files: { "poem.txt": POEM, "gone.txt": "", ".gitignore": "node_modules/\n*.bin\n" },
      worker: [bash(`${work}; sed -i s/one/ONE/ poem.txt; echo weights > model.bin`), ...greets],
    });
    w.write({ "wip.txt": "draft\n", "node_modules/dep/a.js": "theirs\n" });
    w.git("rm", "--quiet", "gone.txt");
    const result = await w.goal("start --isolate --cost 3");
    expect(result.exitCode, result.all).toBe(0);
    expect(result.all).toMatch(/This goal can cost up to \$3\b.*Goal done.*Next: \/goal land --run greet/s);
    expect([w.git("status", "--short"), w.read("node_modules/dep/a.js")]).toEqual([
      "D  gone.txt\n?? wip.txt",
      "theirs\n",
    ]);
    expect(w.git("show", "goal/greet:seen.txt")).toBe("draft\ntheirs");
    expect(w.git("show", "goal/greet:listed.txt")).not.toContain("gone.txt");
    expect(w.git("diff", "--name-only", "main", "goal/greet")).toBe("greeting.txt\nlisted.txt\npoem.txt\nseen.txt");

    w.write({ "poem.txt": POEM.replace("six", "SIX") });
    const landed = await w.goal("land");
    expect(landed.exitCode, landed.all).toBe(0);
    expect([w.read("poem.txt"), w.read("greeting.txt")]).toEqual(["ONE\ntwo\nthree\nfour\nfive\nSIX\n", "hello\n"]);
    expect([w.worktrees(), w.archives().length, w.git("rev-list", "--count", "HEAD")]).toEqual([0, 1, "1"]);
    const [, saved] = /1 ignored file, now in (.+)/.exec(landed.stdout);
    expect(readFileSync(join(saved, "model.bin"), "utf8")).toBe("weights\n");
    expect((await w.goal("diff --run greet")).stdout).toContain("+hello");
    expect((await w.goal("land --run greet")).all).toContain("greet is landed");

    expect((await w.goal("prune")).stdout).toContain("goal/greet (landed)");
    expect(w.branches()).toEqual(["goal/greet"]);
    await w.goal("prune --yes");
    expect([w.branches(), await w.queue()]).toEqual([[], []]);
  });

  test.each([
    ["a conflict", { "greeting.txt": "hi\n" }, "conflicts with your changes to greeting.txt", "these files conflict"],
    [
      "a red check",
      { "rule.sh": "grep hi greeting.txt\n" },
      "Merged with your tree, rule failed",
      "rule failed (exit 1)",
    ],
  ])("%s changes nothing of the user's, and resume has the worker resolve it", async (_, theirs, why, told) => {
    const w = await night({
      files: { "rule.sh": "true\n" },
      goal: goalFile({ criteria: [check("says", "grep hello greeting.txt"), check("rule", "sh rule.sh")] }),
    });
    expect((await w.goal("start --isolate")).exitCode).toBe(0);
    w.write(theirs);
    w.git("add", "--all");
    w.git("commit", "--message=Mine");
    expect(await w.goal("land")).toMatchObject({ exitCode: 2, stdout: expect.stringContaining(why) });
    expect(w.git("status", "--short")).toBe("");

    w.script("worker", [write({ "greeting.txt": "hi\nhello\n" }), say("Merged.")]);
    const resumed = await w.goal("resume");
    expect(resumed.exitCode, resumed.all).toBe(0);
    expect(w.requests("worker")[2].text).toContain(told);
    expect(w.git("diff", "--name-only", "main...goal/greet")).toBe("greeting.txt");
    expect((await w.goal("land --commit")).exitCode).toBe(0);
    expect([w.git("show", "HEAD:greeting.txt"), w.git("status", "--short")]).toEqual(["hi\nhello", ""]);
  });

  test("is watched, steered, paused and stopped by its name, and its unproved work stays on its branch", async () => {
    const w = await night({ goal: undefined, worker: [draft("# Greet\n"), write({ "half.txt": "half\n" }), hang] });
    w.git("branch", "goal/greeting");
    const session = w.session();
    session.type('/goal --isolate "Write a greeting"');
    await eventually(() => session.statuses().some((line) => /^greeting-2: working · iteration 1/.test(line)));
    const run = "--run greeting-2";
    await eventually(() => w.requests("worker").length === 3);
    expect((await w.goal(`status ${run}`)).stdout).toMatch(/Goal running: Greet.*▸ Goal sealed.*Worktree: /s);
    expect((await w.goal(`pause ${run}`)).exitCode).toBe(4);
    expect((await w.goal(`land ${run}`)).all).toContain("is paused, and only proved work lands");

    await w.goal(`amend ${run} in French`);
    session.type(`/goal resume ${run}`);
    await eventually(() => w.requests("worker").length === 4);
    expect(w.requests("worker")[3].text).toContain("- in French");
    const [{ worktree }] = await w.queue();
    expect((await w.goal(`stop ${run}`)).exitCode).toBe(4);
    expect([w.worktrees(), existsSync(worktree), w.exists("half.txt")]).toEqual([0, false, false]);
    await w.goal("prune --yes");
    expect(w.git("show", "goal/greeting-2:half.txt")).toBe("half");
  });

  test("whose pi hangs is not waited for without end, and can be stopped once that pi is gone", async () => {
    const w = await night({ worker: hang });
    const running = w.goal("start --isolate");
    await eventually(() => w.requests("worker").length);
    await w.goal("pause --run greet");
    await running;
    const release = markHeld(ticketDir(listTickets(w.cwd)[0]), process.pid);
    vi.useFakeTimers({ toFake: ["Date"] });
    const hurry = setInterval(() => vi.advanceTimersByTime(5000), 20);
    const stopped = await w.goal("stop --run greet");
    clearInterval(hurry);
    vi.useRealTimers();
    expect(stopped).toMatchObject({ exitCode: 1, all: expect.stringContaining(`process ${process.pid}`) });
    release();
    expect([(await w.goal("stop --run greet")).exitCode, w.worktrees()]).toEqual([4, 0]);
  });

  test("that is done is not taken for a halted one, whatever its name", async () => {
    const w = await night({ goal: GREET.replace("# Greet", "# Resume") });
    expect((await w.goal("start --isolate")).all).toContain("/goal land --run resume");
    expect((await w.goal("resume")).all).toContain("There is no unfinished goal here");
  });

  test("that is done names where its proof is, and once stopped no longer offers a landing", async () => {
    const w = await night();
    await w.goal("start --isolate");
    const proof = /Proof: (.+)/.exec((await w.goal("status --run greet")).all)[1];
    expect(readFileSync(resolve(w.cwd, proof), "utf8")).toContain("The goal is done.");
    const stopped = await w.goal("stop --run greet");
    expect(stopped.all).toMatch(/Goal stopped.*goal\/greet/s);
    expect(stopped.all).not.toMatch(/\/goal land|Proof:/);
  });

  test("is refused where a branch stands in the way, and leaves nothing behind", async () => {
    const w = await night();
    w.git("branch", "goal");
    expect(await w.goal("start --isolate")).toMatchObject({ exitCode: 1, all: expect.stringContaining("in the way") });
    expect([await w.queue(), w.server.requests]).toEqual([[], []]);
  });
});

describe("the queue", () => {
  const goals = { "a.md": "# First\n\nWrite a.\n", "b.md": "# Second\n\nWrite b.\n", "c.md": "# Third\n\nWrite c.\n" };
  const worker = ({ messages, news }) => {
    const [, letter] = /Write (\w)\./.exec(news) ?? [];
    return messages.at(-1).role === "tool" ? say("Done.") : bash(`ls *.txt > ${letter}.txt`);
  };
  const judge = (request) => {
    const [, letter] = /Write (\w)\./.exec(request.text);
    return letter === "b" ? notDone("BLOCKED", "It needs a key.") : done(`${letter}.txt`)(request);
  };

  test("in the user's folder, a goal that is blocked leaves the next one no half-done work", async () => {
    const w = await night({ goal: undefined, files: goals, worker, judge });
    const session = w.session();
    for (const file of Object.keys(goals)) {
      session.type(`/goal start --queue ${file}`);
      await session.notice(/^Queued/);
    }
    await session.notice(/Goal done: Third/);
    expect([w.exists("a.txt"), w.exists("b.txt"), w.read("c.txt")]).toEqual([true, false, "a.txt\n"]);
    await eventually(() => session.statuses().at(-1) === "");
    const { stdout } = await w.goal("status");
    expect(stdout).toMatch(
      /^3 goals: 1 to answer, 2 done.*second · Second.*It needs a key.*resume --run second --answer/s,
    );
    const [, back] = /\/goal (restore \d+ --run second)/.exec(session.notices());
    expect((await w.goal(back)).exitCode).toBe(0);
    expect(w.exists("b.txt")).toBe(true);
  });

  test("an edit of the user's that is set aside with a blocked goal's work is named and saved", async () => {
    const edits = (request) => {
      if (w.exists("b.txt")) w.write({ "b.txt": "mine\n" });
      return judge(request);
    };
    const w = await night({ goal: undefined, files: goals, worker, judge });
    w.server.scripts.judge = edits;
    const session = w.session();
    for (const file of Object.keys(goals).slice(1)) {
      session.type(`/goal start --queue ${file}`);
      await session.notice(/^Queued/);
    }
    const [, copies] = /changed these too: b\.txt\. Your versions are in (\S+)/.exec(
      await session.notice(/^Set aside/),
    );
    expect(w.read(`${copies}/b.txt.saved`)).toBe("mine\n");
  });

  test("after a reboot, one headless resume finishes the goal that was cut off, and then the rest", async () => {
    const w = await night({ goal: undefined, files: goals, worker: hang, judge });
    const session = w.session();
    for (const file of ["a.md", "c.md"]) {
      session.type(`/goal start --queue ${file}`);
      await session.notice(/^Queued/);
    }
    await eventually(() => w.requests("worker").length);
    await w.reboot();
    let meanwhile = [];
    const look = async () => {
      meanwhile = await w.queue();
      return bash("echo a > a.txt");
    };
    w.script("worker", [look, say("Done."), bash("echo c > c.txt"), say("Done.")]);
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(meanwhile.map(({ state }) => state)).toEqual(["running", "queued"]);
    expect((await w.queue()).map(({ state }) => state)).toEqual(["done", "done"]);
  });

  test("isolated, it takes one at a time, and goes on after a reboot", async () => {
    const w = await night({ goal: undefined, files: goals, worker: hang, judge });
    const session = w.session();
    for (const file of Object.keys(goals)) {
      session.type(`/goal start --queue --isolate ${file}`);
      await session.notice(/^Queued/);
    }
    expect(session.notices()).toContain("These 3 goals can cost up to $75.");
    await eventually(() => w.requests("worker").length);
    expect((await w.queue()).map(({ state }) => state)).toEqual(["running", "queued", "queued"]);
    await w.reboot();

    w.script("worker", worker);
    const resumed = await w.goal("resume");
    expect(resumed.exitCode, resumed.all).toBe(2);
    const status = JSON.parse((await w.goal("status --json")).stdout);
    expect(status.runs.map(({ state }) => state)).toEqual(["done", "blocked", "done"]);
    expect((await w.goal("land")).all).toContain("Name one with --run: first, third");
  });
});
