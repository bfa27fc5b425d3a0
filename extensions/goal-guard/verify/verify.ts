// The one verifier. A stop, a milestone, `check`, the gate, a landing, a replay and the API all come here, and `decide`
// concludes from what it finds. It changes no tree: keeping, rolling back and committing are the callers' business.

import type { Judge } from "../judge/judge.ts";
import type { Trees } from "../ledger/events.ts";
import { forkLedger } from "../ledger/ledger.ts";
import { isApproved, isHiddenDue } from "../ledger/obligations.ts";
import { currentAttempt, type RunState } from "../ledger/state.ts";
import { listRed } from "../process/check.ts";
import { expectSiteError, SetupError } from "../sites/site.ts";
import { runChecks } from "./checks.ts";
import { isJudgeDue, isWithinBounds, metricsHold, passesChecks, passesProbes } from "./decide.ts";
import type { Findings, Found, VerifyContext } from "./findings.ts";
import { runHeldChecks } from "./held.ts";
import { runHidden } from "./hidden.ts";
import { askJudges } from "./judge/judge.ts";
import { assessMetrics } from "./metrics.ts";
import { runOnBase } from "./old-code.ts";
import { rerunProbes } from "./probes.ts";
import { runWithoutLeftovers } from "./self-contained.ts";
import { examineTests } from "./tests/tests.ts";

interface Step {
  take(context: VerifyContext, findings: Findings, judges: Judge[]): Promise<Found>;
  isDue(state: RunState, findings: Findings): boolean;
}

/** Cheapest first. None is taken once the answer is no, or where the caller has brought its result. */
export const STEPS: Step[] = [
  { take: runChecks, isDue: (_, found) => isWithinBounds(found) && !found.checks && !found.attempt },
  {
    take: assessMetrics,
    isDue: (state, found) =>
      isWithinBounds(found) && !found.attempt?.held && !metricsHold(state, found) && !listRed(found.checks).length,
  },
  // After a rollback the checks are run again only if the tree that is left may be the last.
  { take: runChecks, isDue: (state, found) => isWithinBounds(found) && metricsHold(state, found) && !found.checks },
  { take: runHeldChecks, isDue: (state, found) => passesChecks(state, found) && !found.held },
  { take: runOnBase, isDue: (state, found) => passesChecks(state, found) && found.reproductions !== undefined },
  { take: runWithoutLeftovers, isDue: (state, found) => passesChecks(state, found) && !isApproved(state, found) },
  { take: rerunProbes, isDue: (state, found) => passesChecks(state, found) && !found.probes },
  { take: examineTests, isDue: (state, found) => passesProbes(state, found) && !found.tested },
  { take: runHidden, isDue: (state, found) => passesProbes(state, found) && isHiddenDue(state) && !found.hidden },
  { take: askJudges, isDue: (state, found) => isJudgeDue(state, found) && !isApproved(state, found) },
];

/** Nothing that a further step could find would count. */
export const isSettled = ({ escalation, disputed, moved, trouble }: Findings): boolean =>
  escalation !== undefined || trouble !== undefined || disputed.length + moved.length > 0;

/** Verifies the context's tree against its goal. `given` holds what is known of that tree already. */
export async function verify(context: VerifyContext, given: Findings, judges: Judge[] = []): Promise<Findings> {
  const { state, control } = context;
  let findings = given;
  for (const { take, isDue } of STEPS) {
    if (isSettled(findings) || !isDue(state, findings)) continue;
    const found = await take(context, findings, judges).catch(noteTrouble);
    findings = { ...findings, ...found, moved: [...state.paths.moved] };
    control.signal.throwIfAborted();
  }
  await context.privateSite.release();
  return findings;
}

/** A step that can do without a private site catches this itself. For the others, what did not run has not passed. */
function noteTrouble(error: unknown): Found {
  const trouble = expectSiteError(error);
  return { trouble: trouble.message, isOurFault: !(trouble instanceof SetupError) };
}

/** The same work on another base: the verdict stands, and all that code decides is open again. */
export function withoutResults(findings: Findings): Findings {
  return { ...findings, checks: undefined, held: undefined, metrics: undefined, probes: undefined, hidden: undefined };
}

/** A context in which the run's goal is held against other trees. Nothing that is found there reaches the ledger. */
export function onTrees(context: VerifyContext, trees: Trees): VerifyContext {
  const fork = forkLedger(context.state);
  fork.record({ type: "rebased", trees, paths: [], directive: "" });
  fork.record({
    type: "stopped",
    attempt: currentAttempt(fork.state) + 1,
    trees,
    paths: [],
    hypothesis: "",
    fingerprint: "",
  });
  return { ...context, ...fork };
}
