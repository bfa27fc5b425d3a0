// The worker's tool `amend_goal`. With the judge's leave, what the worker or the judge guessed is put right without the
// user. What the user wrote never changes so.

import { posix } from "node:path";
import { UserError } from "../../errors.ts";
import { observe } from "../../folder/observe.ts";
import type { Goal } from "../../goal/goal.ts";
import { buildPathPolicy } from "../../goal/path-policy.ts";
import { sealDraft } from "../../goal/seal.ts";
import { describeSurroundings, isSameSurroundings } from "../../goal/services.ts";
import type { Judge } from "../../judge/judge.ts";
import { buildRunPolicy, goalOf, isWorkersDraft, listBindingProbes, type RunState } from "../../ledger/state.ts";
import { describeStatus, listRedIds } from "../../process/check.ts";
import { asData } from "../../text/escape.ts";
import { bullets, formatList, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { MASK, mask } from "../../text/secrets.ts";
import { disputeHeldCheck, listHeldChecks } from "../../verify/held.ts";
import { askPermission } from "../../verify/judge/ask.ts";
import { clipWorkersWords, disputeProbe } from "../../verify/probes.ts";
import type { Context } from "../context.ts";
import { vetCommands } from "../draft.ts";
import { listEvaluatorFiles, seal } from "../seal.ts";
import type { AmendmentRequest } from "./worker.ts";

/** After this many refusals the judge is not asked again, so that the worker cannot ask until it gives in. */
const MOST_REFUSALS = { ofPath: 2, ofRedraft: 3 };

/** Resolves to the tool's result for the worker. */
export async function answerAmendment(
  context: Context,
  judge: Judge | undefined,
  plea: AmendmentRequest,
): Promise<string> {
  const { state, record, observer } = context;
  if (!state.goal || !judge) return prompt("exception#unsealed");
  const { writing } = state;
  try {
    // The judge sees the files as they are now.
    if (writing) await observe(context);
    return await routeAmendment(context, judge, plea);
  } finally {
    // Other calls of the same batch may be yet to run.
    if (writing) record({ type: "writing", by: writing.by, paths: writing.paths });
    observer.enter("working");
  }
}

async function routeAmendment(context: Context, judge: Judge, plea: AmendmentRequest): Promise<string> {
  const { goal, paths, probe, reason } = plea;
  const said = clipWorkersWords(reason);
  const held = listHeldChecks(context.state).find(({ id }) => id === probe?.trim());
  if (held) return disputeHeldCheck(context, judge, held, said);
  if (probe) return disputeProbe(context, judge, probe, said);
  if (paths?.length) return requestException(context, judge, paths, said);
  const proposed = goal?.trim() ? readRedraft(context.state, goal) : prompt("exception#no-plea");
  if (typeof proposed !== "string") return requestRedraft(context, judge, proposed, said);
  const words = said.toLowerCase().split(/\W+/);
  const disputed = listBindingProbes(context.state).find(({ id }) => words.includes(id));
  return disputed ? disputeProbe(context, judge, disputed.id, said) : proposed;
}

/** Asks the judge to let the worker change files that its own globs shut off. Resolves to the answer for the worker. */
async function requestException(context: Context, judge: Judge, named: string[], plea: string): Promise<string> {
  const { state, snapshots, observer } = context;
  const policy = buildRunPolicy(state);
  const paths = [...new Set(named.map((path) => posix.normalize(path.replaceAll("\\", "/"))))].sort();
  if (paths.length === 0 || paths.some((path) => /[*?]|\/$/.test(path))) return prompt("exception#name-files");
  const absolute = paths.filter(policy.isAbsolute);
  if (absolute.length) return prompt("exception#absolute", { paths: formatList(absolute) });

  const used = await listEvaluatorFiles(snapshots, state.trees.reference, goalOf(state));
  const evaluators = paths.filter((path) => used.includes(path));
  if (evaluators.length) return prompt("exception#evaluator", { paths: formatList(evaluators) });
  const earlier = state.exceptions.filter((each) => each.paths.some((path) => paths.includes(path)));
  const refused = earlier.filter(({ granted }) => !granted);
  if (refused.length >= MOST_REFUSALS.ofPath)
    return prompt("exception#refused", { ruling: refused.at(-1)?.ruling ?? "" });

  const task = prompt("judge-question#task-exception", { plea: asData(`${paths.join("\n")}\n\n${plea}`) });
  const { granted, ruling } = await askPermission(context, judge, task);
  context.record({ type: "excepted", paths, plea, granted, ruling });
  observer.warn(`Exception ${granted ? "granted" : "refused"} for ${formatList(paths)}`, ruling);
  return prompt(granted ? "exception#granted" : "exception#refused", { paths: formatList(paths), ruling });
}

/** The goal that this text would be, or else the answer for the worker. */
function readRedraft(state: RunState, text: string): Goal | string {
  const sealed = goalOf(state);
  const request = { ...state.started.request, text: sealed.request };
  // After a resume, the user's flags may be known only with their secrets masked.
  if (!isWorkersDraft(state) || JSON.stringify({ ...request, text: "" }).includes(MASK))
    return prompt("exception#users");
  if (state.declined.length >= MOST_REFUSALS.ofRedraft)
    return prompt("exception#refused", { ruling: state.declined.at(-1) ?? "" });
  try {
    const goal = sealDraft(text, request);
    const was = buildPathPolicy(sealed);
    const is = buildPathPolicy(goal);
    const opened = sealed.evaluator?.filter((path) => was.lists(path) && !is.lists(path)) ?? [];
    if (opened.length) return prompt("exception#evaluator", { paths: formatList(opened) });
    return goal.text.trim() === sealed.text.trim() ? prompt("exception#same") : goal;
  } catch (error) {
    return wordInvalidDraft(error);
  }
}

/** Asks the judge to accept a new version of the draft, and seals it if so. Resolves to the answer for the worker. */
async function requestRedraft(context: Context, judge: Judge, goal: Goal, plea: string): Promise<string> {
  const { state, record, observer } = context;
  const known = new Set(goalOf(state).checks.map(({ run }) => run));
  try {
    await vetCommands(context, { ...goal, checks: goal.checks.filter(({ run }) => !known.has(run)) }, new Set());
    const { granted, ruling } = await askPermission(context, judge, wordRedraftTask(state, goal, plea));
    if (!granted) {
      record({ type: "declined", plea, ruling });
      observer.warn("The worker asked to amend its draft, and the judge refused", ruling);
      return prompt("exception#refused", { ruling });
    }
    await seal(context, goal, { by: "amendment", granted: { plea, ruling } });
    observer.warn("The worker has amended its draft, with the judge's leave", ruling);
    const red = listRedIds(state.seals.at(-1)?.dryRun);
    return prompt("exception#amended", { ruling, red: formatList(red) || "none" });
  } catch (error) {
    return wordInvalidDraft(error);
  }
}

function wordRedraftTask(state: RunState, goal: Goal, plea: string): string {
  const isKept = (run: string): boolean =>
    isSameSurroundings(goal, goalOf(state)) && goal.checks.some((check) => check.run === run);
  const dropped = [...state.checks.values()].filter(({ run }) => !isKept(run));
  const results = dropped.map((result) =>
    prompt("judge-question#result-check", {
      id: result.id,
      run: result.run,
      output: result.output,
      status: describeStatus(result),
    }),
  );
  const lines = bullets(describeSurroundings(goalOf(state))) || "None.";
  const surroundings = !isSameSurroundings(goal, goalOf(state)) && prompt("services#redraft", { lines: asData(lines) });
  const changed = paragraphs([asData(paragraphs(results) || "None."), surroundings]);
  const values = { goal: asData(goal.text), plea: asData(plea), dropped: changed };
  return prompt("judge-question#task-redraft", values);
}

function wordInvalidDraft(error: unknown): string {
  if (!(error instanceof UserError)) throw error;
  return prompt("exception#invalid", { error: mask(error.message) });
}
