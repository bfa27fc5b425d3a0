// Knows a command that tests, lints or builds a project by the way that it begins.

const LAUNCHER = String.raw`(?:(?:npx|bunx|pnpm exec|(?:uv|poetry|pdm|hatch) run|bundle exec|(?:[\w./-]*/)?python[\d.]* -m) )`;
const WITH_TASK = [
  String.raw`(?:npm|pnpm|yarn|bun)(?: -[\w-]+)* (?:run(?: -[\w-]+)* [\w:.-]*\w|test|t\b)`,
  "(?:pnpm|yarn) (?:lint|build|check|typecheck)",
  String.raw`(?:cargo|go|deno|dotnet|mix|swift|zig|mvn|gradle|\./gradlew|\./mvnw) (?:test|nextest|check|build|clippy|vet|lint|verify)`,
  String.raw`(?:make|just|rake) (?:test|check|lint|ci)\b`,
  "node --test|ruff check|biome (?:check|ci|lint)",
];
const ALONE = "pytest|unittest|tox|nox|mypy|pyright|flake8|jest|vitest|mocha|tsc|eslint|rspec|phpunit|ctest";

/** The source of a pattern for the words that begin such a command. */
export const RUNNER: string = String.raw`${LAUNCHER}*(?:[\w./-]*/)?(?:${WITH_TASK.join("|")}|${ALONE})(?:[:-]\w+)*(?!\w)`;

const STARTS_WITH_RUNNER = new RegExp(String.raw`^(?:\w+=\S* |timeout \S+ |env )*${RUNNER}`);

export const isRunner = (command: string): boolean => STARTS_WITH_RUNNER.test(command);
