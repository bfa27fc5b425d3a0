// Steps that the subcommands which start, steer or end a run share.

import { orNothing, UserError } from "../errors.ts";
import { readGoalFile } from "../folder/home/goal-file.ts";
import { observe } from "../folder/observe.ts";
import { parseGoal } from "../goal/file/parse.ts";
import { type Goal, plainRequest, type Request, type Widening } from "../goal/goal.ts";
import { completeGoal } from "../goal/templates.ts";
import { findRun, latestLedger, latestRun } from "../ledger/ledger.ts";
import { type Ending, RELEASED } from "../live-run.ts";
import { type StatusJson, statusJson } from "../report/status.ts";
import type { Context } from "../run/context.ts";
import { finishRun } from "../run/ending.ts";
import { withHaltedRun } from "../run/hold.ts";
import { findUnfinishedRun, reopenRun, resumeRun } from "../run/resume.ts";
import { amendGoal } from "../run/seal.ts";
import { type StartOptions, startRun } from "../run/start.ts";
import { readSettings } from "../settings.ts";
import { type Caller, EXIT, type Reply } from "./command.ts";
import { createPorts, type Host, type Job, type Opener } from "./session.ts";

export const readLatestStatus = (cwd: string): StatusJson => statusJson(latestLedger(cwd)?.state, false);

/** Of the runs in the user's own folder, only the latest can be running or halted. */
export function requireLatest(cwd: string, run: string | undefined): void {
  if (run === undefined || findRun(cwd, run) === latestRun(cwd)) return;
  throw new UserError(`Run ${run} has made way for a later one. /goal resume --run ${run} returns to it.`);
}

export function replyToEnding({ outcome, planned }: Ending, { cwd }: Host): Reply {
  const isSent = outcome === "paused" && orNothing(() => latestLedger(cwd))?.state.sent;
  return {
    exitCode: planned || isSent ? EXIT.done : EXIT[outcome],
    get json() {
      return readLatestStatus(cwd);
    },
  };
}

/** Ends or pauses the latest run, which no process holds. */
export function endIdleRun(ending: Ending, { session, host }: Caller): Promise<Ending> {
  const ports = createPorts(host, readSettings(host.env, host.cwd));
  async function end(context: Context): Promise<Ending> {
    if (context.state.sent || context.state.writing) await observe(context, { reopened: true });
    return finishRun(context, ending);
  }
  return session.occupy((signal) => withHaltedRun(ports, undefined, signal, end));
}

export function readGoal({ cwd, agentDir }: Host, file = ".wiggum/goal.md"): Goal {
  return readGoalFile(cwd, file, (source) => completeGoal(parseGoal(source), cwd, agentDir));
}

export function buildRequest(goal: Goal, flags: Partial<Request> = {}): Request {
  return { ...plainRequest(goal.request), base: goal.base, limits: goal.limits, ...flags };
}

export function openNewRun(request: Request, goal: Goal | undefined, options: StartOptions): Opener {
  return (ports, models) => startRun(ports, models, request, goal, options);
}

export const openLatestRun: Opener = (ports) => reopenRun(ports);

interface ResumeOptions {
  /** How many versions the goal had when the job began. */
  sealsBefore?: number;
  widening?: Widening;
}

export async function resumeAndDrive({ context, models, drive }: Job, given: ResumeOptions = {}): Promise<void> {
  const { sealsBefore = context.state.seals.length, widening = {} } = given;
  if (context.control.ending) return;
  await resumeRun(context, models, widening);
  await drive(context.state.seals.length > sealsBefore ? "amended" : "again");
}

export function requireSealedGoal({ session, host }: Caller): Goal {
  const goal = (session.active?.context?.state ?? findUnfinishedRun(host.cwd))?.goal;
  if (goal) return goal;
  throw new UserError("There is no sealed goal to amend. /goal start seals and runs .wiggum/goal.md as it is.");
}

/** A run that was going on goes on; a halted one stays halted. `handled` hears when the text is sealed, or refused and kept. */
export async function adoptGoalText(
  source: Buffer | string,
  { session, host }: Caller,
  handled?: () => void,
): Promise<Reply> {
  const wasRunning = session.active?.isDriven;
  await session.end(RELEASED);
  let adopted = false;
  const ending = await session.run(host, openLatestRun, async (job) => {
    const sealsBefore = job.context.state.seals.length;
    adopted = await amendGoal(job.context, source);
    handled?.();
    if (wasRunning) await resumeAndDrive(job, { sealsBefore });
  });
  return Object.assign(replyToEnding(ending, host), wasRunning ? {} : { exitCode: adopted ? EXIT.done : EXIT.error });
}
