// The verdict: its shape, and how to find it in what a model wrote. Lenient in form; soundness.ts is strict in substance.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isRecord, parseModelJson } from "../text/json.ts";

export const Citation = z.object({ path: z.string(), quote: z.string().optional() });
export type Citation = z.infer<typeof Citation>;

export const Verdict = z.object({
  state: z.enum(["DONE", "CONTINUE", "REDIRECT", "BLOCKED"]),
  rationale: z.string(),
  evidence: z.array(z.string()),
  next_directive: z.string(),
  blocker: z.string(),
  revoke_from: z.number().int().nullable(),
  criteria: z.array(z.object({ id: z.string(), met: z.boolean(), citations: z.array(Citation), note: z.string() })),
  /** The ids of the probes that show the fault. */
  probes: z.array(z.string()).optional(),
  /** What the user should know although the goal is met. */
  concerns: z.array(z.string()).optional(),
  /** What the work took the request to mean, where that was open. */
  assumptions: z.array(z.string()).optional(),
  /** What whoever takes the change must do before it works: install, migrate, restart. */
  left_to_do: z.array(z.string()).optional(),
});
export type Verdict = z.infer<typeof Verdict>;

/** A verdict, or the name of the complaint in prompts/judge-complaints.md with its details. */
export type VerdictReading =
  { verdict: Verdict } | { flaw: "no-verdict" | "two-verdicts" | "cut-off" | "shape"; detail: string };

/** Reads the candidates that one reply holds. They must all say the same. */
export function readVerdict(candidates: unknown[]): VerdictReading {
  const [first, ...others] = candidates.map(repairForm);
  if (first === undefined) return { flaw: "no-verdict", detail: "" };
  if (others.some((other) => !isDeepStrictEqual(other, first))) return { flaw: "two-verdicts", detail: "" };
  const parsed = Verdict.safeParse(first);
  return parsed.success ? { verdict: parsed.data } : { flaw: "shape", detail: z.prettifyError(parsed.error) };
}

/** For a model without tool calling: the JSON object that ends its reply, thinking aside. */
export function readVerdictText(reply: string): VerdictReading {
  const text = reply.replace(/^\s*<(think|thinking)>[\s\S]*?(<\/\1>|$)/i, "");
  const candidates: unknown[] = [];
  let afterLast = 0;
  for (const { index } of text.matchAll(/\{\s*"/g)) {
    if (index < afterLast) continue;
    const end = findObjectEnd(text, index);
    const source = text.slice(index, end);
    if (!/"state\\?"\s*:/i.test(source)) continue;
    if (end === undefined) return { flaw: "cut-off", detail: "" };
    const value = parseModelJson(source);
    if (value === undefined) return { flaw: "shape", detail: "JSON" };
    // Some models write the tool call out as text.
    candidates.push(isRecord(value) && "name" in value ? unwrap(value.arguments ?? value.parameters) : value);
    afterLast = end;
  }
  const reading = readVerdict(candidates);
  if ("verdict" in reading && !isFinalAnswer(reading.verdict, text.slice(afterLast)))
    return { flaw: "no-verdict", detail: "" };
  return reading;
}

/**
 * An object in mid-text may be one that the judge quotes from the evidence in order to reject it. Only a CONTINUE,
 * which ends nothing and undoes nothing, may have words after it, and only if a code fence sets it apart.
 */
function isFinalAnswer({ state }: Verdict, tail: string): boolean {
  const isLast = !/\p{L}/u.test(tail.replace(/<\/\w+>|<tool_call>/g, ""));
  return isLast || (state === "CONTINUE" && /^\s*```/.test(tail));
}

function findObjectEnd(text: string, start: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let i = start; i < text.length; i++) {
    const char = text[i];
    if (quoted && char === "\\") i++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && char === "{") depth++;
    else if (!quoted && char === "}" && --depth === 0) return i + 1;
  }
  return undefined;
}

/** Repairs what cannot change the meaning: letter case, missing or null fields, a lone item where a list goes. */
function repairForm(raw: unknown): unknown {
  if (!isRecord(raw)) return raw ?? null;
  const revoke = Number(raw.revoke_from);
  const probes = toTexts(raw.probes).flatMap((item) => item.toLowerCase().match(/\bp\d+\b/g) ?? []);
  const remarks = ["concerns", "assumptions", "left_to_do"].map((field) => [field, toTexts(raw[field])] as const);
  const criteria = toList(raw.criteria).filter(isRecord);
  return {
    state: toText(raw.state).toUpperCase(),
    rationale: toText(raw.rationale),
    evidence: toTexts(raw.evidence),
    next_directive: toText(raw.next_directive),
    blocker: toText(raw.blocker),
    revoke_from: Number.isInteger(revoke) && revoke > 0 ? revoke : null,
    criteria: criteria.map((criterion) => ({
      id: toText(criterion.id).toLowerCase(),
      met: toText(criterion.met).toLowerCase() === "true",
      citations: toList(criterion.citations).map((cited) =>
        isRecord(cited)
          ? { path: toText(cited.path), quote: toText(cited.quote) || undefined }
          : { path: toText(cited) },
      ),
      note: toText(criterion.note),
    })),
    ...(probes.length > 0 && { probes }),
    ...Object.fromEntries(remarks.filter(([, list]) => list.length > 0)),
  };
}

function toText(value: unknown): string {
  return typeof value === "string" ? value.trim() : value == null ? "" : JSON.stringify(value);
}

const toTexts = (value: unknown): string[] => toList(value).map(toText).filter(Boolean);

function toList(value: unknown): unknown[] {
  const inner = unwrap(value);
  return inner == null || inner === "" ? [] : [inner].flat();
}

/** Models sometimes send a list or an object as a JSON string. */
function unwrap(value: unknown): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? (parseModelJson(value) ?? value) : value;
}
