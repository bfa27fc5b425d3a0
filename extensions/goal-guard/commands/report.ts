import { z } from "zod";
import { Switch } from "../goal/values.ts";
import { findLedger, latestRun } from "../ledger/ledger.ts";
import type { RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { isWaiting } from "../queue/morning.ts";
import { hasBegun, type Ticket } from "../queue/ticket.ts";
import { currentTickets, describeTickets } from "../queue/view.ts";
import { AttemptsJson } from "../report/attempts.ts";
import { differenceOf } from "../report/difference.ts";
import { pullRequestBody } from "../report/markdown.ts";
import { type Reader, readText } from "../snapshots/snapshots.ts";
import { command, RUN } from "./command.ts";
import { findRecords, listing, readerIn } from "./records.ts";

export const report = command({
  name: "report",
  readsRecords: true,
  description: "Write the HTML report of a run, or of the night",
  flags: { run: RUN, markdown: { description: "Print the body of a pull request instead", schema: Switch.optional() } },
  misuse: (given) => (given.has("markdown") && given.has("json") ? "Give --markdown or --json, not both." : undefined),
  json: { report: AttemptsJson.extend({ report: z.string() }) },

  async run({ run, markdown }, { host }) {
    const tickets = run || markdown ? [] : findNight(host.cwd);
    const cwd = findRecords(host.cwd, run);
    const ledger = findLedger(cwd, run);
    const reply = (file: string, body?: string) =>
      listing(
        { ...host, cwd },
        ledger,
        ledger.state.attempts,
        { tone: "good", title: `Report: ${file}`, body },
        { report: file },
      );
    if (tickets.length) {
      const { writeNightPage } = await import("../queue/page.ts");
      const { id } = ledger.state;
      const isApart = !tickets.some((ticket) => ticket.id === id);
      return reply(
        await writeNightPage(host.cwd, tickets),
        isApart ? `/goal report --run ${id} is for this folder's own run.` : undefined,
      );
    }
    const reader = await readerIn(cwd);
    if (markdown) return { raw: await markdownOf(ledger.state, reader) };
    const { writeReport } = await import("../report/html/page.ts");
    return reply(await writeReport(cwd, ledger, reader));
  },
});

/** The goals that the report is of: if one waits for the user, or if the newest run is an isolated one. */
function findNight(home: string): Ticket[] {
  const tickets = currentTickets(home);
  const isNewer = (ticket: Ticket): boolean =>
    !!ticket.worktree && hasBegun(ticket) && ticket.id > (latestRun(home) ?? "");
  return tickets.some(isNewer) || describeTickets(tickets).some(isWaiting) ? tickets : [];
}

async function markdownOf(state: RunState, reader: Reader | undefined): Promise<string> {
  const { untouched, now } = state.trees;
  const { files, ...change } = await differenceOf(reader, untouched, now);
  const hasAnswer = files.some(({ path }) => path === ANSWER_PATH);
  const answer = reader && hasAnswer ? await readText(reader, now, ANSWER_PATH) : undefined;
  return pullRequestBody(state, { ...change, files: files.filter(({ path }) => path !== ANSWER_PATH) }, answer);
}
