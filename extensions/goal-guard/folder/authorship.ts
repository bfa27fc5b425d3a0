// Whose change is it? This module alone decides. A change is the user's only if it cannot be the worker's. One that
// may be either's is `unknown`: it is judged and committed with the work, and is never undone without the user's word.

import { posix } from "node:path";
import type { PathPolicy } from "../goal/path-policy.ts";
import type { Author } from "../ledger/events.ts";
import { buildRunPolicy, createOutputTest, EXTERNAL, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { isDatabase, isExpectation, isLogOrReport, isSource, isToolCache } from "../project/file-kinds.ts";
import { listParentFolders } from "../snapshots/names.ts";
import type { Change } from "../snapshots/snapshots.ts";

interface Situation {
  state: RunState;
  /** This is the first look after a pause or a crash, so anybody may have written since the last. */
  isReopened: boolean;
  /** Who was writing. The paths are under every name that a snapshot may give them. */
  writing: RunState["writing"];
  /** Where `writing` is a move of ours: the paths that do not hold what it was to put there. */
  overwritten: Set<string>;
  /** The ignored files that snapshots hold because they are protected. */
  included: Set<string>;
  /** Whether the file was there before the worker began. */
  existed(change: Change): boolean;
  /** Whether the file lies in a git worktree inside the folder, which no commit or landing takes along. */
  isInWorktree(path: string): boolean;
  isText(path: string): boolean;
}

/** Returns the function that gives each change its author. A by-product is nobody's work, and is in no diff. */
export function attribute(situation: Situation): (change: Change) => Author | "byproduct" {
  const policy = buildRunPolicy(situation.state);
  const isOutput = createOutputTest(situation.state);
  return (change) => {
    const { path } = change;
    const author = findAuthor(path, situation);
    if (path === ANSWER_PATH) return author;
    return isOutput(path) || situation.isInWorktree(path) || isByproduct(change, author, policy, situation)
      ? "byproduct"
      : author;
  };
}

function findAuthor(path: string, situation: Situation): Author {
  const { state, writing, overwritten, isReopened } = situation;
  // Nobody but the worker writes the answer.
  if (path === ANSWER_PATH && (!writing || writing.by === "worker")) return "worker";
  if (!writing) return findUnseenAuthor(situation);
  if (writing.paths?.includes(path) && !overwritten.has(path)) return writing.by;
  // What a commit hook has written and not staged is like anything that a command writes.
  if (writing.by === "hook" && !isReopened) return "command";
  // A move of ours, or a tool that writes one named file, cannot have touched another.
  if (writing.paths || writing.by === "guard") return findUnseenAuthor(situation);
  if (!isReopened) return writing.by;
  return writing.by === "worker" && !state.started.isolated ? "unknown" : findUnseenAuthor(situation);
}

/** Chooses the author of a change that no `writing` event explains. */
function findUnseenAuthor({ state, isReopened }: Pick<Situation, "state" | "isReopened">): Author {
  const { started, sent, writing, worker, halt, hasJobs } = state;
  if (started.isolated) return "worker";
  // We see no tool call of an external worker's. It has the turn while we are away, and may go on after an escalation.
  if (isReopened && sent) return writing ? "unknown" : "worker";
  if (worker === EXTERNAL && (sent || halt)) return halt?.type === "paused" ? "user" : "unknown";
  return hasJobs ? "unknown" : "user";
}

function isByproduct(change: Change, author: Author, policy: PathPolicy, situation: Situation): boolean {
  const { writing, included, existed } = situation;
  const { paths, goal } = situation.state;
  const { path } = change;
  if (author === "hook") return false;
  const isKnown = paths.byproducts.has(path);
  // A protected glob may well cover what a build writes.
  if (included.has(path) && (isKnown || author === "command")) return true;
  if (author === "guard") return false;
  if (isToolCache(path)) return true;
  const isNamed = writing?.paths?.includes(path);
  const isPlainText = (): boolean => change.after !== undefined && situation.isText(path);
  if (!isNamed && !policy.protects(path) && isServicesData(situation.state, path, isPlainText)) return true;
  const isLog = isLogOrReport(path) && !policy.protects(path);
  if (author === "worker") {
    // A server writes its log during the worker's commands too, and between them.
    if (isLog && !isNamed && (isKnown || !writing || !(existed(change) || policy.inScope(path)))) return true;
    // The worker runs the same checks, and is not to blame for the same by-products.
    return isKnown && (!change.after || !(policy.inScope(path) || policy.protects(path)));
  }
  if (isLog) return true;
  const mayBeReport = !isSource(path) && !isExpectation(path) && !policy.protects(path);
  if (author !== "command") return isKnown && mayBeReport && !paths.worked.has(path);
  // A report with any other name is known by the dry run, or by being rewritten twice running. A formatter that tidies
  // the worker's edit does so only once.
  const isRewritten = paths.writtenByCommand.has(path);
  const isDryRuns = !goal && !paths.worked.has(path);
  if (existed(change)) return mayBeReport && (isRewritten || isDryRuns || paths.untouchedByproducts.has(path));
  if (isKnown || change.before) return isKnown || isRewritten;
  return !((policy.protects(path) || mayBeJobsWork(path, situation)) && policy.inScope(path));
}

/**
 * What the services made as they started, and what comes later to a folder of theirs, unless a person may have written
 * it.
 */
export function isServicesData({ goal, paths }: RunState, path: string, isText: () => boolean): boolean {
  if (paths.worked.has(path) || isSource(path)) return false;
  if (paths.served.has(path) || (goal?.services && isDatabase(path) && paths.byproducts.has(path))) return true;
  const isInFolder = paths.served.size > 0 && listParentFolders(path).some((each) => paths.served.has(`${each}/`));
  return isInFolder && !(posix.extname(path) && isText());
}

/** For a file that appeared while a command of ours ran. Once commands are known to write new data, it is theirs. */
function mayBeJobsWork(path: string, { state, isText }: Situation): boolean {
  if (!state.hasJobs && state.worker !== EXTERNAL) return false;
  return (
    isSource(path) ||
    (state.goal !== undefined && state.paths.writtenByCommand.size === 0 && !isDatabase(path) && isText(path))
  );
}

/**
 * For what no snapshot holds: whether a change since the last look may be the doing of the worker, or of a command of
 * ours.
 */
export function mayBeTheRunsChange(state: RunState, isReopened: boolean): boolean {
  const { writing } = state;
  return (writing !== undefined && writing.by !== "guard") || findUnseenAuthor({ state, isReopened }) !== "user";
}

/** The file system's clock can trail ours. */
export const CLOCK_SLACK_MS = 10;

/** For an ignored file, which no snapshot tells of: whether the worker could write at the time that it changed. */
export function createWorkerTimeTest({ workerSpans }: RunState): (changedAt: number) => boolean {
  const spans = workerSpans.map(({ from, to }) => ({
    from: Date.parse(from) - CLOCK_SLACK_MS,
    to: to ? Date.parse(to) + 1 : Infinity,
  }));
  return (changedAt) => spans.some(({ from, to }) => from <= changedAt && changedAt <= to);
}
