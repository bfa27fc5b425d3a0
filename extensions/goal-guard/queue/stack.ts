// The merge queue. Goals that are done are merged onto the user's tree one after another, and each is verified on the
// tree that holds them all. Only if that fails do we look for the goal that is to blame, and go on without it. No file
// of the user's is touched here.

import { distinctBy } from "../collections.ts";
import { UserError } from "../errors.ts";
import { observe } from "../folder/observe.ts";
import { isCommand } from "../goal/criteria/index.ts";
import type { HeldCheck, Trees } from "../ledger/events.ts";
import { isDischarged, listObligations, recallResults } from "../ledger/obligations.ts";
import { getHaltedTrees, goalOf, listChecks, outcomeOf, type RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { type CheckResult, describeStatus, listRed, passed } from "../process/check.ts";
import { isPlainLog, isToolCache } from "../project/file-kinds.ts";
import type { Context } from "../run/context.ts";
import { unmaskGoal } from "../run/resume.ts";
import { readSealedText } from "../run/start.ts";
import { holdsWork, readTip } from "../sites/branch.ts";
import type { Site } from "../sites/site.ts";
import { takeBlobs } from "../snapshots/merge.ts";
import { pathsOf, type Reader, type Tree } from "../snapshots/snapshots.ts";
import type { SharedStore } from "../snapshots/store.ts";
import { formatList, joined, oneLine } from "../text/format.ts";
import { decide } from "../verify/decide.ts";
import { type Findings, newFindings } from "../verify/findings.ts";
import { listWaived } from "../verify/held.ts";
import { onTrees, verify, withoutResults } from "../verify/verify.ts";
import { collectHeldChecks, listFoundations } from "./earlier.ts";
import { type Merge, mergeWithUser } from "./merge.ts";
import { isAtWork, isClosed, listBuiltOn, listTickets, readRunState, type Ticket } from "./ticket.ts";

/** A goal that is done, with its run open in its own site. */
export interface Candidate {
  ticket: Ticket;
  context: Context;
  proved: Trees;
  /** What its proof found. */
  known: Findings;
  held: HeldCheck[];
}

export interface Stacked extends Candidate {
  merge: Merge;
  /** In the user's store: their tree, with this goal and those before it. */
  tree: Tree;
}

export interface Refusal {
  ticket: Ticket;
  obstacle: string;
  /** `clash`: its worker could mend it. `unrun`: an obligation could not run. `waiting`: it needs another goal first. */
  cause: "clash" | "unrun" | "waiting" | "error";
  /** The goals that were merged before it. Of a conflict, only those that it conflicts with. */
  beside: Ticket[];
  conflicts?: string[];
  /** Absent where no command was run. */
  red?: CheckResult[];
}

/** An obligation of `owner`'s that does not hold on a tree. */
export interface Fault extends Pick<Refusal, "cause" | "red"> {
  owner: Stacked;
  why: string;
}

export interface Choice {
  stack: Stacked[];
  refusals: Refusal[];
}

/** When it was proved, if it is done and waits to land. */
export function findProofTime(ticket: Ticket): string | undefined {
  const state = ticket.worktree && !isClosed(ticket) && !isAtWork(ticket) ? readRunState(ticket) : undefined;
  return state && outcomeOf(state) === "done" ? state.halt?.at : undefined;
}

/** The goals that are done, in the order of their proofs, so that the later of two gives way. Refused ones come last. */
export function listLandable(home: string): Ticket[] {
  const done = listTickets(home).flatMap((ticket) => {
    const at = !ticket.pullRequest && (!ticket.race || ticket.won) && findProofTime(ticket);
    return at ? { ticket, rank: `${ticket.trouble ? 1 : 0} ${at}` } : [];
  });
  return withFoundations(done.sort((a, b) => a.rank.localeCompare(b.rank)).map(({ ticket }) => ticket));
}

/** Each comes after the goals that it builds on and that wait to land. */
export function withFoundations(tickets: Ticket[]): Ticket[] {
  const all = tickets.flatMap((ticket) => [...listFoundations(ticket).filter(findProofTime), ticket]);
  return distinctBy(all, ({ id }) => id);
}

export async function prepareCandidate(ticket: Ticket, context: Context): Promise<Candidate> {
  const { state, folder } = context;
  const proved = getHaltedTrees(state);
  unmaskGoal(state, readSealedText(folder.cwd, state, goalOf(state)));
  await observe(context, { reopened: true });
  const results = { ...recallResults(state), tested: true, trouble: undefined };
  const known: Findings = { ...newFindings("landing", 1), ...results, held: [], build: state.verified?.build };
  return { ticket, context, proved, known, held: collectHeldChecks(ticket) };
}

/** The goals that it builds on, and that the user has stopped without taking their branch in. */
export async function listDropped(ticket: Ticket): Promise<Ticket[]> {
  const dropped: Ticket[] = [];
  for (const each of listBuiltOn(ticket)) {
    const { home, stage, worktree } = each;
    if (stage !== "stopped" || !worktree) continue;
    const { branch } = worktree;
    if (!(await readTip(home, branch)) || (await holdsWork(home, { branch }))) dropped.push(each);
  }
  return dropped;
}

/** The goals that it builds on, and that are neither over nor in the stack. */
export function listUnlandedFoundations(ticket: Ticket, stack: Stacked[]): Ticket[] {
  const isStacked = ({ id }: Ticket): boolean => stack.some((goal) => goal.ticket.id === id);
  return listBuiltOn(ticket).filter((each) => each.worktree && !isClosed(each) && !isStacked(each));
}

export const formatNames = (tickets: Ticket[]): string => formatList(tickets.map(({ name }) => name));

/** Merges each goal that can be onto `snapshot`, which is in the `users` store. Nothing is run. */
export async function stackGoals(goals: Candidate[], users: SharedStore, snapshot: Tree): Promise<Choice> {
  const stack: Stacked[] = [];
  const refusals: Refusal[] = [];
  for (const goal of goals) {
    const added = await stackGoal(goal, stack, users, stack.at(-1)?.tree ?? snapshot).catch((error): Unstacked => {
      if (error instanceof UserError) return { cause: "error", obstacle: error.message };
      throw error;
    });
    if ("tree" in added) stack.push(added);
    else refusals.push({ ticket: goal.ticket, beside: [], ...added });
  }
  return { stack, refusals };
}

type Unstacked = Pick<Refusal, "cause" | "obstacle"> & Partial<Refusal>;

async function stackGoal(
  goal: Candidate,
  stack: Stacked[],
  users: SharedStore,
  onto: Tree,
): Promise<Stacked | Unstacked> {
  const { ticket, context, proved } = goal;
  const lacking = listUnlandedFoundations(ticket, stack);
  if (lacking.length)
    return { cause: "waiting", obstacle: `It builds on ${formatNames(lacking)}, which must land first.` };
  const dropped = await listDropped(ticket);
  if (dropped.length)
    return { cause: "clash", obstacle: `It was proved on top of ${formatNames(dropped)}, which has been stopped.` };
  const unmerged = context.folder.swaps.unmerged();
  if (unmerged) throw new UserError(unmerged);

  const merge = await mergeWithUser(context, users, onto, proved);
  const { trees, conflicts } = merge;
  if (conflicts.length) {
    const touches = (other: Stacked): boolean => other.merge.paths.some((path) => conflicts.includes(path));
    const beside = stack.filter(touches).map((other) => other.ticket);
    return { cause: "clash", beside, conflicts, obstacle: describeConflict(conflicts, beside) };
  }
  const changes = (await context.snapshots.changes(trees.untouched, trees.now)).filter(
    ({ path }) => path !== ANSWER_PATH,
  );
  return { ...goal, merge, tree: await users.overlay(onto, await takeBlobs(users, context.snapshots, changes)) };
}

function describeConflict(paths: string[], beside: Ticket[]): string {
  return `It conflicts with ${beside.length ? `the changes of ${formatNames(beside)}` : "your changes"} to ${formatList(paths)}.`;
}

/** These goals, with those that they build on. */
export function selectGoals(goals: Candidate[], tickets: Ticket[]): Candidate[] {
  const wanted = [...tickets, ...tickets.flatMap(listFoundations)].map(({ id }) => id);
  return goals.filter(({ ticket }) => wanted.includes(ticket.id));
}

/**
 * The goals that a refused one really clashes with: none if it fails by itself, or else those that it fails beside one
 * by one, or all where it takes several.
 */
export async function narrowClash(
  { ticket, beside }: Refusal,
  goals: Candidate[],
  tryGoals: (few: Candidate[]) => Promise<Choice>,
): Promise<Ticket[]> {
  async function failsBeside(others: Ticket[]): Promise<boolean> {
    const { refusals } = await tryGoals(selectGoals(goals, [...others, ticket]));
    return refusals.some((each) => each.ticket === ticket);
  }
  if (beside.length === 0 || (await failsBeside([]))) return [];
  const clashing: Ticket[] = [];
  for (const other of beside) if (await failsBeside([other])) clashing.push(other);
  return clashing.length ? clashing : beside;
}

/** Whether two trees differ in nothing but logs, caches and this run's by-products. */
export async function areAlike({ paths }: RunState, store: Reader, one: Tree, other: Tree): Promise<boolean> {
  const changed = pathsOf(await store.changes(one, other));
  return changed.every((path) => isPlainLog(path) || isToolCache(path) || paths.untouchedByproducts.has(path));
}

/** The goal's trees in its own store, with all that `tree` holds beyond its own merge. */
export async function carryTrees(goal: Stacked, users: Reader, tree: Tree): Promise<Trees> {
  const { context, merge } = goal;
  const taken = await takeBlobs(context.snapshots, users, await users.changes(goal.tree, tree));
  return { ...merge.trees, now: await context.snapshots.overlay(merge.trees.now, taken) };
}

/** What has passed on one tree, keyed by the services and variables that it ran with. No command of it runs twice. */
export type Passes = Map<string, CheckResult[]>;

function findPasses(passes: Passes, { state }: Context): CheckResult[] {
  const { services, env } = goalOf(state);
  const key = JSON.stringify([services, env]);
  const found = passes.get(key) ?? [];
  passes.set(key, found);
  return found;
}

function notePasses(passes: Passes, { context }: Candidate, { checks = [], held = [] }: Findings): void {
  const commands = listChecks(context.state).filter(isCommand);
  const own = checks.filter(({ run }) => !run.includes(ANSWER_PATH) && commands.some((check) => check.run === run));
  findPasses(passes, context).push(...[...own, ...held].filter(passed));
}

/** The commands that the judges of the goals after this one have waived. */
function listWaivedAfter(goal: Stacked, stack: Stacked[]): string[] {
  return stack.slice(stack.indexOf(goal) + 1).flatMap(({ context }) => listWaived(context.state));
}

interface VerifyPlan {
  stack: Stacked[];
  trees: Trees;
  /** What need not be found out again. The work is the same, so that always includes its verdict. */
  given: Findings;
  passes: Passes;
  /** Where the commands run, if not in the run's own site. */
  site?: Site;
}

export async function verifyGoal(goal: Stacked, trial: VerifyPlan): Promise<{ findings: Findings; fault?: Fault }> {
  const { stack, trees, given, passes, site = goal.context.site } = trial;
  const merged = onTrees({ ...goal.context, site }, trees);
  merged.record({ type: "held", checks: goal.held });
  const waived = listWaivedAfter(goal, stack).map(
    (run): CheckResult => ({ id: "", run, status: "passed", ms: 0, output: "" }),
  );
  const findings = await verify(merged, { ...given, passedAlready: [...waived, ...findPasses(passes, goal.context)] });
  if (decide(merged.state, findings).do === "done") {
    notePasses(passes, goal, findings);
    return { findings };
  }
  const open = listObligations(merged.state, findings).filter((each) => !isDischarged(each));
  const failed = open.find(({ state }) => state === "failed");
  if (!failed)
    return {
      findings,
      fault: { owner: goal, cause: "unrun", why: `${open[0]?.id} could not be run. ${open[0]?.why}` },
    };
  // What the hidden check prints is for the judge alone.
  const red = listRed([...(findings.checks ?? []), ...(findings.held ?? []), ...(findings.probes ?? [])]);
  const result = red.find(({ id }) => id === failed.id);
  const why =
    `${failed.id} ${result ? describeStatus(result) : failed.why}. ${oneLine(red[0]?.output ?? "", 300)}`.trim();
  return { findings, fault: { owner: goal, cause: "clash", why, red: listRed(findings.checks) } };
}

export interface MergeQueue {
  /** As many of the goals as hold together on `snapshot`. */
  choose(goals: Candidate[], snapshot: Tree): Promise<Choice>;
  /** Verifies each goal on `tree`, which is in the user's store, in the goal's own site. */
  verifyStack(stack: Stacked[], tree?: Tree): Promise<Fault | undefined>;
}

export function createMergeQueue(users: SharedStore): MergeQueue {
  const passesByTree = new Map<Tree, Passes>();
  const faults = new Map<string, Fault | undefined>();

  async function verifyInSite(goal: Stacked, stack: Stacked[], tree: Tree, passes: Passes): Promise<Fault | undefined> {
    const { ticket, context, proved, known, merge } = goal;
    const { state, snapshots } = context;
    const trees = await carryTrees(goal, users, tree);
    if (!state.probeTrouble && (await areAlike(state, snapshots, proved.now, trees.now))) {
      notePasses(passes, goal, { ...known, held: recallHeldPasses(state) });
      return undefined;
    }
    const { tried } = ticket;
    if (tried && (await users.has(tried)) && (await areAlike(state, users, tried, tree))) return undefined;
    // A later goal that has set out to change this one's behaviour is held to its other checks, and to no more.
    const waived = listWaivedAfter(goal, stack);
    const isSuperseded = listChecks(state).some(({ run }) => waived.includes(run));
    // Work that the user's tree holds already can show no gain over it.
    const metrics = merge.trees.now === merge.trees.untouched ? known.metrics : undefined;
    const given = isSuperseded ? { ...known, checks: undefined } : { ...withoutResults(known), metrics };
    return (await verifyGoal(goal, { stack, trees, given, passes })).fault;
  }

  async function verifyStack(stack: Stacked[], tree = stack.at(-1)?.tree): Promise<Fault | undefined> {
    if (!tree) return undefined;
    const passes: Passes = passesByTree.get(tree) ?? new Map();
    passesByTree.set(tree, passes);
    // The last goal's site is the likeliest to have all that the others have installed.
    for (const goal of stack.toReversed()) {
      const key = `${goal.ticket.id} ${tree}`;
      if (!faults.has(key)) faults.set(key, await verifyInSite(goal, stack, tree, passes));
      const fault = faults.get(key);
      if (fault) return fault;
    }
    return undefined;
  }

  async function choose(goals: Candidate[], snapshot: Tree): Promise<Choice> {
    const { stack, refusals } = await stackGoals(goals, users, snapshot);
    const fault = await verifyStack(stack);
    if (!fault) {
      for (const refusal of refusals) {
        if (!refusal.conflicts) continue;
        refusal.beside = await narrowClash(refusal, goals, (few) => stackGoals(few, users, snapshot));
        refusal.obstacle = describeConflict(refusal.conflicts, refusal.beside);
      }
      return { stack, refusals };
    }
    const refusal = await findGoalToBlame(stack, fault, "Merged with your tree", verifyStack);
    const others = goals.filter(({ ticket }) => ticket !== refusal.ticket);
    const rest = await choose(others, snapshot);
    return { stack: rest.stack, refusals: [refusal, ...rest.refusals] };
  }

  return { choose, verifyStack };
}

function recallHeldPasses({ held, verified }: RunState): CheckResult[] {
  return held
    .filter(({ id }) => verified?.obligations.some((each) => each.id === id && each.state === "passed"))
    .map(({ id, run }) => ({ id, run, status: "passed", ms: 0, output: "" }));
}

/** Bisects a stack that has this fault, for the first goal with which `test` fails. `where` opens the reason. */
export async function findGoalToBlame(
  stack: Stacked[],
  found: Fault,
  where: string,
  test: (part: Stacked[]) => Promise<Fault | undefined>,
): Promise<Refusal> {
  let fault = found;
  let good = 0;
  let bad = stack.length;
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    const earlier = await test(stack.slice(0, middle));
    if (earlier) bad = middle;
    else good = middle;
    fault = earlier ?? fault;
  }
  const { cause, red, owner, why } = fault;
  const { ticket } = stack[good] ?? owner;
  const beside = stack.slice(0, good).map((goal) => goal.ticket);
  const isOwn = owner.ticket === ticket;
  const obstacle = `${joined([where, formatNames(beside)], " beside ")}, ${isOwn ? "" : `${owner.ticket.name}:`}${why}`;
  return { ticket, cause, beside, obstacle, red: red && (isOwn ? red : []) };
}
