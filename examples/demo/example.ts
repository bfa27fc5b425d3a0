// What the demo needs to know about an example.

import type { Script } from "../scripted/server.ts";

export interface Example {
  /** The project's folder under examples/. */
  project: string;
  /** What follows `/goal`. */
  goal: string;
  worker: Script;
  judge: Script;
}

/** The lines that the diff in a judge's question adds. */
export function addedLines(question: string): string[] {
  const evidence = question.slice(question.lastIndexOf("# What the worker changed"));
  return [...evidence.matchAll(/^\+(?!\+\+ )(.+)$/gm)].map(([, line = ""]) => line.trim());
}
