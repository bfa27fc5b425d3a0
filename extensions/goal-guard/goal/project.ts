// Finds the project's own test, type and lint commands, for the worker to propose as checks. It runs nothing.

import { readdir, readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";

export interface ProjectCommands {
  checks: { id: string; run: string }[];
  /** Globs for the existing tests. */
  tests: string[];
  /** The files that declare dependencies. */
  manifests: string[];
}

interface Project {
  cwd: string;
  names: string[];
  read(name: string): Promise<string>;
}

type Commands = Partial<Record<"test" | "types" | "lint", string>>;

const MANIFESTS = ["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py", "requirements.txt"];
const LOCKFILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm" };
/** What projects call each kind of script or make target, best first. */
const SCRIPTS = {
  test: ["test", "test:ci", "test:run", "test:unit", "tests"],
  types: ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"],
  lint: ["lint", "lint:check"],
};
/** npm's placeholder, scripts that never end, and scripts that rewrite files. */
const UNFIT =
  /no test specified|--watch(All)?(?![\w=])|--watch(All)?=true|\b(nodemon|cypress open|vitest (watch|dev))\b|\b(tsc|mocha|ava)\b[^&|;]* -w\b|--(fix|write)\b/;
const TEST_GLOBS: [name: RegExp, glob: string][] = [
  [/\.test\.\w+$/, "**/*.test.*"],
  [/\.spec\.\w+$/, "**/*.spec.*"],
  [/_test\.go$/, "**/*_test.go"],
  [/^test_.*\.py$/, "**/test_*.py"],
  [/_test\.py$/, "**/*_test.py"],
  [/^conftest\.py$/, "**/conftest.py"],
  [/^__tests__$/, "**/__tests__/**"],
];
const TEST_FOLDER = /^(tests?|specs?|e2e)$/;
const SKIPPED_FOLDER = /^(\.|(node_modules|target|vendor|dist|build|venv|__pycache__)$)/;
const MAX_FOLDERS = 300;

const Package = z.object({
  packageManager: z.string().catch(""),
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
});

export async function findProjectCommands(cwd: string): Promise<ProjectCommands> {
  const read = (name: string): Promise<string> => readFile(join(cwd, name), "utf8").catch(() => "");
  const project = { cwd, read, names: await readdir(cwd).catch((): string[] => []) };
  const tests = await findTests(cwd);
  const byTool = {
    js: await javascript(project),
    cargo: project.names.includes("Cargo.toml") ? { test: "cargo test", types: "cargo check" } : {},
    go: project.names.includes("go.mod") ? { test: "go test ./...", lint: "go vet ./..." } : {},
    py: await python(project, tests.hasPython),
  };
  const checks: ProjectCommands["checks"] = [];
  const has = (id: string): boolean => checks.some((check) => check.id === id);
  for (const [tool, commands] of Object.entries<Commands>(byTool)) {
    for (const [id, run] of Object.entries(commands)) checks.push({ id: has(id) ? `${tool}-${id}` : id, run });
  }
  // A Makefile mostly wraps the commands above, so it only fills the gaps.
  for (const [id, run] of Object.entries(await make(project))) if (!has(id)) checks.push({ id, run });
  return { checks, tests: tests.globs, manifests: MANIFESTS.filter((name) => project.names.includes(name)) };
}

function commandsFor(exists: (script: string) => boolean, command: (script: string) => string): Commands {
  return Object.fromEntries(
    Object.entries(SCRIPTS).flatMap(([id, names]) => {
      const script = names.find(exists);
      return script ? [[id, command(script)]] : [];
    }),
  );
}

async function javascript({ cwd, read }: Project): Promise<Commands> {
  let manifest: z.infer<typeof Package>;
  try {
    manifest = Package.parse(JSON.parse((await read("package.json")).trim()));
  } catch {
    return {};
  }
  const { packageManager, scripts } = manifest;
  const manager = /^(npm|pnpm|yarn)@/.exec(packageManager)?.[1] ?? (await managerByLockfile(cwd));
  return commandsFor(
    (script) => Boolean(scripts[script]) && !UNFIT.test(scripts[script] ?? ""),
    (script) => (script === "test" ? `${manager} test` : `${manager} run ${script}`),
  );
}

/** In a workspace, the lockfile is in a folder above. */
async function managerByLockfile(folder: string): Promise<string> {
  for (const [name, manager] of Object.entries(LOCKFILES)) {
    if (await stat(join(folder, name)).catch(() => undefined)) return manager;
  }
  return dirname(folder) === folder ? "npm" : managerByLockfile(dirname(folder));
}

async function python({ names, read }: Project, hasTests: boolean): Promise<Commands> {
  const config = (await Promise.all(["pyproject.toml", "setup.cfg", "tox.ini"].map(read))).join("\n");
  const uses = (tool: string, file: string): boolean =>
    names.includes(file) || new RegExp(String.raw`^\[(tool[.:])?${tool}\b`, "m").test(config);
  const runner = ["uv", "poetry"].find((tool) => names.includes(`${tool}.lock`));
  const prefix = runner ? `${runner} run ` : "";
  return {
    ...((hasTests || uses("pytest", "pytest.ini")) && { test: `${prefix}pytest` }),
    ...(uses("mypy", "mypy.ini") && { types: `${prefix}mypy .` }),
    ...(uses("ruff", "ruff.toml") && { lint: `${prefix}ruff check .` }),
  };
}

async function make({ read }: Project): Promise<Commands> {
  const makefile = (await Promise.all(["GNUmakefile", "makefile", "Makefile"].map(read))).find(Boolean) ?? "";
  const targets = [...makefile.matchAll(/^([\w -]+):(?!:?=)/gm)].flatMap((match) => match[1]?.split(" ") ?? []);
  return commandsFor(
    (target) => targets.includes(target),
    (target) => `make ${target}`,
  );
}

/** Looks through the nearest folders only, so that a huge repo costs no more than a small one. */
async function findTests(cwd: string): Promise<{ globs: string[]; hasPython: boolean }> {
  const globs = new Set<string>();
  const folders = [{ path: "", covered: false }];
  let hasPython = false;
  for (const { path, covered } of folders) {
    for (const entry of await readdir(join(cwd, path), { withFileTypes: true }).catch(() => [])) {
      const glob = TEST_GLOBS.find(([name]) => name.test(entry.name))?.[1];
      const isTestFolder = entry.isDirectory() && TEST_FOLDER.test(entry.name);
      hasPython ||= glob?.endsWith(".py") ?? false;
      if (!covered && glob) globs.add(glob);
      if (!covered && isTestFolder) globs.add(`${path}${entry.name}/**`);
      if (entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name) && folders.length < MAX_FOLDERS) {
        folders.push({ path: `${path}${entry.name}/`, covered: covered || isTestFolder || glob !== undefined });
      }
    }
  }
  return { globs: [...globs].sort(), hasPython };
}
