// The worker as a run sees it. Each host implements `Worker`, and reports what the worker does to `WorkerHooks`.

import { UserError } from "../../errors.ts";
import type { Request, Said } from "../../goal/goal.ts";
import type { ToolCall } from "../../guards/guards.ts";
import type { Trouble, Usage } from "../../judge/judge.ts";
import type { Routed } from "../../sites/fence/tool-calls.ts";

export interface Worker {
  name: string;
  /**
   * Sends a directive and resolves at the worker's next stop. Whatever the user has typed is answered first, and only
   * then is the directive worded. With `fresh`, the worker's context starts at this directive.
   */
  work(directive: () => string, fresh: boolean, signal: AbortSignal): Promise<Stop>;
  /** Sends the first directive before the run is open. The next `work` takes that turn over, and sends nothing. */
  startAhead?(directive: string): void;
  /**
   * From now on its context holds only the conversation of this run, or with none the whole session's. Absent where its
   * context is not ours to shape.
   */
  confineTo?(run: string | undefined): void;
  /** What the user and the worker have said to each other since the last directive. */
  talk(): Said[];
  /** Resolves once the worker is idle. */
  abort(): Promise<void>;
  /** From now on, what the worker does is reported to these hooks and no others. */
  watch(hooks: Partial<WorkerHooks>): void;
  /** Throws a `UserError` if it cannot work with this model. Absent where the model is not ours to choose. */
  fallbackTo?(model: string): FallbackModel;
}

export interface FallbackModel {
  name: string;
  /** The worker's next turn is this model's. */
  takeOver(): Promise<void>;
  /** Puts the user's own choice back. */
  handBack(): Promise<void>;
}

/**
 * `compacted`: the turn was broken off to compact the context, and should go on. `external`: the turn goes on without
 * us, and somebody will open the run again at its stop.
 */
export type Stop =
  { kind: "finished"; said: string } | { kind: "aborted" | "compacted" | "external" } | ({ kind: "failed" } & Trouble);

/** The worker waits for each hook to resolve. A `signal` is aborted when the user interrupts the worker meanwhile. */
export interface WorkerHooks {
  /** The first hook of each tool call. Rewrites or refuses the call, so that it stays inside the fence. */
  route(call: ToolCall): Promise<Routed>;
  /** What the worker must be told of a shell command that has met the fence. */
  explainFence(output: string): Promise<string | undefined>;
  /** Resolves to why the call is blocked, if it is. `path` is the one file that it writes, if that is known. */
  beforeTool(call: ToolCall, path?: string): Promise<string | undefined>;
  /** Before each request to its model: what it must be told now, and whether its turn must end instead. */
  beforeRequest(signal?: AbortSignal): Promise<{ note?: string; isOver?: boolean }>;
  /** The worker's tool calls are over, though no request follows at once. */
  afterTools(): Promise<void>;
  /** The worker's context was compacted or moved to another branch, and may have lost the goal. */
  compacted(): Promise<void>;
  /** A gate, ours or another extension's, has refused this shell command. */
  blocked(command: string): void;
  /** The user is about to run a shell command of their own. */
  beforeShell(): Promise<void>;
  spent(usage: Usage, subscription: boolean): void;
  /** Somebody is about to make the worker run. */
  beforeMessage(): Promise<void>;
  /** The worker is about to read a message of the user's. */
  heardUser(text: string): Promise<void>;
  /** Answers a call of the tool `amend_goal`. The worker is offered our tools only while this hook is set. */
  requestAmendment(request: AmendmentRequest, signal?: AbortSignal): Promise<string>;
  /** Answers a call of the tool `past_attempts`. */
  recallAttempts(input: unknown): Promise<string>;
  /** Whether the goal is searched for in attempts, so that `past_attempts` can help. */
  hasAttempts(): boolean;
}

export const AMEND_TOOL = "amend_goal";
export const MEMORY_TOOL = "past_attempts";
export const WORKER_TOOLS = [AMEND_TOOL, MEMORY_TOOL];

/** The worker asks for a new version of its draft (`goal`), for files that its globs shut off, or to drop a probe. */
export interface AmendmentRequest {
  goal?: string;
  paths?: string[];
  probe?: string;
  reason: string;
}

/** Throws if the worker cannot change to the model that the request names. */
export function findFallbackModel({ fallback }: Request, worker: Worker): FallbackModel | undefined {
  if (fallback === undefined) return undefined;
  if (!worker.fallbackTo) throw new UserError("This worker's model cannot be changed. Leave out --fallback.");
  return worker.fallbackTo(fallback);
}
