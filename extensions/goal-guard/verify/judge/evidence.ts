// Reads the part of the judge's input that the snapshots alone decide. It is read ahead, while the worker thinks.

import { relative, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createLastAnswerCache, sum } from "../../collections.ts";
import { buildPack, type Pack } from "../../evidence/pack/pack.ts";
import { findTamperSignals } from "../../evidence/tamper/index.ts";
import type { Signal } from "../../evidence/tamper/signal.ts";
import { findObjective } from "../../goal/goal.ts";
import type { Judge } from "../../judge/judge.ts";
import { judgedFrom } from "../../ledger/milestones.ts";
import { goalOf } from "../../ledger/state.ts";
import { blobsOf, type Reader, type Tree } from "../../snapshots/snapshots.ts";
import { mask } from "../../text/secrets.ts";
import type { VerifyContext } from "../findings.ts";

interface Evidence {
  pack: Pack;
  signals: Signal[];
  rules: string;
}

const MOST_PACK_CHARS = 120_000;

/** Code has more tokens to the character than prose. */
const CHARS_PER_TOKEN = 3;

/** The worker's request goes out first. A larger change is not worth reading again after every batch of tool calls. */
const AHEAD = { delayMs: 100, files: 500, bytes: 4_000_000 };

const remember = createLastAnswerCache<Evidence>();

/** How many characters of evidence this judge is given. */
export function evidenceBudget({ contextWindow }: Judge): number {
  return Math.min(MOST_PACK_CHARS, Math.floor((contextWindow / 2) * CHARS_PER_TOKEN));
}

export function readEvidence({ snapshots, state }: VerifyContext, maxChars: number): Promise<Evidence> {
  const { checks, metrics } = goalOf(state);
  const commands = [...checks, ...metrics].map(({ id, run }) => ({ id, run }));
  const { origin, trees } = state;
  const from = judgedFrom(state);
  const key = JSON.stringify([origin, from, trees.now, commands, maxChars]);
  return remember(snapshots, key, async () => {
    const [pack, signals, rules] = await Promise.all([
      buildPack(snapshots, from, trees.now, maxChars),
      // From the origin: the signals cover everyone's changes.
      findTamperSignals(snapshots, origin, trees.now, commands),
      readProjectRules(snapshots, origin, Math.floor(maxChars / 8)),
    ]);
    return { pack, signals, rules };
  });
}

/** The caller may drop a failure: the stop does the work again, and answers for it. */
export async function prefetchEvidence(context: VerifyContext, judge: Judge, isWanted: () => boolean): Promise<void> {
  const { goal } = context.state;
  const { signal } = context.control;
  // With an objective, few stops reach the judge.
  if (!goal || findObjective(goal)) return;
  await sleep(AHEAD.delayMs, undefined, { signal });
  if ((await isSmall(context)) && isWanted() && !signal.aborted) await readEvidence(context, evidenceBudget(judge));
}

async function isSmall({ snapshots, state }: VerifyContext): Promise<boolean> {
  const changes = await snapshots.changes(state.origin, state.trees.now);
  return changes.length <= AHEAD.files && sum(await snapshots.sizes(blobsOf(changes))) <= AHEAD.bytes;
}

/** The AGENTS.md of the repo's top and of the folder where pi started. */
async function readProjectRules(reader: Reader, tree: Tree, maxChars: number): Promise<string> {
  const { cwd, root } = reader.location;
  const top = [...relative(cwd, root).split(sep).filter(Boolean), "AGENTS.md"].join("/");
  const files = await Promise.all([...new Set([top, "AGENTS.md"])].map((path) => reader.read(tree, path)));
  const text = files.flatMap((file) => file?.bytes?.toString() ?? []).join("\n\n");
  return text.length > maxChars ? `${mask(text).slice(0, maxChars)}\n[…]` : text;
}
