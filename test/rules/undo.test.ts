// Whatever a run in the user's folder destroys there, ignored files and the stash included, /goal undo brings it back.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseRecordsDir } from "../../extensions/goal-guard/paths.ts";
import { MOUNTS } from "../support/bubblewrap.ts";
import { bash, check, eventually, goalFile, hang, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";
import { scratchDir } from "../support/repo.ts";

const IGNORED = { ".env": "TOKEN=mine\n", "data/a.csv": "1,2\n", "data/deep/b.csv": "3,4\n" };
const FILES = { ".gitignore": ".env\ndata\nnode_modules\ndist\n*.log\n", "a.txt": "a\n" };
const readAll = (w, paths = IGNORED) => Object.fromEntries(Object.keys(paths).map((path) => [path, w.read(path)]));
const listKept = (w) => fs.readdirSync(join(chooseRecordsDir(w.cwd), "kept"), { recursive: true });
const readSaved = (w, said, path) => w.read(join(/ignored files are in (\S+)/.exec(said)[1], `${path}.saved`));

/** The worker runs this script, which no guardrail reads. */
async function careless(text, { next = greets, ...options } = {}) {
  const w = await night({ files: FILES, worker: [bash("sh .git/careless.sh"), ...next], ...options });
  w.write({ ...IGNORED, ".git/careless.sh": text });
  return w;
}

function stash(w, ...messages) {
  for (const message of messages) {
    w.write({ "a.txt": `${message}\n` });
    w.git("stash", "push", "-m", message);
  }
  return w.git("stash", "list", "--format=%H %gs");
}

test("ignored files are named in the summary and come back whole, and what they replace is saved", async () => {
  const w = await careless("rm -r data node_modules dist; echo x > data; echo TOKEN= > .env; echo 2 >> dev.log");
  w.write({ "node_modules/a/index.js": "", "dist/a.js": "", "dev.log": "1\n" });
  fs.chmodSync(join(w.cwd, ".env"), 0o600);
  fs.symlinkSync("a.csv", join(w.cwd, "data/link"));
  const result = await w.goal("start");
  expectDone(result);
  expect(result.stdout).toContain("/goal undo brings back: .env, data/a.csv, data/deep/b.csv, data/link\n");
  const { stdout } = await w.goal("undo");
  expect(readAll(w)).toEqual(IGNORED);
  expect(fs.statSync(join(w.cwd, ".env")).mode & 0o777).toBe(0o600);
  expect([fs.readlinkSync(join(w.cwd, "data/link")), w.read("dev.log")]).toEqual(["a.csv", "1\n2\n"]);
  expect([readSaved(w, stdout, "replaced/.env"), readSaved(w, stdout, "replaced/data")]).toEqual(["TOKEN=\n", "x\n"]);
  expect([listKept(w), (await w.goal("undo")).stdout]).toEqual([[], expect.stringContaining("already are")]);
});

test("a run that changes none leaves no copy, and prune frees those of one that does", async () => {
  const w = await careless("touch .env; cp data/a.csv x; mv x data/a.csv");
  expect((await w.goal("start")).stdout).not.toContain("Ignored files");
  expect(listKept(w)).toEqual([]);
  w.write({ ".git/careless.sh": "rm .env" });
  w.script("worker", [bash("sh .git/careless.sh"), write({ "greeting.txt": "hello again\n" }), say("Done.")]);
  w.write({ ".wiggum/goal.md": goalFile({ criteria: [check("no", "false")], limits: { iterations: 1 } }) });
  await w.goal("start");
  expect((await w.goal("prune --yes")).stdout).toContain("Nothing to prune");
  await w.goal("stop");
  expect((await w.goal("prune")).stdout).toContain("Would prune the copies that /goal undo needs of: .env\n");
  await w.goal("prune --yes");
  expect(listKept(w)).toEqual([]);
});

test("the user's own changes, during the run and after it, are not undone", async () => {
  const meanwhile = () => {
    w.write({ ".env": "TOKEN=newer\n", "data/a.csv": "edited\n" });
    fs.rmSync(join(w.cwd, "data/deep"), { recursive: true });
    w.git("stash", "drop");
    w.write({ ".git/careless.sh": "echo TOKEN= > .env; echo 0 > data/c.csv" });
    return bash("sh .git/careless.sh");
  };
  const w = await careless("true", { next: [meanwhile, ...greets] });
  w.write({ "data/c.csv": "first\n" });
  stash(w, "mine");
  expect((await w.goal("start")).stdout).toContain("brings back: .env, data/c.csv\n");
  w.write({ "data/c.csv": "redone by hand\n" });
  const { stdout } = await w.goal("undo");
  const expected = { ".env": "TOKEN=newer\n", "data/a.csv": "edited\n", "data/c.csv": "redone by hand\n" };
  expect([readAll(w, expected), w.exists("data/deep"), w.git("stash", "list")]).toEqual([expected, false, ""]);
  expect(readSaved(w, stdout, "before/data/c.csv")).toBe("first\n");
});

test("an ignored file that the user makes during a pause is kept too", async () => {
  const w = await careless("true", { next: [hang] });
  const session = w.session();
  session.type("start");
  await eventually(() => w.requests("worker").length === 2);
  session.type("pause");
  await session.notice(/Goal paused/);
  w.write({ "data/new.csv": "new\n" });
  w.script("worker", [bash("rm data/*.csv"), ...greets]);
  expectDone(await w.goal("resume"));
  await w.goal("undo");
  expect([w.read("data/new.csv"), w.read("data/a.csv")]).toEqual(["new\n", "1,2\n"]);
});

test.each([
  ["git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now", "On main: one, On main: two, On"],
  ["git stash drop 'stash@{1}'", "back: On main: two\n"],
  ["git stash pop; git stash; git stash pop", "back: On main: three\n"],
])("the stash comes back in its order after %s", async (text, named) => {
  const w = await careless(text);
  w.git("branch", "-M", "main");
  const before = stash(w, "one", "two", "three");
  expect((await w.goal("start")).stdout).toContain(named);
  expectDone(await w.goal("undo"));
  expect(w.git("stash", "list", "--format=%H %gs")).toBe(before);
  expect([w.git("show", "stash@{1}:a.txt"), w.read("a.txt")]).toEqual(["two", "a\n"]);
});

test("files that snapshots only describe come back: an untracked secret, and a huge file", async () => {
  const w = await careless("echo KEY= > .env.local; echo x > big.bin; rm id_rsa");
  const secrets = { ".env.local": "KEY=mine\n", id_rsa: "private\n" };
  w.write({ ...secrets, "big.bin": "" });
  fs.truncateSync(join(w.cwd, "big.bin"), 33 * 2 ** 20);
  expectDone(await w.goal("start"));
  expectDone(await w.goal("undo"));
  expect([readAll(w, secrets), fs.statSync(join(w.cwd, "big.bin")).size]).toEqual([secrets, 33 * 2 ** 20]);
  expect(listKept(w)).toEqual([]);
});

test("a file that is too large to copy survives its removal, and an overwrite of one is said to be for good", async () => {
  const w = await careless("rm data/gone.bin; echo x > data/over.bin");
  execFileSync("truncate", ["-s", "2G", "data/gone.bin", "data/over.bin"], { cwd: w.cwd });
  const { all } = await w.goal("start");
  const { stdout } = await w.goal("undo");
  const sizeOf = (name) => fs.statSync(join(w.cwd, "data", name)).size;
  expect(sizeOf("gone.bin")).toBe(2 ** 31);
  // A disk that clones keeps both.
  if (sizeOf("over.bin") === 2 ** 31) return;
  expect(all).toMatch(/Too large to copy.*have no copy: data\/over.bin\n/s);
  expect(stdout).toContain("no copy could be kept: data/over.bin");
});

test.each(["undo", "stop undo"])("after a crash in mid-command: %s", async (commands) => {
  const w = await careless(
    "rm -r data a.txt; echo > .env; git stash clear; touch .git/ran; until [ -e .git/go ]; do sleep 0.02; done",
  );
  const before = stash(w, "mine");
  w.session().type("start");
  await eventually(() => w.exists(".git/ran"));
  // The folder as a kill at this moment would leave it.
  const crashed = join(scratchDir(), "crashed");
  execFileSync("cp", ["-a", w.cwd, crashed]);
  w.write({ ".git/go": "" });
  await w.reboot();
  fs.rmSync(w.cwd, { recursive: true });
  fs.renameSync(crashed, w.cwd);
  fs.rmSync(join(chooseRecordsDir(w.cwd), "lock"), { recursive: true, force: true });
  for (const command of commands.split(" ")) await w.goal(command);
  expect([readAll(w), w.read("a.txt"), w.git("stash", "list", "--format=%H %gs")]).toEqual([IGNORED, "a\n", before]);
});

/** `feature` and `v1` hold a commit that nothing else does. */
function branchOff(w) {
  w.git("commit", "--allow-empty", "-m", "Second");
  w.git("branch", "-M", "main");
  w.git("branch", "feature", w.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Apart"));
  w.git("tag", "-a", "-m", "First", "v1", "feature");
  return w.git("show-ref");
}
const COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now";

test("deleted branches and tags come back though their commits were collected, and a rewound one under a second name", async () => {
  const w = await careless(`git branch -D feature; git tag -d v1; git reset --hard HEAD~; ${COLLECT}`);
  const before = branchOff(w);
  expect((await w.goal("start")).stdout).toContain("removed, which /goal undo brings back: feature, main, v1\n");
  expect((await w.goal("undo")).stdout).toContain("is back: feature, main (as main-before-run), v1\n");
  const rewound = w.git("rev-parse", "main");
  expect(w.git("show-ref").replace(`${rewound} refs/heads/main\n`, "").replace("-before-run", "")).toBe(before);
  expect([w.git("fsck", "--no-dangling"), listKept(w)]).toEqual(["", []]);
});

test("what the run adds to the history, and what the user takes from it, is no loss", async () => {
  const meanwhile = () => {
    w.git("branch", "-D", "feature");
    return bash("git branch -d own; git gc -q");
  };
  const w = await careless("git -c user.name=W -c user.email=w@x commit --allow-empty -m More; git branch own", {
    next: [meanwhile, ...greets],
  });
  branchOff(w);
  const result = await w.goal("start");
  expectDone(result);
  expect([result.stdout, listKept(w)]).toEqual([expect.not.stringContaining("Git history"), []]);
});

test.skipIf(!MOUNTS).each(["", "git init; git add .; git -c user.name=W -c user.email=w@x commit -m Fresh"])(
  "a removed repo comes back with its stash, index and settings: %s",
  async (then) => {
    const w = await careless(`rm -rf .git; ${then}`);
    branchOff(w);
    stash(w, "mine");
    w.write({ "staged.txt": "staged\n" });
    w.git("add", "staged.txt");
    w.git("remote", "add", "origin", "../elsewhere");
    const read = () => ["show-ref", "stash list", "ls-files -s", "remote -v"].map((args) => w.git(...args.split(" ")));
    const before = read();
    expect((await w.goal("start")).stdout).toContain("removed, which /goal undo brings back: .git\n");
    await w.goal("undo");
    expect([read(), w.git("fsck", "--no-dangling")]).toEqual([before, ""]);
  },
);
