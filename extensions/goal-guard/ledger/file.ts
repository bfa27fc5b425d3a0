// Reads a ledger's lines into a state, and appends to it, whatever a crash, a full disk or an editor has done to it.

import { appendFileSync, closeSync, fsyncSync, openSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { UserError } from "../errors.ts";
import { renamePatientlySync, stampFile } from "../files.ts";
import { plainRequest } from "../goal/goal.ts";
import { isRecord, parseJson } from "../text/json.ts";
import { type HaltCause, LEDGER_VERSION, LedgerEvent } from "./events.ts";
import { apply } from "./fold.ts";
import { RunState } from "./state.ts";

const NEWLINE = 0x0a;
const TYPES: string[] = LedgerEvent.options.map(({ shape }) => shape.type.value);
const UnknownEvent = z.object({
  v: z.literal(LEDGER_VERSION),
  type: z.string().refine((type) => !TYPES.includes(type)),
});

/** Compiling the schema costs about as much as checking this many events without. */
const WORTH_COMPILING = 1000;
let schema = LedgerEvent;
let checked = 0;

export class LedgerReader {
  /** Absent until a line has been read that a state can begin with. */
  state?: RunState;
  /** The numbers of the lines that could not be read, a torn last one aside. */
  readonly damaged: number[] = [];
  readonly #run: string;
  readonly #early: LedgerEvent[] = [];
  #lines = 0;

  constructor(run: string) {
    this.#run = run;
  }

  /** Takes the next lines of the file. They are decoded one by one, so that a long ledger is never held as text. */
  read(bytes: Buffer): this {
    let start = this.#lines === 0 && bytes.subarray(0, 3).toString() === "\uFEFF" ? 3 : 0;
    while (start < bytes.length) {
      const found = bytes.indexOf(NEWLINE, start);
      const end = found < 0 ? bytes.length : found;
      const line = bytes.toString("utf8", start, end);
      start = end + 1;
      this.#lines++;
      if (!line.trim()) continue;
      const event = readEvent(line, this.#run);
      if (event === "unknown") continue;
      if (event) this.#fold(event);
      else if (found >= 0) this.damaged.push(this.#lines);
    }
    return this;
  }

  #fold(event: LedgerEvent): void {
    const run = this.#run;
    if (this.state) apply(this.state, event);
    else if (event.type === "started") this.state = new RunState({ ...event, run });
    else if ("trees" in event) {
      // With its first line gone, a ledger still has a story to tell.
      const { at, trees } = event;
      const unknown = { request: plainRequest(""), fromFile: false, worker: "", judges: [] };
      this.state = new RunState({ v: LEDGER_VERSION, clock: 0, type: "started", at, run, trees, ...unknown });
      for (const readable of [...this.#early, event]) apply(this.state, readable);
      if (this.damaged.length === 0) this.damaged.push(1);
    } else this.#early.push(event);
  }
}

/** A later release may add types of event within a version. */
function readEvent(line: string, run: string): LedgerEvent | "unknown" | undefined {
  const json = parseJson(line);
  const version = isRecord(json) ? json.v : undefined;
  if (typeof version === "number" && version > LEDGER_VERSION) {
    const problem = `The ledger of run ${run} has format version ${version}`;
    throw new UserError(`${problem}, and this release reads up to ${LEDGER_VERSION}. Update pi-goal-guard.`);
  }
  if (!isEvent(json)) return UnknownEvent.safeParse(json).success ? "unknown" : undefined;
  if (json.type === "paused" || json.type === "ended") json.cause ??= STORED_CAUSES.get(json.reason);
  return json;
}

/** Ledgers that have no `cause` in their endings tell it by these words. */
const STORED_CAUSES = new Map<string, HaltCause>([
  ["A new goal took its place.", "superseded"],
  ["It is being merged with your tree.", "merging"],
  ["The goal was already met, so nothing was changed.", "already-met"],
]);

/** Checked, not parsed: a copy of every event would cost a long ledger a fifth more time. */
function isEvent(json: unknown): json is LedgerEvent {
  if (++checked === WORTH_COMPILING) schema = z.compile(LedgerEvent);
  return z.validate(schema, json, checked < WORTH_COMPILING ? { jitless: true } : undefined);
}

/** After these a power cut must not take us back: files are about to move, or the user has been told. */
const DURABLE: LedgerEvent["type"][] = ["started", "sealed", "revoked", "ended", "pruned", "saved"];

/** `opened` is what the file held. From the first append on it is ours alone, and anybody else's change is undone. */
export function createAppender(file: string, opened: Buffer): (event: LedgerEvent) => void {
  let mayBeTorn = !opened.subarray(-1).includes("\n");
  let ours: { chunks: Buffer[]; stamp: string } | undefined;
  return (event) => {
    if (mayBeTorn) setTornLineAside(file);
    else if (ours && ours.stamp !== stampFile(file)) {
      writeFileSync(`${file}.new`, Buffer.concat(ours.chunks), { flush: true });
      renamePatientlySync(`${file}.new`, file);
    }
    const chunks = ours && !mayBeTorn ? ours.chunks : [readFileSync(file)];
    // A full disk tears the line that it refuses.
    mayBeTorn = true;
    chunks.push(appendLine(file, event));
    mayBeTorn = false;
    ours = { chunks, stamp: stampFile(file) };
  };
}

export function appendLine(file: string, event: LedgerEvent): Buffer {
  const line = Buffer.from(`${JSON.stringify(event)}\n`);
  const fd = openSync(file, "a");
  try {
    appendFileSync(fd, line);
    if (DURABLE.includes(event.type) || (event.type === "writing" && event.by === "guard")) fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  return line;
}

function setTornLineAside(file: string): void {
  const bytes = readFileSync(file);
  const end = bytes.lastIndexOf("\n") + 1;
  const tail = bytes.subarray(end);
  if (tail.length === 0) return;
  if (parseJson(tail.toString()) === undefined) {
    appendFileSync(`${file}.torn`, `${tail}\n`);
    truncateSync(file, end);
  } else appendFileSync(file, "\n");
}
