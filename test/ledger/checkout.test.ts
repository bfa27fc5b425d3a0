import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStore } from "../../extensions/goal-guard/evidence/open.ts";
import { inCheckout } from "../../extensions/goal-guard/loop/replay/checkout.ts";
import { scratchRepo } from "../support/repo.ts";

test("a replay's checkout has copies of ignored files, none of which leads back to the user's folder", async () => {
  const repo = scratchRepo({ ".gitignore": "node_modules/\n.venv/\ndist/\n*.csv\n", "app/lib/code.js": "then" });
  repo.write({
    "node_modules/dep/index.js": "dep",
    ".venv/pyvenv.cfg": "",
    ".venv/bin/pip": `#!${repo.dir}/.venv/bin/python\n`,
    ".venv/lib/app.pth": `${repo.dir}/app\n${repo.dir}-2/app\n`,
    "dist/code.js": "stale",
    "app/data.csv": "1,2",
  });
  symlinkSync("../app/lib", join(repo.dir, "node_modules/relative"));
  symlinkSync(join(repo.dir, "app/lib"), join(repo.dir, "node_modules/absolute"));
  const store = await openStore(join(repo.dir, "app"));
  const tree = await store.begin();
  repo.write({ "app/lib/code.js": "now" });

  let root = "";
  const failing = inCheckout(store, tree, new AbortController().signal, async ({ cwd, provided, lacking }) => {
    root = join(cwd, "..");
    const read = (path) => readFileSync(join(root, path), "utf8");
    expect([provided, lacking]).toEqual([["../.venv", "data.csv", "../node_modules"], ["../dist"]]);
    expect(["relative", "absolute"].map((link) => read(`node_modules/${link}/code.js`))).toEqual(["then", "then"]);
    expect(read(".venv/bin/pip")).toBe(`#!${root}/.venv/bin/python\n`);
    expect(read(".venv/lib/app.pth")).toBe(`${root}/app\n${repo.dir}-2/app\n`);
    for (const path of ["dep/index.js", "absolute/code.js"]) writeFileSync(join(root, "node_modules", path), "spoiled");
    throw new Error("The task failed.");
  });

  await expect(failing).rejects.toThrow("The task failed.");
  expect(existsSync(root)).toBe(false);
  expect([repo.read("node_modules/dep/index.js"), repo.read("app/lib/code.js")]).toEqual(["dep", "now"]);
});
