// A change is the user's only if it cannot be the worker's.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, check, done, eventually, goalFile, say, write } from "../support/engine.ts";
import { expectDone, greets, night } from "../support/night.ts";
import { scratchDir } from "../support/repo.ts";

/** A job that runs the command once `release` is called, which resolves when the job has done so. */
function job(command) {
  const flag = join(scratchDir(), "flag");
  writeFileSync(flag, "");
  return {
    env: { WIGGUM_WRITABLE: flag },
    start: bash(`(until test -s '${flag}'; do sleep 0.02; done; ${command}; echo over > '${flag}') >/dev/null 2>&1 &`),
    release() {
      writeFileSync(flag, "go");
      return eventually(() => readFileSync(flag, "utf8") === "over\n");
    },
    inCheck: `echo go > '${flag}'; until grep -q over '${flag}'; do sleep 0.02; done`,
  };
}
const after = (task, reply) => async (request) => {
  await task();
  return typeof reply === "function" ? reply(request) : reply;
};
const NEEDS_NEW = goalFile({ criteria: [check("new", "grep NEW lib.js")] });

test.each(["--commit", "--isolate"])("what a background job writes is judged and delivered, with %s", async (flag) => {
  const { env, start, release } = job("echo NEW > lib.js");
  const w = await night({
    env,
    goal: NEEDS_NEW,
    files: { "lib.js": "OLD\n" },
    worker: [start, after(release, say("Done."))],
    judge: done("lib.js"),
  });
  const result = await w.goal(`start ${flag}`);
  expect(result.exitCode, result.all).toBe(0);
  expect(w.requests("judge")[0].text).toContain("-OLD\n+NEW");
  if (flag === "--isolate") expect((await w.goal("land --commit")).exitCode).toBe(0);
  expect(w.git("show", "HEAD:lib.js")).toBe("NEW");
});

test("a file that a job makes while a check runs is no by-product", async () => {
  const { start, inCheck } = job("echo NEW > lib.js");
  const goal = goalFile({
    criteria: [check("new", `test -f greeting.txt || exit 1; test -f lib.js || { ${inCheck}; }; grep NEW lib.js`)],
  });
  const w = await night({ goal, worker: [start, ...greets] });
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([w.requests("judge")[0].text.includes("+NEW"), w.git("show", "HEAD:lib.js")]).toEqual([true, "NEW"]);
});

test("what a job writes during judging is judged too", async () => {
  const { start, release } = job("echo NEW > lib.js");
  const w = await night({
    worker: [start, ...greets],
    judge: [after(release, done("greeting.txt")), done("greeting.txt")],
  });
  expect((await w.goal("start")).exitCode).toBe(0);
  expect(w.requests("judge").map(({ text }) => text.includes("+NEW"))).toEqual([false, true]);
});

test("outside the scope, such a change waits for the user's word, and is left as it is", async () => {
  const { start, release } = job("echo NEW > lib.js");
  const w = await night({
    goal: goalFile({ scope: ["*.txt"] }),
    worker: [greets[0], start, after(release, say("Done."))],
  });
  expect(await w.goal("start")).toMatchObject({ exitCode: 2, stdout: expect.stringMatching(/may be yours.*lib\.js/) });
  expect(w.read("lib.js")).toBe("NEW\n");
  w.script("worker", say("Done."));
  expect((await w.goal("resume")).exitCode).toBe(0);
});

test("with no job alive, a change between tool calls is the user's, and is not committed", async () => {
  const w = await night({
    worker: [bash("echo hello > greeting.txt"), after(() => w.write({ "mine.js": "MINE\n" }), say("Done."))],
  });
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect([w.requests("judge")[0].text.includes("+MINE"), w.git("status", "-s")]).toEqual([false, "?? mine.js"]);
});

test("a job that never stops writing is ended, and does not block the run", async () => {
  const w = await night({
    worker: [bash("(while :; do date +%N > tick.js; sleep 0.01; done) >/dev/null 2>&1 &"), ...greets],
  });
  const result = await w.goal("start --commit");
  expect(result.exitCode, result.all).toBe(0);
  expect([result.stdout.includes("Ended, of what the worker started"), w.git("status", "-s")]).toEqual([true, ""]);
});

test("the work goes with a file that the user renames", async () => {
  const lines = "one\ntwo\nthree\nfour\n";
  const rename = () => renameSync(join(w.cwd, "a.js"), join(w.cwd, "b.js"));
  const w = await night({
    files: { "a.js": lines },
    worker: [write({ "a.js": `${lines}NEW\n` }), greets[0], after(rename, say("Done."))],
  });
  expect((await w.goal("start --commit")).exitCode).toBe(0);
  expect(w.requests("judge")[0].text).toMatch(/b\.js.* four\n\+NEW/s);
  expect([w.git("ls-tree", "--name-only", "HEAD"), w.git("status", "-s")]).toEqual(["b.js\ngreeting.txt", ""]);
});

test("under the Stop hook, what the agent's job makes during a check is judged", async () => {
  const flag = join(scratchDir(), "flag");
  const w = await night({
    goal: goalFile({
      criteria: [
        check(
          "new",
          `test -f greeting.txt || exit 1; touch '${flag}'; until test -f lib.js; do sleep 0.02; done; grep NEW lib.js`,
        ),
      ],
    }),
  });
  expectDone(await w.goal("start --external --commit"));
  w.write({ "greeting.txt": "hello\n" });
  const job = setInterval(() => existsSync(flag) && !w.exists("lib.js") && w.write({ "lib.js": "NEW\n" }), 20);
  const reply = await w
    .hook({ hook_event_name: "Stop", last_assistant_message: "Done." })
    .finally(() => clearInterval(job));
  expect(
    [w.requests("judge").at(-1).text.includes("+NEW"), w.git("status", "-s")],
    JSON.stringify(reply).slice(0, 200),
  ).toEqual([true, ""]);
});

test("beside a job, a check may write a new screenshot at every run", async () => {
  const w = await night({
    goal: goalFile({
      criteria: [check("says", "mkdir -p shots; head -c 9 /dev/zero > shots/$(date +%N).png; grep hello greeting.txt")],
    }),
    worker: [bash("sleep 15 >/dev/null 2>&1 &"), ...greets],
  });
  expectDone(await w.goal("start"));
});

test("beside a job, a check's database is not committed", async () => {
  const w = await night({
    goal: goalFile({ criteria: [check("says", "grep hello greeting.txt && echo data > test.sqlite3")] }),
    worker: [bash("sleep 15 >/dev/null 2>&1 &"), ...greets],
  });
  expectDone(await w.goal("start --commit"));
  expect(w.git("ls-tree", "--name-only", "HEAD")).not.toContain("test.sqlite3");
});
