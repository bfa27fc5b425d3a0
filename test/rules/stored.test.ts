// Runs and tickets that earlier commits wrote open, resume and land. test/fixtures/stored/README.md says how each was made.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { hasBegun, listTickets, saveTicket, ticketLedger } from "../../extensions/goal-guard/queue/ticket.ts";
import { done, say, write } from "../support/engine.ts";
import { code } from "../support/goals/size.ts";
import { greets, night } from "../support/night.ts";
import { scratchDir, scratchRepo } from "../support/repo.ts";

const read = (commit) =>
  JSON.parse(gunzipSync(readFileSync(new URL(`../fixtures/stored/${commit}.json.gz`, import.meta.url))));
const STORED = { "19b88d2": read("19b88d2"), "3ed6560": read("3ed6560") };

/** The name that 3ed6560 gave to a folder's records. */
const folderKey = (path) => `folder-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`;

async function stored(commit, name, options = {}) {
  const repo = scratchRepo({}, { commit: false });
  rmSync(join(repo.dir, ".git"), { recursive: true });
  const agent = scratchDir();
  const worktree = (ticket) => join(agent, "goal-worktrees", folderKey(repo.dir), ticket, "project");
  const values = {
    PROJECT: repo.dir,
    AGENT: agent,
    PATH: process.env.PATH,
    PROJECT_KEY: folderKey(repo.dir),
    GREET_KEY: folderKey(worktree("greet")),
    PART_KEY: folderKey(worktree("part")),
  };
  const filled = JSON.stringify(STORED[commit][name]).replace(/@([A-Z_]+)@/g, (_, key) => values[key]);
  const { files, said } = JSON.parse(filled);
  for (const [path, { text, base64, link, folder }] of Object.entries(files)) {
    mkdirSync(folder ? path : dirname(path), { recursive: true });
    if (link) symlinkSync(link, path);
    else if (!folder) writeFileSync(path, text ?? Buffer.from(base64, "base64"));
  }
  const w = await night({ repo, goal: undefined, env: { PI_CODING_AGENT_DIR: agent }, ...options });
  return {
    ...w,
    said,
    /** Types a command that must end with this code, and resolves to all that it said. */
    async ends(input, exitCode = 0) {
      const result = await w.goal(input);
      expect(result.exitCode, result.all).toBe(exitCode);
      return result.all;
    },
  };
}

const changedLines = (diff) => diff.match(/^ *[-+].*/gm)?.map((line) => line.trim()) ?? [];
/** Sentences that are made anew at each reading may be reworded. */
const withoutWording = (output) =>
  JSON.parse(JSON.stringify(output), (key, value) => (["evidence", "error", "next"].includes(key) ? undefined : value));

describe.each(Object.keys(STORED))("written by %s", (commit) => {
  test.each(Object.keys(STORED[commit]))("the folder %s reads as it did", async (name) => {
    const w = await stored(commit, name);
    for (const [input, { exitCode, output }] of Object.entries(w.said)) {
      const result = await w.goal(input);
      expect(result.exitCode, `${input}: ${result.all}`).toBe(exitCode);
      if (input.startsWith("diff")) expect(changedLines(result.stdout), input).toEqual(changedLines(output));
      else if (input.startsWith("history --runs")) {
        // Isolated runs are listed too.
        const isolated = listTickets(w.cwd).filter((ticket) => ticket.worktree && hasBegun(ticket));
        const runs = [...withoutWording(output).runs, ...isolated.map(({ id, name }) => ({ run: id, name }))];
        expect(JSON.parse(result.stdout), input).toMatchObject({ ...output, runs, run: runs.at(-1)?.run ?? null });
      } else expect(JSON.parse(result.stdout), input).toMatchObject(withoutWording(output));
    }
  });

  test("a paused run resumes, and the user's edit is still theirs", async () => {
    const w = await stored(commit, "paused");
    const ledger = readFileSync(w.ledgerFile(), "utf8");
    expect(changedLines(await w.ends("diff"))).toEqual(["+hel"]);
    await w.ends("resume");
    expect(readFileSync(w.ledgerFile(), "utf8").startsWith(ledger)).toBe(true);
    expect(changedLines(await w.ends("diff"))).toEqual(["+hello"]);
    await w.ends("undo");
    expect([w.exists("greeting.txt"), w.read("notes.txt")]).toEqual([false, "one\nmine\n"]);
  });

  test("a metric run goes on from what it had kept, and still holds what it had rolled back", async () => {
    const attempt = (size) => [write({ "src/app.txt": code(size) }), say(`Hypothesis: try ${size}`)];
    const w = await stored(commit, "metric", { worker: [...attempt(85), ...attempt(40)], judge: done("size") });
    expect(await w.ends("resume")).toContain("baseline 100 → 40");
    const { attempts } = JSON.parse((await w.goal("history --json")).stdout);
    expect(attempts.map(({ decision }) => decision)).toEqual(["keep", "discard", "discard", "keep"]);
    await w.ends("restore 2");
    expect(w.read("src/app.txt")).toBe(code(90));
  });
});

describe("endings that 3ed6560 knew by their words", () => {
  test("a run that a later goal superseded can be returned to", async () => {
    const w = await stored("3ed6560", "superseded");
    await w.ends(`resume --run ${w.runs()[0]}`);
    expect([w.read("greeting.txt"), w.read("parting.txt")]).toEqual(["hello\n", "bye\n"]);
    expect(changedLines(await w.ends("diff"))).toEqual(["+hello"]);
  });

  test("a run that the user stopped cannot", async () => {
    const w = await stored("3ed6560", "stopped");
    await w.ends(`resume --run ${w.runs()[0]}`, 1);
    expect(w.requests("worker")).toEqual([]);
  });

  test("a run that was already met says so", async () => {
    const w = await stored("3ed6560", "met");
    expect(await w.ends("status")).toContain("already met");
  });

  test.each(["refused", "half-merged"])(
    "a run whose landing was %s is merged, proved afresh and lands",
    async (name) => {
      const w = await stored("3ed6560", name, { worker: [write({ "greeting.txt": "hi\nhello\n" }), say("Merged.")] });
      await w.ends("resume --run greet");
      expect(w.requests("worker")[0].text).toContain("these files conflict: greeting.txt");
      // The merged file holds a line that the user has not committed, so the branch cannot have it.
      expect(w.git("diff", "--name-only", "main...goal/greet")).toBe("");
      expect(await w.queue()).toMatchObject([{ paths: ["greeting.txt"], restsOn: ["greeting.txt"] }]);
      expect(changedLines(await w.ends("diff --run greet"))).toEqual(["+hello"]);
      await w.ends("land");
      expect([w.read("greeting.txt"), w.read("notes.txt"), w.worktrees()]).toEqual(["hi\nhello\n", "one\nmine\n", 0]);
    },
  );
});

describe("tickets of 3ed6560", () => {
  const both = {
    worker: [...greets, write({ "parting.txt": "bye\n" }), say("Done.")],
    judge: [done("greeting.txt"), done("parting.txt")],
  };

  test("a queue goes on to the goal that had not begun", async () => {
    const w = await stored("3ed6560", "queued", both);
    await w.ends("resume");
    expect((await w.queue()).map(({ state }) => state)).toEqual(["done", "done"]);
    expect([w.read("greeting.txt"), w.read("parting.txt")]).toEqual(["hello\n", "bye\n"]);
  });

  test("a paused goal is listed however old it is, and a finished one for a day", async () => {
    const w = await stored("3ed6560", "queued", both);
    const listAfterDays = async () => {
      const then = new Date(Date.now() - 3 * 24 * 3_600_000);
      for (const ticket of listTickets(w.cwd)) {
        saveTicket({ ...ticket, at: then.toISOString() });
        if (hasBegun(ticket)) utimesSync(ticketLedger(ticket), then, then);
      }
      return (await w.queue()).map(({ state }) => state);
    };
    expect(await listAfterDays()).toEqual(["paused", "queued"]);
    await w.ends("resume");
    expect(await w.queue()).toHaveLength(2);
    expect(await listAfterDays()).toEqual([]);
  });

  test("an isolated queue does too, and both land", async () => {
    const w = await stored("3ed6560", "queued-isolated", both);
    await w.ends("resume");
    await w.ends("land --run greet");
    await w.ends("land --run part");
    expect([w.read("greeting.txt"), w.read("parting.txt"), w.worktrees()]).toEqual(["hello\n", "bye\n", 0]);
  });

  test("a run that is done lands beside a later change of the user's", async () => {
    const w = await stored("3ed6560", "done");
    w.write({ "notes.txt": "one\nmine\n" });
    await w.ends("land --commit");
    expect([w.git("show", "HEAD:greeting.txt"), w.git("status", "--short")]).toEqual(["hello", " M notes.txt"]);
    expect([w.read("notes.txt"), w.worktrees(), w.archives().length]).toEqual(["one\nmine\n", 0, 1]);
    expect([w.requests("worker"), w.requests("judge")]).toEqual([[], []]);
  });

  test("a blocked run does not land until it has been resumed and proved", async () => {
    const w = await stored("3ed6560", "blocked", { worker: say("In English.") });
    await w.ends("land --run greet", 1);
    expect(w.exists("greeting.txt")).toBe(false);
    await w.ends("resume --run greet");
    await w.ends("land");
    expect([w.read("greeting.txt"), w.worktrees()]).toEqual(["hello\n", 0]);
  });
});
