import { describe, expect, test } from "vitest";
import { UserError } from "../../../extensions/goal-guard/errors.ts";
import { freeze, readNumber } from "../../../extensions/goal-guard/metric/read/read.ts";
import { fixture, metricOf, ran, read, refusal, reread } from "./support.ts";

describe("the baseline", () => {
  test("gives the format, field, unit and line", () => {
    expect(freeze(metricOf(), ran("warming up\n  \x1b[32mp95: 12 ms\x1b[0m\n"))).toEqual({
      frozen: { format: "pairs", field: "p95", unit: "ms", unitPrinted: true },
      value: 12,
      line: "p95: 12 ms",
    });
  });

  test.each([
    "METRIC a=1\nMETRIC b=2",
    'size (kB): 1\n{"a":{"b":2}}\n3',
    " 4  8 50 a.py",
    "4\t/opt/a/\n8\t/opt/",
    fixture("hyperfine-two"),
    fixture("go-bench-two"),
    fixture("c8") + fixture("gnu-time"),
  ])("with several numbers offers selects that each read their line (%#)", (output) => {
    const choices = [...refusal(() => read(output)).matchAll(/select: (".*") {3}# (.*)/g)];
    expect(choices.length).toBeGreaterThan(1);
    for (const [, select = "", line] of choices) {
      expect(freeze(metricOf({ select: JSON.parse(select) }), ran(output)).line).toBe(line);
    }
  });

  test("does not pass over an unreadable number for the one beside it", () => {
    expect(refusal(() => read("p95: NaN\nruns: 10"))).toContain('"p95" is not readable');
  });

  test("with no number shows the output and how to print one", () => {
    expect(() => read("")).toThrow(UserError);
    expect(refusal(() => read(""))).toContain("The output is empty");
    expect(refusal(() => read("all good"))).toMatch(/METRIC result=123.*all good/s);
    expect(refusal(() => read("all good", {}, { cut: true }))).toContain("middle was dropped");
    expect(refusal(() => read("METRIC a="))).toContain("must be one number");
  });
});

describe("a later run", () => {
  test("reads the frozen field, whatever else is printed", () => {
    expect(reread("took: 12", "METRIC result=1\ntook: 11\nother: 3\n4")).toBe(11);
  });

  test.each([
    ["METRIC a=1", "METRIC b=1"],
    ["METRIC a=1", "a: 1"],
    ["42", ""],
    ['{"loss":0.9}', '{"loss":0.9}\n{"loss":0.'],
    ['{"loss":0.9}', '{"loss":0.9}\n{"loss":NaN}'],
  ])("after %j, %j lacks the field", (baseline, later) => {
    expect(refusal(() => reread(baseline, later))).toContain("this output does not have it");
  });

  test.each([
    ["METRIC a=1", "METRIC a=9\nMETRIC a=1"],
    ["42", "41\n42"],
    ['{"a":1}', '{"a":9,"a":1}'],
  ])("after %j, %j gives two values", (baseline, later) => {
    expect(refusal(() => reread(baseline, later))).toContain("different values");
    expect(refusal(() => read(later))).toContain("different values");
  });

  test("is refused when the field is unreadable anywhere", () => {
    expect(refusal(() => reread("a: 1", "a: 1\na: NaN"))).toContain("not a finite");
    expect(refusal(() => reread('{"a":1}', '{"a":null}'))).toContain("not a finite");
  });
});

test.each([undefined, "wall"])("a failed run has no number, with select %s", (select) => {
  const metric = metricOf({ select });
  const { frozen } = freeze(metric, ran("7"));
  for (const [end, why] of [
    [{ exitCode: 1 }, "exit_codes: [0, 1]"],
    [{ exitCode: undefined }, "ended by a signal"],
    [{ timedOut: true }, "timed out"],
  ] as const) {
    expect(refusal(() => freeze(metric, ran("0", end)))).toContain(why);
    expect(refusal(() => readNumber(metric, frozen, ran("0", end)))).toContain(why);
  }
});

describe("select", () => {
  test("wall is our own timing", () => {
    expect(read("a: 1", { select: "wall" })).toBe("1500 ms");
    expect(read("", { select: "wall", unit: "s" })).toBe("1.5 s");
  });

  test("beats the id, and lists the choices when it matches nothing", () => {
    expect(read("a: 1\nb: 2", { id: "a", select: "B" })).toBe("2");
    expect(refusal(() => read("a: 1", { select: "c" }))).toContain('select: "a"');
  });

  test("a regex takes its first group, and the unit that follows", () => {
    expect(read("passed 3/4 cases", { select: String.raw`passed (\d+)` })).toBe("3");
    expect(reread("Done in 1.01 s.", "done in 980 ms.", { select: String.raw`/done in ([\d.]+)/i` })).toBe(0.98);
  });

  test.each([
    [String.raw`in (\d+)`, "in 12.5", "only a part"],
    [String.raw`.*(\d+) ms`, "in 125 ms", "only a part"],
    [String.raw`(\d+) points`, "got -3 points", "only a part"],
    [String.raw`in (\d+)`, "in 1\nin 2", "different values"],
    [String.raw`in (\d*)`, "in no time", "must be one number"],
    ["in (", "in 1", "nor a regex that works"],
    ["(a+)+$", `${"a".repeat(60)}!`, "took too long"],
  ])("the regex %s on %j is refused: %s", (select, output, why) => {
    expect(refusal(() => read(output, { select }))).toContain(why);
  });
});
