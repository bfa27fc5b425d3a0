// How much of the machine a probe may take.

import { tmpdir, totalmem } from "node:os";
import type { Load } from "../../process/kill-tree.ts";
import { prompt } from "../../text/prompts.ts";
import { countFreeBytes } from "./copy.ts";

const MOST = { processes: 256, memoryBytes: totalmem() / 2, diskBytes: 2 * 2 ** 30 };

/** Call as the probe starts. The returned function says why it must end, if it must. */
export function limitProbe(): (load: Load) => string | undefined {
  const leastRoom = Math.max(0, countFreeBytes(tmpdir()) - MOST.diskBytes);
  return ({ processes, memoryBytes }) => {
    if (processes > MOST.processes) return prompt("probes#too-many-processes", MOST);
    if (memoryBytes > MOST.memoryBytes) return prompt("probes#too-much-memory");
    return countFreeBytes(tmpdir()) < leastRoom ? prompt("probes#too-much-disk") : undefined;
  };
}
