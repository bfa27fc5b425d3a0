// `--commit`: each step that is proved becomes a commit on the current branch, and the user's hooks are an obligation.

import { join } from "node:path";
import { UserError } from "../errors.ts";
import { statOf } from "../files.ts";
import { mayBeWorkers } from "../folder/authorship.ts";
import type { FolderContext } from "../folder/folder.ts";
import { listWithheld } from "../folder/ignored.ts";
import { observe, writingAs } from "../folder/observe.ts";
import { commitPaths, inSubmodules, runPreCommit } from "../folder/repo/commit.ts";
import { holdsAll, madeOnUncommitted, readHead } from "../folder/repo/log.ts";
import { findNewSecrets } from "../folder/repo/secrets.ts";
import type { EventOf, Obligation } from "../ledger/events.ts";
import { milestoneIn } from "../ledger/milestones.ts";
import { currentAttempt, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH, repoAround } from "../paths.ts";
import { listCommitMessages, nameBranch } from "../report/commit.ts";
import { titleOf } from "../report/summary.ts";
import { publishBranch } from "../sites/branch.ts";
import { createHookRunner } from "../sites/services/in-folder.ts";
import { mergeTrees } from "../snapshots/merge.ts";
import { EMPTY_TREE } from "../snapshots/objects.ts";
import { type Change, changesAt, pathsOf, type Tree } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { some } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { decide } from "../verify/decide.ts";
import { type Findings, withExtra } from "../verify/findings.ts";
import type { Context } from "./context.ts";

const HOOKS = { id: "commit-hooks", kind: "commit-hooks" } as const;

/** Runs the pre-commit hook on the work, if commits are asked for. */
export async function runHooks(context: Context): Promise<Obligation | undefined> {
  const { state, folder, record, observer, control } = context;
  if (!state.started.request.commit) return undefined;
  const { signal } = control;
  const explainWait = (): void => observer.show({ tone: "info", title: "Waiting for the pre-commit hook to finish." });
  const ran = await runPreCommit(folder, await listRunsPaths(context), (command, options) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", explainWait);
    observer.enter("checking", "commit hooks");
    record({ type: "writing", by: "command" });
    return createHookRunner(context, folder)(command, options);
  }).finally(() => signal.removeEventListener("abort", explainWait));
  if (!ran) return { ...HOOKS, state: "passed", why: "No pre-commit hook had anything to look at." };
  record({ type: "writing", by: "hook", paths: [...new Set(ran.staged)] });
  await observe(context);
  if (ran.refusal) return wordRefusal("hook", ran.refusal);
  return { ...HOOKS, state: "passed", why: "The pre-commit hook passes." };
}

function wordRefusal(what: "hook" | "message", output: string): Obligation {
  return { ...HOOKS, state: "failed", why: prompt(`worker#${what}-refused`, { output: asData(output) }) };
}

/** Commits what these findings prove, if anything. A refused message, or a file that changes meanwhile, takes the proof back. */
export async function commitProved(context: Context, findings: Findings): Promise<Findings> {
  const { state, folder, record, control } = context;
  const subject = state.started.request.commit && chooseSubject(state, findings);
  if (!subject) return findings;
  // A kept attempt is decided already, and the next stop meets whatever changes now.
  const isProof = ["done", "prove"].includes(decide(state, findings).do);
  const own = await listRunsPaths(context);
  const secrets = await findNewSecrets(folder.snapshots.location, own);
  const paths = own.filter((path) => !secrets.includes(path));
  if (secrets.length) context.observer.warnOnce("secrets", `Not committed, for the secrets in it: ${some(secrets)}`);
  const proved = state.trees.now;
  const branch = await findOtherBranch(context);
  const { versions, mixed, users } = await separateWork(context, paths, proved);
  const messages = listCommitMessages(state, subject, mixed);

  const { refusal, changed = [] } = await writingAs(context, "command", async () => {
    const plan = { paths, versions, proved, messages, run: createHookRunner(context, folder), signal: control.signal };
    const made = await commitPaths(folder, plan);
    const { commit } = made;
    if (commit) record({ type: "committed", attempt: currentAttempt(state), commit, paths, mixed, users, branch });
    return made;
  }).catch((error) => {
    throw error instanceof UserError ? new UserError(`The work is proved, and not committed. ${error.message}`) : error;
  });
  await publishBranch(folder.snapshots.location.root);
  if (refusal) return { ...findings, ...withExtra(findings, wordRefusal("message", refusal)) };
  return isProof ? { ...findings, moved: [...new Set([...changed, ...state.paths.moved])] } : findings;
}

/** The present branch, if the run began on another. Unless the worker has switched to it, the user is asked once. */
async function findOtherBranch({ state, folder, control, record }: Context): Promise<string | undefined> {
  const { head, isolated } = state.started;
  const branch = isolated ? undefined : (await readHead(folder.cwd))?.branch;
  if (!head || branch === undefined || branch === head.branch) return undefined;
  const switchedAt = statOf(join(repoAround(folder.cwd)?.gitDir ?? "", "HEAD"))?.ctimeMs ?? 0;
  if (state.branches.includes(branch) || mayBeWorkers(state)(switchedAt)) return branch;
  record({ type: "switched", branch });
  const reason =
    `The work is proved, and not committed: the run began on ${nameBranch(head.branch)}, and the folder is now on ` +
    `${nameBranch(branch)}. /goal resume commits there, unless you switch back first.`;
  throw control.halt({ outcome: "paused", reason });
}

interface Separated extends Pick<EventOf<"committed">, "users"> {
  /** The files that are committed otherwise than they are on disk. */
  versions: Change[];
  /** The files that are committed whole, with changes of the user's. */
  mixed: string[];
}

/**
 * An isolated run starts from the user's uncommitted edits, which do not belong on its branch. So its change to such a
 * file is made to the committed version instead, where git can merge that. `now` is the tree to commit.
 */
export async function separateWork(context: FolderContext, paths: string[], now: Tree): Promise<Separated> {
  const { state, folder, snapshots } = context;
  const { location } = snapshots;
  const { untouched } = state.trees;
  const start = state.started.head?.commit ?? "HEAD";
  if (!state.started.isolated) {
    const changes = changesAt(paths, await snapshots.changes(untouched, now));
    return { versions: [], mixed: await madeOnUncommitted(location, changes, start) };
  }
  const began = changesAt(paths, await snapshots.changes(EMPTY_TREE, untouched));
  if (began.length === 0 || (await holdsAll(location, start, began))) return { versions: [], mixed: [] };

  const committed = await folder.tracker.snapshotOfRef(start);
  const withoutUsers = changesAt(pathsOf(began), await snapshots.changes(untouched, committed));
  const user = await snapshots.overlay(untouched, withoutUsers);
  const { tree, conflicts } = await mergeTrees(location, { base: untouched, user, goal: now });
  const versions = changesAt(paths, await snapshots.changes(now, tree)).filter(({ path }) => !conflicts.includes(path));
  const apart = await inSubmodules(location, conflicts);
  const mixed = conflicts.filter((path) => !apart.includes(path));
  if (mixed.length === 0) return { versions, mixed };
  const from = await snapshots.overlay(untouched, changesAt(mixed, withoutUsers));
  return { versions, mixed, users: { from, to: untouched } };
}

/** What a commit of this stop would be called, if the stop has proved anything. */
function chooseSubject(state: RunState, findings: Findings): string | undefined {
  const { revoked, attempt, moved } = findings;
  const conclusion = decide(state, findings);
  if (conclusion.do === "done") return titleOf(state);
  if (conclusion.do === "prove") return milestoneIn(state)?.title;
  if (moved.length) return undefined;
  if (revoked) return `Take back attempt ${revoked.from} and those after it`;
  return attempt?.kept ? state.attempts.at(-1)?.hypothesis || `Keep attempt ${currentAttempt(state)}` : undefined;
}

/** What a commit of the run takes. That includes the paths of its earlier commits, which a rollback may have taken back. */
export async function listRunsPaths(
  { state, folder, snapshots }: FolderContext,
  { untouched, now } = state.trees,
): Promise<string[]> {
  const changed = [...pathsOf(await snapshots.changes(untouched, now)), ...state.paths.hooked];
  const ignored = [...folder.tracker.included(), ...(await folder.tracker.ignoredAtStart(changed))];
  const left = new Set([ANSWER_PATH, ...ignored, ...listWithheld(folder.snapshots.location)]);
  const all = new Set([...changed, ...state.paths.renamed, ...state.commits.flatMap(({ paths }) => paths)]);
  return [...all].filter((path) => !left.has(path));
}
