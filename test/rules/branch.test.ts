// An isolated run's branch holds its own change and nothing else, and says what it cannot do without.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listTickets } from "../../extensions/goal-guard/queue/ticket.ts";
import { bash, check, done, goalFile, notDone, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";

const withRule = (run) => goalFile({ criteria: [check("says", "grep hello greeting.txt"), check("rule", run)] });
const restsOn = (w) => listTickets(w.cwd).at(-1).restsOn;
const subjects = (w, range) => w.git("log", "--format=%s", range).split("\n");
function commit(w, files, subject = "Mine") {
  w.write(files);
  w.git("add", ...Object.keys(files));
  w.git("commit", `--message=${subject}`);
}

test("no uncommitted line of the user's reaches it, even if the worker commits them all", async () => {
  const files = { "apart.txt": "1\n2\n3\n4\n", "moved.txt": "a\nb\nc\nd\ne\nf\n", "same.txt": "1\n", "end.txt": "1\n" };
  const work = "sed -i s/1/one/ apart.txt same.txt new.txt; mv moved.txt there.txt; echo more >> end.txt";
  const w = await night({ files, worker: [bash(`${work}; git add -A; git commit -qm All`), ...greets] });
  w.write({ "apart.txt": "1\n2\n3\n4 note\n", "moved.txt": `${files["moved.txt"]}note\n`, "same.txt": "1 note\n" });
  w.write({ "end.txt": "1\nnote\n", "new.txt": "1 note\n", "other.txt": "note\n" });
  expect((await w.goal("start --isolate")).all).toContain("rests on these files of yours: new.txt, same.txt\n");
  expect(restsOn(w)).toEqual(["new.txt", "same.txt"]);
  expectDone(await w.goal("land"));
  expect(w.git("log", "--format=", "--patch", "goal/greet")).not.toContain("note");
  expect(subjects(w, "main..goal/greet")).toEqual(["Greet"]);
  expect(["apart.txt", "end.txt"].map((name) => w.git("show", `goal/greet:${name}`))).toEqual([
    "one\n2\n3\n4",
    "1\nmore",
  ]);
  expect(["same.txt", "end.txt"].map((name) => w.read(name))).toEqual(["one note\n", "1\nnote\nmore\n"]);
});

test("what a stopped run wrote on the user's uncommitted lines is saved beside it", async () => {
  const w = await night({ worker: [bash("echo more >> new.txt"), ...greets], judge: notDone("BLOCKED", "No key.") });
  w.write({ "new.txt": "note\n" });
  await w.goal("start --isolate");
  const [, saved] = /1 file with your uncommitted edits, now in (.+)/.exec((await w.goal("stop --run greet")).stdout);
  expect(readFileSync(join(saved, "new.txt"), "utf8")).toBe("note\nmore\n");
  expect(w.git("diff", "--name-only", "main", "goal/greet")).toBe("greeting.txt");
});

test("line ends that git converts are no edit of the user's", async () => {
  const w = await night({
    files: { ".gitattributes": "*.txt text\n", "a.txt": "1\r\n" },
    worker: [bash("sed -i s/1/one/ a.txt"), ...greets],
  });
  expectDone(await w.goal("start --isolate"));
  expect([w.git("show", "goal/greet:a.txt"), restsOn(w)]).toEqual(["one", undefined]);
});

test.each([
  ["nothing uncommitted", {}, undefined],
  ["a file that no check reads", { "a.txt": "" }, undefined],
  [
    "an untracked file that a check reads",
    { "a.txt": "", "data.txt": "", "z.txt": "", "rule.sh": "cat data.txt\n" },
    ["data.txt"],
  ],
])("with %s, running tells what it rests on", async (_, mine, expected) => {
  const w = await night({ files: { "rule.sh": expected ? "cat data.txt\n" : "true\n" }, goal: withRule("sh rule.sh") });
  w.write(mine);
  const result = await w.goal("start --isolate");
  expectDone(result);
  expect(restsOn(w)).toEqual(expected);
  expect(result.all.includes("rests on these files of yours: data.txt\n")).toBe(expected !== undefined);
});

test.each([
  ["does without", "true", ["Greet"]],
  ["needs", "test -f mine.txt", ["Greet", "Mine"]],
])("a goal that starts after a commit of the user's, which it %s", async (_, rule, expected) => {
  const w = await night({ goal: withRule(rule) });
  const handedOver = w.git("rev-parse", "HEAD");
  w.script("judge", notDone("BLOCKED", "No key."));
  w.write({ ".git/first.md": "# First\n\nGreet.\n" });
  await w.goal("start --isolate .git/first.md");
  await w.goal("start --after first");
  await w.goal("stop --run first");
  commit(w, { "mine.txt": "" });
  w.script("worker", greets);
  w.script("judge", done("greeting.txt"));
  expectDone(await w.goal("resume --run greet"));
  expect([subjects(w, `${handedOver}..goal/greet`), restsOn(w)]).toEqual([expected, undefined]);
});

async function conflicted(before = (_w) => {}) {
  const w = await night({
    files: { "second.md": goalFile({ criteria: [check("b", "test -f b.txt")] }, "# Second\n\nWrite b.\n") },
  });
  expectDone(await w.goal("start --isolate"));
  await before(w);
  commit(w, { "greeting.txt": "hi\n" });
  expect((await w.goal("land --run greet")).exitCode).toBe(2);
  w.script("worker", [write({ "greeting.txt": "hi\nhello\n" }), say("Merged.")]);
  w.script("judge", done("greeting.txt"));
  return w;
}

test("a mended goal is one commit on the user's, and the goal that is after it follows", async () => {
  const w = await conflicted(async (w) => {
    w.script("worker", [write({ "b.txt": "b\n" }), say("Done.")]);
    w.script("judge", done("b.txt"));
    expectDone(await w.goal("start --after greet second.md"));
  });
  expectDone(await w.goal("resume --run greet"));
  expect(subjects(w, "main..goal/second")).toEqual(["Second", "Greet"]);
  expect(w.git("rev-parse", "goal/second^", "goal/greet^")).toBe(w.git("rev-parse", "goal/greet", "main"));
  for (const name of ["greet", "second"]) expectDone(await w.goal(`land --run ${name}`));
  expect([w.read("greeting.txt"), w.read("b.txt")]).toEqual(["hi\nhello\n", "b\n"]);
});

test("a mend that is stopped leaves the proved commit on the branch", async () => {
  const w = await conflicted();
  const proved = w.git("rev-parse", "goal/greet");
  w.script("judge", notDone("BLOCKED", "No key."));
  expect((await w.goal("resume --run greet")).exitCode).toBe(2);
  expect(w.branches()).toEqual(["goal/greet"]);
  await w.goal("stop --run greet");
  expect([w.git("rev-parse", "goal/greet"), w.git("show", "goal/greet-run:greeting.txt")]).toEqual([
    proved,
    "hi\nhello",
  ]);
});

test.each([false, true])(
  "a mend loses no commit that the user made on the branch (landed and undone: %s)",
  async (undoes) => {
    const w = await conflicted(async (w) => {
      w.git("switch", "goal/greet");
      commit(w, { "polish.txt": "" }, "Polish");
      w.git("switch", "main");
      for (const step of undoes ? ["land", "undo"] : []) expectDone(await w.goal(step));
    });
    expect((await w.goal("resume --run greet")).all).toContain("You have committed on goal/greet");
    expect([subjects(w, "main..goal/greet"), subjects(w, "main..goal/greet-run")]).toEqual([
      ["Polish", "Greet"],
      ["Greet"],
    ]);
  },
);
