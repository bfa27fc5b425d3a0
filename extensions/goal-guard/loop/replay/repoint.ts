// Makes what still leads into the user's folder lead into the checkout: symlinks, and a Python environment's scripts
// and editable installs. Otherwise a replay would measure today's code, or write to it.

import { readdir, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { statOf } from "../../evidence/disk.ts";

export interface Move {
  from: string;
  to: string;
}

const EDITABLE_INSTALL = /\.(pth|egg-link)$|^__editable__.*\.py$/;
const MAX_SCRIPT_BYTES = 1_000_000;

/** The same place in the checkout, for an absolute path inside the user's folder. */
export function moved(path: string, { from, to }: Move): string | undefined {
  const way = relative(from, path);
  return isAbsolute(path) && way.split(sep)[0] !== ".." && !isAbsolute(way) ? join(to, way) : undefined;
}

export async function repoint(move: Move, signal: AbortSignal, folder = move.to): Promise<void> {
  signal.throwIfAborted();
  const holdsScripts = /^(bin|Scripts)$/.test(basename(folder)) && statOf(join(dirname(folder), "pyvenv.cfg"));
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await repoint(move, signal, path);
    else if (entry.isSymbolicLink()) await repointLink(path, move);
    else if (holdsScripts || EDITABLE_INSTALL.test(entry.name)) await repointText(path, move);
  }
}

/** A relative link out of the repo keeps its real target, which it would lose in the temp folder. */
async function repointLink(link: string, move: Move): Promise<void> {
  const target = await readlink(link);
  const real = resolve(move.from, relative(move.to, dirname(link)), target);
  const wanted = moved(real, move) ?? real;
  if (resolve(dirname(link), target) === wanted) return;
  await rm(link);
  await symlink(wanted, link);
}

async function repointText(file: string, { from, to }: Move): Promise<void> {
  if ((statOf(file)?.size ?? 0) > MAX_SCRIPT_BYTES) return;
  const text = await readFile(file, "utf8");
  if (text.includes("\0") || !text.includes(from)) return;
  // A neighbour such as `project-2` begins with the same letters.
  const [head, ...rest] = text.split(from);
  await writeFile(file, head + rest.map((part) => (/^[\w.-]/.test(part) ? from : to) + part).join(""));
}
