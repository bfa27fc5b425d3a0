// Does a ticket's run: in the pi that was launched for it, or in the user's own if it is only queued.

import { rmSync } from "node:fs";
import { explainError, orNothing } from "../../errors.ts";
import { setAside } from "../../folder/home/goal-file.ts";
import { markHeld } from "../../folder/home/lock.ts";
import type { EarlierGoal } from "../../goal/goal.ts";
import type { LedgerEvent } from "../../ledger/events.ts";
import { latestLedger } from "../../ledger/ledger.ts";
import { outcomeOf } from "../../ledger/state.ts";
import type { Ending } from "../../live-run.ts";
import { goalFile, runDir } from "../../paths.ts";
import { collectHeldChecks } from "../../queue/earlier.ts";
import type { Order } from "../../queue/mail.ts";
import { isHalting, postCard, takeOrders, writeActivity } from "../../queue/mail.ts";
import { adoptDraft, followRivals, shareDraft } from "../../queue/race.ts";
import type { Ticket } from "../../queue/ticket.ts";
import * as queue from "../../queue/ticket.ts";
import { describeTicket } from "../../queue/view.ts";
import { iterationText, phaseText } from "../../report/phase.ts";
import { chooseTitle } from "../../report/summary.ts";
import type { Context } from "../../run/context.ts";
import { restoreFiles } from "../../run/restore.ts";
import { seal } from "../../run/seal.ts";
import { addToRequest, isOver } from "../../run/start.ts";
import type { Card } from "../../text/card.ts";
import { formatList, joined, money } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { runExclusively } from "../records.ts";
import { openLatestRun, openNewRun, resumeAndDrive } from "../runs.ts";
import type { Host, Job, Session } from "../session.ts";
import { advanceQueue } from "./advance.ts";
import { concludeTicket } from "./conclude.ts";
import { carryPullRequest } from "./pull-request/carry.ts";
import { awaitAnswers, hasMoreToHear } from "./questions.ts";
import { rebaseTicket, tryTogether } from "./trial.ts";

type SyncRivals = ReturnType<typeof followRivals>;

/** Drives the run, concludes the ticket, and does both again for as long as the trial sends it back. Never throws. */
export async function workOn(ticket: Ticket, session: Session, given: Host): Promise<void> {
  const unmark = markHeld(queue.ticketDir(ticket), process.pid);
  const syncRivals = followRivals(ticket);
  const host = wrapHost(ticket, session, given, syncRivals);
  const showError = (error: unknown): void => host.observer.show({ tone: "bad", title: explainError(error) });
  const release = (): void => orNothing(unmark);
  // The morning's landing verifies whatever could not be tried.
  function skipTrial(error: unknown): boolean {
    host.observer.show({ tone: "warning", title: `The goals were not tried together. ${explainError(error)}` });
    return false;
  }

  for (let mends = 0, isSentBack = true; isSentBack; mends++) {
    const { outcome, byShutdown } = await runOrMend(
      mends ? queue.rereadTicket(ticket) : ticket,
      session,
      host,
      syncRivals,
    );
    // A run that has gone down with the machine stays `started`, and so is taken up again.
    if (byShutdown) return release();
    await concludeTicket(ticket, outcome, host).catch(showError);
    const isToLand = outcome === "done" && !ticket.pullRequest;
    isSentBack = isToLand && (await tryTogether(ticket, { session, host }, mends, release).catch(skipTrial));
  }
  release();
  if (!session.isClosed) await advanceQueue(ticket.home, given).catch(() => {});
}

/** Never throws. A goal that was sent back is first put on the tree that it must land on. */
async function runOrMend(ticket: Ticket, session: Session, host: Host, syncRivals: SyncRivals): Promise<Ending> {
  const { mend } = ticket;
  const timer = setInterval(() => orNothing(() => exchangeMail(ticket, session)), queue.POLL_MS);
  try {
    if (mend) await rebaseTicket(ticket, mend, { session, host }, true);
    const current = mend ? queue.updateTicket(ticket, { mend: undefined }) : ticket;
    const drive = (): Promise<Ending> => driveTicket(current, session, host, syncRivals);
    const ending = await (ticket.pullRequest ? carryPullRequest(ticket, session, host, drive) : drive());
    if (mend && !["done", "paused", "stopped"].includes(ending.outcome))
      queue.updateTicket(ticket, { trouble: `${mend} Its worker could not mend that: ${ending.reason}` });
    return ending;
  } catch (error) {
    if (mend && session.isClosed) return { outcome: "paused", reason: "", byShutdown: true };
    orNothing(() => queue.updateTicket(ticket, { trouble: joined([mend, explainError(error)], " "), mend: undefined }));
    host.observer.show({ tone: "bad", title: explainError(error), result: true });
    return { outcome: "error", reason: "" };
  } finally {
    clearInterval(timer);
  }
}

async function driveTicket(ticket: Ticket, session: Session, host: Host, syncRivals: SyncRivals): Promise<Ending> {
  const { id, request, goal, drafted, talk, hidden, worktree, name } = ticket;
  const earlier = queue.readRunState(ticket);
  if (earlier && isOver(earlier)) return { outcome: outcomeOf(earlier) ?? "done", reason: "" };
  if (earlier && (earlier.goal || !goal))
    return session.run(
      host,
      openLatestRun,
      afterCatchingUp((job) => resumeAndDrive(job, { widening: request })),
    );
  // It was cut off while sealing, and has done nothing yet.
  if (earlier) rmSync(runDir(queue.workFolder(ticket), id), { recursive: true });
  if (!worktree) await setUnprovedWorkAside(ticket, session, host);

  const isReadyToDraft = !goal && !hidden && !hasMoreToHear(ticket);
  const earlierGoals = listEarlierGoals(ticket);
  const handed = { id, talk, hidden, isolated: worktree && name, earlierGoals, isReadyToDraft };
  return session.run(host, openNewRun(request, drafted ? undefined : goal, { handed }), afterCatchingUp(sealAndDrive));

  async function sealAndDrive({ context, drive }: Job): Promise<void> {
    await context.control.inTurn(async () => {
      if (goal && drafted) await adoptDraft(context, ticket, goal, drafted);
      else if (goal) await seal(context, goal, { by: "file" }, { isWorkerNext: true });
    });
    await drive();
  }

  /** What was said while it waited comes before its first request. */
  function afterCatchingUp(job: (job: Job) => Promise<void>): (job: Job) => Promise<void> {
    return async (opened) => {
      await awaitAnswers(ticket, opened.context);
      exchangeMail(ticket, session);
      syncRivals(opened.context);
      const checks = collectHeldChecks(ticket);
      if (checks.length + opened.context.state.held.length > 0) opened.context.record({ type: "held", checks });
      if (opened.context.state.goal) shareSealedGoal(ticket, opened.context, host);
      return job(opened);
    };
  }
}

/** Says what the run is doing, and takes the user's orders. */
function exchangeMail(ticket: Ticket, session: Session): void {
  const context = session.active?.context;
  if (!context) return;
  const { state, observer } = context;
  const activity = `${phaseText(observer.phase())} · ${iterationText(state)} · ${money(state.used.cost)}`;
  writeActivity(ticket, mask(activity));
  takeOrders(ticket, (order) => obeyOrder(order, context));
}

/** Returns false if the order must wait for the run's next process. */
export function obeyOrder(order: Order, context: Context): boolean {
  const { control, record } = context;
  if (control.ending && !isHalting(order)) return false;
  if (order.do === "amend") addToRequest(context, "amend", order.text, order.question);
  else if (order.do === "assume") record({ type: "assumed", question: order.question, answer: order.answer });
  else if (order.do === "charge") {
    const { tokens, cost, subscription } = order;
    record({ type: "spent", by: "judge", tokens, cost, subscription });
  } else control.halt({ outcome: order.do === "stop" ? "stopped" : "paused", reason: order.text });
  return true;
}

const MOST_EARLIER_GOALS = 5;

function listEarlierGoals({ home, id, race, buildsOn }: Ticket): EarlierGoal[] {
  const isOther = (other: Ticket): boolean => other.id < id && !(race && other.race === race) && !queue.isClosed(other);
  return queue
    .listTickets(home)
    .filter(isOther)
    .slice(-MOST_EARLIER_GOALS)
    .map((other) => ({
      title: other.title,
      standing: describeTicket(other).state,
      branch: other.worktree?.branch,
      isBuiltOn: buildsOn?.includes(other.id) === true,
    }));
}

/** This is repeated whenever the run goes on, since a crash may have come straight after the seal. */
function shareSealedGoal(ticket: Ticket, { state }: Context, host: Host): void {
  queue.forgetSecrets(ticket);
  shareDraft(ticket, state);
  if (ticket.race) advanceQueue(ticket.home, host).catch(() => {});
}

function wrapHost(ticket: Ticket, session: Session, host: Host, syncRivals: SyncRivals): Host {
  function emit(event: LedgerEvent): void {
    host.observer.emit(event);
    const context = session.active?.context;
    if (!context) return;
    if (event.type === "spent" || event.type === "stopped") syncRivals(context);
    if (event.type === "sealed") shareSealedGoal(ticket, context, host);
  }
  const show = ticket.worktree ? (card: Card) => postCard(ticket, card) : host.observer.show;
  return { ...host, home: ticket.home, observer: { ...host.observer, show, emit } };
}

/** A run that was over before this ticket was queued, and was not queued itself, has left files that are the user's. */
async function setUnprovedWorkAside({ home, after }: Ticket, session: Session, host: Host): Promise<void> {
  const state = latestLedger(home)?.state;
  const queued = state && queue.readTicket({ home, id: state.id });
  if (!state || isOver(state) || state.restored?.resumable === false || (!queued && state.id !== after)) return;
  await runExclusively("queue", state.id, { session, host }, async (context) => {
    // With no goal file the run cannot go on as it stands, so the files made while drafting are taken back too.
    setAside(home, goalFile(home));
    const proved = [...state.commits, ...state.proved.values()].map(({ attempt }) => attempt);
    const { saved, paths, shared, copies } = await restoreFiles(context, Math.max(0, ...proved));
    if (saved === undefined) return;
    const unsure = paths.filter((path) => state.paths.unnamed.has(path) && !shared.includes(path));
    const remark = joined([
      `Its unproved work is taken out of the tree; /goal restore ${saved} --run ${queued?.name ?? state.id} brings it back.`,
      copies && `You had changed these too: ${formatList(shared)}. Your versions are in ${copies}`,
      unsure.length > 0 && `Changed while a command of the worker's ran, so perhaps by you: ${formatList(unsure)}`,
    ]);
    if (queued) queue.updateTicket(queued, { remark });
    host.observer.show({ tone: "info", title: `Set aside: ${chooseTitle(state)}`, body: remark });
  });
}
