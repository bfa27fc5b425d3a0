// The step of a verification that holds changed tests against the original ones.

import { isCommand } from "../../../goal/criteria/index.ts";
import { isTestingOff, testsOf } from "../../../goal/path-policy.ts";
import { checksOf, currentAttempt, goalOf } from "../../../ledger/state.ts";
import { TestReport } from "../../../ledger/test-report.ts";
import type { CheckResult } from "../../../process/check.ts";
import { testsCard } from "../../../report/verdict.ts";
import { identify, observe } from "../../changes/observe.ts";
import type { Context } from "../../context.ts";
import type { Findings } from "../../findings.ts";
import { changedPaths, findTestChanges } from "./changes.ts";
import { type RunOn, tryInCheckout } from "./checkout.ts";
import { type Examined, examineCheck } from "./examine.ts";
import { reportOn } from "./report.ts";

export async function examineTests(context: Context, { checks = [] }: Findings): Promise<Partial<Findings>> {
  await examineChanges(context, checks);
  return { tested: true };
}

/** `results` are those of the user's folder, and all green. */
async function examineChanges(context: Context, results: CheckResult[]): Promise<void> {
  const { state, workspace } = context;
  const goal = goalOf(state);
  if (isTestingOff(goal)) return;
  // A check that waits for something remote would only wait again.
  const checks = checksOf(state).filter(
    (check) => isCommand(check) && !check.pending_exit_codes && results.some(({ id }) => id === check.id),
  );
  const changesSince = (tree: string) => findTestChanges(workspace, [tree, state.trees.now], testsOf(goal), checks);
  const changes = await changesSince(state.trees.start);
  if (changedPaths(changes).length === 0) return;

  const { stamp } = await identify(context);
  const attempt = currentAttempt(state);
  const earlier = state.attempts.at(-2)?.tested;
  if (earlier?.stamp === stamp && !earlier.trouble)
    return context.record({ type: "tested", attempt, stamp, ...TestReport.parse(earlier) });

  const byCheck = new Map<string, Examined>();
  async function examineEach(runOn: RunOn): Promise<void> {
    for (const check of checks) {
      context.observer.enter("checking", `${check.id}, with the original tests`);
      // A reproduction is written for the goal, so its original is what was sealed.
      const sealed =
        check.must_fail_first && state.seals.find((seal) => seal.dryRun.some((dry) => dry.run === check.run));
      const own = sealed ? await changesSince(sealed.trees.now) : changes;
      const usualMs = results.find(({ id }) => id === check.id)?.ms ?? 0;
      if (changedPaths(own).length > 0)
        byCheck.set(check.id, await examineCheck(workspace, runOn, own, check, usualMs));
    }
  }
  const failure = checks.length ? await tryInCheckout(context, examineEach) : undefined;
  const report = await reportOn(workspace, changes, byCheck, failure);
  // The checkout takes time, in which the user may have written.
  if (checks.length) await observe(context);
  context.record({ type: "tested", attempt, stamp, ...report });
  const card = testsCard(report);
  if (card) context.observer.show(card);
}
