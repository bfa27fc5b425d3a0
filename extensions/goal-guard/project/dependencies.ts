import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, posix, relative } from "node:path";
import { z } from "zod";
import { distinctBy } from "../collections.ts";
import { orNothing } from "../errors.ts";
import { readTextFile } from "../files.ts";
import { linesOf, sha256 } from "../text/format.ts";
import { parseJson } from "../text/json.ts";

const FOLDERS = ["node_modules", ".venv", "venv", "vendor", ".yarn", ".bundle", "Pods"];
const CACHE = /^(__pycache__|\.DS_Store|\.\w*cache|\.vite(-temp|st)?|\.tmp)$/;

export const isCache = (name: string): boolean => CACHE.test(name);

export const isDependencyName = (name: string): boolean => FOLDERS.includes(name);

export function isDependencyFolder(folder: string): boolean {
  return isDependencyName(basename(folder)) || isVirtualEnv(folder) || isLibraryOfVirtualEnv(folder);
}

/** A rule such as `lib/` has git ignore a virtual environment's packages without the rest of it. */
function isLibraryOfVirtualEnv(folder: string): boolean {
  return /^lib(64)?$/i.test(basename(folder)) && isVirtualEnv(dirname(folder));
}

export function isVirtualEnv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** What lies directly in a folder, caches aside; for a virtual environment, its packages. Nothing for a file. */
export function listContents(folder: string): string[] | undefined {
  if (isLibraryOfVirtualEnv(folder)) return listContents(dirname(folder));
  if (!isVirtualEnv(folder)) return listChildren(folder);
  const libraries = [join(folder, "Lib"), ...(listChildren(join(folder, "lib")) ?? [])];
  return libraries.flatMap((library) => listChildren(join(library, "site-packages")) ?? []);
}

/** Changes when a package is installed in, or removed from, one of these folders. Nothing where none has any. */
export function stampInstalled(folders: string[]): string | undefined {
  const packages = [...new Set(folders)].flatMap(listDependencyEntries);
  return packages.length ? sha256(packages.join("\0")).slice(0, 12) : undefined;
}

const listDependencyEntries = (cwd: string): string[] => FOLDERS.flatMap((name) => listContents(join(cwd, name)) ?? []);

function listChildren(folder: string): string[] | undefined {
  return orNothing(() => readdirSync(folder))?.flatMap((name) => (isCache(name) ? [] : join(folder, name)));
}

export interface Package {
  /** In the spelling of `listPackageNames`. */
  name: string;
  version: string;
  /** The names of the packages that it depends on. */
  needs: string[];
  /** The files and folders that it consists of. */
  paths: string[];
}

const PACKAGE_FOLDER =
  /^(?:.*?\/)??(?:node_modules\/((?:@[^/]+\/)?[^.@/][^/]*)|site-packages\/([^/-]+)-([^/]+)\.dist-info)(?=\/|$)/;
const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({
  version: z.string().catch(""),
  dependencies: Names,
  peerDependencies: Names,
  optionalDependencies: Names,
});

/** Python takes `-`, `_` and `.` in a name for the same, and ignores case. */
const normalize = (name: string): string => name.toLowerCase().replace(/[_.]/g, "-");

/** Every word of a manifest or a lock file that could name a package. */
export const listPackageNames = (text: string): string[] => (text.match(/(@[\w.-]+\/)?[\w.-]+/g) ?? []).map(normalize);

/** The packages of Node's or Python's that these paths, which lead from `cwd`, belong to. */
export function readPackages(cwd: string, paths: string[]): Package[] {
  const matches = paths.map((path) => PACKAGE_FOLDER.exec(path)).filter((match) => match !== null);
  return distinctBy(matches, ([folder]) => folder).map(([folder, nodeName, pythonName = "", version = ""]) => {
    const read = (file: string): string => readTextFile(join(cwd, folder, file)) ?? "";
    if (nodeName) {
      const { version, ...kinds } = Manifest.parse(parseJson(read("package.json")) ?? {});
      const needs = Object.values(kinds).flatMap(Object.keys).map(normalize);
      return { name: normalize(nodeName), version, needs, paths: [folder] };
    }
    const needs = (read("METADATA").match(/(?<=^Requires-Dist: )[\w.-]+/gm) ?? []).map(normalize);
    const files = linesOf(read("RECORD")).map((line) => posix.join(folder, "..", line.split(",")[0] ?? ""));
    return { name: normalize(pythonName), version, needs, paths: [folder, ...files] };
  });
}

/** The packages that are installed in this folder. */
export function listPackages(cwd: string): Package[] {
  const unscoped = listDependencyEntries(cwd).flatMap((path) =>
    basename(path).startsWith("@") ? (listChildren(path) ?? []) : path,
  );
  const paths = unscoped.map((path) => relative(cwd, path).replaceAll("\\", "/"));
  return readPackages(cwd, paths);
}
