// The judge's probes: its tool `run`, the ones that bind from then on, and disputes of them. Only the judge withdraws one.

import { homedir, tmpdir } from "node:os";
import { posix } from "node:path";
import pLimit from "p-limit";
import { findCommandDanger } from "../guards/guards.ts";
import type { Judge, ToolPart } from "../judge/judge.ts";
import { PROBE_LIMITS, type Probe, probeOutcome, probeSource, readProbe } from "../judge/probe.ts";
import { judgedFrom } from "../ledger/milestones.ts";
import { currentAttempt, listBindingProbes, nextProbeId, type ProbeState } from "../ledger/state.ts";
import { type CheckResult, couldNotRun, listRedIds, passed, type Runner, runCheck } from "../process/check.ts";
import { isBuildFile } from "../project/build-files.ts";
import { probeCard } from "../report/probes.ts";
import { expectSiteError, type SiteResult } from "../sites/site.ts";
import type { Tree } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { formatList, oneLine, paragraphs } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import { isStuck } from "./decide.ts";
import type { Findings, Found, VerifyContext } from "./findings.ts";
import { askPermission, MOST_REFUSALS } from "./judge/ask.ts";
import type { Gallery } from "./judge/gallery.ts";

/** `drawn` has those files of `show` that the command has written. */
async function runProbe(
  context: VerifyContext,
  { id, command, files, show }: Probe & { id: string },
  tree: Tree,
): Promise<{ result: CheckResult; drawn: SiteResult["collected"] }> {
  const { state, privateSite } = context;
  const { now, start, untouched } = state.trees;
  // Under `base`, what was built before the run is of the work too.
  const workBegan = start === untouched ? Date.parse(state.started.at) : 0;
  await privateSite.prepare(tree, { files, withoutBuiltSince: tree === now ? undefined : workBegan });
  const check = { id, run: command, timeout: await findTimeLimit(context) };
  let unbuilt: string[] = [];
  let drawn: SiteResult["collected"];
  const runner: Runner = async (line, options) => {
    const ran = await privateSite.run(tree, line, { ...options, access: "probe", collect: show });
    drawn = ran.collected;
    unbuilt = ran.unbuilt ?? [];
    return ran;
  };
  const result = await runCheck(check, runner, { chars: PROBE_LIMITS.outputChars });
  const isMissed = (path: string): boolean => couldNotRun(result) || result.output.includes(posix.basename(path));
  const missed = passed(result) ? [] : unbuilt.filter(isMissed);
  if (missed.length === 0) return { result, drawn };
  const output = paragraphs([result.output, prompt("probes#unbuilt", { paths: formatList(missed, 5) })]);
  return { result: { ...result, output, isUnbuilt: true }, drawn };
}

const COMPILED = /(^|\/)(Cargo\.toml|go\.mod)$|\.(c|cc|cpp|cxx)$/;
const BUILD = { leastMs: 5 * 60_000, timesSlowestCheck: 3 };

/** A probe may have to build, as the checks do. They may only have had to bring a build up to date. */
async function findTimeLimit({ state, snapshots }: VerifyContext): Promise<number> {
  const results = [...state.seals.flatMap(({ dryRun }) => dryRun), ...state.checks.values()];
  const slowest = Math.max(0, ...results.map(({ status, ms }) => (status === "timeout" ? 0 : ms)));
  const isCompiled = (await snapshots.list(state.trees.now)).some((path) => isBuildFile(path) || COMPILED.test(path));
  return PROBE_LIMITS.seconds * 1000 + Math.max(BUILD.timesSlowestCheck * slowest, isCompiled ? BUILD.leastMs : 0);
}

type ProbeTool = (input: unknown, gallery: Gallery) => Promise<ToolPart[]>;

/** The tool `run`, for one verdict and its repair round. Its calls take turns in the private site. */
export function createProbeTool(context: VerifyContext): ProbeTool | undefined {
  const { state, record, observer, settings } = context;
  if (settings.disabled.has("probe")) return undefined;
  const inTurn = pLimit(1);
  let count = 0;

  async function answer(input: unknown, gallery: Gallery): Promise<string | ToolPart[]> {
    if (count >= PROBE_LIMITS.count) return prompt("probes#spent");
    const given = readProbe(input);
    if (typeof given === "string") return given;
    if (findDanger(context, given.command)) return prompt("probes#dangerous");
    count++;
    const probe = { ...given, id: nextProbeId(state) };
    const tree = state.trees.now;
    observer.enter("judging", `probe ${probe.id}`);
    try {
      const start = await runProbe(context, probe, judgedFrom(state));
      const now = await runProbe(context, probe, tree);
      const found = { start: start.result, now: now.result };
      record({ type: "probed", attempt: currentAttempt(state), ...probe, tree, ...found });
      observer.show(probeCard({ ...probe, ...found }));
      const failsOnBoth = !passed(found.start) && !passed(found.now);
      const text = paragraphs([
        probeOutcome(probe.id, found.start, found.now),
        failsOnBoth && prompt("probes#fails-on-both"),
      ]);
      const images = (probe.show ?? []).flatMap((path) =>
        gallery.present({
          path,
          origin: "probe",
          probe: probe.id,
          start: start.drawn?.get(path),
          now: now.drawn?.get(path),
        }),
      );
      return [{ text }, ...images];
    } catch (error) {
      const trouble = expectSiteError(error).message;
      observer.warnOnce("probe", `The judge's probes cannot run, so it will only read. ${trouble}`);
      return prompt("probes#trouble", { trouble });
    } finally {
      observer.enter("judging");
    }
  }
  return async (input, gallery) => {
    const answered = await inTurn(answer, input, gallery);
    return typeof answered === "string" ? [{ text: answered }] : answered;
  };
}

/** Why the guardrails would not let the worker run this command, if they would not. */
export function findDanger({ state, snapshots, settings }: VerifyContext, command: string): string | undefined {
  const { cwd, root } = snapshots.location;
  const places = { cwd, root, home: homedir(), tmp: tmpdir() };
  const sealed = state.goal !== undefined;
  return findCommandDanger(command, { ...places, disabled: settings.disabled, sealed, isProtected: () => false });
}

/** Runs the probes that bind. By switching probes off, the user withdraws them. */
export async function rerunProbes(context: VerifyContext, findings: Findings, [judge]: Judge[]): Promise<Found> {
  const { state, record, observer, settings } = context;
  for (const { id } of settings.disabled.has("probe") ? listBindingProbes(state) : []) {
    record({ type: "disputed", id, plea: "", withdrawn: true, ruling: "WIGGUM_DISABLE names probe." });
  }
  const binding = listBindingProbes(state);
  const tree = state.trees.now;
  if (binding.length === 0) return { probes: [] };
  const results: CheckResult[] = [];
  for (const probe of binding) {
    observer.enter("checking", `probe ${probe.id}`);
    results.push((await runProbe(context, probe, tree)).result);
  }
  record({ type: "reprobed", attempt: currentAttempt(state), tree, results });
  // A probe can be wrong, and a worker may never think of saying so.
  const stuck = binding.filter(({ id }) => listRedIds(results).includes(id) && isStuck(state, findings, id));
  for (const probe of stuck) if (judge) await reviewProbe(context, judge, probe, clipWorkersWords(findings.said));
  return { probes: results.filter(({ id }) => state.probes.get(id)?.withdrawn === undefined) };
}

/** The worker's words as the judge hears them, and as they are recorded. */
export const clipWorkersWords = (said: string): string => oneLine(mask(said), 1000);

/** Asks the judge to withdraw a probe. Resolves to the answer for the worker. */
export async function disputeProbe(
  context: VerifyContext,
  judge: Judge,
  named: string,
  reason: string,
): Promise<string> {
  const binding = listBindingProbes(context.state);
  const probe = binding.find(({ id }) => id === named.trim().toLowerCase());
  if (!probe) return prompt("probes#unknown", { ids: formatList(binding.map(({ id }) => id)) || "none" });
  if (probe.upheld.length < MOST_REFUSALS) await reviewProbe(context, judge, probe, reason);
  const { id, withdrawn, upheld } = probe;
  if (withdrawn !== undefined) return prompt("probes#withdrawn", { id, ruling: withdrawn });
  return prompt("probes#upheld", { id, ruling: upheld.at(-1) ?? "" });
}

async function reviewProbe(context: VerifyContext, judge: Judge, probe: ProbeState, plea: string): Promise<void> {
  const { id, start, now } = probe;
  const task = prompt("probes#task-dispute", {
    id,
    probe: asData(paragraphs([probeSource(probe), probeOutcome(id, start, now)])),
    plea: plea && prompt("probes#plea", { plea: asData(plea) }),
  });
  const { granted, ruling } = await askPermission(context, judge, task);
  context.record({ type: "disputed", id, plea, withdrawn: granted, ruling });
  context.observer.warn(`The judge ${granted ? "withdraws" : "upholds"} its probe ${id}`, ruling);
}
