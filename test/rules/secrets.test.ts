// What a project's .env files hold stays in them.

import { expect, test } from "vitest";
import { bash, check, done, draft, goalFile, say, world, write } from "../support/engine.ts";
import { night } from "../support/night.ts";
import { identified } from "../support/repo.ts";

const works = [write({ "greeting.txt": "hello\n" }), say("Done.")];
const judge = done("greeting.txt");

test("a check prints values of .env files in folders below, one of them made by the worker", async () => {
  const values = ["nested-horse-Battery", "later-horse-Battery"];
  const run = "cat apps/api/.env local/web/.env.local | cut -d= -f2; grep -q hello greeting.txt";
  const w = await world({
    files: {
      ".gitignore": ".env\nlocal/\n",
      "set-up.sh": "mkdir -p local/web; sed s/nested/later/ apps/api/.env > local/web/.env.local",
    },
    goal: goalFile({ criteria: [check("says", run)] }),
    worker: [bash("sh set-up.sh"), ...works],
    judge,
  });
  w.write({ "apps/api/.env": `DB_PASSWORD=${values[0]}\n` });
  const { all, exitCode } = await w.goal("start");
  expect(exitCode, all).toBe(0);
  expect(w.requests("judge")[0].text).toContain("[masked]\n[masked]");
  const said = JSON.stringify([all, w.server.requests, w.events(), w.archives()]);
  for (const value of values) expect(said).not.toContain(value);
});

test("--commit takes no .env with secrets, be it the user's or a script's, and takes one with none", async () => {
  const script = "echo NEW=1 >> .env; mkdir api; cp .env api/.env; echo PORT=80 > .env.production";
  const worker = [bash("sh set-up.sh"), ...works];
  const w = identified(await world({ files: { "set-up.sh": script }, goal: goalFile({}), worker, judge }));
  w.write({ ".env": "DB_PASSWORD=committed-horse-Battery\n" });
  const { all, exitCode } = await w.goal("start --commit");
  expect(exitCode, all).toBe(0);
  expect(w.git("show", "--name-only", "--format=")).toBe(".env.production\ngreeting.txt");
  expect(all).toMatch(/Not committed.*api\/\.env/);
});

test("a value among the request's first words is in no name or title", async () => {
  const worker = [draft(goalFile({})), ...works];
  const w = await night({ goal: undefined, files: { ".gitignore": ".env\n" }, worker });
  w.write({ "apps/api/.env": "DB_PASSWORD=tangerine77\n" });
  const { all, exitCode } = await w.goal('--isolate "Replace tangerine77 by a greeting"');
  expect(exitCode, all).toBe(0);
  const shown = [all, w.git("branch"), w.git("log", "--all"), JSON.stringify(await w.queue())].join("\n");
  expect(shown).toContain("goal/replace-greeting");
  expect(shown).not.toContain("tangerine77");
});
