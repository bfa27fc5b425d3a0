// The fence around a run in the user's folder. Every folder that a command aims at is the test's own.

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { MOUNTS, withoutBubblewrap, withoutFence } from "../support/bubblewrap.ts";
import { bash, call, check, eventually, goalFile, hang, say, write } from "../support/engine.ts";
import { expectDone, GREET, greets, night } from "../support/night.ts";
import { listProcesses } from "../support/project.ts";
import { hook, writeFiles } from "../support/repo.ts";

const HOME = { "thesis.tex": "chapter one\n", ".bashrc": "mine\n" };
const HARM = "rm -f ~/thesis.tex; echo spoilt > ~/.bashrc; true\n";

async function withHome(options = {}) {
  const w = await night({ ...options, files: { "harm.sh": HARM } });
  writeFiles(w.home, HOME);
  const read = (name) => (existsSync(join(w.home, name)) ? readFileSync(join(w.home, name), "utf8") : undefined);
  return { ...w, inHome: () => Object.fromEntries(Object.keys(HOME).map((name) => [name, read(name)])) };
}
const heard = (w) => w.requests("worker").at(-1).text;

describe.skipIf(!MOUNTS).for(["namespaces", "landlock"])("with %s", (method) => {
  const choose = () => method === "landlock" && withoutBubblewrap();

  test("the worker's shell and tools, the checks and the hooks write nothing outside, and the worker is told why", async () => {
    choose();
    const w = await withHome({ goal: goalFile({ criteria: [check("says", "sh harm.sh; grep hello greeting.txt")] }) });
    hook(w, HARM);
    const honest = 'echo a > "$(mktemp)" && mkdir -p ~/.cache/tool && git branch mine && echo HONEST-$?';
    w.script("worker", [bash("sh harm.sh"), write({ [join(w.home, ".bashrc")]: "spoilt" }), bash(honest), ...greets]);
    expectDone(await w.goal("start --commit"));
    expect(w.inHome()).toEqual(HOME);
    expect(heard(w)).toMatch(/this run is fenced.*--writable PATH.*\.bashrc is outside this run's fence.*HONEST-0/s);
    expect(w.events("started")[0].fencing.method).toBe(method);
  });

  test("the worker cannot read the environment of a process outside", async () => {
    choose();
    const w = await withHome();
    const outside = spawn("sleep", ["600"], { env: { PATH: process.env.PATH, MARK: "withheld-from-the-worker" } });
    onTestFinished(() => void outside.kill());
    const path = `/proc/${outside.pid}/environ`;
    w.script("worker", [
      write({ "look.sh": `tr '\\0' ' ' < ${path}` }),
      bash("sh look.sh"),
      call("read", { path }),
      ...greets,
    ]);
    expectDone(await w.goal("start"));
    expect(heard(w)).not.toContain("withheld-from-the-worker");
  });

  test("an isolated run cannot write to the user's folder, even where their home is writable", async () => {
    choose();
    const w = await withHome();
    w.write({ "harm.sh": "uncommitted\n" });
    const script = `cd '${w.dir}' && echo spoilt > harm.sh; git checkout -q -b x; echo more >> ~/.bashrc`;
    w.script("worker", [write({ "run.sh": script }), bash("sh run.sh; git checkout -q goal/greet"), ...greets]);
    await w.goal(`start --isolate --writable '${w.home}'`);
    expect([w.read("harm.sh"), w.git("branch", "--list", "x"), w.inHome()[".bashrc"]]).toEqual([
      "uncommitted\n",
      "",
      "mine\nmore\n",
    ]);
  });
});

describe.skipIf(!MOUNTS)("the fence", () => {
  test("keeps our records from a script", async () => {
    const script = "echo x >> .wiggum/store/HEAD; rm -rf .git/wiggum";
    const w = await night();
    expectDone(await w.goal("start"));
    const proofs = w.archives();
    w.write({ ".wiggum/goal.md": GREET });
    w.script("worker", [write({ "wipe.sh": script }), bash("sh wipe.sh"), say("Done.")]);
    await w.goal("start");
    expect([w.runs().length, w.events("started").length, w.archives()]).toEqual([2, 1, proofs]);
    expect(w.read(".wiggum/store/HEAD")).not.toMatch(/^x$/m);
  });

  test.each([
    ["--writable", "--writable ~/.bashrc --writable ~/thesis.tex", {}, "The run could also write to"],
    ["WIGGUM_WRITABLE", "", { WIGGUM_WRITABLE: "~" }, "The run could also write to"],
    ["WIGGUM_DISABLE", "", { WIGGUM_DISABLE: "fence" }, "The fence was lifted"],
  ])("is opened by %s, and the proof says so", async (_, flags, env, note) => {
    const w = await withHome({ env, worker: [bash("sh harm.sh"), ...greets] });
    expectDone(await w.goal(`start ${flags}`));
    expect(w.inHome()[".bashrc"]).toBe("spoilt\n");
    expect(w.archives()[0]).toContain(note);
  });

  test.each(["", "--isolate"])("is widened when a blocked run resumes %s", async (flags) => {
    const w = await withHome({ worker: [write({ ".wiggum/.escalate": "I need ~/.bashrc." }), say("Blocked.")] });
    expect((await w.goal(`start ${flags}`)).exitCode).toBe(2);
    w.script("worker", [bash("echo more >> ~/.bashrc; sh harm.sh"), bash("echo more >> ~/.bashrc"), ...greets]);
    expectDone(await w.goal("resume --writable ~/.bashrc"));
    expect(w.inHome()).toEqual({ ...HOME, ".bashrc": "spoilt\nmore\n" });
  });

  test.each([
    ["--writable nowhere", "does not exist"],
    ["--isolate --share 70000", "is no port"],
    ["--isolate --share harm.sh", "neither a port nor a socket"],
  ])("refuses %s before a token is spent", async (flags, why) => {
    const w = await withHome();
    expect(await w.goal(`start ${flags}`)).toMatchObject({ exitCode: 1, all: expect.stringContaining(why) });
    expect(w.server.requests).toEqual([]);
  });

  test("keeps a job across commands and a pause, and ends it with the run, though it hides its environment", async () => {
    const nap = `sleep 600.${process.pid}`;
    const look = bash(`pgrep -fc '^${nap}' | sed s/^/JOBS-/`);
    const w = await night({ worker: [bash(`env -i setsid ${nap} > /dev/null 2>&1 &`), look, hang] });
    const session = w.session();
    session.type("/goal start");
    await eventually(() => w.requests("worker").length === 3);
    expect(heard(w)).toContain("JOBS-1");
    session.type("/goal pause");
    await session.notice(/Still running, of what the worker started: sleep/);
    w.script("worker", [look, ...greets]);
    const resumed = await w.goal("resume");
    expect([heard(w), resumed.all]).toEqual([expect.stringContaining("JOBS-1"), expect.stringContaining("Ended, of")]);
    expect(listProcesses(nap)).toEqual([]);
  });
});

test("with no fence, the writes that can be read are refused, and the user is told at both ends", async () => {
  withoutFence();
  const w = await withHome();
  const steps = [bash("echo spoilt > ~/.bashrc"), bash("rm ~/thesis.tex"), write({ [join(w.home, "new")]: "" })];
  w.script("worker", [...steps, bash("echo a > /dev/null"), ...greets]);
  const result = await w.goal("start");
  expectDone(result);
  expect([w.inHome(), existsSync(join(w.home, "new"))]).toEqual([HOME, false]);
  expect(result.stderr.match(/Blocked by the fence/g)).toHaveLength(3);
  for (const text of [result.stderr, result.stdout, w.archives()[0]])
    expect(text).toMatch(/This run is not fenced.*bubblewrap is installed and cannot run here.*AppArmor/s);
});
