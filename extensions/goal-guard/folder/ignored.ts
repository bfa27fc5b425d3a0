// The ignored files in the folder, which no snapshot holds unless the user protects them.

import { join } from "node:path";
import { readTextFile } from "../files.ts";
import type { Goal } from "../goal/goal.ts";
import { isCache, isDependencyFolder } from "../project/dependencies.ts";
import { isLogOrReport } from "../project/file-kinds.ts";
import { createMatcher } from "../project/globs.ts";
import { readTraits } from "../snapshots/disk.ts";
import { storeGit } from "../snapshots/git.ts";
import { RULES_NOW } from "../snapshots/ignores.ts";
import { listParentFolders, naming } from "../snapshots/names.ts";
import type { Change, StoreLocation, Tree } from "../snapshots/snapshots.ts";
import { walkFiles } from "../snapshots/walk.ts";
import type { Folder, FolderContext } from "./folder.ts";

export interface IgnoredFile {
  path: string;
  size: number;
  /** In milliseconds since 1970. */
  changedAt: number;
  /** It is ignored by its own name, and not for the folder that it lies in. */
  isLoose: boolean;
  isDependency: boolean;
}

/** The outermost ignored files and folders, caches aside. A folder's entry ends in a slash. */
export async function listIgnored({ root, gitDir }: StoreLocation, git = storeGit(gitDir, root)): Promise<string[]> {
  const listing = ["ls-files", "-z", "--others", "--ignored", "--directory", ...RULES_NOW];
  const listed = await git.fields(listing);
  const folders = new Set(listed.flatMap((entry) => listParentFolders(entry).slice(-1)));
  const wholes = [...folders].filter((name) => isSelfIgnoringDependencies(join(root, name)));
  const all = new Set([...listed, ...wholes.map((name) => `${name}/`)]);
  const isSkipped = (entry: string): boolean =>
    entry.split("/").some((part) => /^\.(git|wiggum)$/.test(part) || isCache(part));
  return [...all]
    .sort()
    .filter((entry) => !isSkipped(entry) && !listParentFolders(entry).some((above) => all.has(`${above}/`)));
}

/** As uv and Python 3.13 make an environment. Git lists its parts one by one, since snapshots hold every `.gitignore`. */
const isSelfIgnoringDependencies = (folder: string): boolean =>
  isDependencyFolder(folder) && /^(#.*\n)*\*\s*$/.test(readTextFile(join(folder, ".gitignore")) ?? "");

/** Looks at every ignored file, caches aside. */
async function findIgnored(
  location: StoreLocation,
  isWanted: (file: IgnoredFile) => boolean,
  signal?: AbortSignal,
): Promise<IgnoredFile[]> {
  const { pathOf } = naming(location);
  const found: IgnoredFile[] = [];
  for (const entry of await listIgnored(location)) {
    const isInstalled = isDependencyFolder(join(location.root, entry));
    for await (const [name, { size, nlink, mtimeMs, ctimeMs }] of walkFiles(location.root, [entry], signal)) {
      // An install in another project links to the same file, which moves its change time.
      const changedAt = nlink > 1 ? mtimeMs : ctimeMs;
      const isDependency = isInstalled || name.includes("/node_modules/");
      const file = { path: pathOf(name), size, changedAt, isLoose: name === entry, isDependency };
      if (isWanted(file)) found.push(file);
    }
  }
  return found;
}

/** The ignored files that have changed since the run began, or since its site was made again. */
export function findChangedIgnored({ state, snapshots }: FolderContext, signal?: AbortSignal): Promise<IgnoredFile[]> {
  const since = Date.parse(state.unlanded?.at ?? state.started.at);
  return findIgnored(snapshots.location, ({ changedAt }) => changedAt > since, signal);
}

/** The sensitive files of the start that git does not track. Snapshots only describe them, and no commit takes them. */
export const listWithheld = (location: StoreLocation): string[] =>
  [...readTraits(location.gitDir).withheld.keys()].map(naming(location).pathOf);

/** The most ignored files that snapshots take in for being protected. A change to any other is only named to the judge. */
const MOST = { files: 2000, bytes: 256 * 2 ** 20 };

/** `latest` is the last snapshot. Resolves to what the next one will add to it. */
export async function includeProtected(
  folder: Folder,
  { protect, drafted }: Pick<Goal, "protect"> & Partial<Pick<Goal, "drafted">>,
  latest: Tree,
): Promise<Change[]> {
  const own = protect.filter((glob) => !drafted?.protect.includes(glob));
  if (own.length === 0) return [];
  const protects = createMatcher(own);
  const known = folder.tracker.included();
  let files = known.length;
  let bytes = 0;
  function isWanted({ path, size, isDependency }: IgnoredFile): boolean {
    if (isDependency || !protects(path) || isLogOrReport(path)) return false;
    files++;
    bytes += size;
    return files <= MOST.files && bytes <= MOST.bytes;
  }
  const found = new Set((await findIgnored(folder.snapshots.location, isWanted)).map(({ path }) => path));
  if (found.size === 0) return [];
  await folder.tracker.include([...known, ...found]);
  return (await folder.snapshots.changes(latest, await folder.tracker.snapshot())).filter(({ path }) =>
    found.has(path),
  );
}
