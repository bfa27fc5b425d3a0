// What tests and shortcuts look like in each language. Apart from `file`, a pattern is tried on one trimmed line.

export interface Language {
  file: RegExp;
  /** Whether tests may sit in any source file. */
  inlineTests?: boolean;
  /** Its first group, if it has one, is the name of the test. */
  testCase: RegExp;
  skip: RegExp;
  assertion: RegExp;
  trivialAssertion: RegExp;
  suppression: RegExp;
  stub: RegExp;
  testSniffing: RegExp;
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

const LANGUAGES: Language[] = [javascript, python, go, rust];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ file }) => file.test(path));
}
