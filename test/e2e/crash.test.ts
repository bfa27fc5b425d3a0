import { expect, test } from "vitest";
import { crashOneGoal } from "../../bench/soak/crashes.ts";
import { onStage } from "../../bench/soak/stage.ts";
import { seededRandom } from "../../bench/stats/machine.ts";
import { onEachLine } from "../support/world.ts";

onEachLine("kill -9", (_, line) => {
  test("in a tool call, a swap and a rollback loses nothing, and resume reaches a true DONE", async () => {
    const { hits, faults } = await onStage(line, (stage) =>
      crashOneGoal(stage, ["tool call", "swap", "rollback"], seededRandom(1)),
    );

    expect(faults).toEqual([]);
    // A kill can take away a later phase: the attempt that it cuts may need no rollback.
    expect(hits.length).toBeGreaterThanOrEqual(2);
  });
});
