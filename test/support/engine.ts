// A host for /goal in this process, with real git and real commands, for tests of rules that do not turn on pi.

import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { execute } from "../../extensions/goal-guard/commands/execute.ts";
import { Session } from "../../extensions/goal-guard/commands/session.ts";
import { workOn } from "../../extensions/goal-guard/commands/tickets/work.ts";
import { answerEvent } from "../../extensions/goal-guard/hosts/hook/protocol.ts";
import { phaseText } from "../../extensions/goal-guard/report/phase.ts";
import { cardText, safeCard } from "../../extensions/goal-guard/text/card.ts";
import { hurryClock } from "./clock.ts";
import { scriptedJudge, scriptedWorker } from "./ports.ts";
import { eventually, projectOf, scriptsOf } from "./project.ts";
import { rememberTrees } from "./remembered.ts";
import { scratchDir } from "./repo.ts";

export * from "./project.ts";

/**
 * Takes the options of `projectOf` and `scriptsOf`, and `env`. With `alwaysScan`, git takes every snapshot. With
 * `realClock`, back-offs, the polls of a pending check and the wait after a swap take their full time. With `takesImages`, the
 * judges can be shown images.
 */
export async function world(options = {}) {
  if (!options.alwaysScan) rememberTrees();
  if (!options.realClock) hurryClock();
  const server = { scripts: scriptsOf(options), requests: [] };
  const project = projectOf(options, server);
  const home = scratchDir();
  const env = { HOME: home, PI_CODING_AGENT_DIR: join(home, "agent"), ...options.env };
  const sessions = [];
  onTestFinished(async () => {
    await Promise.all(sessions.map((session) => session.close("the test is over")));
    await Promise.all(launched);
    vi.unstubAllEnvs();
  });

  const launched = [];
  /** In place of a pi of its own, an isolated run gets a session here, and a worker that follows the script of its model. */
  function launch(ticket) {
    const { session, hostFor } = open(
      false,
      () => {},
      () => {},
      ticket.worktree.cwd,
      ticket.launch.flags[0],
      { ...env, ...ticket.launch.env },
    );
    launched.push(setImmediate().then(() => workOn(ticket, session, hostFor(false))));
    return process.pid;
  }

  /** Starts a session. `say` hears each card or document, and `status` each phase. */
  function open(hasUI, say, status, cwd = project.cwd, model = "worker", hostEnv = env) {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const session = new Session();
    sessions.push(session);
    const worker = scriptedWorker(server, cwd, model);
    let refresh = () => {};
    const follow = (name, phase) => {
      refresh = () => status(`${name} · ${phaseText(phase() ?? { name: "starting" })}`);
      return () => {
        refresh = () => {};
      };
    };
    const hostFor = (forScript) => ({
      cwd,
      agentDir: env.PI_CODING_AGENT_DIR,
      env: hostEnv,
      hasUI,
      shell: () => ({ shell: "/bin/bash", args: ["-c"] }),
      isIdle: () => true,
      print: (text) => say(text, true),
      observer: {
        show: (card) => say(cardText(safeCard(card), hasUI), card.result && !forScript),
        emit() {},
        refresh: () => refresh(),
        confirm: async () => false,
      },
      models: async ({ secondJudgeModel, fallbackJudgeModel }) => ({
        worker,
        judges: ["judge", ...(secondJudgeModel ? ["second"] : [])].map((model, at) => ({
          ...scriptedJudge(server, model, options.takesImages),
          fallback: at === 0 && fallbackJudgeModel ? scriptedJudge(server, fallbackJudgeModel) : undefined,
        })),
      }),
      follow: (context) => follow("goal", context.observer.phase),
      followJob: follow,
      night: { launch, flagsFor: (name = "worker") => [name], show: (lines) => status(lines.join("\n")) },
    });
    return { session, hostFor, type: (input) => execute(input, session, hostFor) };
  }

  return {
    ...project,
    home,
    env,
    /** Ends every session, as a shutdown of the machine does. */
    async reboot() {
      await Promise.all(sessions.map((session) => session.close("quit")));
      await Promise.all(launched);
    },
    /** One command in a session of its own, with nobody there, as under `pi -p`. */
    async goal(input) {
      const said = [];
      const say = (text, isResult = false) => said.push({ text, isResult });
      const exitCode = await open(false, say, say).type(input);
      const join = (keep) => said.flatMap((each) => (keep(each) ? [each.text] : [])).join("\n");
      const [stdout, stderr] = [join(({ isResult }) => isResult), join(({ isResult }) => !isResult)];
      return { exitCode, stdout, stderr, all: join(() => true) };
    },
    /** Resolves to the answer to one event of another agent's. */
    hook(event, deadline?) {
      const { session, hostFor } = open(
        false,
        () => {},
        () => {},
      );
      return answerEvent(event, hostFor(false), session, deadline);
    },
    /** A session that stays open between commands, with a user there. With `ask`, they answer questions. */
    session(ask?) {
      const [said, statuses, heard] = [[], [], new Set()];
      const { session, hostFor } = open(
        true,
        (text) => said.push(text),
        (text) => statuses.push(text),
      );
      return {
        type: (message) => void execute(message.replace(/^\/goal/, ""), session, (json) => ({ ...hostFor(json), ask })),
        notices: () => said.join("\n"),
        statuses: () => statuses,
        /** Waits for a notice that has not been waited for before, and returns it. */
        async notice(pattern) {
          const find = () => said.findIndex((text, index) => !heard.has(index) && pattern.test(text));
          await eventually(
            () => find() >= 0,
            () => `No notice matches ${pattern}:\n${said.join("\n")}`,
            30_000,
          );
          const index = find();
          heard.add(index);
          return said[index];
        },
      };
    },
  };
}
