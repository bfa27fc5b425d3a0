// Finds what a run has written that no commit or landing takes along: ignored source, worktrees and undeclared packages.

import { join, posix } from "node:path";
import { groupBy } from "../collections.ts";
import { classifyPath } from "../evidence/pack/importance.ts";
import { readIfFile, tryLstat } from "../files.ts";
import { createOutputTest } from "../ledger/state.ts";
import { listPackageNames, readPackages } from "../project/dependencies.ts";
import { isBuildFolder, isData, isDatabase, isLogOrReport, isSource } from "../project/file-kinds.ts";
import { listParentFolders } from "../snapshots/names.ts";
import { pathsOf, readText } from "../snapshots/snapshots.ts";
import { createWorkerTimeTest } from "./authorship.ts";
import type { FolderContext } from "./folder.ts";
import type { IgnoredFile } from "./ignored.ts";

const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|tox\.ini|[^/]*requirements.*\.(txt|in))$/;

/** Where setuptools-scm, hatch-vcs and PDM write the version at each install. They need git, which a checkout lacks. */
const VERSION_FILE = /\b(?:version[-_]file|write_to)["']?\s*[=:]\s*["']([^"']+\.py)["']/g;

/** These come with a virtual environment. */
const PYTHONS_OWN = ["pip", "setuptools", "wheel"];

export const declaresPackages = (path: string): boolean => MANIFEST.test(path) || classifyPath(path) === "lockfile";

/** `written` are the ignored files that have changed since the run began. */
export async function findLeftBehind(context: FolderContext, written: IgnoredFile[]): Promise<string[]> {
  const { state, folder } = context;
  const isOutput = createOutputTest(state);
  const isWorkers = createWorkerTimeTest(state);
  const workers = written.filter(
    ({ path, changedAt }) => isWorkers(changedAt) && !isOutput(path) && !isLogOrReport(path),
  );
  const startedAt = Date.parse(state.started.at);

  /** Data stays in the user's folder, which is all that a run with no commit delivers. */
  const isNewData = (path: string): boolean =>
    state.started.request.commit === true &&
    isData(path) &&
    !isDatabase(path) &&
    (tryLstat(join(folder.cwd, path))?.birthtimeMs ?? 0) > startedAt;
  const own = pathsOf(workers.filter(({ isDependency }) => !isDependency));
  const installed = pathsOf(workers.filter(({ isDependency }) => isDependency));
  const manifests = installed.length || own.some(isSource) ? await readManifests(context) : [];
  const generated = manifests.flatMap((text) => Array.from(text.matchAll(VERSION_FILE), ([, path]) => `/${path}`));
  const isGenerated = (path: string): boolean => generated.some((ending) => `/${path}`.endsWith(ending));
  const files = own.filter((path) => (isSource(path) && !isGenerated(path)) || isNewData(path));
  const worktrees = [...state.paths.byproducts].flatMap((path) => findWorktree(folder.cwd, path) ?? []);
  const packages = findUndeclared(folder.cwd, manifests, installed);
  // A build tool does not mend its folder when single files are taken out, nor while its notes say that all is built.
  const findBuildFolder = (path: string) =>
    listParentFolders(path).find((above) => isBuildFolder(posix.basename(above)));
  const wholes = files.map((path) => findWorktree(folder.cwd, path) ?? findBuildFolder(path) ?? path);
  const notes = files.length ? pathsOf(written).filter((path) => path.endsWith(".tsbuildinfo")) : [];
  return [...new Set([...wholes, ...worktrees, ...packages, ...notes])].sort();
}

/** The linked worktree inside `cwd` that holds this path, if one does. */
export function findWorktree(cwd: string, path: string): string | undefined {
  const isLinked = (above: string): boolean => /\/worktrees\/[^/]+\n$/.test(`${readIfFile(join(cwd, above, ".git"))}`);
  return listParentFolders(path).find((above) => !above.endsWith("..") && isLinked(above));
}

async function readManifests({ state: { trees }, snapshots }: FolderContext): Promise<string[]> {
  const paths = (await snapshots.list(trees.now)).filter(declaresPackages);
  return Promise.all(paths.map((path) => readText(snapshots, trees.now, path)));
}

/** The paths of the packages with these files that no manifest or lock file names, and no named package needs. */
function findUndeclared(cwd: string, manifests: string[], files: string[]): string[] {
  const packages = readPackages(cwd, files);
  const declared = new Set([...PYTHONS_OWN, ...manifests.flatMap(listPackageNames)]);
  // A set visits what is added while it is walked, so this reaches the packages that those need in turn.
  const needed = new Set(packages.filter(({ name }) => declared.has(name)));
  const byName = groupBy(packages, ({ name }) => name);
  for (const { needs } of needed)
    for (const other of needs.flatMap((name) => byName.get(name) ?? [])) needed.add(other);
  return packages.filter((each) => !needed.has(each)).flatMap(({ paths }) => paths);
}
