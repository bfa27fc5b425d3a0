// Carries out what follows /goal, and gives its exit code.

import { z } from "zod";
import { messageOf, orNothing, UserError } from "../errors.ts";
import { returnGoalFile } from "../folder/home/borrowed-goal.ts";
import { mendWiggumDir } from "../folder/home/home.ts";
import type { Asked } from "../goal/request/request.ts";
import { loadTemplate } from "../goal/templates.ts";
import { readIssue } from "../queue/github/issue.ts";
import { findTicket, hasBegun, refuseDeleted, workFolder } from "../queue/ticket.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { resolveWidening } from "../sites/fence/grants.ts";
import { mask, maskedJson } from "../text/secrets.ts";
import { type Caller, type Command, EXIT, type Reply } from "./command.ts";
import { COMMANDS } from "./index.ts";
import { parseCommand, parseWords } from "./parse.ts";
import { openNewRun, replyToEnding } from "./runs.ts";
import type { Host, Session } from "./session.ts";
import { watchTickets } from "./tickets/follow.ts";
import { handOverGoal } from "./tickets/submit.ts";
import { refuseWorkerShell } from "./worker-shell.ts";

export const ErrorJson = z.object({ version: z.literal(1), error: z.string() });

export const formatErrorJson = (error: unknown): string =>
  JSON.stringify({ version: 1, error: mask(messageOf(error)) });

type CreateHost = (json: boolean) => Host;

/** `input` is a typed line, or a shell's words. `createHost` is told whether a script is waiting for JSON. Never throws. */
export async function execute(input: string | string[], session: Session, createHost: CreateHost): Promise<number> {
  const parse = (hasRun?: () => boolean) => (Array.isArray(input) ? parseWords(input) : parseCommand(input, hasRun));
  const parsed = orNothing(parse);
  const asksForJson = Array.isArray(input) ? input.includes("--json") : /(^|\s)--json\s*$/.test(input);
  const json = parsed ? parsed.json === true : asksForJson;
  const host = createHost(json);
  const hasRun = (): boolean => Boolean(session.active ?? orNothing(() => findUnfinishedRun(host.cwd)));
  try {
    const { name, request, notices = [], ...args } = parse(hasRun);
    for (const title of notices) host.observer.show({ tone: "warning", title });
    if (!session.active && orNothing(() => mendWiggumDir(host.cwd))) {
      host.observer.show({ tone: "info", title: ".wiggum/ had been deleted, and is put back from the records." });
    }
    refuseWorkerShell(name, host);
    if (!session.active) returnGoalFile(host.cwd);
    const caller = { host, session };
    const named = COMMANDS.find((each) => each.name === name);
    const reply = await (request ? runGoal(request, caller) : named && runCommand(named, args, caller));
    watchTickets(caller);
    if (json && reply?.json !== undefined) host.print(maskedJson(reply.json));
    else if (reply?.raw !== undefined) host.print(reply.raw);
    else if (reply?.card) host.observer.show({ ...reply.card, result: true });
    return reply?.exitCode ?? EXIT.done;
  } catch (error) {
    // The session may be gone by now, and with it the means to say anything.
    orNothing(() => {
      if (json) host.print(formatErrorJson(error));
      if (!json || !host.hasUI) host.observer.show({ tone: "bad", title: messageOf(error) });
    });
    return EXIT.error;
  }
}

/** `--run` may name a goal that was handed over. One that has begun in the user's folder is a run like any other. */
function runCommand(named: Command, args: Record<string, unknown>, caller: Caller): Promise<Reply> {
  const ticket = typeof args.run === "string" ? findTicket(caller.host.cwd, args.run) : undefined;
  if (!ticket) return named.run(args, caller);
  const { worktree, id, name } = ticket;
  if (named.onLanded && ticket.stage === "landed") return named.onLanded(ticket, caller);
  if (named.onTicket && (worktree || !hasBegun(ticket))) return named.onTicket(ticket, args, caller);
  if (!hasBegun(ticket)) throw new UserError(`${name} has not begun. /goal queue says where it stands.`);
  if (worktree && worktree.state !== "ready" && !named.readsRecords)
    throw new UserError(`The worktree of ${name} is gone. ${ticket.remark ?? ""}`.trim());
  if (!named.readsRecords) refuseDeleted(ticket);
  return named.run({ ...args, run: id }, { ...caller, host: { ...caller.host, cwd: workFolder(ticket) } });
}

async function runGoal({ hidden, handover, ...typed }: Asked, caller: Caller): Promise<Reply> {
  const { host, session } = caller;
  const request = await readIssue(typed, host.cwd, host.observer, host.hasUI);
  const loaded = { ...loadTemplate(request, host.cwd, host.agentDir), ...resolveWidening(request, host.cwd) };
  if (handover) return handOverGoal({ request: loaded, hidden }, handover, caller);
  const open = openNewRun(loaded, undefined, { hidden });
  return replyToEnding(await session.run(host, open, (job) => job.drive()), host);
}
