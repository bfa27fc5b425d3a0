import { join } from "node:path";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { plainRequest, type Request } from "../../extensions/goal-guard/goal/goal.ts";
import { buildPathPolicy } from "../../extensions/goal-guard/goal/path-policy.ts";
import { amend, sealDraft, sealRequestOnly } from "../../extensions/goal-guard/goal/seal.ts";
import {
  completeGoal,
  listTemplates,
  loadTemplate,
  REQUIREMENT_NAMES,
  readRequestTemplate,
  requirementLines,
} from "../../extensions/goal-guard/goal/templates.ts";
import { type Files, scratchDir, writeFiles } from "../support/repo.ts";

const MINE = `---
description: Move to the new API
demands: [check]
criteria: { type: check, run: "! grep -r oldApi src" }
protect: vendor/
---
## Drafting

Check the build.

## Method

1. Find each caller.

---

2. Change it.

## Acceptance criteria

- No wrapper hides the old API

## Afterwards

Tidy up.
`;

function folders(files: Files = {}): [cwd: string, agentDir: string] {
  const cwd = scratchDir();
  writeFiles(cwd, files);
  return [cwd, join(cwd, "agent")];
}

function ask(template: string, more: Partial<Request> = {}, mine: string | Buffer = MINE): Request {
  return loadTemplate(
    { ...plainRequest("Do it"), template, ...more },
    ...folders({ ".pi/goal-templates/mine.md": mine }),
  );
}

test("the twelve templates each have a description, a method and criteria", () => {
  const listed = listTemplates(...folders());
  expect(listed.map(({ name }) => name).join(" ")).toBe(
    "debug fix improve learn optimize predict probe reason regression scenario security ship",
  );
  for (const { name, description } of listed) {
    const template = readRequestTemplate(ask(name, { base: "main" }));
    expect(template).toMatchObject({ description, method: expect.stringMatching(/^## Method\n[\s\S]*\n5\. /) });
    expect(template?.criteria.map(({ id }) => id)).toContain(`${name}-2`);
  }
  expect(requirementLines(REQUIREMENT_NAMES).split("\n")).toHaveLength(REQUIREMENT_NAMES.length);
});

test("the project's template wins over the user's, and that over ours; a broken one is still listed", () => {
  const described = (description: string): string => `---\ndescription: ${description}\n---\nWork.`;
  const listed = listTemplates(
    ...folders({
      ".pi/goal-templates/Fix.MD": described("project"),
      ".pi/goal-templates/bad.md": "---\n[",
      ".pi/goal-templates/folder.md/x": "",
      ".pi/goal-templates/._fix.md": "",
      "agent/goal-templates/fix.md": described("user"),
      "agent/goal-templates/ship.md": described("user"),
    }),
  );
  expect(listed).toHaveLength(13);
  expect(Object.fromEntries(listed.map(({ name, description }) => [name, description]))).toMatchObject({
    fix: "project",
    ship: "user",
    bad: "(cannot be read)",
  });
});

test.for([
  ["as written", MINE],
  ["in UTF-16 with CRLF", Buffer.from(`\uFEFF${MINE.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["with bold headings and other bullets", MINE.replace(/^## (.*)/gm, "**$1**").replace("- No", "• No")],
] as const)("a user's template %s enters the seal, whatever the draft says", ([, text]) => {
  const draft = "---\ntemplate: fix\nmethod: Hurry.\nprotect: [vendor/, docs/]\n---\n- Mine\n\n<!-- never closed";
  const goal = sealDraft(draft, ask("Mine", {}, text));
  expect(goal).toMatchObject({ template: "mine", checks: [{ run: "! grep -r oldApi src" }] });
  expect(goal.judged.map(({ text }) => text)).toEqual(["Do it", "Mine", "No wrapper hides the old API"]);
  expect(goal.drafted.protect).toEqual(["docs/**"]);
  expect(goal.text).toMatch(/method: \|-[\s\S]*Find each caller[\s\S]*Change it[\s\S]*Tidy up/);
  expect(goal.text).not.toMatch(/Hurry|Check the build/);
  expect(parseGoal(goal.text)).toEqual({ ...goal, drafted: { scope: false, protect: [] } });
});

test.for([
  ["---\ndemands: [chekc]\n---\nWork.", /mine\.md: Line 2 of the template: demands must be check or /],
  ["---\n\nlimits: {}\n---\nWork.", /Line 3 of the template: limits is not a known key/],
  ["---\ncriteria: { type: check }\n---\nWork.", /Line 2 of the template: run is missing/],
  ["---\ndescription: x\nWork.", /Line 1 of the template: the front matter is never closed/],
  ["# Mine\n\n## Criteria\n- One", /has no method/],
  ["", /has no method/],
  [Buffer.from("Work\0\n"), /The template is not plain text/],
  [Buffer.from("a b c d e f g h i j\0\nk l \0\n"), /The template is not plain text/],
] as const)("a broken template is refused with its cause: %j", ([text, message]) => {
  expect(() => ask("mine", {}, text)).toThrow(message);
});

test("a template's globs are absolute, and neither a draft nor a flag opens them", () => {
  const audit = buildPathPolicy(sealDraft("---\nscope: '**'\n---\n- x", ask("security")), ["src/a.ts"]);
  expect([audit.inScope("src/a.ts"), audit.inScope(".wiggum/answer.md")]).toEqual([false, true]);
  expect(() => ask("security", { scope: ["src/**"] })).toThrow(/leave the scope out/);

  const strict = () => ask("mine", {}, '---\nprotect: ["**/*test*", "**/*test*/**"]\n---\nWork.');
  const tests = ["test/a.js", "pkg/tests/b.rs", "src/a.test.ts", "a_test.go", "test_a.py", "conftest.py"];
  const policy = buildPathPolicy(sealDraft("- x", strict()), tests);
  expect([...tests, "src/main.ts"].filter(policy.protects)).toEqual(tests);
  expect(() => sealDraft('---\nprotect: "!test/a.js"\n---\n- x', strict())).toThrow(/take back protection/);
});

test("a draft can neither take a template's id, nor pass an answer off as a check", () => {
  const listing = (criterion: string): string => `---\ncriteria: [${criterion}]\n---\n- x`;
  expect(() => sealDraft(listing("{ type: judge, id: Reason-1, text: easy }"), ask("reason"))).toThrow(/belongs to/);
  expect(() => sealDraft(listing("{ type: answer }"), ask("ship"))).toThrow(/lacks:\n- a check/);
});

test("with no draft, the goal is sealed only if the flags meet the demands", () => {
  expect(sealRequestOnly(ask("security")).judged).toHaveLength(4);
  expect(() => sealRequestOnly(ask("ship"))).toThrow(/no valid draft.*\n- a check/);
  expect(sealRequestOnly(ask("ship", { checks: ["npm test"] })).checks).toHaveLength(2);
});

test("a hand-written goal gets its template once, and is the user's from then on", () => {
  const complete = (text: string) => completeGoal(parseGoal(text), ...folders());
  const goal = complete("---\ntemplate: reason\n---\nTabs or spaces?");
  expect(goal).toMatchObject({ request: "Tabs or spaces?", scope: [".wiggum/answer.md"] });
  expect(complete(goal.text)).toEqual(goal);
  expect(complete(goal.text.replace(/.*reason-3.*\n/, "")).judged).toHaveLength(goal.judged.length - 1);
  expect(() => complete("---\ntemplate: debug\n---\nIt crashes")).toThrow(/lacks:\n- a reproduction/);
  expect(() => amend(parseGoal("x"), "---\ntemplate: reason\n---\nx")).toThrow(/Start a new goal/);
});
