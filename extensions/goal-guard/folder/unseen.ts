// What a run has changed that is in no diff: commits, ignored files and packages. The judge is told of it, and the
// checks must pass without what stays behind.

import { join, posix } from "node:path";
import { groupBy } from "../collections.ts";
import { hasMoved, type Moves, wordMoves } from "../evidence/commits.ts";
import { classifyPath } from "../evidence/pack/diffs.ts";
import { showPath, spellOut } from "../evidence/pack/text.ts";
import { readIfFile, tryLstat } from "../files.ts";
import { createTestMatcher } from "../goal/path-policy.ts";
import { buildRunPolicy, createOutputTest, goalOf } from "../ledger/state.ts";
import { listPackageNames, readPackages } from "../project/dependencies.ts";
import {
  isBuildFolder,
  isData,
  isDatabase,
  isExpectation,
  isImage,
  isLogOrReport,
  isSensitive,
  isSource,
} from "../project/file-kinds.ts";
import { isManifest } from "../project/manifests.ts";
import { listParentFolders } from "../snapshots/names.ts";
import { type Change, type Content, pathsOf, readText } from "../snapshots/snapshots.ts";
import { formatList, oneLine, texts } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { createWorkerTimeTest } from "./authorship.ts";
import type { FolderContext } from "./folder.ts";
import { findChangedIgnored, type IgnoredFile } from "./ignored.ts";
import { listUncommitted } from "./repo/log.ts";

export interface Unseen {
  signals: string[];
  facts: string[];
  commits?: string;
  /** What the run has written that no commit or landing takes along, and that the checks may therefore not need. */
  leftBehind: string[];
  images: LooseImage[];
}

/** An image that was written during the run and is in no diff: git ignores it, or it is a by-product. */
export interface LooseImage {
  path: string;
  /** In milliseconds since 1970. */
  changedAt: number;
  /** Missing if the file has changed again. */
  read(): Content | undefined;
}

/** What installers write last. */
const INSTALL_RECORD =
  /\/(\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*|\.yarn-(integrity|state\.yml)|install-state\.gz|[^/]+\.dist-info\/[^/]+|pyvenv\.cfg|modules\.txt|installed\.json|Manifest\.lock)$/;
/** Tools keep their own state among the packages, in folders such as `.prisma`. */
const TOOL_STATE = /(^|\/)node_modules\/\.(?!pnpm\/|bin\/)[^/]+\/|\.pyc$/;
const MOST = { files: 5, diffChars: 1500, settingsBytes: 4096, handEdits: 20, imageBytes: 20_000_000 };

export async function findUnseen(context: FolderContext, moves?: Moves): Promise<Unseen> {
  const { folder, snapshots, state, control } = context;
  const [changed, tests, commits] = await Promise.all([
    findChangedIgnored(context, control.signal),
    wordUsersTestChanges(context),
    moves && wordCommits(context, moves),
  ]);
  const ownPaths = pathsOf(changed.filter(({ isDependency }) => !isDependency));
  const written = changed.filter(({ path }) => !isLogOrReport(path));
  const everyones = await snapshots.changes(state.origin, state.trees.now);
  const hidden = everyones.some(({ path }) => path.endsWith(".gitignore")) ? await folder.tracker.hidden() : [];
  const { protects } = buildRunPolicy(state);
  const own = written.filter(({ isDependency }) => !isDependency);
  const settings = own
    .filter(({ path, isLoose }) => isLoose && posix.basename(path).startsWith("."))
    .slice(0, MOST.files);
  const rest = own.filter(({ path, isLoose }) => (isLoose && isSource(path)) || protects(path) || isExpectation(path));
  const edited = findEditedDependencies(everyones, written);
  const listed = (name: string, files: IgnoredFile[]): string | false =>
    files.length > 0 && prompt(`judge-question#${name}`, { paths: formatList(pathsOf(files).sort().map(showPath)) });
  const unshown = hidden.length > 0 && prompt("judge-question#hidden", { paths: formatList(hidden, 40) });
  return {
    signals: texts([
      listed("edited-dependencies", edited),
      ...settings.map((file) => wordSettingsFile(folder.cwd, file)),
    ]),
    facts: texts([unshown, listed("ignored-written", rest), ...tests]),
    leftBehind: await findLeftBehind(context, changed),
    images: listLooseImages(folder.cwd, [...ownPaths, ...state.paths.byproducts]),
    commits,
  };
}

function listLooseImages(cwd: string, paths: string[]): LooseImage[] {
  return [...new Set(paths)].filter(isImage).flatMap((path) => {
    const file = join(cwd, path);
    const stats = tryLstat(file);
    if (!stats?.isFile()) return [];
    const { size, ctimeMs } = stats;
    const readBytes = (): Buffer | undefined => (size > MOST.imageBytes ? undefined : readIfFile(file));
    const read = (): Content | undefined =>
      tryLstat(file)?.ctimeMs === ctimeMs ? { size, bytes: readBytes() } : undefined;
    return { path, changedAt: ctimeMs, read };
  });
}

async function wordCommits({ folder, snapshots, state }: FolderContext, moves: Moves): Promise<string> {
  const changes = hasMoved(moves) ? await snapshots.changes(state.trees.untouched, state.trees.now) : [];
  return wordMoves(moves, await listUncommitted(folder.cwd, pathsOf(changes)));
}

function findEditedDependencies(changes: Change[], written: IgnoredFile[]): IgnoredFile[] {
  const all = written.filter(({ path, isDependency }) => isDependency && !TOOL_STATE.test(path));
  const records = all.filter(({ path }) => INSTALL_RECORD.test(path));
  const files = all.filter(({ path }) => !INSTALL_RECORD.test(path));
  const isAskedFor = changes.some(({ path }) => isManifest(path) || classifyPath(path) === "lockfile");
  // An install writes whole packages, each with its manifest. One that had nothing to do still renews its record.
  const hasInstalled =
    isAskedFor || files.length > MOST.handEdits || all.some(({ path }) => /\/(package\.json|RECORD)$/.test(path));
  const installedAt = hasInstalled ? records.reduce((last, { changedAt }) => Math.max(last, changedAt), 0) : 0;
  const later = files.filter(({ changedAt }) => changedAt > installedAt);
  // With no record that we know, only a few files can be told from an install.
  return records.length > 0 || later.length <= MOST.handEdits ? later : [];
}

function wordSettingsFile(cwd: string, { path, size }: IgnoredFile): string {
  const bytes = size <= MOST.settingsBytes && !isSensitive(path) && readIfFile(join(cwd, path));
  const content = bytes ? oneLine(spellOut(bytes.toString()), 300) : "";
  const values = { path: showPath(path), content: content && JSON.stringify(content) };
  return prompt("judge-question#ignored-settings", values).trim();
}

/** A job that we cannot see, such as one in a container, may have written what is taken for the user's. */
async function wordUsersTestChanges({ snapshots, state }: FolderContext): Promise<string[]> {
  const isTest = createTestMatcher(goalOf(state));
  const paths = [...state.paths.user].filter((path) => (isTest(path) || isManifest(path)) && !isSensitive(path));
  if (paths.length === 0) return [];
  const from = state.started.trees.untouched;
  const to = state.trees.untouched;
  const patches = await snapshots.patches(from, to, paths.slice(0, MOST.files), MOST.diffChars);
  return [...patches].map(([path, { text }]) =>
    prompt("judge-question#user-test", { path: showPath(path), diff: spellOut(text) }),
  );
}

const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|tox\.ini|[^/]*requirements.*\.(txt|in))$/;
/** Where setuptools-scm, hatch-vcs and PDM write the version at each install. They need git, which a checkout lacks. */
const VERSION_FILE = /\b(?:version[-_]file|write_to)["']?\s*[=:]\s*["']([^"']+\.py)["']/g;
/** These come with a virtual environment. */
const PYTHONS_OWN = ["pip", "setuptools", "wheel"];

export const declaresPackages = (path: string): boolean => MANIFEST.test(path) || classifyPath(path) === "lockfile";

/** `written` are the ignored files that have changed since the run began. */
async function findLeftBehind(context: FolderContext, written: IgnoredFile[]): Promise<string[]> {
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
