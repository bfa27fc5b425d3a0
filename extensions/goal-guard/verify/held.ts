// A goal is held to the checks of the night's earlier goals. One that is red without its work too says nothing about
// that work, and the judge may waive one that the request sets out to break.

import type { Judge } from "../judge/judge.ts";
import type { HeldCheck, Obligation } from "../ledger/events.ts";
import { listChecks, type RunState } from "../ledger/state.ts";
import { type CheckResult, describeStatus, listRed, passed } from "../process/check.ts";
import { asData } from "../text/escape.ts";
import { prompt } from "../text/prompts.ts";
import { findPassed, runEachOnce } from "./checks.ts";
import type { Findings, Found, VerifyContext } from "./findings.ts";
import { askPermission, MOST_REFUSALS } from "./judge/ask.ts";

export const listWaived = ({ waivers }: RunState): string[] =>
  waivers.flatMap(({ granted, run }) => (granted ? run : []));

/** The earlier goals' checks that this goal does not run by itself, and that are not waived. */
export function listHeldChecks(state: RunState): HeldCheck[] {
  const settled = [...listChecks(state).map(({ run }) => run), ...listWaived(state)];
  return state.held.filter(({ run }) => !settled.includes(run));
}

export async function runHeldChecks(context: VerifyContext, findings: Findings): Promise<Found> {
  const { state } = context;
  const checks = listHeldChecks(state);
  const held: CheckResult[] = [];
  const extra: Obligation[] = (findings.extra ?? []).filter(({ id }) => !checks.some((check) => check.id === id));
  for (const check of checks) {
    const result = findPassed(findings, check) ?? (await runEachOnce(context, [check]))[0];
    if (!result) continue;
    if (!passed(result) && listRed(await runEachOnce(context, [check], state.trees.untouched)).length) continue;
    const { id, run, request } = check;
    const status = describeStatus(result);
    const failure = { id, run, status, request: asData(request), output: asData(result.output) };
    const why = passed(result) ? status : prompt("night#held-red", failure);
    extra.push({ id, kind: "check", state: passed(result) ? "passed" : "failed", why });
    held.push(result);
  }
  return { held, extra };
}

/** Asks the judge to waive an earlier goal's check. Resolves to the answer for the worker. */
export async function disputeHeldCheck(
  context: VerifyContext,
  judge: Judge,
  { id, run, request }: HeldCheck,
  reason: string,
): Promise<string> {
  const refusals = context.state.waivers.filter((waiver) => waiver.run === run);
  if (refusals.length >= MOST_REFUSALS)
    return prompt("night#not-waived", { id, ruling: refusals.at(-1)?.ruling ?? "" });
  const task = prompt("night#task-waive", { id, run: asData(run), request: asData(request), plea: asData(reason) });
  const { granted, ruling } = await askPermission(context, judge, task);
  context.record({ type: "waived", id, run, plea: reason, granted, ruling });
  context.observer.warn(`The judge ${granted ? "waives" : "upholds"} the earlier goal's check ${id}`, ruling);
  return prompt(granted ? "night#waived" : "night#not-waived", { id, ruling });
}
