// /goal undo straight after a landing takes that landing back, and the goal can land again.

import { expect, test } from "vitest";
import { openStoreReader } from "../../extensions/goal-guard/commands/records.ts";
import { listLandings } from "../../extensions/goal-guard/folder/landings.ts";
import { bash, check, done, goalFile, say, write } from "../support/engine.ts";
import { expectDone, GREET, greets, night } from "../support/night.ts";

const LINES = "1\n2\n3\n4\n5\n6\n";
const FILES = { ".gitignore": "*.bin\n", "lines.txt": LINES, "old.txt": "old\n" };
const works = [bash("sed -i s/1/one/ lines.txt; rm old.txt; echo trained > model.bin"), ...greets];

async function landed(flags = "") {
  const w = await night({ files: FILES, worker: works });
  w.write({ "mine.bin": "mine\n" });
  expectDone(await w.goal("start --isolate"));
  const before = { head: w.git("rev-parse", "HEAD"), tip: w.git("rev-parse", "goal/greet") };
  expectDone(await w.goal(`land ${flags}`));
  return { ...w, ...before };
}

test.each(["", "--commit"])("land %s is taken back beside the user's later edits, and lands again", async (flags) => {
  const w = await landed(flags);
  w.write({ "lines.txt": w.read("lines.txt").replace("6", "six"), "new.txt": "new\n" });
  expectDone(await w.goal("undo"));
  expect([w.read("lines.txt"), w.git("status", "-s")]).toEqual([LINES.replace("6", "six"), " M lines.txt\n?? new.txt"]);
  expect([w.git("rev-parse", "HEAD"), w.git("rev-parse", "goal/greet"), w.archives()]).toEqual([w.head, w.tip, []]);
  expect(await w.queue()).toMatchObject([{ state: "done", next: "/goal land --run greet" }]);

  const again = await w.goal(`land ${flags}`);
  expectDone(again);
  expect(again.stdout).toMatch(
    flags ? /Committed as \w{12}\.\n.*It wrote 1 ignored file,/ : /goal\/greet keeps a copy.*It wrote 1 ignored file,/s,
  );
  expect([w.read("lines.txt"), w.read("greeting.txt")]).toEqual(["one\n2\n3\n4\n5\nsix\n", "hello\n"]);
  expect([w.exists("old.txt"), w.archives().length, w.git("rev-parse", "goal/greet")]).toEqual([false, 1, w.tip]);
});

test("a landed line that the user has edited stays, and so does a commit that they have built on", async () => {
  const w = await landed("--commit");
  w.write({ "greeting.txt": "hello, you\n" });
  w.git("commit", "-am", "Mine");
  const { stdout } = await w.goal("undo --run greet");
  expect(stdout).toMatch(/edited the landed lines since: greeting.txt\n.*commit stays, because you have committed/);
  expect([w.read("greeting.txt"), w.read("lines.txt")]).toEqual(["hello, you\n", LINES]);
  expect(w.git("log", "-1", "--format=%s")).toBe("Mine");
});

test("an earlier goal in the folder is left alone, also once the landing is pruned", async () => {
  const goal = goalFile({ criteria: [check("has", "test -f first.txt")] }, "# First\n\nWrite first.txt.\n");
  const w = await night({ goal, worker: [write({ "first.txt": "1\n" }), say("Done.")], judge: done("first.txt") });
  expectDone(await w.goal("start"));
  w.write({ ".wiggum/goal.md": GREET });
  w.script("worker", greets);
  w.script("judge", done("greeting.txt"));
  for (const command of ["start --isolate", "land", "undo"]) expectDone(await w.goal(command));
  expect([w.exists("first.txt"), w.exists("greeting.txt")]).toEqual([true, false]);
  for (const command of ["land", "prune --yes"]) expectDone(await w.goal(command));
  expect((await w.goal("undo")).all).toContain("which has been pruned");
  expect([w.exists("first.txt"), w.exists("greeting.txt")]).toEqual([true, true]);
});

test("a goal that was taken back and then conflicts goes to its worker again", async () => {
  const w = await landed();
  expectDone(await w.goal("undo"));
  w.write({ "greeting.txt": "mine\n" });
  expect((await w.goal("land")).exitCode).toBe(2);
  w.script("worker", [write({ "greeting.txt": "mine, hello\n" }), say("Merged.")]);
  for (const command of ["resume --run greet", "land"]) expectDone(await w.goal(command));
  expect([w.read("greeting.txt"), w.exists("old.txt")]).toEqual(["mine, hello\n", false]);
});

test("pruning keeps what a landing needs to be taken back, until its own goal is pruned", async () => {
  const goal = goalFile({ criteria: [check("has", "test -f first.txt")] }, "# First\n\nWrite first.txt.\n");
  const w = await night({ goal, worker: [write({ "first.txt": "1\n" }), say("Done.")], judge: done("first.txt") });
  const { run } = JSON.parse((await w.goal("start --json")).stdout);
  w.write({ ".wiggum/goal.md": GREET, "mine.txt": "mine\n" });
  w.script("worker", greets);
  w.script("judge", done("greeting.txt"));
  for (const command of ["start --isolate", "land", `prune --run ${run} --yes`, "undo --run greet"])
    expectDone(await w.goal(command));
  expect([w.exists("first.txt"), w.exists("mine.txt"), w.exists("greeting.txt")]).toEqual([true, true, false]);

  expectDone(await w.goal("land"));
  w.write({ "mine.txt": "changed\n" });
  expectDone(await w.goal("prune --yes"));
  const [{ before }] = listLandings(w.cwd);
  expect(await (await openStoreReader(w.cwd)).has(before)).toBe(false);
});
