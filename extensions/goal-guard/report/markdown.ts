// A run as the body of a pull request. All that a user or a model wrote is set as code: it can mention nobody, close no
// issue and load no image.

import { outcomeOf, type RunState, summarizeRequest, treeBeforeWork } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";
import { type Reader, readText } from "../snapshots/snapshots.ts";
import { code, fenced } from "../text/escape.ts";
import { bullets, clip, oneLine, paragraphs, texts } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { attemptCounts } from "./attempts.ts";
import { describeBasis } from "./basis.ts";
import { type CriterionView, listCriteria, listMilestoneViews, MARKS, MILESTONE_MARKS } from "./criteria.ts";
import { type Difference, readDifference } from "./difference.ts";
import { describeImage, listCitedImages } from "./images.ts";
import { collectBesideCriteria, type Notice } from "./notices.ts";
import { spendText } from "./phase.ts";
import { listNotableProbes } from "./probes.ts";
import { probeSection, signalLines, testLines } from "./proof.ts";
import { chooseHeading, chooseTitle } from "./summary.ts";

/** Characters. Together they stay under GitHub's 65,536. */
const MOST = { text: 4000, list: 4000, criteria: 15_000, probes: 8000 };

export async function describeRun(state: RunState, reader: Reader | undefined): Promise<string> {
  const { now } = state.trees;
  const { files, ...change } = await readDifference(reader, treeBeforeWork(state), now);
  const hasAnswer = files.some(({ path }) => path === ANSWER_PATH);
  const answer = reader && hasAnswer ? await readText(reader, now, ANSWER_PATH) : undefined;
  return pullRequestBody(state, { ...change, files: files.filter(({ path }) => path !== ANSWER_PATH) }, answer);
}

function pullRequestBody(state: RunState, change: Difference, answer: string | undefined): string {
  const outcome = outcomeOf(state);
  const milestones = listMilestoneViews(state).map(
    ({ status, title }) => `${MILESTONE_MARKS[status]} ${inline(title)}`,
  );
  const files = change.files.map(({ path, added, removed }) => `${inline(path)} +${added} −${removed}`);
  if (change.unavailable) files.push(inline(change.unavailable));
  const { toKnow, toDo } = collectBesideCriteria(state);
  const run = [
    `Worker: ${inline(state.worker)}. Judge: ${state.judges.map(inline).join(" and ") || "none"}`,
    attemptCounts(state),
    `Spent: ${spendText(state)}`,
    `Run: ${inline(state.id)}`,
  ];
  return paragraphs([
    `## ${chooseHeading(state)[1]}: ${inline(chooseTitle(state))}`,
    outcome !== "done" && state.halt?.reason && fenced(clip(mask(state.halt.reason), MOST.text)),
    list("What to know", toKnow.map(inlineNotice)),
    list("Left to do", toDo.map(inlineNotice)),
    block("Request", paragraphs(summarizeRequest(state))),
    list("Milestones", milestones),
    list("Criteria", listCriteria(state).map(criterionItem), { room: MOST.criteria }),
    list("Tests and warnings", [...testLines(state), ...signalLines(state)].map(inline)),
    showProbes(state),
    list("Images that the judge looked at, in the run's report", listCitedImages(state).map(describeImage).map(inline)),
    block("Answer", answer),
    list("Changed files", files, { more: change.unlisted }),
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

const inlineNotice = ({ text }: Notice): string => code(mask(text));

/** A probe is shown whole or not at all, since half of one cannot be run. */
function showProbes(state: RunState): string {
  let room = MOST.probes;
  const sections = listNotableProbes(state).map((probe) => {
    const section = mask(probeSection(probe)).trim();
    if (section.length > room)
      return `The probe ${inline(probe.id)} is too long for this page. The run's proof has it.`;
    room -= section.length;
    return section;
  });
  return sections.length > 0 ? paragraphs(["### The judge's probes", ...sections]) : "";
}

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
