// A commit of ours never brings a file of secrets into the user's history, whoever has written it.

import { join } from "node:path";
import { readIfFile } from "../../files.ts";
import { isSensitive, isTest } from "../../project/file-kinds.ts";
import { userGit } from "../../snapshots/git.ts";
import { naming } from "../../snapshots/names.ts";
import type { StoreLocation } from "../../snapshots/snapshots.ts";
import { mask } from "../../text/secrets.ts";
import { searchDotenv } from "../dotenv.ts";

/** Those of the paths that are sensitive, hold a secret, and are not in HEAD. A test's fixture is meant to be shared. */
export async function findNewSecrets(location: StoreLocation, paths: string[]): Promise<string[]> {
  const sensitive = paths.filter((path) => isSensitive(path) && !isTest(path));
  if (sensitive.length === 0) return [];
  await searchDotenv(location);
  const { nameOf } = naming(location);
  const list = ["--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", "--", ...sensitive.map(nameOf)];
  const committed = await userGit(location.root).fields(list);
  return sensitive.filter((path) => !committed.includes(nameOf(path)) && holdsSecret(join(location.cwd, path)));
}

/** A key store is binary, so no pattern can tell what is in it. */
function holdsSecret(file: string): boolean {
  const text = readIfFile(file)?.toString() ?? "";
  return text.includes("\0") || mask(text) !== text;
}
