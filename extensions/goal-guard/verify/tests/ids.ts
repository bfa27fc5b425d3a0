// Runs a check so that its tests are known by id, in whichever site the runner belongs to.

import { type Check, type CheckResult, maskOutput, type Runner, runCheck } from "../../process/check.ts";
import { makeExchangeFolder, removeScratch } from "../../process/scratch.ts";
import type { TestCase } from "../../project/reports/cases.ts";
import { withoutGoEvents } from "../../project/reports/formats.ts";
import { lacksReport, type Reported, readRuns, sumUp } from "../../project/reports/read.ts";
import {
  collectWritten,
  markStart,
  requestReports,
  requestSelection,
  type Selection,
  wasSelected,
} from "../../project/reports/request.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";

export interface TestRun extends Partial<Omit<Reported, "exitCode">> {
  result: CheckResult;
  /** A runner has left out tests, as it was asked to. */
  isPartial?: boolean;
}

const SEARCH_MS = 60_000;

/** With `ask: false` the command runs as it is, and only the reports that come unasked are read. */
export async function runWithIds(
  check: Check,
  runner: Runner,
  { ask = true, usualMs, only }: { ask?: boolean; usualMs?: number; only?: Selection } = {},
): Promise<TestRun> {
  const folder = makeExchangeFolder("reports");
  let reported: Reported | undefined;
  const reporting: Runner = async (command, options) => {
    const asked = ask ? requestReports(folder, command) : undefined;
    if (only) requestSelection(folder, only);
    const ran = await runner(`${markStart(folder)} ${asked?.command ?? command}`, options).finally(asked?.end);
    const runs = readRuns(folder);
    if (lacksReport(runs)) await runner(collectWritten(folder), { timeout: SEARCH_MS });
    reported = sumUp(folder, runs, { exitCode: ran.exitCode, output: ran.cut ? undefined : maskOutput(ran.output) });
    // A runner that was killed has not passed on what it printed.
    const unsaid = runs.flatMap(({ exitCode, log }) => (exitCode === undefined ? log : []));
    return {
      ...ran,
      exitCode: ran.outage ? undefined : reported.exitCode,
      output: withoutGoEvents([ran.output, ...unsaid].join("")),
    };
  };
  try {
    const result = await runCheck(check, reporting, { usualMs });
    const { cases, fault, isCutOff } = reported ?? {};
    // Node reports a file that was left out as one test, named by its path.
    const skipped = new Set(only?.skipped);
    const hasRun = ({ title, status }: TestCase): boolean => status !== "passed" || !skipped.has(title);
    return {
      result,
      isPartial: wasSelected(folder),
      cases: cases?.filter(hasRun).map(maskCase),
      fault: result.outage ? prompt("services#fault") : fault && mask(fault),
      isCutOff,
    };
  } finally {
    removeScratch(folder);
  }
}

/** Ids are compared with those in the ledger, which are masked. */
function maskCase(test: TestCase): TestCase {
  return { ...test, group: mask(test.group), title: mask(test.title) };
}
