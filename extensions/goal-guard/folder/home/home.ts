// Takes hold of .wiggum/ and of the records that it leads to, and brings those to their place.

import { cpSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { codeOf, UserError } from "../../errors.ts";
import { tryLstat } from "../../files.ts";
import { chooseRecordsDir, findRecordsDir, isInWiggumDir, JOURNAL, LINKED, wiggumDir } from "../../paths.ts";
import { userGit } from "../../snapshots/git.ts";
import { formatList } from "../../text/format.ts";
import { isWiped, openCopies, type WiggumCopies } from "./copies.ts";
import { describeOwner, findFolderOwner, takeLock } from "./lock.ts";

export async function lockWiggumDir(cwd: string): Promise<WiggumCopies & { unlock(): void }> {
  const tracked = await refuseCommitted(cwd);
  let unlock = (): void => {};
  try {
    mkdirSync(wiggumDir(cwd), { recursive: true });
    // A pi with another agent folder would keep its records, and so its lock, in another place.
    const owner = findFolderOwner(cwd);
    if (owner) throw new UserError(describeOwner(owner));
    const place = makePlace(cwd);
    unlock = takeLock(cwd, place);
    migrate(cwd, place);
    const copies = openCopies(cwd, place, tracked);
    copies.mend();
    return { ...copies, unlock };
  } catch (error) {
    unlock();
    const cause = codeOf(error);
    if (!cause) throw error;
    const fix = cause === "ENOSPC" || cause === "EDQUOT" ? "Free some disk space." : "Make it a writable folder.";
    throw new UserError(
      `Cannot write to ${wiggumDir(cwd)}, or to its records in ${chooseRecordsDir(cwd)} (${cause}). ${fix}`,
    );
  }
}

/** Restores a deleted .wiggum/ without taking the lock. Returns whether any file had to be put back. */
export function mendWiggumDir(cwd: string): boolean {
  const place = chooseRecordsDir(cwd);
  return isWiped(cwd) && existsSync(place) && openCopies(cwd, place).mend();
}

/** Records that came with a clone would have us write their files and run their commands. */
async function refuseCommitted(cwd: string): Promise<string[]> {
  if (!existsSync(wiggumDir(cwd))) return [];
  const listing = userGit(cwd).fields(["ls-files", "-z", "--", ".wiggum"]);
  const tracked = await listing.catch(() => []);
  const isRecord = (path: string): boolean => ["store", "runs", JOURNAL].includes(path.split("/")[1] ?? "");
  const records = tracked.filter((path) => isRecord(path) && existsSync(join(cwd, path)));
  if (records.length === 0) return tracked;
  throw new UserError(
    `git tracks records of goal runs here (${formatList(records, 2)}), so they may be somebody else's, and are not used. ` +
      "If they are yours, run `git rm -r --cached .wiggum`. If not, delete .wiggum/.",
  );
}

const COPY = { recursive: true, force: true, preserveTimestamps: true };

/** Records that the links lead to are copied, since the folder that they were made for may still use them. */
function makePlace(cwd: string): string {
  const place = chooseRecordsDir(cwd);
  const found = findRecordsDir(cwd);
  if (found !== place) {
    rmSync(`${place}.new`, { recursive: true, force: true });
    mkdirSync(`${place}.new`, { recursive: true, mode: 0o700 });
    cpSync(found, `${place}.new`, { ...COPY, filter: (file) => basename(file) !== "lock" });
    renameSync(`${place}.new`, place);
  }
  // Snapshots hold copies of files that only their owner may read.
  mkdirSync(place, { recursive: true, mode: 0o700 });
  return place;
}

/** Takes what format version 1 keeps in .wiggum/ out of the tree. The caller holds the folder. */
function migrate(cwd: string, place: string): void {
  const home = wiggumDir(cwd);
  const isSameDisk = statSync(home).dev === statSync(place).dev;
  for (const name of [...LINKED, JOURNAL] as const) {
    const from = join(home, name);
    const to = join(place, name);
    const spent = join(home, `${name}.moved`);
    rmSync(spent, { recursive: true, force: true });
    // Big files go aside by a rename, which cannot leave the disk.
    if (name === "aside" && !isSameDisk) {
      if (!isInWiggumDir(cwd, name)) rmSync(from, { force: true });
      mkdirSync(from, { recursive: true });
    } else if (!isInWiggumDir(cwd, name) || tryLstat(from)?.isSymbolicLink()) continue;
    else if (isSameDisk && !existsSync(to)) renameSync(from, to);
    else {
      cpSync(from, to, COPY);
      renameSync(from, spent);
      rmSync(spent, { recursive: true });
    }
  }
}
