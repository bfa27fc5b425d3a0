// A folder as commit 19b88d2 left it, in real pi with scripted models: one run that is done, and one that was paused in
// its third attempt. said.json holds the exit code and the output of that commit's subcommands there.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { done, say, world, write } from "../support/engine.ts";
import { scratchRepo } from "../support/repo.ts";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/folder-v1/${name}`, import.meta.url));

/** JSON may gain fields. These are the ones that it has gained. */
const ADDED = ["basis", "atStart", "obligations"];
const asInVersion1 = (json) => JSON.parse(json, (key, value) => (ADDED.includes(key) ? undefined : value));

function stored(options = {}) {
  const repo = scratchRepo({}, { commit: false });
  execFileSync("tar", ["--no-same-owner", "-xzf", fixture("folder.tar.gz"), "-C", repo.dir]);
  return world({ repo, ...options });
}

/** Wording may change, so a text for people is held to its figures, outcomes and file names. */
const factsIn = (text) =>
  text.match(/[\w#−-]*\d[\w%-]*|[✓✗]|DONE|CONTINUE|keep\b|discard\b|failed|passed|\w+\.(?:md|txt)/g);

test("both runs read as they did", async () => {
  const w = await stored();
  for (const [input, [code, said]] of Object.entries(JSON.parse(readFileSync(fixture("said.json"), "utf8")))) {
    const { exitCode, stdout } = await w.goal(input);
    expect(exitCode, input).toBe(code);
    if (input.endsWith("--json")) expect(asInVersion1(stdout), input).toEqual(said);
    else if (input.endsWith("--tsv")) expect(stdout, input).toBe(said);
    else expect(factsIn(stdout), input).toEqual(factsIn(said));
  }
});

test("the finished run replays", async () => {
  const w = await stored();
  const { replay } = JSON.parse((await w.goal(`replay 3 --run ${w.runs()[0]} --json`)).stdout);
  expect(replay.reproduced).toBe(true);
  expect(replay.checks).toMatchObject([{ id: "greets", status: "passed" }]);
});

test.each(["utf8", "utf16le"])(
  "the paused run, with goal.md in %s, resumes, rolls back and reaches DONE",
  async (encoding) => {
    const w = await stored({
      worker: [say("Hypothesis: 95 will do"), write({ "size.txt": "40\n" }), say("Hypothesis: try 40")],
      judge: done("size.txt", "40"),
    });

    w.write({ ".wiggum/goal.md": Buffer.from(w.read(".wiggum/goal.md"), encoding) });
    const ledger = readFileSync(w.ledgerFile(), "utf8");
    const result = await w.goal("resume");

    expect(result.exitCode, result.all).toBe(0);
    expect(result.stderr).toContain("#3 discard (worse) size 90 → 95");
    expect(w.events("decided").map(({ decision }) => decision)).toEqual(["discard", "keep", "discard", "keep"]);
    expect(readFileSync(w.ledgerFile(), "utf8").startsWith(ledger)).toBe(true);
    expect(w.archives()).toEqual([
      expect.stringContaining("It is polite"),
      expect.stringContaining("The size is real"),
    ]);
  },
);
