// Gathers all that the judge is shown about a tree.

import { COMMITS } from "../../evidence/commits.ts";
import { ANSWER, showPath } from "../../evidence/pack/text.ts";
import { isAnswered, limitSignals } from "../../evidence/tamper/index.ts";
import { findObjective } from "../../goal/goal.ts";
import { namePortVariable } from "../../goal/services.ts";
import { probeOutcome, probeSource } from "../../judge/probe.ts";
import {
  type Question,
  wordAssumed,
  wordGate,
  wordLaterWords,
  wordNamedFiles,
  wordPreviousRun,
  wordTalk,
} from "../../judge/question.ts";
import { extractAdvice } from "../../judge/soundness.ts";
import type { TestReport } from "../../ledger/events.ts";
import { findOpenMilestone, isInForce } from "../../ledger/milestones.ts";
import {
  buildRunPolicy,
  findAcceptance,
  findExpectationsId,
  findFirstRed,
  goalOf,
  isKept,
  isWorkersDraft,
  listAdditions,
  listChecks,
  listJudged,
  listNamedFiles,
  type RunState,
} from "../../ledger/state.ts";
import type { LiveRun } from "../../live-run.ts";
import { type CheckResult, describeStatus, listExcused, passed } from "../../process/check.ts";
import { isExpectation } from "../../project/file-kinds.ts";
import { attemptLine, metricLine } from "../../report/metrics.ts";
import type { Unseen } from "../../sites/site.ts";
import { pathsOf } from "../../snapshots/snapshots.ts";
import { asData } from "../../text/escape.ts";
import { bullets, formatList, oneLine, texts } from "../../text/format.ts";
import { prompt, type Values } from "../../text/prompts.ts";
import type { Found, VerifyContext } from "../findings.ts";
import { readEvidence } from "./evidence.ts";

const RECENT = { directives: 8, attempts: 40, concerns: 20 };

type JudgeInput = Omit<Question, "claim" | "task">;

/** What each check, metric and probe showed, by its id. A citation of that id must quote from here. */
export function wordResults(state: RunState, checks: CheckResult[], unseen?: Unseen): Map<string, string> {
  const { gate } = state.started.request;
  // A gate's commits were made before its run began.
  const commits = gate
    ? prompt(`judge-gate#${gate.log ? "commits" : "no-commits"}`, { id: COMMITS, log: gate.log })
    : unseen?.commits;
  const results = new Map<string, string>(commits ? [[COMMITS, commits]] : []);
  for (const result of checks) {
    const { id, run, output } = result;
    results.set(id, wordFact("result-check", { id, run, status: describeStatus(result), output }));
  }
  for (const metric of goalOf(state).metrics.filter(({ id }) => isInForce(state, id))) {
    const { id, run } = metric;
    results.set(id, wordFact("result-metric", { id, run, line: metricLine(state, metric) }));
  }
  const id = findExpectationsId(state);
  const report = state.attempts.at(-1)?.tested;
  if (id && report) results.set(id, wordDoubts(id, report));
  for (const probe of state.probes.values()) {
    const { id, start, now, tree, listed, withdrawn } = probe;
    if (tree !== state.trees.now || withdrawn !== undefined) continue;
    const values = { id, source: probeSource(probe), outcome: probeOutcome(id, start, now) };
    results.set(id, prompt(listed ? "probes#result-shown" : "probes#result", values));
  }
  return results;
}

export async function gatherInput(
  context: VerifyContext,
  checks: CheckResult[],
  maxChars: number,
  { unseen, notes, extra = [] }: Found = {},
): Promise<JudgeInput> {
  const { snapshots, state } = context;
  const goal = { ...goalOf(state), judged: listJudged(state) };
  // In mid-turn there are no results, and what the last stop found may no longer hold.
  const tested = state.unverified ? state.attempts.at(-1)?.tested : undefined;
  const { now, reference } = state.trees;
  const { pack, signals: found, rules } = await readEvidence(context, maxChars);
  const unsealed = await snapshots.changes(reference, now);

  const { byproducts, worked } = state.paths;
  const isWork = (path: string): boolean => !byproducts.has(path) || worked.has(path);
  const open = found.filter((signal) => isWork(signal.path) && !isAnswered(signal, tested?.answered ?? []));

  const policy = buildRunPolicy(state);
  const expectations = [...byproducts].filter(
    (path) => isExpectation(path) || policy.protects(path) || state.flaky.size > 0,
  );
  const signals = texts([
    ...limitSignals(open).map(({ path, text }) => (path ? `${showPath(path)}: ${text}` : text)),
    wordListFact("own-expectations", expectations),
    ...(unseen?.signals ?? []),
  ]);
  const newProtected = pathsOf(unsealed.filter(({ path, before }) => !before && policy.protects(path)));

  const milestone = findOpenMilestone(state);
  const facts = texts([
    pack.changes.length === 0 && !milestone && wordFact("no-change"),
    pack.changes.length === 1 && pack.changes[0]?.path === ANSWER.path && wordFact("answer-only"),

    wordListFact("new-protected", newProtected),
    ...listFacts(state, checks),
    ...(unseen?.facts ?? []),
    ...listTestFacts(state, tested),
    ...extra.map(({ state, why }) => state === "not-run" && why),
    extra.some(({ kind, state }) => kind === "services" && state === "passed") && prompt("services#judge-up"),
    wordListFact("grown-notes", notes?.paths ?? []),
    warnIfLarge(context, pack.lines) && wordFact("size", { lines: pack.lines }),
  ]);

  const rulings = state.attempts.flatMap((attempt) => attempt.rulings);
  const sentBack = rulings.filter(({ complaints, verdict }) => !complaints.length && verdict.state !== "DONE");
  const { background, request } = state.started;
  const kept = findObjective(goal) ? state.attempts.filter(isKept) : [];
  return {
    ...{ goal, rules, facts, signals },
    background: [
      milestone ? prompt("milestones#judge", { number: milestone.number, count: milestone.count }) : "",
      request.gate ? wordGate(request.gate) : wordPreviousRun(background),
      wordTalk(background),
      wordAssumed(state.assumed),
      wordNamedFiles(listNamedFiles(state), maxChars / 2),
      wordLaterWords(listAdditions(state), "later"),
    ],
    pack: pack.text,
    results: [...wordResults(state, checks, unseen).values()],
    directives: sentBack.slice(-RECENT.directives).map(({ verdict }) => oneLine(extractAdvice(verdict), 400)),
    attempts: kept
      .slice(-RECENT.attempts)
      .map((attempt) => `${attemptLine(attempt)} [${formatList(attempt.paths, 5)}]`),
  };
}

function listFacts(state: RunState, checks: CheckResult[]): string[] {
  const { user, shared, byproducts } = state.paths;
  const redAtStart = listChecks(state).flatMap(({ id, run }) => (findFirstRed(state, run) ? id : []));
  const lenient = new Set(listChecks(state).flatMap(({ id, known_failures }) => (known_failures ? id : [])));
  const wordExcused = (result: CheckResult): string =>
    prompt("criteria#judge-known-failures", {
      id: result.id,
      excused: asData(formatList(listExcused(result), 60) || "none"),
    });
  const isGreen = (id: string): boolean => checks.some((result) => result.id === id && passed(result));
  const stillRed = redAtStart.filter((id) => !isGreen(id) && isInForce(state, id));

  const { services = [], env = [] } = goalOf(state);
  const ports = services.map(({ id }) => `$${namePortVariable(id)}`);
  const usersAlone = [...user].filter((path) => !shared.has(path));
  return texts([
    isWorkersDraft(state) && wordFact("drafted"),
    services.length + env.length > 0 && prompt("services#judge"),
    ports.length > 0 && prompt("services#judge-ports", { ports: formatList(ports) }),
    ...state.seals.map(({ granted }) => granted && wordFact("redrafted", granted)),
    wordListFact("turned-green", redAtStart.filter(isGreen), "ids"),
    wordListFact("red-at-start", stillRed, "ids"),
    ...checks.filter(({ id }) => lenient.has(id)).map(wordExcused),
    wordListFact("user-changed", usersAlone),
    wordListFact("shared", [...shared]),
    wordListFact("byproducts", [...byproducts]),
    ...state.exceptions
      .filter(({ granted }) => granted)
      .map(({ paths, ruling }) => wordFact("exception", { paths: formatList(paths), reason: ruling })),
    ...[...state.flaky].map((id) => wordFact("flaky", { id })),
    state.editedTo && wordFact("goal-edited"),
    listConcerns(state),
    ...[...state.probes.values()].map(
      ({ id, withdrawn }) => withdrawn && prompt("probes#was-withdrawn", { id, withdrawn }),
    ),
  ]);
}

function listConcerns({ attempts }: RunState): string | false {
  const concerns = new Set(attempts.flatMap(({ rulings }) => rulings.flatMap(({ verdict }) => verdict.concerns ?? [])));
  const recent = [...concerns].slice(-RECENT.concerns).map((concern) => oneLine(concern, 500));
  return recent.length > 0 && wordFact("earlier-concerns", { concerns: asData(bullets(recent)) });
}

function listTestFacts(state: RunState, report: TestReport | undefined): string[] {
  const { guarded } = state;
  const { original, redOnOld, trouble, paths = [], doubts = [] } = report ?? {};
  const accepted = findAcceptance(state) ? doubts.map(({ test }) => test) : [];
  return texts([
    accepted.length > 0 && prompt("judge-gate#accepted", { tests: formatList(accepted, 60) }),
    guarded?.wasGreen === false && wordFact("guard-red", { run: guarded.result.run, output: guarded.result.output }),
    original === "pass" && wordFact("original-pass"),
    trouble && wordFact("tests-unrun", { trouble, paths: formatList(paths, 40) }),
    // Tests that are red on the old code go unsaid: a wrong patch has them too, and they put a judge at ease.

    redOnOld?.length === 0 && wordFact("green-on-old"),
  ]);
}

function wordDoubts(id: string, { doubts, doubtCount }: TestReport): string {
  const lines = doubts.map(({ kind, test, detail = "" }) => `${wordFact(`doubt-${kind}`, { test })}\n${detail}`.trim());
  return wordFact("result-expectations", { id, count: doubtCount, doubts: lines.join("\n") });
}

const wordFact = (name: string, values?: Values): string => prompt(`judge-question#${name}`, values);
const wordListFact = (name: string, items: string[], key = "paths"): string | false =>
  items.length > 0 && wordFact(name, { [key]: formatList(items, 40) });

/** Past this many lines, a change is hard to judge and hard to review. */
const LARGE_LINES = 400;

/** Tells the user, once, that the change is large. Returns whether it is. */
export function warnIfLarge({ settings, observer }: LiveRun, lines: number): boolean {
  if (lines <= LARGE_LINES || settings.disabled.has("size")) return false;
  observer.warnOnce("size", `The change has grown to ${lines} lines.`);
  return true;
}
