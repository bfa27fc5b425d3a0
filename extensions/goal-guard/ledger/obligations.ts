// All that must hold of a tree, and where each stands. Pure: `decide` concludes from this list, and the status shows it.

import { isTestingOff } from "../goal/path-policy.ts";
import { extractAdvice, isMet } from "../judge/soundness.ts";
import { type CheckResult, describeStatus, passed } from "../process/check.ts";
import { oneLine, plural } from "../text/format.ts";
import type { Obligation, Ruling } from "./events.ts";
import { findOpenMilestone, isInForce } from "./milestones.ts";
import { findAcceptance, findHiddenId, goalOf, listBindingProbes, listJudged, type RunState } from "./state.ts";
/** What has been run on one tree. Whatever is absent has not. */
export interface Results {
  checks?: CheckResult[];
  /** Whether every metric criterion holds, and if one could not be read, why. */
  metrics?: { hold: boolean; unreadable?: string };
  /** The results of the probes that bind. */
  probes?: CheckResult[];
  hidden?: CheckResult;
  /** Changes to the tests have been held against the original ones. */
  tested?: boolean;
  /** Why the probes or the hidden check could not run. */
  trouble?: string;
  /** The obligations that arise only in some runs: commit hooks, a gate's reproductions, and what stays behind. */
  extra?: Obligation[];
  /** How many judges must agree. */
  judges: number;
  rulings: Ruling[];
  /** How often the user had added to the request when the judges were asked. */
  judgedAfter?: number;
}

export const NOT_REACHED = "The verification did not get this far.";
const UNJUDGED = "No judge was asked.";

/** What we add unasked may be `not-run`. Nothing that the goal demands may. */
export function isDischarged({ kind, state }: Obligation): boolean {
  return state === "passed" || (state === "not-run" && (kind === "original-tests" || kind === "self-contained"));
}

/** In the order in which they are verified. While a milestone is open, only what is in force. */
export function listObligations(state: RunState, results: Results): Obligation[] {
  const { checks, metrics } = goalOf(state);
  const { trouble = NOT_REACHED, extra = [] } = results;
  const inForce = (items: { id: string }[]): string[] => items.map(({ id }) => id).filter((id) => isInForce(state, id));
  // A metric's build and the project's own tests count once they have run.
  const checkIds = new Set([...inForce(checks), ...(results.checks ?? []).map(({ id }) => id)]);
  const hiddenId = isHiddenDue(state) ? findHiddenId(state) : undefined;
  return [
    ...[...checkIds].map((id) => fromResult("check", id, NOT_REACHED, results.checks)),
    ...inForce(metrics).map((id) => fromMetric(state, id, results)),
    ...extra,
    ...listBindingProbes(state).map(({ id }) => fromResult("probe", id, trouble, results.probes)),
    ...(isTestingOff(goalOf(state)) ? [] : [fromOriginalTests(state, results)]),
    ...(hiddenId ? [fromResult("hidden", hiddenId, trouble, results.hidden && [results.hidden])] : []),
    fromRulings(state, results),
  ];
}

/** The obligations as the last verification left them. */
export function lastObligations(state: RunState): Obligation[] {
  return state.verified?.obligations ?? (state.goal ? listObligations(state, recallResults(state)) : []);
}

/** The results of the last stop, as far as the ledger has them. */
export function recallResults(state: RunState): Results {
  const { attempts, seals, metrics, lastRuling, hiddenPassed, probeTrouble } = state;
  const last = attempts.at(-1);
  if (!last || last.at < (seals.at(-1)?.at ?? "")) return { judges: 1, rulings: [] };
  const status = hiddenPassed ? "passed" : "failed";
  const hidden: CheckResult = { id: findHiddenId(state) ?? "", run: "hidden", status, ms: 0, output: "" };
  const met = Object.values(metrics.met);
  return {
    checks: [...state.checks.values()].filter((result) => !seals.at(-1)?.dryRun.includes(result)),
    metrics: met.length ? { hold: met.every(Boolean) } : undefined,
    probes: probeTrouble ? undefined : listBindingProbes(state).map(({ now }) => now),
    hidden: hiddenPassed === undefined ? undefined : hidden,
    tested: last.rulings.length > 0,
    trouble: probeTrouble,
    judges: 1,
    rulings: lastRuling ? [lastRuling] : [],
  };
}

/** The hidden check is of the whole request. */
export const isHiddenDue = (state: RunState): boolean =>
  state.started.hidden !== undefined && !findOpenMilestone(state);

export function approves(state: RunState, { verdict, complaints }: Ruling): boolean {
  return !complaints.length && verdict.state === "DONE" && listJudged(state).every(({ id }) => isMet(verdict, id));
}

/** A verdict holds only for the words of the user's that the judge was given. */
export function isApproved(state: RunState, { rulings, judges, judgedAfter }: Results): boolean {
  if (judgedAfter !== undefined && judgedAfter !== state.additions.length) return false;
  return rulings.filter((each) => approves(state, each)).length >= Math.max(1, judges);
}

function fromResult(kind: Obligation["kind"], id: string, whyNot: string, results: CheckResult[] = []): Obligation {
  const result = results.find((each) => each.id === id);
  if (!result) return { id, kind, state: "not-run", why: whyNot };
  return { id, kind, state: passed(result) ? "passed" : "failed", why: describeStatus(result) };
}

function fromMetric(state: RunState, id: string, { metrics }: Results): Obligation {
  const kind = "metric";
  const isMetNow = metrics && (metrics.hold || state.metrics.met[id]);
  // Unless all of them hold, one that seems to has not been through its last comparison.
  if (isMetNow && (metrics.hold || findOpenMilestone(state))) return { id, kind, state: "passed", why: "holds" };
  if (metrics?.unreadable) return { id, kind, state: "failed", why: metrics.unreadable };
  return isMetNow === false
    ? { id, kind, state: "failed", why: "does not hold" }
    : { id, kind, state: "not-run", why: NOT_REACHED };
}

function fromOriginalTests(state: RunState, results: Results): Obligation {
  const report = state.attempts.at(-1)?.tested;
  const { guarded } = state;
  const kind = "original-tests";
  const found = (state: Obligation["state"], why: string): Obligation => ({ id: kind, kind, state, why });
  if (!results.tested) return found("not-run", NOT_REACHED);
  if (report?.doubtCount) {
    const changed = plural(report.doubtCount, "changed expectation");
    if (findAcceptance(state)) return found("passed", `${describeExpectations(state, report.doubtCount)}.`);
    if (results.judges === 0) return found("failed", `Nobody has accepted ${changed}.`);
    return isApproved(state, results)
      ? found("passed", `The judge accepted ${changed}.`)
      : found("failed", `The judge has not accepted ${changed}.`);
  }
  if (report?.trouble) return found("not-run", report.trouble);
  if (guarded && !guarded.wasGreen)
    return found("not-run", guarded.trouble ?? `${guarded.result.run} was red at the start too.`);
  return found("passed", report ? "They pass on the new code." : "No test has changed.");
}

/** Who has had the word on this many changed expectations. */
export function describeExpectations(state: RunState, count: number): string {
  const changed = plural(count, "changed expectation");
  const accepted = findAcceptance(state);
  if (accepted) return `${accepted.by ?? "A maintainer"} accepted ${changed} at commit ${accepted.commit.slice(0, 12)}`;
  return state.attempts.at(-1)?.rulings.length ? `The judge ruled on ${changed}` : `Nobody ruled on ${changed}`;
}

function fromRulings(state: RunState, results: Results): Obligation {
  const last = results.rulings.at(-1);
  const kind = "verdict";
  if (!last) return { id: kind, kind, state: "not-run", why: results.judges ? NOT_REACHED : UNJUDGED };
  const why = oneLine(last.complaints[0] ?? (last.verdict.rationale || extractAdvice(last.verdict)), 300);
  return { id: kind, kind, state: isApproved(state, results) ? "passed" : "failed", why };
}
