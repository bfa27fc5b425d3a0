// A proof rests on nothing that stays behind. Where the run has written what no commit or landing takes along, the
// checks and metrics are run in a private site without it.

import { posix } from "node:path";
import { z } from "zod";
import { UserError } from "../errors.ts";
import { isRepeatable } from "../goal/criteria/index.ts";
import type { Obligation } from "../ledger/events.ts";
import { isInForce } from "../ledger/milestones.ts";
import { isStillExact } from "../ledger/queries.ts";
import { goalOf, listChecks, type RunState } from "../ledger/state.ts";
import { sampleMetrics } from "../metric/sample.ts";
import { type Check, type CheckResult, listRed, listRedIds, passed, runCheck } from "../process/check.ts";
import { isBuildFolder, isLogOrReport } from "../project/file-kinds.ts";
import { bindRunner, expectSiteError, SiteError } from "../sites/site.ts";
import { readText } from "../snapshots/snapshots.ts";
import { asData } from "../text/escape.ts";
import { formatList, joined } from "../text/format.ts";
import { parseJson } from "../text/json.ts";
import { prompt } from "../text/prompts.ts";
import { orderCheapestFirst } from "./checks.ts";
import { type Findings, type Found, type VerifyContext, withExtra } from "./findings.ts";
import { runAgain } from "./tests/known.ts";

const Manifest = z.object({ scripts: z.record(z.string(), z.unknown()) }).catch({ scripts: {} });
const BUILD_FILE =
  /(^|\/)((GNUm|[Mm])akefile|CMakeLists\.txt|meson\.build|Cargo\.toml|pom\.xml|build\.gradle.*|tsconfig\.json|pyproject\.toml)$/;

type Result = CheckResult & { exactValue?: number };
type Trial = Pick<Obligation, "state" | "why"> & Pick<Findings, "build">;

export async function runWithoutLeftovers(context: VerifyContext, findings: Findings): Promise<Found> {
  const { state, site, observer } = context;
  const unseen = await site.inspect?.(findings.moves);
  const hasRun = (check: Check): boolean => findings.checks?.some(({ id }) => id === check.id) === true;
  const checks = listRepeatable(state).filter(hasRun);
  if (!unseen?.leftBehind.length || checks.length + goalOf(state).metrics.length === 0) return { unseen };
  observer.enter("checking", "without what git ignores");
  const notRun = (error: unknown): Trial => ({ state: "not-run", why: expectSiteError(error).message });
  const { build, ...found } = await tryWithout(context, checks, unseen.leftBehind).catch(notRun);
  return { unseen, build, ...withExtra(findings, { id: "self-contained", kind: "self-contained", ...found }) };
}

/** The checks that can be run again in a copy. */
export function listRepeatable(state: RunState): Check[] {
  const all = orderCheapestFirst(state, { ...goalOf(state), checks: listChecks(state) });
  return all.filter(isRepeatable);
}

async function tryWithout(context: VerifyContext, checks: Check[], leftBehind: string[]): Promise<Trial> {
  const { state, snapshots, privateSite } = context;
  const tree = state.trees.now;
  const paths = formatList(leftBehind, 10);
  await privateSite.prepare(tree, { without: leftBehind });
  let without = await runInCopy(context, checks);
  const isPlainlyGreen = (): boolean => without.every((result) => passed(result) && result.exactValue === undefined);
  if (isPlainlyGreen()) return { state: "passed", why: `The checks pass without ${paths}.` };

  const { scripts } = Manifest.parse(parseJson(await readText(snapshots, tree, "package.json")));
  const makers = ["postinstall", scripts.build ? "build" : "prepare"].map(
    (name) => !!scripts[name] && `npm run ${name}`,
  );
  const build = (listRed(without).length && joined([goalOf(state).setup, ...makers], " && ")) || undefined;
  if (build) await runCheck({ id: "build", run: build, isBuild: true }, bindRunner(privateSite, tree));
  if (build) without = await runInCopy(context, checks);
  const why = build ? `\`${build}\` makes ${paths} again.` : `All holds without ${paths}.`;
  const passes: Trial = { state: "passed", why, build };
  if (isPlainlyGreen()) return passes;

  // Only what passes in a whole copy can show a difference.
  await privateSite.prepare(tree);
  const whole = await runInCopy(context, checks);
  const needy = without.find(
    (result, at) => whole[at]?.status === "passed" && (!passed(result) || result.exactValue !== whole[at].exactValue),
  );
  const untried = formatList(listRedIds(without));
  if (!needy)
    return untried
      ? { state: "not-run", why: `Not tried without ${paths}, as it fails in any copy of the project: ${untried}` }
      : passes;
  const isBuilt = !build && leftBehind.every((path) => isBuildFolder(posix.basename(path)) || isLogOrReport(path));
  if (isBuilt && (await snapshots.list(tree)).some((path) => BUILD_FILE.test(path))) {
    return { state: "not-run", why: `The checks need ${paths}, and the goal has no setup that builds it.` };
  }
  const { id, run, output } = needy;
  return { state: "failed", why: prompt("worker#left-behind", { paths, id, run, output: asData(output) }) };
}

/** Runs each check, and one sample of each metric, in the private site. A noisy metric only has to give a number. */
export async function runInCopy(
  context: VerifyContext,
  checks: Check[],
  tree = context.state.trees.now,
): Promise<Result[]> {
  const { state, privateSite } = context;
  const runner = bindRunner(privateSite, tree);
  const results: Result[] = [];
  for (const check of checks) results.push(await runAgain(context, check, runner));
  const { baselined } = state.metrics;
  for (const metric of goalOf(state).metrics.filter(({ id }) => isInForce(state, id))) {
    const { id, run } = metric;
    try {
      const readers = { frozen: { ...baselined?.frozen }, lines: {} };
      const { [id]: value } = await sampleMetrics([metric], readers, runner, baselined?.baseline.msPerRun);
      const exactValue = isStillExact(state, id) ? value : undefined;
      results.push({ id, run, ms: 0, status: "passed", output: `It gives ${value}.`, exactValue });
    } catch (error) {
      if (!(error instanceof UserError) || error instanceof SiteError) throw error;
      results.push({ id, run, ms: 0, status: "failed", output: error.message });
    }
  }
  return results;
}
