// Opens the snapshot store: a bare git directory with its own objects and its own index, whose work tree is the user's
// repo. No setting, ref or `gc` of the user's can reach it, and it never writes to their objects, index or refs.

import { mkdir, readdir, realpath, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import pLimit from "p-limit";
import { UserError } from "../errors.ts";
import { tryLstat, writeAtomically } from "../files.ts";
import { ANSWER_PATH, journalFile, storeDir } from "../paths.ts";
import { endIdle } from "../process/idle.ts";
import { storeGit } from "./git.ts";
import { freezeOutsideRules, freezeRules, ignoredAtStart, readIncludedNames, saveIncluded } from "./ignores.ts";
import { findRenames } from "./merge.ts";
import { naming, withoutSlash } from "./names.ts";
import { editTree } from "./objects.ts";
import { hasGrown, packAll, packOnly, recordSize } from "./pack.ts";
import { findStore, openReader, rootFile } from "./reader.ts";
import { snapshotRef } from "./ref.ts";
import { createScanner } from "./scanner.ts";
import { resetIndex } from "./seed.ts";
import type { Snapshots, Store, StoreLocation, Tracker, Tree } from "./snapshots.ts";
import { findRoot, isLargeRepo } from "./tracked.ts";
import { createWatch } from "./watch.ts";
import { createTreeWatch } from "./watch-tree.ts";

/** Outranks every `.gitattributes`: bytes are stored as they are, and only its content makes a file binary. */
const ATTRIBUTES = "* -text -crlf -ident !eol !filter !diff !working-tree-encoding\n";
/** What a git that was killed, or ran out of space, leaves in each folder. Half a pack can be large. */
const LEFTOVERS = { ".": /\.lock$|^fast_import_crash_/, refs: /\.lock$/, "objects/pack": /^tmp_/ };

/** What can be done with a store without owning its folder: it takes no snapshot, and touches no index. */
export type SharedStore = Snapshots & Pick<Tracker, "included" | "ignoredAtStart">;

export function shareStore(location: StoreLocation): SharedStore {
  const { gitDir } = location;
  return {
    ...openReader(location),
    included: () => readIncludedNames(gitDir).map(naming(location).pathOf),
    renames: (from, to) => findRenames(location, from, to),
    overlay(tree, changes) {
      const { nameOf } = naming(location);
      const edits = changes.map(({ path, after }) => ({ path: nameOf(path), after }));
      return editTree(storeGit(gitDir), tree, edits);
    },

    async ignoredAtStart(paths) {
      const { nameOf, pathOf } = naming(location);
      return (await ignoredAtStart(gitDir, paths.filter((path) => path !== ANSWER_PATH).map(nameOf))).map(pathOf);
    },
  };
}

/** Continues where the last process left off. The caller must own the folder: git's stale locks are cleared. */
export async function openStore(folder: string): Promise<Store> {
  const location = await prepareStore(await realpath(folder));
  const { gitDir } = location;
  const shared = shareStore(location);
  const isLarge = isLargeRepo(location.cwd);
  // A Mac's events come late, so waiting for them pays only where a scan is slow.
  const watch = process.platform === "darwin" && isLarge ? createTreeWatch(location) : createWatch(location);
  let scanner = createScanner(location, watch);
  let wasPacked = false;
  const inTurn = pLimit(1);

  async function begin(): Promise<Tree> {
    const isEmpty = !tryLstat(join(gitDir, "index"));
    location.root = await findRoot(location.cwd);
    await saveRoot(location);
    await Promise.all([resetIndex(location), freezeOutsideRules(location)]);
    scanner = createScanner(location, watch, true);
    const tree = await scanner.snapshot();
    await Promise.all([freezeRules(location, scanner.names()), isEmpty && recordSize(gitDir)]);
    return tree;
  }

  async function include(paths: string[]): Promise<void> {
    await saveIncluded(gitDir, paths.map(naming(location).nameOf));
    scanner = createScanner(location, watch);
  }

  async function hidden(): Promise<string[]> {
    await scanner.snapshot();
    return scanner.crowded().map((name) => withoutSlash(naming(location).pathOf(name)));
  }

  async function keepOnly(trees: Tree[]): Promise<void> {
    if (tryLstat(journalFile(location.cwd))) {
      throw new UserError("Files are swapped out for measuring, so nothing can be pruned now. Try again afterwards.");
    }
    await packOnly(gitDir, [...trees, await scanner.snapshot()]);
  }

  async function pack(): Promise<void> {
    if (!(await hasGrown(gitDir))) return;
    await packAll(gitDir);
    wasPacked = true;
  }

  return {
    ...shared,
    begin: () => inTurn(begin),
    snapshot: () => inTurn(() => scanner.snapshot()),
    snapshotIfChanged: () => inTurn(() => scanner.snapshotIfChanged()),
    watch: watch.start,
    unwatch() {
      watch.close();
      endIdle(gitDir);
    },
    isLarge,
    snapshotOfRef: (ref) => inTurn(async () => snapshotRef(location, ref, await scanner.snapshot())),
    include: (paths) => inTurn(() => include(paths)),
    hidden: () => inTurn(hidden),
    keepOnly: (trees) => inTurn(() => keepOnly(trees)),
    pack: () => inTurn(pack),
    hasGrown: async () => wasPacked || hasGrown(gitDir),
    overlay: (tree, changes) => inTurn(() => shared.overlay(tree, changes)),
  };
}

async function prepareStore(cwd: string): Promise<StoreLocation> {
  const gitDir = storeDir(cwd);
  await mkdir(join(gitDir, "info"), { recursive: true, mode: 0o700 });
  await removeLeftovers(gitDir);
  // Another process may have pruned the store, or made it anew.
  endIdle(gitDir);

  const existing = await findStore(cwd);
  if (existing) return existing;
  const init = ["init", "--bare", "--quiet", "--template="];
  const [root] = await Promise.all([findRoot(cwd), storeGit(gitDir).bytes(init)]);
  await writeFile(join(gitDir, "info", "attributes"), ATTRIBUTES);
  await saveRoot({ cwd, root, gitDir });
  return { cwd, root, gitDir };
}

async function removeLeftovers(gitDir: string): Promise<void> {
  for (const [folder, pattern] of Object.entries(LEFTOVERS)) {
    const dir = join(gitDir, folder);
    const names = tryLstat(dir) ? await readdir(dir) : [];
    for (const name of names.filter((each) => pattern.test(each))) await rm(join(dir, name), { force: true });
  }
}

function saveRoot({ cwd, root, gitDir }: StoreLocation): Promise<void> {
  return writeAtomically(rootFile(gitDir), relative(cwd, root));
}
