import { chmodSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { readTraits } from "../../extensions/goal-guard/snapshots/disk.ts";
import { storeGit } from "../../extensions/goal-guard/snapshots/git.ts";
import { resetIndex } from "../../extensions/goal-guard/snapshots/seed.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { BALLAST, scratchRepo } from "../support/repo.ts";

/** Git trusts an entry only once its index is from a later second than the file. */
async function age(repo) {
  await sleep(1020 - (Date.now() % 1000));
  repo.git("update-index", "-q", "--unmerged", "--refresh", "--force-write-index");
}

async function seededIn({ location }) {
  await resetIndex(location);
  const names = await storeGit(location.gitDir, location.root).fields(["ls-files", "-z"]);
  return names.filter((name) => !(name in BALLAST));
}

test("a large repo's first snapshot takes from git only what is on disk byte for byte, and outlives git's copy", async () => {
  const attributes = "*.bat text eol=crlf\n*.rot filter=rot\n*.id ident\n";
  const names = ["plain", "private", "edited", "gone", "assumed", "skipped", "late", "torn", "a.rot", ".wiggum/notes"];
  const repo = scratchRepo({ ...BALLAST, ...Object.fromEntries(names.map((name) => [name, "one\n"])) });
  repo.git("config", "filter.rot.clean", "tr a-z n-za-m");
  repo.write({ ".gitattributes": attributes, "run.bat": "a\r\nb\r\n", "a.rot": "two\n", "a.id": "$Id: 1 $\n" });
  symlinkSync("plain", join(repo.dir, "link"));
  chmodSync(join(repo.dir, "private"), 0o600);
  repo.git("add", "--all");
  // As on Windows, where no file is executable on disk.
  repo.write({ script: "one\n" });
  repo.git("config", "core.fileMode", "false");
  repo.git("add", "--chmod=+x", "script");
  repo.git("commit", "--quiet", "--message=More");
  for (const branch of ["side", "main"]) {
    repo.git("checkout", "--quiet", "-B", branch, "main");
    repo.write({ torn: branch });
    repo.git("commit", "--quiet", "--message=Tear", "torn");
  }
  expect(() => repo.git("merge", "side")).toThrow();
  repo.git("update-index", "--assume-unchanged", "assumed");
  repo.git("update-index", "--skip-worktree", "skipped");
  repo.write({ assumed: "two\n", skipped: "two\n", edited: "two and more\n", new: "", ".env": "KEY=1\n" });
  repo.git("add", "--intent-to-add", "new");
  rmSync(join(repo.dir, "gone"));
  await age(repo);
  repo.write({ late: "two\n" });

  const store = await openStore(repo.dir);
  expect(await seededIn(store)).toEqual([".gitattributes", "link", "new", "plain", "private"]);
  const start = await store.begin();
  expect(readTraits(store.location.gitDir).permissions).toEqual(new Map([["private", 0o600]]));

  rmSync(join(repo.dir, ".git", "objects"), { recursive: true });
  await store.keepOnly([start]);
  const stored = (await store.list(start)).filter((path) => !["link", ".env"].includes(path));
  const contents = await store.blobs(stored.map((path) => `${start}:${path}`));
  expect(contents.map(({ bytes }) => `${bytes}`)).toEqual(stored.map(repo.read));
  expect(stored.filter((name) => !(name in BALLAST))).toEqual(
    ".gitattributes a.id a.rot assumed edited late new plain private run.bat script skipped torn".split(" "),
  );
  expect((await store.read(start, ".env")).bytes).toBeUndefined();
});

test("a later run copies only what is new, in a folder of any name, and an index that we cannot use costs only time", async () => {
  const repo = scratchRepo({ ...BALLAST, plain: "one\n" });
  await age(repo);
  const dir = `${repo.dir}/a: "b"`;
  repo.git("init", "--quiet", dir);
  rmSync(join(dir, ".git"), { recursive: true });
  for (const name of [".git", "plain", "ballast".repeat(35)]) renameSync(join(repo.dir, name), join(dir, name));
  const moved = { git: (...args) => repo.git("-C", dir, ...args) };
  await age(moved);

  const store = await openStore(dir);
  const counts = () => storeGit(store.location.gitDir).text(["count-objects", "-v"]);
  const start = await store.begin();
  const first = await counts();
  expect(first).toMatch(/^in-pack: 203$/m);
  expect(await seededIn(store)).toEqual(["plain"]);
  expect([await store.begin(), await counts()]).toEqual([start, first]);

  moved.git("update-index", "--split-index");
  expect(await store.begin()).toBe(start);
});
