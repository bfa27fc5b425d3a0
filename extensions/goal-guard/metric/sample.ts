// One run of every metric on whatever is in the folder. Criteria with the same command share that run.

import { arch, cpus, platform, release, totalmem } from "node:os";
import { groupBy } from "../collections.ts";
import { type Check, type CommandResult, chooseTimeout, maskOutput, type Runner } from "../process/check.ts";
import { parseCounting } from "../process/pipelines.ts";
import { sha256 } from "../text/format.ts";
import type { Metric } from "./metric.ts";
import { confirmZero, type Frozen, freeze, readNumber } from "./read/read.ts";

/** How each number is read. A metric that is not in it yet is frozen by its first run. */
export interface Readers {
  frozen: Record<string, Frozen>;
  lines: Record<string, string>;
}

export async function sampleMetrics(
  metrics: Metric[],
  readers: Readers,
  runner: Runner,
  usualMs?: number,
): Promise<Record<string, number>> {
  const values: Record<string, number> = {};
  for (const [command, sharing] of groupBy(metrics, ({ run }) => run)) {
    const timeouts = sharing.flatMap(({ timeout }) => timeout ?? []);
    const timeout = chooseTimeout(timeouts.length ? Math.max(...timeouts) : undefined, usualMs);
    const run = async (line: string): Promise<CommandResult> => {
      const result = await runner(line, { timeout, pipefail: true });
      return { ...result, output: maskOutput(result.output) };
    };
    const ran = await run(command);
    for (const metric of sharing) {
      let frozen = readers.frozen[metric.id];
      if (!frozen) {
        const first = freeze(metric, ran);
        frozen = readers.frozen[metric.id] = first.frozen;
        readers.lines[metric.id] = first.line;
      }
      values[metric.id] = readNumber(metric, frozen, ran);
      // A filter hides why there was nothing to count, so the checker is run once more without it.
      const source = values[metric.id] === 0 && parseCounting(command)?.source;
      if (source) confirmZero(metric, source, await run(source));
    }
  }
  return values;
}

/** The metrics' `build` commands, as checks: a tree that does not build is a broken one. */
export function listBuilds(metrics: Metric[]): Check[] {
  const builds = new Map(metrics.flatMap(({ id, build }) => (build ? [[build, `${id}:build`] as const] : [])));
  return Array.from(builds, ([run, id]) => ({ id, run, isBuild: true }));
}

export const listMetricCommands = (metrics: Metric[]): string[] =>
  metrics.flatMap(({ run, build }) => [run, build ?? []].flat());

let machine: string | undefined;

/** Changes when numbers from before and after cannot be compared. */
export function fingerprintMachine(): string {
  machine ??= [platform(), release(), arch(), cpus()[0]?.model, cpus().length, Math.round(totalmem() / 2 ** 30)].join();
  return sha256(machine + process.version).slice(0, 12);
}
