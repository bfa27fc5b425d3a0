// Reads the reports that test runners write. Each reader gives nothing for a text that is not in its format.

import sax from "sax";
import { z } from "zod";
import { linesOf } from "../../text/format.ts";
import { parseJson } from "../../text/json.ts";
import { failureOfNoTest, hasFailed, type TestCase } from "./cases.ts";

/** Turns a file's absolute path into the familiar one. */
type Shorten = (file: string) => string;

const OwnCase = z.object({
  group: z.string(),
  title: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().optional(),
  file: z.string().optional(),
  isNoTest: z.boolean().optional(),
});

/** Reads what our own hooks write. */
export function readOwn(json: string, shorten: Shorten): TestCase[] | undefined {
  const cases = z.array(OwnCase).safeParse(parseJson(json)).data;
  return cases?.map((each) => {
    if (!each.file) return each;
    const file = shorten(each.file);
    return each.title ? { ...each, file } : { ...each, file: undefined, title: file };
  });
}

const JestAssertion = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});
const JestFile = z.object({
  name: z.string(),
  status: z.string(),
  message: z.string().optional(),
  assertionResults: z.array(JestAssertion),
});
const JestReport = z.object({ testResults: z.array(JestFile) });

/** Reads jest's JSON report, which vitest writes too. */
export function readJest(json: string, shorten: Shorten): TestCase[] | undefined {
  const report = JestReport.safeParse(parseJson(json)).data;
  return report?.testResults.flatMap(({ name, status, message, assertionResults }) => {
    const cases: TestCase[] = assertionResults.map(({ ancestorTitles, title, status, failureMessages }) => ({
      group: [shorten(name), ...ancestorTitles.filter(Boolean)].join(" › "),
      title,
      status: status === "passed" || status === "failed" ? status : "skipped",
      message: failureMessages?.[0],
    }));
    const isUnexplained = status === "failed" && !cases.some(hasFailed);
    return isUnexplained ? [...cases, failureOfNoTest(shorten(name), message)] : cases;
  });
}

interface XmlListener {
  open(tag: string, attributes: Record<string, string>): void;
  text(text: string): void;
  close(tag: string): void;
}

/** Lenient, because runners copy colour codes and other illegal characters into their messages. Names are lower case. */
function walkXml(xml: string, { open, text, close }: XmlListener): void {
  const parser = sax.parser(false, { lowercase: true });
  parser.onerror = () => parser.resume();
  parser.onopentag = ({ name, attributes }) => open(name, attributes as Record<string, string>);
  parser.ontext = parser.oncdata = text;
  parser.onclosetag = close;
  parser.write(xml);
}

/** How pytest reports a module that does not load, and CTest a program that is not there. */
const NO_TEST = /^(?:collection failure|Unable to find executable|Required Files Missing)$/;

/** Reads JUnit XML, as most runners write it. */
export function readJunit(xml: string): TestCase[] | undefined {
  if (!/<testsuites?[\s>/]/.test(xml.slice(0, 2000))) return undefined;
  const cases: TestCase[] = [];
  const suites: string[] = [];
  let open: TestCase | undefined;
  let inFailure = false;
  walkXml(xml, {
    open(tag, { name = "", classname = "", message = "", status }) {
      if (tag === "testsuite") suites.push(name);
      if (tag === "testcase") {
        // node --test gives every case the class "test", and nests its suites instead. CTest repeats the name.
        const group = classname === "test" ? suites.join(" › ") : classname === name ? "" : classname;
        open = { group, title: name, status: status === "notrun" || status === "disabled" ? "skipped" : "passed" };
        cases.push(open);
      }
      inFailure = tag === "failure" || tag === "error";
      if (!open) return;
      if (NO_TEST.test(message)) Object.assign(open, { status: "failed", message, isNoTest: true });
      else if (tag === "skipped") open.status = "skipped";
      else if (open.status === "passed" && inFailure) Object.assign(open, { status: "failed", message });
    },
    text(text) {
      if (open && inFailure) open.message = `${open.message ?? ""}\n${text}`;
    },
    close(tag) {
      inFailure = false;
      if (tag === "testsuite") suites.pop();
      if (tag === "testcase") open = undefined;
    },
  });
  return cases;
}

const TRX_STATUS: Record<string, TestCase["status"]> = {
  Passed: "passed",
  NotExecuted: "skipped",
  Inconclusive: "skipped",
};

/** Reads the TRX report of `dotnet test`. */
export function readTrx(xml: string): TestCase[] | undefined {
  if (!/<TestRun\s/.test(xml.slice(0, 2000))) return undefined;
  const results: { testId: string; test: TestCase }[] = [];
  const classes = new Map<string, string>();
  let defined = "";
  let open: TestCase | undefined;
  let inMessage = false;
  walkXml(xml, {
    open(tag, { id = "", testid = "", testname = "", classname = "", outcome = "" }) {
      if (tag === "unittestresult") {
        open = { group: "", title: testname, status: TRX_STATUS[outcome] ?? "failed" };
        results.push({ testId: testid, test: open });
      }
      if (tag === "unittest") defined = id;
      if (tag === "testmethod") classes.set(defined, classname);
      inMessage = tag === "message";
    },
    text(text) {
      if (open && inMessage) open.message = text;
    },
    close(tag) {
      inMessage = false;
      if (tag === "unittestresult") open = undefined;
    },
  });
  return results.map(({ testId, test }) => {
    const group = classes.get(testId) ?? "";
    // xUnit puts the class before the name, and the others do not.
    const title = test.title.startsWith(`${group}.`) ? test.title.slice(group.length + 1) : test.title;
    return { ...test, group, title };
  });
}

const GoEvent = z.object({
  Action: z.string(),
  Package: z.string().default(""),
  Test: z.string().optional(),
  Output: z.string().default(""),
});
const GO_STATUS: Record<string, TestCase["status"]> = { pass: "passed", fail: "failed", skip: "skipped" };
/** What `go test` prints only with `-v`, and so with `-json`. */
const GO_PROGRESS = /^\s*(?:=== |--- (?:PASS|SKIP)|PASS$)/m;
const GO_CRASH = /^(?:panic: |fatal error: )/;

function readGoEvent(line: string): z.infer<typeof GoEvent> | undefined {
  return line.startsWith('{"') && line.includes('"Action":') ? GoEvent.safeParse(parseJson(line)).data : undefined;
}

/** Reads the events of `go test -json`. */
export function readGo(output: string): TestCase[] | undefined {
  const events = linesOf(output).flatMap((line) => readGoEvent(line) ?? []);
  if (events.length === 0) return undefined;
  const tests = new Map<string, TestCase>();
  const failedPackages: string[] = [];
  const crashes = new Map<string, string>();
  for (const { Action: action, Package: group, Test: title, Output: said } of events) {
    if (GO_CRASH.test(said)) crashes.set(group, said);
    if (!title) {
      if (action === "fail") failedPackages.push(group);
      continue;
    }
    // It counts as cut short until it ends. With `-count`, one failure stands.
    const test = tests.get(`${group} ${title}`) ?? { ...failureOfNoTest(title, ""), group };
    tests.set(`${group} ${title}`, test);
    if (!GO_PROGRESS.test(said) && !/^\s*--- FAIL/.test(said)) test.message += said;
    const status = GO_STATUS[action];
    if (status && (test.isNoTest || status === "failed")) Object.assign(test, { status, isNoTest: undefined });
  }
  // A benchmark has no event for its end.
  const cases = [...tests.values()].filter(({ group, isNoTest }) => !isNoTest || failedPackages.includes(group));
  const broken = failedPackages.filter(
    (name) => crashes.has(name) || !cases.some((test) => test.group === name && hasFailed(test)),
  );
  return [...cases, ...broken.map((name) => failureOfNoTest(name, crashes.get(name)))];
}

/** The output of a command, with the events of `go test -json` turned back into the words that they carry. */
export function withoutGoEvents(output: string): string {
  return output.replace(/^\{".*\n?/gm, (line) => {
    const said = readGoEvent(line)?.Output;
    if (said === undefined) return line;
    return GO_PROGRESS.test(said) ? "" : said;
  });
}
