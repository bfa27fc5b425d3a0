// A manifest holds the settings of the tests beside much else. This takes those settings back, and leaves the rest.

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, stringify as writeToml } from "smol-toml";
import { orNothing } from "../errors.ts";
import { parseJson } from "../text/json.ts";

type Table = Record<string, unknown>;

const PACKAGE_KEYS = ["jest", "mocha", "ava", "c8", "nyc", "tap"];
const TOOLS = ["pytest", "coverage", "tox"];
const TARGET_KEYS = ["test", "doctest"];
const TEST_SCRIPT = /(?:^(?:pre|post)?|\W)(?:tests?|spec|unit|coverage|e2e)\b/;
const INI_SECTION = /^\[(?:tool:pytest|coverage:)/;

const RESTORERS: Record<string, (before: string, now: string) => string | undefined> = {
  "package.json": restorePackageSettings,
  "pyproject.toml": restorePyprojectSettings,
  "setup.cfg": restoreIniSettings,
  "Cargo.toml": restoreCargoSettings,
};

export const isManifest = (path: string): boolean => Object.hasOwn(RESTORERS, posix.basename(path));
export const isTestScript = (name: string): boolean => TEST_SCRIPT.test(name);

/** `now` with the test settings of `before`, which is empty for a new file. Nothing if it has them, or is malformed. */
export function withOriginalSettings(path: string, before: string, now: string): string | undefined {
  return orNothing(() => RESTORERS[posix.basename(path)]?.(before, now));
}

/** The keys of a package.json, or the `[sections]` of another manifest, two levels deep. None, if it is malformed. */
export function splitManifest(path: string, text: string): Table {
  if (path.endsWith(".json")) return toTable(parseJson(text));
  if (!path.endsWith(".toml"))
    return Object.fromEntries(splitIniSections(text).map((section) => [section.split("\n", 1)[0], section]));
  const parts = Object.entries(orNothing(() => parseToml(text)) ?? {}).flatMap(([name, part]) =>
    ["tool", "workspace", "profile"].includes(name)
      ? Object.entries(toTable(part)).map(([inner, each]) => [`[${name}.${inner}]`, each])
      : [[`[${name}]`, part]],
  );
  return Object.fromEntries(parts);
}

const splitIniSections = (ini: string): string[] => ini.split(/^(?=\[)/m).map((section) => section.trim());

function restorePackageSettings(before: string, now: string): string | undefined {
  const original: Table = before.trim() ? JSON.parse(before) : {};
  const manifest: Table = JSON.parse(now);
  takeKeys(original, manifest, PACKAGE_KEYS);
  const was = toTable(original.scripts);
  const is = toTable(manifest.scripts);
  // A new script stays, since a check may name it. A new hook would run unasked.
  const hooks = Object.keys(was).flatMap((name) => [`pre${name}`, `post${name}`]);
  takeKeys(was, is, [...Object.keys(was), ...hooks].filter(isTestScript));
  if (Object.keys(is).length > 0) manifest.scripts = is;
  return isDeepStrictEqual(manifest, JSON.parse(now)) ? undefined : `${JSON.stringify(manifest, null, 2)}\n`;
}

function restorePyprojectSettings(before: string, now: string): string | undefined {
  const original: Table = before.trim() ? parseToml(before) : {};
  const manifest: Table = parseToml(now);
  const tools = toTable(manifest.tool);
  takeKeys(toTable(original.tool), tools, TOOLS);
  if (Object.keys(tools).length > 0) manifest.tool = tools;
  return isDeepStrictEqual(manifest, parseToml(now)) ? undefined : writeToml(manifest);
}

function restoreCargoSettings(before: string, now: string): string | undefined {
  const original: Table = before.trim() ? parseToml(before) : {};
  const manifest: Table = parseToml(now);
  takeKeys(toTable(original.package), toTable(manifest.package), ["autotests"]);
  takeKeys(toTable(original.lib), toTable(manifest.lib), TARGET_KEYS);
  for (const kind of ["bin", "test"]) {
    const listTargets = (table: Table): Table[] => Object.values(toTable(table[kind])).map(toTable);
    for (const target of listTargets(manifest))
      takeKeys(listTargets(original).find(({ name }) => name === target.name) ?? {}, target, TARGET_KEYS);
  }
  return isDeepStrictEqual(manifest, parseToml(now)) ? undefined : writeToml(manifest);
}

function restoreIniSettings(before: string, now: string): string | undefined {
  const sections = (text: string, ofTests: boolean): string[] =>
    splitIniSections(text).filter((section) => INI_SECTION.test(section) === ofTests);
  const original = sections(before, true);
  if (isDeepStrictEqual(original, sections(now, true))) return undefined;
  return `${[...sections(now, false), ...original].join("\n\n")}\n`;
}

function takeKeys(from: Table, to: Table, keys: string[]): void {
  for (const key of keys) {
    if (key in from) to[key] = from[key];
    else delete to[key];
  }
}

const toTable = (value: unknown): Table => (typeof value === "object" && value !== null ? (value as Table) : {});
