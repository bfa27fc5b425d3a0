// /goal report --markdown, and the goal files that the manual gives for CI.

import { readFileSync } from "node:fs";
import { marked } from "marked";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { call, check, criteriaIn, goalFile, notDone, say, world, write } from "../support/engine.ts";

const MARKUP = "@team fixes #1 <img src=x> ![a](b) `` ``` | **b**`";
const outsideCode = (body) => marked.parse(body).replace(/<code>.*?<\/code>/gs, "");

test("it says what was proved, and nobody's words become markup", async () => {
  const approves = ({ text }) => {
    const criteria = criteriaIn(text).map((id) => ({ id, met: true, note: MARKUP, citations: [{ path: "a.txt" }] }));
    return call("verdict", { state: "DONE", rationale: MARKUP, concerns: [MARKUP], criteria });
  };
  const w = await world({
    goal: goalFile(
      { criteria: [check("made", "test -f a.txt")] },
      `# ${MARKUP}\n\n## Milestone 1: ${MARKUP}\n- ${MARKUP}\n`,
    ),
    worker: [write({ "a.txt": "a\n", "@team `b`.txt": "", ".wiggum/answer.md": `\`\`\`\n# ${MARKUP}` }), say("Done.")],
    judge: approves,
  });
  expect((await w.goal("start")).exitCode).toBe(0);
  const { stdout, exitCode } = await w.goal("report --markdown");
  expect(exitCode).toBe(0);
  expect(stdout.match(/^###? \w[\w ]*/gm).map((heading) => heading.replace(/#+ /, ""))).toEqual([
    "Goal done",
    "What to know",
    "Request",
    "Milestones",
    "Criteria",
    "Tests and warnings",
    "Answer",
    "Changed files",
    "The run",
  ]);
  expect(stdout).toContain("- ✓ `made` (run: red at the start, green now): `test -f a.txt`");
  expect(stdout).toContain("- `a.txt` +1 −0");
  expect(outsideCode(stdout)).not.toMatch(/@team|#1|<img|<strong|`/);
  expect((await w.goal("report --markdown --json")).exitCode).toBe(1);
});

test("a run that was not done says so first, and a long one fits GitHub's limit", async () => {
  const items = Array.from({ length: 200 }, (_, at) => `- ${at} ${"@team and more ".repeat(40)}\n`);
  const w = await world({
    goal: `# Big\n${items.join("")}`,
    worker: say("No."),
    judge: notDone("BLOCKED", "Ask @team."),
  });
  await w.goal("start");
  const { stdout } = await w.goal("report --markdown");
  expect(stdout).toMatch(/^## Goal blocked: `Big`\n\n```\nThe judge says: Ask @team.\n```.*… and \d+ more/s);
  expect(stdout.length).toBeLessThan(65_536);
  expect(outsideCode(stdout)).not.toContain("@team");
});

test.each(["ci", "goal-file"])("the last goal file in docs/reference/%s.md is valid", (page) => {
  const text = readFileSync(new URL(`../../docs/reference/${page}.md`, import.meta.url), "utf8");
  expect(parseGoal(/.*```markdown\n(.*?)```/s.exec(text)[1]).checks).toHaveLength(2);
});
