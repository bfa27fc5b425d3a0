// Each criterion of a run, with where it stands and on what evidence. The status, the widget, the proof and the report
// all show this one list.

import { z } from "zod";
import type { Goal } from "../goal/goal.ts";
import { isMet, listRulingsOn } from "../judge/soundness.ts";
import type { Citation } from "../judge/verdict.ts";
import type { Ruling } from "../ledger/events.ts";
import { findOpenMilestone, listMilestones, type Numbered } from "../ledger/milestones.ts";
import type { RunState } from "../ledger/state.ts";
import {
  findFirstRed,
  findHiddenId,
  listBindingProbes,
  listChecks,
  listJudged,
  lookUpAttempt,
  outcomeOf,
  summarizeRequest,
} from "../ledger/state.ts";
import { describeStatus, passed } from "../process/check.ts";
import { elapsed, joined, oneLine } from "../text/format.ts";
import { Basis, findBasis, findCheckAtStart, findMetricAtStart, findProbeAtStart } from "./basis.ts";
import { metricLine } from "./metrics.ts";
import { beforeAndAfter, citedProbe } from "./probes.ts";

export const CriterionView = z.object({
  id: z.string(),
  type: z.enum(["check", "metric", "judge"]),
  /** The command, or the prose. */
  text: z.string(),
  status: z.enum(["met", "unmet", "pending"]),
  evidence: z.array(z.string()),
  ...Basis.shape,
});
export type CriterionView = z.infer<typeof CriterionView>;

export const MARKS: Record<CriterionView["status"], string> = { met: "✓", unmet: "✗", pending: "·" };

export const MilestoneView = z.object({
  title: z.string(),
  /** `active` is the first that is not proved. */
  status: z.enum(["proved", "active", "pending"]),
});
type MilestoneView = z.infer<typeof MilestoneView>;

export const MILESTONE_MARKS: Record<MilestoneView["status"], string> = { proved: "✓", active: "▸", pending: "·" };

export function listCriteria(state: RunState): CriterionView[] {
  const { goal } = state;
  if (!goal) return [];
  // The project's tests are no criterion until they have had to run.
  const shown = listChecks(state).filter((check) => goal.checks.includes(check) || state.checks.has(check.id));
  const checks = shown.map((check): CriterionView => {
    const { id, run } = check;
    const result = state.checks.get(id);
    const flaky = state.flaky.has(id) && "flaky, so it had to pass twice running";
    const isDry = result && state.seals.at(-1)?.dryRun.includes(result);
    const firstRed = findFirstRed(state, run);
    const wasRed = firstRed && (firstRed === "sealing" ? "was red at sealing" : "is red on the old code");
    const when = isDry ? "as of sealing" : wasRed;
    const status = toStatus(result && result.status !== "pending" ? passed(result) : undefined);
    const evidence = result ? [joined([`${describeStatus(result)} in ${elapsed(result.ms)}`, when, flaky], "; ")] : [];
    return {
      id,
      type: "check",
      text: run,
      status,
      evidence,
      basis: result && "run",
      atStart: findCheckAtStart(state, check),
    };
  });
  const metrics = goal.metrics.map((metric): CriterionView => {
    const { id, run } = metric;
    const status = toStatus(state.metrics.met[id]);
    const basis = id in state.metrics.met ? "run" : undefined;
    return {
      id,
      type: "metric",
      text: run,
      status,
      evidence: [metricLine(state, metric)],
      basis,
      atStart: findMetricAtStart(state, id),
    };
  });
  const hiddenId = findHiddenId(state);
  const hidden = hiddenId ? [hiddenView(hiddenId, state.hiddenPassed)] : [];
  const probes = listBindingProbes(state).map(({ id, command, start, now }): CriterionView => {
    const evidence = [`${describeStatus(now)}; a probe of the judge's, which showed a fault`];
    const atStart = findProbeAtStart(start);
    return { id, type: "check", text: command, status: toStatus(passed(now)), evidence, basis: "run", atStart };
  });

  const asked = new Set(listJudged(state).map(({ id }) => id));
  const judged = listJudged(state, goal.judged).map(({ id, text }): CriterionView => {
    const proof = findMilestoneRuling(state, id);
    const lastRuling = (asked.has(id) && state.lastRuling) || proof;
    const rulings = lastRuling ? listRulingsOn(lastRuling.verdict, id) : [];
    const evidence = rulings.flatMap(({ note, citations }) => [
      ...(note ? [oneLine(note, 600)] : []),
      ...citations.map((citation) => citationLine(state, citation)),
    ]);
    const met = lastRuling && rulings.length ? isMet(lastRuling.verdict, id) : undefined;
    // Until the run is done, "met" is only the judge's word on a tree that may have changed since.
    const isOpen = lastRuling !== proof && outcomeOf(state) !== "done" && !state.unverified;
    const isVoid = met && lastRuling?.verdict.state === "DONE" && isOpen;
    const basis = lastRuling && met !== undefined ? findBasis(state, lastRuling, id, met) : {};
    const words = id === "request" ? summarizeRequest(state, text).join("\nLater: ") : text;
    return { id, type: "judge", text: words, status: toStatus(isVoid ? undefined : met), evidence, ...basis };
  });
  return [...checks, ...metrics, ...hidden, ...probes, ...judged];
}

/** The verdict that proved this criterion's milestone, unless an amendment has since renumbered the criteria. */
function findMilestoneRuling(state: RunState, id: string): Ruling | undefined {
  const owner = listMilestones(state).find(({ criteria }) => criteria.includes(id));
  const proved = owner && state.proved.get(owner.number);
  const textIn = (goal?: Goal): string | undefined => goal?.judged.find((each) => each.id === id)?.text;
  return proved && textIn(lookUpAttempt(state, proved.attempt)?.goal) === textIn(state.goal)
    ? proved.ruling
    : undefined;
}

function hiddenView(id: string, isPassed: boolean | undefined): CriterionView {
  const view = { id, type: "check", text: "your hidden check", status: toStatus(isPassed) } as const;
  if (isPassed === undefined) return { ...view, evidence: [] };
  return { ...view, evidence: [isPassed ? "passed" : "failed"], basis: "run" };
}

function citationLine(state: RunState, citation: Citation): string {
  const { path, quote } = citation;
  const probe = citedProbe(state, citation);
  const name = probe ? `probe ${probe.id}, ${beforeAndAfter(probe)}` : oneLine(path, 300);
  return `${name}${quote ? `: ${oneLine(quote, 300)}` : ""}`;
}

export function criterionLine({ id, type, text, status, evidence }: CriterionView): string {
  const what = type === "judge" ? oneLine(text, 200) : `${oneLine(text, 120)}${evidence[0] ? `: ${evidence[0]}` : ""}`;
  return `${MARKS[status]} ${id}  ${what}`;
}

/** Lists the criteria of the whole goal, then those of the active milestone, and any that has broken in a proved one. */
export function criteriaLines(state: RunState): string[] {
  const criteria = listCriteria(state);
  const milestones = listMilestoneViews(state);
  const owned = new Set(milestones.flatMap(({ criteria }) => criteria));
  const lines = criteria.filter(({ id }) => !owned.has(id)).map(criterionLine);
  for (const milestone of milestones) {
    const own = criteria.filter(({ id }) => milestone.criteria.includes(id));
    const broken = milestone.status === "proved" ? own.filter(({ status }) => status === "unmet") : [];
    lines.push(`${MILESTONE_MARKS[milestone.status]} ${milestoneName(milestone)}`);
    for (const criterion of milestone.status === "active" ? own : broken) lines.push(`  ${criterionLine(criterion)}`);
  }
  return lines;
}

function toStatus(met: boolean | undefined): CriterionView["status"] {
  return met === undefined ? "pending" : met ? "met" : "unmet";
}

export function listMilestoneViews(state: RunState): (Numbered & MilestoneView)[] {
  const active = findOpenMilestone(state)?.number;
  return listMilestones(state).map((milestone) => ({
    ...milestone,
    status: state.proved.has(milestone.number) ? "proved" : milestone.number === active ? "active" : "pending",
  }));
}

export function milestoneName({ number, count, title }: Numbered): string {
  return `Milestone ${number} of ${count}: ${oneLine(title, 200)}`;
}
