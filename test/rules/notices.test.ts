// The order in which a summary, a proof, a report and a pull request tell of a run.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { latestLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { collectNotices } from "../../extensions/goal-guard/report/notices.ts";
import { call, check, criteriaIn, done, goalFile, probe, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";

const remarks = ({ text }) =>
  call("verdict", {
    state: "DONE",
    criteria: criteriaIn(text).map((id) => ({ id, met: true, citations: [{ path: "p1" }] })),
    concerns: ["lib/old.js:3-5 It greets too, unlike greeting.txt. See localhost:3000."],
    assumptions: ["The greeting is in English."],
    left_to_do: ["Restart the greeter."],
  });

test("every view has what to know, then what to do, then the evidence", async () => {
  const w = await night({ judge: [probe("grep -x hello greeting.txt"), remarks] });
  const { stdout } = await w.goal("start");
  const page = readFileSync(join(w.cwd, /Report: (.+)/.exec(stdout)[1]), "utf8");
  const views = [w.archives()[0].split("## Proof")[1], page, (await w.goal("report --markdown")).stdout];
  for (const view of [stdout, ...views])
    expect(view).toMatch(/done.*Concern: lib.*Taken to mean: The greeting.*Restart the greeter.*grep hello/s);
  for (const view of views) expect(view).toContain("grep -x hello greeting.txt");
  const { toKnow, toDo } = collectNotices(latestLedger(w.cwd).state);
  expect([...toKnow, ...toDo].filter(({ isInformation }) => !isInformation)).toMatchObject([
    { kind: "concern", where: [{ path: "lib/old.js", from: 3, to: 5 }, { path: "greeting.txt" }] },
    { kind: "to-do" },
  ]);
});

test("an isolated run's summary has no command's output, and no path from outside the project", async () => {
  const setup = "echo TRACE | tr A-Z a-z; exit 1";
  const w = await night({
    goal: goalFile({ criteria: [check("says", "sh a.test.sh")], tests: ["a.test.sh"], setup }),
    files: { "a.test.sh": "true\n" },
    worker: [write({ "a.test.sh": "grep hello greeting.txt\n" }), greets[0], say("Done.")],
    judge: done("greeting.txt"),
  });
  const result = await w.goal("start --isolate");
  expectDone(result);
  expect(result.stdout).toMatch(/^Goal done.*\n +The original tests were not run.*failed \(exit 1\)\.\n/);
  expect(result.stdout).toContain("Report: /goal report --run greet\n");
  for (const noise of ["trace", w.home]) expect(result.stdout).not.toContain(noise);
});
