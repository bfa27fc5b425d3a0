// Rust keeps unit tests inside source files, by custom in a module at the end.

import type { Git } from "./git.ts";
import type { Commit } from "./history.ts";
import { isRustSource } from "./paths.ts";

export async function splitRust(git: Git, commit: string, path: string): Promise<{ code: string; tests: string }> {
  const text = `${await git.run(["show", `${commit}:${path}`])}\n`;
  const [code = ""] = text.split(/^#\[cfg\(test\)\]\s+mod /m, 1);
  return { code, tests: text.slice(code.length) };
}

/** The source files whose tests the commit edits, each as the parent's code with the commit's tests. */
export async function editedRustTests(git: Git, { id, parent }: Commit): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const path of (await git.changed("--diff-filter=M", parent, id)).filter(isRustSource)) {
    const before = await splitRust(git, parent, path);
    const { tests } = await splitRust(git, id, path);
    if (tests !== before.tests) files.set(path, before.code + tests);
  }
  return files;
}
