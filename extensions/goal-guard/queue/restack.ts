// When a goal is mended, its branch is made anew. The branches of the goals that are after it then follow.

import { moveBranch } from "../run/commit.ts";
import type { Ports } from "../run/context.ts";
import { withHaltedRun } from "../run/hold.ts";
import { isAncestor } from "../sites/branch.ts";
import { findBaseCommit } from "./after.ts";
import type { Ticket } from "./ticket.ts";
import * as queue from "./ticket.ts";

/** `proved` has just been proved by this process. A branch that conflicts or is red on its new base stays where it is. */
export async function restackBranches(proved: Ticket, createPorts: (ticket: Ticket) => Ports): Promise<void> {
  function isAtRest(ticket: Ticket): boolean {
    if (ticket.stage !== "halted" || queue.isDeleted(ticket)) return false;
    return queue.isRunDone(ticket) && (ticket.id === proved.id || !queue.isRunning(ticket));
  }
  for (const ticket of queue.listTickets(proved.home)) {
    const isStacked = ticket.buildsOn && !ticket.pullRequest && isAtRest(ticket);
    if (!isStacked || !queue.listBuiltOn(ticket).every((each) => each.stage === "landed" || isAtRest(each))) continue;
    const base = await findBaseCommit(ticket);
    if (!base || (await isAncestor(queue.workFolder(ticket), base, "HEAD"))) continue;
    const { signal } = new AbortController();
    await withHaltedRun(createPorts(ticket), ticket.id, signal, (context) => moveBranch(context, base));
    queue.noteRestsOn(ticket);
  }
}
