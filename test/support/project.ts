// A scratch project with scripted models, as both kinds of world see it, and the goal files that tests write.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inOrder } from "../../examples/scripted/replies.ts";
import { scratchRepo } from "./repo.ts";

export * from "../../examples/scripted/replies.ts";
export { eventually } from "../../examples/scripted/rpc.ts";

const scriptOf = (steps = []) => inOrder(...[steps].flat());

/** `worker`, `judge` and `second` are each steps, or one script. */
export const scriptsOf = ({ worker, judge, second }) => ({
  worker: scriptOf(worker),
  judge: scriptOf(judge),
  second: scriptOf(second),
});

/** Options: `files` (committed), or a `repo` of one's own; `cwd` within it; `goal` (a hand-written .wiggum/goal.md). */
export function projectOf(options, server) {
  const repo = options.repo ?? scratchRepo(options.files ?? { "README.md": "A project.\n" });
  const cwd = join(repo.dir, options.cwd ?? "");
  const wiggum = (...parts) => join(cwd, ".wiggum", ...parts);
  if (options.goal) repo.write({ [join(options.cwd ?? "", ".wiggum/goal.md")]: options.goal });

  const runs = () => (existsSync(wiggum("runs")) ? readdirSync(wiggum("runs")).sort() : []);
  const ledgerFile = (run = runs().at(-1) ?? "") => wiggum("runs", run, "ledger.jsonl");
  return {
    ...repo,
    ...{ cwd, server, runs, ledgerFile },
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

/** A goal file with this front matter. */
export function goalFile(front, body = "# Greet\n\nMake greeting.txt say hello.\n") {
  return `---\n${JSON.stringify(front, null, 1)}\n---\n${body}`;
}

export const check = (id, run, more = {}) => ({ type: "check", id, run, ...more });

export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The ids of the processes whose command line holds these words. An id that a fenced command reports is none of ours. */
export function listProcesses(words) {
  const { stdout } = spawnSync("ps", ["axww", "-o", "pid=", "-o", "command="], { encoding: "utf8" });
  return stdout.split("\n").flatMap((line) => (line.includes(words.trim()) ? Number.parseInt(line, 10) : []));
}
