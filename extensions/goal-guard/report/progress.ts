// One line for each phase of a run or a job. Each function here returns one that is called whenever something has moved.

import type { RunState } from "../ledger/state.ts";
import { printable } from "../text/format.ts";
import { mask } from "../text/secrets.ts";
import { iterationText, type Phase, phaseText } from "./phase.ts";

interface Run {
  state: RunState;
  observer: { phase(): Phase };
}

const MEASURING_MS = 5000;

export function statusLine({ observer, state }: Run): string {
  const phase = observer.phase();
  return mask(printable(`goal: ${phaseText(phase)}${phase.name === "ending" ? "" : ` · ${iterationText(state)}`}`));
}

export function progressOfRun(run: Run, say: (line: string) => void): () => void {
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

export function progressOfJob(name: string, phaseOf: () => Phase | undefined, say: (line: string) => void): () => void {
  let shown = "";
  return () => {
    const phase = phaseOf();
    const line = phase?.detail ? mask(printable(`goal: ${name} · ${phaseText(phase)}`)) : shown;
    if (line !== shown) say(line);
    shown = line;
  };
}
