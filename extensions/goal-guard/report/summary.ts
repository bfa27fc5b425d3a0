// What the user is told when a run ends or pauses, and what they can do next.

import type { Commit } from "../evidence/commits.ts";
import { isRolledBack } from "../ledger/queries.ts";
import { EXTERNAL, isFinal, isHaltedGate, outcomeOf, type RunState } from "../ledger/state.ts";
import type { Ending } from "../live-run.ts";
import type { Card } from "../text/card.ts";
import { formatList, joined, oneLine } from "../text/format.ts";
import { attemptCounts } from "./attempts.ts";
import { mixedLine, nameBranch } from "./commit.ts";
import { criteriaLines } from "./criteria.ts";
import { listCitedImages } from "./images.ts";
import { collectBesideCriteria } from "./notices.ts";
import { spendText } from "./phase.ts";
import { listNotableProbes } from "./probes.ts";
import { testLines } from "./proof.ts";

interface Closing extends Ending {
  archive?: string;
  report?: string;
  answer?: string;
  /** The paths that the run has changed. */
  changed?: string[];
  commits?: Commit[];
  /** What the run has removed or overwritten that no snapshot holds: files with a copy and without, and stash entries. */
  losses?: Record<"files" | "edited" | "lost" | "stash" | "history", string[]>;
  /** Where the goal file went. */
  saved?: string;
  /** What went wrong while closing. */
  troubles: string[];
}

const HEADINGS: Record<Closing["outcome"], [Card["tone"], string]> = {
  done: ["good", "Goal done"],
  blocked: ["bad", "Goal blocked"],
  limit: ["bad", "Goal not reached"],
  error: ["bad", "Goal failed"],
  stopped: ["warning", "Goal stopped"],
  paused: ["warning", "Goal paused"],
};

/** A `check` that ends with no proof is recorded as `stopped`, though nobody has stopped it. */
export const CHECK_HEADINGS = { "not-met": "Goal not met", unjudged: "All that code decides has passed" } as const;

export function findCheckHeading({ halt }: RunState): string | undefined {
  return halt?.cause === "not-met" || halt?.cause === "unjudged" ? CHECK_HEADINGS[halt.cause] : undefined;
}

/** The tone and the heading of a run's report, in HTML or in Markdown. */
export function chooseHeading(state: RunState): [Card["tone"], string] {
  const outcome = outcomeOf(state);
  if (!outcome) return ["info", "Goal not finished"];
  const [tone, heading] = HEADINGS[outcome];
  return [tone, findCheckHeading(state) ?? heading];
}

const REVIEW = "Next: /goal diff shows the change, and /goal undo takes it back.";
const ANSWER_CHARS = 20_000;

export function chooseTitle({ goal, started }: RunState): string {
  return oneLine(started.request.issue?.title || goal?.title || started.request.text, 80);
}

/** It answers a returning user in order: is it done, what should I know and do, what shows it, what next. */
export function closingCard(state: RunState, closing: Closing): Card {
  const { outcome, reason, answer, saved, troubles } = closing;
  if (closing.planned)
    return { tone: "good", title: `Goal planned: ${chooseTitle(state)}`, body: reason, result: true };
  if (closing.checked) {
    const records = pointToRecords(state, closing);
    return {
      ...closing.checked,
      body: joined([closing.checked.body, ...troubles, ...describeLosses(closing), ...records]),
    };
  }
  const [tone, heading] = HEADINGS[outcome];
  const hasBegun = state.goal !== undefined || state.used.tokens > 0;
  const inFull = (...lines: unknown[]): unknown[] => (outcome !== "paused" && hasBegun ? lines : []);
  const { toKnow, toDo } = collectBesideCriteria(state);
  const answerHeading = outcome === "done" ? "Answer" : "Answer so far, not accepted";
  const lines = [
    (outcome !== "done" || closing.cause === "already-met") && reason,
    ...inFull(...toKnow.map(({ text }) => text)),
    ...troubles,
    ...describeLosses(closing),
    ...toDo.map(({ text }) => `To do: ${text}`),
    ...inFull(...criteriaLines(state), ...(outcome === "done" ? listEvidence(state) : [])),
    ...inFull(...describeChanges(state, closing), `Spent: ${spendText(state)}`),
    ...inFull(...pointToRecords(state, closing)),
    ...inFull(saved && `The goal file is saved as ${saved}`),
    nextSteps(state, outcome) || (!state.started.isolated && closing.changed?.length && REVIEW),
    answer && outcome !== "paused" && `\n${answerHeading}:\n${answer.trim().slice(0, ANSWER_CHARS)}`,
  ];
  return { tone, title: `${heading}: ${chooseTitle(state)}`, body: joined(lines), result: outcome !== "error" };
}

function listEvidence(state: RunState): unknown[] {
  const images = listCitedImages(state).map(({ path }) => path);
  const cited = listNotableProbes(state).map(({ id }) => id);
  return [
    ...testLines(state),
    cited.length > 0 && `The proof holds the judge's ${cited.length > 1 ? "probes" : "probe"} ${formatList(cited)}.`,
    images.length > 0 && `The report shows what the judge looked at: ${formatList(new Set(images), 5)}`,
  ];
}

/** An isolated run's records lie far from the project, and their paths would fill the screen. */
function pointToRecords({ started: { isolated } }: RunState, { archive, report }: Closing): unknown[] {
  if (isolated) return [report && `Report: /goal report --run ${isolated}`];
  return [archive && `Proof: ${archive}`, report && `Report: ${report}`];
}

function describeLosses({ losses }: Closing): unknown[] {
  const { files = [], edited = [], lost = [], stash = [], history = [] } = losses ?? {};
  const kept = new Set([...files, ...edited]);
  return [
    kept.size > 0 &&
      `Ignored files that the run removed or overwrote, which /goal undo brings back: ${formatList(kept, 10)}`,
    lost.length > 0 &&
      `Ignored files that the run removed or overwrote, and that have no copy: ${formatList(lost, 10)}`,
    stash.length > 0 && `Stash entries that the run dropped, which /goal undo brings back: ${formatList(stash, 5)}`,
    history.length > 0 && `Git history that the run removed, which /goal undo brings back: ${formatList(history, 5)}`,
  ];
}

function describeChanges(state: RunState, { changed, commits = [] }: Closing): unknown[] {
  const isOurs = ({ id }: Commit): boolean => state.commits.some(({ commit }) => commit.startsWith(id));
  const subjectOf = ({ id, message }: Commit): string => `${id} ${oneLine(message.split("\n", 1)[0] ?? "", 60)}`;
  const ours = commits.filter(isOurs);
  const others = commits.filter((commit) => !isOurs(commit));
  const mixed = [...new Set(state.commits.flatMap(({ mixed = [] }) => mixed))];
  const branches = new Set(state.commits.flatMap(({ branch }) => (branch === undefined ? [] : nameBranch(branch))));
  const { head, isolated } = state.started;
  const heading = ours.length ? "Changed" : "Left in the tree";
  return [
    attemptCounts(state),
    changed && (changed.length ? `${heading}: ${formatList(changed, 10)}` : "The tree is unchanged."),
    ours.length > 0 && `Committed: ${formatList(ours.map(subjectOf), 5)}`,
    branches.size > 0 &&
      `The run began on ${nameBranch(head?.branch ?? "")}, and has committed on ${formatList(branches)}.`,
    mixed.length > 0 && mixedLine(mixed),
    state.commits.at(-1)?.users && `/goal diff --run ${isolated} shows those changes too.`,
    others.length > 0 && `Committed meanwhile: ${formatList(others.map(subjectOf), 5)}`,
    state.attempts.some(isRolledBack) &&
      "/goal history lists what was rolled back, and /goal restore N brings it back.",
  ];
}

export function nextSteps(state: RunState, outcome: Closing["outcome"]): string {
  const { isolated, fromFile } = state.started;
  if (state.started.request.pr && outcome === "done") return "";
  if (isolated && outcome === "done") return `Next: /goal land --run ${isolated}`;
  if (isFinal(outcome)) return "";
  if (isHaltedGate(state)) return "Next: run the gate again.";
  if (isolated) return `Next: /goal resume --run ${isolated}${outcome === "blocked" ? ' --answer "…"' : ""}`;
  if (!state.goal && fromFile) return "Next: put .wiggum/goal.md right, then /goal start.";
  const next = {
    paused: "Next: /goal resume goes on, and /goal stop ends the run.",
    blocked:
      'Next: /goal resume --answer "…" answers it. Or clear the way, or change the goal with /goal edit; then /goal resume.',
    limit:
      "Next: /goal resume goes on, with a full allowance if a limit was reached. /goal edit changes the goal or its limits.",
    error: "Next: put that right, then /goal resume. Nothing is lost.",
  }[outcome];
  return state.worker === EXTERNAL ? next.replaceAll("/goal resume", "/goal resume --external") : next;
}
