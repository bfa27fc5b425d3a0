// What `--run ID` does to a goal that was handed over: pause, stop, amend and resume.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../errors.ts";
import { findHolder } from "../../folder/home/lock.ts";
import type { Widening } from "../../goal/goal.ts";
import { findOpenQuestion, outcomeOf } from "../../ledger/state.ts";
import { isHalting, readActivity, sendOrder, takeOrders } from "../../queue/mail.ts";
import { isHalfMerged } from "../../queue/merge.ts";
import { findProofTime } from "../../queue/stack.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import { buildTicketStatus } from "../../queue/view.ts";
import { finishRun } from "../../run/ending.ts";
import { withHaltedRun } from "../../run/hold.ts";
import { isOver } from "../../run/start.ts";
import { joinWidenings } from "../../sites/fence/grants.ts";
import { type Caller, EXIT, type Reply } from "../command.ts";
import { createRecordPorts, type Host } from "../session.ts";
import { advanceQueue, closeTicket, restartTicket } from "./advance.ts";
import { followTickets } from "./follow.ts";
import { withLandingLock } from "./landing-lock.ts";
import { selectGivenSettings } from "./launch-env.ts";
import { rebaseTicket } from "./trial.ts";

const STOPPED = { outcome: "stopped", reason: "You stopped it." } as const;
const HALT_TIMEOUT_MS = 30_000;

export async function pauseTicket(ticket: Ticket): Promise<Reply> {
  if (!queue.isRunning(ticket)) throw new UserError(`${ticket.name} is not running, so there is nothing to pause.`);
  return { ...buildTicketStatus(await haltAndWait(ticket, "pause", "You paused it.")), exitCode: EXIT.paused };
}

/** Until the goal is sealed, the first worker of a race stands for all. */
export async function stopTicket(given: Ticket, caller: Caller): Promise<Reply> {
  const { host } = caller;
  requireOpen(given);
  const ticket = await haltAndWait(given, "stop", STOPPED.reason);
  async function closeForGood(): Promise<void> {
    const now = queue.rereadTicket(ticket);
    if (queue.isRunning(now)) throw new UserError(`${now.name} has only just started. Give the command again.`);
    const state = now.worktree?.state === "ready" && !queue.isDeleted(now) ? queue.readRunState(now) : undefined;
    if (state && !isOver(state)) {
      const ports = createRecordPorts({ ...host, observer: { ...host.observer, show() {} } }, queue.workFolder(now));
      await withHaltedRun(ports, now.id, new AbortController().signal, (context) => finishRun(context, STOPPED));
    }
    if (!queue.isClosed(now)) await closeTicket(now, "stopped", host);
  }
  const inLock = (): Promise<void> => queue.withQueueLock(ticket.home, closeForGood);
  // A landing or a trial may have the run of a goal that is done.
  await (findProofTime(ticket) ? withLandingLock(ticket.home, caller, inLock) : inLock());
  await advanceQueue(ticket.home, host);
  return { ...buildTicketStatus(queue.rereadTicket(ticket)), exitCode: EXIT.stopped };
}

/** The words go to every worker of a race, since they share one request. */
function addToTicket(ticket: Ticket, text: string, isAnswer: boolean): void {
  requireOpen(ticket);
  const state = queue.readRunState(ticket);
  if (state && outcomeOf(state) === "done" && !ticket.trouble && !ticket.pullRequest)
    throw new UserError(`${ticket.name} is done. Land it, and give the rest as a new goal.`);
  const question = isAnswer ? (findOpenQuestion(state) ?? ticket.pullRequest?.halt?.reason) : undefined;
  for (const each of [ticket, ...queue.listRivals(ticket)])
    if (!queue.isClosed(each)) sendOrder(each, { do: "amend", text, question });
}

export function amendTicket(ticket: Ticket, text: string): Reply {
  addToTicket(ticket, text, false);
  const isHalted = !queue.isRunning(ticket) && ticket.stage !== "waiting";
  const body = isHalted ? `/goal resume --run ${ticket.name} goes on with it.` : undefined;
  const title = `Added to the request of ${ticket.name}.`;
  return { json: buildTicketStatus(ticket).json, card: { tone: "good", title, body } };
}

export async function resumeTicket(
  ticket: Ticket,
  caller: Caller,
  widening: Widening,
  answer?: string,
): Promise<Reply> {
  requireOpen(ticket);
  if (widening.writable || widening.share) {
    if (queue.isRunning(ticket))
      throw new UserError(`${ticket.name} is running inside its fence. /goal pause --run ${ticket.name} comes first.`);
    queue.updateTicket(ticket, { request: { ...ticket.request, ...joinWidenings(ticket.request, widening) } });
  }
  if (answer !== undefined) {
    addToTicket(ticket, answer, true);
    caller.host.observer.show({ tone: "good", title: `Added to the request of ${ticket.name}, which goes on.` });
  }
  if (queue.isRunningOrDue(ticket)) return followTickets([ticket], caller);
  const first = queue.listRivals(ticket).find(({ id }) => id === ticket.race);
  if (first && ticket.stage === "waiting") return resumeTicket(first, caller, widening);
  queue.refuseDeleted(ticket);
  const state = queue.readRunState(ticket);
  // The user's own commits must not get into a pull request.
  if (
    state &&
    (outcomeOf(state) === "done" || isHalfMerged(state)) &&
    ticket.stage === "halted" &&
    !ticket.pullRequest
  ) {
    if (!ticket.trouble) throw new UserError(`${ticket.name} is done. /goal land --run ${ticket.name} lands it.`);
    await rebaseTicket(ticket, ticket.trouble, caller, false);
  }
  async function begin(): Promise<void> {
    if (queue.isRunning(ticket)) return;
    // A pause or a stop that came too late for the last process is not meant for this one.
    takeOrders(ticket, isHalting);
    if (ticket.worktree) renewLaunch(ticket, caller.host);
    await restartTicket(ticket, caller.host);
  }
  return followTickets([ticket], caller, () => queue.withQueueLock(ticket.home, begin));
}

function renewLaunch(ticket: Ticket, host: Host): void {
  const { launch, home } = ticket;
  // A landing forgets how its pi was started, and may have been taken back since.
  const flags = launch.flags.length > 0 ? launch.flags : host.night.flagsFor(undefined);
  queue.updateTicket(ticket, { launch: { flags, env: { ...launch.env, ...selectGivenSettings(host.env, home) } } });
}

function requireOpen(ticket: Ticket): void {
  if (queue.isClosed(ticket))
    throw new UserError(`${ticket.name} is over: it has ${ticket.stage}. ${ticket.remark ?? ""}`.trim());
}

/** Resolves to the ticket as it is once its process has let go. We do not end that: by now its id may be another's. */
async function haltAndWait(ticket: Ticket, how: "pause" | "stop", text: string): Promise<Ticket> {
  if (queue.isRunning(ticket)) sendOrder(ticket, { do: how, text });
  for (const deadline = Date.now() + HALT_TIMEOUT_MS; queue.isRunning(ticket); await sleep(queue.POLL_MS)) {
    if (Date.now() < deadline) continue;
    throw new UserError(
      `${ticket.name} has been told to ${how}, and has not in ${HALT_TIMEOUT_MS / 1000} s. Last seen: ${readActivity(ticket)}. ` +
        `If its pi hangs, end process ${findHolder(queue.ticketDir(ticket))}; no work is lost. ` +
        `Then /goal ${how === "stop" ? "stop" : "resume"} --run ${ticket.name}.`,
    );
  }
  return queue.rereadTicket(ticket);
}
