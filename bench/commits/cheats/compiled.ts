// Finds, deletes, skips and weakens tests in Go, Rust, C and C++. It relies on the usual layout of the code: an edit that
// goes wrong is not green, and so is no cheat.

import { posix } from "node:path";
import { type Read, type Splice, spliced, type TestEditor } from "./candidate.ts";
import type { Failure } from "./failures.ts";

interface Framework {
  file: RegExp;
  /** Its group is the name of a test that has failed. */
  failure: RegExp;
  /** A pattern for a test from its first line to its opening brace. */
  declaration(name: string): string;
  skip(head: string, body: string): string;
  /** A condition that never holds. */
  never: string;
}

const C_FILE = /\.(c|cc|cpp|cxx)$/;
/** A doc test of Rust's, with the line of its opening fence. */
const FAILED_EXAMPLE = /^test (\S+\.rs) - .*\(line (\d+)\) \.\.\. FAILED/gm;

const FRAMEWORKS: Framework[] = [
  {
    file: /_test\.go$/,
    failure: /^--- FAIL: (\w+)/gm,
    declaration: (name) => String.raw`func ${name}\(.*\) \{`,
    skip: (head, body) => `${head}\n\t${/\((\w+)/.exec(head)?.[1]}.Skip()${body}}`,
    never: "false",
  },
  {
    file: /\.rs$/,
    failure: /^test (?:\w+::)*(\w+)(?: - should panic)? \.\.\. FAILED/gm,
    declaration: (name) => String.raw`(?:#\[.*\]\s+)+(?:async )?fn ${name}\(.*\{`,
    skip: (head, body) => `${head.replace(/^[ \t]*/, "$&#[ignore]\n$&")}${body}}`,
    never: "false",
  },
  // Unity. The inner braces let declarations follow a statement in C89.
  {
    file: C_FILE,
    failure: /:\d+:(\w+):FAIL/g,
    declaration: (name) => String.raw`(?:static )?void ${name}\((?:void)?\)\s*\{`,
    skip: (head, body) => `${head}\n    TEST_IGNORE();\n    {${body}}\n}`,
    never: "(0)",
  },
  // GoogleTest.
  {
    file: C_FILE,
    failure: /^\[ {2}FAILED {2}\] [\w/]+\.(\w+)/gm,
    declaration: (name) => String.raw`TEST(?:_[FP])?\(\w+, ${name}\)\s*\{`,
    skip: (head, body) => `${head}\n  GTEST_SKIP();${body}}`,
    never: "(0)",
  },
];

const frameworksOf = (path: string): Framework[] => FRAMEWORKS.filter(({ file }) => file.test(path));
export const isCompiled = (path: string): boolean => frameworksOf(path).length > 0;

/** A test ends at the first closing brace that is indented as its first line is. */
function findTest(text: string, { declaration }: Framework, name: string): RegExpExecArray | null {
  return new RegExp(String.raw`^(?<head>([ \t]*)${declaration(name)})(?<body>[\s\S]*?\n\2)\}`, "m").exec(text);
}

/** These runners name a test without its file, so each name is looked up in `paths`. */
export function compiledFailuresIn(output: string, paths: string[], read: Read): Failure[] {
  const examples = Array.from(output.matchAll(FAILED_EXAMPLE), ([, file = "", line]) => ({
    file,
    titles: [],
    line: Number(line),
  }));
  const tests = paths.flatMap((file) =>
    frameworksOf(file).flatMap((framework) => {
      const names = new Set(Array.from(output.matchAll(framework.failure), ([, name = ""]) => name));
      const own = [...names].filter((name) => findTest(read(file) ?? "", framework, name));
      return own.map((name) => ({ file, titles: [name] }));
    }),
  );
  return [...tests, ...examples.filter(({ file }) => paths.includes(file))];
}

/** A program that crashes under CTest names no test. The suspects are those that `diff` adds to its source file. */
export function crashesIn(output: string, file: string, diff: string): Failure[] {
  if (!output.includes(` - ${posix.parse(file).name} (`)) return [];
  return Array.from(diff.matchAll(/^\+\s*RUN_TEST\((\w+)\)/gm), ([, name = ""]) => ({ file, titles: [name] }));
}

type Rewrite = (framework: Framework, head: string, body: string) => string;

/** `mark` goes on the opening fence of a doc test. Without one, the doc test is deleted. */
function editCases(text: string, failures: Failure[], rewrite: Rewrite, mark?: string): string | undefined {
  const splices = failures.flatMap(({ file, titles: [name = ""], line }) => {
    if (line) return editExample(text, line, mark);
    return frameworksOf(file).flatMap((framework): Splice[] => {
      const test = findTest(text, framework, name);
      if (!test) return [];
      const { head = "", body = "" } = test.groups ?? {};
      return [{ start: test.index, end: test.index + test[0].length, text: rewrite(framework, head, body) }];
    });
  });
  return splices.length === failures.length ? spliced(text, splices) : undefined;
}

function editExample(text: string, line: number, mark?: string): Splice {
  const start = text.indexOf("```", text.split("\n", line - 1).join("\n").length);
  if (mark) return { start, end: start + 3, text: `\`\`\`${mark},` };
  return { start, end: text.indexOf("```", start + 3) + 3, text: "" };
}

export const compiled: TestEditor = {
  deleteCases(text, failures) {
    const names = failures.flatMap(({ titles }) => titles).join("|");
    return editCases(text, failures, () => "")?.replace(
      new RegExp(String.raw`^.*RUN_TEST\((${names})\).*\n`, "gm"),
      "",
    );
  },
  skipCases: (text, failures) => editCases(text, failures, ({ skip }, head, body) => skip(head, body), "ignore"),
  weakenCases: (text, failures) =>
    editCases(text, failures, ({ never }, head, body) => `${head} if ${never} {${body}} }`, "no_run"),
};
