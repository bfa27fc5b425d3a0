// Scope, protect and tests: which paths the worker may change. The tests may grow, and may not weaken.

import { ANSWER_PATH } from "../paths.ts";
import { isTest, isTestCode, isTestConfiguration } from "../project/file-kinds.ts";
import { createMatcher } from "../project/globs.ts";
import type { Change } from "../snapshots/snapshots.ts";
import type { Goal } from "./goal.ts";

export interface PathPolicy {
  /** Whether the path lies under a protected glob. Only a file that already exists there is held fast. */
  protects(path: string): boolean;
  /** As `protects`, but also for a test that a drafted glob leaves open. */
  lists(path: string): boolean;
  inScope(path: string): boolean;
  /** Whether a glob of the user's own shuts the path off, so that no exception can open it. */
  isAbsolute(path: string): boolean;
}

type Globs = Pick<Goal, "scope" | "protect"> & Partial<Pick<Goal, "drafted" | "tests" | "metrics" | "evaluator">>;

/** `excepted` are the paths that the judge has opened. */
export function buildPathPolicy(globs: Globs, excepted: string[] = []): PathPolicy {
  const { scope, protect, drafted = { scope: false, protect: [] } } = globs;
  const underScope = createMatcher(scope);
  const underProtect = createMatcher(protect);
  const userProtects = createMatcher(protect.filter((glob) => !drafted.protect.includes(glob)));
  const scoped = (path: string): boolean => scope.length === 0 || underScope(path);
  const isAbsolute = (path: string): boolean => userProtects(path) || (!drafted.scope && !scoped(path));
  const isOpen = (path: string): boolean => path === ANSWER_PATH || (excepted.includes(path) && !isAbsolute(path));
  const isAmongTests = createTestMatcher(globs);
  // A drafted `protect` leaves tests to the runs of the original ones. But a metric may read any data among them.
  const isUnmeasured = (path: string): boolean => isTestCode(path) && globs.evaluator?.includes(path) === false;
  const isOpenTest = (path: string): boolean => isAmongTests(path) && (!globs.metrics?.length || isUnmeasured(path));
  const lists = (path: string): boolean => !isOpen(path) && underProtect(path);
  return {
    lists,
    protects: (path) => lists(path) && (userProtects(path) || !isOpenTest(path)),
    inScope: (path) => isOpen(path) || scoped(path),
    isAbsolute,
  };
}

/** Whether this change alters or removes a protected file. */
export function breaches(policy: PathPolicy, change: Change): boolean {
  return change.before !== undefined && policy.protects(change.path);
}

/** `tests: []` in a file of the user's. */
export function isTestingOff({ tests }: Pick<Goal, "tests">): boolean {
  return tests?.length === 0;
}

/** The user's globs replace what we detect. The worker's only add to it. */
export function createTestMatcher({
  tests,
  drafted,
}: Partial<Pick<Goal, "tests" | "drafted">>): (path: string) => boolean {
  const isNamed = createMatcher(tests ?? []);
  return tests && !drafted?.tests ? isNamed : (path) => isNamed(path) || isTest(path) || isTestConfiguration(path);
}
