import { expect, test } from "vitest";
import { parseCommand } from "../../extensions/goal-guard/commands/parse.ts";
import { UserError } from "../../extensions/goal-guard/errors.ts";
import type { Request } from "../../extensions/goal-guard/goal/goal.ts";
import { UNLIMITED } from "../../extensions/goal-guard/goal/values.ts";

const BARE = { checks: [], scope: [], protect: [], limits: {}, fresh: false, plan: false };

function expectRun(input: string, request: Partial<Request>): void {
  expect(parseCommand(input).request).toEqual({ ...BARE, text: input, ...request });
}

test.each<[string, Command]>([
  ["", { name: "status", json: false }],
  ["--json", { name: "status", json: true }],
  ["show", { name: "status", json: false }],
  ["--help", { name: "help", json: false }],
  [" Cancel ", { name: "stop", json: false }],
  ["start", { name: "start", fresh: false, json: false }],
  ['start --fresh "my goals/a.md"', { name: "start", file: "my goals/a.md", fresh: true, json: false }],
  ["history --tsv --run=r1", { name: "history", run: "r1", runs: false, tsv: true, json: false }],
  ["compare 1 --json #2", { name: "compare", a: 1, b: 2, json: true }],
  ["replay 3", { name: "replay", attempt: 3, evaluator: "original", json: false }],
  [
    "replay 3 --evaluator current --goal g.md",
    { name: "replay", attempt: 3, evaluator: "current", goal: "g.md", json: false },
  ],
  ["rescore --all", { name: "rescore", all: true, json: false }],
  ["prune --yes", { name: "prune", yes: true, json: false }],
  ["restore 0", { name: "restore", attempt: 0, json: false }],
])("subcommand %j", (input, command) => {
  expect(parseCommand(input)).toEqual(command);
});

test.each([
  "stop the flaky test",
  "start over",
  "pin 3 dependencies",
  "compare the two parsers",
  "check src/a.ts for leaks",
  "add a --plan flag",
  '"a" and "b"',
  "don't  run `rm` or $(id)\r\n\t<script>",
  "修复登录错误",
  "update the README",
  "show the total on the cart page",
  "make the build pass with --strict",
  "Verify: that the page loads",
])("%j is a goal, byte for byte", (input) => {
  expectRun(input, {});
});

test.each<[string, Partial<Request>]>([
  ['"status"', { text: "status" }],
  ["“fix it” —plan", { text: "fix it", plan: true }],
  ["'don't break it' --fresh", { text: "don't break it", fresh: true }],
  ['"say "hi" to me" --check "grep \\"a b\\" c"', { text: 'say "hi" to me', checks: ['grep "a b" c'] }],
  ['--check "npm test" --check=make fix it', { text: "fix it", checks: ["npm test", "make"] }],
  ['"lex @"a b" and f"c" whole"', { text: 'lex @"a b" and f"c" whole' }],
  ['--check make "fix it"', { text: "fix it", checks: ["make"] }],
  ['--scope .\\src\\ --protect "*.{a,b}" fix it', { text: "fix it", scope: ["src/**"], protect: ["*.{a,b}"] }],
  [
    '--iterations 5 --time=1h30m "x" --cost $2.50 --tokens 2M --base HEAD~1 --template fix',
    { text: "x", limits: { iterations: 5, time: 5_400_000, cost: 2.5, tokens: 2e6 }, base: "HEAD~1", template: "fix" },
  ],
])("flags and quotes in %j", expectRun);

test.each(["\n", "\r\n", " "])("the labelled form, parted by %j", (gap) => {
  const verify = 'node b.js | grep "a Metric: "';
  const lines = ["Goal: go fast", "Scope: src/, *.{a,b}", "Metric: p95 (lower is better)", `Verify: ${verify}`];
  expectRun([...lines, "Iterations: 7", "Guard: prettier --check ."].join(gap), {
    scope: ["src/**", "*.{a,b}"],
    checks: ["prettier --check ."],
    limits: { iterations: 7 },
    metric: { about: "p95 (lower is better)", run: verify, direction: "lower" },
  });
});

test.each<[string, Partial<Request>]>([
  ["fix it --max-iterations 2", { limits: { iterations: 2 } }],
  ["--max_iterations=2 fix it", { limits: { iterations: 2 } }],
  ['"fix it" --maxTurns 2 --max-budget-usd 3', { limits: { iterations: 2, cost: 3 } }],
  ["fix it --budget 50k --max-duration 2h", { limits: { tokens: 50_000, time: 7_200_000 } }],
  ["fix it --budget $5", { limits: { cost: 5 } }],
  ['fix it --check "tsc --noEmit" --fresh --cost 1', { checks: ["tsc --noEmit"], fresh: true, limits: { cost: 1 } }],
  ['fix it --completion-promise "ALL DONE" --max-iterations 9', { limits: { iterations: 9 } }],
])("the flags of other loops, in %j", (input, request) => {
  expectRun(input, { text: "fix it", ...request });
});

test.each<[string, RegExp]>([
  ["fix it --yolo", /part of the goal's text: --yolo\./],
  ["fix it -n 5", /part of the goal's text: -n\./],
  ["fix it --max-iterations 5 and be careful", /part of the goal's text: --max-iterations\./],
  ['"fix it" --completion-promise DONE', /ignored/],
  ["Goal: go\nScope: the API layer", /the judge rules on it/],
  ['"add --dry-run"', /^$/],
  ["make `tsc --strict` pass", /^$/],
  ["Goal: go\nGuard: npm test --silent\nIterations: 3", /^$/],
])("%j runs, and is told %s", (input, notice) => {
  expect(parseCommand(input).notices.join()).toMatch(notice);
});

test.each(["just the greeting, and leave the docs alone", "src/**, but not its tests", "everything", "只改问候语"])(
  "Scope: %s is left to the judge",
  (scope) => expectRun(`Goal: go\nScope: ${scope}`, {}),
);

test.each([
  ["up to 20", 20],
  ["20 iterations", 20],
  ["Unlimited (until it is done)", UNLIMITED],
])("Iterations: %s", (value, iterations) => {
  expectRun(`Goal: go\nIterations: ${value}`, { limits: { iterations } });
});

test("remarks below a labelled command stay out of it", () => {
  expectRun("goal: go\nguard: `make`\nPlease be careful.", { checks: ["make"] });
});

test.each<[string, RegExp]>([
  ["stauts", /Did you mean \/goal status/],
  ["refactor", /quote it/],
  ["histroy --json", /Did you mean \/goal history/],
  ["history --jsno", /Did you mean --json/],
  ["history runs", /Usage/],
  ["stop now", /Usage: \/goal stop/],
  ["compare 1", /Usage: \/goal compare A B/],
  ["compare 1 and 2", /Usage/],
  ["pin -1", /attempt number/],
  ["rescore", /either/],
  ["rescore 1 --all", /either/],
  ["replay 1 --evaluator new", /--evaluator must be original or current/],
  ["fix it --plan", /ends in --plan/],
  ['fix it --check "npm test"', /ends in --check/],
  ['--check npm test "fix it"', /took only "npm"/],
  ['"fix it" --check npm test', /left over/],
  ['--check "npm test fix it', /do not pair up/],
  ["--iteration 5 fix it", /Did you mean --iterations/],
  ["--time 30 fix it", /with a unit/],
  ["--cost 1 --cost 2 fix it", /twice/],
  ["--check --plan fix it", /needs a value/],
  ["--plan=no fix it", /no value/],
  ["--scope /etc fix it", /relative/],
  ["--plan", /Say what/],
  ['""', /Say what/],
  ["fix it --max-iteratons 5", /Unknown flag --max-iteratons. Did you mean --iterations/],
  ["fix it --max-iterations 5 --yolo", /Unknown flag --yolo/],
  ["fix it --max-iterations", /needs a value/],
  ["fix it --max-iterations 0", /above zero, or unlimited/],
  ["fix it --budget 5", /--cost USD, --tokens N/],
  ["--tokens 1M --budget 50k fix it", /Keep one/],
  ["make it accept --time 5m", /ends in --time 5m/],
  ["Goal: go\nVerify: node b.js --iterations 5", /ends in --iterations 5/],
  ["budget 500000", /--tokens/],
  ["tokens off", /--tokens/],
  ["continue", /\/goal resume/],
  ["update", /\/goal amend/],
  ["list", /\/goal history/],
  ["show me the plan", /\/goal status/],
  ["@PRD.md --max-iterations 20", /\/goal start @PRD.md/],
  ["make the client obey --max-retries 5", /Unknown flag --max-retries.*quote it all/],
  ["show status", /Usage: \/goal status/],
  ["Goal: go\nIterations: many", /whole number/],
])("%j gets a hint, not a run", (input, message) => {
  expect(() => parseCommand(input)).toThrow(UserError);
  expect(() => parseCommand(input)).toThrow(message);
});

test("a misused subcommand is answered with its own grammar", () => {
  expect(() => parseCommand("rescore 1 2")).toThrow("Usage: /goal rescore [N] [--run ID] [--goal FILE] [--all].");
  expect(() => parseCommand("start --fresh now")).toThrow(
    "Usage: /goal start [FILE] [--fresh] [--commit] [--fallback MODEL] [--isolate] [--queue] [--after NAME] [--pr] [--race N] [--workers A,B] [--writable PATH] [--share PORT] [--external] [--hidden DIR] [--hidden-check CMD] [--iterations N] [--time 2h] [--cost USD] [--tokens N].",
  );
});
