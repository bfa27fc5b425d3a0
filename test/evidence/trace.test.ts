import { expect, test } from "vitest";
import { listFilesRunBy } from "../../extensions/goal-guard/evidence/trace.ts";
import { changed } from "./changed.ts";

const expected: Record<string, string[]> = {
  "node ./bench.js > out.txt": ["bench.js"],
  "time node bench | tail -1": ["bench.js"],
  "sh -c 'node \"my tool.js\"'": ["my tool.js"],
  "npm run -s bench": ["bench.js", "my tool.js"],
  "cd web && pnpm test": ["web/t.js"],
  "npm --prefix=web t": ["web/t.js"],
  "npm run loop": [],
  "npm --prefix broken test": [],
  "python -m tools.measure": ["tools/measure.py"],
  "make bench": ["Makefile", "bench.js", "tools/measure.py"],
  "echo 'unclosed": [],
};

test("finds the files that a command runs", async () => {
  const scripts = { prebench: "node 'my tool.js'", bench: "yarn inner", inner: "node bench.js", loop: "npm run loop" };
  const files = ["bench.js", "my tool.js", "out.txt", "web/t.js", "tools/measure.py"].map((path) => [path, "x"]);
  const [reader, , tree] = await changed(
    {},
    {
      ...Object.fromEntries(files),
      "package.json": JSON.stringify({ scripts }),
      "web/package.json": JSON.stringify({ scripts: { test: "node t.js" } }),
      "broken/package.json": "{",
      Makefile: "clean:\n\trm out.txt\nbench: prepare\n\t@node bench.js\nprepare:\n\tpython tools/measure.py\n",
    },
  );
  for (const [command, paths] of Object.entries(expected)) {
    expect(await listFilesRunBy(reader, tree, command), command).toEqual(paths);
  }
});
