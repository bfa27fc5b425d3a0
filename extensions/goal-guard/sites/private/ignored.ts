// Gives a private site the ignored files that no snapshot holds: dependencies, local settings, data. What is large is
// mounted, where the system can, and the rest is copied. Each is provided again when it has changed.

import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isWithin, tryLstat } from "../../files.ts";
import { isDependencyFolder, isVirtualEnv, listContents } from "../../project/dependencies.ts";
import { isBuildFolder } from "../../project/file-kinds.ts";
import { storeGit } from "../../snapshots/git.ts";
import { listParentFolders, withoutSlash } from "../../snapshots/names.ts";
import type { StoreLocation } from "../../snapshots/snapshots.ts";
import { canMount } from "../fence/namespaces.ts";
import { copyAll, fitsIn, MAX_BYTES } from "./copy.ts";
import { type Layout, readLayout } from "./layout.ts";
import { findMove, listLower, renewEnvironments } from "./plan.ts";

const INCLUDE_FILE = ".worktreeinclude";
/** A mount cannot be removed or renamed, so what is quickly copied is copied. */
const FEW_DEPENDENCIES = { bytes: 4 * 2 ** 20, files: 200 };
const MOST_LAUNCHER_BYTES = 100_000;

interface Provision {
  /** Whether to provide build output. */
  outputs: boolean;
  /** The most that is copied of one entry, dependencies aside. */
  mostBytes?: number;
}

/** It keeps `layout.layers` up to date. Nothing of the site may be mounted while `provide` or `takeOut` runs. */
export function openIgnoredFiles({ root, gitDir }: StoreLocation, layout: Layout, provision: Provision) {
  const { outputs, mostBytes = MAX_BYTES } = provision;
  const dir = layout.root;
  const git = storeGit(gitDir, root);
  const source = readLayout(root);
  const known = new Map<string, { stamp: string; isProvided: boolean }>();
  let included: string[] | undefined;

  const listLayerNames = ({ layers, project }: Layout): string[] =>
    layers.flatMap(({ at }) => (isWithin(at, project) ? relative(project, at) : []));
  const inherited = source ? listLayerNames(source) : [];
  const copy = (name: string, signal: AbortSignal): Promise<void> =>
    copyAll(name, { from: root, to: dir }, signal, findMove(root, layout));

  /** A shallow look, which an install or a build does not get past. Dependencies are left as our commands leave them. */
  function readStamp(name: string): string {
    const places = isDependencyFolder(join(root, name)) ? [root] : [root, dir];
    const files = places.flatMap((place) => listContents(join(place, name)) ?? join(place, name));
    return files.map((file) => `${file} ${tryLstat(file)?.ctimeMs}`).join("\n");
  }

  /** A link in the tree may stand where the user has a folder, and lead anywhere. */
  function isBehindLink(name: string): boolean {
    return listParentFolders(name).some((above) => tryLstat(join(dir, above))?.isDirectory() === false);
  }

  /** A snapshot holds the `.gitignore` of a folder that ignores itself, and nothing else of it. */
  function isVacant(entry: string): boolean {
    const stats = tryLstat(join(dir, entry));
    return !stats || (stats.isDirectory() && readdirSync(join(dir, entry)).join() === ".gitignore");
  }

  function forget(entry: string): void {
    const name = withoutSlash(entry);
    layout.layers = layout.layers.filter(({ at }) => at !== join(layout.project, name));
    if (known.delete(entry) && !isBehindLink(entry)) rmSync(join(dir, name), { recursive: true, force: true });
  }

  /** Provides it whole if it is wanted, and otherwise the parts that `.worktreeinclude` names. */
  async function provideOne(name: string, signal: AbortSignal): Promise<boolean> {
    const isDependency = isDependencyFolder(join(root, name));
    if (isDependency || outputs || !isBuildFolder(basename(name))) {
      const fits = (bytes: number, files?: number) =>
        !inherited.includes(name) && fitsIn(root, name, { bytes, files }, signal);
      const isSmall = await (isDependency ? fits(FEW_DEPENDENCIES.bytes, FEW_DEPENDENCIES.files) : fits(MAX_BYTES));
      // pi itself, which is outside the fence, loads the project's packages from .pi/.
      const isForPi = name.split("/").includes(".pi");
      if (!isSmall && !isForPi && (await overlay(name, signal))) return true;
      if (isSmall || (isDependency && !inherited.includes(name)) || (await fits(mostBytes)))
        return copy(name, signal).then(() => true);
      if (layout.isMounted) return mountReadOnly(name);
    }
    const parts = (await listIncluded()).filter((each) => `${each}/`.startsWith(`${name}/`));
    for (const part of parts) await copy(part, signal);
    return parts.length > 0;
  }

  /** The site's own folder of that name takes what commands write, so we find their changes there, and only those. */
  async function overlay(name: string, signal: AbortSignal): Promise<boolean> {
    if (!layout.isMounted || !tryLstat(join(root, name))?.isDirectory()) return false;
    const at = join(layout.project, name);
    const layer = { at, lower: listLower(source, at, join(root, name)), upper: join(dir, name) };
    if (!(await canMount(layer, dir))) {
      rmSync(layer.upper, { recursive: true, force: true });
      return false;
    }
    layout.layers.push(layer);
    for (const mark of listMarks(name)) await copy(mark, signal);
    return true;
  }

  /** The files by which we know a folder from outside: that it is ignored, and which programs an environment has. */
  function listMarks(name: string): string[] {
    const bin = join(root, name, "bin");
    const programs = isVirtualEnv(join(root, name)) && tryLstat(bin)?.isDirectory() ? readdirSync(bin) : [];
    const marks = [".gitignore", "pyvenv.cfg", ...programs.map((program) => `bin/${program}`)];
    return marks
      .map((mark) => `${name}/${mark}`)
      .filter((mark) => {
        const stats = tryLstat(join(root, mark));
        return (stats?.isFile() || stats?.isSymbolicLink()) && stats.size < MOST_LAUNCHER_BYTES;
      });
  }

  function mountReadOnly(name: string): true {
    const at = join(layout.project, name);
    const isFolder = tryLstat(join(root, name))?.isDirectory();
    mkdirSync(isFolder ? join(dir, name) : dirname(join(dir, name)), { recursive: true });
    if (!isFolder) writeFileSync(join(dir, name), "");
    layout.layers.push({ at, lower: listLower(source, at, join(root, name)) });
    return true;
  }

  async function listIncluded(): Promise<string[]> {
    const named = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`];
    included ??= tryLstat(join(root, INCLUDE_FILE)) ? await git.fields(named) : [];
    return included;
  }

  /** `listed` is what git finds ignored in the source. Resolves to whether anything was written or removed. */
  async function provide(listed: string[], signal: AbortSignal): Promise<boolean> {
    await renewEnvironments(root, layout);
    // Git sees only what the source has written to a layer of its own.
    const isInherited = (entry: string): boolean => inherited.some((name) => `${entry}/`.startsWith(`${name}/`));
    const asEntry = (name: string): string => (tryLstat(join(root, name))?.isFile() ? name : `${name}/`);
    const entries = new Set([...listed.filter((entry) => !isInherited(entry)), ...inherited.map(asEntry)]);
    const stale = [...known].filter(
      ([entry, { stamp }]) => !entries.has(entry) || stamp !== readStamp(withoutSlash(entry)),
    );
    for (const [entry] of stale) forget(entry);
    const fresh = [...entries].filter(
      (entry) => !known.has(entry) && !isBehindLink(entry) && (isInherited(entry) || isVacant(entry)),
    );
    included = undefined;
    for (const entry of fresh) {
      // Known at once, so that a copy which is cut short is made again.
      known.set(entry, { stamp: "", isProvided: false });
      const isProvided = await provideOne(withoutSlash(entry), signal);
      known.set(entry, { isProvided, stamp: readStamp(withoutSlash(entry)) });
    }
    return stale.length + fresh.length > 0;
  }

  const names = (isProvided: boolean): string[] =>
    [...known].flatMap(([entry, state]) => (state.isProvided === isProvided ? withoutSlash(entry) : [])).sort();

  return {
    provide,
    /** Takes away the entries that these names cover, until the next `provide`. */
    takeOut(covering: string[]): void {
      for (const entry of known.keys()) if (covering.some((name) => `${entry}/`.startsWith(`${name}/`))) forget(entry);
    },
    /** The copies that hold these names are made again for the next command. */
    spoil(spoilt: string[]): void {
      const places = new Set(spoilt.flatMap((name) => [...listParentFolders(name), name]));
      for (const [entry, state] of known) if (places.has(withoutSlash(entry))) state.stamp = "";
    },
    /** Takes the copies as they are now for the right ones. */
    accept(): void {
      for (const [entry, state] of known) state.stamp = readStamp(withoutSlash(entry));
    },
    spared: () => [...known.keys()],
    mounted: () => listLayerNames(layout),
    provided: () => names(true),
    lacking: () => names(false),
  };
}
