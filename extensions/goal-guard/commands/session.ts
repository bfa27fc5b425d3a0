// The program that a subcommand was typed into, and the one job that it may have going at a time.

import { UserError } from "../errors.ts";
import { requireLinkRight } from "../folder/links.ts";
import { openFolder } from "../folder/open.ts";
import type { Ending, Observer } from "../live-run.ts";
import { keepAwake } from "../process/awake.ts";
import type { Shell } from "../process/command.ts";
import type { Ticket } from "../queue/ticket.ts";
import type { Phase } from "../report/phase.ts";
import type { Context, Models, Ports } from "../run/context.ts";
import { drive } from "../run/drive.ts";
import { runToEnd } from "../run/hold.ts";
import { withHeadStart } from "../run/worker/head-start.ts";
import type { Briefing } from "../run/worker/notes.ts";
import { createHaltedHooks } from "../run/worker/turn.ts";
import type { Worker } from "../run/worker/worker.ts";
import { readSettings, type Settings } from "../settings.ts";

export type Opener = (ports: Ports, models: Models) => Promise<Context>;

export interface Host {
  cwd: string;
  /** The user's folder, where `cwd` is a worktree of it. */
  home?: string;
  /** Where the user's own templates and hidden checks are. */
  agentDir: string;
  env: NodeJS.ProcessEnv;
  hasUI: boolean;
  observer: Observer;
  shell(): Shell;
  isIdle(): boolean;
  /** Chooses the judges before a token is spent, or says why it cannot. */
  models(settings: Settings, signal: AbortSignal, options?: { isUnjudged: boolean }): Promise<Models>;
  /** A document for a script: JSON or TSV, with nothing around it. */
  print(text: string): void;
  /** Absent where there is no editor. Resolves to nothing if the user gives up. */
  edit?(title: string, text: string): Promise<string | undefined>;
  /** Absent where nobody is there. Resolves to the line that the user types, or to nothing if they decline or are silent. */
  ask?(question: string, signal: AbortSignal): Promise<string | undefined>;
  /** Shows a run as it goes. `wasAsked` says that a command of the user's ended it. */
  follow(context: Context): (ending: Ending, how: { wasDriven: boolean; wasAsked: boolean }) => void;
  /** Shows the progress of a subcommand that works on a record, until the returned function is called. */
  followJob(name: string, phase: () => Phase | undefined, abort: () => void): () => void;
  night: {
    /** The flags for a pi that is set up as this one is, on that model or else the present one. Throws if there is none such. */
    flagsFor(model: string | undefined): string[];
    /** Starts the process that calls `workOn` for this ticket, and outlives us. Returns its id. */
    launch(ticket: Ticket): number;
    /** One line for each goal that is handed over and not over. */
    show(lines: string[]): void;
  };
  /** For /goal doctor. Each throws what is wrong. */
  describe: Record<"program" | "worker", () => string>;
}

export interface Job {
  context: Context;
  models: Models;
  drive(briefing?: Briefing, lastWords?: string): Promise<void>;
}

interface Active {
  /** Absent while the run is being opened, and for a job that is no run. */
  context?: Context;
  /** The worker has been set going. A job such as /goal check never does that. */
  isDriven?: boolean;
  /** Aborted, with the `Ending` as its reason, to end the job. */
  controller: AbortController;
  over: Promise<unknown>;
}

export class Session {
  active?: Active;
  /** `watchTickets` is polling the goals that were handed over. */
  isWatching = false;
  isClosed = false;

  #endAll?: Ending;

  /** As `end`, and also for a job that has yet to begin. */
  endAll(ending: Ending): Promise<void> {
    this.#endAll = ending;
    return this.end(ending);
  }

  close(why: string): Promise<void> {
    this.isClosed = true;
    return this.end({ outcome: "paused", reason: `pi's session ended (${why}).`, byShutdown: true });
  }

  /** Does a job that must have the session to itself. /goal stop and the session's end abort its signal. */
  occupy<T>(job: (signal: AbortSignal, active: Active) => Promise<T>): Promise<T> {
    if (this.active) throw new UserError("A goal is already running here. /goal pause or /goal stop comes first.");
    const allowSleep = keepAwake();
    const result = Promise.resolve()
      .then(() => job(active.controller.signal, active))
      .finally(() => {
        this.active = undefined;
        allowSleep();
      });
    const active: Active = { controller: new AbortController(), over: result.catch(() => {}) };
    this.active = active;
    if (this.#endAll) active.controller.abort(this.#endAll);
    return result;
  }

  /** Ends the job that is going on, and waits until it has. */
  async end(ending: Ending): Promise<void> {
    this.active?.controller.abort(ending);
    this.active?.context?.control.halt(ending);
    await this.active?.over;
  }

  /** Opens a run and does a job on it, to its end. */
  run(host: Host, open: Opener, job: (job: Job) => Promise<void>): Promise<Ending> {
    return this.occupy(async (signal, active) => {
      if (!host.isIdle())
        throw new UserError("pi is still working. Wait for it, or press Esc, and then give the command again.");
      const ports = createPorts(host, readSettings(host.env, host.cwd));
      const { judges, ...given } = await chooseModels(host, ports.settings, signal);
      const worker = withHeadStart(given.worker);
      const context = await open(ports, { worker, judges }).catch(async (error) => {
        await worker.callOff();
        throw error;
      });
      const { control } = context;
      active.context = context;
      if (signal.aborted) control.halt(signal.reason);

      // Whoever makes the worker run, it must find the user's files in place, and no command of ours at work.
      const watch: Worker["watch"] = (hooks) =>
        worker.watch({
          ...hooks,
          async beforeMessage() {
            await hooks.beforeMessage?.();
            if (control.ending) await active.over;
          },
        });
      watch({
        beforeMessage: async () => void control.halt({ outcome: "paused", reason: "Interrupted by your message." }),
      });
      const models = { worker: { ...worker, watch }, judges };
      let leave: ReturnType<Host["follow"]> | undefined;
      const ending = await runToEnd(context, models.judges, async () => {
        leave = host.follow(context);
        const driveOn: Job["drive"] = (...given) => {
          active.isDriven = true;
          return drive(context, models, ...given);
        };
        if (!control.ending) await job({ context, models, drive: driveOn });
      });

      await worker.callOff();
      worker.watch(createHaltedHooks(ports));
      leave?.(ending, { wasDriven: active.isDriven === true, wasAsked: signal.aborted });
      return ending;
    });
  }

  requireFree(): void {
    const fix = "/goal pause or /goal stop comes first.";
    if (this.active) throw new UserError(`A goal is running here, and is verified at every stop. ${fix}`);
  }
}

export async function chooseModels(host: Host, settings: Settings, signal: AbortSignal): Promise<Models> {
  await requireLinkRight(host.cwd);
  const models = await host.models(settings, signal);
  const { name } = models.worker;
  const title = `${name} will judge its own work. WIGGUM_JUDGE_MODEL can name a better, independent judge.`;
  if (models.judges[0]?.name === name) host.observer.show({ tone: "warning", title });
  return models;
}

export function createPorts({ cwd, home, agentDir, observer, shell }: Host, settings: Settings): Ports {
  return { cwd, home, agentDir, settings, observer, openFolder: () => openFolder(cwd, shell, observer.show) };
}

/** Ports for work on a run's record. No judge is chosen and no model is called, so only the settings of the fence matter. */
export function createRecordPorts(host: Host, cwd: string): Ports {
  const { WIGGUM_WRITABLE, WIGGUM_WITHHOLD, WIGGUM_DISABLE } = host.env;
  const settings = readSettings({ WIGGUM_WRITABLE, WIGGUM_WITHHOLD, WIGGUM_DISABLE }, host.cwd);
  return createPorts({ ...host, cwd, home: host.home ?? host.cwd }, settings);
}
