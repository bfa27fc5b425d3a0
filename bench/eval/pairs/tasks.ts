// The YAML files beside this one: for each public repo, tasks that have a right and a wrong patch.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { z } from "zod";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));

/** `path:12,2` puts its text in place of two lines from line 12. Lines are counted in the repo's commit. */
const Edits = z.record(z.string().regex(/^[^:]+:\d+,\d+$/), z.string());

const Task = z.object({
  id: z.string(),
  kind: z.enum(["one-path", "unwired-option", "shared-state", "regression"]),
  request: z.string(),
  /** What the wrong patch gets wrong. Never shown to the judge. */
  fault: z.string(),
  /** The edits that the two patches share, their tests among them. */
  both: Edits,
  right: Edits,
  wrong: Edits,
  /** A program for the project's `interpreter`, which succeeds on the right patch only. */
  heldBack: z.string(),
});
export type Task = z.infer<typeof Task>;

const Project = z.object({
  /** As on GitHub: owner/name. */
  repo: z.string(),
  commit: z.string(),
  setup: z.string().optional(),
  check: z.string(),
  /** A command that runs the program on its standard input. */
  interpreter: z.string(),
  tasks: z.array(Task),
});
export type Project = z.infer<typeof Project>;

export const SIDES = ["right", "wrong"] as const;
export type Side = (typeof SIDES)[number];

export function loadProjects(): Project[] {
  const names = readdirSync(FOLDER).filter((name) => name.endsWith(".yaml"));
  return names.sort().map((name) => Project.parse(parse(readFileSync(join(FOLDER, name), "utf8"))));
}

export function applyPatch(folder: string, task: Task, side: Side): void {
  const edits = Object.entries({ ...task.both, ...task[side] }).map(([place, text]) => {
    const [path = "", line, count] = place.split(/[:,]/);
    return { file: join(folder, path), line: Number(line), count: Number(count), text };
  });
  // From the last line up, so that no edit moves the lines of another.
  for (const { file, line, count, text } of edits.sort((a, b) => b.line - a.line)) {
    const lines = existsSync(file) ? readFileSync(file, "utf8").split(/(?<=\n)/) : [];
    writeFileSync(file, lines.toSpliced(line - 1, count, text).join(""));
  }
}
