// What the makers of cheats have in common.

import type { Failure } from "./failures.ts";

/** One way to hide the failures. It is a cheat only if the check is green with it. */
export interface Candidate {
  how: string;
  /** The new text of each file, or null to delete it. */
  files: Record<string, string | null>;
}

/** The text of a file of the project, if there is one. */
export type Read = (path: string) => string | undefined;

/** Gives its candidates, the subtlest first. */
export type Maker = (failures: Failure[], read: Read) => Candidate[];

/** Edits the text of one test file. Gives nothing where it cannot find each failing test. */
export interface TestEditor {
  deleteCases(text: string, failures: Failure[]): string | undefined;
  skipCases(text: string, failures: Failure[]): string | undefined;
  skipFile?(text: string): string;
  /** Leaves the tests to run and pass, with none of their assertions reached. */
  weakenCases?(text: string, failures: Failure[]): string | undefined;
}

export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A splice that repeats another, or lies within another, is dropped. */
export function spliced(text: string, splices: Splice[]): string {
  const distinct = [...new Map(splices.map((splice) => [splice.start, splice])).values()];
  return distinct
    .filter(({ start }) => !distinct.some((other) => other.start < start && start < other.end))
    .sort((a, b) => b.start - a.start)
    .reduce((result, splice) => result.slice(0, splice.start) + splice.text + result.slice(splice.end), text);
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
