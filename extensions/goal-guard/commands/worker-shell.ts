// Keeps a worker from steering its own run through its shell. It stops slips: a worker could unset these variables.

import { UserError } from "../errors.ts";
import { EXTERNAL } from "../ledger/state.ts";
import { listTickets } from "../queue/ticket.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import type { Host } from "./session.ts";

/** Claude Code and Codex set these for their commands. `CLAUDECODE` will not do: an editor's terminal may have it too. */
const AGENT_VARIABLES = ["CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID"];
const READ_ONLY = ["status", "help", "diff", "history", "compare", "pareto", "report", "queue", "doctor"];

/** Tells all that this process starts from now on which run it is the worker of. That holds while the run is halted too. */
export function markAsWorker(run: string): void {
  process.env.WIGGUM_WORKING_ON = `${run} ${process.pid}`;
}

/** Throws if the worker of an unfinished run has started this subcommand, and it would do more than read. */
export function refuseWorkerShell(name: string | undefined, { cwd, env }: Host): void {
  const [workedOn, pid] = env.WIGGUM_WORKING_ON?.split(" ") ?? [];
  const isFromPi = workedOn !== undefined && Number(pid) !== process.pid;
  const isFromAgent = AGENT_VARIABLES.some((variable) => env[variable]);
  if (READ_ONLY.includes(name ?? "") || !(isFromPi || isFromAgent)) return;
  const here = findUnfinishedRun(cwd);
  // Nor may it steer, or answer for the user, the other goals that were handed over here.
  const isOwnRun = isFromPi && [here, ...listTickets(cwd)].some((run) => run?.id === workedOn);
  if (!isOwnRun && !(isFromAgent && here?.worker === EXTERNAL)) return;
  throw new UserError(
    "Only the user may steer this goal, and this command comes from its worker's shell. " +
      "Worker: meet the goal, or write why you cannot to .wiggum/.escalate. User: give the command in a terminal of your own.",
  );
}
