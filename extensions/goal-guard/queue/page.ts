// The night as one page, in the sections of the morning's screen. Each goal leads to its own report.

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { orNothing } from "../errors.ts";
import { openLedger } from "../ledger/ledger.ts";
import { treeBeforeWork } from "../ledger/state.ts";
import { runsDir, shortenPath } from "../paths.ts";
import { type Difference, readDifference } from "../report/difference.ts";
import { diffView } from "../report/html/attempts.ts";
import { renderDocument, section } from "../report/html/document.ts";
import { type Content, html, type Markup } from "../report/html/markup.ts";
import { writeReport } from "../report/html/page.ts";
import { findStore, openReader } from "../snapshots/reader.ts";
import { excerptChange } from "./excerpt.ts";
import * as morning from "./morning.ts";
import { type Ticket, workFolder } from "./ticket.ts";
import { describeTickets, type Section, type TicketJson } from "./view.ts";

interface Records {
  report: string;
  /** The lines that the goal's reasons are about. */
  toRead?: Difference;
}

const TONES: Record<Section, string> = { answer: "bad", look: "warning", merge: "good" };

/** Writes every goal's report too. Returns the page's path from `home`. */
export async function writeNightPage(home: string, tickets: Ticket[]): Promise<string> {
  const views = describeTickets(tickets);
  const records = new Map<string, Records | undefined>();
  for (const [at, ticket] of tickets.entries()) records.set(ticket.id, await writeRecords(ticket, views[at]));

  const others = views.filter((view) => !morning.isWaiting(view));
  const landing = morning.offerLanding(views);
  const list = (items: Content): Markup => html`<ul class="panel criteria">${items}</ul>`;
  const sections = morning.sortIntoSections(views).map(([name, members]) => {
    const goals = members.map((view) => renderGoal(view, name, records.get(view.run)));
    return section(morning.SECTIONS[name].heading, list(goals));
  });
  const rest = others.map(
    (view) =>
      html`<li><span class="mark quiet" aria-hidden="true">·</span><p>${linkTo(records.get(view.run), morning.formatStanding(view))}</p></li>`,
  );
  const page = await renderDocument(
    morning.tallyGoals(views),
    html`<header>
      <p class="lead"><span>As of ${new Date().toISOString().slice(0, 16).replace("T", " ")} UTC</span></p>
      <h1>${morning.formatHeadline(views)}</h1>
      ${landing && html`<p>Next: ${landing}</p>`}
    </header>
    <main>${sections}${section("Nothing for you to do", rest.length > 0 && list(rest))}</main>
    <footer>Written by pi-goal-guard from the runs' ledgers. /goal report writes it afresh.</footer>`,
  );
  const file = join(runsDir(home), morning.PAGE_NAME);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, page);
  return shortenPath(home, file);
}

/** Nothing for a goal that has not begun, or whose ledger cannot be read. */
async function writeRecords(ticket: Ticket, view: TicketJson | undefined): Promise<Records | undefined> {
  const cwd = workFolder(ticket);
  const ledger = orNothing(() => openLedger(cwd, ticket.id));
  if (!ledger) return undefined;
  const store = await findStore(cwd);
  const reader = store && (await openReader(store));
  await writeReport(cwd, ledger, reader);
  const report = pathToFileURL(join(ledger.dir, "report.html")).href;
  if (!view?.read?.length) return { report };
  const { now } = ledger.state.trees;
  const toRead = excerptChange(await readDifference(reader, treeBeforeWork(ledger.state), now), view.read);
  return { report, toRead: toRead.files.length ? toRead : undefined };
}

const linkTo = (records: Records | undefined, text: string): Content =>
  records ? html`<a href="${records.report}">${text}</a>` : text;

function renderGoal(view: TicketJson, name: Section, records: Records | undefined): Markup {
  const { reasons, facts } = morning.explainGoal(view);
  const commands = name === "merge" ? [view.next] : morning.listCommands(view);
  return html`<li class="goal">
    <span class="mark ${TONES[name]}" aria-hidden="true">${morning.SECTIONS[name].mark}</span>
    <div>
      <h3>${linkTo(records, view.title)} <small class="name">${view.name}</small></h3>
      ${reasons.map((reason) => html`<p class="text">${reason.trim()}</p>`)}
      ${records?.toRead && diffView(records.toRead)}
      ${facts.map((fact) => html`<p class="quiet">${fact}</p>`)}
      <p class="commands">${commands.map((command) => html`<code class="command">${command}</code>`)}</p>
    </div>
  </li>`;
}
