// Writes what is on disk into a private index.

import type { Stats } from "node:fs";
import { chooseStub, createStatReader, isRecordable, stubEntry } from "./disk.ts";
import { type Git, joinWithNul } from "./git.ts";
import { fileAt } from "./names.ts";
import { blobId, sameEntry, writeBlobs } from "./objects.ts";
import type { Change, Entry } from "./snapshots.ts";

/** From this many files on, they go into one pack rather than a loose object each. */
export const MANY_FILES = 200;
/** Git's time to fill one pack grows with the square of the files in it. */
const FILES_PER_PACK = 10_000;
const PLACEHOLDER: Entry = { mode: "100644", blob: blobId(Buffer.alloc(0)) };

export interface Update {
  /** Entries to set as given, or to remove. */
  entries: Map<string, Entry | undefined>;
  stubs: Buffer[];
  /** Files for git to read. There can be very many, so only their times are kept. */
  files: Map<string, Pick<Stats, "ctimeMs" | "mtimeMs">>;
}

/**
 * Sorts names that may differ from the index, which holds `before` for them, by what has to be done. `see` is shown each
 * file, and answers with the stub under which it was withheld, if any.
 */
export function planUpdate(
  root: string,
  candidates: Pick<Change, "path" | "before">[],
  see?: (name: string, stats: Stats) => string | undefined,
): Update {
  const update: Update = { entries: new Map(), stubs: [], files: new Map() };
  const statOf = createStatReader(root);
  for (const { path: name, before } of candidates) {
    const stats = statOf(name);
    if (!isRecordable(stats)) {
      if (before) update.entries.set(name, undefined);
      continue;
    }
    const stub = chooseStub(fileAt(root, name), stats, see?.(name, stats));
    if (!stub) update.files.set(name, { ctimeMs: stats.ctimeMs, mtimeMs: stats.mtimeMs });
    else if (!sameEntry(before, stubEntry(stub, stats))) {
      update.entries.set(name, stubEntry(stub, stats));
      update.stubs.push(Buffer.from(stub));
    }
  }
  return update;
}

/** Git enters a nested repo only once the index has an entry below it. The next scan finds this one gone. */
export function enterRepo(update: Update, folder: string): void {
  update.entries.set(`${folder}.wiggum-placeholder`, PLACEHOLDER);
}

export async function applyUpdate(git: Git, { entries, stubs, files }: Update): Promise<void> {
  await writeBlobs(git, stubs);
  if (entries.size > 0) {
    const lines = Array.from(entries, ([name, entry]) => `${entry?.mode ?? 0} ${(entry ?? PLACEHOLDER).blob}\t${name}`);
    await git.bytes(["update-index", "-z", "--index-info"], { input: joinWithNul(lines) });
  }
  const names = [...files.keys()];
  const config = names.length >= MANY_FILES ? ["core.bigFileThreshold=1"] : [];
  for (let start = 0; start < names.length; start += FILES_PER_PACK) {
    const input = joinWithNul(names.slice(start, start + FILES_PER_PACK));
    await git.bytes(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input, config });
  }
}
