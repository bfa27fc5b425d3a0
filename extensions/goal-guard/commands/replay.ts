// `replay`: verifies an attempt again by its checks and metrics, in a private site with none of today's build output.

import { UserError } from "../errors.ts";
import { isCommand } from "../goal/criteria/index.ts";
import type { Goal } from "../goal/goal.ts";
import { breaches, buildPathPolicy } from "../goal/path-policy.ts";
import { describeSurroundings } from "../goal/services.ts";
import { oneOf } from "../goal/values.ts";
import type { Replay } from "../ledger/events.ts";
import { findSide, requireFiles } from "../ledger/ledger.ts";
import { isMeasuredAs } from "../ledger/queries.ts";
import type { Attempt } from "../ledger/state.ts";
import { fingerprintMachine, listBuilds, type Readers, sampleMetrics } from "../metric/sample.ts";
import { RUNS_TO_REPRODUCE } from "../metric/stats/baseline.ts";
import { type Samples, valuesOf } from "../metric/stats/samples.ts";
import { isConstant } from "../metric/stats/summary.ts";
import { listRed, type Runner } from "../process/check.ts";
import { AttemptsJson, collectResults, Replayed, replayJson, sideBySide } from "../report/attempts.ts";
import type { Context } from "../run/context.ts";
import { createPrivateSite } from "../sites/private/site.ts";
import type { PrivateSite } from "../sites/site.ts";
import { reverseChanges, type Tree } from "../snapshots/snapshots.ts";
import type { Card } from "../text/card.ts";
import { formatList, oneLine, sha256 } from "../text/format.ts";
import { MASK } from "../text/secrets.ts";
import { newFindings } from "../verify/findings.ts";
import { onTrees, verify } from "../verify/verify.ts";
import { ATTEMPT, command, EXIT, GOAL, RUN } from "./command.ts";
import { chooseCurrentGoal, listCard, replyWithAttempts, runExclusively } from "./records.ts";

const EVALUATOR = {
  value: "original|current",
  description: "Measure with the commands of then, or of now",
  schema: oneOf("original", "current").default("original"),
};

export const replay = command({
  name: "replay",
  description: "Measure an attempt again, in isolation",
  positional: { attempt: ATTEMPT },
  flags: { run: RUN, evaluator: EVALUATOR, goal: GOAL },
  json: { replay: AttemptsJson.extend({ replay: Replayed }) },

  run: async (args, caller) =>
    runExclusively("replay", args.run, caller, async (context) => {
      const attempt = findSide(context.ledger, args.attempt);
      const isCurrent = args.evaluator === "current" || args.goal !== undefined;
      const goal = isCurrent ? chooseCurrentGoal(caller.host.cwd, context.state, args.goal) : undefined;
      const replayed = replayJson(attempt, await replayAttempt(context, attempt, goal));
      const card = buildReplayCard(attempt, replayed);
      const reply = await replyWithAttempts(caller.host.cwd, context.ledger, [attempt], card, { replay: replayed });
      return { ...reply, exitCode: replayed.trouble ? EXIT.error : EXIT.done };
    }),
});

function buildReplayCard(attempt: Attempt, replay: Replayed): Card {
  const { evaluator, reproduced, trouble, provided, lacking, environmentChanged, checks } = replay;
  const lines = [
    ...sideBySide(["then", "now"], collectResults(attempt), replay),
    trouble,
    ...listRed(checks).map(({ id, output }) => output && `${id}: ${oneLine(output, 300)}`),
    `It ran in a temp folder, with ${provided.length ? `copies of today's ignored files: ${formatList(provided, 8)}` : "no ignored files."}`,
    lacking.length && `Left out, as build output or too big: ${formatList(lacking, 8)}`,
    `The environment ${environmentChanged ? "has changed: the machine, its system or Node" : "is unchanged"}.`,
  ];
  const finding = reproduced === null ? "nothing recorded to compare with" : reproduced ? "reproduced" : "it differs";
  const title = `Replay of attempt ${attempt.id}, with the ${evaluator} evaluator: ${finding}`;
  return listCard(title, lines, trouble || reproduced === false ? "warning" : "good");
}

type Measured = Pick<Replay, "samples" | "units" | "trouble">;

const RUNS = { quick: 3, standard: 7 };

/** With `current`, the commands are that goal's and the protected files are those in the folder now. */
async function replayAttempt(context: Context, attempt: Attempt, current?: Goal): Promise<Replay> {
  const goal = current ?? attempt.goal;
  if (!goal) throw new UserError("The ledger has lost that attempt's goal. Name a goal file with --goal FILE.");
  const commands = [...listBuilds(goal.metrics), ...goal.checks, ...goal.metrics];
  if (commands.length === 0) throw new UserError("The goal has no check and no metric, so there is nothing to replay.");
  if ([...commands.map(({ run }) => run), ...describeSurroundings(goal)].some((text) => text.includes(MASK))) {
    throw new UserError("A command held a secret, so the ledger has it masked. Name a goal file with --goal FILE.");
  }
  await requireFiles(context.snapshots, attempt);

  const tree = await withEvaluator(context, attempt, goal, current !== undefined);
  context.observer.enter("starting", "checking out");
  const site = createPrivateSite(context, context.quiet, { goal: () => goal, outputs: false, loopback: "own" });
  const found = await replayInSite(site, context, attempt, goal, tree).finally(site.close);
  const evaluator = current ? "current" : "original";
  const result: Replay = { evaluator, tree, digest: sha256(goal.text), fingerprint: fingerprintMachine(), ...found };
  context.record({ type: "replayed", attempt: attempt.id, ...result });
  return result;
}

async function replayInSite(site: PrivateSite, context: Context, attempt: Attempt, goal: Goal, tree: Tree) {
  const contents = await site.prepare(tree);

  const replay = onTrees({ ...context, site }, { ...attempt.trees, now: tree });
  // What our own code decides would read the same today, and nothing is polled.
  const commands = goal.checks.filter(isCommand).map(({ pending_exit_codes: _, ...check }) => check);
  replay.state.goal = { ...goal, checks: commands, milestones: undefined, tests: [] };
  replay.state.probes = new Map();
  replay.state.started = { ...replay.state.started, hidden: undefined };
  // A replay compares samples with the stored ones, and holds no metric to a bound.
  const { checks = [] } = await verify(replay, { ...newFindings("once", 0), metrics: { hold: true } });
  const [unbuilt] = listRed(checks.slice(0, listBuilds(goal.metrics).length));
  if (unbuilt) return { ...contents, checks, samples: {}, units: {}, trouble: `The build failed: ${unbuilt.run}` };
  return { ...contents, checks, ...(await site.measure(tree, (run) => measureMetrics(context, attempt, goal, run))) };
}

async function withEvaluator(context: Context, { trees }: Attempt, goal: Goal, isCurrent: boolean): Promise<Tree> {
  const { folder, snapshots } = context;
  const policy = buildPathPolicy(goal);
  if (isCurrent) {
    const changes = await snapshots.changes(trees.now, await folder.tracker.snapshot());
    const evaluator = changes.filter(({ path }) => policy.lists(path));
    return snapshots.overlay(trees.now, evaluator);
  }
  // An attempt is stored as the worker left it, before any protected file was put back.
  const spoiled = (await snapshots.changes(trees.reference, trees.now)).filter((change) => breaches(policy, change));
  return snapshots.overlay(trees.now, reverseChanges(spoiled));
}

async function measureMetrics(context: Context, attempt: Attempt, { metrics }: Goal, run: Runner): Promise<Measured> {
  const baselined = attempt.baselined ?? context.state.metrics.baselined;
  const readers: Readers = { frozen: {}, lines: {} };
  for (const metric of metrics) {
    const frozen = baselined?.frozen[metric.id];
    const frozenFor = attempt.baselined ? attempt : context.state;
    if (frozen && isMeasuredAs(frozenFor, metric)) readers.frozen[metric.id] = frozen;
  }

  const samples: Samples = {};
  const isQuick = (metrics.find(({ sampling }) => sampling)?.sampling ?? baselined?.baseline.sampling) === "quick";
  const most = RUNS[isQuick ? "quick" : "standard"];
  const isSettled = (id: string): boolean => {
    const values = valuesOf(samples, id);
    const isExact = baselined?.baseline.exact.includes(id) && isConstant(values);
    return values.length >= (isExact ? RUNS_TO_REPRODUCE : most);
  };
  try {
    for (let count = 1; !metrics.every(({ id }) => isSettled(id)); count++) {
      context.observer.enter("measuring", `run ${count} of at most ${most}`);
      const values = await sampleMetrics(metrics, readers, run, baselined?.baseline.msPerRun);
      for (const [id, value] of Object.entries(values)) samples[id] = [...valuesOf(samples, id), value];
    }
  } catch (error) {
    if (context.control.signal.aborted || !(error instanceof UserError)) throw error;
    return { samples: {}, units: {}, trouble: error.message };
  }
  const units = Object.entries(readers.frozen).flatMap(([id, { unit }]) => (unit ? [[id, unit]] : []));
  return { samples, units: Object.fromEntries(units) };
}
