import { UserError } from "../errors.ts";
import type { Widening } from "../goal/goal.ts";
import { FENCE_FLAGS } from "../goal/request/request.ts";
import { listTickets } from "../queue/ticket.ts";
import { awaitsResume } from "../queue/view.ts";
import { findUnfinishedRun, reopenRun } from "../run/resume.ts";
import { resolveWidening } from "../sites/fence/grants.ts";
import { some } from "../text/format.ts";
import { type Caller, command, EXIT, type Reply, RUN } from "./command.ts";
import { EXTERNAL_FLAG, externalHost } from "./external.ts";
import { goOn, replyTo } from "./runs.ts";
import type { Opener } from "./session.ts";
import { follow, reviveTickets } from "./tickets/follow.ts";
import { resumeTicket } from "./tickets/steer.ts";

export const resume = command({
  name: "resume",
  description: "Go on after a pause, a crash, an escalation or a limit",
  help: { beside: "pause" },
  needsPi: true,
  flags: {
    run: { ...RUN, description: "An isolated run, or one that made way for a later goal" },
    ...FENCE_FLAGS,
    external: EXTERNAL_FLAG,
  },
  async onTicket(ticket, { external, ...flags }, caller) {
    if (external) throw new UserError(`${ticket.name} was handed over to a pi of its own. Leave out --external.`);
    return resumeTicket(ticket, caller, resolveWidening(flags, caller.host.cwd));
  },

  async run({ run, external, ...flags }, caller) {
    const widening = resolveWidening(flags, caller.host.cwd);
    const { session } = caller;
    const host = external ? externalHost(caller.host) : caller.host;
    const handedOver = run || external || findUnfinishedRun(host.cwd) ? undefined : await resumeNight(caller, widening);
    if (handedOver) return handedOver;
    session.requireFree();
    const open: Opener = (ports) => reopenRun(ports, { run });
    const ending = await session.run(host, open, async (job) => {
      if (external && !job.context.state.goal)
        throw new UserError("The goal is not sealed yet, and only a worker of pi's drafts. Leave out --external.");
      await goOn(job, { widening });
    });
    // With a user there, `watchTickets` goes on with the queue.
    const rest = run || external || host.hasUI || ending.outcome === "paused" ? [] : await reviveTickets(caller);
    if (rest.length === 0) return replyTo(ending, host);
    const reply = await follow(rest, caller);
    return { ...reply, exitCode: Math.max(EXIT[ending.outcome], reply.exitCode ?? EXIT.done) };
  },
});

/** All that was cut off or is queued, or else the one isolated run that can go on. */
async function resumeNight(caller: Caller, widening: Widening): Promise<Reply | undefined> {
  const revived = await reviveTickets(caller);
  if (revived.length) return follow(revived, caller);
  const halted = listTickets(caller.host.cwd).filter((each) => each.worktree && awaitsResume(each));
  const [only, other] = halted;
  if (other)
    throw new UserError(`Several runs can go on. Name one with --run: ${some(halted.map(({ name }) => name))}`);
  return only && resumeTicket(only, caller, widening);
}
