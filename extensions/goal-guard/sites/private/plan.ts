// Begins the layout of a private site, by what this machine can mount.

import { mkdirSync, realpathSync } from "node:fs";
import { isWithin } from "../../files.ts";
import { findAbility } from "../fence/fence.ts";
import { canMount } from "../fence/namespaces.ts";
import { listEnvironments } from "../fence/tool-folders.ts";
import type { Move } from "./copy.ts";
import { besideSite, type Layer, type Layout, readLayout } from "./layout.ts";

/** `source` is the root that the site is a copy of: the user's folder, or an isolated run's site. */
export async function planLayout(source: string, root: string): Promise<Layout> {
  mkdirSync(root, { recursive: true });
  const parent = readLayout(source);
  const isMounted = parent?.isMounted ?? (await findAbility()).method === "namespaces";
  const project = parent?.isMounted ? parent.project : source;
  const layout: Layout = { root, project, isMounted, layers: [], parent: parent?.root };
  const environments = new Set(isMounted ? listEnvironments().map((path) => realpathSync(path)) : []);
  for (const at of [...environments].filter((path) => !isWithin(path, project))) {
    const upper = besideSite(root, "environments", String(layout.layers.length));
    const layer = { at, lower: listLower(parent, at), upper };
    if (await canMount(layer, root)) layout.layers.push(layer);
  }
  return layout;
}

/** What shows through at that place. `own` is the source's file or folder, if that is no layer itself. */
export function listLower(source: Layout | undefined, at: string, own = at): Layer["lower"] {
  const layer = source?.layers.find((each) => each.at === at);
  return layer ? [layer.upper ?? [], layer.lower].flat() : [own];
}

/** Nothing for a mounted site, where whatever names the project's path leads into the site already. */
export const findMove = (source: string, { isMounted, root }: Layout): Move | undefined =>
  isMounted ? undefined : { from: source, to: root };
