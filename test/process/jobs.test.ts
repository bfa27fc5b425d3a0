import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { findJobs, listFromPs, markWorkersChildren } from "../../extensions/goal-guard/process/jobs.ts";
import { isAlive } from "../support/project.ts";

async function leave(run) {
  markWorkersChildren(run);
  const started = execa("sh", ["-c", "sleep 47 >/dev/null 2>&1 & echo $!; sleep 0.2"]);
  markWorkersChildren(undefined);
  const pid = Number((await started).stdout);
  onTestFinished(() => void (isAlive(pid) && process.kill(pid)));
  return pid;
}

test("ps finds what one run has left, as where there is no /proc", async () => {
  const run = `run of ${process.pid}`;
  const [ours, other] = [await leave(run), await leave(`another ${run}`)];
  expect(await findJobs(run, true, listFromPs)).toEqual({ ended: [`sleep 47 (process ${ours})`], running: [] });
  expect([isAlive(ours), isAlive(other)]).toEqual([false, true]);
});
