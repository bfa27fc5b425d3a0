// Which changes matter most, when not all can be read or shown.

import { ANSWER } from "./pack-text.ts";
import type { Change } from "./store.ts";

const ROLES = ["answer", "source", "lockfile", "generated"] as const;
export type Role = (typeof ROLES)[number];

const LOCKFILE = /(?:\.lockb?|[.-]lock\.(?:json|ya?ml)|(?:^|\/)(?:go\.sum|npm-shrinkwrap\.json))$/;
const GENERATED =
  /(?:^|\/)(?:node_modules|vendor|dist|coverage|__pycache__|\.venv|generated)\/|\.(?:min\.(?:js|css)|map|pb\.go|generated\.\w+)$|_pb2\.py$/;

export function roleOf(path: string): Role {
  if (path === ANSWER.path) return "answer";
  if (LOCKFILE.test(path)) return "lockfile";
  return GENERATED.test(path) ? "generated" : "source";
}

export function statusOf({ before, after }: Change): "added" | "deleted" | "modified" {
  if (!before) return "added";
  return after ? "modified" : "deleted";
}

/** By role, and then the least crowded first: a flood of files in one place cannot bury a change made elsewhere. */
export function byImportance(changes: Change[]): Change[] {
  const branches = new Map<string, Set<string>>();
  for (const change of changes) {
    for (const [folder, branch] of stepsTo(change))
      branches.set(folder, (branches.get(folder) ?? new Set()).add(branch));
  }
  return changes
    .map((change) => ({
      change,
      rank: ROLES.indexOf(roleOf(change.path)),
      crowd: stepsTo(change).reduce((crowd, [folder]) => crowd * (branches.get(folder)?.size ?? 1), 1),
    }))
    .sort((a, b) => a.rank - b.rank || a.crowd - b.crowd || byPath(a.change, b.change))
    .map(({ change }) => change);
}

/** The same order in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return Number(a.path > b.path) - Number(a.path < b.path);
}

/** Each folder on the way to a change, with the branch taken there. Every status has a tree of its own. */
function stepsTo(change: Change): [folder: string, branch: string][] {
  let folder: string = statusOf(change);
  return change.path.split("/").map((branch) => {
    const step: [string, string] = [folder, branch];
    folder += `/${branch}`;
    return step;
  });
}
