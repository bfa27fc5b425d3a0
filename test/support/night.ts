// What the tests of isolated, queued and raced goals share.

import { existsSync, readdirSync } from "node:fs";
import { expect } from "vitest";
import { worktreesDir } from "../../extensions/goal-guard/paths.ts";
import { check, done, goalFile, say, world, write } from "./engine.ts";
import { identified } from "./repo.ts";

export const GREET = goalFile({ criteria: [check("says", "grep hello greeting.txt")] });
export const greets = [write({ "greeting.txt": "hello\n" }), say("Done.")];

export async function night(options = {}) {
  const w = identified(await world({ goal: GREET, worker: greets, judge: done("greeting.txt"), ...options }));
  return {
    ...w,
    queue: async () => JSON.parse((await w.goal("queue --json")).stdout).runs,
    /** How many sites of isolated runs there are, and linked worktrees. */
    worktrees() {
      const dir = worktreesDir(w.cwd);
      return (existsSync(dir) ? readdirSync(dir).length : 0) + w.git("worktree", "list").split("\n").length - 1;
    },
    branches: () => w.git("branch", "--list", "--format=%(refname:short)", "goal/*").split("\n").filter(Boolean),
  };
}

export const expectDone = ({ exitCode, all }) => expect(exitCode, all).toBe(0);
export const oneIteration = (criteria) => goalFile({ criteria, limits: { iterations: 1 } });
