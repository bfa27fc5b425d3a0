// Reads test results from what a runner prints, where it has no report to give, or could not be asked for one.

import { linesOf } from "../../text/format.ts";
import { failureOfNoTest, hasFailed, type TestCase } from "./cases.ts";
import { readGo } from "./formats.ts";

export function readPrinted(output: string): TestCase[] | undefined {
  const found = [readTap, readGo, readCargo, readCtest, readXctest].flatMap((read) => read(output) ?? []);
  return found.length > 0 ? found : undefined;
}

const TAP_RESULT = /^( *)(not )?ok \d+(?: -)? ?(.*?)(?:\s*(?<!\\)# *(skip|todo|time=).*)?$/i;
const TAP_HEADING = /^# (?!Subtest)(skip )?(.+)/i;

/** Reads TAP, which tape, node-tap, bats and others print unasked. Undefined for output that has no plan. */
export function readTap(output: string): TestCase[] | undefined {
  const plans = Array.from(output.matchAll(/^1\.\.(\d+)/gm), ([, count]) => Number(count));
  if (plans.length === 0) return undefined;
  // tape heads each test with a comment, and numbers its assertions. They have no names of their own.
  const isByHeading = /^TAP version 13\r?\n# (?!Subtest)/m.test(output);
  const cases: TestCase[] = [];
  let heading: TestCase | undefined;
  let due = plans.reduce((total, count) => total + count);
  for (const line of linesOf(output)) {
    const [, skip, name] = (isByHeading && TAP_HEADING.exec(line)) || [];
    if (name) heading = { group: "", title: name, status: skip ? "skipped" : "passed" };
    const [matched, indent, not, title = "", directive = ""] = TAP_RESULT.exec(line) ?? [];
    if (indent === "") due--;
    const status = /skip|todo/i.test(directive) ? "skipped" : not ? "failed" : "passed";
    if (heading && (skip || matched) && cases.at(-1) !== heading) cases.push(heading);
    if (matched && !heading) cases.push({ group: "", title, status });
    else if (matched && heading?.status === "passed") Object.assign(heading, { status, message: title });
  }
  const isCutShort = due > 0 || /^Bail out!/m.test(output);
  return isCutShort ? [...cases, failureOfNoTest("TAP", "It ended before its plan did.")] : cases;
}

const CARGO_TARGET = /^ +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[\da-f]+(?:\.exe)?\)|(Doc-tests \S+))$/m;
const CARGO_RESULT = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/gm;
const CARGO_STATUS: Record<string, TestCase["status"]> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** Stable Rust has no report. A target's own total shows whether each of its failures was read. */
function readCargo(output: string): TestCase[] | undefined {
  if (!/^running \d+ tests?$/m.test(output)) return undefined;
  return output.split(/^(?= +(?:Running|Doc-tests) )/m).flatMap((part) => {
    const [isTarget, file, crate, docs] = CARGO_TARGET.exec(part) ?? [];
    const target = docs ?? (isTarget ? `${crate} ${file}` : "");
    const cases = Array.from(part.matchAll(CARGO_RESULT), ([, name = "", word = ""]): TestCase => {
      // A doc test is named by its line, which moves.
      const path = docs ? [name.replace(/ ?\(line \d+\)/, "")] : name.split("::");
      const status = CARGO_STATUS[word] ?? "failed";
      const said = status === "failed" ? part.split(`---- ${name} stdout ----\n`)[1] : undefined;
      const message = said?.split(/^(?:---- |failures:$)/m)[0]?.trim();
      return {
        group: [target, ...path.slice(0, -1)].filter(Boolean).join(" › "),
        title: path.at(-1) ?? "",
        status,
        message,
      };
    });
    const totals = Array.from(part.matchAll(/^test result: \w+\. \d+ passed; (\d+) failed/gm), ([, n]) => Number(n));
    const isWhole =
      totals.length === (part.match(/^running \d+ tests?$/gm)?.length ?? 0) &&
      totals.reduce((total, count) => total + count, 0) === cases.filter(hasFailed).length &&
      !/^ +process didn't exit successfully/m.test(part);
    return isWhole ? cases : [...cases, failureOfNoTest(target || "cargo test", "It did not report every test.")];
  });
}

const CTEST_RESULT =
  /^ *\d+\/\d+ Test +#\d+: (.+?) \.*(?: +|\*{3})(Passed|Skipped|Not Run(?: \(Disabled\))?|Failed|Timeout|Exception)\b/gm;

/** A build's `test` target starts CTest by its full path, where we cannot ask. */
function readCtest(output: string): TestCase[] {
  return Array.from(output.matchAll(CTEST_RESULT), (match): TestCase => {
    const [line, title = "", word = ""] = match;
    const isDisabled = output.startsWith(" (Disabled)", match.index + line.length);
    if (word === "Not Run" && !isDisabled) return failureOfNoTest(title, word);
    const status = word === "Passed" ? "passed" : word === "Skipped" || isDisabled ? "skipped" : "failed";
    return { group: "", title, status };
  });
}

const XCTEST_EVENT = /^Test Case '(?:-\[)?([\w.]+)[. ](\w+)\]?' (started|passed|failed|skipped)/gm;

/** XCTest writes a report only when it runs in parallel. A test that starts and never ends has crashed. */
function readXctest(output: string): TestCase[] {
  const cases = new Map<string, TestCase>();
  for (const [, group = "", title = "", word] of output.matchAll(XCTEST_EVENT)) {
    const hasEnded = word === "passed" || word === "failed" || word === "skipped";
    cases.set(`${group} ${title}`, hasEnded ? { group, title, status: word } : { ...failureOfNoTest(title), group });
  }
  return [...cases.values()];
}
