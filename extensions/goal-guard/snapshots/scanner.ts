// Keeps the private index in step with the disk. With nothing changed, that takes two git calls, run in parallel.

import { join } from "node:path";
import { stampFile, tryLstat } from "../files.ts";
import { ANSWER_PATH } from "../paths.ts";
import { noteTraits, readTraits, saveTraits, wholeSecond } from "./disk.ts";
import { GitError, storeGit } from "./git.ts";
import {
  ignoredAtStart,
  isRuleFile,
  listNewByStartRules,
  RULES_NOW,
  readIncludedNames,
  rulesHaveChanged,
  splitHidden,
} from "./ignores.ts";
import { createSpeller, fileAt, foldCase, ignoresCase, naming, otherForms } from "./names.ts";
import { parseChanges } from "./objects.ts";
import type { StoreLocation, Tree } from "./snapshots.ts";
import { readTracked, type Tracked } from "./tracked.ts";
import { applyUpdate, enterRepo, MANY_FILES, planUpdate, type Update } from "./update.ts";
import type { Watch } from "./watch.ts";

/** Git gives up when a file vanishes or shrinks while it reads. */
const TRIES = 8;

/** The caller must wait for each call to end before it makes the next. */
interface Scanner {
  snapshot(): Promise<Tree>;
  /** The latest snapshot, unless the watch has heard of a change since. */
  snapshotIfChanged(): Promise<Tree>;
  /** The names in the latest snapshot. */
  names(): Set<string>;
  /** What newer ignore rules kept out of the latest snapshot. */
  crowded(): string[];
}

/** With `isNewRun`, the first snapshot withholds the sensitive files that git does not track. */
export function createScanner(location: StoreLocation, watch: Watch, isNewRun = false): Scanner {
  const { root, gitDir } = location;
  const git = storeGit(gitDir, root);
  const answer = naming(location).nameOf(ANSWER_PATH);

  const traits = readTraits(gitDir);
  if (isNewRun) traits.withheld.clear();

  let isFirst = isNewRun;
  let tree: Tree | undefined;
  let indexed = new Set<string>();
  let tracked: Tracked | undefined;
  /** Names that belong in a snapshot whatever the rules say, and that the index lacks. */
  let required: string[] | undefined;
  /** Whether the rules differ from those of the start. Undefined once a rule file has been touched. */
  let newRules: boolean | undefined;
  let crowded: string[] = [];
  /** Git compares whole seconds, so we watch the exact change time of backdated files that it read within theirs. */
  const backdated = new Map<string, number>();
  /** When many files were recorded. Until the index is written in a later second, git reads the newest on every scan. */
  let bulkSecond = Number.POSITIVE_INFINITY;
  /** .wiggum/ is not watched, so a change to the answer file is known by this stamp. */
  let answerStamp = "";

  /** Drops files that were ignored at the start, came in while un-ignored or tracked, and no longer are. */
  async function dropIgnoredAgain(names: Set<string>): Promise<void> {
    const isUntracked = (name: string): boolean => !names.has(name) && name !== answer;
    if (isFirst || ![...indexed].some(isUntracked)) return;
    const ignored = await git.fields(["ls-files", "-z", "--cached", "--ignored", ...RULES_NOW]);
    const update = planUpdate(root, []);
    for (const name of await ignoredAtStart(gitDir, ignored.filter(isUntracked))) update.entries.set(name, undefined);
    await apply(update);
  }

  async function refreshRules(): Promise<Tracked> {
    if (tracked?.isCurrent() && newRules !== undefined) return tracked;
    if (!tracked) indexed = new Set(tryLstat(join(gitDir, "index")) ? await git.fields(["ls-files", "-z"]) : []);
    if (!tracked?.isCurrent()) tracked = await readTracked(root);
    for (const name of readIncludedNames(gitDir)) tracked.names.add(name);
    if (newRules === undefined) crowded = [];
    await dropIgnoredAgain(tracked.names);
    newRules ??= await rulesHaveChanged(location, indexed);
    required = undefined;
    return tracked;
  }

  async function findNew(): Promise<string[]> {
    const showing = git.fields(["ls-files", "-z", "--others", ...RULES_NOW]);
    if (!newRules) return showing;
    const [shown, shownAtStart] = await Promise.all([showing, listNewByStartRules(git, gitDir, crowded)]);
    const seen = new Set(shown);
    const newlyHidden = shownAtStart.filter((name) => !seen.has(name));
    const hidden = await splitHidden(git, newlyHidden);
    const stillThere = crowded.filter((name) => name.endsWith("/") && tryLstat(fileAt(root, name)));
    crowded = [...new Set([...stillThere, ...hidden.crowded])];
    return [...shown, ...hidden.few];
  }

  function findEditedBackdated(): string[] {
    const recent = wholeSecond(Date.now()) - 1;
    const edited: string[] = [];
    for (const [name, ctimeMs] of backdated) {
      if (tryLstat(fileAt(root, name))?.ctimeMs !== ctimeMs) edited.push(name);
      else if (wholeSecond(ctimeMs) < recent) backdated.delete(name);
    }
    return edited;
  }

  /** The names in the index that the disk now spells otherwise. Git would still find their files. */
  function findRespelled({ files, entries }: Update): string[] {
    const added = [...files.keys(), ...entries.keys()].filter((name) => !indexed.has(name));
    if (added.length === 0 || !ignoresCase(root)) return [];
    const taken = new Set(added.map(foldCase));
    const spelled = createSpeller(root);
    return [...indexed].filter((name) => taken.has(foldCase(name)) && spelled(name) !== name);
  }

  /** One pass over the disk. Says whether it came upon rules or nested repos that call for another. */
  async function scan(entered: Set<string>): Promise<boolean> {
    const { names } = await refreshRules();
    await watch.rearm(indexed);
    answerStamp = stampFile(fileAt(root, answer));
    required ??= [answer, ...names].filter((name) => !indexed.has(name));
    const [changed, found] = await Promise.all([git.fields(["diff-files", "-z"]).then(parseChanges), findNew()]);
    const edited = findEditedBackdated();
    const listed = new Set(found);
    // The user's index may write an accent otherwise than the folder lists it, and a Mac's disk answers to both.
    const isNamed = (name: string): boolean => otherForms(name).some((form) => indexed.has(form) || listed.has(form));
    const unseen = [...new Set([...found, ...required.filter((name) => !isNamed(name)), ...edited])];
    let haveTraitsChanged = isFirst;
    const update = planUpdate(root, [...changed, ...unseen.map((path) => ({ path }))], (name, stats) => {
      if (noteTraits(traits, name, fileAt(root, name), stats, isFirst && !names.has(name))) haveTraitsChanged = true;
      return traits.withheld.get(name);
    });
    if (haveTraitsChanged) await saveTraits(gitDir, traits);
    for (const name of findRespelled(update)) update.entries.set(name, undefined);
    for (const name of edited) if (!update.entries.has(name)) update.entries.set(name, undefined);

    const repos = found.filter((name) => name.endsWith("/") && !entered.has(name));
    for (const repo of repos) {
      entered.add(repo);
      enterRepo(update, repo);
    }
    const ruleFiles = [...update.entries.keys(), ...update.files.keys()].filter(isRuleFile);
    if (ruleFiles.length > 0) newRules = undefined;
    await apply(update);
    return repos.length > 0 || ruleFiles.length > 0;
  }

  async function apply(update: Update): Promise<void> {
    if (update.entries.size + update.files.size === 0) return;
    tree = undefined;
    const recent = wholeSecond(Date.now()) - 1;
    await applyUpdate(git, update);
    for (const [name, entry] of update.entries) {
      backdated.delete(name);
      indexed[entry ? "add" : "delete"](name);
      if (entry && name !== answer) watch.expect(name);
    }
    for (const [name, { ctimeMs, mtimeMs }] of update.files) {
      indexed.add(name);
      if (name !== answer) watch.expect(name);
      if (wholeSecond(ctimeMs) >= recent && wholeSecond(mtimeMs) < wholeSecond(ctimeMs)) backdated.set(name, ctimeMs);
    }
    required = [...(required ?? []), ...update.entries.keys()].filter(
      (name) => !indexed.has(name) && (name === answer || tracked?.names.has(name)),
    );
    if (update.files.size >= MANY_FILES) bulkSecond = wholeSecond(Date.now());
  }

  async function snapshot(triesLeft: number): Promise<Tree> {
    try {
      const entered = new Set<string>();
      // A rule file that is rewritten without pause must not hold us for ever.
      for (let pass = 0; (await scan(entered)) && pass < TRIES + entered.size; pass++);
      if (wholeSecond(Date.now()) > bulkSecond) {
        bulkSecond = Number.POSITIVE_INFINITY;
        await git.bytes(["update-index", "--force-write-index"]);
      }
      isFirst = false;
      tree ??= await git.text(["write-tree"]);
      return tree;
    } catch (error) {
      tracked = undefined;
      newRules = undefined;
      if (!(error instanceof GitError) || triesLeft === 1) throw error;
      return snapshot(triesLeft - 1);
    }
  }

  async function glance(): Promise<Tree> {
    const isHeld = (name: string): boolean => newRules !== false || indexed.has(name) || !!tracked?.names.has(name);
    const isCurrent = tracked?.isCurrent() && answerStamp === stampFile(fileAt(root, answer));
    return tree && isCurrent && (await watch.isQuiet(isHeld)) ? tree : snapshot(TRIES);
  }

  return { snapshot: () => snapshot(TRIES), snapshotIfChanged: glance, names: () => indexed, crowded: () => crowded };
}
