// What lands is what was proved, whole or not at all; and whatever the user does meanwhile, no work is lost.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { completeOnTab } from "../../extensions/goal-guard/hosts/pi/complete.ts";
import { listTickets, updateTicket } from "../../extensions/goal-guard/queue/ticket.ts";
import { bash, check, done, draft, eventually, goalFile, hang, notDone, say, write } from "../support/engine.ts";
import { GREET, greets, night } from "../support/night.ts";
import { identified, scratchDir, scratchRepo } from "../support/repo.ts";

const blocks = notDone("BLOCKED", "Ask the user.");

/** A world whose isolated run has ended with this exit code. */
async function after(options = {}, exitCode = 0, prepare = (_) => "") {
  const w = await night(options);
  const result = await w.goal(`start --isolate ${prepare(w) ?? ""}`);
  expect(result.exitCode, result.all).toBe(exitCode);
  return { ...w, worktree: (await w.queue())[0].worktree };
}

test("renames, deletions, binary files, links and modes land, from a detached HEAD", async () => {
  const work =
    "mv old.txt new.txt; rm -r dir; echo x > dir; printf '\\0\\1' > a.bin; chmod +x run.sh; ln -s new.txt link";
  const files = { "old.txt": "old\n", "dir/a": "a\n", "run.sh": "true\n" };
  const w = await after({ files, worker: [bash(work), ...greets] }, 0, (w) => w.git("checkout", "--quiet", "--detach"));
  expect(completeOnTab("land --run ", w.cwd).map(({ label }) => label)).toEqual(["greet"]);
  expect(completeOnTab("restore --run greet ", w.cwd)[0].label).toBe("1");
  w.write({ "run.sh": "false\n" });
  expect(await w.goal("land --commit")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/changes that were not this run's: run\.sh$/m),
  });
  expect([w.exists("old.txt"), ...["link", "dir", "a.bin", "run.sh"].map((path) => w.read(path))]).toEqual([
    false,
    "old\n",
    "x\n",
    "\0\x01",
    "false\n",
  ]);
  expect([statSync(join(w.cwd, "run.sh")).mode & 0o100, w.git("status", "--short")]).toEqual([0o100, ""]);
});

test("what was changed in the worktree after the proof does not land, and is not pruned", async () => {
  const w = await after({ files: { "a.txt": "a\n" }, worker: [write({ "a.txt": "proved\n" }), ...greets] });
  rmSync(join(w.worktree, "a.txt"));
  writeFileSync(join(w.worktree, "greeting.txt"), "hello, unproved\n");
  expect((await w.goal("land")).stdout).toContain("after the proof has not landed");
  expect([w.read("a.txt"), w.read("greeting.txt")]).toEqual(["proved\n", "hello\n"]);
  expect((await w.goal("prune --yes")).stdout).toContain("stays: it has commits that have not landed");
  expect(w.git("show", "goal/greet:greeting.txt")).toBe("hello, unproved");
});

test("a run whose worktree was deleted says where its work is, and can be stopped", async () => {
  const w = await after();
  rmSync(w.worktree, { recursive: true });
  expect(await w.goal("land")).toMatchObject({ exitCode: 1, all: expect.stringContaining("on the branch goal/greet") });
  expect((await w.goal("stop --run greet")).exitCode).toBe(4);
  expect([w.worktrees(), existsSync(w.worktree), w.git("show", "goal/greet:greeting.txt")]).toEqual([
    0,
    false,
    "hello",
  ]);
});

test("a file that the user has come to ignore is not passed over in silence", async () => {
  const w = await after();
  w.write({ ".gitignore": "greeting.txt\n" });
  expect(await w.goal("land")).toMatchObject({ exitCode: 1, all: expect.stringContaining("You now ignore") });
  expect(w.worktrees()).toBe(1);
});

test("a landing that fails half-way is taken back", async () => {
  const w = await after({ worker: [write({ "z/z.txt": "z\n" }), ...greets] });
  // It stands where the new bytes of z.txt must wait.
  w.write({ "z/.wiggum-swap.tmp": "", ".gitignore": "*.tmp\n" });
  expect(await w.goal("land")).toMatchObject({ exitCode: 1, all: expect.stringContaining("Nothing is landed") });
  expect([w.exists("greeting.txt"), w.worktrees()]).toEqual([false, 1]);
});

test("the hidden check, and a check that holds a secret, run on the merged tree; the secret is not kept", async () => {
  const [secret, dir] = ["sk-ant-api03-0123456789abcdefghijklmnop", scratchDir()];
  writeFileSync(join(dir, "hidden.sh"), "! test -f veto.txt\n");
  const goal = goalFile({ criteria: [check("key", `test $(echo '${secret}' | wc -c) = ${secret.length + 1}`)] });
  const w = await after({ goal }, 0, () => `--hidden "${dir}" --hidden-check "sh hidden.sh"`);
  w.write({ "veto.txt": "" });
  expect(await w.goal("land")).toMatchObject({ exitCode: 2, stdout: expect.stringContaining("tree, hidden failed") });
  rmSync(join(w.cwd, "veto.txt"));
  expect((await w.goal("land")).exitCode).toBe(0);
  expect(JSON.stringify(listTickets(w.cwd))).not.toContain(secret);
  await w.goal("undo");
  w.write({ "other.txt": "" });
  expect((await w.goal("land")).exitCode).toBe(0);
  await w.goal("prune --yes");
  expect(readdirSync(join(w.env.PI_CODING_AGENT_DIR, "goal-hidden"))).toEqual([]);
});

test("the project's tests bar a landing only if they pass without it", async () => {
  const files = { "package.json": JSON.stringify({ scripts: { test: "sh t.sh" } }), "t.sh": "true\n" };
  const w = await after({ files, goal: "# Greet\n\nGreet.\n", worker: [write({ "a.js": "" }), ...greets] });
  w.write({ "t.sh": "! test -f a.js\n" });
  expect((await w.goal("land")).stdout).toContain("project-tests failed");
  w.write({ "t.sh": "false\n" });
  expect((await w.goal("land")).exitCode).toBe(0);
});

test("stopping saves what was done off the branch, and in a submodule", async () => {
  const worker = [bash("git switch --detach; echo half > half.txt; echo edit > sub/s.txt"), ...greets];
  const w = await after({ worker, judge: blocks }, 2, (w) => {
    w.write({ "sub/s.txt": "s\n" });
    for (const step of ["init", "add .", "-c user.name=T -c user.email=t@t commit -m s"])
      w.git("-C", "sub", ...step.split(" "));
    w.git("add", "sub");
    w.git("commit", "--message=Sub");
  });
  const [, saved] = /files in a submodule, now in (.+)/.exec((await w.goal("stop --run greet")).stdout);
  expect([readFileSync(join(saved, "sub/s.txt"), "utf8"), w.read("sub/s.txt")]).toEqual(["edit\n", "s\n"]);
  expect(w.git("show", "goal/greet:half.txt")).toBe("half");
});

test("work in nested submodules lands, also on a file that only they track", async () => {
  const work = "git submodule update --init --recursive && echo new | tee sub/build/b.txt sub/inner/i.txt";
  const w = await after({ files: { ".gitignore": "build/\n" }, worker: [bash(work), ...greets] }, 0, (w) => {
    const sub = scratchRepo({ "build/b.txt": "old\n" });
    sub.git("submodule", "add", scratchRepo({ "i.txt": "old\n" }).dir, "inner");
    sub.git("commit", "--message=Inner");
    w.git("submodule", "add", sub.dir, "sub");
    w.git("submodule", "update", "--init", "--recursive");
    w.git("commit", "--message=Sub");
  });
  const landed = await w.goal("land --commit");
  expect([w.read("sub/build/b.txt"), w.read("sub/inner/i.txt")]).toEqual(["new\n", "new\n"]);
  expect(landed.stdout).toContain("In a submodule, and so in no commit: sub/build/b.txt, sub/inner/i.txt");
});

test("a run starts from the user's bytes, also where git calls a file clean that it would write otherwise", async () => {
  const files = { ".gitattributes": "a.bat text eol=crlf\n", "a.bat": "one\ntwo\n", "local.conf": "1\n" };
  const w = await after({ files, worker: [bash("cat local.conf >> a.bat"), ...greets] }, 0, (w) => {
    w.git("update-index", "--skip-worktree", "local.conf");
    w.write({ "local.conf": "2\n" });
  });
  expect([(await w.goal("land")).exitCode, w.read("a.bat")]).toEqual([0, "one\ntwo\n2\n"]);
});

test("a waiting run's branch is neither reset nor deleted once the user has committed on it", async () => {
  const w = await night({ worker: hang });
  const session = w.session();
  for (const _ of [1, 2]) {
    session.type("/goal start --queue --isolate");
    await session.notice(/^Queued/);
  }
  const mine = w.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Mine");
  w.git("branch", "--force", "goal/greet-2", mine);
  await eventually(() => w.requests("worker").length);
  await w.goal("stop --run greet");
  await session.notice(/goal\/greet-2 has been given commits/);
  await w.goal("stop --run greet-2");
  expect(w.git("rev-parse", "goal/greet-2")).toBe(mine);
});

test("after a crash between landing and clearing away, the next resume removes the worktree", async () => {
  const w = await after();
  updateTicket(listTickets(w.cwd)[0], { stage: "landed" });
  await w.goal("resume");
  expect(w.worktrees()).toBe(0);
});

test("a crash while the merged tree is put before the worker does not make the user's changes the run's", async () => {
  const w = await after();
  w.write({ "greeting.txt": "hi\n", "mine.txt": "mine\n" });
  await w.goal("land");
  // Git cannot move the branch, and by then the files have moved.
  const lock = join(w.cwd, ".git/refs/heads/goal/greet.lock");
  writeFileSync(lock, "");
  expect((await w.goal("resume")).exitCode).toBe(1);
  rmSync(lock);
  w.script("worker", [write({ "greeting.txt": "hi\nhello\n" }), say("Merged.")]);
  expect((await w.goal("resume")).exitCode).toBe(0);
  expect(w.requests("worker")[2].text).toContain("these files conflict");
  // The merged file holds a line that the user has not committed, so the branch cannot have it.
  expect(w.git("diff", "--name-only", "main...goal/greet")).toBe("");
  expect(await w.queue()).toMatchObject([{ paths: ["greeting.txt"], restsOn: ["greeting.txt"] }]);
});

test("from an empty subfolder of a linked worktree, a run lands there and nowhere else", async () => {
  const main = identified(scratchRepo({ "top.txt": "top\n" }));
  const dir = join(scratchDir(), "linked");
  main.git("worktree", "add", "--quiet", dir);
  mkdirSync(join(dir, "app"));
  const worker = [draft(GREET), write({ "../top.txt": "TOP\n" }), ...greets];
  const w = await night({ repo: { ...main, dir }, cwd: "app", goal: undefined, worker });
  const result = await w.goal('--isolate "Greet"');
  expect(result.exitCode, result.all).toBe(0);
  // A later pi looks for it.
  expect(existsSync(join(w.cwd, ".wiggum"))).toBe(true);
  expect((await w.goal("land")).exitCode).toBe(0);
  const landed = ["top.txt", "app/greeting.txt"].map((path) => readFileSync(join(dir, path), "utf8"));
  expect([landed, main.git("status", "--short")]).toEqual([["TOP\n", "hello\n"], ""]);
});

const LETTERS = "# Letters\n\n## Milestone 1: A\n- a.txt says apple\n\n## Milestone 2: B\n- b.txt says banana\n";
const letters = [write({ "a.txt": "apple\n" }), say("One."), write({ "b.txt": "banana\n" }), say("Two.")];

test("each milestone is a commit, and after a conflict the whole is proved afresh", async () => {
  const w = await after({ goal: LETTERS, worker: letters, judge: done("a.txt") });
  expect(w.git("rev-list", "--count", "main..goal/letters")).toBe("2");
  w.write({ "a.txt": "apricot\n" });
  expect((await w.goal("land")).exitCode).toBe(2);
  w.script("worker", [write({ "a.txt": "apricot\napple\n" }), say("Merged.")]);
  expect((await w.goal("resume")).exitCode).toBe(0);
  expect(w.requests("worker")[4].text).toContain("these files conflict");
  expect(w.requests("judge")[3].text).toContain("criteria: request, c1, c2");
  expect((await w.goal("land")).exitCode).toBe(0);
  expect([w.read("a.txt"), w.read("b.txt")]).toEqual(["apricot\napple\n", "banana\n"]);
});

test("in the queue, a blocked goal leaves the milestones that it has proved", async () => {
  const w = await night({
    goal: undefined,
    files: { "l.md": LETTERS, "g.md": "# Greet\n\nGreet.\n" },
    worker: [...letters, ...greets],
    judge: [done("a.txt"), blocks, done("greeting.txt")],
  });
  expect((await w.goal("start --queue l.md")).exitCode).toBe(2);
  expect((await w.goal("start --queue g.md")).exitCode).toBe(0);
  expect([w.exists("a.txt"), w.exists("b.txt")]).toEqual([true, false]);
});
