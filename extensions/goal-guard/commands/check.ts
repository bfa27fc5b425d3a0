// `check`: verifies once. With `--base` it is a gate: the branch answers for all that it has changed.

import { z } from "zod";
import { UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import { borrowGoalFile, returnGoalFile } from "../folder/home/borrowed-goal.ts";
import { recordChange } from "../folder/observe.ts";
import { listOf, Ref, Shell, scalar, words } from "../goal/values.ts";
import { findOpenMilestone } from "../ledger/milestones.ts";
import type { RunState } from "../ledger/state.ts";
import type { Ending } from "../live-run.ts";
import { goalFile } from "../paths.ts";
import type { Check } from "../process/check.ts";
import { checkCard, describeBreach, listObjections } from "../report/check.ts";
import { StatusJson } from "../report/status.ts";
import { CHECK_HEADINGS } from "../report/summary.ts";
import { buildDoneEnding, buildEscalationEnding } from "../run/reasons.ts";
import { findUnfinishedRun } from "../run/resume.ts";
import { seal } from "../run/seal.ts";
import { settleStop } from "../run/stop.ts";
import { wordDirective } from "../run/worker/directive.ts";
import type { Card } from "../text/card.ts";
import { joined, paragraphs } from "../text/format.ts";
import { passesWithoutJudge } from "../verify/decide.ts";
import type { Findings } from "../verify/findings.ts";
import { command, EXIT, FILE, switchFlag } from "./command.ts";
import { planGate } from "./gate.ts";
import { buildRequest, openLatestRun, openNewRun, readGoal, readLatestStatus } from "./runs.ts";
import type { Host, Job, Opener } from "./session.ts";

export const CheckJson = StatusJson.extend({
  met: z.boolean(),
  /** As `met`, but under `--no-judge` it is enough that all passes which code decides. */
  passed: z.boolean(),
  /** What a worker should be told, if the goal was verified and has not passed. */
  feedback: z.string().optional(),
});
export type CheckJson = z.infer<typeof CheckJson>;

interface Checked {
  exitCode: number;
  card: Card;
  /** How the run ends, if it was opened only to be checked. */
  ending: Ending;
  feedback?: string;
}

/** Another commit can be made to begin with the same few digits, and a branch's name moves with a push. */
const CommitId = scalar("a commit's full id, as `git rev-parse HEAD` prints it", (text) =>
  /^([\da-f]{40}|[\da-f]{64})$/.test(text) ? text : undefined,
);

const GATE_FLAGS = {
  intent: { value: "FILE", description: "What the branch is for, such as its pull request's text", schema: FILE },
  check: {
    value: "CMD",
    repeatable: true,
    description: "A command that must exit 0, in place of a goal file",
    schema: listOf(Shell).optional(),
  },
  accept: { value: "COMMIT", description: "Accept this commit's changed expectations", schema: CommitId.optional() },
  "accepted-by": { value: "NAME", description: "Who accepts them, for the report", schema: words("a name").optional() },
};

export const check = command({
  name: "check",
  description: "Verify once and report",
  positional: { file: FILE },
  flags: {
    base: { value: "REF", description: "Gate all that has changed since this branch", schema: Ref.optional() },
    ...GATE_FLAGS,
    "no-judge": switchFlag("Run only what code decides, with no model"),
  },
  misuse(given) {
    const stray = Object.keys(GATE_FLAGS).find((flag) => given.has(flag) && !given.has("base"));
    if (stray) return `--${stray} is for a branch, so give --base too.`;
    if (given.has("check") && given.has("file")) return "Give a goal file or --check, not both.";
    return given.has("accepted-by") && !given.has("accept") ? "--accepted-by needs --accept." : undefined;
  },
  json: { check: CheckJson },

  async run({ file, base, "no-judge": isUnjudged, ...flags }, { session, host }) {
    const { cwd } = host;
    session.requireFree();
    const isHalted = findUnfinishedRun(cwd) !== undefined;
    /** Such a check is a run of its own, which is over when it is. */
    const isApart = file !== undefined || base !== undefined || (isUnjudged && !isHalted);
    const plan = base ? await planGate(host, { ...flags, file, base }) : undefined;
    const goal = plan?.goal ?? (isApart || !isHalted ? readGoal(host, file) : undefined);
    const usersGoal = isApart && !isHalted ? readIfFile(goalFile(cwd)) : undefined;
    let checked: Checked | undefined;
    const open: Opener = (ports, models) => {
      if (!goal) return openLatestRun(ports, models);
      if (isApart) borrowGoalFile(cwd, plan?.goal.text, usersGoal);
      return openNewRun(buildRequest(goal, { gate: plan?.gate }), goal, { keepAnswer: true })(ports, models);
    };
    async function sealAndCheck(job: Job): Promise<void> {
      const { context } = job;
      if (goal) {
        // The result lists the criteria, so sealing need not.
        const quiet = { ...context, observer: { ...context.observer, show() {} } };
        // Only a judge can prove a milestone, so without one all their checks are due at once.
        await seal(quiet, isUnjudged ? { ...goal, milestones: undefined } : goal, { by: "file" });
      }
      // The branch answers for its changes only after sealing, which would put a changed protected file back.
      const { trees } = context.state;
      if (base) recordChange(context, { ...trees, untouched: trees.start, reference: trees.start }, {});
      checked = await checkOnce(job, plan?.reproductions);
      const { card, ending } = checked;
      const archiving = ending.outcome === "done" ? " /goal resume archives it with its proof." : "";
      if (isApart) context.control.halt({ ...ending, checked: card });
      else context.observer.show({ ...card, title: card.title + archiving });
    }
    const ending = await session
      .run(isUnjudged ? withoutJudges(host) : host, open, (job) => job.context.control.inTurn(() => sealAndCheck(job)))
      .finally(() => returnGoalFile(cwd));
    const exitCode = checked?.exitCode ?? EXIT[ending.outcome];
    const passed = checked?.exitCode === EXIT.done;
    return {
      exitCode,
      json: { ...readLatestStatus(cwd), met: passed && !isUnjudged, passed, feedback: checked?.feedback },
    };
  },
});

function withoutJudges(host: Host): Host {
  return {
    ...host,
    models: async (settings, signal) => ({
      ...(await host.models(settings, signal, { isUnjudged: true })),
      judges: [],
    }),
  };
}

async function checkOnce({ context, models }: Job, reproductions?: Check[]): Promise<Checked> {
  const { state, settings } = context;
  if (!state.goal)
    throw new UserError("The goal is not sealed yet, so there is nothing to check. /goal resume goes on drafting.");
  const { conclusion, findings } = await settleStop(context, models.judges, { mode: "once", reproductions });
  const halt = conclusion.do === "escalate" ? buildEscalationEnding(state, conclusion.cause, findings) : undefined;
  if (halt?.outcome === "error") throw new UserError(halt.reason);
  if (conclusion.do === "done")
    return {
      exitCode: EXIT.done,
      card: checkCard(state, "good", "The goal is met."),
      ending: buildDoneEnding(state, findings),
    };
  const isBlocked = halt?.outcome === "blocked";
  if (!isBlocked && passesWithoutJudge(state, findings)) return passUnjudged(state, findings);

  const reason = joined([isBlocked && halt.reason, ...listObjections(state, findings)]);
  // Nothing has been put back, and the rules for a worker of ours are of no use to another.
  const bare = { state, settings: { ...settings, disabled: new Set(["context"] as const) } };
  return {
    exitCode: isBlocked ? EXIT.blocked : EXIT.paused,
    card: checkCard(state, "warning", "The goal is not met.", reason),
    ending: { outcome: "stopped", cause: "not-met", reason },
    feedback:
      paragraphs([
        isBlocked && halt.reason,
        describeBreach(findings),
        wordDirective(bare, { ...findings, breached: [] }),
      ]) || reason,
  };
}

function passUnjudged(state: RunState, { checks = [] }: Findings): Checked {
  if (checks.length === 0 && !state.goal?.metrics.length)
    throw new UserError("The goal has no check and no metric, so only a judge can verify it. Leave --no-judge out.");
  const later = findOpenMilestone(state) && "Nor were the checks of later milestones.";
  const reason = joined(["The judge was not run, so the goal is not proved, and there is no proof.", later], " ");
  const card = checkCard(state, "good", `${CHECK_HEADINGS.unjudged}.`, reason);
  return { exitCode: EXIT.done, card, ending: { outcome: "stopped", cause: "unjudged", reason } };
}
