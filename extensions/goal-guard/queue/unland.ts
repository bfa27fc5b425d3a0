// Takes a landing out of the user's folder again. Each step is safe to run again after a crash.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../errors.ts";
import { CLOCK_SLACK_MS } from "../folder/authorship.ts";
import type { Folder } from "../folder/folder.ts";
import { supplyStubs } from "../folder/kept/bring-back.ts";
import type { LandingRecord } from "../folder/landings.ts";
import { refuseUnderWay } from "../folder/repo/ready.ts";
import { resetInIndex } from "../folder/repo/users-index.ts";
import type { Context } from "../run/context.ts";
import { userGit } from "../snapshots/git.ts";
import { mergeTrees } from "../snapshots/merge.ts";
import { diffTrees } from "../snapshots/objects.ts";
import { filterChanges, pathsOf } from "../snapshots/snapshots.ts";
import { findSavedFolder } from "./close.ts";
import { snapshotUsersFolder } from "./merge.ts";
import { readRunState, type Ticket } from "./ticket.ts";

export interface TakenBack {
  paths: string[];
  /** The user has since changed what the landing changed in these, so they are left as they are. */
  conflicts: string[];
  /** What became of the landing's commits, if the present branch had any. */
  commit?: "dropped" | "pushed" | "built-on";
}

/** The user's later edits stay: the reverse of the landing is merged with them, as `git revert` would. */
export async function takeLandingBack(users: Folder, landing: LandingRecord): Promise<TakenBack> {
  const { snapshots, swaps } = users;
  const { before, landed } = landing;
  const unmerged = swaps.unmerged();
  if (unmerged) throw new UserError(unmerged);
  if (!(await snapshots.has(before)) || !(await snapshots.has(landed)))
    throw new UserError("The files from before that landing are no longer in .wiggum/store. Take it back with git.");
  await refuseUnderWay(users.cwd);

  const now = await snapshotUsersFolder(users);
  const { tree, conflicts } = await mergeTrees(snapshots.location, { base: landed, user: now, goal: before });
  const changes = (await snapshots.changes(now, tree)).filter(({ path }) => !conflicts.includes(path));
  const target = await snapshots.overlay(now, changes);
  const commit = await dropCommits(snapshots.location.root, landing);
  try {
    return { paths: await swaps.move(now, target, target), conflicts, commit };
  } catch (error) {
    await swaps.recover();
    throw error;
  } finally {
    await swaps.settle();
  }
}

/** Newest first, as far as they can be. */
async function dropCommits(root: string, landing: LandingRecord): Promise<TakenBack["commit"]> {
  let fate: TakenBack["commit"];
  const findAtHead = (id: string): Promise<string> =>
    userGit(root).text(["rev-list", "--fixed-strings", `--grep=Goal-Run: ${id}`, "HEAD^!", "--"]);
  for (const goal of landing.goals.toReversed()) {
    const commit = goal.commit ?? (landing.isCommitting ? await findAtHead(goal.id) : landing.commit);
    fate = (commit && (await dropCommit(root, commit))) || fate;
    if (fate && fate !== "dropped") break;
  }
  return fate;
}

/** Only a commit that is still the newest, and that no remote has, is dropped. No file is touched. */
async function dropCommit(root: string, commit: string): Promise<TakenBack["commit"]> {
  const git = userGit(root);
  if ((await git.text(["rev-list", "--ignore-missing", "-1", commit, "--not", "HEAD", "--"])) !== "") return undefined;
  if ((await git.text(["rev-parse", "HEAD"])) !== commit) return "built-on";
  if ((await git.text(["rev-list", "-1", commit, "--not", "--remotes", "--"])) === "") return "pushed";
  const parent = await git.text(["rev-parse", `${commit}^`]);
  const committed = pathsOf(await diffTrees(git, parent, commit));
  const staged = new Set(await git.fields(["diff-index", "-z", "--cached", "--name-only", commit, "--"]));
  const unstaged = committed.filter((name) => !staged.has(name));
  // The index comes first, since it is the step that a lock can refuse.
  await resetInIndex(root, parent, unstaged);
  await git.bytes(["update-ref", "-m", "goal undo", "HEAD", parent, commit]);
  return "dropped";
}

/** `context` is the run's, in a site that was just made from the user's folder. It gets the run's own files again. */
export async function refillSite(context: Context, ticket: Ticket): Promise<void> {
  const { state, folder, snapshots, record } = context;
  const present = await folder.tracker.snapshot();
  const differing = await snapshots.changes(present, state.trees.now);
  const unstored = await supplyStubs(context, differing);
  const stored = pathsOf(differing).filter((path) => !unstored.includes(path));
  const target = await snapshots.overlay(present, filterChanges(stored, differing));
  await folder.swaps.move(present, target, target);
  record({ type: "unlanded" });
  const saved = findSavedFolder(ticket);
  if (!saved) return;
  // By the file system's clock too, these must be newer than that event to count as the run's.
  await sleep(2 * CLOCK_SLACK_MS);
  cpSync(saved, snapshots.location.root, { recursive: true, verbatimSymlinks: true });
}

/** Removes the copy of the proof that the landing left in the user's folder. The run still has its own. */
export function removeProof(ticket: Ticket): void {
  const halt = readRunState(ticket)?.halt;
  if (halt?.type === "ended" && halt.archive) rmSync(join(ticket.home, halt.archive), { force: true });
}
