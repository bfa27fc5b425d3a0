// `rescore`: decides attempts again from their stored samples, under another policy.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Goal } from "../goal/goal.ts";
import { findAttempt } from "../ledger/ledger.ts";
import { isMeasuredAs } from "../ledger/queries.ts";
import type { Attempt } from "../ledger/state.ts";
import { type AttemptDecision, decideAttempt, seemsToHold } from "../metric/stats/decide.ts";
import { isConstraint, rulesOf } from "../metric/stats/rule.ts";
import { valuesOf } from "../metric/stats/samples.ts";
import { AttemptsJson, formatTable } from "../report/attempts.ts";
import { buildDecision } from "../run/attempt.ts";
import type { Card } from "../text/card.ts";
import { formatList, plural, sha256 } from "../text/format.ts";
import { ATTEMPT, command, GOAL, RUN, switchFlag } from "./command.ts";
import {
  appendToRun,
  chooseCurrentGoal,
  formatAttemptIds,
  formatRowOverflow,
  listCard,
  MOST_ROWS,
  replyWithAttempts,
} from "./records.ts";

const Rescored = AttemptsJson.extend({
  changed: z.array(z.int()).describe("The attempts that the policy decides differently."),
  skipped: z.array(z.int()).describe("Those with no samples."),
});

const STALE =
  "This goal measures differently from the stored samples. /goal replay N --evaluator current measures anew.";

export const rescore = command({
  name: "rescore",
  description: "Decide again from stored samples",
  positional: { attempt: ATTEMPT.optional() },
  flags: { run: RUN, goal: GOAL, all: switchFlag("Every attempt") },
  misuse: (given) => (given.has("all") === given.has("attempt") ? "Give either an attempt or --all." : undefined),
  json: { rescore: Rescored },

  run: async (args, caller) =>
    appendToRun("rescore", args.run, caller, async ({ ledger, record }) => {
      const { host } = caller;
      const attempts = args.attempt === undefined ? [...ledger.state.attempts] : [findAttempt(ledger, args.attempt)];
      const policy = chooseCurrentGoal(host.cwd, ledger.state, args.goal);
      // All are decided before any is recorded, so that a policy that cannot be applied leaves no trace.
      const results = attempts.map((attempt) => ({ attempt, again: decideAgain(attempt, policy) }));
      for (const { attempt, again } of results) {
        if (!again) continue;
        const decided = buildDecision(again.decision, again.reason.code, { id: again.reason.metric ?? "" });
        record({ type: "rescored", attempt: attempt.id, digest: sha256(policy.text), ...decided });
      }
      const scored = results.flatMap(({ attempt, again }) => (again ? attempt : []));
      const isStale = scored.some((attempt) => !policy.metrics.every((metric) => isMeasuredAs(attempt, metric)));
      if (isStale) host.observer.show({ tone: "warning", title: STALE });
      const changed = scored.filter(({ decided, rescored }) => rescored?.decision !== decided?.decision);
      const skipped = results.flatMap(({ attempt, again }) => (again ? [] : attempt.id));
      const more = { changed: changed.map(({ id }) => id), skipped };
      return replyWithAttempts(host.cwd, ledger, attempts, buildRescoreCard(scored, changed, skipped), more);
    }),
});

function buildRescoreCard(scored: Attempt[], changed: Attempt[], skipped: number[]): Card {
  const shown = scored.length > MOST_ROWS ? changed : scored;
  const rows = shown.slice(0, MOST_ROWS).map(({ id, decided, rescored }) => {
    return [`#${id}`, decided?.decision ?? "undecided", rescored?.decision ?? "", rescored?.reason ?? ""];
  });
  return listCard(`Rescored ${plural(scored.length, "attempt")}: ${changed.length} would be decided differently`, [
    ...(rows.length ? formatTable(["", "then", "now", "why"], rows) : []),
    formatRowOverflow(shown),
    skipped.length > 0 && `No samples to decide from: ${formatList(formatAttemptIds(skipped), 10)}`,
    changed.length > 0 && "No file has changed. /goal restore N brings an attempt back.",
  ]);
}

/** The decision that `policy` makes from the stored samples. Missing for an attempt that was decided without any. */
export function decideAgain(attempt: Attempt, policy: Goal): Omit<AttemptDecision, "constraints"> | undefined {
  const { measured, baselined, goal } = attempt;
  if (!measured || !baselined) return undefined;
  const { measurement, given } = measured;
  const { baseline, frozen } = baselined;
  if (policy.metrics.some(({ id }) => valuesOf(measurement.candidate, id).length === 0)) {
    return { decision: "inconclusive", reason: { code: "too-few-samples" } };
  }

  const rules = rulesOf(policy.metrics, frozen);
  const before = rulesOf(goal?.metrics ?? [], frozen);
  const held = { ...given.held };
  // Whether the incumbent was within a bound must be asked anew where the bound is new.
  for (const rule of rules.filter(isConstraint)) {
    const old = before.find(({ id }) => id === rule.id);
    if (isDeepStrictEqual([old?.min, old?.max], [rule.min, rule.max])) continue;
    const isFresh = valuesOf(measurement.incumbent, rule.id).length > 0;
    held[rule.id] = seemsToHold(rule, isFresh ? measurement.incumbent : given.incumbent, baseline);
  }
  return decideAttempt({ ...given, rules, baseline, held }, measurement);
}
