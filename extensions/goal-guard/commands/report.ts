import { z } from "zod";
import { Switch } from "../goal/values.ts";
import { latestRun } from "../ledger/ledger.ts";
import { isWaiting } from "../queue/morning.ts";
import { hasBegun, type Ticket } from "../queue/ticket.ts";
import { describeTickets, listCurrentTickets } from "../queue/view.ts";
import { AttemptsJson } from "../report/attempts.ts";
import { describeRun } from "../report/markdown.ts";
import { command, RUN } from "./command.ts";
import { findRecords, listCard, openStoreReader, replyWithAttempts } from "./records.ts";

export const report = command({
  name: "report",
  readsRecords: true,
  description: "Write the HTML report of a run, or of the night",
  flags: { run: RUN, markdown: { description: "Print the body of a pull request instead", schema: Switch.optional() } },
  misuse: (given) => (given.has("markdown") && given.has("json") ? "Give --markdown or --json, not both." : undefined),
  json: { report: AttemptsJson.extend({ report: z.string() }) },

  async run({ run, markdown }, { host }) {
    const { cwd, ledger } = findRecords(host.cwd, run);
    const { id, attempts, started } = ledger.state;
    const reader = await openStoreReader(cwd);
    if (markdown) return { raw: await describeRun(ledger.state, reader) };
    const night = run ? [] : findNight(host.cwd);
    const file = night.length
      ? await (await import("../queue/page.ts")).writeNightPage(host.cwd, night)
      : await (await import("../report/html/page.ts")).writeReport(cwd, ledger, reader);
    const isLeftOut = night.length > 0 && !started.isolated && !night.some((ticket) => ticket.id === id);
    const hint = isLeftOut && `/goal report --run ${id} is for the last run in this folder.`;
    const card = listCard(`Report: ${file}`, [hint], "good");
    return replyWithAttempts(cwd, ledger, attempts, card, { report: file });
  },
});

/** The goals that the report is of: if one waits for the user, or if the newest run is an isolated one. */
function findNight(home: string): Ticket[] {
  const tickets = listCurrentTickets(home);
  const isNewer = (ticket: Ticket): boolean =>
    !!ticket.worktree && hasBegun(ticket) && ticket.id > (latestRun(home) ?? "");
  return tickets.some(isNewer) || describeTickets(tickets).some(isWaiting) ? tickets : [];
}
