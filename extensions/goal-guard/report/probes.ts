// The judge's probes, as the user sees them.

import { probeOutcome, probeSource } from "../judge/probe.ts";
import { barePath } from "../judge/soundness.ts";
import type { Citation } from "../judge/verdict.ts";
import type { ProbeState, RunState } from "../ledger/state.ts";
import { describeStatus } from "../process/check.ts";
import type { Card } from "../text/card.ts";
import { oneLine, paragraphs } from "../text/format.ts";

type Shown = Pick<ProbeState, "id" | "command" | "files" | "start" | "now">;

export const beforeAndAfter = ({ start, now }: Shown): string =>
  `${describeStatus(start)} at the start, ${describeStatus(now)} now`;

export function probeCard(probe: Shown): Card {
  const { id, command, start, now } = probe;
  const title = `Probe ${id} ${beforeAndAfter(probe)}: ${oneLine(command, 80)}`;
  return { tone: "info", title, body: paragraphs([probeSource(probe), probeOutcome(id, start, now)]), folded: true };
}

export const citedProbe = ({ probes }: RunState, { path }: Citation): ProbeState | undefined =>
  probes.get(barePath(path));

/** The probes that showed a fault, and those that the last verdict cites. */
export function listNotableProbes(state: RunState): ProbeState[] {
  const citations = state.lastRuling?.verdict.criteria.flatMap((criterion) => criterion.citations) ?? [];
  const cited = citations.map((citation) => citedProbe(state, citation));
  const standing = [...state.probes.values()].filter(({ withdrawn }) => withdrawn === undefined);
  return standing.filter((probe) => probe.listed || cited.includes(probe));
}
