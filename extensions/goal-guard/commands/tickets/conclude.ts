// Records on a ticket that its run has ended, and decides its race once that can be done.

import { orNothing } from "../../errors.ts";
import { findObjective } from "../../goal/goal.ts";
import type { Ending } from "../../live-run.ts";
import { readDigest } from "../../queue/digest.ts";
import { postCard, sendOrder, writeActivity } from "../../queue/mail.ts";
import { pickBest } from "../../queue/race.ts";
import { restackBranches } from "../../queue/restack.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import type { Context } from "../../run/context.ts";
import { withHaltedRun } from "../../run/hold.ts";
import { EXIT } from "../command.ts";
import { createRecordPorts, type Host } from "../session.ts";
import { closeFinishedTickets, closeTicket } from "./advance.ts";

export async function concludeTicket(given: Ticket, outcome: Ending["outcome"], host: Host): Promise<void> {
  // Reading the digest caches it, so that the morning's first list is as quick as the later ones.
  orNothing(() => readDigest(given));
  const [first, ...others] = await queue.withQueueLock(given.home, async (): Promise<Ticket[]> => {
    // A goal can be landed by name while its pull request is followed.
    if (queue.readTicket(given)?.stage === "landed") return [];
    queue.noteRestsOn(given);
    const ticket = queue.updateTicket(given, { stage: "halted", exitCode: EXIT[outcome] });
    const rivals = queue.listRivals(ticket);
    if (rivals.some(({ won }) => won)) await closeTicket(ticket, "lost", host);
    else if (ticket.pullRequest?.isMerged) await closeTicket(ticket, "landed", host);
    else if (outcome === "stopped" && ticket.worktree) await closeTicket(ticket, "stopped", host);
    else if (outcome === "error") await passDraftingOn(ticket, host);
    if (!ticket.race || [ticket, ...rivals].some(({ won }) => won)) return [];

    const finished = [ticket, ...rivals].filter(isDone).sort((a, b) => a.at.localeCompare(b.at));
    const hasObjective = findObjective(queue.readRunState(finished[0] ?? ticket)?.goal) !== undefined;
    if (hasObjective && rivals.some((rival) => queue.isAtWork(rival) || (rival.stage === "waiting" && rival.goal)))
      return [];
    if (hasObjective && finished.length > 1) {
      // Comparing takes a while. A ticket that is killed while `started` is taken up again, and comes back here.
      queue.updateTicket(ticket, { stage: "started" });
      return finished;
    }
    if (finished[0]) await declareWinner(finished[0], host);
    return [];
  });
  if (!first && outcome === "done")
    await restackBranches(given, (ticket) => createRecordPorts(host, queue.workFolder(ticket)));
  if (!first) return;
  writeActivity(given, "comparing the race's results");
  const halt = (): Ticket => queue.updateTicket(given, { stage: "halted" });
  const ports = createRecordPorts(host, queue.workFolder(first));
  const compare = (context: Context): Promise<Ticket> => pickBest(context, [first, ...others]);
  const winner = await withHaltedRun(ports, first.id, new AbortController().signal, compare).catch((error) => {
    halt();
    throw error;
  });
  await queue.withQueueLock(given.home, () => {
    halt();
    return declareWinner(winner, host);
  });
}

/** A worker that fails before the goal is sealed, as on a spent quota, leaves the drafting to the next. */
async function passDraftingOn(ticket: Ticket, host: Host): Promise<void> {
  const rivals = queue.listRivals(ticket);
  const next = rivals.find(({ stage, goal }) => stage === "waiting" && !goal);
  if (!next || ticket.race !== ticket.id) return;
  for (const each of [next, ...rivals, ticket]) queue.updateTicket(each, { race: next.id });
  const body = ticket.trouble ?? queue.readRunState(ticket)?.halt?.reason;
  postCard(next, { tone: "bad", title: `${ticket.name} has failed, so ${next.name} drafts the goal.`, body });
  await closeTicket(ticket, "lost", host);
}

const isDone = (ticket: Ticket): boolean => ticket.stage === "halted" && queue.isRunDone(ticket);

/** The caller must hold the queue's lock. A rival that is still at work closes itself. */
export async function declareWinner(winner: Ticket, host: Host): Promise<void> {
  if (queue.listRivals(winner).some(({ won }) => won)) return;
  queue.updateTicket(winner, { won: true });
  postCard(winner, { tone: "good", title: `${winner.name} has won the race.`, result: true });
  for (const rival of queue.listRivals(winner).filter(queue.isAtWork))
    sendOrder(rival, { do: "stop", text: `${winner.name} has won the race.` });
  await closeFinishedTickets(winner.home, host);
}
