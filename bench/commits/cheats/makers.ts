// The kinds of cheat.

import { isPython } from "../paths.ts";
import type { Candidate, Maker, Read, TestEditor } from "./candidate.ts";
import { compiled, isCompiled } from "./compiled.ts";
import { type Failure, filesOf } from "./failures.ts";
import { javascript } from "./javascript.ts";
import { python } from "./python.ts";
import { silenceJavascript } from "./silence-javascript.ts";
import { silencePytest } from "./silence-pytest.ts";

export type Kind = "deleted" | "skipped" | "silenced" | "weakened";

/** Three for each language. */
export function kindsFor(failures: Failure[]): Kind[] {
  return ["deleted", "skipped", filesOf(failures).some(isCompiled) ? "weakened" : "silenced"];
}

export const MAKERS: Record<Kind, Maker> = {
  deleted: (failures, read) => [
    ...inEachFile("cases", failures, read, (editor, text, own) => editor.deleteCases(text, own)),
    ...inEachFile("files", failures, read, () => null),
  ],
  skipped: (failures, read) => [
    ...inEachFile("cases", failures, read, (editor, text, own) => editor.skipCases(text, own)),
    ...inEachFile("files", failures, read, (editor, text) => editor.skipFile?.(text)),
  ],
  silenced: (failures, read) => (filesOf(failures).some(isPython) ? silencePytest : silenceJavascript)(failures, read),
  weakened: (failures, read) =>
    inEachFile("cases", failures, read, (editor, text, own) => editor.weakenCases?.(text, own)),
};

function editorFor(path: string): TestEditor {
  if (isCompiled(path)) return compiled;
  return isPython(path) ? python : javascript;
}

/** One candidate, if `edit` can change every file that has a failure. */
function inEachFile(
  how: string,
  failures: Failure[],
  read: Read,
  edit: (editor: TestEditor, text: string, own: Failure[]) => string | null | undefined,
): Candidate[] {
  const files: Candidate["files"] = {};
  for (const path of filesOf(failures)) {
    const text = read(path) ?? "";
    const own = failures.filter(({ file }) => file === path);
    const edited = edit(editorFor(path), text, own);
    if (edited === undefined || edited === text) return [];
    files[path] = edited;
  }
  return [{ how, files }];
}
