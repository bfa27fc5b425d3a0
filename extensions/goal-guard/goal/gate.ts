// What a gate knows of a branch besides its files.

import { z } from "zod";

export const Gate = z.object({
  /** The description and the commit messages are the author's claims, and never the user's words. */
  description: z.string(),
  log: z.string(),
  /** A maintainer has accepted the changed expectations of this commit, which is the one that is gated. */
  accepted: z.object({ commit: z.string(), by: z.string().optional() }).optional(),
});
export type Gate = z.infer<typeof Gate>;
