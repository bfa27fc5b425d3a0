// `--commit`: each step that is proved becomes a commit on the current branch, and the user's hooks are an obligation.

import { UserError } from "../errors.ts";
import type { FolderContext } from "../folder/folder.ts";
import { listWithheld } from "../folder/ignored.ts";
import { observe, writingAs } from "../folder/observe.ts";
import { commitPaths, runPreCommit } from "../folder/repo/commit.ts";
import { madeOnUncommitted } from "../folder/repo/log.ts";
import type { Obligation } from "../ledger/events.ts";
import { milestoneIn } from "../ledger/milestones.ts";
import { currentAttempt, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { listCommitMessages } from "../report/commit.ts";
import { titleOf } from "../report/summary.ts";
import { changesAt, pathsOf } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { prompt } from "../text/prompts.ts";
import { decide } from "../verify/decide.ts";
import { type Findings, withExtra } from "../verify/findings.ts";
import type { Context } from "./context.ts";

const HOOKS = { id: "commit-hooks", kind: "commit-hooks" } as const;

/** Runs the pre-commit hook on the work, if commits are asked for. */
export async function runHooks(context: Context): Promise<Obligation | undefined> {
  const { state, folder, quiet, record, observer, control } = context;
  if (!state.started.request.commit) return undefined;
  const { signal } = control;
  const explainWait = (): void => observer.show({ tone: "info", title: "Waiting for the pre-commit hook to finish." });
  const ran = await runPreCommit(folder, await listRunsPaths(context), (command, options) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", explainWait);
    observer.enter("checking", "commit hooks");
    record({ type: "writing", by: "command" });
    return quiet.createRunner(folder)(command, options);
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
  const { state, folder, snapshots, quiet, record, control } = context;
  const subject = state.started.request.commit && chooseSubject(state, findings);
  if (!subject) return findings;
  // A kept attempt is decided already, and the next stop meets whatever changes now.
  const isProof = ["done", "prove"].includes(decide(state, findings).do);
  const paths = await listRunsPaths(context);
  const proved = state.trees.now;
  const changes = changesAt(paths, await snapshots.changes(state.trees.untouched, proved));
  const mixed = await madeOnUncommitted(folder.snapshots.location, changes, state.started.head?.commit ?? "HEAD");
  const messages = listCommitMessages(state, subject, mixed);

  const { refusal, changed = [] } = await writingAs(context, "command", async () => {
    const plan = { paths, proved, messages, run: quiet.createRunner(folder), signal: control.signal };
    const made = await commitPaths(folder, plan);
    if (made.commit) record({ type: "committed", attempt: currentAttempt(state), commit: made.commit, paths, mixed });
    return made;
  }).catch((error) => {
    throw error instanceof UserError ? new UserError(`The work is proved, and not committed. ${error.message}`) : error;
  });
  if (refusal) return { ...findings, ...withExtra(findings, wordRefusal("message", refusal)) };
  return isProof ? { ...findings, moved: [...new Set([...changed, ...state.paths.moved])] } : findings;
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
