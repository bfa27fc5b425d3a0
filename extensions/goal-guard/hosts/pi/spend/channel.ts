// The files by which a run and its subagents talk, in the folder that WIGGUM_SPEND_DIR names. Neither side waits for the
// other, so a parent that is busy or dead holds no subagent up, and frees none of its limit.

import { appendFileSync, closeSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../../errors.ts";
import { readTextFile, renamePatientlySync } from "../../../files.ts";
import type { GuardRules } from "../../../guards/rules.ts";
import type { allowanceLeft } from "../../../ledger/limits.ts";
import type { FenceData } from "../../../sites/fence/tool-calls.ts";
import { parseJson } from "../../../text/json.ts";
import { Charge } from "./charges.ts";

/** What is left of the limits, once the log is counted up to `offset`. `billed` leaves out what a plan pays for. */
interface Allowance {
  offset: number;
  left: ReturnType<typeof allowanceLeft>;
}

/** What the run writes, by the name of its file. */
export interface Notices {
  allowance: Allowance;
  guards: GuardRules;
  fence: FenceData;
}

/** What subagents write: a charge, or a call that a guardrail has blocked. */
const Line = z.union([z.object({ charge: Charge }), z.object({ guard: z.string(), subject: z.string() })]);
type Line = z.infer<typeof Line>;

const LOG = "log.jsonl";

export function writeNotice(folder: string, name: keyof Notices, json: string): void {
  const file = join(folder, `${name}.json`);
  unlessRemoved(() => {
    writeFileSync(`${file}.new`, json);
    renamePatientlySync(`${file}.new`, file);
  });
}

/** Missing once the run has paused or ended. */
export function readNotice<Name extends keyof Notices>(folder: string, name: Name): Notices[Name] | undefined {
  return parseJson(readTextFile(join(folder, `${name}.json`)) ?? "") as Notices[Name] | undefined;
}

export function appendToLog(folder: string, line: Line): void {
  unlessRemoved(() => appendFileSync(join(folder, LOG), `${JSON.stringify(line)}\n`));
}

/** The whole lines after the byte `offset`, and where they end. */
export function readLog(folder: string, offset: number): { lines: Line[]; offset: number } {
  const descriptor = unlessRemoved(() => openSync(join(folder, LOG), "r"));
  if (descriptor === undefined) return { lines: [], offset };
  try {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - offset));
    readSync(descriptor, bytes, { position: offset });
    const length = bytes.lastIndexOf("\n") + 1;
    const texts = bytes.toString("utf8", 0, length).split("\n").filter(Boolean);
    return { lines: texts.flatMap((text) => Line.safeParse(parseJson(text)).data ?? []), offset: offset + length };
  } finally {
    closeSync(descriptor);
  }
}

function unlessRemoved<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
