// Finds the project's own test, type and lint commands. It runs nothing.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { delimiter, dirname, join, relative, sep } from "node:path";
import { detect } from "package-manager-detector/detect";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { orNothing } from "../errors.ts";
import { shellWord } from "../text/escape.ts";
import { parseJson } from "../text/json.ts";
import { isVirtualEnv } from "./dependencies.ts";

interface Project {
  cwd: string;
  names: string[];
  read(name: string): Promise<string>;
}

type Commands = Partial<Record<"test" | "types" | "lint", string>>;

/** The files that declare dependencies. */
const PYTHON_MANIFESTS = ["pyproject.toml", "setup.py", "requirements.txt"];
const MANIFESTS = ["package.json", "Cargo.toml", "go.mod", ...PYTHON_MANIFESTS].concat(
  ["CMakeLists.txt", "meson.build", "pom.xml", "build.gradle", "build.gradle.kts"],
  ["Gemfile", "composer.json", "Package.swift"],
);
/** What projects call each kind of script or make target, best first. */
const SCRIPTS = {
  test: ["test", "test:ci", "test:run", "test:unit", "tests"],
  types: ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"],
  lint: ["lint", "lint:check"],
};
/** npm's placeholder, scripts that never end, and scripts that rewrite files. */
const UNFIT =
  /no test specified|--watch(All)?(?![\w=])|--watch(All)?=true|\b(nodemon|cypress open|vitest (watch|dev))\b|\b(tsc|mocha|ava)\b[^&|;]* -w\b|--(fix|write)\b/;
const PYTHON_TEST = /^(test_.*|.*_test|conftest)\.py$/;
const SKIPPED_FOLDER = /^(\.|(node_modules|target|vendor|dist|build|venv|__pycache__)$)/;
const VIRTUAL_ENVS = [".venv", "venv", "env", ".env"];
const MAX_FOLDERS = 300;

const Package = z.object({ scripts: z.record(z.string(), z.string().catch("")) });

export async function findProjectCommands(cwd: string) {
  const read = (name: string): Promise<string> => readFile(join(cwd, name), "utf8").catch(() => "");
  const project = { cwd, read, names: await readdir(cwd).catch((): string[] => []) };
  const built = await findBuildToolTests(project);
  const byTool = {
    js: await findJavascriptCommands(project),
    cargo: project.names.includes("Cargo.toml") ? { test: "cargo test", types: "cargo check" } : {},
    go: project.names.includes("go.mod") ? { test: "go test ./...", lint: "go vet ./..." } : {},
    py: await findPythonCommands(project, built !== undefined),
  };
  const checks: { id: string; run: string }[] = [];
  const has = (id: string): boolean => checks.some((check) => check.id === id);
  for (const [tool, commands] of Object.entries<Commands>(byTool)) {
    for (const [id, run] of Object.entries(commands)) checks.push({ id: has(id) ? `${tool}-${id}` : id, run });
  }
  // A Makefile mostly wraps the commands above, so it only fills the gaps.
  for (const [id, run] of Object.entries(await findMakeCommands(project))) if (!has(id)) checks.push({ id, run });
  if (built && !has("test")) checks.unshift({ id: "test", run: built });
  else if (built && !checks.some(({ run }) => run.startsWith("make test")))
    checks.push({ id: "build-test", run: built });
  return { checks, manifests: MANIFESTS.filter((name) => project.names.includes(name)) };
}

function pickCommands(scripts: string[], command: (script: string) => string): Commands {
  const exists = (name: string): boolean => scripts.includes(name);
  const found = Object.entries(SCRIPTS).map(([id, names]) => ({ id, script: names.find(exists) }));
  return Object.fromEntries(found.flatMap(({ id, script }) => (script ? [[id, command(script)]] : [])));
}

async function findJavascriptCommands({ cwd, read }: Project): Promise<Commands> {
  const scripts = Package.safeParse(parseJson((await read("package.json")).trim())).data?.scripts;
  if (!scripts) return {};
  const detected = (await detect({ cwd }))?.name;
  const manager = detected === "pnpm" || detected === "yarn" ? detected : "npm";
  const fit = Object.entries(scripts).flatMap(([script, body]) => (body && !UNFIT.test(body) ? script : []));
  return pickCommands(fit, (script) => (script === "test" ? `${manager} test` : `${manager} run ${script}`));
}

/** The test command of the first of these tools that the project has a file for. */
async function findBuildToolTests({ cwd, names, read }: Project): Promise<string | undefined> {
  const has = (...paths: string[]): boolean => paths.some((path) => existsSync(join(cwd, path)));
  if (has("pom.xml")) return `${has("mvnw") ? "./mvnw" : "mvn"} -B test`;
  if (names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name))) {
    // Kotlin Multiplatform has no task named `test`.
    const task = /multiplatform/i.test(await read("build.gradle.kts")) ? "allTests" : "test";
    return `${has("gradlew") ? "./gradlew" : "gradle"} ${task}`;
  }
  const solution = names.find((name) => /\.slnx?$/.test(name)) ?? names.find((name) => /\.[cf]sproj$/.test(name));
  if (solution && !has("CMakeLists.txt")) return `dotnet test ${asWord(solution)}`;
  if (has("Package.swift")) return "swift test";
  const buildFolder = (mark: string): string => asWord(names.find((name) => has(join(name, mark))) ?? "build");
  if (/enable_testing|\bCTest\b|add_subdirectory\s*\(\s*tests?\b/i.test(await read("CMakeLists.txt"))) {
    const folder = buildFolder("CMakeCache.txt");
    return `cmake -S . -B ${folder} && cmake --build ${folder} && ctest --test-dir ${folder} --output-on-failure --no-tests=error`;
  }
  if (has("meson.build")) {
    const folder = buildFolder("meson-info");
    return `(test -d ${folder}/meson-info || meson setup ${folder}) && meson test -C ${folder} --print-errorlogs`;
  }
  const bundled = has("Gemfile") ? "bundle exec " : "";
  if (has(".rspec", "spec/spec_helper.rb")) return `${bundled}rspec`;
  if (has("bin/rails") && has("test")) return "bin/rails test";
  if (has("test") && /TestTask|\btask\W+test\b/.test(await read("Rakefile"))) return `${bundled}rake test`;
  if (has("tests/Pest.php")) return "vendor/bin/pest";
  if (has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"))
    return /phpunit/.test(await read("composer.json")) ? "vendor/bin/phpunit" : "phpunit";
  return undefined;
}

const asWord = (name: string): string => (/^\w[\w.-]*$/.test(name) ? name : shellWord(`./${name}`));

/** `isOfOtherKind`: the project has tests of another tool's, so a Python file among them does not make it a Python project. */
async function findPythonCommands({ cwd, names, read }: Project, isOfOtherKind: boolean): Promise<Commands> {
  const [toml = "", ...inis] = await Promise.all(["pyproject.toml", "setup.cfg", "tox.ini"].map(read));
  const tools = Object.keys(orNothing(() => parseToml(toml).tool) ?? {});
  const hasSection = (tool: string) => new RegExp(String.raw`^\[(tool:)?${tool}\b`, "m").test(inis.join("\n"));
  const uses = (tool: string, file: string) => names.includes(file) || tools.includes(tool) || hasSection(tool);
  const runner = ["uv", "poetry"].find((tool) => names.includes(`${tool}.lock`));
  const launched = (command: string): string =>
    inVirtualEnv(cwd, command) ?? (runner ? `${runner} run ${command}` : command);
  // Only as a module does pytest find the project's own code without its being installed.
  const own = inVirtualEnv(cwd, "pytest")?.replace(/pytest$/, "python -m pytest");
  const pytest = (): string => own ?? (runner ? `${runner} run python -m pytest` : pytestOnPath());
  const interpreter = (): string =>
    inVirtualEnv(cwd, "python") ?? (runner ? `${runner} run python` : findOnPath("python") ? "python" : "python3");

  async function findTestCommand(): Promise<string | undefined> {
    if (uses("pytest", "pytest.ini")) return pytest();
    const declared = await Promise.all(names.filter((name) => /^(requirements.*\.txt|Pipfile)$/.test(name)).map(read));
    const wantsPytest = names.includes("conftest.py") || /\bpytest\b/.test([toml, ...declared].join());
    if (names.includes("manage.py") && !wantsPytest) return `${interpreter()} manage.py test --noinput`;
    const file = findPythonTest(cwd);
    if (!file || (isOfOtherKind && !PYTHON_MANIFESTS.some((name) => names.includes(name)))) return undefined;
    const hasPytest = inVirtualEnv(cwd, "python") ? own : !runner && findOnPath("pytest");
    if (wantsPytest || hasPytest || !/\bunittest\b/.test(await read(file))) return pytest();
    // Discovery enters only packages.
    const [top = ""] = file.split(sep);
    const isFound = top === file || existsSync(join(cwd, top, "__init__.py"));
    return `${interpreter()} -m unittest${isFound ? "" : ` discover -s ${asWord(dirname(file))}`}`;
  }

  const test = await findTestCommand();
  return {
    ...(test && { test }),
    ...(uses("mypy", "mypy.ini") && { types: launched("mypy .") }),
    ...(uses("ruff", "ruff.toml") && { lint: launched("ruff check .") }),
  };
}

/** A pytest in an environment of its own, as pipx installs it, is no module of the user's Python. */
function pytestOnPath(): string {
  const python = ["python", "python3"].find(findOnPath);
  const script = findOnPath("pytest");
  const isApart = script && orNothing(() => isVirtualEnv(join(realpathSync(join(script, "pytest")), "../..")));
  return python && (!isApart || script === findOnPath(python)) ? `${python} -m pytest` : "pytest";
}

/** The folder that has the program. */
function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? "").split(delimiter).find((folder) => hasProgram(folder, program));
}

const hasProgram = (folder: string, program: string): boolean =>
  ["", ".exe"].some((ending) => existsSync(join(folder, program + ending)));

/** The command with the program that the project's own virtual environment has, if it has one of that name. */
export function inVirtualEnv(cwd: string, command: string): string | undefined {
  const [program = ""] = command.split(" ", 1);
  const present = VIRTUAL_ENVS.filter((name) => isVirtualEnv(join(cwd, name)));
  const folders = present.flatMap((name) => [`${name}/bin`, `${name}/Scripts`]);
  const folder = folders.find((each) => hasProgram(join(cwd, each), program));
  return folder && `${folder}/${command}`;
}

async function findMakeCommands({ read }: Project): Promise<Commands> {
  const makefile = (await Promise.all(["GNUmakefile", "makefile", "Makefile"].map(read))).find(Boolean) ?? "";
  const targets = [...makefile.matchAll(/^([\w -]+):(?!:?=)/gm)].flatMap((match) => match[1]?.split(" ") ?? []);
  return pickCommands(targets, (target) => `make ${target}`);
}

/** Looks through the nearest folders only, so that a huge repo costs no more than a small one. */
function findPythonTest(cwd: string): string | undefined {
  const folders = [cwd];
  for (const folder of folders) {
    for (const entry of orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (PYTHON_TEST.test(entry.name)) return relative(cwd, join(folder, entry.name));
      const isWorthEntering = entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name) && folders.length < MAX_FOLDERS;
      if (isWorthEntering) folders.push(join(folder, entry.name));
    }
  }
  return undefined;
}
