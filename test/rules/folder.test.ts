// A run in a folder where other things happen: cleans, searches, rewrites and other people's files.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WIPED, writeGoalFile } from "../../extensions/goal-guard/folder/home/goal-file.ts";
import { buildErrorEnding } from "../../extensions/goal-guard/run/reasons.ts";
import { bash, check, done, eventually, goalFile, hang, listProcesses, say, world, write } from "../support/engine.ts";
import { scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

const greet = [write({ "greeting.txt": "hello\n" }), say("Done.")];
const greeted = done("greeting.txt", "hello");
const checked = (run, body?) => goalFile({ criteria: [check("c", run)] }, body);
const smaller = (run = "cat src/v", more = {}) =>
  goalFile({ criteria: [{ type: "metric", id: "v", run, direction: "lower", target: 10 }], ...more }, "Lower src/v.\n");
const once = smaller(undefined, { limits: { iterations: 1 } });
const V = { "src/v": "100\n" };
const kilobytesOf = (w) =>
  Number.parseInt(execFileSync("du", ["-sk", `${w.cwd}/.wiggum/store/`], { encoding: "utf8" }), 10);
const storedBy = (w) => w.git("--git-dir=.wiggum/store", "cat-file", "--batch-all-objects", "--batch");

function folderWith(files) {
  const dir = scratchDir();
  writeFiles(dir, files);
  return { ...scratchRepo(), dir, write: (more) => writeFiles(dir, more) };
}

describe("a clean", () => {
  test("by a check leaves the goal, the answer and earlier proofs, and the run ends in DONE", async () => {
    const w = await world({
      goal: checked("git clean -fdXq; grep -q hello greeting.txt"),
      worker: [write({ ".wiggum/answer.md": "It greets.\n" }), ...greet],
      judge: greeted,
    });
    w.write({ ".wiggum/completed/goal-1.md": "An earlier proof.\n" });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.archives()).toEqual(["An earlier proof.\n", expect.stringContaining("It greets.")]);
    expect(lstatSync(join(w.cwd, ".wiggum/completed/goal-1.md")).isFile()).toBe(true);
    expect(w.exists(".wiggum/goal.md")).toBe(false);
  });

  test("by the worker's make target does the same", async () => {
    const w = await world({
      files: { "clean.sh": "git clean -fdXq; sleep 0.6" },
      goal: checked("true"),
      worker: [bash("sh clean.sh"), ...greet],
      judge: greeted,
    });
    expect((await w.goal("start")).exitCode).toBe(0);
  });

  test("by a benchmark, while the old code is swapped in, loses no attempt", async () => {
    const w = await world({
      files: V,
      goal: smaller("git clean -fdXq; cat src/v"),
      worker: [write({ "src/v": "5\n", "src/new": "work\n" }), say("Lower.")],
      judge: done("src/v", "5"),
    });
    const result = await w.goal("start");
    expect([result.exitCode, w.read("src/v"), w.read("src/new")], result.all).toEqual([0, "5\n", "work\n"]);
  });

  test("by the user pauses the run, which can be resumed after another", async () => {
    const w = await world({ goal: checked("true"), worker: hang, judge: greeted });
    const running = w.goal("start");
    await eventually(() => w.requests("worker").length);
    rmSync(join(w.cwd, ".wiggum"), { recursive: true });
    expect((await running).all).toContain(".wiggum/ was deleted, so the run is paused");
    w.git("clean", "-fdx");
    w.script("worker", greet);
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.runs()).toHaveLength(1);
  });

  test("that takes .wiggum/ from under a write of ours pauses the run too", async () => {
    const cwd = scratchDir();
    const error = await (async () => writeGoalFile(cwd, "A goal.\n"))().catch((thrown) => thrown);
    expect(buildErrorEnding(error, { cwd })).toEqual(WIPED);
    expect(buildErrorEnding(error, { cwd: scratchDir() }).outcome).toBe("error");
  });

  test("just after DONE takes no proof, and brings no goal file back", async () => {
    const hook = createServer((_, response) => response.end(w.git("clean", "-fdX")));
    await new Promise((resolve) => hook.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void hook.close());
    const env = { WIGGUM_NOTIFY_WEBHOOK: `http://127.0.0.1:${hook.address().port}` };
    const w = await world({ goal: checked("true"), env, worker: greet, judge: greeted });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.exists(".wiggum")).toBe(false);
    await w.goal("status");
    expect([w.archives().length, w.exists(".wiggum/goal.md")]).toEqual([1, false]);
  });

  test("and a move of the repo leave a discarded attempt to be restored", async () => {
    const w = await world({ files: V, goal: once, worker: [write({ "src/v": "200\n" }), say("Higher.")] });
    await w.goal("start");
    w.git("clean", "-fdX");
    const dir = join(scratchDir(), "moved");
    renameSync(w.dir, dir);
    const moved = await world({ repo: { dir } });
    expect((await moved.goal("restore 1")).exitCode).toBe(0);
    expect(execFileSync("cat", [join(dir, "src/v")], { encoding: "utf8" })).toBe("200\n");
  });
});

describe("our files are met by no", () => {
  test("search of the tree, in a first run or a second", async () => {
    const w = await world({ judge: greeted });
    for (const round of [1, 2]) {
      w.write({
        "greeting.txt": "TODO\n",
        ".wiggum/goal.md": checked("! grep -r --exclude-dir=.git TODO .", "Leave no TODO.\n"),
      });
      w.script("worker", greet);
      const result = await w.goal("start");
      expect([result.exitCode, w.archives().length], result.all).toEqual([0, round]);
    }
  });

  test("rewrite of the tree", async () => {
    const w = await world({
      files: { "README.md": "A worker.\n" },
      goal: checked("true", "Say runner for worker.\n"),
      worker: [bash("grep -rl --exclude-dir=.git worker . | xargs sed -i s/worker/runner/g"), say("Done.")],
      judge: done("README.md", "runner"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(result.all).not.toMatch(/damaged|edited after/);
  });
});

describe("a rewrite", () => {
  test("that goes into .git too leaves the ledger whole", async () => {
    const w = await world({
      files: { "README.md": "A worker.\n" },
      goal: checked("true", "Say runner for worker.\n"),
      worker: [bash("grep -rl worker . | xargs sed -i s/worker/runner/g"), say("Done.")],
      judge: done("README.md", "runner"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(result.all).not.toContain("damaged");
    expect(JSON.parse((await w.goal("history --json")).stdout).damaged).toEqual([]);
  });
});

describe("a file of the user's", () => {
  test("that came out of scope during a worker's command is named with the way back", async () => {
    const worker = [
      bash("echo hello > greeting.txt; echo mine > notes.md"),
      say("So."),
      bash("rm notes.md"),
      say("So."),
    ];
    const w = await world({ goal: goalFile({ scope: "greeting.txt" }), worker, judge: greeted });
    const [, command] = /notes\.md\n.*\/goal (restore \d+)/.exec((await w.goal("start")).all);
    await w.goal(command);
    expect(w.read("notes.md")).toBe("mine\n");
  });

  test("that was conceded to them, and changes under the judge, voids the verdict", async () => {
    const w = await world({ files: V, goal: smaller() });
    const overwrite = () => w.write({ "src/v": "150\n" }) ?? say("So.");
    w.script("worker", [write({ "src/v": "200\n" }), overwrite]);
    expect((await w.goal("start")).all).toContain("left as they are: src/v");

    w.write({ "src/v": "10\n" });
    w.script("worker", [write({ "src/why": "Because.\n" }), say("So."), hang]);
    w.script("judge", (request) => w.write({ "src/v": "150\n" }) ?? done("src/why")(request));
    const session = w.session();
    session.type("resume");
    expect(await session.notice(/Verifying again|Goal done/)).toContain("changed meanwhile: src/v");
  });
});

describe("a rollback", () => {
  test("puts an ignored file that was moved back where it was", async () => {
    const w = await world({
      files: { ...V, ".gitignore": "data\n" },
      goal: once,
      worker: [bash("mv data/x.csv src/; rmdir data; echo 200 > src/v"), say("Moved.")],
    });
    w.write({ "data/x.csv": "1,2\n" });
    const result = await w.goal("start");
    expect([w.read("data/x.csv"), w.exists("src/x.csv")]).toEqual(["1,2\n", false]);
    expect(result.all).toContain("are back: data/x.csv");
  });

  test("names a file that came during a command of the worker's, with the way back", async () => {
    const w = await world({
      files: V,
      goal: once,
      worker: [bash("echo 200 > src/v; echo mine > src/notes.md"), say("So.")],
    });
    const session = w.session();
    session.type("start");
    expect(await session.notice(/Attempt #1/)).toMatch(/restore 1.*\n.*Removed, as new in this attempt: src\/notes.md/);
    expect(session.notices()).toContain("so perhaps by you: src/v");
    expect(await session.notice(/Goal not reached/)).toContain("/goal restore N brings it back");
  });

  test("keeps a file that came while the worker's tool wrote another", async () => {
    const reply = write({ "src/v": "200\n" });
    const { args } = reply.calls[0];
    const w = await world({ files: V, goal: once, worker: [reply, say("So.")] });
    // The tool reads its content after the call has been allowed.
    Object.defineProperty(args, "content", {
      get: () => (w.events("writing").at(-1)?.by === "worker" && w.write({ "src/notes.md": "mine\n" })) || "200\n",
    });
    await w.goal("start");
    expect([w.read("src/v"), w.read("src/notes.md")]).toEqual(["100\n", "mine\n"]);
  });

  test("and a restore give a private file its permissions again", async () => {
    const w = await world({
      files: { ...V, "src/old": "x" },
      goal: once,
      worker: [bash("rm src/old; echo y > src/new; chmod 600 src/new; echo 200 > src/v"), say("So.")],
    });
    const bits = (path) => statSync(join(w.cwd, path)).mode & 0o777;
    chmodSync(join(w.cwd, "src/old"), 0o600);
    await w.goal("start");
    expect(bits("src/old")).toBe(0o600);
    await w.goal("restore 1");
    expect(bits("src/new")).toBe(0o600);
  });

  test.each(["sk-learnPipelineRegression2024", `ghp_${"aB3".repeat(12)}`])(
    "after a resume removes %s.json",
    async (name) => {
      const w = await world({
        files: V,
        goal: once,
        worker: [write({ [`src/${name}.json`]: "{}", "src/v": "200\n" }), hang],
      });
      const session = w.session();
      session.type("start");
      await eventually(() => w.requests("worker").length === 2);
      session.type("pause");
      await session.notice(/Goal paused/);
      w.script("worker", say("So."));
      await w.goal("resume");
      expect(readdirSync(join(w.cwd, "src"))).toEqual(["v"]);
    },
  );
});

describe("what the worker leaves running", () => {
  const NAP = `sleep 47.${process.pid}`;

  async function leave(body, prefix = "") {
    const w = await world({
      goal: checked("true", body),
      worker: [bash(`${prefix}nohup ${NAP} >/dev/null 2>&1 &`), ...greet],
      judge: greeted,
    });
    const { all } = await w.goal("start");
    const pids = listProcesses(NAP);
    onTestFinished(() => pids.forEach((pid) => void process.kill(pid)));
    return { all, pids };
  }

  test("ends with the run", async () => {
    const { all, pids } = await leave("Greet.\n");
    expect([all, pids]).toEqual([expect.stringContaining(`Ended, of what the worker started: ${NAP} (process `), []]);
  });

  test("is named, where the goal asked for it", async () => {
    const { all, pids } = await leave("Greet, and leave the server running.\n", "WIGGUM_KEEP=1 ");
    expect(pids).toHaveLength(1);
    expect(all).toContain(`Still running, of what the worker started: ${NAP} (process ${pids[0]})`);
  });
});

describe("secrets", () => {
  test("that a check prints from .env reach nobody", async () => {
    const values = ["correct-horse-Battery", "q8Zr2Lm0Xv7Tn4Kp"];
    const w = await world({
      files: { ".gitignore": ".env\n" },
      goal: checked(". ./.env; echo using $DB_PASSWORD and $MAPS on $PORT; grep -q hello greeting.txt"),
      worker: [say("Done."), ...greet],
      judge: greeted,
    });
    w.write({ ".env": `export DB_PASSWORD="${values[0]}"\nMAPS=${values[1]} # ours\nPORT=8080\n` });
    const { all } = await w.goal("start");
    const said = [all, JSON.stringify([w.server.requests, w.events(), w.archives()])].join();
    expect(said).toContain("using [masked] and [masked] on 8080");
    for (const value of values) expect(said).not.toContain(value);
  });

  test("in a home folder, which is no repo, stay out of the store", async () => {
    const repo = folderWith({
      ".ssh/id_ed25519": "first key",
      ".ssh/work": "second key",
      ".aws/credentials": "third key",
    });
    const env = { HOME: repo.dir, PI_CODING_AGENT_DIR: join(repo.dir, ".pi/agent") };
    const w = await world({ repo, env, goal: checked("true"), worker: greet, judge: greeted });
    const result = await w.goal("start");
    expect(result.all).toContain("Left in the tree: greeting.txt\n");
    const store = realpathSync(join(w.cwd, ".wiggum/store"));
    expect(store).toContain(".pi/agent/");
    const stored = repo.git(`--git-dir=${store}`, "cat-file", "--batch-all-objects", "--batch");
    expect([stored.includes("hello"), stored.includes(" key")]).toEqual([true, false]);
  });

  test("are stored once the run changes them", async () => {
    const w = await world({
      env: { WIGGUM_DISABLE: "privacy" },
      goal: checked("true"),
      worker: [write({ "a.pem": "changed" }), ...greet],
      judge: greeted,
    });
    w.write({ "a.pem": "first key", "b.pem": "second key" });
    await w.goal("start");
    expect([storedBy(w).includes("changed"), storedBy(w).includes(" key")]).toEqual([true, false]);
  });
});

test("a folder that is no repo keeps its runs when it is moved", async () => {
  const env = { PI_CODING_AGENT_DIR: scratchDir() };
  const w = await world({ repo: folderWith(V), env, goal: once, worker: [write({ "src/v": "200\n" }), say("So.")] });
  await w.goal("start");
  const dir = join(scratchDir(), "moved");
  renameSync(w.dir, dir);
  const moved = await world({ repo: { dir }, env });
  expect(JSON.parse((await moved.goal("restore 1 --json")).stdout).restored.paths).toEqual(["src/v"]);
});

test("twelve appends to a big file cost the store about one copy, and each attempt restores", async () => {
  const big = randomBytes(3_000_000);
  const w = await world({
    files: { big },
    goal: goalFile({ criteria: [check("c", "test $(tail -c 24 big | grep -ac '^x$') -ge 11")] }),
    worker: Array.from({ length: 12 }, () => [bash("echo x >> big"), say("More.")]).flat(),
    judge: done("big"),
  });
  expect((await w.goal("start")).exitCode).toBe(0);
  expect(kilobytesOf(w)).toBeLessThan(4000);
  await w.goal("restore 3");
  expect(statSync(join(w.cwd, "big")).size).toBe(big.length + 6);
});

test("a glob with too many stars is refused", async () => {
  const w = await world({ files: { ["a".repeat(60)]: "" } });
  const { exitCode, all } = await w.goal(`--protect "${"*a".repeat(14)}*b" "Greet"`);
  expect([exitCode, all]).toEqual([1, expect.stringContaining("too many stars")]);
});
