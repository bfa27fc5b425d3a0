// Clears closed tickets away, and starts those that are due. No process keeps the queue, so whoever sees a change calls
// `advanceQueue`.

import { existsSync, mkdirSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { explainError, orNothing, UserError } from "../../errors.ts";
import { findFolderOwner, markHeld } from "../../folder/home/lock.ts";
import { outcomeOf } from "../../ledger/state.ts";
import { journalFile } from "../../paths.ts";
import { findOrigin } from "../../queue/after.ts";
import { removeTicketFiles } from "../../queue/close.ts";
import { postCard, writeActivity } from "../../queue/mail.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import { findUnfinishedRun } from "../../run/resume.ts";
import { readTip } from "../../sites/branch.ts";
import { createIsolatedSite } from "../../sites/private/isolated.ts";
import { findRoot } from "../../snapshots/tracked.ts";
import { formatList } from "../../text/format.ts";
import { EXIT } from "../command.ts";
import { createRecordPorts, type Host } from "../session.ts";

/** Takes up a ticket in the user's own pi. Absent where that cannot be done just now. */
type RunHere = (ticket: Ticket) => void;

export async function advanceQueue(home: string, host: Host, runHere?: RunHere): Promise<void> {
  if (!queue.listTickets(home).some(findClosingStage) && !findDueTicket(home, runHere)) return;
  await queue.withQueueLock(home, async () => {
    await closeFinishedTickets(home, host);
    for (let due = findDueTicket(home, runHere); due; due = findDueTicket(home)) {
      if (due.worktree) await launchTicket(due, host);
      else if (runHere) {
        markHeld(queue.ticketDir(due), process.pid);
        runHere(queue.updateTicket(due, { stage: "started" }));
      }
    }
  });
}

/** The caller must hold the queue's lock. A worktree that cannot be saved stays, and its ticket says why. */
export async function closeFinishedTickets(home: string, host: Host): Promise<void> {
  for (const ticket of queue.listTickets(home)) {
    const stage = findClosingStage(ticket);
    if (!stage) continue;
    await closeTicket(ticket, stage, host).catch((error) =>
      orNothing(() =>
        queue.updateTicket(ticket, { remark: `Its worktree could not be removed: ${explainError(error)}` }),
      ),
    );
  }
}

/** The stage in which the ticket is to be closed now. Missing if it stays open, or has been cleared away already. */
function findClosingStage(ticket: Ticket): Ticket["stage"] | undefined {
  if (!ticket.worktree || queue.isAtWork(ticket)) return undefined;
  if (queue.isClosed(ticket)) return ticket.worktree.state === "none" ? undefined : ticket.stage;
  const rivals = queue.listRivals(ticket);
  if (rivals.some(({ won, stage }) => won || stage === "landed")) return "lost";
  const isLeftAlone = rivals.some(({ id, stage }) => id === ticket.race && stage === "stopped");
  return isLeftAlone && ticket.stage === "waiting" ? "stopped" : undefined;
}

function findDueTicket(home: string, runHere?: RunHere): Ticket | undefined {
  const tickets = queue.listTickets(home);
  // While a metric's older code is swapped in, the folder is not the user's tree.
  if (!tickets.some(({ stage }) => stage === "waiting") || existsSync(journalFile(home))) return undefined;
  const running = new Set(
    tickets.filter((each) => each.stage !== "following" && queue.isRunning(each)).map(({ id }) => id),
  );
  const folder = findFolderState(home, runHere);
  // A run mostly waits for its model, but its checks want a core, and its two pi processes some memory.
  const mostAtOnce = Math.max(1, Math.min(availableParallelism(), Math.floor(totalmem() / 2 ** 31), 8));
  const isolated = tickets.filter(({ id, worktree }) => worktree && running.has(id)).length;
  const isFollower = ({ race, id }: Ticket): boolean => race !== undefined && race !== id;
  // A follower that waits is held up by its race's first ticket, which stands for it. One that is after a halted
  // goal holds nobody up.
  const isAhead = (ticket: Ticket): boolean =>
    running.has(ticket.id) || (ticket.stage === "waiting" && !isFollower(ticket) && queue.isRunningOrDue(ticket));

  return tickets.find((ticket, at) => {
    if (ticket.stage !== "waiting") return false;
    if (isFollower(ticket)) return queue.canJoinRace(ticket);
    if (queue.findAwaited(ticket)) return false;
    // The work that it starts from lies in the user's folder, where the next goal may have begun.
    if (folder === "busy" && queue.listBuiltOn(ticket).some(({ worktree }) => !worktree)) return false;
    if (ticket.queued && (folder === "busy" || tickets.slice(0, at).some(isAhead))) return false;
    if (!ticket.worktree) return folder === "free";
    const size = ticket.race ? tickets.filter(({ race }) => race === ticket.race).length : 1;
    return isolated === 0 || isolated + size <= mostAtOnce;
  });
}

/** Of the user's own folder. `busy`: a run has it. `held`: a paused goal waits there, or this pi can take no goal now. */
function findFolderState(home: string, runHere?: RunHere): "free" | "busy" | "held" {
  if (findFolderOwner(home)) return "busy";
  const unfinished = orNothing(() => findUnfinishedRun(home));
  return !runHere || (unfinished && (outcomeOf(unfinished) ?? "paused") === "paused") ? "held" : "free";
}

/** The caller must hold the queue's lock. A ticket that is to run in the user's folder must wait its turn again. */
export async function restartTicket(given: Ticket, host: Host): Promise<void> {
  const ticket = stopWaiting(given);
  if (ticket.worktree) await launchTicket(ticket, host);
  else queue.updateTicket(ticket, { stage: "waiting", trouble: undefined, exitCode: undefined });
}

/** Resuming a goal that is after a stopped one lets it go on alone. After any other, it must wait. */
function stopWaiting(ticket: Ticket): Ticket {
  const awaited = queue.findAwaited(ticket);
  if (!awaited) return ticket;
  if (!queue.isClosed(awaited)) throw new UserError(`${ticket.name} cannot start yet. ${queue.describeWait(ticket)}`);
  for (const rival of queue.listRivals(ticket)) queue.updateTicket(rival, { buildsOn: undefined });
  return queue.updateTicket(ticket, { buildsOn: undefined });
}

/** A race's sites are all made at once, so that its workers start alike. */
async function launchTicket(ticket: Ticket, host: Host): Promise<void> {
  try {
    queue.refuseDeleted(ticket);
    const project = await findRoot(ticket.home);
    const rivals = queue.listRivals(ticket).filter(({ stage }) => stage === "waiting");
    for (const each of [ticket, ...rivals]) await prepareSite(each, project);
    const started = queue.updateTicket(ticket, { stage: "started", trouble: undefined, exitCode: undefined });
    writeActivity(started, "starting");
    markHeld(queue.ticketDir(started), host.night.launch(started));
  } catch (error) {
    queue.updateTicket(ticket, { stage: "halted", trouble: explainError(error), exitCode: EXIT.error });
    postCard(ticket, { tone: "bad", title: explainError(error), result: true });
  }
}

export async function prepareSite(ticket: Ticket, project: string): Promise<void> {
  const { worktree } = ticket;
  if (worktree?.state !== "none") return;
  const origin = queue.hasBegun(ticket) ? undefined : await findOrigin(ticket, project);
  const lacking = await createIsolatedSite(project, worktree.root, worktree, origin);
  // Git does not hold a folder that is empty.
  mkdirSync(worktree.cwd, { recursive: true });
  const spare = await readTip(project, worktree.branch);
  queue.updateTicket(ticket, { worktree: { ...worktree, spare, state: "ready" } });
  if (lacking.length === 0) return;
  const body = "Name them in .worktreeinclude to have them copied all the same. With bubblewrap they need no copy.";
  postCard(ticket, { tone: "warning", title: `Too big to copy, and left out: ${formatList(lacking)}`, body });
}

/** The caller must hold the queue's lock, and nothing may run in the ticket's worktree. */
export function closeTicket(ticket: Ticket, stage: Ticket["stage"], host: Host): Promise<void> {
  const closed = stage === ticket.stage ? ticket : queue.updateTicket(ticket, { stage, trouble: undefined });
  // A loser's ticket can be pruned, and would then lead nobody to the winner.
  for (const later of stage === "lost" ? queue.listTickets(ticket.home) : [])
    if (later.buildsOn?.includes(ticket.id))
      queue.updateTicket(later, { buildsOn: queue.listBuiltOn(later).map(({ id }) => id) });
  return removeTicketFiles(closed, createRecordPorts(host, queue.workFolder(ticket)));
}
