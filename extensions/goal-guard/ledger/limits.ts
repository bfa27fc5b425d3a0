// How much of its allowance a run has used.

import { DEFAULT_LIMITS, type Limits } from "../goal/goal.ts";
import { UNLIMITED } from "../goal/values.ts";
import type { RunState } from "./state.ts";

export interface Meter {
  name: keyof Limits;
  used: number;
  limit: number | undefined;
}

const ITERATIONS_A_MILESTONE = 3;

const limitsSet = (state: RunState): Limits => state.goal?.limits ?? state.started.request.limits;

/** A subscription's cost is nominal, so it counts only against a limit that somebody set. */
const costCounted = (state: RunState): "billed" | "cost" => (limitsSet(state).cost === undefined ? "billed" : "cost");

/** `time` is the run's clock, for callers that have a fresher one than the last event's. */
export function readMeters(state: RunState, time = state.used.time): Record<keyof Limits, Meter> {
  const set = limitsSet(state);
  const used = usedInAll(state);
  const { renewedAt } = state;
  const needed = ITERATIONS_A_MILESTONE * (state.goal?.milestones?.length ?? 0);
  const defaults = { ...DEFAULT_LIMITS, iterations: Math.max(DEFAULT_LIMITS.iterations ?? 0, needed) };
  const meter = (name: keyof Limits, used: number): Meter => {
    const limit = set[name] ?? defaults[name];
    return { name, used, limit: limit === UNLIMITED ? undefined : limit };
  };
  const cost = costCounted(state);
  return {
    iterations: meter("iterations", used.iterations - renewedAt.iterations),
    time: meter("time", time - renewedAt.time),
    cost: meter("cost", used[cost] - renewedAt[cost]),
    tokens: meter("tokens", used.tokens - renewedAt.tokens),
  };
}

/** What may still be spent, keyed as `state.used` is. Missing where there is no limit. */
export function allowanceLeft(state: RunState): { tokens?: number; cost?: number; billed?: number } {
  const { tokens, cost } = readMeters(state);
  const left = ({ used, limit }: Meter): number | undefined => (limit === undefined ? undefined : limit - used);
  return { tokens: left(tokens), [costCounted(state)]: left(cost) };
}

/** A race has one budget. Its time is each worker's own. */
export function usedInAll({ used, rivals }: RunState): RunState["used"] {
  const total = { ...used };
  for (const name of ["iterations", "tokens", "cost", "billed"] as const) total[name] += rivals[name];
  return total;
}

/** The first limit that is reached once `ahead` is added to what is used. */
export function findSpentMeter(state: RunState, ahead: Limits = {}, time?: number): Meter | undefined {
  const meters = Object.values(readMeters(state, time));
  return meters.find(({ name, used, limit }) => limit !== undefined && used + (ahead[name] ?? 0) >= limit);
}

/** The limit on cost or on tokens, if one is reached. */
export function findSpentModelMeter(state: RunState): Meter | undefined {
  const { cost, tokens } = readMeters(state);
  return [cost, tokens].find(({ used, limit }) => limit !== undefined && used >= limit);
}
