// Lists of tasks in JSON, specs with numbered requirements, and single tasks with front matter.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { amend, withLimits } from "../../extensions/goal-guard/goal/seal.ts";

const sample = (name) => readFileSync(new URL(`../fixtures/task-files/${name}`, import.meta.url), "utf8");
const criteriaOf = (source) =>
  parseGoal(source)
    .judged.slice(1)
    .map(({ text }) => text);
const titlesOf = (source) => parseGoal(source).milestones?.map(({ title }) => title);
const asLines = (tasks) => tasks.map((task) => JSON.stringify(task)).join("\n");

test("a nested list has a milestone for each open task, with all that the task says", () => {
  const goal = parseGoal(sample("tasks.json"));
  expect(goal.title).toBe("Waiting list, and 1 more");
  expect(titlesOf(sample("tasks.json"))).toEqual(["2 Waiting list", "3 Rent reminders"]);
  expect(goal.milestones?.[0].text).toMatch(/waited longest.*declined twice.*three people.*Record refusals/s);
  expect(goal.text).not.toContain("allotment register");
  expect(parseGoal(goal.text)).toEqual(goal);
});

test("JSON lines are a list, and criteria may be one text", () => {
  const text = asLines([
    { title: "Old", status: "closed" },
    {
      title: "Dig",
      status: "open",
      acceptance_criteria: "- [ ] Deep\n- [ ] Wide",
      steps: [{ status: "done", a: "Spade" }],
    },
    { title: "Sow", acceptance_criteria: "In rows" },
  ]);
  expect(titlesOf(text)).toEqual(["Dig", "Sow"]);
  expect(criteriaOf(text)).toEqual(["Deep", "Wide", "In rows"]);
  expect(parseGoal(text).text).not.toContain("Spade");
  expect(titlesOf(asLines([{ title: "Dig", status: "open", labels: [{ name: "bug" }] }]))).toEqual(["Dig"]);
});

test.each([
  [[{ priority: "10" }, { priority: "2" }, { priority: "1" }], "cba"],
  [[{}, { priority: "P2" }, { priority: 0 }], "cba"],
  [[{ dependencies: ["c"] }, { dependsOn: ["gone"] }, {}], "cab"],
  [[{ dependencies: ["b"] }, { dependencies: ["a"] }, {}], "bac"],
  [[{}, { dependencies: [{ from: "b", to: "a", type: "parent-child" }] }, {}], "bac"],
  [
    [
      {
        dependencies: [
          { to: "b", type: "related" },
          { to: "c", type: "blocks" },
        ],
      },
      {},
      {},
    ],
    "cab",
  ],
])("the tasks %j go in the order %s", (tasks, order) => {
  const issues = tasks.map((task, at) => ({ id: "abc"[at], status: "open", ...task }));
  expect(titlesOf(JSON.stringify({ issues }))?.join("")).toBe(order);
});

test("only a mark sets a task aside, and no word of its title does", () => {
  const titles = ["Fix the known issues", "Sync (out of scope)", "Print (optional)", "Warn when we cannot"];
  expect(titlesOf(asLines(titles.map((title) => ({ title }))))).toEqual([titles[0], titles[3]]);
});

test("closed tasks do not count towards the limit on size", () => {
  const closed = Array.from({ length: 300 }, () => ({ title: "x".repeat(1000), status: "closed" }));
  expect(titlesOf(Buffer.from(asLines([...closed, { title: "Café" }])))).toEqual(["Café"]);
});

test.each([
  ['{"tasks":[{"title":"a","status":"Done"}]}', "Every task in the file is closed"],
  ['{"main":{"tasks":[{"title":"a"}]},"next":{"tasks":[{"title":"b"}]}}', "main.tasks (1 open), next.tasks (1 open)"],
  ['{"title":"a"}\n<<<<<<< HEAD\n{"title":"b"}', "Line 2"],
  ['{"tasks":[\n{"title":"a"}\n{"title":"b"}]}', "Line 3"],
])("%j is refused: %s", (text, why) => {
  expect(() => parseGoal(text)).toThrow(why);
});

test("a request may start with an example in JSON", () => {
  const text = '{"title":"a"}\nmust be accepted by the importer';
  expect(parseGoal(text).request).toBe(text);
});

test("each numbered requirement is a criterion, and the outcomes beside them are left to the request", () => {
  expect(criteriaOf(sample("spec.md")).map((text) => text.slice(0, 10))).toEqual(["**FR-001**", "**FR-002**"]);
  expect(parseGoal(sample("spec.md")).judged[0].text).toContain("Nine in ten volunteers");
  const spec =
    "# Spec\n## Requirements\nR1. Lend\n\n- A note\n## Out of scope\n- FR-2 Sell\n## Acceptance criteria\n- Lent";
  expect(criteriaOf(spec)).toEqual(["R1. Lend", "Lent"]);
  expect(criteriaOf("# Spec\n## Success criteria\n- Lent")).toEqual(["Lent"]);
});

test("a spec that was sealed with other criteria keeps them", () => {
  const goal = parseGoal(sample("spec.md"));
  const stored = { ...goal, judged: [goal.judged[0], { id: "c1", text: "SC-001" }] };
  expect(amend(stored, goal.text).judged).toEqual(stored.judged);
});

test("the title in front matter names the goal, and is a part of the request", () => {
  const goal = withLimits(parseGoal(sample("task-12.md")), { cost: 2 });
  expect(goal.title).toBe("Show which lanes are booked");
  expect(goal.request).toMatch(/^Show which lanes are booked.*before they set out/s);
});

test.each([
  [">-\n  Mark the\n  lanes", "Mark the lanes"],
  ["'Lanes: it''s late'", "Lanes: it's late"],
  ["Fix #12: the lanes", "Fix #12: the lanes"],
  ["Lanes: mark them", "Lanes: mark them"],
])("the title %j is %j, even with no body", (written, title) => {
  expect(parseGoal(`---\ntitle: ${written}\n---\n`)).toMatchObject({ title, request: title });
});
