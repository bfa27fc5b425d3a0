import { UserError } from "../errors.ts";
import type { Folder } from "../folder/folder.ts";
import { dropLanding, listLandings } from "../folder/landings.ts";
import { requireCommittable } from "../folder/repo/ready.ts";
import { findProvedCommit, type Landed, type Landing, landOnUser } from "../queue/land.ts";
import { findProofTime, formatNames, listLandable, type Refusal, withFoundations } from "../queue/stack.ts";
import type { Ticket } from "../queue/ticket.ts";
import * as queue from "../queue/ticket.ts";
import { takeLandingBack } from "../queue/unland.ts";
import { buildTicketStatus, describeTicket } from "../queue/view.ts";
import { mixedLine } from "../report/commit.ts";
import type { Card } from "../text/card.ts";
import { formatList, joined, plural, texts } from "../text/format.ts";
import { type Caller, command, EXIT, type Reply, RUN, switchFlag } from "./command.ts";
import { listCard, occupySession } from "./records.ts";
import { createRecordPorts } from "./session.ts";
import { closeFinishedTickets } from "./tickets/advance.ts";
import { declareWinner } from "./tickets/conclude.ts";
import { withCandidates, withLandingLock } from "./tickets/landing-lock.ts";

export const land = command({
  name: "land",
  description: "Merge an isolated run's proved work into your files",
  needsPi: true,
  flags: { run: RUN, all: switchFlag("Land every goal that is done"), commit: switchFlag("Commit it too") },

  async onTicket(ticket, { all, commit }, caller) {
    if (all)
      throw new UserError("--all lands every goal that is done, and --run one of them. Give only one of the two.");
    return landUnderLock(caller, commit, () => [requireDone(queue.rereadTicket(ticket))]);
  },

  async run({ run, all, commit }, caller) {
    const home = caller.host.cwd;
    if (run || queue.listTickets(home).length === 0) refuseChoice(home, run);
    return landUnderLock(caller, commit, () => {
      const local = queue.listTickets(home).filter(({ pullRequest }) => !pullRequest);
      const done = all ? listLandable(home) : local.filter(findProofTime);
      return done.length === 1 || (all && done.length > 1) ? done : refuseChoice(home);
    });
  },
});

function refuseChoice(home: string, run?: string): never {
  const done = queue.listTickets(home).filter(findProofTime);
  const names = formatNames(done);
  if (!run && done.length > 0 && done.every(({ pullRequest }) => pullRequest))
    throw new UserError(
      `A goal with a pull request is merged on GitHub. To land it here, name it with --run: ${names}`,
    );
  const problem = run
    ? `No isolated run is called "${run}".`
    : names
      ? "Several runs can land."
      : "No isolated run is done.";
  const fix = names ? `Name one with --run: ${names}. --all lands them all.` : "/goal queue lists them all.";
  throw new UserError(`${problem} ${fix}`);
}

function requireDone(ticket: Ticket): Ticket {
  const { name, worktree } = ticket;
  if (!worktree) throw new UserError(`${name} runs in your own folder, so it has nothing to land.`);
  // What the run has changed since would be only a part of the work.
  if (ticket.pullRequest?.isShared)
    throw new UserError(
      `Others have pushed to the branch of ${name}. Merge ${ticket.pullRequest.url}, or that branch with git.`,
    );
  if (findProofTime(ticket)) return ticket;
  const { state, next } = describeTicket(ticket);
  throw new UserError(`${name} is ${state}, and only proved work lands.${next ? ` Next: ${next}` : ""}`);
}

/** The goals are chosen only once we hold the lock, since a landing before ours may have taken some. */
function landUnderLock(caller: Caller, commit: boolean, choose: () => Ticket[]): Promise<Reply> {
  const { host } = caller;
  const home = host.cwd;
  const clearAway = (): Promise<void> => queue.withQueueLock(home, () => closeFinishedTickets(home, host));
  return withLandingLock(home, caller, async () => {
    finishMarking(home);
    await clearAway();
    const tickets = withFoundations(choose());
    const landing = await landTickets(tickets, commit, caller);
    const { landed, refusals } = landing;
    const [refusal] = refusals;
    if (tickets.length === 1 && refusal?.cause === "error") throw new UserError(refusal.obstacle);
    for (const { ticket, obstacle } of refusals.filter(needsWorker)) queue.updateTicket(ticket, { trouble: obstacle });
    for (const { ticket } of landed)
      if (ticket.race && !ticket.won) await queue.withQueueLock(home, () => declareWinner(ticket, host));
    await clearAway();
    const exitCode = landed.some((each) => each.uncommitted) ? EXIT.error : refusal ? EXIT.blocked : EXIT.done;
    return { card: describeLanding(landing, commit), json: reportLanding(landing), exitCode };
  });
}

const needsWorker = ({ cause }: Refusal): boolean => cause === "clash" || cause === "unrun";

function landTickets(tickets: Ticket[], commit: boolean, caller: Caller): Promise<Landing> {
  const { host } = caller;
  const deleted = tickets.filter(queue.isDeleted);
  const whole = tickets.filter((ticket) => !deleted.includes(ticket));
  return occupySession("land", caller, (signal, follow) =>
    withCandidates(whole, host, signal, async (goals) => {
      for (const { context } of goals) follow(context);
      const users = await createRecordPorts(host, host.cwd).openFolder();
      try {
        if (commit) await requireCommittable(users.cwd, "--commit");
        await takeBackUnfinished(users, tickets);
        const landing = await landOnUser(goals, users, commit);
        await markLanded(landing.landed);
        const refused = deleted.map(
          (ticket): Refusal => ({ ticket, cause: "error", beside: [], obstacle: queue.describeDeleted(ticket) }),
        );
        return { ...landing, refusals: [...refused, ...landing.refusals] };
      } finally {
        users.unlock();
      }
    }),
  );
}

/** This is the last step of a landing, so that after a crash the next `land` still finds the goals and does the rest. */
async function markLanded(landed: Landed[]): Promise<void> {
  for (const { ticket, context } of landed) {
    const spare = await findProvedCommit(context);
    if (spare && ticket.worktree) queue.updateTicket(ticket, { worktree: { ...ticket.worktree, spare } });
  }
  for (const { ticket } of landed) queue.updateTicket(ticket, LANDED);
}

const LANDED = { stage: "landed", trouble: undefined, mend: undefined } as const;

/** Marks the other goals of a landing as landed, where a crash came when only some were. */
function finishMarking(home: string): void {
  for (const { goals } of listLandings(home)) {
    const tickets = goals.flatMap(({ id }) => queue.readTicket({ home, id }) ?? []);
    if (!tickets.some(({ stage }) => stage === "landed")) continue;
    if (goals.some(({ tip }) => tip))
      throw new UserError(
        `An undo was cut off. /goal undo --run ${tickets.findLast(queue.isClosed)?.name} finishes it.`,
      );
    for (const ticket of tickets.filter(findProofTime)) queue.updateTicket(ticket, LANDED);
  }
}

/**
 * Takes back a landing of these goals that crashed after the files had changed. Merged again on top of their own work,
 * goals that build on each other would conflict.
 */
async function takeBackUnfinished(users: Folder, tickets: Ticket[]): Promise<void> {
  for (const landing of listLandings(users.cwd)) {
    if (!landing.goals.some(({ id }) => tickets.some((ticket) => ticket.id === id))) continue;
    await takeLandingBack(users, landing);
    await dropLanding(users.cwd, landing);
  }
}

/** The status is that of the first goal that was left out, or else of the last that landed. */
function reportLanding({ landed, refusals }: Landing): unknown {
  const decisive = refusals[0] ?? landed.at(-1);
  const runs = [
    ...landed.map(({ ticket }) => describeTicket(queue.rereadTicket(ticket))),
    ...refusals.map(({ ticket, obstacle }) => ({ ...describeTicket(queue.rereadTicket(ticket)), reason: obstacle })),
  ];
  return decisive && { ...buildTicketStatus(queue.rereadTicket(decisive.ticket)).json, runs };
}

function describeLanding({ landed, refusals, remains }: Landing, wantsCommit: boolean): Card {
  const isAlone = landed.length + refusals.length === 1;
  const section = (heading: string, lines: unknown[]): string[] =>
    isAlone ? texts(lines) : [heading, ...texts(lines).map((line) => `  ${line}`)];
  const lines: unknown[] = refusals.flatMap((refusal) => {
    const { ticket, obstacle } = refusal;
    const next = needsWorker(refusal) && `/goal resume --run ${ticket.name} has the worker resolve it.`;
    return section(`✗ ${ticket.name}`, [obstacle, next]);
  });
  for (const goal of landed) lines.push(...section(`✓ ${goal.ticket.name}`, describeLanded(goal)));
  const changed = joined([...new Set(remains)]);
  if (landed.length === 0) {
    const title = `Not landed: ${formatNames(refusals.map(({ ticket }) => ticket))}`;
    return listCard(title, [...lines, changed || "Your files are as they were."], "bad");
  }
  const count = `${landed.length} of ${plural(landed.length + refusals.length, "goal")}`;
  const title = refusals.length ? `Landed ${count}` : `Landed: ${formatNames(landed.map(({ ticket }) => ticket))}`;
  const closing = [changed, !wantsCommit && "They are not committed.", !isAlone && "/goal undo takes all of it back."];
  const tone = refusals.length || landed.some(({ stillNeeded }) => stillNeeded) ? "warning" : "good";
  return listCard(title, [...lines, ...closing], tone);
}

function describeLanded(landed: Landed): unknown[] {
  const { ticket, wasRun, stillNeeded, leftOut, mixed, commit, uncommitted, inSubmodules } = landed;
  const paths = formatList(landed.paths) || "nothing";
  return [
    wasRun && !stillNeeded ? `Changed, and verified with your tree: ${paths}` : `Changed: ${paths}`,
    stillNeeded && `Left for you to do: ${stillNeeded} Then run the goal's checks.`,
    !wasRun && "Nothing was run on your tree: the goal has no command, and rests on the judge's reading.",
    leftOut.length > 0 && `Changed by the run and not landed, as yours stands: ${formatList(leftOut)}`,
    uncommitted && `Not committed: ${uncommitted}`,
    commit && mixed.length > 0 && mixedLine(mixed),
    inSubmodules.length > 0 && `In a submodule, and so in no commit: ${formatList(inSubmodules)}`,
    queue.rereadTicket(ticket).remark,
  ];
}
