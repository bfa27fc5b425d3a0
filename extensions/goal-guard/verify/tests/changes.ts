// Sorts the changes between two trees into tests, their configuration, and code.

import { traceCommand } from "../../evidence/trace.ts";
import { ANSWER_PATH } from "../../paths.ts";
import type { Check } from "../../process/check.ts";
import { isBuildFile, mayWeakenTests } from "../../project/build-files.ts";
import { bearsOnTests, isTestConfiguration } from "../../project/file-kinds.ts";
import { isManifest, withOriginalSettings } from "../../project/manifests.ts";
import { type Change, pathsOf, readText, type Snapshots, type Tree } from "../../snapshots/snapshots.ts";
import { findInlineChanges, type InlineChange } from "./inline.ts";

export interface TestChanges {
  from: Tree;
  to: Tree;
  tests: Change[];
  inline: InlineChange[];
  configuration: Change[];
  /** The manifests whose test settings changed, each as it is now but with those settings taken back. */
  manifests: Record<string, string>;
  /** Everything else that could change what the tests show. */
  code: Change[];
}

const MAKEFILE = /(?:^|\/)(?:GNUm|[Mm])akefile$/;

export async function findTestChanges(
  snapshots: Snapshots,
  [from, to]: [Tree, Tree],
  isTest: (path: string) => boolean,
  checks: Check[],
): Promise<TestChanges> {
  const changes = (await snapshots.changes(from, to)).filter(({ path }) => path !== ANSWER_PATH);
  const found: TestChanges = { from, to, tests: [], inline: [], configuration: [], manifests: {}, code: [] };
  const makefiles = changes.filter(({ path, before }) => before && MAKEFILE.test(path));
  const named = makefiles.length ? await listNamedPaths(snapshots, from, checks) : new Set();
  for (const change of changes) {
    const { path, after } = change;
    const isRecipe = makefiles.includes(change) && named.has(path);
    const read = (tree: Tree): Promise<string> => readText(snapshots, tree, path);
    const isEditedBuild = isBuildFile(path) && change.before && after && !isTest(path);
    const setsTests = isEditedBuild && mayWeakenTests(await read(from), await read(to));
    if (isRecipe || setsTests || (isTest(path) && isTestConfiguration(path))) found.configuration.push(change);
    else if (isTest(path)) found.tests.push(change);
    else if (bearsOnTests(path)) found.code.push(change);
    if (!after || !isManifest(path) || isTest(path)) continue;
    const original = withOriginalSettings(path, await read(from), await read(to));
    if (original) found.manifests[path] = original;
  }
  const inline = await findInlineChanges(snapshots, [from, to], found.code);
  const onlyTests = new Set(pathsOf(inline.filter(({ isCodeChanged }) => !isCodeChanged)));
  return { ...found, inline, code: found.code.filter(({ path }) => !onlyTests.has(path)) };
}

export function listChangedPaths({ tests, inline, configuration, manifests }: TestChanges): string[] {
  return [...pathsOf([...tests, ...inline, ...configuration]), ...Object.keys(manifests)];
}

export async function listNamedPaths(snapshots: Snapshots, tree: Tree, checks: Check[]): Promise<Set<string>> {
  const traces = await Promise.all(checks.map(({ run }) => traceCommand(snapshots, tree, run)));
  return new Set(traces.flatMap(({ paths }) => [...paths]));
}
