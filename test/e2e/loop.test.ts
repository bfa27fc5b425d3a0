import { expect, test } from "vitest";
import { bash, check, done, draft, goalFile, notDone, onEachLine, say, write } from "../support/world.ts";

const GREETS = check("greets", "grep -q hello greeting.txt");
const DRAFT = goalFile({ criteria: [GREETS] }, "# Greet\n\n## Acceptance criteria\n- The greeting is polite\n");

onEachLine("the loop", (world) => {
  test("drafts, seals, sends back a red check and a CONTINUE, and archives the DONE with its proof", async () => {
    const w = await world({
      worker: [
        draft(DRAFT),
        write({ "greeting.txt": "hi\n" }),
        say("Done."),
        write({ "greeting.txt": "hello\n" }),
        say("Done."),
        write({ "greeting.txt": "hello, please\n" }),
        say("Done, the worker says."),
      ],
      judge: [notDone("CONTINUE", "Say please."), done("greeting.txt", "hello, please")],
    });
    const result = await w.goal('"Write a greeting"');

    expect(result.exitCode, result.all).toBe(0);
    const worker = w.requests("worker");
    expect(worker).toHaveLength(7);
    expect(worker[1].news).toMatch(
      /The goal is sealed[\s\S]*- greets: failed \(exit 2\) in [\s\S]*No such file[\s\S]*already red[^\n]*greets/,
    );
    expect(worker[3].news).toMatch(/iteration 2 of 30[\s\S]*the check greets .* failed \(exit 1\)/);
    expect(worker[5].news).toContain("The judge says: Say please.");
    // Earlier bytes never change, so provider caches hold.
    for (const [index, request] of worker.slice(1).entries()) {
      expect(request.messages.slice(0, worker[index].messages.length)).toEqual(worker[index].messages);
    }

    const judge = w.requests("judge");
    expect(judge).toHaveLength(2);
    expect(judge[0].tools.sort()).toEqual(["diff", "read_file", "run", "search", "verdict"]);
    expect(judge[0].text).toContain("[request] Write a greeting");
    expect(judge[1].messages[0]).toEqual(judge[0].messages[0]);
    expect(judge[1].text).toMatch(/earlier directives[\s\S]*Say please\.[\s\S]*\+hello, please/);
    expect(judge[1].text).not.toContain("the worker says");

    expect(w.archives()).toHaveLength(1);
    expect(w.archives()[0]).toMatch(
      /The greeting is polite[\s\S]*## Proof[\s\S]*greeting.txt: hello, please[\s\S]*scripted\/judge/,
    );
    expect(w.exists(".wiggum/goal.md")).toBe(false);
    expect(w.escalation()).toBeUndefined();
    expect(w.git("status", "--porcelain")).toBe("?? greeting.txt");
    expect(w.git("log", "--all", "--oneline").split("\n")).toHaveLength(1);
    expect(result.stdout).toMatch(/^Goal done: Greet\n[\s\S]*3 iterations/);
    expect(result.stdout).not.toContain("the worker says");
    expect(result.stderr).toMatch(/drafting[\s\S]*working · iteration 2 of 30[\s\S]*checking[\s\S]*judging/);
  });

  test("runs in rpc mode, with a footer that says what is happening and then goes", async () => {
    const w = await world({
      worker: [draft(DRAFT), bash("echo hello > greeting.txt"), say("Done.")],
      judge: done("greets"),
    });
    const rpc = w.rpc();
    rpc.type('/goal "Write a greeting"');
    await rpc.notice(/Goal done/);
    rpc.type("What did you do?");
    await expect.poll(() => w.requests("worker").length, { timeout: 60_000 }).toBe(4);

    expect(rpc.notices()).toMatch(/Goal sealed[\s\S]*Red now, and must pass for DONE: greets/);
    expect(rpc.statuses().join("\n")).toMatch(/working · iteration 1 of 30[\s\S]*checking[\s\S]*judging/);
    expect(rpc.statuses().at(-1)).toBeUndefined();
    const [during, after] = w.requests("worker").slice(2);
    expect(during.tools).toContain("amend_goal");
    expect(during.tools).not.toContain("past_attempts");
    expect(after.tools.join()).not.toMatch(/amend_goal|past_attempts/);
    expect(after.text).not.toContain("Goal done");
  });
});
