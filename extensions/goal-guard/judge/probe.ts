// A probe: a command of the judge's, run on the code as it was at the start and as it is now.

import { posix } from "node:path";
import { z } from "zod";
import { type CheckResult, couldNotRun, describeStatus, passed } from "../process/check.ts";
import { OMISSION } from "../process/output.ts";
import { paragraphs } from "../text/format.ts";
import { parseModelJson } from "../text/json.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import { IMAGE_LIMITS } from "./images.ts";

export const Probe = z.object({
  command: z.string(),
  files: z.record(z.string(), z.string()),
  /** The images that the command writes, and that the judge wants to see. */
  show: z.array(z.string()).optional(),
});
export type Probe = z.infer<typeof Probe>;

/** `count` is for one verdict, and `seconds` and `outputChars` for each side. */
export const PROBE_LIMITS = { count: 10, seconds: 60, outputChars: 4000, kilobytes: 64 };

const Given = z.object({
  command: z.string().trim().min(1),
  // Models sometimes send an object as a JSON string.
  files: z.preprocess(
    (files) => (typeof files === "string" ? parseModelJson(files || "{}") : (files ?? {})),
    Probe.shape.files,
  ),
  show: z.preprocess(
    (show) => [(typeof show === "string" && parseModelJson(show)) || show || []].flat(),
    z.array(z.string().min(1)).max(IMAGE_LIMITS.perProbe),
  ),
});

const OUTSIDE_PROJECT = /^(\/|\.\.?(\/|$))|(^|\/)\.(git|wiggum)(\/|$)|\\|\/$/i;

/** The probe that a call of the tool asks for, or why it is refused. */
export function readProbe(input: unknown): Probe | string {
  const given = Given.safeParse(input).data;
  if (!given) return prompt("probes#shape", IMAGE_LIMITS);
  const entries = Object.entries(given.files);
  const text = [given.command, ...entries.flat(), ...given.show].join("\n");
  if (Buffer.byteLength(text) > PROBE_LIMITS.kilobytes * 1024) return prompt("probes#too-big", PROBE_LIMITS);
  if (text.includes("\0")) return prompt("probes#shape", IMAGE_LIMITS);
  // The ledger would store another probe than the one that ran.
  if (mask(text) !== text) return prompt("probes#secret");
  const files = entries.map(([path, content]): [string, string] => [posix.normalize(path), content]);
  const show = [...new Set(given.show.map((path) => posix.normalize(path)))];
  const stray = [...files.map(([path]) => path), ...show].find((path) => OUTSIDE_PROJECT.test(path));
  if (stray !== undefined) return prompt("probes#path", { path: stray });
  return { command: given.command, files: Object.fromEntries(files), ...(show.length > 0 && { show }) };
}

/** Whether the result can be held against the worker. A missing program says nothing of the code, and nor does a service that needs more than a probe gets. */
export const showsFault = (result: CheckResult): boolean =>
  !passed(result) && !couldNotRun(result) && result.outage !== "before";

export function probeSource({ command, files }: Probe): string {
  const laid = Object.entries(files).map(([path, text]) => prompt("probes#file", { path, content: text.trimEnd() }));
  return paragraphs([...laid, `$ ${command}`]);
}

/** The result on the new code comes first. */
export function probeOutcome(id: string, start: CheckResult, now: CheckResult): string {
  const side = (result: CheckResult): string => `${describeStatus(result)}\n${result.output}`.trim();
  // What was cut may differ.
  const isSame = side(start) === side(now) && !now.output.includes(OMISSION);
  if (isSame) return prompt("probes#same", { id, now: side(now) });
  return prompt("probes#differs", { id, start: side(start), now: side(now) });
}
