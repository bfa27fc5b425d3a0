// Where a folder's files are. .wiggum/ has those that people and models read and write. The records are in the git
// directory, or in pi's own folder where there is no repo: there no clean or search meets them.

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { orNothing } from "./errors.ts";
import { expandHome, readTextFile, tryLstat } from "./files.ts";

export const wiggumDir = (cwd: string): string => join(cwd, ".wiggum");
export const goalFile = (cwd: string): string => join(wiggumDir(cwd), "goal.md");
export const escalateFile = (cwd: string): string => join(wiggumDir(cwd), ".escalate");

/** The answer file's path, as a snapshot names it. */
export const ANSWER_PATH = ".wiggum/answer.md";

/** The folders of the records that .wiggum/ has a link to, under the same name. */
export const LINKED = ["store", "runs", "saved", "unmerged", "aside"] as const;
export const JOURNAL = "swap.json";
type RecordName = (typeof LINKED)[number] | typeof JOURNAL;

export const storeDir = (cwd: string): string => locateRecord(cwd, "store");
export const runsDir = (cwd: string): string => locateRecord(cwd, "runs");
export const runDir = (cwd: string, run: string): string => join(runsDir(cwd), run);
export const savedDir = (cwd: string): string => locateRecord(cwd, "saved");
export const unmergedDir = (cwd: string): string => locateRecord(cwd, "unmerged");
export const asideDir = (cwd: string): string => locateRecord(cwd, "aside");
/** The swap journal exists while files are swapped out. */
export const journalFile = (cwd: string): string => locateRecord(cwd, JOURNAL);

/** Among the records at `place`: copies of the files in .wiggum/. During a run, the goal file is a link into it. */
export const copiesDir = (place: string): string => join(place, "shelf");

const nightDirs = new Map<string, string>();

/** The folder of the goals that were handed over in `cwd`. Cached, since a list of goals asks for it once for each. */
export function nightDir(cwd: string): string {
  const known = nightDirs.get(cwd);
  const dir = known && existsSync(known) ? known : join(chooseRecordsDir(cwd), "night");
  nightDirs.set(cwd, dir);
  return dir;
}

/** Exists while a run may be waiting for an external worker, so that a hook need not read a ledger to learn that none is. */
export const awaitedFile = (cwd: string): string => join(chooseRecordsDir(cwd), "awaited");

export function agentDir(): string {
  return expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");
}

/** It lies under a `.wiggum`, which snapshots skip, because `cwd` may be the home folder and so contain it. */
export const recordsDirOutsideRepo = (cwd: string): string => resolve(agentDir(), ".wiggum", nameByDigest(cwd));

const WORKTREES = "goal-worktrees";

/** Far from the repo, where no search or test run of the user's meets them, and no import finds the user's packages. */
export function worktreesDir(root: string): string {
  mkdirSync(agentDir(), { recursive: true });
  return join(realpathSync(agentDir()), WORKTREES, nameByDigest(root));
}

/** Where the records belong. Those that were begun before a `git init` stay where they are. */
export function chooseRecordsDir(folder: string): string {
  const cwd = orNothing(() => realpathSync(folder)) ?? folder;
  const outside = recordsDirOutsideRepo(cwd);
  return existsSync(outside) ? outside : (findRecordsDirInRepo(cwd) ?? outside);
}

/** Where the records are now. A folder that was moved or copied without its repo has only its links to say so. */
export function findRecordsDir(cwd: string): string {
  const place = chooseRecordsDir(cwd);
  const link = join(wiggumDir(cwd), "runs");
  if (existsSync(place) || !isOurLink(link)) return place;
  return orNothing(() => dirname(realpathSync(link))) ?? place;
}

/** Whether this record lies in .wiggum/ itself, as format version 1 left it. */
export function isInWiggumDir(cwd: string, name: RecordName): boolean {
  const file = join(wiggumDir(cwd), name);
  return tryLstat(file) !== undefined && !isOurLink(file);
}

export function isOurLink(file: string): boolean {
  const target = orNothing(() => readlinkSync(file)) ?? "";
  return /wiggum[\\/]folder-[0-9a-f]{12}[\\/]/.test(target);
}

/** A file of the records, as the user is told of it: by way of .wiggum/, where the link is there. */
export function shortenPath(cwd: string, file: string): string {
  if (cwd.includes(WORKTREES)) return file;
  const linked = join(".wiggum", relative(findRecordsDir(cwd), file));
  return linked.startsWith(".wiggum") && existsSync(join(cwd, linked)) ? linked : relative(cwd, file);
}

const locateRecord = (cwd: string, name: RecordName): string =>
  join(isInWiggumDir(cwd, name) ? wiggumDir(cwd) : findRecordsDir(cwd), name);

const nameByDigest = (path: string): string => `folder-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`;

/** Finds the repo without starting git, since every reader of a ledger calls this. */
export function findRepoAround(cwd: string): { root: string; gitDir: string } | undefined {
  let root = cwd;
  for (; !existsSync(join(root, ".git")); root = dirname(root)) if (!basename(root)) return undefined;
  const dotGit = join(root, ".git");
  const named = statSync(dotGit).isDirectory() ? dotGit : /^gitdir: (.+)/.exec(readTextFile(dotGit) ?? "")?.[1];
  return orNothing(() => ({ root, gitDir: realpathSync(resolve(root, named ?? dotGit)) }));
}

function findRecordsDirInRepo(cwd: string): string | undefined {
  const repo = findRepoAround(cwd);
  if (!repo) return undefined;
  const place = join(repo.gitDir, "wiggum", nameByDigest(relative(repo.root, cwd)));
  return orNothing(() => {
    // Inside the fence, the records outlive `rm -rf .git`.
    if (!existsSync(place)) accessSync(join(repo.gitDir, "HEAD"));
    accessSync(repo.gitDir, constants.W_OK);
    return place;
  });
}
