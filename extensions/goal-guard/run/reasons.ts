// Why a run cannot go on, in one plain reason for the user.

import { explainError } from "../errors.ts";
import { type Folder, SwapConflict } from "../folder/folder.ts";
import { isCleanedAway, WIPED } from "../folder/home/goal-file.ts";
import { extractAdvice } from "../judge/soundness.ts";
import { currentAttempt, type RunState } from "../ledger/state.ts";
import type { Ending } from "../live-run.ts";
import { PLATEAU } from "../metric/stats/rule.ts";
import { passed } from "../process/check.ts";
import { describeReachedLimit } from "../report/phase.ts";
import { formatList, oneLine } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { findReachedLimit, findSpentLimit, STALL } from "../verify/decide.ts";
import type { Cause, Findings } from "../verify/findings.ts";

export function buildDoneEnding({ seals }: RunState, { isEmpty, endedJobs }: Findings): Ending {
  const wasMet = isEmpty && seals.every(({ dryRun }) => dryRun.every(passed));
  if (!wasMet) return { outcome: "done", reason: "Every criterion is met.", endedJobs };
  const reason = "The goal was already met, so nothing was changed.";
  return { outcome: "done", reason, cause: "already-met", endedJobs };
}

const blocked = (reason: string): Ending => ({ outcome: "blocked", reason });
const inError = (reason: string): Ending => ({ outcome: "error", reason });
const atLimit = (reason: string): Ending => ({ outcome: "limit", reason });

export function buildEscalationEnding(state: RunState, cause: Cause, findings: Findings): Ending {
  const ruling = findings.rulings.at(-1);
  switch (cause) {
    case "worker":
      return buildWorkerEscalation(findings.escalation ?? "");
    case "judge":
      return blocked(`The judge says: ${ruling ? extractAdvice(ruling.verdict) : ""}`);
    case "unsound":
      return inError(
        `The verdict of ${ruling?.judge} stayed unsound after its repair round. ${ruling?.complaints.join(" ")} Another judge (WIGGUM_JUDGE_MODEL) may do better.`,
      );
    case "unrun":
      return inError(`A probe or the hidden check cannot run, so nothing is proved. ${findings.trouble}`);
    case "void":
      return blocked(
        `Files changed during two verifications running: ${formatList(findings.moved)}. Stop whatever writes them. If a check does, have git ignore them.`,
      );
    case "disputed":
      return blocked(
        `Attempt ${currentAttempt(state)} may not stand, but these changes may be yours, so they are left as they are: ${formatList(findings.disputed)}. ` +
          "Put them as you want them; resuming accepts what is there.",
      );
    case "unshown":
      return blocked(
        `Nothing was changed. The judge finds the goal already met, but there is no check to show it. It says: ${oneLine(ruling?.verdict.rationale ?? "", 500)}`,
      );
    case "limit":
      return buildLimitEnding(state, state.used.time, findings.mode === "stop");
    case "stall":
      return atLimit(`Stalled: ${STALL} stops running brought nothing new.`);
    case "plateau":
      return atLimit(`Plateau: ${PLATEAU} attempts running were not kept, and the metrics do not hold.`);
  }
}

export function buildWorkerEscalation(reason: string): Ending {
  return blocked(`The worker says: ${reason || "(it gave no reason)"}`);
}

export function buildLimitEnding(state: RunState, time: number, atStop = false): Ending {
  const meter = atStop ? findReachedLimit(state) : findSpentLimit(state, time);
  return atLimit(meter ? describeReachedLimit(meter) : "The limit is reached.");
}

/** The ending that an unexpected error leads to. */
export function buildErrorEnding(error: unknown, folder?: Folder): Ending {
  if (folder && isCleanedAway(error, folder.cwd)) return WIPED;
  const reason = mask(explainError(error));
  if (!(error instanceof SwapConflict)) return inError(reason);
  const left = `${reason}. They are left as they are; /goal history lists the saved attempts.`;
  return blocked(folder?.swaps.unmerged() ?? left);
}
