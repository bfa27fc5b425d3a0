// What a command has shown of a criterion, as against what the judge has only read.

import { z } from "zod";
import { barePath } from "../judge/soundness.ts";
import type { Ruling } from "../ledger/events.ts";
import { findFirstRed, listChecks, type RunState } from "../ledger/state.ts";
import { type Check, type CheckResult, couldNotRun, passed } from "../process/check.ts";

export const Basis = z.object({
  /** Whether a command has shown it, or only the judge's reading. Absent until there is a result. */
  basis: z.enum(["run", "read"]).optional(),
  /** How the commands that it rests on came out without the work. Absent where that is not known. */
  atStart: z.enum(["red", "green"]).optional(),
  /** It rests on an image that the judge was shown. */
  seen: z.boolean().optional(),
});
export type Basis = z.infer<typeof Basis>;

const toColour = (result: CheckResult): Basis["atStart"] => (passed(result) ? "green" : "red");

/** Only the first dry run is of the start. A later one, or one under `base`, has work in it already. */
export function findCheckAtStart(state: RunState, { id, run, must_fail_first }: Check): Basis["atStart"] {
  const onBase = state.verified?.obligations.find((each) => each.kind === "red-on-base" && each.id === `${id}:base`);
  if (onBase?.state === "passed" || (must_fail_first && findFirstRed(state, run))) return "red";
  const [seal] = state.seals;
  const result = seal?.dryRun.find((each) => each.run === run);
  return result && seal?.trees.start === seal?.trees.untouched ? toColour(result) : undefined;
}

/** A probe that lacked a build or a service on the old code has shown nothing of that code. */
export function findProbeAtStart(start: CheckResult): Basis["atStart"] {
  return start.isUnbuilt || start.outage === "before" ? undefined : toColour(start);
}

export function findMetricAtStart({ goal, metrics }: RunState, id: string): Basis["atStart"] {
  const isObjective = goal?.metrics.some((metric) => metric.id === id && metric.direction);
  if (isObjective) return metrics.baselined && "red";
  const held = metrics.baselined?.held[id];
  return held === undefined ? undefined : held ? "green" : "red";
}

/** The basis of a judged criterion is the strongest of its citations. */
export function findBasis(state: RunState, ruling: Ruling, id: string, isMet: boolean): Basis {
  const rulings = ruling.verdict.criteria.filter((criterion) => criterion.id === id.toLowerCase());
  const cited = rulings
    .flatMap(({ citations }) => citations)
    .map(({ path }) => weighCitation(state, barePath(path), isMet));
  const images = ruling.sight?.cited.filter(({ criteria }) => criteria.includes(id.toLowerCase())) ?? [];
  const isDrawn = images.some(({ origin }) => origin === "probe" || origin === "check");
  const ran = cited.filter(({ basis }) => basis === "run");
  if (ran.some(({ atStart }) => atStart === "red")) return { basis: "run", atStart: "red", seen: isDrawn || undefined };
  // A command that draws a picture passes whatever the picture shows, so its colour says nothing.
  if (isDrawn) return { basis: "run", seen: true };
  const strongest = ran[0] ?? cited.find(({ atStart }) => atStart) ?? { basis: "read" };
  return { ...strongest, seen: images.length > 0 || undefined };
}

/**
 * What citing this id is worth. A command must have come out as the ruling says. A check or a metric was not made for
 * the criterion, so one that held before the work as well shows nothing of it.
 */
function weighCitation(state: RunState, id: string, isMet: boolean): Basis {
  const probe = state.probes.get(id);
  if (probe) {
    const agrees = passed(probe.now) === isMet && !couldNotRun(probe.now) && probe.withdrawn === undefined;

    return agrees ? { basis: "run", atStart: findProbeAtStart(probe.start) } : { basis: "read" };
  }
  const check = listChecks(state).find((each) => each.id === id);
  const result = check && state.checks.get(id);
  const holds = result ? passed(result) : state.metrics.met[id];
  if (holds !== isMet) return { basis: "read" };
  const atStart = check ? findCheckAtStart(state, check) : findMetricAtStart(state, id);
  return { basis: atStart === "red" || !isMet ? "run" : "read", atStart };
}

/** A criterion's basis in a few words, for the proof, the report and a pull request. Empty until there is a result. */
export function describeBasis({ basis, atStart, seen, status }: Basis & { status: string }): string {
  if (!basis) return "";
  const isMet = status !== "unmet";
  if (basis === "read") {
    const how = seen ? "only read and looked at" : "only read";
    return isMet && atStart === "green" ? `${how}: what it cites was green at the start too` : how;
  }
  const how = seen ? "run and looked at" : "run";
  if (!isMet || !atStart) return how;
  return `${how}: ${atStart === "red" ? "red at the start, green now" : "green at the start too"}`;
}
