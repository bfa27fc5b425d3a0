import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockWiggumDir } from "../../extensions/goal-guard/folder/home/home.ts";
import { scratchRepo, writeFiles } from "../support/repo.ts";

const FILES = { "goal.md": "A goal.\n", "answer.md": "An answer.\n", "completed/goal-1.md": "A proof.\n" };

async function shelved() {
  const { dir } = scratchRepo();
  const folder = join(dir, ".wiggum");
  writeFiles(folder, FILES);
  const home = await lockWiggumDir(dir);
  onTestFinished(home.unlock);
  home.hide();
  home.show();
  const remove = (name = "") => rmSync(join(folder, name), { recursive: true, force: true });
  const left = () =>
    Object.fromEntries(
      Object.keys(FILES)
        .filter((name) => existsSync(join(folder, name)))
        .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
    );
  return { home, remove, left };
}

/** A clean that is under way at `step`. It ends while that waits, or else just after it. */
function amidClean(step, finish) {
  const wait = vi.spyOn(Atomics, "wait").mockImplementationOnce(finish);
  try {
    step();
    if (wait.mock.calls.length === 0) finish();
  } finally {
    wait.mockRestore();
  }
}

test.for(
  Object.keys(FILES).flatMap((name) => [
    [name, "show"],
    [name, "hide"],
  ]),
)("a clean that has taken only %s when the shelf comes to %s loses nothing", async ([name, step]) => {
  const { home, remove, left } = await shelved();
  remove(name);
  amidClean(
    () => (step === "show" ? home.show() : home.hide()),
    () => remove(),
  );
  home.mend();
  expect(left()).toEqual(FILES);
});

test("a clean that is still going when the folder is mended loses nothing", async () => {
  const { home, remove, left } = await shelved();
  remove(".gitignore");
  amidClean(home.mend, () => Object.keys(FILES).map(remove));
  home.mend();
  expect(left()).toEqual(FILES);
});

test.for(Object.keys(FILES))("%s, deleted by itself, does not come back after a later clean", async (name) => {
  const { home, remove, left } = await shelved();
  remove(name);
  home.show();
  remove();
  home.mend();
  expect(left()).toEqual({ ...FILES, [name]: undefined });
});

test("the goal of a run that is over does not come back, however soon the clean comes", async () => {
  const { home, remove, left } = await shelved();
  remove("goal.md");
  amidClean(
    () => home.show(true),
    () => remove(),
  );
  home.mend();
  expect(left()).toEqual({ ...FILES, "goal.md": undefined });
});
