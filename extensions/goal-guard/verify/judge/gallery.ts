// The images of one verdict: what the judge is handed, which of them have reached it, and the copies of those it cites.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { z } from "zod";
import { showPath } from "../../evidence/pack/text.ts";
import { createView } from "../../evidence/view.ts";
import { type CitedImage, detectFormat, IMAGE_LIMITS, IMAGES_FOLDER, type Sight } from "../../judge/images.ts";
import type { Judge, ToolPart } from "../../judge/judge.ts";
import { barePath } from "../../judge/soundness.ts";
import type { Verdict } from "../../judge/verdict.ts";
import { judgedFrom } from "../../ledger/milestones.ts";
import { isSensitive, isVisual } from "../../project/file-kinds.ts";
import type { LooseImage } from "../../sites/site.ts";
import { type Content, pathsOf } from "../../snapshots/snapshots.ts";
import { sha256 } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { VerifyContext } from "../findings.ts";

type Side = "start" | "now";

/** One image file, on each side that has it. */
interface Picture extends Pick<CitedImage, "path" | "origin" | "probe">, Partial<Record<Side, Content>> {}

export interface Gallery {
  /** A request to the judge begins. What an earlier one showed still counts only if `isRepair`. */
  beginRequest(isRepair: boolean): void;
  /** Answers `read_file` on an image. */
  readFile(input: unknown): Promise<ToolPart[]>;
  /** What a probe has drawn, for its answer. */
  present(picture: Picture): ToolPart[];
  /** The image with this id has reached the judge's model. */
  noteShown(id: number): void;
  /** The pictures that a citation names, by their path or their probe's id, of those shown as they are now. */
  findShown(cited: string): Promise<Picture[]>;
  /** Stores the images that the verdict cites. */
  keepCited(verdict: Verdict): Promise<Sight>;
}

const Request = z.object({ path: z.string(), side: z.enum(["start", "now"]).catch("now") });

/** `fromChecks` are the images outside the diff that the checks have written on this tree. */
export function createGallery(context: VerifyContext, { takesImages }: Judge, fromChecks: LooseImage[] = []): Gallery {
  const { snapshots, state } = context;
  const trees = { start: judgedFrom(state), now: state.trees.now };
  const view = createView(snapshots, trees.start, trees.now);
  /** An image's id is its index here. */
  const handed: { picture: Picture; side: Side }[] = [];
  const shown = new Set<Picture>();
  let used = { count: 0, bytes: 0 };
  let hasAsked = false;

  function handOver(picture: Picture, side: Side, caption: string): ToolPart {
    const refuse = (why: string): ToolPart => ({ text: `${caption} ${prompt(`images#${why}`, IMAGE_LIMITS)}` });
    const content = picture[side];
    if (!content) return refuse(picture.probe ? "unwritten" : "absent");
    if (!content.bytes || content.size > IMAGE_LIMITS.megabytes * 1e6) return refuse("too-big");
    if (!detectFormat(content.bytes)) return refuse("unreadable");
    const after = { count: used.count + 1, bytes: used.bytes + content.size };
    if (after.count > IMAGE_LIMITS.count || after.bytes > IMAGE_LIMITS.megabytes * 1e6) return refuse("spent");
    used = after;
    return { text: caption, image: { id: handed.push({ picture, side }) - 1, data: content.bytes.toString("base64") } };
  }

  /** The picture at this path, or the reason why the judge gets none. */
  async function openPicture(given: string): Promise<Picture | string> {
    const path = (await view.find(given)) ?? posix.normalize(given);
    if (isSensitive(path)) return prompt("evidence#sensitive");
    const written = fromChecks.find((image) => image.path === path)?.read();
    if (written) return { path, origin: "check", now: written };
    const [start, now] = await Promise.all([snapshots.read(trees.start, path), snapshots.read(trees.now, path)]);
    // A by-product is carried into every tree, so no snapshot says which code drew it.
    if ((!start && !now) || state.paths.untouchedByproducts.has(path)) return prompt("images#unknown");
    return { path, origin: isSame(start, now) ? "unchanged" : "changed", start, now };
  }

  async function findShown(cited: string): Promise<Picture[]> {
    const bare = barePath(cited);
    const ofProbe = [...shown].filter(({ probe }) => probe === bare);
    if (ofProbe.length > 0 || shown.size === 0) return ofProbe;
    const paths = [posix.normalize(bare), await view.find(bare)];
    return [...shown].filter(({ path }) => paths.includes(path)).slice(-1);
  }

  /** Returns the copy's name. */
  function store(content: Content | undefined): string | undefined {
    const format = content?.bytes && detectFormat(content.bytes);
    if (!content?.bytes || !format) return undefined;
    const folder = join(context.ledger.dir, IMAGES_FOLDER);
    const name = `${sha256(content.bytes).slice(0, 16)}.${format}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), content.bytes, { flush: true });
    return name;
  }

  return {
    findShown,

    beginRequest(isRepair) {
      used = { count: 0, bytes: 0 };
      if (!isRepair) shown.clear();
    },

    async readFile(input) {
      hasAsked = true;
      if (!takesImages) return [{ text: prompt("images#blind") }];
      const { path, side } = Request.parse(input);
      const picture = await openPicture(path);
      if (typeof picture === "string") return [{ text: picture }];
      const values = { path: showPath(picture.path), side: prompt(`images#${side}`) };
      return [handOver(picture, side, prompt(`images#origin-${picture.origin}`, values))];
    },

    present(picture) {
      hasAsked = true;
      if (!takesImages) return [{ text: prompt("images#blind") }];
      const handSide = (side: Side, label: string = side): ToolPart => {
        const values = { id: picture.probe ?? "", path: showPath(picture.path), side: prompt(`images#${label}`) };
        return handOver(picture, side, prompt("images#origin-probe", values));
      };
      return isSame(picture.start, picture.now) ? [handSide("now", "both")] : [handSide("now"), handSide("start")];
    },

    noteShown(id) {
      const image = handed[id];
      if (image?.side === "now") shown.add(image.picture);
    },

    async keepCited({ criteria }) {
      const citing = new Map<Picture, Set<string>>();
      for (const { id, citations } of criteria) {
        const pictures = await Promise.all(citations.map(({ path }) => findShown(path)));
        for (const picture of pictures.flat()) citing.set(picture, (citing.get(picture) ?? new Set<string>()).add(id));
      }
      const cited = [...citing].flatMap(([picture, ids]): CitedImage[] => {
        const now = store(picture.now);
        return now ? [{ ...picture, start: store(picture.start), now, criteria: [...ids] }] : [];
      });
      const wasCalledFor = hasAsked || pathsOf(await snapshots.changes(trees.start, trees.now)).some(isVisual);
      return { takesImages, wasCalledFor, shown: shown.size, cited };
    },
  };
}

function isSame(start: Content | undefined, now: Content | undefined): boolean {
  return start?.bytes !== undefined && now?.bytes?.equals(start.bytes) === true;
}
