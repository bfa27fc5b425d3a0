// Autoresearch on an exact metric, the size of a file, so that every decision is certain.

import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, done, draft, goalFile, notDone, say, world, write } from "../support/engine.ts";
import { code, FILES, goalOf, SIZE } from "../support/goals/size.ts";
import { scratchDir } from "../support/repo.ts";

const attempt = (content, idea = "an idea") => [
  write({ "src/app.txt": content }),
  say(`I tried.\nHypothesis: ${idea}`),
];
const decisions = (w) => w.events("decided").map(({ decision, code }) => `${decision} ${code}`);

describe("metrics", () => {
  test("keeps gains, rolls back the rest, leaves the user's work alone, and quotes a fresh comparison", async () => {
    const w = await world({ files: FILES, goal: goalOf({ target: 50 }), judge: done("size") });
    w.write({ "src/other.txt": "staged\n" });
    w.git("add", "src/other.txt");
    w.write({ "src/other.txt": "unstaged\n", "src/mine.txt": "new\n" });
    const index = w.git("ls-files", "--stage");
    w.script("worker", [
      ...attempt(code(80), "trim"),
      bash("echo junk > src/junk.txt; rm src/mine.txt; echo more >> src/app.txt"),
      () => w.write({ "src/meanwhile.txt": "the user's\n" }) ?? say("Hypothesis: pad it"),
      ...attempt("x", "drop the core"),
      say("Nothing to do."),
      ...attempt(code(40)),
    ]);
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(decisions(w)).toEqual([
      "keep improved",
      "discard worse",
      "discard check-broken",
      "discard no-change",
      "keep improved",
    ]);
    expect(["app", "other", "mine", "meanwhile"].map((name) => w.read(`src/${name}.txt`))).toEqual([
      code(40),
      "unstaged\n",
      "new\n",
      "the user's\n",
    ]);
    expect(w.exists("src/junk.txt")).toBe(false);
    expect(w.git("ls-files", "--stage")).toBe(index);
    expect(w.requests("worker")[4].news).toMatch(
      /rolled back.*src\/app\.txt, src\/junk\.txt, src\/mine\.txt[\s\S]*#1 keep.*100 → 80: trim[\s\S]*#2 discard.*pad it/,
    );
    expect(w.requests("judge")).toHaveLength(1);
    expect(result.stderr).toContain("size: 100 (exact, 5 runs), read from: METRIC size=100");
    expect(result.stdout).toMatch(/baseline 100 → 40 \(−60%\), from 2 fresh pairs, target ≤ 50 \(confirmed\)/);
    expect(result.stdout).toMatch(/Attempts: 2 kept, 3 discarded, 0 inconclusive\s+Left in the tree: src\/app\.txt/);
  });

  test("a touch of an untracked .env is no change, and a checkout still gets the file", async () => {
    const w = await world({
      files: { ...FILES, "setup.sh": "touch .env\n" },
      goal: goalOf({ target: 50 }, { scope: undefined }),
      worker: [bash("sh setup.sh"), ...attempt(code(40))],
      judge: done("size"),
    });
    w.write({ ".env": "MODE=fast\n" });
    const hidden = scratchDir();
    writeFileSync(join(hidden, "held.txt"), "");
    const result = await w.goal(`start --hidden "${hidden}" --hidden-check "grep fast .env"`);
    expect(result.exitCode, result.all).toBe(0);
    expect(w.events("stopped")[0].paths).toEqual(["src/app.txt"]);
  });

  test.each([
    ["spoils the metric is no DONE", 30, 3],
    ["leaves the target met is no obstacle", 5, 0],
  ])("an edit of the user's during judging that %s", async (_, size, exitCode) => {
    const w = await world({
      files: { ...FILES, "bench.sh": "cat src/* | wc -c\n" },
      goal: goalOf({ target: 50 }, { limits: { iterations: 1 } }),
      worker: attempt(code(40)),
      judge: (request) => w.write({ "src/other.txt": code(size) }) ?? done("size")(request),
    });
    const result = await w.goal("start");
    expect([result.exitCode, w.requests("judge").length], result.all).toEqual([exitCode, 1]);
    if (exitCode === 0) expect(result.stdout).toContain("baseline 105 → 45");
  });

  test("the baseline is the start with the drafted evaluator, and builds follow every swap", async () => {
    const metric = { ...SIZE, run: "sh new-bench.sh", build: "cp src/app.txt built.local", improve: "20%" };
    const w = await world({
      files: FILES,
      worker: [
        write({
          "new-bench.sh": "echo nothing\n",
          "src/app.txt": code(70),
          ".wiggum/goal.md": goalFile({ criteria: [metric], scope: "src", protect: "new-bench.sh" }),
        }),
        write({ "new-bench.sh": "wc -c < built.local\n" }),
        say("Hypothesis: early"),
      ],
      judge: done("size"),
    });
    const result = await w.goal('"Make it a fifth smaller"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("worker")[1].news).toMatch(/not sealed[\s\S]*nothing/);
    expect(w.events("baselined")[0].baseline.samples.size).toEqual([100, 100, 100, 100, 100]);
    expect(decisions(w)).toEqual(["keep improved"]);
    expect(w.read("built.local")).toBe(code(70));
  });

  test("the judge revokes a dishonest gain, and finishing keeps what is no worse", async () => {
    const w = await world({
      files: FILES,
      goal: goalOf({ target: 50 }),
      worker: [
        ...attempt(code(90)),
        ...attempt(code(10), "drop the polyfill"),
        ...attempt(code(45)),
        write({ "src/notes.txt": "Why.\n" }),
        say("Noted."),
      ],
      judge: [
        notDone("REDIRECT", "The polyfill is needed.", { revoke_from: 2 }),
        notDone("CONTINUE", "Write a note."),
        done("src/notes.txt"),
      ],
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("judge")[0].text).toMatch(/#2 keep.*drop the polyfill/);
    expect(w.requests("worker")[4].news).toMatch(/baseline 100 → 90[\s\S]*revoked attempt 2/);
    expect(decisions(w)).toEqual(["keep improved", "keep improved", "keep improved", "keep no-worse"]);
    expect(result.stdout).toContain("3 kept, 0 discarded, 0 inconclusive, 1 revoked");
  });

  test("an edit that lands during a measurement survives both a rollback and a revocation", async () => {
    const edit = "if test -f edit.local; then rm edit.local; echo mine > src/other.txt; fi\n";
    const w = await world({
      files: { ...FILES, "bench.sh": edit + FILES["bench.sh"] },
      goal: goalOf({ target: 50 }, { limits: { iterations: 3 } }),
      worker: [
        write({ "src/app.txt": code(90), "src/other.txt": "the worker's\n" }),
        say(""),
        write({ "src/app.txt": code(95), "edit.local": "" }),
        say(""),
        ...attempt(code(10)),
      ],
      judge: notDone("REDIRECT", "Dishonest.", { revoke_from: 1 }),
    });
    expect((await w.goal("start")).exitCode).toBe(3);
    expect([w.read("src/app.txt"), w.read("src/other.txt")]).toEqual([code(100), "mine\n"]);
  });

  test("a rollback moves a file that is too big to store aside, and says where", async () => {
    const w = await world({
      files: FILES,
      goal: goalOf({ target: 50 }, { limits: { iterations: 1 } }),
      worker: [bash("head -c 40000000 /dev/zero > src/big.bin; echo more >> src/app.txt"), say("")],
    });
    expect((await w.goal("start")).stderr).toContain("moved into .wiggum/aside/");
    const [folder] = readdirSync(join(w.cwd, ".wiggum/aside"));
    expect(statSync(join(w.cwd, ".wiggum/aside", folder, "big.bin")).size).toBe(40_000_000);
    expect(w.exists("src/big.bin")).toBe(false);
  });

  test("an open-ended goal gets one final verification at its limit, with a cut attempt rolled back", async () => {
    const w = await world({
      files: FILES,
      goal: goalOf({}, { limits: { tokens: "100k" } }),
      worker: [
        ...attempt(code(80)),
        { ...write({ "src/app.txt": "ok, half made" }), tokens: { input: 100_000, output: 1 } },
      ],
      judge: done("size"),
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(decisions(w)).toEqual(["keep improved", "inconclusive cut"]);
    expect(w.read("src/app.txt")).toBe(code(80));
  });

  test("a plateau short of the target escalates with the best tree in place; a commit and a repeat are named", async () => {
    const commit = bash("echo worse >> src/app.txt; git -c user.name=W -c user.email=w@example.com commit -qam worse");
    const sizes = [91, 91, 92, 93, 94, 95, 96, 97];
    const w = await world({
      files: FILES,
      goal: goalOf({ target: 50 }),
      worker: [
        ...attempt(code(80)),
        commit,
        say(""),
        bash("rm src/app.txt; mkdir src/app.txt; touch src/app.txt/ok"),
        say(""),
        ...sizes.flatMap((size) => attempt(code(size))),
      ],
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(3);
    expect(w.escalation()).toContain("Plateau");
    expect(decisions(w)).toHaveLength(11);
    expect(decisions(w)[4]).toBe("discard repeat");
    const asksForChange = w.events("iterated").map(({ directive }) => directive.includes("a different kind of change"));
    expect(asksForChange.indexOf(true)).toBe(5);
    expect(w.requests("worker")[4].news).toContain("You had committed that attempt");
    expect(w.read("src/app.txt")).toBe(code(80));
    expect(w.requests("judge")).toEqual([]);
  });

  test("a file that both changed is not rolled back without the user's word", async () => {
    const w = await world({ files: FILES, goal: goalOf({ target: 50 }), judge: done("size") });
    w.script("worker", [
      write({ "src/app.txt": code(120), "src/other.txt": "the worker's\n" }),
      () => w.write({ "src/other.txt": "the worker's and the user's\n" }) ?? say(""),
      ...attempt(code(40)),
    ]);
    expect((await w.goal("start")).exitCode).toBe(2);
    expect(w.escalation()).toContain("left as they are: src/other.txt");
    expect([w.read("src/app.txt"), w.read("src/other.txt")]).toEqual([code(100), "the worker's and the user's\n"]);
    expect((await w.goal("resume")).exitCode).toBe(0);
    expect(w.requests("judge")[0].text).toContain("+the worker's and the user's");
  });

  test("a bound with no objective never rolls back, and an unreadable number is never 0", async () => {
    const errors = { type: "metric", id: "errors", run: "cat src/errors.txt | wc -l", max: 0 };
    const w = await world({
      files: { "src/errors.txt": "a\nb\n" },
      worker: [
        draft(goalFile({ criteria: [errors] })),
        write({ "src/errors.txt": "a\nb\nc\n" }),
        say(""),
        bash("rm src/errors.txt"),
        say(""),
        write({ "src/errors.txt": "" }),
        say(""),
      ],
      judge: done("errors"),
    });
    const result = await w.goal('"Get the errors to zero"');
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("worker")[3].news).toContain("baseline 2 → 3 (+50%), must be ≤ 0");
    expect(w.requests("worker")[5].news).toMatch(/No such file/);
    expect(w.requests("judge")).toHaveLength(1);
  });
});

test("a drafted count of errors is shown with its line, loses a crash, and is done when the checker falls silent", async () => {
  const checker =
    "grep -q crash src/app.txt && exit 1\n! grep -n bad src/app.txt | sed 's/.*/a.ts(1,1): error TS1: bad/' | grep .";
  const errors = {
    type: "metric",
    id: "type_errors",
    run: "sh tsc.sh",
    exit_codes: [1],
    direction: "lower",
    target: 0,
  };
  const w = await world({
    files: { ...FILES, "tsc.sh": checker, "src/app.txt": `${code(50)}\nbad\nbad\n` },
    worker: [
      write({ ".wiggum/goal.md": goalOf({}, { criteria: [errors], protect: "tsc.sh" }) }),
      ...attempt(`${code(50)}\ncrash\n`),
      ...attempt(code(50)),
    ],
    judge: done("type_errors"),
  });
  const result = await w.goal('"Get the type errors to zero"');
  expect(result.exitCode, result.all).toBe(0);
  expect(w.requests("worker")[1].news).toContain("type_errors: 2 counted, the first being a.ts(1,1): error TS1: bad");
  expect(decisions(w).map((decision) => decision.split(" ")[0])).toEqual(["discard", "keep"]);
});
