// A run while a process holds it: its state, its clock, what the user is shown, and how it is cut short.

import pLimit from "p-limit";
import type { HaltCause, LedgerEvent, NewEvent, Outcome } from "./ledger/events.ts";
import type { RunState } from "./ledger/state.ts";
import { stopwatch } from "./process/stopwatch.ts";
import type { Phase } from "./report/phase.ts";
import type { Settings } from "./settings.ts";
import type { Card } from "./text/card.ts";

/** Nothing in it is ever assigned: what lasts is recorded, and folded into `state`. */
export interface LiveRun {
  readonly state: RunState;
  readonly observer: Progress;
  readonly control: Control;
  readonly clock: Clock;
  readonly settings: Settings;
  record(event: NewEvent): void;
}

export interface Observer {
  show(card: Card): void;
  emit(event: LedgerEvent): void;
  /** The run's phase or state has changed. */
  refresh(): void;
  /** False when nobody answers. */
  confirm(question: string, signal: AbortSignal): Promise<boolean>;
}

/** The observer, with the phase that it was last told of. */
export interface Progress extends Observer {
  phase(): Phase;
  enter(name: Phase["name"], detail?: string, until?: number): void;
  warn(title: string, body?: string): void;
  warnOnce(topic: string, title: string): void;
}

export interface Ending {
  outcome: Outcome | "paused";
  reason: string;
  cause?: HaltCause;
  /** The user is not told of it. */
  silent?: boolean;
  /** Paused because `--plan` has done what it was asked to. */
  planned?: boolean;
  /** The run was one `check`, and this is its result. */
  checked?: Card;
  /** Paused because the host itself is ending. */
  byShutdown?: boolean;
  /** The worker's jobs that were ended before the last snapshot. */
  endedJobs?: string[];
}

/** Lets go of the run and tells nobody. One that awaits an external worker is not even paused by it. */
export const RELEASED: Ending = { outcome: "paused", reason: "", silent: true };

/** Esc, a message, a limit and a shutdown all unwind by this one path. */
export class Control {
  #step = new AbortController();
  #ending?: Ending;

  /** Runs one task at a time. Everything that reads or moves the folder's files must go through it. */
  readonly inTurn: <T>(task: () => T | Promise<T>) => Promise<T> = pLimit(1);

  get signal(): AbortSignal {
    return this.#step.signal;
  }

  get ending(): Ending | undefined {
    return this.#ending;
  }

  /** Returns the new step's signal. */
  nextStep(): AbortSignal {
    this.#step = new AbortController();
    return this.signal;
  }

  /** Aborts the step under way, and ends nothing. */
  interrupt(reason?: Error): void {
    this.#step.abort(reason);
  }

  /**
   * Ends the run as soon as the step under way has unwound. The first ending stands, but a stop outranks a pause. A step
   * that cannot go on throws what this returns.
   */
  halt(ending: Ending): unknown {
    if (!this.#ending || (this.#ending.outcome === "paused" && ending.outcome === "stopped")) this.#ending = ending;
    this.interrupt();
    return this.signal.reason;
  }
}

/** The time that counts against a run's limit. Read it every `TICK_MS`: a long gap counts as sleep. */
export class Clock {
  readonly #awake = stopwatch();
  #origin: number;
  #stoppedAt?: number;

  constructor(used: number) {
    this.#origin = this.#awake() - used;
  }

  now(): number {
    return this.#stoppedAt ?? this.#awake() - this.#origin;
  }

  /** Counts time that has passed outside this process. */
  advanceTo(reading: number): void {
    this.#origin -= Math.max(0, reading - this.now());
  }

  /** Runs the task with the clock stopped, at `reading` if that is given. */
  async without<T>(task: () => Promise<T>, reading = this.now()): Promise<T> {
    if (this.#stoppedAt !== undefined) return task();
    this.#stoppedAt = reading;
    try {
      return await task();
    } finally {
      this.#origin = this.#awake() - reading;
      this.#stoppedAt = undefined;
    }
  }
}
