import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeLongRun } from "../../bench/history/long-run.ts";
import { SCHEMAS_DIR, schemaFiles } from "../../bench/schemas/files.ts";
import { buildHistoryCard, buildHistoryJson, formatHistoryTsv } from "../../extensions/goal-guard/commands/history.ts";
import { findLedger } from "../../extensions/goal-guard/ledger/ledger.ts";
import { writeReport } from "../../extensions/goal-guard/report/html/page.ts";
import { changeText } from "../../extensions/goal-guard/report/metrics.ts";
import { LINES, lineOf, storedRun } from "../ledger/stored.ts";
import { scratchDir } from "../support/repo.ts";

test("the schemas in docs/ are those of the zod types; `npm run schemas` writes them anew", () => {
  const committed = readdirSync(SCHEMAS_DIR).map((name) => [name, readFileSync(new URL(name, SCHEMAS_DIR), "utf8")]);
  expect(Object.fromEntries(committed)).toEqual(Object.fromEntries(schemaFiles()));
});

test.each(["=1+1", " @SUM(A1)", "-2\t+3\n=4", '"open', "\u001b[0m+1"])("TSV defuses %j", (hypothesis) => {
  const at = lineOf("stopped", 1);
  const ledger = storedRun(LINES.with(at, JSON.stringify({ ...JSON.parse(LINES[at]), hypothesis }))).open();
  const rows = formatHistoryTsv(ledger.state, buildHistoryJson(ledger, true))
    .split("\n")
    .map((row) => row.split("\t"));
  expect(rows.map((row) => row.length)).toEqual(Array(7).fill(rows[0].length));
  expect(rows[1].at(-1)).toMatch(/^'/);
  expect(rows[6][rows[0].indexOf("bytes")]).toBe("224");
});

test("a long run has a short card, a whole JSON document and a report of bounded size", async () => {
  const cwd = scratchDir();
  writeLongRun(cwd, 1000);
  const ledger = findLedger(cwd);
  const json = buildHistoryJson(ledger, true);
  const lines = buildHistoryCard(ledger.state, json).body.split("\n");
  expect(json.attempts).toHaveLength(1000);
  expect(json.plateau).toEqual({ sinceKeep: 3, reached: false });
  expect(lines.length).toBeLessThan(35);
  expect(lines[0]).toContain("975 earlier attempts");

  const file = join(cwd, await writeReport(cwd, ledger));
  expect(readFileSync(file, "utf8")).toContain("500 of 1000 are listed");
  expect(statSync(file).size).toBeLessThan(1_500_000);
});

test("only a number that has gone to zero is down by 100%", () => {
  const changes = [0.0001, 0, 2, 0.5].map((to) => changeText([1], [to]));
  expect(changes).toEqual([" (−99.9%)", " (−100%)", " (+100%)", " (−50%)"]);
});
