// The images that a run's proof rests on, and whether anybody looked.

import type { CitedImage } from "../judge/images.ts";
import type { Ruling } from "../ledger/events.ts";
import type { RunState } from "../ledger/state.ts";
import { oneLine } from "../text/format.ts";

/** Each judge's sound word on the last stop. */
export const lastRulings = ({ attempts, judges }: RunState): Ruling[] =>
  (attempts.at(-1)?.rulings ?? []).filter(({ complaints }) => !complaints.length).slice(-judges.length);

/** The rulings that the proof rests on: those on the last stop, and those that proved a milestone. */
export function standingRulings(state: RunState): Ruling[] {
  const ofMilestones = [...state.proved.values()].flatMap(({ ruling }) => ruling ?? []);
  return [...new Set([...lastRulings(state), ...ofMilestones])];
}

export function listCitedImages(state: RunState): CitedImage[] {
  // After a stop that no judge was asked about, the criteria still show the verdict before it.
  const rulings = new Set([...standingRulings(state), state.lastRuling ?? []].flat());
  return [...rulings].flatMap(({ sight }) => sight?.cited ?? []);
}

const ORIGINS: Record<CitedImage["origin"], string> = {
  probe: "drawn by probe",
  check: "written by a check",
  changed: "a file of the change",
  unchanged: "an unchanged file",
};

export function describeImage({ path, origin, probe, criteria }: CitedImage): string {
  const source = probe ? `${ORIGINS[origin]} ${probe}` : ORIGINS[origin];
  return `${oneLine(path, 200)}, ${source}, cited for ${oneLine(criteria.join(", "), 200)}`;
}

/** Each stored file of the image, with when it is of. */
export function listSides({ start, now }: CitedImage): { label: string; file: string }[] {
  if (start === now) return [{ label: "Before and after, unchanged", file: now }];
  return [...(start ? [{ label: "Before", file: start }] : []), { label: "After", file: now }];
}

/** What the user must know where there was something to see, and no judge saw it. */
export function describeNobodyLooked(state: RunState): string | undefined {
  const sights = standingRulings(state).flatMap(({ sight }) => sight ?? []);
  if (!sights.some(({ wasCalledFor }) => wasCalledFor) || sights.some(({ shown }) => shown > 0)) return undefined;
  return sights.some(({ takesImages }) => takesImages)
    ? "The judge was shown no image, so nobody looked at the result."
    : "The judge takes no images, so nobody looked at the result.";
}
