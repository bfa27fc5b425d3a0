// A run as the body of a pull request. All that a user or a model wrote is set as code: it can mention nobody, close no
// issue and load no image.

import { additionsIn, outcomeOf, type RunState, requestIn } from "../ledger/state.ts";
import { code, fenced } from "../text/escape.ts";
import { bullets, clip, oneLine, paragraphs, texts } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { attemptCounts } from "./attempts.ts";
import { describeBasis } from "./basis.ts";
import { findCheckHeading } from "./check.ts";
import { type CriterionView, criteriaOf, MARKS, MILESTONE_MARKS, milestonesOf } from "./criteria.ts";
import type { Difference } from "./difference.ts";
import { describeImage, listCitedImages } from "./images.ts";
import { spendText } from "./phase.ts";
import { caveatsOf, concernsOf, testLines } from "./proof.ts";
import { HEADINGS, titleOf } from "./summary.ts";

/** Characters. Together they stay under GitHub's 65,536. */
const MOST = { text: 4000, list: 6000, criteria: 20_000 };

export function pullRequestBody(state: RunState, change: Difference, answer: string | undefined): string {
  const outcome = outcomeOf(state);
  const milestones = milestonesOf(state).map(({ status, title }) => `${MILESTONE_MARKS[status]} ${inline(title)}`);
  const files = change.files.map(({ path, added, removed }) => `${inline(path)} +${added} −${removed}`);
  if (change.unavailable) files.push(inline(change.unavailable));
  const run = [
    `Worker: ${inline(state.worker)}. Judge: ${state.judges.map(inline).join(" and ") || "none"}`,
    attemptCounts(state),
    `Spent: ${spendText(state)}`,
    `Run: ${inline(state.id)}`,
  ];
  return paragraphs([
    `## ${findCheckHeading(state) ?? (outcome ? HEADINGS[outcome][1] : "Goal not finished")}: ${inline(titleOf(state))}`,
    outcome !== "done" && state.halt?.reason && fenced(clip(mask(state.halt.reason), MOST.text)),
    block("Request", paragraphs([requestIn(state), ...additionsIn(state)])),
    list("Concerns", concernsOf(state).map(inline)),
    list("Milestones", milestones),
    list("Criteria", criteriaOf(state).map(criterionItem), { room: MOST.criteria }),
    list("Images that the judge looked at, in the run's report", listCitedImages(state).map(describeImage).map(inline)),
    block("Answer", answer),
    list("Changed files", files, { more: change.unlisted }),
    list("Worth knowing", [...testLines(state), ...caveatsOf(state)].map(inline)),
    list("The run", texts(run)),
  ]);
}

function criterionItem(criterion: CriterionView): string {
  const { id, text, status, evidence, basis } = criterion;
  const how = basis ? ` (${describeBasis(criterion)})` : "";
  const lines = evidence.slice(0, 3).map((line) => `\n  - ${inline(line)}`);
  return `${MARKS[status]} ${inline(id)}${how}: ${inline(text)}${lines.join("")}`;
}

const inline = (text: string): string => code(oneLine(mask(text), 400));

function block(heading: string, text = ""): string {
  return text.trim() && `### ${heading}\n\n${fenced(clip(mask(text).trim(), MOST.text))}`;
}

/** Items are left out whole, since one that is cut could leave its code span open. */
function list(heading: string, items: string[], { room = MOST.list, more = 0 } = {}): string {
  let used = 0;
  const shown = items.filter(({ length }) => {
    used += length + "- \n".length;
    return used <= room;
  });
  const rest = more + items.length - shown.length;
  return items.length ? `### ${heading}\n\n${bullets(texts([...shown, rest > 0 && `… and ${rest} more`]))}` : "";
}
