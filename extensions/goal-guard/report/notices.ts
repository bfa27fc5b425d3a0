// What the reader of a run must know, and what is left for them to do. The summary, the proof, the report, a pull request
// and the morning's screen all show this one list.

import { z } from "zod";
import type { Goal } from "../goal/goal.ts";
import { describeSurroundings } from "../goal/services.ts";
import type { Obligation } from "../ledger/events.ts";
import { describeExpectations, lastObligations, NOT_REACHED } from "../ledger/obligations.ts";
import { outcomeOf, type RunState } from "../ledger/state.ts";
import { listExcused } from "../process/check.ts";
import { formatList, joined, oneLine, texts } from "../text/format.ts";
import { listCriteria } from "./criteria.ts";
import { describeFence } from "./fence.ts";
import { describeNobodyLooked, standingRulings } from "./images.ts";
import { fallbackLine } from "./phase.ts";

/** A file to read, with its first and last line where those are known. */
const Place = z.object({ path: z.string(), from: z.int().optional(), to: z.int().optional() });
type Place = z.infer<typeof Place>;

export const Notice = z.object({
  kind: z.enum([
    ...["concern", "failed", "not-run", "expectation", "excused", "assumption", "amendment", "addition"],
    ...["fence", "only-read", "circumstance", "to-do"],
  ] as const),
  /** One line that stands by itself. It holds models' and users' words, so mask and escape it. */
  text: z.string(),
  where: z.array(Place),
  /** Worth knowing, and no reason to hold the work back. */
  isInformation: z.boolean(),
});
export type Notice = z.infer<typeof Notice>;

export interface Notices {
  /** The gravest first, and mere information last. */
  toKnow: Notice[];
  toDo: Notice[];
}

const MOST_CHARS = 600;

function warn(kind: Notice["kind"], lines: unknown[], where: Place[] = []): Notice[] {
  return texts(lines).map((line) => ({ kind, text: oneLine(line, MOST_CHARS), where, isInformation: false }));
}

function inform(kind: Notice["kind"], lines: unknown[]): Notice[] {
  return warn(kind, lines).map((notice) => ({ ...notice, isInformation: true }));
}

export function collectNotices(state: RunState): Notices {
  const restsOn = state.branched?.restsOn ?? [];
  const notices = [
    ...listConcerns(state).flatMap((concern) => warn("concern", [`Concern: ${concern}`], findPlaces(state, concern))),
    ...listOpenObligations(state),
    ...warn("not-run", [describeNobodyLooked(state)]),
    ...listTestNotices(state),
    ...warn("circumstance", [restsOn.length > 0 && describeRestsOn(restsOn)]),
    ...inform("assumption", listAssumptions(state)),
    ...inform("amendment", describeAmendments(state)),
    ...inform("addition", describeAdditions(state)),
    ...inform("fence", describeFence(state)),
    ...inform("only-read", [describeOnlyRead(state)]),
    ...inform("circumstance", describeCircumstances(state)),
  ];
  return {
    toKnow: notices.toSorted((a, b) => Number(a.isInformation) - Number(b.isInformation)),
    toDo: warn("to-do", listRemarks(state, "left_to_do")),
  };
}

/** For a view that lists the criteria too, which show where a run that is not done falls short. */
export function collectBesideCriteria(state: RunState): Notices {
  const { toKnow, toDo } = collectNotices(state);
  const hasPassed = outcomeOf(state) === "done" || state.halt?.cause === "unjudged";
  const isShown = ({ kind }: Notice): boolean => !hasPassed && (kind === "failed" || kind === "not-run");
  return { toKnow: toKnow.filter((notice) => !isShown(notice)), toDo };
}

/** What the judges that approved the whole, or a milestone, have put in this field of their verdicts. */
function listRemarks(state: RunState, field: "concerns" | "assumptions" | "left_to_do"): string[] {
  const rulings = [...standingRulings(state), ...(field === "concerns" ? state.earlierRulings : [])];
  const approvals = rulings.filter(({ verdict }) => verdict.state === "DONE");
  const remarks = approvals.flatMap(({ verdict }) => verdict[field]?.slice(0, 5) ?? []);
  return [...new Set(remarks)].map((remark) => oneLine(remark, 500));
}

export function listConcerns(state: RunState): string[] {
  const waived = state.waivers.filter(({ granted }) => granted);
  const broken = waived.map(({ id, ruling }) => `An earlier goal's check, ${id}, is waived: ${ruling}`);
  return [...broken, ...listRemarks(state, "concerns")];
}

/** The judge is asked to begin with `path:lines`. Elsewhere in its words, only a file of the run's counts as a path. */
function findPlaces({ paths }: RunState, remark: string): Place[] {
  return [...remark.matchAll(/([^\s`'"(),:;]*[^\s`'"(),:;.])(?::(\d{1,9})(?:[-–](\d{1,9}))?)?/g)].flatMap((match) => {
    const [, path = "", from, to = from] = match;
    if (!paths.worked.has(path) && !(from && match.index <= 1)) return [];
    return from ? { path, from: Number(from), to: Number(to) } : { path };
  });
}

function listOpenObligations(state: RunState): Notice[] {
  const open = lastObligations(state).filter((obligation) => obligation.state !== "passed");
  const unreached = open.filter(({ why }) => why === NOT_REACHED);
  const explained = open.filter((obligation) => !unreached.includes(obligation));
  return [
    ...explained.flatMap((each) => warn(each.state === "failed" ? "failed" : "not-run", [describeOpen(state, each)])),
    ...warn("not-run", [unreached.length > 0 && `Not yet verified: ${formatList(unreached.map(({ id }) => id))}`]),
  ];
}

/** The lines of a reason after the first are a command's output, of which a few words would tell nothing. */
const withoutOutput = (reason: string): string => reason.trim().replace(/:\n.*/s, ".").replace(/\n.*/s, "");

function describeOpen({ attempts, guarded }: RunState, { id, kind, state, why }: Obligation): string {
  const reason = withoutOutput(why);
  if (state === "failed") return `Not passed: ${id}: ${reason}`;
  if (kind === "self-contained" && reason) return reason;
  if (kind !== "original-tests") return `Not run: ${id}: ${reason}`;
  if (attempts.at(-1)?.tested?.trouble || !guarded)
    return `The original tests were not run, so the changes to them were left to the judge's reading. ${reason}`;
  const cause = guarded.trouble ? reason : "It fails in a checkout of the start too.";
  return `${guarded.result.run} was red, and was left to the judge's reading. ${cause}`;
}

function listTestNotices(state: RunState): Notice[] {
  const { attempts, checks } = state;
  const { doubts = [], doubtCount = 0, paths = [], trouble } = attempts.at(-1)?.tested ?? {};
  const listed = formatList(
    doubts.map(({ kind, test }) => `${oneLine(test, 90)} (${kind})`),
    5,
  );
  const changed = doubtCount > 0 && `${describeExpectations(state, doubtCount)}: ${listed}`;
  const places = paths.slice(0, 10).map((path) => ({ path }));
  const excused = [...checks.values()].flatMap((result) => {
    const line = result.excused?.length && `Excused in ${result.id}: ${formatList(listExcused(result), 5)}`;
    // A flaky test passed at the start, so the work may be why it fails now.
    return (result.excused?.some(({ isFlaky }) => isFlaky) ? warn : inform)("excused", [line]);
  });
  const partly = changed && trouble && `Some of the original tests were not run. ${withoutOutput(trouble)}`;
  return [...warn("expectation", [changed], places), ...warn("not-run", [partly]), ...excused];
}

export const describeRestsOn = (paths: string[]): string =>
  `Its branch does not stand by itself. It rests on these files of yours: ${formatList(paths, 10)}`;

function listAssumptions(state: RunState): string[] {
  return [
    ...state.assumed.map(({ question, answer, mayBeOutdated }) => {
      const when = mayBeOutdated ? "until the user said more" : "with no answer from the user";
      return `Taken by default, ${when}: ${question} ${answer}`;
    }),
    ...listRemarks(state, "assumptions").map((assumption) => `Taken to mean: ${assumption}`),
  ];
}

function describeAmendments({ seals, exceptions }: RunState): string[] {
  const amendments = seals.slice(1).map(({ goal, version, granted }, at) => {
    const who = granted ? "The worker amended its draft" : "The user amended the goal";
    const changes = describeChanges(seals[at]?.goal ?? goal, goal);
    const reasons = granted && `Its reason: ${oneLine(granted.plea, 150)} The judge: ${oneLine(granted.ruling, 150)}`;
    return joined([`${who} (version ${version})${changes && `: ${oneLine(changes, 300)}`}.`, reasons], " ");
  });
  const granted = exceptions.filter((exception) => exception.granted);
  return [
    ...amendments,
    ...granted.map(({ paths, ruling }) => `Exception granted for ${formatList(paths)}: ${ruling}`),
  ];
}

/** From what to what. An id says nothing here, since an amendment may renumber the criteria. */
function describeChanges(before: Goal, after: Goal): string {
  const was = listDemands(before);
  const is = listDemands(after);
  const dropped = was.filter((line) => !is.includes(line));
  const added = is.filter((line) => !was.includes(line));
  const [from, to] = [dropped, added].map((lines, side) => {
    const others = side ? dropped : added;
    return lines.map((line, at) => `\`${oneLine(skipCommonStart(line, others[at] ?? ""), 100)}\``).join(", ");
  });
  return from && to ? `from ${from} to ${to}` : joined([from && `dropped ${from}`, to && `added ${to}`]);
}

const CONTEXT_CHARS = 30;

/** Two long lines that differ only late would otherwise be cut to the same words. */
function skipCommonStart(line: string, other: string): string {
  const differsAt = line.split("").findIndex((char, at) => char !== other[at]);
  const start = line.lastIndexOf(" ", (differsAt < 0 ? line.length : differsAt) - CONTEXT_CHARS);
  return start > 0 ? `…${line.slice(start)}` : line;
}

function listDemands(goal: Goal): string[] {
  const { checks, metrics, judged, scope, protect, tests, outputs, setup, max_lines, limits } = goal;
  const wordSettings = (settings: object): string[] =>
    Object.entries(settings).flatMap(([key, value]) =>
      value === undefined || value.length === 0 ? [] : `${key}: ${JSON.stringify(value)}`,
    );
  return [
    ...[...checks, ...metrics].map(({ id: _, run, ...settings }) => [run, ...wordSettings(settings)].join(", ")),
    ...judged.map(({ text }) => text),
    ...describeSurroundings(goal),
    ...wordSettings({ scope, protect, tests, outputs, setup, max_lines, ...limits }),
  ];
}

function describeAdditions({ additions }: RunState): string[] {
  return additions.map(({ text, question, source }) =>
    source
      ? `From the pull request: ${source.title}`
      : question
        ? `Asked "${oneLine(question, 200)}", the user answered: ${oneLine(text, 300)}`
        : `The user added to the request: ${oneLine(text, 400)}`,
  );
}

function describeOnlyRead(state: RunState): string | false {
  const read = listCriteria(state).flatMap(({ id, basis }) => (basis === "read" ? id : []));
  // The proof is written just before the run is recorded as done.
  return (
    (outcomeOf(state) ?? "done") === "done" &&
    read.length > 0 &&
    `Only read by the judge, and not run: ${formatList(read)}`
  );
}

function describeCircumstances({ judges, worker, fallbacks, paths, probes }: RunState): unknown[] {
  return [
    ...fallbacks.map(fallbackLine),
    judges[0] === worker && "The judge and the worker were the same model, so this is not an independent opinion.",
    paths.user.size > 0 && `Changed during the run by someone other than the worker: ${formatList(paths.user)}`,
    ...[...probes.values()].map(({ id, withdrawn }) => withdrawn && `The probe ${id} was withdrawn: ${withdrawn}`),
  ];
}
