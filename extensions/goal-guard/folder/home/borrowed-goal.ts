// A check that is a run of its own borrows .wiggum/goal.md. A note beside that file says whose goal it holds, so that even
// after a kill the user gets theirs back, and no later command takes a gate's goal for it.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readIfFile } from "../../files.ts";
import { goalFile, wiggumDir } from "../../paths.ts";
import { parseJson } from "../../text/json.ts";
import { hasGoalFile, writeGoalFile } from "./goal-file.ts";
import { findFolderOwner } from "./lock.ts";

/** `ours` is the text of a gate's goal, which nobody can resume, and `users` the bytes of the user's file. */
const Note = z.object({ ours: z.string().optional(), users: z.base64().optional() });

const noteFile = (cwd: string): string => join(wiggumDir(cwd), ".borrowed");

/** Call before the check's run starts. `users` is the file to put back afterwards, if there is one. */
export function borrowGoalFile(cwd: string, ours: string | undefined, users: Buffer | undefined): void {
  if (findFolderOwner(cwd)) return;
  mkdirSync(wiggumDir(cwd), { recursive: true });
  writeFileSync(noteFile(cwd), JSON.stringify({ ours, users: users?.toString("base64") }));
}

/** Does nothing while a run owns the folder. A goal file that the user has written since stays. */
export function returnGoalFile(cwd: string): void {
  const note = Note.safeParse(parseJson(readIfFile(noteFile(cwd))?.toString() ?? "")).data;
  if (!note || findFolderOwner(cwd)) return;
  if (note.ours && readIfFile(goalFile(cwd))?.toString() === note.ours) rmSync(goalFile(cwd));
  if (note.users && !hasGoalFile(cwd)) writeGoalFile(cwd, Buffer.from(note.users, "base64"));
  rmSync(noteFile(cwd));
}
