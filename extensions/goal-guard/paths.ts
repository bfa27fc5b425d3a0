// Where a folder's files are. .wiggum/ has those that people and models read and write. The records are in the git
// directory, or in pi's own folder where there is no repo: there no clean or search meets them.

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { orNothing } from "./errors.ts";
import { statOf, textIn } from "./files.ts";

export const homeOf = (cwd: string): string => join(cwd, ".wiggum");
export const goalFile = (cwd: string): string => join(homeOf(cwd), "goal.md");
export const escalateFile = (cwd: string): string => join(homeOf(cwd), ".escalate");

/** As it is named in a snapshot. */
export const ANSWER_PATH = ".wiggum/answer.md";

/** Each has a link of its name in .wiggum/. */
export const LINKED = ["store", "runs", "saved", "unmerged", "aside"] as const;
export const JOURNAL = "swap.json";
type RecordName = (typeof LINKED)[number] | typeof JOURNAL;

export const gitDirOf = (cwd: string): string => find(cwd, "store");
export const runsDir = (cwd: string): string => find(cwd, "runs");
export const runDir = (cwd: string, run: string): string => join(runsDir(cwd), run);
export const savedDir = (cwd: string): string => find(cwd, "saved");
export const unmergedDir = (cwd: string): string => find(cwd, "unmerged");
export const asideDir = (cwd: string): string => find(cwd, "aside");
/** Exists while files are swapped out. */
export const journalFileOf = (cwd: string): string => find(cwd, JOURNAL);

/** Among the records at `place`: copies of the files in .wiggum/. During a run, the goal file is a link into it. */
export const copiesDir = (place: string): string => join(place, "shelf");

const nightDirs = new Map<string, string>();

/** The goals that were handed over in this folder. A list of them asks for each, so one that exists is not sought again. */
export function nightDir(cwd: string): string {
  const known = nightDirs.get(cwd);
  const dir = known && existsSync(known) ? known : join(placeOf(cwd), "night");
  nightDirs.set(cwd, dir);
  return dir;
}

/** Exists while a run may be waiting for an external worker, so that a hook need not read a ledger to learn that none is. */
export const awaitedFile = (cwd: string): string => join(placeOf(cwd), "awaited");

export function agentDir(): string {
  return (process.env.PI_CODING_AGENT_DIR || "~/.pi/agent").replace(/^~(?=$|\/)/, homedir);
}

/** Under this name no snapshot takes it in, should the folder be the home folder. */
export const outsidePlaceOf = (cwd: string): string => resolve(agentDir(), ".wiggum", keyOf(cwd));

const WORKTREES = "goal-worktrees";

/** Far from the repo, where no search or test run of the user's meets them, and no import finds the user's packages. */
export function worktreesDir(root: string): string {
  mkdirSync(agentDir(), { recursive: true });
  return join(realpathSync(agentDir()), WORKTREES, keyOf(root));
}

/** Where the records belong. Those that were begun before a `git init` stay where they are. */
export function placeOf(folder: string): string {
  const cwd = orNothing(() => realpathSync(folder)) ?? folder;
  const outside = outsidePlaceOf(cwd);
  return existsSync(outside) ? outside : (placeInRepo(cwd) ?? outside);
}

/** Where they are. A folder that was moved or copied without its repo has only its links to say so. */
export function recordsOf(cwd: string): string {
  const place = placeOf(cwd);
  const link = join(homeOf(cwd), "runs");
  if (existsSync(place) || !isOurLink(link)) return place;
  return orNothing(() => dirname(realpathSync(link))) ?? place;
}

/** Whether it stands in .wiggum/ itself, as format version 1 left it. */
export function isInHome(cwd: string, name: RecordName): boolean {
  const file = join(homeOf(cwd), name);
  return statOf(file) !== undefined && !isOurLink(file);
}

export function isOurLink(file: string): boolean {
  const target = orNothing(() => readlinkSync(file)) ?? "";
  return /wiggum[\\/]folder-[0-9a-f]{12}[\\/]/.test(target);
}

/** A file of the records, as the user is told of it: by way of .wiggum/, where the link is there. */
export function shownPath(cwd: string, file: string): string {
  if (cwd.includes(WORKTREES)) return file;
  const linked = join(".wiggum", relative(recordsOf(cwd), file));
  return linked.startsWith(".wiggum") && existsSync(join(cwd, linked)) ? linked : relative(cwd, file);
}

const find = (cwd: string, name: RecordName): string => join(isInHome(cwd, name) ? homeOf(cwd) : recordsOf(cwd), name);

const keyOf = (path: string): string => `folder-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`;

/** Without starting git, since every reader of a ledger comes this way. */
export function repoAround(cwd: string): { root: string; gitDir: string } | undefined {
  let root = cwd;
  for (; !existsSync(join(root, ".git")); root = dirname(root)) if (!basename(root)) return undefined;
  const dotGit = join(root, ".git");
  const named = statSync(dotGit).isDirectory() ? dotGit : /^gitdir: (.+)/.exec(textIn(dotGit) ?? "")?.[1];
  return orNothing(() => ({ root, gitDir: realpathSync(resolve(root, named ?? dotGit)) }));
}

function placeInRepo(cwd: string): string | undefined {
  const repo = repoAround(cwd);
  if (!repo) return undefined;
  const place = join(repo.gitDir, "wiggum", keyOf(relative(repo.root, cwd)));
  return orNothing(() => {
    // Inside the fence, the records outlive `rm -rf .git`.
    if (!existsSync(place)) accessSync(join(repo.gitDir, "HEAD"));
    accessSync(repo.gitDir, constants.W_OK);
    return place;
  });
}
