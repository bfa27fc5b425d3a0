// Which tests must run in a checkout. The whole check has passed already, so a test file that is the same in every
// mixture need not run again, unless a changed file can bear on it. Whenever that is unsure, everything runs.

import { posix } from "node:path";
import { findLanguage } from "../../evidence/tamper/languages.ts";
import { without } from "../../evidence/tamper/signal.ts";
import { isCode, isTestCode, isTestConfiguration } from "../../project/file-kinds.ts";
import type { TestCase } from "../../project/reports/cases.ts";
import type { Selection } from "../../project/reports/request.ts";
import { readText, type Snapshots, type Tree } from "../../snapshots/snapshots.ts";
import { linesOf } from "../../text/format.ts";
import type { TestChanges } from "./changes.ts";

const GO_FILE = /_test\.go$/;
const GO_TEST = /^func ((?!TestMain\()(?:Test|Fuzz|Example)\w*)\((?:.*\}$|[\s\S]*?^\})/gm;
const GO_PREAMBLE = /^(?:package |\/\/ |import "|import \($|\t(?:[a-z]\w* )?"[^"]+"$|\)$|$)/;
/** The runners of these files have hooks that can leave files out. */
const SELECTABLE = /\.(?:[cm]?[jt]sx?|py)$|_test\.go$/;
const MOST = { files: 50, mentions: 200, goTests: 1000 };

/** Resolves to nothing if the whole suite must run. */
export async function selectChanged(snapshots: Snapshots, changes: TestChanges): Promise<Selection | undefined> {
  const { from, to, tests, inline, configuration, manifests } = changes;
  if (inline.length + configuration.length + Object.keys(manifests).length > 0 || tests.length > MOST.files)
    return undefined;
  const all = await snapshots.list(to);
  const files = new Set<string>();
  for (const { path, before, after } of tests) {
    if (!after || !SELECTABLE.test(path)) return undefined;
    const was = await readText(snapshots, from, path);
    const is = await readText(snapshots, to, path);
    files.add(path);
    if (GO_FILE.test(path)) {
      // The test files of a package make one program, and no other package can see them.
      if (readGoHelpers(was) !== readGoHelpers(is) || mayLeaveState(path, was, is))
        for (const sibling of all.filter((each) => isInPackageOf(path, each))) files.add(sibling);
    } else if (!declaresTests(path, is) || (before && !declaresTests(path, was))) return undefined;
    else if (await isImported(snapshots, [from, to], path)) return undefined;
    else if (path.endsWith(".py") ? mayLeaveState(path, was, is) : await sharesModules(snapshots, to)) return undefined;
  }
  return selectFiles(snapshots, [from, to], [...files]);
}

/** The files that hold these tests. Resolves to nothing if one of them cannot be placed. */
export async function selectHolding(
  snapshots: Snapshots,
  tree: Tree,
  cases: TestCase[],
): Promise<Selection | undefined> {
  const paths = (await snapshots.list(tree)).filter((path) => isTestCode(path) && SELECTABLE.test(path));
  const go = await readGoTests(snapshots, [tree], paths);
  const holders = cases.map((test) => paths.filter((path) => isIn(test, path, go[path])));
  if (holders.length === 0 || holders.some((each) => each.length === 0)) return undefined;
  return selectFiles(snapshots, [tree], [...new Set(holders.flat())]);
}

async function selectFiles(snapshots: Snapshots, trees: Tree[], files: string[]): Promise<Selection | undefined> {
  const isOther = (path: string): boolean =>
    isTestCode(path) && !isTestConfiguration(path) && !path.endsWith("__init__.py") && !files.includes(path);
  const skipped = (await snapshots.list(trees.at(-1) ?? "")).filter(isOther);
  const goTests = await readGoTests(snapshots, trees, files);
  const isWorthIt = skipped.length > 0 && Object.values(goTests).flat().length <= MOST.goTests;
  return isWorthIt ? { files, skipped, goTests } : undefined;
}

async function readGoTests(snapshots: Snapshots, trees: Tree[], paths: string[]): Promise<Selection["goTests"]> {
  const found: Selection["goTests"] = {};
  for (const path of paths.filter((each) => GO_FILE.test(each))) {
    const texts = await Promise.all(trees.map((tree) => readText(snapshots, tree, path)));
    found[path] = [...new Set(Array.from(texts.join("\n").matchAll(GO_TEST), ([, name = ""]) => name))];
  }
  return found;
}

/** Whether the runner's report has a test of each selected file, but for those `absent` from the tree that it ran on. */
export function hasRunSelected({ files, goTests }: Selection, cases: TestCase[] = [], absent: string[] = []): boolean {
  const due = files.filter((path) => !absent.includes(path) && goTests[path]?.length !== 0);
  return cases.length > 0 && due.every((path) => cases.some((test) => isIn(test, path, goTests[path])));
}

/** Go names no file, pytest names a module from its own root, and the others give a path. */
function isIn({ group, title, file }: TestCase, path: string, goTests?: string[]): boolean {
  if (goTests) return goTests.includes(title.split("/")[0] ?? "");
  if (path.endsWith(".py")) return (group || title).split(".").includes(posix.parse(path).name);
  return [file, group.split(" › ")[0], title].includes(path);
}

const isInPackageOf = (path: string, other: string): boolean =>
  GO_FILE.test(other) && posix.dirname(other) === posix.dirname(path);

/** All of a Go file that is no test, no plain import and no comment. */
function readGoHelpers(text: string): string {
  const lines = linesOf(text.replace(GO_TEST, ""));
  return lines.filter((line) => !GO_PREAMBLE.test(line)).join("\n");
}

function declaresTests(path: string, text: string): boolean {
  const pattern = findLanguage(path)?.testCase;
  return linesOf(text).some((line) => pattern?.test(line.trim().slice(0, 500)));
}

/** Whether other code names this module. A function of the same name, or a module in a folder of source, is another. */
async function isImported(snapshots: Snapshots, trees: Tree[], path: string): Promise<boolean> {
  const name = posix.parse(path).name.replace(/[^\w-]/g, ".");
  const pattern = path.endsWith(".py") ? `(^|[^a-zA-Z0-9_])${name}([^a-zA-Z0-9_(]|$)` : `/${name}(\\.[a-z]+)?["'\`]`;
  const found = await Promise.all(trees.map((tree) => snapshots.search(tree, pattern, MOST.mentions)));
  const isMention = (match: { path: string }): boolean => match.path !== path && isCode(match.path);
  return found.some((matches) => matches.length >= MOST.mentions || matches.some(isMention));
}

/** JavaScript's runners give each file modules of its own, unless vitest is told otherwise. */
async function sharesModules(snapshots: Snapshots, tree: Tree): Promise<boolean> {
  const matches = await snapshots.search(tree, `isolate["']?: *false`, MOST.mentions);
  return matches.some(({ path }) => isTestConfiguration(path));
}

/** A statement that calls or assigns, and so is there for its effect. A line that ends in a comma is part of another. */
const EFFECT = /^\s*(?:await |defer |go |del )?\*?([a-z_]\w*)(?:[.[(]|\s*[-+|]?=(?!=)|\+\+|--)(?!.*,\s*$)/i;
const ASSERTION = /^(?:assert|require|check|expect|verify|print|fmt)/i;
const FAR_REACHING = /\.start\(\)|\bpytest_plugins\b|\bscope\s*=|^\s*global /;
const LOCALS = {
  python: /\bdef \w+\(([^)]*)|^\s*([\w, ]+?)(?:: .+)? = |\bwith .* as (\w+)|\bfor ([\w, ]+) in /gm,
  go: /\bfunc ?\w*\(([^)]*)|^\t.*?([\w, ]+) := |^\t+var ([\w, ]+)/gm,
};

/**
 * pytest and Go run many files in one process, where a test can change what later ones see. Whether a changed line acts
 * on anything but the file's own variables.
 */
function mayLeaveState(path: string, was: string, is: string): boolean {
  const declared = `${was}\n${is}`.matchAll(GO_FILE.test(path) ? LOCALS.go : LOCALS.python);
  const locals = new Set([...declared].flatMap(([, ...names]) => names.join().match(/\b\w+\b(?!\.)/g) ?? []));
  const findEffects = (text: string): string[] =>
    linesOf(text).filter((line, at, lines) => {
      const subject = EFFECT.exec(line)?.[1];
      const isMeantToThrow = /raises(?:Regex)?\(/i.test(`${lines[at - 1]}${line}`);
      const isWrappedAssertion = /^\s*assert \($/.test(lines[at - 1] ?? "");
      const isEffect = subject && !locals.has(subject) && !ASSERTION.test(subject);
      return FAR_REACHING.test(line) || (isEffect && !isMeantToThrow && !isWrappedAssertion);
    });
  const before = findEffects(was);
  const after = findEffects(is);
  return without(before, after).length + without(after, before).length > 0;
}
