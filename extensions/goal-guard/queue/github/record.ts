// What a ticket keeps of its pull request.

import { z } from "zod";

export const Repo = z.object({
  host: z.string(),
  /** As in `owner/name`. */
  name: z.string(),
});
export type Repo = z.infer<typeof Repo>;

export const PullRequest = z.object({
  repo: Repo,
  /** The git remote that leads to the repo. */
  remote: z.string(),
  /** The repo's default branch. */
  base: z.string(),
  /** The goal's branch on the remote, from just before the first push. */
  branch: z.string().optional(),
  /** The last commit of that branch that the run's site holds: pushed by us, or taken in. */
  tip: z.string().optional(),
  /** The last commit that the description gives the proof of. */
  described: z.string().optional(),
  number: z.number().optional(),
  url: z.string().optional(),
  /** The run has taken in commits of others. */
  isShared: z.boolean().optional(),
  isMerged: z.boolean().optional(),
  /** The keys of the comments and red jobs that did not go to the worker. The ledger has those that did. */
  dismissed: z.array(z.string()).default([]),
  followedMs: z.number().default(0),
  /** Why it is not being followed, although its run is done. `comments` go to the worker with the user's answer. */
  halt: z
    .object({
      outcome: z.enum(["blocked", "limit", "paused", "error"]),
      reason: z.string(),
      comments: z.string().optional(),
    })
    .optional(),
});
export type PullRequest = z.infer<typeof PullRequest>;
