// When to kill: a seeded delay after a seeded occurrence of each phase. And, afterwards, what the kill really hit.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { LedgerEvent } from "../../extensions/goal-guard/ledger/events.ts";
import { ledgerFile, listRuns } from "../../extensions/goal-guard/ledger/ledger.ts";
import { journalFile } from "../../extensions/goal-guard/paths.ts";
import type { Stage } from "./stage.ts";

/** How often a goal comes to each phase, and about how long it stays. */
const PHASES = {
  drafting: { times: 2, ms: 400 },
  "tool call": { times: 4, ms: 250 },
  checking: { times: 4, ms: 300 },
  swap: { times: 3, ms: 120 },
  rollback: { times: 2, ms: 150 },
  judging: { times: 2, ms: 300 },
  archiving: { times: 2, ms: 5 },
};

export type Phase = keyof typeof PHASES;
export const ALL_PHASES = Object.keys(PHASES) as Phase[];

export interface Moment {
  phase: Phase;
  nth: number;
  delayMs: number;
}

export function drawMoment(phase: Phase, random: () => number): Moment {
  const { times, ms } = PHASES[phase];
  return { phase, nth: 1 + Math.floor(random() * times), delayMs: random() * ms };
}

const ledgerFiles = (cwd: string): string[] => listRuns(cwd).map((run) => ledgerFile(cwd, run));

/** The whole lines of every run's ledger. */
export function eventsIn(cwd: string): LedgerEvent[] {
  return ledgerFiles(cwd)
    .flatMap((file) => readFileSync(file, "utf8").split("\n").slice(0, -1))
    .map((line) => JSON.parse(line));
}

const isDoneVerdict = (event: LedgerEvent): boolean => event.type === "judged" && event.verdict.state === "DONE";

/** Returns a function to poll, which says how often the goal has come to each phase so far, and its `steps` of any kind. */
export function phaseCounter({ cwd, server }: Stage): () => Record<Phase | "steps", number> {
  let swaps = 0;
  let wasSwapped = false;
  let [size, events, ledgers] = [0, eventsIn(cwd), ledgerFiles(cwd)];
  const journal = journalFile(cwd);
  return () => {
    if (ledgers.length === 0) ledgers = ledgerFiles(cwd);
    const now = ledgers.reduce((sum, file) => sum + statSync(file).size, 0);
    if (now !== size) [size, events] = [now, eventsIn(cwd)];
    const count = (matches: (event: LedgerEvent) => boolean): number => events.filter(matches).length;
    const writes = (by: string): number => count((event) => event.type === "writing" && event.by === by);
    const isSwapped = existsSync(journal) && writerOf(events) === "command";
    if (isSwapped && !wasSwapped) swaps++;
    wasSwapped = isSwapped;
    return {
      steps: events.length + swaps,
      drafting: count(({ type }) => type === "started") + writes("worker"),
      // The first tool call is the draft.
      "tool call": events.some(({ type }) => type === "sealed") ? writes("worker") - 1 : 0,
      checking: count(({ type }) => type === "stopped"),
      swap: swaps,
      rollback: writes("guard"),
      judging: server.requests.filter(({ model }) => model === "judge").length,
      archiving: count(isDoneVerdict) + Number(existsSync(join(cwd, ".wiggum", "completed"))),
    };
  };
}

/** From what the dead process left on disk, and its last words. */
export function phaseHit(cwd: string, output: string): Phase | "between steps" {
  const events = eventsIn(cwd);
  const sinceStart = events.slice(events.findLastIndex(({ type }) => type === "resumed") + 1);
  const writer = writerOf(events);
  if (!events.some(({ type }) => type === "sealed")) return "drafting";
  if (sinceStart.some(isDoneVerdict)) return "archiving";
  if (writer === "guard") return "rollback";
  if (existsSync(journalFile(cwd))) return "swap";
  if (writer) return writer === "worker" ? "tool call" : "checking";
  return output.match(/^goal: \w+/gm)?.at(-1) === "goal: judging" ? "judging" : "between steps";
}

function writerOf(events: LedgerEvent[]): string | undefined {
  const last = events.findLast(({ type }) => type === "writing" || type === "changed");
  return last?.type === "writing" ? last.by : undefined;
}
