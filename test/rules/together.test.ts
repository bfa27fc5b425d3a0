// The goals of one night: each is held to those before it, they are tried together, and they land together.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning, listTickets, updateTicket } from "../../extensions/goal-guard/queue/ticket.ts";
import { bash, call, check, done, eventually, goalFile, notDone, say, write } from "../support/engine.ts";
import { expectDone, night } from "../support/night.ts";
import { scratchDir } from "../support/repo.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";
const FILES = { "lines.txt": LINES, "name.txt": "Ada\n" };
const turn = (...steps) => [...steps, say("Done.")];

/** Hands a goal over, and waits for it. `turns` are the worker's replies, and the judge approves by `path`. */
async function hand(w, name, run, turns, { flags = "--isolate", path = "lines.txt", judge = done(path), limits } = {}) {
  w.write({ ".wiggum/goal.md": goalFile({ criteria: [check("works", run)], limits }, `# ${name}\n\nDo ${name}.\n`) });
  w.script("worker", turns);
  w.script("judge", judge);
  return w.goal(`start ${flags}`);
}

const edits = (w, name, line, options?, later = []) =>
  hand(
    w,
    name,
    `grep ${name} lines.txt`,
    [...turn(bash(`sed -i '${line}s/$/ ${name}/' lines.txt`)), ...later],
    options,
  );
const addsReader = (w, flags?) =>
  hand(w, "reader", "sh read.sh", turn(write({ "read.sh": "cat name.txt\n" })), { flags, path: "read.sh" });
const renames = (w, later, options?) =>
  hand(w, "renamer", "test -f who.txt", [...turn(bash("mv name.txt who.txt")), ...later], {
    path: "who.txt",
    ...options,
  });
const followsRename = turn(write({ "read.sh": "cat who.txt\n" }));

const start = (options = {}) => night({ goal: undefined, files: FILES, ...options });
const ticketOf = (w, name) => listTickets(w.cwd).find((ticket) => ticket.name === name);
const statesOf = async (w) => (await w.queue()).map(({ name, state }) => `${name} ${state}`).sort();
const told = (w) => w.requests("worker").at(-1).text;

test("land --all commits each goal by itself, runs a shared command once, and one undo takes it all back", async () => {
  const dir = scratchDir();
  const suite = `echo ran >> '${join(dir, "runs")}'`;
  const w = await start({ env: { WIGGUM_WRITABLE: dir } });
  for (const [name, line] of [
    ["apple", 1],
    ["pear", 8],
  ])
    expectDone(await hand(w, name, suite, turn(bash(`sed -i '${line}s/$/ ${name}/' lines.txt`))));
  const head = w.git("rev-parse", "HEAD");
  const countRuns = () => readFileSync(join(dir, "runs"), "utf8").split("\n").length;
  const [runs, requests] = [countRuns(), w.requests("worker").length + w.requests("judge").length];

  const landed = await w.goal("land --all --commit");
  expectDone(landed);
  expect([countRuns() - runs, w.requests("worker").length + w.requests("judge").length]).toEqual([1, requests]);
  expect([w.git("log", "-2", "--format=%s"), w.git("status", "-s")]).toEqual(["pear\napple", ""]);
  expect(w.git("show", "HEAD~:lines.txt")).toBe(LINES.replace("1", "1 apple").trim());
  for (const commit of ["HEAD", "HEAD~"])
    expect(landed.stdout).toContain(`Committed as ${w.git("rev-parse", commit).slice(0, 12)}`);
  expect(landed.stdout).not.toContain("branch");

  expectDone(await w.goal("undo"));
  expect([w.git("rev-parse", "HEAD"), w.git("status", "-s"), await statesOf(w)]).toEqual([
    head,
    "",
    ["apple done", "pear done"],
  ]);
});

test("one that conflicts is left out with those that build on it, and the rest land", async () => {
  const w = await start();
  expectDone(await edits(w, "apple", 1));
  expectDone(await edits(w, "pear", 4, { flags: "--after apple" }));
  expectDone(await edits(w, "plum", 8));
  w.write({ "lines.txt": LINES.replace("1", "mine") });
  const { exitCode, stdout } = await w.goal("land --all --json");
  expect([exitCode, w.read("lines.txt")]).toEqual([2, LINES.replace("1", "mine").replace("8", "8 plum")]);
  expect(JSON.parse(stdout).runs).toMatchObject([
    { name: "plum", state: "landed" },
    { name: "apple", state: "done", reason: "It conflicts with your changes to lines.txt." },
    { name: "pear", state: "done", reason: "It builds on apple, which must land first." },
  ]);
});

test("the goal to blame for a check that is red only in the user's folder is found", async () => {
  const w = await start({ files: { ...FILES, ".gitignore": "local\n" } });
  expectDone(
    await hand(w, "apple", "! { test -f local && grep pear lines.txt; }", turn(bash("echo apple >> lines.txt"))),
  );
  expectDone(await edits(w, "pear", 1));
  w.write({ local: "" });
  const { exitCode, stdout } = await w.goal("land --all");
  expect([exitCode, w.read("lines.txt")]).toEqual([2, `${LINES}apple\n`]);
  expect(stdout).toMatch(/✗ pear\n.*In your folder.*apple:works failed/);
});

test("a conflict goes back to the later worker in the night, and the first judge's concern stands", async () => {
  const w = await start();
  expectDone(await edits(w, "apple", 1));
  expectDone(await edits(w, "plum", 8));
  function withConcern(request) {
    const { args } = done("lines.txt")(request).calls[0];
    return call("verdict", { ...args, concerns: ["Mind the pear."] });
  }
  const judge = [withConcern, done("lines.txt")];
  expectDone(await edits(w, "pear", 1, { judge }, turn(write({ "lines.txt": LINES.replace("1", "1 apple pear") }))));
  expect(told(w)).toContain("these files conflict: lines.txt");
  expect(ticketOf(w, "pear").buildsOn).toEqual([ticketOf(w, "apple").id]);
  expect(w.git("rev-parse", "goal/pear~")).toBe(w.git("rev-parse", "goal/apple"));
  expect((await w.queue()).find(({ name }) => name === "pear").concerns).toEqual(["Mind the pear."]);

  expect((await w.goal("land --run pear")).stdout).toContain("Landed: apple, pear");
  await w.goal("undo");
  const [first] = await Promise.all([w.goal("land --run plum"), w.goal("land --run pear")]);
  expectDone(first);
  expect(w.read("lines.txt")).toBe(LINES.replace("1", "1 apple pear").replace("8", "8 plum"));
});

test("a check that another goal turns red is mended in the night, and dropping that goal lands nothing unproved", async () => {
  const w = await start();
  expectDone(await edits(w, "plum", 8));
  expectDone(await addsReader(w));
  expectDone(await renames(w, [say("Nothing to do."), ...followsRename]));
  expect(told(w)).toContain("reader:works passes without your work");
  expect(ticketOf(w, "renamer").buildsOn).toEqual([ticketOf(w, "reader").id]);

  await w.goal("stop --run reader");
  const refused = await w.goal("land --run renamer");
  expect([refused.exitCode, refused.stdout, w.git("status", "-s")]).toEqual([
    2,
    expect.stringContaining("has been stopped"),
    "",
  ]);
  w.script("worker", turn(bash("rm read.sh")));
  for (const command of ["resume --run renamer", "land --all"]) expectDone(await w.goal(command));
  expect(["who.txt", "read.sh"].map(w.exists)).toEqual([true, false]);
  expect(w.git("show", "goal/reader:read.sh")).toBe("cat name.txt");
});

test("a goal is sent back within its budget, and says why if that is spent", async () => {
  const w = await start();
  expectDone(await edits(w, "apple", 1));
  expectDone(await edits(w, "pear", 1, { limits: { iterations: 1 } }));
  expect(ticketOf(w, "pear").trouble).toBe(
    "It conflicts with the changes of apple to lines.txt. Its limit on iterations is reached.",
  );
  const judge = [done("lines.txt"), notDone("CONTINUE", "The markers are still there.")];
  expect((await edits(w, "plum", 1, { limits: { iterations: 2 }, judge }, turn())).exitCode).toBe(3);
  expect(ticketOf(w, "plum").trouble).toMatch(/^It conflicts with .* could not mend that/);
});

test("what the user commits meanwhile goes to an earlier goal's worker, and an edit that is half made does not", async () => {
  const w = await start();
  expectDone(await hand(w, "apple", "test ! -f half.txt", turn(bash("sed -i '1s/$/ apple/' lines.txt"))));
  w.write({ "half.txt": "" });
  expectDone(await edits(w, "plum", 8));
  expect([told(w).includes("Your work was done"), ticketOf(w, "apple").stage]).toEqual([false, "halted"]);

  w.git("clean", "-f", "half.txt");
  w.write({ "lines.txt": LINES.replace("1", "one") });
  w.git("commit", "-am", "Mine");
  expectDone(await edits(w, "pear", 4, {}, turn(write({ "lines.txt": LINES.replace("1", "one apple") }))));
  await w.goal("resume --run apple");
  expect(ticketOf(w, "apple").buildsOn).toEqual([]);
  expectDone(await w.goal("land --all"));
  expect(w.read("lines.txt")).toBe("one apple\n2\n3\n4 pear\n5\n6\n7\n8 plum\n");
});

test("in the user's folder, a queued goal is held to the checks of the one before it", async () => {
  const w = await start();
  expectDone(await addsReader(w, "--queue"));
  expectDone(await renames(w, followsRename, { flags: "--queue" }));
  expect(w.read("read.sh")).toBe("cat who.txt\n");
});

test("a landing is held to the checks of an earlier one", async () => {
  const w = await start();
  expectDone(await renames(w, []));
  // A goal with trouble is left out of the night's trials.
  updateTicket(ticketOf(w, "renamer"), { trouble: "Untried." });
  expectDone(await addsReader(w));
  expectDone(await w.goal("land --run reader"));
  const { exitCode, stdout } = await w.goal("land --run renamer");
  expect([exitCode, stdout, w.exists("name.txt")]).toEqual([2, expect.stringContaining("reader:works failed"), true]);
});

test("the judge can waive a check that a later goal sets out to break, and the user is told", async () => {
  const w = await start();
  expectDone(await addsReader(w));
  const plea = call("amend_goal", { probe: "reader:works", reason: "The request drops that file." });
  expectDone(await renames(w, turn(plea)));
  expect((await w.queue()).flatMap(({ concerns }) => concerns)).toEqual([
    expect.stringContaining("reader:works, is waived"),
  ]);
  expectDone(await w.goal("land --all"));
  expect(["who.txt", "read.sh", "name.txt"].map(w.exists)).toEqual([true, true, false]);
});

test("of two goals that finish at once, one is mended; and a landing that a crash left unmarked is made again", async () => {
  const w = await start({
    files: { ...FILES, "apple.md": "# Apple\n\nAdd apple.\n", "pear.md": "# Pear\n\nAdd pear.\n" },
  });
  w.script("worker", ({ text, news }) => {
    if (news.includes("is-written")) return say("Done.");
    const words = text.includes("these files conflict") ? "apple pear" : /# Apple/.test(text) ? "apple" : "pear";
    return bash(`echo ${words} > name.txt; echo is-$(echo written)`);
  });
  w.script("judge", async (request) => {
    await eventually(() => w.requests("judge").length >= 2, undefined, 60_000);
    return done("name.txt")(request);
  });
  (await Promise.all(["apple", "pear"].map((name) => w.goal(`start --isolate ${name}.md`)))).forEach(expectDone);
  await eventually(() => !listTickets(w.cwd).some(isRunning), undefined, 60_000);
  expect(listTickets(w.cwd).flatMap(({ buildsOn = [] }) => buildsOn)).toHaveLength(1);

  // The files have changed by the time that the proofs are copied.
  w.write({ ".wiggum/completed": "" });
  expect([(await w.goal("land --all")).exitCode, w.read("name.txt")]).toEqual([1, "apple pear\n"]);
  rmSync(join(w.cwd, ".wiggum/completed"));
  expectDone(await w.goal("land --all"));
  expect(w.read("name.txt")).toBe("apple pear\n");
  expectDone(await w.goal("undo"));
  expect(w.git("status", "-s")).toBe("");
});

test("the winner of a race is mended too", async () => {
  const w = await start();
  expectDone(await edits(w, "apple", 1));
  const worker = ({ text, news }) => {
    if (news.includes("is-written")) return say("Done.");
    const words = text.includes("these files conflict") ? "1 apple pear" : "1 pear";
    return bash(`echo ${words} > lines.txt; echo is-$(echo written)`);
  };
  expectDone(await hand(w, "pear", "grep pear lines.txt", worker, { flags: "--race 2" }));
  await eventually(() => !listTickets(w.cwd).some(isRunning), undefined, 60_000);
  expectDone(await w.goal("land --all"));
  expect(w.read("lines.txt")).toBe("1 apple pear\n");
});
