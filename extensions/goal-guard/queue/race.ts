// What the workers of a race share: one sealed goal, one budget, and every probe that has refuted any of them.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sum } from "../collections.ts";
import { orNothing } from "../errors.ts";
import { writingAs } from "../folder/observe.ts";
import type { Goal } from "../goal/goal.ts";
import { followLedger } from "../ledger/ledger.ts";
import { currentAttempt, listBindingProbes, nextProbeId, type RunState } from "../ledger/state.ts";
import { compareWithBaseline } from "../metric/stats/confirm.ts";
import type { Context } from "../run/context.ts";
import { seal } from "../run/seal.ts";
import { takeBlobs } from "../snapshots/merge.ts";
import { findStore, openReader } from "../snapshots/reader.ts";
import type { Reader, Tree } from "../snapshots/snapshots.ts";
import { takeSamples } from "../verify/sampling.ts";
import { listRivals, readRunState, type Ticket, updateTicket, workFolder } from "./ticket.ts";

/** Once the first worker's draft is sealed, the others may start. */
export function shareDraft(ticket: Ticket, { goal, started, seals: [sealed] }: RunState): void {
  if (!goal || !sealed) return;
  const drafted = { from: started.trees.now, to: sealed.trees.now };
  for (const rival of listRivals(ticket))
    if (!rival.goal && rival.stage === "waiting") updateTicket(rival, { goal, drafted });
}

type Span = Record<"from" | "to", Tree>;

/** With the files that the first worker wrote while drafting, such as a reproduction. */
export async function adoptDraft(context: Context, ticket: Ticket, goal: Goal, drafted: Span): Promise<void> {
  const { state, folder } = context;
  const first = listRivals(ticket).find(({ id }) => id === ticket.race) ?? ticket;
  const from = state.trees.now;
  const to = await applyRivalsChange(context, first, drafted, state.trees.now);
  await writingAs(context, "worker", () => folder.swaps.move(from, to, to));
  await seal(context, goal, { by: "draft" });
}

/** Returns the function that records what the ticket's rivals have used, and the probes that bind them. */
export function followRivals(ticket: Ticket): (context: Context) => void {
  const ledgers = new Map<string, () => RunState | undefined>();
  function readRivalsState(rival: Ticket): RunState | [] {
    const key = join(workFolder(rival), rival.id);
    const read = ledgers.get(key) ?? followLedger(workFolder(rival), rival.id);
    ledgers.set(key, read);
    // One that has not begun has no ledger.
    return orNothing(read) ?? [];
  }
  return (context) => recordRivals(context, listRivals(ticket).flatMap(readRivalsState));
}

function recordRivals({ state, record }: Context, rivals: RunState[]): void {
  const all = (name: keyof RunState["used"]): number => sum(rivals.map(({ used }) => used[name]));
  const used = { iterations: all("iterations"), tokens: all("tokens"), cost: all("cost"), billed: all("billed") };
  if (used.tokens !== state.rivals.tokens || used.iterations !== state.rivals.iterations)
    record({ type: "rivalled", ...used });

  for (const { command, files, start, now } of state.goal ? rivals.flatMap(listBindingProbes) : []) {
    const known = [...state.probes.values()].filter(({ listed }) => listed);
    if (known.some((probe) => probe.command === command && isDeepStrictEqual(probe.files, files))) continue;
    const id = nextProbeId(state);
    const attempt = currentAttempt(state);
    const results = { tree: state.trees.start, start: { ...start, id }, now: { ...now, id } };
    record({ type: "probed", attempt, id, command, files, ...results, listed: true });
  }
}

/** Measures the finished runs against each other in pairs, all in the worktree of `context`. A tie goes to the earlier. */
export async function pickBest(context: Context, [first, ...others]: [Ticket, ...Ticket[]]): Promise<Ticket> {
  const { untouched, now } = context.state.trees;
  let best = { ticket: first, tree: now };
  for (const ticket of others) {
    const trees = readRunState(ticket)?.trees ?? { untouched, now };
    const tree = await applyRivalsChange(context, ticket, { from: trees.untouched, to: trees.now }, untouched);
    const { gain } = await takeSamples(context, compareWithBaseline, { candidate: tree, baseline: best.tree });
    if (gain) best = { ticket, tree };
  }
  return best.ticket;
}

/** `onto`, with a change from a rival's store in it. */
async function applyRivalsChange({ snapshots }: Context, rival: Ticket, change: Span, onto: Tree): Promise<Tree> {
  const location = await findStore(workFolder(rival));
  const reader: Reader = location ? openReader(location) : snapshots;
  const changes = await reader.changes(change.from, change.to);
  return snapshots.overlay(onto, await takeBlobs(snapshots, reader, changes));
}
