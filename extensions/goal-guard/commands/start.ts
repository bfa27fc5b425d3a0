import { Limits } from "../goal/goal.ts";
import { FENCE_FLAGS, HANDOVER_FLAGS, hiddenFlags, RUN_FLAGS, readHandover } from "../goal/request/request.ts";
import { withLimits } from "../goal/seal.ts";
import { Cost, Duration, Iterations, Model, Shell, Switch, Tokens, words } from "../goal/values.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { amendGoal, seal } from "../run/seal.ts";
import { resolveWidening } from "../sites/fence/grants.ts";
import { command, EXIT, FILE, switchFlag } from "./command.ts";
import { EXTERNAL_FLAG, withExternalWorker } from "./external.ts";
import { buildRequest, openLatestRun, openNewRun, readGoal, replyToEnding, resumeAndDrive } from "./runs.ts";
import { handOverGoal } from "./tickets/submit.ts";

export const start = command({
  name: "start",
  description: "Seal and run a goal file",
  needsPi: true,
  positional: { file: FILE },
  flags: {
    fresh: switchFlag(RUN_FLAGS.fresh.description),
    commit: { ...RUN_FLAGS.commit, schema: Switch.optional() },
    fallback: { ...RUN_FLAGS.fallback, schema: Model.optional() },
    ...HANDOVER_FLAGS,
    ...FENCE_FLAGS,
    external: EXTERNAL_FLAG,
    hidden: { ...RUN_FLAGS.hidden, schema: words("a folder").optional() },
    "hidden-check": { ...RUN_FLAGS["hidden-check"], schema: Shell.optional() },
    iterations: { ...RUN_FLAGS.iterations, schema: Iterations.optional() },
    time: { ...RUN_FLAGS.time, schema: Duration.optional() },
    cost: { ...RUN_FLAGS.cost, schema: Cost.optional() },
    tokens: { ...RUN_FLAGS.tokens, schema: Tokens.optional() },
  },

  misuse(given) {
    const other = ["fresh", "fallback", ...Object.keys(HANDOVER_FLAGS)].find((flag) => given.has(flag));
    return other && given.has("external") ? `--${other} needs a worker of pi's, so not --external.` : undefined;
  },

  async run({ file, fresh, commit, fallback, external, ...flags }, caller) {
    const { session } = caller;
    const host = external ? withExternalWorker(caller.host) : caller.host;
    const handover = readHandover(flags);
    if (!handover) session.requireFree();
    const goal = withLimits(readGoal(host, file), Limits.parse(flags));
    const hidden = hiddenFlags(flags.hidden, flags["hidden-check"]);
    const widening = resolveWidening(flags, host.cwd);
    const request = buildRequest(goal, { fresh, commit, fallback, ...widening });
    if (handover) return handOverGoal({ request, goal, hidden }, handover, caller);
    const earlier = findUnfinishedRun(host.cwd);
    // A plan goes on as the run that it was, which knows the files that were made while drafting.
    const isPlanned = earlier?.started.request.plan && earlier.goal && earlier.used.iterations === 0;
    const needsNewRun = file || fresh || hidden || commit || fallback;
    if (isPlanned && !needsNewRun) {
      let adopted = true;
      const ending = await session.run(host, openLatestRun, async (job) => {
        adopted = goal.text === job.context.state.goal?.text || (await amendGoal(job.context, goal.text));
        if (adopted) await resumeAndDrive(job, { sealsBefore: earlier.seals.length, widening });
      });
      return adopted ? replyToEnding(ending, host) : { exitCode: EXIT.error };
    }
    const ending = await session.run(host, openNewRun(request, goal, { hidden }), async ({ context, drive }) => {
      await context.control.inTurn(() => seal(context, goal, { by: "file" }, { isWorkerNext: true }));
      await drive();
    });
    return replyToEnding(ending, host);
  },
});
