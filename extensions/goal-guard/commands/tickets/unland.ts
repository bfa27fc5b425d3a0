// `undo` of a landing: the user's files go back, and each of its goals is done and ready to land, as it was before.

import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../errors.ts";
import { dropLanding, type LandingRecord, listLandings, saveLanding } from "../../folder/landings.ts";
import {
  listBuiltOn,
  listTickets,
  readTicket,
  rereadTicket,
  type Ticket,
  updateTicket,
  withQueueLock,
  workFolder,
} from "../../queue/ticket.ts";
import { refillSite, removeProof, type TakenBack, takeLandingBack } from "../../queue/unland.ts";
import { buildTicketStatus, describeTicket } from "../../queue/view.ts";
import { withHaltedRun } from "../../run/hold.ts";
import { markPublished, readTip } from "../../sites/branch.ts";
import { userGit } from "../../snapshots/git.ts";
import { findRoot } from "../../snapshots/tracked.ts";
import { formatList } from "../../text/format.ts";
import type { Caller, Reply } from "../command.ts";
import { listCard } from "../records.ts";
import { createRecordPorts, type Host } from "../session.ts";
import { prepareSite } from "./advance.ts";
import { withLandingLock } from "./landing-lock.ts";

const COMMIT_FATES = {
  dropped: "What it committed is taken off your branch.",
  pushed: "Its commit stays, because you have pushed it. So git shows this as a change.",
  "built-on": "Its commit stays, because you have committed since. So git shows this as a change.",
};

export function undoLanding(landing: LandingRecord, caller: Caller): Promise<Reply> {
  const home = caller.host.cwd;
  const known = listLandings(home);
  return withLandingLock(home, caller, async () => {
    if (isDeepStrictEqual(known, listLandings(home))) return undoUnderLock(landing, caller);
    throw new UserError("Another landing or undo came first, so nothing is taken back. Give the command again.");
  });
}

async function undoUnderLock(landing: LandingRecord, { host, session }: Caller): Promise<Reply> {
  const home = host.cwd;
  const names = landing.goals.map(({ name }) => name);
  const tickets = landing.goals.flatMap(({ id }) => readTicket({ home, id }) ?? []);
  const [first] = tickets;
  if (!first || tickets.length < names.length) {
    throw new UserError(
      `The last change here is the landing of ${formatList(names)}, which has been pruned and could not land again. ` +
        "Take it back with git, or name an earlier run with --run.",
    );
  }
  const isTakenBack = ({ id }: Ticket): boolean => landing.goals.some((goal) => goal.id === id);
  const above = listTickets(home).findLast(
    (ticket) => ticket.stage === "landed" && !isTakenBack(ticket) && listBuiltOn(ticket).some(isTakenBack),
  );
  if (above) throw new UserError(`${above.name} has landed on top of it. /goal undo --run ${above.name} comes first.`);
  const { paths, conflicts, commit } = await session.occupy(async (signal): Promise<TakenBack> => {
    const users = await createRecordPorts(host, home).openFolder();
    try {
      const goals = [];
      for (const [at, goal] of landing.goals.entries())
        goals.push({ ...goal, tip: goal.tip ?? (await readTip(home, tickets[at]?.worktree?.branch ?? "")) });
      const takenBack = await takeLandingBack(users, landing);
      await saveLanding(home, { ...landing, goals });
      for (const { id, tip } of goals)
        await withQueueLock(home, () => reopenLandedTicket({ home, id }, tip, host, signal));
      await dropLanding(home, landing);
      return takenBack;
    } finally {
      users.unlock();
    }
  });
  const lines = [
    paths.length > 0 && `Changed: ${formatList(paths)}`,
    conflicts.length > 0 &&
      `Left as they are, because you have edited the landed lines since: ${formatList(conflicts)}`,
    commit && COMMIT_FATES[commit],
    names.length > 1 ? "/goal land --all lands them again." : `/goal land --run ${first.name} lands it again.`,
  ];
  const card = listCard(`Took back the landing of ${formatList(names)}`, lines, conflicts.length ? "warning" : "good");
  const runs = tickets.map((ticket) => describeTicket(rereadTicket(ticket)));
  return { card, json: { ...buildTicketStatus(rereadTicket(first)).json, runs } };
}

/** Makes the goal's site again, with its branch at `tip`. The caller must hold the queue's lock. */
async function reopenLandedTicket(
  place: Pick<Ticket, "home" | "id">,
  tip: string | undefined,
  host: Host,
  signal: AbortSignal,
): Promise<void> {
  const ticket = readTicket(place);
  const worktree = ticket?.worktree;
  if (!ticket || !worktree || ticket.stage !== "landed") return;
  removeProof(ticket);
  // A site that could not be removed at the landing is still whole.
  if (worktree.state !== "ready") {
    const project = await findRoot(ticket.home);
    await prepareSite({ ...ticket, worktree: { ...worktree, spare: tip, state: "none" } }, project);
    // Until it is filled, it holds nothing to save.
    updateTicket(ticket, { worktree: { ...worktree, state: "going" } });
    if (tip) {
      await userGit(worktree.root).bytes(["reset", "--quiet", tip]);
      await userGit(project).bytes(["update-ref", `refs/heads/${worktree.branch}`, tip]);
      markPublished(worktree.root, tip);
    }
    await withHaltedRun(createRecordPorts(host, workFolder(ticket)), ticket.id, signal, (context) =>
      refillSite(context, ticket),
    );
  }
  updateTicket(ticket, { stage: "halted", remark: undefined, worktree: { ...worktree, state: "ready" } });
}
