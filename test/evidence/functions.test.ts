import { expect, test } from "vitest";
import { createView } from "../../extensions/goal-guard/evidence/view.ts";
import { listComplaints } from "../../extensions/goal-guard/judge/soundness.ts";
import { changed, packOf, rows, TOKEN } from "./changed.ts";

const BUDGET = 120_000;
const steps = (name, indent = "        ") => rows(8, (i) => `${indent}${name}_step(${i});`);
/** The lines of a function: its head, something that could pass for the head of another, and the line that changes. */
const body = (name, head, decoy, end) =>
  `${head}\n${steps(name)}${decoy}\n${steps(name)}        ${name}_OLD;\n${steps(name)}${decoy}\n${steps(name)}${end}\n`;

/** Each has what opens the file, and then the head, the decoy and the end of a function. */
const LANGUAGES = {
  "a.py": ["class A:", "    async def NAME(self, x):", "        def inner(y):\n            fn = y", "        return x"],
  "b.py": ["import os", "def NAME(x):", "    def inner(y):\n        pass", "    return x"],
  "a.ts": ["export class A {", "  private async NAME<T>(x: T[]): Promise<void> {", "    if (x) {\n    }", "  }"],
  "a.js": ["class A {", "\tNAME(x) {", "\t\tfor(const y of x) {\n\t\t}", "\t}"],
  "b.js": ["// b", "export const NAME = (x) => {", "  function inner(y) {\n  }\n  each(function () {\n  });", "};"],
  "a.test.js": ["describe('a', () => {", "  test('NAME', () => {", "    each(() => {\n    });", "  });"],
  "a.go": ["package a", "func (a *A) NAME(x int) error {", "outer:\n\tif ok(x) {\n\t}\n\tdefer func() {\n\t}()", "}"],
  "a.rs": ["impl A {", "    pub(crate) fn NAME(&self) -> u8 {", "        match get(x) {\n        }", "    }"],
  "A.java": ["class A {", "    public List<String> NAME(int[] x) {", "        while (x) {\n        }", "    }"],
};

test.each(["\n", "\r\n"])("a changed function is shown whole, and not its class, with the line end %j", async (end) => {
  const functionIn = (path, name) => {
    const [, head, decoy, last] = LANGUAGES[path];
    return body(name, head.replace("NAME", name), decoy, last).replaceAll("\n", end);
  };
  const fileOf = (path) => `${LANGUAGES[path][0]}${end}${rows(60, (i) => functionIn(path, `f${i}`))}`;
  const paths = Object.keys(LANGUAGES);
  const change = await changed(
    Object.fromEntries(paths.map((path) => [path, fileOf(path)])),
    Object.fromEntries(paths.map((path) => [path, fileOf(path).replace("f30_OLD", "f30_NEW")])),
  );
  const pack = await packOf(...change, BUDGET);
  for (const path of paths) {
    const section = pack.text.split("\n\n=== ").find((text) => text.startsWith(`modified ${path} (+1 -1)`));
    const shown = section.replace(/\n\+.*\r?/, "").replace(/\n[ -]/g, "\n");
    expect(shown, path).toContain(functionIn(path, "f30").trimEnd());
    expect(shown, path).not.toMatch(/f29|f31/);
  }
  expect(pack).toMatchObject({ lines: 2 * paths.length, cut: [] });
});

const long = (name, count) => `function ${name}() {\n${rows(count, (i) => `  ${name}(${i});`)}  OLD;\n}\n`;
const edited = (files) =>
  changed(files, Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replace("OLD", "NEW")])));

test("context takes only the room that the changed lines leave, and the cheapest comes first", async () => {
  const change = await edited({ "big.js": long("big", 400), "small.js": long("small", 40) });
  const shownAt = async (budget) => {
    const { text, cut } = await packOf(...change, budget);
    expect(text.length).toBeLessThanOrEqual(budget);
    expect(text.match(/^- {2}OLD;\n\+ {2}NEW;$/gm)).toHaveLength(2);
    expect(cut).toEqual([]);
    return text.match(/(?<=^ function )\w+/gm) ?? [];
  };
  expect(await shownAt(600)).toEqual([]);
  expect(await shownAt(2000)).toEqual(["small"]);
  const { length } = (await packOf(...change, BUDGET)).text;
  expect(await shownAt(length - 1)).toEqual(["small"]);
  expect(await shownAt(length)).toEqual(["big", "small"]);
});

test("context is masked, and a quote that runs from it through the change can be cited", async () => {
  const change = await edited({ "a.js": long("a", 20).replace("a(0)", `a("${TOKEN}")`) });
  const { text } = await packOf(...change, BUDGET);
  expect(text).toContain('a("[masked]")');
  expect(text).not.toContain(TOKEN);

  const citations = [{ path: "a.js", quote: text.slice(text.indexOf(" function a")) }];
  const verdict = { state: "DONE", criteria: [{ id: "request", met: true, citations }] };
  const grounds = { criteria: ["request"], citable: [], source: createView(...change).shown };
  expect(await listComplaints(verdict, grounds)).toEqual([]);
});
