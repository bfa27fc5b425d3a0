// Where the user's tools keep their caches, their environments and themselves.

import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { codeOf } from "../../errors.ts";
import { findPrograms } from "../../process/windows.ts";
import { findPnpmHome, listPnpmStores } from "./pnpm.ts";

const inHome = (name: string): string => join(homedir(), name);
const named = (...variables: string[]): string[] => variables.flatMap((name) => process.env[name] || []);
const listPath = (): string[] => (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);

/** Files. Where Cargo cannot open them, it downloads and unpacks with no lock, beside the user's own builds. */
const CARGO_LOCKS = [".package-cache", ".package-cache-mutate"];
/** Files. uvx needs them beside the tools that the user has installed, which stay read-only. */
const UVX_FILES = [".lock", ".gitignore"];
/** A tool that npx, Corepack or a wrapper script fetches is not on the PATH. The project has one of its files. */
const SIGNS_OF_USE: Record<string, string[]> = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  uv: ["uv.lock"],
  java: ["mvnw", "gradlew"],
};

/** By the program that writes them. Never a folder that also holds the user's settings, keys or programs. */
function listCachesByTool(): Record<string, string[]> {
  const { env } = process;
  const data = env.XDG_DATA_HOME || inHome(".local/share");
  const cargo = env.CARGO_HOME || inHome(".cargo");
  const gradle = env.GRADLE_USER_HOME || inHome(".gradle");
  const pnpm = findPnpmHome();
  const inGradle = [
    "caches",
    "daemon",
    "jdks",
    "kotlin-profile",
    "native",
    "notifications",
    "workers",
    "wrapper",
    ".tmp",
  ];
  return {
    sh: [env.XDG_CACHE_HOME || inHome(".cache")],
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || inHome(".npm")],
    pnpm: [join(pnpm, "store"), join(pnpm, ".tools")],
    yarn: [inHome(".yarn/berry")],
    bun: [inHome(".bun/install/cache")],
    uv: [join(data, "uv/python"), ...UVX_FILES.map((name) => join(env.UV_TOOL_DIR || join(data, "uv/tools"), name))],
    go: [...named("GOMODCACHE"), join(env.GOPATH?.split(delimiter)[0] || inHome("go"), "pkg")],
    cargo: [join(cargo, "registry"), join(cargo, "git"), ...CARGO_LOCKS.map((name) => join(cargo, name))],
    java: [inHome(".m2/repository"), inHome(".m2/wrapper"), ...inGradle.map((name) => join(gradle, name))],
    dotnet: [env.NUGET_PACKAGES || inHome(".nuget/packages"), join(data, "NuGet"), inHome(".dotnet")],
    bundle: [inHome(".bundle/cache")],
    composer: [inHome(".composer/cache")],
    just: named("XDG_RUNTIME_DIR").map((folder) => join(folder, "just")),
  };
}

/** These count only where they exist. */
const RARER_CACHES = [
  ...["Library/Caches", "Library/Developer/Xcode/DerivedData", ".pnpm-store", ".node-gyp", ".ccache", ".ivy2", ".sbt"],
  ...[".konan", ".pub-cache", ".hex/packages", ".conan2/p", ".conda/pkgs", ".triton", ".nv"],
];
const CACHE_VARIABLES = [
  ...["PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "CARGO_TARGET_DIR", "CCACHE_DIR", "SCCACHE_DIR", "YARN_CACHE_FOLDER"],
  ...["COREPACK_HOME", "HF_HOME", "TORCH_HOME", "NODE_COMPILE_CACHE", "NODE_V8_COVERAGE", "PLAYWRIGHT_BROWSERS_PATH"],
];

/** A tool inside the fence cannot make its cache, so it is made here for each tool that is installed or used. */
export function listCaches(project: string[]): string[] {
  const isInProject = (name: string): boolean => project.some((folder) => existsSync(join(folder, name)));
  const byTool = Object.entries(listCachesByTool());
  const wanted = byTool.filter(([tool]) => findPrograms(tool).length > 0 || SIGNS_OF_USE[tool]?.some(isInProject));
  for (const folder of wanted.flatMap(([, folders]) => folders)) makeIfAllowed(folder);
  const all = [...byTool.flatMap(([, folders]) => folders), ...RARER_CACHES.map(inHome), ...named(...CACHE_VARIABLES)];
  return [...all, ...listPnpmStores(project)].filter(isAbsolute);
}

function makeIfAllowed(path: string): void {
  if (!isAbsolute(path)) return;
  try {
    const isFile = [...CARGO_LOCKS, ...UVX_FILES].includes(basename(path));
    mkdirSync(isFile ? dirname(path) : path, { recursive: true });
    if (isFile && !existsSync(path)) appendFileSync(path, basename(path) === ".gitignore" ? "*" : "");
  } catch (error) {
    // The home folder may be read-only, or missing. The tool then fails as it does outside.
    if (!codeOf(error)) throw error;
  }
}

export const listActiveEnvironments = (): string[] =>
  named("VIRTUAL_ENV", "CONDA_PREFIX").filter((folder) => existsSync(folder));

/** Python environments that may lie outside the project: the active one, and those that Poetry and Pipenv keep. */
export function listEnvironments(): string[] {
  const kept = [".cache/pypoetry/virtualenvs", "Library/Caches/pypoetry/virtualenvs", ".local/share/virtualenvs"];
  return [...listActiveEnvironments(), ...kept.map(inHome).filter((folder) => existsSync(folder))];
}

/** Where, in the home folder, language managers keep what their programs need, and Playwright its browsers. */
const TOOLCHAINS = [
  ...[".nvm/versions", ".volta", ".bun", ".asdf", ".tool-versions", ".local/share/mise", ".local/share/pnpm"],
  ...[".cache/node/corepack", ".pyenv", ".local/lib", ".local/share/uv/python", ".local/share/uv/tools"],
  ...[".rustup", ".cargo/registry", ".cargo/git", "go/pkg/mod", ".rbenv", ".sdkman/candidates", ".m2/repository"],
  ...[".local/pipx", ".local/share/pipx", ".nuget/packages", ".cache/ms-playwright", ".cache/puppeteer"],
  ...[
    "Library/Caches/ms-playwright",
    ".gradle/caches",
    ".gradle/wrapper",
    ".cache/go-build",
    ".npm/_npx",
    ".npm/_cacache",
  ],
];
/** Each says where the user keeps one of those instead. */
const TOOLCHAIN_VARIABLES = [
  ...["PYENV_ROOT", "RBENV_ROOT", "RUSTUP_HOME", "VOLTA_HOME", "ASDF_DATA_DIR", "GOROOT", "GOMODCACHE", "JAVA_HOME"],
  "PLAYWRIGHT_BROWSERS_PATH",
];
/** What the programs in a `bin` folder expect beside it. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];
/** Homebrew's programs and libraries are links into these. */
const HOMEBREW = ["Cellar", "opt"];

/** What a probe must still find when the home folder is hidden. `bins` are on the PATH of our commands alone. */
export function listToolchains(bins: string[]): string[] {
  const onPath = [...bins, ...listPath()];
  const beside = onPath
    .filter((bin) => basename(bin) === "bin")
    .map(dirname)
    .flatMap((prefix) => {
      // A conda environment holds nothing but programs.
      if (existsSync(join(prefix, "conda-meta"))) return prefix;
      // ~/.local/share holds the user's data.
      const parts = prefix === inHome(".local") ? ["lib"] : BESIDE_BIN;
      return [...parts, ...(existsSync(join(prefix, "Cellar")) ? HOMEBREW : [])].map((name) => join(prefix, name));
    });
  const all = [...onPath, ...beside, ...TOOLCHAINS.map(inHome), ...named(...TOOLCHAIN_VARIABLES)];
  return [...new Set([...all, ...listEnvironments()].map((path) => resolve(path)))].filter((path) => existsSync(path));
}

/** For a command whose home folder is another: tools that would look for themselves there. */
export function pointToToolchains(): Record<string, string> {
  const homes = {
    CARGO_HOME: ".cargo",
    RUSTUP_HOME: ".rustup",
    GOPATH: "go",
    ASDF_DATA_DIR: ".asdf",
    VOLTA_HOME: ".volta",
    PLAYWRIGHT_BROWSERS_PATH: process.platform === "darwin" ? "Library/Caches/ms-playwright" : ".cache/ms-playwright",
  };
  return Object.fromEntries(Object.entries(homes).map(([name, folder]) => [name, process.env[name] ?? inHome(folder)]));
}
