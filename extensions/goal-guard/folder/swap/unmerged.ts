// Whoever edits a file while it is swapped out edits an older version of it. Their edit stands, and the version that
// belonged there waits in .wiggum/unmerged/. The folder is the whole state: it is settled when the user has emptied it.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { orNothing } from "../../errors.ts";
import { shortenPath, unmergedDir } from "../../paths.ts";
import { COPY_ENDING, copyOut } from "../../snapshots/reader.ts";
import type { Entry, Reader, Tree } from "../../snapshots/snapshots.ts";
import { formatList } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { openDisk } from "./disk.ts";

/** `displaced` has the entry of each path in `home`. */
export function keepUnmerged(reader: Reader, home: Tree, displaced: Map<string, Entry>): Promise<void> {
  const { location } = reader;
  const folder = join(unmergedDir(location.cwd), home.slice(0, 8));
  return copyOut(reader, home, [...displaced.keys()], folder, async (path, copy) => {
    const stub = displaced.get(path);
    if (stub) await openDisk(location).moveAsideTo(path, stub, copy);
  });
}

/** The copies that are waiting, as paths from `cwd`. */
export function listUnmerged(cwd: string): string[] {
  const folder = unmergedDir(cwd);
  const names = orNothing(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => name.endsWith(COPY_ENDING)).map((name) => shortenPath(cwd, join(folder, name)));
}

/** No goal goes on while a copy waits: further work on its file would bury it. */
export function describeUnmerged(cwd: string): string | undefined {
  const copies = listUnmerged(cwd);
  if (copies.length === 0) return undefined;
  return mask(
    "You or a command edited a file while an older version of it was swapped in for measuring. The edit stands, but " +
      `the file may now lack newer work. Its version from before the swap is ${formatList(copies)}. ` +
      "Merge what you want of that into the file, then delete the copy. No goal goes on while it is there.",
  );
}
