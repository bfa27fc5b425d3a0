// Each attempt, folded: what the worker was told, what it did, and what came of it.

import { findObjective } from "../../goal/goal.ts";
import { samplesOf, unitOf } from "../../ledger/queries.ts";
import { type Attempt, lookUpAttempt, type RunState } from "../../ledger/state.ts";
import { valuesOf } from "../../metric/stats/samples.ts";
import { describeStatus, passed } from "../../process/check.ts";
import { duration, formatAmount, formatList, joined, money, oneLine, plural, tokenCount } from "../../text/format.ts";
import { checksText, describeResult, findSoundRuling, listMarks, metricText, replayJson } from "../attempts.ts";
import { type Difference, fileSummary } from "../difference.ts";
import { formatSpread } from "../metrics.ts";
import { type Content, clipMasked, html, type Markup } from "./markup.ts";

const CHARS = { prose: 1500, outputs: 3000 };
const MAX_ROWS = 20;
const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Only an attempt that is given its `diff` is told in full. */
export function attemptView(state: RunState, attempt: Attempt, diff: Difference | undefined): Markup {
  const { id, hypothesis, decided, revoked, paths, spend, rescored } = attempt;
  const result = describeResult(attempt);
  const objective = findObjective(attempt.goal);
  const ruling = findSoundRuling(attempt);
  const prose = (text: string | undefined): string | undefined => text && clipMasked(text, diff ? CHARS.prose : 200);
  const directive = prose(lookUpAttempt(state, id - 1)?.directive);
  const facts: [string, Content][] = [
    ["Directive", directive && html`<div class="directive" tabindex="0">${directive}</div>`],
    ["Decision", objective && prose(decided?.reason)],
    ["Revoked", prose(revoked)],
    ["Judge", ruling && `${ruling.verdict.state}. ${prose(ruling.verdict.rationale)}`],
    ["Metrics", diff && metricRows(attempt)],
    ["Checks", diff ? checkRows(attempt) : checksText(attempt)],
    ["Replayed", diff && replayRows(attempt)],
    ["Rescored", rescored && `${rescored.decision}: ${prose(rescored.reason)}`],
    ["Changed", (!diff || diff.unavailable) && clipMasked(formatList(paths, 5), 300)],
    ["Spent", `${tokenCount(spend.tokens)} tokens, ${money(spend.cost)}`],
  ];
  return html`<details class="attempt" id="attempt-${id}">
    <summary>
      <span class="number">#${id}</span>
      <span class="pill ${result.toLowerCase().replace(" ", "-")}">${result}</span>
      <span class="idea">${oneLine(hypothesis, 200)} ${listMarks(attempt).map((mark) => html`<small>${mark}</small>`)}</span>
      <span class="figure">${(objective && metricText(attempt, objective.id)) || checksText(attempt)}</span>
    </summary>
    ${factList(facts)}${diff && diffView(diff)}
  </details>`;
}

/** A fact with nothing to say is left out. */
export function factList(facts: [string, Content][]): Markup {
  const told = facts.filter(([, fact]) => fact && !(Array.isArray(fact) && fact.length === 0));
  return html`<dl>${told.map(([name, fact]) => html`<dt>${name}</dt><dd>${fact}</dd>`)}</dl>`;
}

export function diffView({ files, unlisted, unavailable }: Difference): Content {
  if (unavailable) return html`<p class="quiet">${clipMasked(unavailable, 300)}</p>`;
  if (files.length === 0) return html`<p class="quiet">No file changed.</p>`;
  const views = files.map((file) => {
    const lines = file.patch.split("\n").map((line) => {
      const kind = LINE_KINDS[line.charAt(0)];
      return kind ? html`<span class="${kind}">${line}</span>` : [line, "\n"];
    });
    return html`<div class="file">
      <p><code>${oneLine(file.path, 300)}</code><small>${clipMasked(fileSummary(file), 300)}</small></p>
      ${file.patch && html`<pre tabindex="0"><code>${lines}</code></pre>`}
    </div>`;
  });
  return [views, unlisted > 0 && html`<p class="quiet">And ${plural(unlisted, "more file")}.</p>`];
}

function metricRows(attempt: Attempt): Markup[] {
  return Object.entries(samplesOf(attempt))
    .slice(0, MAX_ROWS)
    .map(([id, values]) => {
      const runs = formatList(values.map((value) => formatAmount(value)));
      const paired = valuesOf(attempt.measured?.measurement.incumbent, id);
      const against =
        paired.length > 0 && `, against ${formatSpread(paired, unitOf(attempt, id))} for the last kept tree`;
      return html`<div><code>${id}</code> ${metricText(attempt, id)}${against} <small>runs: ${runs}</small></div>`;
    });
}

function checkRows({ checks }: Attempt): Markup[] {
  const shown = checks.toSorted((a, b) => Number(passed(a)) - Number(passed(b))).slice(0, MAX_ROWS);
  return shown.map((result) => {
    const output = !passed(result) && result.output && clipMasked(result.output, CHARS.outputs / shown.length);
    const text = `${describeStatus(result)} in ${duration(result.ms)}`;
    const status = html`<span class="${passed(result) ? "met" : "unmet"}">${text}</span>`;
    return html`<div><code>${result.id}</code> ${status}${output && html`<pre>${output}</pre>`}</div>`;
  });
}

function replayRows(attempt: Attempt): Markup[] {
  return (attempt.replays ?? []).slice(-3).map((event) => {
    const { evaluator, metrics, reproduced, environmentChanged, trouble } = replayJson(attempt, event);
    const parts = [
      `${evaluator} evaluator`,
      ...Object.entries(metrics).map(([id, { samples, unit }]) => `${id} ${formatSpread(samples, unit)}`),
      trouble,
      reproduced !== null && (reproduced ? "reproduced" : "differs"),
      environmentChanged && "in another environment",
    ];
    return html`<div>${clipMasked(joined(parts, ", "), CHARS.prose)}</div>`;
  });
}
