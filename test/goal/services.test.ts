import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";

const read = (yaml) => parseGoal(`---\n${yaml}\n---\nServe it.\n`);
const DB = "services: { id: my-db, run: db }\n";

test("variables keep their spelling and their values", () => {
  const goal = read(`${DB}Env:\n  Mixed_Case: 007\n  type: ON\n  EMPTY:\n  URL: "pg://localhost:\${PORT_MY_DB}/a=b"`);
  expect(goal.services).toEqual([{ id: "my-db", run: "db" }]);
  expect(goal.env).toEqual(["Mixed_Case=007", "type=ON", "EMPTY=", `URL=pg://localhost:\${PORT_MY_DB}/a=b`]);
});

test("another tool's keys of these names set nothing", () => {
  expect(read("task: ship\nenv: production\nservices: [api, web]\nend: friday")).not.toHaveProperty("env");
});

test.each([
  ["services: npm start", /line 2.*must be "key: value" pairs. The keys are: id, run/i],
  ["services: [{ id: db }]", /run is missing/],
  ["services: [{ run: db }]", /id is missing/],
  ["services: [{ id: db, run: a, redy: b }]", /redy is not a known key.*ready/],
  ["services: [{ id: a b, run: a }]", /id must be a short name/],
  ["services: [{ id: a-b, run: a }, { id: A_B, run: a }]", /second service PORT_A_B/],
  ["env: [A=1]", /env must be "NAME: value" pairs/],
  ["env: { A=1 }", /A=1 (is no name|must be text)/],
  ["env: { A: [1] }", /A must be text/],
  ["env: { A: 1, A: 2 }", /A is given twice/],
  [`${DB}env: { URL: "x:$PORT_DB" }`, /line 3.*\$PORT_DB, which is the port of no service. Use \$PORT_MY_DB/i],
  [`${DB}env: { URL: "x:$PORT" }`, /Use \$PORT_MY_DB/],
  [`${DB}env: { PORT_MY_DB: 5432 }`, /free port that we choose/],
  ["env: { PATH: /opt/bin }", /would hide every program/],
  ["env: { WIGGUM_DISABLE: fence }", /a goal file cannot change/],
])("%s is refused", (yaml, message) => {
  expect(() => read(yaml)).toThrow(message);
});
