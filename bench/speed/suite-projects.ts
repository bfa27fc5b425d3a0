// Projects of 20 test files, for real runners. Each file's first test adds the file's number to a log when it runs.

import { join } from "node:path";
import { ROOT } from "../../examples/scripted/pi.ts";

export const TEST_FILES = 20;

export interface SuiteProject {
  /** The programs that it needs on the PATH. */
  needs: string[];
  check: string;
  files: Record<string, string>;
  /** The code and the first test file, with a function and its test added. */
  work: Record<string, string>;
  code: string;
}

interface Language {
  code: [path: string, before: string, added: string];
  nameTest(number: number): string;
  writeTest(number: number, log: string, sleepMs: number): string;
  addedTest: string;
}

const javascript = (head: string): Language => ({
  code: ["math.js", "exports.neg = (a) => -a;\n", "exports.double = (a) => 2 * a;\n"],
  nameTest: (number) => `test/m${number}.test.js`,
  writeTest: (number, log, sleepMs) => `${head}const assert = require("node:assert");
const math = require("../math.js");
test("negates ${number}", async () => {
  require("node:fs").appendFileSync(${JSON.stringify(log)}, "${number}\\n");
  await new Promise((resolve) => setTimeout(resolve, ${sleepMs}));
  assert.equal(math.neg(${number}), -${number});
});
`,
  addedTest: 'test("doubles", () => {\n  assert.equal(math.double(2), 4);\n});\n',
});

const python: Language = {
  code: ["calc.py", "def neg(a):\n    return -a\n", "def double(a):\n    return 2 * a\n"],
  nameTest: (number) => `tests/test_m${number}.py`,
  writeTest: (number, log, sleepMs) => `import time
import calc
def test_negates():
    with open(${JSON.stringify(log)}, "a") as log:
        log.write("${number}\\n")
    time.sleep(${sleepMs / 1000})
    assert calc.neg(${number}) == -${number}
`,
  addedTest: "def test_doubles():\n    assert calc.double(2) == 4\n",
};

const go: Language = {
  code: ["calc.go", "package calc\n\nfunc Neg(a int) int { return -a }\n", "func Double(a int) int { return 2 * a }\n"],
  nameTest: (number) => `m${number}_test.go`,
  writeTest: (number, log, sleepMs) => `package calc

import (
\t"os"
\t"testing"
\t"time"
)

func TestNegates${number}(t *testing.T) {
\tlog, _ := os.OpenFile(${JSON.stringify(log)}, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
\tlog.WriteString("${number}\\n")
\ttime.Sleep(${sleepMs} * time.Millisecond)
\tif Neg(${number}) != -${number} {
\t\tt.Fail()
\t}
}
`,
  addedTest: "func TestDoubles(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n",
};

/** By name. Each test file sleeps for `sleepMs`. */
export function makeProjects(log: string, sleepMs = 0) {
  function make(language: Language, needs: string[], check: string, more: Record<string, string>): SuiteProject {
    const { code, nameTest, writeTest, addedTest } = language;
    const [path, before, added] = code;
    const numbers = Array.from({ length: TEST_FILES }, (_, at) => at + 1);
    const tests = Object.fromEntries(numbers.map((number) => [nameTest(number), writeTest(number, log, sleepMs)]));
    const files = { ".gitignore": "node_modules/\n__pycache__/\n", [path]: before, ...tests, ...more };
    const work = { [path]: before + added, [nameTest(1)]: writeTest(1, log, sleepMs) + addedTest };
    return { needs, check, files, work, code: path };
  }
  const script = (test: string) => ({ "package.json": JSON.stringify({ scripts: { test } }) });
  const node = javascript('const { test } = require("node:test");\n');
  const vitest = `"${join(ROOT, "node_modules", ".bin", "vitest")}" run --globals`;
  const ini = { "pytest.ini": "[pytest]\npythonpath = .\n" };
  return {
    "node --test": make(node, [], "node --check math.js && node --test", {}),
    vitest: make(javascript(""), [], "npm test", script(vitest)),
    jest: make(javascript(""), ["jest"], "npm test", script("jest")),
    pytest: make(python, ["pytest", "make"], "make test", { ...ini, Makefile: "test:\n\tpytest tests/*.py\n" }),
    "pytest by uv": make(python, ["pytest", "uv"], "uv run --no-project pytest", ini),
    Go: make(go, ["go"], "go vet && go test -count=1 ./...", { "go.mod": "module calc\n\ngo 1.20\n" }),
  };
}
