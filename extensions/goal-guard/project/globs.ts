// The globs of `scope` and `protect`, read as people mean them.

import { posix } from "node:path";
import picomatch from "picomatch";
import { UserError } from "../errors.ts";
import { clip } from "../text/format.ts";

const MOST_STARS = { name: 4, glob: 10 };

type Matcher = (path: string) => boolean;

/**
 * Paths are relative to the folder where pi started, with forward slashes. A glob that names a folder covers what is
 * below it. `!glob` excludes, in any position; exclusions alone mean everything else. No globs match nothing.
 */
export function createMatcher(globs: string[]): Matcher {
  const included = globs.filter((glob) => !isExclusion(glob)).map(compile);
  const excluded = globs.filter(isExclusion).map((glob) => compile(glob.slice(1)));
  if (included.length === 0 && excluded.length > 0) included.push(compile("**"));
  return (path) => included.some((matches) => matches(path)) && !excluded.some((matches) => matches(path));
}

/** The files and folders at or below which all matches lie. */
export function listGlobBases(globs: string[]): string[] {
  const bases = globs.filter((glob) => !isExclusion(glob)).map((glob) => picomatch.scan(glob).base);
  return [...new Set(bases.map((base) => posix.normalize(base)))];
}

/** `!(a|b)` is a pattern of its own. */
function isExclusion(glob: string): boolean {
  return glob.startsWith("!") && !glob.startsWith("!(");
}

/** Why the glob cannot be used, if it cannot. Each further star multiplies the time that a near miss takes. */
export function findGlobFault(glob: string): string | undefined {
  const starsIn = (text: string): number => text.match(/\*+|\+\(/g)?.length ?? 0;
  const richest = (_: string, choices: string): string => "*x".repeat(Math.max(...choices.split(",").map(starsIn)));
  const parts = glob.replace(/\{([^{}]*)\}/g, richest).split("/");
  const isSlow = parts.some((part) => starsIn(part) > MOST_STARS.name) || starsIn(parts.join("/")) > MOST_STARS.glob;
  if (!isSlow) return undefined;
  return `The glob ${clip(glob, 80)} has too many stars: at most ${MOST_STARS.name} may stand in one name, and ${MOST_STARS.glob} in all. Write several simpler ones.`;
}

function compile(written: string): Matcher {
  const fault = findGlobFault(written);
  if (fault) throw new UserError(fault);
  const glob = posix.normalize(`./${written}`).replace(/\/$/, "");
  if (glob === ".") return compile("**");
  // `src/*` means the files in src, as in a shell; only a last part with no star is taken for a folder.
  const patterns = posix.basename(glob).includes("*") && !written.endsWith("/") ? [glob] : [glob, `${glob}/**`];
  // Routers name folders `[id]` and `(shop)`.
  const literal = patterns.map((pattern) => pattern.replace(/[[\]()]/g, "\\$&"));
  const matches = picomatch([...patterns, ...literal], { dot: true, windows: false });
  const reach = levelsUp(glob);
  // `../**` takes in the start folder too, though its paths are written with no `../`.
  const coversAllBelow = /^(\.\.\/)*(\.\.|\*\*)$/.test(glob);
  return (path) => {
    if (coversAllBelow) return levelsUp(path) <= reach;
    return levelsUp(path) === reach && (`${path}/`.startsWith(`${glob}/`) || matches(path));
  };
}

function levelsUp(path: string): number {
  return path.split("/").filter((part) => part === "..").length;
}
