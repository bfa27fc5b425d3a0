// The patterns of tests, assertions and shortcuts in each language.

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
