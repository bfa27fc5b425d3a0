// Ignore rules, as they are now and as they stood at the start.

import { readFileSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { groupBy } from "../collections.ts";
import { orNothing } from "../errors.ts";
import { readTextFile, tryLstat, writeAtomically } from "../files.ts";
import { decode } from "../text/bytes.ts";
import { linesOf } from "../text/format.ts";
import { type Git, ignoreGitRefusal, joinWithNul, storeGit, userGit } from "./git.ts";
import { fileAt, listParentFolders } from "./names.ts";
import type { StoreLocation } from "./snapshots.ts";
import { locateGitFile } from "./tracked.ts";

const MAX_HIDDEN_PER_FOLDER = 200;
/** These outrank every rule of the user's. */
const OUR_RULES = ["!.gitignore", ".wiggum"];

/** Arguments of `ls-files` for the rules of now. */
export const RULES_NOW = ["--exclude-standard", ...OUR_RULES.map((rule) => `--exclude=${rule}`)];

const outsideRulesFile = (gitDir: string): string => join(gitDir, "info", "exclude");
const startRulesFile = (gitDir: string): string => join(gitDir, "info", "rules-at-start");
const exemptFile = (gitDir: string): string => join(gitDir, "info", "seen-at-start.json");
const includedFile = (gitDir: string): string => join(gitDir, "info", "included.json");

/** The ignored files that snapshots hold all the same. */
export const readIncludedNames = (gitDir: string): string[] => JSON.parse(readTextFile(includedFile(gitDir)) ?? "[]");

export const saveIncluded = (gitDir: string, names: string[]): Promise<void> =>
  writeAtomically(includedFile(gitDir), JSON.stringify(names));

export function isRuleFile(name: string): boolean {
  return name === ".gitignore" || name.endsWith("/.gitignore");
}

/** Forgets the last start, and copies the user's global excludes and `info/exclude` into the store. */
export async function freezeOutsideRules({ root, gitDir }: StoreLocation): Promise<void> {
  for (const file of [startRulesFile, includedFile]) await rm(file(gitDir), { force: true });
  const configured = await userGit(root).text(["config", "--path", "core.excludesFile"]).catch(ignoreGitRefusal);
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const files = [resolve(root, configured ?? standard), locateGitFile(root, "info/exclude")];
  const texts = await Promise.all(files.map((file) => file && readRuleFile(file)));
  await writeAtomically(outsideRulesFile(gitDir), texts.join("\n"));
}

/** Notes the rules of now as those of the start, and which files of the first snapshot are in it in spite of them. */
export async function freezeRules(location: StoreLocation, names: Iterable<string>): Promise<void> {
  const { gitDir, root } = location;
  const exempt = await storeGit(gitDir, root).fields(["ls-files", "-z", "--cached", "--ignored", ...RULES_NOW]);
  await writeAtomically(exemptFile(gitDir), JSON.stringify(exempt));
  await writeAtomically(startRulesFile(gitDir), await collectRules(location, names));
}

export async function rulesHaveChanged(location: StoreLocation, names: Iterable<string>): Promise<boolean> {
  const atStart = await readRuleFile(startRulesFile(location.gitDir));
  return atStart !== undefined && atStart !== (await collectRules(location, names));
}

export async function ignoredAtStart(gitDir: string, names: string[]): Promise<string[]> {
  if (names.length === 0 || !tryLstat(startRulesFile(gitDir))) return [];
  // An empty work tree, so that today's `.gitignore` files have no say.
  const emptyFolder = join(gitDir, "empty");
  await mkdir(emptyFolder, { recursive: true });
  const config = [`core.excludesFile=${startRulesFile(gitDir)}`];
  const ignored = await checkIgnore(storeGit(gitDir, emptyFolder), names, config);
  const exempt = new Set<string>([
    ...JSON.parse(await readFile(exemptFile(gitDir), "utf8")),
    ...readIncludedNames(gitDir),
  ]);
  return ignored.filter((name) => !exempt.has(name));
}

/** New files that the rules of the start would show, leaving out the `crowded` folders. */
export function listNewByStartRules(git: Git, gitDir: string, crowded: string[]): Promise<string[]> {
  const rules = [`--exclude-from=${startRulesFile(gitDir)}`, ...excludeFolders(crowded)];
  return git.fields(["ls-files", "-z", "--others", ...rules]);
}

/** Splits files that newer rules hide into the few that we take anyway, and the folders or files that are too many. */
export async function splitHidden(git: Git, names: string[]): Promise<{ few: string[]; crowded: string[] }> {
  const above = (name: string): string[] => listParentFolders(name).map((folder) => `${folder}/`);
  const ignored = new Set(await checkIgnore(git, [...new Set(names.flatMap(above))]));
  const groups = groupBy(names, (name) => {
    const folders = above(name);
    return folders.find((folder) => ignored.has(folder)) ?? folders.at(-1) ?? "";
  });
  const isFew = (group: string[]): boolean => group.length <= MAX_HIDDEN_PER_FOLDER;
  return {
    few: [...groups.values()].filter(isFew).flat(),
    crowded: [...groups].flatMap(([key, group]) => (isFew(group) ? [] : ignored.has(key) ? key : group)),
  };
}

export async function checkIgnore(git: Git, names: string[], config: string[] = []): Promise<string[]> {
  if (names.length === 0) return [];
  // With `./` in front, a leading colon is not pathspec magic.
  const input = joinWithNul(names.map((name) => `./${name}`));
  const ignored = await git.fields(["check-ignore", "--no-index", "-z", "--stdin"], { input, config, allow: [1] });
  return ignored.map((name) => name.slice(2));
}

/** Every rule in force, as one ignore file for the root. Deeper files come later, and so win. */
async function collectRules({ root, gitDir }: StoreLocation, names: Iterable<string>): Promise<string> {
  const ruleFiles = [...names].filter((name) => isRuleFile(name) && tryLstat(fileAt(root, name))?.isFile());
  const folders = ruleFiles.map((name) => name.slice(0, -".gitignore".length)).sort();
  const rules = folders.flatMap((folder) => readRules(root, folder).map((rule) => anchorRule(rule, folder)));
  return [(await readRuleFile(outsideRulesFile(gitDir))) ?? "", ...rules, ...OUR_RULES].join("\n");
}

function readRules(root: string, folder: string): string[] {
  const text = orNothing(() => decodeRules(readFileSync(fileAt(root, `${folder}.gitignore`))));
  return linesOf(text ?? "").filter((line) => !/^(#|!?\/? *$)/.test(line));
}

/** Rewrites a rule of `folder` to mean the same from the root. */
function anchorRule(rule: string, folder: string): string {
  if (!folder) return rule;
  const pattern = rule.replace(/^!/, "");
  const below = /\/(?! *$)/.test(pattern) ? pattern.replace(/^\//, "") : `**/${pattern}`;
  return `${pattern === rule ? "" : "!"}/${escapeGlob(folder)}${below}`;
}

/** Arguments of `ls-files` that keep it out of the folders among these names. */
export function excludeFolders(names: string[]): string[] {
  return names.filter((name) => name.endsWith("/")).map((folder) => `--exclude=/${escapeGlob(folder)}`);
}

function escapeGlob(name: string): string {
  return name.replace(/[*?[\\]/g, "\\$&").replaceAll("\n", "?");
}

function readRuleFile(file: string): Promise<string | undefined> {
  return readFile(file).then(decodeRules, () => undefined);
}

function decodeRules(bytes: Buffer): string {
  return decode(bytes).replace(/^\ufeff/, "");
}
