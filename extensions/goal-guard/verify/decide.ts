// What comes of a stop, from a run's state and the findings. Pure. DONE has a single way out, past every test above it.

import { findObjective } from "../goal/goal.ts";
import { findSpentMeter, type Meter, readMeters } from "../ledger/limits.ts";
import { findOpenMilestone, isInForce } from "../ledger/milestones.ts";
import { isDischarged, isHiddenDue, listObligations } from "../ledger/obligations.ts";
import { goalOf, isKept, isNews, lookUpAttempt, type RunState } from "../ledger/state.ts";
import { reserveMs } from "../metric/stats/baseline.ts";
import { PLATEAU, rulesOf } from "../metric/stats/rule.ts";
import { digestResult, listRed, passed } from "../process/check.ts";
import { texts } from "../text/format.ts";
import type { Cause, Conclusion, Findings } from "./findings.ts";

export const STALL = 3;
const STUCK = 3;

export function decide(state: RunState, findings: Findings): Conclusion {
  if (findings.escalation !== undefined) return escalate("worker");
  if (findings.disputed.length) return escalate("disputed");
  if (findings.moved.length) return findings.voids >= 1 ? escalate("void") : { do: "again" };

  if (findings.isOurFault) return escalate("unrun");

  const ruling = findings.rulings.at(-1);
  const isReady = isReadyForJudge(state, findings);
  // An unsound verdict on a check that is stuck was only meant to steer, and is dropped.
  if (ruling?.complaints.length && isReady) return escalate("unsound");
  if (ruling?.verdict.state === "BLOCKED" && !ruling.complaints.length) return escalate("judge");

  if (isProved(state, findings)) {
    if (findOpenMilestone(state)) return { do: "prove" };
    return findings.isEmpty && !isMeasurable(state) ? escalate("unshown") : { do: "done" };
  }

  if (findReachedLimit(state) || findings.mode === "cut") return escalate("limit");
  if (state.metrics.sinceKeep >= PLATEAU && !findings.metrics?.hold) return escalate("plateau");
  return isStalled(state, findings) ? escalate("stall") : { do: "send" };
}

/** Whether every obligation is discharged, on the tree that is there now. */
function isProved(state: RunState, findings: Findings): boolean {
  return isCurrent(state, findings) && listObligations(state, findings).every(isDischarged);
}

/** Whether there is no judge, and every other obligation is discharged. That is never DONE. */
export function passesWithoutJudge(state: RunState, findings: Findings): boolean {
  const others = listObligations(state, findings).filter(({ kind }) => kind !== "verdict");
  return findings.judges === 0 && isCurrent(state, findings) && others.every(isDischarged);
}

function isCurrent(state: RunState, findings: Findings): boolean {
  return isReadyForJudge(state, findings) && findings.tested === true && !areChecksStale(state, findings);
}

/** Whether code has no objection left to the tree. */
function isReadyForJudge(state: RunState, findings: Findings): boolean {
  const { hidden } = findings;
  return passesProbes(state, findings) && (!isHiddenDue(state) || (hidden !== undefined && passed(hidden)));
}

/** The judge is also asked to steer, where a check is stuck or the hidden check fails. */
export function isJudgeDue(state: RunState, findings: Findings): boolean {
  return passesProbes(state, findings) || (isWithinBounds(findings) && findStuckCheck(state, findings) !== undefined);
}

export function passesProbes(state: RunState, findings: Findings): boolean {
  return passesChecks(state, findings) && findings.probes?.every(passed) === true;
}

/** Whether the tree's paths, checks and metrics are all as the goal wants them. */
export function passesChecks(state: RunState, findings: Findings): boolean {
  const { checks, revoked } = findings;
  if (!checks || revoked || !isWithinBounds(findings) || listRed(checks).length || !metricsHold(state, findings))
    return false;
  if (!(findings.extra ?? []).every(isDischarged)) return false;
  return goalOf(state).checks.every(({ id }) => !isInForce(state, id) || checks.some((result) => result.id === id));
}

/** Whether the user has changed files since the checks ran. */
export function areChecksStale({ userChanges }: RunState, { checkedAfter = userChanges }: Findings): boolean {
  return checkedAfter !== userChanges;
}

export const hasTrespassed = ({ breached, outOfScope }: Findings): boolean => breached.length + outOfScope.length > 0;
export const isWithinBounds = (findings: Findings): boolean => !hasTrespassed(findings) && !findings.oversize;

export function metricsHold(state: RunState, { metrics }: Findings): boolean {
  const due = goalOf(state).metrics.filter(({ id }) => isInForce(state, id));
  if (due.length === 0 || metrics?.hold) return true;
  return (
    metrics !== undefined && findOpenMilestone(state) !== undefined && due.every(({ id }) => state.metrics.met[id])
  );
}

/** Whether a check or probe that is red has now been so for three stops running, or six, or nine. */
export function isStuck(state: RunState, { mode }: Findings, id: string): boolean {
  return mode === "stop" && ((state.redStreaks.get(id) ?? 0) + 1) % STUCK === 0;
}

export function findStuckCheck(state: RunState, findings: Findings): string | undefined {
  return listRed(findings.checks).find(({ id }) => isStuck(state, findings, id))?.id;
}

/** The kept attempt that the judge has just revoked, if any. */
export function findRevokedAttempt(state: RunState, findings: Findings): number | undefined {
  const { verdict, complaints } = findings.rulings.at(-1) ?? {};
  const revokes = findings.attempt && verdict?.state === "REDIRECT" && !complaints?.length && verdict.revoke_from;
  const attempt = revokes && passesChecks(state, findings) ? lookUpAttempt(state, revokes) : undefined;
  return attempt && isKept(attempt) ? attempt.id : undefined;
}

/** Whether the worker will not be sent back after this stop, whatever is found. */
export function isLastStop(state: RunState, findings: Findings): boolean {
  return findings.mode !== "stop" || findReachedLimit(state) !== undefined || isStalled(state, findings);
}

/** The limit that the iteration under way uses up, if any. */
export function findReachedLimit(state: RunState): Meter | undefined {
  return findSpentMeter(state, { iterations: 1, time: reservedTime(state), ...reservedForJudge(state) });
}

/** The limit that is spent at this moment on the run's clock, if any. */
export function findSpentLimit(state: RunState, time: number): Meter | undefined {
  return findSpentMeter(state, { time: reservedTime(state), ...reservedForJudge(state) }, time);
}

/** A goal with no target is judged only once a limit has ended its search, so a tenth is held back for that. */
function reservedForJudge(state: RunState): { cost?: number; tokens?: number } {
  const objective = findObjective(state.goal);
  if (!objective || objective.target !== undefined) return {};
  const { cost, tokens } = readMeters(state);
  return { cost: (cost.limit ?? 0) / 10, tokens: (tokens.limit ?? 0) / 10 };
}

/** Time held back for the final comparison with the baseline: at most a quarter of the whole. */
function reservedTime(state: RunState): number {
  const { goal, metrics } = state;
  if (!goal || !metrics.baselined || metrics.outdated) return 0;
  const { baseline, frozen } = metrics.baselined;
  return Math.min(reserveMs(baseline, rulesOf(goal.metrics, frozen)), (readMeters(state).time.limit ?? 0) / 4);
}

/** What tells this stop from earlier ones. A commit does, and so does a check whose result has moved; a diary does not. */
export function markProgress(findings: Findings): Parameters<typeof isNews>[1] {
  const { identity, moves, checks = [], proved } = findings;
  const diaries = findDiaries(findings);
  const commits = moves?.commits.filter(({ paths }) => !paths.every((path) => diaries.includes(path))) ?? [];
  const marks = texts([
    moves && moves.from.branch !== moves.to.branch && `branch ${moves.to.branch}`,
    ...commits.map(({ id, refs }) => `commit ${id} ${refs.replace(/HEAD -> [^,]*(, )?/, "")}`),
    ...checks.map(digestResult),
    proved && `milestone ${proved}`,
  ]);
  return { identity, diary: diaries.length > 0, marks };
}

/** Growing notes are work, unless they repeat themselves, the judge rejects them, or a red check is about other things. */
function findDiaries({ notes, checks, rulings }: Findings): string[] {
  if (!notes) return [];
  const red = listRed(checks);
  const isNamed = notes.areChecked || red.some(({ output }) => notes.paths.some((path) => output.includes(path)));
  const isRejected = rulings.at(-1)?.verdict.state === "REDIRECT";
  return notes.repeat || isRejected || (red.length > 0 && !isNamed) ? notes.paths : [];
}

function isStalled(state: RunState, findings: Findings): boolean {
  return !isNews(state, markProgress(findings)) && state.stale + 1 >= STALL;
}

/** With nothing changed, a judge's reading alone does not show that a goal is met. */
function isMeasurable(state: RunState): boolean {
  const { checks, metrics } = goalOf(state);
  return checks.length + metrics.length > 0 || state.started.hidden !== undefined;
}

const escalate = (cause: Cause): Conclusion => ({ do: "escalate", cause });
