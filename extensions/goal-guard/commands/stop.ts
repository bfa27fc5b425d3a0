// `pause` and `stop`.

import { UserError } from "../errors.ts";
import { describeOwner, findFolderOwner } from "../folder/home/lock.ts";
import type { Ending } from "../live-run.ts";
import { isClosed, listTickets } from "../queue/ticket.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { command, EXIT, RUN } from "./command.ts";
import { endIdleRun, readLatestStatus, requireLatest } from "./runs.ts";
import { pauseTicket, stopTicket } from "./tickets/steer.ts";

const NOT_RUNNING = "No goal is running, so there is nothing to pause. An isolated one takes --run ID.";
const NOT_OPEN = "No goal is running or paused, so there is nothing to stop. An isolated or queued one takes --run ID.";

export const pause = command({
  name: "pause",
  description: "Pause the run",
  flags: { run: RUN },
  onTicket: pauseTicket,

  async run({ run }, { session, host }) {
    requireLatest(host.cwd, run);
    const ending: Ending = { outcome: "paused", reason: "You paused it." };
    if (session.active) await session.end(ending);
    else if (findUnfinishedRun(host.cwd)?.sent) await endIdleRun(ending, { session, host });
    else {
      const owner = findFolderOwner(host.cwd);
      throw new UserError(owner ? describeOwner(owner) : NOT_RUNNING);
    }
    return { json: readLatestStatus(host.cwd), exitCode: EXIT.paused };
  },
});

export const stop = command({
  name: "stop",
  aliases: ["cancel", "clear"],
  description: "End the run and keep the work",
  needsPi: (cwd) => !listTickets(cwd).every(isClosed),
  flags: { run: RUN },
  onTicket: (ticket, _, caller) => stopTicket(ticket, caller),

  async run({ run }, { session, host }) {
    requireLatest(host.cwd, run);
    const ending: Ending = { outcome: "stopped", reason: "You stopped it." };
    if (session.active) await session.end(ending);
    else if (findUnfinishedRun(host.cwd)) await endIdleRun(ending, { session, host });
    else throw new UserError(NOT_OPEN);
    return { json: readLatestStatus(host.cwd), exitCode: EXIT.stopped };
  },
});
