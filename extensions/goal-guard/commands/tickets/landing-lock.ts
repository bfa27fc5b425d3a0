// Landings, their undoing and the night's trials all open the runs of goals that are done, so one lock covers them.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../errors.ts";
import { tryLock } from "../../folder/home/lock.ts";
import { nightDir } from "../../paths.ts";
import { type Candidate, prepareCandidate } from "../../queue/stack.ts";
import { POLL_MS, type Ticket, workFolder } from "../../queue/ticket.ts";
import { withHaltedRun } from "../../run/hold.ts";
import type { Caller } from "../command.ts";
import { createRecordPorts, type Host } from "../session.ts";

/** Take this lock before the session, a folder or the queue's lock, since its holder may need those. */
export async function withLandingLock<T>(
  home: string,
  { session, host }: Caller,
  task: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const holder = join(nightDir(home), ".landing");
  mkdirSync(holder, { recursive: true, mode: 0o700 });
  let unlock = tryLock(holder);
  if (!unlock) host.observer.show({ tone: "info", title: "Waiting for a landing or a trial of goals to finish." });
  while (!unlock) {
    await sleep(POLL_MS);
    if (session.isClosed || signal?.aborted) throw new UserError("Stopped before its turn had come.");
    unlock = tryLock(holder);
  }
  return task().finally(unlock);
}

/** Holds the runs of these goals, each in its own site, for as long as the job takes. */
export function withCandidates<T>(
  tickets: Ticket[],
  host: Host,
  signal: AbortSignal,
  job: (goals: Candidate[]) => Promise<T>,
): Promise<T> {
  function openFrom(opened: Candidate[]): Promise<T> {
    const ticket = tickets[opened.length];
    if (!ticket) return job(opened);
    const ports = createRecordPorts({ ...host, home: ticket.home }, workFolder(ticket));
    return withHaltedRun(ports, ticket.id, signal, async (context) =>
      openFrom([...opened, await prepareCandidate(ticket, context)]),
    );
  }
  return openFrom([]);
}
