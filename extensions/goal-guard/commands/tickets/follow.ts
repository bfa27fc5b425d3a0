// Polls the goals that were handed over, shows their cards and starts those that are due.
// With a user there, that goes on beside their work. A script waits for the result.

import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../collections.ts";
import { orNothing } from "../../errors.ts";
import { findFolderOwner } from "../../folder/home/lock.ts";
import { readActivity, readCards, sendOrder } from "../../queue/mail.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import { buildTicketStatus, describeTickets } from "../../queue/view.ts";
import type { Card } from "../../text/card.ts";
import { type Caller, EXIT, type Reply } from "../command.ts";
import { advanceQueue, closeFinishedTickets, restartTicket } from "./advance.ts";
import { workOn } from "./work.ts";

const WATCH_MS = 1000;

/** `begin` is what sets them going, if the queue does not. */
export async function followTickets(given: Ticket[], caller: Caller, begin?: () => Promise<void>): Promise<Reply> {
  const isGiven = ({ id, race }: Ticket): boolean =>
    given.some((each) => each.id === id || (race && each.race === race));
  const tickets = queue.listTickets(caller.host.cwd).filter(isGiven);
  const { host, session } = caller;
  const now = (): Ticket[] => tickets.map((ticket) => queue.rereadTicket(ticket));
  if (host.hasUI) {
    await begin?.();
    watchTickets(caller);
    return {};
  }
  const relay = createCardRelay(caller, tickets, () => true);
  await begin?.();
  let isInterrupted = false;
  const leave = host.followJob("waiting", () => undefined, interrupt);
  function interrupt(): void {
    isInterrupted = true;
    for (const ticket of now().filter(queue.isRunning))
      sendOrder(ticket, { do: "pause", text: "Interrupted by Ctrl+C." });
  }
  const isMoving = (): boolean =>
    queue.listTickets(host.cwd).filter(isUnsettled).some(queue.isRunning) || findFolderOwner(host.cwd) !== undefined;
  try {
    do {
      if (!isInterrupted) await advanceFromHere(caller);
      const wasMoving = isMoving();
      await sleep(queue.POLL_MS);
      relay(now());
      if (!wasMoving && !isMoving()) break;
      // A goal of the queue that has begun in this pi would be cut off by its exit.
    } while (
      session.active ||
      now()
        .filter(isUnsettled)
        .some(isInterrupted ? queue.isRunning : queue.isRunningOrDue)
    );
  } finally {
    leave();
  }
  relay(now());
  return buildReply(now(), caller);
}

/** A script does not wait for people to review a pull request. */
const isUnsettled = (ticket: Ticket): boolean => !queue.isAwaitingReview(ticket);

function buildReply(tickets: Ticket[], { host }: Caller): Reply {
  const exitCodeOf = (ticket: Ticket): number => ticket.exitCode ?? (queue.isCutOff(ticket) ? EXIT.error : EXIT.paused);
  const rank = (ticket: Ticket): number => (ticket.won ? -1 : ticket.stage === "lost" ? Infinity : exitCodeOf(ticket));
  // The best of each race. Of goals that are apart, the worst.
  const ranked = tickets.toSorted((a, b) => rank(a) - rank(b));
  const goals = groupBy(ranked, ({ race, id }) => race ?? id);
  const decisive = [...goals.values()].at(-1)?.[0];
  for (const ticket of tickets) {
    const wait = queue.describeWait(ticket) ?? (!ticket.race && "It is behind a goal that is paused.");
    const title = queue.isCutOff(ticket)
      ? `${ticket.name} was cut off. ${queue.logFile(ticket)} may say why; /goal resume takes it up again.`
      : ticket.stage === "waiting" && wait && `${ticket.name} stays queued. ${wait}`;
    if (title) host.observer.show({ tone: "warning", title });
  }
  const runs = describeTickets(tickets);
  return decisive ? { exitCode: exitCodeOf(decisive), json: { ...buildTicketStatus(decisive).json, runs } } : {};
}

/** Polls in the background, until nothing is left to run or the session is over. */
export function watchTickets(caller: Caller): void {
  const { session, host } = caller;
  if (!host.hasUI || session.isWatching || !orNothing(() => queue.listTickets(host.cwd).some(queue.isRunningOrDue)))
    return;
  session.isWatching = true;
  const isNews = ({ result, tone }: Card): boolean => result === true || tone === "bad";
  const relay = createCardRelay(caller, queue.listTickets(host.cwd), isNews);
  const describe = (ticket: Ticket): string =>
    `${ticket.name}: ${queue.isRunning(ticket) ? readActivity(ticket) : "queued"}`;
  async function watch(): Promise<void> {
    for (let isLast = false; !isLast && !session.isClosed; await sleep(WATCH_MS, undefined, { ref: false })) {
      await advanceFromHere(caller);
      const tickets = queue.listTickets(host.cwd);
      const shown = tickets
        .filter(queue.isRunningOrDue)
        .filter(({ worktree, stage }) => worktree || stage === "waiting");
      isLast = !tickets.some(queue.isRunningOrDue);
      if (isLast) session.isWatching = false;
      relay(tickets);
      host.night.show(shown.map(describe));
    }
  }
  watch().catch(() => {
    session.isWatching = false;
  });
}

/** Restarts the tickets that a reboot or a crash cut off. One that has begun in the user's folder waits for the user. */
export async function reviveTickets({ host }: Caller): Promise<Ticket[]> {
  if (queue.listTickets(host.cwd).length === 0) return [];
  return queue.withQueueLock(host.cwd, async () => {
    await closeFinishedTickets(host.cwd, host);
    const isRevivable = (each: Ticket) => queue.isCutOff(each) && (each.worktree || !queue.hasBegun(each));
    const cutOff = queue.listTickets(host.cwd).filter(isRevivable);
    for (const ticket of cutOff) await restartTicket(ticket, host);
    const waiting = queue
      .listTickets(host.cwd)
      .filter((each) => each.stage === "waiting" && queue.isRunningOrDue(each));
    return [...cutOff, ...waiting];
  });
}

function advanceFromHere({ session, host }: Caller): Promise<void> {
  const isFree = !session.active && host.isIdle();
  return advanceQueue(host.cwd, host, isFree ? (ticket) => void workOn(ticket, session, host) : undefined);
}

/** Returns the function that shows those cards of some tickets that have come since. */
function createCardRelay({ host }: Caller, known: Ticket[], isWanted: (card: Card) => boolean) {
  const seen = new Map(known.map((ticket) => [ticket.id, readCards(ticket).length]));
  return (tickets: Ticket[]): void => {
    for (const ticket of tickets.filter(({ stage }) => stage !== "lost")) {
      const cards = readCards(ticket);
      for (const card of cards.slice(seen.get(ticket.id)).filter(isWanted)) host.observer.show(card);
      seen.set(ticket.id, cards.length);
    }
  };
}
