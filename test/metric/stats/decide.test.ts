import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { AttemptContext } from "../../../extensions/goal-guard/metric/stats/context.ts";
import { decideAttempt, measureAttempt } from "../../../extensions/goal-guard/metric/stats/decide.ts";
import type { Rule } from "../../../extensions/goal-guard/metric/stats/rule.ts";
import { around, rig, startFrom, type Tree } from "./rig.ts";

const ms: Rule = { id: "ms", direction: "lower" };

async function attempt(rules: Rule[], start: Tree, change: Tree, extra: Partial<AttemptContext> = {}, now = start) {
  const context = { ...(await startFrom(rules, start)), ...extra };
  const effects = rig({ baseline: start, incumbent: now, candidate: { ...start, ...change } });
  const measurement = await measureAttempt(context, effects);
  const decided = decideAttempt(context, measurement);
  const order = effects.order.map((side) => side[0]).join("");
  return { ...decided, code: decided.reason.code, order, context, measurement, reports: effects.reports };
}

describe("a noisy objective", () => {
  const start = { ms: around(100) };

  test("is run in alternating pairs, and no longer than needed", async () => {
    const kept = await attempt([ms], start, { ms: around(80) });
    expect(kept).toMatchObject({ code: "improved", order: "ciicciicci" });
    const medians = { candidate: 80.8, incumbent: 101 };
    expect(kept.reports[4]).toEqual({ stage: "attempt", pair: 3, maxPairs: 16, runsLeft: 28, medians });
    expect(await attempt([ms], start, { ms: around(120) })).toMatchObject({ decision: "discard", order: "ciic" });
  });

  test("starts with either side", async () => {
    const effects = rig({ incumbent: start, candidate: start }, { random: 0.1 });
    await measureAttempt(await startFrom([ms], start), effects);
    expect(effects.order[0]).toBe("incumbent");
  });

  test("is inconclusive when the runs run out", async () => {
    const result = await attempt([{ ...ms, sampling: "quick" }], start, { ms: [97, 97, 99.5, 100.5, 100.5] });
    expect(result).toMatchObject({ decision: "inconclusive", code: "undecided" });
  });

  test("with no drift reuses the incumbent's samples", async () => {
    const result = await attempt([{ ...ms, drift: "none" }], start, { ms: around(80) });
    expect(result).toMatchObject({ code: "improved", order: "ccccc" });
  });

  test("takes at least the pairs that its sampling asks for", async () => {
    const sampling = { min: 8, max: 12, confidence: 0.95 };
    expect((await attempt([{ ...ms, sampling }], start, { ms: around(80) })).order).toHaveLength(16);
  });

  test.each([
    [{ share: 0.25 }, "below-min-gain"],
    [{ share: 0.2 }, "improved"],
    [{ amount: 21 }, "below-min-gain"],
  ])("a gain of 20 with a least gain of %o is %s", async (minGain, code) => {
    expect(await attempt([{ ...ms, minGain }], start, { ms: around(80) })).toMatchObject({ code });
  });

  test.each([
    [{ finishing: true }, "no-worse"],
    [{ checksGained: true }, "check-gained"],
  ])("with %o need only be no worse", async (extra, code) => {
    expect(await attempt([ms], start, {}, extra)).toMatchObject({ decision: "keep", code });
    expect(await attempt([ms], start, { ms: around(110) }, extra)).toMatchObject({ code: "worse" });
  });

  test("leaves a tie, and only a tie, to the tiebreaker", async () => {
    const rules: Rule[] = [ms, { id: "lines", direction: "lower", tiebreak: true }];
    const tree = { ...start, lines: 50 };
    expect((await attempt(rules, tree, { lines: 40 })).reason).toEqual({ code: "tiebreak", metric: "lines" });
    expect(await attempt(rules, tree, { lines: 40, ms: around(110) })).toMatchObject({ code: "worse" });
    expect(await attempt(rules, tree, { lines: 60 })).toMatchObject({ code: "no-gain" });
  });
});

describe("an exact objective", () => {
  test.each([
    [1, "worse", "c"],
    [0, "no-gain", "c"],
    [-1, "improved", "cic"],
  ])("going from 0 to %d is %s", async (value, code, order) => {
    expect(await attempt([ms], { ms: 0 }, { ms: value })).toMatchObject({ code, order });
  });

  test("stops being exact when either side disagrees with itself", async () => {
    const lucky = await attempt([ms], { ms: 10 }, { ms: [9, 11, 11, 10] });
    const drifted = await attempt([ms], { ms: 10 }, { ms: 9 }, {}, { ms: 9 });
    for (const result of [lucky, drifted]) {
      expect(result).toMatchObject({ decision: "discard", measurement: { exactEnded: ["ms"] } });
    }
    expect((await attempt([ms], { ms: 10 }, { ms: 9 }, { exactEnded: ["ms"] })).order).toHaveLength(10);
  });
});

describe("constraints", () => {
  const errors: Rule = { id: "errors", max: 0 };

  test("one that held outweighs any gain, even if it breaks only now and then", async () => {
    const result = await attempt([ms, errors], { ms: around(100), errors: 0 }, { ms: 50, errors: [0, 0, 1] });
    expect(result).toMatchObject({ code: "constraint-broken", constraints: { errors: false } });
  });

  test("one that never held blocks nothing, and is a reason to keep once it holds", async () => {
    const start = { ms: around(100), errors: 3 };
    expect(await attempt([ms, errors], start, { ms: 50 })).toMatchObject({ code: "improved" });
    expect(await attempt([ms, errors], start, { errors: 0 })).toMatchObject({ code: "constraint-gained" });
    expect(await attempt([ms, errors], start, { errors: 0, ms: 150 })).toMatchObject({ code: "worse" });
  });

  test("noise at the bound is no progress", async () => {
    const result = await attempt(
      [ms, { id: "mb", max: 99.5 }],
      { ms: 5, mb: around(100) },
      { mb: [99, 99, 99, 101, 101] },
    );
    expect(result).toMatchObject({ code: "no-gain" });
  });

  test("the baseline is run only for an attempt that would be kept, beside fresh candidate runs", async () => {
    const rules: Rule[] = [ms, { id: "mb", max: "baseline" }];
    const start = { ms: 100, mb: around(50) };
    expect((await attempt(rules, start, { ms: 110 })).order).toBe("c");
    expect(await attempt(rules, start, { ms: 90 })).toMatchObject({ code: "improved", constraints: { mb: true } });
    const bloated = await attempt(rules, start, { ms: 90, mb: around(60) });
    expect(bloated).toMatchObject({ code: "constraint-broken", order: "cicbccbbccbbc" });
  });

  test("with no objective nothing is rolled back, and only the candidate is run", async () => {
    const rules: Rule[] = [{ id: "cover", min: 80, max: 100 }];
    const [met, unmet] = [
      await attempt(rules, { cover: 70 }, { cover: 80 }),
      await attempt(rules, { cover: 90 }, { cover: 79 }),
    ];
    expect(met).toMatchObject({ decision: "keep", order: "cc", constraints: { cover: true } });
    expect(unmet).toMatchObject({ decision: "keep", order: "c", constraints: { cover: false } });
  });
});

test("stored samples can be judged by other rules, and are inconclusive where they fall short", async () => {
  const { context, measurement } = await attempt([ms], { ms: around(100) }, { ms: around(80) });
  const under = (...rules: Rule[]) => decideAttempt({ ...context, rules }, measurement).reason.code;
  expect(under({ ...ms, minGain: { share: 0.5 } })).toBe("below-min-gain");
  expect(under({ ...ms, direction: "higher" })).toBe("worse");
  expect(under({ ...ms, sampling: { min: 9, max: 20, confidence: 0.99 } })).toBe("too-few-samples");
  expect(under({ id: "constructor", direction: "lower" })).toBe("too-few-samples");
  expect(under(ms, { id: "new", max: 0 })).toBe("too-few-samples");
});

test("any rules and coarse values end in a decision, and no keep breaks what held", async () => {
  const small = fc.integer({ min: -2, max: 2 });
  const values = fc.array(small, { minLength: 1, maxLength: 4 });
  const tree = fc.record({ a: values, b: values, c: values });
  const bound = fc.oneof(small, fc.constant("baseline" as const));
  const rule = (id: string): fc.Arbitrary<Rule> =>
    fc.record(
      {
        id: fc.constant(id),
        direction: fc.constantFrom("lower", "higher"),
        max: bound,
        min: bound,
        drift: fc.constant("none"),
        tiebreak: fc.boolean(),
        sampling: fc.constantFrom("quick", "standard", { min: 1, max: 9, confidence: 0.9 }),
      },
      { requiredKeys: ["id"] },
    );
  const rules = fc.tuple(rule("a"), rule("b"), rule("c"));
  const property = fc.asyncProperty(rules, tree, tree, fc.boolean(), async (rules, start, change, finishing) => {
    const { code, decision, order, context, constraints } = await attempt(rules, start, change, { finishing });
    expect(code).not.toBe("too-few-samples");
    expect(order.length).toBeLessThanOrEqual(80);
    const broken = Object.keys(constraints).filter((id) => context.held[id] && !constraints[id]);
    expect(decision === "keep" && code !== "no-objective" ? broken : []).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
