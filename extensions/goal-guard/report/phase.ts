// How far a run has got: what it is doing just now, and what it has used against what it may.

import { type Meter, readMeters } from "../ledger/limits.ts";
import { EXTERNAL, type RunState } from "../ledger/state.ts";
import { duration, joined, money, plural, printable, tokenCount } from "../text/format.ts";
import { mask } from "../text/secrets.ts";

export interface Phase {
  name: "starting" | "drafting" | "sealing" | "working" | "checking" | "measuring" | "judging" | "waiting" | "ending";
  detail?: string;
  since: number;
  /** When a wait is over. */
  until?: number;
}

type Run = { state: RunState; observer: { phase(): Phase } };

const MEASURING_MS = 5000;

export function iterationText(state: RunState): string {
  const { used, limit } = readMeters(state).iterations;
  return limit ? `iteration ${Math.min(used + 1, limit)} of ${limit}` : `iteration ${used + 1}`;
}

export function phaseText({ name, detail, until }: Phase): string {
  return joined([name, until && `${duration(until - Date.now())} more`, detail && `(${detail})`], " ");
}

function meterText(name: Meter["name"], value: number): string {
  return { iterations: String, time: duration, cost: money, tokens: tokenCount }[name](value);
}

/** `2/30 iterations · 5m/4h · $0.12/$25 · 48K tokens` */
export function allowanceText(state: RunState, time?: number): string {
  return Object.values(readMeters(state, time))
    .map(({ name, used, limit }) => {
      const figures = [used, limit ?? []].flat().map((value) => meterText(name, value));
      return `${figures.join("/")}${name === "iterations" || name === "tokens" ? ` ${name}` : ""}`;
    })
    .join(" · ");
}

export function fallbackLine({ who, from, to, reason }: Record<"who" | "from" | "to" | "reason", string>): string {
  return `The ${who} changed from ${from} to ${to}. ${reason}`;
}

export function spendText({ used, spend, worker }: RunState): string {
  const share = (who: "worker" | "judge"): string =>
    `${who} ${tokenCount(spend[who].tokens)} tokens, ${money(spend[who].cost)}`;
  const workers = worker === EXTERNAL ? "worker unknown" : share("worker");
  return `${plural(used.iterations, "iteration")} in ${duration(used.time)}; ${workers}; ${share("judge")}`;
}

export function statusLine({ observer, state }: Run): string {
  const phase = observer.phase();
  return mask(printable(`goal: ${phaseText(phase)}${phase.name === "ending" ? "" : ` · ${iterationText(state)}`}`));
}

export function createRunProgress(run: Run, say: (line: string) => void): () => void {
  let shown = { step: "", at: 0 };
  return () => {
    const { name, until } = run.observer.phase();
    const step = `${name} ${until}`;
    const isDue = name === "measuring" && Date.now() - shown.at > MEASURING_MS;
    if (name === "ending" || (step === shown.step && !isDue)) return;
    shown = { step, at: Date.now() };
    say(statusLine(run));
  };
}

export function createJobProgress(
  name: string,
  phaseOf: () => Phase | undefined,
  say: (line: string) => void,
): () => void {
  let shown = "";
  return () => {
    const phase = phaseOf();
    const line = phase?.detail ? mask(printable(`goal: ${name} · ${phaseText(phase)}`)) : shown;
    if (line !== shown) say(line);
    shown = line;
  };
}

export function describeReachedLimit({ name, limit = 0 }: Meter): string {
  return `The ${name.replace(/s$/, "")} limit of ${meterText(name, limit)} is reached.`;
}
