// `--after`: which goal a name means, and what a goal that builds on another starts from.

import { UserError } from "../errors.ts";
import { listUncommitted, readHead } from "../folder/repo/log.ts";
import { hasCommit, joinCommits, readTip } from "../sites/branch.ts";
import type { Origin } from "../sites/private/isolated.ts";
import { formatList } from "../text/format.ts";
import type { Ticket } from "./ticket.ts";
import * as queue from "./ticket.ts";

/** Any worker of a race, or the start of their names, stands for the one that wins. */
export function requireEarlierGoal(home: string, name: string): Ticket {
  const matches = queue.matchTickets(home, name).map(queue.findRaceLeader);
  const [named] = matches;
  if (named && matches.every(({ id, race }) => (race ?? id) === (named.race ?? named.id))) {
    if (named.stage !== "stopped") return named;
    throw new UserError(`${named.name} was stopped, so it has no proved work to start from. Leave --after out.`);
  }
  const open = queue.listTickets(home).filter((ticket) => !queue.isClosed(ticket));
  const names = formatList((named ? matches : open).map((ticket) => ticket.name));
  const problem = named ? `Several goals match "${name}".` : `No isolated or queued goal is called "${name}".`;
  throw new UserError(
    `${problem} ${names ? `Give --after one of: ${names}` : "--queue waits for a goal in your folder."}`,
  );
}

/** The commit and the folder that the ticket's site is made from. Missing for the user's own tree and HEAD. */
export async function findOrigin(ticket: Ticket, project: string): Promise<Origin | undefined> {
  const base = ticket.worktree?.base;
  const earlier = listIsolatedEarlier(ticket).at(-1);
  const commit = earlier && (await findProvedTip(earlier));
  if (!earlier || !commit) return base ? { commit: base } : undefined;
  if (earlier.stage === "landed") return { commit, folder: base ? undefined : project };
  return { commit, folder: queue.isDeleted(earlier) ? undefined : earlier.worktree?.root };
}

/** The commit with other goals' work that this one's branch belongs on. Nothing where it belongs on the user's own history. */
export async function findBaseCommit(ticket: Ticket): Promise<string | undefined> {
  let base: string | undefined;
  for (const earlier of listIsolatedEarlier(ticket)) {
    const tip = await findProvedTip(earlier);
    if (tip) base = base ? await joinCommits(ticket.home, base, tip) : tip;
  }
  return base;
}

const listIsolatedEarlier = (ticket: Ticket): Ticket[] =>
  queue.listBuiltOn(ticket).filter(({ worktree, stage }) => worktree && stage !== "stopped");

/** The commit that holds the goal's proved work. Missing once it has landed and the user has committed that work. */
async function findProvedTip(ticket: Ticket): Promise<string | undefined> {
  const { home, worktree, stage } = ticket;
  if (!worktree) return undefined;
  if (stage === "landed") {
    const worked = [...(queue.readRunState(ticket)?.paths.worked ?? [])];
    return (await listUncommitted(home, worked)).length ? worktree.spare : undefined;
  }
  // The site's HEAD comes first, as the user may have committed on the branch.
  const head = queue.isDeleted(ticket) ? undefined : (await readHead(worktree.root))?.commit;
  const tip = head && (await hasCommit(home, head)) ? head : await readTip(home, worktree.branch);
  if (tip) return tip;
  throw new UserError(
    `The branch ${worktree.branch} is gone, and this goal is to start from it. Bring it back with git.`,
  );
}
