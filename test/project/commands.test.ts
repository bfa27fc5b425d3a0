import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProjectCommands } from "../../extensions/goal-guard/project/commands.ts";

type Files = Record<string, string>;

async function project(files: Files): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), "goal-project-"));
  onTestFinished(() => rm(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text);
  }
  return root;
}

const VENV = { ".venv/pyvenv.cfg": "", ".venv/bin/python": "" };
const scripts = (scripts: Files): Files => ({ "package.json": JSON.stringify({ scripts }) });

test.each<[string, Files, Files]>([
  ["npm", scripts({ test: "jest --watchAll=false", lint: "eslint ." }), { test: "npm test", lint: "npm run lint" }],
  ["yarn", { ...scripts({ typecheck: "tsc" }), "yarn.lock": "" }, { types: "yarn run typecheck" }],
  ["npm's placeholder", scripts({ test: 'echo "Error: no test specified" && exit 1' }), {}],
  ["watch modes", scripts({ test: "jest --watch", "test:ci": "jest", types: "tsc -w" }), { test: "npm run test:ci" }],
  ["a broken manifest", { "package.json": "{" }, {}],
  ["an odd manifest", { "package.json": '{"scripts":{"test":1},"packageManager":[]}' }, {}],
  [
    "cargo and go",
    { "Cargo.toml": "", "go.mod": "" },
    { test: "cargo test", types: "cargo check", "go-test": "go test ./...", lint: "go vet ./..." },
  ],
  [
    "pytest and make",
    { "tests/test_a.py": "", "uv.lock": "", Makefile: "types := 1\ntest lint: all\n" },
    { test: "uv run python -m pytest", lint: "make lint" },
  ],
  [
    "a virtual environment",
    { "tests/test_a.py": "", "ruff.toml": "", ".venv/pyvenv.cfg": "", ".venv/bin/pytest": "" },
    { test: ".venv/bin/python -m pytest", lint: "ruff check ." },
  ],
  ["Django", { "manage.py": "", "shop/test_a.py": "", ...VENV }, { test: ".venv/bin/python manage.py test --noinput" }],
  [
    "Django and pytest",
    { "manage.py": "", "shop/test_a.py": "", "requirements-dev.txt": "pytest-django", "uv.lock": "" },
    { test: "uv run python -m pytest" },
  ],
  [
    "unittest",
    { "tests/test_a.py": "import unittest", ...VENV },
    { test: ".venv/bin/python -m unittest discover -s tests" },
  ],
  [
    "CMake, and a script among its tests",
    { "CMakeLists.txt": "include(CTest)", "out/CMakeCache.txt": "", "tools/test_a.py": "" },
    { test: "cmake -S . -B out && cmake --build out && ctest --test-dir out --output-on-failure --no-tests=error" },
  ],
  ["CMake with no tests", { "CMakeLists.txt": "project(a)" }, {}],
  ["Maven", { "pom.xml": "", mvnw: "" }, { test: "./mvnw -B test" }],
  ["Maven behind make", { "pom.xml": "", Makefile: "test:\n" }, { test: "make test" }],
  ["Gradle", { "build.gradle.kts": "" }, { test: "gradle test" }],
  [".NET", { "My Shop.sln": "", "A.csproj": "" }, { test: "dotnet test './My Shop.sln'" }],
  ["Swift", { "Package.swift": "" }, { test: "swift test" }],
  ["RSpec", { Gemfile: "", ".rspec": "" }, { test: "bundle exec rspec" }],
  [
    "PHPUnit beside npm",
    { "composer.json": '"phpunit/phpunit"', "phpunit.xml.dist": "", ...scripts({ test: "jest" }) },
    { test: "npm test", "build-test": "vendor/bin/phpunit" },
  ],
])("commands with %s", async (_, files, expected) => {
  const { checks } = await findProjectCommands(await project(files));
  expect(Object.fromEntries(checks.map(({ id, run }) => [id, run]))).toEqual(expected);
});

test.each([
  [["system"], "python3 -m pytest"],
  [["env/bin", "system"], "python -m pytest"],
  [["pipx/bin", "system"], "pytest"],
])("Python tests with %s on the PATH", async (folders, run) => {
  const programs = ["system/python3", "system/pytest", "env/bin/python", "env/bin/pytest", "pipx/bin/pytest"];
  const files = [...programs, "env/pyvenv.cfg", "pipx/pyvenv.cfg", "app/test_a.py"];
  const root = await project(Object.fromEntries(files.map((file) => [file, ""])));
  vi.stubEnv("PATH", folders.map((folder) => join(root, folder)).join(delimiter));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await findProjectCommands(join(root, "app"))).checks).toEqual([{ id: "test", run }]);
});

test("a package in a workspace", async () => {
  const root = await project({
    "pnpm-lock.yaml": "",
    "app/package.json": '{"scripts":{"test":"vitest run"}}',
    "app/node_modules/x/test_x.py": "",
  });
  expect(await findProjectCommands(join(root, "app"))).toEqual({
    checks: [{ id: "test", run: "pnpm test" }],
    manifests: ["package.json"],
  });
});
