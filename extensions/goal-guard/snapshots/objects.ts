// Blobs and trees in the private store, and the stubs that stand for files that are not stored.

import { createHash, randomUUID } from "node:crypto";
import { decode, encode } from "../text/bytes.ts";
import { type Git, GitError, quoteAsGit } from "./git.ts";
import type { Change, Content, Entry, Tree } from "./snapshots.ts";

export const EMPTY_TREE: Tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

// The NUL makes git take a stub for binary, so that diffs and searches pass it by.
const STUB = /^\0not stored: (\d{16}) bytes, modified [\d.e+ -]{24}$/;
const STUB_LENGTH = formatStub({ size: 0, mtimeMs: 0 }).length;

/** Names no object, and is in no file. Git repeats it, which marks the end of an answer. */
const END = `end-${randomUUID()}`;
const ID_BYTES = 20;
const NO_BYTES = Buffer.alloc(0);

export function formatStub({ size, mtimeMs }: { size: number; mtimeMs: number }): string {
  return `\0not stored: ${String(size).padStart(16, "0")} bytes, modified ${String(mtimeMs).padStart(24)}`;
}

export const mayBeStub = (size: number | undefined): boolean => size === STUB_LENGTH;

export function blobId(bytes: Buffer): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.blob === b?.blob && a?.mode === b?.mode;
}

/** Parses `--raw -z` diff output. The paths that it gives are names. */
export function parseChanges(fields: string[]): Change[] {
  const changes: Change[] = [];
  for (let i = 0; i < fields.length; i += 2) {
    const [modeBefore, modeAfter, blobBefore, blobAfter] = (fields[i] as string).slice(1).split(" ");
    const path = fields[i + 1] as string;
    changes.push({ path, before: parseEntry(modeBefore, blobBefore), after: parseEntry(modeAfter, blobAfter) });
  }
  return changes;
}

function parseEntry(mode?: string, blob?: string): Entry | undefined {
  return Number(mode) ? ({ mode, blob } as Entry) : undefined;
}

/** The changes between two trees, by name. */
export async function diffTrees(git: Git, from: Tree, to: Tree): Promise<Change[]> {
  if (from === to) return [];
  return parseChanges(await git.fields(["diff-tree", "-r", "-z", from, to]));
}

/** As `diffTrees`, for two snapshots, and with a git process that is kept. */
export async function diffSnapshots(git: Git, from: Tree, to: Tree): Promise<Change[]> {
  if (from === to) return [];
  const header = `${from} ${to}\n`;
  const answer = decode(await git.ask(["diff-tree", "--stdin", "-r", "-z"], `${header}${END}\n`, `${END}\n`));
  if (!answer.startsWith(header)) throwMissing(`${from} or ${to}`);
  return parseChanges(answer.slice(header.length).split("\0").slice(0, -1));
}

export function toLiteralPathspec(name: string): string {
  return `:(literal)${name}`;
}

interface StoredObject {
  type: string;
  size: number;
  /** Empty, if only `info` was asked for. */
  bytes: Buffer;
}

/** Reads the objects, in the order of `ids`. One that the store lacks gives undefined. */
export async function readObjects(
  git: Git,
  what: "info" | "contents",
  ids: string[],
): Promise<(StoredObject | undefined)[]> {
  if (ids.length === 0) return [];
  const request = `${ids.map((id) => `${what} ${id}\n`).join("")}info ${END}\nflush\n`;
  const answer = await git.ask(["cat-file", "--batch-command", "--buffer"], request, `${END} missing\n`);
  let at = 0;
  return ids.map(() => {
    const start = answer.indexOf("\n", at) + 1;
    const [, type = "", size] = answer.toString("latin1", at, start - 1).split(" ");
    at = start;
    if (!size) return undefined;
    if (what === "info") return { type, size: Number(size), bytes: NO_BYTES };
    at += Number(size) + 1;
    return { type, size: Number(size), bytes: answer.subarray(start, at - 1) };
  });
}

export async function readBlobs(git: Git, blobs: string[]): Promise<Content[]> {
  const objects = await readObjects(git, "contents", blobs);
  return blobs.map((blob, at) => {
    const { size, bytes } = objects[at] ?? throwMissing(blob);
    const stub = size === STUB_LENGTH && STUB.exec(bytes.toString("latin1"));
    return stub ? { size: Number(stub[1]) } : { size, bytes };
  });
}

/** The blob of the file with this name, if the tree has one. Git's own `tree:name` takes some names for revisions. */
export async function findBlob(git: Git, tree: Tree, name: string): Promise<string | undefined> {
  const [first = "", ...rest] = name.split("/");
  const wanted = encode(first);
  const { bytes } = (await readObjects(git, "contents", [tree]))[0] ?? throwMissing(tree);
  // Each entry is a mode, a space, a name, a NUL and an id.
  for (let at = 0, end = bytes.indexOf(0); end > 0; at = end + 1 + ID_BYTES, end = bytes.indexOf(0, at)) {
    if (wanted.compare(bytes, bytes.indexOf(0x20, at) + 1, end) !== 0) continue;
    const id = bytes.toString("hex", end + 1, end + 1 + ID_BYTES);
    const isFolder = bytes.toString("latin1", at, at + 6) === "40000 ";
    if (rest.length === 0) return isFolder ? undefined : id;
    return isFolder ? findBlob(git, id, rest.join("/")) : undefined;
  }
  return undefined;
}

export interface BlobInfo {
  size: number;
  isStub: boolean;
}

/** What each blob stands for, without reading it. A blob that the store lacks has no entry. */
export async function describeBlobs(git: Git, blobs: string[]): Promise<Map<string, BlobInfo>> {
  const infos = new Map<string, BlobInfo>();
  for (const [at, found] of (await readObjects(git, "info", blobs)).entries()) {
    if (found) infos.set(blobs[at] as string, { size: found.size, isStub: false });
  }
  const suspects = [...infos].filter(([, info]) => info.size === STUB_LENGTH).map(([blob]) => blob);
  for (const [i, { size, bytes }] of (await readBlobs(git, suspects)).entries()) {
    infos.set(suspects[i] as string, { size, isStub: !bytes });
  }
  return infos;
}

/** The files that the snapshot only describes. */
export async function listStubs(git: Git, tree: Tree): Promise<{ name: string; blob: string }[]> {
  const listing = await git.text(["ls-tree", "-r", "-z", "--long", tree]);
  const matches = listing.matchAll(new RegExp(`(?:^|\0)\\d+ blob (\\w+) +${STUB_LENGTH}\t([^\0]+)`, "g"));
  const suspects = Array.from(matches, ([, blob = "", name = ""]) => ({ name, blob }));
  const infos = await describeBlobs(git, [...new Set(suspects.map(({ blob }) => blob))]);
  return suspects.filter(({ blob }) => infos.get(blob)?.isStub);
}

export function throwMissing(id: string): never {
  throw new GitError(`The snapshot store no longer holds ${id}.`);
}

export async function writeBlobs(git: Git, blobs: Buffer[]): Promise<void> {
  const input = Buffer.concat(blobs.flatMap((bytes) => [Buffer.from(`blob\ndata ${bytes.length}\n`), bytes]));
  if (blobs.length) await git.bytes(["fast-import", "--quiet"], { input });
}

/** `tree` with these names set or removed. Only the folders above them are read and written. */
export async function editTree(git: Git, tree: Tree, edits: Pick<Change, "path" | "after">[]): Promise<Tree> {
  if (edits.length === 0) return tree;
  const script = [
    "commit refs/unused\ncommitter store <> 0 +0000\ndata 0",
    `M 040000 ${tree} ""`,
    ...edits.flatMap(({ path, after }) => (after ? [] : `D ${quoteAsGit(path)}`)),
    ...edits.flatMap(({ path, after }) => (after ? `M ${after.mode} ${after.blob} ${quoteAsGit(path)}` : [])),
    'ls ""\n',
    "reset refs/unused\n",
  ];
  const listing = await git.text(["fast-import", "--quiet"], { input: script.join("\n") });
  return /^040000 tree (\w+)/.exec(listing)?.[1] ?? EMPTY_TREE;
}
