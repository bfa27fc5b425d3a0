// The API. Each call is one subcommand: its JSON is the result, and its error is thrown.

import { resolve } from "node:path";
import type { z } from "zod";
import type { CheckJson } from "../../commands/check.ts";
import type { Command } from "../../commands/command.ts";
import type { compare, diff } from "../../commands/compare.ts";
import type { HistoryJson, RunsJson } from "../../commands/history.ts";
import type { pareto } from "../../commands/pareto.ts";
import { parseWords } from "../../commands/parse.ts";
import type { prune } from "../../commands/prune.ts";
import type { queue } from "../../commands/queue.ts";
import type { replay } from "../../commands/replay.ts";
import type { report } from "../../commands/report.ts";
import type { rescore } from "../../commands/rescore.ts";
import type { restore } from "../../commands/restore.ts";
import { messageOf } from "../../errors.ts";
import { tryLstat } from "../../files.ts";
import type { LedgerEvent } from "../../ledger/events.ts";
import type { AttemptsJson } from "../../report/attempts.ts";
import type { StatusJson } from "../../report/status.ts";
import { readSettings } from "../../settings.ts";
import { type HostOptions, needsPi, runCommandLine } from "../cli/host.ts";
import { findInstalledPi } from "../cli/pi.ts";
import { adaptJudge, adaptWorker, type JudgeFunction, type WorkerFunction } from "./models.ts";

export class GoalGuardError extends Error {
  override name = "GoalGuardError";
  readonly code: "usage" | "no-pi" | "no-run" | "aborted" | "failed";

  constructor(code: GoalGuardError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export interface Call {
  /** The project's folder. By default, the present one. */
  cwd?: string;
  /** Pauses the work. Files that are swapped out are put back first. */
  signal?: AbortSignal;
  /** Hears each event as it is written to the ledger. If it throws, the work is paused and the call rejects. */
  onEvent?(event: LedgerEvent): void;
}

type Options = Call & Pick<HostOptions, "worker" | "judges" | "piFlags">;

async function callSubcommand<Json>(words: string[], { onEvent, ...options }: Options): Promise<Json> {
  const cwd = resolve(options.cwd ?? "");
  if (!tryLstat(`${cwd}/.`))
    throw new GoalGuardError("usage", `${cwd} is no folder. Name the project's folder as cwd.`);
  const settings = withErrorCode("usage", () => parseWords(words) && readSettings(process.env, cwd));
  if ((needsPi(words[0], cwd) || (words[0] === "check" && !words.includes("--no-judge"))) && !options.judges)
    withErrorCode("no-pi", () => findInstalledPi(settings));

  const listenerFailure = new AbortController();
  const signal = AbortSignal.any([listenerFailure.signal, options.signal ?? []].flat());
  let json: (Json & { error?: string }) | undefined;
  const outlet: HostOptions["outlet"] = {
    show() {},
    progress() {},
    print(text) {
      json = JSON.parse(text);
    },
    emit(event) {
      try {
        if (!listenerFailure.signal.aborted) onEvent?.(event);
      } catch (error) {
        listenerFailure.abort(error);
      }
    },
  };
  if (!signal.aborted) await runCommandLine([...words, "--json"], { ...options, cwd, signal, outlet });
  listenerFailure.signal.throwIfAborted();
  if (json && json.error === undefined) return json;
  if (signal.aborted) throw createAbortError();
  throw new GoalGuardError("failed", json?.error ?? `${words[0]} gave no result.`);
}

const createAbortError = (): GoalGuardError => new GoalGuardError("aborted", "Aborted before there was a result.");

/** The words for those flags that have a value, or are switched on. */
function toFlagWords(flags: Record<string, string | boolean | undefined>): string[] {
  return Object.entries(flags).flatMap(([name, value]) =>
    typeof value === "string" ? `--${name}=${value}` : value ? `--${name}` : [],
  );
}

function withErrorCode<T>(code: GoalGuardError["code"], step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new GoalGuardError(code, messageOf(error));
  }
}

/** Words for the worker to draft from, a goal file, or the run that is halted, with the `answer` that it waits for. */
type Subject =
  | { goal: string; file?: never; resume?: never; answer?: never }
  | { goal?: never; file: string; resume?: never; answer?: never }
  | { goal?: never; file?: never; resume: true; answer?: string };

/** `model` is pi's worker, as `provider/id`. A judge of your own needs a worker of your own. */
type Models =
  { model?: string; worker?: never; judge?: never } | { model?: never; worker: WorkerFunction; judge?: JudgeFunction };

export type RunGoalOptions = Call & Subject & Models & { flags?: string[] };

export interface VerifyOptions extends Call {
  /** The goal. Without one, the branch is held to its own claims and to `checks`, or else to the project's tests. */
  file?: string;
  checks?: string[];
  /** All that has changed since this commit is the work. */
  base: string;
  /** A file that says what the branch is for. */
  intent?: string;
  /** The full id of the commit whose changed expectations a maintainer accepts. */
  accept?: { commit: string; by?: string };
  /** `false` runs only what code decides. */
  judge?: JudgeFunction | false;
}

/** Resolves at the run's end or pause, whatever the outcome. */
export async function runGoal(options: RunGoalOptions): Promise<StatusJson> {
  const { goal, file, resume, answer, flags = [], model, worker, judge, ...call } = options;
  if ([goal, file, resume].filter((each) => each !== undefined).length !== 1)
    throw new GoalGuardError("usage", "Give one of goal, file and resume.");
  if (judge && !worker) throw new GoalGuardError("usage", "A judge of your own needs a worker of your own.");
  const subject = goal !== undefined ? ["run", goal] : file !== undefined ? ["start", asPath(file)] : ["resume"];
  return callSubcommand([...subject, ...toFlagWords({ answer }), ...flags], {
    ...call,
    piFlags: model ? ["--model", model] : [],
    worker: worker && adaptWorker(worker),
    judges: judge && [adaptJudge(judge)],
  });
}

/** `check FILE --base REF`. A fault is never a verdict, so it rejects if the goal could not be verified. */
export async function verify(options: VerifyOptions): Promise<CheckJson> {
  const { file, checks = [], base, intent, accept, judge, ...call } = options;
  if (!base) throw new GoalGuardError("usage", "Give the base that the work began from.");
  const flags = { base, intent, accept: accept?.commit, "accepted-by": accept?.by, "no-judge": judge === false };
  const goal = [...(file ? [asPath(file)] : []), ...checks.flatMap((check) => toFlagWords({ check }))];
  const judges = judge ? [adaptJudge(judge)] : undefined;
  const checked = await callSubcommand<CheckJson>(["check", ...goal, ...toFlagWords(flags)], { ...call, judges });
  if (checked.passed || checked.feedback !== undefined) return checked;
  throw call.signal?.aborted
    ? createAbortError()
    : new GoalGuardError("failed", checked.reason || "Nothing was verified.");
}

/** The parser takes a word for a file only if it looks like a path, so a bare name gets `./`. */
const asPath = (file: string): string => (/[/\\]/.test(file) ? file : `./${file}`);

type ReplayOptions = { evaluator?: "original" | "current"; goal?: string };
type JsonOf<C extends Pick<Command, "json">, Name extends string> = z.output<NonNullable<C["json"]>[Name]>;

/** The goals that were handed over, and what each wants of the user. */
export const listGoals = (call: Call = {}): Promise<JsonOf<typeof queue, "queue">> => callSubcommand(["queue"], call);

/** A run's record, with a method for each ledger subcommand. None needs pi. */
export interface Run {
  id: string;
  status(): Promise<StatusJson>;
  history(): Promise<HistoryJson>;
  /** Every run of the folder. */
  runs(): Promise<RunsJson>;
  diff(): Promise<JsonOf<typeof diff, "diff">>;
  compare(a: number, b: number): Promise<JsonOf<typeof compare, "compare">>;
  pareto(): Promise<JsonOf<typeof pareto, "pareto">>;
  replay(attempt: number, how?: ReplayOptions): Promise<JsonOf<typeof replay, "replay">>;
  rescore(attempt: number | "all", how?: { goal?: string }): Promise<JsonOf<typeof rescore, "rescore">>;
  pin(attempt: number): Promise<AttemptsJson>;
  unpin(attempt: number): Promise<AttemptsJson>;
  /** Without `yes`, this only previews. */
  prune(how?: { yes?: boolean }): Promise<JsonOf<typeof prune, "prune">>;
  restore(attempt: number): Promise<JsonOf<typeof restore, "restore">>;
  undo(): Promise<JsonOf<typeof restore, "restore">>;
  report(): Promise<JsonOf<typeof report, "report">>;
}

/** The run that `run` names as `--run` does, or else the latest. */
export async function openRun({ run, ...call }: Call & { run?: string } = {}): Promise<Run> {
  const { run: id } = await callSubcommand<StatusJson>(["status", ...toFlagWords({ run })], call).catch((error) => {
    throw run && error.code === "failed" ? new GoalGuardError("no-run", messageOf(error)) : error;
  });
  if (!id) throw new GoalGuardError("no-run", "No goal has been run in this folder.");
  const ask = <Json>(...words: (string | number)[]) =>
    callSubcommand<Json>([...words.map(String), `--run=${id}`], call);
  return {
    id,
    status: () => ask("status"),
    history: () => ask("history"),
    runs: () => callSubcommand(["history", "--runs"], call),
    diff: () => ask("diff"),
    compare: (a, b) => ask("compare", a, b),
    pareto: () => ask("pareto"),
    replay: (attempt, how = {}) => ask("replay", attempt, ...toFlagWords(how)),
    rescore: (attempt, how = {}) => ask("rescore", attempt === "all" ? "--all" : attempt, ...toFlagWords(how)),
    pin: (attempt) => ask("pin", attempt),
    unpin: (attempt) => ask("unpin", attempt),
    prune: (how = {}) => ask("prune", ...toFlagWords(how)),
    restore: (attempt) => ask("restore", attempt),
    undo: () => ask("undo"),
    report: () => ask("report"),
  };
}
