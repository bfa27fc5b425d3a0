import { orNothing, UserError } from "../errors.ts";
import { isWiped } from "../folder/home/copies.ts";
import { haltIfDeleted, hasGoalFile } from "../folder/home/goal-file.ts";
import { observe } from "../folder/observe.ts";
import type { Judge } from "../judge/judge.ts";
import { findRun, openLedger } from "../ledger/ledger.ts";
import { type Ending, RELEASED } from "../live-run.ts";
import { type Context, openContext, type Ports } from "./context.ts";
import { finishRun } from "./ending.ts";
import { buildErrorEnding } from "./reasons.ts";

const WATCH_MS = 200;

/** Does the job, which ends the run or pauses it. Never throws. */
export async function runToEnd(context: Context, judges: Judge[], job: () => Promise<void>): Promise<Ending> {
  const { state, folder, privateSite, observer, control } = context;
  folder.home.hide();
  let wasMissing = false;
  const watch = setInterval(() => {
    context.clock.now();
    // Some editors save by removing the file and writing it anew, so one miss is not enough.
    const missing = !hasGoalFile(folder.cwd);
    // A command that is cleaning the folder would fail if files came back under it.
    const isCleaning = missing && state.writing && isWiped(folder.cwd);
    if (missing && wasMissing && !isCleaning) orNothing(() => haltIfDeleted(context));
    wasMissing = missing;
  }, WATCH_MS);
  await job().catch((error) => control.ending ?? control.halt(buildErrorEnding(error, folder)));
  clearInterval(watch);
  observer.enter("ending");

  await Promise.allSettled([privateSite.close(), ...judges.map((judge) => judge.close())]);
  const tidy = async (): Promise<void> => {
    if (state.writing) await observe(context);
    await folder.swaps.settle();
  };
  await control.inTurn(tidy).catch(() => {});
  try {
    const ending = control.ending ?? RELEASED;
    if (state.sent && ending.silent) return ending;
    if (!state.halt || ending.outcome === "stopped") return await finishRun(context, ending);
    // A job that did not resume a halted run leaves it as it was.
    if (!ending.silent) observer.show({ tone: ending.outcome === "error" ? "bad" : "warning", title: ending.reason });
    return ending;
  } finally {
    await releaseRun(context);
  }
}

async function releaseRun({ folder, fences, quiet }: Context): Promise<void> {
  await fences.close().catch(() => {});
  orNothing(folder.home.show);
  quiet.close();
  folder.unlock();
}

/** Opens any run of the folder, finished or not, for work on its record. The run stays halted, and its clock stands. */
export async function withHaltedRun<T>(
  ports: Ports,
  name: string | undefined,
  signal: AbortSignal,
  job: (context: Context) => Promise<T>,
): Promise<T> {
  const id = findRun(ports.cwd, name);
  const context = await openContext(ports, async () => openLedger(ports.cwd, id));
  const { folder, privateSite, control, clock } = context;
  const stop = (): void => control.interrupt(new UserError("Stopped before it was finished."));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  try {
    return await clock.without(() => job(context), context.state.used.time);
  } catch (error) {
    throw new UserError(buildErrorEnding(error).reason);
  } finally {
    await Promise.allSettled([privateSite.close(), folder.swaps.settle()]);
    await releaseRun(context);
  }
}
