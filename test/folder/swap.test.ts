import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { SwapConflict } from "../../extensions/goal-guard/folder/folder.ts";
import { moveFiles, recoverSwap } from "../../extensions/goal-guard/folder/swap/swap.ts";
import { settleTimes } from "../../extensions/goal-guard/folder/swap/times.ts";
import { listUnmerged } from "../../extensions/goal-guard/folder/swap/unmerged.ts";
import { journalFile } from "../../extensions/goal-guard/paths.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { type Files, type ScratchRepo, scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

const isJournalled = (cwd) => fs.existsSync(journalFile(cwd));

// The real file system, with a hook before each change to it. A hook that throws from some step on is a crash: no
// later change, clean-up included, reaches the disk.
const disk = vi.hoisted(() => ({ beforeChange: (_call: string, _args: unknown[]): void => {} }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original<Record<string, (...args: unknown[]) => unknown>>();
  const calls = ["chmod", "lutimes", "mkdir", "rm", "rmdir", "symlink", "unlink", "writeFile"];
  const hooked =
    (call: string) =>
    async (...args: unknown[]) => {
      disk.beforeChange(call, args);
      return real[call]?.(...args);
    };
  return { ...real, ...Object.fromEntries(calls.map((call) => [call, hooked(call)])) };
});
vi.mock("node:fs", async (original) => {
  const real = await original<Record<string, (...args: unknown[]) => unknown>>();
  const hooked =
    (call: string) =>
    (...args: unknown[]) => {
      disk.beforeChange(call, args);
      return real[`${call}Sync`]?.(...args);
    };
  return { ...real, renameSync: hooked("rename"), unlinkSync: hooked("unlink") };
});
afterEach(() => {
  disk.beforeChange = () => {};
});

class Crash extends Error {}

async function crashing(afterSteps: number, task: () => Promise<unknown>): Promise<void> {
  let steps = 0;
  disk.beforeChange = () => {
    if (steps++ >= afterSteps) throw new Crash();
  };
  await task().catch((error) => expect(error).toBeInstanceOf(Crash));
  disk.beforeChange = () => {};
}

/** Every file, link and empty folder, with its permissions and bytes. */
function contentsOf(dir: string, prefix = ""): Record<string, string> {
  const names = fs.readdirSync(dir).filter((name) => name !== ".git" && name !== ".wiggum");
  if (names.length === 0) return { [prefix]: "empty folder" };
  const parts = names.map((name) => {
    const file = join(dir, name);
    const stats = fs.lstatSync(file);
    if (stats.isDirectory()) return contentsOf(file, `${prefix}${name}/`);
    const held = stats.isFile() ? `${stats.mode.toString(8)} ${fs.readFileSync(file, "hex")}` : fs.readlinkSync(file);
    return { [prefix + name]: held };
  });
  return Object.assign({}, ...parts);
}

async function attempt(start: Files, edit: (repo: ScratchRepo) => void, folder = "") {
  const repo = scratchRepo(start);
  const store = await openStore(join(repo.dir, folder));
  const incumbent = await store.begin();
  edit(repo);
  const candidate = await store.snapshot();
  return {
    ...repo,
    store,
    incumbent,
    candidate,
    out: () => moveFiles(store, candidate, incumbent, { home: candidate }),
    back: () => moveFiles(store, incumbent, candidate, { home: candidate }),
    rollBack: () => moveFiles(store, candidate, incumbent, { home: incumbent }),
  };
}

describe("moveFiles", () => {
  test.each([
    ["replaces", { a: "old\n" }, "rename"],
    ["removes", { b: "" }, "unlink"],
  ])("%s a file straight after its last look, so the next edit survives", async (_, start, lastCall) => {
    const { dir, rollBack } = await attempt(start, (repo) => repo.write({ a: "new\n" }));
    disk.beforeChange = (call, args) => {
      if (call === lastCall && String(args.at(-1)).endsWith("/a"))
        queueMicrotask(() => fs.appendFileSync(join(dir, "a"), "mine\n"));
    };
    await rollBack();
    expect(fs.readFileSync(join(dir, "a"), "utf8")).toMatch(/^(old\n)?mine\n$/);
  });

  test("swaps from a subfolder, keeps permissions, and holds the journal until home", async () => {
    const edit = (repo: ScratchRepo) => {
      repo.write({ top: "2", "pkg/new/key": "k" });
      for (const path of ["top", "pkg/new/key"]) fs.chmodSync(join(repo.dir, path), 0o600);
      fs.mkdirSync(join(repo.dir, "empty"));
    };
    const it = await attempt({ top: "1", "pkg/same": "" }, edit, "pkg");
    const before = contentsOf(it.dir);
    expect(await it.out()).toEqual(["new/key", "../top"]);
    expect([it.read("top"), it.exists("pkg/new"), isJournalled(join(it.dir, "pkg"))]).toEqual(["1", false, true]);
    await expect(it.store.keepOnly([])).rejects.toThrow(/swapped out/);
    await it.back();
    expect(contentsOf(it.dir)).toEqual(before);
    expect(await recoverSwap(it.store)).toBeUndefined();
  });

  test("touches nothing when a file was edited or something is in the way", async () => {
    const it = await attempt({ a: "1", b: "1", gone: "1", "dir/x": "1", folder: "1" }, (repo) => {
      for (const path of ["gone", "dir", "folder"]) fs.rmSync(join(repo.dir, path), { recursive: true });
      repo.write({ a: "2", b: "2" });
    });
    const outside = scratchDir();
    it.write({ b: "user", gone: "user", "folder/user": "user" });
    fs.symlinkSync(outside, join(it.dir, "dir"));
    const before = contentsOf(it.dir);
    await expect(it.rollBack()).rejects.toMatchObject({ paths: ["b", "dir/x", "folder", "gone"] });
    expect([contentsOf(it.dir), fs.readdirSync(outside), isJournalled(it.dir)]).toEqual([before, [], false]);
  });

  test("an edit in the middle of a swap survives it, and the recovery", async () => {
    const it = await attempt({ a: "1", b: "1" }, (repo) => repo.write({ a: "2", b: "2" }));
    disk.beforeChange = (call) => {
      if (call === "lutimes" && it.read("a") === "1") it.write({ b: "user" });
    };
    await expect(it.out()).rejects.toBeInstanceOf(SwapConflict);
    expect(await recoverSwap(it.store)).toEqual({ restored: ["a"], kept: ["b"] });
    expect([it.read("a"), it.read("b"), Object.keys(contentsOf(it.dir))]).toEqual(["2", "user", ["a", "b"]]);
  });

  test("a move to home finishes what a failed move left astray", async () => {
    const it = await attempt({ a: "1", b: "1" }, (repo) => repo.write({ a: "2", b: "2" }));
    disk.beforeChange = () => {
      if (it.read("a") === "1") throw new Crash();
    };
    await expect(it.out()).rejects.toBeInstanceOf(Crash);
    disk.beforeChange = () => {};
    await moveFiles(it.store, it.candidate, it.candidate, { home: it.candidate });
    expect([await it.store.snapshot(), isJournalled(it.dir)]).toEqual([it.candidate, false]);
  });

  test("what an edit displaces in a swap is left unmerged, however big, and a rollback displaces nothing", async () => {
    const edit = (repo: ScratchRepo) => {
      repo.write({ top: "2\r\n", "pkg/new": "2" });
      fs.rmSync(join(repo.dir, "pkg/gone"));
      fs.truncateSync(join(repo.dir, "pkg/huge"), 2 ** 31);
    };
    const it = await attempt({ top: "1", "pkg/gone": "1", "pkg/huge": "1" }, edit, "pkg");
    await it.out();
    it.write({ top: "user", "pkg/new/file": "user", "pkg/gone": "user", "pkg/huge": "user" });
    expect((await recoverSwap(it.store))?.kept).toEqual(["gone", "huge", "new", "../top"]);
    const cwd = join(it.dir, "pkg");
    const sizes = listUnmerged(cwd).map((copy) => [
      copy.replace(/.*unmerged\/\w+\//, ""),
      fs.statSync(join(cwd, copy)).size,
    ]);
    expect(Object.fromEntries(sizes)).toEqual({ "top.saved": 3, "pkg/new.saved": 1, "pkg/huge.saved": 2 ** 31 });

    const other = await attempt({ a: "1", b: "1" }, (repo) => repo.write({ a: "2", b: "2" }));
    disk.beforeChange = () => {
      if (other.read("a") === "1") other.write({ b: "user" });
    };
    await expect(other.rollBack()).rejects.toBeInstanceOf(SwapConflict);
    expect([(await recoverSwap(other.store))?.kept, listUnmerged(other.dir)]).toEqual([["b"], []]);
  });

  test("leaves a file that was ignored at the start", async () => {
    const it = await attempt({ ".gitignore": ".env", ".env": "secret" }, (repo) => repo.write({ ".gitignore": "" }));
    expect(await it.rollBack()).toEqual([".gitignore"]);
    expect([it.read(".env"), await it.store.snapshot()]).toEqual(["secret", it.incumbent]);
  });

  test("moves a huge file aside and back, and refuses to make one up", async () => {
    const it = await attempt({ data: "small" }, (repo) => fs.truncateSync(join(repo.dir, "data"), 2 ** 31));
    await it.rollBack();
    expect(it.read("data")).toBe("small");
    await it.back();
    expect(await it.store.snapshot()).toBe(it.candidate);
    it.write({ data: "small" });
    await expect(it.back()).rejects.toThrow(/bytes are not stored: data/);
  });

  test("retries a rename that finds the file busy", async () => {
    const it = await attempt({ a: "1" }, (repo) => repo.write({ a: "2" }));
    const faults = ["EPERM", "EBUSY"];
    disk.beforeChange = (call, [, to]) => {
      const code = call === "rename" && String(to).endsWith("/a") && faults.pop();
      if (code) throw Object.assign(new Error(code), { code });
    };
    await it.rollBack();
    expect([it.read("a"), faults]).toEqual(["1", []]);
  });

  test("every version gets a second of its own, the next real edit too", async () => {
    const it = await attempt({ a: "1" }, (repo) => repo.write({ a: "2" }));
    const mtime = () => fs.statSync(join(it.dir, "a")).mtimeMs;
    const seconds = [Math.floor(mtime() / 1000)];
    for (const move of [it.out, it.back, it.out, it.back, it.rollBack]) {
      await move();
      expect(Math.floor(mtime() / 1000)).toBeGreaterThan(Math.max(...seconds));
      seconds.push(Math.floor(mtime() / 1000));
    }
    await settleTimes(it.store);
    expect(mtime()).toBeLessThanOrEqual(Date.now());
    it.write({ a: "3" });
    expect(seconds).not.toContain(Math.floor(mtime() / 1000));
  });
});

test("a crash at any step of a swap, a rollback or a recovery loses nothing", async () => {
  const file = fc.record({
    bytes: fc.constantFrom("", "one\n", "two\r\n", "\0\xff"),
    kind: fc.constantFrom("plain", "plain", "executable", "link"),
  });
  const path = fc.constantFrom("a", "a/b", "a/b/c", "a/d", "e f", "e f/g", "h");
  const tree = fc.dictionary(path, file, { minKeys: 2, noNullPrototype: true });
  const repo = scratchRepo({ staged: "1", dirty: "1", ".gitignore": "ignored", ".gitattributes": "* text=auto" });
  repo.write({ staged: "2" });
  repo.git("add", "staged");
  repo.write({ dirty: "2", untracked: "1", ignored: "1" });
  const index = fs.readFileSync(join(repo.dir, ".git/index"));
  const store = await openStore(repo.dir);
  await store.begin();

  async function lay(files: Record<string, { bytes: string; kind: string }>) {
    for (const top of ["a", "e f", "h"]) fs.rmSync(join(repo.dir, top), { recursive: true, force: true });
    for (const [name, { bytes, kind }] of Object.entries(files)) {
      if (Object.keys(files).some((other) => name.startsWith(`${other}/`))) continue;
      writeFiles(repo.dir, { [name]: Buffer.from(bytes, "latin1") });
      if (kind === "executable") fs.chmodSync(join(repo.dir, name), 0o755);
      if (kind !== "link") continue;
      fs.rmSync(join(repo.dir, name));
      fs.symlinkSync(bytes ? "." : "dirty", join(repo.dir, name));
    }
    return { tree: await store.snapshot(), contents: contentsOf(repo.dir) };
  }

  const property = fc.asyncProperty(
    tree,
    tree,
    fc.boolean(),
    fc.nat(40),
    fc.nat(12),
    async (a, b, rollBack, step, again) => {
      const incumbent = await lay(a);
      const candidate = await lay(b);
      const home = rollBack ? incumbent : candidate;
      let journalled = false;
      await crashing(step, async () => {
        await moveFiles(store, candidate.tree, incumbent.tree, { home: home.tree });
        journalled = true;
        expect(contentsOf(repo.dir)).toEqual(incumbent.contents);
        if (!rollBack) await moveFiles(store, incumbent.tree, candidate.tree, { home: home.tree });
      });
      journalled ||= isJournalled(repo.dir);
      const next = await openStore(repo.dir);
      await crashing(again, () => recoverSwap(next));
      expect((await recoverSwap(next))?.kept ?? []).toEqual([]);
      expect(contentsOf(repo.dir)).toEqual((journalled ? home : candidate).contents);
      expect(isJournalled(repo.dir)).toBe(false);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 20 });
  expect(fs.readFileSync(join(repo.dir, ".git/index"))).toEqual(index);
});
