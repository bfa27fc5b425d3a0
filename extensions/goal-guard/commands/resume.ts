import { z } from "zod";
import { UserError } from "../errors.ts";
import type { Widening } from "../goal/goal.ts";
import { FENCE_FLAGS } from "../goal/request/request.ts";
import { findOpenQuestion } from "../ledger/state.ts";
import { isHalting, takeOrders } from "../queue/mail.ts";
import { hasBegun, listTickets, readRunState, readTicket, type Ticket } from "../queue/ticket.ts";
import { awaitsResume } from "../queue/view.ts";
import { findUnfinishedRun, reopenRun } from "../run/resume.ts";
import { addToRequest } from "../run/start.ts";
import { resolveWidening } from "../sites/fence/grants.ts";
import { formatList } from "../text/format.ts";
import { requireShortEnough } from "./amend.ts";
import { type Caller, command, EXIT, type Reply, RUN } from "./command.ts";
import { EXTERNAL_FLAG, withExternalWorker } from "./external.ts";
import { replyToEnding, resumeAndDrive } from "./runs.ts";
import type { Opener } from "./session.ts";
import { followTickets, reviveTickets } from "./tickets/follow.ts";
import { resumeTicket } from "./tickets/steer.ts";
import { obeyOrder } from "./tickets/work.ts";

export const resume = command({
  name: "resume",
  description: "Go on after a pause, a crash, an escalation or a limit",
  needsPi: true,
  flags: {
    run: { ...RUN, description: "An isolated run, or one that made way for a later goal" },
    answer: {
      value: "TEXT",
      isProse: true,
      description: "Answer what a blocked goal asks. It is added to the request",
      schema: z.string().trim().min(1, "needs some words.").optional(),
    },
    ...FENCE_FLAGS,
    external: EXTERNAL_FLAG,
  },
  async onTicket(ticket, { external, answer, ...flags }, caller) {
    if (external) throw new UserError(`${ticket.name} was handed over to a pi of its own. Leave out --external.`);
    return resumeTicket(ticket, caller, resolveWidening(flags, caller.host.cwd), answer && requireShortEnough(answer));
  },

  async run({ run, external, answer, ...flags }, caller) {
    const widening = resolveWidening(flags, caller.host.cwd);
    const { session } = caller;
    const host = external ? withExternalWorker(caller.host) : caller.host;
    if (answer) requireShortEnough(answer);
    const asker = answer && !run && !external ? findGoalToAnswer(host.cwd) : undefined;
    if (asker?.worktree) return resumeTicket(asker, caller, widening, answer);
    const isHere = run || external || answer || findUnfinishedRun(host.cwd);
    const handedOver = isHere ? undefined : await resumeHandedOver(caller, widening);
    if (handedOver) return handedOver;
    session.requireFree();
    const open: Opener = (ports) => reopenRun(ports, { run: run ?? asker?.id });
    const ending = await session.run(host, open, async (job) => {
      if (external && !job.context.state.goal)
        throw new UserError("The goal is not sealed yet, and only a worker of pi's drafts. Leave out --external.");
      const { context } = job;
      const ticket = readTicket({ home: host.cwd, id: context.state.id });
      // An answer at hand-over may have come after it was paused.
      if (ticket) takeOrders(ticket, (order) => isHalting(order) || obeyOrder(order, context));
      if (answer) addToRequest(context, "amend", answer, findOpenQuestion(context.state));
      await resumeAndDrive(job, { widening });
    });
    // With a user there, `watchTickets` goes on with the queue.
    const rest = run || external || host.hasUI || ending.outcome === "paused" ? [] : await reviveTickets(caller);
    if (rest.length === 0) return replyToEnding(ending, host);
    const reply = await followTickets(rest, caller);
    return { ...reply, exitCode: Math.max(EXIT[ending.outcome], reply.exitCode ?? EXIT.done) };
  },
});

/** The goal that an answer is for: the one that is blocked, or else the one that is halted. Nothing for a plain run. */
function findGoalToAnswer(cwd: string): Ticket | undefined {
  const tickets = listTickets(cwd).filter((ticket) => awaitsResume(ticket) && hasBegun(ticket));
  const here = findUnfinishedRun(cwd);
  const halted = [
    ...tickets.map((ticket) => ({ ticket, name: ticket.name, state: readRunState(ticket) })),
    ...(here && !tickets.some(({ id }) => id === here.id) ? [{ ticket: undefined, name: here.id, state: here }] : []),
  ];
  const blocked = halted.filter(({ state }) => findOpenQuestion(state));
  const meant = blocked.length > 0 ? blocked : halted;
  if (meant.length > 1)
    throw new UserError(
      `Several goals could be meant. Name one with --run: ${formatList(meant.map(({ name }) => name))}`,
    );
  return meant[0]?.ticket;
}

/** All that was cut off or is queued, or else the one isolated run that can go on. */
async function resumeHandedOver(caller: Caller, widening: Widening): Promise<Reply | undefined> {
  const revived = await reviveTickets(caller);
  if (revived.length) return followTickets(revived, caller);
  const halted = listTickets(caller.host.cwd).filter((each) => each.worktree && awaitsResume(each));
  const [only, other] = halted;
  if (other)
    throw new UserError(`Several runs can go on. Name one with --run: ${formatList(halted.map(({ name }) => name))}`);
  return only && resumeTicket(only, caller, widening);
}
