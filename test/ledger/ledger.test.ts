import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildHistoryCard, buildHistoryJson } from "../../extensions/goal-guard/commands/history.ts";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { describeDamage, findAttempt, findRun, followLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { outcomeOf } from "../../extensions/goal-guard/ledger/state.ts";
import { listCriteria } from "../../extensions/goal-guard/report/criteria.ts";
import { writeFiles } from "../support/repo.ts";
import { FILE, fixture, LINES, lineOf, storedRun } from "./stored.ts";

const decisionsIn = (ledger) => buildHistoryJson(ledger, true).attempts.map(({ decision }) => decision);
const DECISIONS = ["discard", "inconclusive", "discard", "discard", "keep", "keep"];

test("opens the stored version 1 run: its ledger, its goal file and its archive", () => {
  const ledger = storedRun().open();
  expect(ledger.damaged).toEqual([]);
  expect(outcomeOf(ledger.state)).toBe("done");
  expect(decisionsIn(ledger)).toEqual(DECISIONS);
  expect(listCriteria(ledger.state).map(({ id, status }) => `${id} ${status}`)).toEqual(
    ["tests", "cpu", "bytes", "request", "c1"].map((id) => `${id} met`),
  );
  for (const name of ["goal.md", "archive.md"]) {
    const { checks, metrics } = ledger.state.goal;
    expect(parseGoal(fixture(name))).toMatchObject({ checks, metrics });
  }
});

test("reads it with a BOM, CRLF, blank lines, fields of a later release and no last line break", () => {
  const lines = LINES.map((line) => line.replace("{", '{"later":1,'));
  const ledger = storedRun(`\uFEFF${lines.join("\r\n\r\n")}`).open();
  expect([ledger.damaged, outcomeOf(ledger.state), decisionsIn(ledger)]).toEqual([[], "done", DECISIONS]);
});

test("skips events of types that a later release added, and still names a known one that is broken", () => {
  const later = '{"v":1,"type":"teleported","to":{"far":true}}';
  const ledger = storedRun(LINES.flatMap((line) => [line, later])).open();
  expect([ledger.damaged, outcomeOf(ledger.state), decisionsIn(ledger)]).toEqual([[], "done", DECISIONS]);
  expect(storedRun([...LINES, '{"v":1,"type":"decided"}']).open().damaged).toEqual([LINES.length + 1]);
});

test("whichever line is damaged, it is named and every attempt is still shown", () => {
  const { cwd, open } = storedRun();
  for (const [index, line] of LINES.entries()) {
    writeFiles(cwd, { [FILE]: `${LINES.with(index, line.slice(0, 40)).join("\n")}\n` });
    const ledger = open();
    expect(describeDamage(ledger)).toContain(`damaged at line ${index + 1}.`);
    expect(buildHistoryCard(ledger.state, buildHistoryJson(ledger, true)).body).toMatch(/#1 [\s\S]*#6 /);
    expect(decisionsIn(ledger).filter((decision, at) => decision === DECISIONS[at])).toHaveLength(
      JSON.parse(line).type === "decided" ? 5 : 6,
    );
  }
});

test("an attempt whose stop is lost keeps its results, and is not offered for replay", () => {
  const ledger = storedRun(LINES.with(lineOf("stopped", 2), "\0\0")).open();
  expect(buildHistoryJson(ledger, true).attempts[1]).toMatchObject({ id: 2, replayable: false, metrics: { cpu: {} } });
  expect(() => findAttempt(ledger, 9)).toThrow(/no attempt 9\. Its attempts go from 1 to 6.*damaged at line/);
});

test("a torn last line is set aside at the next append, and the ledger then opens whole", () => {
  const { cwd, open } = storedRun(`${LINES.slice(0, -1).join("\n")}\n{"v":1,"type":"en`);
  const resumed = { type: "resumed" as const, worker: "w", judges: ["j"] };
  const torn = open();
  expect(torn.damaged).toEqual([]);
  torn.append(resumed);
  open().append({ type: "paused", reason: "Again." });
  open().append(resumed);

  expect(open().damaged).toEqual([]);
  expect(readFileSync(join(cwd, FILE), "utf8").trim().split("\n")).toHaveLength(LINES.length + 2);
  expect(readFileSync(join(cwd, `${FILE}.torn`), "utf8")).toBe('{"v":1,"type":"en\n');
});

test("a ledger that is followed gives what opening it gives, as it grows, is torn and is begun anew", () => {
  const run = storedRun();
  const follow = followLedger(run.cwd, "stored");
  const upTo = (line) => `${LINES.slice(0, line).join("\n")}\n`;
  const second = lineOf("stopped", 2);
  for (const text of [upTo(second), upTo(second + 1).slice(0, -9), upTo(LINES.length), upTo(second)]) {
    writeFiles(run.cwd, { [FILE]: text });
    expect(follow()).toEqual(run.open().state);
  }
});

test("refuses a newer format by name, and a file with nothing readable", () => {
  expect(storedRun([...LINES, '{"v":2,"type":"new"}']).open).toThrow(/format version 2.*reads up to 1\. Update/);
  expect(storedRun(["nonsense"]).open).toThrow(/Nothing in the ledger of run stored can be read/);
});

test("finds a run by either end of its id", () => {
  const { cwd } = storedRun();
  writeFiles(cwd, { [FILE.replace("stored", "stowed")]: "" });
  expect([findRun(cwd), findRun(cwd, "stor"), findRun(cwd, "red")]).toEqual(["stowed", "stored", "stored"]);
  expect(() => findRun(cwd, "sto")).toThrow('Several runs match "sto"');
  expect(() => findRun(cwd, "../x")).toThrow('There is no run "../x"');
});
