// .wiggum/ is in the tree, where a clean can delete it and a search can find it. So its files have copies
// among the records, and during a run the goal and the proofs are only links to those, which searches pass by.

import { cpSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { orNothing } from "../../errors.ts";
import { isJunctionTarget, listFolder, readIfFile, replaceWithLink, sleepSync, tryLstat } from "../../files.ts";
import { copiesDir, isInWiggumDir, isOurLink, LINKED, wiggumDir } from "../../paths.ts";

const GOAL = "goal.md";
const ESCALATION = ".escalate";
const WORKERS = ["answer.md", ESCALATION];
const PROOFS = "completed";
/** A clean takes the files one by one. Until it has ended, a missing file looks deleted, and one put back may go again. */
const CLEAN_MS = 100;

export interface WiggumCopies {
  /** Puts back what a deletion of .wiggum/ took, and says whether there was one. */
  mend(): boolean;
  /** Copies the files that change during a run. */
  update(): void;
  /** Until `show`, links stand for the goal file and the proofs, so that no search or rewrite of the tree meets them. */
  hide(): void;
  /** `isFinal` says that the run has given up its goal file, so that a missing one is our own doing. */
  show(isFinal?: boolean): void;
}

export const isWiped = (cwd: string): boolean => !existsSync(join(wiggumDir(cwd), ".gitignore"));

/** `tracked` are the files in .wiggum/ that git tracks. They are never hidden. */
export function openCopies(cwd: string, place: string, tracked: string[] = []): WiggumCopies {
  const home = wiggumDir(cwd);
  const copies = copiesDir(place);
  let isHidden: (name: string) => boolean = () => false;

  function names(): string[] {
    const proofs = [home, copies].flatMap((folder) => listFolder(join(folder, PROOFS)));
    return [GOAL, ...WORKERS, ...new Set(proofs.map((name) => `${PROOFS}/${name}`))];
  }

  /** Relative, so that it survives a move of the repo, unless it is a junction. Where the disk has no links, all works without them. */
  function link(name: string, target: string): void {
    const file = join(home, name);
    const isRelative = !target.includes(".wiggum") && !isJunctionTarget(target);
    orNothing(() => replaceWithLink(file, isRelative ? relative(realpathSync(dirname(file)), target) : target));
  }

  const hasCopy = (name: string): boolean => existsSync(join(copies, name));
  const isLost = (name: string): boolean => !tryLstat(join(home, name)) && hasCopy(name);

  function mirror(name: string): void {
    const file = join(home, name);
    const copy = join(copies, name);
    // An escalation that came back would halt the run, and the ledger has its text.
    if (name !== ESCALATION && isLost(name) && !isWiped(cwd)) sleepSync(CLEAN_MS);
    const stats = tryLstat(file);
    if (!stats && !isWiped(cwd)) rmSync(copy, { force: true });
    if (!stats?.isFile()) return;
    if (!readIfFile(copy)?.equals(readIfFile(file) ?? Buffer.alloc(0))) copyOver(file, copy);
    if (isHidden(name)) link(name, copy);
  }

  return {
    mend() {
      if (hasCopy(GOAL) && (isLost(GOAL) || isWiped(cwd))) sleepSync(CLEAN_MS);
      const wasWiped = isWiped(cwd);
      mkdirSync(home, { recursive: true });
      for (const name of LINKED.filter((each) => !isInWiggumDir(cwd, each))) {
        mkdirSync(join(place, name), { recursive: true });
        if (orNothing(() => realpathSync(join(home, name))) !== realpathSync(join(place, name))) {
          link(name, join(place, name));
        }
      }
      if (!wasWiped) return false;
      const lost = names().filter(isLost);
      for (const name of lost) copyOver(join(copies, name), join(home, name));
      writeFileSync(join(home, ".gitignore"), "*\n");
      return lost.length > 0;
    },
    update() {
      // A goal file that is missing may be the first thing that a clean has taken.
      for (const name of [...WORKERS, ...(existsSync(join(home, GOAL)) ? [GOAL] : [])]) orNothing(() => mirror(name));
    },
    hide() {
      isHidden = (name) => !WORKERS.includes(name) && !tracked.includes(`.wiggum/${name}`);
      for (const name of names()) orNothing(() => mirror(name));
    },
    show(isFinal) {
      isHidden = () => false;
      if (isFinal && isLost(GOAL)) rmSync(join(copies, GOAL));
      for (const name of names()) {
        if (isOurLink(join(home, name))) copyOver(join(copies, name), join(home, name));
        else mirror(name);
      }
    },
  };
}

function copyOver(from: string, to: string): void {
  cpSync(from, `${to}.new`, { preserveTimestamps: true });
  renameSync(`${to}.new`, to);
}
