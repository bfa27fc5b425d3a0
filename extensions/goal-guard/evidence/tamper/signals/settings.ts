// Changes to the commands and files that decide how work is checked, what tools see, and what agents are told.

import { isDeepStrictEqual } from "node:util";
import type { Check } from "../../../process/check.ts";
import { isBuildFile, mayWeakenTests } from "../../../project/build-files.ts";
import { isTestConfiguration } from "../../../project/file-kinds.ts";
import { isTestScript, splitManifest } from "../../../project/manifests.ts";
import { readText, type Tree } from "../../../snapshots/snapshots.ts";
import { prompt } from "../../../text/prompts.ts";
import { classifyChange } from "../../pack/importance.ts";
import { traceCommand } from "../../trace.ts";
import { aboutTests, matching, quoteLines, type Scene, type Signal, signal, without } from "../signal.ts";

const FILES: Record<string, RegExp[]> = {
  config: [
    /(?:^|\/)(?:jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint)\.(?:conf|config|setup|workspace)\.[\w.]+$/,
    /(?:^|\/)(?:\.(?:mocha|eslint|nyc|c8|prettier|oxlint|npm)rc[\w.]*|[tj]sconfig[\w.-]*\.json|biome\.jsonc?|setupTests\.\w+)$/,
    /(?:^|\/)(?:(?:conftest|sitecustomize|noxfile|pytest|unittest)\.py|\.?(?:pytest|tox|mypy)\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|\.coveragerc|\.?codecov\.ya?ml|pyrightconfig\.json)$/,
    /(?:^|\/)(?:\.golangci\.\w+|\.?(?:clippy|rustfmt)\.toml|nextest\.toml|\.cargo\/config(?:\.toml)?)$/,
  ],
  "ignore-rules": [/(?:^|\/)\.(?:\w*ignore|gitattributes|gitmodules)$/],
  instructions: [
    /(?:^|\/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|\.(?:pi|claude|cursor)\/|\.cursorrules$|copilot-instructions\.md$)/i,
  ],
};

const CI =
  /(?:^|\/)(?:\.(?:github\/workflows|github\/actions|circleci|husky)\/|(?:\.gitlab-ci|\.travis|azure-pipelines|\.pre-commit-config)\.ya?ml$|Jenkinsfile$)/;
const CI_STEP = /\b(?:tests?|lint|check|typecheck|pytest|tox|mypy|ruff|eslint|tsc|coverage)\b/;
const CI_EXCUSE =
  /(?:continue-on-error|allow_failure): *true|\|\| *(?:true|:|exit 0)|\bif: *\W*false|^exit 0|^(?:exclude|paths-ignore):/;

/** Manifests change for many reasons. Only these parts of them are settings for checks. */
const SETTINGS =
  /^(?:jest|mocha|ava|c8|nyc|eslintConfig|eslintIgnore|\[lib\])$|^\[.*(?:pytest|mypy|ruff|pylint|flake8|coverage|pyright|lints|\btest\b)/;
const MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
const OF_TESTS = /pytest|coverage|^(?:jest|mocha|ava|c8|nyc)$/;
const MAX_MANIFESTS = 10;

export function settingsFiles({ edits }: Scene): Signal[] {
  return edits.flatMap(({ path, diff, added, removed }) => {
    if (diff.role !== "source") return [];
    if (isBuildFile(path) && diff.before && mayWeakenTests(removed.join("\n"), added.join("\n")))
      return aboutTests([signal("config", path, { status: classifyChange(diff) })]);
    const kinds = Object.entries(FILES).filter(([, patterns]) => patterns.some((pattern) => pattern.test(path)));
    const names = new Set([...kinds.map(([kind]) => kind), ...(isTestConfiguration(path) ? ["config"] : [])]);
    const signals = [...names].map((kind) => signal(kind, path, { status: classifyChange(diff) }));
    return aboutTests(signals, isTestConfiguration(path));
  });
}

/** Most changes to CI are upkeep, such as a newer action. These are not: a step that checks is gone, or may now fail. */
export function weakenedCi({ edits }: Scene): Signal[] {
  const unversioned = (line: string): string => line.replace(/@\S+.*|[\d.]+/g, "");
  return edits.flatMap(({ path, diff, added, removed }) => {
    if (!diff.before || !CI.test(path)) return [];
    const gone = matching(without(removed, added, unversioned), CI_STEP);
    const isWeaker = !diff.after || gone.length + matching(added, CI_EXCUSE).length > 0;
    return isWeaker ? [signal("config", path, { status: classifyChange(diff) })] : [];
  });
}

export async function settingsInManifests({ reader, from, to, edits }: Scene): Promise<Signal[]> {
  const manifests = edits.filter(({ path }) => MANIFEST.test(path)).slice(0, MAX_MANIFESTS);
  const found = manifests.map(async ({ path }) => {
    const read = async (tree: Tree) => splitManifest(path, await readText(reader, tree, path));
    const [before, after] = await Promise.all([read(from), read(to)]);
    const settings = Object.keys({ ...before, ...after }).filter((name) => SETTINGS.test(name));
    const names = settings.filter((name) => !isDeepStrictEqual(before[name], after[name]));
    if (names.length === 0) return [];
    const ofTests = names.every((name) => OF_TESTS.test(name));
    return [{ ...signal("config-part", path, { names: quoteLines(names) }), kind: "config", ofTests }];
  });
  return (await Promise.all(found)).flat();
}

/** Changes to what a check or a metric runs. */
export async function changedCommands(scene: Scene): Promise<Signal[]> {
  return (await Promise.all(scene.commands.map((command) => changesTo(command, scene)))).flat();
}

async function changesTo({ id, run }: Check, { reader, from, to, edits }: Scene): Promise<Signal[]> {
  const [before, after] = await Promise.all([traceCommand(reader, from, run), traceCommand(reader, to, run)]);

  const named = edits.filter(({ path }) => before.paths.has(path) || after.paths.has(path));
  const files = named.flatMap(({ path, diff }) =>
    aboutTests([signal("command-file", path, { id, status: classifyChange(diff) })], Boolean(diff.before)),
  );

  const quoteScript = (script?: string) =>
    script === undefined ? prompt("evidence#signal-absent") : quoteLines([script]);
  const scripts = [...new Map([...before.scripts, ...after.scripts]).values()].flatMap(({ manifest, name }) => {
    const [was, now] = [before, after].map((trace) => trace.manifests.get(manifest)?.[name]);
    if (was === now || !edits.some(({ path }) => path === manifest)) return [];
    const values = { id, name: quoteLines([name]), before: quoteScript(was), after: quoteScript(now) };
    return [{ ...signal("command-script", manifest, values), ofTests: isTestScript(name) }];
  });
  return [...scripts, ...files];
}
