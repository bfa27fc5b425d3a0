// A plain process as the host of our subcommands. Nobody is there to ask, and it has no worker unless it is given one.

import { execute } from "../../commands/execute.ts";
import { COMMANDS } from "../../commands/index.ts";
import { type Host, Session } from "../../commands/session.ts";
import { UserError } from "../../errors.ts";
import type { Judge } from "../../judge/judge.ts";
import { agentDir } from "../../paths.ts";
import { findBash } from "../../process/windows.ts";
import { createJobProgress, createRunProgress } from "../../report/phase.ts";
import type { Worker } from "../../run/worker/worker.ts";
import { safeCard } from "../../text/card.ts";
import type { CallOptions } from "./pi.ts";

export interface HostOptions extends CallOptions {
  worker?: Worker;
  /** Judges to use in place of those that the user's pi runs. */
  judges?: Judge[];
}

function refuseWorker(): never {
  throw new UserError("That needs a worker of pi's, and there is none here.");
}

const NO_WORKER: Worker = { name: "none", work: refuseWorker, talk: () => [], async abort() {}, watch() {} };

export function createPlainHost({ cwd, outlet, worker = NO_WORKER, judges }: HostOptions): Host {
  let refresh: (() => void) | undefined;
  function showProgress(report: () => void): () => void {
    refresh = report;
    return () => {
      refresh = undefined;
    };
  }
  return {
    ...{ cwd, agentDir: agentDir(), env: process.env, hasUI: false, print: outlet.print },
    shell: () => ({ shell: findBash(), args: ["-c"] }),
    isIdle: () => true,
    observer: {
      show: (card) => outlet.show(safeCard(card)),
      emit: outlet.emit,
      refresh: () => refresh?.(),
      confirm: async () => false,
    },
    async models(settings, _, options) {
      // A missing bash must show before a token is spent.
      findBash();
      if (options?.isUnjudged) return { worker, judges: [] };
      return {
        worker,
        judges: judges ?? (await (await import("./pi.ts")).openInstalledJudges(settings, agentDir(), cwd)),
      };
    },
    follow: (context) => showProgress(createRunProgress(context, outlet.progress)),
    followJob: (name, phase) => showProgress(createJobProgress(name, phase, outlet.progress)),
    night: { flagsFor: refuseWorker, launch: refuseWorker, show() {} },
    describe: { program: refuseWorker, worker: () => worker.name },
  };
}

export function needsPi(word: string | undefined, cwd: string): boolean {
  const need = COMMANDS.find(({ name, aliases = [] }) => [name, ...aliases].includes(word ?? ""))?.needsPi;
  return word === "run" || (typeof need === "function" ? need(cwd) : need === true);
}

/** Carries out a command line, in the user's pi if it may need a worker. Resolves to the exit code, and never throws. */
export async function runCommandLine(words: string[], options: HostOptions): Promise<number> {
  const { worker, signal } = options;
  if (needsPi(words[0], options.cwd) && !worker && !words.includes("--external"))
    return (await import("./pi.ts")).runInPi(words, options);
  const session = new Session();
  const pause = (): unknown =>
    session.endAll({ outcome: "paused", reason: typeof signal?.reason === "string" ? signal.reason : "Aborted." });
  signal?.addEventListener("abort", pause);
  const executed = execute(words, session, () => createPlainHost(options));
  return executed.finally(() => signal?.removeEventListener("abort", pause));
}
