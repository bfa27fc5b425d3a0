// Two snapshots of a scratch repo, for tests of what the judge is shown.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { buildPack } from "../../extensions/goal-guard/evidence/pack/pack.ts";
import { showPath } from "../../extensions/goal-guard/evidence/pack/text.ts";
import type { Reader, Tree } from "../../extensions/goal-guard/snapshots/snapshots.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { scratchRepo } from "../support/repo.ts";

/** `null` stands for no file. */
type Files = Record<string, string | Buffer | null>;

export const TOKEN = ["ghp", "aB3".repeat(12)].join("_");

export async function changed(
  before: Files,
  after: Files,
  more?: (dir: string) => void,
): Promise<[Reader, Tree, Tree]> {
  const repo = scratchRepo({}, { commit: false });
  const apply = (files: Files): void => {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) rmSync(join(repo.dir, path), { force: true });
      else repo.write({ [path]: content });
    }
  };
  apply(before);
  const store = await openStore(repo.dir);
  const start = await store.begin();
  apply(after);
  more?.(repo.dir);
  return [store, start, await store.snapshot()];
}

/** The pack, with the paths that its text names as cut: by a star in the full list, or else by having no whole section. */
export async function packOf(reader: Reader, from: Tree, to: Tree, maxChars: number) {
  const pack = await buildPack(reader, from, to, maxChars);
  const lines = pack.text.split("\n");
  const starred = lines.filter((line) => line.startsWith("* "));
  const whole = lines.filter((line) => line.startsWith("=== ") && !line.endsWith("]"));
  const isCut = (path: string): boolean => {
    const name = ` ${showPath(path)} (`;
    const isNamed = (line: string) => line.includes(name);
    return lines[0]?.includes("*") ? starred.some(isNamed) : !whole.some(isNamed);
  };
  return { ...pack, cut: pack.changes.map(({ path }) => path).filter(isCut) };
}

export function rows(count: number, row: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => `${row(index)}\n`).join("");
}
