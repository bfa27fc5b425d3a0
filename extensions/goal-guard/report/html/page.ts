// The report as one page: the outcome, what to know and to do, and then the proof, the numbers, the attempts and the spend.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Usage } from "../../judge/judge.ts";
import { probeSource } from "../../judge/probe.ts";
import { describeDamage, explainMissingFiles, type Ledger } from "../../ledger/ledger.ts";
import { type Attempt, isKept, outcomeOf, type RunState, readRequestText } from "../../ledger/state.ts";
import { ANSWER_PATH, shortenPath } from "../../paths.ts";
import type { Reader } from "../../snapshots/snapshots.ts";
import { duration, money, plural, tokenCount } from "../../text/format.ts";
import { attemptCounts, findSoundRuling } from "../attempts.ts";
import { describeBasis } from "../basis.ts";
import { listCriteria, MARKS } from "../criteria.ts";
import { type Difference, readDifference, unavailable } from "../difference.ts";
import { collectBesideCriteria, type Notice } from "../notices.ts";
import { allowanceText } from "../phase.ts";
import { beforeAndAfter, listNotableProbes } from "../probes.ts";
import { signalLines, testLines } from "../proof.ts";
import { chooseHeading, chooseTitle } from "../summary.ts";
import { attemptView, diffView, factList } from "./attempts.ts";
import { metricChart, paretoChart } from "./charts.ts";
import { renderDocument, section } from "./document.ts";
import { imagesView } from "./images.ts";
import { type Content, clipMasked, html, type Markup } from "./markup.ts";

const MOST = { charts: 6, listed: 500, inFull: 60, notices: 50 };
const CHARS = { long: 20_000, short: 2000 };
const ROOM = { attempt: { files: 20, chars: 10_000 }, change: { files: 200, chars: 200_000 } };

/** Returns the file's path from `cwd`. */
export async function writeReport(cwd: string, ledger: Ledger, reader: Reader | undefined): Promise<string> {
  const file = join(ledger.dir, "report.html");
  await writeFile(file, await renderPage(ledger, reader));
  return shortenPath(cwd, file);
}

async function renderPage(ledger: Ledger, reader: Reader | undefined): Promise<string> {
  const { state } = ledger;
  const { start, now } = state.trees;
  const answer = (await reader?.read(now, ANSWER_PATH).catch(() => undefined))?.bytes?.toString();
  const charts = (state.goal?.metrics ?? []).slice(0, MOST.charts).flatMap((one) => metricChart(state, one) ?? []);
  const { toKnow, toDo } = collectBesideCriteria(state);
  const sections = [
    section("What to know", noticesView(toKnow)),
    section("Left to do", noticesView(toDo)),
    section("Proof", proofView(state)),
    section("The judge's probes", probesView(state)),
    section("What the judge looked at", imagesView(ledger)),
    section("Answer", answer && html`<p class="panel text">${clipMasked(answer.trim(), CHARS.long)}</p>`),
    section("Metrics", charts.length > 0 && charts),
    section("Pareto front", paretoChart(state)),
    section("Attempts", state.attempts.length > 0 && (await attemptsView(state, reader))),
    section("The whole change", diffView(await readDifference(reader, start, now, ROOM.change))),
    section("Spend", spendView(state)),
  ];
  const footer = html`<footer>Run ${state.id} · written by pi-goal-guard from the run's ledger</footer>`;
  return renderDocument(chooseTitle(state), [headerView(ledger), html`<main>${sections}</main>`, footer]);
}

function headerView(ledger: Ledger): Markup {
  const { state } = ledger;
  const { used, halt, started } = state;
  const outcome = outcomeOf(state);
  const [tone, heading] = chooseHeading(state);
  const began = `${started.at.slice(0, 16).replace("T", " ")} UTC`;
  const words = readRequestText(state).trim();
  const [first, ...rest] = words.split("\n");
  const request = first === chooseTitle(state) ? rest.join("\n").trim() : words;
  const notes = [outcome !== "done" && halt?.reason, describeDamage(ledger)];
  return html`<header>
    <p class="lead"><strong class="pill ${tone}">${heading}</strong>
      <span>${[began, plural(used.iterations, "iteration"), duration(used.time), money(used.cost)].join(" · ")}</span></p>
    <h1>${chooseTitle(state)}</h1>
    ${request && html`<blockquote class="text">${clipMasked(request, CHARS.long)}</blockquote>`}
    ${notes.map((note) => note && html`<p class="note text">${clipMasked(note, CHARS.long)}</p>`)}
  </header>`;
}

function noticesView(notices: Notice[]): Content {
  const items = notices.slice(0, MOST.notices).map(({ kind, text, isInformation }) => {
    const [tone, mark] = isInformation ? ["info", "i"] : ["warning", kind === "to-do" ? "→" : "!"];
    return html`<li><span class="mark ${tone}" aria-hidden="true">${mark}</span><p>${text}</p></li>`;
  });
  return items.length > 0 && html`<ul class="panel criteria">${items}</ul>`;
}

function probesView(state: RunState): Content {
  const probes = listNotableProbes(state).map((probe): [string, Content] => [
    probe.id,
    html`${beforeAndAfter(probe)}<pre>${clipMasked(probeSource(probe), CHARS.long)}</pre>`,
  ]);
  return probes.length > 0 && factList(probes);
}

function proofView(state: RunState): Content {
  const criteria = listCriteria(state).map((criterion) => {
    const { id, type, text, status, evidence, basis } = criterion;
    const what = clipMasked(text, CHARS.short).replace(/\n{2,}/g, "\n");
    return html`<li>
      <span class="mark ${status}" role="img" aria-label="${status}">${MARKS[status]}</span>
      <div>
        <p class="text"><strong>${id}</strong> <small class="kind">${type}</small> ${type === "judge" ? what : html`<code>${what}</code>`}</p>
        ${evidence.slice(0, 10).map((line) => html`<p class="quiet">${line}</p>`)}
        ${basis && html`<p><small>${describeBasis(criterion)}</small></p>`}
      </div>
    </li>`;
  });
  if (criteria.length === 0) return html`<p class="quiet">The ledger holds no sealed goal.</p>`;
  const ruling = state.attempts.map(findSoundRuling).findLast(Boolean);
  const verdict = ruling && `${ruling.verdict.state} from ${ruling.judge}. ${ruling.verdict.rationale}`;
  return html`<ul class="panel criteria">${criteria}</ul>
    ${factList([
      ["Last verdict", verdict && clipMasked(verdict, CHARS.short)],
      [
        "Tests and warnings",
        [...testLines(state), ...signalLines(state)].slice(0, MOST.notices).map((line) => html`<div>${line}</div>`),
      ],
      ["Restored since", state.saves.length > 0 && "Files were restored afterwards, so the folder may differ."],
    ])}`;
}

/** Where not all fit, the pinned come first, then the kept, then the latest. */
async function attemptsView(state: RunState, reader: Reader | undefined): Promise<Markup> {
  const rank = (attempt: Attempt): number => (attempt.pinned ? 2 : Number(isKept(attempt)));
  const ranked = state.attempts.toReversed().sort((a, b) => rank(b) - rank(a));
  const listed = ranked.slice(0, MOST.listed).sort((a, b) => a.id - b.id);
  const diffs = new Map<Attempt, Difference>();
  for (const attempt of ranked.slice(0, MOST.inFull)) {
    const gone = await explainMissingFiles(reader, attempt);
    const { incumbent, now } = attempt.trees;
    diffs.set(attempt, gone ? unavailable(gone) : await readDifference(reader, incumbent, now, ROOM.attempt));
  }

  const all = state.attempts.length;
  const notes = [
    attemptCounts(state)?.replace(/^Attempts: /, ""),
    listed.length < all && `${listed.length} of ${all} are listed, and /goal history --tsv has all`,
    diffs.size < listed.length && `${diffs.size} are told in full, and /goal compare shows any other`,
  ].filter(Boolean);
  return html`${notes.length > 0 && html`<p class="quiet">${notes.join(". ")}.</p>`}
    <div class="panel">${listed.map((attempt) => attemptView(state, attempt, diffs.get(attempt)))}</div>`;
}

function spendView(state: RunState): Markup {
  const { worker, judges, spend, used } = state;
  const row = (who: string, model: string, { tokens, cost }: Usage): Markup =>
    html`<tr><th>${who}</th><td>${clipMasked(model, 300)}</td><td>${tokenCount(tokens)}</td><td>${money(cost)}</td></tr>`;
  return html`<div class="panel"><table>
      <tr><td></td><th>Model</th><th>Tokens</th><th>Cost</th></tr>
      ${row("Worker", worker, spend.worker)}${row("Judge", judges.join(", "), spend.judge)}${row("Total", "", used)}
    </table></div>
    <p class="quiet">Of the allowance: ${allowanceText(state)}</p>`;
}
