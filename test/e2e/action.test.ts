// action.yml's own steps, run as a runner would run them, with real pi, a bare repo as the remote and a stand-in for the
// API. Installing is left out, and the two jobs of a goal share the artifact's folder.

import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { lines, NODE_RUNS_NEW_LINE, ROOT } from "../../examples/scripted/pi.ts";
import { MOUNTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { hook, writeFiles } from "../support/repo.ts";
import { bash, check, createWorld, done, goalFile, say } from "../support/world.ts";

const ACTION = parseYaml(readFileSync("action.yml", "utf8"));
const TOKEN = "the-token-1234";
const KEYS = { "judge-model": "scripted/judge", keys: "ANY_KEY=the-key-1234" };
/** Fails if it finds a secret or a name of the runner's files, or if it can write one of those. */
const SNOOP = `! { env; cat /proc/$PPID/environ; } 2> /dev/null | grep -aE 'the-(key|token)-1234|GITHUB_(ENV|PATH|OUTPUT)=' &&
! (echo A=1 >> "$RUNNER_TEMP/env") 2> /dev/null\n`;
const FILES = { "snoop.sh": SNOOP, "greeting.txt": "hello\n", "test/greet.test.sh": "grep -q hello greeting.txt\n" };
const HOWDY = { "greeting.txt": "howdy\n", "test/greet.test.sh": "grep -q howdy greeting.txt\n" };

async function onRunner(options) {
  const w = await createWorld(lines().at(-1), options);
  const temp = join(w.home, "runner");
  writeFiles(temp, { env: "", path: "", output: "", summary: "" });
  const api = { reviews: [], pulls: [] };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end();
    if (request.url === "/graphql")
      return response.end(
        JSON.stringify({ data: { repository: { pullRequest: { reviews: { nodes: api.reviews } } } } }),
      );
    if (api.pulls.length)
      return response.writeHead(422).end('{"errors":[{"message":"A pull request already exists"}]}');
    api.pulls.push({ url: request.url, ...body });
    response.writeHead(201).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const start = w.git("rev-parse", "HEAD").trim();
  w.git("update-ref", "refs/remotes/origin/main", start);
  const runner = {
    ...{ RUNNER_TEMP: temp, GITHUB_ACTION_PATH: ROOT, GITHUB_EVENT_PATH: join(temp, "event"), GH_TOKEN: TOKEN },
    ...{ GITHUB_ENV: join(temp, "env"), GITHUB_PATH: join(temp, "path"), GITHUB_OUTPUT: join(temp, "output") },
    ...{ GITHUB_STEP_SUMMARY: join(temp, "summary"), GITHUB_REPOSITORY: "us/app", GITHUB_REF_NAME: "main" },
    ...{ GITHUB_API_URL: url, GITHUB_GRAPHQL_URL: `${url}/graphql`, GITHUB_SERVER_URL: `file://${w.home}` },
    ...{ GITHUB_SHA: start, WIGGUM_PI_BIN: w.command[0] },
  };

  async function runAction(event, given, cwd = w.cwd) {
    expect(Object.keys(ACTION.inputs)).toEqual(expect.arrayContaining(Object.keys(given)));
    const inputs = { mode: ACTION.inputs.mode.default, token: TOKEN, ...given };
    let all = "";
    for (const step of ACTION.runs.steps.filter(({ run, name }) => run && name !== "Install")) {
      const [, operator, mode] = /^inputs\.mode (==|!=) '(\w+)'$/.exec(step.if) ?? [];
      if (step.if && (inputs.mode === mode) !== (operator === "==")) continue;
      const own = Object.entries(step.env).map(([name, value]) => [name, inputs[/inputs\.(\S+)/.exec(value)[1]] ?? ""]);
      const env = { ...w.env, ...runner, GITHUB_EVENT_NAME: event, ...Object.fromEntries(own) };
      const options = { cwd, env, extendEnv: false, all: true, reject: false };
      const result = await execa("bash", ["-eo", "pipefail", "-c", step.run], options);
      all += result.all;
      if (result.failed) return { exitCode: result.exitCode, all };
    }
    return { exitCode: 0, all };
  }

  /** Commits the change, and returns the commit. */
  function openPull(change, { from = "us/app", body = null } = {}) {
    w.write(change);
    w.git("commit", "-qam", "A change");
    const sha = w.git("rev-parse", "HEAD").trim();
    const head = { sha, repo: { full_name: from } };
    const pull = { number: 7, title: "Say howdy", body, user: { login: "eve" }, base: { ref: "main" }, head };
    writeFiles(temp, { event: JSON.stringify({ pull_request: pull }) });
    return sha;
  }
  return { w, api, runAction, openPull, read: (name) => readFileSync(join(temp, name), "utf8") };
}

describe.skipIf(!NODE_RUNS_NEW_LINE || !MOUNTS)("the action", () => {
  const GATE = { ...KEYS, setup: ". ./snoop.sh; echo ::error::forged", check: ". ./snoop.sh && sh test/greet.test.sh" };

  test("gates a pull request, whose text stays text and whose code gets no secret", async () => {
    const { w, runAction, openPull, read } = await onRunner({ files: FILES, judge: done("greeting.txt") });
    const body = `It's "on purpose" $(touch run) \`touch run\`\n::error::forged`;
    openPull(HOWDY, { body });
    const { exitCode, all } = await runAction("pull_request", GATE);
    expect(exitCode, all).toBe(0);
    expect(w.requests("judge")[0].text).toContain(`Say howdy\n\n${body}`);
    expect(all).toMatch(/::stop-commands::(\S+)\n::error::forged\s+::\1::/);
    expect([read("summary"), read("env"), w.git("ls-files", "--others", "run")]).toEqual([
      expect.stringContaining("## Goal done"),
      "",
      "",
    ]);
  });

  test("gates a fork with no judge, and only a maintainer's own review of this commit accepts", async () => {
    const { w, api, runAction, openPull, read } = await onRunner({ files: FILES });
    const sha = openPull(HOWDY, { from: "eve/app" });
    const review = {
      author: { login: "ada" },
      authorCanPushToRepository: true,
      lastEditedAt: null,
      body: `Fine.\r\n--accept ${sha}`,
    };
    const flaws = [
      { author: { login: "eve" } },
      { authorCanPushToRepository: false },
      { lastEditedAt: "2027-01-01T00:00:00Z" },
      { body: `--accept ${"0".repeat(40)}` },
      { body: `Do not --accept ${sha}` },
    ];
    api.reviews = flaws.map((flaw) => ({ ...review, ...flaw }));
    const inputs = { ...GATE, setup: "", keys: "ANY_KEY=" };
    expect(await runAction("pull_request", inputs)).toMatchObject({ exitCode: 4 });
    expect(read("summary")).toContain(`--accept ${sha}`);

    api.reviews.unshift(review);
    expect(await runAction("pull_request", inputs)).toMatchObject({ exitCode: 0 });
    expect([read("summary"), w.requests("judge")]).toEqual([expect.stringContaining("ada accepted 1 changed"), []]);
  });

  test("refuses pull_request_target, a weaker fence and a stored token, before any of the branch's code runs", async () => {
    const { w, runAction, openPull } = await onRunner({ files: FILES });
    openPull(HOWDY);
    const refusal = (why) => ({ exitCode: 1, all: expect.stringMatching(RegExp(`^::error::.*${why}.*$`)) });
    expect(await runAction("pull_request_target", GATE)).toEqual(refusal("Use pull_request"));
    const { PATH } = w.env;
    withoutBubblewrap();
    w.env.PATH = process.env.PATH;
    expect(await runAction("pull_request", GATE)).toEqual(refusal("with bubblewrap"));
    w.env.PATH = PATH;
    w.git("config", "http.https://github.com/.extraheader", "AUTHORIZATION: basic abc");
    expect(await runAction("pull_request", GATE)).toEqual(refusal("persist-credentials: false"));
  });

  test("proves a goal with no secret in reach, and a second job opens its pull request once", async () => {
    const goal = goalFile({ criteria: [check("greets", ". ./snoop.sh && grep -q howdy greeting.txt")] });
    const { w, api, runAction, read } = await onRunner({
      files: { ...FILES, "goals/say it.md": goal },
      worker: [bash(". ./snoop.sh && echo howdy > greeting.txt"), say("Commit: Say howdy")],
      judge: done("greeting.txt"),
    });
    const remote = join(w.home, "us/app");
    w.git("clone", "-q", "--bare", ".", remote);
    hook(w, ". ./snoop.sh");
    hook(w, "exit 1", "pre-push");
    const inputs = { goal: "goals/say it.md", "worker-model": "scripted/worker", ...KEYS };
    const worked = await runAction("workflow_dispatch", { mode: "goal", ...inputs });
    expect([worked.exitCode, read("output")], worked.all).toEqual([0, "name=say-it\n"]);

    const empty = join(w.home, "second-job");
    mkdirSync(empty);
    const publish = () => runAction("workflow_dispatch", { mode: "publish", goal: inputs.goal }, empty);
    expect([await publish(), await publish()]).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
    expect(api.pulls).toMatchObject([
      { url: "/repos/us/app/pulls", base: "main", body: expect.stringContaining("Goal done") },
    ]);
    expect(w.git("-C", remote, "rev-parse", api.pulls[0].head)).toBe(w.git("rev-parse", "HEAD"));
  });
});
