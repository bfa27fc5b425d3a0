// Which milestone a run is at, and what is asked of a stop until the last one is proved.

import type { Goal, Milestone } from "../goal/goal.ts";
import { listRedIds } from "../process/check.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import type { EventOf, Ruling, Trees } from "./events.ts";

/** The stop at which a milestone was proved, and the verdict that did it. */
export interface Proved {
  attempt: number;
  ruling?: Ruling;
}

interface Progress {
  goal?: Goal;
  seals: EventOf<"sealed">[];
  proved: Map<number, Proved>;
  trees: Trees;
}

export type Numbered = Milestone & { number: number; count: number };

export function listMilestones({ goal }: Progress): Numbered[] {
  return (goal?.milestones ?? []).map((milestone, at, all) => ({ ...milestone, number: at + 1, count: all.length }));
}

/** The first that is not proved. With none, a stop is held against the whole goal. */
export function findOpenMilestone(state: Progress): Numbered | undefined {
  return listMilestones(state).find(({ number }) => !state.proved.has(number));
}

/** Whether this check or metric must hold now. A check of no milestone's must stay green, or be so by the end. */
export function isInForce(state: Progress, id: string): boolean {
  const current = findOpenMilestone(state);
  if (!current) return true;
  const owner = listMilestones(state).find(({ criteria }) => criteria.includes(id));
  if (owner) return owner.number === current.number || state.proved.has(owner.number);
  const isMetric = state.goal?.metrics.some((metric) => metric.id === id);
  return !isMetric && !listRedIds(state.seals.at(-1)?.dryRun).includes(id);
}

/** What the judge's diff starts from. A milestone with no change of its own may have been met by earlier work. */
export function judgedFrom(state: Progress): Tree {
  const { start, now, milestone = start } = state.trees;
  return findOpenMilestone(state) && milestone !== now ? milestone : start;
}
