// Puts a stop before each judge in turn, unless one has already sent the same thing back.

import { COMMITS, hasMoved } from "../../evidence/commits.ts";
import { sortByImportance } from "../../evidence/pack/importance.ts";
import { showPath } from "../../evidence/pack/text.ts";
import { createView } from "../../evidence/view.ts";
import { findObjective } from "../../goal/goal.ts";
import type { Judge } from "../../judge/judge.ts";
import { showsFault } from "../../judge/probe.ts";
import { wordQuestion, wordVerdictTask } from "../../judge/question.ts";
import { type Grounds, listComplaints } from "../../judge/soundness.ts";
import type { Ruling } from "../../ledger/events.ts";
import { judgedFrom } from "../../ledger/milestones.ts";
import { approves } from "../../ledger/obligations.ts";
import { currentAttempt, isKept, listJudged, listNamedFiles, UNCHANGED } from "../../ledger/state.ts";
import { type CheckResult, passed } from "../../process/check.ts";
import { isImage } from "../../project/file-kinds.ts";
import { verdictCard } from "../../report/verdict.ts";
import type { LooseImage, Unseen } from "../../sites/site.ts";
import { pathsOf } from "../../snapshots/snapshots.ts";
import { formatList, sha256, texts } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { findStuckCheck } from "../decide.ts";
import { type Findings, type Found, identifyWork, type VerifyContext } from "../findings.ts";
import { withRedaction } from "../hidden.ts";
import { openHidden } from "../hidden-store.ts";
import { createProbeTool } from "../probes.ts";
import { askJudge } from "./ask.ts";
import type { Gallery } from "./gallery.ts";
import { gatherInput, wordResults } from "./input.ts";

export async function askJudges(context: VerifyContext, findings: Findings, judges: Judge[]): Promise<Found> {
  const { state, record, observer } = context;
  if (judges.length === 0) return {};
  const checks = [...(findings.checks ?? []), ...(findings.hidden ? [withoutPassingDetails(findings.hidden)] : [])];
  const steering = chooseSteering(context, findings);
  const { identity, stamp } = await identifyWork(context);
  const unseen = findings.unseen ?? (await context.site.inspect?.(findings.moves));
  // Timings in a check's output differ from run to run, and change nothing.
  const outputs = checks.map(({ id, status, output }) => [id, status, output.replace(/[\d.]+/g, "0")]).sort();
  const shown = [stamp, outputs, state.judges, steering?.id, ...(unseen?.signals ?? []), unseen?.commits];
  const key = sha256(JSON.stringify(shown)).slice(0, 20);
  const judgedAfter = state.additions.length;
  if (state.reusable?.key === key && findings.mode !== "once")
    return { rulings: [state.reusable.ruling], reused: true, judgedAfter };

  const claim = findStuckCheck(state, findings) || identity === UNCHANGED ? mask(findings.said).slice(-1500) : "";
  const images = findCheckImages(findings, unseen);
  const rulings: Ruling[] = [];
  for (const judge of judges) {
    let signals: string[] = [];
    const run = steering ? undefined : createProbeTool(context);
    const ruling = await askJudge(context, steering?.wrap?.(judge) ?? judge, {
      run,
      images,
      async question(maxChars, takesImages) {
        const input = await gatherInput(context, checks, maxChars, { ...findings, unseen });
        signals = input.signals;
        const task = steering?.task ?? wordVerdictTask(input.goal, signals, { canRun: run !== undefined, takesImages });
        const drawn =
          takesImages && images.length > 0 && prompt("images#from-checks", { paths: formatList(pathsOf(images)) });
        return wordQuestion({ ...input, facts: texts([...input.facts, drawn]), claim, task });
      },
      complaints: async (verdict, gallery) =>
        steering && verdict.state === "DONE"
          ? [prompt("judge-question#still-red", { id: steering.id })]
          : listComplaints(verdict, await collectGrounds(context, findings, checks, gallery, unseen)),
      onRuling: (said) => record({ type: "judged", attempt: currentAttempt(state), key, signals, ...said }),
    });
    observer.show(verdictCard(ruling));
    rulings.push(ruling);
    await context.site.release();
    if (!approves(state, ruling) || state.paths.moved.size) break;
  }
  return { rulings, judgedAfter };
}

/** Only of an image that was last written while the checks ran do we know which code drew it. */
function findCheckImages({ checkedDuring }: Findings, unseen?: Unseen): LooseImage[] {
  if (!checkedDuring || !unseen) return [];
  return unseen.images.filter(({ changedAt }) => changedAt >= checkedDuring.from && changedAt <= checkedDuring.to);
}

/** The judge is told no more of a hidden check that passes, since what it has seen it may quote. */
const withoutPassingDetails = (hidden: CheckResult): CheckResult =>
  passed(hidden) ? { ...hidden, run: "hidden", output: "" } : hidden;

/** While the check `id` is red, the judge may only steer or block. */
function chooseSteering(
  { state, agentDir }: VerifyContext,
  findings: Findings,
): { id: string; task: string; wrap?(judge: Judge): Judge } | undefined {
  const stuck = findStuckCheck(state, findings);
  const { hidden } = findings;
  if (stuck) {
    const stops = (state.redStreaks.get(stuck) ?? 0) + 1;
    return { id: stuck, task: prompt("judge-question#task-steer", { id: stuck, stops }) };
  }
  if (!hidden || passed(hidden)) return undefined;
  const wrap = (judge: Judge): Judge => withRedaction(judge, openHidden(agentDir, state.started.hidden ?? ""), hidden);
  return { id: hidden.id, task: prompt("judge-question#task-hidden", { id: hidden.id }), wrap };
}

async function collectGrounds(
  { snapshots, state }: Pick<VerifyContext, "snapshots" | "state">,
  { moves, isEmpty }: Findings,
  checks: CheckResult[],
  gallery: Gallery,
  unseen?: Unseen,
): Promise<Grounds> {
  const start = judgedFrom(state);
  const now = state.trees.now;
  const view = createView(snapshots, start, now);
  const results = wordResults(state, checks, unseen);
  const changed = pathsOf(sortByImportance(await snapshots.changes(start, now))).map(showPath);
  /** That an image is gone can be cited without a look at it. */
  async function isUnseenImage(path: string): Promise<boolean> {
    if (!isImage(path) || (await gallery.findShown(path)).length > 0) return false;
    const file = await view.find(path);
    return file === undefined || (await snapshots.read(now, file)) !== undefined;
  }
  const hasCommits = moves !== undefined && hasMoved(moves);
  return {
    criteria: listJudged(state).map(({ id }) => id),
    revocable: findObjective(state.goal) ? state.attempts.filter(isKept).map(({ id }) => id) : [],
    redProbes: [...state.probes.values()].flatMap(({ id, now }) => (results.has(id) && showsFault(now) ? id : [])),
    citable: [
      ...[...results.keys()].filter((id) => id !== COMMITS || hasCommits),
      ...changed.filter((path) => !isImage(path)),
    ],
    isUnseenImage,
    async source(path) {
      const result = results.get(path);
      // A probe can pass where nothing was done, so it does not stand in for a change.
      const isChanged = path === COMMITS ? hasCommits : !state.probes.has(path) || changed.length > 0;
      if (result !== undefined) return { changed: isChanged, texts: [mask(result)] };
      const [picture] = await gallery.findShown(path);
      if (picture)
        return { changed: isEmpty === true || (picture.origin !== "unchanged" && changed.length > 0), texts: [] };
      const named = listNamedFiles(state).find((file) => file.path === path);
      const shown = await view.shown(path);
      // Where nothing was done, a DONE says that the files already met the goal.
      if (shown) return { ...shown, changed: shown.changed || isEmpty === true };
      return named && { changed: false, texts: [mask(named.text)] };
    },
  };
}
