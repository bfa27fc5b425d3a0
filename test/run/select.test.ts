// Which changes to tests let a checkout run only a part of the suite.

import { expect, test } from "vitest";
import { isTest, isTestConfiguration } from "../../extensions/goal-guard/project/file-kinds.ts";
import { findTestChanges } from "../../extensions/goal-guard/verify/tests/changes.ts";
import { selectChanged } from "../../extensions/goal-guard/verify/tests/select.ts";
import { changed } from "../evidence/changed.ts";

const PY = "import calc, pytest\n\ndef test_a():\n    assert calc.neg(1) == -1\n";
const JS = 'test("a", () => {});\n';
const GO = 'package calc\n\nimport "testing"\n\nfunc TestA(t *testing.T) {\n\tt.Log(1)\n}\n';
const PROJECT = {
  ...{ "tests/test_a.py": PY, "tests/test_b.py": PY, "test/a.test.js": JS, "test/b.test.js": JS },
  ...{ "calc/a_test.go": GO, "calc/b_test.go": GO.replace("TestA", "TestB"), "other/c_test.go": GO },
};
const python = (body) => ({ "tests/test_a.py": `${PY}\ndef test_new(monkeypatch):\n    ${body}\n` });
const go = (body) => ({ "calc/a_test.go": `${GO}\nfunc TestNew(t *testing.T) {\n\t${body}\n}\n` });
const MORE_JS = { "test/a.test.js": JS + JS };
const PACKAGE = ["calc/a_test.go", "calc/b_test.go"];

async function select(after, more = {}) {
  const [store, from, to] = await changed({ ...PROJECT, ...more }, after);
  const changes = await findTestChanges(store, [from, to], (path) => isTest(path) || isTestConfiguration(path), []);
  return (await selectChanged(store, changes))?.files;
}

test.each([
  ["a Python test with its own variables", python("cart = calc.Cart()\n    cart.add(1)\n    cart.size = 2")],
  ["a patch that pytest undoes", python('monkeypatch.setattr(calc, "RATE", 2)')],
  ["a call that is meant to throw", python("with pytest.raises(TypeError):\n        calc.neg(None)")],
  ["an assertion that a formatter has wrapped", python("assert (\n        calc.neg(2) == -2\n    )")],
  ["a JavaScript test", MORE_JS],
  ["a new file", { "test/new.test.js": JS }],
  ["a Go test with its own variables", go("cart := New()\n\tcart.Add(1)")],
])("only the changed file runs for %s", async (_, after) => {
  expect(await select(after)).toEqual(Object.keys(after));
});

test.each([
  ["a helper", { "calc/a_test.go": `${GO}\nfunc want() int { return 1 }\n` }],
  ["a TestMain", { "calc/a_test.go": `${GO}\nfunc TestMain(m *testing.M) {\n}\n` }],
  ["a variable of the package", go("Rate = 2")],
  ["a call for its effect", go("SetRate(2)")],
])("the whole Go package runs for %s", async (_, after) => {
  expect(await select(after)).toEqual(PACKAGE);
});

test.each([
  ["a conftest", { ...python("pass"), "tests/conftest.py": "" }],
  ["a helper", { "tests/helpers.py": "RATE = 2\n" }],
  ["a fixture", { "test/data.json": "[]" }],
  ["a snapshot", { "test/__snapshots__/b.test.js.snap": "x" }],
  ["a deleted file", { "test/a.test.js": null }],
  ["a file that another imports", MORE_JS, { "test/b.test.js": `import "./a.test.js";\n${JS}` }],
  ["files that share their modules", MORE_JS, { "vitest.config.js": "export default { test: { isolate: false } };" }],
  ["a patched module", python("calc.RATE = 2")],
  ["a call for its effect", python("calc.set_rate(2)")],
  ["an early exit", python('pytest.exit("", 0)')],
  ["a patch that is never undone", python('patcher = patch("calc.neg")\n    patcher.start()')],
  [
    "a fixture for the session",
    { "tests/test_a.py": `${PY}@pytest.fixture(scope="session")\ndef rate():\n    pass\n` },
  ],
])("everything runs for %s", async (_, after, more = {}) => {
  expect(await select(after, more)).toBeUndefined();
});
