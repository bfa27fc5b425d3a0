// Images as evidence: which formats can be shown, and what the ledger keeps of those that a verdict cites.

import { z } from "zod";

/** `count` and `megabytes` are for one request to the judge, and stay under what providers accept. */
export const IMAGE_LIMITS = { perProbe: 4, count: 20, megabytes: 20 };

/** The folder, in a run's own, that holds the cited images. */
export const IMAGES_FOLDER = "images";

/** The formats that every provider takes, by how their files begin. */
const SIGNATURES = { png: /^\x89PNG\r\n/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

export function detectFormat(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

const StoredName = z.string().regex(/^[0-9a-f]+\.(png|jpeg|gif|webp)$/);

export const CitedImage = z.object({
  path: z.string(),
  /** What made it: a probe, a check on the judged tree, the run's change, or nobody during the run. */
  origin: z.enum(["probe", "check", "changed", "unchanged"]),
  probe: z.string().optional(),
  /** Files in the run's `images` folder. */
  start: StoredName.optional(),
  now: StoredName,
  /** The ids of the criteria that cite it. */
  criteria: z.array(z.string()),
});
export type CitedImage = z.infer<typeof CitedImage>;

/** What a judge looked at on the way to one verdict. */
export const Sight = z.object({
  takesImages: z.boolean(),
  /** It asked for an image, or the change has a page, a style sheet or an image in it. */
  wasCalledFor: z.boolean(),
  /** How many images of the judged tree reached it. */
  shown: z.number(),
  cited: z.array(CitedImage),
});
export type Sight = z.infer<typeof Sight>;
