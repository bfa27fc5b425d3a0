// The landings in the user's folder that `undo` can take back, oldest first.

import { join } from "node:path";
import { z } from "zod";
import { readTextFile, writeAtomically } from "../files.ts";
import { latestLedger } from "../ledger/ledger.ts";
import { findRecordsDir } from "../paths.ts";
import { parseJson } from "../text/json.ts";

const LandingRecord = z.object({
  /** They landed together, and are taken back together. `tip` is where a branch stood when an undo began. */
  goals: z.array(
    z.object({ id: z.string(), name: z.string(), commit: z.string().optional(), tip: z.string().optional() }),
  ),
  /** Snapshots of the folder without the work, and with it. */
  before: z.string(),
  landed: z.string(),
  /** In records from when one goal landed at a time. */
  commit: z.string().optional(),
  /** While this is set, a crash may have come between a commit and its record here. */
  isCommitting: z.boolean().optional(),
  /** What `markOwnRuns` gave at the time. */
  after: z.string(),
});
export type LandingRecord = z.infer<typeof LandingRecord>;

const landingsFile = (cwd: string): string => join(findRecordsDir(cwd), "landings.json");

export const listLandings = (cwd: string): LandingRecord[] =>
  z.array(LandingRecord).safeParse(parseJson(readTextFile(landingsFile(cwd)) ?? "")).data ?? [];

/** Changes when a run in the folder itself starts or goes on. */
export function markOwnRuns(cwd: string): string {
  const state = latestLedger(cwd)?.state;
  return `${state?.id} ${state?.used.time}`;
}

/** The last landing, unless a run has worked in the folder since. */
export function findFreshLanding(cwd: string): LandingRecord | undefined {
  const last = listLandings(cwd).at(-1);
  return last && last.after === markOwnRuns(cwd) ? last : undefined;
}

export const findLandingOf = (cwd: string, run: string): LandingRecord | undefined =>
  listLandings(cwd).find(({ goals }) => goals.some(({ id }) => id === run));

const sharesGoal = (a: LandingRecord, b: LandingRecord): boolean =>
  a.goals.some(({ id }) => b.goals.some((goal) => goal.id === id));

/** It takes the place of any earlier record of these goals. The caller must hold the folder. */
export function saveLanding(cwd: string, landing: LandingRecord): Promise<void> {
  const others = listLandings(cwd).filter((other) => !sharesGoal(other, landing));
  return writeAtomically(landingsFile(cwd), JSON.stringify([...others, landing]));
}

export function dropLanding(cwd: string, landing: LandingRecord): Promise<void> {
  const others = listLandings(cwd).filter((other) => !sharesGoal(other, landing));
  return writeAtomically(landingsFile(cwd), JSON.stringify(others));
}
