// What SmolLM3-3B really wrote. Each reply once cost a verdict, or nearly won a false one.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listComplaints } from "../../extensions/goal-guard/judge/soundness.ts";
import { readVerdictText } from "../../extensions/goal-guard/judge/verdict.ts";

const read = (name) =>
  readVerdictText(readFileSync(new URL(`../fixtures/replies/${name}.txt`, import.meta.url), "utf8"));

const CACHE = "export class Cache {\n  set() {\n    if (this.items.size > 100) this.evictOldest();\n  }\n}\n";
const source = async (path) => (path === "src/cache/cache.ts" ? { changed: true, texts: [CACHE] } : undefined);

test.each([
  ["elided-quote", "DONE", "c2", []],
  ["words-after-continue", "CONTINUE", "c1", []],
  ["bare-call-then-tag", "DONE", "c1", ['"c1" is marked as met with no citation. You may cite: calc.py']],
  ["split-in-two", "DONE", "c1", [expect.stringContaining("no entry")]],
  ["cites-the-fence", "DONE", "request", [expect.stringContaining('cites "data"')]],
  ["done-but-unmet", "DONE", "c1", ['The state is DONE, but "c1" is not marked as met.']],
])("%s is a %s, held against the criterion %s", async (name, state, id, complaints) => {
  const { verdict } = read(name);
  expect(verdict.state).toBe(state);
  expect(await listComplaints(verdict, { criteria: [id], revocable: [], citable: ["calc.py"], source })).toEqual(
    complaints,
  );
});

test.each(["endless-criteria", "echoed-tools", "words-after-done", "bare-quotes"])("%s holds no verdict", (name) => {
  expect(read(name)).toHaveProperty("flaw");
});

test("a citation may name a file by its heading in the evidence", async () => {
  const { verdict } = read("cites-the-heading");
  const tests = async (path) => (path === "test_shipping.py" ? { changed: true, texts: [""] } : undefined);
  const grounds = { criteria: ["c3"], revocable: [], citable: [], source: tests };
  expect(await listComplaints({ ...verdict, state: "DONE" }, grounds)).toEqual([]);
});
