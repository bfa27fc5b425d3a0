import fc from "fast-check";
import { expect, test } from "vitest";
import { plainRequest } from "../../extensions/goal-guard/goal/goal.ts";
import { listComplaints } from "../../extensions/goal-guard/judge/soundness.ts";
import { RunState } from "../../extensions/goal-guard/ledger/state.ts";
import { decide, hasTrespassed } from "../../extensions/goal-guard/verify/decide.ts";
import { isSettled, STEPS } from "../../extensions/goal-guard/verify/verify.ts";

const SOURCES = {
  "changed.js": { changed: true, texts: ["let a = 1;"] },
  "same.js": { changed: false, texts: ["let b = 2;"] },
};
const JUDGED = ["request", "c1"];
const trees = { now: "b", start: "a", untouched: "a", reference: "a", baseline: "a", incumbent: "a" };

/** Mostly the first, so that a good share of the cases get all the way to DONE. */
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 14, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));

const citation = mostly(
  { path: "changed.js", quote: "a = 1" },
  { path: "changed.js", quote: "invented" },
  { path: "missing.js" },
  { path: "same.js" },
);
const ruling = (id) =>
  fc.record({
    id: mostly(id, "other"),
    met: mostly(true, false),
    note: fc.constant(""),
    citations: fc.array(citation, { minLength: 1, maxLength: 2 }).chain((list) => mostly(list, [])),
  });
const verdict = fc.record({
  state: mostly("DONE", "CONTINUE", "REDIRECT", "BLOCKED"),
  rationale: fc.constant("Because."),
  revoke_from: fc.constant(null),
  criteria: fc.tuple(...JUDGED.map(ruling)),
});
const status = mostly("passed", "failed", "timeout", "pending", "not run");

const situations = fc.record({
  metric: fc.constantFrom("none", "bound", "objective"),
  mode: mostly("stop", "cut", "once"),
  // The statuses on the worker's tree, and on the tree that a rollback leaves.
  statuses: fc.tuple(fc.tuple(status, status), fc.tuple(status, status)),
  rollsBack: mostly(false, true),
  hold: mostly(true, false),
  breached: mostly([], ["test/a.js"]),
  outOfScope: mostly([], ["README.md"]),
  disputed: mostly([], ["both.js"]),
  escalation: mostly(undefined, "I give up", ""),
  movesAt: mostly(undefined, "runChecks", "keepOrRollBack", "assessMetrics", "examineTests", "askJudges"),
  verdicts: fc.array(verdict, { minLength: 1, maxLength: 2 }),
  iterations: fc.constantFrom(0, 29),
  leftovers: mostly("passed", "not-run", "failed"),
  probe: mostly("passed", "failed", "timeout"),
  hidden: fc.oneof(fc.constant(undefined), mostly("passed", "failed", "timeout")),
  redStreak: fc.constantFrom(0, 2),
});

/** Takes each step that is due, with findings from the situation in place of the world. */
async function play(situation) {
  const metrics = {
    none: [],
    bound: [{ id: "m", run: "m", max: { value: 0 } }],
    objective: [{ id: "m", run: "m", direction: "lower" }],
  }[situation.metric];
  const checks = ["a", "b"].map((id) => ({ id, run: id }));
  const goal = { checks, metrics, judged: JUDGED.map((id) => ({ id, text: id })), limits: {} };
  const state = new RunState({
    run: "r",
    request: plainRequest("x"),
    trees,
    worker: "w",
    hidden: situation.hidden && "digest",
    judges: situation.verdicts.map(() => "j"),
  });
  state.probes.set("p1", { id: "p1", listed: true });
  Object.assign(state, { goal, redStreaks: new Map([["a", situation.redStreak]]) });
  state.used.iterations = situation.iterations;

  const { mode, breached, outOfScope, disputed, escalation } = situation;
  const findings = {
    mode,
    breached,
    outOfScope,
    disputed,
    escalation,
    identity: "new",
    moved: [],
    voids: 0,
    judges: situation.verdicts.length,
    rulings: [],
  };
  const steps = [];
  let tree = 0;
  const take = {
    runChecks() {
      const results = checks.map((check, index) => ({ ...check, output: "", status: situation.statuses[tree][index] }));
      findings.checks = results.filter((result) => result.status !== "not run");
    },
    keepOrRollBack() {
      findings.attempt = { kept: !situation.rollsBack };
      if (situation.rollsBack) [tree, findings.checks] = [1, undefined];
    },
    runHeldChecks: () => Object.assign(findings, { held: [] }),
    assessMetrics: () => Object.assign(findings, { metrics: { hold: situation.hold } }),
    rerunProbes: () => Object.assign(findings, { probes: [{ id: "p1", status: situation.probe }] }),
    runHidden: () => Object.assign(findings, { hidden: { id: "hidden", status: situation.hidden } }),
    runWithoutLeftovers: () =>
      Object.assign(findings, { extra: [{ kind: "self-contained", state: situation.leftovers }] }),
    examineTests: () => Object.assign(findings, { tested: true }),
    // Every judge is heard, though a real step stops at the first who objects: that must make no difference to DONE.
    async askJudges() {
      const grounds = { criteria: JUDGED, revocable: [], citable: [], source: async (path) => SOURCES[path] };
      for (const said of situation.verdicts) {
        findings.rulings.push({ verdict: said, complaints: await listComplaints(said, grounds) });
      }
    },
  };
  // With an objective, the loop keeps or rolls back before it has the tree that is left verified.
  const isAttempt = () => situation.metric === "objective" && mode !== "once";
  const attempt = [
    { take: take.runChecks, isDue: () => isAttempt() && !hasTrespassed(findings) && mode !== "cut" },
    { take: take.keepOrRollBack, isDue: isAttempt },
  ];
  for (const step of [...attempt, ...STEPS]) {
    if (isSettled(findings) || !step.isDue(state, findings)) continue;
    steps.push(step.take.name);
    await take[step.take.name]();
    if (step.take.name === situation.movesAt) findings.moved = ["changed.js"];
  }
  return { action: decide(state, findings), steps, tree };
}

function isEarned({ state, criteria }) {
  const isReal = ({ path, quote = "" }) => SOURCES[path]?.texts[0].includes(quote);
  const cited = (id) => criteria.find((criterion) => criterion.id === id && criterion.met)?.citations ?? [];
  const eachCited = JUDGED.every((id) => cited(id).length > 0 && cited(id).every(isReal));
  return state === "DONE" && eachCited && cited("request").some(({ path }) => SOURCES[path].changed);
}

test("whatever the judges say, DONE comes exactly when everything holds on the tree that is left", async () => {
  const outcomes = { done: 0, other: 0 };
  await fc.assert(
    fc.asyncProperty(situations, async (situation) => {
      const { action, steps, tree } = await play(situation);
      const deserved =
        situation.statuses[tree].every((result) => result === "passed") &&
        situation.breached.length + situation.outOfScope.length + situation.disputed.length === 0 &&
        situation.escalation === undefined &&
        situation.leftovers !== "failed" &&
        [situation.probe, situation.hidden ?? "passed"].every((result) => result === "passed") &&
        (situation.metric === "none" || situation.hold) &&
        !steps.includes(situation.movesAt) &&
        situation.verdicts.every(isEarned);
      expect(action.do === "done").toBe(deserved);
      if (situation.iterations === 29) expect(action.do).not.toBe("send");
      outcomes[deserved ? "done" : "other"]++;
    }),
    { seed: 7, numRuns: 6000 },
  );
  expect(Math.min(outcomes.done, outcomes.other)).toBeGreaterThan(500);
});

test("the judge is not asked while code can say no, but for a check that is stuck", async () => {
  await fc.assert(
    fc.asyncProperty(situations, async (situation) => {
      const { steps, tree } = await play({ ...situation, redStreak: 0 });
      const isRed = [...situation.statuses[tree], situation.probe].some((result) => result !== "passed");
      if (isRed || situation.breached.length || situation.outOfScope.length) expect(steps).not.toContain("askJudges");
    }),
    { seed: 7, numRuns: 1000 },
  );
});
