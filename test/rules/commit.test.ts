// --commit: what is proved is committed, and nothing else of the user's moves.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { isAtLeast, readVersion, userGit } from "../../extensions/goal-guard/snapshots/git.ts";
import { bash, check, done, eventually, goalFile, say, world, write } from "../support/engine.ts";
import { hook, identified } from "../support/repo.ts";

const GREET = { goal: goalFile({ criteria: [check("says", "grep hello greeting.txt")] }), judge: done("greeting.txt") };
const works = [write({ "greeting.txt": "hello\n" }), say("Done.")];

describe("--commit", () => {
  test("takes the run's paths alone, through the user's hooks, with the proof in the message", async () => {
    const litter = "mkdir .pytest_cache; echo '*' > .pytest_cache/.gitignore; touch .pytest_cache/README.md";
    const w = identified(
      await world({
        ...GREET,
        goal: goalFile({ criteria: [check("says", "grep hello greeting.txt")] }, "# Greet $(id) `id`\n\nSay hello.\n"),
        files: { "old.txt": "old\n", "mine.txt": "1\n" },
        worker: [bash(`rm old.txt; ${litter}`), ...works],
      }),
    );
    w.write({ "mine.txt": "2\n", "draft.txt": "mine\n" });
    w.git("add", "mine.txt");
    hook(w, "git diff --cached --name-only > .git/seen");
    const result = await w.goal("start --commit");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.read(".git/seen")).toBe("greeting.txt\nold.txt\n");
    expect(w.git("status", "--short")).toBe("M  mine.txt\n?? draft.txt");
    expect(w.git("log", "-1", "--format=%B")).toMatch(/^Greet \$\(id\) `id`\n.*Proof:\n✓ says grep hello.*Goal-Run: /s);
  });

  test("takes git's identity from the environment", async () => {
    const identity = { GIT_AUTHOR_NAME: "Ann", GIT_AUTHOR_EMAIL: "ann@example.com" };
    const env = { ...identity, GIT_COMMITTER_NAME: "Bo", GIT_COMMITTER_EMAIL: "bo@example.com" };
    const w = await world({ ...GREET, worker: works, env });
    w.git("config", "user.name", "");
    const result = await w.goal("start --commit");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.git("log", "-1", "--format=%an %ce")).toBe("Ann bo@example.com");
  });

  test("names the files in which it takes the user's changes along, and says that an undo leaves it", async () => {
    const files = { ".gitattributes": "dos.txt eol=crlf\n", "dos.txt": "1\r\n", "clean.txt": "1\n", "mine.txt": "1\n" };
    const worker = [bash("for file in *.txt; do echo 3 >> $file; done"), ...works];
    const w = identified(await world({ ...GREET, files, worker }));
    w.write({ "mine.txt": "2\n", "new.txt": "2\n" });
    const { stdout } = await w.goal("start --commit");
    const notice = "Committed whole, with changes that were not this run's: mine.txt, new.txt\n";
    expect(stdout).toMatch(/Changed: clean\.txt.*\n *Committed: \w+ /);
    expect(stdout).toContain(notice);
    expect(w.git("log", "-1", "--format=%B")).toContain(notice);
    expect((await w.goal("undo")).stdout).toContain("The run's commits stay");
  });

  test("names none that the worker has committed already, also above the folder where pi started", async () => {
    const files = { "top.txt": "1\n", "mine.txt": "1\n", "app/a.txt": "" };
    const worker = [
      bash("cd ..; echo 2 >> top.txt; git commit -qm Top top.txt; echo 3 | tee -a top.txt mine.txt"),
      ...works,
    ];
    const w = identified(await world({ ...GREET, files, worker, cwd: "app" }));
    w.write({ "mine.txt": "2\n" });
    await w.goal("start --commit");
    expect(w.events("committed")).toMatchObject([{ mixed: ["../mine.txt"] }]);
  });

  test("leaves no undoing in the index, and keeps a staged version that is nowhere else", async () => {
    const w = identified(
      await world({
        ...GREET,
        files: { "old.txt": "old\n", "version.txt": "1\n", "mine.txt": "1\n" },
        worker: [bash("git mv old.txt new.txt; echo more | tee -a new.txt mine.txt"), ...works],
      }),
    );
    w.write({ "mine.txt": "staged only\n" });
    w.git("add", "mine.txt");
    w.write({ "mine.txt": "2\n" });
    hook(w, "echo 2 > version.txt; git add version.txt");
    expect((await w.goal("start --commit")).exitCode).toBe(0);
    expect([w.git("status", "--short"), w.git("show", ":mine.txt")]).toEqual(["MM mine.txt", "staged only"]);
  });

  test("in a sparse, partial clone, fetches nothing and shows a hook nothing as deleted", async () => {
    const w = identified(await world({ ...GREET, files: { "in/a.txt": "a\n", "out/b.txt": "b\n" }, worker: works }));
    w.git("sparse-checkout", "set", "--cone", "in");
    w.git("remote", "add", "origin", join(w.cwd, "nowhere"));
    w.git("config", "remote.origin.promisor", "true");
    rmSync(join(w.cwd, ".git/objects", w.git("rev-parse", "HEAD:out/b.txt").replace(/../, "$&/")));
    hook(w, "git diff-files --quiet --diff-filter=D");
    const result = await w.goal("start --commit");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("greeting.txt\nin/a.txt\nout/b.txt");
  });

  test("commits each kept attempt, and no other", async () => {
    const size = { type: "metric", id: "size", run: "cat size.txt", direction: "lower", target: 10 };
    const attempt = (value) => [write({ "size.txt": `${value}\n` }), say(`Hypothesis: try ${value}`)];
    const w = identified(
      await world({
        goal: goalFile({ criteria: [size] }),
        files: { "size.txt": "100\n" },
        worker: [50, 70, 5].flatMap(attempt),
        judge: done("size.txt"),
      }),
    );
    expect((await w.goal("start --commit")).exitCode).toBe(0);
    expect(w.git("log", "-2", "--format=%s")).toBe("Greet\ntry 50");
    expect(w.git("status", "--short")).toBe("");
  });

  test("a commit that git refuses loses nothing, and resume tries again", async () => {
    const w = identified(await world({ ...GREET, worker: works }));
    w.git("config", "commit.gpgSign", "true");
    w.git("config", "gpg.program", "false");
    const refused = await w.goal("start --commit");
    expect([refused.exitCode, w.read("greeting.txt"), w.archives()]).toEqual([1, "hello\n", []]);
    expect(refused.all).toContain("proved, and not committed. git refused the commit: error: gpg failed");
    expect(w.git("status", "--short")).toBe("?? greeting.txt");
    w.git("config", "commit.gpgSign", "false");
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.git("show", "HEAD:greeting.txt")).toBe("hello");
  });

  test("asks before it commits on a branch that the user has switched to", async () => {
    const switches = (request) => {
      w.git("checkout", "-b", "other");
      return done("greeting.txt")(request);
    };
    const w = identified(await world({ ...GREET, worker: works, judge: [switches, done("greeting.txt")] }));
    w.git("branch", "-M", "main");
    expect((await w.goal("start --commit")).all).toContain("began on main, and the folder is now on other");
    expect(w.git("rev-list", "--count", "HEAD")).toBe("1");
    expect((await w.goal("resume")).stdout).toContain("The run began on main, and has committed on other.");
  });

  test("commits on a branch that the worker has made, and says so", async () => {
    const w = identified(await world({ ...GREET, worker: [bash("git switch -qc greet"), ...works] }));
    expect((await w.goal("start --commit")).stdout).toContain("and has committed on greet.");
  });

  test("makes no commit while the user's index is locked", async () => {
    const w = identified(await world({ ...GREET, worker: works }));
    w.write({ ".git/index.lock": "" });
    expect((await w.goal("start --commit")).all).toMatch(/not committed\. git's index is locked.*delete .*index\.lock/);
    expect(w.git("rev-list", "--count", "HEAD")).toBe("1");
    rmSync(join(w.cwd, ".git/index.lock"));
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect([w.git("show", "HEAD:greeting.txt"), w.git("status", "--short")]).toEqual(["hello", ""]);
  });

  test("has the work in the user's index before HEAD moves, so that no crash leaves its undoing there", async () => {
    const w = identified(await world({ ...GREET, worker: works }));
    hook(w, "env -u GIT_INDEX_FILE git show :greeting.txt > .git/seen; exit 1", "sign");
    w.git("config", "commit.gpgSign", "true");
    w.git("config", "gpg.program", join(w.cwd, ".git/hooks/sign"));
    await w.goal("start --commit");
    expect(w.read(".git/seen")).toBe("hello\n");
  });

  test("a pause lets the pre-commit hook put back what it has set aside", async () => {
    const w = identified(await world({ ...GREET, worker: works }));
    w.write({ "mine.txt": "mine\n" });
    hook(w, "mv mine.txt .git/aside; until [ -e .git/go ]; do sleep 0.02; done; mv .git/aside mine.txt");
    const session = w.session();
    session.type("/goal start --commit");
    await eventually(() => w.exists(".git/aside"));
    session.type("/goal pause");
    await session.notice(/Waiting for the pre-commit hook/);
    w.write({ ".git/go": "" });
    await session.notice(/Goal paused/);
    expect([w.read("mine.txt"), w.git("rev-list", "--count", "HEAD")]).toEqual(["mine\n", "1"]);
  });

  test.for(["cherry-pick", "revert"])("is refused during a %s in a reftable repo", async (operation, { skip }) => {
    const w = identified(await world({ ...GREET, worker: works }));
    if (!isAtLeast(await readVersion(userGit(w.cwd)), "2.48")) skip();
    for (const text of ["1", "2"]) {
      w.write({ "README.md": text });
      w.git("commit", "-am", text);
    }
    w.git("refs", "migrate", "--ref-format=reftable");
    expect(() => w.git(operation, "HEAD~")).toThrow();
    expect((await w.goal("start --commit")).all).toContain(`A ${operation} is in progress`);
  });

  test.each(["GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO"])("the user's git keeps %s", async (name) => {
    const w = await world();
    vi.stubEnv(name, "theirs");
    expect(await userGit(w.cwd).text(["show-env"], { config: [`alias.show-env=!printenv ${name}`] })).toBe("theirs");
  });

  test.each([
    ["needs a git repo", (w) => rmSync(join(w.cwd, ".git"), { recursive: true })],
    ["this repo has none", (w) => w.git("checkout", "--orphan", "new")],
    ["git has no identity", (w) => w.git("config", "user.name", "")],
    ["A merge is in progress", (w) => w.write({ ".git/MERGE_HEAD": w.git("rev-parse", "HEAD") })],
  ])("is refused before a token is spent: %s", async (cause, spoil) => {
    const w = identified(await world({ ...GREET, worker: works }));
    spoil(w);
    expect(await w.goal("start --commit")).toMatchObject({ exitCode: 1, all: expect.stringContaining(cause) });
    expect(w.server.requests).toEqual([]);
  });
});

test("in a SHA-256 repo too, a draft that the worker has staged does not stay to undo the commit", async () => {
  const w = await world({
    ...GREET,
    worker: [write({ "greeting.txt": "draft\n" }), bash("git add greeting.txt"), ...works],
  });
  rmSync(join(w.dir, ".git"), { recursive: true });
  w.git("init", "--object-format=sha256");
  identified(w).git("add", "--all", ":!.wiggum");
  w.git("commit", "--message=Start");
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([w.git("status", "--short"), w.git("show", "HEAD:greeting.txt")]).toEqual(["", "hello"]);
});
