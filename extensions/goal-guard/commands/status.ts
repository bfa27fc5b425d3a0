import { z } from "zod";
import { hasGoalFile } from "../folder/home/goal-file.ts";
import { findFolderOwner } from "../folder/home/lock.ts";
import { findLedger, findRun, latestLedger, latestRun } from "../ledger/ledger.ts";
import type { RunState } from "../ledger/state.ts";
import { buildMorningCard } from "../queue/morning.ts";
import { buildTicketStatus, describeTickets, listCurrentTickets, TicketJson } from "../queue/view.ts";
import { phaseText } from "../report/phase.ts";
import { StatusJson, statusCard, statusJson } from "../report/status.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { type Card, cardText } from "../text/card.ts";
import { joined } from "../text/format.ts";
import { command, jsonOrCard, RUN } from "./command.ts";
import { listCard } from "./records.ts";

export const status = command({
  name: "status",
  aliases: ["show"],
  description: "State, criteria, spend and the last verdict",
  flags: { run: RUN },
  json: { status: StatusJson.extend({ runs: z.array(TicketJson).optional() }) },
  onTicket: async (ticket) => buildTicketStatus(ticket),

  async run({ run }, { session, host: { cwd } }) {
    const isLatest = run === undefined || findRun(cwd, run) === latestRun(cwd);
    const live = isLatest ? session.active?.context : undefined;
    const state = live?.state ?? (run ? findLedger(cwd, run) : latestLedger(cwd))?.state;
    const owner = isLatest ? findFolderOwner(cwd) : undefined;
    const doing = live ? phaseText(live.observer.phase()) : owner && `in another pi, process ${owner.pid}`;
    const json = statusJson(state, doing !== undefined, live?.clock.now());
    const own = (state: RunState): Card => statusCard(state, doing, live?.clock.now());
    const tickets = run ? [] : listCurrentTickets(cwd);
    const last = tickets.findLast(({ stage }) => stage !== "lost");
    if (last) {
      const runs = describeTickets(tickets);
      // A goal in this folder that is over, and older than the tickets, is no news.
      const isListed = runs.some((each) => each.run === state?.id);
      const isNews = state && (doing || (!isListed && (findUnfinishedRun(cwd) || state.id > last.id)));
      return {
        get card() {
          const night = buildMorningCard(runs);
          const mine = isNews && own(state);
          return mine ? { ...mine, body: joined([mine.body, cardText(night, true)]) } : night;
        },
        get json() {
          return { ...(isNews || !last.worktree ? json : buildTicketStatus(last).json), runs };
        },
      };
    }
    if (state) return jsonOrCard(json, () => own(state));
    const card = listCard("No goal is running.", [
      'Start one:  /goal "make the tests pass"',
      hasGoalFile(cwd) && "Or run .wiggum/goal.md, after reading its commands:  /goal start",
      "/goal help lists the rest.",
    ]);
    return { json, card };
  },
});
