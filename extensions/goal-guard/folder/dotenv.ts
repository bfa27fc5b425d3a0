// Learns the secrets in a project's .env files. The judge's process loads this file, so it imports little.

import { type Dirent, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "dotenv";
import { codeOf } from "../errors.ts";
import { readIfFile } from "../files.ts";
import { isCache, isDependencyName } from "../project/dependencies.ts";
import { isBuildFolder, isSensitive } from "../project/file-kinds.ts";
import type { StoreLocation } from "../snapshots/snapshots.ts";
import { createPacer } from "../snapshots/walk.ts";
import { decodeAnyEncoding } from "../text/decode.ts";
import { learnSecrets } from "../text/secrets.ts";

type Project = Pick<StoreLocation, "cwd" | "root">;

/** Keyed by the project's root: the folders in which the last search found a .env file. */
const holders = new Map<string, string[]>();

const isDotenv = ({ name }: Dirent): boolean => /\.env|\.dev\.vars/.test(name) && isSensitive(name);
const isForeign = (name: string): boolean => name === ".git" || isDependencyName(name) || isCache(name);

/** Looks through the whole project, ignored folders too, but not into dependencies or deep into build output. */
export async function searchDotenv(project: Project): Promise<void> {
  const found: string[] = [];
  const open = [project.root];
  const pace = createPacer();
  for (let folder = open.pop(); folder !== undefined; folder = open.pop()) {
    await pace();
    const entries = listEntries(folder);
    if (entries.some(isDotenv)) found.push(folder);
    const isVirtualEnv = entries.some(({ name }) => name === "pyvenv.cfg");
    if (folder !== project.root && (isVirtualEnv || isBuildFolder(basename(folder)))) continue;
    for (const entry of entries) if (entry.isDirectory() && !isForeign(entry.name)) open.push(join(folder, entry.name));
  }
  holders.set(project.root, found);
  learnDotenv(project);
}

/** Reads the files at the project's top, and in the folders that the last search found. Quick enough for every command. */
export function learnDotenv({ cwd, root }: Project): void {
  for (const folder of new Set([cwd, root, ...(holders.get(root) ?? [])])) {
    for (const { name } of listEntries(folder).filter(isDotenv)) {
      const bytes = readIfFile(join(folder, name));
      if (bytes) learnSecrets(parse(decodeAnyEncoding(bytes)));
    }
  }
}

function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // It may have gone meanwhile, or be another user's.
    if (codeOf(error)) return [];
    throw error;
  }
}
