import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { extractAdvice, listComplaints } from "../../extensions/goal-guard/judge/soundness.ts";
import { readVerdict } from "../../extensions/goal-guard/judge/verdict.ts";

const SOURCES = new Map([
  [
    "sum.js",
    { changed: true, texts: ["let x;\nreturn a + b;\n", "@@ -1 +1 @@\n let x;\n-return a - b;\n+return a + b;"] },
  ],
  ["api.js", { changed: false, texts: ["export { sum };\n"] }],
  ["tests", { changed: true, texts: ["[tests] check `npm test`: passed"] }],
]);
const grounds = {
  criteria: ["request", "c1"],
  revocable: [2, 5],
  citable: ["sum.js"],
  source: async (path) => SOURCES.get(path),
};

const verdictOf = (fields) => readVerdict([fields]).verdict;
const complaints = (fields) => listComplaints(verdictOf(fields), grounds);
const met = (id, ...citations) => ({ id, met: true, citations });
const aboutDone = (...criteria) => complaints({ state: "DONE", criteria });
const aboutRequest = (...citations) => aboutDone(met("request", ...citations), met("c1", "api.js"));
const one = (text) => [expect.stringContaining(text)];

describe("a DONE is sound", () => {
  test.each(["sum.js", "`sum.js`", "sum.js:2", "sum.js#L1-L2", "modified sum.js (+1 -1)", "tests", "check: tests"])(
    "citing %s",
    async (path) => {
      expect(await aboutRequest(path)).toEqual([]);
    },
  );

  test.each([
    ["with other white space", "return  a+b;"],
    ["with a diff's marks", "+let x;\n+return a + b;"],
    ["with a listing's line numbers", "1: let x;\n2: return a + b;"],
    ["with a part left out", "let x; … a + b"],
    ["of a removed line", "return a - b;"],
  ])("with a quote %s", async (_, quote) => {
    expect(await aboutRequest({ path: "sum.js", quote })).toEqual([]);
  });

  test("whatever it says about ids that are no criteria", async () => {
    expect(await aboutDone(met("REQUEST", "sum.js"), met("c1", "sum.js"), met("style", "none.js"))).toEqual([]);
  });
});

describe("a DONE is unsound", () => {
  test("with a criterion left out, unmet, ruled both ways or uncited", async () => {
    const request = met("request", "sum.js");
    const unmet = { ...met("c1", "sum.js"), met: false };
    expect(await aboutDone(request)).toEqual(one('no entry with the id "c1"'));
    expect(await aboutDone(request, unmet)).toEqual(one("not marked as met"));
    expect(await aboutDone(request, met("c1", "sum.js"), unmet)).toEqual(one("not marked as met"));
    expect(await aboutDone(request, met("c1"))).toEqual(one("no citation"));
  });

  test("with an invented path, even beside a real one", async () => {
    expect(await aboutRequest("sum.js", "add.js")).toEqual(one('"add.js"'));
  });

  test.each(["return a * b;", "export { sum };", "return a b;", "return ... * b", "a + b ... let x", "..."])(
    "with the invented quote %s",
    async (quote) => {
      expect(await aboutRequest({ path: "sum.js", quote })).toEqual(one(quote));
    },
  );

  test("whatever surrounds an invented word in a quote", async () => {
    const around = fc.array(fc.constantFrom("+", "-", "1:", " ", "\n", "`", "...", "return a + b;"));
    await fc.assert(
      fc.asyncProperty(around, around, async (before, after) => {
        const quote = [...before, "invented", ...after].join("");
        expect(await aboutRequest({ path: "sum.js", quote })).toHaveLength(1);
      }),
      { seed: 1 },
    );
  });

  test("when the request rests on unchanged files alone", async () => {
    expect(await aboutRequest("api.js")).toEqual(one("did not change"));
    expect(await aboutRequest("api.js", "sum.js")).toEqual([]);
  });
});

describe("any other verdict", () => {
  test("needs no citations, but must say something", async () => {
    expect(await complaints({ state: "CONTINUE", rationale: "No.", criteria: [met("c1", "none.js")] })).toEqual([]);
    expect(await complaints({ state: "BLOCKED" })).toEqual(one("nothing says why"));
  });

  test("can revoke only a kept attempt", async () => {
    const redirect = { state: "REDIRECT", rationale: "It caches the answer." };
    expect(await complaints({ ...redirect, revoke_from: 5 })).toEqual([]);
    expect(await complaints({ ...redirect, revoke_from: 3 })).toEqual(one("2, 5"));
  });

  test.each([
    [{ state: "CONTINUE", rationale: "why", next_directive: "next", blocker: "key" }, "next"],
    [{ state: "BLOCKED", rationale: "why", next_directive: "next", blocker: "key" }, "key"],
    [{ state: "CONTINUE", rationale: "why" }, "why"],
    [{ state: "CONTINUE", criteria: [{ met: true, note: "fine" }, { note: "gap" }] }, "gap"],
  ])("has its advice found in %j", (fields, advice) => {
    expect(extractAdvice(verdictOf(fields))).toBe(advice);
  });
});
