// Undoing the worker's changes. Whatever we undo, we save first: it is in a snapshot, and may be copied out as well.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { orNothing } from "../errors.ts";
import { returnMoved, supplyStubs } from "../folder/kept/bring-back.ts";
import { writingAs } from "../folder/observe.ts";
import { asideDir, shortenPath } from "../paths.ts";
import { copyOut } from "../snapshots/reader.ts";
import { type Change, pathsOf, reverseChanges, type Tree } from "../snapshots/snapshots.ts";
import { formatList } from "../text/format.ts";
import type { Context } from "./context.ts";

/** Gives each path its `before` again, and returns the paths that were touched. */
export async function undoChanges(context: Context, changes: Change[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const from = context.state.trees.now;
  const returned = await returnMoved(context, pathsOf(changes));
  if (returned.length)
    context.observer.warn(`Ignored files that the worker had moved are back: ${formatList(returned)}`);
  await supplyStubs(context, reverseChanges(changes));
  const to = await context.snapshots.overlay(from, reverseChanges(changes));
  return writingAs(context, "guard", () => moveForGood(context, from, to), { paths: pathsOf(changes), to });
}

/** Makes the folder hold `to`, with no way back in the journal. */
export async function moveForGood({ folder, observer }: Context, from: Tree, to: Tree): Promise<string[]> {
  const aside = asideDir(folder.cwd);
  const count = (): number => orNothing(() => readdirSync(aside, { recursive: true }).length) ?? 0;
  const before = count();
  try {
    return await folder.swaps.move(from, to, to);
  } catch (error) {
    await folder.swaps.recover();
    throw error;
  } finally {
    if (count() > before) observer.warn("A file that no snapshot holds was moved into .wiggum/aside/.");
  }
}

/** Puts changed protected files back, and tells the user. */
export async function putBackProtected(context: Context, changes: Change[]): Promise<void> {
  if (changes.length === 0) return;
  const saved = await saveCopies(context, context.state.trees.now, pathsOf(changes));
  await undoChanges(context, changes);
  const title = `Protected files were changed, and are put back: ${formatList(pathsOf(changes))}`;
  context.observer.warn(title, `The changed versions are in ${saved}`);
}

/**
 * An edit that the user makes while a command of ours runs looks like the command's. So before such paths are undone,
 * the user hears of it and gets copies. `fate` says what becomes of them.
 */
export async function savePossibleUserEdits(context: Context, paths: string[], fate: string): Promise<void> {
  const suspects = paths.filter((path) => context.state.paths.writtenByCommand.has(path));
  if (suspects.length === 0) return;
  const saved = await saveCopies(context, context.state.trees.now, suspects);
  const body = `${fate} If the change was yours, it is saved in ${saved}`;
  context.observer.warn(`Changed while a check or metric ran: ${formatList(suspects)}`, body);
}

/** Copies files out of a snapshot, to where the user can open them. Returns that folder. */
export async function saveCopies({ folder, snapshots, ledger }: Context, tree: Tree, paths: string[]): Promise<string> {
  const copies = join(ledger.dir, "saved", tree.slice(0, 8));
  await copyOut(snapshots, tree, paths, copies);
  return shortenPath(folder.cwd, copies);
}
