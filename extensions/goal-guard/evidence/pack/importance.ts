// Orders changed files by how much the judge needs to see them.

import type { Change } from "../../snapshots/snapshots.ts";
import { ANSWER } from "./text.ts";

const ROLES = ["answer", "source", "lockfile", "generated"] as const;

export type Role = (typeof ROLES)[number];

const LOCKFILE = /(?:\.lockb?|[.-]lock\.(?:json|ya?ml)|(?:^|\/)(?:go\.sum|npm-shrinkwrap\.json))$/;

const GENERATED =
  /(?:^|\/)(?:node_modules|vendor|dist|coverage|__pycache__|\.venv|generated)\/|\.(?:min\.(?:js|css)|map|pb\.go|generated\.\w+)$|_pb2\.py$/;

export function classifyPath(path: string): Role {
  if (path === ANSWER.path) return "answer";
  if (LOCKFILE.test(path)) return "lockfile";
  return GENERATED.test(path) ? "generated" : "source";
}

export function classifyChange({ before, after }: Change): "added" | "deleted" | "modified" {
  if (!before) return "added";
  return after ? "modified" : "deleted";
}

/** By role, and then the least crowded first: a flood of files in one place cannot bury a change made elsewhere. */
export function sortByImportance(changes: Change[]): Change[] {
  const top: Folder = { branches: 0, folders: new Map() };
  const homes = changes.map((change) => {
    // Every status has a tree of its own.
    const home = [classifyChange(change), ...change.path.split("/").slice(0, -1)].reduce(enterFolder, top);
    home.branches++;
    return home;
  });
  return changes
    .map((change, i) => ({ change, rank: ROLES.indexOf(classifyPath(change.path)), crowd: measureCrowd(homes[i]) }))
    .sort((a, b) => a.rank - b.rank || a.crowd - b.crowd || byPath(a.change, b.change))
    .map(({ change }) => change);
}

/** The same order in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return Number(a.path > b.path) - Number(a.path < b.path);
}

interface Folder {
  parent?: Folder;
  folders: Map<string, Folder>;
  /** How many changed files, and folders with changes, lie directly in it. */
  branches: number;
}

function enterFolder(parent: Folder, name: string): Folder {
  const folder = parent.folders.get(name) ?? { parent, folders: new Map(), branches: 0 };
  if (!parent.folders.has(name)) parent.branches++;
  parent.folders.set(name, folder);
  return folder;
}

function measureCrowd(folder: Folder | undefined): number {
  return folder?.parent ? measureCrowd(folder.parent) * folder.branches : 1;
}
