import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { done, goalFile, onEachLine, say, write } from "../support/world.ts";

onEachLine("evidence that is read ahead", (createWorld) => {
  test("is not what the judge sees when the tree has changed since", async () => {
    const world = await createWorld({ goal: goalFile({}), judge: done("greeting.txt", "hello") });
    world.script("worker", [
      write({ "greeting.txt": "first draft\n" }),
      async () => {
        await sleep(1000);
        world.write({ "greeting.txt": "hello, at the last moment\n" });
        return say("Done.");
      },
    ]);

    const { exitCode, all } = await world.goal("start");

    expect(exitCode, all).toBe(0);
    const [{ text }] = world.requests("judge");
    expect(text).toContain("+hello, at the last moment");
    expect(text).not.toContain("first draft");
  });
});
