// The project's repo on GitHub, and its git remote. All of this runs in the user's own repo with hooks switched off, so
// neither the worker's files nor the site's git settings take part in a command that holds a token.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { UserError } from "../../errors.ts";
import { GitError, userGit } from "../../snapshots/git.ts";
import { linesOf, oneLine } from "../../text/format.ts";
import { getJson, runGh } from "./gh.ts";
import type { PullRequest, Repo } from "./record.ts";

export type Remote = Pick<PullRequest, "repo" | "remote"> & { home: string };

const TIMEOUT_MS = 10 * 60_000;

/** gh chooses among the remotes, as it does for the user: it knows their hosts, ssh aliases and `gh repo set-default`. */
export async function findRepo(cwd: string): Promise<Repo> {
  const { stdout, stderr, failed } = await runGh(["browse", "--no-browser"], { cwd });
  const [, host, name] = /^https?:\/\/([^/]+)\/([^/]+\/[^/\s]+)/.exec(stdout) ?? [];
  if (!failed && host && name) return { host, name };
  const fix = "The project needs a git remote on GitHub, and gh a login that can read it.";
  throw new UserError(`gh finds no GitHub repo for this folder: ${oneLine(stderr, 300)}\n${fix}`);
}

const Details = z.object({
  full_name: z.string(),
  default_branch: z.string(),
  archived: z.boolean(),
  permissions: z.object({ pull: z.boolean(), push: z.boolean() }).optional(),
});

/** Throws unless a pull request can be made. `start` is the tip of the default branch, which the user's repo now holds. */
export async function planPullRequest(home: string): Promise<{ pullRequest: PullRequest; start: string }> {
  const known = await findRepo(home);
  const remote = await findRemoteName(home, known);
  const { full_name: name, default_branch: base, archived, permissions } = await getJson(known, "", Details);
  const refuse = (why: string): UserError =>
    new UserError(
      `You cannot push to ${name}: ${why}\nUse --isolate for a local branch, or gh repo set-default to choose a fork.`,
    );
  if (archived) throw refuse("it is archived.");
  // An app's token is told that it may not even pull, whatever it may do.
  if (permissions?.pull && !permissions.push) throw refuse("gh's login has no right to write there.");
  const place = { home, remote, repo: { host: known.host, name } };
  try {
    const start = await fetchTip(place, base);
    if (!start) throw refuse(`it has no branch ${base} yet.`);
    await runRemoteGit(place, [...PUSH, "--dry-run", "--force", remote, `${start}:refs/heads/goal/trial`]);
    return { start, pullRequest: { repo: place.repo, remote, base, dismissed: [], followedMs: 0 } };
  } catch (error) {
    throw error instanceof GitError ? refuse(oneLine(error.message, 400)) : error;
  }
}

async function findRemoteName(home: string, { name }: Repo): Promise<string> {
  const remotes = linesOf(await userGit(home).text(["remote", "--verbose"])).flatMap((line) => {
    const [, remote = "", path] = /^(\S+)\t.*[/:]([^/:]+\/[^/]+?)(?:\.git)?\/? \(push\)$/.exec(line) ?? [];
    return path?.toLowerCase() === name.toLowerCase() ? remote : [];
  });
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  if (remote) return remote;
  throw new UserError(
    `gh takes ${name} for this project, and no git remote pushes there. Add one, or run gh repo set-default.`,
  );
}

/** Over HTTPS, gh's is the only helper: git would give its token to every other, and `store` would write that to disk. */
function runRemoteGit({ home, repo }: Remote, args: string[]): Promise<string> {
  const config = ["", "!gh auth git-credential"].map((helper) => `credential.https://${repo.host}.helper=${helper}`);
  return userGit(home).text(args, { config, timeoutMs: TIMEOUT_MS });
}

/** The commit at which the remote's branch stands, if there is such a branch. No ref of the user's moves. */
export async function fetchTip(place: Remote, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const listed = linesOf(await runRemoteGit(place, ["ls-remote", place.remote, ref]));
  const tip = listed.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  if (tip) await runRemoteGit(place, [...fetch, place.remote, tip]);
  return tip;
}

const PUSH = ["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

/** Fails unless the branch still stands at `tip`, or with no tip does not exist. The commit must descend from `tip`. */
export async function pushCommit(place: Remote, commit: string, branch: string, tip = ""): Promise<void> {
  const { home, remote } = place;
  const ref = `refs/heads/${branch}`;
  // LFS would upload its files from the pre-push hook.
  const common = resolve(home, await userGit(home).text(["rev-parse", "--git-common-dir"]));
  if (existsSync(resolve(common, "lfs", "objects"))) await runRemoteGit(place, ["lfs", "push", remote, commit]);
  await runRemoteGit(place, [...PUSH, `--force-with-lease=${ref}:${tip}`, remote, `${commit}:${ref}`]);
}
