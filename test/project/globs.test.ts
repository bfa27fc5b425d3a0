import { expect, test } from "vitest";
import { createMatcher } from "../../extensions/goal-guard/project/globs.ts";

test.each<[string[], string[], string[]]>([
  [[], [], ["a"]],
  [["src/**"], ["src/a.ts", "src/.hidden/b"], ["srcs/a", "lib/src/a"]],
  [["src"], ["src", "src/a/b.ts"], ["src2/a"]],
  [["./src/"], ["src/a/b.ts"], ["a"]],
  [["/src"], ["src/a"], ["lib/src/a"]],
  [["src/*"], ["src/a"], ["src/a/b"]],
  [["packages/*/test"], ["packages/a/test/b/c.ts"], ["packages/a/src/c.ts"]],
  [["{src,lib}"], ["lib/a"], ["test/a"]],
  [["."], ["a", ".b/c"], ["../a"]],
  [["**"], ["a", ".github/ci.yml", "..a"], ["../a"]],
  [["**/*.ts"], ["a.ts", "b/a.ts"], ["../a.ts", "../b/a.ts"]],
  [["../lib/**"], ["../lib/a"], ["lib/a", "../../lib/a"]],
  [["../**"], ["../lib/a", "a"], ["../../a"]],
  [["!src/gen", "src"], ["src/a"], ["src/gen/a"]],
  [["!test"], ["src/a"], ["test/a", "../a"]],
  [["app/[id]/page.tsx"], ["app/[id]/page.tsx"], ["app/x/page.tsx"]],
  [["app/(shop)/[...slug]/**"], ["app/(shop)/[...slug]/page.tsx"], ["app/other/page.tsx"]],
  [["a{b,c}+.txt"], ["a{b,c}+.txt"], ["a.txt"]],
])("%j matches %j and not %j", (globs, hits, misses) => {
  expect([...hits, ...misses].filter(createMatcher(globs))).toEqual(hits);
});
