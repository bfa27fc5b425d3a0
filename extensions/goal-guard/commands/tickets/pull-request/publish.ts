// Pushes what a run has proved, and opens its pull request or brings that up to date.

import { type Outgoing, prepareOutgoing } from "../../../queue/github/outgoing.ts";
import { writePull } from "../../../queue/github/pull.ts";
import { fetchTip, pushCommit } from "../../../queue/github/remote.ts";
import { writeActivity } from "../../../queue/mail.ts";
import { updateTicket } from "../../../queue/ticket.ts";
import { isAncestor } from "../../../sites/branch.ts";
import { advanceQueue } from "../advance.ts";
import {
  endFollowing,
  type Following,
  type FollowResult,
  haltFollowing,
  savePullRecord,
  sendBackToWorker,
  toRemote,
  withFollowedRun,
} from "./following.ts";

/** Resolves to nothing once GitHub has the proved commit and its proof, and otherwise to why following cannot go on. */
export async function publishProvedWork(following: Following): Promise<FollowResult | undefined> {
  const { ticket, host } = following;
  const { tip, url: earlierUrl, described } = following.record;
  writeActivity(ticket, "pushing");
  const outgoing = await withFollowedRun(following, (context) => prepareOutgoing(context, tip));
  if (!outgoing) return sendBackToWorker(following);
  const { commit, parent } = outgoing;
  if (commit === parent && !tip)
    return endFollowing(following, "done", `${ticket.name} changed no file, so it has no pull request.`);
  const result =
    commit === tip
      ? undefined
      : await pushBranch(following, outgoing, following.record.branch ?? `goal/${ticket.name}`);
  if (result) return result;

  if (commit !== described) {
    const { number, html_url: url } = await writePull(ticket, following.record, outgoing);
    savePullRecord(following, { number, url, described: commit });
    const title = earlierUrl ? `${url} now has the proof of ${commit.slice(0, 7)}.` : `Opened ${url}`;
    host.observer.show({ tone: "good", title, result: true });
  }
  writeActivity(ticket, `following #${following.record.number}`);
  updateTicket(ticket, { stage: "following" });
  await advanceQueue(ticket.home, host);
  return undefined;
}

async function pushBranch(following: Following, outgoing: Outgoing, branch: string): Promise<FollowResult | undefined> {
  const { ticket, record } = following;
  const { commit, obstacle } = outgoing;
  const tip = await fetchTip(toRemote(following), branch);
  // A crash may have come between the push and our record of it.
  const isPushed = tip !== undefined && (await isAncestor(ticket.home, commit, tip));
  // Before our first push, a branch of that name is somebody else's.
  if (!isPushed && tip !== record.tip)
    return record.tip
      ? sendBackToWorker(following)
      : pushBranch(following, outgoing, `${branch}-${ticket.id.slice(-4)}`);
  savePullRecord(following, { branch });
  if (!isPushed && obstacle) {
    const reason = `Nothing was pushed. ${obstacle} Say what to change, or push ${branch} yourself.`;
    return haltFollowing(following, { outcome: "blocked", reason });
  }
  if (!isPushed) await pushCommit(toRemote(following), commit, branch, tip);
  savePullRecord(following, { tip: commit });
  return undefined;
}
