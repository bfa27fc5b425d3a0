// What a stop has brought besides its diff: commits, and notes that have grown. `markProgress` weighs them.

import { posix } from "node:path";
import type { Moves } from "../evidence/commits.ts";
import { listFilesRunBy } from "../evidence/trace.ts";
import { listCommitsSince, readHead } from "../folder/repo/log.ts";
import { listChecks } from "../ledger/state.ts";
import type { Check } from "../process/check.ts";
import { isSource } from "../project/file-kinds.ts";
import { pathsOf, type Reader, readText, type Tree } from "../snapshots/snapshots.ts";
import { linesOf } from "../text/format.ts";
import type { GrownNotes } from "../verify/findings.ts";
import type { Context } from "./context.ts";

const PROSE = /\.(md|markdown|txt|log)$|(^|\/)[^./]+$/i;
const MOST_NOTES = 3;

/** How HEAD has moved during the run. Missing where there is no repo, or the ledger does not say where HEAD began. */
export async function findMoves({ folder, state }: Context): Promise<Moves | undefined> {
  const from = state.started.head;
  const to = from && (await readHead(folder.cwd));
  if (!from || !to) return undefined;
  return { from, to, commits: from.commit === to.commit ? [] : await listCommitsSince(folder.cwd, from) };
}

/** The prose files that have grown at their end since the last stop. Missing if anything else has changed too. */
export async function findGrownNotes({ state, snapshots }: Context): Promise<GrownNotes | undefined> {
  const { attempts, trees } = state;
  const from = attempts.findLast(({ directive }) => directive !== undefined)?.trees.now ?? trees.untouched;
  const paths = pathsOf(await snapshots.changes(from, trees.now)).filter(
    (path) => !state.paths.untouchedByproducts.has(path),
  );
  if (paths.length === 0 || paths.length > MOST_NOTES || !paths.every((path) => PROSE.test(path))) return undefined;
  const growths = await Promise.all(paths.map((path) => readGrowth(snapshots, from, trees.now, path)));
  // Only a second entry shows that a new file is a series of them.
  if (!growths.every((growth) => growth?.before)) return undefined;
  const areRead = await Promise.all(paths.map((path) => isReadBy(snapshots, trees.now, listChecks(state), path)));
  const areChecked = areRead.includes(true);
  const repeat = !areChecked && growths.every((growth) => growth && saysNothingNew(growth));
  return { paths, areChecked, repeat };
}

interface Growth {
  before: string;
  added: string;
}

/** The text that a file has gained at its end. Missing if it has changed in any other way. */
export async function readGrowth(reader: Reader, from: Tree, to: Tree, path: string): Promise<Growth | undefined> {
  const [before, after] = await Promise.all([readText(reader, from, path), readText(reader, to, path)]);
  return after.length > before.length && after.startsWith(before)
    ? { before, added: after.slice(before.length) }
    : undefined;
}

/** Whether one of these commands names the file, or runs a script that does. */
export async function isReadBy(reader: Reader, tree: Tree, commands: Check[], path: string): Promise<boolean> {
  const files = (await Promise.all(commands.map(({ run }) => listFilesRunBy(reader, tree, run)))).flat();
  const scripts = await Promise.all(files.filter(isSource).map((file) => readText(reader, tree, file)));
  const texts = [...commands.map(({ run }) => run), ...scripts];
  return files.includes(path) || texts.some((text) => text.includes(posix.basename(path)));
}

/** Each new line is a sentence that the file has had but for its numbers. A heading is news. */
function saysNothingNew({ before, added }: Growth): boolean {
  const blurNumbers = (line: string): string => line.replace(/\d+/g, "0");
  const said = new Set(linesOf(before).map(blurNumbers));
  const isRepeat = (line: string): boolean =>
    line.trim() === "" || (said.has(blurNumbers(line)) && /\p{L} \p{L}/u.test(line));
  return linesOf(added).every((line) => (line.startsWith("#") ? before.includes(`${line}\n`) : isRepeat(line)));
}
