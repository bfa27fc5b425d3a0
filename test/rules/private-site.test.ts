// An isolated run has its own git state, loopback and dependencies. Every server here is the test's own.

import { once } from "node:events";
import { existsSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { listTickets } from "../../extensions/goal-guard/queue/ticket.ts";
import { MOUNTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { bash, check, done, eventually, goalFile, hang, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

const heard = (w) => w.requests("worker").at(-1).text;

async function serve(address = [0, "127.0.0.1"]) {
  const asked = [];
  const server = createServer((request, response) => response.end(`USERS-${asked.push(request.url)}`));
  await once(server.listen(...address), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, port: server.address().port };
}

describe.for([
  ["with bubblewrap", true],
  ["without bubblewrap", false],
])("an isolated run's git, %s", ([, mounted]) => {
  test("has the user's history, and a stash, branches and settings of its own", async () => {
    if (!mounted) withoutBubblewrap();
    const slips = "git stash; git stash pop; git branch -D old; git config user.name Other; git gc -q --prune=now";
    const w = await night({ worker: [bash(`git describe --tags; git log --format=%s old; ${slips}`), ...greets] });
    w.git("tag", "v1");
    w.git("branch", "old");
    w.write({ "README.md": "Stashed.\n" });
    w.git("stash");
    const look = () => [w.git("stash", "list"), w.git("config", "--local", "user.name"), w.git("rev-parse", "old")];
    const before = look();
    expectDone(await w.goal("start --isolate"));
    expect(heard(w)).toContain("v1\nStart\n");
    expect([look(), w.git("show", "goal/greet:greeting.txt"), w.git("fsck", "--no-dangling")]).toEqual([
      before,
      "hello",
      "",
    ]);
  });
});

test.each(["", "git init; git add .; git -c user.name=W -c user.email=w@x commit -m Fresh"])(
  "a site whose repo the worker removes gets it back, and its work reaches the branch: %s",
  async (then) => {
    const wipe = write({ "wipe.sh": `rm -rf .git wipe.sh; ${then}` });
    const w = await night({ worker: [wipe, bash("sh wipe.sh"), ...greets] });
    expectDone(await w.goal("start --isolate"));
    expect([w.git("show", "goal/greet:greeting.txt"), w.git("rev-parse", "goal/greet~")]).toEqual([
      "hello",
      w.git("rev-parse", "HEAD"),
    ]);
  },
);

test("a halted site with no repo still has its work saved when it is stopped", async () => {
  const w = await night({ worker: [write({ "half.txt": "half\n", ".wiggum/.escalate": "Help." }), say("Blocked.")] });
  await w.goal("start --isolate");
  rmSync(join(listTickets(w.cwd)[0].worktree.root, ".git"), { recursive: true });
  await w.goal("stop --run greet");
  expect(w.git("show", "goal/greet:half.txt")).toBe("half");
});

test("commits in a submodule outlive the site", async () => {
  const commit = "git -c user.name=W -c user.email=w@example.com commit -qam Change";
  const w = await night({ worker: [bash(`cd lib && echo 2 > a && ${commit} && cd .. && ${commit}`), ...greets] });
  w.git("submodule", "add", "--quiet", scratchRepo({ a: "1\n" }).dir, "lib");
  w.git("commit", "--message=Add lib");
  expectDone(await w.goal("start --isolate"));
  await w.goal("stop --run greet");
  expect(w.git("-C", "lib", "show", `${w.git("rev-parse", "goal/greet:lib")}:a`)).toBe("2");
});

test("a new secret file is in no commit, and is saved when the run is stopped", async () => {
  const worker = [write({ "make.sh": "echo API_TOKEN=abcd1234efgh5678 > .env" }), bash("sh make.sh"), ...greets];
  const w = await night({ worker });
  expectDone(await w.goal("start --isolate"));
  const [, saved] = /now in (.+)/.exec((await w.goal("stop --run greet")).all);
  expect([readdirSync(saved), w.git("ls-tree", "--name-only", "goal/greet")]).toEqual([
    [".env"],
    expect.not.stringContaining(".env"),
  ]);
});

test("a branch that the user has committed on stays as they left it", async () => {
  const w = await night({ worker: hang });
  const running = w.goal("start --isolate");
  await eventually(() => w.requests("worker").length);
  await w.goal("pause --run greet");
  await running;
  const theirs = w.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Mine");
  w.git("update-ref", "refs/heads/goal/greet", theirs);
  w.script("worker", greets);
  expect((await w.goal("resume")).all).toContain("the run's commits are on goal/greet-run");
  expect([w.git("rev-parse", "goal/greet"), w.git("show", "goal/greet-run:greeting.txt")]).toEqual([theirs, "hello"]);
});

describe.skipIf(!MOUNTS)("with bubblewrap, an isolated run", () => {
  test("reaches no port or socket of the user's, and is told so, as the user is", async () => {
    const socket = join(scratchDir(), "db");
    const [tcp, unix] = [await serve(), await serve([socket])];
    const url = `http://127.0.0.1:${tcp.port}/`;
    const tries = [
      `curl -sS ${url}`,
      `curl -sS --noproxy '' ${url}`,
      `curl -sS --unix-socket '${socket}' http://localhost/`,
    ];
    const w = await night({
      files: { ".gitignore": ".env\n" },
      worker: [...tries.map((each) => bash(each)), ...greets],
    });
    w.write({ ".env": `DATABASE_URL=postgres://app:hunter2@localhost:${tcp.port}/app\n` });
    const result = await w.goal("start --isolate");
    expect([tcp.asked, unix.asked]).toEqual([[], []]);
    expect(heard(w).split(`resume with \`--share ${tcp.port}\``).length).toBeGreaterThan(2);
    expect(result.all).toContain(`unless you give --share ${tcp.port}: DATABASE_URL in .env (localhost:${tcp.port})`);
    expect(result.all).not.toContain("hunter2");
  });

  test("reaches what is shared, and the network through the user's own proxy", async () => {
    const socket = join(scratchDir(), "db");
    const [tcp, unix, proxy] = [await serve(), await serve([socket]), await serve()];
    const tries = `curl -s localhost:${tcp.port}/a; curl -s --unix-socket '${socket}' localhost/b; curl -s 192.0.2.1/c`;
    const w = await night({ env: { http_proxy: `http://127.0.0.1:${proxy.port}` }, worker: [bash(tries), ...greets] });
    const result = await w.goal(`start --isolate --share ${tcp.port} --share '${socket}'`);
    expect([tcp.asked, unix.asked, proxy.asked]).toEqual([["/a"], ["/b"], ["http://192.0.2.1/c"]]);
    expect(result.all).toContain(`It can reach your ${tcp.port}, ${socket}.`);
  });

  test("shares a fixed port with another run and the user's dev server, and each check sees its own tree", async () => {
    const { port, asked } = await serve();
    const meeting = scratchDir();
    const server = `require("http").createServer((_, r) => r.end(require("fs").readdirSync(".").join())).listen(${port})`;
    const page = `curl -s --retry 50 --retry-connrefused --retry-delay 1 localhost:${port}`;
    const goalOf = (name) =>
      goalFile(
        { criteria: [check("page", `node server.js > /dev/null 2>&1 & ${page} | grep ${name}.txt`)] },
        `# ${name}\n\nSay ${name}.\n`,
      );
    const worker = ({ messages, text }) => {
      const [, name] = /Say (anna|bert)\./.exec(text);
      const meet = `touch '${meeting}/${name}'; until [ $(ls '${meeting}' | wc -l) = 2 ]; do sleep 0.1; done`;
      const work = `echo ${name} > ${name}.txt; node server.js > /dev/null 2>&1 & ${page}; ${meet}`;
      return messages.at(-1).role === "tool" ? say("Done.") : bash(work);
    };
    const files = { "server.js": server, "anna.md": goalOf("anna"), "bert.md": goalOf("bert") };
    const judge = (request) => done(`${/Say (anna|bert)\./.exec(request.text)[1]}.txt`)(request);
    const w = await night({ files, worker, judge, goal: undefined, env: { WIGGUM_WRITABLE: meeting } });
    const results = await Promise.all(["anna", "bert"].map((name) => w.goal(`start ${name}.md --isolate`)));
    results.forEach(expectDone);
    expect(asked).toEqual([]);
  });

  test("sees a metric's outputs go back with a rollback, though they lie in an overlay", async () => {
    const size = {
      type: "metric",
      id: "size",
      run: "cp size.txt out/model; cat size.txt",
      direction: "lower",
      outputs: "out/model",
    };
    const w = await night({
      files: { ".gitignore": "out/\n", "size.txt": "100\n" },
      goal: goalFile({ criteria: [size], limits: { iterations: 2 } }),
      worker: [bash("echo 200 > size.txt"), say("Hypothesis: more"), bash("echo MODEL-$(cat out/model)"), say("So.")],
    });
    w.write({ "out/big": "" });
    truncateSync(join(w.dir, "out/big"), 300 * 2 ** 20);
    await w.goal("start --isolate");
    expect(w.requests("worker")[3].news).toContain("MODEL-100");
  });

  test("sees an environment that ignores itself whole, as do its checkouts", async () => {
    const run = `cat .venv/lib/p7.py && test -z "$(git status --short .venv)" && grep -qx a test/a.txt`;
    const w = await night({
      files: { "test/a.txt": "a\n" },
      goal: goalFile({ criteria: [check("tests", run)] }),
      worker: [write({ "test/a.txt": "a\nb\n" }), ...greets],
    });
    w.write({ ".venv/.gitignore": "# made by a tool\n*\n", ".venv/pyvenv.cfg": "", ".venv/bin/tool": "" });
    w.write(Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`.venv/lib/p${at}.py`, ""])));
    expect((await w.goal("start --isolate")).stdout).toContain("The original tests pass");
    expect(existsSync(join((await w.queue())[0].worktree, ".venv/lib"))).toBe(false);
  });

  test("runs the original tests with the dependencies that it has upgraded or removed", async () => {
    const run = "grep new node_modules/p0/index.js && test ! -e node_modules/p1 && grep -qx a test/a.txt";
    const upgrade = bash("echo new > node_modules/p0/index.js; rm -r node_modules/p1");
    const w = await night({
      files: { ".gitignore": "node_modules/\n", "test/a.txt": "a\n", "package-lock.json": "{}" },
      goal: goalFile({ criteria: [check("tests", run)], limits: { iterations: 1 } }),
      worker: [write({ "test/a.txt": "a\nb\n", "package-lock.json": '{ "p0": "2", "p1": null }' }), upgrade, ...greets],
    });
    w.write(Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`node_modules/p${at}/index.js`, "old"])));
    expect((await w.goal("start --isolate")).all).toContain("The original tests pass");
  });

  test("sees large dependencies and data with no copy, and its changes to them stay its own", async () => {
    const change = "echo mine > node_modules/p0/index.js; rm -r node_modules/p1; rm data/small; wc -c < data/big";
    const sees = "grep mine node_modules/p0/index.js && test ! -e node_modules/p1 && cat node_modules/p2/index.js";
    const w = await night({
      files: { ".gitignore": "node_modules/\ndata/\n" },
      goal: goalFile({ criteria: [check("says", "grep hello greeting.txt && cat node_modules/p2/index.js")] }),
      worker: [
        bash(change),
        bash(`pwd; ${sees}; rmdir node_modules`),
        write({ "node_modules/p3/index.js": "by tool" }),
        ...greets,
      ],
    });
    w.write(
      Object.fromEntries(Array.from({ length: 150 }, (_, at) => [`node_modules/p${at}/index.js`, `theirs ${at}`])),
    );
    w.write({ "data/big": "", "data/small": "1" });
    truncateSync(join(w.dir, "data/big"), 300 * 2 ** 20);
    expectDone(await w.goal("start --isolate"));
    expect(heard(w)).toMatch(new RegExp(`${300 * 2 ** 20}.*${w.dir}\nmine\ntheirs 2.*can be emptied`, "s"));
    const [{ worktree }] = await w.queue();
    expect(readdirSync(join(worktree, "node_modules")).sort()).toEqual(["p0", "p1", "p3"]);
    expectDone(await w.goal("land"));
    const theirs = ["node_modules/p0/index.js", "node_modules/p1/index.js", "node_modules/p3/index.js", "data/small"];
    expect([...theirs.map(w.read), existsSync(worktree)]).toEqual(["theirs 0", "theirs 1", "theirs 3", "1", false]);
  });
});

test("without bubblewrap, large data is copied, and what is too large is named", async () => {
  withoutBubblewrap();
  const w = await night({ files: { ".gitignore": "*.bin\n" } });
  w.write({ "huge.bin": "", "small.bin": "12" });
  truncateSync(join(w.dir, "huge.bin"), 2 ** 31);
  expect((await w.goal("start --isolate")).all).toMatch(/shares your ports.*Too big to copy, and left out: huge.bin/s);
  expect(statSync(join((await w.queue())[0].worktree, "small.bin")).size).toBe(2);
});
