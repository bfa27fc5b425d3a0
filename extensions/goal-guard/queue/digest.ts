// What a list of goals shows of one run. Folding fifty ledgers takes longer than a list may, so a halted run's digest is
// kept beside its ticket until the ledger changes.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { orNothing } from "../errors.ts";
import { readTextFile, stampFile } from "../files.ts";
import { Outcome } from "../ledger/events.ts";
import { outcomeOf, type RunState } from "../ledger/state.ts";
import { inPackage } from "../package.ts";
import { collectNotices, listConcerns, type Notice } from "../report/notices.ts";
import { chooseTitle } from "../report/summary.ts";
import { parseJson } from "../text/json.ts";
import { readRunState, type Ticket, ticketDir, ticketLedger, workFolder } from "./ticket.ts";

const Texts = z.array(z.string());

const Digest = z.object({
  title: z.string(),
  worker: z.string(),
  outcome: z.enum([...Outcome.options, "paused"]).optional(),
  reason: z.string().optional(),
  archive: z.string().optional(),
  concerns: Texts,
  /** Why proved work should be looked at before it is merged, and the places to read. */
  reasons: Texts,
  read: Texts,
  assumptions: Texts,
  paths: Texts,
  cost: z.number(),
  time: z.number(),
});
export type Digest = z.infer<typeof Digest>;

const Kept = z.object({ ledger: z.string(), stamp: z.string(), digest: Digest });

export function digestRun(state: RunState): Digest {
  const { halt, worker, paths, used, fencing } = state;
  const outcome = outcomeOf(state);
  const { toKnow, toDo } = outcome === "done" ? collectNotices(state) : { toKnow: [], toDo: [] };
  const isUnfenced = fencing?.method === "none" || fencing?.method === "lifted";
  const grave = toKnow.filter(({ kind, isInformation }) => !isInformation || (kind === "fence" && isUnfenced));
  return {
    ...{ title: chooseTitle(state), worker, outcome, reason: halt?.reason, cost: used.cost, time: used.time },
    archive: halt?.type === "ended" ? halt.archive : undefined,
    concerns: outcome === "done" ? listConcerns(state) : [],
    reasons: [...grave.map(({ text }) => text), ...toDo.map(({ text }) => `To do: ${text}`)],
    read: [...new Set(grave.flatMap(({ where }) => where.map(formatPlace)))],
    assumptions: toKnow.flatMap(({ kind, text }) => (kind === "assumption" ? text : [])),
    paths: [...paths.worked].filter((path) => !paths.untouchedByproducts.has(path)),
  };
}

function formatPlace({ path, from, to }: Notice["where"][number]): string {
  return from === undefined ? path : `${path}:${from}${to && to !== from ? `-${to}` : ""}`;
}

/** Another release may find other reasons in the same ledger. */
const RELEASE = stampFile(inPackage("package.json"));

/** Missing until the ticket's run has begun. */
export function readDigest(ticket: Ticket): Digest | undefined {
  const file = join(ticketDir(ticket), "digest.json");
  const stampOf = (ledger: string): string => `${RELEASE} ${workFolder(ticket)} ${stampFile(ledger)}`;
  const kept = parseJson(readTextFile(file) ?? "");
  if (z.validate(Kept, kept, { jitless: true }) && kept.stamp === stampOf(kept.ledger)) return kept.digest;

  const ledger = ticketLedger(ticket);
  // The stamp is taken before the ledger is read, so that a line which comes meanwhile makes the digest stale.
  const stamp = stampOf(ledger);
  const state = readRunState(ticket);
  const digest = state && digestRun(state);
  if (digest?.outcome) orNothing(() => writeFileSync(file, JSON.stringify({ ledger, stamp, digest })));
  return digest;
}
