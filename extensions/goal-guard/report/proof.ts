// The proof that is appended to an archived goal.

import { IMAGES_FOLDER } from "../judge/images.ts";
import type { EventOf } from "../ledger/events.ts";
import { milestonesIn } from "../ledger/milestones.ts";
import { describeExpectations } from "../ledger/obligations.ts";
import type { ProbeState, RunState } from "../ledger/state.ts";
import { listExcused } from "../process/check.ts";
import { code, fenced } from "../text/escape.ts";
import { joined, oneLine, paragraphs, some, texts } from "../text/format.ts";
import { attemptCounts } from "./attempts.ts";
import { describeBasis } from "./basis.ts";
import { criteriaOf } from "./criteria.ts";
import { describeFence } from "./fence.ts";
import { describeImage, describeUnseen, lastRulings, listCitedImages, listSides } from "./images.ts";
import { concernsOf } from "./notices.ts";
import { fallbackLine, spendText } from "./phase.ts";
import { beforeAndAfter, probesOfNote } from "./probes.ts";

export { concernsOf };

export function proofOf(state: RunState, answer: string | undefined): string {
  const criteria = criteriaOf(state).flatMap((criterion) => [
    `- ${code(criterion.id)} (${criterion.type}): ${code(oneLine(criterion.text, 2000))}`,
    ...criterion.evidence.map((line) => `  - ${code(line)}`),
    `  - ${(describeBasis(criterion) || "only read").replace(/^run/, "**Run**").replace(/^only read/, "Only **read**")}`,
  ]);
  const counts = attemptCounts(state);
  const concerns = concernsOf(state);
  const probes = probesOfNote(state);
  const lines = [
    "---\n\n## Proof\n",
    ...criteria,
    state.proved.size > 0 && "\n### Milestones\n",
    ...milestoneLines(state),
    concerns.length > 0 && "\n### Concerns\n",
    ...concerns.map((concern) => `- ${code(concern)}`),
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
      !describeUnseen(state) &&
      "- Images: the judge takes none, so nobody looked at any.",
    `- Worker: ${code(state.worker)}`,
    `- Run: ${state.id}, verified on tree ${state.trees.now}`,
    counts && `- ${counts}`,
    `- Spent: ${spendText(state)}`,
    ...caveatsOf(state).map((caveat) => `- Note: ${code(caveat)}`),
    answer && `\n## Answer\n\n${answer.trim()}`,
  ];
  return `${joined(lines)}\n`;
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
  return milestonesIn(state).flatMap(({ number, title, criteria }) => {
    const { attempt, ruling } = state.proved.get(number) ?? {};
    if (!ruling) return [];
    const on = criteria.length ? `, on ${criteria.map(code).join(", ")}` : "";
    return `${number}. ${code(oneLine(title, 200))}: proved at attempt ${attempt}${on}. ${code(oneLine(ruling.verdict.rationale, 600))}`;
  });
}

function probeSection(probe: ProbeState): string {
  const files = Object.entries(probe.files).flatMap(([path, text]) => [`${code(oneLine(path, 300))}:`, fenced(text)]);
  const heading = `#### ${probe.id}: ${beforeAndAfter(probe)}${probe.listed ? ", after it had shown a fault" : ""}`;
  return `\n${paragraphs([heading, fenced(probe.command), ...files])}`;
}

/** What a careful reader should know before trusting the outcome. */
export function caveatsOf(state: RunState): string[] {
  const { judges, worker, paths, attempts } = state;
  const signals = attempts.findLast(({ rulings }) => rulings.length)?.rulings.at(-1)?.signals ?? [];
  const probes = [...state.probes.values()];
  return texts([
    judges[0] === worker && "The judge and the worker were the same model, so this is not an independent opinion.",
    ...changesToGoal(state),
    ...state.fallbacks.map(fallbackLine),
    ...describeFence(state),
    paths.user.size && `Changed during the run by someone other than the worker: ${some(paths.user)}`,
    ...testCaveats(state),
    describeUnseen(state),
    ...probes.map(({ id, withdrawn }) => withdrawn && `The probe ${id} was withdrawn: ${withdrawn}`),
    state.probeTrouble && `The probes that had shown a fault were not run again. ${state.probeTrouble}`,
    ...signals.map((signal) => `Put before the judge: ${oneLine(signal, 400)}`),
  ]);
}

/** How what was judged differs from what was first sealed. */
export function changesToGoal({ seals, additions, exceptions }: RunState): string[] {
  const describeGrant = ({ granted, version }: EventOf<"sealed">) =>
    granted && `The worker amended its draft (version ${version}): ${granted.plea} The judge: ${granted.ruling}`;
  const byUser = seals.slice(1).some(({ granted }) => !granted);
  return texts([
    ...additions.map(({ text }) => `The user added to the request: ${oneLine(text, 400)}`),
    byUser && `The user amended the goal; this is version ${seals.length}. The ledger has every version.`,
    ...seals.map(describeGrant),
    ...exceptions.filter(({ granted }) => granted).map((e) => `Exception granted for ${some(e.paths)}: ${e.ruling}`),
  ]);
}

/** What running the tests has shown, for the proof. */
export function testLines(state: RunState): string[] {
  const { attempts, checks } = state;
  const report = attempts.at(-1)?.tested;
  const excused = [...checks.values()].flatMap((result) =>
    listExcused(result).map((test) => `Excused in ${result.id}: ${test}`),
  );
  if (!report) return excused;
  const { original, counted, doubts, doubtCount, redOnOld } = report;
  const listed = doubts.map(({ kind, test }) => `${oneLine(test, 90)} (${kind})`);
  return texts([
    ...excused,
    original === "pass" && `The original tests pass on the new code${counted ? `: ${counted}, counted by id` : ""}.`,
    doubtCount && `${describeExpectations(state, doubtCount)}: ${some(listed, 5)}`,
    redOnOld?.length && `Red on the old code, and green now: ${some(redOnOld, 10)}`,
    redOnOld?.length === 0 && "The new tests pass on the old code too.",
  ]);
}

/** What could not be run, and so was left to the judge's reading. */
export function testCaveats({ attempts, guarded, verified }: RunState): string[] {
  const trouble = attempts.at(-1)?.tested?.trouble;
  const unguarded = guarded && !guarded.wasGreen && (guarded.trouble ?? "It fails in a checkout of the start too.");
  const skipped = verified?.obligations.filter(({ kind, state }) => kind === "self-contained" && state === "not-run");
  return texts([
    trouble && `The original tests were not run, so the changes to them were left to the judge's reading. ${trouble}`,
    ...(skipped ?? []).map(({ why }) => why),
    unguarded && `${guarded.result.run} was red, and was left to the judge's reading. ${unguarded}`,
  ]);
}
