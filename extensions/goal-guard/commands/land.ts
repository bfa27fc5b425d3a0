import { UserError } from "../errors.ts";
import { inSubmodules, requireCommittable } from "../folder/repo/commit.ts";
import { type Landed, landOnUser, provedCommit } from "../queue/land.ts";
import { listTickets, readTicket, type Ticket, updateTicket, withQueueLock } from "../queue/ticket.ts";
import { describeTicket, ticketStatus } from "../queue/view.ts";
import { mixedLine } from "../report/commit.ts";
import { some } from "../text/format.ts";
import { type Caller, command, EXIT, type Reply, RUN, switchFlag } from "./command.ts";
import { betweenFolders, listCard } from "./records.ts";
import { closeFinishedTickets, declareWinner } from "./tickets/advance.ts";

export const land = command({
  name: "land",
  description: "Merge an isolated run's proved work into your files",
  needsPi: true,
  flags: { run: RUN, commit: switchFlag("Commit it too") },
  onTicket: (ticket, { commit }, caller) => landTicket(ticket, commit, caller),

  async run({ run, commit }, caller) {
    const done = listTickets(caller.host.cwd).filter(
      (ticket) => ticket.worktree && describeTicket(ticket).state === "done",
    );
    const [only, other] = run ? [] : done;
    if (only && !other) return landTicket(only, commit, caller);
    const names = some(done.map(({ name }) => name));
    const problem = run
      ? `No isolated run is called "${run}".`
      : other
        ? "Several runs can land."
        : "No isolated run is done.";
    throw new UserError(`${problem} ${names ? `Name one with --run: ${names}` : "/goal queue lists them all."}`);
  },
});

async function landTicket(ticket: Ticket, commit: boolean, caller: Caller): Promise<Reply> {
  const { name, home, worktree } = ticket;
  const { state, next } = describeTicket(ticket);
  if (!worktree) throw new UserError(`${name} runs in your own folder, so it has nothing to land.`);
  // A crash may have come between the landing and the clearing away.
  if (state === "landed") await withQueueLock(home, () => closeFinishedTickets(home, caller.host));
  if (state !== "done")
    throw new UserError(`${name} is ${state}, and only proved work lands.${next ? ` Next: ${next}` : ""}`);

  const landing = await betweenFolders("land", ticket, caller, async (context, users) => {
    if (commit) await requireCommittable(users.cwd, "--commit");
    const landing = await landOnUser(context, users, commit);
    if (landing.obstacle !== undefined) return landing;
    const spare = (await provedCommit(context)) ?? worktree.spare;
    // Only now, so that after a crash `land` does the rest.
    updateTicket(ticket, { stage: "landed", trouble: undefined, worktree: { ...worktree, spare } });
    return { ...landing, inSubmodules: await inSubmodules(users.snapshots.location, landing.paths) };
  });
  if (landing.obstacle !== undefined) {
    const { obstacle, remains } = landing;
    const refused = updateTicket(ticket, { trouble: obstacle });
    const next = `${remains || "Your files are as they were."} /goal resume --run ${name} has the worker resolve it.`;
    const card = listCard(`Not landed: ${name}`, [obstacle, next], "bad");
    return { card, json: ticketStatus(refused).json, exitCode: EXIT.blocked };
  }
  await withQueueLock(home, async () => {
    if (ticket.race && !ticket.won) await declareWinner(ticket, caller.host);
    await closeFinishedTickets(home, caller.host);
  });
  const landed = readTicket(ticket) ?? ticket;
  const tone = landing.wanting ? "warning" : "good";
  const card = listCard(`Landed: ${name}`, [...describeLanding(landing, commit), landed.remark], tone);
  return { card, json: ticketStatus(landed).json, exitCode: landing.uncommitted ? EXIT.error : EXIT.done };
}

function describeLanding(landing: Landed & { inSubmodules: string[] }, wantsCommit: boolean): unknown[] {
  const { wasRun, wanting, leftOut, mixed, commit, uncommitted, inSubmodules } = landing;
  const paths = some(landing.paths) || "nothing";
  return [
    wasRun && !wanting ? `Changed, and verified with your tree: ${paths}` : `Changed: ${paths}`,
    wanting && `Left for you to do: ${wanting} Then run the goal's checks.`,
    !wasRun && "Nothing was run on your tree: the goal has no command, and rests on the judge's reading.",
    leftOut.length > 0 && `Changed by the run and not landed, as yours stands: ${some(leftOut)}`,
    uncommitted ? `Not committed: ${uncommitted}` : !wantsCommit && "They are not committed.",
    commit && mixed.length > 0 && mixedLine(mixed),
    inSubmodules.length > 0 && `In a submodule, and so in no commit: ${some(inSubmodules)}`,
  ];
}
