// The morning's screen as text, as JSON and as a page, and what stays of a goal once it has landed.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listGoals } from "../../extensions/goal-guard/index.ts";
import { LedgerReader } from "../../extensions/goal-guard/ledger/file.ts";
import { openLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { digestRun } from "../../extensions/goal-guard/queue/digest.ts";
import { listTickets, updateTicket, workFolder } from "../../extensions/goal-guard/queue/ticket.ts";
import { viewTicket } from "../../extensions/goal-guard/queue/view.ts";
import { browse } from "../report/browser.ts";
import { CONCERN, MORNING, QUESTION } from "../support/morning.ts";
import { expectDone, night } from "../support/night.ts";

async function morning(...names) {
  const w = await night(MORNING);
  for (const name of names) await w.goal(`start --isolate ${name}.md`);
  return w;
}

test("goals are sorted into answer, look and merge: as text, as JSON and as a page", async ({ skip }) => {
  const w = await morning("sure", "doubt", "ask");
  const { stdout } = await w.goal("");
  expect(stdout).toMatch(
    /^3 goals: 1 to answer, 1 to look at, 1 to merge.*Answer\n.*ask.*Look\n.*doubt.*Merge\n.*sure/s,
  );
  for (const line of QUESTION.split("\n")) expect(stdout).toContain(line.trim());
  expect(stdout).toContain('/goal resume --run ask --answer "…"');
  expect(stdout).toContain(`! doubt · doubt\n    Concern: ${CONCERN}\n    Read: doubt.txt:1\n`);
  expect(stdout).toContain("/goal land --all lands the 2 that are done, 1 of them from Look.");
  expect((await w.goal("queue")).stdout).toBe(stdout);
  expect(JSON.parse((await w.goal("--json")).stdout).runs).toMatchObject([
    { name: "sure", section: "merge", reasons: [] },
    { name: "doubt", section: "look", reasons: [`Concern: ${CONCERN}`], read: ["doubt.txt:1"] },
    { name: "ask", section: "answer" },
  ]);

  updateTicket(listTickets(w.cwd)[2], { trouble: "It conflicts with sure." });
  expect((await w.queue())[2].reasons).toEqual([expect.stringContaining("Euro or pound?"), "It conflicts with sure."]);
  expect((await listGoals({ cwd: w.cwd })).runs).toEqual(await w.queue());

  const { report } = JSON.parse((await w.goal("report --json")).stdout);
  expect(stdout).toContain(report);
  const { page, text, incidents } = await browse(join(w.cwd, report), skip);
  expect(await page.locator("h2").allInnerTexts()).toEqual(["Answer", "Look", "Merge"]);
  for (const words of [QUESTION, CONCERN, "+line 4"]) expect(text).toContain(words);
  expect(text).not.toContain("+line 5");
  expect(incidents).toEqual([]);
  await page.getByRole("link", { name: "doubt" }).click();
  expect(await page.innerText("h1")).toBe("doubt");
});

test("a goal is no readier than the one that it builds on, and the list follows a ledger that has grown", async () => {
  const w = await morning("doubt", "sure");
  const [doubt, sure] = listTickets(w.cwd);
  updateTicket(sure, { buildsOn: [doubt.id] });
  const reasons = ["It builds on doubt, which is under Look."];
  expect((await w.queue())[1]).toMatchObject({ section: "look", after: ["doubt"], reasons });
  updateTicket(doubt, { stage: "landed" });
  expect((await w.queue()).map(({ section }) => section)).toEqual([undefined, "merge"]);
  openLedger(workFolder(sure), sure.id).append({ type: "paused", reason: "It is being merged." });
  expect((await w.queue())[1]).toMatchObject({ section: "look", reasons: ["It is being merged."] });
});

test("the goals that one builds on take one line", async () => {
  const w = await morning("doubt", "sure", "doubt");
  const [doubt, sure, other] = listTickets(w.cwd);
  updateTicket(sure, { buildsOn: [doubt.id, other.id] });
  expect((await w.queue())[1].reasons).toEqual([`It builds on doubt, ${other.name}, which are under Look.`]);
});

test("land --all is not offered for a race that is undecided", async () => {
  const w = await morning("sure", "sure");
  const [first, second] = listTickets(w.cwd).map((ticket) => updateTicket(ticket, { race: "race" }));
  expect((await w.goal("status")).all).not.toContain("land --all");
  updateTicket(first, { won: true });
  updateTicket(second, { stage: "lost" });
  expect((await w.goal("status")).all).toContain("/goal land --all lands sure.");
});

test("a goal that has landed stays in history and report", async () => {
  const w = await morning("sure");
  expectDone(await w.goal("land"));
  expect((await w.goal("history --runs")).stdout).toMatch(/^1 run\n.*sure +landed/s);
  expect((await w.goal("history")).stdout).toContain("History: sure");
  const { report } = JSON.parse((await w.goal("report --json")).stdout);
  expect(readFileSync(join(w.cwd, report), "utf8")).toMatch(/report\.html">sure · landed/);
  expect((await w.goal("report --markdown")).stdout).toContain("sure.txt");
});

test("a goal is under merge exactly if it has no concern, changed expectation, open obligation or other want", async () => {
  const w = await morning("sure");
  const [ticket] = listTickets(w.cwd);
  const { dir } = openLedger(workFolder(ticket), ticket.id);
  const lines = readFileSync(join(dir, "ledger.jsonl"), "utf8").trim().split("\n");
  const words = fc.string({ minLength: 1, unit: "grapheme" }).map((text) => `x${text}`);
  const obligation = fc.record({
    id: words,
    kind: fc.constantFrom("check", "metric", "self-contained", "probe", "original-tests", "hidden", "commit-hooks"),
    state: fc.constantFrom("not-run", "failed"),
    why: fc.oneof(words, fc.constant("")),
  });
  const flaws = {
    ...{ concern: words, toDo: words, trouble: words, restsOn: words, obligation },
    doubt: fc.constantFrom("failing", "vanished", "skipped", "silenced"),
    fence: fc.constantFrom("none", "lifted"),
    base: fc.constantFrom({ state: "done", section: "look" }, { state: "blocked" }, { state: "stopped" }),
  };
  const someFlaws = fc
    .subarray(Object.keys(flaws), { maxLength: 2 })
    .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, flaws[name]]))));

  function spoil(event, { concern, toDo, obligation, doubt, fence = "namespaces" }) {
    if (event.type === "started") event.fencing.method = fence;
    if (event.type === "verified" && obligation) event.obligations.push(obligation);
    if (event.type !== "judged") return [event];
    Object.assign(event.verdict, concern && { concerns: [concern] }, toDo && { left_to_do: [toDo] });
    const report = { paths: [], answered: [], original: "fail", doubts: [{ kind: doubt, test: "t" }], doubtCount: 1 };
    return doubt ? [{ ...event, type: "tested", stamp: "", ...report }, event] : [event];
  }
  const holds = fc.property(someFlaws, (found) => {
    const events = lines.flatMap((line) => spoil(JSON.parse(line), found));
    const ledger = new LedgerReader(ticket.id).read(
      Buffer.from(`${events.map((e) => JSON.stringify(e)).join("\n")}\n`),
    );
    expect(ledger.damaged).toEqual([]);
    const flawed = { ...ticket, trouble: found.trouble, restsOn: found.restsOn && [found.restsOn] };
    const { section, reasons } = viewTicket(flawed, digestRun(ledger.state), found.base ? [found.base] : []);
    expect([section, reasons.length > 0]).toEqual(Object.keys(found).length ? ["look", true] : ["merge", false]);
  });
  fc.assert(holds, { seed: 1, numRuns: 400 });
});

test("where only an isolated goal has run, every subcommand that reads a run finds it without --run", async () => {
  const w = await night();
  const { run } = JSON.parse((await w.goal("start --isolate --json")).stdout);
  for (const command of ["diff", "compare 0 1", "pareto", "history", "report"])
    expect(JSON.parse((await w.goal(`${command} --json`)).stdout), command).toMatchObject({ run });
  expect((await w.goal("diff")).stdout).toContain("+hello");
});
