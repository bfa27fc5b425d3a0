// The driver: send the worker, verify its stop, and carry out the conclusion, until the run ends.

import { messageOf, orNothing } from "../errors.ts";
import { warnIfGoalEdited } from "../folder/home/goal-file.ts";
import { openManifest, startKeeping } from "../folder/kept/keep.ts";
import { concede, observe } from "../folder/observe.ts";
import { findObjective } from "../goal/goal.ts";
import { currentAttempt, EXTERNAL, isKept } from "../ledger/state.ts";
import { RELEASED } from "../live-run.ts";
import { listRedIds } from "../process/check.ts";
import { iterationText } from "../report/phase.ts";
import { findingCard } from "../report/verdict.ts";
import { paragraphs } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { markProgress } from "../verify/decide.ts";
import { identifyWork } from "../verify/findings.ts";
import { confirmGain } from "../verify/metrics.ts";
import { fallBack, isQuotaSpent, quotaReason, waitOut } from "../verify/wait.ts";
import { buildDecision } from "./attempt.ts";
import type { Context, Models } from "./context.ts";
import { createDrafting } from "./draft.ts";
import { endDryRun, followDryRun } from "./dry-run.ts";
import { buildDoneEnding, buildErrorEnding, buildEscalationEnding, buildLimitEnding } from "./reasons.ts";
import { settleStop, type Verified } from "./stop.ts";
import { findPendingDirective, wordDirective } from "./worker/directive.ts";
import { wordDraftingDirective } from "./worker/draft-request.ts";
import { type Briefing, createNotes } from "./worker/notes.ts";
import { watchTurns } from "./worker/turn.ts";
import { type FallbackModel, findFallbackModel, type Worker } from "./worker/worker.ts";

/** The judge's start-up would take the processor from the worker's request. */
const WARM_UP_DELAY_MS = 100;

/**
 * Returns when the run has its ending. `briefing` says how a goal that is sealed already came to be so. With
 * `lastWords`, the worker has just stopped.
 */
export async function drive(
  context: Context,
  models: Models,
  briefing: Briefing = "sealed",
  lastWords?: string,
): Promise<void> {
  const { worker, judges } = models;
  const { state, folder, observer, control } = context;
  const notes = createNotes(context, briefing);
  worker.confineTo?.(state.started.earlierGoals && state.id);
  warnIfGoalEdited(context);
  startKeeping(context);
  followDryRun(context, notes);
  const drafting = createDrafting(context, notes);
  const fallback = createWorkerFallback(context, worker);
  const turns = watchTurns(context, models, notes, drafting);
  /** The directive that is yet to be sent. With none, the worker is told to carry on. */
  let directive: string | undefined = state.goal ? findPendingDirective(state) : await wordDraftingDirective(context);
  /** The worker's last words, while its stop is not yet verified. */
  let unverified = lastWords ?? (state.unverified ? "" : undefined);
  let waits = 0;

  async function sendWorker(): Promise<void> {
    const fresh = state.started.request.fresh && state.goal !== undefined && directive !== undefined;
    const word = (): string => {
      if (fresh) notes.briefAgain();
      const text = paragraphs([notes.take(), directive ?? prompt("worker#carry-on")]);
      directive = undefined;
      return state.goal ? `${prompt("worker#heading", { iteration: iterationText(state) })}\n\n${text}` : text;
    };
    // An interrupted check may have left its changes unaccounted for.
    if (state.writing?.by === "command") await control.inTurn(() => observe(context));
    // We cannot hold up an external worker's first tool call.
    if (worker.name === EXTERNAL) await openManifest(context);
    observer.enter(state.goal ? "working" : "drafting");
    const timer = setTimeout(() => orNothing(() => judges[0]?.warmUp()), WARM_UP_DELAY_MS);
    const tokensBefore = state.used.tokens;
    const stop = await turns.take(word, fresh).finally(() => clearTimeout(timer));

    if (stop.kind === "external") {
      context.record({ type: "sent" });
      throw control.halt(RELEASED);
    }
    if (stop.kind === "aborted") throw control.halt({ outcome: "paused", reason: "The worker was interrupted." });
    // Back-off is for a provider that gives nothing, not for one that falters in a long turn.
    if (stop.kind !== "failed" || state.used.tokens > tokensBefore) waits = 0;
    if (stop.kind === "finished" && !turns.onlyAnswered()) unverified = stop.said;
    if (stop.kind !== "failed") return;
    if (state.writing) await control.inTurn(() => observe(context));
    if (!fallback.isLeft() || !isQuotaSpent(stop)) return waitOut(context, "worker", stop, waits++);
    await fallback.take(quotaReason(stop));
  }

  async function verifyStop(said: string): Promise<void> {
    // If the user interrupts us, the worker answers them and is sent on; its next stop is verified instead.
    unverified = undefined;
    if (!state.goal) await drafting.sealAtStop();
    if (!state.goal) directive = prompt("draft#again");
    control.signal.throwIfAborted();
    if (!state.goal) return;
    judges[0]?.warmUp();
    const stop = { mode: "stop", said, onPutBack: notes.putBack } as const;
    const { conclusion, findings } = await settleStop(context, judges, stop);
    const fallsBack = conclusion.do === "escalate" && conclusion.cause === "stall" && fallback.isLeft();
    directive = await closeIteration(context, { conclusion: fallsBack ? { do: "send" } : conclusion, findings });
    if (fallsBack)
      await fallback.take("It had stalled.").then(() => notes.set("took-over", prompt("worker#took-over")));
    // Packing only saves disk space, so a failure is not reported.
    if (!control.ending) await folder.storage.pack().catch(() => {});
  }

  /** Half-made work is not verified. With an objective, it is rolled back, and what was kept is judged. */
  async function closeAtLimit(): Promise<void> {
    await observe(context);
    if (findObjective(state.goal)) await closeIteration(context, await settleStop(context, judges, { mode: "cut" }));
    else control.halt(buildLimitEnding(state, context.clock.now()));
  }

  // A step that is aborted with no ending has made way for the user, or met a limit.
  while (!control.ending) {
    const signal = control.nextStep();
    const said = unverified;
    try {
      const unmerged = folder.swaps.unmerged();
      if (unmerged) control.halt({ outcome: "blocked", reason: unmerged });
      else if (turns.isCut()) await worker.abort().then(() => control.inTurn(closeAtLimit));
      else await (said === undefined ? sendWorker() : control.inTurn(() => verifyStop(said)));
    } catch (error) {
      if (!signal.aborted) control.halt(buildErrorEnding(error, folder));
    }
  }
  observer.enter("ending");
  await Promise.all([turns.close().finally(fallback.close), endDryRun(state)]);
}

/** Closes the iteration. Returns the next directive, or ends the run. */
async function closeIteration(context: Context, { conclusion, findings }: Verified): Promise<string> {
  const { state, record, control } = context;
  const attempt = currentAttempt(state);
  const cause = conclusion.do === "escalate" ? conclusion.cause : undefined;
  const ending = cause && buildEscalationEnding(state, cause, findings);
  // None of these is the worker's doing, so the iteration stays open, and `resume` verifies the same stop again.
  if (ending && (cause === "unsound" || cause === "unrun" || cause === "void")) throw control.halt(ending);
  if (!findObjective(state.goal)) {
    record({
      type: "decided",
      attempt,
      stamp: (await identifyWork(context)).stamp,
      ...buildDecision("keep", "no-objective"),
    });
  } else if (ending?.outcome === "limit" && state.attempts.some(isKept) && findings.outOfScope.length === 0) {
    await confirmGain(context);
  }

  if (findings.disputed.length) await concede(context, findings.disputed);

  const directive = conclusion.do === "send" || ending?.outcome === "limit" ? wordDirective(context, findings) : "";
  const red = [...listRedIds(findings.checks), ...listRedIds(findings.probes)];
  record({ type: "iterated", attempt, ...markProgress(findings), red, directive });
  const card = findingCard(findings, attempt);
  if (card) context.observer.show(card);
  if (conclusion.do !== "send") control.halt(ending ?? buildDoneEnding(state, findings));
  return directive;
}

interface WorkerFallback {
  isLeft(): boolean;
  take(reason: string): Promise<void>;
  close(): Promise<void>;
}

function createWorkerFallback(context: Context, worker: Worker): WorkerFallback {
  const { state, observer } = context;
  let model: FallbackModel | undefined;
  try {
    model = findFallbackModel(state.started.request, worker);
  } catch (error) {
    // The model was there when the run began, and no flag can take it out of a run that is resumed.
    observer.warn("The run goes on with no fallback", messageOf(error));
  }
  if (model?.name === worker.name) observer.warn(`${model.name} is the worker already, so --fallback changes nothing.`);
  if (model && model.name === state.judges[0])
    observer.warn(`After a fallback, ${model.name} will judge its own work.`);
  return {
    isLeft: () => model !== undefined && model.name !== state.worker,
    async take(reason) {
      await model?.takeOver();
      if (model) fallBack(context, { who: "worker", from: state.worker, to: model.name, reason });
    },
    close: async () => model?.handBack(),
  };
}
