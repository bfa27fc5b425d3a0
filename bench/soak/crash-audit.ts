// Plays the user, remembers every byte that anyone wrote, and looks for all of them at the end.

import { appendFileSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../extensions/goal-guard/errors.ts";
import { listRuns, openLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { journalFile } from "../../extensions/goal-guard/paths.ts";
import { filesIn, isMet, PROJECT, readIn, SHARED } from "./crash-goal.ts";
import { eventsIn } from "./crash-moments.ts";
import { beyondRecovery, textsIn } from "./crash-recovery.ts";
import type { Stage } from "./stage.ts";

const UNMERGED = /\.(?:wiggum|git)\/\S*unmerged\/\w+\/(\S+)\.saved/g;
/** What the worker writes. Each occurs nowhere else. */
const WORKERS_PIECE = /worker \w{8}\n|Because of \w{8}\n|\w{8} \d\r\n\0\xff/g;

export interface Audit {
  /** Notes each piece of the worker's that is on disk now. */
  look(): void;
  /** The worker is about to write over its own explanation, which is then no loss. */
  overwriting(): void;
  /** The bystander has written this line, which occurs nowhere else. */
  wrote(line: string): void;
  /** The user changes their index and refs, which nobody else may. */
  usingGit(task: () => void): void;
  /** What a user may do between a crash and `resume`. */
  edit(random: () => number): void;
  /** Keeps what pi has told the user. */
  heard(output: string): void;
  /** Adds to the story, which is kept if there is a fault. */
  note(text: string): void;
  story(): string;
  /** What a user does when pi has named versions that wait to be merged. False if it has named none. */
  merge(output: string): boolean;
  /** For a goal that has ended in DONE. `displaced` counts the bystander's lines that had to be brought back. */
  close(): Promise<{ faults: string[]; displaced: number }>;
}

/** Lays out the project, with staged, unstaged and new work of the user's in it, in scope and out. */
export function startAudit(stage: Stage): Audit {
  const { cwd } = stage;
  stage.reset({ ...PROJECT, "notes.txt": "committed\n", "src/mine.txt": "committed\n" });
  stage.write({ "src/mine.txt": "staged\n", "added.txt": "staged\n" });
  stage.git("add", "--all");
  const own: Record<string, string> = {
    "added.txt": "staged\n",
    "src/mine.txt": "staged\r\nand then edited",
    "notes.txt": "unstaged\n",
    "src/new.txt": "new\n",
  };
  stage.write(own);
  const gitState = (): string => stage.git("ls-files", "--stage") + stage.git("show-ref", "--head");
  let gitAsLeft = gitState();
  let hasGitChanged = false;
  const sharedLines: string[] = [];
  const [workers, bystanders, overwritten] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const [said, story]: [string[], string[]] = [[], []];
  let edits = 0;
  const note = (text: string): void => void story.push(`[ledger line ${eventsIn(cwd).length}] ${text}`);

  return {
    note,
    story: () => story.join("\n"),
    look() {
      for (const text of textsIn(cwd)) for (const [piece] of text.matchAll(WORKERS_PIECE)) workers.add(piece);
    },
    overwriting: () => overwritten.add(readIn(cwd, "src/why.txt") ?? ""),
    wrote: (line) => bystanders.add(line),
    usingGit(task) {
      hasGitChanged ||= gitState() !== gitAsLeft;
      try {
        task();
      } finally {
        gitAsLeft = gitState();
      }
    },
    edit(random) {
      const line = `user ${++edits}\n`;
      const paths = [undefined, "notes.txt", "src/mine.txt", `src/new-${edits}.txt`, SHARED, SHARED, SHARED];
      const path = paths[Math.floor(random() * paths.length)];
      if (!path) return;
      appendFileSync(join(cwd, path), line);
      note(`user ${edits}: ${path}`);
      if (path === SHARED) sharedLines.push(line);
      else own[path] = (own[path] ?? "") + line;
    },
    heard(output) {
      said.push(output);
      note(`pi said:\n${output}`);
    },
    merge(output) {
      const copies = [...output.matchAll(UNMERGED)];
      for (const [copy, path = ""] of copies) {
        // It may have been named twice, or a clean may have taken the link that leads to it.
        const saved = readIn(cwd, copy);
        if (saved === undefined) continue;
        const isList = path === SHARED || path.includes("/by-");
        const added = (readIn(cwd, path)?.match(/[^\n]*\n|[^\n]+/g) ?? []).filter((line) => !saved.includes(line));
        writeFileSync(join(cwd, path), saved + (isList ? added.join("") : ""), "latin1");
        rmSync(join(cwd, copy));
      }
      return copies.length > 0;
    },
    async close() {
      const lostOwn = Object.keys(own).filter((path) => readIn(cwd, path) !== own[path]);
      const lostLines = sharedLines.filter((line) => !readIn(cwd, SHARED)?.includes(line));
      const faults = [
        ...[...lostOwn, ...lostLines.map((line) => `"${line.trim()}" in ${SHARED}`)].map(
          (path) => `lost work: the user's ${path}`,
        ),
        ...(hasGitChanged || gitState() !== gitAsLeft ? ["lost work: the user's index or refs have changed"] : []),
        ...(isMet(cwd) ? [] : ["false DONE: the files do not meet the goal"]),
      ];
      const texts = textsIn(cwd);
      const missing = [...workers, ...bystanders].filter(
        (piece) => !overwritten.has(piece) && !texts.some((text) => text.includes(piece)),
      );
      const untidy = filesIn(cwd, "src").filter(isScaffolding);
      const lost = await beyondRecovery(stage, said.join("\n"), missing).catch((error) => {
        faults.push(`stuck: ${messageOf(error)}`);
        return [];
      });
      faults.push(...lost.map((piece) => `lost work: ${JSON.stringify(piece)}`), ...endingFaults(cwd, untidy));
      return { faults, displaced: missing.filter((piece) => bystanders.has(piece)).length };
    },
  };
}

export function ledgerFaults(cwd: string): string[] {
  return listRuns(cwd).flatMap((run) => {
    try {
      return openLedger(cwd, run).damaged.map((line) => `damaged ledger: line ${line}`);
    } catch (error) {
      return [`damaged ledger: ${messageOf(error)}`];
    }
  });
}

const isScaffolding = (path: string): boolean => path.endsWith(".wiggum-swap.tmp");

function endingFaults(cwd: string, staged: string[]): string[] {
  const completed = join(cwd, ".wiggum", "completed");
  const proofs = (existsSync(completed) ? readdirSync(completed) : []).map((name) => readIn(completed, name));
  const stale = [join(cwd, ".wiggum/goal.md"), journalFile(cwd), join(cwd, ".wiggum/.escalate")].filter(existsSync);
  return [
    ...(proofs.length === 1 && proofs[0]?.includes("- Spent:")
      ? []
      : [`untidy ending: not one whole proof, of ${proofs.length}`]),
    ...[...staged, ...stale].map((path) => `untidy ending: ${path} is left`),
  ];
}
