// Windows lets only some users make symbolic links. Without them, a tracked link cannot be rolled back or checked out.

import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf, UserError } from "../errors.ts";
import { tryLstat } from "../files.ts";
import { ignoreGitRefusal, userGit } from "../snapshots/git.ts";
import { takeListedName } from "../snapshots/names.ts";
import { findRoot } from "../snapshots/tracked.ts";
import { formatList } from "../text/format.ts";

/** Refuses a repo that has tracked links on disk. Git writes them as plain files for a user who cannot make them. */
export async function requireLinkRight(
  cwd: string,
  hasRight = process.platform !== "win32" || canLink(),
): Promise<void> {
  if (hasRight) return;
  const root = await findRoot(cwd);
  const entries = (await userGit(root).fields(["ls-files", "-z", "--stage"]).catch(ignoreGitRefusal)) ?? [];
  const links = entries
    .filter((entry) => entry.startsWith("120000"))
    .map(takeListedName)
    .filter((name) => tryLstat(join(root, name))?.isSymbolicLink());
  if (links.length === 0) return;
  throw new UserError(
    `This repo has symbolic links (${formatList(links)}), and Windows does not let you make any, so a run could not put them back. ` +
      "Turn on Developer Mode in Windows' settings, or run pi inside WSL.",
  );
}

function canLink(): boolean {
  const folder = mkdtempSync(join(tmpdir(), "goal-guard-link-"));
  try {
    symlinkSync("target", join(folder, "link"), "file");
    return true;
  } catch (error) {
    if (codeOf(error) === "EPERM") return false;
    throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
