// What happens inside the worker's turns: before each tool call, and before each request to its model.

import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "../../errors.ts";
import { haltIfDeleted, hasGoalFile } from "../../folder/home/goal-file.ts";
import { observe } from "../../folder/observe.ts";
import { findObjective } from "../../goal/goal.ts";
import type { Usage } from "../../judge/judge.ts";
import { digestResult } from "../../process/check.ts";
import { expectHiddenJobs, markWorkersChildren } from "../../process/jobs.ts";
import { explainFence } from "../../sites/fence/explain.ts";
import { routeCall } from "../../sites/fence/tool-calls.ts";
import { mendSiteRepo } from "../../sites/private/isolated.ts";
import { createWorkersServices } from "../../sites/services/in-folder.ts";
import { asData } from "../../text/escape.ts";
import { oneLine } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { findSpentLimit } from "../../verify/decide.ts";
import { prefetchEvidence } from "../../verify/judge/evidence.ts";
import { prepareForTests } from "../../verify/tests/tests.ts";
import type { Context, Models, Ports } from "../context.ts";
import type { Drafting } from "../draft.ts";
import { buildErrorEnding, buildLimitEnding } from "../reasons.ts";
import { findUnfinishedRun, reopenRun, withReopenedRun } from "../resume.ts";
import { addToRequest } from "../start.ts";
import { answerAmendment } from "./amendments.ts";
import { wordDraftingDirective } from "./draft-request.ts";
import { findObjection } from "./guardrails.ts";
import { recallAttempts } from "./memory.ts";
import type { Notes } from "./notes.ts";
import { type Stop, WORKER_TOOLS, type WorkerHooks } from "./worker.ts";

interface Turns {
  take(directive: () => string, fresh: boolean): Promise<Stop>;
  /** A limit has cut a turn short. */
  isCut(): boolean;
  /** The user has spoken to the worker, which has changed nothing since. */
  onlyAnswered(): boolean;
  close(): Promise<void>;
}

const WATCH_MS = 200;
/** How long the worker's program gets to send its request, before git takes the processor. */
const REQUEST_MS = 10;

/** While the worker's tools run, no other run of the folder takes a sample. */
const QUIET_HOLDER = "the worker's tools";

/** Marks the processes that a call may leave running. A tool that we do not know may also leave a job that is no process. */
function markJobs(run: string, tool: string): void {
  markWorkersChildren(run);
  if (!["bash", "write", "edit"].includes(tool)) expectHiddenJobs(run);
}

/** Every other tool, an unknown one too, may write. */
export const isWritingTool = (tool: string): boolean => !["read", "grep", "find", "ls", ...WORKER_TOOLS].includes(tool);

export function recordSpend({ record }: Context, usage: Usage, subscription: boolean): void {
  if (usage.tokens || usage.cost) record({ type: "spent", by: "worker", ...usage, subscription });
}

export function watchTurns(context: Context, { worker, judges }: Models, notes: Notes, drafting: Drafting): Turns {
  const { state, record, quiet, folder, fences, control, clock, observer } = context;
  const services = createWorkersServices(context);
  /** The mark of the last outage that the worker was told of. */
  let toldOutage = "";
  let isWorking = false;
  let isCut = false;
  let isWatching = false;
  /** The count of the worker's changes when the user last spoke to it. */
  let askedAt: number | undefined;
  let prefetching: Promise<unknown> = Promise.resolve();
  const isOver = (): boolean => isCut || control.ending !== undefined;

  /** Time cuts a turn at any moment. Cost and tokens cut it only before a request, so that a finished turn is verified. */
  function cutIfSpent(only?: "time"): void {
    const spent = findSpentLimit(state, clock.now());
    if (isCut || !spent || (only && spent.name !== only)) return;
    isCut = true;
    control.interrupt();
  }

  /** An error in the task halts the run. If it were thrown, the worker's program would swallow it and go on unwatched. */
  function runOrHalt<T>(task: () => Promise<T>): Promise<T | undefined> {
    return control.inTurn(async () => {
      const { signal, ending } = control;
      try {
        return ending ? undefined : await task();
      } catch (error) {
        if (!signal.aborted) control.halt(buildErrorEnding(error, folder));
        return undefined;
      }
    });
  }

  /** Esc must reach what we do inside the worker's turn. */
  function runPausably<T>(reason: string, task: () => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
    const pause = (): unknown => isOver() || control.halt({ outcome: "paused", reason });
    signal?.addEventListener("abort", pause);
    return runOrHalt(task).finally(() => signal?.removeEventListener("abort", pause));
  }

  /** What the user types comes first. Resolves once their files are back in place and the worker may run. */
  async function yieldToUser(): Promise<void> {
    if (isWorking) return;
    if (isCut) control.halt(buildLimitEnding(state, clock.now()));
    control.interrupt();
    await control.inTurn(() => {});
  }

  /** What changes from now on is not the doing of a tool call. */
  async function afterTools(): Promise<void> {
    quiet.end(QUIET_HOLDER);
    markWorkersChildren(undefined);
    if (state.started.isolated) await runOrHalt(() => mendSiteRepo(folder.cwd));
    if (state.writing?.by === "worker") await runOrHalt(() => observe(context));
  }

  /** Takes in what the worker has written, and gets ready for its next call, or its stop. */
  async function observeWorkersWrites(wrote: boolean): Promise<void> {
    const isFirst = !isWatching;
    isWatching = true;
    folder.tracker.watch();
    if (state.writing || (isFirst && folder.tracker.isLarge)) await observe(context);
    if (!wrote) return;
    prefetching = prefetching
      .then(() => judges[0] && prefetchEvidence(context, judges[0], () => isWorking))
      .catch(() => {});
    prepareForTests(context);
  }

  /** Services that watch the files must not go on writing for older code while the worker thinks. */
  async function watchServices(): Promise<void> {
    const outages = await services.describeOutages();
    const mark = digestResult({ id: "services", status: "failed", output: outages });
    if (outages && mark !== toldOutage) notes.set("services", prompt("services#down", { outages: asData(outages) }));
    toldOutage = outages ? mark : "";
    await services.stopIfStale();
  }

  /** Seals a finished draft and looks at services and limits. Resolves to what the worker must be told. */
  async function prepareRequest(): Promise<string> {
    markWorkersChildren(undefined);
    haltIfDeleted(context);
    const wrote = state.writing !== undefined;
    await drafting.sealIfDrafted();
    if (state.goal?.services) await watchServices();
    // The request goes out first, and the model thinks meanwhile. Its next call has to wait for its turn.
    if (folder.tracker.isLarge) void runOrHalt(() => sleep(REQUEST_MS).then(() => observeWorkersWrites(wrote)));
    else await observeWorkersWrites(wrote);
    cutIfSpent();
    return notes.take();
  }

  worker.watch({
    afterTools,
    beforeMessage: yieldToUser,

    async beforeShell() {
      // Older code may be swapped in.
      if (state.writing?.by === "command" && state.goal?.metrics.length !== 0) await yieldToUser();
    },

    blocked(command) {
      if (!state.goal) orNothing(() => record({ type: "blocked", command }));
    },

    async route(call) {
      try {
        // First, since the call is given the ports of the next start.
        if (state.goal?.services && isWritingTool(call.tool)) await runOrHalt(services.stopIfStale);
        const routed = routeCall(await fences.describe(), call, folder.cwd);
        if (routed.outside) observer.warn(`Blocked by the fence: ${oneLine(mask(routed.outside), 120)}`);
        return routed;
      } catch (error) {
        control.halt(buildErrorEnding(error, folder));
        return { call, input: {}, refusal: prompt("worker#over") };
      }
    },

    explainFence: async (output) => (isOver() ? undefined : explainFence(await fences.describe(), output)),

    async beforeTool(call, path) {
      // If the wait is interrupted, what follows says what becomes of the call.
      await quiet.begin(QUIET_HOLDER).catch(() => {});
      const objection = await runOrHalt(async () => {
        const found = await findObjection(context, call);
        if (found || !isWritingTool(call.tool)) return found;
        if (!state.writing) await folder.swaps.settle().then(() => observe(context, { glance: true }));
        if (!path) markJobs(state.id, call.tool);
        const known = state.writing ? state.writing.paths : [];
        if (known) record({ type: "writing", by: "worker", paths: path ? [...known, path] : undefined });
        if (!path) await services.start();
        return undefined;
      });
      return isOver() ? prompt("worker#over") : objection;
    },

    async beforeRequest(signal) {
      quiet.end(QUIET_HOLDER);
      if (!isOver()) await yieldToUser();
      const note = await runPausably("Interrupted while sealing.", prepareRequest, state.goal ? undefined : signal);
      return { note, isOver: isOver() };
    },

    async heardUser(text) {
      await afterTools();
      await runOrHalt(async () => addToRequest(context, "message", text));
      askedAt = state.workerChanges;
    },

    async compacted() {
      notes.briefAgain();
      if (!state.goal) notes.set("draft-again", await wordDraftingDirective(context));
    },

    spent(usage, subscription) {
      try {
        recordSpend(context, usage, subscription);
      } catch (error) {
        control.halt(buildErrorEnding(error, folder));
      }
    },

    recallAttempts: (input) => recallAttempts(context, input),
    hasAttempts: () => findObjective(state.goal) !== undefined,

    async requestAmendment(request, signal) {
      const ask = (): Promise<string> => answerAmendment(context, judges[0], request);
      return (await runPausably("Interrupted while judging.", ask, signal)) ?? prompt("worker#over");
    },
  });

  return {
    isCut: () => isCut,
    onlyAnswered: () => askedAt === state.workerChanges,
    async take(directive, fresh) {
      const watch = setInterval(cutIfSpent, WATCH_MS, "time");
      const word = (): string => {
        askedAt = undefined;
        return directive();
      };
      isWorking = true;
      return worker.work(word, fresh, control.signal).finally(() => {
        isWorking = false;
        clearInterval(watch);
      });
    },
    async close() {
      await Promise.allSettled([worker.abort(), prefetching]);
      markWorkersChildren(undefined);
    },
  };
}

/** The user may talk to the worker while its run is halted. These hooks keep recording whose the changes are. */
export function createHaltedHooks(ports: Ports): Partial<WorkerHooks> {
  let isOpen = false;

  /** There may be no run to keep an account for, or it may not be ours to open. */
  async function tryWithRun(task: (context: Context) => void): Promise<void> {
    if (hasGoalFile(ports.cwd)) await withReopenedRun(ports, task).catch(() => {});
  }

  /** If this fails, the batch stays open, and `resume` treats it as it would after a crash. */
  async function afterTools(): Promise<void> {
    if (!isOpen) return;
    isOpen = false;
    markWorkersChildren(undefined);
    (await reopenRun(ports, { watched: true }).catch(() => undefined))?.folder.unlock();
  }

  return {
    afterTools,
    async heardUser(text) {
      await afterTools();
      await tryWithRun((context) => addToRequest(context, "message", text));
    },
    // Tools head a provider's cached prefix, so ours stay for as long as the run can go on.
    requestAmendment: orNothing(() => findUnfinishedRun(ports.cwd)) ? async () => prompt("worker#over") : undefined,
    beforeRequest: () => afterTools().then(() => ({})),
    async beforeTool({ tool }) {
      if (isOpen || !isWritingTool(tool)) return undefined;
      await tryWithRun(({ state, record }) => {
        markJobs(state.id, tool);
        record({ type: "writing", by: "worker" });
        isOpen = true;
      });
      return undefined;
    },
  };
}
