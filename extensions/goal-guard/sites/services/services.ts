// The services of one fence. Each start has new ports and empty scratch folders, so that neither older code nor older
// data can answer. Whoever changes the site's files stops them, and the next command starts them again.

import { delimiter } from "node:path";
import pLimit from "p-limit";
import { namePortVariable, type Surroundings, splitAssignment, VARIABLE } from "../../goal/services.ts";
import type { CommandResult, Runner } from "../../process/check.ts";
import { paragraphs, texts } from "../../text/format.ts";
import { findFreePorts } from "./ports.ts";
import { type Launched, launch, logFolder, type ServiceHost } from "./service.ts";

export interface Services {
  /** `PORT_<ID>` and `env`. The ports are those of the services that run, or else of the next start. */
  listVariables(goal: Surroundings): Promise<Record<string, string>>;
  /** Starts in order those that have not been started, and stops at one that does not come up. */
  start(goal: Surroundings, signal: AbortSignal): Promise<void>;
  /** Whether anything was started since the last `stop`. */
  isStarted(): boolean;
  /** Lets the next `start` try again those that have ended by themselves. */
  forgetEnded(): Promise<void>;
  /** What has become of those that are down, with their logs. Empty if none is. */
  describeOutages(): string;
  /** Gives each command the variables and the services. `start` takes the place of the plain one. */
  serve(goal: Surroundings, run: Runner, signal: AbortSignal, start?: () => Promise<void>): Runner;
  stop(): Promise<void>;
}

export function createServices(host: ServiceHost): Services {
  const inTurn = pLimit(1);
  const ports = new Map<string, number>();
  const launched = new Map<string, Launched>();

  async function listVariables({ services = [], env = [] }: Surroundings): Promise<Record<string, string>> {
    if (services.some(({ id }) => !ports.has(id))) {
      const free = await findFreePorts(services.length);
      for (const [at, { id }] of services.entries()) if (!ports.has(id)) ports.set(id, free[at] ?? 0);
    }
    const variables = Object.fromEntries(services.map(({ id }) => [namePortVariable(id), String(ports.get(id))]));
    if (services.length) variables.SERVICE_LOGS = logFolder(host.fence);
    for (const [name, value] of env.map(splitAssignment))
      variables[name] = expand(host.repoint?.(value) ?? value, { ...findInherited(host), ...variables });
    return variables;
  }

  /** A service that the goal is to build holds up no other, and no command, unless `all` are demanded. */
  function listDown(all: boolean): Launched[] {
    return [...launched.values()].filter((each) => (all || !each.service.down_at_start) && each.findOutage());
  }
  const describe = (down: Launched[]): string => paragraphs(down.map((each) => each.findOutage()?.text));

  async function endAll(): Promise<void> {
    if (launched.size === 0) return;
    for (const each of [...launched.values()].reverse()) await each.end();
    launched.clear();
    ports.clear();
  }

  async function startRest(goal: Surroundings, signal: AbortSignal): Promise<void> {
    const variables = await listVariables(goal);
    for (const service of goal.services ?? []) {
      if (listDown(false).length) return;
      if (launched.has(service.id)) continue;
      const started = launch(host, service, ports.get(service.id) ?? 0, variables);
      launched.set(service.id, started);
      await started.awaitReady(signal).catch(async () => {
        await endAll();
        throw signal.reason;
      });
    }
  }
  const start: Services["start"] = (goal, signal) => inTurn(startRest, goal, signal);
  const stop = (): Promise<void> => inTurn(endAll);

  function serve(goal: Surroundings, run: Runner, signal: AbortSignal, startAll = () => start(goal, signal)): Runner {
    return async (command, options) => {
      const { services: need } = options;
      await (need === "none" ? stop() : startAll());
      // A watcher may live on when the server below it has crashed.
      if (need === "all") for (const each of launched.values()) await each.awaitReady(signal);
      const absent = listDown(need === "all");
      // The judge may be able to use what a probe prints without them.
      if (absent.length && !host.fence.policy.probe) return failFor(absent, NOT_RUN, "before");
      const result = await run(command, { ...options, env: { ...(await listVariables(goal)), ...options.env } });
      if (absent.length) return failFor(absent, result, "before");
      const died = listDown(need === "all");
      if (died.length) return failFor(died, result, "during");
      const awaited = result.exitCode === 0 ? [] : listDown(true);
      return awaited.length ? { ...result, output: paragraphs([result.output, describe(awaited)]) } : result;
    };
  }

  function failFor(down: Launched[], result: CommandResult, outage: CommandResult["outage"]): CommandResult {
    return { ...result, outage, exitCode: undefined, output: paragraphs([result.output.trimEnd(), describe(down)]) };
  }

  async function forgetEnded(): Promise<void> {
    for (const each of listDown(true).filter((down) => down.findOutage()?.cause !== "late")) {
      await each.end();
      launched.delete(each.service.id);
    }
  }

  return {
    listVariables,
    start,
    serve,
    stop,
    isStarted: () => launched.size > 0,
    forgetEnded: () => inTurn(forgetEnded),
    describeOutages: () => describe(listDown(true)),
  };
}

const NOT_RUN: CommandResult = { exitCode: undefined, timedOut: false, ms: 0, output: "", cut: false };

/** The variables that a command has anyway. Those that the fence withholds are undefined. */
function findInherited({ fence, shell }: ServiceHost): NodeJS.ProcessEnv {
  const inherited = { ...process.env, ...fence.env };
  return {
    ...inherited,
    PWD: fence.seenCwd ?? fence.policy.cwd,
    PATH: texts([shell.bin, inherited.PATH]).join(delimiter),
  };
}

/** A `$` before any other name stays as it is, since it may be part of a password. */
function expand(value: string, variables: NodeJS.ProcessEnv): string {
  return value.replace(VARIABLE, (written, bare?: string, braced = "") => {
    const name = bare ?? braced;
    return Object.hasOwn(variables, name) ? (variables[name] ?? "") : written;
  });
}
