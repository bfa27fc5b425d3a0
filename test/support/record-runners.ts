// Runs real test runners on tiny projects, and keeps what they leave in test/fixtures/test-runners/.
//
//   node test/support/record-runners.ts go cargo      Each needs its tool on the PATH.
//
// In each project `adds` passes, `breaks` fails and `waits` is skipped. A variant adds a fault that is no test's.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { lacksReport, readRuns } from "../../extensions/goal-guard/project/reports/read.ts";
import { collectWritten, markStart, requestReports } from "../../extensions/goal-guard/project/reports/request.ts";

const unittest = (base) => `import unittest, ${base.split(".")[0]}${base.includes("django") ? ".test" : ""}
class Sum(${base}):
    def test_adds(self): pass
    def test_breaks(self): self.assertEqual(1, 2)
    @unittest.skip("later")
    def test_waits(self): pass
`;
const javascript = `describe("sum", () => {
  it("breaks", () => { throw new Error("wrong"); });
  it("adds", () => {});
  it.skip("waits", () => {});
});`;
const java = (name, more = "") => `import org.junit.*;
public class ${name} {
  @Test public void adds() { ${more} }
  @Test public void breaks() { Assert.assertEquals(1, 2); }
  @Ignore @Test public void waits() {}
}`;
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const cmake = `cmake_minimum_required(VERSION 3.20)
project(sum CXX)
enable_testing()
add_test(NAME adds COMMAND true)
add_test(NAME breaks COMMAND false)
add_test(NAME waits COMMAND true)
set_tests_properties(waits PROPERTIES DISABLED TRUE)
`;
const gradle = `apply plugin: "java"
dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
`;

const JUNIT = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar";

const PROJECTS = {
  unittest: {
    run: "python3 -m unittest --failfast",
    files: { "test_sum.py": unittest("unittest.TestCase") },
    variants: { import: { "test_more.py": "import missing" } },
  },
  django: {
    run: "python manage.py test --parallel 2",
    files: {
      "manage.py": `import os, sys, django.core.management as m
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
if __name__ == "__main__": m.execute_from_command_line(sys.argv)`,
      "settings.py": `SECRET_KEY = "x"\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}`,
      "test_sum.py": unittest("django.test.TestCase"),
    },
  },
  pytest: {
    run: "python3 -m pytest -x",
    files: { "test_sum.py": unittest("unittest.TestCase") },
    variants: { import: { "test_more.py": "import missing" } },
  },
  tox: {
    run: "tox",
    files: {
      "tox.ini": "[testenv]\nskip_install = true\ndeps = pytest\ncommands = pytest",
      "test_sum.py": unittest("unittest.TestCase"),
    },
  },
  jest: { run: "jest --bail", files: { "package.json": "{}", "sum.test.js": javascript } },
  mocha: { run: "mocha --bail", files: { "test/sum.js": javascript } },
  bun: {
    run: "bun test",
    files: { "sum.test.js": javascript },
    variants: { import: { "more.test.js": "import './missing.js'" } },
  },
  go: {
    run: "go test -failfast ./...",
    files: {
      "go.mod": "module sum\ngo 1.21",
      "sum_test.go": `package sum
import "testing"
func TestBreaks(t *testing.T) { t.Error("wrong") }
func TestAdds(t *testing.T) {}
func TestWaits(t *testing.T) { t.Skip() }`,
    },
    variants: {
      build: { "more/more.go": "package more\nfunc F() int { return missing }" },
      crash: { "z_test.go": `package sum\nimport "testing"\nfunc TestCrashes(t *testing.T) { panic("gone") }` },
    },
  },
  cargo: {
    run: "cargo test -q",
    files: {
      "Cargo.toml": `[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"`,
      "src/lib.rs":
        "#[cfg(test)] mod tests { #[test] fn breaks() { assert_eq!(1, 2); } #[test] #[ignore] fn waits() {} }",
      "tests/more.rs": "#[test] fn adds() {}",
    },
    variants: { crash: { "tests/more.rs": "#[test] fn adds() { std::process::abort() }" } },
  },
  ctest: {
    run: "cmake -S . -B build >/dev/null && ctest --test-dir build --stop-on-failure",
    files: { "CMakeLists.txt": cmake },
    variants: { missing: { "CMakeLists.txt": `${cmake}add_test(NAME more COMMAND ./missing)` } },
  },
  "cmake-target": { run: "cmake -S . -B build >/dev/null && make -C build test", files: { "CMakeLists.txt": cmake } },
  googletest: {
    run: "g++ sum_test.cc -lgtest -lgtest_main -o sum && ./sum",
    files: {
      "sum_test.cc": `#include <gtest/gtest.h>
TEST(Sum, Adds) {}
TEST(Sum, Breaks) { EXPECT_EQ(1, 2); }
TEST(Sum, DISABLED_Waits) {}`,
    },
  },
  meson: {
    run: "meson setup build >/dev/null && meson test -C build",
    files: {
      "meson.build": `project('sum')
sh = find_program('sh')
test('adds', sh, args: ['-c', 'true'])
test('breaks', sh, args: ['-c', 'false'])
test('waits', sh, args: ['-c', 'exit 77'])`,
    },
  },
  maven: {
    run: "mvn -B -o -Dmaven.repo.local=/usr/share/maven-repo test",
    files: {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>sum</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1")}${plugin("surefire", "2.22.3")}</plugins></build></project>`,
      "src/test/java/SumTest.java": java("SumTest"),
    },
    variants: { crash: { "src/test/java/ZTest.java": java("ZTest", "System.exit(1);") } },
  },
  gradle: {
    run: "./gradlew --no-daemon --offline check",
    files: {
      gradlew: '#!/bin/sh\nexec gradle "$@"',
      "build.gradle": gradle,
      "src/test/java/SumTest.java": java("SumTest"),
    },
    variants: {
      task: {
        "build.gradle": `${gradle}check.dependsOn tasks.register("lint") { doLast { throw new Exception("untidy") } }`,
      },
    },
  },
  kotlin: {
    run: `kotlinc SumTest.kt -cp ${JUNIT} -d out && java -cp out:${JUNIT}:$(ls /usr/share/java/{junit-platform-*[a-z],junit-vintage-engine,opentest4j*[a-z],picocli,kotlin-stdlib}.jar | tr '\\n' :) org.junit.platform.console.ConsoleLauncher -c SumTest --reports-dir out/reports`,
    files: {
      "SumTest.kt": `import org.junit.*
class SumTest {
  @Test fun \`it adds\`() {}
  @Test fun breaks() { Assert.assertEquals(1, 2) }
  @Ignore @Test fun waits() {}
}`,
    },
  },
  // With an adapter of its own in place of xUnit's, so that it needs no package.
  dotnet: {
    run: "dotnet test",
    files: {
      "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>",
      "Sum.TestAdapter.csproj": `<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net10.0</TargetFramework><IsTestProject>true</IsTestProject>
<GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles><NuGetAudit>false</NuGetAudit></PropertyGroup>
<ItemGroup><Reference Include="$(MSBuildToolsPath)/*TestPlatform*.dll;$(MSBuildToolsPath)/testhost.dll;$(MSBuildToolsPath)/Newtonsoft.Json.dll" /></ItemGroup></Project>`,
      "Adapter.cs": `using System; using System.Collections.Generic; using System.Linq;
using Microsoft.VisualStudio.TestPlatform.ObjectModel; using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
[FileExtension(".dll"), DefaultExecutorUri("executor://sum"), ExtensionUri("executor://sum")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink k) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<TestCase> t, IRunContext c, IFrameworkHandle h) {}
  public void RunTests(IEnumerable<string> sources, IRunContext c, IFrameworkHandle handle) {
    foreach (var (name, outcome) in new[] { ("Adds", TestOutcome.Passed), ("Breaks", TestOutcome.Failed), ("Waits", TestOutcome.Skipped) })
      handle.RecordResult(new TestResult(new TestCase("Shop.Sum." + name, new Uri("executor://sum"), sources.First())) { Outcome = outcome, ErrorMessage = name });
  }
}`,
    },
  },
  rspec: {
    run: "rspec --fail-fast",
    files: {
      "spec/sum_spec.rb": `RSpec.describe("sum") { it("breaks") { expect(1).to eq(2) }; it("adds") {}; xit("waits") {} }`,
    },
    variants: { import: { "spec/more_spec.rb": 'require "missing"' } },
  },
  minitest: {
    run: "rake test",
    files: {
      Rakefile: 'require "rake/testtask"\nRake::TestTask.new',
      "test/test_sum.rb": `require "minitest/autorun"
class Sum < Minitest::Test
  def test_adds; end
  def test_breaks; assert_equal 1, 2; end
  def test_waits; skip; end
end`,
    },
  },
  phpunit: {
    run: "phpunit --stop-on-failure tests",
    files: {
      "tests/SumTest.php": `<?php class SumTest extends PHPUnit\\Framework\\TestCase {
  function testBreaks() { $this->assertSame(1, 2); }
  function testAdds() { $this->assertTrue(true); }
  function testWaits() { $this->markTestSkipped(); }
}`,
    },
  },
};

export function record(name, command, files) {
  const root = mkdtempSync(join(tmpdir(), "record-"));
  const cwd = join(root, "project");
  const folder = join(root, "reports");
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), `${text}\n`, { mode: 0o755 });
  }
  const shell = (line) => spawnSync("bash", ["-c", `exec 2>&1; ${line}`], { cwd, encoding: "utf8" });
  const asked = requestReports(folder, command);
  const { status: exitCode, stdout } = shell(`${markStart(folder)} ${asked.command}`);
  asked.end();
  if (lacksReport(readRuns(folder))) shell(collectWritten(folder));
  const anonymous = (text) =>
    text
      .replace(/<properties>.*?<\/properties>/gs, "")
      .replaceAll(root, "")
      .replaceAll(hostname(), "host")
      .replace(/(?<=[\s"'(;])\/(?:root|home|tmp)\/[^\s"']*\//g, "/tools/");
  const left = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => /^(runs|written|cwd)/.test(path))
    .map((path) => [path, anonymous(readFileSync(join(folder, path), "utf8"))]);
  const recorded = { command, exitCode, output: anonymous(stdout), files: Object.fromEntries(left) };
  const file = join(import.meta.dirname, `../fixtures/test-runners/${name}.json`);
  writeFileSync(file, `${JSON.stringify(recorded, null, 2)}\n`);
  rmSync(root, { recursive: true });
}

for (const name of process.argv.slice(2)) {
  const { run, files, variants = {} } = PROJECTS[name];
  record(name, run, files);
  for (const [variant, more] of Object.entries(variants)) record(`${name}.${variant}`, run, { ...files, ...more });
}
