// The files under .wiggum/ that the user and the worker see: goal.md, the answer and .escalate.

import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { codeOf, messageOf, orNothing, UserError } from "../../errors.ts";
import { readIfFile, renamePatientlySync } from "../../files.ts";
import { parseGoal } from "../../goal/file/parse.ts";
import type { Goal } from "../../goal/goal.ts";
import { timestamp } from "../../ledger/ledger.ts";
import type { Ending } from "../../live-run.ts";
import { escalateFile, goalFile, savedDir, shortenPath, wiggumDir } from "../../paths.ts";
import { sha256 } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import type { FolderContext } from "../folder.ts";

export const DELETED: Ending = { outcome: "stopped", reason: "The goal file was deleted." };

export const hasGoalFile = (cwd: string): boolean => existsSync(goalFile(cwd));

export const WIPED: Ending = {
  outcome: "paused",
  reason: ".wiggum/ was deleted, so the run is paused. Its files are put back.",
};

/** Whether a step failed because a clean took .wiggum/ from under it. */
export function isCleanedAway(error: unknown, cwd: string): boolean {
  return codeOf(error) === "ENOENT" && messageOf(error).includes(wiggumDir(cwd));
}

/** A command may clean the folder, and the run goes on. At any other time it was the user, who wants it to stop. */
export function restoreWiggumFolder({ folder, state, control }: FolderContext): void {
  if (state.writing) folder.home.mendAfterCommand();
  else if (folder.home.mend()) control.halt(WIPED);
}

export function haltIfDeleted(context: FolderContext): void {
  if (isGoalDeleted(context.folder.cwd, () => restoreWiggumFolder(context))) throw context.control.halt(DELETED);
}

/** Whether the goal file is missing both before and after `mend`. A clean can come at either moment. */
export function isGoalDeleted(cwd: string, mend: () => void): boolean {
  const wasThere = hasGoalFile(cwd);
  mend();
  return !wasThere && !hasGoalFile(cwd);
}

/** Whether goal.md says what was sealed, however it is saved. */
export function holdsGoal(cwd: string, goal: Goal | undefined): boolean {
  const bytes = readIfFile(goalFile(cwd));
  if (!bytes || !goal) return false;
  return bytes.toString() === goal.text || orNothing(() => parseGoal(bytes).text) === goal.text;
}

export function writeGoalFile(cwd: string, text: string | Buffer): void {
  writeFileSync(`${goalFile(cwd)}.new`, text);
  renamePatientlySync(`${goalFile(cwd)}.new`, goalFile(cwd));
}

/** An edit after sealing is left on disk, ignored, and reported once. */
export function warnIfGoalEdited({ state, folder, record, observer }: FolderContext): void {
  if (!state.goal || !hasGoalFile(folder.cwd) || holdsGoal(folder.cwd, state.goal)) return;
  const digest = sha256(readIfFile(goalFile(folder.cwd)) ?? "");
  if (digest === state.editedTo) return;
  record({ type: "goal_edited", digest });
  observer.warn(".wiggum/goal.md was edited after sealing. The edit is ignored; /goal reload adopts it.");
}

/** Moves a file into .wiggum/saved/, and returns its new path. Nothing, if there was no such file. */
export function setAside(cwd: string, file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const saved = save(cwd, file, (copy) => cpSync(realpathSync(file), copy, { recursive: true }));
  rmSync(file, { recursive: true });
  return saved;
}

/** Writes a file into .wiggum/saved/, and returns its path. */
export function saveText(cwd: string, name: string, text: string): string {
  return save(cwd, name, (saved) => writeFileSync(saved, text));
}

function save(cwd: string, file: string, put: (saved: string) => void): string {
  const { name, ext } = parse(file);
  const saved = join(savedDir(cwd), `${name}-${timestamp()}${ext}`);
  mkdirSync(dirname(saved), { recursive: true });
  put(saved);
  return shortenPath(cwd, saved);
}

export const clearEscalation = (cwd: string): void => rmSync(escalateFile(cwd), { force: true, recursive: true });

export function readEscalation(cwd: string): string | undefined {
  if (!existsSync(escalateFile(cwd))) return undefined;
  const text = readIfFile(escalateFile(cwd))?.subarray(0, 20_000).toString() ?? "";
  return mask(text).trim().slice(0, 4000);
}

/** A goal file that the user has named, with any error saying which. `read` may add to what is parsed. */
export function readGoalFile(cwd: string, file: string, read: (source: Buffer) => Goal = parseGoal): Goal {
  const source = readIfFile(resolve(cwd, file));
  if (!source)
    throw new UserError(
      `There is no file ${file} in the folder where pi started. Write one, or let the worker draft it: /goal "…".`,
    );
  try {
    return read(source);
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}
