// Snapshots, and the ports of their store. Every path is relative to the folder where pi started, with forward slashes,
// and begins with `../` where it lies elsewhere in the repo.

/** Reads snapshots, and makes new ones from them. It never looks at the user's folder. */
export interface Snapshots extends Reader {
  /** `tree` with each path set to its `after` entry, or removed where there is none. */
  overlay(tree: Tree, changes: Pick<Change, "path" | "after">[]): Promise<Tree>;
  /** The files that git takes to have moved between two snapshots. */
  renames(from: Tree, to: Tree): Promise<Rename[]>;
}

export interface Rename {
  from: string;
  to: string;
}

/** Takes snapshots of a folder. */
export interface Tracker {
  /** Freezes the ignore rules that live outside the tree, notes what is ignored now, and takes the first snapshot. */
  begin(): Promise<Tree>;
  /** Tracked and new files of the whole repo as they are on disk, byte for byte, and `.wiggum/answer.md`. */
  snapshot(): Promise<Tree>;
  /** As `snapshot`, but it takes the word of `watch` that nothing has changed. No verdict may rest on it. */
  snapshotIfChanged(): Promise<Tree>;
  /** From the next snapshot on, listens for changes, where the system can be relied on to tell of them. */
  watch(): void;
  unwatch(): void;
  /** A snapshot takes long enough here for a user to feel it. */
  isLarge: boolean;
  /** What a snapshot would be with that commit checked out. */
  snapshotOfRef(ref: string): Promise<Tree>;
  /** Which of these paths were ignored at `begin`. */
  ignoredAtStart(paths: string[]): Promise<string[]>;
  /** Until the next `begin`, snapshots hold these paths although they are ignored. It replaces the earlier list. */
  include(paths: string[]): Promise<void>;
  included(): string[];
  /** Folders and files that ignore rules made since `begin` hide, and that were too many to snapshot anyway. */
  hidden(): Promise<string[]>;
}

/** Keeps the store small. */
export interface StoreUpkeep {
  /** Drops every stored object that neither these trees nor the latest snapshot need. */
  keepOnly(trees: Tree[]): Promise<void>;
  /** Turns the versions of files into deltas, if the store has grown enough for that to pay. */
  pack(): Promise<void>;
  /** Whether the store has grown that much, at any time since it was opened. */
  hasGrown(): Promise<boolean>;
}

export type Store = Snapshots & Tracker & StoreUpkeep;

/** A snapshot: the id of a git tree in the private store. */
export type Tree = string;

export interface Entry {
  mode: "100644" | "100755" | "120000";
  blob: string;
}

/** One path that differs between two snapshots. A rename is a removal and an addition. */
export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
}

/** A file too big to store is described instead, and has no `bytes`. */
export interface Content {
  size: number;
  bytes?: Buffer;
}

export interface StoreLocation {
  /** The folder where pi started. */
  cwd: string;
  /** The top of the user's repo, or `cwd` where there is none. */
  root: string;
  /** The private git directory. */
  gitDir: string;
}

/** Reads snapshots. Never touches the index or the user's files, so any process may use it at any time. */
export interface Reader {
  location: StoreLocation;
  has(tree: Tree): Promise<boolean>;
  /** The list is the caller's own, but its items are shared. */
  changes(from: Tree, to: Tree): Promise<Change[]>;
  /** Every path in the snapshot. */
  list(tree: Tree): Promise<string[]>;
  read(tree: Tree, path: string): Promise<Content | undefined>;
  /** The size in bytes of each blob, in order. For a file too big to store: its real size. */
  sizes(blobs: string[]): Promise<number[]>;
  /** The content of each blob, in order, in one git call. */
  blobs(blobs: string[]): Promise<Content[]>;
  /**
   * The unified diff (hunks only, no headers) of each path, cut to `maxChars` each. Binary files give no entry.
   * With `wholeFunctions`, each hunk takes in all of the function that it changes.
   */
  patches(
    from: Tree,
    to: Tree,
    paths: string[],
    maxChars: number,
    wholeFunctions?: boolean,
  ): Promise<Map<string, Patch>>;
  /** Lines of text files that match an extended regular expression. */
  search(tree: Tree, pattern: string, maxMatches: number): Promise<Match[]>;
}

export interface Patch {
  text: string;
  cut: boolean;
  added: number;
  removed: number;
}

export function pathsOf(changes: Pick<Change, "path">[]): string[] {
  return changes.map(({ path }) => path);
}

export function filterChanges(paths: string[], changes: Change[]): Change[] {
  const wanted = new Set(paths);
  return changes.filter(({ path }) => wanted.has(path));
}

export function blobsOf(changes: Change[]): string[] {
  return changes.flatMap(({ before, after }) => [before?.blob ?? [], after?.blob ?? []].flat());
}

/** A file that is missing, or too big to store, reads as empty. */
export async function readText(reader: Reader, tree: Tree, path: string): Promise<string> {
  return (await reader.read(tree, path))?.bytes?.toString().replace(/^\ufeff/, "") ?? "";
}

/** The changes that undo these. */
export const reverseChanges = (changes: Change[]): Change[] =>
  changes.map(({ path, before }) => ({ path, after: before }));

export interface Match {
  path: string;
  line: number;
  text: string;
}
