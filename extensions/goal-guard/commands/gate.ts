// What `check --base` holds a branch to: a goal that the branch cannot edit, and what its author says of it.

import { relative, resolve } from "node:path";
import { messageOf, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import { hasGoalFile } from "../folder/home/goal-file.ts";
import { withoutComments } from "../goal/file/markdown.ts";
import { parseGoal } from "../goal/file/parse.ts";
import type { Gate } from "../goal/gate.ts";
import { type Goal, plainRequest } from "../goal/goal.ts";
import { sealRequestOnly } from "../goal/seal.ts";
import { completeGoal } from "../goal/templates.ts";
import type { Check } from "../process/check.ts";
import { findProjectCommands } from "../project/commands.ts";
import { ignoreGitRefusal, userGit } from "../snapshots/git.ts";
import { requireCommit } from "../snapshots/ref.ts";
import { decodeText } from "../text/decode.ts";
import { clip, printable } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { readGoal } from "./runs.ts";
import type { Host } from "./session.ts";

interface GateFlags {
  base: string;
  file?: string;
  check?: string[];
  intent?: string;
  accept?: string;
  "accepted-by"?: string;
}

interface GatePlan {
  /** Its base is the commit where the branch left `--base`. */
  goal: Goal;
  gate: Gate;
  reproductions: Check[];
}

const USUAL_FILE = ".wiggum/goal.md";
const TEMPLATES = ".pi/goal-templates";
/** The description of a pull request has up to 65,536 characters, of up to four bytes. */
const MOST = { intentBytes: 256 * 1024, claimChars: 20_000 };

export async function planGate(host: Host, flags: GateFlags): Promise<GatePlan> {
  const { cwd } = host;
  const git = userGit(cwd);
  const root = (await git.text(["rev-parse", "--show-toplevel"]).catch(ignoreGitRefusal)) ?? cwd;
  const tip = await requireCommit(root, flags.base);
  const base = await git.text(["merge-base", tip, "HEAD"]).catch(ignoreGitRefusal);
  const fix = "In a shallow clone, run `git fetch --unshallow` first.";
  if (!base) throw new UserError(`HEAD and ${flags.base} share no commit here. ${fix}`);

  const log = await git.text([
    "log",
    "--reverse",
    "--no-show-signature",
    "--format=commit %h%n%B",
    `${tip}..HEAD`,
    "--",
  ]);
  const gate = {
    description: flags.intent ? readIntent(cwd, flags.intent) : "",
    log: clip(printable(log).trim(), MOST.claimChars),
    accepted: await findAcceptance(host, flags),
  };
  const goal = (!flags.check && (await findGoal(host, flags, tip, base))) || (await makeGoal(cwd, flags.check));
  // The goal is sealed on the branch, where the fix is made, so its reproductions are tried on the base afterwards.
  const checks = goal.checks.map(({ must_fail_first: _, ...check }) => check);
  const reproductions = goal.checks.filter(({ must_fail_first }) => must_fail_first);
  return { goal: { ...goal, base, checks }, gate, reproductions };
}

function readIntent(cwd: string, file: string): string {
  const source = readIfFile(resolve(cwd, file));
  if (!source) throw new UserError(`There is no file ${file}. --intent names a file that says what the branch is for.`);
  // A pull request's template leaves its hints in comments.
  return clip(withoutComments(decodeText(source, "intent", MOST.intentBytes)).trim(), MOST.claimChars);
}

/** Nothing in the branch can accept, and an acceptance is of one commit: a later push or an edit does not inherit it. */
async function findAcceptance({ cwd, observer }: Host, flags: GateFlags): Promise<Gate["accepted"]> {
  const { accept } = flags;
  if (!accept) return undefined;
  const git = userGit(cwd);
  const commit = await git.text(["rev-parse", "HEAD"]);
  const edits = await git.text(["status", "--porcelain", "--untracked-files=no"]);
  if (accept === commit && !edits) return { commit, by: flags["accepted-by"] };
  const why = accept === commit ? "files have changed since it" : `the branch is now at ${commit}`;
  observer.show({ tone: "warning", title: `The acceptance of ${accept} does not count, because ${why}.` });
  return undefined;
}

/** The goal as the base's `tip` has it, or else as the folder does. Nothing, if no file is named and there is none. */
async function findGoal(host: Host, flags: GateFlags, tip: string, base: string): Promise<Goal | undefined> {
  const { cwd, agentDir, observer } = host;
  const { file = USUAL_FILE, base: ref } = flags;
  const git = userGit(cwd);
  const path = relative(cwd, resolve(cwd, file)).replaceAll("\\", "/");
  const source = await git.bytes(["cat-file", "--filters", `${tip}:./${path}`]).catch(ignoreGitRefusal);
  if (!source) {
    // Unless it is named, a file that the branch has committed would be the branch's own choice of a goal.
    if (!flags.file && (!hasGoalFile(cwd) || (await git.text(["ls-files", "--", path])))) return undefined;
    const goal = readGoal(host, file);
    observer.show({ tone: "warning", title: `${ref} has no ${file}, so the one in this folder is used.` });
    return goal;
  }
  let goal: Goal;
  try {
    goal = completeGoal(parseGoal(source), cwd, agentDir);
  } catch (error) {
    throw new UserError(`${file} in ${ref}: ${messageOf(error)}`);
  }
  if (goal.template && (await git.text(["diff", "--name-only", base, "--", TEMPLATES])))
    throw new UserError(`The branch changes ${TEMPLATES}, which could weaken ${file}. Merge that change by itself.`);
  return goal;
}

/** With no goal file, the branch is held to its own claims, and to these commands or else the project's tests. */
async function makeGoal(cwd: string, given: string[] | undefined): Promise<Goal> {
  const checks = given ?? (await findProjectCommands(cwd)).checks.flatMap(({ id, run }) => (id === "test" ? run : []));
  if (checks.length === 0)
    throw new UserError('There is no goal file, and no test command was found. Name one: --check "make test".');
  return sealRequestOnly({ ...plainRequest(prompt("judge-gate#request")), checks });
}
