// Moves the records of a folder that format version 1 wrote. Before each change to the disk the folder is copied, which
// is what a kill at that instant would leave.

import { execFileSync, spawnSync } from "node:child_process";
import fs, { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { lockWiggumDir } from "../../extensions/goal-guard/folder/home/home.ts";
import { listRuns, openLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import * as records from "../../extensions/goal-guard/paths.ts";
import { done, say, world, write } from "../support/engine.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";

const FIXTURE = fileURLToPath(new URL("../fixtures/folder-v1/folder.tar.gz", import.meta.url));
const DEAD = spawnSync("true").pid;

function version1() {
  const dir = scratchDir();
  execFileSync("tar", ["--no-same-owner", "-xzf", FIXTURE, "-C", dir]);
  return dir;
}

async function killedAtEachStep(dir) {
  const [copies, into] = [[], scratchDir()];
  function copy() {
    copies.push(join(into, String(copies.length)));
    return execFileSync("cp", ["-a", dir, copies.at(-1)]);
  }
  for (const name of ["mkdirSync", "renameSync", "rmSync", "symlinkSync", "writeFileSync", "cpSync"]) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((...given) => {
      const isIdle = name === (existsSync(given[0]) ? "mkdirSync" : "rmSync");
      if (!isIdle) copy();
      // In the middle of a copy, too.
      let seen = 0;
      if (name === "cpSync") given[2] = { ...given[2], filter: () => ++seen !== 4 || Boolean(copy()) };
      return real(...given);
    });
  }
  syncBuiltinESMExports();
  const home = await lockWiggumDir(dir).finally(() => vi.restoreAllMocks() && syncBuiltinESMExports());
  home.unlock();
  for (const lock of copies.map((each) => join(records.chooseRecordsDir(each), "lock"))) {
    if (existsSync(lock)) writeFileSync(lock, JSON.stringify({ ...JSON.parse(readFileSync(lock, "utf8")), pid: DEAD }));
  }
  return copies;
}

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "base64")]));
}

/** All that a reader finds. */
function contentsOf(dir) {
  const { storeDir: gitDirOf, runsDir, savedDir, unmergedDir, asideDir, journalFile: journalFileOf } = records;
  return {
    files: [gitDirOf, runsDir, savedDir, unmergedDir, asideDir].map((folderOf) => filesIn(folderOf(dir))),
    journal: readFileSync(journalFileOf(dir), "utf8"),
    attempts: listRuns(dir).map((run) => openLedger(dir, run).state.attempts.length),
  };
}

test.each([
  ["renamed", []],
  // As on another disk, where no rename reaches.
  ["copied", ["store", "runs", "saved"]],
])("records that are %s are whole after a kill at any step, and the next command finishes", async (_, taken) => {
  const dir = version1();
  writeFiles(join(dir, ".wiggum"), { "swap.json": "{}", "unmerged/a": "mine", "aside/1/big": "big" });
  for (const name of taken) mkdirSync(join(records.chooseRecordsDir(dir), name), { recursive: true });
  const before = contentsOf(dir);
  expect(before.attempts).toEqual([3, 2]);

  const copies = await killedAtEachStep(dir);
  expect(copies.length).toBeGreaterThan(15);
  for (const copy of copies) {
    expect(contentsOf(copy), copy).toEqual(before);
    (await lockWiggumDir(copy)).unlock();
    expect(contentsOf(copy), copy).toEqual(before);
    const left = readdirSync(join(copy, ".wiggum"), { withFileTypes: true });
    const names = (areLinks) => left.filter((each) => each.isSymbolicLink() === areLinks).map(({ name }) => name);
    expect([names(true), names(false)], copy).toEqual([
      records.LINKED.toSorted(),
      [".gitignore", "completed", "goal.md"],
    ]);
  }
});

test("a paused run whose move was killed halfway resumes to DONE", async () => {
  const copies = await killedAtEachStep(version1());
  const dir = copies.find((copy) => !records.isInWiggumDir(copy, "store") && records.isInWiggumDir(copy, "runs"));
  const w = await world({
    repo: { dir },
    worker: [write({ "size.txt": "40\n" }), say("Hypothesis: try 40")],
    judge: done("size.txt", "40"),
  });
  const result = await w.goal("resume");
  expect(result.exitCode, result.all).toBe(0);
  expect(w.archives()).toHaveLength(2);
});
