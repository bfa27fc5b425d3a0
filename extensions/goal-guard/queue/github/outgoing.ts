// What may leave a run that is done: commits that were proved, with no secret in them, and the description.

import { findInSubmodules } from "../../folder/repo/commit.ts";
import { listUncommitted } from "../../folder/repo/log.ts";
import { currentAttempt, getHaltedTrees } from "../../ledger/state.ts";
import { isSensitive, isTest } from "../../project/file-kinds.ts";
import { listCommitMessages } from "../../report/commit.ts";
import { describeRun } from "../../report/markdown.ts";
import { chooseTitle } from "../../report/summary.ts";
import { listRunsPaths } from "../../run/commit.ts";
import type { Context } from "../../run/context.ts";
import { isAncestor, publishBranch } from "../../sites/branch.ts";
import { type Git, ignoreGitRefusal, userGit } from "../../snapshots/git.ts";
import { naming } from "../../snapshots/names.ts";
import { pathsOf } from "../../snapshots/snapshots.ts";
import { formatList, linesOf } from "../../text/format.ts";
import { findKnownSecrets, mask } from "../../text/secrets.ts";

export interface Outgoing {
  /** The commit that is on the remote already, and that `commit` descends from. */
  parent: string;
  commit: string;
  title: string;
  proof: string;
  /** Why it must not be pushed. */
  obstacle?: string;
}

/** `tip` is what the remote's branch was last known to hold. Nothing if the site has changed since the proof. */
export async function prepareOutgoing(context: Context, tip: string | undefined): Promise<Outgoing | undefined> {
  const { state, folder, snapshots } = context;
  const { location } = snapshots;
  const git = userGit(location.root);
  const since = await snapshots.changes(getHaltedTrees(state).now, await folder.tracker.snapshot());
  if (pathsOf(since).some((path) => !state.paths.byproducts.has(path))) return undefined;

  const parent = tip ?? state.started.head?.commit ?? "HEAD";
  const paths = await listRunsPaths(context);
  const dirty = new Set((await listUncommitted(location.root, ["."])).map(naming(location).pathOf));
  const committed = await git.fields(["diff-tree", "-r", "-z", "--name-only", parent, "HEAD"]);
  const delivered = new Set([...paths, ...committed.map(naming(location).pathOf)]);
  const lacking = [...[...delivered].filter((path) => dirty.has(path)), ...(await findInSubmodules(location, paths))];
  await squashUnproved(context, git, parent, paths);
  const secrets = await findSecrets(git, parent, ["diff", parent, "HEAD"]);
  const obstacle = secrets.length
    ? `The work would publish a secret, in ${formatList(secrets)}.`
    : lacking.length
      ? `The commit does not hold these files as they were proved: ${formatList(lacking)}.`
      : undefined;
  const commit = await git.text(["rev-parse", "HEAD"]);
  return { parent, commit, obstacle, title: mask(chooseTitle(state)), proof: await describeRun(state, snapshots) };
}

/** Commits that the worker made itself were never proved, and may have rewritten what is pushed. One takes their place. */
async function squashUnproved({ state, snapshots, record }: Context, git: Git, parent: string, paths: string[]) {
  const { root } = snapshots.location;
  const commits = linesOf(await git.text(["rev-list", `${parent}..HEAD`]));
  const isProved = commits.every((commit) => state.commits.some((each) => each.commit === commit));
  const hidesSecret =
    commits.length > 1 && (await findSecrets(git, parent, ["log", "--format=", `${parent}..HEAD`])).length > 0;
  const [was, is] = linesOf(await git.text(["rev-parse", `${parent}^{tree}`, "HEAD^{tree}"]));
  if (was === is) await git.bytes(["reset", "--soft", parent]);
  else if (!isProved || hidesSecret || !(await isAncestor(root, parent, "HEAD"))) {
    const signs = (await git.text(["config", "--type=bool", "--default=false", "commit.gpgSign"])) === "true";
    const last = state.commits.findLast(({ commit }) => commits.includes(commit))?.commit;
    // The hooks have taken the message of our last commit.
    const input = last
      ? await git.text(["log", "-1", "--no-show-signature", "--format=%B", last])
      : listCommitMessages(state, chooseTitle(state), [])[0];
    const commit = await git.text(["commit-tree", ...(signs ? ["-S"] : []), "HEAD^{tree}", "-p", parent], { input });
    record({ type: "committed", attempt: currentAttempt(state), commit, paths });
    await git.bytes(["reset", "--soft", commit]);
  }
  await publishBranch(root, { isProved: true });
}

/**
 * The files to which these changes add a secret: a value from the environment or the project's `.env`, or whatever looks
 * like one in a file of secrets. A value that `parent` holds is public already.
 */
async function findSecrets(git: Git, parent: string, [command = "", ...range]: string[]): Promise<string[]> {
  const plain = [
    "--patch",
    "--unified=0",
    // Otherwise git shows nothing of a binary file, or of one that .gitattributes marks `-diff`, as it often does a bundle.
    "--text",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--no-prefix",
  ];
  const patch = await git.text([command, ...plain, ...range, "--"], { config: ["core.quotePath=false"] });
  const found = new Set<string>();
  for (const file of patch.split(/^diff --git /m).slice(1)) {
    const names = file.slice(0, file.indexOf("\n"));
    const name = names.slice(Math.ceil(names.length / 2));
    const added = (file.match(/^\+[^\n]*/gm) ?? []).slice(1).join("\n");
    const isNewKeyStore = /^new file mode /m.test(file) && added.includes("\0");
    if (isSensitive(name) && !isTest(name) && (isNewKeyStore || mask(added) !== added)) found.add(name);
    for (const secret of findKnownSecrets(added)) {
      const isPublic = await git
        .bytes(["grep", "-qF", "-f", "-", parent, "--"], { input: secret })
        .catch(ignoreGitRefusal);
      if (!isPublic) found.add(name);
    }
  }
  return [...found];
}
