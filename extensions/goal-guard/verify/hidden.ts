// Runs the user's hidden check. What it shows is for the judge alone.

import { posix } from "node:path";
import type { Judge } from "../judge/judge.ts";
import type { Verdict } from "../judge/verdict.ts";
import { currentAttempt, findHiddenId } from "../ledger/state.ts";
import { type CheckResult, passed, runCheck } from "../process/check.ts";
import { bindRunner } from "../sites/site.ts";
import { linesOf } from "../text/format.ts";
import type { Found, VerifyContext } from "./findings.ts";
import { type Hidden, openHidden } from "./hidden-store.ts";
import { prepareMixture } from "./tests/mixture.ts";

export async function runHidden(context: VerifyContext): Promise<Found> {
  const { state, record, observer, agentDir, privateSite } = context;
  const id = findHiddenId(state) ?? "";
  const tree = state.trees.now;
  const { command, files } = openHidden(agentDir, state.started.hidden ?? "");
  observer.enter("checking", id);
  // The site is kept while the worker works, so the check's files must not stay there, even after an interruption.
  const hidden = await prepareMixture(context, { tree, files })
    .then(() => runCheck({ id, run: command }, bindRunner(privateSite, tree)))
    .catch((error) => privateSite.close().then(() => Promise.reject(error)));
  await privateSite.prepare(tree);
  record({ type: "hidden_checked", attempt: currentAttempt(state), passed: passed(hidden) });
  return { hidden };
}

/** A shorter line of the hidden check is not redacted, since the judge may well write it by itself. */
const SHORTEST_LINE = 12;

/** A judge that has seen the check fail is asked to use its own words. This takes out what it copies all the same. */
export function withRedaction(judge: Judge, { command, files }: Hidden, { output }: CheckResult): Judge {
  const texts = [output, ...Object.values(files).map(({ bytes }) => bytes.toString())];
  const lines = texts.flatMap(linesOf).map((line) => line.trim());
  const names = Object.keys(files)
    .flatMap((path) => [path, posix.basename(path)])
    .filter((name) => /[./]/.test(name));
  const secrets = [command, ...names, ...lines.filter(({ length }) => length >= SHORTEST_LINE)];
  secrets.sort((a, b) => b.length - a.length);
  const redact = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  const redacted = (verdict: Verdict): Verdict => ({
    state: verdict.state,
    revoke_from: verdict.revoke_from,
    rationale: redact(verdict.rationale),
    next_directive: redact(verdict.next_directive),
    blocker: redact(verdict.blocker),
    evidence: [],
    criteria: verdict.criteria.map(({ id, met, note }) => ({ id, met, note: redact(note), citations: [] })),
  });
  const wrap = (inner: Judge): Judge => ({
    ...inner,
    fallback: inner.fallback && wrap(inner.fallback),
    async ask(...asked) {
      const reply = await inner.ask(...asked);
      return "verdict" in reply ? { verdict: redacted(reply.verdict) } : reply;
    },
  });
  return wrap(judge);
}
