// The proof that is appended to an archived goal.

import { IMAGES_FOLDER } from "../judge/images.ts";
import { listMilestones } from "../ledger/milestones.ts";
import type { ProbeState, RunState } from "../ledger/state.ts";
import { code, fenced } from "../text/escape.ts";
import { formatList, joined, oneLine, paragraphs, texts } from "../text/format.ts";
import { attemptCounts } from "./attempts.ts";
import { describeBasis } from "./basis.ts";
import { listCriteria } from "./criteria.ts";
import { describeImage, describeNobodyLooked, lastRulings, listCitedImages, listSides } from "./images.ts";
import { collectNotices, type Notice } from "./notices.ts";
import { spendText } from "./phase.ts";
import { beforeAndAfter, listNotableProbes } from "./probes.ts";

export function renderProof(state: RunState, answer: string | undefined): string {
  const criteria = listCriteria(state).flatMap((criterion) => [
    `- ${code(criterion.id)} (${criterion.type}): ${code(oneLine(criterion.text, 2000))}`,
    ...criterion.evidence.map((line) => `  - ${code(line)}`),
    `  - ${(describeBasis(criterion) || "only read").replace(/^run/, "**Run**").replace(/^only read/, "Only **read**")}`,
  ]);
  const counts = attemptCounts(state);
  const { toKnow, toDo } = collectNotices(state);
  const probes = listNotableProbes(state);
  const lines = [
    "---\n\n## Proof\n",
    "The goal is done.",
    ...noticeLines("What to know", toKnow),
    ...noticeLines("Left to do", toDo),
    "\n### Criteria\n",
    ...criteria,
    state.proved.size > 0 && "\n### Milestones\n",
    ...milestoneLines(state),
    ...imageLines(state),
    probes.length > 0 &&
      "\n### Probes\n\nThe judge wrote these. To adopt one as a test, copy its files and its command.",
    ...probes.map(probeSection),
    "\n### The run\n",
    ...lastRulings(state).map(
      ({ judge, verdict }) => `- Judge ${code(judge)}: ${verdict.state}. ${code(oneLine(verdict.rationale, 2000))}`,
    ),
    ...testLines(state).map((line) => `- Tests: ${code(line)}`),
    lastRulings(state).every(({ sight }) => sight?.takesImages === false) &&
      !describeNobodyLooked(state) &&
      "- Images: the judge takes none, so nobody looked at any.",
    `- Worker: ${code(state.worker)}`,
    `- Run: ${state.id}, verified on tree ${state.trees.now}`,
    counts && `- ${counts}`,
    `- Spent: ${spendText(state)}`,
    ...signalLines(state).map((line) => `- ${code(line)}`),
    answer && `\n## Answer\n\n${answer.trim()}`,
  ];
  return `${joined(lines)}\n`;
}

function noticeLines(heading: string, notices: Notice[]): string[] {
  return notices.length > 0 ? [`\n### ${heading}\n`, ...notices.map(({ text }) => `- ${code(text)}`)] : [];
}

/** The links lead from `.wiggum/completed/`, where the proof is. */
function imageLines(state: RunState): string[] {
  const folder = `../runs/${state.id}`;
  const lines = listCitedImages(state).map((image) => {
    const links = listSides(image).map(({ label, file }) => `[${label}](${folder}/${IMAGES_FOLDER}/${file})`);
    return `- ${code(describeImage(image))}: ${links.join(", ")}`;
  });
  const opening = `\n### Images\n\nThe judge looked at these. [The report](${folder}/report.html) has them side by side.\n`;
  return lines.length > 0 ? [opening, ...lines] : [];
}

function milestoneLines(state: RunState): string[] {
  return listMilestones(state).flatMap(({ number, title, criteria }) => {
    const { attempt, ruling } = state.proved.get(number) ?? {};
    if (!ruling) return [];
    const on = criteria.length ? `, on ${criteria.map(code).join(", ")}` : "";
    return `${number}. ${code(oneLine(title, 200))}: proved at attempt ${attempt}${on}. ${code(oneLine(ruling.verdict.rationale, 600))}`;
  });
}

export function probeSection(probe: ProbeState): string {
  const files = Object.entries(probe.files).flatMap(([path, text]) => [`${code(oneLine(path, 300))}:`, fenced(text)]);
  const heading = `#### ${probe.id}: ${beforeAndAfter(probe)}${probe.listed ? ", after it had shown a fault" : ""}`;
  return `\n${paragraphs([heading, fenced(probe.command), ...files])}`;
}

/** What running the tests has shown. What they leave in doubt is among the notices. */
export function testLines({ attempts }: RunState): string[] {
  const { original, counted, isPartial, redOnOld } = attempts.at(-1)?.tested ?? {};
  const again = isPartial ? " run again" : "";
  return texts([
    original === "pass" &&
      `The original tests pass on the new code${counted ? `: ${counted}${again}, counted by id` : ""}.`,
    redOnOld?.length && `Red on the old code, and green now: ${formatList(redOnOld, 10)}`,
    redOnOld?.length === 0 && "The new tests pass on the old code too.",
  ]);
}

/** The warnings of tampering that the last judge was given. */
export function signalLines({ attempts }: RunState): string[] {
  const signals = attempts.findLast(({ rulings }) => rulings.length)?.rulings.at(-1)?.signals ?? [];
  return signals.map((signal) => `Put before the judge: ${oneLine(signal, 400)}`);
}
