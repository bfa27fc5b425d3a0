import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { UserError } from "../../extensions/goal-guard/errors.ts";
import { lockWiggumDir } from "../../extensions/goal-guard/folder/home/home.ts";
import { storeDir } from "../../extensions/goal-guard/paths.ts";
import { storeGit } from "../../extensions/goal-guard/snapshots/git.ts";
import { findStore, openReader } from "../../extensions/goal-guard/snapshots/reader.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { type Files, scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

afterEach(() => vi.unstubAllEnvs());

async function begin(dir: string) {
  const store = await openStore(dir);
  const start = await store.begin();
  const changed = async () => (await store.changes(start, await store.snapshot())).map(({ path }) => path);
  const text = async (tree: string, path: string) => (await store.read(tree, path))?.bytes?.toString();
  return { store, start, changed, text };
}

function many(folder: string, count: number): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`${folder}/${i}.js`, `file ${i}`]));
}

describe("kinds of folder", () => {
  const files = { "a.txt": "a\n", "pkg/b.txt": "b\n" };
  const folders: Record<string, () => string> = {
    "a repo with no commits": () => scratchRepo(files, { commit: false }).dir,
    "a detached HEAD": () => {
      const repo = scratchRepo(files);
      repo.git("checkout", "--detach");
      return repo.dir;
    },
    "a linked worktree": () => {
      const dir = join(scratchDir(), "linked");
      scratchRepo(files).git("worktree", "add", dir);
      return dir;
    },
    "no repo": () => {
      const dir = scratchDir();
      writeFiles(dir, files);
      return dir;
    },
    "a folder that its repo ignores": () => {
      const dir = join(scratchRepo({ ".gitignore": "tmp/\n" }).dir, "tmp");
      writeFiles(dir, files);
      return dir;
    },
  };

  test.each(Object.entries(folders))("%s", async (_, make) => {
    const dir = make();
    const { store, start, changed } = await begin(dir);
    expect(await store.list(start)).toEqual(["a.txt", "pkg/b.txt"]);
    writeFiles(dir, { "a.txt": "A\n", "new.txt": "" });
    rmSync(join(dir, "pkg/b.txt"));
    expect(await changed()).toEqual(["a.txt", "new.txt", "pkg/b.txt"]);
  });

  test("a subfolder sees the whole repo, and of .wiggum only its own answer", async () => {
    const repo = scratchRepo({ ...files, ".wiggum/goal.md": "tracked" });
    const { store, start, changed, text } = await begin(join(repo.dir, "pkg"));
    expect(await store.list(start)).toEqual(["../a.txt", "b.txt"]);
    repo.write({ "a.txt": "A", "pkg/.wiggum/answer.md": "42", "pkg/.wiggum/goal.md": "", ".wiggum/answer.md": "" });
    expect(await changed()).toEqual(["../a.txt", ".wiggum/answer.md"]);
    expect(await text(start, "../a.txt")).toBe("a\n");
    expect(await text(start, "../../a.txt")).toBeUndefined();
    expect(await store.ignoredAtStart([".wiggum/answer.md"])).toEqual([]);
  });

  test("submodules and nested repos are plain files", async () => {
    const repo = scratchRepo({ ".gitignore": "*.gen\n" });
    repo.git("submodule", "add", scratchRepo({ "lib.js": "1", "kept.gen": "1" }).dir, "sub");
    repo.git("init", "empty");
    const { store, start, changed } = await begin(repo.dir);
    expect(await store.list(start)).toEqual([".gitignore", ".gitmodules", "sub/kept.gen", "sub/lib.js"]);
    repo.git("init", "new/inner");
    repo.git("init", "new");
    repo.write({ "sub/lib.js": "2", "sub/more.js": "", "new/inner/x": "", "empty/y": "" });
    expect(await changed()).toEqual(["empty/y", "new/inner/x", "sub/lib.js", "sub/more.js"]);
  });
});

describe("the user's git", () => {
  test("commits, amends and gc neither hide work nor lose the start, and nothing of ours shows", async () => {
    const repo = scratchRepo({ a: "committed", b: "b" });
    repo.write({ a: "dirty" });
    const view = () => [repo.git("log", "--all"), repo.git("stash", "list"), repo.git("status", "--porcelain")];
    const before = [view(), repo.read(".git/index"), repo.git("count-objects")];
    const { start, changed, text } = await begin(repo.dir);
    expect(repo.read(".git/index")).toBe(before[1]);
    expect([view(), repo.git("count-objects")]).toEqual([before[0], before[2]]);
    repo.write({ b: "B" });
    repo.git("commit", "--all", "--amend", "--message=Work");
    repo.git("reflog", "expire", "--expire=now", "--all");
    repo.git("gc", "--prune=now");
    expect(await changed()).toEqual(["b"]);
    expect([await text(start, "a"), await text(start, "b")]).toEqual(["dirty", "b"]);
  });

  test("index flags, attributes, config and variables bend nothing", async () => {
    const repo = scratchRepo({ a: "1\n", b: "1\n", ".gitattributes": "a -diff\nb text ident filter=up diff=up\n" });
    const config = join(scratchDir(), "config");
    writeFileSync(config, "[core]\nautocrlf=true\n[diff]\nnoprefix=true\nexternal=false\n[filter.up]\nclean=false\n");
    repo.git("update-index", "--assume-unchanged", "a");
    repo.git("update-index", "--skip-worktree", "b");
    vi.stubEnv("GIT_CONFIG_GLOBAL", config);
    vi.stubEnv("GIT_INDEX_FILE", join(repo.dir, "elsewhere"));
    vi.stubEnv("GIT_DIR", "nowhere");
    vi.stubEnv("GIT_OBJECT_DIRECTORY", "nowhere");
    vi.stubEnv("GIT_WORK_TREE", scratchDir());
    const { store, start, text } = await begin(repo.dir);
    repo.write({ a: "2\n", b: "$Id: x $\r\n" });
    const now = await store.snapshot();
    expect(await text(now, "b")).toBe("$Id: x $\r\n");
    const patches = await store.patches(start, now, ["a", "b"], 100);
    expect(patches.get("a")).toEqual({ text: "@@ -1 +1 @@\n-1\n+2\n", cut: false, added: 1, removed: 1 });
    expect(patches.get("b")?.text).toContain("+$Id: x $\r\n");
  });
});

describe("ignore rules", () => {
  test("an ignored file counts while it is tracked", async () => {
    const repo = scratchRepo({ ".gitignore": "dist/\n", "dist/old": "1", "dist/later": "1" });
    repo.git("add", "--force", "dist/old");
    const { store, changed } = await begin(repo.dir);
    rmSync(join(repo.dir, "dist/old"));
    expect(await changed()).toEqual(["dist/old"]);
    repo.write({ "dist/old": "1" });
    repo.git("add", "--force", "dist/later");
    expect(await changed()).toEqual(["dist/later"]);
    expect(await store.ignoredAtStart(["dist/old", "dist/later", ":odd"])).toEqual(["dist/later"]);
    repo.git("rm", "--cached", "dist/later", "dist/old");
    expect(await changed()).toEqual([]);
  });

  test("rules outside the tree are frozen, also for a later process", async () => {
    const repo = scratchRepo();
    const global = join(scratchDir(), "ignore");
    writeFileSync(global, "*.swp");
    repo.git("config", "core.excludesFile", global);
    repo.write({ ".git/info/exclude": "notes" });
    await begin(repo.dir);
    writeFileSync(global, "one");
    repo.write({
      ".git/info/exclude": "two",
      one: "",
      two: "",
      notes: "",
      "a.swp": "",
      [relative(repo.dir, join(storeDir(repo.dir), "index.lock"))]: "",
    });
    const later = await openStore(repo.dir);
    expect(await later.list(await later.snapshot())).toEqual(["one", "two"]);
    expect(await later.list(await later.begin())).toEqual(["a.swp", "notes"]);
  });

  test("new rules hide a few files in vain, and many only in plain view", async () => {
    const repo = scratchRepo({ ".gitignore": "*.log\n", "p[k]g/.gitignore": "/out\ntmp/\n!keep.log\n" });
    const { store, changed } = await begin(repo.dir);
    repo.write({
      ".gitignore": "*.log\ncheat.js\ndeps/\np*/*.log\n",
      "cheat.js": "",
      "a.log": "",
      ...many("deps/x", 201),
    });
    repo.write({ "own/.gitignore": "*", "own/x.js": "", "own/x.log": "", "env/.gitignore": "*", "env/bin/a": "" });
    repo.write({ ...many("env/lib", 201), "p[k]g/out": "", "p[k]g/a/tmp/x": "", "p[k]g/keep.log": "" });
    const expected = [".gitignore", "cheat.js", "env/.gitignore", "own/.gitignore", "own/x.js", "p[k]g/keep.log"];
    expect(await changed()).toEqual(expected);
    expect(await store.hidden()).toEqual(["deps", "env"]);
    expect(await (await openStore(repo.dir)).hidden()).toEqual(["deps", "env"]);
  });

  test("a file that is un-ignored shows, is known as ignored at the start, and leaves with the rule's return", async () => {
    const repo = scratchRepo({ ".gitignore": ".env\n", ".env": "secret" });
    const { store, changed } = await begin(repo.dir);
    repo.write({ ".gitignore": "" });
    expect(await store.ignoredAtStart(await changed())).toEqual([".env"]);
    repo.write({ ".gitignore": ".env\n" });
    expect(await changed()).toEqual([]);
  });
});

describe("odd files", () => {
  test("edits of the same size in the same second are seen, also when backdated", async () => {
    const repo = scratchRepo({ a: "0" });
    const { store, text } = await begin(repo.dir);
    for (const content of "123456") {
      repo.write({ a: content });
      if (content > "3") utimesSync(join(repo.dir, "a"), 1000, 1000);
      expect(await text(await store.snapshot(), "a")).toBe(content);
    }
  });

  test("odd names can be listed, read, diffed, searched and overlaid", async () => {
    const repo = scratchRepo();
    const { store, start, changed, text } = await begin(repo.dir);
    const names = ['"q"', "*", "-x", ":(top)y", "a\nb", "b\\ c", "é\udcff", "日本"];
    repo.write(Object.fromEntries(names.filter((name) => name !== "é\udcff").map((name) => [name, "hit\n"])));
    writeFileSync(Buffer.concat([Buffer.from(`${repo.dir}/é`), Buffer.of(0xff)]), "hit\n");
    expect(await changed()).toEqual(names);
    const now = await store.snapshot();
    for (const name of names) expect(await text(now, name)).toBe("hit\n");
    expect([...(await store.patches(start, now, names, 99)).keys()]).toEqual(names);
    expect((await store.search(now, "h.t", 99)).map(({ path }) => path)).toEqual(names);
    expect(await store.overlay(start, await store.changes(start, now))).toBe(now);
    expect(await store.overlay(now, await store.changes(now, start))).toBe(start);
  });

  test("symlinks are not followed, FIFOs are passed by, and modes count", async () => {
    const repo = scratchRepo({ "dir/a": "a", pipe: "file", run: "", swap: "file" });
    const { store, changed, text } = await begin(repo.dir);
    const outside = scratchDir();
    writeFiles(outside, { a: "outside" });
    for (const name of ["dir", "pipe", "swap"]) rmSync(join(repo.dir, name), { recursive: true });
    symlinkSync(outside, join(repo.dir, "dir"));
    execFileSync("mkfifo", ["pipe", "pipe2"], { cwd: repo.dir });
    chmodSync(join(repo.dir, "run"), 0o755);
    repo.write({ "swap/inner": "" });
    expect(await changed()).toEqual(["dir", "dir/a", "pipe", "run", "swap", "swap/inner"]);
    expect(await text(await store.snapshot(), "dir")).toBe(outside);
  });

  test("a huge file is described, and many files go into a pack", async () => {
    const repo = scratchRepo({ huge: "small" });
    const { store, start } = await begin(repo.dir);
    truncateSync(join(repo.dir, "huge"), 2 ** 31);
    repo.write(many("gen", 1000));
    const now = await store.snapshot();
    expect(await store.read(now, "huge")).toEqual({ size: 2 ** 31 });
    const huge = (await store.changes(start, now)).at(-1);
    expect(await store.sizes([huge?.before?.blob ?? "", huge?.after?.blob ?? ""])).toEqual([5, 2 ** 31]);
    expect(await store.snapshot()).toBe(now);
    expect(readdirSync(join(store.location.gitDir, "objects")).length).toBeLessThan(20);
  });

  test("files that come and go meanwhile do not fail a snapshot", async () => {
    const repo = scratchRepo({ a: "" });
    const { store, changed } = await begin(repo.dir);
    let turn = 0;
    const churn = setInterval(() => {
      if (turn++ % 2) rmSync(join(repo.dir, "tmp"), { recursive: true });
      else repo.write(many("tmp", 20));
    }, 2);
    await Promise.all(Array.from({ length: 15 }, () => store.snapshot())).finally(() => clearInterval(churn));
    rmSync(join(repo.dir, "tmp"), { recursive: true, force: true });
    expect(await changed()).toEqual([]);
  });
});

describe("reading", () => {
  test("patches are cut but fully counted, and searches are capped", async () => {
    const repo = scratchRepo({ bin: Buffer.of(0, 1) });
    const { store, start } = await begin(repo.dir);
    repo.write({ bin: Buffer.of(0, 2), long: "diff --git a/x b/x\n".repeat(9000) });
    const now = await store.snapshot();
    const reader = openReader((await findStore(repo.dir)) ?? expect.unreachable());
    const patches = await reader.patches(start, now, ["bin", "long"], 10);
    expect([...patches]).toEqual([["long", { text: "@@ -0,0 +1", cut: true, added: 9000, removed: 0 }]]);
    expect((await reader.search(now, "git|none", 2)).map(({ line }) => line)).toEqual([1, 2]);
    expect(await reader.search(now, "none", 2)).toEqual([]);
    await expect(reader.search(now, "(", 2)).rejects.toThrow(UserError);
  });

  test("only a file is read, under its whole name, also where git would take that for a revision", async () => {
    const repo = scratchRepo({ a: "a", "ab/c": "c" });
    const { store, start, text } = await begin(repo.dir);
    const described = `v1-g${start.slice(0, 8)}`;
    repo.write({ [described]: "mine" });
    const now = await store.snapshot();
    const read = await Promise.all([described, "ab/c", "ab", "ab/", "a/c", "c", "."].map((path) => text(now, path)));
    expect(read).toEqual(["mine", "c", undefined, undefined, undefined, undefined, undefined]);
  });

  test("a tree that the store lacks is a fault, and later reads go on", async () => {
    const { store, start, text } = await begin(scratchRepo({ a: "a" }).dir);
    const lacking = "1".repeat(40);
    await expect(store.changes(start, lacking)).rejects.toThrow(/no longer holds/);
    await expect(store.read(lacking, "a")).rejects.toThrow(/no longer holds/);
    expect(await text(start, "a")).toBe("a");
  });

  test("reads share one git, which is replaced if it is killed", async () => {
    const { store, start, text } = await begin(scratchRepo({ a: "a" }).dir);
    const query = ["-P", String(process.pid), "-f", store.location.gitDir];
    const readers = () => spawnSync("pgrep", query, { encoding: "utf8" }).stdout.match(/\d+/g) ?? [];
    await Promise.all([text(start, "a"), store.has(start), text(start, "a")]);
    expect(readers()).toHaveLength(1);
    process.kill(Number(readers()[0]), "SIGKILL");
    expect(await text(start, "a")).toBe("a");
    await vi.waitFor(() => expect(readers()).toEqual([]), { timeout: 60_000 });
  });

  test("keepOnly drops the rest", async () => {
    const repo = scratchRepo({ a: "start" });
    const { store, start, text } = await begin(repo.dir);
    repo.write({ a: "dropped" });
    const dropped = await store.snapshot();
    repo.write({ a: "latest" });
    const latest = await store.snapshot();
    await store.keepOnly([start]);
    await store.keepOnly([start, dropped]);
    expect([await text(start, "a"), await store.has(dropped), await text(latest, "a")]).toEqual([
      "start",
      false,
      "latest",
    ]);
  });
});

describe("snapshotOfRef", () => {
  test("shows real differences only, under line-ending conversion and with a submodule", async () => {
    const repo = scratchRepo({ ".gitattributes": "*.txt eol=crlf\n", "crlf.txt": "a\r\n", "lf.txt": "a\n" });
    repo.write({ "edit.txt": "a\r\n", gone: "gone" });
    repo.git("submodule", "add", scratchRepo({ same: "1", moved: "1" }).dir, "sub");
    repo.git("add", "--all");
    repo.git("commit", "--message=Base");
    repo.write({ "edit.txt": "b\r\n", "sub/moved": "2", fresh: "" });
    repo.git("-C", "sub", "commit", "--all", "--message=Move");
    rmSync(join(repo.dir, "gone"));
    const index = repo.read(".git/index");
    const { store, start, text } = await begin(repo.dir);
    const base = await store.snapshotOfRef("main");
    expect((await store.changes(base, start)).map(({ path }) => path)).toEqual([
      "edit.txt",
      "fresh",
      "gone",
      "sub/moved",
    ]);
    expect([await text(base, "edit.txt"), await text(base, "sub/moved")]).toEqual(["a\r\n", "1"]);
    expect(repo.read(".git/index")).toBe(index);
  });

  test("refuses a bad ref, and a folder with no repo", async () => {
    await expect((await openStore(scratchRepo().dir)).snapshotOfRef("nope")).rejects.toThrow(/not a commit/);
    await expect((await openStore(scratchDir())).snapshotOfRef("main")).rejects.toThrow(/needs a git repo/);
  });
});

describe("opening", () => {
  test("findStore creates nothing", async () => {
    const dir = scratchDir();
    expect([await findStore(dir), readdirSync(dir)]).toEqual([undefined, []]);
  });

  test("says what is wrong when .wiggum cannot be written, or git is missing", async () => {
    const dir = scratchDir();
    writeFiles(dir, { ".wiggum": "a file" });
    await expect(lockWiggumDir(dir)).rejects.toThrow(/Cannot write to .*\.wiggum/);
    mkdirSync(join(dir, "other"));
    vi.stubEnv("PATH", dir);
    await expect(openStore(join(dir, "other"))).rejects.toThrow(/git was not found/);
  });
});

test("what a failed git left in the store is cleared when it next opens, and every snapshot stays", async () => {
  const repo = scratchRepo({ a: "kept" });
  const store = await openStore(repo.dir);
  const tree = await store.begin();
  await store.keepOnly([tree]);
  const gitDir = storeDir(repo.dir);
  const names = () => readdirSync(gitDir, { recursive: true }).sort();
  const clean = names();

  await expect(storeGit(gitDir).bytes(["fast-import"], { input: "nonsense\n" })).rejects.toThrow(/nonsense$/);
  writeFiles(gitDir, { "objects/pack/tmp_pack_half": "", "refs/kept.lock": "" });
  expect(names().join()).toContain("fast_import_crash_");

  const later = await openStore(repo.dir);
  expect(names()).toEqual(clean);
  expect(await later.list(tree)).toEqual(["a"]);
});
