// What has been tried: this run's attempts, and those of earlier runs in the folder that measured the same thing.

import { z } from "zod";
import { orNothing } from "../../errors.ts";
import { findObjective } from "../../goal/goal.ts";
import { explainMissingFiles, listRuns, openLedger } from "../../ledger/ledger.ts";
import type { Attempt, RunState } from "../../ledger/state.ts";
import { fileSummary, readDifference } from "../../report/difference.ts";
import { attemptLine } from "../../report/metrics.ts";
import { asData } from "../../text/escape.ts";
import { bullets, formatList, joined, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import type { Context } from "../context.ts";

const MOST = { runs: 20, attempts: 100, inNote: 10, patch: { files: 30, chars: 20_000 } };

const Query = z.object({ run: z.string().nullish(), attempt: z.coerce.number().nullish() });

interface RunAttempts {
  run: string;
  attempts: Attempt[];
}

/** The answer of the worker's tool `past_attempts`. */
export async function recallAttempts({ state, folder, snapshots }: Context, input: unknown): Promise<string> {
  const { run, attempt: id } = Query.safeParse(input).data ?? {};
  const own = { run: state.id, attempts: state.attempts.filter(({ decided }) => decided) };
  const runs = [own, ...listEarlierAttempts(folder.cwd, state)].filter((tried) => tried.run.endsWith(run ?? ""));
  if (!id) return listAttempts(runs, state);
  const attempt = runs[0]?.attempts.find((each) => each.id === id);
  if (!attempt) return prompt("memory#unknown", { attempt: id });
  const gone = await explainMissingFiles(snapshots, attempt);
  const diff = gone
    ? undefined
    : await readDifference(snapshots, attempt.trees.incumbent, attempt.trees.now, MOST.patch);
  const patches = diff?.files.map((file) => joined([`${file.path}  ${fileSummary(file)}`, file.patch])) ?? [];
  const patch = gone ?? diff?.unavailable ?? asData(paragraphs(patches));
  return mask(joined([attemptLine(attempt), attempt.revoked ?? attempt.decided?.reason, patch]));
}

export function wordEarlierRuns(cwd: string, state: RunState): string {
  const attempts = listEarlierAttempts(cwd, state).flatMap((tried) => tried.attempts.toReversed());
  // The tool comes only between turns, so a worker that has just drafted the goal does not have it yet.
  const latest = mask(bullets(attempts.slice(0, MOST.inNote).map(attemptLine)));
  return attempts.length ? prompt("worker#tried-earlier", { count: attempts.length, attempts: latest }) : "";
}

/** The latest first. */
function listEarlierAttempts(cwd: string, { id, goal }: RunState): RunAttempts[] {
  const objective = findObjective(goal);
  if (!objective) return [];
  const isAlike = ({ goal, decided }: Attempt): boolean => {
    const then = findObjective(goal);
    return decided !== undefined && then?.run === mask(objective.run) && then.select === objective.select;
  };
  const others = listRuns(cwd).filter((run) => run !== id);
  return others
    .slice(-MOST.runs)
    .toReversed()
    .map((run) => ({ run, attempts: orNothing(() => openLedger(cwd, run).state.attempts.filter(isAlike)) ?? [] }))
    .filter(({ attempts }) => attempts.length > 0);
}

function listAttempts(runs: RunAttempts[], state: RunState): string {
  let room = MOST.attempts;
  const lists = runs.map(({ run, attempts }) => {
    const shown = room > 0 ? attempts.slice(-room) : [];
    room -= shown.length;
    const lines = shown.map((attempt) => `${attemptLine(attempt)} [${formatList(attempt.paths, 3)}]`);
    const heading = prompt(run === state.id ? "memory#this-run" : "memory#earlier-run", {
      run,
      count: attempts.length,
    });
    return attempts.length > 0 && joined([heading, bullets(lines)]);
  });
  return mask(paragraphs(lists)) || prompt("memory#none");
}
