import { execSync } from "node:child_process";
import { linkSync, readdirSync, watch as watchFolder, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { createTreeWatch } from "../../extensions/goal-guard/snapshots/watch-tree.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

async function watched() {
  const repo = scratchRepo({ ".gitignore": "*.log\nout/\n", "src/deep/a.js": "a\n", "b.js": "b\n" });
  const shell = (command) => execSync(command, { cwd: repo.dir });
  shell("mkdir -p empty/inner out/kept .wiggum; echo 1 > out/kept/c.js; echo 1 > out/d.js; git add -f out/kept");
  const store = await openStore(repo.dir);
  await store.begin();
  onTestFinished(store.unwatch);
  store.watch();
  return { repo, store, shell, start: await store.snapshot() };
}

test("a glance finds each change that a snapshot would, at once", async () => {
  const { store, shell, start } = await watched();
  let last = start;
  for (const command of [
    "echo 2 >> src/deep/a.js",
    "chmod +x b.js",
    "echo 1 > empty/inner/new.js",
    "echo 2 >> out/kept/c.js",
    "mkdir -p fresh/er && echo 1 > fresh/er/e.js",
    "echo 2 >> fresh/er/e.js",
    "mv src lib",
    "echo 1 > lib/deep/f.js",
    "rm -r lib && mkdir -p lib/deep && echo 1 > lib/deep/g.js",
    "echo 1 > lib/deep/h.js",
    "echo 1 > .wiggum/answer.md",
    "git add -f out/d.js",
    "echo 2 >> out/d.js",
    "mkdir -p out/later && echo '*.log' > .gitignore",
    "echo 1 > out/later/i.js",
    "echo 'j.js' >> .gitignore",
    "echo 1 > j.js",
    "for n in $(seq 9000); do echo > a.log; echo > b.log; done; mkdir lost; echo 1 > lost/k.js",
    "echo 2 >> lost/k.js",
  ]) {
    shell(command);
    const seen = await store.snapshotIfChanged();
    expect(seen, command).not.toBe(last);
    last = await store.snapshot();
    expect(seen, command).toBe(last);
  }
});

test.runIf(process.platform === "linux")(
  "a glance does not look where nothing was heard, and a snapshot does",
  async () => {
    const { repo, store, shell } = await watched();
    const alias = join(scratchDir(), "alias");
    linkSync(join(repo.dir, "b.js"), alias);
    const before = await store.snapshot();
    writeFileSync(alias, "No event tells of this.\n");
    shell("echo 1 > server.log; echo 1 > out/e.js");
    expect(await store.snapshotIfChanged()).toBe(before);
    expect(await store.changes(before, await store.snapshot())).toMatchObject([{ path: "b.js" }]);
  },
);

/** Real events, 20 ms late. Node's own recursive watcher on Linux does not keep their order. */
function listenLate(root, onTouch) {
  const watchers = ["", ".wiggum", "src/deep", "out", "out/kept", "empty/inner"].map((folder) =>
    watchFolder(join(root, folder), (_, name) => setTimeout(onTouch, 20, join(folder, name))),
  );
  return { close: () => watchers.map((watcher) => watcher.close()) };
}

test("macOS's watch waits for late events, and is not quiet once it cannot tell", async () => {
  const { repo, store, shell } = await watched();
  const watch = createTreeWatch(store.location, listenLate);
  onTestFinished(watch.close);
  const isQuiet = () => watch.isQuiet((name) => name === "out/kept/c.js");
  watch.start();
  expect(await isQuiet(), "before any scan").toBe(false);
  for (const [command, quiet] of [
    ["true", true],
    ["echo 2 >> src/deep/a.js", false],
    ["echo 1 > server.log; echo 2 >> out/d.js", true],
    ["echo 2 >> out/kept/c.js", false],
    ["echo 1 > empty/inner/new.js", false],
    ["echo j.js >> .gitignore", false],
  ]) {
    await watch.rearm(new Set());
    expect(await isQuiet(), `before ${command}`).toBe(true);
    shell(command);
    expect(await isQuiet(), command).toBe(quiet);
  }
  expect(readdirSync(join(repo.dir, ".wiggum"))).toEqual([]);
  shell("rm -r .wiggum");
  await watch.rearm(new Set());
  expect(await isQuiet(), "with no place for a marker").toBe(false);
});
