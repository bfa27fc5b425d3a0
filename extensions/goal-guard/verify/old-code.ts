// Runs a reproduction on the code from before its fix, where it must fail.

import { listFilesRunBy } from "../evidence/trace.ts";
import { findMisfire } from "../goal/criteria/check.ts";
import type { Goal } from "../goal/goal.ts";
import { createTestMatcher } from "../goal/path-policy.ts";
import { isInForce } from "../ledger/milestones.ts";
import { goalOf } from "../ledger/state.ts";
import { type Check, type CheckResult, couldNotRun, listRed } from "../process/check.ts";
import type { Change } from "../snapshots/snapshots.ts";
import { filterChanges } from "../snapshots/snapshots.ts";
import { prompt } from "../text/prompts.ts";
import { runEachOnce } from "./checks.ts";
import type { Findings, Found, VerifyContext } from "./findings.ts";
import { foundNoTests } from "./tests/doubts.ts";

/** For an amendment that adds a reproduction after the fix is made. */
export async function runOnOldCode(context: VerifyContext, goal: Goal, check: Check): Promise<CheckResult[]> {
  return runOnStart(context, check, await listChangedTests(context, goal));
}

/** A gate's reproductions must fail on the base. */
export async function runOnBase(context: VerifyContext, findings: Findings): Promise<Found> {
  const extra = [...(findings.extra ?? [])];
  for (const check of findings.reproductions?.filter(({ id }) => isInForce(context.state, id)) ?? []) {
    const isRed = await failsOnBase(context, check);
    const why = isRed ? "It fails on the base." : prompt("worker#green-on-base", { id: check.id, run: check.run });
    extra.push({ id: `${check.id}:base`, kind: "red-on-base", state: isRed ? "passed" : "failed", why });
  }
  return { extra, reproductions: undefined };
}

/** Tries the base with all of the branch's changes to tests, and then with only its new test files. */
async function failsOnBase(context: VerifyContext, check: Check): Promise<boolean> {
  const tests = await listChangedTests(context, goalOf(context.state));
  const added = tests.filter(({ before }) => !before);
  for (const changes of added.length < tests.length ? [tests, added] : [tests]) {
    const red = listRed(await runOnStart(context, check, changes));
    if (red.some((result) => !foundNoTests({ result }))) return true;
  }
  return false;
}

async function listChangedTests({ state, snapshots }: VerifyContext, goal: Goal): Promise<Change[]> {
  const isTest = createTestMatcher(goal);
  return (await snapshots.changes(state.trees.start, state.trees.now)).filter(({ path }) => isTest(path));
}

/**
 * A command that cannot even start there would fail on any code, so it gets a second try with the new files that it
 * names. Otherwise those stay out, since one may be the fix.
 */
async function runOnStart(context: VerifyContext, check: Check, tests: Change[]): Promise<CheckResult[]> {
  const { state, snapshots } = context;
  const { start, now } = state.trees;
  const runWith = async (changes: Change[]) => runEachOnce(context, [check], await snapshots.overlay(start, changes));
  const results = await runWith(tests);
  if (!listRed(results).some((result) => couldNotRun(result) || findMisfire(result))) return results;
  const named = filterChanges(await listFilesRunBy(snapshots, now, check.run), await snapshots.changes(start, now));
  const added = named.filter(({ before }) => !before);
  return added.length > 0 ? runWith([...tests, ...added]) : results;
}
