// Stores a run's copy of the hidden check outside the project, in a file that only the user may read.

import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { orNothing, UserError } from "../errors.ts";
import { expandHome, isWithin, readTextFile } from "../files.ts";
import type { HiddenFlags } from "../goal/request/request.ts";
import { isCache } from "../project/dependencies.ts";
import type { StoreLocation } from "../snapshots/snapshots.ts";
import { sha256 } from "../text/format.ts";

const Stored = z.object({
  command: z.string(),
  files: z.record(z.string(), z.object({ base64: z.string(), executable: z.boolean() })),
});

type Files = z.infer<typeof Stored>["files"];

export interface Hidden {
  command: string;
  files: Record<string, { bytes: Buffer; executable: boolean }>;
}

const MOST = { files: 2000, megabytes: 16 };

const hiddenDir = (agentDir: string): string => join(agentDir, "goal-hidden");

const hiddenFile = (agentDir: string, digest: string): string => join(hiddenDir(agentDir), `${digest}.json`);

/** Stores a copy of `dir` and the command, so that later edits there do not count. Returns the copy's digest. */
export function keepHidden(
  agentDir: string,
  { cwd, root }: Pick<StoreLocation, "cwd" | "root">,
  { dir, command }: HiddenFlags,
): string {
  const folder = orNothing(() => realpathSync(resolve(cwd, expandHome(dir))));
  if (!folder || !statSync(folder).isDirectory()) throw new UserError(`--hidden names ${dir}, which is no folder.`);
  if (isWithin(folder, root) || isWithin(root, folder)) {
    throw new UserError(`--hidden names ${dir}, where the worker can read it. Give a folder apart from the project.`);
  }
  // Two runs with the same check must not share a file, since each removes its own.
  const text = JSON.stringify({ command, files: readFolder(folder), salt: randomUUID() });
  mkdirSync(hiddenDir(agentDir), { recursive: true, mode: 0o700 });
  writeFileSync(hiddenFile(agentDir, sha256(text)), text, { mode: 0o600, flush: true });
  return sha256(text);
}

export function openHidden(agentDir: string, digest: string): Hidden {
  const text = readTextFile(hiddenFile(agentDir, digest)) ?? "";
  if (sha256(text) !== digest) {
    throw new UserError(
      "The run's copy of the hidden check is gone from pi's agent folder, or was changed. /goal start --hidden DIR --hidden-check CMD runs the goal afresh.",
    );
  }
  const { command, files } = Stored.parse(JSON.parse(text));
  const laid = Object.entries(files).map(([path, { base64, executable }]) => [
    path,
    { bytes: Buffer.from(base64, "base64"), executable },
  ]);
  return { command, files: Object.fromEntries(laid) };
}

/** Deletes the stored copy. Call it only when the run cannot be resumed. */
export function dropHidden(agentDir: string, hidden: string | undefined): void {
  if (hidden && /^\w+$/.test(hidden)) rmSync(hiddenFile(agentDir, hidden), { force: true });
}

function readFolder(folder: string): Files {
  const files: Files = {};
  const open = [""];
  let count = 0;
  let bytes = 0;
  for (let path = open.pop(); path !== undefined; path = open.pop()) {
    const stats = statSync(join(folder, path));
    count++;
    bytes += stats.size;
    if (count > MOST.files || bytes > MOST.megabytes * 2 ** 20) {
      throw new UserError(
        `The hidden folder holds over ${MOST.files} files or ${MOST.megabytes} MB. Keep only the check's own files in it.`,
      );
    }
    if (stats.isFile())
      files[path] = { base64: readFileSync(join(folder, path), "base64"), executable: (stats.mode & 0o100) > 0 };
    const children = stats.isDirectory() ? readdirSync(join(folder, path)) : [];
    open.push(
      ...children.filter((name) => name !== ".git" && !isCache(name)).map((name) => (path ? `${path}/${name}` : name)),
    );
  }
  return files;
}
