// The goals that came before a goal in the same night, and the checks of theirs that it is held to.

import { distinctBy } from "../collections.ts";
import { isRepeatable } from "../goal/criteria/index.ts";
import type { HeldCheck } from "../ledger/events.ts";
import { listChecks, outcomeOf, type RunState, readRequestText } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { clip } from "../text/format.ts";
import { MASK } from "../text/secrets.ts";
import { listWaived } from "../verify/held.ts";
import { listBuiltOn, listTickets, readRunState, type Ticket } from "./ticket.ts";

const NIGHT_MS = 24 * 3_600_000;
const MOST_REQUEST_CHARS = 2000;

/** The goals that it builds on, directly or not. Each comes after those that it builds on itself. */
export function listFoundations(ticket: Ticket): Ticket[] {
  const found: Ticket[] = [];
  const seen = new Set([ticket.id]);
  function visit(each: Ticket): void {
    if (seen.has(each.id)) return;
    seen.add(each.id);
    listBuiltOn(each).forEach(visit);
    found.push(each);
  }
  listBuiltOn(ticket).forEach(visit);
  return found;
}

/** The goals of the last day whose work is in the user's folder, in the order in which it came there. */
export function listDelivered(home: string): Ticket[] {
  return listTickets(home)
    .filter(({ worktree, stage, pullRequest }) => !pullRequest && stage === (worktree ? "landed" : "halted"))
    .filter(({ at }) => Date.now() - Date.parse(at) < NIGHT_MS)
    .sort((a, b) => a.at.localeCompare(b.at));
}

export function collectHeldChecks(ticket: Ticket): HeldCheck[] {
  const foundations = listFoundations(ticket).filter(({ stage }) => stage !== "stopped");
  // A pull request starts from the remote, which has none of what was delivered here.
  const delivered = ticket.pullRequest ? [] : listDelivered(ticket.home);
  let held: HeldCheck[] = [];
  for (const earlier of distinctBy([...delivered, ...foundations], ({ id }) => id)) {
    const state = earlier.id === ticket.id ? undefined : readRunState(earlier);
    if (!state || outcomeOf(state) !== "done") continue;
    const waived = listWaived(state);
    held = [...held.filter(({ run }) => !waived.includes(run)), ...listLastingChecks(earlier.name, state)];
  }
  return distinctBy(held, ({ run }) => run);
}

/** An answer stays with its run, a remote wait is over, and the ledger has no secrets to run a command with. */
function listLastingChecks(name: string, state: RunState): HeldCheck[] {
  const request = clip(readRequestText(state), MOST_REQUEST_CHARS);
  return listChecks(state)
    .filter(isRepeatable)
    .filter(({ run }) => !run.includes(ANSWER_PATH) && !run.includes(MASK))
    .map(({ id, run, timeout, known_failures }) => ({ id: `${name}:${id}`, run, timeout, known_failures, request }));
}
