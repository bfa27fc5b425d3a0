// Takes a run that is done up again, for what has happened to its pull request.

import { writeGoalFile } from "../../folder/home/goal-file.ts";
import { observe } from "../../folder/observe.ts";
import { readHead } from "../../folder/repo/log.ts";
import type { Judge } from "../../judge/judge.ts";
import { wordQuestion } from "../../judge/question.ts";
import { extractAdvice } from "../../judge/soundness.ts";
import { goalOf, outcomeOf } from "../../ledger/state.ts";
import type { Context } from "../../run/context.ts";
import { readSealedText } from "../../run/start.ts";
import { moveForGood } from "../../run/undo.ts";
import { userGit } from "../../snapshots/git.ts";
import { mergeTrees } from "../../snapshots/merge.ts";
import { filterChanges, pathsOf, type Tree } from "../../snapshots/snapshots.ts";
import { formatList, oneLine, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { askJudge } from "../../verify/judge/ask.ts";
import { gatherInput } from "../../verify/judge/input.ts";

export interface Feedback {
  /** For the worker and the judge. */
  text: string;
  /** For the user, and as the subject of the commit. */
  title: string;
  /** The keys of the comments or CI jobs that it answers, so that none goes to the worker twice. */
  keys: string[];
}

/** From here on the run is no longer proved, whenever a crash may come. */
export function reopenForFeedback({ state, folder, record }: Context, feedback?: Feedback): void {
  if (outcomeOf(state) === "done") {
    writeGoalFile(folder.cwd, readSealedText(folder.cwd, state, goalOf(state)));
    record({ type: "paused", reason: "Its pull request needs more work." });
  }
  if (!feedback) return;
  const { text, ...source } = feedback;
  record({ type: "added", by: "amend", text, files: [], source });
}

/** The judge says whether comments are for the worker, for the user, or for nobody. */
export async function sortComments(context: Context, judge: Judge, comments: string) {
  const task = prompt("pull-request#task-sort", { comments });
  const { verdict } = await askJudge(context, judge, {
    question: async (maxChars) => wordQuestion({ ...(await gatherInput(context, [], maxChars)), claim: "", task }),
  });
  const readers = { DONE: "nobody", BLOCKED: "user", CONTINUE: "worker", REDIRECT: "worker" } as const;
  return { reader: readers[verdict.state], why: oneLine(extractAdvice(verdict), 500) };
}

/**
 * Somebody has moved the branch from `known` to `tip`. The site goes on from their commit, with its unpushed work merged
 * in. Their changes enter the start too, so that they are neither held against the goal's scope nor judged as its work.
 */
export async function takeInCommits(context: Context, known: string, tip: string): Promise<void> {
  const { state, folder, snapshots, record } = context;
  const { tracker } = folder;
  reopenForFeedback(context);
  await observe(context, { reopened: true });
  const old = state.trees;
  const base = await tracker.snapshotOfRef(known);
  const theirs = await tracker.snapshotOfRef(tip);
  const merge = (goal: Tree) => mergeTrees(snapshots.location, { base, user: theirs, goal });
  const takeFrom = async (tree: Tree, source: Tree, paths: string[]): Promise<Tree> =>
    snapshots.overlay(tree, filterChanges(paths, await snapshots.changes(tree, source)));
  /** Where they have changed the goal's own lines, the older tree stays as it was. */
  async function carry(tree: Tree): Promise<Tree> {
    const merged = await merge(tree);
    return takeFrom(merged.tree, tree, merged.conflicts);
  }

  const { tree: now, conflicts } = await merge(old.now);
  const unpushed = pathsOf(await snapshots.changes(base, await tracker.snapshotOfRef("HEAD")));
  const untouched = await takeFrom(now, theirs, [...unpushed, ...conflicts]);
  const start = await carry(old.start);
  const trees = {
    now,
    untouched,
    start,
    reference: untouched,
    incumbent: untouched,
    baseline: await carry(old.baseline),
  };
  record({ type: "writing", by: "guard", paths: pathsOf(await snapshots.changes(old.now, now)), to: now });
  await moveForGood(context, old.now, now);
  await userGit(snapshots.location.root).bytes(["reset", "--quiet", tip]);
  const directive = paragraphs([
    prompt("pull-request#taken-in"),
    conflicts.length > 0 && prompt("pull-request#conflicts", { paths: formatList(conflicts) }),
  ]);
  const paths = pathsOf(await snapshots.changes(untouched, now));
  record({ type: "rebased", trees, paths, head: await readHead(folder.cwd), directive, keepsBudget: true });
}
