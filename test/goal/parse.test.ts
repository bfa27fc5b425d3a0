import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { UserError } from "../../extensions/goal-guard/errors.ts";
import { FrontMatter } from "../../extensions/goal-guard/goal/file/front-matter.ts";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";

const SAMPLE = `---
criteria:
  - { type: check, id: tests, run: npm test, timeout: 10m }
  - { type: metric, id: p95_ms, run: node bench.js, direction: lower, target: 200 }
scope: ["src/**"] # only these
protect: ["test/**", "bench.js"]
limits: { iterations: 20, time: 1h, cost: 5 }
---
# Make checkout fast

The café’s till is slow.

## Acceptance criteria
- The API is unchanged
- Prices stay in €
`;
const REQUEST = "Make checkout fast\n\nThe café’s till is slow.";
const EXPECTED = {
  title: "Make checkout fast",
  request: REQUEST,
  checks: [{ id: "tests", run: "npm test", timeout: 600_000 }],
  metrics: [{ id: "p95_ms", run: "node bench.js", direction: "lower", target: { value: 200 } }],
  judged: [
    { id: "request", text: REQUEST },
    { id: "c1", text: "The API is unchanged" },
    { id: "c2", text: "Prices stay in €" },
  ],
  scope: ["src/**"],
  protect: ["test/**", "bench.js"],
  drafted: { scope: false, protect: [] },
  limits: { iterations: 20, time: 3_600_000, cost: 5 },
};

const withYaml = (yaml: string): string => `---\n${yaml}\n---\nDo it\n`;
const withMetric = (keys: string): string => withYaml(`criteria:\n- { type: metric, run: b, ${keys} }`);
const bullets = (marker: string): string => SAMPLE.replace(/^- /gm, marker);

describe("a file as people save it", () => {
  test.each<[string, Buffer | string]>([
    ["clean", SAMPLE],
    ["BOM and CRLF", Buffer.from(`\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`)],
    ["CR", SAMPLE.replaceAll("\n", "\r")],
    ["UTF-16 LE, no BOM", Buffer.from(SAMPLE, "utf16le")],
    ["UTF-16 BE, no BOM", Buffer.from(SAMPLE, "utf16le").swap16()],
    ["UTF-16 LE", Buffer.from(`\uFEFF${SAMPLE}`, "utf16le")],
    ["UTF-16 BE", Buffer.from(`\uFEFF${SAMPLE}`, "utf16le").swap16()],
    ["Windows-1252", Buffer.from(SAMPLE.replace("’", "\x92").replace("€", "\x80"), "latin1")],
    ["blank lines around", `\n \n${SAMPLE}\n\n`],
    ["trailing spaces", SAMPLE.replaceAll("\n", " \n")],
    ["non-breaking spaces", SAMPLE.replaceAll(" ", "\u00a0")],
    ["colour codes", SAMPLE.replace("- Prices", "\x1b[32m- Prices\x1b[0m")],
    ["a fence around", `\`\`\`markdown\n${SAMPLE}\`\`\`\n`],
    ["capitals", SAMPLE.replace(/\b(criteria|type|check|scope|time|lower)\b/g, (word) => word.toUpperCase())],
    ["a lone glob", SAMPLE.replace('["src/**"]', ".\\src\\")],
    ["globs parted by commas", SAMPLE.replace('["test/**", "bench.js"]', "test/, ./bench.js")],
    ["curly quotes", SAMPLE.replace('"src/**"', "“src/**”")],
    ["a dollar sign", SAMPLE.replace("cost: 5", "cost: $5")],
    ["a bold heading", SAMPLE.replace("## Acceptance criteria", "**Acceptance criteria:**")],
    ["a version and an empty key", SAMPLE.replace("scope:", "version: 1\nbase:\nscope:")],
    ...["* ", "+ ", "1. ", "1) ", "a) ", "(1) ", "• ", "– ", "-", "- [x] ", "[ ] ", "    - ", "-\u00a0"].map(
      (marker): [string, string] => [`items that start with "${marker}"`, bullets(marker)],
    ),
  ])("%s", (_, source) => {
    expect(parseGoal(source)).toEqual({ ...EXPECTED, text: expect.not.stringContaining("\r") });
  });
});

test.each<[string, string, string[]]>([
  ["no list", "Fix the login.\n\nSoon.", []],
  ["no heading", "Fix it\n- one\n- two", ["one", "two"]],
  ["a request of its own", "---\nrequest: a\n---\n- one\n## More\n1. two\n## Non-goals\n- no", ["one", "two"]],
  ["a request, and any criteria", "---\nrequest: a\n---\n# T\n- note\n## Quality criteria\n- one", ["one"]],
  [
    "optional items",
    "## Criteria\n- one\n- (Optional) no\n- **Stretch:** no\n- Optional keys work",
    ["one", "Optional keys work"],
  ],
  ["prohibitions", "## Criteria\n- one\n\nDo not:\n- no\n### Out of scope\n- no\n### API\n- two", ["one", "two"]],
  ["other criteria", "# T\n## Search criteria\n- no\n## Future work\n### Criteria\n- no\n## Criteria\n- one", ["one"]],

  ["nested items", "- one\n  - detail\n- two", ["one\n- detail", "two"]],
  ["a fence", "Fix it\n```\n- type: check\n```\n- one", ["one"]],
  ["a comment", "Fix it\n<!--\n- old\n-->\n- one", ["one"]],
  ["other sections", "# T\n- note\n## Criteria\n- one\n### API\n- two\n## Notes\n- note", ["one", "two"]],
  ["two headings", "## Criteria for the API\n- one\n## Notes\n- no\n**Exit criteria**\n- two", ["one", "two"]],
  ["the word in a title", "# Fix the search criteria\nNow.\n- note\n## Criteria\n- one", ["one"]],
  ["a paragraph under the heading", "# T\n- note\n## Criteria\nIt works.", ["It works."]],
  ["labels in prose", "Fix it\n\nScope: only the parser\n\nCriteria:\n- one", ["one"]],
])("prose criteria with %s", (_, text, criteria) => {
  expect(parseGoal(text).judged.slice(1)).toEqual(criteria.map((text, at) => ({ id: `c${at + 1}`, text })));
});

test.each(["Fix it\n- one\n\n## More\n1. two", "Arréglalo. No hagas:\n- esto", "# 目标\n## 不要做\n- 这个"])(
  "lists that could mean anything are judged whole, and once: %j",
  (text) => expect(parseGoal(text).judged).toEqual([{ id: "request", text }]),
);

test("scalars stay as typed, and ids are made from the commands", () => {
  const runs = ["true", "npm run lint", "cargo test --all", "cargo test -q", "./answer"];
  const list = runs.map((run) => `- { type: check, run: ${run} }`).join("\n");
  const goal = parseGoal(withYaml(`base: 0123e45\ncriteria:\n${list}\n- { type: judge, text: Tidy }`));
  expect(goal.base).toBe("0123e45");
  expect(goal.checks.map(({ run }) => run)).toEqual(runs);
  expect(goal.checks.map(({ id }) => id)).toEqual(["true", "lint", "cargo-test", "cargo-test-2", "check"]);
  expect(goal.judged.at(-1)).toEqual({ id: "judge", text: "Tidy" });
});

test("metric values", () => {
  const keys = "direction: higher, improve: 7%, max: Baseline, min: -1.5 ms, min_gain: 2%, exit_codes: 1";
  expect(parseGoal(withMetric(`${keys}, sampling: { min: 3, max: 9, confidence: 95% }`)).metrics[0]).toMatchObject({
    improve: 0.07,
    max: "baseline",
    min: { value: -1.5, unit: "ms" },
    min_gain: { value: 2, unit: "%" },
    exit_codes: [1],
    sampling: { min: 3, max: 9, confidence: 0.95 },
  });
});

test("a file with no opening statement still has a request", () => {
  expect(parseGoal("- one\n- two").request).toBe("- one\n\n- two");
  expect(parseGoal("---\ncriteria: { type: check, run: make lint }\n---").request).toContain("make-lint");
});

const BOMB = [..."bcdefghij"].map((name, at) => `${name}: &${name} [${`*${"abcdefghi"[at]},`.repeat(9)}]`).join("\n");

test.each<[string, RegExp]>([
  [`\n\n${withYaml("scope: a\nprotcet: b")}`, /^Line 5.*protcet.*Did you mean protect/],
  [withYaml("task: a\ncritera: b"), /^Line 3.*Did you mean criteria/],
  ...["checks", "protected", "iterations", "limit"].map((key) => [withYaml(`task: a\n${key}: 5`), /not a known key/]),
  [withYaml("model: cheap/model"), /WIGGUM_JUDGE_MODEL/],
  ["---\nactive: true\n---\n", /empty/],
  [withYaml("criteria:\n- type: check\n  rnu: x"), /^Line 4.*rnu/],
  [withYaml("criteria:\n- type: check"), /^Line 3.*run is missing/],
  [withYaml("criteria:\n- npm test"), /^Line 3.*type: check/],
  [withYaml("criteria:\n- type: check\n  run: ! grep TODO a"), /^Line 4.*quotes/],
  [withYaml("criteria:\n- type: check\n  run: [ -f a ]"), /^Line 4.*quotes/],
  [withYaml("criteria:\n- { type: check, run: a, pending_exit_codes: 0 }"), /from 1 to 255/],
  [withYaml("criteria:\n- { type: check, run: a, id: x }\n- { type: judge, text: b, id: X }"), /^Line 4.*twice/],
  ...["request", "Answer", "c1"].map((id): [string, RegExp] => [withMetric(`max: 0, id: ${id}`), /reserved/]),
  [withYaml("request: Fix bug #12"), /comment.*quotes/],
  [withYaml("scope: a\nScope: b"), /^Line 3.*twice/],
  [withYaml("scope: **/*.ts"), /quotes/],
  [withYaml("scope: /home/me/src"), /relative/],
  [withYaml("protect: C:\\src"), /relative/],
  [withYaml("limits: { time: 30 }"), /time must be a time with a unit/],
  [withYaml("limits: { iterations: 0 }"), /above zero/],
  [withYaml("version: 2\nnew_key: 1"), /version 2 is newer/],
  [withYaml("judge: cheap/model"), /WIGGUM_JUDGE_MODEL/],
  [withYaml(`limits:\n${`a: &a [x]\n${BOMB}`.replace(/^/gm, "  ")}`), /aliases/],
  [withYaml("scope: &a [*a]"), /aliases/],
  [withMetric("unit: ms"), /needs a direction/],
  [withMetric("target: 5"), /target needs a direction/],
  [withMetric("direction: lower, target: 5, improve: 5%"), /Keep one/],
  [withMetric("direction: lower, improve: 20"), /percentage/],
  [withMetric('direction: lower, target: "1,200"'), /no commas/],
  [withMetric("direction: lower, tiebreak: true"), /second objective/],
  [withMetric("min: 2, max: 1"), /above max/],
  ["---js\n{ scope: process.exit(1) }\n---\nDo it", /YAML only/],
  ["---\nscope: a\nDo it", /never closed/],
  ["# Title\n---\nbase: main\n---\nDo it", /^Line 3.*read as prose/],
  ["criteria:\n  - type: check\n    run: a\n\nDo it", /^Line 2.*read as prose/],
  ["# Title\n```yaml\nprotect: [test]\n```\nDo it", /read as prose/],
  ["+++\nscope = 'a'\n+++\nDo it", /read as prose/],
  ["", /empty/],
  ["---\nscope: a\n---\n## Criteria\n- [ ]\n", /empty/],
  ["- a\n".repeat(201), /201 criteria/],
  ["a".repeat(256 * 1024 + 1), /256 KB/],
  [`${"> ".repeat(9000)}a`, /nested/],
  ["PK\0\0", /not plain text/],
])("refusal %#", (text, message) => {
  expect(() => parseGoal(text)).toThrow(UserError);
  expect(() => parseGoal(text)).toThrow(message);
});

test("a damaged file gives a goal or a UserError, never a crash", () => {
  const piece = fc.constantFrom(..."\n:-[]{}&*!#\"'?|>, ", "", "---\n", "```\n", "__proto__: a\n", "? ");
  const edits = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(12), piece), { maxLength: 4 });
  const survives = fc.property(edits, (list) => {
    const text = list.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), SAMPLE);
    try {
      return parseGoal(text).judged[0]?.id === "request";
    } catch (error) {
      return error instanceof UserError;
    }
  });
  fc.assert(survives, { seed: 1, numRuns: 300 });
});

test("the front matter has a JSON Schema", () => {
  expect(z.toJSONSchema(FrontMatter, { io: "input" })).toMatchObject({
    additionalProperties: false,
    properties: { criteria: { type: "array" }, scope: { type: "array" } },
  });
});
