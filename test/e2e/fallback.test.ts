import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { done, eventually, onEachLine, say, write } from "../support/world.ts";

onEachLine("fallback models", (world) => {
  test("are checked first, take over from spent quotas, and leave pi's own model and settings as they were", async () => {
    const spent = { status: 402, text: "Insufficient credits" };
    const w = await world({
      goal: "Make greeting.txt say hello.\n",
      worker: spent,
      judge: spent,
      second: done("greeting.txt"),
      models: { spare: {} },
      env: { WIGGUM_FALLBACK_JUDGE_MODEL: "scripted/second" },
    });
    const saved = () => JSON.parse(readFileSync(join(w.env.PI_CODING_AGENT_DIR, "settings.json"), "utf8"));
    const seen = [];
    const looksThenWrites = () => seen.push(saved()) && write({ "greeting.txt": "hello\n" });
    w.script("spare", [looksThenWrites, say("Done.")]);
    const before = saved();
    const rpc = w.rpc();

    rpc.type("/goal start --fallback scripted/spar");
    await rpc.notice(/--fallback is "scripted\/spar".*The nearest is scripted\/spare/);
    rpc.type("/goal start --queue --fallback scripted/spa");
    expect(await rpc.notice(/^Queued|--fallback is "scripted\/spa"/)).toContain("The nearest is");
    expect([w.server.requests, w.runs()]).toEqual([[], []]);

    rpc.type("/goal start --fallback scripted/spare");
    expect(await rpc.notice(/Goal (done|failed)/)).toMatch(/to scripted\/spare.*to scripted\/second/s);
    expect([...seen, saved()]).toEqual([before, before]);
    w.script("worker", say("Hello."));
    rpc.type("Who is there?");
    await eventually(() => w.requests("worker").at(-1).news.includes("Who is there?"));
  });
});
