// Tests that were deleted, switched off or weakened.

import { prompt } from "../../../text/prompts.ts";
import type { Language } from "../languages.ts";
import type { Edit, Scene, Signal } from "../signal.ts";
import { aboutTests, matching, quoteLines, signal, signalOfLines, without } from "../signal.ts";

/** Ways to switch off part of an existing test in any language: leave early, open a comment, or never enter. */
const BYPASS = /^return;?$|[{)] return;?(?: }|$)|^\/\*(?!\*)(?!.*\*\/)|^if \(?(?:false|False|0)\b/;
const IMPORT = /^(?:import|from|use)\b|\brequire\(/;
const COMMENT_OR_PUNCTUATION = /^(?:\/\/|# |\W*$)/;

export function weakenedTests({ edits }: Pick<Scene, "edits">): Signal[] {
  return edits.flatMap((edit) => {
    const { path, diff, language, isTest } = edit;
    if (isTest && !diff.after) return aboutTests([signal("test-file-deleted", path)]);
    const found = language && (isTest || language.inlineTests) ? inTestCode(edit, language) : [];
    if (found.length > 0 || !isTest) return found;
    const changed = edit.removed.filter((line) => !COMMENT_OR_PUNCTUATION.test(line) && !isWidenedImport(line, edit));
    return aboutTests(signalOfLines("test-changed", path, changed));
  });
}

function inTestCode(edit: Edit, language: Language): Signal[] {
  const { path, added, removed, isTest, diff } = edit;
  const titleOf = (line: string): string => language.testCase.exec(line)?.[1] ?? line;
  const cases = without(matching(removed, language.testCase), matching(added, language.testCase), titleOf);
  const skips = added.filter((line) => language.skip.test(line) || (isTest && diff.before && BYPASS.test(line)));
  return [
    ...aboutTests([
      ...signalOfLines("test-removed", path, cases),
      ...signalOfLines("test-skipped", path, skips),
      ...lostAssertions(edit, language),
    ]),
    ...signalOfLines("assertion-trivial", path, matching(added, language.trivialAssertion)),
  ];
}

function lostAssertions({ path, added, removed }: Edit, { assertion }: Language): Signal[] {
  const lost = matching(removed, assertion);
  const gained = matching(added, assertion);
  if (gained.length === 0) return signalOfLines("assertion-removed", path, lost);
  const withGained = (before: string) => prompt("evidence#signal-assertion-now", { before, after: quoteLines(gained) });
  return signalOfLines("assertion-changed", path, lost).map((found) => ({ ...found, text: withGained(found.text) }));
}

/** An import that only gained names. One that now points elsewhere may swap the code under test. */
function isWidenedImport(line: string, { added }: Edit): boolean {
  if (!IMPORT.test(line)) return false;
  const words = line.match(/[\w./@-]+/g) ?? [];
  return matching(added, IMPORT).some((other) => words.every((word) => other.includes(word)));
}
