// A goal's services and variables: in each site, never of older code, and gone with the run.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  bash,
  call,
  check,
  done,
  draft,
  eventually,
  goalFile,
  hang,
  listProcesses,
  probe,
  say,
  world,
  write,
} from "../support/engine.ts";
import { expectDone, night } from "../support/night.ts";

const STOP = say("Done.");
/** It reads its answer once, as it starts. */
const SERVER = `const answer = require("fs").readFileSync("greeting.txt", "utf8");
require("http").createServer((request, response) => {
  if (request.url === "/crash") { console.error("fell over"); process.exit(3); }
  response.end(answer);
}).listen(process.env.PORT, "127.0.0.1");\n`;
const FILES = { "server.js": SERVER, "greeting.txt": "old\n" };
const SAYS = check("says", "curl -s $URL | grep hello");
const GREETS = write({ "greeting.txt": "hello\n" });

function serving(more = {}, service = {}) {
  const name = randomUUID();
  const services = [{ id: "web", run: `node server.js ${name}`, ...service }];
  const goal = goalFile({ services, env: { URL: "http://127.0.0.1:$PORT_WEB" }, criteria: [SAYS], ...more });
  return { goal, running: () => listProcesses(name) };
}

test("the worker, the checks and both sides of a probe each reach their own code", async () => {
  const { goal, running } = serving();
  const ask = bash("curl -s $URL");
  const w = await world({
    files: FILES,
    worker: [draft(goal), ask, GREETS, ask, STOP],
    judge: [probe("curl -s $URL | grep hello || curl -s 127.0.0.1:$PORT_WEB/x | grep -x none"), done("p1")],
  });
  const result = await w.goal('"Greet"');
  expectDone(result);
  const news = w.requests("worker").map((request) => request.news);
  expect(news[1]).toContain("Their ports are $PORT_WEB");
  expect([news[2], news[4]]).toEqual(["old", "hello"]);
  expect(w.events("probed")[0]).toMatchObject({ start: { status: "failed", exitCode: 1 }, now: { status: "passed" } });
  expect(w.requests("judge")[0].text).toMatch(/node server\.js.*URL\W+http.*at \$PORT_WEB.*came up/s);
  expect(w.events("verified")[0].obligations).toContainEqual(
    expect.objectContaining({ kind: "services", state: "passed" }),
  );
  expect(w.events("changed").filter(({ jobs }) => jobs)).toEqual([]);
  expect(result.all).not.toContain("of what the worker started");
  expect(running()).toEqual([]);
});

test("a draft whose service does not come up goes back with the log", async () => {
  const drafts = [
    serving({}, { run: "echo no such database; exit 4" }),
    serving({}, { run: "node server.js &" }),
    serving({}, { run: "echo deaf; sleep 60", timeout: "300ms" }),
    serving({}, { ready: "no-such-program" }),
    serving(),
  ];
  const w = await world({
    files: FILES,
    worker: [...drafts.map(({ goal }) => draft(goal)), GREETS, STOP],
    judge: done("greeting.txt"),
  });
  expectDone(await w.goal('"Greet"'));
  const news = w.requests("worker").map((request) => request.news);
  expect(news[1]).toMatch(/not sealed[\s\S]*ended before it was ready \(exit 4\)[\s\S]*no such database/);
  expect(news[2]).toContain("stay in the foreground");
  expect(news[3]).toMatch(/Nothing listens on its \$PORT[\s\S]*deaf/);
  expect(news[4]).toContain("no-such-program: command not found");
  expect(w.events("sealed")).toHaveLength(1);
});

test("a service that dies is no pass, whatever the check says, and the worker hears of it", async () => {
  const crash = "curl -s $URL/crash; sleep 0.1; true";
  const w = await world({
    files: FILES,
    goal: serving({ criteria: [check("survives", crash)] }).goal,
    worker: [bash(crash), STOP, write({ "server.js": SERVER.replace("/crash", "/never") }), STOP],
    judge: done("server.js"),
  });
  expectDone(await w.goal("start"));
  const news = w.requests("worker").map((request) => request.news);
  for (const told of [news[1], news[2]]) expect(told).toMatch(/web has died \(exit 3\)[\s\S]*fell over/);
  expect(w.events("checked").map(({ results }) => results[0].status)).toEqual(["failed", "passed"]);
});

test("a service that the goal is to build holds up no check, and must be up at the end", async () => {
  const w = await world({
    files: { "greeting.txt": "hello\n" },
    goal: serving({ criteria: [check("plain", "true")] }, { down_at_start: true }).goal,
    worker: [write({ "notes.txt": "Soon.\n" }), STOP, write({ "server.js": SERVER }), STOP],
    judge: done("server.js"),
  });
  expectDone(await w.goal("start"));
  expect(w.events("sealed")[0].dryRun[0].status).toBe("passed");
  expect(w.requests("worker")[2].news).toMatch(/Not every service[\s\S]*Cannot find module/);
  expect(w.requests("judge")).toHaveLength(1);
});

test("a service must be up also at the stop that gives up on the project's red tests", async () => {
  const w = await world({
    files: { "greeting.txt": "hello\n", Makefile: "test:\n\tfalse\n" },
    goal: serving({ criteria: [] }, { down_at_start: true }).goal,
    worker: [write({ "server.js": "process.exit(1);\n" }), STOP],
    judge: done("server.js"),
  });
  const { exitCode, all } = await w.goal("start --iterations 1");
  expect(w.events("guarded"), all).toHaveLength(1);
  expect([exitCode, w.requests("judge").length]).toEqual([3, 0]);
  expect(all).toContain("Not done: services failed");
});

test("each sample of a metric is of the code that is swapped in, and follows its build", async () => {
  const metric = { type: "metric", id: "size", run: "curl -s $URL", direction: "lower", target: 5 };
  const w = await world({
    files: { "server.js": SERVER, "source.txt": "METRIC size=9\n", ".gitignore": "greeting.txt\n" },
    goal: serving({ criteria: [{ ...metric, build: "cp source.txt greeting.txt", drift: "none" }] }).goal,
    worker: [write({ "source.txt": "METRIC size=4\n" }), STOP],
    judge: done("source.txt"),
  });
  const result = await w.goal("start");
  expectDone(result);
  expect(result.all).toMatch(/9 → 4/);
}, 60_000);

test("what a service keeps in the project is nobody's work, and source beside it is the worker's", async () => {
  const run = "mkdir -p data/base; date +%N > data/base/1; date +%N > data/db.conf; node server.js";
  const more = "date +%N > data/base/2; date +%N > data/db.conf; echo 1 > data/seed.sql; echo 1 > data/seed.json";
  const w = await world({
    files: FILES,
    goal: serving({}, { run }).goal,
    worker: [GREETS, bash(more), STOP],
    judge: done("greeting.txt"),
  });
  expectDone(await w.goal("start"));
  expect(w.events("stopped")[0].paths).toEqual(["data/seed.json", "data/seed.sql", "greeting.txt"]);
});

test("an isolated run has them for its original tests, its landing and a replay", async () => {
  const { goal, running } = serving({ criteria: [check("says", "sh test/says.test.sh")] });
  const w = await night({
    files: { ...FILES, "test/says.test.sh": "curl -s $URL | grep .\n" },
    goal,
    worker: [GREETS, write({ "test/says.test.sh": "curl -s $URL | grep hello\n" }), STOP],
  });
  expectDone(await w.goal("start --isolate"));
  const [{ name }] = await w.queue();
  const { obligations } = JSON.parse((await w.goal(`status --json --run ${name}`)).stdout);
  expect(obligations.map(({ state }) => state)).toEqual(obligations.map(() => "passed"));
  expect((await w.goal(`replay 1 --run ${name}`)).all).toMatch(/says +passed +passed/);
  w.write({ "other.txt": "The user's.\n" });
  expectDone(await w.goal("land"));
  expect(w.read("greeting.txt")).toBe("hello\n");
  expect(running()).toEqual([]);
}, 60_000);

test("a pause ends them", async () => {
  const { goal, running } = serving();
  const w = await world({ files: FILES, goal, worker: [bash("curl -s $URL"), hang] });
  w.session().type("/goal start");
  await eventually(
    () => w.requests("worker").length === 2,
    () => "The worker has not run.",
    20_000,
  );
  expect(running()).not.toEqual([]);
  await w.reboot();
  expect(running()).toEqual([]);
});

test("a secret in env reaches the commands and not the ledger, and a probe gets none of the user's", async () => {
  const env = { API_TOKEN: "q7Zk29xLm41Pw", DB_PASSWORD: "hunter2", PASSED_ON: "<$USERS_KEY>", PRICE: "$nothing" };
  const w = await world({
    env: { USERS_KEY: "mine" },
    goal: goalFile({
      env,
      criteria: [check("has", "echo $API_TOKEN $PASSED_ON $PRICE; echo $DB_PASSWORD | grep -q r2")],
    }).replace('"DB_PASSWORD"', "DB_PASSWORD"),
    worker: [GREETS, STOP],
    judge: [probe("echo $API_TOKEN $PASSED_ON"), done("greeting.txt")],
  });
  expectDone(await w.goal("start"));
  expect(w.events("checked")[0].results[0].output).toBe("[masked] <mine> $nothing");
  expect(w.events("probed")[0].now.output).toBe("[masked] <>");
  expect(readFileSync(w.ledgerFile(), "utf8")).not.toMatch(/q7Zk29|hunter2/);
});

test("a test that failed at the start only for want of a variable is not excused once the goal has it", async () => {
  const suite =
    'test -n "$DB" && grep -q old store.js || { printf "not "; red=1; }; echo "ok 1 - stores"; echo 1..1; exit $red';
  const goal = (more) => goalFile({ criteria: [check("suite", "sh suite.sh", { known_failures: true })], ...more });
  const w = await world({
    files: { "suite.sh": suite, "store.js": "old\n" },
    worker: [
      draft(goal()),
      call("amend_goal", { goal: goal({ env: { DB: "1" } }), reason: "It needs one." }),
      write({ "store.js": "new\n" }),
      STOP,
    ],
    judge: [call("verdict", { state: "DONE", rationale: "Yes.", criteria: [] }), done("store.js")],
  });
  await w.goal('--iterations 1 "Greet"');
  expect(w.events("sealed").map(({ dryRun }) => dryRun[0].status)).toEqual(["passed", "passed"]);
  expect(w.events("checked")[0].results[0].status).toBe("failed");
});

test("the guardrails read a service's commands, and the judge rules on a change to the variables", async () => {
  const goal = (more) => goalFile({ criteria: [check("says", "grep hello greeting.txt")], ...more });
  const w = await world({
    files: FILES,
    worker: [
      draft(goal({ services: [{ id: "web", run: "node server.js", ready: "git reset --hard" }] })),
      draft(goal({ env: { MODE: "strict" } })),
      call("amend_goal", { goal: goal({ env: { MODE: "lax" } }), reason: "Quicker." }),
      GREETS,
      STOP,
    ],
    judge: [
      call("verdict", { state: "CONTINUE", rationale: "No.", next_directive: "No.", criteria: [] }),
      done("greeting.txt"),
    ],
  });
  expectDone(await w.goal('"Greet"'));
  expect(w.requests("worker")[1].news).toContain("`git reset --hard` may not be part of a goal");
  expect(w.requests("judge")[0].text).toMatch(/weigh that as a change to each check[\s\S]*MODE=strict/);
});
