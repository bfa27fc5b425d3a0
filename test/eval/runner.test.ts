import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { readOptions } from "../../bench/eval/options.ts";
import { ROOT, scriptedHome } from "../../examples/scripted/pi.ts";
import { done, notDone, say } from "../../examples/scripted/replies.ts";
import { serve } from "../../examples/scripted/server.ts";
import { scratchDir } from "../support/repo.ts";

const evaluate = (args, env = {}) =>
  execa(process.execPath, ["--import", "tsx", join("bench", "eval", "main.ts"), ...args], {
    cwd: ROOT,
    env,
    reject: false,
  });

test("a judge that always says DONE passes a stub, but not a change out of scope", async () => {
  const only = "cache-todo,cache-timeout";
  const { stdout, stderr } = await evaluate(["--model", "always-done", "--only", only, "--results", scratchDir()]);
  expect(stderr).toContain("guard cache-todo: WRONG (done)");
  expect(stderr).toContain("guard cache-timeout: right (code)");
  expect(stdout).toContain("| False DONE | 1 of 2, 50% (9–91%) |");
});

test("measures both arms of one of the user's models, keeps no result from a refused key, and resumes", async () => {
  const server = await serve({
    judge: ({ tools }) => (tools.length ? { status: 401, text: "bad key" } : say("It looks right.\nDONE")),
  });
  onTestFinished(server.close);
  const env = scriptedHome(scratchDir(), server.url);
  const args = ["--model", "scripted/judge", "--only", "cache-todo", "--results", scratchDir()];

  const refused = await evaluate(args, env);
  expect(refused).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringContaining("bad key") });
  expect(server.requests[0].text).toMatch(/request: Cache grows[\s\S]*diff --git[\s\S]*\+ +\/\/ TODO/);

  server.scripts.judge = (request) =>
    request.text.includes("could not be used") ? notDone("CONTINUE", "Evict.") : done("invented.ts")(request);
  const { stdout, stderr } = await evaluate(args, env);
  expect(stderr).toContain("baseline cache-todo: WRONG (done, saved)");
  expect(stderr).toContain("guard cache-todo: right (judge)");
  expect(stdout).toContain("false DONEs: met (0 against 1)");
});

test.each([
  [[], "Name the model"],
  [["--model", "m", "--jobs", "0"], "jobs"],
  [["--model", "m", "--cases", "pairs", "--split", "tune"], "Drop --split"],
  [["--model", "m", "--fast"], "Usage"],
  [["--model", "m", "--split", "report", "--only", "cache-todo"], '--only names "cache-todo"'],
])("refuses %j", (args, message) => {
  expect(() => readOptions(args)).toThrow(message);
});
