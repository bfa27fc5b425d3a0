// What the steps of following a pull request share: its record, the run's site, and the ways in which following ends.

import { explainError, UserError } from "../../../errors.ts";
import type { RunState } from "../../../ledger/state.ts";
import type { Ending } from "../../../live-run.ts";
import { type Feedback, reopenForFeedback, takeInCommits } from "../../../queue/github/amend.ts";
import type { PullRequest } from "../../../queue/github/record.ts";
import { fetchTip, type Remote } from "../../../queue/github/remote.ts";
import { readRunState, type Ticket, updateTicket } from "../../../queue/ticket.ts";
import type { Context } from "../../../run/context.ts";
import { withHaltedRun } from "../../../run/hold.ts";
import { notifyWebhook } from "../../../run/webhook.ts";
import { readSettings } from "../../../settings.ts";
import { withoutTokens } from "../../../sites/fence/logins.ts";
import { joined } from "../../../text/format.ts";
import { mask } from "../../../text/secrets.ts";
import { EXIT } from "../../command.ts";
import { createPorts, type Host } from "../../session.ts";

/** `reopened`: the run is no longer done, and must be driven again. */
export type FollowResult = Ending | "reopened";

type Halt = NonNullable<PullRequest["halt"]>;

/** Lasts from a DONE until the run is reopened, or the following ends. */
export interface Following {
  ticket: Ticket;
  host: Host;
  signal: AbortSignal;
  record: PullRequest;
  /** What the user has just resumed it from. */
  resumed?: Halt;
}

export function savePullRecord(
  following: Following,
  changes: Partial<PullRequest>,
  others: Partial<Ticket> = {},
): void {
  following.record = { ...following.record, ...changes };
  updateTicket(following.ticket, { ...others, pullRequest: following.record });
}

export const toRemote = ({ ticket, record }: Following): Remote => ({ ...record, home: ticket.home });

export function requireRunState({ ticket }: Following): RunState {
  const state = readRunState(ticket);
  if (!state) throw new UserError(`The records of ${ticket.name} cannot be read.`);
  return state;
}

export function withFollowedRun<T>(
  { ticket, host, signal }: Following,
  job: (context: Context) => Promise<T>,
): Promise<T> {
  return withoutTokens(() =>
    withHaltedRun(createPorts(host, readSettings(host.env, host.cwd)), ticket.id, signal, job),
  );
}

/** Whatever others have pushed is taken in first, so that the next push goes on top of it. */
export async function sendBackToWorker(following: Following, feedback?: Feedback): Promise<FollowResult> {
  const { tip: known, branch = "", remote } = following.record;
  const tip = known && (await fetchTip(toRemote(following), branch));
  if (known && !tip) return endFollowing(following, "stopped", `The branch ${branch} has been deleted on ${remote}.`);
  if (tip !== known) savePullRecord(following, { isShared: true });
  await withFollowedRun(following, async (context) => {
    reopenForFeedback(context, feedback);
    if (known && tip && tip !== known) await takeInCommits(context, known, tip);
  });
  savePullRecord(following, { tip, halt: undefined }, { stage: "started", exitCode: undefined });
  const title = joined([feedback?.title, tip !== known && `Taking in what others have pushed to ${branch}`], ". ");
  if (title)
    following.host.observer.show({ tone: "info", title: `${following.ticket.name} goes on: ${title}`, result: true });
  return "reopened";
}

export function endFollowing({ host }: Following, outcome: "done" | "stopped", reason: string): Ending {
  host.observer.show({ tone: outcome === "done" ? "good" : "warning", title: reason, result: true });
  return { outcome, reason };
}

/** `keys` are dismissed in the same write, so that a crash neither drops a question nor asks it twice. */
export async function haltFollowing(following: Following, given: Halt, keys: string[] = []): Promise<Ending> {
  const { ticket, host, record } = following;
  const { outcome } = given;
  const reason = mask(given.reason);
  const changes = { halt: { ...given, reason }, dismissed: [...record.dismissed, ...keys] };
  savePullRecord(following, changes, { stage: "halted", exitCode: EXIT[outcome] });
  const resume = `/goal resume --run ${ticket.name}`;
  const next =
    outcome === "blocked" ? `${resume} --answer "…" for the worker, or ${resume} to leave it at that` : resume;
  const title = `${ticket.name} waits for you${record.url ? `: ${record.url}` : "."}`;
  host.observer.show({
    tone: outcome === "error" ? "bad" : "warning",
    title,
    body: `${reason}\nNext: ${next}`,
    result: true,
  });
  if (outcome === "paused") return { outcome, reason };
  await notifyWebhook(readSettings(host.env, host.cwd), requireRunState(following), outcome, reason).catch((error) =>
    host.observer.show({ tone: "warning", title: explainError(error) }),
  );
  return { outcome, reason };
}
