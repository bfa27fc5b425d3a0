// The night's trial. Goals that are done are merged and verified together, as a landing would, so that a clash goes to a
// worker in the night and not to the user in the morning. Whichever goal finishes tries them all. One that is sent back
// is mended in its own process.

import { setTimeout as sleep } from "node:timers/promises";
import { orNothing, UserError } from "../../errors.ts";
import { findFolderOwner } from "../../folder/home/lock.ts";
import { readHead } from "../../folder/repo/log.ts";
import { latestLedger } from "../../ledger/ledger.ts";
import { findSpentMeter } from "../../ledger/limits.ts";
import { listChecks, outcomeOf } from "../../ledger/state.ts";
import { listRed } from "../../process/check.ts";
import { findBaseCommit } from "../../queue/after.ts";
import { listDelivered } from "../../queue/earlier.ts";
import { isHalting, type Order, postCard, takeOrders, writeActivity } from "../../queue/mail.ts";
import { isHalfMerged, rebaseRun, snapshotUsersFolder } from "../../queue/merge.ts";
import type { Candidate, Choice, Refusal } from "../../queue/stack.ts";
import * as stacks from "../../queue/stack.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import { findStore } from "../../snapshots/reader.ts";
import type { Tree } from "../../snapshots/snapshots.ts";
import { type SharedStore, shareStore } from "../../snapshots/store.ts";
import { plural } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { runEachOnce } from "../../verify/checks.ts";
import { onTrees } from "../../verify/verify.ts";
import type { Caller } from "../command.ts";
import { occupySession } from "../records.ts";
import { createRecordPorts, type Host } from "../session.ts";
import { restartTicket } from "./advance.ts";
import { withCandidates, withLandingLock } from "./landing-lock.ts";

/** The user's present tree, and the store that holds it. */
interface UsersTree {
  users: SharedStore;
  snapshot: Tree;
}

/** How long another command may keep us from the user's folder. */
const FOLDER_WAIT_MS = 10 * 60_000;

async function awaitUsersTree(home: string, host: Host, signal: AbortSignal): Promise<UsersTree> {
  for (const deadline = Date.now() + FOLDER_WAIT_MS; Date.now() < deadline; await sleep(queue.POLL_MS, 0, { signal })) {
    // Under the queue's lock, no queued goal starts in the folder and finds it taken.
    const usersTree = await queue.withQueueLock(home, () => findUsersTree(home, host));
    if (usersTree) return usersTree;
  }
  throw new UserError("Another /goal command is at work in your folder. Try again once it has finished.");
}

/** The user's folder is held only for the snapshot. Where a goal is at work there, its unproved work is left out. */
async function findUsersTree(home: string, host: Host): Promise<UsersTree | undefined> {
  if (findFolderOwner(home)) {
    const location = await findStore(home);
    const state = latestLedger(home)?.state;
    return location && state && !state.halt
      ? { users: shareStore(location), snapshot: state.trees.untouched }
      : undefined;
  }
  if (queue.listTickets(home).some((each) => !each.worktree && queue.isAtWork(each))) return undefined;
  const folder = await createRecordPorts(host, home).openFolder();
  const snapshot = await snapshotUsersFolder(folder).finally(folder.unlock);
  return { users: shareStore(folder.snapshots.location), snapshot };
}

/** A goal that is alone in its night, on the commit that it began from, has nothing to clash with. */
async function mayClash(home: string, [first, other]: Ticket[]): Promise<boolean> {
  if (!first) return false;
  if (other || first.buildsOn?.length || listDelivered(home).length) return true;
  return queue.readRunState(first)?.started.head?.commit !== (await readHead(home))?.commit;
}

/** How often a goal is sent back, beyond once for each goal that it builds on. */
const SPARE_MENDS = 2;

/**
 * For the process of `own`, which is done after this many `mends`. Resolves to whether it is sent back itself. If not,
 * `release` is called under the landing lock, so that no later trial counts on a process that is about to end.
 */
export async function tryTogether(own: Ticket, caller: Caller, mends: number, release: () => void): Promise<boolean> {
  const halt = new AbortController();
  function obey(order: Order): boolean {
    if (isHalting(order)) halt.abort();
    return isHalting(order);
  }
  const timer = setInterval(() => orNothing(() => takeOrders(own, obey)), queue.POLL_MS);
  writeActivity(own, "trying the goals that are done together");
  async function inLock(): Promise<boolean> {
    await runTrial(own, caller, halt.signal);
    const now = queue.rereadTicket(own);
    const mayMend = mends < SPARE_MENDS + (now.buildsOn?.length ?? 0);
    if (now.mend && mayMend) return true;
    if (now.mend) leaveClashToUser(now, now.mend, `Its worker has tried to mend that ${plural(mends, "time")}.`);
    release();
    return false;
  }
  return withLandingLock(own.home, caller, inLock, halt.signal).finally(() => clearInterval(timer));
}

async function runTrial(own: Ticket, { session, host }: Caller, halt: AbortSignal): Promise<void> {
  const { home } = own;
  const done = stacks.listLandable(home).filter((ticket) => !ticket.trouble && !queue.isDeleted(ticket));
  if (!(await mayClash(home, done))) return;
  // A ticket that is killed while `started` is taken up again, and comes back here.
  const isOwnDone = done.some(({ id }) => id === own.id);
  if (isOwnDone) queue.updateTicket(own, { stage: "started" });
  try {
    const clashes = await session.occupy(async (closing) => {
      const signal = AbortSignal.any([closing, halt]);
      const usersTree = await awaitUsersTree(home, host, signal);
      return withCandidates(done, host, signal, (goals) => findClashes(goals, usersTree));
    });
    for (const clash of clashes) await queue.withQueueLock(home, () => sendBack(clash, host));
  } finally {
    const now = queue.readTicket(own);
    if (isOwnDone && now?.stage === "started" && !now.mend && !session.isClosed)
      queue.updateTicket(own, { stage: "halted" });
  }
}

/** The goals that must go back to their workers. Each is to be mended on top of the goals in its `beside`. */
async function findClashes(goals: Candidate[], usersTree: UsersTree): Promise<Refusal[]> {
  const mergeQueue = stacks.createMergeQueue(usersTree.users);
  const { stack, refusals } = await mergeQueue.choose(goals, usersTree.snapshot);
  for (const { ticket } of stack) queue.updateTicket(ticket, { tried: stack.at(-1)?.tree });
  const clashes: Refusal[] = [];
  for (const refusal of refusals.filter(({ cause }) => cause === "clash")) {
    if (await isUsersFault(refusal, goals, usersTree)) continue;
    const tryGoals = (few: Candidate[]): Promise<Choice> => mergeQueue.choose(few, usersTree.snapshot);
    clashes.push(refusal.red ? { ...refusal, beside: await stacks.narrowClash(refusal, goals, tryGoals) } : refusal);
  }
  return clashes;
}

/** A check that was green before the work, and is red on the user's tree alone, has met an edit that is half made. */
async function isUsersFault(
  { ticket, red = [] }: Refusal,
  goals: Candidate[],
  { users, snapshot }: UsersTree,
): Promise<boolean> {
  const goal = goals.find((each) => each.ticket === ticket);
  const checks = goal ? listChecks(goal.context.state).filter(({ id }) => red.some((result) => result.id === id)) : [];
  if (!goal || checks.length === 0) return false;
  const foundations = stacks.selectGoals(goals, [ticket]);
  const alone = (await stacks.stackGoals(foundations, users, snapshot)).stack.find((each) => each.ticket === ticket);
  if (!alone) return false;
  const isRedOn = async (tree: Tree): Promise<boolean> =>
    listRed(await runEachOnce(onTrees(goal.context, { ...alone.merge.trees, now: tree }), checks)).length > 0;
  return (await isRedOn(alone.merge.trees.untouched)) && !(await isRedOn(goal.proved.untouched));
}

/** The caller must hold the queue's lock. A ticket whose process still lives waits for the landing lock, and then finds `mend`. */
async function sendBack({ ticket, obstacle, beside }: Refusal, host: Host): Promise<void> {
  const now = queue.readTicket(ticket);
  const state = queue.readRunState(ticket);
  if (!now || !state || queue.isClosed(now)) return;
  const spent = findSpentMeter(state);
  // A landing forgets how its pi was started, and may have been taken back since.
  if (spent || now.launch.flags.length === 0)
    return leaveClashToUser(now, obstacle, spent && `Its limit on ${spent.name} is reached.`);
  const buildsOn = [...new Set([...(now.buildsOn ?? []), ...beside.map(({ id }) => id)])];
  const sent = queue.updateTicket(now, { buildsOn, mend: mask(obstacle), stage: "started" });
  postCard(sent, { tone: "info", title: `${sent.name} goes back to its worker.`, body: obstacle, result: true });
  if (!queue.isRunning(sent)) await restartTicket(sent, host);
}

/** Leaves the clash to the user. The work stays as it is. */
function leaveClashToUser(ticket: Ticket, obstacle: string, why?: string): void {
  const trouble = `${obstacle} ${why ?? ""}`.trim();
  queue.updateTicket(ticket, { trouble, mend: undefined, stage: "halted" });
  postCard(ticket, {
    tone: "warning",
    title: `${ticket.name} cannot land as it is.`,
    body: trouble,
    result: true,
  });
}

/**
 * Puts a goal that could not land on the user's present tree, with the goals that it builds on. One that the user has
 * not asked to go on `keepsBudget`.
 */
export function rebaseTicket(ticket: Ticket, obstacle: string, caller: Caller, keepsBudget: boolean): Promise<void> {
  const { home } = ticket;
  async function rebase(goals: Candidate[]): Promise<void> {
    const { context } = goals.at(-1) as Candidate;
    if (outcomeOf(context.state) !== "done" && !isHalfMerged(context.state)) return;
    const { users, snapshot } = await awaitUsersTree(home, caller.host, context.control.signal);
    const { stack } = await stacks.stackGoals(goals.slice(0, -1), users, snapshot);
    const lacking = stacks.listUnlandedFoundations(ticket, stack);
    if (lacking.length)
      throw new UserError(`${ticket.name} builds on ${stacks.formatNames(lacking)}, which must be able to land first.`);
    const dropped = (await stacks.listDropped(ticket)).map(({ id }) => id);
    const buildsOn = queue.listBuiltOn(ticket).flatMap(({ id }) => (dropped.includes(id) ? [] : id));
    const commit = (await findBaseCommit(ticket)) ?? (await readHead(home))?.commit;
    queue.updateTicket(ticket, { tried: undefined });
    await rebaseRun(context, { users, onto: stack.at(-1)?.tree ?? snapshot, commit, obstacle, keepsBudget });
    if (dropped.length) queue.updateTicket(ticket, { buildsOn });
  }
  return withLandingLock(home, caller, () =>
    occupySession("resume", caller, (signal) =>
      withCandidates(stacks.withFoundations([ticket]), caller.host, signal, rebase),
    ),
  );
}
