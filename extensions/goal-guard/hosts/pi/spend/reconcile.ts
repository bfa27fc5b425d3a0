// A subagent tells us what it spends, and the extension that started it may report the same sum again: reply by reply,
// for one subagent, or for several at once. A report names no subagent, so it is known by its amount.

import { groupBy, sum } from "../../../collections.ts";
import type { Charge } from "./charges.ts";

/** Sums of the same prices differ by this much, in dollars, with the order of adding. */
const ROUNDING = 1e-9;

/** Returns a function that takes each charge in the order of its making, and gives the part that is not counted yet. */
export function createReconciler(): (charge: Charge, isSubagents: boolean) => Charge {
  /** What subagents have told us, and no report has repeated. */
  let unreported: Charge[] = [];
  /** Keyed by session. What subagents have told us since that session's last reply, so during its present tool calls. */
  const recent = new Map<string, Set<Charge>>();

  function deduct(report: Charge): Charge {
    const fits = ({ session, provider }: Charge): boolean =>
      session !== report.session && [undefined, provider].includes(report.provider);
    const candidates = unreported.filter(fits);
    const meanwhile = candidates.filter((charge) => recent.get(report.session)?.has(charge) ?? true);
    const exact = findExact(report, candidates);
    // A report that is larger holds other spending too. Only what came during the same tool calls can be part of it.
    const repeated = exact ?? takeWholeSubagents(report, meanwhile);
    unreported = unreported.filter((charge) => !repeated.includes(charge));
    if (exact) return { ...report, tokens: 0, cost: 0 };
    const tokens = Math.max(0, report.tokens - sum(repeated.map((charge) => charge.tokens)));
    return { ...report, tokens, cost: report.cost - sum(repeated.map((charge) => charge.cost)) };
  }

  return (charge, isSubagents) => {
    const fresh = charge.kind === "report" ? deduct(charge) : charge;
    // An extension adds up the replies that it sees, and so misses the upkeep.
    if (isSubagents && charge.kind !== "upkeep") {
      unreported.push(charge);
      for (const since of recent.values()) since.add(charge);
    }
    if (charge.kind === "reply") recent.set(charge.session, new Set());
    return fresh;
  };
}

/** What is left of the report without these charges: in dollars, or in tokens where the model has no price. */
function computeRemainder(report: Charge, charges: Charge[]): number {
  const unit = report.cost > 0 ? "cost" : "tokens";
  return report[unit] - sum(charges.map((charge) => charge[unit]));
}

/** A subagent's replies are one group, and the reports of its own tools another: an extension may pass on either. */
const splitBySubagent = (charges: Charge[]): Charge[][] => [
  ...groupBy(charges, ({ session, kind }) => `${session} ${kind}`).values(),
];

function findExact(report: Charge, charges: Charge[]): Charge[] | undefined {
  const beginnings = splitBySubagent(charges).flatMap((ofOne) => ofOne.map((_, last) => ofOne.slice(0, last + 1)));
  const ways = [...charges.map((charge) => [charge]), ...beginnings, takeWholeSubagents(report, charges)];
  return ways.find((way) => Math.abs(computeRemainder(report, way)) < ROUNDING);
}

/** The charges of as many whole subagents as the report can hold, the latest first. */
function takeWholeSubagents(report: Charge, charges: Charge[]): Charge[] {
  const taken: Charge[] = [];
  for (const ofOne of splitBySubagent(charges).reverse()) {
    if (computeRemainder(report, [...taken, ...ofOne]) > -ROUNDING) taken.push(...ofOne);
  }
  return taken;
}
