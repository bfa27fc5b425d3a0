// Asks one judge. Its faults are retried, waited out or escalated: they are never a verdict.

import type { Judge, JudgeRequest, ToolPart, Usage } from "../../judge/judge.ts";
import { systemPrompt, wordQuestion } from "../../judge/question.ts";
import { extractAdvice } from "../../judge/soundness.ts";
import type { Verdict } from "../../judge/verdict.ts";
import type { Ruling } from "../../ledger/events.ts";
import { findSpentModelMeter, type Meter, usedInAll } from "../../ledger/limits.ts";
import { judgedFrom } from "../../ledger/milestones.ts";
import { letTimePass } from "../../process/stopwatch.ts";
import { describeReachedLimit } from "../../report/phase.ts";
import type { LooseImage } from "../../sites/site.ts";
import { asData } from "../../text/escape.ts";
import { bullets, oneLine } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { VerifyContext } from "../findings.ts";

import { fallBack, isQuotaSpent, isTransient, quotaReason, waitOut } from "../wait.ts";
import { evidenceBudget } from "./evidence.ts";
import { createGallery, type Gallery } from "./gallery.ts";
import { gatherInput } from "./input.ts";

interface Asking {
  /** Words the question, with evidence of at most this many characters. */
  question(maxChars: number, takesImages: boolean): Promise<string>;
  complaints?(verdict: Verdict, gallery: Gallery): Promise<string[]>;
  onRuling?(ruling: Ruling): void;
  run?(input: unknown, gallery: Gallery): Promise<ToolPart[]>;
  /** The images that the checks have written on this tree. */
  images?: LooseImage[];
}

const LEAST_PACK_CHARS = 2000;
const QUICK_RETRIES = 2;
const UNJUDGED = "The judge was stopped before it had ruled, so the work is neither proved nor refused.";

/** Gets one usable answer. The ruling has complaints only if the repair round did not mend them. */
export async function askJudge(context: VerifyContext, given: Judge, asking: Asking): Promise<Ruling> {
  const { state, snapshots, record, observer, control } = context;
  // A run that has fallen back stays with its fallback.
  const judge = given.fallback && given.fallback.name === state.judges[0] ? given.fallback : given;
  const { name, subscription } = judge;
  const from = judgedFrom(state);
  const to = state.trees.now;
  const { run } = asking;
  // A halted run is being checked by hand, and that has an allowance of its own, as a resume would.
  const renewedAt = state.halt ? usedInAll(state) : state.renewedAt;
  /** The judge's first request is always made, so that a turn which the worker has finished gets its verdict. */
  let hasSpent = false;
  const findSpentLimit = (): Meter | undefined => (hasSpent ? findSpentModelMeter({ ...state, renewedAt }) : undefined);
  function haltAtLimit(): void {
    const meter = findSpentLimit();
    if (meter) throw control.halt({ outcome: "limit", reason: `${describeReachedLimit(meter)} ${UNJUDGED}` });
  }
  const gallery = createGallery(context, judge, asking.images);
  const request: Omit<JudgeRequest, "question"> = {
    systemPrompt: systemPrompt(state.started.rubric),
    location: snapshots.location,
    from,
    to,
    run: run && ((input) => run(input, gallery)),
    readImage: gallery.readFile,
    onShown: gallery.noteShown,
    mayGoOn: () => !findSpentLimit(),
  };
  const fail = (why: string): unknown => control.halt({ outcome: "error", reason: `The judge ${name} ${why}` });
  const onUsage = ({ tokens, cost, isOnPlan = false }: Usage): void => {
    if (!tokens && !cost) return;
    hasSpent = true;
    record({ type: "spent", by: "judge", tokens, cost, subscription: subscription || isOnPlan });
  };
  let maxChars = evidenceBudget(judge);
  let repair = "";
  let retries = 0;
  let waits = 0;
  let repaired = false;
  for (;;) {
    haltAtLimit();
    observer.enter("judging", repair ? "repair round" : undefined);
    const question = `${await asking.question(maxChars, judge.takesImages)}${repair}`;
    gallery.beginRequest(repaired);
    const reply = await judge.ask({ ...request, question }, onUsage, control.signal);

    if ("verdict" in reply) {
      const { verdict } = reply;
      const complaints = (await asking.complaints?.(verdict, gallery)) ?? [];
      const ruling = { judge: name, verdict, complaints, sight: await gallery.keepCited(verdict) };
      asking.onRuling?.(ruling);
      if (ruling.complaints.length === 0 || repaired) return ruling;
      repair = wordRepair(ruling.complaints, asData(JSON.stringify(verdict).slice(0, 4000)));
      repaired = true;
    } else if ("flaw" in reply) {
      haltAtLimit();
      const complaint = prompt(`judge-complaints#${reply.flaw}`, { detail: reply.detail });
      if (retries++ >= QUICK_RETRIES) throw fail(`gave no usable verdict in ${retries} tries. The last: ${complaint}`);
      repair = wordRepair([complaint], "");
    } else if (reply.fault === "overflow") {
      maxChars = Math.floor(maxChars / 3);
      if (maxChars < LEAST_PACK_CHARS) throw fail(`has too small a context window: ${reply.message}`);
    } else if (reply.fault === "wrong-model") {
      throw fail(`was not the model that answered: ${reply.message}`);
    } else if (retries < QUICK_RETRIES && (reply.fault === "process" || isTransient(reply))) {
      await letTimePass(500 * 2 ** retries++, control.signal);
    } else if (reply.fault === "process") {
      throw fail(`could not be run: ${reply.message}`);
    } else if (judge.fallback && isQuotaSpent(reply)) {
      fallBack(context, { who: "judge", from: name, to: judge.fallback.name, reason: quotaReason(reply) });
      return askJudge(context, judge.fallback, asking);
    } else await waitOut(context, "judge", reply, waits++);
  }
}

function wordRepair(complaints: string[], previous: string): string {
  return `\n\n${prompt("judge-question#repair", { complaints: bullets(complaints), previous })}`;
}

/** A dispute is put to the judge this often. Asking until a judge gives in is no argument. */
export const MOST_REFUSALS = 2;

/** Asks for a yes or a no, and not for a verdict on the work. The task tells the judge that DONE grants. */
export async function askPermission(
  context: VerifyContext,
  judge: Judge,
  task: string,
): Promise<{ granted: boolean; ruling: string }> {
  const { verdict } = await askJudge(context, judge, {
    question: async (maxChars) => wordQuestion({ ...(await gatherInput(context, [], maxChars)), claim: "", task }),
  });
  judge.warmUp();
  return { granted: verdict.state === "DONE", ruling: oneLine(verdict.rationale || extractAdvice(verdict), 500) };
}
