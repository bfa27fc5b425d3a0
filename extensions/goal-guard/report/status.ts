// Where a run stands, as text and as JSON.

import { z } from "zod";
import { extractAdvice } from "../judge/soundness.ts";
import { Verdict } from "../judge/verdict.ts";
import { Obligation, Outcome } from "../ledger/events.ts";
import { readMeters } from "../ledger/limits.ts";
import { lastObligations } from "../ledger/obligations.ts";
import { buildProjectTestsCheck, outcomeOf, type RunState, readRequestText } from "../ledger/state.ts";
import { listRedIds } from "../process/check.ts";
import type { Card } from "../text/card.ts";
import { formatList, joined, oneLine, texts } from "../text/format.ts";
import { CriterionView, criteriaLines, listCriteria, listMilestoneViews, MilestoneView } from "./criteria.ts";
import { NO_RUN } from "./no-run.ts";
import { allowanceText } from "./phase.ts";
import { chooseTitle, findCheckHeading, nextSteps } from "./summary.ts";

export const StatusJson = z.object({
  version: z.literal(1),
  run: z.string().nullable(),
  /** `crashed`: the process that ran it died. `none`: no goal was ever run here. */
  state: z.enum(["none", "running", "paused", "crashed", ...Outcome.options]),
  reason: z.string().optional(),
  goal: z.string().optional(),
  worker: z.string().optional(),
  judges: z.array(z.string()).optional(),
  criteria: z.array(CriterionView),
  /** As the last verification left them. */
  obligations: z.array(Obligation),
  /** Only for a goal that has them. */
  milestones: z.array(MilestoneView).optional(),
  /** Time is in milliseconds, and cost in US dollars. */
  limits: z.record(z.string(), z.object({ used: z.number(), limit: z.number().optional() })).optional(),
  verdict: Verdict.optional(),
  archive: z.string().optional(),
});
export type StatusJson = z.infer<typeof StatusJson>;

export function statusJson(state: RunState | undefined, isRunning: boolean, time?: number): StatusJson {
  if (!state) return StatusJson.parse(NO_RUN);
  const meters = Object.values(readMeters(state, time));
  return {
    version: 1,
    run: state.id,
    state: outcomeOf(state) ?? (isRunning || state.sent ? "running" : "crashed"),
    reason: state.halt?.reason,
    goal: readRequestText(state),
    worker: state.worker,
    judges: state.judges,
    criteria: listCriteria(state),
    obligations: lastObligations(state),
    milestones: state.goal?.milestones && listMilestoneViews(state).map(({ title, status }) => ({ title, status })),
    limits: Object.fromEntries(meters.map(({ name, used, limit }) => [name, { used, limit }])),
    verdict: state.lastRuling?.verdict,
    archive: state.halt?.type === "ended" ? state.halt.archive : undefined,
  };
}

/** `phase` is that of a run that is going on. `proof` is the proof's path, for a run in another folder. */
export function statusCard(state: RunState, phase: string | undefined, time?: number, proof?: string): Card {
  const doing = phase ?? (state.sent && "waiting for the external worker to stop");
  const { verdict, reason, archive } = statusJson(state, doing !== undefined, time);
  const outcome = outcomeOf(state);
  const lines = [
    reason ?? (doing && `Now: ${doing}`),
    ...(state.goal ? goalLines(state) : ["The goal is not sealed yet."]),
    `Used: ${allowanceText(state, time)}`,
    verdict &&
      `Last verdict: ${verdict.state}. ${oneLine(verdict.state === "DONE" ? verdict.rationale : extractAdvice(verdict), 300)}`,
    archive && `Proof: ${proof ?? archive}`,
    (outcome || !doing) && nextSteps(state, outcome ?? "paused"),
  ];
  const heading = findCheckHeading(state) ?? `Goal ${outcome ?? (doing ? "running" : "cut off by a crash")}`;
  return { tone: "info", title: `${heading}: ${chooseTitle(state)}`, body: joined(lines) };
}

export function sealedCard(state: RunState): Card {
  const red = listRedIds(state.seals.at(-1)?.dryRun);
  const lines = [...goalLines(state), red.length && `Red now, and must pass for DONE: ${formatList(red)}`];
  const version = state.seals.length > 1 ? ` (version ${state.seals.length})` : "";
  return { tone: "info", title: `Goal sealed${version}: ${chooseTitle(state)}`, body: joined(lines) };
}

function goalLines(state: RunState): string[] {
  const { scope = [], protect = [], tests = [] } = state.goal ?? {};
  const guard = buildProjectTestsCheck(state);
  return texts([
    ...criteriaLines(state),
    scope.length && `Scope: ${formatList(scope)}`,
    protect.length && `Protected: ${formatList(protect)}`,
    tests.length && `Tests: ${formatList(tests)}`,
    guard && !state.checks.has(guard.id) && `If code changes, ${guard.run} must stay green.`,
    `Judge: ${state.judges.join(" and ")}`,
  ]);
}
