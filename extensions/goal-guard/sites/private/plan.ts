// Begins the layout of a private site, by what this machine can mount.

import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin, tryLstat } from "../../files.ts";
import { isVirtualEnv, listContents } from "../../project/dependencies.ts";
import { findAbility } from "../fence/fence.ts";
import { canMount } from "../fence/namespaces.ts";
import { listActiveEnvironments, listEnvironments } from "../fence/tool-folders.ts";
import { copyAll, fitsIn, type PathMove, repointAll } from "./copy.ts";
import { besideSite, type Layer, type Layout, readLayout } from "./layout.ts";

const MOST_COPIED_BYTES = 2 ** 30;

/** For each copy of an environment, the packages that its original had then. */
const stamps = new WeakMap<Layer, string>();
const readStamp = (environment: string): string =>
  (listContents(environment) ?? []).map((path) => `${path} ${tryLstat(path)?.ctimeMs}`).join("\n");

/** `source` is the root that the site is a copy of: the user's folder, or an isolated run's site. */
export async function planLayout(source: string, root: string): Promise<Layout> {
  mkdirSync(root, { recursive: true });
  const parent = readLayout(source);
  const isMounted = parent?.isMounted ?? (await findAbility()).method === "namespaces";
  const project = parent?.isMounted ? parent.project : source;
  const layout: Layout = { root, project, isMounted, layers: [], parent: parent?.root };
  const environments = new Set(listEnvironments().map((path) => realpathSync(path)));
  const projects = [project, parent?.project ?? project];
  for (const at of [...environments].filter((path) => !projects.some((each) => isWithin(path, each)))) {
    const upper = besideSite(root, "environments", String(layout.layers.length));
    const layer = { at, lower: listLower(parent, at), upper };
    const provided = isMounted && (await canMount(layer, root)) ? layer : await copyEnvironment(layer, source, layout);
    if (provided) layout.layers.push(provided);
  }
  return layout;
}

/** With no overlay, the site gets a copy of the active virtual environment. Any other stays as it is, and read-only. */
async function copyEnvironment(layer: Required<Layer>, source: string, layout: Layout): Promise<Layer | undefined> {
  const { at, lower, upper } = layer;
  const [original = at] = lower;
  const { signal } = new AbortController();
  const stamp = readStamp(original);
  const name = basename(original);
  const from = dirname(original);
  rmSync(upper, { recursive: true, force: true });
  const isActive = listActiveEnvironments().some((path) => realpathSync(path) === at);
  if (!isActive || !isVirtualEnv(original) || !(await fitsIn(from, name, { bytes: MOST_COPIED_BYTES }, signal)))
    return undefined;
  await copyAll(name, { from, to: upper }, signal);
  const copy = join(upper, name);
  const move = findMove(source, layout);
  if (move) await repointAll(copy, [{ from: original, to: copy }, move], signal);
  const copied = { at, lower: [], upper: copy };
  stamps.set(copied, stamp);
  return copied;
}

/** Copies an environment again if a package has come or gone in its original. Nothing of the site may be mounted. */
export async function renewEnvironments(source: string, layout: Layout): Promise<void> {
  for (const layer of layout.layers.filter((each) => stamps.has(each))) {
    const { at, upper = "" } = layer;
    const lower = listLower(readLayout(source), at);
    if (stamps.get(layer) === readStamp(lower[0] ?? at)) continue;
    const renewed = await copyEnvironment({ at, lower, upper: dirname(upper) }, source, layout);
    layout.layers = layout.layers.flatMap((each) => (each === layer ? (renewed ?? []) : each));
  }
}

/** What shows through at that place. `own` is the source's file or folder, if that is no layer itself. */
export function listLower(source: Layout | undefined, at: string, own = at): Layer["lower"] {
  const layer = source?.layers.find((each) => each.at === at);
  return layer ? [layer.upper ?? [], layer.lower].flat() : [own];
}

/**
 * How paths must be rewritten for the site. Undefined for a mounted one, where whatever names the project's path leads
 * into the site already.
 */
export const findMove = (source: string, { isMounted, root }: Layout): PathMove | undefined =>
  isMounted ? undefined : { from: source, to: root };
