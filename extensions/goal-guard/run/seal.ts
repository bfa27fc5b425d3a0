// Sealing: dry-run a goal's commands, take its baseline, and make it the text that governs.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../errors.ts";
import { listFilesRunBy } from "../evidence/trace.ts";
import { SwapConflict } from "../folder/folder.ts";
import { haltIfDeleted, holdsGoal, setAside, writeGoalFile } from "../folder/home/goal-file.ts";
import { includeProtected } from "../folder/ignored.ts";
import { editTrees, observe, writingAs } from "../folder/observe.ts";
import { findCheckType, isCommand } from "../goal/criteria/index.ts";
import { chooseCheckId } from "../goal/file/parse.ts";
import { withoutAsides } from "../goal/file/prose.ts";
import type { Goal } from "../goal/goal.ts";
import { breaches, buildPathPolicy, isTestingOff } from "../goal/path-policy.ts";
import { findNamedCommands } from "../goal/request/named-checks.ts";
import { amend } from "../goal/seal.ts";
import { isSameSurroundings } from "../goal/services.ts";
import type { EventOf, Trees } from "../ledger/events.ts";
import { buildRunPolicy, type RunState } from "../ledger/state.ts";
import { listBuilds, listMetricCommands } from "../metric/sample.ts";
import { goalFile, shortenPath } from "../paths.ts";
import { type Check, type CheckResult, couldNotRun, passed } from "../process/check.ts";
import { inVirtualEnv } from "../project/commands.ts";
import { sealedCard } from "../report/status.ts";
import { createInPlaceSite } from "../sites/in-place.ts";
import { levelOutputs, openOutputs, requireSoundOutputs } from "../sites/outputs.ts";
import { inSeries } from "../sites/site.ts";
import { type Change, pathsOf, type Reader, type Tree } from "../snapshots/snapshots.ts";
import { withoutData } from "../text/escape.ts";
import { formatList, sha256 } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import { findOutages, offerDryRun, runEachOnce } from "../verify/checks.ts";
import { runOnOldCode } from "../verify/old-code.ts";
import { findDanger } from "../verify/probes.ts";
import { adoptBaseline, type Baselined, measureBaseline } from "../verify/sampling.ts";
import type { Context } from "./context.ts";
import { endDryRun, startDryRun } from "./dry-run.ts";
import { putBackProtected } from "./undo.ts";

type Origin = Pick<EventOf<"sealed">, "by" | "granted">;

interface SealOptions {
  /** The worker is driven next, so a slow dry run may go on beside it. */
  isWorkerNext?: boolean;
  onPutBack?(paths: string[]): void;
}

/** Throws a `UserError`, and leaves the earlier goal in force, if the dry run shows that this one cannot work. */
export async function seal(context: Context, goal: Goal, origin: Origin, options: SealOptions = {}): Promise<void> {
  try {
    await trySealing(context, goal, origin, options);
  } finally {
    if (!context.state.goal) await endDryRun(context.state);
  }
}

async function trySealing(context: Context, given: Goal, origin: Origin, options: SealOptions): Promise<void> {
  const { isWorkerNext = false, onPutBack } = options;
  const { state, folder, snapshots, observer } = context;
  observer.enter("sealing");
  await observe(context);
  // A `protect` glob that is new since the start may name ignored files, which no snapshot holds yet.
  const included = await includeProtected(folder, given, state.trees.now);
  await editTrees(context, () => included);
  let goal = await withNamedChecks(context, given, origin.granted ? [] : listRemovedChecks(state));
  if (goal.metrics.length) goal = { ...goal, evaluator: await listEvaluatorFiles(snapshots, state.trees.now, goal) };
  await requireSoundOutputs(context, goal, origin.by === "draft" || origin.granted !== undefined);
  await levelOutputs(context, goal);
  const policy = buildPathPolicy(goal);
  const earlier = buildRunPolicy(state);
  const changes = await snapshots.changes(state.trees.reference, state.trees.now);
  const isNewlyListed = (path: string): boolean => policy.lists(path) && !(state.goal && earlier.lists(path));
  const made = changes.filter(({ path, before }) => !before && isNewlyListed(path));
  // Otherwise the dry run would vouch for files that are gone at the first stop.
  const spoiled = changes.filter((change) => breaches(policy, change) && !state.paths.contested.has(change.path));
  const guessed = pathsOf(spoiled).filter((path) => !policy.isAbsolute(path));
  if (!state.goal && guessed.length) throw new UserError(prompt("draft#spoiled", { paths: formatList(guessed) }));
  if (!state.goal && spoiled.length) await putBackProtected(context, spoiled).then(() => onPutBack?.(pathsOf(spoiled)));

  const sealing = { ...context, site: createInPlaceSite(context, goal) };
  await requireServices(sealing, goal);
  const start = { tree: state.trees.now, began: Date.now() };
  const results = await startDryRun(sealing, goal, isWorkerNext);
  // We may have taken words for a command that are none, and nobody should have to undo our guess.
  const isMisread = (id: string): boolean =>
    goal.checks.some((check) => check.id === id && check.named) &&
    results.some((result) => result.id === id && couldNotRun(result));
  const dryRun = results.filter(({ id }) => !isMisread(id));
  goal = { ...goal, checks: goal.checks.filter(({ id }) => !isMisread(id)) };
  const redOnOld: string[] = [];
  for (const result of dryRun) {
    // A metric's build is a check of no criterion's.
    const check: Check = goal.checks.find(({ id }) => id === result.id) ?? result;
    const refuse = (ran: CheckResult): string | undefined => findCheckType(check).refusal?.(check, ran, state.goal);
    // By the time of an amendment the fault may be mended, so a reproduction gets a try on the old code.
    const [onOld] = state.goal && passed(result) && refuse(result) ? await runOnOldCode(sealing, goal, check) : [];
    const refusal = refuse(onOld ?? result);
    if (refusal) throw new UserError(refusal);
    if (onOld) redOnOld.push(check.run);
  }
  const baseline = goal.metrics.length ? await takeBaseline(context, goal, made) : undefined;

  context.control.signal.throwIfAborted();
  haltIfDeleted(context);
  const trees = await addProtectedToTrees(context, goal, made);
  const version = state.seals.length + 1;
  if (!holdsGoal(folder.cwd, goal)) {
    // An edit that was never adopted is still somebody's work.
    if (state.goal && !holdsGoal(folder.cwd, state.goal)) setAside(folder.cwd, goalFile(folder.cwd));
    writeGoalFile(folder.cwd, goal.text);
  }
  writeFileSync(join(context.ledger.dir, "goal.md"), mask(goal.text));
  context.record({
    type: "sealed",
    version,
    ...origin,
    goal,
    digest: sha256(goal.text),
    trees,
    dryRun,
    ...(redOnOld.length > 0 && { redOnOld }),
  });
  const commands = goal.checks.filter(isCommand);
  const green = dryRun.filter(
    (result) => passed(result) && !result.excused && commands.some(({ id }) => id === result.id),
  );
  if (version === 1 && !isWorkerNext) offerDryRun(state, { ...start, green });
  observer.show(sealedCard(state));
  if (baseline) adoptBaseline(context, baseline);
}

/** Services that were sealed before may be down for what the worker has done since, which is no mistake of this goal's. */
async function requireServices(context: Context, goal: Goal): Promise<void> {
  const { state, site } = context;
  if (!goal.services || isSameSurroundings(goal, state.goal ?? {})) return;
  await runEachOnce(context, listBuilds(goal.metrics));
  const outages = await inSeries(site, () => findOutages(site, state.trees.now, false));
  if (outages) throw new UserError(prompt("services#down-at-sealing", { outages }));
}

/** The commands that a request names as having to pass are checks, but for those that the user has taken out. */
async function withNamedChecks(context: Context, goal: Goal, removed: Check[]): Promise<Goal> {
  if (isTestingOff(goal)) return goal;
  // The prose criteria of a draft are the worker's words.
  const texts = context.state.started.fromFile
    ? goal.judged.map(({ text }) => withoutAsides(withoutData(text)))
    : [goal.request];
  const checks = [...goal.checks];
  const milestones = structuredClone(goal.milestones);
  for (const named of new Set(texts.flatMap(findNamedCommands))) {
    const command = inVirtualEnv(context.folder.cwd, named) ?? named;
    const isSettled = [...checks, ...removed].some((check) => [named, command].includes(check.run));
    if (isSettled || findDanger(context, command)) continue;
    const taken = [...checks, ...goal.metrics, ...goal.judged].map(({ id }) => id);
    const id = chooseCheckId(command, taken);
    checks.push({ id, run: command, named: true });
    milestones?.find(({ text }) => findNamedCommands(withoutAsides(text)).includes(named))?.criteria.push(id);
  }
  return { ...goal, checks, ...(milestones && { milestones }) };
}

/** The checks that an earlier version of the goal listed. If the user's new version lacks one, they have taken it out. */
function listRemovedChecks({ seals, goal }: RunState): Check[] {
  const isNamedNow = ({ run }: Check): boolean => goal?.checks.some((now) => now.named && now.run === run) === true;
  return seals.flatMap((sealed) => sealed.goal.checks).filter((check) => !check.named && !isNamedNow(check));
}

async function takeBaseline(context: Context, goal: Goal, made: Change[]): Promise<Baselined> {
  await levelOutputs(context, goal);
  const { baseline } = await addProtectedToTrees(context, goal, made);
  const { state, folder } = context;
  const { trees, paths } = state;
  const isAway = baseline !== trees.now;
  // Then all that a swap can take away is what the worker wrote while drafting, and the worker is told.
  const isWorkersAlone = !state.goal && trees.start === trees.untouched && paths.shared.size === 0;
  const wasMerged = !folder.swaps.unmerged();
  try {
    const site = createInPlaceSite(context, goal);
    const measured = await measureBaseline({ ...context, site }, goal, baseline);
    await levelOutputs(context, goal);
    return measured;
  } catch (error) {
    const outputs = state.goal ? undefined : openOutputs(context, goal);
    if (outputs) await writingAs(context, "command", outputs.giveBack);
    if (error instanceof SwapConflict) {
      if (isWorkersAlone && wasMerged) folder.swaps.dropUnmerged();
      throw new UserError(prompt("draft#rewritten", { paths: formatList(error.paths) }));
    }
    if (error instanceof UserError && isAway) throw new UserError(`${error.message}\n\n${prompt("draft#on-baseline")}`);
    throw error;
  }
}

/** The protected files made while drafting join every tree that the work is held against. */
async function addProtectedToTrees({ snapshots, state }: Context, goal: Goal, made: Change[]): Promise<Trees> {
  const { trees } = state;
  const reference = await snapshots.overlay(trees.reference, made);
  // With `base`, the old code is measured by today's evaluator.
  const { lists } = buildPathPolicy(goal);
  const evaluator = (await snapshots.changes(trees.baseline, reference)).filter(({ path }) => lists(path));
  const baseline = await snapshots.overlay(trees.baseline, evaluator);
  const incumbent = await snapshots.overlay(trees.incumbent, made);
  return { ...trees, reference, baseline, incumbent };
}

/** The files that the metrics' commands name. */
export async function listEvaluatorFiles(reader: Reader, tree: Tree, { metrics }: Goal): Promise<string[]> {
  const files = await Promise.all(listMetricCommands(metrics).map((command) => listFilesRunBy(reader, tree, command)));
  return [...new Set(files.flat())];
}

/** Resolves to whether the new version is sealed. One that is refused is saved for the user, and the old one stands. */
export async function amendGoal(context: Context, source: Buffer | string): Promise<boolean> {
  const { state, folder, observer, ledger } = context;
  if (!state.goal) throw new UserError("The goal is not sealed yet, so there is nothing to amend.");
  try {
    const goal = amend(state.goal, source);
    if (goal.base !== state.goal.base)
      throw new UserError("`base` cannot change in mid-run. Start a new goal for that.");
    if (goal.text === state.goal.text) {
      observer.show({ tone: "info", title: "The goal is unchanged." });
      return true;
    }
    await context.control.inTurn(() => seal(context, goal, { by: "amendment" }));
    return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const kept = join(ledger.dir, "refused-goal.md");
    writeFileSync(kept, source);
    const body = `${messageOf(error)}\nYour text is in ${shortenPath(folder.cwd, kept)}`;
    observer.show({ tone: "bad", title: "The amendment is refused, and the sealed goal stands.", body });
    return false;
  }
}
