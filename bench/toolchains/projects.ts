// A small project for each toolchain. Node's and Python's install from npm and PyPI, and have enough files installed to
// be overlaid. Go, Cargo and CMake install from registries that `install` makes in the home folder, and Maven from Debian's.

import { delimiter, join } from "node:path";

export interface Toolchain {
  program: string;
  files: Record<string, string>;
  inHome?: Record<string, string>;
  env?(home: string): Record<string, string>;
  /** What the user has run before the goal. */
  install: string;
  check: string;
  /** What the worker writes: code first, and a test. */
  change: Record<string, string>;
  /** What the worker runs then. */
  steps: string[];
  /** The files that those commands may change. */
  manifests: string[];
  /** What must still work for the user after the run. */
  afterwards?: string;
}

function nodeProject(tool: string, steps: string[]): Toolchain {
  const test = (name: string, claim: string): string =>
    `require("node:test")("${name}", () => require("node:assert").ok(require("../dist/main.js").${claim}));\n`;
  const first = 'exports.sum = require("lodash/sum");\n';
  const scripts = { build: "esbuild main.js --bundle --platform=node --outdir=dist", test: "node --test test/*.js" };
  const dependencies = { lodash: "4.17.20", esbuild: "0.25.0" };
  return {
    program: tool.split(" ")[0] ?? tool,
    files: {
      ".gitignore": "node_modules/\ndist/\n",
      "package.json": JSON.stringify({ name: "app", private: true, scripts, dependencies }, null, 2),
      "pnpm-workspace.yaml": "allowBuilds:\n  esbuild: true\n",
      "main.js": first,
      "test/main.js": test("sums", "sum([1, 2]) === 3"),
    },
    install: `${tool} install`,
    check: `${tool} run build && ${tool} test`,
    change: {
      "main.js": `${first}exports.ms = require("ms");\n`,
      "test/main.js": test("sums", "sum([1, 2]) === 3") + test("reads times", 'ms("1s") === 1000'),
    },
    steps: [`${tool} add ms@2.1.3 lodash@4.17.21`, ...steps, `rm -rf node_modules && ${tool} install`],
    manifests: ["package.json", "package-lock.json", "pnpm-lock.yaml"],
    afterwards: `${tool} add is-number@7.0.0`,
  };
}

const PYTHON_TEST = "import app\n\ndef test_sums():\n    assert app.total([1, 2]) == 3\n";
const pyproject = (needs: string): string => `[project]
name = "app"
version = "1"
description = "An app"
requires-python = ">=3.9"
dependencies = ["pytest", ${needs}]

[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
`;
const PYTHON = {
  files: {
    ".gitignore": ".venv/\ndist/\n__pycache__/\n",
    "pyproject.toml": pyproject('"idna==3.7"'),
    "src/app/__init__.py": "total = sum\n",
    "tests/test_app.py": PYTHON_TEST,
  },
  change: {
    "src/app/__init__.py": "import six\n\ntotal = sum\ntext = six.ensure_str\n",
    "tests/test_app.py": `${PYTHON_TEST}\ndef test_decodes():\n    assert app.text(b"a") == "a"\n`,
  },
  manifests: ["pyproject.toml", "uv.lock"],
};

/** `bin` goes before each program. */
const pipProject = (environment: string, bin: string): Toolchain => ({
  ...PYTHON,
  program: "python3",
  install: `python3 -m venv ${environment}; ${bin}pip install --no-compile -e .`,
  check: `${bin}pytest -q`,
  change: { ...PYTHON.change, "pyproject.toml": pyproject('"idna==3.10", "six"') },
  steps: [`${bin}pip install -e .`, `${bin}pip wheel --no-deps --wheel-dir dist .`],
});

const COMMIT_ALL = "git init -q; git add .; git commit -qm Publish";

const GO_TEST = 'package app\n\nimport "testing"\n\nfunc TestOne(t *testing.T) { if One() != 1 { t.Fail() } }\n';
const go: Toolchain = {
  program: "go",
  inHome: {
    "lib/go.mod": "module example.com/lib\n",
    "lib/lib.go": "package lib\n\nconst Two = 2\n",
    "proxy/example.com/lib/@v/list": "v1.0.0\n",
    "proxy/example.com/lib/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
    "proxy/example.com/lib/@v/v1.0.0.mod": "module example.com/lib\n",
  },
  env: (home) => ({ GOPROXY: `file://${home}/proxy`, GOSUMDB: "off" }),
  files: {
    "go.mod": "module app\n\ngo 1.19\n",
    "app.go": "package app\n\nfunc One() int { return 1 }\n",
    "app_test.go": GO_TEST,
  },
  install: `(cd ~/lib; ${COMMIT_ALL}; git archive --prefix example.com/lib@v1.0.0/ -o ~/proxy/example.com/lib/@v/v1.0.0.zip HEAD)`,
  check: "go build ./... && go test ./...",
  change: {
    "two.go": 'package app\n\nimport "example.com/lib"\n\nfunc Two() int { return lib.Two }\n',
    "app_test.go": `${GO_TEST}\nfunc TestTwo(t *testing.T) { if Two() != 2 { t.Fail() } }\n`,
  },
  steps: ["go get example.com/lib@v1.0.0", "go mod tidy"],
  manifests: ["go.mod", "go.sum"],
};

const crate = (name: string): string => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
const RUST_ONE = "pub fn one() -> u8 { 1 }\n";
const RUST_TEST = "#[test]\nfn one() { assert_eq!(app::one(), 1) }\n";
const cargo: Toolchain = {
  program: "cargo",
  inHome: { "numbers-1.0.0/Cargo.toml": crate("numbers"), "numbers-1.0.0/src/lib.rs": "pub const TWO: u8 = 2;\n" },
  files: { ".gitignore": "target/\n", "Cargo.toml": crate("app"), "src/lib.rs": RUST_ONE, "tests/app.rs": RUST_TEST },
  install: `mkdir -p .cargo ~/index/nu/mb
    printf '[registries.own]\\nindex = "file://%s/index"\\n' ~ > .cargo/config.toml
    (cd ~; tar czf numbers.crate numbers-1.0.0; cd index
    printf '{"dl":"file://%s/{crate}.crate"}' ~ > config.json
    printf '{"name":"numbers","vers":"1.0.0","deps":[],"features":{},"cksum":"%.64s"}' "$(sha256sum < ~/numbers.crate)" > nu/mb/numbers
    ${COMMIT_ALL})`,
  check: "cargo test --tests",
  change: {
    "src/lib.rs": `${RUST_ONE}pub fn two() -> u8 { numbers::TWO }\n`,
    "tests/app.rs": `${RUST_TEST}#[test]\nfn two() { assert_eq!(app::two(), 2) }\n`,
  },
  steps: ["cargo add --registry own numbers", "cargo clean && cargo build"],
  manifests: ["Cargo.toml", "Cargo.lock"],
};

const CMAKE_LISTS = `cmake_minimum_required(VERSION 3.14)
project(app C)
enable_testing()
add_executable(app_test app.c test/app_test.c)
add_test(NAME app COMMAND app_test)
`;
const C_ONE = "int one(void) { return 1; }\n";
const cmake: Toolchain = {
  program: "cmake",
  inHome: { "lib/lib.h": "#define TWO 2\n" },
  files: {
    ".gitignore": "build/\n",
    "CMakeLists.txt": CMAKE_LISTS,
    "app.c": C_ONE,
    "test/app_test.c": "int one(void);\nint main(void) { return one() != 1; }\n",
  },
  install: `(cd ~/lib; ${COMMIT_ALL}; git tag v1)`,
  check: "cmake -B build && cmake --build build && ctest --test-dir build",
  change: {
    "app.c": `#include "lib.h"\n${C_ONE}int two(void) { return TWO; }\n`,
    "test/app_test.c": "int one(void);\nint two(void);\nint main(void) { return one() != 1 || two() != 2; }\n",
    "CMakeLists.txt": `${CMAKE_LISTS}include(FetchContent)
FetchContent_Declare(lib GIT_REPOSITORY $ENV{HOME}/lib GIT_TAG v1)
FetchContent_MakeAvailable(lib)
target_include_directories(app_test PRIVATE \${lib_SOURCE_DIR})
`,
  },
  steps: ["rm -rf build && mkdir build && (cd build && cmake ..)"],
  manifests: [],
};

function listArtifacts(tag: string, ids: string[]): string {
  const parts = ids.map((id) => id.split(":"));
  const describe = ([group, name, version]: string[]): string =>
    `<${tag}><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></${tag}>\n`;
  return parts.map(describe).join("");
}

/** The versions of Debian 12. */
const PLUGINS = ["resources-plugin:3.3.0", "compiler-plugin:3.10.1", "surefire-plugin:2.22.3"].map(
  (plugin) => `org.apache.maven.plugins:maven-${plugin}`,
);
const DEBIANS = "<id>central</id><url>file:///usr/share/maven-repo</url>";
const pom = (...needs: string[]): string => `<project><modelVersion>4.0.0</modelVersion>
<groupId>app</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<repositories><repository>${DEBIANS}</repository></repositories>
<pluginRepositories><pluginRepository>${DEBIANS}</pluginRepository></pluginRepositories>
<build><plugins>\n${listArtifacts("plugin", PLUGINS)}</plugins></build>
<dependencies>\n${listArtifacts("dependency", ["junit:junit:4.x", ...needs])}</dependencies></project>
`;
const javaTest = (...claims: string[]): string =>
  `public class AppTest {\n${claims.map((claim, at) => `@org.junit.Test public void test${at}() { assert ${claim}; }\n`).join("")}}\n`;
const javaApp = (more = ""): string => `class App {\nstatic int one = 1;\n${more}}\n`;
const maven: Toolchain = {
  program: "mvn",
  // Java takes the home folder from the system's list of users, and not from HOME.
  env: (home) => ({ MAVEN_OPTS: `-Duser.home=${home} -XX:TieredStopAtLevel=1` }),
  files: {
    ".gitignore": "target/\n",
    "pom.xml": pom(),
    "src/main/java/App.java": javaApp(),
    "src/test/java/AppTest.java": javaTest("App.one == 1"),
  },
  install: ":",
  check: "mvn --batch-mode --quiet test",
  change: {
    "src/main/java/App.java": javaApp('static int two = org.apache.commons.lang3.StringUtils.length("ab");\n'),
    "src/test/java/AppTest.java": javaTest("App.one == 1", "App.two == 2"),
    "pom.xml": pom("org.apache.commons:commons-lang3:debian"),
  },
  steps: [],
  manifests: [],
};

export const TOOLCHAINS: Record<string, Toolchain> = {
  npm: nodeProject("npm", ["npm ci"]),
  pnpm: nodeProject("pnpm", []),
  "npx-pnpm": nodeProject("npx --yes pnpm@10.15.0", []),
  pip: pipProject(".venv", ".venv/bin/"),
  "pip-outside": {
    ...pipProject("~/env", ""),
    env: (home) => ({ VIRTUAL_ENV: join(home, "env"), PATH: join(home, "env", "bin") + delimiter + process.env.PATH }),
  },
  uv: {
    ...PYTHON,
    program: "uv",
    install: "uv sync",
    check: "uv run pytest -q",
    steps: ["uv add six idna==3.10", "uv build", "uvx pyflakes src", "rm -rf .venv && uv sync"],
    afterwards: "uv add iniconfig",
  },
  go,
  cargo,
  cmake,
  maven,
};
