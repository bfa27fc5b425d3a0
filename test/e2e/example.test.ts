import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { latestLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { npmStart } from "../support/demo.ts";

// The timings are real. Each true difference is fourfold or more, and `min_gain` rules out a keep by chance.
test("npm start -- optimize keeps the gains, and rolls back the empty, the slower and the wrong attempt", async () => {
  const { exitCode, output, left } = await npmStart(["optimize"]);
  expect(exitCode, output).toBe(0);

  const [project] = left;
  expect(latestLedger(project).state.attempts.map(({ decided }) => decided)).toMatchObject([
    { decision: "keep", code: "improved" },
    { decision: expect.stringMatching(/discard|inconclusive/) },
    { decision: "discard" },
    { decision: "discard", code: "check-broken" },
    { decision: "keep", code: "improved" },
  ]);
  expect(readFileSync(join(project, "src/primes.js"), "utf8")).toContain("composite[multiple]");
  expect(output).toMatch(/Goal done[\s\S]*2 kept[\s\S]*## Proof/);
});
