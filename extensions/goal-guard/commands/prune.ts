// `prune`: drops the stored trees that no record needs. All runs in a folder share one store, so each has a say.

import { rmSync } from "node:fs";
import { z } from "zod";
import { UserError } from "../errors.ts";
import { listLostHistory } from "../folder/kept/history.ts";
import { keptDir, listKeptRuns, readManifest } from "../folder/kept/manifest.ts";
import { describeDamage, findLedger, type Ledger, listRuns, openLedger } from "../ledger/ledger.ts";
import { isRolledBack, listNeededTrees } from "../ledger/queries.ts";
import type { Attempt, RunState } from "../ledger/state.ts";
import { discardTicket, findSavedFolder, isDiscardable } from "../queue/close.ts";
import { listTickets, refuseDeleted, type Ticket, workFolder } from "../queue/ticket.ts";
import { AttemptsJson } from "../report/attempts.ts";
import { dropUnneededTrees } from "../run/ending.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import type { Card } from "../text/card.ts";
import { formatList, plural } from "../text/format.ts";
import { type Caller, command, type Reply, RUN, switchFlag } from "./command.ts";
import { formatAttemptIds, listCard, replyWithAttempts, runExclusively } from "./records.ts";

export const prune = command({
  name: "prune",
  description: "Drop rolled-back attempts' files, and the copies for undo",
  flags: { run: RUN, yes: switchFlag("Prune, not just preview") },
  json: { prune: AttemptsJson.extend({ applied: z.boolean() }) },

  async onTicket(ticket, { yes }, caller) {
    if (isDiscardable(ticket)) return pruneTickets([ticket], yes, caller);
    if (ticket.worktree?.state !== "ready") throw new UserError(`${ticket.name} has nothing that we may prune.`);
    refuseDeleted(ticket);
    return pruneAttempts(ticket.id, yes, { ...caller, host: { ...caller.host, cwd: workFolder(ticket) } });
  },

  async run({ run, yes }, caller) {
    const { cwd, observer } = caller.host;
    const over = run ? [] : listTickets(cwd).filter(isDiscardable);
    const reply = over.length ? await pruneTickets(over, yes, caller) : undefined;
    if (reply && listRuns(cwd).length === 0) return reply;
    if (reply?.card) observer.show(reply.card);
    return pruneAttempts(run, yes, caller);
  },
});

async function pruneAttempts(run: string | undefined, yes: boolean, caller: Caller): Promise<Reply> {
  const { host } = caller;
  const reply = (ledger: Ledger, dropped: Attempt[]) => {
    const copies = pruneCopies(host.cwd, run && ledger.state.id, yes);
    return replyWithAttempts(host.cwd, ledger, dropped, buildPruneCard(dropped, copies, yes), { applied: yes });
  };
  if (!yes) {
    const ledger = findLedger(host.cwd, run);
    return reply(ledger, planPrune(host.cwd, ledger).dropped);
  }
  return runExclusively("prune", run, caller, async ({ ledger, record, folder }) => {
    const { dropped, needed } = planPrune(host.cwd, ledger);
    if (dropped.length) record({ type: "pruned", attempts: dropped.map(({ id }) => id) });
    // Also with nothing new to drop, which finishes a prune that a crash cut short.
    await dropUnneededTrees(folder, needed);
    return reply(ledger, dropped);
  });
}

async function pruneTickets(tickets: Ticket[], yes: boolean, { host }: Caller): Promise<Reply> {
  const lines: string[] = [];
  for (const ticket of tickets) {
    const saved = findSavedFolder(ticket);
    const obstacle = yes && (await discardTicket(ticket, host.agentDir));
    const fate = obstacle ? ` stays: ${obstacle}` : saved && `, with the files in ${saved}`;
    lines.push(`${ticket.worktree?.branch} (${ticket.stage})${fate ?? ""}`);
  }
  const title = `${yes ? "Pruned" : "Would prune"} these branches, and the records of their runs`;
  const json = { version: 1, run: tickets.at(-1)?.id, damaged: [], attempts: [], applied: yes };
  return { json, card: listCard(title, [...lines, !yes && "/goal prune --yes goes ahead."]) };
}

/** Drops what was kept to undo this run, or else every run, unless it can be resumed. Returns the names of that. */
function pruneCopies(cwd: string, only: string | undefined, yes: boolean): string[] {
  const unfinished = findUnfinishedRun(cwd)?.id;
  const runs = listKeptRuns(cwd).filter((run) => run !== unfinished && (!only || run === only));
  return runs.flatMap((run) => {
    const { files = [], stubs = [], stash = [], history } = readManifest(cwd, run) ?? {};
    if (yes) rmSync(keptDir(cwd, run), { recursive: true, force: true });
    const dropped = stash.filter(({ isDropped }) => isDropped).map(({ message }) => `the stash entry "${message}"`);
    return [...[...files, ...stubs].map(({ name }) => name), ...dropped, ...listLostHistory(history)];
  });
}

function buildPruneCard(dropped: Attempt[], copies: string[], applied: boolean): Card {
  const copiesLine =
    copies.length > 0 &&
    `${applied ? "Pruned" : "Would prune"} the copies that /goal undo needs of: ${formatList(copies)}`;
  if (dropped.length === 0 && copiesLine) return listCard(copiesLine, [!applied && "/goal prune --yes goes ahead."]);
  if (dropped.length === 0)
    return listCard("Nothing to prune: every stored attempt is kept, pinned or still needed.", []);
  const count = plural(dropped.length, "rolled-back attempt");
  return listCard(applied ? `Pruned the files of ${count}` : `Would prune the files of ${count}`, [
    formatList(formatAttemptIds(dropped.map(({ id }) => id)), 50),
    copiesLine,
    applied
      ? "Their results stay in the ledger."
      : "They could then not be replayed or restored. /goal pin N spares one; /goal prune --yes goes ahead.",
  ]);
}

/** Refuses where a ledger is damaged: the lost line may have been a pin, or have named a tree. */
function planPrune(cwd: string, ledger: Ledger): ReturnType<typeof planRetention> {
  const others = listRuns(cwd).flatMap((run) => (run === ledger.state.id ? [] : openLedger(cwd, run)));
  const damage = [ledger, ...others].map(describeDamage).find(Boolean);
  const states = others.map(({ state }) => state);
  if (!damage) return planRetention(ledger.state, states);
  const fix = "Mend the line, or remove the run's folder.";
  throw new UserError(`${damage} Nothing is pruned, since that run may need any stored file. ${fix}`);
}

/** A rolled-back attempt stays if it is pinned, or has the same files as something that stays. */
export function planRetention(run: RunState, others: RunState[]): { dropped: Attempt[]; needed: Tree[] } {
  const candidates = new Set(run.attempts.filter((one) => isRolledBack(one) && !one.pinned && !one.pruned));
  const needed = new Set([run, ...others].flatMap((state) => listNeededTrees(state, candidates)));
  return { dropped: [...candidates].filter(({ trees }) => !needed.has(trees.now)), needed: [...needed] };
}
