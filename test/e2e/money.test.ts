// Whatever spends money for a run is counted once, and is stopped at the limit.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { bash, besideExtension, call, done, goalFile, notDone, onEachLine, say, write } from "../support/world.ts";

const GOAL = "Make greeting.txt say hello.\n";
const greets = write({ "greeting.txt": "hello\n" });
/** The scripted models' output is $5 a million. */
const costing = (dollars, reply) => ({ ...reply, tokens: { input: 0, output: dollars * 200_000 } });
const ROOMY = { settings: { compaction: { enabled: false } } };
const onPool = (pool, reply) => ({ ...reply, headers: { "x-radius-credit-pool": pool } });
const costs = (w) => w.events("spent").flatMap(({ cost }) => (cost > 0.1 ? Number(cost.toFixed(2)) : []));

onEachLine("money", (world, line) => {
  const isOld = line.version.startsWith("0.");
  const SUBAGENT = [line.cli, "-e", EXTENSION, "--mode", "json", "-p", "--model", "scripted/second", "Help"];
  const fromShell = `"${process.execPath}" ${SUBAGENT.map((word) => `"${word}"`).join(" ")} < /dev/null > /dev/null`;

  test("a subagent's replies reach the ledger while it runs, and it is stopped at the limit", async () => {
    const w = await world({ goal: GOAL, ...ROOMY, worker: bash(`echo $WIGGUM_SPEND_DIR > channel; ${fromShell}`) });
    w.script("second", async () => {
      await vi.waitFor(() => expect(costs(w)).toHaveLength(w.requests("second").length - 1), 5000);
      return costing(10, bash("ls"));
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(w.escalation()).toContain("cost limit of $25");
    expect(costs(w)).toEqual([10, 10, 10]);
    expect(w.requests("second")).toHaveLength(3);
    expect(w.requests("worker")).toHaveLength(1);
    expect(existsSync(w.read("channel").trim())).toBe(false);
  });

  test.skipIf(isOld)("a subagent is stopped though its parent is blocked, and its report is not added", async () => {
    const args = besideExtension(`import { execFileSync } from "node:child_process";
      export default (pi) => pi.registerTool({
        name: "helper", label: "helper", description: "Helps.", parameters: { type: "object", properties: {} },
        async execute() {
          execFileSync(process.execPath, ${JSON.stringify(SUBAGENT)}, { stdio: "ignore" });
          const cost = { input: 0, output: 6, cacheRead: 0, cacheWrite: 0, total: 6 };
          const usage = { input: 0, output: 12e5, cacheRead: 0, cacheWrite: 0, totalTokens: 12e5, cost };
          pi.appendUsage({ kind: "subagent", provider: "scripted", model: "second", usage });
          return { content: [{ type: "text", text: "Helped." }], details: {} };
        } });`);
    const goal = goalFile({ limits: { cost: 5 } });
    const w = await world({ goal, args, ...ROOMY, worker: call("helper", {}), second: costing(3, bash("ls")) });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(costs(w)).toEqual([3, 3]);
  });

  test("a subagent meets the worker's guardrails, also from a folder below", async () => {
    const calls = [
      call("read", { path: "../.env" }),
      bash("git reset --hard"),
      bash("git clean -fdx .."),
      bash("echo 2 > a.js"),
      call("read", { path: "../vendor/lib.js" }),
    ];
    const w = await world({
      goal: goalFile({ protect: ["test/**"] }),
      files: { "test/a.js": "1\n", "vendor/lib.js": "LIBRARY", ".ckignore": "vendor/\n", ".env": "NAME=PRIVATE\n" },
      worker: [bash(`cd test && ${fromShell}`), say("Done.")],
      second: [...calls, write({ "../greeting.txt": "hello\n" }), say("Written.")],
      judge: done("greeting.txt"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    const blocked = [...result.all.matchAll(/Blocked by the (\w+) guardrail/g)].map(([, guard]) => guard);
    expect(blocked).toEqual(["privacy", "dangerous", "dangerous", "protect", "ignore"]);
    expect(w.requests("second").at(-1).text).not.toMatch(/PRIVATE|LIBRARY/);
  });

  test.skipIf(isOld)("what Radius's plan pays for is nominal, and its credits and a tool's usage are not", async () => {
    const args = besideExtension(`export default (pi) => pi.registerTool({
      name: "paint", label: "paint", description: "Paints.", parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [], details: {}, usage: { input: 1, output: 0, cacheRead: 0, cacheWrite: 0,
        totalTokens: 1, cost: { input: 20, output: 0, cacheRead: 0, cacheWrite: 0, total: 20 } } }) });`);
    const worker = [onPool("plan", costing(30, call("paint", {}))), onPool("payg", costing(6, greets))];
    const w = await world({ goal: GOAL, args, ...ROOMY, worker });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect(costs(w)).toEqual([30, 20, 6]);
    expect(w.events("spent").map(({ subscription }) => subscription)).toEqual([true, false, false]);
  });

  test("a judge that keeps reading is stopped at the limit with no verdict, and a resume asks again", async () => {
    const reads = costing(0.5, call("read_file", { path: "greeting.txt" }));
    const w = await world({ goal: GOAL, ...ROOMY, worker: [greets, say("Done.")], judge: reads });
    expect((await w.goal("start --cost 1")).exitCode).toBe(3);
    expect(w.escalation()).toMatch(/cost limit of \$1 is reached. The judge was stopped/);
    expect(w.requests("judge")).toHaveLength(2);
    expect([...w.events("judged"), ...w.events("iterated")]).toEqual([]);

    w.script("judge", [reads, done("greeting.txt")]);
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.requests("worker")).toHaveLength(2);
  });

  test.skipIf(isOld)(
    "the judge's cost is in pi's session and once in the ledger, as Radius's header has it",
    async () => {
      const reads = onPool("plan", costing(30, call("read_file", { path: "greeting.txt" })));
      const judge = [reads, costing(2, notDone("CONTINUE", "More.")), done("greeting.txt")];
      const worker = [greets, say("Done."), write({ "more.txt": "" }), say("Done.")];
      const w = await world({ goal: GOAL, ...ROOMY, worker, judge });
      const session = join(w.home, "session.jsonl");
      expect((await w.pi("--session", session, "-p", "/goal start")).exitCode).toBe(0);
      expect(costs(w)).toEqual([30, 2]);
      const entries = readFileSync(session, "utf8")
        .trim()
        .split("\n")
        .map((entry) => JSON.parse(entry));
      const usage = entries.find(({ type }) => type === "usage");
      expect(usage).toMatchObject({ model: "judge", usage: { output: 6e6, cost: { total: expect.closeTo(30) } } });
    },
  );
});
