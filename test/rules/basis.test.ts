// A criterion is marked as run only for what a command has shown.

import { expect, test } from "vitest";
import { latestLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { listCriteria } from "../../extensions/goal-guard/report/criteria.ts";
import { call, check, goalFile, probe, say, world } from "../support/engine.ts";
import { BADGE, paint, shoot } from "../support/goals/badge.ts";

const CITING = {
  turned: ["is-blue", "**Run**: red at the start, green now"],
  unrelated: ["lint", "Only **read**: what it cites was green at the start too"],
  probed: ["p1", "**Run**: red at the start, green now"],
  kept: ["p2", "**Run**: green at the start too"],
  failing: ["p3", "Only **read**"],
  drawn: ["p4", "**Run** and looked at"],
  request: ["colour", "Only **read**"],
};

test("red at the start and green now is told apart from green both times, and from reading", async () => {
  const ids = Object.keys(CITING);
  const judged = ids.slice(0, -1).map((id) => ({ type: "judge", id, text: `It is ${id}` }));
  const criteria = ids.map((id) => ({ id, met: true, citations: [CITING[id][0]] }));
  const w = await world({
    files: BADGE.files,
    takesImages: true,
    goal: goalFile({ criteria: [check("is-blue", "grep blue colour"), check("lint", "true"), ...judged] }),
    worker: [paint, say("Done.")],
    judge: [
      probe("grep blue colour"),
      probe("true"),
      probe("false"),
      shoot,
      call("verdict", { state: "DONE", criteria }),
    ],
  });
  const result = await w.goal("start");
  expect(result.stdout).toContain("Only read by the judge, and not run: request, unrelated, failing\n");
  const marks = [...w.archives()[0].matchAll(/^- `([\w-]+)` \(.*\n(?: {2}- `.*\n)* {2}- (.*)/gm)];
  expect(Object.fromEntries(marks.map(([, id, mark]) => [id, mark]))).toEqual({
    ...Object.fromEntries(ids.map((id) => [id, CITING[id][1]])),
    "is-blue": "**Run**: red at the start, green now",
    lint: "**Run**: green at the start too",
  });
  expect(w.requests("worker")[0].news).toMatch(/at sealing:\n- is-blue: failed \(exit 1\) in .*\n- lint: passed in/);

  const { state } = latestLedger(w.cwd);
  const binding = Object.assign(state.probes.get("p1"), { listed: true });
  const findAtStart = () => listCriteria(state).find(({ id }) => id === "p1").atStart;
  expect(findAtStart()).toBe("red");
  binding.start.isUnbuilt = true;
  expect(findAtStart()).toBeUndefined();
});
