// A run's state. Nothing here is stored: all of it is folded from the ledger.

import { isCommand } from "../goal/criteria/index.ts";
import { claimId } from "../goal/file/parse.ts";
import type { Gate } from "../goal/gate.ts";
import { type Goal, type Judged, listOutputGlobs, type NamedFile } from "../goal/goal.ts";
import { buildPathPolicy, isTestingOff, type PathPolicy } from "../goal/path-policy.ts";
import type { Usage } from "../judge/judge.ts";
import type { Probe } from "../judge/probe.ts";
import type { Samples } from "../metric/stats/samples.ts";
import { ANSWER_PATH } from "../paths.ts";
import type { Check, CheckResult } from "../process/check.ts";
import { createMatcher } from "../project/globs.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { oneLine, paragraphs } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import type { EventOf, Fencing, Held, Outcome, Ruling, Trees } from "./events.ts";
import { findOpenMilestone, type Proved } from "./milestones.ts";

export const noSpend = (): Usage => ({ tokens: 0, cost: 0 });

/** One verified stop of the worker. */
export interface Attempt {
  id: number;
  at: string;
  /** As they were at the stop: `now` is the attempt's own tree. */
  trees: Trees;
  paths: string[];
  hypothesis: string;
  subject?: string;
  fingerprint: string;
  /** The goal and baseline that it was held against. */
  goal?: Goal;
  baselined?: EventOf<"baselined">;
  checks: CheckResult[];
  tested?: EventOf<"tested">;
  measured?: EventOf<"measured">;
  /** Keyed by metric id. Missing if the metric has no paired samples. */
  pairings?: Record<string, Pairing | undefined>;
  decided?: EventOf<"decided">;
  rulings: EventOf<"judged">[];
  /** What the worker was told next. Absent until the iteration is over. */
  directive?: string;
  revoked?: string;
  spend: Usage;
  /** The line that recorded its stop is damaged, so its trees are only a guess. */
  lost?: boolean;
  pinned?: boolean;
  pruned?: boolean;
  replays?: EventOf<"replayed">[];
  rescored?: EventOf<"rescored">;
}

/** What it takes to bring an attempt's runs to the speed that the machine had for its baseline. */
export interface Pairing {
  ours: number[];
  /** The other side's runs: beside ours, and at that speed. Absent for a metric that does not drift. */
  rival?: { now: number[]; earlier: number[] };
}

export interface ProbeState extends Probe {
  id: string;
  start: CheckResult;
  /** The latest result, and the tree that it was found on. */
  now: CheckResult;
  tree: Tree;
  /** A verdict has listed it as showing a fault. From then on it must pass, unless the judge withdraws it. */
  listed?: boolean;
  /** Why it no longer binds. */
  withdrawn?: string;
  /** What the judge said each time that it upheld the probe against the worker. */
  upheld: string[];
}

/** What the limits count. `billed` leaves out the nominal cost of subscription logins. */
class Used implements Usage {
  tokens = 0;
  cost = 0;
  iterations = 0;
  time = 0;
  billed = 0;
}

class MetricState {
  baselined?: EventOf<"baselined">;
  /** The user changed a file or the goal since the baseline was taken. */
  outdated = false;
  exactEnded: string[] = [];
  /** What is known of the last kept tree. */
  incumbent: { samples: Samples; constraints: Held; checks?: Held } = { samples: {}, constraints: {} };
  /** The attempt that made it, if one did. */
  best?: Attempt;
  /** The attempt that each stamp was rolled back in. */
  rejected = new Map<string, Attempt>();
  sinceKeep = 0;
  /** How many runs of candidates there have been since one of the incumbent. */
  sinceRival = 0;
  finishing = false;
  /** Whether each metric criterion held when last assessed. */
  met: Held = {};
  asked = 0;
  confirmed?: EventOf<"confirmed">;
  compared?: EventOf<"compared">;
}

/** The identity of a tree in which the run has changed nothing. */
export const UNCHANGED = "unchanged";

/** The name of a worker that is some other program's, and of which we see only the stops. */
export const EXTERNAL = "external";

export class RunState {
  id: string;
  started: EventOf<"started">;
  worker: string;
  judges: string[];
  fencing?: Fencing;
  fallbacks: EventOf<"fell_back">[] = [];
  /** The last `paused` or `ended`, unless the run was resumed since. */
  halt?: EventOf<"paused" | "ended">;
  /** While an external worker's stops are awaited. */
  sent?: EventOf<"sent">;

  goal?: Goal;
  seals: EventOf<"sealed">[] = [];
  additions: EventOf<"added">[] = [];
  /** The defaults of the questions that have no answer. */
  assumed: (EventOf<"assumed"> & { mayBeOutdated?: boolean })[] = [];
  /** The digest of an edit to the goal file that is being ignored. */
  editedTo?: string;
  /** The commands that a gate has refused the worker. */
  blocked: string[] = [];
  /** What the judge said at each refusal of a new draft, since the goal or the request last changed. */
  declined: string[] = [];
  exceptions: EventOf<"excepted">[] = [];
  held: EventOf<"held">["checks"] = [];
  waivers: EventOf<"waived">[] = [];
  /** The proved milestones, keyed by their numbers in the present goal. */
  proved = new Map<number, Proved>();

  /** The tree at the start, with none of the user's later changes or by-products carried into it. */
  origin: Tree;
  trees: Trees;
  writing?: EventOf<"writing">;
  /** A job or a subagent of the worker's may have been alive since the last snapshot. */
  hasJobs = false;
  /** When the worker, or a job of its, could write. The last span has no end while that still holds. */
  workerSpans: { from: string; to?: string }[] = [];
  paths = {
    user: new Set<string>(),
    shared: new Set<string>(),
    contested: new Set<string>(),
    byproducts: new Set<string>(),
    /** Changed by the worker's tools and not yet kept: all that a rollback may touch. */
    touched: new Set<string>(),
    /** Ever changed by the worker's tools. */
    worked: new Set<string>(),
    /** The by-products that the worker has not changed since. */
    untouchedByproducts: new Set<string>(),
    /** Made by the services as they started. A folder ends in a slash. */
    served: new Set<string>(),
    /** Last changed by one of our commands. */
    writtenByCommand: new Set<string>(),
    /** Last changed while a tool of the worker's ran that names no file, so perhaps by the user. */
    unnamed: new Set<string>(),
    /** Staged by a commit hook, and never changed by the worker. No scope holds a hook. */
    hooked: new Set<string>(),
    /** The old names of the run's files that the user has renamed. */
    renamed: new Set<string>(),
    /** Changed under the verification of the latest stop, which is therefore void. */
    moved: new Set<string>(),
  };
  userChanges = 0;
  workerChanges = 0;

  attempts: Attempt[] = [];
  /** The last rebase, unless a stop has followed it. */
  rebased?: EventOf<"rebased">;
  /** The trees when the run last halted, without later changes. If the run is done, they are what is proved. */
  treesAtHalt?: Trees;
  /** The worker has stopped, and its work is not yet verified. */
  unverified = false;
  checks = new Map<string, CheckResult>();
  oldRuns: EventOf<"tried_old">[] = [];
  guarded?: EventOf<"guarded">;
  /** The last verification, unless the goal or the files have been replaced since. */
  verified?: EventOf<"verified">;
  /** The `resultKey` of every red result. */
  redOn = new Set<string>();
  flaky = new Set<string>();
  redStreaks = new Map<string, number>();
  /** The identities of all trees so far and all marks, and how many stops running have brought no new one. */
  seen = new Set([UNCHANGED]);
  stale = 0;
  /** The judge's last word, where it may be reused. */
  reusable?: { key: string; ruling: Ruling };
  lastRuling?: Ruling;
  /** The rulings from before each rebase of the run. Their concerns still stand. */
  earlierRulings: Ruling[] = [];
  probes = new Map<string, ProbeState>();
  /** Why the probes that bind could not be run at the last try. */
  probeTrouble?: string;
  hiddenPassed?: boolean;
  metrics = new MetricState();

  commits: EventOf<"committed">[] = [];
  branched?: EventOf<"branched">;
  /** The other branches that the user knows the commits may go to. */
  branches: string[] = [];
  unlanded?: EventOf<"unlanded">;
  /** The folder before each `restore`. */
  saves: EventOf<"saved">[] = [];
  /** The last restore, unless the run was resumed since. */
  restored?: EventOf<"restored">;

  used = new Used();
  rivals = new Used();
  /** What was used when the allowance was last renewed. */
  renewedAt = new Used();
  spend = { worker: noSpend(), judge: noSpend(), sinceAttempt: noSpend() };

  constructor(started: EventOf<"started">) {
    this.id = started.run;
    this.started = started;
    this.worker = started.worker;
    this.judges = started.judges;
    this.fencing = started.fencing;
    this.origin = started.trees.start;
    this.trees = started.trees;
  }
}

/** Ids rise by one, so an attempt is found at its index unless the ledger is damaged. */
export function lookUpAttempt(state: RunState, id: number): Attempt | undefined {
  const direct = state.attempts[id - 1];
  return direct?.id === id ? direct : state.attempts.findLast((attempt) => attempt.id === id);
}

/** The id of the attempt that is being verified, or was last. */
export function currentAttempt(state: RunState): number {
  return state.attempts.at(-1)?.id ?? 0;
}

export function isKept(attempt: Attempt): boolean {
  return attempt.decided?.decision === "keep" && attempt.revoked === undefined;
}

/** Until the goal is sealed, the user's flags alone fence the worker in. */
export function buildRunPolicy(state: RunState): PathPolicy {
  const excepted = state.exceptions.flatMap(({ granted, paths }) => (granted ? paths : []));
  return buildPathPolicy(state.goal ?? state.started.request, excepted);
}

/** Whether a metric's command produces the file: by the goal's word, or as its baseline showed. */
export function createOutputTest(state: RunState, goal = state.goal): (path: string) => boolean {
  const isDeclared = createMatcher(listOutputGlobs(goal));
  const found = state.metrics.baselined?.outputs ?? [];
  return (path) => path !== ANSWER_PATH && (isDeclared(path) || found.includes(path));
}

export function outcomeOf({ halt }: RunState): Outcome | "paused" | undefined {
  return halt?.type === "ended" ? halt.outcome : halt?.type;
}

/** A run that ends so gives up its goal file. After any other outcome the file stays, for `resume`. */
export const isFinal = (outcome: Outcome | "paused" | undefined): outcome is "done" | "stopped" =>
  outcome === "done" || outcome === "stopped";

/** A gate has no worker to go on with, so it is over at any halt, even an error or a pause. */
export const isHaltedGate = ({ started, halt }: RunState): boolean => Boolean(started.request.gate && halt);

export function isNews({ seen }: RunState, stop: Pick<EventOf<"iterated">, "identity" | "marks" | "diary">): boolean {
  return (!stop.diary && !seen.has(stop.identity)) || (stop.marks ?? []).some((mark) => !seen.has(mark));
}

/** A check that gives two results under one key is flaky. */
export function resultKey({ stamp, installed }: { stamp: string; installed?: string }, id: string): string {
  return `${stamp} ${installed} ${id}`;
}

/** The project's own test command, for a goal with no check, unless its old failures cannot be told from new ones. */
export function buildProjectTestsCheck({ goal, started, guarded }: RunState): Check | undefined {
  if (!goal || isTestingOff(goal) || goal.checks.some(isCommand)) return undefined;
  if (!started.testCommand || guarded?.wasGreen === false) return undefined;
  return { id: chooseFreeId(goal, "project-tests"), run: started.testCommand, known_failures: true };
}

/**
 * When this command was seen red before the work, if it was. An id says nothing: an amendment may give it another
 * command.
 */
export function findFirstRed({ seals }: RunState, run: string): "sealing" | "old code" | undefined {
  if (seals.some(({ redOnOld }) => redOnOld?.includes(run))) return "old code";
  const first = seals.flatMap(({ dryRun }) => dryRun).find((result) => result.run === run);
  return first && first.status !== "passed" ? "sealing" : undefined;
}

/** The ids of the goal's metrics, or of the baseline's where the goal's line is damaged. */
export function listMetricIds({ goal, metrics }: RunState): string[] {
  return goal?.metrics.map(({ id }) => id) ?? Object.keys(metrics.baselined?.frozen ?? {});
}

export function listChecks(state: RunState): Check[] {
  return [...(state.goal?.checks ?? []), buildProjectTestsCheck(state) ?? []].flat();
}

export const findAcceptance = ({ started }: RunState): Gate["accepted"] => started.request.gate?.accepted;

/** The id of the criterion about changed tests, if the latest stop has one. */
export function findExpectationsId(state: RunState): string | undefined {
  if (findAcceptance(state)) return undefined;
  const { goal, attempts } = state;
  const attempt = attempts.at(-1);
  return goal && attempt?.goal === goal && attempt.tested?.doubtCount ? chooseFreeId(goal, "expectations") : undefined;
}

export function listBindingProbes({ probes }: RunState): ProbeState[] {
  return [...probes.values()].filter(({ listed, withdrawn }) => listed && withdrawn === undefined);
}

export function nextProbeId(state: RunState): string {
  const { checks, metrics, judged } = goalOf(state);
  const taken = new Set([...state.probes.values(), ...checks, ...metrics, ...judged].map(({ id }) => id.toLowerCase()));
  let number = state.probes.size + 1;
  while (taken.has(`p${number}`)) number++;
  return `p${number}`;
}

export function findHiddenId({ goal, started }: RunState): string | undefined {
  return goal && started.hidden ? chooseFreeId(goal, "hidden") : undefined;
}

/** All that the judge must rule on at the latest stop. */
export function listJudged(state: RunState, judged = listJudgedDue(state)): Judged[] {
  const id = findExpectationsId(state);
  const wording = state.started.request.gate ? "judge-gate#expectations" : "judge-question#expectations";
  return [...judged, ...(id ? [{ id, text: prompt(wording) }] : [])];
}

/** A milestone is held against its own words, as the whole is against `request`. */
function listJudgedDue(state: RunState): Judged[] {
  const goal = goalOf(state);
  const milestone = findOpenMilestone(state);
  if (!milestone) return goal.judged;
  const own = { id: chooseFreeId(goal, "milestone"), text: paragraphs([milestone.title, milestone.text]) };
  return [own, ...goal.judged.filter(({ id }) => milestone.criteria.includes(id))];
}

function chooseFreeId({ checks, metrics, judged }: Goal, name: string): string {
  return claimId(name, new Set([...checks, ...metrics, ...judged].map(({ id }) => id.toLowerCase())));
}

/** The user's own words. */
export const readRequestText = ({ goal, started }: RunState): string => goal?.request ?? started.request.text;

/** A goal file that the user wrote or has edited is theirs as a whole. */
export const isWorkersDraft = ({ seals }: RunState): boolean =>
  seals.every(({ by, granted }) => by === "draft" || by === "request" || granted);

export const listAdditions = ({ additions }: RunState): string[] => additions.map(wordAddition);

/**
 * The tree that the run's work is shown against. With others' commits, a pull request takes its pushed work into
 * `untouched`.
 */
export const treeBeforeWork = ({ started, trees }: RunState): Tree =>
  started.request.pr ? trees.start : trees.untouched;

/** The request and what was added to it, for people: an issue, a review or a log is named and not quoted. */
export function summarizeRequest(state: RunState, request: string = readRequestText(state)): string[] {
  const additions = state.additions.map((added) => added.source?.title ?? wordAddition(added));
  return [state.started.request.issue?.asked ?? request, ...additions];
}

/** The question is quoted on one line, so that none of it can pass for the user's words. */
export function wordAddition({ text, question }: EventOf<"added">): string {
  return question ? prompt("background#answered", { question: JSON.stringify(oneLine(question, 2000)), text }) : text;
}

/** What a blocked run wants of the user. */
export function findOpenQuestion(state: RunState | undefined): string | undefined {
  return state && outcomeOf(state) === "blocked" ? state.halt?.reason : undefined;
}

/** A file that was named twice counts as it stood the second time. */
export function listNamedFiles({ started, additions }: RunState): NamedFile[] {
  const files = [...(started.background?.files ?? []), ...additions.flatMap(({ files }) => files)];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

/** The trees that the run halted on, whatever has changed in its folder since. */
export const getHaltedTrees = (state: RunState): Trees => state.treesAtHalt ?? state.trees;

export function goalOf({ goal }: RunState): Goal {
  if (!goal) throw new Error("The goal is not sealed yet.");
  return goal;
}
