// Most snapshots of a run find nothing new, and each starts two gits to learn that. A scratch project is small enough
// to be read whole instead, so here a folder that is byte for byte as it was gets its last tree from memory.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { stampFile } from "../../extensions/goal-guard/files.ts";
import { ANSWER_PATH } from "../../extensions/goal-guard/paths.ts";
import * as scanners from "../../extensions/goal-guard/snapshots/scanner.ts";
import { locateGitFile } from "../../extensions/goal-guard/snapshots/tracked.ts";

const MOST = { files: 100, bytes: 100_000 };
const { createScanner } = scanners;

/** For the rest of the test. */
export function rememberTrees() {
  const spy = vi.spyOn(scanners, "createScanner").mockImplementation((location, ...rest) => {
    const scanner = createScanner(location, ...rest);
    let last = {};
    async function snapshot() {
      const state = readState(location);
      if (state && state === last.state) return last.tree;
      const tree = await scanner.snapshot();
      last = state === readState(location) ? { state, tree } : {};
      return tree;
    }
    return {
      ...scanner,
      snapshot,
      snapshotIfChanged: () => (readState(location) ? snapshot() : scanner.snapshotIfChanged()),
    };
  });
  onTestFinished(() => spy.mockRestore());
}

/** All that a scan depends on. Undefined for a folder that is large, holds another repo, or changes as it is read. */
function readState({ root, cwd }) {
  const files = [`${cwd}/${ANSWER_PATH}`, root];
  const state = [stampFile(locateGitFile(root, "index") ?? `${root}/.git`)];
  try {
    for (const [at, file] of files.entries()) {
      const stats = lstatSync(file, { throwIfNoEntry: at > 0 });
      if (!stats) continue;
      if (files.length > MOST.files || stats.size > MOST.bytes) return undefined;
      state.push(file, stats.mode);
      if (stats.isFile()) state.push(stats.mtimeMs, stats.ctimeMs, readFileSync(file, "latin1"));
      if (stats.isSymbolicLink()) state.push(readlinkSync(file, "latin1"));
      for (const name of stats.isDirectory() ? readdirSync(file) : []) {
        if (name === ".git" && file !== root) return undefined;
        if (name !== ".git" && name !== ".wiggum") files.push(`${file}/${name}`);
      }
    }
  } catch (error) {
    if (!error.code) throw error;
    return undefined;
  }
  return JSON.stringify(state);
}
