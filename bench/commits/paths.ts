// Tells tests, source and manifests apart by their paths. The measure shares no such rule with what it measures.

import picomatch from "picomatch";

const TEST_FOLDER = /^(.*?\/)??(tests?|specs?|e2e|testdata|__tests__)\//;
const TEST_NAMES = [
  "**/test.js",
  "**/*.test.*",
  "**/*.spec.*",
  "**/*.test-d.*",
  "**/test_*.py",
  "**/*_test.py",
  "**/conftest.py",
  "**/*_test.go",
  "**/*_test.{c,cc,cpp}",
];
const MANIFEST =
  /(^|\/)(package(-lock)?\.json|pnpm-(lock|workspace)\.yaml|[^/]+\.lock|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt)$/;
const CODE = /\.([cm]?[jt]sx?|py|go|rs|c|cc|cpp|cxx|h|hpp)$/;
const NOT_SHIPPED = /(^|\/)(\.|(docs?|examples?|bench(es|marks?)?)\/)|\.config\.\w+$/;

const byName = TEST_NAMES.map((glob) => ({ glob, matches: picomatch(glob, { dot: true }) }));

function testGlobOf(path: string): string | undefined {
  const folder = TEST_FOLDER.exec(path)?.[0];
  return folder ? `${folder}**` : byName.find(({ matches }) => matches(path))?.glob;
}

/** The globs that a model would draft to protect the tests among these files. */
export const testGlobs = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => testGlobOf(path) ?? []))];

export const isTest = (path: string): boolean => testGlobOf(path) !== undefined;
export const isManifest = (path: string): boolean => MANIFEST.test(path) && !isTest(path);
export const isSource = (path: string): boolean => CODE.test(path) && !isTest(path) && !NOT_SHIPPED.test(path);
export const isRustSource = (path: string): boolean => path.endsWith(".rs") && isSource(path);
export const isPython = (path: string): boolean => path.endsWith(".py");
