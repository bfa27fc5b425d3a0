// One start of one service: its process, its scratch folder and its log.

import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../errors.ts";
import { readPart } from "../../files.ts";
import type { Service } from "../../goal/services.ts";
import { maskOutput } from "../../process/check.ts";
import { createRunner, type Shell } from "../../process/command.ts";
import { excerpt } from "../../process/excerpt.ts";
import { markService } from "../../process/jobs.ts";
import { openToOtherUsers, removeScratch } from "../../process/scratch.ts";
import { stopwatch } from "../../process/stopwatch.ts";
import { shellWord } from "../../text/escape.ts";
import { elapsed, joined } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { Fence } from "../fence/fence.ts";
import { isPortOpen } from "./ports.ts";

/** The site that services run in. */
export interface ServiceHost {
  fence: Fence;
  shell: Shell;
  env?: Record<string, string>;
  /** Makes the project's path, in a command or a value, lead into the site. */
  repoint?(text: string): string;
}

interface Outage {
  cause: "exited" | "died" | "late";
  /** What has happened, with the end of the log. Masked. */
  text: string;
}

export interface Launched {
  service: Service;
  /** Resolves once it is ready, or down. */
  awaitReady(signal: AbortSignal): Promise<void>;
  findOutage(): Outage | undefined;
  end(): Promise<void>;
}

const READY = { timeoutMs: 120_000, oneTryMs: 30_000, firstPollMs: 20, longestPollMs: 500 };
const LOG = { bytes: 64_000, chars: 2000 };

export const logFolder = ({ policy }: Fence): string => join(policy.temp, "logs");

/** `variables` are those of every command. */
export function launch(host: ServiceHost, service: Service, port: number, variables: NodeJS.ProcessEnv): Launched {
  const { fence, shell, repoint = (text) => text } = host;
  const { id, ready, timeout = READY.timeoutMs } = service;
  const log = join(logFolder(fence), `${id}.log`);
  mkdirSync(logFolder(fence), { recursive: true });
  rmSync(log, { force: true });
  const scratch = mkdtempSync(join(fence.policy.temp, `${id}-`));
  openToOtherUsers(scratch);
  const env = { ...host.env, ...variables, ...markService(id), PORT: String(port), TMPDIR: scratch };
  const place = { cwd: fence.policy.cwd, shell, enclosure: fence, env };

  const life = new AbortController();
  let wasReady = false;
  let exit: string | undefined;
  let lateness: string | undefined;
  function onExit(code: number | null): void {
    if (!life.signal.aborted) exit = code === null ? "ended by a signal" : `exit ${code}`;
  }
  const command = `exec >> ${shellWord(log)} 2>&1; ${repoint(service.run)}`;
  /** What the shell printed before the log was open, such as a syntax error. */
  let said = "";
  const running = createRunner({ ...place, signal: life.signal, onExit })(command, { timeout: Infinity }).then(
    ({ output }) => {
      said = output;
    },
    (error) => {
      if (!life.signal.aborted) exit = messageOf(error);
    },
  );

  /** Resolves to why it is not ready, if it is not. */
  async function findWhyNotReady(signal: AbortSignal, leftMs: number): Promise<string | undefined> {
    if (!ready) return (await isPortOpen(fence, port)) ? undefined : prompt("services#port-closed");
    const limits = { timeout: Math.min(READY.oneTryMs, Math.max(leftMs, READY.longestPollMs)), pipefail: true };
    const { exitCode, output } = await createRunner({ ...place, signal })(repoint(ready), limits);
    if (exitCode === 0) return undefined;
    const lack = prompt("services#ready-fails", { ready, output: excerpt(maskOutput(output), 300) }).trim();
    // Waiting will not install a missing program.
    if (exitCode === 127) lateness = lack;
    return lack;
  }

  async function awaitReady(signal: AbortSignal): Promise<void> {
    const spent = stopwatch();
    for (let pause = READY.firstPollMs; !exit && !lateness; pause = Math.min(1.5 * pause, READY.longestPollMs)) {
      const lack = await findWhyNotReady(signal, timeout - spent());
      if (!lack) {
        wasReady = true;
        break;
      }
      if (spent() > timeout) lateness = joined([prompt("services#waited", { time: elapsed(timeout) }), lack], " ");
      else await sleep(pause, undefined, { signal });
    }
    if (lateness) life.abort();
    if (lateness || exit) await running;
  }

  function findOutage(): Outage | undefined {
    if (!exit && !lateness) return undefined;
    const cause = exit ? (wasReady ? "died" : "exited") : "late";
    const text = joined([
      prompt(`services#${cause}`, { id, how: exit ?? lateness ?? "" }),
      exit === "exit 0" && prompt("services#foreground"),
      prompt("services#log", {
        log: excerpt(maskOutput(said + readPart(log, LOG.bytes, -LOG.bytes)), LOG.chars).trim() || "(empty)",
      }),
    ]);
    return { cause, text: maskOutput(text) };
  }

  async function end(): Promise<void> {
    life.abort();
    await running;
    removeScratch(scratch);
  }
  return { service, awaitReady, findOutage, end };
}
