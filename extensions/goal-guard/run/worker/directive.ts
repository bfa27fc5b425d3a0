// Words the worker's briefing on the goal, and the directive that answers a stop. Both stay short, so that a long run's
// context grows slowly.

import { withoutMilestones } from "../../goal/file/prose.ts";
import { splitGoal } from "../../goal/file/split.ts";
import { findObjective, type Goal } from "../../goal/goal.ts";
import { namePortVariable } from "../../goal/services.ts";
import { probeSource } from "../../judge/probe.ts";
import { wordAssumed, wordLaterWords, wordTalk } from "../../judge/question.ts";
import { extractAdvice } from "../../judge/soundness.ts";
import { findOpenMilestone, isInForce } from "../../ledger/milestones.ts";
import {
  buildProjectTestsCheck,
  EXTERNAL,
  goalOf,
  isNews,
  listAdditions,
  listBindingProbes,
  type RunState,
} from "../../ledger/state.ts";
import { PLATEAU } from "../../metric/stats/rule.ts";
import { type CheckResult, describeStatus, digestResult, listRed, listRedIds, passed } from "../../process/check.ts";
import { excerpt } from "../../process/excerpt.ts";
import { attemptLine, metricLine } from "../../report/metrics.ts";
import { asData } from "../../text/escape.ts";
import { bullets, elapsed, formatList, joined, oneLine, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { markProgress } from "../../verify/decide.ts";
import type { Findings } from "../../verify/findings.ts";
import type { Context } from "../context.ts";

const RECENT_ATTEMPTS = 5;
const DRY_RUN = { checks: 20, outputs: 3, chars: 600 };

/** The sealed goal, word for word, unless the worker has just drafted it. */
export function wordBriefing(state: RunState, why: "sealed" | "amended" | "again", hasDrafted = false): string {
  const goal = goalOf(state);
  const guard = buildProjectTestsCheck(state);
  const dryRun = why === "again" ? [] : (state.seals.at(-1)?.dryRun ?? []).filter(({ id }) => isInForce(state, id));
  const red = listRedIds(dryRun).filter((id) => !goal.checks.some((check) => check.id === id && check.must_fail_first));
  const ports = goal.services?.map(({ id }) => `$${namePortVariable(id)}`).join(", ");
  return paragraphs([
    prompt(`worker#${why}`),
    !hasDrafted && prompt("worker#goal", { goal: wordGoal(goal).trim() }),
    prompt("worker#how-to-work"),
    !hasDrafted && prompt("worker#ways-out"),
    state.worker === EXTERNAL && prompt("worker#external"),
    why === "again" && wordBackground(state.started, state.assumed),
    wordLaterWords(listAdditions(state), "later-for-worker"),
    ...goal.checks.map(
      ({ named, id, run }) => named && isInForce(state, id) && prompt("worker#named-check", { id, run }),
    ),
    ports && state.worker !== EXTERNAL && prompt("services#up", { ports }),
    guard && prompt("worker#guard", { run: guard.run }),
    state.started.hidden && prompt("worker#hidden"),
    findObjective(goal) && prompt("worker#attempts"),
    wordSlowRuns(state),
    goal.metrics.length > 0 && prompt("worker#metrics", { metrics: wordMetrics(state) }),
    goal.metrics.length > 0 && why !== "again" && wordMetricSources(state),
    dryRun.length > 0 && prompt("worker#dry-run", { results: bullets(listDryRunLines(dryRun)) }),
    red.length > 0 && prompt("worker#red-at-seal", { ids: formatList(red) }),
    why === "again" && wordRecentAttempts(state),
  ]);
}

/** What a worker that was not there at the hand-over has to be told of it. */
export function wordBackground(
  started: Pick<RunState["started"], "earlierGoals" | "background">,
  assumed: RunState["assumed"] = [],
): string {
  const lines = started.earlierGoals?.map(({ title, standing, branch, isBuiltOn }) =>
    joined([`${title}: ${standing}`, isBuiltOn ? prompt("background#built-on") : branch], ", "),
  );
  return paragraphs([
    wordTalk(started.background),
    lines?.length && prompt("background#earlier-goals", { body: asData(bullets(lines)) }),
    wordAssumed(assumed),
  ]);
}

/** The red ones come first, with the part of their output that says why. */
function listDryRunLines(results: CheckResult[]): string[] {
  const ordered = [...listRed(results), ...results.filter(passed)].slice(0, DRY_RUN.checks);
  return ordered.map((result, at) => {
    const line = `${result.id}: ${describeStatus(result)} in ${elapsed(result.ms)}`;
    const output = !passed(result) && at < DRY_RUN.outputs && excerpt(result.output, DRY_RUN.chars);
    return output ? `${line}\n${asData(output)}` : line;
  });
}

/** Milestones are told one at a time. */
function wordGoal({ text, milestones }: Goal): string {
  if (!milestones) return text;
  const { body } = splitGoal(text);
  return text.slice(0, text.length - body.length) + withoutMilestones(body);
}

/** What the worker is to do now, in a goal with milestones. */
export function wordMilestone(state: RunState): string {
  const milestone = findOpenMilestone(state);
  if (!milestone) return state.goal?.milestones ? prompt("milestones#whole") : "";
  const { checks, metrics, judged } = goalOf(state);
  const { number, count, title, text, criteria } = milestone;
  const inForce = [...checks, ...metrics].map(({ id }) => id).filter((id) => isInForce(state, id));
  const unlisted = judged.filter(({ id }) => criteria.includes(id) && !/^c\d+$/.test(id));
  const words = paragraphs([title, text, bullets(unlisted.map(({ text }) => text))]);
  return paragraphs([
    prompt("milestones#worker", { number, count, text: words }),
    inForce.length > 0 && prompt("milestones#in-force", { ids: formatList(inForce, 200) }),
  ]);
}

/** What the worker was last told to do, unless the goal or the request has changed since. */
export function findPendingDirective({ attempts, goal, additions, rebased }: RunState): string {
  if (rebased) return rebased.directive;
  const last = attempts.at(-1);
  const holds = last && last.goal?.text === goal?.text && additions.every(({ at }) => at < last.at);
  return (holds && last.directive) || prompt("worker#begin");
}

/** The facts of a stop that did not end the run, and what to do about them. */
export function wordDirective({ state, settings }: Pick<Context, "state" | "settings">, findings: Findings): string {
  const { outOfScope, breached, attempt, revoked, metrics } = findings;
  if (findings.proved) return prompt("milestones#proved", { number: findings.proved });
  const last = state.attempts.at(-1);
  const advice = findings.rulings.at(-1)?.verdict;
  return paragraphs([
    breached.length > 0 && prompt("worker#breached"),
    outOfScope.length > 0 &&
      prompt("worker#out-of-scope", { paths: formatList(outOfScope), scope: formatList(goalOf(state).scope) }),
    findings.oversize && prompt("worker#oversize", findings.oversize),
    attempt && last && prompt("worker#attempt", { line: attemptLine(last), reason: last.decided?.reason ?? "" }),
    attempt?.rolledBack.length && prompt("worker#rolled-back", { paths: formatList(attempt.rolledBack) }),
    attempt?.committed && prompt("worker#committed"),
    ...listRed(findings.checks ?? last?.checks ?? []).map((result) => wordRedCheck(state, result)),
    ...(findings.extra ?? []).map(({ state, why }) => state === "failed" && why),
    findings.trouble && prompt("worker#setup-failed", { trouble: asData(findings.trouble) }),
    findings.hidden && !passed(findings.hidden) && prompt("worker#hidden-red"),
    metrics?.unreadable,
    (attempt || metrics) && !metrics?.unreadable && prompt("worker#metrics", { metrics: wordMetrics(state) }),
    revoked && prompt("worker#revoked", { from: revoked.from, paths: formatList(revoked.undone) }),
    advice &&
      advice.state !== "DONE" &&
      prompt(`worker#${advice.state === "REDIRECT" ? "redirect" : "continue"}`, {
        advice: mask(extractAdvice(advice)).slice(0, 2000),
        unmet: listUnmet(findings),
      }),
    findings.probes && wordRedProbes(state),
    !isNews(state, markProgress(findings)) && !attempt && prompt("worker#nothing-new"),
    attempt && wordRecentAttempts(state),
    attempt && (attempt.held ? prompt("worker#second-step") : wordNextAttempt(state)),
    !settings.disabled.has("context") && prompt("worker#rules"),
  ]);
}

/** Halfway to a plateau, more of the same is unlikely to help. */
function wordNextAttempt({ metrics: { finishing, sinceKeep: count }, attempts }: RunState): string {
  if (finishing) return prompt("worker#finishing");
  if (count < PLATEAU / 2) return prompt("worker#next-attempt");
  const paths = formatList(new Set(attempts.slice(-count).flatMap(({ paths }) => paths)), 5) || "nothing";
  return prompt("worker#change-course", { count, left: PLATEAU - (count % PLATEAU), paths });
}

function wordRedCheck(state: RunState, result: CheckResult): string {
  const { id, run, output } = result;
  // A check that is red for another reason now is news.
  const wasRed = state.seals
    .at(-1)
    ?.dryRun.some((then) => then.run === run && digestResult(then) === digestResult(result));
  const values = { id, run, status: describeStatus(result), output: output ? asData(output) : "" };
  return prompt(wasRed ? "worker#still-red" : "worker#red", values).trim();
}

function wordRedProbes(state: RunState): string {
  const red = listBindingProbes(state).filter(({ now, tree }) => !passed(now) && tree === state.trees.now);
  const lines = red.map((probe) => {
    const { id, now } = probe;
    return prompt("probes#red", {
      id,
      status: describeStatus(now),
      probe: asData(`${probeSource(probe)}\n${now.output}`),
    });
  });
  return paragraphs([...lines, red.length > 0 && prompt("probes#advice")]);
}

function listUnmet({ rulings }: Findings): string {
  const unmet = rulings.at(-1)?.verdict.criteria.filter(({ met, note }) => !met && note) ?? [];
  const lines = unmet.slice(0, 10).map(({ id, note }) => `\n- ${id}: ${oneLine(mask(note), 300)}`);
  return lines.join("");
}

function wordSlowRuns({ metrics }: RunState): string {
  const { sparing, msPerRun = 0, attempts = 0 } = metrics.baselined?.baseline ?? {};
  return sparing ? prompt("worker#slow", { time: elapsed(msPerRun), attempts }) : "";
}

function wordMetrics(state: RunState): string {
  return bullets(goalOf(state).metrics.map((metric) => `${metric.id}: ${metricLine(state, metric)}`));
}

function wordMetricSources({ metrics }: RunState): string {
  const lines = Object.entries(metrics.baselined?.lines ?? {}).map(([id, line]) => `${id}: ${line}`);
  return prompt("worker#read-from", { lines: bullets(lines) });
}

function wordRecentAttempts({ attempts }: RunState): string {
  const recent = attempts.filter(({ decided }) => decided).slice(-RECENT_ATTEMPTS);
  return recent.length ? prompt("worker#recent", { attempts: bullets(recent.map(attemptLine)) }) : "";
}
