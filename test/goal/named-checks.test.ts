import { expect, test } from "vitest";
import { findNamedCommands } from "../../extensions/goal-guard/goal/request/named-checks.ts";

test.each([
  ["Fix add so that npm test passes", ["npm test"]],
  ["make `cargo test --all` pass.", ["cargo test --all"]],
  ["Go on until pytest -q tests/test_a.py is green", ["pytest -q tests/test_a.py"]],
  ["`npm run lint`, `npm test` and `./ci.sh` must all pass", ["npm run lint", "npm test", "./ci.sh"]],
  ['Keep "go test ./..." passing', ["go test ./..."]],
  ["Get go test ./... to pass, and tsc --noEmit exits 0", ["go test ./...", "tsc --noEmit"]],
  ["Do not stop until `make ci` succeeds", ["make ci"]],
  ["It must pass `python -m pytest`.", ["python -m pytest"]],
  ["The parser does not trim so that is why, so make sure npm run test:unit passes", ["npm run test:unit"]],
  ["Fix the dates that do not parse so npm test passes", ["npm test"]],
  ["fix add so that `mvn -B test` passes", ["mvn -B test"]],
  ["fix add so that mvn -B test passes", ["mvn -B test"]],
  ["It must pass mvn clean install", ["mvn clean install"]],
  ["Keep ./mvnw -q -pl core compile test green", ["./mvnw -q -pl core compile test"]],
  ["make ./gradlew :app:testDebugUnitTest pass", ["./gradlew :app:testDebugUnitTest"]],
  ["`gradle spotlessApply e2e` must succeed", ["gradle spotlessApply e2e"]],
  ["cargo +nightly test and make -C lib test must pass", ["cargo +nightly test", "make -C lib test"]],
  ["Get pnpm --filter web test to pass", ["pnpm --filter web test"]],
  ["Make the tests pass", []],
  ["make the test pass", []],
  ["Upgrade gradle so the build passes", []],
  ["make sure the cargo integration test passes", []],
  ["`npm test` does not need to pass", []],
  ["There is no need to make `npm test` pass", []],
  ["Tell me whether `npm test` passes", []],
  ["Explain why pytest passes", []],
  ["Never run `npm publish`. `parse()` passes the value on", []],
  ["`npm run dev` passes the port to the server", []],
  ["Port the tests from jest to vitest", []],
  ["```\nnpm test passes\n```", []],
])("%s", (text, commands) => {
  expect(findNamedCommands(text)).toEqual(commands);
});
