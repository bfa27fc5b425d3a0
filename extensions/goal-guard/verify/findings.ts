// What the verifier works with, what it finds out about one tree, and what can come of that.

import type { Moves } from "../evidence/commits.ts";
import type { Obligation } from "../ledger/events.ts";
import type { Results } from "../ledger/obligations.ts";
import { UNCHANGED } from "../ledger/state.ts";
import type { LiveRun } from "../live-run.ts";
import type { Check, CheckResult } from "../process/check.ts";
import type { PrivateSite, Site, Unseen } from "../sites/site.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { sha256 } from "../text/format.ts";

/** The goal is the state's, and the tree is `state.trees.now`. Nothing here leads to the user's folder. */
export interface VerifyContext extends LiveRun {
  readonly snapshots: Snapshots;
  /** Where the checks and metrics run. */
  readonly site: Site;
  /** Where the original tests, the probes and the hidden check run. */
  readonly privateSite: PrivateSite;
  /** Where the hidden check is kept. */
  readonly agentDir: string;
  /** `dir` is the run's own folder, where cited images are kept. */
  readonly ledger: { dir: string };
}

/**
 * `stop`: the worker has stopped. `cut`: a limit ended its turn. `once`: /goal check or a replay, which changes nothing
 * and runs every check. `landing`: proved work, merged with the user's tree.
 */
export type Mode = "stop" | "cut" | "once" | "landing";

export interface Findings extends Results {
  /** The worker's last words. */
  said: string;
  mode: Mode;
  /** Of the tree as the worker left it, before any rollback. */
  identity: string;
  /** The notes that have grown since the last stop, if nothing else has changed. */
  notes?: GrownNotes;
  moves?: Moves;
  /** The run has left no trace: in the files, or in the history. */
  isEmpty?: boolean;
  /** What the worker wrote to `.escalate`. */
  escalation?: string;
  /** Protected files that were changed. They are put back at once, except by /goal check. */
  breached: string[];
  outOfScope: string[];
  oversize?: { lines: number; most: number };
  /** Paths that we would undo or blame on the worker, were they not perhaps the user's. */
  disputed: string[];
  /** Paths that changed under the verification, and how many verifications of this stop were void before. */
  moved: string[];
  voids: number;
  /** How many changes the user had made when the checks ran. */
  checkedAfter?: number;
  /** When they ran, in milliseconds since 1970. */
  checkedDuring?: { from: number; to: number };
  /** A gate's checks that must be red without the branch. */
  reproductions?: Check[];
  /** Of the earlier goals' checks, without those that are red before the work too. */
  held?: CheckResult[];
  /** Commands that have passed on this very tree, for another goal of the same landing. */
  passedAlready?: CheckResult[];
  unseen?: Unseen;
  /** The command that makes the ignored files which the checks need. A landing runs it first, on the merged tree. */
  build?: string;
  /** The `trouble` is no fault of the tree's, so the worker cannot mend it. */
  isOurFault?: boolean;
  /** `held`: it was not kept, and stays in the folder for a second step. */
  attempt?: { kept: boolean; held?: boolean; rolledBack: string[]; committed: boolean };
  /** The judge's last word was reused, because nothing has changed since. */
  reused?: boolean;
  revoked?: { from: number; undone: string[]; left: string[] };
  /** The number of the milestone that this stop has proved. */
  proved?: number;
  /** The worker's jobs that were ended, so that nothing changes after the proof. */
  endedJobs?: string[];
}

/** What one step adds to the findings. */
export type Found = Partial<Findings>;

export interface GrownNotes {
  paths: string[];
  /** The new lines say nothing that the files had not said. */
  repeat: boolean;
  /** A check's command leads to one of them. */
  areChecked: boolean;
}

export type Cause =
  "worker" | "judge" | "unsound" | "unrun" | "void" | "disputed" | "limit" | "stall" | "plateau" | "unshown";

/** What comes of the stop. `prove` is to a milestone what `done` is to the goal. */
export type Conclusion =
  { do: "send" } | { do: "prove" } | { do: "done" } | { do: "again" } | { do: "escalate"; cause: Cause };

/** Findings in which nothing is found yet. */
export function newFindings(mode: Mode, judges: number): Findings {
  const paths = { breached: [], outOfScope: [], disputed: [], moved: [] };
  return { mode, judges, said: "", identity: "", ...paths, voids: 0, rulings: [] };
}

/** Adds an obligation, in place of an earlier one with its id. */
export function withExtra({ extra = [] }: Findings, obligation: Obligation): Pick<Findings, "extra"> {
  return { extra: [...extra.filter(({ id }) => id !== obligation.id), obligation] };
}

/** `identity` names what the run has changed, by-products aside. `stamp` adds all else that a result depends on. */
export async function identifyWork({ snapshots, state }: VerifyContext): Promise<Record<"identity" | "stamp", string>> {
  const changes = await snapshots.changes(state.trees.untouched, state.trees.now);
  const listing = changes.map(({ path, after }) => `${path}\0${after?.mode}${after?.blob}\0`).join("");
  const identity = changes.length ? sha256(listing).slice(0, 20) : UNCHANGED;
  const { seals, userChanges, proved } = state;
  return { identity, stamp: [identity, seals.length, userChanges, proved.size || []].flat().join(".") };
}
