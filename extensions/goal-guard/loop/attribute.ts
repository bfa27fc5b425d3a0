// Whose change is it? Pure: from what changed and who was writing, to who answers for each path.

import type { Fence } from "../checks/fence.ts";
import type { Change } from "../evidence/store.ts";
import type { Author } from "../ledger/events.ts";
import type { RunState } from "../ledger/state.ts";
import { ANSWER_PATH } from "../paths.ts";

export interface Situation {
  writing: RunState["writing"];
  /** Where `writing` is a move of ours: the paths that do not hold what it was to put there. */
  astray: Set<string>;
  /** The process died while somebody was writing, so the user may have written since. */
  lost: boolean;
  fence: Fence;
  paths: RunState["paths"];
  /** Whether the file was there before the worker began. */
  existed(change: Change): boolean;
}

export function attribute(change: Change, situation: Situation): Author | "byproduct" {
  const author = authorOf(change.path, situation);
  return change.path !== ANSWER_PATH && isByproduct(change, author, situation) ? "byproduct" : author;
}

function authorOf(path: string, { writing, astray, lost }: Situation): Author {
  // Nobody but the worker writes the answer.
  if (!writing) return path === ANSWER_PATH ? "worker" : "user";
  if (writing.by !== "guard" && !lost) return writing.by;
  if (writing.paths) return writing.paths.includes(path) && !astray.has(path) ? writing.by : "user";
  return writing.by === "worker" ? "unknown" : "user";
}

function isByproduct(change: Change, author: Author, { fence, paths, existed }: Situation): boolean {
  const { path } = change;
  if (author === "worker") {
    // The worker runs the same checks, and is not to blame for the same litter.
    return paths.byproducts.has(path) && (!change.after || !(fence.inScope(path) || fence.protects(path)));
  }
  if (author !== "command") return false;
  if (paths.byproducts.has(path)) return true;
  if (existed(change)) return false;
  // Where the worker ran the command first, its report is known for one by being rewritten twice running.
  if (change.before) return paths.commanded.has(path);
  return !(fence.protects(path) && fence.inScope(path));
}
