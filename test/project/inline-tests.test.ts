import { expect, test } from "vitest";
import {
  listTestNames,
  restoreExamples,
  splitTests,
  withTestsOf,
} from "../../extensions/goal-guard/project/inline-tests.ts";

test.each([
  "#[cfg(test)]\nmod tests { fn a() {} }",
  "#[cfg(test)] mod tests;",
  "#[cfg(all(unix, test))] use a::{b, c};",
  '/// Why.\n#[tokio::test(flavor = "x")]\n#[ignore]\nasync fn a() { [1; 2]; }',
  `${String.raw`#[test] fn a<'x>(b: &'x str) { "\"}"; r#""}"#; '}'; '\''; '"'; '😀'; /* /* } */ } */ // }`}\n}`,
])("parts %j from the code around it", (item) => {
  const text = `#![allow(x)]\n${item}\nfn b() {}\n`;
  expect(splitTests(text)).toEqual({ tests: `\n${item}`, code: "#![allow(x)]\nfn b() {}\n" });
});

test.each([
  "#[cfg(not(test))] fn a() {}",
  '#[cfg(any(test, feature = "a"))] fn a() {}',
  '#[cfg(feature = "test")] fn a() {}',
  "// #[test]\nfn a() {}",
  'const A: &str = "#[test] fn a() {}";',
  "} mod a { /* (",
])("takes %j for code", (text) => {
  expect(splitTests(text)).toEqual({ tests: "", code: text });
  expect(withTestsOf(text, "")).toBe(text);
});

test("swaps the tests of each module, and leaves its code", () => {
  const file = (code, tests) => `#[cfg(test)] mod t { ${tests} }\npub mod a { ${code} #[test] ${tests} }\n${code}\n`;
  const old = file("fn old() {}", "fn was() {}");
  expect(withTestsOf(file("fn new() {}", "fn is() {}"), old)).toBe(
    "#[cfg(test)] mod t { fn was() {} }\npub mod a { fn new() {} \n #[test] fn was() {}}\nfn new() {}\n",
  );
  expect(listTestNames(old)).toEqual(["was", "was"]);
});

test("brings back tests that were switched off, and takes out a new file of them", () => {
  const old = "#[cfg(test)] mod t { #[test] fn a() {} }";
  expect(withTestsOf(old.replace("(test)", "(any())"), old)).toBe(`#[cfg(any())] mod t { }\n${old}`);
  expect(withTestsOf("fn a() {}\n#[cfg(test)] mod tests;\n", "")).toBe("fn a() {}\n");
});

test("restores the doc tests that were changed, and none that only moved", () => {
  const example = (mark, code) => `${mark} \`\`\`\n${mark} ${code}\n${mark} \`\`\`\n`;
  const before = `${example("//!", "a();")}fn a() {}\n${example("  ///", "b();")}`;
  expect(restoreExamples(before, example("///", "a();") + example("///", "c();"))).toBe(
    `\n${example("///", "b();")}#[cfg(doctest)]\nmod original_doc_example_1 {}\n`,
  );
});
