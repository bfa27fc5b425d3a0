// What a run has changed that is in no diff: commits, ignored files and packages. The judge is told of it, and the
// checks must pass without what stays behind.

import { join, posix } from "node:path";
import { hasMoved, type Moves, wordMoves } from "../evidence/commits.ts";
import { classifyPath } from "../evidence/pack/importance.ts";
import { showPath, spellOut } from "../evidence/pack/text.ts";
import { readIfFile, tryLstat } from "../files.ts";
import { createTestMatcher } from "../goal/path-policy.ts";
import { buildRunPolicy, goalOf } from "../ledger/state.ts";
import { isExpectation, isImage, isLogOrReport, isSensitive, isSource } from "../project/file-kinds.ts";
import { isManifest } from "../project/manifests.ts";
import { type Change, type Content, pathsOf } from "../snapshots/snapshots.ts";
import { formatList, oneLine, texts } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import type { FolderContext } from "./folder.ts";
import { findChangedIgnored, type IgnoredFile } from "./ignored.ts";
import { findLeftBehind } from "./left-behind.ts";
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
