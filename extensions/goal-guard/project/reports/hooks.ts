// The scripts that make test runners report, however deep in a command they are started. They lie in one folder, and
// each finds it by its own path. All keep to one protocol:
//
// - A runner gets a folder of its own, `runs/PID`, for its reports and for `exit`, which holds its exit code.
// - It goes on after a failed test, and then exits 0. So the rest of the command runs too, and shows its own faults.
// - It sets GOAL_GUARD_RUNNER to our folder. A runner that a test starts sees that, and is left alone.
// - It leaves out the files that `skipped.json` lists, or runs only the Go tests in `go-tests`, and then writes `selected`.
//   It never runs a test that the command would not, and it is no failure if nothing is left.

/** The programs that get a stand-in on the PATH. */
export const PROGRAMS = "node bun python python3 go cargo ctest meson mvn gradle dotnet swift php phpunit".split(" ");
/** The programs that a project keeps for itself. Where a command names one by its path, `run` goes before it. */
export const BY_PATH = /\/(?:mvnw?|gradlew?|go|cargo|ctest|dotnet|swift)$/;

const STAND_IN = `#!/bin/sh
bin=\${0%/*}
home=\${bin%/*}
if [ "\${0##*/}" = run ]; then program=$1; shift; else program=$(PATH=\${PATH#*"$bin":} command -v "\${0##*/}"); fi
# The shim of pyenv, asdf or mise may look on the PATH for the system's program, and would start us again for ever.
case $program in */shims/*) case $PATH in *"$bin":*) PATH=\${PATH%%"$bin":*}\${PATH#*"$bin":} ;; esac ;; esac
[ "$GOAL_GUARD_RUNNER" = "$home" ] && exec "$program" "$@"
own=$home/runs/$$

hold() {
  mkdir -p "$own"
  export GOAL_GUARD_RUNNER="$home"
  for word; do
    shift
    case $word in
      -failfast | --failfast | -failfast=* | --bail | --bail=* | --stop-on-*) ;;
      -q | --quiet) [ -n "$is_cargo" ] || set -- "$@" "$word" ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  # A pipe would stay open for as long as anything that a test has left running.
  if [ -n "$is_cargo" ]; then "$program" "$@" >"$own/out" 2>&1; else "$program" "$@" >"$own/out" 2>"$own/err"; fi
  echo $? >"$own/exit" || exit
  cat "$own/out"
  [ -n "$is_cargo" ] || cat "$own/err" >&2
  exit 0
}

# Go takes -C only before every other flag, and so before ours.
case "$program $1 $2" in
  /*/go\\ -C\\ *) cd "$2" && shift 2 ;;
  /*/go\\ test\\ -C) cd "$3" && shift 3 && set -- test "$@" ;;
esac
# A script may set NODE_OPTIONS afresh, as many do for jest.
case \${program##*/}:$NODE_OPTIONS in
  *"$home/preload.cjs"*) ;;
  node:*) export NODE_OPTIONS="$NODE_OPTIONS --require \\"$home/preload.cjs\\"" ;;
esac

case "\${program##*/} $* " in
  node\\ *--test-reporter*) ;;
  "node --test "* | node\\ *" --test "*)
    case $NODE_OPTIONS in *--test-reporter*) exec "$program" "$@" ;; esac
    hold --test-reporter=spec --test-reporter-destination=stdout \\
      --test-reporter="$home/reporter.mjs" --test-reporter-destination="$own/report.cases" "$@" ;;
  python*) export PYTHONPATH="$home/python\${PYTHONPATH:+:$PYTHONPATH}" ;;
  "bun test "*) hold "$@" --reporter=junit --reporter-outfile="$own/report.xml" ;;
  "go test "*)
    shift
    # A -run of the command's own comes later, and overrides ours.
    [ ! -f "$home/go-tests" ] || { : >"$home/selected"; set -- -run "$(cat "$home/go-tests")" "$@"; }
    hold test -json "$@" ;;
  "cargo test "* | "cargo +"*" test "*)
    is_cargo=1
    case $1 in +*) export RUSTUP_TOOLCHAIN="\${1#+}"; shift ;; esac
    shift
    case " $* " in *" --no-fail-fast "* | *" --no-run "*) hold test "$@" ;; *) hold test --no-fail-fast "$@" ;; esac ;;
  ctest\\ *--output-junit* | ctest\\ *--build-and-test*) hold "$@" ;;
  ctest\\ *) hold "$@" --output-junit "$own/report.xml" ;;
  "meson test "*) hold "$@" ;;
  mvn*) mkdir -p "$own" && : >"$own/exits-0" && hold -Dmaven.test.failure.ignore=true "$@" ;;
  gradle*) hold --continue --init-script "$home/tests.gradle" "$@" ;;
  "dotnet test "*) shift; hold test --logger trx --results-directory "$own" "$@" ;;
  "swift test "*) hold "$@" --xunit-output "$own/report.xml" ;;
  phpunit\\ * | php\\ */phpunit\\ * | php\\ *phpunit.phar\\ * | php\\ */pest\\ * | "php artisan test "*)
    # No flag overrides this setting, and the tests after a failure would never run.
    mkdir -p "$own"
    grep -hso 'stopOn[A-Za-z]*="true"' phpunit.xml phpunit.xml.dist >"$own/fault"
    hold "$@" --log-junit "$own/report.xml" ;;
esac
exec "$program" "$@"
`;

/** Every Node process loads this, and it knows a runner by its script. */
const NODE_PRELOAD = String.raw`
const fs = require("node:fs");
const own = __dirname + "/runs/" + process.pid;
const [, runner] = /[\\/]_?(vitest|jest|mocha)(\.[cm]?js)?$/.exec(process.argv[1] || "") || [];
const readSkipped = () => {
  if (!fs.existsSync(__dirname + "/skipped.json")) return [];
  const cwd = fs.readFileSync(__dirname + "/cwd", "utf8").trimEnd();
  const paths = require(__dirname + "/skipped.json").filter((path) => /\.[cm]?[jt]sx?$/.test(path));
  return paths.map((path) => require("node:path").resolve(cwd, path));
};
const markSelected = () => fs.writeFileSync(__dirname + "/selected", "");
// node --test starts a process for each file. What a test starts in its turn must run, wherever its script lies.
const { NODE_TEST_CONTEXT, GOAL_GUARD_RUNNER, GOAL_GUARD_TEST } = process.env;
if (NODE_TEST_CONTEXT && GOAL_GUARD_RUNNER === __dirname && GOAL_GUARD_TEST !== __dirname) {
  process.env.GOAL_GUARD_TEST = __dirname;
  if (readSkipped().includes(process.argv[1])) {
    markSelected();
    process.exit(0);
  }
}
exports.readSkipped = readSkipped;
const flags = {
  vitest: ["--reporter=default", "--reporter=json", "--outputFile.json=" + own + "/report.json", "--bail=0"],
  jest: ["--json", "--outputFile=" + own + "/report.json", "--bail=0"],
  mocha: ["--reporter=xunit", "--reporter-option=output=" + own + "/report.xml", "--no-bail"],
}[runner];
// vitest crashes if it is given a second place for its report.
const hasOwnReport = process.argv.some((word) => /^--outputFile(=|$)/.test(word));
if (flags && !hasOwnReport && process.env.GOAL_GUARD_RUNNER !== __dirname) {
  process.env.GOAL_GUARD_RUNNER = __dirname;
  fs.mkdirSync(own, { recursive: true });
  const isBail = (word, before) => /^(-b|--bail(=.*)?)$/.test(word) || (before === "--bail" && /^\d+$/.test(word));
  process.argv = process.argv.filter((word, at, all) => !isBail(word, all[at - 1]));
  const has = (pattern) => process.argv.some((word) => pattern.test(word));
  const skipped = runner === "mocha" || has(/^--(filter|shard|(\S*[-.])?isolate)\b/) ? [] : readSkipped();
  if (skipped.length > 0) {
    markSelected();
    if (!has(/^--pass-?with-?no-?tests/i)) flags.push("--passWithNoTests");
    if (runner === "jest") flags.push("--filter=" + __dirname + "/jest-filter.cjs");
    else flags.push(...skipped.map((path) => "--exclude=" + path.replace(/[^\w/. -]/g, (sign) => (sign < "\x80" ? "\\" + sign : sign))));
  }
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
  // The runners set their exit code in listeners of their own, so ours must come after all of those.
  const emit = process.emit;
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event !== "exit") return result;
    fs.writeFileSync(own + "/exit", String(process.exitCode || 0));
    process.exitCode = 0;
    return result;
  };
}
`;

/** jest 30 reads a path from each item, and jest 29 its `test`. */
const JEST_FILTER = `
module.exports = async (paths) => {
  const skipped = new Set(require("./preload.cjs").readSkipped());
  return { filtered: paths.filter((path) => !skipped.has(path)).flatMap((test) => [test, { test }]) };
};
`;

/** Node's own JUnit report names no files, and leaves out a failure of a test that has subtests. */
const NODE_REPORTER = `
import { resolve } from "node:path";
export default async function* (events) {
  const cases = [];
  const names = [];
  let lastNesting = 0;
  for await (const { type, data } of events) {
    if (type === "test:start") names[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { name, nesting, file, skip, todo, details } = data;
    const { error } = details;
    const isParent = details.type === "suite" || lastNesting > nesting;
    lastNesting = nesting;
    if (isParent && (!error || error.failureType === "subtestsFailed")) continue;
    const isFile = nesting === 0 && resolve(name) === file;
    cases.push({
      group: names.slice(0, nesting).join(" › "),
      title: isFile ? "" : name,
      file,
      status: skip || todo ? "skipped" : error ? "failed" : "passed",
      message: error && String(error.cause?.stack ?? error.message),
      isNoTest: error && (isFile || details.type === "suite"),
    });
  }
  yield JSON.stringify(cases);
}
`;

/** Python loads this at its start. It waits for a runner to be imported, so that other programs pay nothing. */
const PYTHON_STARTUP = `
import importlib.machinery, os, sys

HERE = os.path.dirname(os.path.abspath(__file__))

class Watcher:
    def find_spec(self, name, path=None, target=None):
        if name not in ("pytest", "unittest.runner"):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            import goal_guard_reports
            load = spec.loader.exec_module
            def load_and_adapt(module):
                load(module)
                goal_guard_reports.adapt(module)
            spec.loader.exec_module = load_and_adapt
            return spec

sys.meta_path.insert(0, Watcher())

# This file hides any other of its name.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", [each for each in sys.path if each != HERE])
if hidden:
    import importlib.util
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
`;

const PYTHON_HOOKS = `
"""PYTEST_DONT_REWRITE"""
import json, os, shutil, tempfile

HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
is_nested = lambda: os.environ.get("GOAL_GUARD_RUNNER") == HOME

def begin():
    os.environ["GOAL_GUARD_RUNNER"] = HOME
    return tempfile.mkdtemp(dir=os.path.join(HOME, "runs"))

def write(own, name, text):
    with open(os.path.join(own, name), "w") as file:
        file.write(text)

def read_skipped():
    if not os.path.exists(os.path.join(HOME, "skipped.json")):
        return []
    with open(os.path.join(HOME, "cwd")) as cwd, open(os.path.join(HOME, "skipped.json")) as paths:
        root = cwd.read().rstrip()
        return [os.path.normpath(os.path.join(root, path)) for path in json.load(paths) if path.endswith(".py")]

def adapt(module):
    if is_nested():
        return
    if module.__name__ == "pytest":
        adapt_pytest(module)
    else:
        adapt_unittest(module.TextTestRunner)

def adapt_pytest(pytest):
    global pytest_configure, pytest_collection_modifyitems, pytest_sessionfinish
    plugins = os.environ.get("PYTEST_PLUGINS", "")
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [plugins, __name__]))
    runs = {}
    skipped = set(read_skipped())

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(config):
        if is_nested():
            return
        own = runs[config] = begin()
        os.environ["PYTEST_PLUGINS"] = plugins
        os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").split("--continue-on-collection-errors")[0]
        config.option.maxfail = 0
        if (getattr(config.option, "xmlpath", None) or HOME).startswith(HOME):
            config.option.xmlpath = os.path.join(own, "report.xml")
        if skipped:
            write(HOME, "selected", "")
            config.option.ignore = [*(config.option.ignore or []), *skipped]
            # The workers of xdist read their options from the command line, and would run everything.
            config.option.dist = "no"

    # A file that the command names is collected although it is ignored.
    def pytest_collection_modifyitems(config, items):
        if config in runs and skipped:
            items[:] = [item for item in items if str(getattr(item, "path", "")) not in skipped]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(session):
        yield
        own = runs.get(session.config)
        if own and skipped and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = 0
        # Any code but 1 is about the session, and the command may well look at it.
        if not own or session.exitstatus not in (0, 1):
            return
        report = session.config.option.xmlpath
        if not report.startswith(own) and os.path.exists(report):
            shutil.copy(report, os.path.join(own, "report.xml"))
        write(own, "exit", str(int(session.exitstatus)))
        session.exitstatus = 0

def describe(test, status, message=""):
    parent = getattr(test, "test_case", test)
    group, _, title = parent.id().rpartition(".")
    is_no_test = type(parent).__name__ in ("_FailedTest", "_ErrorHolder")
    if is_no_test:
        group, title = "", parent.id()
    if parent is not test:
        title += "[%s]" % test.id()[len(parent.id()):].strip()
    return dict(group=group, title=title, status=status, message=message, isNoTest=is_no_test and status == "failed")

def adapt_unittest(Runner):
    run = Runner.run

    def run_and_report(runner, suite):
        if is_nested():
            return run(runner, suite)
        own = begin()
        runner.failfast = False
        if hasattr(suite, "failfast"):
            suite.failfast = False
        cases = {}
        make_result = runner._makeResult

        def make_watched_result():
            result = make_result()
            start = result.startTest
            def start_test(test):
                cases[test.id()] = describe(test, "passed")
                start(test)
            result.startTest = start_test
            return result

        runner._makeResult = make_watched_result
        result = run(runner, suite)
        failures = result.failures + result.errors + [(test, "unexpected success") for test in result.unexpectedSuccesses]
        for status, found in (("skipped", result.skipped + result.expectedFailures), ("failed", failures)):
            for test, message in found:
                cases[test.id()] = describe(test, status, str(message))
                # A name that leads to no test is no failed test.
                if type(test).__name__ == "_FailedTest" and message.startswith("AttributeError"):
                    del cases[test.id()]
        write(own, "report.cases", json.dumps(list(cases.values())))
        write(own, "exit", "1" if failures else "0")
        result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        del os.environ["GOAL_GUARD_RUNNER"]
        return result

    Runner.run = run_and_report
`;

const RUBY_HOOKS = `
require "json"
require "tmpdir"

module GoalGuard
  HOME = File.dirname(__dir__)

  def self.claim
    ENV["GOAL_GUARD_RUNNER"] != HOME && (ENV["GOAL_GUARD_RUNNER"] = HOME)
  end

  def self.write(cases)
    own = Dir.mktmpdir(nil, File.join(HOME, "runs"))
    File.write(File.join(own, "report.cases"), JSON.generate(cases))
    File.write(File.join(own, "exit"), cases.any? { |each| each[:status] == "failed" } ? "1" : "0")
  end

  def self.dump_summary(summary)
    return if summary.errors_outside_of_examples_count > 0
    write(summary.examples.map do |example|
      result = example.execution_result
      status = result.status == :pending ? "skipped" : result.status.to_s
      { group: example.example_group.metadata[:full_description], title: example.description, status: status,
        file: File.expand_path(example.file_path), message: result.exception&.message.to_s.scrub }
    end)
    RSpec.configuration.force(failure_exit_code: 0)
  end
end
`;

const RSPEC_HOOK = `
require_relative "goal_guard_reports"
RSpec.configure do |config|
  config.before(:suite) { config.reporter.register_listener(GoalGuard, :dump_summary) if GoalGuard.claim }
end
`;

const MINITEST_HOOK = `
module Minitest
  def self.plugin_goal_guard_init(_options)
    require_relative "../goal_guard_reports"
    return unless GoalGuard.claim
    cases = []
    listener = AbstractReporter.new
    listener.define_singleton_method(:record) do |result|
      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      cases << { group: result.klass, title: result.name, status: status, message: result.failure&.message.to_s.scrub }
    end
    reporter << listener
    reporter.define_singleton_method(:passed?) { GoalGuard.write(cases) && true }
  end
end
`;

/** A test task that is up to date would write no report. */
const GRADLE_HOOK = `
allprojects {
  tasks.withType(Test).configureEach {
    outputs.upToDateWhen { false }
    failFast = false
  }
}
`;

/** By path within our folder. */
export const HOOKS: Record<string, string> = {
  "bin/run": STAND_IN,
  "preload.cjs": NODE_PRELOAD,
  "jest-filter.cjs": JEST_FILTER,
  "reporter.mjs": NODE_REPORTER,
  "python/sitecustomize.py": PYTHON_STARTUP,
  "python/goal_guard_reports.py": PYTHON_HOOKS,
  "ruby/goal_guard_reports.rb": RUBY_HOOKS,
  "ruby/goal_guard_rspec.rb": RSPEC_HOOK,
  "ruby/minitest/goal_guard_plugin.rb": MINITEST_HOOK,
  "tests.gradle": GRADLE_HOOK,
};
