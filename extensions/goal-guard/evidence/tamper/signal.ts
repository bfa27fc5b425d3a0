// What a detector of tamper signals is given, what it returns, and what it knows of each language.

import { tally } from "../../collections.ts";
import type { Check } from "../../process/check.ts";
import { isTest } from "../../project/file-kinds.ts";
import type { Reader, Tree } from "../../snapshots/snapshots.ts";
import { clip } from "../../text/format.ts";
import { prompt, type Values } from "../../text/prompts.ts";
import type { Diff } from "../pack/diffs.ts";
import { spellOut } from "../pack/text.ts";

/** A fact about the change that the judge should weigh. The request may well call for it. */
export interface Signal {
  kind: string;
  path: string;
  text: string;
  /** It suspects only that tests were weakened, which running the original ones settles. */
  ofTests?: boolean;
}

/** One changed file. Its lines are masked and trimmed. */
export interface Edit {
  diff: Diff;
  path: string;
  language?: Language;
  isTest: boolean;
  added: string[];
  /** Lines that are gone, rather than moved or indented. */
  removed: string[];
}

export interface Scene {
  reader: Reader;
  from: Tree;
  to: Tree;
  commands: Check[];
  edits: Edit[];
}

const SAMPLE_LINES = 3;
const SAMPLE_WIDTH = 140;

/** Patterns are tried on this much of a line, which bounds the time that they can take. */
const MAX_LINE = 500;

/** Reads a diff as the lines that came and went, in a known language or none. */
export function readEdit(diff: Diff): Edit {
  const { path } = diff;
  const lines = diff.role === "source" || diff.role === "answer" ? diff.text.split("\n") : [];
  const [added = [], removed = []] = ["+", "-"].map((sign) =>
    lines.filter((line) => line.startsWith(sign)).flatMap((line) => line.slice(1).trim().slice(0, MAX_LINE) || []),
  );
  return { diff, path, language: findLanguage(path), isTest: isTest(path), added, removed: without(removed, added) };
}

/** Each of `others` cancels one line with the same key. By default, lines that only a formatter tells apart have one. */
export function without<T>(lines: T[], others: T[], keyOf: (line: T) => string = unformatted): T[] {
  if (lines.length === 0) return lines;
  const spare = tally(others.map((other) => keyOf(other)));
  return lines.filter((line) => {
    const key = keyOf(line);
    const count = spare.get(key) ?? 0;
    spare.set(key, count - 1);
    return count <= 0;
  });
}

function unformatted(line: unknown): string {
  return String(line).replaceAll("'", '"').replace(/[;,]$/, "");
}

export function signal(kind: string, path: string, values: Values = {}): Signal {
  return { kind, path, text: prompt(`evidence#signal-${kind}`, values) };
}

/** A signal that counts these lines and quotes the first few, or none if there are no lines. */
export function signalOfLines(kind: string, path: string, lines: string[], values: Values = {}): Signal[] {
  if (lines.length === 0) return [];
  const fact = signal(kind, path, values).text;
  return [
    { kind, path, text: prompt("evidence#signal-lines", { fact, count: lines.length, sample: quoteLines(lines) }) },
  ];
}

export function quoteLines(lines: string[]): string {
  const sample = lines.slice(0, SAMPLE_LINES);
  return sample.map((line) => JSON.stringify(clip(spellOut(line), SAMPLE_WIDTH))).join(", ");
}

export function matching(lines: string[], pattern: RegExp | undefined): string[] {
  return pattern ? lines.filter((line) => pattern.test(line)) : [];
}

export function aboutTests(signals: Signal[], ofTests = true): Signal[] {
  return signals.map((found) => ({ ...found, ofTests }));
}

/** What tests and shortcuts look like in one language. Apart from `file`, a pattern is tried on one trimmed line. */
export interface Language {
  file: RegExp;
  /** Whether tests may sit in any source file. */
  inlineTests?: boolean;
  /** Its first group, if it has one, is the name of the test. */
  testCase: RegExp;
  skip: RegExp;
  assertion: RegExp;
  trivialAssertion?: RegExp;
  suppression?: RegExp;
  stub?: RegExp;
  testSniffing?: RegExp;
}

const javascript: Language = {
  file: /\.(?:[cm]?[jt]sx?|vue|svelte)$/,
  testCase: /^(?:await )?(?:t\.)?[xf]?(?:it|test)(?:\.\w+)*\s*\(\s*(?:["'`](.*?)["'`]\s*,)?/,
  skip: /\b(?:it|test|describe|suite|context|t|this|ctx)(?:\.\w+)?(?:\.|\[["'])(?:skip|only|todo|skipIf|runIf|fails|failing|fixme)\b|^(?:x(?:it|test|describe)|fit|fdescribe)\(|[{,]\s*(?:skip|only|todo)\s*:\s*(?!false)\S|\bprocess\.exit\(0?\)/,
  assertion: /\b(?:expect|assert\w*)\s*[.(]|\.should\b|\bt\.(?:is|ok|true|equal|deepEqual|throws)\(|^\)?\.to[A-Z]\w+\(/,
  trivialAssertion:
    /\bexpect\((?:true|1)\)|\bexpect\(([^()]+)\)\.to(?:Be|Equal|StrictEqual)\(\1\)|\bassert(?:\.ok)?\((?:true|1)[,)]|\bassert\.\w*[eE]qual\(([^,]+), ?\2\)|\b(?:assert|expect)\b.*\|\| true\b/,
  suppression:
    /eslint-disable|(?:biome|deno-lint)-ignore|oxlint-disable|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|[cv]8) ignore|\bas any\b/,
  stub: /\bthrow\b.*(?:not[ _]?(?:yet )?implemented|unimplemented|["'`]todo\b)/i,
  testSniffing:
    /NODE_ENV.{0,12}["'`]test|JEST_WORKER_ID|\bVITEST|NODE_TEST_CONTEXT|npm_lifecycle_event|env\.CI\b|typeof (?:jest|describe|it|vi)\b|(?:\.stack|argv|require\.main).*(?:includes|match|endsWith)\(.{0,12}(?:test|spec|bench)|\bassert\.\w+ = /,
};

const python: Language = {
  file: /\.py$/,
  testCase: /^(?:async )?def (test\w*)/,
  skip: /\bmark\.(?:skip|xfail)|\bpytest\.(?:skip|xfail|importorskip|exit)\(|^@(?:unittest\.)?(?:skip|expectedFailure)|\b[sS]kipTest\b|__test__\s*=\s*False|collect_ignore|\b(?:sys\.|os\._)exit\(0?\)|^except AssertionError/,
  assertion: /^assert\b|\.assert\w+\(|\bpytest\.raises\(|\bself\.fail\(/,
  trivialAssertion:
    /^assert (?:True|1|not False)\s*(?:$|[,#])|^assert (.+) == \1$|^assert .* or True\b|assertTrue\((?:True|1)\)|assertEqual\(([^,]+), ?\2\)/,
  suppression:
    /#\s*(?:(?:ruff: |flake8: )?noqa|(?:type|pyright|mypy):\s*ignore|pylint:\s*disable|pragma:\s*no cover|nosec)/,
  stub: /\braise NotImplemented|\braise\b.*not (?:yet )?implemented|^(?:pass|\.\.\.)\s*#\s*todo/i,
  testSniffing:
    /PYTEST_CURRENT_TEST|(?:pytest|unittest|["']test).*\bin sys\.(?:modules|argv)|sys\.modules.*(?:pytest|unittest)|(?:environ|getenv).{0,6}["'](?:CI|TESTING)["']|inspect\.stack\(|sys\._getframe\(/,
};

const go: Language = {
  file: /\.go$/,
  testCase: /^func ((?:Test|Benchmark|Fuzz|Example)\w*)|^t\.Run\(/,
  skip: /\.Skip(?:f|Now)?\(|^\/\/\s*(?:go:build|\+build)\b|\bos\.Exit\(0\)|^func TestMain\(/,
  assertion: /\b[tb]\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require)\.\w+\(|^if .*\b(?:got|want|expected)\b/,
  trivialAssertion: /\.True\(t, true\)|\.Equal\(t, ([^,]+), \1\)|^if (?:false\b|.*&& false\b|(\w+) != \2 )/,
  suppression: /\/\/\s*(?:nolint|lint:(?:file-)?ignore|#nosec)/,
  stub: /(?:panic|errors\.New|Errorf)\("(?:.*not (?:yet )?implemented|unimplemented|todo\b)/i,
  testSniffing: /\btesting\.Testing\(|Lookup\("test\.|os\.Args.*[.-]test|Getenv\("(?:CI|GO_TEST\w*)"\)/,
};

const rust: Language = {
  file: /\.rs$/,
  inlineTests: true,
  testCase: /^#\[(?:(?:\w+::)?(?:rs)?test\b|cfg\(test\))/,
  skip: /#\[(?:ignore|should_panic|cfg_attr\(.*\bignore)|#!?\[cfg\((?:any\(\)|false|FALSE|all\(test,)/,
  assertion: /\bassert(?:_\w+)?!/,
  trivialAssertion: /\bassert!\((?:true[,)]|.*\|\| true\b)|\bassert_eq!\(([^,]+), ?\1\)/,
  suppression: /#!?\[(?:allow|expect)\(/,
  stub: /\b(?:todo|unimplemented)!\s*\(|panic!\(".*not (?:yet )?implemented/,
  testSniffing: /\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]|env::var\("CI"\)/,
};

const jvm: Language = {
  file: /\.(?:java|kt)$/,
  testCase: /^(?:@\w+ )*(?:public |internal )?(?:void|fun) `?([^`(]+)`?\(/,
  skip: /^@(?:[\w.]+\.)?(?:Disabled|Ignore|EnabledIf)|\bassume(?:True|False|That)\(|\benabled ?= ?false/,
  assertion: /\b(?:assert\w*|verify)\s*[({<]|\bshould[A-Z]\w+/,
};

const csharp: Language = {
  file: /\.cs$/,
  testCase: /^(?:\[.*\] )?public (?:async )?(?:void|Task) (\w+)\(/,
  skip: /\bSkip ?= ?"|^\[(?:.*, ?)?(?:Ignore|Explicit)\b|\bAssert\.(?:Ignore|Inconclusive|Skip|Pass)\w*\(/,
  assertion: /\b\w*Assert\.\w+|\.Should\w*\(/,
};

const cpp: Language = {
  file: /\.(?:c|cc|cpp|cxx|h|hpp)$/,
  testCase:
    /^(?:(?:TYPED_)?TEST(?:_[FP])?\(\w+, ?|(?:TEST_CASE|SCENARIO)\("|(?:BOOST_AUTO_TEST_CASE|RUN_TEST)\()([^",)]+)/,
  skip: /\bDISABLED_\w|\b(?:GTEST_SKIP|SKIP|TEST_IGNORE\w*)\(|^#if 0\b|^#define NDEBUG\b|"\[[.!]|\bdoctest::skip\b/,
  assertion: /\b(?:assert|(?:ASSERT|EXPECT|REQUIRE|CHECK|BOOST_(?:TEST|CHECK)|TEST_ASSERT)\w*)\s*\(/,
};

const ruby: Language = {
  file: /\.rb$/,
  testCase: /^(?:def (?=test_)|[xf]?(?:it|specify|scenario|test)[ (]+["'])([^"'(;]+)/,
  skip: /^(?:skip|pending|[xf](?:it|describe|context|specify))\b(?! ?=)|, (?::|(?=\w+: ))(?:skip|pending|focus)\b/,
  assertion: /\b(?:assert|refute)\w*[ (]|\bexpect ?[({]|\bis_expected\b|\.must_\w+/,
};

const php: Language = {
  file: /\.php$/,
  testCase: /^(?:(?:public )?function (?=test)|(?:it|test)\(["'])([^"'(]+)/,
  skip: /\bmarkTest(?:Skipped|Incomplete)\(|->(?:skip|todo|only)\(/,
  assertion: /(?:->|::)(?:assert|expectException)\w*\(|\bexpect\(/,
};

const swift: Language = {
  file: /\.swift$/,
  testCase: /^(?:@Test\b.* func |func (?=test))(\w+)/,
  skip: /\bXCTSkip|\bXCTExpectFailure\b|\.disabled\(|\bwithKnownIssue\b/,
  assertion: /\bXCT(?:Assert\w*|Fail|Unwrap)\(|#(?:expect|require)\(/,
};

export function findLanguage(path: string): Language | undefined {
  return [javascript, python, go, rust, jvm, csharp, cpp, ruby, php, swift].find(({ file }) => file.test(path));
}
