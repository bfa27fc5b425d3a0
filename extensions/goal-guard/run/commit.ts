// `--commit`: each step that is proved becomes a commit on the current branch, and the user's hooks are an obligation.

import { join } from "node:path";
import { UserError } from "../errors.ts";
import { tryLstat } from "../files.ts";
import { createWorkerTimeTest } from "../folder/authorship.ts";
import type { FolderContext } from "../folder/folder.ts";
import { listWithheld } from "../folder/ignored.ts";
import { observe, writingAs } from "../folder/observe.ts";
import { type Committed, commitPaths, runPreCommit } from "../folder/repo/commit.ts";
import { findMadeOnUncommitted, readHead } from "../folder/repo/log.ts";
import { findNewSecrets } from "../folder/repo/secrets.ts";
import type { EventOf, Obligation } from "../ledger/events.ts";
import { findOpenMilestone } from "../ledger/milestones.ts";
import { currentAttempt, getHaltedTrees, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH, findRepoAround } from "../paths.ts";
import { listCommitMessages, nameBranch } from "../report/commit.ts";
import { chooseTitle } from "../report/summary.ts";
import { publishBranch, startAgainFrom } from "../sites/branch.ts";
import { createHookRunner } from "../sites/services/in-folder.ts";
import { type Change, filterChanges, pathsOf } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { formatList } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { decide } from "../verify/decide.ts";
import { type Findings, withExtra } from "../verify/findings.ts";
import { prepareBranch, tryOnBase } from "./branch.ts";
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

/**
 * Commits what these findings prove, if anything. A refused message, or a file that changes meanwhile, takes the proof
 * back.
 */
export async function commitProved(context: Context, findings: Findings): Promise<Findings> {
  const { state, folder } = context;
  const subject = state.started.request.commit && chooseSubject(state, findings);
  if (!subject) return findings;
  const conclusion = decide(state, findings).do;
  const paths = await listCommittable(context);
  const work = state.started.isolated
    ? await prepareBranch(context, paths, conclusion === "done")
    : { paths, branch: await findOtherBranch(context), mixed: await findMixed(context, paths) };
  const { refusal, changed = [] } = await commitWork(context, subject, work);
  await publishBranch(folder.snapshots.location.root, { isProved: !refusal && changed.length === 0 });
  if (refusal) return { ...findings, ...withExtra(findings, wordRefusal("message", refusal)) };
  // A kept attempt is decided already, and the next stop meets whatever changes now.
  const isProof = conclusion === "done" || conclusion === "prove";
  return isProof ? { ...findings, moved: [...new Set([...changed, ...state.paths.moved])] } : findings;
}

/** Makes the branch of an isolated run that is done anew, as one commit on `base`, if its work passes there. */
export async function moveBranch(context: Context, base: string): Promise<void> {
  const { state, folder, snapshots, record } = context;
  const head = (await readHead(folder.cwd))?.commit;
  const isAsProved = state.trees.now === getHaltedTrees(state).now;
  const work = isAsProved && (await tryOnBase(context, await listCommittable(context), base));
  if (!work || !head) return;
  await startAgainFrom(folder.cwd, base);
  const { commit } = await commitWork(context, chooseTitle(state), work).catch((): Committed => ({}));
  if (!commit) return startAgainFrom(folder.cwd, head);
  record({ type: "branched", base, restsOn: [] });
  await publishBranch(snapshots.location.root, { isProved: true });
}

async function listCommittable(context: Context): Promise<string[]> {
  const own = await listRunsPaths(context);
  const secrets = await findNewSecrets(context.snapshots.location, own);
  if (secrets.length)
    context.observer.warnOnce("secrets", `Not committed, for the secrets in it: ${formatList(secrets)}`);
  return own.filter((path) => !secrets.includes(path));
}

type Work = Pick<EventOf<"committed">, "paths" | "mixed" | "branch"> & { versions?: Change[] };

function commitWork(
  context: Context,
  subject: string,
  { paths, versions, mixed = [], branch }: Work,
): Promise<Committed> {
  const { state, folder, record, control } = context;
  const proved = state.trees.now;
  const messages = listCommitMessages(state, subject, mixed);
  return writingAs(context, "command", async () => {
    const plan = { paths, versions, proved, messages, run: createHookRunner(context, folder), signal: control.signal };
    const made = await commitPaths(folder, plan);
    const { commit } = made;
    if (commit) record({ type: "committed", attempt: currentAttempt(state), commit, paths, mixed, branch });
    return made;
  }).catch((error) => {
    throw error instanceof UserError ? new UserError(`The work is proved, and not committed. ${error.message}`) : error;
  });
}

/** The present branch, if the run began on another. Unless the worker has switched to it, the user is asked once. */
async function findOtherBranch({ state, folder, control, record }: Context): Promise<string | undefined> {
  const { head } = state.started;
  const branch = (await readHead(folder.cwd))?.branch;
  if (!head || branch === undefined || branch === head.branch) return undefined;
  const switchedAt = tryLstat(join(findRepoAround(folder.cwd)?.gitDir ?? "", "HEAD"))?.ctimeMs ?? 0;
  if (state.branches.includes(branch) || createWorkerTimeTest(state)(switchedAt)) return branch;
  record({ type: "switched", branch });
  const reason =
    `The work is proved, and not committed: the run began on ${nameBranch(head.branch)}, and the folder is now on ` +
    `${nameBranch(branch)}. /goal resume commits there, unless you switch back first.`;
  throw control.halt({ outcome: "paused", reason });
}

/** In the user's folder a file is committed whole. These also hold changes of theirs. */
async function findMixed({ state, snapshots }: Context, paths: string[]): Promise<string[]> {
  const { untouched, now } = state.trees;
  const changes = filterChanges(paths, await snapshots.changes(untouched, now));
  return findMadeOnUncommitted(snapshots.location, changes, state.started.head?.commit ?? "HEAD");
}

/** What a commit of this stop would be called, if the stop has proved anything. */
function chooseSubject(state: RunState, findings: Findings): string | undefined {
  const { revoked, attempt, moved } = findings;
  const conclusion = decide(state, findings);
  if (conclusion.do === "done") return state.additions.at(-1)?.source?.title ?? chooseTitle(state);
  if (conclusion.do === "prove") return findOpenMilestone(state)?.title;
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
