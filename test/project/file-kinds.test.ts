import { expect, test } from "vitest";
import { findLanguage } from "../../extensions/goal-guard/evidence/tamper/languages.ts";
import { mayWeakenTests } from "../../extensions/goal-guard/project/build-files.ts";
import { isTest } from "../../extensions/goal-guard/project/file-kinds.ts";

test("each ecosystem's tests are known, and source that only looks like them is not", () => {
  const tests = `Shop.Tests/Cart.cs Tests/ShopTests/Cart.swift app/src/androidTest/A.kt src/commonTest/A.kt
    src/integrationTest/java/A.java src/test/java/A.java src/cart_test.cc lib/test_cart.c t/cart.t features/cart.feature
    features/step_definitions/cart.rb src/CartTest.php`.split(/\s+/);
  const source = `src/features/cart.ts src/latest.c src/Contest.cs src/main/java/AbTest.java app/t/page.tsx
    Contests/A.cs`.split(/\s+/);
  expect(tests.filter((path) => !isTest(path))).toEqual([]);
  expect(source.filter(isTest)).toEqual([]);
});

test.each([
  ["A.java", "@Test public void adds() {", "@Disabled", "assertEquals(1, 2);"],
  ["A.kt", "fun `adds`() {", "@Ignore", "assertEquals(1, 2)"],
  ["A.cs", "public async Task adds()", '[Fact(Skip = "later")]', "Assert.Equal(1, 2);"],
  ["a.cc", "TEST_F(Sum, adds) {", "GTEST_SKIP();", "EXPECT_EQ(1, 2);"],
  ["a.rb", 'it "adds" do', 'xit "adds" do', "expect(1).to eq(2)"],
  ["a.php", "it('adds', function () {", "$this->markTestSkipped();", "$this->assertSame(1, 2);"],
  ["a.swift", "@Test func adds() {", "throw XCTSkip()", "#expect(1 == 2)"],
])("a diff of %s shows a test, a skip and an assertion", (path, declaration, skip, assertion) => {
  const language = findLanguage(path);
  expect(language.testCase.exec(declaration)[1]).toBe("adds");
  expect([declaration, skip, assertion].map((line) => language.skip.test(line))).toEqual([false, true, false]);
  expect(assertion).toMatch(language.assertion);
});

const CMAKE = "add_library(a a.c)\nadd_executable(t a_test.c b_test.c)\nadd_test(NAME t COMMAND t)\n";

test.each([
  [CMAKE, `${CMAKE.replace("a.c", "a.c b.c")}add_test(NAME u COMMAND u)`, false],
  [CMAKE, CMAKE.replace("add_test", "# add_test"), true],
  [CMAKE, CMAKE.replace("COMMAND t", "COMMAND true"), true],
  [CMAKE, CMAKE.replace(" b_test.c", ""), true],
  [CMAKE, `${CMAKE}set_tests_properties(t PROPERTIES DISABLED ON)`, true],
  ["<version>1</version><scope>test</scope>", "<version>2</version><scope>test</scope>", false],
  ["<properties></properties>", "<properties><skipTests>true</skipTests></properties>", true],
  ["test {}", "test { ignoreFailures = true }", true],
])("a build file is test configuration only where its change may weaken tests: %#", (before, now, isWeaker) => {
  expect(mayWeakenTests(before, now)).toBe(isWeaker);
});
