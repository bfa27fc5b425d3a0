// Where each goal that was handed over stands, and what it wants of the user.

import { join } from "node:path";
import { z } from "zod";
import { sum } from "../collections.ts";
import { tryLstat } from "../files.ts";
import { findFolderOwner } from "../folder/home/lock.ts";
import { DEFAULT_LIMITS } from "../goal/goal.ts";
import { Outcome } from "../ledger/events.ts";
import { latestRun } from "../ledger/ledger.ts";
import { describeRestsOn } from "../report/notices.ts";
import { type StatusJson, statusCard, statusJson } from "../report/status.ts";
import type { Card } from "../text/card.ts";
import { joined, oneLine, texts } from "../text/format.ts";
import { type Digest, readDigest } from "./digest.ts";
import { readActivity, readCards } from "./mail.ts";
import {
  describeWait,
  isAwaitingReview,
  isClosed,
  isCutOff,
  isDeleted,
  isRunning,
  isRunningOrDue,
  listBuiltOn,
  listTickets,
  readRunState,
  type Ticket,
  ticketDir,
  ticketLedger,
  workFolder,
} from "./ticket.ts";

const Section = z.enum(["answer", "look", "merge"]);
export type Section = z.infer<typeof Section>;

const Texts = z.array(z.string());

export const TicketJson = z.object({
  run: z.string(),
  name: z.string().describe("For --run."),
  title: z.string(),
  state: z.enum(["queued", "running", "paused", "crashed", "landed", "lost", ...Outcome.options]),
  reason: z.string().optional(),
  section: Section.optional().describe("Absent while it wants nothing of the user."),
  reasons: Texts.optional().describe("Its question, or why it is under look and not under merge."),
  read: Texts.optional().describe("The places that those reasons are about, as PATH or PATH:LINES."),
  assumptions: Texts.optional().describe("What the request was taken to mean."),
  after: Texts.optional().describe("The names of the goals that it builds on."),
  restsOn: Texts.optional().describe("The user's files without which its branch is red."),
  pullRequest: z.string().optional().describe("Its URL."),
  branch: z.string().optional(),
  worktree: z.string().optional().describe("While it exists."),
  race: z.string().optional().describe("The same for all workers of one race."),
  worker: z.string().optional(),
  concerns: Texts,
  paths: Texts.describe("What the worker has written."),
  cost: z.number(),
  time: z.number(),
  archive: z.string().optional(),
  next: z.string().optional(),
});
export type TicketJson = z.infer<typeof TicketJson>;
type Standing = TicketJson["state"];

const DAY_MS = 24 * 3_600_000;

/** The tickets that still want something of the user, and those of the last day. */
export function listCurrentTickets(home: string): Ticket[] {
  const isRecent = (ms = 0): boolean => Date.now() - ms < DAY_MS;
  return listTickets(home).filter((ticket) => {
    if (isRecent(Date.parse(ticket.at))) return true;
    if (isClosed(ticket)) return false;
    if (ticket.worktree || ticket.stage === "waiting") return true;
    // A run in the user's folder can be resumed without its ticket, so only its ledger tells when it last moved.
    return isRecent(tryLstat(ticketLedger(ticket))?.mtimeMs) || awaitsResume(ticket);
  });
}

export const describeTicket = (ticket: Ticket): TicketJson => createDescriber()(ticket);
export const describeTickets = (tickets: Ticket[]): TicketJson[] => tickets.map(createDescriber());

/** A goal's section turns on those that it builds on, so each is described once and remembered. */
function createDescriber(): (ticket: Ticket) => TicketJson {
  const views = new Map<string, TicketJson | undefined>();
  function describe(ticket: Ticket): TicketJson {
    views.set(ticket.id, undefined);
    const bases = listBuiltOn(ticket).flatMap(
      (base) => (views.has(base.id) ? views.get(base.id) : describe(base)) ?? [],
    );
    const view = viewTicket(ticket, readDigest(ticket), bases);
    views.set(ticket.id, view);
    return view;
  }
  return describe;
}

/** `bases` are the goals that it builds on. */
export function viewTicket(ticket: Ticket, run: Digest | undefined, bases: TicketJson[]): TicketJson {
  const { id, name, worktree, race, restsOn, pullRequest } = ticket;
  const { title = ticket.title, worker, concerns = [], paths = [], cost = 0, time = 0, archive } = run ?? {};
  const state = findStanding(ticket, run);
  const said =
    state === "done" || state === "crashed" || isClosed(ticket)
      ? undefined
      : (pullRequest?.halt?.reason ?? run?.reason);
  const reason =
    (state === "running" || ticket.stage === "following") && isRunning(ticket)
      ? readActivity(ticket)
      : joined([ticket.trouble ?? said ?? describeWait(ticket), ticket.remark], " ") || undefined;
  const step = chooseNextStep(ticket, state);
  const whyHalted = step ? texts([ticket.trouble && said, reason ?? CUT_OFF]) : [];
  const reasons = state === "done" ? listReasonsToLook(ticket, step, run, bases) : whyHalted;
  const section = chooseSection(state, step, reasons);
  return {
    ...{ run: id, name, title, state, reason, race, worker, concerns, paths, cost, time, restsOn },
    ...(section && { section, reasons, read: run?.read, assumptions: run?.assumptions }),
    after: bases.length ? bases.map((base) => base.name) : undefined,
    pullRequest: pullRequest?.url,
    branch: worktree?.branch,
    worktree: worktree?.state === "ready" ? worktree.root : undefined,
    archive: archive && (state === "landed" ? archive : join(workFolder(ticket), archive)),
    next:
      step === "land" && pullRequest?.url
        ? `Review and merge ${pullRequest.url}`
        : step && describeStep(step, name, state),
  };
}

const CUT_OFF = "It was cut off before its end.";

function findStanding(ticket: Ticket, run: Digest | undefined): Standing {
  const { stage, worktree, home, id } = ticket;
  if (stage === "landed" || stage === "stopped" || stage === "lost") return stage;
  if (stage === "waiting") return "queued";
  // Its work is ready to merge only once CI has had its say.
  if (isRunning(ticket)) return isAwaitingReview(ticket) ? "done" : "running";
  if (ticket.pullRequest?.halt) return ticket.pullRequest.halt.outcome;
  if (ticket.pullRequest && isCutOff(ticket)) return "crashed";
  // A plain `resume` goes on with one in the user's folder, as with any run there, and does not hold its ticket.
  if (run && !run.outcome && !worktree && findFolderOwner(home) && latestRun(home) === id) return "running";
  return run?.outcome ?? (stage === "started" ? "crashed" : "error");
}

type Step = "stop" | "diff" | "land" | "resume";

/** The subcommand that the user would give next. */
function chooseNextStep(ticket: Ticket, state: Standing): Step | undefined {
  if (!isClosed(ticket) && isDeleted(ticket)) return "stop";
  if (state === "done" && !ticket.worktree) return "diff";
  const isUncompared = ticket.race && !ticket.won && isCutOff(ticket);
  if (state === "done") return ticket.trouble || isUncompared ? "resume" : "land";
  return ["queued", "running", "landed", "stopped", "lost"].includes(state) ? undefined : "resume";
}

export const awaitsResume = (ticket: Ticket): boolean =>
  chooseNextStep(ticket, findStanding(ticket, readDigest(ticket))) === "resume";

function describeStep(step: Step, name: string, state: Standing): string {
  const line = `/goal ${step} --run ${name}`;
  if (step === "stop") return `${line}, as its worktree has been deleted`;
  return state === "blocked" ? `${line} --answer "…"` : line;
}

function listReasonsToLook(ticket: Ticket, step: Step | undefined, run: Digest | undefined, bases: TicketJson[]) {
  const { trouble, remark, restsOn = [], race, won } = ticket;
  const unready = bases.filter(({ section, state }) => section !== "merge" && state !== "landed");
  const reasons = texts([
    step === "stop" && "Its worktree has been deleted.",
    trouble,
    ...(run?.reasons ?? []),
    restsOn.length > 0 && describeRestsOn(restsOn),
    race && !won && "Its race is not decided.",
    unready.length > 0 && `It builds on ${describeBases(unready)}.`,
    remark,
  ]);
  return [...new Set(reasons)];
}

/** Work that was done in the user's folder has nothing to merge. */
function chooseSection(state: Standing, step: Step | undefined, reasons: string[]): Section | undefined {
  if (state === "blocked" && step === "resume") return "answer";
  if (reasons.length > 0) return "look";
  return step === "land" ? "merge" : undefined;
}

function describeBases(bases: TicketJson[]): string {
  const describe = ({ state, section }: TicketJson): string =>
    state === "done" && section === "look" ? "under Look" : state;
  const clauses = [...new Set(bases.map(describe))].map((standing) => {
    const names = bases.filter((base) => describe(base) === standing).map(({ name }) => name);
    return `${names.join(", ")}, which ${names.length > 1 ? "are" : "is"} ${standing}`;
  });
  return clauses.join(", and on ");
}

/** A race has one limit. A model on a flat rate has none, but then costs nothing either. */
export function sumCostLimits(tickets: Ticket[]): number {
  const going = tickets.filter(isRunningOrDue);
  const limits = new Map(
    going.map(({ race, id, request }) => [race ?? id, request.limits.cost ?? DEFAULT_LIMITS.cost]),
  );
  return sum([...limits.values()].map((limit = 0) => limit));
}

const RECENT_CARDS = 5;

export function buildTicketStatus(ticket: Ticket): { card: Card; json: StatusJson } {
  const state = readRunState(ticket);
  const view = describeTicket(ticket);
  const doing = isRunning(ticket) ? readActivity(ticket) : undefined;
  const brief: Card = { tone: "info", title: `Goal ${view.state}: ${view.title}` };
  const isPastItsProof = isClosed(ticket) && (view.state !== "stopped" || view.archive !== undefined);
  const card = state && !isPastItsProof ? statusCard(state, doing, undefined, view.archive) : brief;
  const recent = doing ? readCards(ticket).slice(-RECENT_CARDS) : [];
  const body = joined([
    card.body,
    ...recent.map(({ title }) => `▸ ${oneLine(title, 200)}`),
    describeWait(ticket),
    ticket.trouble && joined([ticket.trouble, view.next], " Next: "),
    ticket.remark,
    view.worktree && `Worktree: ${view.worktree}\nIts pi's sessions and log: ${ticketDir(ticket)}`,
  ]);
  const json = { ...statusJson(state, doing !== undefined), runs: [view] };
  return { card: { ...card, body }, json: { ...json, archive: view.archive } };
}
