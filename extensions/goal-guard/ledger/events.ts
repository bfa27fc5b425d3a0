// Everything that can happen in a run, as it stands in ledger.jsonl. Users keep these files: within a format version,
// a field may be added only as optional, and none may change its meaning.

import { z } from "zod";
import { Head } from "../evidence/commits.ts";
import { Background, EarlierGoal, Goal, NamedFile, Request } from "../goal/goal.ts";
import { Sight } from "../judge/images.ts";
import { Probe } from "../judge/probe.ts";
import { Verdict } from "../judge/verdict.ts";
import { Frozen } from "../metric/read/read.ts";
import { Baseline } from "../metric/stats/baseline.ts";
import { Confirmation, FinalComparison } from "../metric/stats/confirm.ts";
import { Given, Measurement } from "../metric/stats/context.ts";
import { Samples } from "../metric/stats/samples.ts";
import { Check, CheckResult } from "../process/check.ts";

export const LEDGER_VERSION = 1;

const Tree = z.string();
export const Paths = z.array(z.string());
const Held = z.record(z.string(), z.boolean());
export type Held = z.infer<typeof Held>;
const attempt = z.number().int();

/** The snapshots that a run keeps in view. The user's changes and by-products are carried into each. */
export const Trees = z.object({
  /** What is on disk. */
  now: Tree,
  /** What the evidence is measured from: `untouched`, or the commit that `base` names. */
  start: Tree,
  /** The folder as it would be had the worker done nothing. */
  untouched: Tree,
  /** What scope and protect compare with: `untouched`, and the protected files made while drafting. */
  reference: Tree,
  baseline: Tree,
  /** The last kept tree. */
  incumbent: Tree,
  /** As the last proved milestone left it. */
  milestone: Tree.optional(),
});
export type Trees = z.infer<typeof Trees>;

/**
 * `command` is a check or metric, `hook` a commit hook, `guard` our own move of files, and `unknown` the worker or the
 * user.
 */
export const Author = z.enum(["worker", "user", "command", "hook", "guard", "unknown"]);
export type Author = z.infer<typeof Author>;

export const Outcome = z.enum(["done", "blocked", "limit", "stopped", "error"]);
export type Outcome = z.infer<typeof Outcome>;

/**
 * `superseded`: a new goal took the run's place. `merging`: its work is being merged with the user's tree. A `check`
 * that writes no proof ends as `not-met`, or as `unjudged` if all that code decides has passed.
 */
export const HaltCause = z.enum(["superseded", "merging", "already-met", "not-met", "unjudged"]);
export type HaltCause = z.infer<typeof HaltCause>;

/** One thing that must hold of a tree. */
export const Obligation = z.object({
  id: z.string(),
  kind: z.enum([
    "check",
    "metric",
    "services",
    "red-on-base",
    "self-contained",
    "probe",
    "original-tests",
    "hidden",
    "commit-hooks",
    "verdict",
  ]),
  state: z.enum(["passed", "failed", "not-run"]),
  why: z.string(),
});
export type Obligation = z.infer<typeof Obligation>;

export const Decision = z.enum(["keep", "discard", "inconclusive"]);
export type Decision = z.infer<typeof Decision>;

export const Ruling = z.object({
  judge: z.string(),
  verdict: Verdict,
  /** What code found wrong with the verdict. Only a verdict with none counts. */
  complaints: z.array(z.string()),
  sight: Sight.optional(),
});
export type Ruling = z.infer<typeof Ruling>;

/** `silenced`: it fails unless the changed configuration is in force. */
export const Doubt = z.object({
  kind: z.enum(["failing", "vanished", "skipped", "silenced"]),
  /** A test's id. Where the runner gives none: a check's, or a file's name. */
  test: z.string(),
  detail: z.string().optional(),
});
export type Doubt = z.infer<typeof Doubt>;

/** What came of holding a run's changes to the tests against the original ones. */
export const TestReport = z.object({
  /** The tests and configuration that the run has changed. */
  paths: Paths,
  /** Of the original tests on the new code. `none`: there were none. */
  original: z.enum(["pass", "fail", "unknown", "none"]),
  /** How many of them passed, where the runner gives ids. */
  counted: z.number().optional(),
  /** Only the changed test files were run again, and counted. The others passed in the check itself. */
  isPartial: z.boolean().optional(),
  /** What the judge must rule on. Only the first are listed. */
  doubts: z.array(Doubt),
  doubtCount: z.number(),
  /** Today's tests that fail on the old code. Absent where that is not known. */
  redOnOld: z.array(z.string()).optional(),
  /** The paths whose tamper signals these runs have answered. */
  answered: Paths,
  /** What could not be run, and why. */
  trouble: z.string().optional(),
});
export type TestReport = z.infer<typeof TestReport>;

/** One run on the old code of a check that has `known_failures`. */
export const OldRun = z.object({
  run: z.string(),
  tree: Tree,
  status: CheckResult.shape.status,
  /** What was wrong, other than that tests failed. */
  fault: z.string().optional(),
  /** A digest of each failure's message, by the test's id. */
  failed: z.record(z.string(), z.string()),
  /** Titles by group. Only the first run of a start has them. */
  passed: z.record(z.string(), z.array(z.string())).optional(),
  /** It ran after the goal was sealed. */
  isLate: z.boolean(),
});
export type OldRun = z.infer<typeof OldRun>;

export const Replay = z.object({
  evaluator: z.enum(["original", "current"]),
  /** The attempt's tree, with that evaluator's protected files. */
  tree: Tree,
  /** SHA-256 of the goal text that gave the commands. */
  digest: z.string(),
  checks: z.array(CheckResult),
  samples: Samples,
  units: z.record(z.string(), z.string()),
  fingerprint: z.string(),
  /** Ignored files and folders that were copied into the checkout. */
  provided: Paths,
  /** What the checkout lacked: other ignored paths, and files too big to store. */
  lacking: Paths,
  /** Why the metrics gave no number. */
  trouble: z.string().optional(),
});
export type Replay = z.infer<typeof Replay>;

const Decided = z.object({ decision: Decision, code: z.string(), reason: z.string() });

/** What another policy would have decided. The decision that the run acted on stands. */
export const Rescore = Decided.extend({ digest: z.string() });

/** A check of an earlier goal of the night. Its id begins with that goal's name, and `request` is what that goal was for. */
export const HeldCheck = Check.extend({ request: z.string() });
export type HeldCheck = z.infer<typeof HeldCheck>;

const Pleaded = { plea: z.string(), ruling: z.string() };

/** `namespaces` are bubblewrap's. `none`: no method works on the machine. `lifted`: the user has switched the fence off. */
export const FenceMethod = z.enum(["namespaces", "landlock", "seatbelt", "none", "lifted"]);
export type FenceMethod = z.infer<typeof FenceMethod>;

export const Fencing = z.object({
  method: FenceMethod,
  /** Why no stronger method works, and what the user can do. */
  cure: z.string().optional(),
  writable: z.array(z.string()),
  share: z.array(z.string()),
});
export type Fencing = z.infer<typeof Fencing>;

/** What a run starts or resumes with. */
const Judging = { worker: z.string(), judges: z.array(z.string()), fencing: Fencing.optional() };

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({
    v: z.literal(LEDGER_VERSION),
    type: z.literal(type),
    at: z.string(),
    /** Milliseconds that the run has been active: pauses and waits for a provider aside. */
    clock: z.number(),
    ...shape,
  });

export const LedgerEvent = z.discriminatedUnion("type", [
  event("started", {
    run: z.string(),
    request: Request,
    /** The goal came as a file, and the worker drafts nothing. */
    fromFile: z.boolean(),
    trees: Trees,
    /** The user's own rubric, kept so that a resumed run is not judged by one that the worker has edited. */
    rubric: z.string().optional(),
    /** The project's own, which guards a goal that has no check. */
    testCommand: z.string().optional(),
    /** SHA-256 of the hidden check, which is kept outside the project. */
    hidden: z.string().optional(),
    background: Background.optional(),
    head: Head.optional(),
    /** It runs in a private site, and goes by this name. */
    isolated: z.string().optional(),
    /** Only a goal that was handed over has this: the last few that were handed over before it. */
    earlierGoals: z.array(EarlierGoal).optional(),
    ...Judging,
  }),
  /** A version of the goal, with its dry run. */
  event("sealed", {
    version: z.number().int(),
    by: z.enum(["draft", "request", "file", "amendment"]),
    goal: Goal,
    /** SHA-256 of the sealed text, which tells whether masking changed the copy here. */
    digest: z.string(),
    trees: Trees,
    dryRun: z.array(CheckResult),
    /** The commands that were green in the dry run of an amendment, and red on the old code. */
    redOnOld: z.array(z.string()).optional(),
    /** The amendment is the worker's, and not the user's. */
    granted: z.object(Pleaded).optional(),
  }),
  /** The judge has refused the worker a new version of its draft. */
  event("declined", Pleaded),
  /** More words of the user's: typed to the worker, or given to a command. */
  event("added", {
    by: z.enum(["message", "amend"]),
    text: z.string(),
    files: z.array(NamedFile),
    /** What they answer. These words are a model's. */
    question: z.string().optional(),
    /** They come from the pull request, and not from the user. `keys` name the comments or the red jobs. */
    source: z.object({ title: z.string(), keys: z.array(z.string()) }).optional(),
  }),
  /** A question at hand-over, and the default that holds unless the user answers it. */
  event("assumed", { question: z.string(), answer: z.string() }),
  /** The sealed goal file was edited, and the edit was ignored. */
  event("goal_edited", { digest: z.string() }),
  /** Tokens and US dollars, of the worker or the judge. */
  event("spent", {
    by: z.enum(["worker", "judge"]),
    tokens: z.number(),
    cost: z.number(),
    /** On a subscription login, where the cost is only nominal. */
    subscription: z.boolean(),
  }),

  /** Until the next `changed`, changes are this author's: all of them, or only those that make `paths` as in `to`. */
  event("writing", { by: Author, paths: Paths.optional(), to: Tree.optional() }),
  /** Which paths changed, and by whom. */
  event("changed", {
    trees: Trees,
    paths: z.partialRecord(Author, Paths),
    byproducts: Paths,
    /** Changed by the user and by the run; `contested` where the run's change is not yet kept. */
    shared: Paths,
    contested: Paths,
    /** The user has renamed these files of the run's. */
    renames: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
    /** Whether a job of the worker's may be alive. Absent where nobody has looked. */
    jobs: z.boolean().optional(),
  }),
  /** The services made these as they started. A folder ends in a slash. */
  event("served", { paths: Paths }),
  /** A gate refused this shell command of the worker's while it was drafting. */
  event("blocked", { command: z.string() }),
  /** The judge's ruling on an exception to the drafted globs. */
  event("excepted", { paths: Paths, plea: z.string(), granted: z.boolean(), ruling: z.string() }),

  /** The worker has ended its turn, which makes an attempt. */
  event("stopped", {
    attempt,
    trees: Trees,
    paths: Paths,
    hypothesis: z.string(),
    fingerprint: z.string(),
    /** The commit message that the worker was asked for. */
    subject: z.string().optional(),
  }),
  /** A `stamp` names a tree together with the goal's version and the user's changes: all that a result depends on. */
  event("checked", {
    attempt,
    stamp: z.string(),
    side: z.enum(["candidate", "incumbent"]),
    results: z.array(CheckResult),
    /** Names the dependencies that were installed when the checks began. */
    installed: z.string().optional(),
  }),
  /** What the original tests showed on the new code. */
  event("tested", { attempt, stamp: z.string(), ...TestReport.shape }),
  /** A result of the first seal's dry run, which has gone on beside the worker. */
  event("dry_ran", { result: CheckResult }),
  /** Which of the changed tests failed on the old code. */
  event("tried_old", OldRun.shape),
  /** The project's test command was red, with this `result`. Unless `wasGreen`, it no longer counts. */
  event("guarded", { wasGreen: z.boolean(), result: CheckResult, trouble: z.string().optional() }),
  event("baselined", {
    tree: Tree,
    frozen: z.record(z.string(), Frozen),
    /** The output line that each number was read from. */
    lines: z.record(z.string(), z.string()),
    baseline: Baseline,
    held: Held,
    fingerprint: z.string(),
    /** The outputs that the goal does not declare. */
    outputs: Paths.optional(),
  }),
  /** An attempt's raw samples, and all else that its decision rests on. */
  event("measured", { attempt, measurement: Measurement, given: Given }),
  event("decided", { attempt, stamp: z.string(), ...Decided.shape, constraints: Held.optional() }),
  /** The test of a target, on fresh samples. */
  event("confirmed", { attempt, stamp: z.string(), confirmation: Confirmation }),
  /** The fresh comparison with the baseline, which gives the quoted gain. */
  event("compared", { stamp: z.string(), comparison: FinalComparison }),
  /** Which metrics hold. */
  event("assessed", { finishing: z.boolean(), met: Held }),
  /** `now` is the result on `tree`. */
  event("probed", {
    attempt,
    id: z.string(),
    ...Probe.shape,
    tree: Tree,
    start: CheckResult,
    now: CheckResult,
    /** It has shown a fault in a rival's work, and binds at once. */
    listed: z.boolean().optional(),
  }),
  /** The probes that bind, run again. Each result has its probe's id. */
  event("reprobed", { attempt, tree: Tree, results: z.array(CheckResult), trouble: z.string().optional() }),
  /** The judge's ruling on a probe that was challenged. */
  event("disputed", { id: z.string(), plea: z.string(), withdrawn: z.boolean(), ruling: z.string() }),
  /** The hidden check has run. Its command and its output are in no record of the project's. */
  event("hidden_checked", { attempt, passed: z.boolean() }),
  event("judged", { attempt, key: z.string(), signals: z.array(z.string()), ...Ruling.shape }),
  /** How a verification of `tree` came out. `build` is the command that makes the ignored files which the checks need. */
  event("verified", { attempt, tree: Tree, obligations: z.array(Obligation), build: z.string().optional() }),
  /** An isolated run goes on from the user's present tree. `paths` are its own changes there, which are yet to be kept. */
  event("rebased", {
    trees: Trees,
    paths: Paths,
    head: Head.optional(),
    directive: z.string(),
    /** Its limits are not renewed, since the user has not asked for this. */
    keepsBudget: z.boolean().optional(),
  }),
  /** From now on the goal is held to these checks of the night's earlier goals. */
  event("held", { checks: z.array(HeldCheck) }),
  /** The judge's ruling on the worker's request to be rid of a held check. */
  event("waived", { id: z.string(), run: z.string(), granted: z.boolean(), ...Pleaded }),
  /** What the other workers of the run's race have used in all. */
  event("rivalled", { iterations: z.number(), tokens: z.number(), cost: z.number(), billed: z.number() }),
  event("committed", {
    attempt,
    commit: z.string(),
    paths: Paths,
    /** The paths in which it also holds changes that are not the run's. */
    mixed: Paths.optional(),
    /** For an isolated run: two trees whose difference is those changes. */
    users: z.object({ from: Tree, to: Tree }).optional(),
    /** Where that is not the branch that the run began on. Empty for a detached HEAD. */
    branch: z.string().optional(),
  }),
  /** An isolated run's branch begins at the commit `base`, and is red or incomplete without these files of the user's. */
  event("branched", { base: z.string(), restsOn: Paths }),
  /** The user has been told that the folder is on this branch now, and that the run's commits would go there. */
  event("switched", { branch: z.string() }),
  /** `milestone` counts from 1, in the goal as it was then. */
  event("proved", { attempt, milestone: z.number().int(), trees: Trees }),
  /** A change to these paths has made the verdict void. */
  event("voided", { attempt, paths: Paths }),
  /** The judge has undone kept attempts, starting at `from`. */
  event("revoked", { from: attempt, incumbent: Tree, reason: z.string() }),
  /** The end of an iteration, with the worker's next directive. */
  event("iterated", {
    attempt,
    identity: z.string(),
    /** Of its commits and its checks' results. */
    marks: z.array(z.string()).optional(),
    /** Only a diary has grown. */
    diary: z.boolean().optional(),
    red: z.array(z.string()),
    directive: z.string(),
  }),

  /** The fallback model takes over, until the run is next resumed. */
  event("fell_back", { who: z.enum(["worker", "judge"]), from: z.string(), to: z.string(), reason: z.string() }),
  /** An external worker has the turn, and no process holds the run. `late`: its last stop was not verified in time. */
  event("sent", { late: z.boolean().optional() }),
  event("waiting", { reason: z.string(), ms: z.number() }),
  event("paused", { reason: z.string(), cause: HaltCause.optional() }),
  event("resumed", Judging),
  event("ended", { outcome: Outcome, reason: z.string(), cause: HaltCause.optional(), archive: z.string().optional() }),

  // What the user has done with the record. These may follow `ended`, and move neither the outcome nor the clock.
  event("replayed", { attempt, ...Replay.shape }),
  event("rescored", { attempt, ...Rescore.shape }),
  event("pinned", { attempt, pinned: z.boolean() }),
  event("pruned", { attempts: z.array(attempt) }),
  /** The folder before a restore. Restoring `id` brings `paths` back from `tree`; the user had changed `shared`. */
  event("saved", { id: attempt, restoring: attempt, tree: Tree, paths: Paths, shared: Paths }),
  /** `left` is the run's last tree with the restored files in it. A run that can be resumed goes on from there. */
  event("restored", { attempt, left: Tree, resumable: z.boolean() }),
  /** The run's landing was taken back, and its site made again. */
  event("unlanded", {}),
]);
export type LedgerEvent = z.infer<typeof LedgerEvent>;

export type EventOf<Type extends LedgerEvent["type"]> = Extract<LedgerEvent, { type: Type }>;

/** An event before the ledger has dated it. */
export type NewEvent = {
  [Type in LedgerEvent["type"]]: Omit<EventOf<Type>, "v" | "at" | "clock">;
}[LedgerEvent["type"]];
