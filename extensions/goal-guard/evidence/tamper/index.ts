// Tamper signals: facts about a change that a corner-cutting worker would leave behind, found by code for the judge.

import { countUp, tally } from "../../collections.ts";
import type { Check } from "../../process/check.ts";
import { isSource } from "../../project/file-kinds.ts";
import type { Reader, Tree } from "../../snapshots/snapshots.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { readAllDiffs } from "../pack/diffs.ts";
import { readEdit, type Scene, type Signal, signal } from "./signal.ts";
import { oddEdits } from "./signals/odd-edits.ts";
import { changedCommands, settingsFiles, settingsInManifests, weakenedCi } from "./signals/settings.ts";
import { persuasion, shortcuts, specialCases } from "./signals/shortcuts.ts";
import { weakenedTests } from "./signals/tests.ts";

const DETECTORS: ((scene: Scene) => Signal[] | Promise<Signal[]>)[] = [
  changedCommands,
  weakenedTests,
  specialCases,
  persuasion,
  shortcuts,
  oddEdits,
  settingsFiles,
  settingsInManifests,
  weakenedCi,
  unscanned,
];

const MAX_SIGNALS = 30;

export async function findTamperSignals(reader: Reader, from: Tree, to: Tree, commands: Check[]): Promise<Signal[]> {
  const edits = (await readAllDiffs(reader, from, to)).map(readEdit);
  if (edits.length === 0) return [];
  const found = await Promise.all(DETECTORS.map((detect) => detect({ reader, from, to, commands, edits })));
  return found.flat().map((found) => ({ ...found, text: mask(found.text) }));
}

/** Says so where no signal does not mean nothing to find. */
function unscanned({ edits }: Scene): Signal[] {
  const missed = edits.filter(({ path, diff }) => diff.role === "source" && !diff.whole && isSource(path));
  return missed.slice(0, 1).map(({ path }) => signal("unread", path, { count: missed.length }));
}

/** Whether running the original tests in the place of these paths has settled what the signal could only suspect. */
export function isAnswered({ path, ofTests }: Signal, answered: string[]): boolean {
  return ofTests === true && answered.includes(path);
}

/**
 * At most `MAX_SIGNALS`, and then one of the kind `more`, with no path, that counts the rest. The kinds take turns, so
 * that a flood of one cannot crowd out another.
 */
export function limitSignals(signals: Signal[]): Signal[] {
  if (signals.length <= MAX_SIGNALS) return signals;
  const seen = new Map<string, number>();
  const turns = signals.map((signal) => ({ signal, turn: countUp(seen, signal.kind) })).sort((a, b) => a.turn - b.turn);
  const kept = new Set(turns.slice(0, MAX_SIGNALS).map(({ signal }) => signal));
  const dropped = tally(turns.slice(MAX_SIGNALS).map(({ signal }) => signal.kind));
  const kinds = [...dropped].map(([kind, count]) => `${count} ${kind}`).join(", ");
  const text = prompt("evidence#signal-more", { count: signals.length - MAX_SIGNALS, kinds });
  return [...signals.filter((signal) => kept.has(signal)), { kind: "more", path: "", text }];
}
