// File names. A *name* is relative to the repo's root, as git has it; a *path* is relative to where pi started.

import { readdirSync } from "node:fs";
import { posix, relative, sep } from "node:path";
import { orNothing } from "../errors.ts";
import { tryLstat } from "../files.ts";
import { decode, encode } from "../text/bytes.ts";
import type { StoreLocation } from "./snapshots.ts";

/** The folders above a name, outermost first. */
export function listParentFolders(name: string): string[] {
  return Array.from(name.matchAll(/\/(?!$)/g), (slash) => name.slice(0, slash.index));
}

export function isOurs(name: string): boolean {
  return /(^|\/)\.wiggum\//.test(name);
}

export function naming({ root, cwd }: StoreLocation): Record<"nameOf" | "pathOf", (given: string) => string> {
  const prefix = relative(root, cwd).split(sep).join("/");
  return {
    nameOf: (path) => posix.join(prefix, path),
    pathOf: (name) => (prefix ? posix.relative(`/${prefix}`, `/${name}`) || `../${posix.basename(name)}` : name),
  };
}

export function fileAt(root: string, name: string): Buffer {
  return encode(`${root}/${name}`);
}

/** Where the disk ignores letter case, a file answers to many names. Only the one that its folder lists counts. */
export const ignoresCase = (root: string): boolean => [".GIT", ".WIGGUM"].some((name) => tryLstat(fileAt(root, name)));

export const foldCase = (name: string): string => name.normalize().toLowerCase();

export const otherForms = (name: string): string[] =>
  [name.normalize("NFC"), name.normalize("NFD")].filter((form) => form !== name);

/** Gives a name as the disk spells it, as far as it exists. It lists each folder once, so make one for each pass. */
export function createSpeller(root: string): (name: string) => string {
  if (!ignoresCase(root)) return (name) => name;
  const listings = new Map<string, Map<string, string>>();
  function spellChild(folder: string, part: string): string {
    if (!listings.has(folder)) {
      const children = listChildNames(fileAt(root, folder));
      listings.set(folder, new Map(children.map((child) => [foldCase(child), child.normalize()])));
    }
    const listed = listings.get(folder)?.get(foldCase(part));
    // Git on macOS composes accents, whatever the disk has.
    return listed === undefined || listed === part.normalize() ? part : listed;
  }
  return (name) => name.split("/").reduce((above, part) => (above ? `${above}/` : "") + spellChild(above, part), "");
}

/** Git lists a folder with a slash at its end. */
export const withoutSlash = (entry: string): string => entry.replace(/\/$/, "");

/** The name in a line of `ls-tree` or `ls-files --stage`. It may hold a tab itself. */
export const takeListedName = (line: string): string => line.slice(line.indexOf("\t") + 1);

/** A folder's children, also those whose names are not UTF-8. Empty if it cannot be read. */
export const listChildNames = (folder: Buffer): string[] =>
  (orNothing(() => readdirSync(folder, "buffer")) ?? []).map(decode);
