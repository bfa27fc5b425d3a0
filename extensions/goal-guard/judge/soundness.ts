// Holds a verdict against the evidence. A DONE must cover every judged criterion with citations that exist.

import type { View } from "../evidence/view.ts";
import { formatList } from "../text/format.ts";
import { prompt, type Values } from "../text/prompts.ts";
import type { Verdict } from "./verdict.ts";

export interface Grounds {
  /** The ids of the judged criteria. */
  criteria: string[];
  /** The kept attempts, which are the ones that can be revoked. */
  revocable: number[];
  /** The probes that fail on this tree. */
  redProbes: string[];
  /** The changed paths, and the ids of the results. */
  citable: string[];
  /** What a citation's path names, as the judge was shown it. A check or metric counts as changed. */
  source: View["shown"];
  /** Whether the path names an image that the judge was not shown as it is now. */
  isUnseenImage?(path: string): Promise<boolean>;
}

/** What is wrong with the verdict, in words for the judge. Empty when it is sound. */
export async function listComplaints(verdict: Verdict, grounds: Grounds): Promise<string[]> {
  if (verdict.state === "DONE") {
    const each = await Promise.all(grounds.criteria.map((id) => listCriterionComplaints(id, verdict, grounds)));
    const red = verdict.probes?.filter((id) => grounds.redProbes.includes(id)) ?? [];
    return [...each.flat(), ...red.map((id) => complain("red-probe", { id }))];
  }
  const { revoke_from: attempt } = verdict;
  if (verdict.state === "REDIRECT" && attempt && grounds.revocable.length && !grounds.revocable.includes(attempt)) {
    return [complain("revoke", { attempt, kept: grounds.revocable.join(", ") })];
  }
  return extractAdvice(verdict) ? [] : [complain("empty", { state: verdict.state })];
}

/** What a verdict other than DONE has to say, wherever the judge put it. */
export function extractAdvice(verdict: Verdict): string {
  const notes = verdict.criteria.flatMap(({ met, note }) => (met || !note ? [] : [note])).join(" ");
  const first = verdict.state === "BLOCKED" ? verdict.blocker : verdict.next_directive;
  return first || verdict.rationale || notes || verdict.blocker || verdict.next_directive;
}

/** Whether the verdict rules on this criterion, and never against it. */
export function isMet(verdict: Verdict, id: string): boolean {
  const rulings = listRulingsOn(verdict, id);
  return rulings.length > 0 && rulings.every(({ met }) => met);
}

export function listRulingsOn(verdict: Verdict, id: string): Verdict["criteria"] {
  return verdict.criteria.filter((criterion) => criterion.id === id.toLowerCase());
}

async function listCriterionComplaints(id: string, verdict: Verdict, grounds: Grounds): Promise<string[]> {
  const rulings = listRulingsOn(verdict, id);
  if (rulings.length === 0) return [complain("left-out", { id })];
  if (!isMet(verdict, id)) return [complain("unmet", { id })];
  const citations = rulings.flatMap((ruling) => ruling.citations);
  const citable = formatList(grounds.citable, 30) || "none";
  if (citations.length === 0) return [complain("uncited", { id, citable })];

  const complaints: string[] = [];
  let restsOnChange = false;
  for (const { path, quote } of citations) {
    const source = (await grounds.source(path)) ?? (await grounds.source(barePath(path)));
    if (await grounds.isUnseenImage?.(barePath(path))) complaints.push(complain("unseen-image", { id, path, citable }));
    else if (!source) complaints.push(complain("no-such-path", { id, path, citable }));
    else if (quote && !occursIn(source.texts, quote)) complaints.push(complain("no-such-quote", { id, path, quote }));
    else restsOnChange ||= source.changed;
  }
  if (id === "request" && !restsOnChange && complaints.length === 0)
    complaints.push(complain("unchanged", { citable }));
  return complaints;
}

/** Drops what models put around a path: backticks, a line number, a `check:` label, the rest of its heading in the pack. */
export function barePath(path: string): string {
  return path
    .replace(/^[`"']|[`"']$/g, "")
    .replace(/^\[([^/]*)\]$/, "$1")
    .replace(/^(check|metric|probe|added|modified|deleted)[:\s]\s*|(:|#L)\d+([-:]L?\d+)?$| \(\+\d+ -\d+\)$/gi, "");
}

function occursIn(texts: string[], quote: string): boolean {
  const squeeze = (text: string): string => text.replace(/\s+/g, "");
  // The judge may copy a diff's +/- marks or a listing's line numbers, or leave them out.
  const unmarked = (text: string): string => text.replace(/^[ \t]*(\d+[:|\t]|[+-])/gm, "");
  const forms = (text: string): string[] => [squeeze(text), squeeze(unmarked(text))];
  return texts.flatMap(forms).some((text) => forms(quote).some((wanted) => containsQuote(text, wanted)));
}

/** Dots in a quote may stand for what the judge left out. All the rest must be there, in order. */
function containsQuote(text: string, quote: string): boolean {
  let from = 0;
  for (const piece of quote.split(/\.{3}|…/)) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return from > 0;
}

const complain = (name: string, values?: Values): string => prompt(`judge-complaints#${name}`, values);
