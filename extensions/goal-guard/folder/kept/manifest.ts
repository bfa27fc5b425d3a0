// The list of what is kept for one run in the user's folder. It lies with the copies, among the records and apart from
// the ledger, since the copies hold secrets and a ledger may be handed around.

import { existsSync, readdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { UserError } from "../../errors.ts";
import { readTextFile, writeAtomically } from "../../files.ts";
import { findRecordsDir } from "../../paths.ts";
import { parseJson } from "../../text/json.ts";
import { StashEntry } from "../repo/stash.ts";
import { Copy } from "./copies.ts";
import { History, MIRROR } from "./history.ts";

const KeptFile = z.object({
  name: z.string(),
  /** The file's stamp at the last look. */
  seen: z.string(),
  /** The copy of the user's last version. */
  copy: Copy.optional(),
  /** The run has removed or overwritten that version. */
  isChanged: z.boolean().optional(),
  /** A version that the run removed or overwrote before the user changed the file again. */
  earlier: Copy.optional(),
});
export type KeptFile = z.infer<typeof KeptFile>;

const Manifest = z.object({
  /** The ignored files. */
  files: z.array(KeptFile),
  /** The files that snapshots only describe, each with the id of that description. Snapshots say who changed them. */
  stubs: z.array(KeptFile.extend({ blob: z.string() })),
  /** The user's entries, oldest first, each with the pack that holds its objects. */
  stash: z.array(StashEntry.extend({ pack: z.string(), isDropped: z.boolean().optional() })),
  stashStamp: z.string().optional(),
  history: History.optional(),
  /** When the run last halted. Ignored files that are newer, and not the worker's, are kept when it goes on. */
  haltedAt: z.number().optional(),
  /** The run is over or has made way. Only what it changed is still listed, and no later change is its doing. */
  isClosed: z.boolean().optional(),
});
export type Manifest = z.infer<typeof Manifest> & { dir: string };

const MANIFEST = "manifest.json";

/** The stamp of a file that is not there. */
export const GONE = "gone";

/** A file's stamp. It leaves out the change time, which making a hard link moves. */
export const formatStamp = (stats: Stats | undefined): string =>
  stats && !stats.isDirectory() ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}` : GONE;

const keptRoot = (cwd: string): string => join(findRecordsDir(cwd), "kept");
export const keptDir = (cwd: string, run: string): string => join(keptRoot(cwd), run);
export const listKeptRuns = (cwd: string): string[] => (existsSync(keptRoot(cwd)) ? readdirSync(keptRoot(cwd)) : []);

export function readManifest(cwd: string, run: string): Manifest | undefined {
  const dir = keptDir(cwd, run);
  const text = readTextFile(join(dir, MANIFEST));
  if (text === undefined) return undefined;
  const manifest = Manifest.safeParse(parseJson(text)).data;
  if (manifest) return { ...manifest, dir };
  throw new UserError(`${join(dir, MANIFEST)} is damaged. Move its folder away: it has copies of your ignored files.`);
}

export const listCopies = ({ files, stubs }: Manifest): Copy[] =>
  [...files, ...stubs].flatMap(({ copy, earlier }) => [copy ?? [], earlier ?? []].flat());

/** Writes the manifest, and then deletes the copies that it no longer names. */
export async function saveManifest(manifest: Manifest): Promise<void> {
  const { dir, ...stored } = manifest;
  const { files, stubs, stash, history, isClosed } = stored;
  if (isClosed && !history && files.length + stubs.length + stash.length === 0)
    return rmSync(dir, { recursive: true, force: true });
  await writeAtomically(join(dir, MANIFEST), JSON.stringify(stored));
  const needed = new Set([MANIFEST, ...listCopies(manifest).map(({ id }) => id), ...stash.map(({ pack }) => pack)]);
  if (history) needed.add(MIRROR);
  for (const name of readdirSync(dir)) if (!needed.has(name)) rmSync(join(dir, name), { recursive: true, force: true });
}
