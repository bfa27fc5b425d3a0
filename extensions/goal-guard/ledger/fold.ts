// How each event moves a run's state. The state is updated in place, so that a long ledger folds in linear time.

import { findObjective, type Goal, type Milestone } from "../goal/goal.ts";
import { isSameSurroundings } from "../goal/services.ts";
import { showsFault } from "../judge/probe.ts";
import { hasDrifted, storedAfter } from "../metric/stats/compare.ts";
import type { Measurement } from "../metric/stats/context.ts";
import { valuesOf } from "../metric/stats/samples.ts";
import { type CheckResult, digestResult, listRed, passed } from "../process/check.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { maskedJson } from "../text/secrets.ts";
import type { EventOf, Held, LedgerEvent } from "./events.ts";
import { findSpentMeter, usedInAll } from "./limits.ts";
import { findOpenMilestone, listMilestones, type Numbered, type Proved } from "./milestones.ts";
import { buildPairings, listObjectives } from "./queries.ts";
import type { Attempt, RunState } from "./state.ts";
import {
  currentAttempt,
  isKept,
  isNews,
  listBindingProbes,
  lookUpAttempt,
  noSpend,
  outcomeOf,
  resultKey,
} from "./state.ts";

export function apply(state: RunState, event: LedgerEvent): void {
  state.used.time = Math.max(state.used.time, event.clock);
  if (event.type === "changed") applyChange(state, event);
  trackWorker(state, event);
  if ("trees" in event) state.trees = event.trees;
  const attempt = "attempt" in event ? findOrOpenAttempt(state, event) : undefined;
  const { metrics } = state;
  switch (event.type) {
    case "sealed":
      applySeal(state, event);
      break;
    case "added":
      state.additions.push(event);
      // Other words than the answer to one of those questions may settle any of them.
      state.assumed = state.assumed.some(({ question }) => question === event.question)
        ? state.assumed.filter(({ question }) => question !== event.question)
        : state.assumed.map((each) => ({ ...each, mayBeOutdated: each.mayBeOutdated || !event.source }));
      Object.assign(state, { reusable: undefined, stale: 0, declined: [] });
      // The judge upheld them against other words.
      for (const probe of state.probes.values()) probe.upheld = [];
      break;
    case "assumed":
      state.assumed.push(event);
      break;
    case "declined":
      state.declined.push(event.ruling);
      break;
    case "goal_edited":
      state.editedTo = event.digest;
      break;
    case "spent":
      for (const spend of [state.used, state.spend[event.by], state.spend.sinceAttempt]) {
        spend.tokens += event.tokens;
        spend.cost += event.cost;
      }
      if (!event.subscription) state.used.billed += event.cost;
      break;
    case "writing":
      state.writing = event;
      if (event.by === "worker") state.unverified = false;
      // A hook may stage what a check has built, with no change to its bytes.
      for (const path of (event.by === "hook" && event.paths) || [])
        if (state.paths.byproducts.has(path)) state.paths.hooked.add(path);
      break;
    case "served":
      for (const path of event.paths) state.paths.served.add(path);
      break;
    case "blocked":
      state.blocked.push(event.command);
      break;
    case "excepted":
      state.exceptions.push(event);
      break;
    case "stopped":
      openAttempt(state, event);
      break;
    case "checked":
      if (event.side === "candidate") applyChecks(state, event, attempt);
      else metrics.incumbent.checks = mapPassed(event.results);
      break;
    case "tested":
      if (attempt) attempt.tested = event;
      break;
    case "verified":
      state.verified = event;
      break;
    case "dry_ran":
      applyDryRun(state, event.result);
      break;
    case "tried_old":
      state.oldRuns.push(event);
      break;
    case "guarded":
      state.guarded = event;
      break;
    case "hidden_checked":
      state.hiddenPassed = event.passed;
      break;
    case "baselined":
      Object.assign(metrics, { baselined: event, outdated: false });
      metrics.incumbent.samples = event.tree === state.trees.incumbent ? event.baseline.samples : {};
      if (event.tree === state.trees.incumbent) metrics.incumbent.constraints = event.held;
      break;
    case "measured":
      if (attempt) Object.assign(attempt, { measured: event, baselined: metrics.baselined });
      metrics.exactEnded.push(...event.measurement.exactEnded);
      if (attempt) attempt.pairings = buildPairings(state, event.measurement);
      applyRivalRuns(state, event.measurement);
      break;
    case "decided":
      if (attempt) applyDecision(state, event, attempt);
      if (event.decision === "keep") for (const set of [state.paths.touched, state.paths.contested]) set.clear();
      break;
    case "confirmed":
      metrics.confirmed = event;
      metrics.exactEnded.push(...event.confirmation.exactEnded);
      if (event.confirmation.counted) metrics.asked++;
      break;
    case "compared":
      metrics.compared = event;
      metrics.exactEnded.push(...event.comparison.exactEnded);
      break;
    case "assessed":
      Object.assign(metrics, { finishing: event.finishing, met: event.met });
      break;
    case "probed": {
      const { id, command, files, show, tree, start, now, listed } = event;
      state.probes.set(id, { id, command, files, show, tree, start, now, listed, upheld: [] });
      break;
    }
    case "reprobed":
      state.probeTrouble = event.trouble;
      for (const now of event.results) Object.assign(state.probes.get(now.id) ?? {}, { now, tree: event.tree });
      break;
    case "disputed": {
      const probe = state.probes.get(event.id);
      if (!event.withdrawn) probe?.upheld.push(event.ruling);
      else if (probe) {
        probe.withdrawn = event.ruling;
        state.reusable = undefined;
      }
      break;
    }
    case "judged":
      attempt?.rulings.push(event);
      if (event.complaints.length === 0) applyVerdict(state, event);
      break;
    case "proved":
      state.proved.set(event.milestone, { attempt: event.attempt, ruling: state.lastRuling });
      state.lastRuling = state.reusable = undefined;
      // After the last one, the same stop is still to be held against the whole.
      state.unverified = findOpenMilestone(state) === undefined;
      state.stale = 0;
      break;
    case "rebased":
      applyRebase(state, event);
      break;
    case "held":
      state.held = event.checks;
      break;
    case "waived":
      state.waivers.push(event);
      break;
    case "rivalled": {
      const { iterations, tokens, cost, billed } = event;
      Object.assign(state.rivals, { iterations, tokens, cost, billed });
      break;
    }
    case "committed":
      state.commits.push(event);
      break;
    case "branched":
      state.branched = event;
      break;
    case "switched":
      state.branches.push(event.branch);
      break;
    case "unlanded":
      state.unlanded = event;
      break;
    case "revoked":
      for (const later of state.attempts) if (later.id >= event.from && isKept(later)) later.revoked = event.reason;
      startOverFrom(state, event.incumbent);
      metrics.best = state.attempts.findLast(isKept);
      break;
    case "iterated":
      if (attempt) attempt.directive = event.directive;
      closeIteration(state, event);
      break;
    case "fell_back":
      state.fallbacks.push(event);
      if (event.who === "worker") Object.assign(state, { worker: event.to, stale: 0 });
      else state.judges = state.judges.with(0, event.to);
      break;
    case "sent":
      state.sent = event;
      break;
    case "paused":
    case "ended":
      Object.assign(state, { halt: event, treesAtHalt: state.trees, sent: undefined });
      break;
    case "resumed":
      if (outcomeOf(state) === "limit" || findSpentMeter(state)) state.renewedAt = usedInAll(state);
      Object.assign(state, { worker: event.worker, judges: event.judges, fencing: event.fencing, stale: 0 });
      state.halt = state.reusable = state.restored = state.sent = undefined;
      metrics.sinceKeep = 0;
      break;
    // The user's own work on the record.
    case "replayed":
      if (attempt) attempt.replays = [...(attempt.replays ?? []), event];
      break;
    case "rescored":
      if (attempt) attempt.rescored = event;
      break;
    case "pinned":
      if (attempt) attempt.pinned = event.pinned;
      break;
    case "pruned":
      for (const id of event.attempts) Object.assign(lookUpAttempt(state, id) ?? {}, { pruned: true });
      break;
    case "saved":
      state.saves.push(event);
      break;
    case "restored":
      state.restored = event;
      if (!event.resumable) break;
      goOnFrom(state, event.left);
      keepProofs(state, ({ number }) => {
        const proved = state.proved.get(number);
        return proved && proved.attempt <= event.attempt ? proved : undefined;
      });
      break;
  }
}

/** An attempt whose `stopped` line is damaged still gets the rest of its story. */
function findOrOpenAttempt(state: RunState, event: Extract<LedgerEvent, { attempt: number }>): Attempt | undefined {
  if (event.attempt <= currentAttempt(state)) return lookUpAttempt(state, event.attempt);
  if (!["checked", "measured", "decided", "judged", "iterated"].includes(event.type)) return undefined;
  const unknown = { trees: state.trees, paths: [], hypothesis: "", fingerprint: "" };
  return Object.assign(openAttempt(state, { ...event, ...unknown, type: "stopped" }), { lost: true });
}

function applySeal(state: RunState, event: EventOf<"sealed">): void {
  const earlier = state.goal;
  state.goal = event.goal;
  state.seals.push(event);
  // A test that failed for want of a database is no known failure once there is one.
  if (earlier && !isSameSurroundings(earlier, event.goal)) state.oldRuns = [];
  state.checks = new Map(event.dryRun.map((result) => [result.id, result]));
  state.editedTo = state.lastRuling = state.verified = undefined;
  state.redStreaks.clear();
  state.declined = [];
  state.stale = 0;
  for (const result of event.dryRun) state.seen.add(digestResult(result));
  // The probes were written against the goal as it was. The worker's own amendment must not rid it of them.
  if (!event.granted) for (const probe of listBindingProbes(state)) probe.withdrawn = "The user amended the goal.";
  const proofs = new Map(
    earlier?.milestones?.map((each, at) => [serializeDemands(earlier, each), state.proved.get(at + 1)]),
  );
  keepProofs(state, (milestone) => proofs.get(serializeDemands(event.goal, milestone)));

  forgetIncumbent(state);
  forgetStanding(state);
  Object.assign(state.metrics, { outdated: true, finishing: false, sinceKeep: 0 });
  if (state.trees.incumbent === state.trees.now) state.metrics.incumbent.checks = mapPassed(event.dryRun);
}

function applyDryRun({ seals, checks, seen }: RunState, result: CheckResult): void {
  const [first] = seals;
  if (first) seals[0] = { ...first, dryRun: [...first.dryRun, result] };
  if (seals.length === 1 && !checks.has(result.id)) checks.set(result.id, result);
  seen.add(digestResult(result));
}

/** All that a milestone asks for. Its place and the ids of its criteria may change without changing that. */
function serializeDemands({ checks, metrics, judged }: Goal, { title, text, criteria }: Milestone): string {
  const own = [...checks, ...metrics, ...judged].filter(({ id }) => criteria.includes(id));
  const demands = own.map(({ id: _, ...demand }) => Object.entries(demand).sort());
  return maskedJson([title, text, demands]);
}

/** The work of a milestone that is open again may lie anywhere in the run's change. */
function keepProofs(state: RunState, proofOf: (milestone: Numbered) => Proved | undefined): void {
  const proved = new Map<number, Proved>();
  for (const milestone of listMilestones(state)) {
    const proof = proofOf(milestone);
    if (proof) proved.set(milestone.number, proof);
  }
  const { milestone: _, ...others } = state.trees;
  if (proved.size < state.proved.size) state.trees = others;
  state.proved = proved;
}

function trackWorker({ workerSpans, hasJobs }: RunState, event: LedgerEvent): void {
  const open = workerSpans.at(-1)?.to === undefined && workerSpans.at(-1);
  if (!open && (event.type === "sent" || (event.type === "writing" && event.by === "worker")))
    workerSpans.push({ from: event.at });
  if (open && event.type === "changed" && !hasJobs) open.to = event.at;
}

function applyChange(state: RunState, event: EventOf<"changed">): void {
  const { paths } = state;
  const { worker = [], user = [], command = [], hook = [], guard = [], unknown = [] } = event.paths;
  const add = (set: Set<string>, list: string[]): void => {
    for (const path of list) set.add(path);
  };
  const isUnnamed = !state.started.isolated && !state.writing?.paths;
  for (const path of worker) paths.unnamed[isUnnamed ? "add" : "delete"](path);
  state.writing = undefined;
  state.hasJobs = event.jobs ?? state.hasJobs;
  const { renames = [] } = event;
  const work = [...worker, ...hook, ...unknown, ...renames.map(({ to }) => to)];
  for (const path of hook) if (!paths.worked.has(path)) paths.hooked.add(path);
  for (const path of worker) paths.hooked.delete(path);
  for (const { from } of renames) paths.renamed.add(from);
  add(paths.touched, work);
  add(paths.worked, work);
  add(paths.user, user);
  add(paths.writtenByCommand, command);
  add(paths.byproducts, event.byproducts);
  add(paths.shared, event.shared);
  add(paths.contested, event.contested);
  for (const path of worker) paths.writtenByCommand.delete(path);
  for (const path of work) paths.untouchedByproducts.delete(path);
  add(paths.untouchedByproducts, event.byproducts);
  for (const path of guard) for (const set of [paths.touched, paths.contested]) set.delete(path);
  // The worker's file is evidence still, after it has been conceded to the user.
  const reworked = user.filter((path) => paths.worked.has(path));
  if (event.trees.now !== state.trees.now) add(paths.moved, [...worker, ...command, ...event.shared, ...reworked]);
  if (worker.length) state.workerChanges++;
  if (user.length === 0) return;
  state.userChanges++;
  forgetIncumbent(state);
  state.metrics.outdated = true;
}

function openAttempt(state: RunState, event: EventOf<"stopped">): Attempt {
  const { attempt: id, at, trees, paths, hypothesis, subject, fingerprint } = event;
  // A verification that was cut short is taken up again under the same number.
  const again = state.attempts.at(-1)?.id === id ? state.attempts.pop() : undefined;
  if (state.attempts.at(-1)?.spend === state.spend.sinceAttempt) state.spend.sinceAttempt = noSpend();
  const spend = state.spend.sinceAttempt;
  const rulings = again?.rulings ?? [];
  const { goal } = state;
  const attempt: Attempt = { id, at, trees, paths, hypothesis, subject, fingerprint, goal, checks: [], rulings, spend };
  attempt.pinned = again?.pinned;
  state.attempts.push(attempt);
  state.unverified = true;
  state.rebased = undefined;
  state.paths.moved.clear();
  return attempt;
}

function applyChecks(state: RunState, event: EventOf<"checked">, attempt: Attempt | undefined): void {
  const { results } = event;
  // Checks that run after the decision are on the tree that it left, which need not be this attempt's.
  if (attempt && !attempt.decided) attempt.checks = results;
  for (const result of results) {
    state.checks.set(result.id, result);
    if (passed(result) && state.redOn.has(resultKey(event, result.id))) state.flaky.add(result.id);
  }
  for (const { id, status } of listRed(results)) if (status !== "pending") state.redOn.add(resultKey(event, id));
}

function applyVerdict(state: RunState, event: EventOf<"judged">): void {
  const { state: said, revoke_from: revokes, probes } = event.verdict;
  const reusable = said === "CONTINUE" || (said === "REDIRECT" && !revokes);
  state.reusable = reusable ? { key: event.key, ruling: event } : undefined;
  state.lastRuling = event;
  if (said === "DONE") return;
  for (const probe of (probes ?? []).flatMap((id) => state.probes.get(id) ?? [])) {
    if (probe.tree === state.trees.now && showsFault(probe.now)) probe.listed = true;
  }
}

function closeIteration(state: RunState, event: EventOf<"iterated">): void {
  const { identity, marks = [], red } = event;
  state.used.iterations++;
  state.unverified = false;
  state.stale = isNews(state, event) ? 0 : state.stale + 1;
  for (const mark of [identity, ...marks]) state.seen.add(mark);
  state.redStreaks = new Map(red.map((id) => [id, (state.redStreaks.get(id) ?? 0) + 1]));
  state.spend.sinceAttempt = noSpend();
}

/** As after a revoke, the tree that is left is the one to beat, and nothing known of the last one holds for it. */
function goOnFrom(state: RunState, left: Tree): void {
  startOverFrom(state, left);
  state.unverified = false;
  state.lastRuling = state.verified = undefined;
  state.checks.clear();
}

/** The run is as one that began on the new tree, and has yet to show its work. */
function applyRebase(state: RunState, event: EventOf<"rebased">): void {
  const { trees, head, paths } = event;
  state.earlierRulings.push(...(state.attempts.at(-1)?.rulings.filter(({ complaints }) => !complaints.length) ?? []));
  goOnFrom(state, trees.incumbent);
  Object.assign(state, { started: { ...state.started, trees, head }, origin: trees.start, rebased: event });
  Object.assign(state, { writing: undefined, guarded: undefined, commits: [], branched: undefined });
  if (!event.keepsBudget) state.renewedAt = usedInAll(state);
  for (const set of [state.paths.user, state.paths.shared, state.paths.contested]) set.clear();
  state.paths.touched = new Set(paths);
  state.metrics.outdated = true;
  state.userChanges++;
}

function startOverFrom(state: RunState, incumbent: Tree): void {
  forgetIncumbent(state);
  forgetStanding(state);
  state.trees = { ...state.trees, incumbent };
  Object.assign(state.metrics, { finishing: false, sinceKeep: 0, best: undefined });
  // What lost against a dishonest gain deserves another try.
  state.metrics.rejected.clear();
}

function applyRivalRuns(state: RunState, { candidate, incumbent }: Measurement): void {
  const { metrics } = state;
  const [objective] = listObjectives(state);
  const { baselined } = metrics;
  if (!objective || !baselined?.baseline.sparing) return;
  const { id } = objective;
  metrics.sinceRival = valuesOf(incumbent, id).length ? 0 : metrics.sinceRival + valuesOf(candidate, id).length;
  // What lost against runs from a faster machine deserves another try.
  if (hasDrifted(baselined, objective, metrics.incumbent.samples, incumbent)) metrics.rejected.clear();
  metrics.incumbent.samples = storedAfter(baselined, objective, metrics.incumbent.samples, incumbent);
}

function applyDecision(state: RunState, event: EventOf<"decided">, attempt: Attempt): void {
  const { metrics } = state;
  attempt.decided = event;
  if (event.decision !== "keep") {
    metrics.sinceKeep++;
    if (attempt.measured) metrics.rejected.set(event.stamp, attempt);
    return;
  }
  state.trees = { ...state.trees, incumbent: state.trees.now };
  Object.assign(metrics, { sinceKeep: 0, best: attempt });
  if (findObjective(state.goal)) forgetStanding(state);
  metrics.incumbent = {
    samples: attempt.measured?.measurement.candidate ?? {},
    constraints: event.constraints ?? metrics.incumbent.constraints,
    checks: mapPassed(attempt.checks),
  };
}

function forgetIncumbent({ metrics }: RunState): void {
  metrics.incumbent = { samples: {}, constraints: metrics.incumbent.constraints };
}

function forgetStanding({ metrics }: RunState): void {
  Object.assign(metrics, { met: {}, confirmed: undefined, compared: undefined });
}

function mapPassed(results: CheckResult[]): Held {
  return Object.fromEntries(results.map((result) => [result.id, passed(result)]));
}
