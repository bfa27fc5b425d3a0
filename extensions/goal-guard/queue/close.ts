// Closing a ticket: whatever its worktree alone holds is saved, and then the worktree goes. Safe to run again after a crash.

import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { tryLstat } from "../files.ts";
import { findChangedIgnored, listWithheld } from "../folder/ignored.ts";
import { findLandingOf } from "../folder/landings.ts";
import { findInSubmodules, rescuePaths } from "../folder/repo/commit.ts";
import { findNewSecrets } from "../folder/repo/secrets.ts";
import { getHaltedTrees } from "../ledger/state.ts";
import { recordsDirOutsideRepo, runDir } from "../paths.ts";
import { findJobs } from "../process/jobs.ts";
import { isLogOrReport } from "../project/file-kinds.ts";
import { dropTaintedCommits, findBase, separateWork } from "../run/branch.ts";
import { listRunsPaths } from "../run/commit.ts";
import type { Context, Ports } from "../run/context.ts";
import { withHaltedRun } from "../run/hold.ts";
import { deleteBranch, holdsWork, publishBranch, readTip, takeInHead } from "../sites/branch.ts";
import { removeIsolatedSite } from "../sites/private/isolated.ts";
import { naming } from "../snapshots/names.ts";
import { pathsOf } from "../snapshots/snapshots.ts";
import { joined, oneLine, plural } from "../text/format.ts";
import { dropHidden } from "../verify/hidden-store.ts";
import { takeOrders } from "./mail.ts";
import { forgetSecrets, hasBegun, isDeleted, type Ticket, ticketDir, updateTicket, workFolder } from "./ticket.ts";

/** `ports` are for the ticket's worktree. The caller must hold the queue's lock. */
export async function removeTicketFiles(ticket: Ticket, ports: Ports): Promise<void> {
  const { home, stage } = ticket;
  let { worktree } = ticket;
  // A landing can be taken back and made again, until the goal is pruned.
  if (stage !== "landed") dropHidden(ports.agentDir, ticket.hidden);
  takeOrders(ticket, () => true);
  forgetSecrets(ticket);
  if (!worktree) return;
  if (worktree.state === "ready") {
    const { branch, root } = worktree;
    const canSave = hasBegun(ticket) && !isDeleted(ticket);
    const { signal } = new AbortController();
    const remark = canSave
      ? await withHaltedRun(ports, ticket.id, signal, (context) => saveUnlandedWork(context, ticket))
      : undefined;
    if (canSave) await takeInHead(root, branch);
    const aside = canSave && (await publishBranch(root));
    const spare = stage === "lost" ? await readTip(home, branch) : worktree.spare;
    worktree = { ...worktree, spare, state: "going" };
    const hasMore = stage === "landed" && (await holdsWork(home, worktree));
    const where = joined(
      [
        describeLanded(ticket),
        (hasMore || stage !== "landed") &&
          `${hasMore ? "What was changed there after the proof has not landed, and is" : "Its work is"} on the branch ${branch}.`,
      ],
      " ",
    );
    updateTicket(ticket, { worktree, remark: hasBegun(ticket) ? joined([where, aside, remark]) : undefined });
  }
  await removeIsolatedSite(home, worktree.root);
  if (!hasBegun(ticket)) await deleteBranch(home, worktree);
  updateTicket(ticket, { worktree: { ...worktree, state: "none" } });
}

function describeLanded({ home, id, stage, worktree, pullRequest }: Ticket): string | undefined {
  if (stage !== "landed") return undefined;
  if (pullRequest?.isMerged) return `Merged as ${pullRequest.url}; git pull brings it here.`;
  const commit = findLandingOf(home, id)?.goals.find((goal) => goal.id === id)?.commit;
  return commit ? `Committed as ${commit.slice(0, 12)}.` : `The branch ${worktree?.branch} keeps a copy.`;
}

/** Commits what git can hold, and moves the rest among the records. Resolves to what the user must be told of that. */
async function saveUnlandedWork(context: Context, ticket: Ticket): Promise<string | undefined> {
  const { state, folder, snapshots } = context;
  await findJobs(state.id, "all");
  const now = await folder.tracker.snapshot();
  const paths = [...(await listRunsPaths(context, { ...state.trees, now })), ...state.paths.user];
  const message = `Unproved: ${oneLine(ticket.title, 60)}\n\nWhat the worktree held when it was removed.\n`;
  const work = await separateWork(context, paths, now, findBase(state));
  await dropTaintedCommits(context, work);
  await rescuePaths(snapshots.location, work, message);
  const sinceProof = pathsOf(await snapshots.changes(getHaltedTrees(state).now, now));
  const mixed = work.leftOff.filter((path) => ticket.stage !== "landed" || sinceProof.includes(path));
  const inModules = ticket.stage === "landed" ? [] : await findInSubmodules(snapshots.location, paths);

  const made = (await findChangedIgnored(context)).filter((file) => !file.isDependency && !isLogOrReport(file.path));
  const changed = pathsOf(await snapshots.changes(state.trees.untouched, now));
  const untracked = [
    ...pathsOf(made),
    ...listWithheld(snapshots.location).filter((path) => changed.includes(path)),
    ...(await findNewSecrets(snapshots.location, changed)),
  ];
  const kept = savedFolder(ticket);
  for (const path of [...new Set([...untracked, ...inModules])].filter((each) => isPresent(join(folder.cwd, each)))) {
    const saved = join(kept, naming(snapshots.location).nameOf(path));
    mkdirSync(dirname(saved), { recursive: true });
    renameSync(join(folder.cwd, path), saved);
  }
  // These are copied, since a second try after a crash would commit their removal.
  for (const path of mixed.filter((each) => isPresent(join(folder.cwd, each))))
    cpSync(join(folder.cwd, path), join(kept, naming(snapshots.location).nameOf(path)), { verbatimSymlinks: true });
  const kinds = [
    mixed.length && `${plural(mixed.length, "file")} with your uncommitted edits`,
    untracked.length && plural(new Set(untracked).size, "ignored file"),
    inModules.length && "files in a submodule",
  ];
  const what = joined(kinds, " and ");
  return existsSync(kept) ? `It wrote ${what || "files that git does not hold"}, now in ${kept}` : undefined;
}

/** An overlay marks a deleted file with a device. */
const isPresent = (file: string): boolean => tryLstat(file)?.isCharacterDevice() === false;

const savedFolder = (ticket: Ticket): string => join(runDir(workFolder(ticket), ticket.id), "saved", "ignored");

/** Whether `prune` may delete it. A stopped run's branch holds work that has not landed, so that is the user's to delete. */
export const isDiscardable = ({ worktree, stage }: Ticket): boolean =>
  worktree?.state === "none" && (stage === "landed" || stage === "lost");

/** The folder of what it wrote and git does not hold, which goes with its records. */
export const findSavedFolder = (ticket: Ticket): string | undefined =>
  existsSync(savedFolder(ticket)) ? savedFolder(ticket) : undefined;

/** Deletes its branch and its records. Resolves to why they stay, if they do. */
export async function discardTicket(ticket: Ticket, agentDir: string): Promise<string | undefined> {
  const { worktree, home } = ticket;
  const obstacle = worktree && (await deleteBranch(home, worktree));
  if (obstacle || !worktree) return obstacle;
  dropHidden(agentDir, ticket.hidden);
  for (const dir of [recordsDirOutsideRepo(worktree.cwd), ticketDir(ticket)])
    rmSync(dir, { recursive: true, force: true });
  return undefined;
}
