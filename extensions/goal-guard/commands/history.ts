// `history`: a run's attempts, or the folder's runs.

import { z } from "zod";
import { messageOf } from "../errors.ts";
import { findFolderOwner } from "../folder/home/lock.ts";
import { findObjective } from "../goal/goal.ts";
import { Decision, Paths } from "../ledger/events.ts";
import { describeDamage, type Ledger, listRuns, openLedger } from "../ledger/ledger.ts";
import {
  baselineValues,
  findComparableMedian,
  isMeasuredAs,
  listPairedSamples,
  listRegressions,
  unitOf,
} from "../ledger/queries.ts";
import { isKept, listMetricIds, outcomeOf, type RunState } from "../ledger/state.ts";
import { PLATEAU } from "../metric/stats/rule.ts";
import { median } from "../metric/stats/summary.ts";
import { hasBegun, listTickets, workFolder } from "../queue/ticket.ts";
import { describeTickets } from "../queue/view.ts";
import {
  AttemptsJson,
  attemptCounts,
  attemptsJson,
  attemptTable,
  countFates,
  formatTable,
} from "../report/attempts.ts";
import { changeText, sparkline } from "../report/metrics.ts";
import { StatusJson } from "../report/status.ts";
import { chooseTitle } from "../report/summary.ts";
import type { Card } from "../text/card.ts";
import { asTsv } from "../text/escape.ts";
import { formatAmount, formatList, joined, money, plural } from "../text/format.ts";
import { command, jsonOrCard, RUN, switchFlag } from "./command.ts";
import { findRecords, isStored, listCard, MOST_ROWS, withDamage } from "./records.ts";

const Trend = z.object({
  metric: z.string(),
  kept: z.array(z.number()).describe("The baseline's median, then each keep's, free of drift."),
});

export const HistoryJson = AttemptsJson.extend({
  counts: z.record(z.enum([...Decision.options, "revoked", "undecided"]), z.int()),
  trend: Trend.optional(),
  plateau: z.object({ sinceKeep: z.int(), reached: z.boolean() }),
  regressions: z.array(z.object({ attempt: z.int(), criteria: z.array(z.string()) })),
  saves: z.array(z.object({ id: z.int(), at: z.string(), restoring: z.int(), paths: Paths })),
});
export type HistoryJson = z.infer<typeof HistoryJson>;

const RunRow = z.object({
  run: z.string(),
  name: z.string().optional().describe("Of a goal that was handed over."),
  landed: z.boolean().optional(),
  state: z.enum([...StatusJson.shape.state.options, "unreadable"]),
  goal: z.string().describe("Its title, or why it is unreadable."),
  attempts: z.int(),
  cost: z.number(),
});
const RUN_COLUMNS = ["run", "state", "attempts", "cost", "goal"] as const;

export const RunsJson = z.object({
  version: z.literal(1),
  run: z.string().nullable().describe("The latest."),
  attempts: AttemptsJson.shape.attempts.max(0),
  runs: z.array(RunRow),
});
export type RunsJson = z.infer<typeof RunsJson>;

export const history = command({
  name: "history",
  readsRecords: true,
  description: "Attempts, decisions and the trend",
  flags: { run: RUN, runs: switchFlag("List the runs"), tsv: switchFlag("Export for a spreadsheet") },
  json: { history: HistoryJson, runs: RunsJson },

  async run({ run, runs, tsv }, { host }) {
    if (runs) {
      const json = buildRunsJson(host.cwd);
      const rows = json.runs.map((each) => RUN_COLUMNS.map((column) => each[column]));
      return { json, card: buildRunsCard(json), raw: tsv ? asTsv([[...RUN_COLUMNS], ...rows]) : undefined };
    }
    const { cwd, ledger } = findRecords(host.cwd, run);
    const json = buildHistoryJson(ledger, await isStored(cwd, ledger));
    if (!tsv) return jsonOrCard(json, () => withDamage(ledger, buildHistoryCard(ledger.state, json)));
    // On stdout the warning would become a row.
    const damage = describeDamage(ledger);
    if (damage) host.observer.show({ tone: "warning", title: damage });
    return { json, raw: formatHistoryTsv(ledger.state, json) };
  },
});

export function buildHistoryJson(ledger: Ledger, stored: boolean): HistoryJson {
  const { state } = ledger;
  const { sinceKeep } = state.metrics;
  return {
    ...attemptsJson(ledger, state.attempts, stored),
    counts: countFates(state.attempts),
    trend: computeTrend(state),
    plateau: { sinceKeep, reached: sinceKeep >= PLATEAU },
    regressions: listRegressions(state),
    saves: state.saves.map(({ id, at, restoring, paths }) => ({ id, at, restoring, paths })),
  };
}

function computeTrend(state: RunState): HistoryJson["trend"] {
  const objective = findObjective(state.goal);
  const start = baselineValues(state, objective?.id ?? "");
  if (!objective || start.length === 0) return undefined;
  const kept = state.attempts.filter((attempt) => isKept(attempt) && isMeasuredAs(attempt, objective));
  const levels = kept.flatMap((attempt) => findComparableMedian(state, attempt, objective.id) ?? []);
  return { metric: objective.id, kept: [median(start), ...levels] };
}

export function buildHistoryCard(state: RunState, { trend, plateau, regressions, saves }: HistoryJson): Card {
  const hidden = state.attempts.length - MOST_ROWS;
  const worse = regressions.toReversed().map(({ attempt, criteria }) => `#${attempt} (${formatList(criteria, 2)})`);
  const since = `${plural(plateau.sinceKeep, "attempt")} running with no keep`;
  const lines = [
    hidden > 0 && `… ${plural(hidden, "earlier attempt")}; --tsv, --json and /goal report have more`,
    ...attemptTable(state, state.attempts.slice(-MOST_ROWS)),
    state.attempts.length ? attemptCounts(state) : "No attempt has been made yet.",
    trend && formatTrend(state, trend),
    trend && plateau.sinceKeep > 0 && (plateau.reached ? `Plateau: ${since}` : `No plateau: ${since}, of ${PLATEAU}`),
    worse.length && `Regressions: ${formatList(worse, 5)}`,
    ...saves.slice(-3).map(({ id, restoring }) => `Saved before restore ${restoring}: /goal restore ${id}`),
    `Run ${state.id}. --runs lists every run.`,
  ];
  return listCard(`History: ${chooseTitle(state)}`, lines);
}

function formatTrend(state: RunState, { metric, kept }: z.infer<typeof Trend>): string {
  const unit = unitOf(state.metrics, metric);
  const best = state.attempts.findLast(isKept);
  const first = kept.slice(0, 1);
  const last = kept.slice(-1);
  const from = `Trend: ${metric} ${formatAmount(median(first), unit)}`;
  if (kept.length === 1) return `${from} at the baseline, and nothing kept`;
  const change = best && listPairedSamples(state, best, metric).length ? changeText(first, last) : "";
  return `${from} → ${formatAmount(median(last), unit)}${change}  ${sparkline(kept.slice(-MOST_ROWS))}`;
}

export function formatHistoryTsv(state: RunState, { attempts }: HistoryJson): string {
  const ids = listMetricIds(state);
  const head = ["attempt", "at", "decision", "code", "revoked"];
  const tail = ["red_checks", "verdict", "tokens", "cost", "pinned", "replayable", "paths", "hypothesis"];
  const rows = attempts.map((attempt) => [
    ...[attempt.id, attempt.at, attempt.decision, attempt.code, attempt.revoked !== undefined],
    ...ids.flatMap((id) => {
      const { median, mad, unit, samples } = attempt.metrics[id] ?? {};
      return [median, mad, unit, samples?.length];
    }),
    Object.keys(attempt.checks).filter((id) => attempt.checks[id] !== "passed"),
    ...[attempt.verdict, attempt.tokens, attempt.cost, attempt.pinned, attempt.replayable],
    ...[attempt.paths, attempt.hypothesis],
  ]);
  const metrics = ids.flatMap((id) => [id, `${id}_mad`, `${id}_unit`, `${id}_runs`]);
  return asTsv([[...head, ...metrics, ...tail], ...rows]);
}

/** An isolated run's ledger lies with its own folder, and stays there when it has landed. */
function buildRunsJson(home: string): RunsJson {
  const tickets = listTickets(home).filter(hasBegun);
  const views = new Map(describeTickets(tickets).map((view) => [view.run, view]));
  const own = listRuns(home);
  const runs = [...new Set([...own, ...views.keys()])].sort().map((run): z.infer<typeof RunRow> => {
    const ticket = tickets.find(({ id }) => id === run);
    const { name, state: standing } = views.get(run) ?? {};
    const known = { run, name, landed: standing === "landed" || undefined };
    try {
      const { state } = openLedger(ticket ? workFolder(ticket) : home, run);
      const isHeld = standing === "running" || state.sent || (run === own.at(-1) && findFolderOwner(home));
      const { attempts, used } = state;
      const outcome = outcomeOf(state) ?? (isHeld ? "running" : "crashed");
      return { ...known, state: outcome, goal: chooseTitle(state), attempts: attempts.length, cost: used.cost };
    } catch (error) {
      return { ...known, state: "unreadable", goal: messageOf(error), attempts: 0, cost: 0 };
    }
  });
  return { version: 1, run: runs.at(-1)?.run ?? null, attempts: [], runs };
}

function buildRunsCard({ runs }: RunsJson): Card {
  const rows = runs.map(({ run, name, landed, state, attempts, cost, goal }) => [
    name ?? run,
    landed ? "landed" : state,
    String(attempts),
    money(cost),
    goal,
  ]);
  const body = joined([
    runs.length > MOST_ROWS && `… ${plural(runs.length - MOST_ROWS, "earlier run")}; --json lists all`,
    ...formatTable([...RUN_COLUMNS], rows.slice(-MOST_ROWS)),
    "--run takes a name, an id, or an id's last four characters.",
  ]);
  return { tone: "info", title: plural(runs.length, "run"), body: runs.length ? body : undefined };
}
