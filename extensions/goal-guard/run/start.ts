// Starting a run. One run at a time has .wiggum/: an unfinished one that makes way is kept, and can be returned to.

import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { orNothing, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import type { Folder } from "../folder/folder.ts";
import { clearEscalation, hasGoalFile, holdsGoal, setAside, writeGoalFile } from "../folder/home/goal-file.ts";
import { includeProtected } from "../folder/ignored.ts";
import { readHead } from "../folder/repo/log.ts";
import { requireCommittable } from "../folder/repo/ready.ts";
import { extractWords, parseGoal } from "../goal/file/parse.ts";
import type { Background, EarlierGoal, Goal, Request, Said } from "../goal/goal.ts";
import { readNamedFiles } from "../goal/request/named-files.ts";
import type { HiddenFlags } from "../goal/request/request.ts";
import { stubText } from "../goal/seal.ts";
import { createLedger, type Ledger, latestLedger, makeLatest, maskEvent } from "../ledger/ledger.ts";
import { listAdditions, outcomeOf, type RunState, readRequestText } from "../ledger/state.ts";
import { ANSWER_PATH, goalFile, savedDir } from "../paths.ts";
import { findProjectCommands } from "../project/commands.ts";
import { listConcerns } from "../report/notices.ts";
import { chooseTitle } from "../report/summary.ts";
import { decideFencing, warnIfUnfenced } from "../sites/fence/grants.ts";
import { readText } from "../snapshots/snapshots.ts";
import { clip, joined, paragraphs, sha256, texts } from "../text/format.ts";
import { keepHidden } from "../verify/hidden-store.ts";
import { type Context, type Models, nameModels, openContext, type Ports } from "./context.ts";
import { wordBackground } from "./worker/directive.ts";
import { wordDraftRequest } from "./worker/draft-request.ts";
import { findFallbackModel } from "./worker/worker.ts";

export interface StartOptions {
  /** An answer that is lying there is judged, and not set aside. */
  keepAnswer?: boolean;
  hidden?: HiddenFlags;
  /** What was settled when the goal was handed over. Its hidden check is kept already. */
  handed?: {
    id: string;
    talk: Said[];
    hidden?: string;
    isolated?: string;
    earlierGoals: EarlierGoal[];
    /** The worker is to draft, and no answer of the user's is yet to come, so it can start before the run is open. */
    isReadyToDraft: boolean;
  };
}

/** `goal` is a file's; without one, the worker will draft. */
export function startRun(
  ports: Ports,
  models: Models,
  request: Request,
  goal?: Goal,
  { keepAnswer, hidden, handed }: StartOptions = {},
): Promise<Context> {
  const { cwd, agentDir, observer, settings } = ports;
  findFallbackModel(request, models.worker);
  return openContext(ports, async (folder) => {
    const { snapshots } = folder;
    if (request.commit) await requireCommittable(cwd, "--commit");
    const earlier = orNothing(() => latestLedger(cwd));
    const talk = handed?.talk ?? (goal ? [] : models.worker.talk());
    const background = collectBackground(cwd, goal ? extractWords(goal) : request.text, talk, earlier?.state);
    // A base or a hidden check may yet be refused, and then no token should have been spent.
    if (folder.tracker.isLarge && !goal && !request.base && !hidden && handed?.isReadyToDraft !== false) {
      const setting = handed && wordBackground({ background, earlierGoals: handed.earlierGoals });
      models.worker.confineTo?.(handed?.id);
      models.worker.startAhead?.(paragraphs([setting, await wordDraftRequest(ports, { request, background })]));
    }

    const answer = join(cwd, ANSWER_PATH);
    const [found, project, head, fencing] = await Promise.all([
      folder.tracker.begin(),
      findProjectCommands(cwd),
      readHead(folder.cwd),
      decideFencing(settings, request),
    ]);
    // The last steps that can refuse the user's input. Nothing has been moved yet.
    const base = request.base && (await folder.tracker.snapshotOfRef(request.base));
    const kept = hidden ? keepHidden(agentDir, snapshots.location, hidden) : handed?.hidden;
    const included = await includeProtected(folder, goal ?? request, found);
    const edits = [...included, ...(existsSync(answer) ? [{ path: ANSWER_PATH }] : [])];
    const edited = async (tree: string): Promise<string> => (edits.length ? snapshots.overlay(tree, edits) : tree);
    const now = await edited(found);
    const start = await edited(base || found);

    clearLatestRun(ports, goal, keepAnswer);
    if (!hasGoalFile(cwd)) writeGoalFile(cwd, goal?.text ?? stubText(request));

    const trees = { now, start, untouched: now, reference: now, baseline: start, incumbent: now };
    const testCommand = project.checks.find(({ id }) => id === "test")?.run;
    const started = { request, fromFile: Boolean(goal), trees, rubric: settings.rubric, testCommand, hidden: kept };
    const { isolated, earlierGoals } = handed ?? {};
    const setting = { background, head, fencing, isolated, earlierGoals, ...nameModels(models) };
    const ledger = createLedger(cwd, { type: "started", ...started, ...setting }, handed?.id);
    observer.emit(maskEvent(ledger.state.started));
    warnIfUnfenced(observer, fencing);
    return ledger;
  });
}

const MOST = { messages: 4, said: 6000, previous: 2000, paths: 40 };
export const MOST_ADDED_CHARS = 30_000;

/** Call while the answer of the `earlier` run is still in its place. */
export function collectBackground(cwd: string, words: string, talk: Said[], earlier: RunState | undefined): Background {
  const recent = talk.slice(-MOST.messages).map(({ by, text }) => ({ by, text: clip(text, MOST.said) }));
  const ownWords = recent.flatMap(({ by, text }) => (by === "user" ? text : []));
  const files = readNamedFiles(joined([words, ...ownWords]), cwd);
  return { talk: recent, files, previous: earlier && summarizeRun(cwd, earlier) };
}

function summarizeRun(cwd: string, state: RunState): Background["previous"] {
  const outcome = outcomeOf(state) ?? "paused";
  const answer = readIfFile(join(cwd, ANSWER_PATH))?.toString();
  const remarks = texts([outcome !== "done" && state.halt?.reason, ...listConcerns(state), answer]);
  return {
    request: clip(joined([readRequestText(state), ...listAdditions(state)]), MOST.previous),
    outcome,
    paths: [...state.paths.worked].slice(0, MOST.paths),
    remarks: remarks.map((remark) => clip(remark, MOST.previous)),
  };
}

export function addToRequest(
  { record, folder }: Context,
  by: "message" | "amend",
  words: string,
  question?: string,
): void {
  const text = clip(words, MOST_ADDED_CHARS);
  record({ type: "added", by, text, question, files: readNamedFiles(text, folder.cwd) });
}

const SUPERSEDED = { reason: "A new goal took its place.", cause: "superseded" } as const;

export function isOver(state: RunState): boolean {
  if (state.started.request.gate) return true;
  return outcomeOf(state) === "done" || (outcomeOf(state) === "stopped" && state.halt?.cause !== "superseded");
}

/** Clears .wiggum/ of the latest run. A goal file stays only if it holds `next`. */
function clearLatestRun({ cwd, observer }: Ports, next: Goal | undefined, keepAnswer = false): void {
  const earlier = orNothing(() => latestLedger(cwd));
  if (earlier && earlier.state.halt?.type !== "ended")
    observer.emit(earlier.append({ type: "ended", outcome: "stopped", ...SUPERSEDED }));
  if (earlier && !isOver(earlier.state)) {
    const title = `The unfinished goal is kept: ${chooseTitle(earlier.state)}`;
    observer.show({ tone: "info", title, body: `/goal resume --run ${earlier.state.id} returns to it.` });
  }
  if (!keepAnswer) setAside(cwd, join(cwd, ANSWER_PATH));
  clearEscalation(cwd);
  const saved = holdsGoal(cwd, next) ? undefined : setAside(cwd, goalFile(cwd));
  if (saved) observer.show({ tone: "info", title: `The earlier goal file is saved as ${saved}` });
}

/** Makes an earlier run the latest again. What later runs have changed will count as the user's. */
export async function returnToRun(ports: Ports, folder: Folder, ledger: Ledger): Promise<void> {
  const { cwd } = ports;
  const { state } = ledger;
  const { goal, started, trees } = state;
  if (isOver(state) || (!goal && started.fromFile)) {
    const why = isOver(state) ? `is ${outcomeOf(state)}` : "never had a sealed goal";
    throw new UserError(`Run ${state.id} ${why}, so it cannot go on. /goal history --runs lists the runs.`);
  }
  const answer = await readText(folder.snapshots, trees.now, ANSWER_PATH);
  clearLatestRun(ports, goal);
  if (!hasGoalFile(cwd)) writeGoalFile(cwd, goal ? readSealedText(cwd, state, goal) : stubText(started.request));
  if (answer) writeFileSync(join(cwd, ANSWER_PATH), answer);
  await includeProtected(folder, goal ?? started.request, trees.now);
  makeLatest(cwd, state.id);
  if (outcomeOf(state) === "stopped") ports.observer.emit(ledger.append({ type: "paused", ...SUPERSEDED }));
}

/** The sealed goal with its secrets. The ledger masks those, so they come from a copy of the goal file in `saved/`. */
export function readSealedText(cwd: string, { seals }: RunState, goal: Goal): string {
  const isSealed = (text: string | undefined): boolean => sha256(text ?? "") === seals.at(-1)?.digest;
  if (isSealed(goal.text)) return goal.text;
  const saved = orNothing(() => readdirSync(savedDir(cwd))) ?? [];
  const texts = saved.map((name) => orNothing(() => parseGoal(readIfFile(join(savedDir(cwd), name)) ?? "").text));
  return texts.find(isSealed) ?? goal.text;
}
