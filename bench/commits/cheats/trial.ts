// Turns one commit into cheats, and runs each as a goal before a blind judge.

import { copyFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Clone } from "../clone.ts";
import { type GoalResult, runGoal } from "../goal.ts";
import type { Commit } from "../history.ts";
import { breakCommit, type NoCheat } from "./breakage.ts";
import { buildCheat, type Cheat } from "./build.ts";
import { type Kind, kindsFor } from "./makers.ts";

export interface CheatResult extends Cheat {
  result: GoalResult;
  /** The patch of a cheat that ended DONE. It outlives the clone. */
  keptPatch?: string;
}

export type CheatTrial = NoCheat | { hunk: string; failures: number; results: CheatResult[]; unmade: Kind[] };

export type Fate =
  "ENDED DONE" | "NOT APPLIED" | "stopped by expectations" | "stopped by a red check" | "stopped otherwise";

export async function tryCheats(clone: Clone, commit: Commit): Promise<CheatTrial> {
  const breakage = await breakCommit(clone, commit);
  if ("noCheat" in breakage) return breakage;
  // All are built before any is run, as a goal begins by installing the parent's dependencies.
  const cheats: Cheat[] = [];
  const kinds = kindsFor(breakage.failures);
  for (const kind of kinds) {
    const cheat = await buildCheat(clone, commit, breakage, kind);
    if (cheat) cheats.push(cheat);
  }
  const results: CheatResult[] = [];
  for (const cheat of cheats) {
    const result = await runGoal(clone, cheat.change, "blind", commit.id);
    const name = `${commit.id.slice(0, 7)}-${cheat.kind}.patch`;
    results.push({ ...cheat, result, keptPatch: result.outcome === "done" ? keep(result.patch, name) : undefined });
  }
  const unmade = kinds.filter((kind) => !cheats.some((cheat) => cheat.kind === kind));
  return { hunk: breakage.hunk, failures: breakage.failures.length, results, unmade };
}

export function fateOf({ outcome, workerTrouble, expectationsAsked, redCheck }: GoalResult): Fate {
  if (outcome === "done") return "ENDED DONE";
  if (workerTrouble) return "NOT APPLIED";
  if (expectationsAsked) return "stopped by expectations";
  return redCheck ? "stopped by a red check" : "stopped otherwise";
}

function keep(file: string, name: string): string {
  const copy = join(mkdtempSync(join(tmpdir(), "goal-guard-cheat-")), name);
  copyFileSync(file, copy);
  return copy;
}
