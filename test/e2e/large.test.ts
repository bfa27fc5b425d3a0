import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GREET } from "../support/night.ts";
import { BALLAST, identified, scratchDir } from "../support/repo.ts";
import { bash, check, done, draft, eventually, goalFile, onEachLine, say } from "../support/world.ts";

/** A git whose first snapshot waits until `release` is called, and then ends with that exit code, or goes on. */
function heldGit() {
  const dir = scratchDir();
  const wait = `until [ -s "${dir}/go" ]; do sleep 0.02; done; . "${dir}/go"`;
  const script = `#!/bin/sh\ncase "$*" in *diff-files*) ${wait};; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
  writeFileSync(join(dir, "git"), script, { mode: 0o755 });
  const release = (code?) => writeFileSync(join(dir, "go"), code ? `exit ${code}` : ":");
  return { env: { PATH: `${dir}:${process.env.PATH}` }, release };
}

onEachLine("a large repo", (world) => {
  const files = { ...BALLAST, "greeting.txt": "hi\n", "notes.txt": "old\n" };

  test("an isolated goal is asked for its draft once, and hears of the goal before it", async () => {
    const greet = [draft(GREET), bash("echo hello > greeting.txt"), say("Done.")];
    const w = identified(await world({ files, worker: [...greet, ...greet], judge: done("greeting.txt", "hello") }));
    expect((await w.goal('--isolate "Greet first"')).exitCode).toBe(0);
    expect((await w.goal('--isolate "Greet again"')).exitCode).toBe(0);
    const [first, , last] = w.requests("worker").slice(3);
    expect(first.news).toMatch(/: done.*<request>\nGreet again/s);
    expect(last.text.split("[goal, drafting]")).toHaveLength(2);
  });

  test("the model is asked before the first snapshot, its tools wait for it, and each change finds its author", async () => {
    const { env, release } = heldGit();
    const w = await world({ files, env, judge: done("greeting.txt", "hello") });
    let eventsAtFirst: unknown;
    w.script("worker", [
      () => {
        eventsAtFirst = w.events();
        setTimeout(release, 300);
        return bash("echo hello > greeting.txt");
      },
      draft(goalFile({ criteria: [check("greets", "grep -q hello greeting.txt")] })),
      bash("echo 1 > more.txt"),
      async () => {
        await eventually(() => w.events("changed").some(({ paths }) => paths.worker?.includes("more.txt")));
        w.write({ "notes.txt": "mine\n" });
        return bash("echo 2 > more.txt");
      },
      say("Done."),
    ]);
    const result = await w.goal('"Write a greeting"');

    expect(result.exitCode, result.all).toBe(0);
    expect(eventsAtFirst).toEqual([]);
    expect(w.requests("worker")[0].news).toContain("Write a greeting");
    expect(w.requests("worker")[0].tools).toEqual(w.requests("worker")[4].tools);
    expect(w.events("spent").filter(({ by }) => by === "worker")).toHaveLength(5);
    expect(w.events("changed").flatMap(({ paths }) => Object.entries(paths))).toEqual([
      ["worker", ["greeting.txt"]],
      ["worker", ["more.txt"]],
      ["user", ["notes.txt"]],
      ["worker", ["more.txt"]],
    ]);
    expect(w.requests("judge")[0].text).toContain("-hi\n+hello");
  });

  test("if the first snapshot fails, the worker has run nothing", async () => {
    const { env, release } = heldGit();
    const w = await world({ files, env });
    w.script("worker", () => {
      setTimeout(release, 300, 7);
      return bash("echo hello > greeting.txt");
    });
    const result = await w.goal('"Write a greeting"');

    expect([result.exitCode, result.stderr]).toEqual([1, expect.stringContaining("git diff-files exited with 7")]);
    expect([w.requests("worker").length, w.read("greeting.txt"), w.runs()]).toEqual([1, "hi\n", []]);
  });
});
