import { expect, test } from "vitest";
import { findMisfire } from "../../extensions/goal-guard/goal/criteria/check.ts";

test.each([
  [
    "pytest tests/test_a.py::test_new",
    "ERROR: not found: /p/tests/test_a.py::test_new\n(no match in any of [<Module>])",
  ],
  ["pytest tests/test_new.py", "no tests ran in 0.00s\nERROR: file or directory not found: tests/test_new.py"],
  ["pytest -k new", "12 deselected in 0.03s"],
  ["pytest --new", "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --new"],
  ["python -m unittest t.T.test_new", "AttributeError: type object 'T' has no attribute 'test_new'\nFAILED (errors=1)"],
  ["python -m unittest tests.test_new", "ModuleNotFoundError: No module named 'tests.test_new'\nFAILED (errors=1)"],
  ["python -m pytest", "/usr/bin/python: No module named pytest"],
  ["python repro.py", "python: can't open file '/p/repro.py': [Errno 2] No such file or directory"],
  ["node ./repro.js", "Error: Cannot find module '/p/repro.js'"],
  ["node --test test/new.js", "Could not find 'test/new.js'"],
  ["npx vitest run new", "No test files found, exiting with code 1"],
  ["npx jest new", "No tests found, exiting with code 1"],
  ["npm run repro", 'npm error Missing script: "repro"'],
  ["cargo test --test new", "error: no test target named `new`"],
  ["make repro", "make: *** No rule to make target 'repro'.  Stop."],
])("%s reproduces nothing", (run, output) => {
  expect(findMisfire({ run, output })).toBeTruthy();
});

test.each([
  ["pytest tests/test_cli.py", "E  usage: tool [-h]\nE  error: unrecognized arguments: --new\n1 failed in 0.1s"],
  ["pytest -k new", "1 failed, 12 deselected in 0.03s"],
  ["pytest tests/test_new.py", "E   ModuleNotFoundError: No module named 'tool.feature'\n1 error in 0.1s"],
  ["node repro.js", "Error: Cannot find module './feature.js'"],
  ["grep hello greeting.txt", "grep: greeting.txt: No such file or directory"],
  ["sh repro.sh", ""],
])("%s may well show the fault", (run, output) => {
  expect(findMisfire({ run, output })).toBeUndefined();
});
