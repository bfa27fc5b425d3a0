// A landing, of one goal or of several. The merge queue chooses those that hold together. Then the user's files change,
// in one journalled move, the checks run in the user's folder, and the move is taken back if one is red.

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { explainError, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import type { Folder } from "../folder/folder.ts";
import { findChangedIgnored } from "../folder/ignored.ts";
import { type LandingRecord, markOwnRuns, saveLanding } from "../folder/landings.ts";
import { declaresPackages } from "../folder/left-behind.ts";
import { type Committed, commitPaths, findInSubmodules, runPreCommit } from "../folder/repo/commit.ts";
import { listUncommitted, readHead } from "../folder/repo/log.ts";
import { refuseUnderWay } from "../folder/repo/ready.ts";
import { isCommand } from "../goal/criteria/index.ts";
import { IMAGES_FOLDER } from "../judge/images.ts";
import type { Trees } from "../ledger/events.ts";
import { timestamp } from "../ledger/ledger.ts";
import { getHaltedTrees, goalOf, listChecks } from "../ledger/state.ts";
import { ANSWER_PATH, runDir, savedDir, shortenPath } from "../paths.ts";
import { type CheckResult, listRed, passed } from "../process/check.ts";
import { listPackages } from "../project/dependencies.ts";
import { isLogOrReport, isPlainLog, isToolCache } from "../project/file-kinds.ts";
import { listCommitMessages } from "../report/commit.ts";
import { chooseTitle } from "../report/summary.ts";
import type { Context } from "../run/context.ts";
import { createHookRunner, createSeries } from "../sites/services/in-folder.ts";
import { bindRunner, inSeries, type Site } from "../sites/site.ts";
import { copyOut } from "../snapshots/reader.ts";
import { type Change, filterChanges, pathsOf, type Tree } from "../snapshots/snapshots.ts";
import { shareStore } from "../snapshots/store.ts";
import { formatList, joined } from "../text/format.ts";
import { runEachOnce } from "../verify/checks.ts";
import { runAgain } from "../verify/tests/known.ts";
import { type Merge, snapshotUsersFolder } from "./merge.ts";
import type { Candidate, Fault, MergeQueue, Passes, Refusal, Stacked } from "./stack.ts";
import { areAlike, carryTrees, createMergeQueue, findGoalToBlame, verifyGoal } from "./stack.ts";
import type { Ticket } from "./ticket.ts";

export interface Landing {
  landed: Landed[];
  refusals: Refusal[];
  /** What has changed in the user's folder while work that was taken back was in it. */
  remains: string[];
}

export interface Landed extends Pick<Merge, "paths" | "leftOut">, Checked {
  ticket: Ticket;
  context: Context;
  /** The landed files that also hold uncommitted changes of the user's. */
  mixed: string[];
  inSubmodules: string[];
  commit?: string;
  /** Why a commit that was asked for was not made. */
  uncommitted?: string;
}

interface Checked {
  /** Whether any command stands behind the landing. */
  wasRun: boolean;
  /** An install or a build that the user's folder still needs, as a sentence. With one, nothing is verified there. */
  stillNeeded?: string;
}

/** What a landing works with. */
interface Lander {
  users: Folder;
  queue: MergeQueue;
  commits: boolean;
  remains: string[];
}

/** One change of the user's files. Its trees are in that folder's own store. */
interface Move extends Lander {
  stack: Stacked[];
  last: Stacked;
  /** The user's folder before, and with the work in it. */
  before: Tree;
  landed: Tree;
  /** What was verified: `landed`, but for the logs that have grown since the merge. */
  tree: Tree;
  /** What the pre-commit hook would have had committed, and what it said if it refused. */
  staged: string[];
  refusal?: string;
  /** By the ticket's id. */
  checked: Map<string, Checked>;
  fault?: Fault;
}

const MOST_TRIES = 3;

export async function landOnUser(candidates: Candidate[], users: Folder, commits: boolean): Promise<Landing> {
  await refuseUnderWay(users.cwd);
  const unmerged = users.swaps.unmerged();
  if (unmerged) throw new UserError(unmerged);
  const queue = createMergeQueue(shareStore(users.snapshots.location));
  const remains: string[] = [];
  const lander = { users, queue, commits, remains };
  const refusedInFolder: Refusal[] = [];

  let snapshot = await snapshotUsersFolder(users);
  for (let tries = 0; tries < MOST_TRIES; snapshot = await users.tracker.snapshot()) {
    const goals = candidates.filter(({ ticket }) => !refusedInFolder.some((refusal) => refusal.ticket === ticket));
    const { stack, refusals: refusedInSite } = await queue.choose(goals, snapshot);
    const refusals = [...refusedInFolder, ...refusedInSite];
    const last = stack.at(-1);
    if (!last) return { landed: [], refusals, remains };
    const before = await users.tracker.snapshot();
    if (!(await areAlike(last.context.state, users.snapshots, snapshot, before))) {
      tries++;
      continue;
    }
    const mixed = await listUncommitted(users.cwd, pathsOf(await users.snapshots.changes(snapshot, last.tree)));
    const move = await applyMove(lander, stack, snapshot, before);
    if (!move.fault) return { landed: await keepMove(move, mixed), refusals, remains };
    const tryPart = async (part: Stacked[]): Promise<Fault | undefined> => {
      const tried = await applyMove(lander, part, snapshot, await users.tracker.snapshot());
      if (!tried.fault) remains.push(await takeMoveBack(tried));
      return tried.fault;
    };
    refusedInFolder.push(await findGoalToBlame(stack, move.fault, "In your folder, with the work in it", tryPart));
  }
  throw new UserError("Your files kept changing while the merge was verified, so nothing is landed. Try again.");
}

const listPaths = ({ stack, staged }: Move): string[] => [
  ...new Set([...stack.flatMap(({ merge }) => merge.paths), ...staged]),
];

/** `stack` was merged onto `snapshot`. A move with a fault is taken back. Until one is kept, the journal leads back. */
async function applyMove(lander: Lander, stack: Stacked[], snapshot: Tree, before: Tree): Promise<Move> {
  const { users, commits, remains } = lander;
  const last = stack.at(-1) as Stacked;
  const landed = await users.snapshots.overlay(before, await users.snapshots.changes(snapshot, last.tree));
  const move: Move = { ...lander, stack, last, before, landed, tree: last.tree, staged: [], checked: new Map() };
  last.context.control.signal.throwIfAborted();
  try {
    await users.swaps.move(before, landed, before).finally(users.swaps.settle);
    if (commits) Object.assign(move, await runPreCommit(users, listPaths(move), createHookRunner(last.context, users)));
    move.fault = await checkInFolder(move);
  } catch (error) {
    throw new UserError(
      joined([`Nothing is landed. ${explainError(error)}`, ...remains, await takeMoveBack(move)], " "),
    );
  }
  if (!move.fault) return move;
  const leftOut = stack.flatMap(({ merge }) => merge.leftOut);
  if (leftOut.length)
    move.fault = { ...move.fault, why: `${move.fault.why} The run's change to ${formatList(leftOut)} does not land.` };
  remains.push(await takeMoveBack(move));
  return move;
}

/** Lets the move stand, and commits each goal if that is asked for. `mixed` are the files that the user had edited. */
async function keepMove(move: Move, mixed: string[]): Promise<Landed[]> {
  const { users, stack, before, landed, commits } = move;
  const goals = stack.map(({ ticket: { id, name } }) => ({ id, name }));
  const record: LandingRecord = { goals, before, landed, isCommitting: commits, after: markOwnRuns(users.cwd) };
  await saveLanding(users.cwd, record);
  await users.swaps.keep();

  const results: Landed[] = [];
  let uncommitted = move.refusal;
  for (const goal of stack) {
    const { ticket, context, merge } = goal;
    const { paths, leftOut } = merge;
    copyProof(context, users.cwd);
    // The first commit of a file takes the user's edits along.
    const own = mixed.filter((path) => paths.includes(path) && !results.some((each) => each.mixed.includes(path)));
    const made = commits && !uncommitted ? await commitGoal(move, goal, own) : {};
    const { commit, refusal, changed } = made;
    uncommitted ??= refusal ?? (changed && `These have changed since they were verified: ${formatList(changed)}`);
    record.goals = record.goals.map((each) => (each.id === ticket.id ? { ...each, commit } : each));
    if (commit) await saveLanding(users.cwd, record);
    const checked = move.checked.get(ticket.id) ?? { wasRun: false };
    const apart = await findInSubmodules(users.snapshots.location, paths);
    results.push({ ticket, context, paths, leftOut, mixed: own, inSubmodules: apart, ...checked, commit, uncommitted });
  }
  if (commits) await saveLanding(users.cwd, { ...record, isCommitting: false });
  return results;
}

/** A file that a later goal changes too is committed as this one has left it. */
async function commitGoal(move: Move, goal: Stacked, mixed: string[]): Promise<Committed> {
  const { users, last, landed } = move;
  const { context } = goal;
  const paths = goal === last ? listPaths(move) : goal.merge.paths;
  const versions = filterChanges(paths, await users.snapshots.changes(last.tree, goal.tree));
  const messages = listCommitMessages(context.state, chooseTitle(context.state), mixed);
  const run = createHookRunner(context, users);
  const plan = { paths, versions, proved: landed, messages, run, signal: context.control.signal };
  return commitPaths(users, plan).catch((error): Committed => ({ refusal: explainError(error) }));
}

/** The landed files that a hook, a check or the user has changed since they were written. */
async function findRewritten(move: Move): Promise<Change[]> {
  const { snapshots, tracker } = move.users;
  return filterChanges(listPaths(move), await snapshots.changes(move.landed, await tracker.snapshot()));
}

/** Where a landed file is rewritten, that makes a tree which is verified anew. */
async function checkInFolder(move: Move): Promise<Fault | undefined> {
  const { users, queue, stack, last } = move;
  let rewritten = await findRewritten(move);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    if (rewritten.length) {
      move.tree = await users.snapshots.overlay(move.tree, rewritten);
      const fault = await queue.verifyStack(stack, move.tree);
      if (fault)
        return {
          ...fault,
          why: `${fault.why} That was after a hook or a check rewrote ${formatList(pathsOf(rewritten))}.`,
        };
      move.landed = await users.snapshots.overlay(move.landed, rewritten);
    }
    const passes: Passes = new Map();
    for (const goal of stack) {
      const fault = await runChecksInFolder(move, goal, passes);
      if (fault) return fault;
    }
    rewritten = (await findRewritten(move)).filter(({ path }) => !isPlainLog(path));
    if (rewritten.length === 0) return undefined;
  }
  return {
    owner: last,
    cause: "clash",
    why: `these keep changing while the checks run: ${formatList(pathsOf(rewritten))}.`,
  };
}

async function runChecksInFolder(move: Move, goal: Stacked, passes: Passes): Promise<Fault | undefined> {
  const { users, stack } = move;
  const { ticket, context, known } = goal;
  const trees = await carryTrees(goal, users.snapshots, move.tree);
  const given = { ...known, checks: undefined, held: undefined, build: undefined };
  const { findings, fault } = await verifyGoal(goal, {
    stack,
    trees,
    given,
    passes,
    site: createUsersFolderSite(move, context, trees),
  });
  const { checks = [], held = [], probes = [], hidden, metrics } = findings;
  const lacking = fault && (await describeMissingBuild(context, trees, listRed([...checks, ...held])));
  if (fault && !lacking) return fault;
  const wasRun = checks.some(isCommand) || held.length + probes.length > 0 || (hidden ?? metrics) !== undefined;
  move.checked.set(ticket.id, { wasRun, stillNeeded: describeMissingPackages(goal, users) ?? lacking });
  return undefined;
}

/** The user's folder, as a site for two trees: the merge, and, for the project's own tests, the user's tree without it. */
function createUsersFolderSite({ users, before, landed }: Move, context: Context, trees: Trees): Site {
  const { site, state } = context;
  const series = createSeries(context, users, () => goalOf(state));
  let held = landed;
  async function hold(wanted: Tree): Promise<void> {
    if (wanted === held) return;
    await series.stop();
    await users.swaps.move(held, wanted, before).then(users.swaps.settle);
    held = wanted;
  }
  return {
    measure: site.measure,
    async run(tree, command, options) {
      // The answer does not land, so a check of it runs where the answer is.
      if (command.includes(ANSWER_PATH)) return inSeries(site, () => site.run(tree, command, options));
      await hold(tree === trees.now ? landed : before);
      return series.runner()(command, options);
    },
    async release() {
      await series.stop();
      await hold(landed);
      return [];
    },
  };
}

/** Takes every landed file back, and saves those that were written over. Resolves to what the user must be told. */
async function takeMoveBack(move: Move): Promise<string> {
  const { snapshots, tracker, swaps, cwd } = move.users;
  try {
    // This much must work where nothing more can be stored, as on a full disk.
    const overwritten = await swaps.recover();
    const now = await tracker.snapshot();
    const changes = filterChanges(listPaths(move), await snapshots.changes(now, move.before));
    const saved = join(savedDir(cwd), `landing-${timestamp()}`);
    const target = await snapshots.overlay(now, changes);
    await copyOut(snapshots, now, pathsOf(changes), saved);
    await swaps.move(now, target, target);
    if (overwritten.length) swaps.dropUnmerged();
    const others = pathsOf(await snapshots.changes(move.before, target)).filter((path) => !isToolCache(path));
    const kept =
      changes.length > 0 &&
      `These were changed meanwhile, and are saved in ${shortenPath(cwd, saved)}: ${formatList(pathsOf(changes))}.`;
    const left = others.length > 0 && `These were changed meanwhile, and are left so: ${formatList(others)}.`;
    return joined([kept, left], " ");
  } finally {
    await swaps.settle();
  }
}

/**
 * Names the ignored files that the run built or installed, if their lack alone explains the red checks: each passes in
 * the run's site while the work is in the user's folder, and fails in a copy without them.
 */
async function describeMissingBuild(context: Context, trees: Trees, red: CheckResult[]): Promise<string | undefined> {
  const { state, privateSite } = context;
  const without = pathsOf(await findChangedIgnored(context)).filter((path) => !isLogOrReport(path));
  const checks = red.map((result) => listChecks(state).find(({ id }) => id === result.id) ?? result);
  if (without.length === 0 || checks.length === 0 || listRed(await runEachOnce(context, checks, trees.now)).length)
    return undefined;
  await privateSite.prepare(trees.now, { without });
  for (const check of checks)
    if (passed(await runAgain(context, check, bindRunner(privateSite, trees.now)))) return undefined;
  const tops = new Set(without.map((path) => /^(\.\.\/)*[^/]+/.exec(path)?.[0] ?? path));
  const build = state.verified?.build;
  return `The checks need what the run built or installed in ${formatList(tops, 5)}. ${build ? `Run ${build}.` : "Build or install it here."}`;
}

/** What to install, if the work changes a manifest and the run's site has packages beside it that the user lacks. */
function describeMissingPackages(
  { context: { folder, snapshots }, merge }: Stacked,
  users: Folder,
): string | undefined {
  const manifests = merge.paths.filter(declaresPackages);
  if (manifests.length === 0) return undefined;
  const top = relative(snapshots.location.cwd, snapshots.location.root) || ".";
  const places = [...new Set([".", top, ...manifests.map(posix.dirname)])];
  const listAll = (cwd: string): string[] =>
    places.flatMap((place) => listPackages(join(cwd, place))).map(({ name, version }) => joined([name, version], " "));
  const installed = new Set(listAll(users.cwd));
  // An overlay shows us only what the run has written, and a package that was merely used has no manifest there.
  const isWhole = (each: string): boolean =>
    each.includes(" ") || ![...installed].some((had) => had.startsWith(`${each} `));
  const missing = new Set(listAll(folder.cwd).filter((each) => !installed.has(each) && isWhole(each)));
  return missing.size
    ? `Install the dependencies of ${formatList(manifests, 3)}. Your folder lacks ${formatList(missing, 5)}.`
    : undefined;
}

/** The last commit that holds nothing but what has landed. */
export async function findProvedCommit({ state, folder, snapshots }: Context): Promise<string | undefined> {
  const since = await snapshots.changes(getHaltedTrees(state).now, state.trees.now);
  const isEdited = since.some(({ path }) => !state.paths.byproducts.has(path));
  return (isEdited ? state.commits.at(-1) : await readHead(folder.cwd))?.commit;
}

function copyProof({ state: { id, halt }, folder, ledger }: Context, home: string): void {
  const archive = halt?.type === "ended" && halt.archive;
  const proof = archive && readIfFile(join(folder.cwd, archive));
  if (!proof) return;
  mkdirSync(dirname(join(home, archive)), { recursive: true });
  writeFileSync(join(home, archive), proof);
  // A proof with images links to them, and to the report.
  const linked = existsSync(join(ledger.dir, IMAGES_FOLDER)) ? [IMAGES_FOLDER, "report.html"] : [];
  for (const name of linked.filter((each) => existsSync(join(ledger.dir, each))))
    cpSync(join(ledger.dir, name), join(runDir(home, id), name), { recursive: true });
}
