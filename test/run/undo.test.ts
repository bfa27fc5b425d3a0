import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createPorts } from "../../extensions/goal-guard/commands/session.ts";
import { writingAs } from "../../extensions/goal-guard/folder/observe.ts";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { plainRequest } from "../../extensions/goal-guard/goal/goal.ts";
import { reopenRun } from "../../extensions/goal-guard/run/resume.ts";
import { seal } from "../../extensions/goal-guard/run/seal.ts";
import { startRun } from "../../extensions/goal-guard/run/start.ts";
import { undoChanges } from "../../extensions/goal-guard/run/undo.ts";
import { readSettings } from "../../extensions/goal-guard/settings.ts";
import { scratchRepo } from "../support/repo.ts";

/** A run in which the worker has added a line to each of two files. */
async function worked() {
  const { dir: cwd } = scratchRepo({ "log.txt": "start\n", "other.txt": "start\n" });
  const quiet = () => {};
  const host = { cwd, shell: quiet, observer: { show: quiet, emit: quiet, refresh: quiet } };
  const ports = createPorts(host, readSettings({}, cwd));
  const goal = parseGoal("Add a line.");
  const run = await startRun(ports, { worker: { name: "worker" }, judges: [] }, plainRequest(goal.request), goal);
  onTestFinished(run.folder.unlock);
  await seal(run, goal, { by: "file" });
  await writingAs(run, "worker", async () => {
    for (const name of ["log.txt", "other.txt"]) appendFileSync(join(cwd, name), "worker\n");
  });
  const changes = await run.snapshots.changes(run.state.trees.incumbent, run.state.trees.now);
  return { run, ports, changes, log: join(cwd, "log.txt") };
}

test("what the user adds after a crash in a rollback is the user's, and the rest is the rollback's", async () => {
  const { run, ports, changes, log } = await worked();
  await undoChanges(run, changes);
  // The crash: the files are back, and the ledger's last line, which says so, was never written.
  const ledger = join(run.ledger.dir, "ledger.jsonl");
  writeFileSync(ledger, readFileSync(ledger, "utf8").replace(/.*\n$/, ""));
  run.folder.unlock();
  appendFileSync(log, "user\n");

  const { state, folder } = await reopenRun(ports);
  folder.unlock();
  expect([...state.paths.contested]).toEqual(["log.txt"]);
  expect([...state.paths.user]).toEqual(["log.txt"]);
});

test("an edit that makes a rollback refuse is the user's", async () => {
  const { run, changes, log } = await worked();
  appendFileSync(log, "user\n");

  await expect(undoChanges(run, changes)).rejects.toThrow("log.txt");
  expect([...run.state.paths.contested]).toEqual(["log.txt"]);
  expect(readFileSync(log, "utf8")).toBe("start\nworker\nuser\n");
});
