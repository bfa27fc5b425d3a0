// What the user is told of a run's fence.

import { EXTERNAL, type RunState } from "../ledger/state.ts";
import { formatList, joined, texts } from "../text/format.ts";

export const UNFENCED = "This run is not fenced: the worker's code can write wherever you can.";

/** Empty for a run that had the usual fence. */
export function describeFence({ fencing, started, worker }: RunState): string[] {
  if (!fencing) return [];
  const { method, cure, writable, share } = fencing;
  if (method === "lifted") return ["The fence was lifted by WIGGUM_DISABLE."];
  if (method === "none") return [joined([UNFENCED, cure], " ")];
  return texts([
    worker === EXTERNAL && "Only the checks were fenced, and not the external agent's own commands.",
    writable.length > 0 && `The run could also write to ${formatList(writable)}.`,
    share.length > 0 && method === "namespaces" && `The run could reach your ${formatList(share)}.`,
    started.isolated && method !== "namespaces" && joined(["The run shared your ports and sockets.", cure], " "),
  ]);
}
