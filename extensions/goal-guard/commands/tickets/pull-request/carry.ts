// Carries a goal through its pull request: pushes what is proved, follows CI and the reviews, and takes the run up again
// for what they ask. Each round reads GitHub afresh and may be repeated, so a crash or a failed request loses nothing.

import { explainError, orNothing } from "../../../errors.ts";
import { readMeters } from "../../../ledger/limits.ts";
import type { Ending } from "../../../live-run.ts";
import { letTimePass } from "../../../process/stopwatch.ts";
import { type CiJob, listJobs } from "../../../queue/github/ci.ts";
import { GitHubError } from "../../../queue/github/gh.ts";
import { findPull, type Pull } from "../../../queue/github/pull.ts";
import { fetchTip } from "../../../queue/github/remote.ts";
import { isHalting, readActivity, takeOrders, writeActivity } from "../../../queue/mail.ts";
import type { Ticket } from "../../../queue/ticket.ts";
import * as queue from "../../../queue/ticket.ts";
import { describeReachedLimit } from "../../../report/phase.ts";
import { withoutTokens } from "../../../sites/fence/logins.ts";
import { GitError } from "../../../snapshots/git.ts";
import { formatList, joined, oneLine } from "../../../text/format.ts";
import { mask } from "../../../text/secrets.ts";
import { EXIT } from "../../command.ts";
import type { Host, Session } from "../../session.ts";
import { handleComments, handleRedCi } from "./feedback.ts";
import {
  endFollowing,
  type Following,
  type FollowResult,
  haltFollowing,
  requireRunState,
  savePullRecord,
  sendBackToWorker,
  toRemote,
} from "./following.ts";
import { publishProvedWork } from "./publish.ts";

const POLL = { firstMs: 10_000, growth: 1.5, longestMs: 120_000 };
/** CI takes a while to appear, and one job may start another. So it has settled only after this many calm rounds. */
const CALM_ROUNDS = { withJobs: 2, withNone: 4 };
/** git does not say whether a fault will pass. */
const GIT_TRIES = 3;

/** `run` drives the ticket's run to its next ending. */
export async function carryPullRequest(ticket: Ticket, session: Session, host: Host, run: () => Promise<Ending>) {
  for (;;) {
    const ending = await withoutTokens(run);
    const record = queue.readTicket(ticket)?.pullRequest;
    if (ending.outcome !== "done" || !record) return ending;
    if (session.isClosed) return { ...ending, byShutdown: true };
    const turn = await session.occupy((signal, { controller }) =>
      followPullRequest({ ticket, host, signal, record, resumed: record.halt }, controller),
    );
    if (turn !== "reopened") return turn;
  }
}

async function followPullRequest(following: Following, controller: AbortController): Promise<FollowResult> {
  const { ticket, signal } = following;
  const amended = new AbortController();
  function readInbox(): void {
    if (queue.readTicket(ticket)?.stage === "landed") controller.abort({ outcome: "done", reason: "" });
    takeOrders(ticket, (order) => {
      if (order.do === "amend") amended.abort();
      if (order.do === "stop" || order.do === "pause")
        controller.abort({ outcome: order.do === "stop" ? "stopped" : "paused", reason: order.text });
      // The others stay in the inbox, for the run to take.
      return isHalting(order);
    });
  }
  readInbox();
  if (!amended.signal.aborted) savePullRecord(following, { halt: undefined });
  const timer = setInterval(() => orNothing(readInbox), queue.POLL_MS);
  try {
    return await pollGitHub(following, amended.signal);
  } catch (error) {
    const ending: Ending = signal.aborted ? signal.reason : { outcome: "error", reason: explainError(error) };
    const { outcome, reason, byShutdown } = ending;
    return (outcome === "error" || outcome === "paused") && !byShutdown
      ? haltFollowing(following, { outcome, reason })
      : ending;
  } finally {
    clearInterval(timer);
  }
}

interface Progress {
  isPublished: boolean;
  calmRounds: number;
  /** CI has nothing more to say, so it is the reviewers' turn. */
  isSettled: boolean;
}

/** Takes round after round, until one has a result or the run's time limit is used up. */
async function pollGitHub(following: Following, amended: AbortSignal): Promise<FollowResult> {
  const { ticket, signal, resumed } = following;
  const { time } = readMeters(requireRunState(following));
  const began = Date.now() - following.record.followedMs;
  const deadline = began + (time.limit ?? Infinity) - (resumed?.outcome === "limit" ? 0 : time.used);
  const progress: Progress = { isPublished: false, calmRounds: 0, isSettled: false };
  let gitFaults = 0;
  for (let pause = POLL.firstMs; ; pause = Math.min(pause * POLL.growth, POLL.longestMs)) {
    let backOff = 0;
    try {
      signal.throwIfAborted();
      const turn = await takeRound(following, progress, amended.aborted);
      if (turn) return turn;
      gitFaults = 0;
    } catch (error) {
      const mayPass =
        error instanceof GitHubError ? error.retryMs : error instanceof GitError && ++gitFaults < GIT_TRIES;
      if (!mayPass) throw error;
      backOff = Math.max(pause, Number(mayPass));
      writeActivity(ticket, `waiting for GitHub · ${oneLine(mask(explainError(error)), 200)}`);
    }
    if (Date.now() >= deadline) break;
    const wake = backOff ? signal : AbortSignal.any([signal, amended]);
    await letTimePass(Math.min(backOff || pause, deadline - Date.now()), wake).catch(() => signal.throwIfAborted());
    savePullRecord(following, { followedMs: Date.now() - began });
  }
  savePullRecord(following, { followedMs: 0 });
  if (!progress.isSettled)
    return haltFollowing(following, {
      outcome: "limit",
      reason: `${describeReachedLimit(time)} Last seen: ${readActivity(ticket)}`,
    });
  return endFollowing(
    following,
    "done",
    `${describeReachedLimit(time)} /goal resume --run ${ticket.name} follows ${following.record.url} again.`,
  );
}

async function takeRound(
  following: Following,
  progress: Progress,
  isAmended: boolean,
): Promise<FollowResult | undefined> {
  const { ticket, record, resumed, host } = following;
  const pull = await findPull(ticket, record);
  if (pull?.state === "closed") return endForClosedPull(following, pull);
  const text = resumed?.comments;
  if (isAmended) return sendBackToWorker(following, text ? { text, title: "Address the review", keys: [] } : undefined);
  if (!pull || !progress.isPublished) {
    const turn = await publishProvedWork(following);
    progress.isPublished = true;
    return turn;
  }
  const heard = await handleComments(following, pull);
  if (heard) return heard;

  const { sha } = pull.head;
  // For a moment after a push, GitHub still gives the head from before it.
  if (sha !== record.tip && sha !== (await fetchTip(toRemote(following), record.branch ?? ""))) return undefined;
  const jobs = await listJobs(record.repo, sha);
  const mended = await handleRedCi(following, pull, jobs);
  if (mended) return mended;
  writeActivity(ticket, `following #${pull.number} · ${describeCi(jobs)}`);
  progress.calmRounds = jobs.some(isPending) ? 0 : progress.calmRounds + 1;
  if (progress.isSettled || progress.calmRounds < CALM_ROUNDS[jobs.length ? "withJobs" : "withNone"]) return undefined;
  progress.isSettled = true;
  host.observer.show({
    tone: "good",
    title: `${pull.html_url} is ready for review: ${describeCi(jobs)}.`,
    result: true,
  });
  queue.updateTicket(ticket, { exitCode: EXIT.done });
  return undefined;
}

const isPending = ({ state }: CiJob): boolean => state === "pending";

function describeCi(jobs: CiJob[]): string {
  if (jobs.length === 0) return "no CI has run";
  const unpassed = jobs.filter(({ state }) => state !== "green").map(({ name }) => name);
  return jobs.some(isPending) ? "CI is running" : joined(["CI is green", formatList(unpassed, 5)], ", but for ");
}

async function endForClosedPull(following: Following, pull: Pull): Promise<Ending> {
  const { ticket, record } = following;
  if (!pull.merged_at) return endFollowing(following, "stopped", `${pull.html_url} was closed.`);
  // A goal that is after this one, and has yet to start, now finds its work on the default branch.
  for (const later of queue.listTickets(ticket.home)) {
    if (later.worktree?.state !== "none" || !later.buildsOn?.includes(ticket.id)) continue;
    queue.updateTicket(later, {
      worktree: { ...later.worktree, base: await fetchTip(toRemote(following), record.base) },
    });
  }
  const { worktree } = queue.rereadTicket(ticket);
  savePullRecord(following, { isMerged: true }, { worktree: worktree && { ...worktree, spare: record.tip } });
  return endFollowing(following, "done", `${pull.html_url} was merged.`);
}
