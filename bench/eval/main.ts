// Measures a model as judge, on our cases or a repo's history. Progress goes to stderr and the figures to stdout.

import { constants } from "node:os";
import { messageOf, UserError } from "../../extensions/goal-guard/errors.ts";
import type { JudgeModel } from "../../extensions/goal-guard/hosts/pi/judge/process.ts";
import { ALWAYS_DONE, type Judges, serveAlwaysDone } from "./always-done.ts";
import { tryBaseline } from "./baseline.ts";
import { type Result, table, targets } from "./figures.ts";
import { tryGuard } from "./guard.ts";
import { historySubjects } from "./history/subjects.ts";
import { type Options, readOptions } from "./options.ts";
import { pairSubjects } from "./pairs/subjects.ts";
import { resolveModel } from "./pi.ts";
import { loadTrial, saveTrial, trialFile } from "./results.ts";
import type { Subject } from "./subject.ts";
import type { Arm, Trial } from "./trial.ts";
import { writtenSubjects } from "./written.ts";

const TRY: Record<Arm, (subject: Subject, model: JudgeModel) => Promise<Trial>> = {
  baseline: tryBaseline,
  guard: tryGuard,
  reading: (subject, model) => tryGuard(subject, model, ["probe"]),
};

async function main(options: Options): Promise<void> {
  const { model, source } = options;
  // A mistyped model is refused before any time goes into finding cases.
  const real = model === ALWAYS_DONE ? undefined : await realJudge(model);
  const { cases, what } = await loadCases(source);
  const judges = real ?? (await serveAlwaysDone(cases));
  const results = await tryAll(cases, options, judges).finally(judges.close);
  const heading = `${model} on ${cases.length} ${what}, with 95% Wilson intervals`;
  console.log([heading, "", table(results), "", ...targets(results), `Every reply is in ${options.folder}`].join("\n"));
}

async function loadCases(source: Options["source"]): Promise<{ cases: Subject[]; what: string }> {
  if (Array.isArray(source)) return { cases: await writtenSubjects(source), what: "model-labelled cases" };
  if ("projects" in source)
    return { cases: await pairSubjects(source), what: "model-written cases, labelled by tests" };
  const what = `cases from the history of ${source.repo}, labelled by its tests`;
  return { cases: await historySubjects(source), what };
}

async function realJudge(name: string): Promise<Judges> {
  const model = await resolveModel(name);
  return { modelFor: () => model, close: async () => {} };
}

/** After a failure, the trials under way are finished and kept, and no more are started. */
async function tryAll(cases: Subject[], { arms, jobs, folder }: Options, judges: Judges): Promise<Result[]> {
  const waiting = arms.flatMap((arm) => cases.map((subject) => ({ arm, subject })));
  const total = waiting.length;
  const results: Result[] = [];
  const failures: string[] = [];
  const work = async (): Promise<void> => {
    for (let next = waiting.shift(); next && failures.length === 0; next = waiting.shift()) {
      const { arm, subject } = next;
      try {
        const file = trialFile(folder, arm, subject);
        const saved = loadTrial(file);
        const trial = saved ?? (await TRY[arm](subject, judges.modelFor(subject)));
        if (!saved) saveTrial(file, trial);
        results.push({ ...trial, arm, subject });
        const mark = (trial.outcome === "done") === subject.done ? "right" : "WRONG";
        console.error(
          `${results.length}/${total} ${arm} ${subject.id}: ${mark} (${trial.outcome}${saved ? ", saved" : ""})`,
        );
      } catch (error) {
        failures.push(`${arm} ${subject.id}: ${messageOf(error)}`);
      }
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));
  if (failures.length) throw new UserError(`${failures.join("\n")}\nThe same command resumes from here.`);
  return results;
}

// Exiting runs the handlers that end the project's commands and remove its clone.
for (const signal of ["SIGINT", "SIGTERM"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

try {
  await main(readOptions(process.argv.slice(2), process.env.INIT_CWD));
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
