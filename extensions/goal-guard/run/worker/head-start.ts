// In a large repo the first snapshot takes a while, so the worker's model begins to think before the run is open. Whatever
// else the worker does waits until the driver has taken the turn over.

import { prompt } from "../../text/prompts.ts";
import type { Stop, Worker, WorkerHooks } from "./worker.ts";

type Hooks = Partial<WorkerHooks>;

interface Ahead {
  stop: Promise<Stop>;
  controller: AbortController;
  /** Lets the waiting calls through to these hooks. */
  release(hooks: Hooks): void;
}

const CALLED_OFF: Hooks = {
  beforeTool: async () => prompt("worker#over"),
  beforeRequest: async () => ({ isOver: true }),
};

/** `callOff` ends a turn that no driver has taken over, and does nothing otherwise. */
export function withHeadStart(worker: Worker): Worker & { callOff(): Promise<void> } {
  let hooks: Hooks = {};
  let ahead: Ahead | undefined;

  async function callOff(): Promise<void> {
    if (!ahead) return;
    ahead.controller.abort();
    ahead.release(CALLED_OFF);
    ahead = undefined;
    await worker.abort();
    worker.watch(hooks);
  }

  return {
    ...worker,
    callOff,
    abort: () => callOff().then(worker.abort),
    watch(given) {
      hooks = given;
      if (!ahead) worker.watch(given);
    },

    startAhead(directive) {
      let release: Ahead["release"] = () => {};
      worker.watch(deferHooks(new Promise((resolve) => (release = resolve))));
      const controller = new AbortController();
      ahead = { controller, release, stop: worker.work(() => directive, false, controller.signal) };
      ahead.stop.catch(() => {});
    },

    async work(directive, fresh, signal) {
      if (!ahead) return worker.work(directive, fresh, signal);
      signal.throwIfAborted();
      const { stop, controller, release } = ahead;
      ahead = undefined;
      // The directive has been sent already. Wording it tells the driver not to keep it for later.
      directive();
      signal.addEventListener("abort", () => controller.abort(signal.reason));
      worker.watch(hooks);
      release(hooks);
      return stop;
    },
  };
}

function deferHooks(ready: Promise<Hooks>): WorkerHooks {
  let requests = 0;
  return {
    beforeRequest: async (signal) => (requests++ > 0 && (await (await ready).beforeRequest?.(signal))) || {},
    route: async (call) => (await ready).route?.(call) ?? { call, input: {} },
    explainFence: async (output) => (await ready).explainFence?.(output),
    beforeTool: async (...given) => (await ready).beforeTool?.(...given),
    afterTools: async () => (await ready).afterTools?.(),
    compacted: async () => (await ready).compacted?.(),
    blocked: async (command) => (await ready).blocked?.(command),
    beforeShell: async () => (await ready).beforeShell?.(),
    spent: async (...given) => (await ready).spent?.(...given),
    beforeMessage: async () => (await ready).beforeMessage?.(),
    heardUser: async (text) => (await ready).heardUser?.(text),
    requestAmendment: async (...given) => (await (await ready).requestAmendment?.(...given)) ?? prompt("worker#over"),
    // Only drafting starts ahead.
    hasAttempts: () => false,
    recallAttempts: async (input) => (await (await ready).recallAttempts?.(input)) ?? prompt("worker#over"),
  };
}
