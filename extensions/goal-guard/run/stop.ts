// One stop of the worker: snapshot, verify, snapshot, and once more if the two differ. Around the verifier, this is
// where an attempt is kept or rolled back, a milestone is proved, and what is proved is committed.

import { hasMoved } from "../evidence/commits.ts";
import { buildPack } from "../evidence/pack/pack.ts";
import { searchDotenv } from "../folder/dotenv.ts";
import { haltIfDeleted, readEscalation, warnIfGoalEdited } from "../folder/home/goal-file.ts";
import { observe } from "../folder/observe.ts";
import { findObjective } from "../goal/goal.ts";
import { breaches } from "../goal/path-policy.ts";
import { findMaxLines } from "../goal/templates.ts";
import type { Judge } from "../judge/judge.ts";
import { findOpenMilestone } from "../ledger/milestones.ts";
import { isApproved, listObligations } from "../ledger/obligations.ts";
import { buildRunPolicy, currentAttempt, goalOf } from "../ledger/state.ts";
import { fingerprintMachine } from "../metric/sample.ts";
import { findJobs } from "../process/jobs.ts";
import { milestoneName } from "../report/criteria.ts";
import { pathsOf } from "../snapshots/snapshots.ts";
import { formatList, oneLine } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { areChecksStale, decide, findReachedLimit, findRevokedAttempt, passesProbes } from "../verify/decide.ts";
import { type Conclusion, type Findings, identifyWork, newFindings, withExtra } from "../verify/findings.ts";
import { warnIfLarge } from "../verify/judge/input.ts";
import { isSettled, verify, withoutResults } from "../verify/verify.ts";
import { revokeAttempts, settleAttempt } from "./attempt.ts";
import { commitProved, runHooks } from "./commit.ts";
import type { Context } from "./context.ts";
import { finishDryRun } from "./dry-run.ts";
import { findGrownNotes, findMoves } from "./progress.ts";
import { putBackProtected, savePossibleUserEdits } from "./undo.ts";

export interface Verified {
  conclusion: Exclude<Conclusion, { do: "again" | "prove" }>;
  findings: Findings;
}

interface StopOptions extends Pick<Findings, "mode" | "reproductions"> {
  /** The worker's last words. */
  said?: string;
  onPutBack?(paths: string[]): void;
}

/** How often the checks are run again for changes of the user's, before we ask them to stop writing. */
const MOST_RECHECKS = 5;

/** A stop proves one milestone at most, and the last is followed by the whole. /goal check goes on through them all. */
export async function settleStop(context: Context, judges: Judge[], options: StopOptions): Promise<Verified> {
  const { state, record, observer } = context;
  const { mode, said = "", reproductions } = options;
  observer.enter("checking");
  // The worker may have made a .env file, whose values a check is about to print.
  await Promise.all([observe(context), searchDotenv(context.snapshots.location)]);
  warnIfGoalEdited(context);
  let endedJobs: string[] = [];
  let voids = 0;
  for (;;) {
    const given = { ...newFindings(mode, judges.length), said, voids, reproductions };
    let findings = await verifyWork(context, judges, await openStop(context, given, options.onPutBack));
    const isLastWord = decide(state, findings).do === "done" || (findings.moved.length > 0 && voids > 0);
    // A job that outlived the proof could change what was proved, and one that never stops writing would void it.
    const ended = isLastWord && mode !== "once" && state.hasJobs ? (await findJobs(state.id, true)).ended : [];
    if (ended.length) {
      endedJobs = [...endedJobs, ...ended];
      voids = -1;
      findings = await recheck(context, { ...findings, voids: 0 });
    }
    if (mode !== "once") findings = await commitProved(context, findings);
    findings = { ...findings, endedJobs };
    const attempt = currentAttempt(state);
    const obligations = listObligations(state, findings);
    record({ type: "verified", attempt, tree: state.trees.now, obligations, build: findings.build });

    const conclusion = decide(state, findings);
    if (conclusion.do === "again") {
      record({ type: "voided", attempt, paths: findings.moved });
      const title = `Verifying again, because files changed meanwhile: ${formatList(findings.moved)}`;
      observer.show({ tone: "info", title });
      voids++;
    } else if (conclusion.do === "prove") {
      const proved = proveMilestone(context);
      if (mode === "once" || !findOpenMilestone(state)) return settleStop(context, judges, options);
      const next = findReachedLimit(state) ? ({ do: "escalate", cause: "limit" } as const) : ({ do: "send" } as const);
      return { conclusion: next, findings: { ...findings, proved } };
    } else return { conclusion, findings };
  }
}

/** The commit hooks come first, so that what they rewrite is part of the tree that is verified. */
async function openStop(context: Context, given: Findings, onPutBack: StopOptions["onPutBack"]): Promise<Findings> {
  const hooks = given.mode === "stop" ? await runHooks(context) : undefined;
  const findings = await examinePaths(context, { ...given, ...(hooks && withExtra(given, hooks)) }, onPutBack);
  haltIfDeleted(context);
  context.control.signal.throwIfAborted();
  return findings;
}

/** With an objective, the stop is an attempt, and what is verified is the tree that keeping or rolling back leaves. */
async function verifyWork(context: Context, judges: Judge[], opened: Findings): Promise<Findings> {
  const { state } = context;
  const isAttempt = findObjective(state.goal) !== undefined && opened.mode !== "once" && !isSettled(opened);
  const verified = await verify(context, isAttempt ? await settleAttempt(context, opened) : opened, judges);
  const mayBeStale = isApproved(state, verified) && ((await finishDryRun(context)) || areChecksStale(state, verified));
  const findings = mayBeStale ? await recheck(context, verified) : verified;
  haltIfDeleted(context);
  const isRevoked = !isSettled(findings) && findRevokedAttempt(state, findings) !== undefined;
  return isRevoked ? { ...findings, ...(await revokeAttempts(context, findings)) } : findings;
}

/** Judging takes minutes, in which the user may have changed what a command reads. The verdict on the work stands. */
async function recheck(context: Context, verified: Findings): Promise<Findings> {
  const { state } = context;
  let findings = verified;
  for (let count = 0; ; count++) {
    await observe(context);
    findings = { ...findings, moved: [...state.paths.moved] };
    if (findings.moved.length || !areChecksStale(state, findings) || !passesProbes(state, findings)) return findings;
    if (count === MOST_RECHECKS) return { ...findings, moved: [...state.paths.user], voids: count };
    findings = await verify(context, withoutResults(findings));
  }
}

/** The next milestone's change starts here. Returns the number of the one that is proved. */
function proveMilestone({ state, record, observer }: Context): number | undefined {
  const milestone = findOpenMilestone(state);
  if (!milestone) return undefined;
  const trees = { ...state.trees, milestone: state.trees.now };
  record({ type: "proved", attempt: currentAttempt(state), milestone: milestone.number, trees });
  observer.show({ tone: "good", title: `Proved: ${milestoneName(milestone)}` });
  return milestone.number;
}

const SMALL_PACK_CHARS = 2000;

/** Records the stop, and holds it against scope, protect and the bound on its size. */
async function examinePaths(context: Context, stop: Findings, onPutBack: StopOptions["onPutBack"]): Promise<Findings> {
  const { said, mode } = stop;
  const { state, folder, snapshots, record } = context;
  const { trees } = state;
  const [changes, unkept, { identity }, moves, notes] = await Promise.all([
    snapshots.changes(trees.reference, trees.now),
    snapshots.changes(trees.incumbent, trees.now),
    identifyWork(context),
    findMoves(context),
    findGrownNotes(context),
  ]);
  const last = state.attempts.at(-1);
  const isOpen = last && !last.decided && last.directive === undefined;
  const attempt = currentAttempt(state) + (isOpen ? 0 : 1);
  const hypothesis =
    (readLabelled(said, "hypothesis") ?? oneLine(mask(said.trim().split("\n", 1)[0] ?? ""), 200)) ||
    (isOpen ? last.hypothesis : "");
  const subject = readLabelled(said, "commit") ?? (isOpen ? last.subject : undefined);
  record({
    type: "stopped",
    attempt,
    trees,
    paths: pathsOf(unkept),
    hypothesis,
    subject,
    fingerprint: fingerprintMachine(),
  });

  const policy = buildRunPolicy(state);
  const breaching = changes.filter((change) => breaches(policy, change));
  const isAllowed = (path: string): boolean => policy.inScope(path) || state.paths.hooked.has(path);
  const outOfScope = pathsOf(changes.filter((change) => !isAllowed(change.path) && !breaches(policy, change)));

  const breached = pathsOf(breaching);
  const disputed = [...breached, ...outOfScope].filter((path) => state.paths.contested.has(path));
  if (mode !== "once" && disputed.length === 0) {
    await putBackProtected(context, breaching);
    if (breached.length) onPutBack?.(breached);
    await savePossibleUserEdits(context, outOfScope, "That is out of scope, so the worker will be told to undo it.");
  }
  const escalation = mode === "once" ? undefined : readEscalation(folder.cwd);
  const oversize = await findOversize(context);
  const isEmpty = state.trees.start === state.trees.now && !(moves && hasMoved(moves));
  const found = { identity, notes, moves, isEmpty };
  return { ...stop, ...found, breached, outOfScope, disputed, escalation, oversize };
}

async function findOversize(context: Context): Promise<Findings["oversize"]> {
  const { snapshots, state, settings } = context;
  const most = findMaxLines(goalOf(state));
  if (most === undefined || settings.disabled.has("size")) return undefined;
  const { lines } = await buildPack(snapshots, state.trees.start, state.trees.now, SMALL_PACK_CHARS);
  warnIfLarge(context, lines);
  return lines > most ? { lines, most } : undefined;
}

/** The rest of the line in the worker's last words that opens with this label. */
function readLabelled(said: string, label: "hypothesis" | "commit"): string | undefined {
  const pattern = { hypothesis: /^\W*hypothesis[^\w#]+(.+)$/im, commit: /^\W*commit[*_`]*:[*_`\s]*(.+?)`?$/im }[label];
  const line = pattern.exec(said)?.[1];
  return line && oneLine(mask(line), 200);
}
