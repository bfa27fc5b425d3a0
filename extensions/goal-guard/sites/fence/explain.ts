// Tells a worker whose command has met the fence why, and what to ask the user for.

import { isWithin, readTextFile } from "../../files.ts";
import type { Runner } from "../../process/check.ts";
import { prompt } from "../../text/prompts.ts";
import type { Fence } from "./fence.ts";
import type { FenceData } from "./tool-calls.ts";

const REFUSED_WRITE: Partial<Record<Fence["method"], RegExp>> = {
  namespaces: /read-only file ?system|EROFS/i,
  landlock: /permission denied|EACCES/i,
  seatbelt: /operation not permitted|EPERM/i,
};
const REFUSED_CONNECTION = /refused|(couldn't|could not|failed to|cannot|can't) connect|connection to server/i;
const NO_ROUTE = /network is unreachable|ENETUNREACH|EAI_AGAIN|failure in name resolution|could not resolve host/i;

export function explainFence(
  { method, policy, env }: Pick<Fence | FenceData, "method" | "policy" | "env">,
  output: string,
): string | undefined {
  const { layout, loopback, share, probe } = policy;
  if (probe) return undefined;
  if (REFUSED_WRITE[method]?.test(output)) return prompt("fence#write");
  const layers = (layout?.layers ?? []).filter(({ at }) => isWithin(at, layout?.project ?? at));
  if (layers.length && /resource busy|EBUSY/i.test(output))
    return prompt("fence#mounted", { paths: layers.map(({ at }) => at).join(", ") });
  if (method !== "namespaces" || loopback !== "own") return undefined;
  if (env.HTTPS_PROXY && NO_ROUTE.test(output)) return prompt("fence#proxy");
  const words = new Set(REFUSED_CONNECTION.test(output) ? output.match(/\b\d{2,5}\b|\/[\w./-]+/g) : []);
  const service = words.size ? listUsersServices().find((each) => words.has(each) && !share.includes(each)) : undefined;
  return service && prompt("fence#service", { service });
}

/** The ports and sockets that are open on the machine. Linux writes a port in hexadecimal, and `0A` for listening. */
function listUsersServices(): string[] {
  const read = (table: string): string => readTextFile(`/proc/net/${table}`) ?? "";
  const ports = (read("tcp") + read("tcp6")).matchAll(/:([\dA-F]{4}) [\dA-F]+:0000 0A /g);
  const sockets = Array.from(read("unix").matchAll(/ \d+ (\/.*)$/gm), ([, path = ""]) => path);
  return [...sockets, ...Array.from(ports, ([, port = ""]) => String(Number.parseInt(port, 16)))];
}

/** Adds the explanation to the output of a command that fails. */
export function withExplanations(fence: Fence, run: Runner): Runner {
  return async (command, options) => {
    const result = await run(command, options);
    const note = result.exitCode !== 0 && explainFence(fence, result.output);
    return note ? { ...result, output: `${result.output.trimEnd()}\n${note}` } : result;
  };
}
