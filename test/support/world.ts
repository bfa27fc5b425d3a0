// A scratch project, a scratch home and scripted models, for tests that drive real pi as a user would.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, onTestFinished } from "vitest";
import { EXTENSION, lines, scriptedHome } from "../../examples/scripted/pi.ts";
import { inOrder } from "../../examples/scripted/replies.ts";
import { startRpc } from "../../examples/scripted/rpc.ts";
import { serve } from "../../examples/scripted/server.ts";
import { scratchDir, scratchRepo, writeFiles } from "./repo.ts";

export * from "../../examples/scripted/replies.ts";
export { eventually } from "../../examples/scripted/rpc.ts";

/** Declares the same tests once for each line of pi that this Node runs. PI_LINE=0.73.1 picks one. */
export function onEachLine(title, declare) {
  for (const line of lines().filter(({ version }) => version === (process.env.PI_LINE ?? version))) {
    describe(`${title}, on pi ${line.version}`, () => declare((options = {}) => createWorld(line, options), line));
  }
}

/**
 * Options: `files` (committed), or a `repo` of one's own; `cwd` within it; `goal` (a hand-written .wiggum/goal.md);
 * `worker`, `judge` and `second` (steps, or one script); `env` (undefined unsets); `settings` and `models` for pi;
 * `args` for pi, in place of the `-e` that loads this checkout.
 */
export async function createWorld(line, options) {
  const repo = options.repo ?? scratchRepo(options.files ?? { "README.md": "A project.\n" });
  const cwd = join(repo.dir, options.cwd ?? "");
  const wiggum = (...parts) => join(cwd, ".wiggum", ...parts);
  if (options.goal) repo.write({ [join(options.cwd ?? "", ".wiggum/goal.md")]: options.goal });

  const scriptOf = (steps = []) => inOrder(...[steps].flat());
  const server = await serve({
    worker: scriptOf(options.worker),
    judge: scriptOf(options.judge),
    second: scriptOf(options.second),
  });
  const home = scratchDir();
  const settings = { retry: { enabled: false }, ...options.settings };
  const env = { ...scriptedHome(home, server.url, { settings, models: options.models }), ...options.env };
  const command = [line.cli, ...(options.args ?? ["-e", EXTENSION])];
  const cleanUps = [];
  onTestFinished(async () => {
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
    await server.close();
  });

  /** Runs pi to its end. The result has exitCode, stdout, stderr and all; until then it is the process. */
  function pi(...args) {
    const child = execa(process.execPath, [...command, ...args], {
      cwd,
      env,
      extendEnv: false,
      stdin: "ignore",
      all: true,
      reject: false,
    });
    cleanUps.push(() => child.kill() && child);
    return child;
  }

  const runs = () => (existsSync(wiggum("runs")) ? readdirSync(wiggum("runs")).sort() : []);
  const ledgerFile = (run = runs().at(-1) ?? "") => wiggum("runs", run, "ledger.jsonl");
  return {
    ...repo,
    ...{ cwd, home, env, command, server, pi, runs, ledgerFile },
    /** `pi -p "/goal …"` */
    goal: (input) => pi("-p", `/goal ${input}`.trim()),
    rpc(...args) {
      const rpc = startRpc([...command, ...args], cwd, env);
      cleanUps.push(() => rpc.quit("SIGKILL"));
      return rpc;
    },
    /** Gives a model new steps. */
    script(model, steps) {
      server.scripts[model] = scriptOf(steps);
    },
    requests: (model) => server.requests.filter((request) => request.model === model),
    /** The latest run's events, or those of one type. */
    events(type?) {
      const text = existsSync(ledgerFile()) ? readFileSync(ledgerFile(), "utf8") : "";
      const events = text
        .split("\n")
        .slice(0, -1)
        .map((entry) => JSON.parse(entry));
      return events.filter((event) => !type || event.type === type);
    },
    archives: () =>
      (existsSync(wiggum("completed")) ? readdirSync(wiggum("completed")) : []).map((name) =>
        readFileSync(wiggum("completed", name), "utf8"),
      ),
    escalation: () => (existsSync(wiggum(".escalate")) ? readFileSync(wiggum(".escalate"), "utf8") : undefined),
  };
}

/** The `args` that load an extension with this source, and then this checkout. */
export function besideExtension(source) {
  const dir = scratchDir();
  writeFiles(dir, { "other.js": source });
  return ["-e", join(dir, "other.js"), "-e", EXTENSION];
}

/** A goal file with this front matter. */
export function goalFile(front, body = "# Greet\n\nMake greeting.txt say hello.\n") {
  return `---\n${JSON.stringify(front, null, 1)}\n---\n${body}`;
}

export const check = (id, run, more = {}) => ({ type: "check", id, run, ...more });

export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}
