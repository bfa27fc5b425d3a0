// An attempt at an objective: keep it, or roll it back.

import { posix } from "node:path";
import { haltIfDeleted } from "../folder/home/goal-file.ts";
import { recordChange } from "../folder/observe.ts";
import { isCommitted } from "../folder/repo/log.ts";
import { findObjective } from "../goal/goal.ts";
import { extractAdvice } from "../judge/soundness.ts";
import type { EventOf } from "../ledger/events.ts";
import {
  buildProjectTestsCheck,
  buildRunPolicy,
  currentAttempt,
  goalOf,
  listAdditions,
  lookUpAttempt,
  type RunState,
  readRequestText,
} from "../ledger/state.ts";
import { listBuilds } from "../metric/sample.ts";
import { RUNS_TO_RECHECK } from "../metric/stats/compare.ts";
import { decideAttempt, measureAttempt } from "../metric/stats/decide.ts";
import { PLATEAU } from "../metric/stats/rule.ts";
import type { Effects } from "../metric/stats/samples.ts";
import { listRed, passed } from "../process/check.ts";
import { bearsOnTests, isCode, isTest } from "../project/file-kinds.ts";
import { attemptCard } from "../report/metrics.ts";
import { dropUnkeptOutputs, findSharedData, putKeptOutputs } from "../sites/outputs.ts";
import { type Change, type Entry, pathsOf, type Tree } from "../snapshots/snapshots.ts";
import { formatList, joined } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { orderCheapestFirst, runChecks, runEachOnce } from "../verify/checks.ts";
import { findRevokedAttempt, findSpentLimit, hasTrespassed, isLastStop } from "../verify/decide.ts";
import { type Findings, type Found, identifyWork } from "../verify/findings.ts";
import { buildStatsBackground, CandidateFailed, refreshBaseline, takeSamples } from "../verify/sampling.ts";
import type { Context } from "./context.ts";
import { isReadBy, readGrowth } from "./progress.ts";
import { savePossibleUserEdits, undoChanges } from "./undo.ts";

type Decided = Pick<EventOf<"decided">, "decision" | "code" | "reason" | "constraints">;

const HOLD = /^\W*hold[*_`]*:/im;

const MOST_MENTIONS = 200;

class OutOfTime extends Error {}

/** Runs the checks on the attempt, measures it, and leaves the folder with the tree that stands. */
export async function settleAttempt(context: Context, opened: Findings): Promise<Findings> {
  const { state, control } = context;
  const isChecked = !hasTrespassed(opened) && opened.mode !== "cut";
  const checked = { ...opened, ...(isChecked && (await runChecks(context, opened))), moved: [...state.paths.moved] };
  haltIfDeleted(context);
  control.signal.throwIfAborted();
  if (checked.moved.length) return checked;
  return { ...checked, ...(await keepOrRollBack(context, checked)), moved: [...state.paths.moved] };
}

async function keepOrRollBack(context: Context, findings: Findings): Promise<Found> {
  const { state, folder, snapshots } = context;
  await dropUnkeptOutputs(context);
  const weighed = await weighAttempt(context, findings);
  const held = mayHold(state, findings, weighed);
  const decided = held ? { ...weighed, ...buildDecision("inconclusive", "held", { reason: weighed.reason }) } : weighed;
  // Files changed during measuring, so the samples say nothing of the present tree.
  if (state.paths.moved.size) return {};
  const { stamp } = await identifyWork(context);
  const unkept = await snapshots.changes(state.trees.incumbent, state.trees.now);
  context.record({ type: "decided", attempt: currentAttempt(state), stamp, ...decided });
  if (decided.decision === "keep" || held) {
    context.observer.show(attemptCard(state, []));
    return { attempt: { kept: !held, held, rolledBack: [], committed: false } };
  }

  const policy = buildRunPolicy(state);
  const logs = await findExperimentLogs(context, state.trees.incumbent, unkept);
  await keepInIncumbent(context, logs);
  const others = unkept.filter((change) => !logs.includes(change));
  const own = others.filter(
    ({ path }) => (policy.inScope(path) || state.paths.hooked.has(path)) && state.paths.touched.has(path),
  );
  const ownPaths = new Set(pathsOf(own));
  const disputed = [...ownPaths].filter((path) => state.paths.contested.has(path));
  const undisputed = own.filter(({ path }) => !state.paths.contested.has(path));
  await putKeptOutputs(context);
  const rolledBack = await undoAndBuild(context, undisputed);
  // What no tool of the worker's wrote may be the user's, made while a command ran.
  const leftovers = others.filter(({ path }) => policy.inScope(path) && !ownPaths.has(path));
  await keepInIncumbent(context, leftovers, pathsOf(leftovers));
  const committed = await isCommitted(folder.cwd, own);
  context.observer.show(attemptCard(state, rolledBack, committed, pathsOf(undisputed.filter(({ before }) => !before))));
  const checks = rolledBack.length ? undefined : findings.checks;
  // The hooks have passed the tree that is left, when it was kept.
  const extra = rolledBack.length ? undefined : findings.extra;
  return { attempt: { kept: false, rolledBack, committed }, disputed, checks, extra };
}

/** Takes the tree back to before the attempt that the judge has revoked, but for what the user has changed since. */
export async function revokeAttempts(context: Context, findings: Findings): Promise<Found> {
  const { state, snapshots } = context;
  const from = findRevokedAttempt(state, findings) ?? 0;
  const then = lookUpAttempt(state, from)?.trees ?? state.trees;
  const [since, carried] = await Promise.all([
    snapshots.changes(then.incumbent, state.trees.now),
    snapshots.changes(then.reference, state.trees.reference),
  ]);
  const notOurs = new Set([...pathsOf(carried), ...state.paths.shared]);
  const logs = await findExperimentLogs(context, then.incumbent, since);
  const ours = since.filter(
    (change) => state.paths.worked.has(change.path) && !notOurs.has(change.path) && !logs.includes(change),
  );
  const left = pathsOf(since).filter((path) => state.paths.shared.has(path));
  const undone = await undoAndBuild(context, ours);
  const reason = findings.rulings.map(({ verdict }) => verdict.rationale || extractAdvice(verdict)).at(-1) ?? "";
  context.record({ type: "revoked", from, incumbent: state.trees.now, reason });
  await putKeptOutputs(context);
  const body = [
    reason,
    `Undone: ${formatList(undone)}`,
    left.length && `Left, because you changed them too: ${formatList(left)}`,
  ];
  context.observer.warn(`The judge revoked attempt ${from} and all after it`, joined(body));
  return { revoked: { from, undone, left } };
}

async function weighAttempt(
  context: Context,
  { mode, breached, outOfScope, checks = [], extra = [] }: Findings,
): Promise<Decided> {
  const { state, clock } = context;
  const { metrics } = state;
  if (breached.length + outOfScope.length) return buildDecision("discard", "trespass");
  if (state.trees.now === state.trees.incumbent) return buildDecision("discard", "no-change");
  if (mode === "cut") return buildDecision("inconclusive", "cut");
  const refusal = extra.find(({ state }) => state === "failed");
  if (refusal) return buildDecision("discard", "hook-refused", { why: refusal.why });
  const earlier = metrics.rejected.get((await identifyWork(context)).stamp);
  if (earlier?.decided) return buildDecision(earlier.decided.decision, "repeat", { attempt: earlier.id });

  const held = metrics.incumbent.checks ?? (await checkIncumbent(context));
  const broken = listRed(checks).find(({ id }) => held[id] || id === buildProjectTestsCheck(state)?.id);
  if (broken) return buildDecision("discard", "check-broken", { id: broken.id });

  await refreshBaseline(context);
  const given = {
    incumbent: metrics.incumbent.samples,
    held: metrics.incumbent.constraints,
    exactEnded: [...metrics.exactEnded],
    finishing: metrics.finishing,
    checksGained: checks.some((result) => passed(result) && held[result.id] === false),
    shorter: findObjective(state.goal)?.tiebreak === "lines" ? await isShorter(context) : undefined,
    recheck: metrics.sinceRival >= RUNS_TO_RECHECK,
  };
  const background = { ...buildStatsBackground(context), ...given };
  try {
    const measurement = await takeSamples(context, (_, effects) => {
      const sample: Effects["sample"] = async (side) => {
        if (findSpentLimit(state, clock.now())?.name === "time") throw new OutOfTime();
        return effects.sample(side);
      };
      return measureAttempt(background, { ...effects, sample });
    });
    context.record({ type: "measured", attempt: currentAttempt(state), measurement, given });
    const { decision, reason, constraints } = decideAttempt(background, measurement);
    const decided = { ...buildDecision(decision, reason.code, { id: reason.metric ?? "" }), constraints };
    return ["no-gain", "undecided"].includes(reason.code) ? await warnOfSharedData(context, decided) : decided;
  } catch (error) {
    if (error instanceof OutOfTime) return buildDecision("inconclusive", "cut");
    if (!(error instanceof CandidateFailed)) throw error;
    return buildDecision("discard", "unreadable", { why: error.message });
  }
}

/** With `HOLD:` the worker asks to keep a losing attempt in place for one more step. There must be room for that step. */
function mayHold(state: RunState, findings: Findings, { decision, code }: Decided): boolean {
  if (decision === "keep" || ["trespass", "no-change"].includes(code) || !HOLD.test(findings.said)) return false;
  const isSecondStep = state.attempts.at(-2)?.decided?.code === "held";
  return !isSecondStep && !isLastStop(state, findings) && state.metrics.sinceKeep + 1 < PLATEAU;
}

/** Data files that both sides read give the old code the same gain, so the attempt seems to have brought none. */
async function warnOfSharedData(context: Context, decided: Decided): Promise<Decided> {
  const paths = await findSharedData(context);
  if (paths.length === 0) return decided;
  const doubt = prompt("decisions#shared", { paths: formatList(paths, 5) });
  context.observer.warnOnce("shared", doubt);
  return { ...decided, reason: `${decided.reason} ${doubt}` };
}

export function buildDecision(decision: Decided["decision"], code: string, values = {}): Decided {
  return { decision, code, reason: prompt(`decisions#${code}`, values) };
}

/** Runs the checks on the best tree so far, so that an attempt is not blamed for one that the user's change has broken. */
async function checkIncumbent(context: Context): Promise<Record<string, boolean>> {
  const { state } = context;
  const goal = goalOf(state);
  if (goal.checks.length === 0) return {};
  context.observer.enter("checking");
  const results = await runEachOnce(context, orderCheapestFirst(state, goal), state.trees.incumbent);
  context.record({ type: "checked", attempt: currentAttempt(state), stamp: "", side: "incumbent", results });
  return state.metrics.incumbent.checks ?? {};
}

async function undoAndBuild(context: Context, changes: Change[]): Promise<string[]> {
  await savePossibleUserEdits(context, pathsOf(changes), "That is rolled back with the attempt.");
  const undone = await undoChanges(context, changes);
  const builds = listBuilds(goalOf(context.state).metrics);
  if (undone.length && builds.length) await runEachOnce(context, builds);
  return undone;
}

/** Lets these changes stay, on both sides of every later comparison. `user` are those that may be the user's. */
async function keepInIncumbent(context: Context, changes: Change[], user: string[] = []): Promise<void> {
  if (changes.length === 0) return;
  const { trees, paths } = context.state;
  const incumbent = await context.snapshots.overlay(trees.incumbent, changes);
  const shared = user.filter((path) => paths.worked.has(path));
  recordChange(context, { ...trees, incumbent }, { user }, shared);
}

/**
 * The files in which the goal has the worker record its experiments. Such a file is named in the goal, has only grown,
 * stands beside the experiment itself, and is named by no command and no code, so that it cannot move the number.
 */
async function findExperimentLogs({ state, snapshots }: Context, from: Tree, changes: Change[]): Promise<Change[]> {
  const { text, checks, metrics } = goalOf(state);
  const { now } = state.trees;
  const words = joined([text, readRequestText(state), ...listAdditions(state)]);
  const commands = [...checks, ...metrics, ...listBuilds(metrics)];

  const logs: Change[] = [];
  for (const change of changes.filter(({ path }) => !isCode(path) && words.includes(posix.basename(path)))) {
    const { path } = change;
    if (!(await readGrowth(snapshots, from, now, path)) || (await isReadBy(snapshots, now, commands, path))) continue;
    const mentions = await snapshots.search(now, posix.basename(path).replace(/\W/g, "."), MOST_MENTIONS);
    if (!pathsOf(mentions).some(isCode)) logs.push(change);
  }
  return logs.length < changes.length ? logs : [];
}

/** For `tiebreak: lines`. Blank lines, tests and prose do not count, and lines that were only joined are no fewer. */
async function isShorter({ state, snapshots }: Context): Promise<boolean> {
  const changes = await snapshots.changes(state.trees.incumbent, state.trees.now);
  const code = changes.filter(({ path }) => bearsOnTests(path) && !isTest(path));
  async function measureSize(entries: (Entry | undefined)[]): Promise<{ lines: number; marks: number }> {
    const contents = await snapshots.blobs(entries.flatMap((entry) => entry?.blob ?? []));
    const text = contents.map(({ bytes }) => bytes?.toString("latin1") ?? "").join("\n");
    return { lines: text.split("\n").filter((line) => line.trim()).length, marks: text.replace(/\s/g, "").length };
  }
  const before = await measureSize(code.map(({ before }) => before));
  const after = await measureSize(code.map(({ after }) => after));
  return after.lines < before.lines && after.marks < before.marks;
}
