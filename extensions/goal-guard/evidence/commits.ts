import { z } from "zod";
import { clip, formatList, joined, paragraphs, printable } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";

/** The branch is empty on a detached HEAD, and the commit is absent before the first. */
export const Head = z.object({ branch: z.string(), commit: z.string().optional() });
export type Head = z.infer<typeof Head>;

export interface Commit {
  id: string;
  /** The branches and tags that point at it, remote ones too. */
  refs: string;
  message: string;
  paths: string[];
}

/** What has become of the user's HEAD since the run began. */
export interface Moves {
  from: Head;
  to: Head;
  commits: Commit[];
}

/** The id under which the judge may cite them. */
export const COMMITS = "git-log";

export function hasMoved({ from, to }: Moves): boolean {
  return from.branch !== to.branch || from.commit !== to.commit;
}

export function wordMoves(moves: Moves, uncommitted: string[]): string {
  const from = moves.from.branch || "(detached)";
  const to = moves.to.branch || "(detached)";
  if (!hasMoved(moves)) return prompt("evidence#no-commits", { id: COMMITS, to });
  const commits = moves.commits.map(({ id, refs, message, paths }) =>
    joined([
      `commit ${id}${refs && ` (${refs})`}`,
      clip(printable(message), 600),
      `Files: ${formatList(paths) || "none"}`,
    ]),
  );
  const values = { id: COMMITS, from, to, count: commits.length, uncommitted: formatList(uncommitted) || "none" };
  return paragraphs([prompt("evidence#commits", values), ...commits]);
}
