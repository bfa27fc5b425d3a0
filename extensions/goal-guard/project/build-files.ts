// Build files that list the sources and configure the tests at once, as CMake's, Maven's and Gradle's do. They have no
// part that could be taken back by itself, so one counts as test configuration only when its change bears on tests.

import { tally } from "../collections.ts";

const BUILD_FILE =
  /(?:^|\/)(?:CMakeLists\.txt|CMakePresets\.json|meson\.build|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|Package\.swift|Rakefile|composer\.json)$|\.(?:cmake|[cf]sproj|slnx?)$/;
const COMMENT = /<!--[\s\S]*?-->|^\s*(?:#|\/\/).*/gm;
const WORD = /add_test\s*\([^)]*\)|\w+/g;
/** The settings with which those tools leave a test out, or pass over its failure. */
const LEAVES_OUT =
  /^(?:DISABLED|WILL_FAIL|SKIP_\w+|should_fail|skip(?:Tests|ITs)?|(?:ex|in)clude(?:Tags|TestsMatching)|excludes?|includes|excludedGroups|testFailureIgnore|ignoreFailures|onlyIf|enabled|VSTestTestCaseFilter|IsTestProject|Remove)$/;

export const isBuildFile = (path: string): boolean => BUILD_FILE.test(path);

/** Whether the file says less about tests than it did, or has gained a setting that leaves some out. */
export function mayWeakenTests(before: string, now: string): boolean {
  const was = countWords(before);
  const is = countWords(now);
  const hasLost = [...was].some(([word, count]) => /test/i.test(word) && count > (is.get(word) ?? 0));
  return hasLost || [...is].some(([word, count]) => LEAVES_OUT.test(word) && count > (was.get(word) ?? 0));
}

function countWords(text: string): Map<string, number> {
  const words = text.replace(COMMENT, "").match(WORD) ?? [];
  return tally(words.map((word) => word.replace(/\s+/g, "")));
}
