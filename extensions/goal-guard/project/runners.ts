// Recognises a command that tests, lints or builds a project: a tool, then any options, then its task.

const LAUNCHER = String.raw`(?:(?:npx|bunx|pnpm exec|(?:uv|poetry|pdm|hatch) run|bundle exec|(?:[\w./-]*/)?python[\d.]* -m) )`;
const START = String.raw`${LAUNCHER}*(?:[\w./-]*/)?`;
/** A flag and perhaps its value, a toolchain, a variable or a workspace. After a bare `--`, the words are not the tool's. */
const OPTION = String.raw`(?:--?\w\S*(?: (?!run |exec )[^\s-]\S*)?|\+\S+|\w+=\S*|workspace \S+)`;
const JVM_TOOL = "(?:mvnw?|gradlew?)";
/** With the path of its project or plugin, if any. */
const JVM_TASK = String.raw`(?:[\w:-]*:)?(?:test\w*|\w+Test|check|build|lint|verify|compile|package|install|assemble)`;

/** `otherTask` matches a task that may come first, where a tool takes several. */
function runnerPattern(otherTask: string): string {
  const options = `(?: ${OPTION}){0,8}`;
  const optionsOrTasks = `(?: ${OPTION}| ${otherTask}){0,8}`;
  const commands = [
    String.raw`(?:npm|pnpm|yarn|bun)${options} (?:run(?: -[\w-]+)* [\w:.-]*\w|test|t)`,
    `(?:pnpm|yarn)${options} (?:lint|build|check|typecheck)`,
    `(?:cargo|go|deno|dotnet|mix|swift|zig|meson|rails|composer)${options} (?:test|nextest|check|build|clippy|vet|lint|verify)`,
    `(?:make|just|rake)${optionsOrTasks} (?:test|check|lint|ci)`,
    `${JVM_TOOL}${optionsOrTasks}(?: ${JVM_TASK})+`,
    String.raw`python[\d.]* manage\.py test`,
    `node${options} --test|ruff check|biome (?:check|ci|lint)`,
    "pytest|unittest|tox|nox|mypy|pyright|flake8|jest|vitest|mocha|tsc|eslint|rspec|phpunit|pest|ctest",
  ];
  return String.raw`${START}(?:${commands.join("|")})(?:[:-]\w+)*(?!\w)`;
}

/** The source of a pattern for such a command within a sentence, where any other word may be English: "make the test pass". */
export const RUNNER_IN_PROSE: string = runnerPattern(String.raw`(?:[\w:-]*:)?clean`);

/** Every task of Maven's and Gradle's is a step of a build, whatever the project has called it. */
const RUNNER = new RegExp(
  String.raw`^(?:\w+=\S* |timeout \S+ |env )*(?:${runnerPattern(String.raw`\w\S*`)}|${START}${JVM_TOOL} \S)`,
);

/** `command` must be a shell command, not a sentence. */
export const isRunner = (command: string): boolean => RUNNER.test(command.replace(/(?:\\\n|\s)+/g, " "));

/** Whether a line starts a runner, and builds or installs nothing that a later command might need. */
export function onlyTestsOrLints(line: string): boolean {
  const commands = line.split(/&&|[;\n]/).map((command) => command.trim());
  return commands.some(isRunner) && !/\b(?:build|compile|install|sync|ci|tsc)\b/.test(line);
}
