// Where the parts of a private site lie. Its root is alone in a folder of ours, beside a `.site` folder with the rest.

import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { isWithin, readTextFile, tryLstat } from "../../files.ts";
import { parseJson } from "../../text/json.ts";

/** A file or folder of the user's that the site sees through a mount, and holds no copy of. */
const Layer = z.object({
  /** Where commands see it. */
  at: z.string(),
  /** What shows through, topmost first. With none, `upper` is a whole copy. */
  lower: z.array(z.string()),
  /** The folder that takes what commands write. With none, the layer is read-only. */
  upper: z.string().optional(),
});
export type Layer = z.infer<typeof Layer>;

const Layout = z.object({
  root: z.string(),
  /** The root of the user's folder. */
  project: z.string(),
  /** Whether commands see the site at `project`. If not, the paths in its files lead to `root`. */
  isMounted: z.boolean(),
  layers: z.array(Layer),
  /** The folder of git objects that its repo borrows. */
  objects: z.string().optional(),
  /** The root of the private site that it is a copy of, if it is not one of the user's folder. */
  parent: z.string().optional(),
  /** An isolated run's: the one branch that reaches the user's repo. */
  branch: z.string().optional(),
});
export type Layout = z.infer<typeof Layout>;

export const besideSite = (root: string, ...names: string[]): string => join(dirname(root), ".site", ...names);

/** Undefined if `root` is no private site's. */
export function readLayout(root: string): Layout | undefined {
  const layout = Layout.safeParse(parseJson(readTextFile(besideSite(root, "layout.json")) ?? "")).data;
  return layout?.root === root ? layout : undefined;
}

export function saveLayout(layout: Layout): void {
  mkdirSync(besideSite(layout.root), { recursive: true });
  writeFileSync(besideSite(layout.root, "layout.json"), JSON.stringify(layout), { flush: true });
}

/** The kernel leaves a folder with no permissions in each overlay's work folder. Nothing may be mounted. */
export function clearWorkFolders(root: string): void {
  const work = besideSite(root, "work");
  for (const name of tryLstat(work) ? readdirSync(work) : [])
    if (tryLstat(join(work, name, "work"))) chmodSync(join(work, name, "work"), 0o700);
  rmSync(work, { recursive: true, force: true });
}

/** The roots of the sites whose overlays must be mounted afresh. */
const stale = new Set<string>();

/**
 * Call after writing at or below these real paths from outside the fence. A mounted overlay would go on showing the old
 * files.
 */
export function noteWrittenFromOutside(root: string, paths: string[]): void {
  const uppers = readLayout(root)?.layers.flatMap(({ upper }) => upper ?? []) ?? [];
  if (uppers.some((upper) => paths.some((path) => isWithin(path, upper) || isWithin(upper, path)))) stale.add(root);
}

export const takeStale = (root: string): boolean => stale.delete(root);
