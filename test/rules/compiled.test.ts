// Probes of code that has to be built, and the draft that follows a proved goal.

import { expect, test } from "vitest";
import { bash, check, done, draft, goalFile, probe, say, world, write } from "../support/engine.ts";
import { expectDone, night } from "../support/night.ts";

const STOP = say("Done.");
/** Builds by dates, as make does. */
const BUILD = `mkdir -p build/bin
for part in a b; do [ -e build/$part.o -a ! $part.txt -nt build/$part.o ] || { echo "compiles $part"; cp $part.txt build/$part.o; }; done
cat build/a.o build/b.o > build/bin/app.js\n`;
const FILES = { ".gitignore": "build/\n", "build.sh": BUILD, "a.txt": "old\n", "b.txt": "same\n" };
const BUILDS = check("builds", "sh build.sh");

async function probeSides(front, ...commands) {
  const w = await world({
    files: FILES,
    goal: goalFile({ criteria: [BUILDS], ...front }),
    worker: [write({ "a.txt": "new\n" }), STOP],
    judge: [...commands.map((command) => probe(command)), done("p1")],
  });
  expectDone(await w.goal("start"));
  return { w, sides: w.events("probed").map(({ start, now }) => [start.output, now.output]) };
}

test("a probe builds only what differs, and one that does not build cannot run today's program as the old one", async () => {
  const builds = "sh build.sh; cat build/bin/app.js";
  const { w, sides } = await probeSides({}, "cat build/bin/app.js", builds, builds);
  expect(sides[0]).toEqual([expect.stringMatching(/old code has none: build\/bin\/app\.js/), "new\nsame"]);
  for (const side of sides.slice(1)) expect(side).toEqual(["compiles a\nold\nsame", "compiles a\nnew\nsame"]);
  const { criteria } = JSON.parse((await w.goal("status --json")).stdout);
  expect(criteria.find(({ id }) => id === "request")).not.toHaveProperty("atStart");
});

test("a setup that builds runs for each side", async () => {
  const { sides } = await probeSides({ setup: "sh build.sh" }, "head -1 build/bin/app.js", "head -1 build/bin/app.js");
  expect(sides).toEqual(Array(2).fill(["old", "new"]));
});

test("the next draft starts from the last proved goal, an isolated one too, without its secrets", async () => {
  const says = check("says", "grep hello greeting.txt", { must_fail_first: true, timeout: "20m" });
  const env = { MODE: "test", API_TOKEN: "q7Zk29xLm41Pw" };
  const w = await night({ goal: goalFile({ setup: "echo ready", env, criteria: [says] }) });
  expectDone(await w.goal("start --isolate"));
  expectDone(await w.goal("land"));
  const asked = w.requests("worker").length;
  w.script("worker", [draft(goalFile({})), bash("echo more >> greeting.txt"), STOP]);
  expectDone(await w.goal('"Say more"'));
  const { text } = w.requests("worker")[asked];
  expect(text).toContain('setup: "echo ready"\nenv: {"MODE":"test"}\ncriteria:\n');
  expect(text).toContain('- {"type":"check","id":"says","run":"grep hello greeting.txt","timeout":"20m"}');
  expect(text).toContain("for a secret in them: the variable API_TOKEN");
}, 60_000);
