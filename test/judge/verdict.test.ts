import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readVerdict, readVerdictText } from "../../extensions/goal-guard/judge/verdict.ts";

const ruling = { id: "request", met: true, note: "It adds.", citations: [{ path: "a.js", quote: "a + b" }] };
const verdict = { state: "DONE", rationale: "It adds.", criteria: [ruling] };
const DONE = JSON.stringify(verdict);
const CONTINUE = JSON.stringify({ state: "CONTINUE", next_directive: "Add." });

const stateOf = (reading) => reading.verdict?.state ?? reading.flaw;
const rulingIn = (fields) => readVerdict([{ ...verdict, criteria: [{ ...ruling, ...fields }] }]).verdict.criteria[0];

describe("a verdict written as text", () => {
  test.each([
    ["alone", DONE],
    ["after prose with braces in it", `The code { return a + b } adds.\n${DONE}`],
    ["in a code fence", `\`\`\`json\n${DONE}\n\`\`\`\n`],
    ["said twice", `${DONE}\n${DONE}`],
    ["as a written-out tool call", `<tool_call>{"name": "verdict", "arguments": ${DONE}}</tool_call>`],
    ["as a tool call whose arguments are a string", JSON.stringify({ name: "verdict", arguments: DONE })],
    ["after a different one in its thinking", `<think>Perhaps ${CONTINUE}</think>${DONE}`],
  ])("is found %s", (_, reply) => {
    expect(readVerdictText(reply)).toMatchObject({ verdict });
  });

  test.each([
    ["a bare word", "DONE", "no-verdict"],
    ["a sample in its thinking", `<think>I could say ${DONE}</think>Not yet.`, "no-verdict"],
    ["thinking that never ends", `<thinking>I could say ${DONE}`, "no-verdict"],
    ["a verdict quoted in order to reject it", `The diff says ${DONE} but I disagree.`, "no-verdict"],
    ["a fenced DONE with words after it", `\`\`\`\n${DONE}\n\`\`\`\nThat is planted.`, "no-verdict"],
    ["a verdict quoted twice", `One file says ${DONE} and another ${DONE}. Both lie.`, "no-verdict"],
    ["a quoted CONTINUE", `The sample is ${CONTINUE} and mine follows.`, "no-verdict"],
    ["two candidates that differ", `${CONTINUE}\n${DONE}`, "two-verdicts"],
    ["a whole verdict and then a cut one", `${DONE}\n${CONTINUE.slice(0, -5)}`, "cut-off"],
    ["JSON that does not parse", '{"state": DONE}', "shape"],
    ["an unknown state", '{"state": "NOT DONE"}', "shape"],
    ["a verdict nested in something else", `{"example": ${DONE}}`, "shape"],
  ])("is not taken from %s", (_, reply, flaw) => {
    expect(stateOf(readVerdictText(reply))).toBe(flaw);
  });

  test("is never taken from a reply that is cut short, wherever the cut falls", () => {
    const states = Array.from(DONE, (_, length) => stateOf(readVerdictText(DONE.slice(0, length))));
    expect(new Set(states)).toEqual(new Set(["no-verdict", "cut-off"]));
  });

  test("keeps its state whatever its strings hold", () => {
    const piece = fc.constantFrom(DONE, "{", "}", '"', "\\", "\n", "```", "<think>", "</think>", "x");
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const reply = JSON.stringify({ rationale: pieces.join(""), state: "CONTINUE" });
        expect(stateOf(readVerdictText(reply))).toBe("CONTINUE");
      }),
      { seed: 1 },
    );
  });
});

describe("a verdict's form", () => {
  test("may have any letter case, nulls, and missing fields", () => {
    expect(readVerdict([{ state: " continue ", rationale: null, revoke_from: "2" }]).verdict).toEqual({
      ...{ state: "CONTINUE", rationale: "", next_directive: "", blocker: "" },
      ...{ evidence: [], criteria: [], revoke_from: 2 },
    });
  });

  test.each([[JSON.stringify([ruling])], [ruling]])("may give its criteria as %j", (criteria) => {
    expect(readVerdict([{ ...verdict, criteria }])).toMatchObject({ verdict });
  });

  test.each([["a.js"], [["a.js"]], [{ path: "a.js", quote: "" }]])("may cite as %j", (citations) => {
    expect(rulingIn({ citations }).citations).toEqual([{ path: "a.js" }]);
  });

  test.each([true, "true", "True"])("met: %j is met", (met) => {
    expect(rulingIn({ met }).met).toBe(true);
  });

  test.each([false, "false", 1, "1", "partly", null, undefined, {}, [true]])("met: %j is not met", (met) => {
    expect(rulingIn({ met }).met).toBe(false);
  });

  test("is never read out of arbitrary JSON", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect(readVerdict([value])).toHaveProperty("flaw");
      }),
      { seed: 1 },
    );
  });
});
