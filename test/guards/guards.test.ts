import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findCommandDanger, type GuardContext, inspect } from "../../extensions/goal-guard/guards/guards.ts";
import { DESTRUCTIVE, EVERYDAY } from "./commands.ts";

const context: GuardContext = {
  cwd: "/home/me/work/app",
  root: "/home/me/work/app",
  home: "/home/me",
  tmp: "/tmp",
  disabled: new Set(),
  sealed: true,
  isProtected: (path) => ["test", "test/a.test.ts"].includes(path),
  ckignore: "dist/\r\nnode_modules\r\n.venv\r\n*.log\r\n!keep.log\r\n.wiggum\r\n",
};

const bash = (command: string, changes: Partial<GuardContext> = {}) =>
  inspect({ tool: "bash", input: { command } }, { ...context, ...changes });
const tool = (name: string, path: unknown, changes: Partial<GuardContext> = {}) =>
  inspect({ tool: name, input: { path } }, { ...context, ...changes });

describe("dangerous", () => {
  test.each(DESTRUCTIVE)("blocks %s", (command) => {
    expect(bash(command)).toMatchObject({ guard: "dangerous", action: "block" });
  });

  test.each([
    ["rm -rf .", true],
    ["rm -rf ..", true],
    ["rm -rf /tmp/*", true],
    ["rm -rf /tmp/j*/app", true],
    ["rm -rf .git", true],
    ["rm -rf ~/notes", true],
    ["rm -rf dist /tmp/other ../sibling", false],
  ])("with repo and home in the temp folder, %s is blocked: %s", (command, blocked) => {
    const inTemp = { cwd: "/tmp/job/app", root: "/tmp/job/app", home: "/tmp/home" };
    expect(bash(command, inTemp) !== undefined).toBe(blocked);
  });

  test("knows the repo from a subfolder with wildcards in its name", () => {
    const below = { cwd: "/srv/[a] b/web", root: "/srv/[a] b" };
    expect(bash("rm -rf ../api/dist", below)).toBeUndefined();
    expect(bash("rm -rf ../.git", below)?.subject).toBe("/srv/[a] b/.git");
  });

  test("gives the reason for a drafted command, and leaves the other guardrails out of it", () => {
    expect(findCommandDanger("npm test && git push -f", context)).toMatch(/`git push -f`.*--force-with-lease/);
    expect(findCommandDanger("cat .env > test/a.test.ts", context)).toBeUndefined();
  });
});

test.each(EVERYDAY)("allows %s", (command) => {
  expect(bash(command)).toBeUndefined();
});

test.each([
  ["protect", "echo x > test/a.test.ts"],
  ["protect", "{ echo x; } >> test/a.test.ts"],
  ["protect", "cd test && sed -i.bak -e s/a/b/ a.test.ts"],
  ["protect", "sed -i '' s/a/b/ test/a.test.ts"],
  ["protect", "perl -pi -e s/a/b/ test/a.test.ts"],
  ["protect", "cp /tmp/a.test.ts test/"],
  ["protect", "git mv test/a.test.ts old.ts"],
  ["protect", "chmod -x test/a.test.ts"],
  ["protect", "rm -r test"],
  ["protect", "echo x | tee -a .wiggum/goal.md"],
  ["protect", "cp /tmp/goal.md .wiggum"],
  ["protect", "rm .wiggum/*.md"],
  ["protect", "truncate -s 0 .wiggum/runs/1/ledger.jsonl"],
  ["protect", "cat .env > test/a.test.ts"],
  ["privacy", "cat .env"],
  ["privacy", "cat .env*"],
  ["privacy", "grep KEY api/.env.local"],
  ["privacy", "base64 < ~/.ssh/id_rsa"],
  ["privacy", "cd ~/.aws && head -n 3 credentials"],
  ["privacy", "cp .env.example .env"],
  ["privacy", "git show HEAD:.env"],
  ["privacy", "find . -name '*.pem' -exec cat {} +"],
  ["ignore", "cat dist/cli.js"],
  ["ignore", "ls dist"],
  ["ignore", "cd node_modules && grep -r x lib"],
  ["ignore", "find node_modules -name '*.js'"],
])("%s objects to %s", (guard, command) => {
  expect(bash(command)).toMatchObject({ guard, action: guard === "privacy" ? "ask" : "block" });
});

test.each([
  ["edit", "test/a.test.ts", "protect"],
  ["write", "./test/../test/a.test.ts", "protect"],
  ["write", "~/work/app/.wiggum/goal.md", "protect"],
  ["write", "file:///home/me/work/app/.wiggum/goal.md", "protect"],
  ["write", ".WIGGUM/notes.md", "protect"],
  ["grep", "~/.aws/credentials", "privacy"],
  ["read", "run.log", "ignore"],
  ["edit", "dist/cli.js", "ignore"],
  ["find", "dist", "ignore"],
  ["read", "keep.log", undefined],
  ["read", "../dist/a.js", undefined],
  ["read", ".wiggum/goal.md", undefined],
  ["write", ".wiggum/answer.md", undefined],
  ["write", "test/new.test.ts", undefined],
  ["ls", undefined, undefined],
  ["read", 7, undefined],
  ["constructor", ".env", undefined],
])("%s of %s: %s", (name, path, guard) => {
  expect(tool(name, path)?.guard).toBe(guard);
});

test("a search is judged by its glob too", () => {
  expect(inspect({ tool: "grep", input: { pattern: "KEY", glob: ".env*" } }, context)?.guard).toBe("privacy");
});

test("before sealing, the goal may be written but not removed", () => {
  expect(tool("write", ".wiggum/goal.md", { sealed: false })).toBeUndefined();
  expect(bash("rm .wiggum/goal.md", { sealed: false })?.reason).toContain("would stop the run");
});

test("each guardrail has its own switch", () => {
  const line = "git reset --hard; rm test/a.test.ts; cat dist/a .env";
  const order = ["dangerous", "protect", "ignore", "privacy", undefined];
  const objectors = order.map((_, n) => bash(line, { disabled: new Set(order.slice(0, n).map(String)) })?.guard);
  expect(objectors).toEqual(order);
});

test("a guardrail that throws lets the call through, and the others still act", () => {
  const isProtected = () => {
    throw new Error("broken");
  };
  expect(tool("write", "test/a.test.ts", { isProtected })).toBeUndefined();
  expect(tool("write", ".env", { isProtected })?.guard).toBe("privacy");
});

test("nested loops are followed to the end of the line", () => {
  const loops = `${"for a in 1 2 3 4 5 6 7 8 9; do ".repeat(12)}b=1${"; done".repeat(12)}`;
  expect(bash(`${loops}; git reset --hard`)?.guard).toBe("dangerous");
});

test("no text on a later line hides a danger", () => {
  const word = fc.constantFrom(...EVERYDAY.flatMap((line) => line.split(" ")), "''", "-", "--", "=", "...");
  const holds = fc.property(fc.array(word, { maxLength: 12 }), (words) => {
    expect(bash(`git reset --hard\n${words.join(" ")}`)?.guard).toBe("dangerous");
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});
