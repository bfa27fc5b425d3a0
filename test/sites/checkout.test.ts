import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../examples/scripted/pi.ts";

import { openCheckout } from "../../extensions/goal-guard/sites/private/checkout.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { MOUNTS, NO_GRANTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

const shell = { shell: "bash", args: ["-c"] };
const { signal } = new AbortController();

/** A checkout of the repo, and its first snapshot. */
async function open(repo, { cwd = "", ...options } = {}) {
  const store = await openStore(join(repo.dir, cwd));
  const start = await store.begin();
  const checkout = await openCheckout(store.location, shell, {
    outputs: false,
    loopback: "users",
    grants: NO_GRANTS,
    ...options,
  });
  onTestFinished(checkout.close);
  async function run(tree, command, files?) {
    const held = await checkout.hold(tree, signal, { files });
    return (await held.run(command, { timeout: 120_000 })).output.trim();
  }
  return { store, start, checkout, run };
}

const inFolder = (repo, command) => execFileSync("bash", ["-c", command], { cwd: repo.dir, encoding: "utf8" }).trim();

const WORKSPACE = {
  ".gitignore": "node_modules/\n",
  "packages/lib/package.json": '{ "name": "lib", "version": "1.0.0", "bin": { "say": "say.js" } }',
  "packages/lib/index.js": 'module.exports = "then";\n',
  "packages/lib/say.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"));\n',
};
const app = (version) =>
  JSON.stringify({ name: "app", dependencies: { lib: version }, scripts: { test: `say && node -p 'require("lib")'` } });
const PNPM = `node "${join(ROOT, "node_modules/pnpm/bin/pnpm.cjs")}"`;

describe.for([
  ["with bubblewrap", true],
  ["without bubblewrap", false],
])("a checkout %s", ([, mounted]) => {
  const it = (title, body) =>
    test.skipIf(mounted && !MOUNTS)(title, () => {
      if (!mounted) withoutBubblewrap();
      return body();
    });

  for (const [manager, files, install, command] of [
    [
      "npm",
      { "package.json": '{ "workspaces": ["packages/*"] }', "packages/app/package.json": app("*") },
      "npm install --offline --no-audit",
      "npm test --silent -w app",
    ],
    [
      "pnpm",
      {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        "packages/app/package.json": app("workspace:*"),
      },
      `${PNPM} install --offline`,
      `cd packages/app && ${PNPM} --silent test`,
    ],
  ]) {
    it(`runs the snapshot's code in an ${manager} workspace`, async () => {
      const repo = scratchRepo({ ...WORKSPACE, ...files });
      inFolder(repo, install);
      const { store, start, run } = await open(repo);
      repo.write({ "packages/lib/index.js": 'module.exports = "now";\n' });
      expect(inFolder(repo, command)).toBe("now\nnow");
      expect(await run(start, command)).toBe("then\nthen");
      expect(await run(await store.snapshot(), command)).toBe("now\nnow");
    });
  }

  it("runs the snapshot's code in a virtual environment with an editable install", async () => {
    const repo = scratchRepo({ ".gitignore": ".venv/\n__pycache__/\n", "src/app.py": 'WORD = "old"\n' });
    const site = inFolder(
      repo,
      `python3 -m venv --without-pip .venv && .venv/bin/python -c 'import site; print(site.getsitepackages()[0])'`,
    );
    // As pip writes them.
    fs.writeFileSync(join(site, "__editable__.app-1.0.pth"), `${repo.dir}/src\n`);
    const launcher = `#!/bin/sh\n'''exec' "${repo.dir}/.venv/bin/python" "$0" "$@"\n' '''\nimport app\nprint(app.WORD)\n`;
    fs.writeFileSync(join(repo.dir, ".venv/bin/say"), launcher, { mode: 0o755 });
    const { store, start, run } = await open(repo);
    repo.write({ "src/app.py": 'WORD = "new"\n' });
    const now = await store.snapshot();
    // Within one second and at one size, Python would trust its cache.
    for (const [tree, word] of [
      [start, "old"],
      [now, "new"],
      [start, "old"],
    ]) {
      expect(await run(tree, ".venv/bin/say; . .venv/bin/activate; python -c 'import app; print(app.WORD)'")).toBe(
        `${word}\n${word}`,
      );
    }
  });

  it("has copies of ignored files, none of which leads back to the user's folder", async () => {
    const repo = scratchRepo({ ".gitignore": "node_modules/\ndist/\n*.csv\n", "app/lib/code.js": "then" });
    repo.write({ "node_modules/dep/index.js": "dep", "dist/code.js": "stale", "app/data.csv": "1,2" });
    repo.write({ "node_modules/app.pth": `${repo.dir}-2/app` });
    fs.symlinkSync("../app/lib", join(repo.dir, "node_modules/relative"));
    fs.symlinkSync(join(repo.dir, "app/lib"), join(repo.dir, "node_modules/absolute"));
    fs.symlinkSync(join(repo.dir, "app/lib"), join(repo.dir, "tracked"));
    const { start, checkout, run } = await open(repo, { cwd: "app" });
    repo.write({ "app/lib/code.js": "now" });

    const { provided, lacking } = await checkout.hold(start, signal);
    expect([provided, lacking]).toEqual([["data.csv", "../node_modules"], ["../dist"]]);
    expect(await run(start, "cd ..; cat node_modules/{relative,absolute}/code.js tracked/code.js")).toBe(
      "thenthenthen",
    );
    expect(await run(start, "cat ../node_modules/app.pth")).toBe(`${repo.dir}-2/app`);
    await run(
      start,
      "cd ..; echo spoiled | tee node_modules/{dep/index.js,absolute/code.js} tracked/code.js app/data.csv",
    );
    expect(["node_modules/dep/index.js", "app/lib/code.js", "app/data.csv"].map(repo.read)).toEqual([
      "dep",
      "now",
      "1,2",
    ]);
    await checkout.close();
    expect(fs.existsSync(dirname(checkout.cwd))).toBe(false);
  });

  it("undoes what commands left, and writes only what differs", async () => {
    const repo = scratchRepo({ ".gitignore": "*.tmp\n", same: "1", edited: "1", "gone/file": "1", flips: "file" });
    const { store, start, run } = await open(repo);
    for (const path of ["gone", "flips"]) fs.rmSync(join(repo.dir, path), { recursive: true });
    repo.write({ edited: "2", "new/file": "2", "flips/inner": "folder" });
    const now = await store.snapshot();
    const listing = "grep -r . * | sort; find * -type d -empty";

    const inode = await run(start, "ls -i same; rm edited; echo x > gone/file; touch a.tmp; mkdir -p b/c; touch b/c/d");
    expect(await run(start, listing)).toBe("edited:1\nflips:file\ngone/file:1\nsame:1");
    await run(start, `ln -s "${scratchDir()}" new`);
    expect(await run(now, listing, { "laid/over": "3", edited: "3" })).toBe(
      "edited:3\nflips/inner:folder\nlaid/over:3\nnew/file:2\nsame:1",
    );
    await run(now, "echo 9 > edited; echo 9 > new/file");
    expect(await run(now, listing)).toBe("edited:2\nflips/inner:folder\nnew/file:2\nsame:1");
    expect(await run(start, `${listing}; ls -i same`)).toBe(`edited:1\nflips:file\ngone/file:1\nsame:1\n${inode}`);
  });
});

test("a whole snapshot is written, and what cannot be is named", async () => {
  const repo = scratchRepo({ top: "a\r\n", "pkg/huge": "", "pkg/large": "", ".gitattributes": "* text=auto" });
  fs.symlinkSync("top", join(repo.dir, "link"));
  fs.chmodSync(join(repo.dir, "top"), 0o755);
  fs.truncateSync(join(repo.dir, "pkg/huge"), 2 ** 31);
  fs.truncateSync(join(repo.dir, "pkg/large"), 2 ** 25 + 1);
  const { start, checkout, run } = await open(repo, { cwd: "pkg" });
  expect((await checkout.hold(start, signal)).lacking).toEqual(["huge"]);
  expect(await run(start, "ls; wc -c < large; readlink ../link; test -x ../top && wc -c < ../top")).toBe(
    `large\n${2 ** 25 + 1}\ntop\n3`,
  );
});

test("dependencies and settings follow the user's, and `setup` runs once", async () => {
  const repo = scratchRepo({ ".gitignore": "node_modules/\n.env\ndist/\n", ".worktreeinclude": "dist/keep\n" });
  repo.write({ "node_modules/a/index.js": "a", ".env": "1", "dist/keep": "kept", "dist/stale": "" });
  const { start, run } = await open(repo, { setup: "mkdir -p made; echo once >> made/log" });
  const look = "echo $(ls node_modules dist | grep -v :) $(cat .env) $(cat made/log)";
  expect(await run(start, look)).toBe("keep a 1 once");
  repo.write({ "node_modules/b/index.js": "b", ".env": "2" });
  expect(await run(start, `${look}; echo 3 > .env`)).toBe("keep a b 2 once");
  expect(await run(start, look)).toBe("keep a b 2 once");

  const failing = await open(repo, { setup: "echo no such package; false" });
  await expect(failing.run(start, "true")).rejects.toThrow(/setup.*failed \(exit 1\):\nno such package/);
});

test.skipIf(!MOUNTS)("bubblewrap shows the folder's own path, and the loopback that is asked for", async () => {
  const repo = scratchRepo();
  const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  for (const network of [false, true]) {
    const { start, run } = await open(repo, { loopback: network ? "users" : "own" });
    const reach = `(: < /dev/tcp/127.0.0.1/${server.address().port}) 2>/dev/null && echo true || echo false`;
    expect(await run(start, `pwd; ${reach}`)).toBe(`${repo.dir}\n${network}`);
  }
});
