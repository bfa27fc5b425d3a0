import { describe, expect, test } from "vitest";
import { bash, call, check, criteriaIn, done, draft, goalFile, notDone, say, world, write } from "../support/engine.ts";

const FILES = {
  "package.json": '{ "scripts": { "test": "sh test/run.sh", "lint": "true" } }\n',
  "src/app.js": "const name = process.argv[2];\neval(name);\n",
  "src/size.txt": "100\n",
  "src/log.txt": "error one\nerror two\n",
  "test/run.sh": "test -f src/app.js\n",
};
const TESTS = check("tests", "sh test/run.sh");
const SIZE = { type: "metric", id: "size", run: "cat src/size.txt" };
const ERRORS = {
  type: "metric",
  id: "errors",
  run: "grep -c error src/log.txt",
  exit_codes: [0, 1],
  direction: "lower",
};
const CITED = "It rests on `src/app.js:2`.";

const drafted = (front = {}) => draft(goalFile(front, "# Do it\n\n## Acceptance criteria\n- It is done\n"));
const sections = (names, text = CITED) => names.map((name) => `## ${name}\n\n${text}\n`).join("\n");
const answer = (text, more = {}) => write({ ".wiggum/answer.md": text, ...more });
const STOP = say("Done.");
const AUDIT = ["Attack surface", "Findings", "STRIDE", "OWASP"];
const PROBED = `# Greet\n\n${sections(["Acceptance criteria", "Assumptions", "Rounds"], "- It greets")}`;

interface Case {
  flags?: string;
  worker: object[];
  /** What the worker is told, in order, about the work that falls short. */
  refusals: RegExp[];
  judge?: object[];
  cite?: string;
}

const BY_COMMANDS = {
  optimize: {
    worker: [
      drafted({ criteria: [TESTS] }),
      drafted({ criteria: [TESTS, { ...SIZE, direction: "lower", target: 50 }], scope: "src/", protect: "test/" }),
      ...[write({ "src/size.txt": "120\n" }), STOP, write({ "src/size.txt": "40\n" })],
    ],
    refusals: [/lacks:\n- an objective.*\n- a `scope`\n- a `protect`/, /rolled back.*src\/size.txt/],
    cite: "size",
  },
  fix: {
    worker: [
      drafted({ criteria: [{ ...ERRORS, target: 1 }] }),
      drafted({ criteria: [{ ...ERRORS, target: 0 }] }),
      ...[write({ "test/run.sh": "true\n" }), STOP, write({ "src/log.txt": "error one\n" }), STOP],
      write({ "src/log.txt": "fine\n" }),
    ],
    refusals: [/lacks:\n- a count that must reach zero/, /rolled back.*test\/run.sh/, /Try one more idea/],
    cite: "errors",
  },
  debug: {
    worker: [
      drafted({ criteria: [TESTS], protect: "test/" }),
      drafted({ criteria: [{ ...TESTS, must_fail_first: true }], protect: "test/" }),
      write({ "test/bug.sh": "! grep -q eval src/app.js\n" }),
      drafted({ criteria: [check("bug", "sh test/bug.sh", { must_fail_first: true })], protect: "test/" }),
      ...[answer(sections(["Hypotheses", "Cause"])), STOP, write({ "src/app.js": "const a = 1;\nconsole.log(a);\n" })],
    ],
    refusals: [/lacks:\n- a reproduction/, /does not fail now/, /the check bug .* failed/],
    cite: "bug",
  },
  regression: {
    flags: "--base HEAD",
    worker: [
      drafted({ criteria: [TESTS, { ...SIZE, max: 1000 }] }),
      drafted({ criteria: [TESTS, { ...SIZE, max: "baseline" }], scope: "**" }),
      ...[answer(sections(["Compared", "Not covered"]), { "src/repair.js": "1\n" }), STOP, bash("rm src/repair.js")],
    ],
    refusals: [/lacks:\n- every metric.*baseline/, /outside the scope.*src\/repair.js/],
  },
};

const BY_THE_JUDGE = {
  security: {
    worker: [
      ...[write({ "src/patch.js": "1\n" }), drafted({ protect: "src/patch.js" }), bash("rm src/patch.js")],
      ...[answer(sections(AUDIT, "See src/app.js:90 and `src/db.js:1`.")), STOP, answer(sections(AUDIT))],
    ],
    refusals: [
      /while drafting too.*src\/patch.js/,
      /line 90 of src\/app.js, which has 2 lines.*\n.*src\/db.js.*no such file/,
    ],
  },
  scenario: {
    worker: [
      ...[drafted({ scope: "test/" }), drafted({ criteria: [TESTS], scope: "test/" })],
      ...[
        answer(sections(["Dimensions", "Defects"], "See test/edge.sh:1.")),
        STOP,
        write({ "test/edge.sh": "true\n" }),
      ],
    ],
    refusals: [/lacks:\n- a check/, /test\/edge.sh.*no such file/],
  },
  learn: {
    worker: [
      ...[drafted(), drafted({ scope: "docs/" }), write({ "docs/use.md": "Pass a name.\n" })],
      ...[answer(sections(["Claims"], "Trust me.")), STOP, answer(sections(["Claims"]))],
    ],
    refusals: [/lacks:\n- a `scope`/, /cites no line/],
  },
  improve: {
    worker: [
      drafted(),
      answer(sections(["Users", "Candidates"])),
      STOP,
      answer(sections(["Users", "Candidates", "Requirements"])),
    ],
    refusals: [/needs a heading "Requirements"/],
  },
  predict: {
    worker: [drafted(), say("Go ahead."), answer(sections(["Change", "Views", "Disagreements", "Recommendation"]))],
    refusals: [/answer.md` is missing/],
  },
  reason: {
    worker: [
      ...[drafted(), answer(sections(["Question", "Rivals", "Critiques", "Winner"], "A.")), STOP],
      answer(sections(["Question", "Rivals", "Critiques", "Winner"], "B.")),
    ],
    judge: [notDone("CONTINUE", "A does not survive its critique.")],
    refusals: [/A does not survive/],
  },
  probe: {
    worker: [drafted(), answer(`---\nprotcet: test/\n---\n${PROBED}`), STOP, answer(PROBED)],
    refusals: [/must itself be a valid goal file. Line 2.*Did you mean protect/],
  },
  ship: {
    worker: [
      ...[
        drafted(),
        drafted({ criteria: [TESTS] }),
        answer(sections(["Checklist", "Rollback", "Release steps"])),
        STOP,
      ],
      answer(sections(["Checklist", "Dry run", "Rollback", "Release steps"])),
    ],
    refusals: [/lacks:\n- a check/, /needs a heading "Dry run"/],
  },
};

/** A DONE that rules only on the request and the drafted criterion. */
const overlooking = (path) =>
  call("verdict", {
    state: "DONE",
    rationale: "Fine.",
    criteria: ["request", "c1"].map((id) => ({ id, met: true, note: "", citations: [{ path }] })),
  });

describe("templates", () => {
  test.for([BY_COMMANDS, BY_THE_JUDGE].map((cases) => [Object.keys(cases).join(", "), cases] as const))(
    "%s: each refuses what falls short, and then runs to DONE",
    { timeout: 600_000 },
    async ([, cases]) => {
      const w = await world({ files: FILES });
      const user = w.session();
      for (const [name, { flags = "", worker, judge = [], refusals, cite = "answer" }] of Object.entries<Case>(cases)) {
        w.git("add", "--all");
        w.git("commit", "--allow-empty", "--message", `Before ${name}`);
        w.server.requests.length = 0;
        w.script("worker", [...worker, STOP]);
        w.script("judge", [...judge, overlooking(cite), done(cite)]);
        user.type(`/goal --template ${name} ${flags} "Do it by ${name}"`);

        expect(await user.notice(/Goal (done|blocked|not reached|failed)/), name).toMatch(/Goal done/);
        const heard = w.requests("worker").map(({ news }) => news);
        expect(heard, name).toHaveLength(worker.length + 1);
        expect(heard[0]).toMatch(new RegExp(`template \`${name}\`[\\s\\S]*<method>`));
        expect(heard.slice(1).join("\n")).toMatch(new RegExp(refusals.map(({ source }) => source).join("[\\s\\S]*")));
        expect(heard.find((news) => news.includes("The goal is sealed"))).toMatch(/\nmethod: \|-\n {2}## Method/);
        const asked = w.requests("judge");
        expect(asked, name).toHaveLength(judge.length + 2);
        expect(criteriaIn(asked[0].text)).toContain(`${name}-2`);
        expect(asked.at(-1).news).toContain(`${name}-1`);
      }
      expect(w.archives()).toHaveLength(Object.keys(cases).length);
    },
  );

  test("spends nothing on a template that cannot work, and never seals less than one demands", async () => {
    const w = await world({ files: { ...FILES, ".pi/goal-templates/bad.md": "---\ndemnds: check\n---\nWork.\n" } });
    const user = w.session();
    const typed = (input, reply) => {
      user.type(`/goal ${input}`);
      return user.notice(reply);
    };
    await typed('--template optimise "x"', /Did you mean optimize\? The templates are: bad, debug, /);
    await typed('--template regression "x"', /--base main/);
    await typed('--template bad "x"', /bad\.md: Line 2 of the template: .*Did you mean demands\?/);
    expect(w.server.requests).toEqual([]);
    expect(w.exists(".wiggum")).toBe(false);

    // The template is the one that was there at the start, also after a resume.
    w.write({ ".pi/goal-templates/mine.md": "---\ndemands: objective\n---\nWork slowly.\n" });
    w.script("worker", [write({ ".pi/goal-templates/mine.md": "Anything goes.\n" }), STOP]);
    await typed('--template mine "Do it"', /no valid draft.*mine demands:\s+- an objective/);
    await typed("resume", /no valid draft.*mine demands:\s+- an objective/);
    expect(w.events("sealed")).toEqual([]);

    // A hand-written goal gets its template too, and a real regression is not done.
    w.write({
      "src/size.txt": "101\n",
      "goal.md": goalFile({ template: "regression", base: "HEAD", criteria: [TESTS, { ...SIZE, max: "baseline" }] }),
    });
    w.script("worker", [answer(sections(["Compared", "Not covered"])), STOP]);
    expect(await typed("start goal.md", /Goal (done|not reached)/)).toMatch(
      /not reached[\s\S]*✗ size[\s\S]*regression-1/,
    );
    expect(w.requests("judge")).toEqual([]);
  });
});

describe("drafting", () => {
  test("--plan offers the project's commands and stops; start runs the plan, edited or not", async () => {
    const greets = check("greets", "grep -q hello greeting.txt");
    const greet = [write({ "greeting.txt": "hello\n" }), STOP];
    const w = await world({ files: FILES, worker: [drafted({ criteria: [greets] }), ...greet], judge: done("greets") });
    const planned = await w.goal('--plan "Write a greeting"');

    expect(planned.exitCode, planned.all).toBe(0);
    expect(planned.all).toMatch(/Red now.*greets[\s\S]*Goal planned/);
    expect(w.requests("worker")).toHaveLength(1);
    expect(w.requests("worker")[0].news).toMatch(
      /test: npm test\n- lint: npm run lint[\s\S]*- package\.json[\s\S]*none of the work/,
    );
    expect(w.git("status", "--porcelain")).toBe("");

    const user = w.session();
    user.type("/goal start");
    await user.notice(/Goal done/);
    expect(w.runs()).toHaveLength(1);

    w.script("worker", [drafted(), answer(sections(["Question", "Rivals", "Critiques", "Winner"])), STOP]);
    w.script("judge", done("answer"));
    user.type('/goal --plan --template reason "Tabs or spaces?"');
    await user.notice(/Goal planned/);
    w.write({ ".wiggum/goal.md": `${w.read(".wiggum/goal.md").replace(/.*reason-3.*\n/, "")}- It is short\n` });
    user.type("/goal start");
    await user.notice(/Goal done/);
    expect(criteriaIn(w.requests("judge").at(-1).text)).toEqual(["request", "c1", "c2", "reason-1", "reason-2"]);
  });

  test("the labelled form starts a goal, and its labels bind the draft", async () => {
    const w = await world({
      files: FILES,
      worker: [
        drafted(),
        drafted({ criteria: [{ ...SIZE, direction: "lower", target: 50 }] }),
        write({ "src/size.txt": "40\n" }),
        STOP,
      ],
      judge: done("size"),
    });
    const result = await w.goal(
      "Goal: Shrink it\nScope: src/**\nMetric: size (lower is better)\nVerify: cat src/size.txt\nGuard: sh test/run.sh\nIterations: 4",
    );

    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("worker")[1].news).toContain("The user's Verify command must be the first metric");
    expect(w.events("sealed")[0].goal).toMatchObject({
      checks: [{ run: "sh test/run.sh" }],
      scope: ["src/**"],
      limits: { iterations: 4 },
    });
  });
});
