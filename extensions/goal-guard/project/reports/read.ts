// Sums up what the runners under one command have left in the folder for reports.

import { existsSync, readdirSync } from "node:fs";
import { extname, join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { readTextFile } from "../../files.ts";
import { hasFailed, idOf, type TestCase } from "./cases.ts";
import { readJest, readJunit, readOwn, readTrx } from "./formats.ts";
import { readPrinted } from "./printed.ts";
import { LOOSE } from "./request.ts";

/** One start of one runner. */
export interface RunnerRun {
  name: string;
  /** Its own exit code, where a hook has held that back from the command. */
  exitCode?: number;
  /** What it printed, where a hook has kept that. */
  log: string;
  cases?: TestCase[];
  /** A setting that keeps it from running every test. */
  fault?: string;
}

export interface Reported {
  /** Absent where no runner gave ids. */
  cases?: TestCase[];
  /** As it would be had no hook held one back. */
  exitCode: number | undefined;
  /** What is wrong, other than that tests fail. */
  fault?: string;
  /** A runner ended the command with its own exit code, so what comes after it has not run. */
  isCutOff: boolean;
}

const READERS = { ".xml": readJunit, ".trx": readTrx, ".json": readJest, ".cases": readOwn };

/** A runner has one exit code for failed tests and for these, and its report holds none of them. */
const FAULTS = [
  /^.*coverage.*(?:threshold|not reached|less than fail.under).*/im,
  /^.*Vitest caught \d+ unhandled error.*|^# Unhandled error between tests/m,
  /^.*(?:The forked VM terminated without|There was a timeout (?:or other error )?in the fork).*/m,
  /^\[ERROR\] Failed to execute goal (?!.*There are test failures).*|^\[INFO\] \S.* \.+ SKIPPED$/m,
  /^Execution failed for task .*(?!.|\s+> There were failing tests)/m,
  /^.*: error (?:CS|FS|BC|MSB|NU|NETSDK)\d+.*|^.*The active test run was aborted.*/m,
  /^error: could not compile .*/m,
  // pytest has stopped early: it was interrupted, or our hook did not reach it to switch -x off.
  /(?<=^!{3,80} ).*(?:stopping after|Interrupt|Exit:).*(?= !{3,}$)/m,
];

const listFolder = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);

function readFolder(folder: string, cwd: string): TestCase[][] {
  return listFolder(folder).flatMap((name) => {
    const read = Object.entries(READERS).find(([ending]) => ending === extname(name))?.[1];
    const cases = read?.(readTextFile(join(folder, name)) ?? "", (file) => relative(cwd, file));
    return cases ? [cases] : [];
  });
}

export function readRuns(folder: string): RunnerRun[] {
  const cwd = readTextFile(join(folder, "cwd"))?.trim() ?? "";
  const runs = listFolder(join(folder, "runs")).map((name): RunnerRun => {
    const read = (file: string): string | undefined => readTextFile(join(folder, "runs", name, file));
    const log = stripVTControlCharacters(`${read("out") ?? ""}${read("err") ?? ""}`);
    // CTest may start a program once for each of its tests, and then has the ids itself.
    const isRepeated = (cases: TestCase[]): boolean => name === LOOSE.googletest && cases.length === 1;
    const reports = readFolder(join(folder, "runs", name), cwd).filter((cases) => !isRepeated(cases));
    // Swift's report leaves out what XCTest has run.
    const printed = reports.length === 0 || /^Test Case '/m.test(log) ? readPrinted(log) : undefined;
    const exit = read("exit");
    // Told to go on after a failed test, Maven exits 0 even after a crash. So any error that it logs makes it red.
    const hasLoggedError = read("exits-0") !== undefined && /^\W*ERROR\] /m.test(log);
    const exitCode = exit === undefined ? undefined : Number(exit) || Number(hasLoggedError);
    const cases = reports.length > 0 || printed ? [...reports.flat(), ...(printed ?? [])] : undefined;
    return { name, exitCode, log, cases, fault: read("fault")?.trim() || undefined };
  });
  return runs.filter(({ exitCode, log, cases }) => exitCode !== undefined || log || cases);
}

/** Whether a runner may have put its report in the project, as Maven and Gradle do. */
export const lacksReport = (runs: RunnerRun[]): boolean => runs.length === 0 || runs.some(({ cases }) => !cases);

/** `output` is all that the command printed, unless that was too much to keep. */
export function sumUp(folder: string, runs: RunnerRun[], ended: { exitCode?: number; output?: string }): Reported {
  const { output = "" } = ended;
  const written = readFolder(join(folder, "written"), "");
  const isAsked = runs.some(({ name, cases }) => cases && name !== LOOSE.googletest);
  const unasked = written.length > 0 ? written.flat() : isAsked ? undefined : readPrinted(output);
  const lists = [...runs.map(({ cases }) => cases), unasked].filter((cases) => cases !== undefined);
  const cases = lists.length > 0 ? lists.flat() : undefined;
  const held = runs.filter(({ exitCode }) => exitCode !== undefined);
  const red = held.filter(({ exitCode }) => exitCode !== 0);
  const exitCode = ended.exitCode === 0 ? (red[0]?.exitCode ?? 0) : ended.exitCode;

  function findFault(): string | undefined {
    const noTest = cases?.find(({ isNoTest }) => isNoTest);
    if (noTest) return `${idOf(noTest)} did not load, did not build, or crashed`;
    const said = [output, ...runs.map(({ log }) => log)].join("\n");
    const sign =
      FAULTS.map((pattern) => pattern.exec(said)?.[0]).find(Boolean) ?? red.find(({ fault }) => fault)?.fault;
    if (sign) return sign.trim();
    if (!cases) return "no runner gave the ids of its tests";
    if (!cases.some(hasFailed) || red.some((run) => !(run.cases ?? unasked)?.some(hasFailed)))
      return "a command failed, and named no failed test";
    const isKilled = ended.exitCode === undefined || ended.exitCode >= 126;
    return isKilled || (ended.exitCode !== 0 && red.length > 0) ? "a command failed that is no test runner" : undefined;
  }
  return { cases, exitCode, fault: exitCode === 0 ? undefined : findFault(), isCutOff: ended.exitCode !== 0 };
}
