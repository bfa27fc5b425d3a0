// Closes a run: records its ending, stores its proof, ends its jobs and tells the user. A step that fails does not stop
// the later ones, because the cause of the end may be a full disk.

import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf, orNothing, UserError } from "../errors.ts";
import { mayBeTheRunsChange } from "../folder/authorship.ts";
import type { Folder } from "../folder/folder.ts";
import { clearEscalation, DELETED, holdsGoal, isGoalDeleted, setAside } from "../folder/home/goal-file.ts";
import { listLosses } from "../folder/kept/bring-back.ts";
import { stopKeeping } from "../folder/kept/keep.ts";
import { listLandings } from "../folder/landings.ts";
import { listRuns, openLedger, timestamp } from "../ledger/ledger.ts";
import { listNeededTrees } from "../ledger/queries.ts";
import { goalOf, isFinal, isHaltedGate, type RunState } from "../ledger/state.ts";
import type { Ending } from "../live-run.ts";
import { ANSWER_PATH, escalateFile, goalFile, nightDir, wiggumDir } from "../paths.ts";
import { findJobs } from "../process/jobs.ts";
import { renderProof } from "../report/proof.ts";
import { closingCard, nextSteps } from "../report/summary.ts";
import { publishBranch } from "../sites/branch.ts";
import { releaseOutputs } from "../sites/outputs.ts";
import { pathsOf, readText, type Tree } from "../snapshots/snapshots.ts";
import { formatList, joined } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { dropHidden } from "../verify/hidden-store.ts";
import type { Context } from "./context.ts";
import { findMoves } from "./progress.ts";
import { buildErrorEnding } from "./reasons.ts";
import { saveRecipe } from "./recipe.ts";
import { notifyWebhook } from "./webhook.ts";

/** Records the ending and tells the user. Returns the ending as it really went. */
export async function finishRun(context: Context, wanted: Ending): Promise<Ending> {
  const { state, folder, snapshots, observer, settings } = context;
  const { cwd } = folder;
  const troubles: string[] = [];
  const step = async <T>(task: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await task();
    } catch (error) {
      troubles.push(buildErrorEnding(error).reason);
      return undefined;
    }
  };

  const { untouched, now } = state.trees;
  const mayHaveWritten = mayBeTheRunsChange(state, false);
  const isStored = await step(() => snapshots.has(now));
  const answer = isStored ? await step(() => readText(snapshots, now, ANSWER_PATH)) : undefined;
  const changed = isStored ? await step(async () => pathsOf(await snapshots.changes(untouched, now))) : undefined;
  const commits = (await step(() => findMoves(context)))?.commits;
  // Nothing slow comes between this and `home.show`, so that a clean finds the files as they were or as they will be.
  const wasDeleted = isGoalDeleted(cwd, () => orNothing(folder.home.mend));
  // However late the goal file went, the run was stopped and not done.
  let ending = wasDeleted && ["done", "error"].includes(wanted.outcome) ? DELETED : wanted;
  const archive = ending.outcome === "done" ? await step(() => writeArchive(cwd, state, answer)) : undefined;
  if (ending.outcome === "done" && !archive) {
    ending = { outcome: "error", reason: `The goal is met, but its proof could not be stored. ${troubles.pop()}` };
  }
  const { outcome, cause } = ending;
  const reason = mask(ending.reason);
  await step(() =>
    context.record(
      outcome === "paused" ? { type: "paused", reason, cause } : { type: "ended", outcome, reason, cause, archive },
    ),
  );
  const saved = await step(() => settleGoalFiles(cwd, state, { outcome, reason }));
  orNothing(() => folder.home.show(isFinal(outcome) || isHaltedGate(state)));
  // The recipe only saves the next draft some work, so a failure to write it is not reported.
  if (outcome === "done" && !ending.checked) await saveRecipe(context.home, goalOf(state)).catch(() => {});
  // An isolated run needs its hidden check until it has landed.
  const isOver = outcome === "stopped" || (outcome === "done" && !state.started.isolated);
  if (isOver) await step(() => dropHidden(context.agentDir, state.started.hidden));
  await step(() => publishBranch(snapshots.location.root).then((remark) => remark && troubles.push(remark)));
  const earlier = await step(() => releaseOutputs(context, outcome));
  if (earlier) troubles.push(earlier);
  const jobs = await step(() => endJobs(state, ending));
  if (jobs) troubles.push(jobs);
  await step(context.fences.close);
  const losses = await step(() => stopKeeping(context, mayHaveWritten).then(() => listLosses(context)));
  // This only saves disk space, so a failure is not reported.
  if (isFinal(outcome)) await reclaimSnapshots(context).catch(() => {});
  const report = outcome !== "paused" ? await step(() => writeFinalReport(folder, state)) : undefined;
  if (outcome !== "paused") await step(() => notifyWebhook(settings, state, outcome, reason));

  const unmerged = folder.swaps.unmerged();
  if (unmerged) troubles.push(unmerged);
  const closing = { ...ending, reason, archive, answer, changed, commits, losses, saved, report };
  if (!ending.silent)
    observer.show(closingCard(state, { ...closing, troubles: troubles.filter((text) => text !== reason) }));
  return { ...ending, reason };
}

/** A crash can come between recording that a run is over and clearing its files away. */
export async function finishAfterCrash(folder: Folder, state: RunState): Promise<void> {
  const { cwd } = folder;
  const { halt } = state;
  if (halt?.type !== "ended" || !isFinal(halt.outcome)) return;
  // A goal file that has come or changed since is the user's next one.
  const goal = orNothing(() => statSync(goalFile(cwd)));
  if (!goal || goal.ctimeMs > Date.parse(halt.at)) return;
  settleGoalFiles(cwd, state, halt);
  await writeFinalReport(folder, state).catch(() => {});
}

/** Writes the goal with its proof. The file is named after the run's start, so that a crash cannot lead to a second one. */
function writeArchive(cwd: string, state: RunState, answer: string | undefined): string {
  const file = join(wiggumDir(cwd), "completed", `goal-${timestamp(state.started.at)}.md`);
  mkdirSync(join(wiggumDir(cwd), "completed"), { recursive: true });
  writeFileSync(file, mask(`${goalOf(state).text.trimEnd()}\n\n${renderProof(state, answer)}`), { flush: true });
  return relative(cwd, file);
}

/** Returns where the goal file was saved, if it was. */
function settleGoalFiles(cwd: string, state: RunState, { outcome, reason }: Ending): string | undefined {
  if (isHaltedGate(state) && !isFinal(outcome)) return setAside(cwd, goalFile(cwd));
  if (outcome === "paused") return undefined;
  if (isFinal(outcome)) clearEscalation(cwd);
  if (outcome === "stopped" || (outcome === "done" && !holdsGoal(cwd, state.goal))) return setAside(cwd, goalFile(cwd));
  // An isolated run needs its goal file again if it cannot land, and the ledger's copy has its secrets masked.
  if (outcome === "done" && state.started.isolated) setAside(cwd, goalFile(cwd));
  if (outcome === "done") rmSync(goalFile(cwd), { force: true });
  else writeFileSync(escalateFile(cwd), `${reason}\n\n${nextSteps(state, outcome)}\n`);
  return undefined;
}

/** The report is made from the stored ledger and not from `state`, because secrets are masked there. */
async function writeFinalReport(folder: Folder, state: RunState): Promise<string | undefined> {
  if (!state.goal) return undefined;
  try {
    const { writeReport } = await import("../report/html/page.ts");
    return await writeReport(folder.cwd, openLedger(folder.cwd, state.id), folder.snapshots);
  } catch (error) {
    throw new UserError(`The report could not be written: ${messageOf(error)}. /goal report tries again.`);
  }
}

/** A paused run may need the worker's jobs again, but a private site closes with all that runs in it. Resolves to what the user must be told. */
async function endJobs({ id, started }: RunState, { outcome, endedJobs = [] }: Ending): Promise<string> {
  const { ended, running } = await findJobs(id, started.isolated ? "all" : outcome !== "paused");
  const describe = (fate: string, jobs: string[]): string | false =>
    jobs.length > 0 && `${fate}, of what the worker started: ${formatList(jobs)}`;
  return joined([describe("Ended", [...endedJobs, ...ended]), describe("Still running", running)]);
}

/** Drops the snapshots that were taken between stops. A damaged ledger may have named any of them. */
async function reclaimSnapshots({ folder }: Context): Promise<void> {
  if (!(await folder.storage.hasGrown())) return;
  const ledgers = listRuns(folder.cwd).map((run) => openLedger(folder.cwd, run));
  if (ledgers.some(({ damaged }) => damaged.length > 0)) return folder.storage.pack();
  await dropUnneededTrees(
    folder,
    ledgers.flatMap(({ state }) => listNeededTrees(state)),
  );
}

/** Empties the folder's store of all but the trees that its runs need, and those that `undo` needs for a landing. */
export async function dropUnneededTrees(folder: Folder, neededByRuns: Tree[]): Promise<void> {
  // A landing cannot be taken back once the ticket of one of its goals is pruned.
  const hasTicket = ({ id }: { id: string }): boolean => existsSync(join(nightDir(folder.cwd), id));
  const undoable = listLandings(folder.cwd).filter(({ goals }) => goals.every(hasTicket));
  const landings = undoable.flatMap(({ before, landed }) => [before, landed]);
  const stored = await Promise.all(landings.map((tree) => folder.snapshots.has(tree)));
  await folder.storage.keepOnly([...neededByRuns, ...landings.filter((_, at) => stored[at])]);
}
