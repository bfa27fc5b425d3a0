// --after: a goal waits for another, and starts from its proved work.

import { expect, test } from "vitest";
import { completeOnTab } from "../../extensions/goal-guard/hosts/pi/complete.ts";
import { listNames } from "../../extensions/goal-guard/queue/name.ts";
import { listTickets } from "../../extensions/goal-guard/queue/ticket.ts";
import { bash, check, done, eventually, goalFile, notDone, say } from "../support/engine.ts";
import { expectDone, night } from "../support/night.ts";

const goal = (title, letter) =>
  goalFile({ criteria: [check("made", `test -f ${letter}.txt`)] }, `# ${title}\n\nWrite ${letter}.\n`);
const files = { "a.md": goal("First", "a"), "b.md": goal("Second", "b"), "c.md": goal("Third", "c") };
const letterIn = ({ text }) => /test -f (\w)\.txt/.exec(text)[1];
/** Each goal's file lists the files that it found. */
const worker = (request) =>
  request.messages.at(-1).role === "tool" ? say("Done.") : bash(`f=$(ls *.txt); echo $f > ${letterIn(request)}.txt`);
const approves = (request) => done(`${letterIn(request)}.txt`)(request);
const blocks = notDone("BLOCKED", "It needs a key.");
const chain = (judge = approves) => night({ goal: undefined, files, worker, judge });

test("a chain waits for a blocked goal, says so, holds nobody else up, and goes on when that is proved", async () => {
  const w = await chain((request) => (letterIn(request) === "a" ? blocks : approves(request)));
  w.write({ "wip.txt": "mine\n" });
  expect((await w.goal("start --isolate a.md")).exitCode).toBe(2);
  expect(completeOnTab("--after f", w.cwd)[0].label).toBe("first");
  expect((await w.goal("start --after fourth b.md")).all).toContain("Give --after one of: first");
  expect((await w.goal("start --after fi b.md")).exitCode).toBe(4);
  const third = await w.goal("start --after sec c.md");
  expect(third.all).toContain("third stays queued. It waits for second, which waits for first, which is blocked.");
  expect((await w.goal("resume --run second")).all).toContain("second cannot start yet");
  w.write({ "d.md": goal("Bystander", "d") });
  expectDone(await w.goal("start --queue --isolate d.md"));

  w.script("judge", approves);
  expectDone(await w.goal("resume --run first"));
  await eventually(() => listTickets(w.cwd).every(({ stage }) => stage === "halted"), undefined, 60_000);
  expect(w.git("show", "goal/third:c.txt")).toBe("a.txt b.txt wip.txt");
  expect(w.git("log", "--format=%s", "--name-only", "main..goal/third").split(/\n+/)).toEqual([
    "Third",
    "c.txt",
    "Second",
    "b.txt",
    "First",
    "a.txt",
  ]);
});

test("a goal that is after one and mended on top of another has both in its branch", async () => {
  const w = await chain();
  expectDone(await w.goal("start --isolate a.md"));
  expectDone(await w.goal("start --isolate b.md"));
  expectDone(await w.goal("start --after first b.md"));
  const [first, second, mended] = await w.queue();
  expect(mended.after).toEqual([first.name, second.name]);
  expect(w.git("branch", "--format=%(refname:short)", "--merged", mended.branch).split("\n").sort()).toEqual(
    [first.branch, second.branch, mended.branch, "main"].sort(),
  );
  expect(mended.restsOn).toBeUndefined();
});

test.each([
  ["", "goal/first"],
  ["--commit", "main"],
])("after a goal that has landed %s, the branch begins at %s", async (flag, base) => {
  const w = await chain();
  expectDone(await w.goal("start --isolate a.md"));
  expectDone(await w.goal(`land ${flag}`));
  w.write({ "wip.txt": "mine\n" });
  expectDone(await w.goal("start --after first b.md"));
  expect(w.git("rev-parse", "goal/second^")).toBe(w.git("rev-parse", base));
  expect(w.git("show", "goal/second:b.txt")).toBe("a.txt wip.txt");
});

test("after a race, it starts from the winner", async () => {
  const w = await chain();
  expectDone(await w.goal("start --race 2 a.md"));
  const runs = await w.queue();
  const named = (state) => runs.find((run) => run.state === state);
  expectDone(await w.goal(`start --after ${runs.find((run) => run !== named("done")).name} b.md`));
  expect(w.git("rev-parse", "goal/second^")).toBe(w.git("rev-parse", named("done").branch));
});

test("a goal that is after a stopped one starts only when the user resumes it, and without that work", async () => {
  const w = await chain((request) => (letterIn(request) === "a" ? blocks : approves(request)));
  await w.goal("start --isolate a.md");
  await w.goal("start --after first b.md");
  await w.goal("stop --run first");
  expect((await w.queue()).map(({ state }) => state)).toEqual(["stopped", "queued"]);
  expect((await w.goal("start --after first c.md")).all).toContain("first was stopped");
  expectDone(await w.goal("resume --run second"));
  expect(w.git("diff", "--name-only", "main", "goal/second")).toBe("b.txt");
});

test("after a goal in the user's folder, it runs there too", async () => {
  const w = await chain();
  expectDone(await w.goal("start --queue a.md"));
  expectDone(await w.goal("start --after first b.md"));
  expect([w.read("b.txt"), w.branches()]).toEqual(["a.txt\n", []]);
});

test.each([
  ["Let natural_list say it with or", "natural-list"],
  ["Carry `metric()` to the next prefix", "metric"],
  ["fix(parser): a crash on empty input", "parser-crash"],
  ["Add a --dry-run flag", "dry-run"],
  ["Add a UsageError class", "usage-error"],
  ["Make the tests pass", "tests-pass"],
  ["#123", "issue-123"],
  ["https://example.com/o/r/issues/7", "issue-7"],
  ["Rotate sk-ant-api03-0123456789abcdefghijklmnop", "rotate"],
  ["Déjà vu; $(rm x)", "deja-vu"],
  ["404 pages", "goal-404-pages"],
  ["日本語", "goal"],
  ["Give click.Duration bounds like those of IntRange", "duration"],
])("%s is called %s", (request, name) => expect(listNames(request)[0]).toBe(name));

test("a second goal on one subject is named for what it does to it", () => {
  expect(listNames("Give click.Duration bounds like those of IntRange")[1]).toBe("duration-bounds");
});

test("a goal keeps its second judge when a process without that setting starts it", async () => {
  const w = await chain(blocks);
  expect((await w.goal("start --isolate a.md")).exitCode).toBe(2);
  w.env.WIGGUM_SECOND_JUDGE_MODEL = "scripted/second";
  expect((await w.goal("start --after first b.md")).exitCode).toBe(4);
  w.env.WIGGUM_SECOND_JUDGE_MODEL = "";
  for (const judge of ["judge", "second"]) w.script(judge, approves);
  expectDone(await w.goal("resume --run first"));
  await eventually(() => listTickets(w.cwd).every(({ stage }) => stage === "halted"), undefined, 60_000);
  expect(w.requests("second").map(letterIn)).toEqual(["b"]);
});

test("a setting that is given at resume replaces the one from the hand-over, and the others stay", async () => {
  const w = await chain(blocks);
  Object.assign(w.env, { WIGGUM_JUDGE_MODEL: "scripted/weak", WIGGUM_WITHHOLD: "MY_KEY" });
  expect((await w.goal("start --isolate a.md")).exitCode).toBe(2);
  Object.assign(w.env, { WIGGUM_JUDGE_MODEL: "scripted/strong", WIGGUM_WITHHOLD: "" });
  await w.goal("resume --run first");
  const [{ launch }] = listTickets(w.cwd);
  expect(launch.env).toMatchObject({ WIGGUM_JUDGE_MODEL: "scripted/strong", WIGGUM_WITHHOLD: "MY_KEY" });
});
