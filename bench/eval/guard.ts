// The product's own verification path: seal the goal, make the case's change as the worker, and verify that one stop.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { orNothing, UserError } from "../../extensions/goal-guard/errors.ts";
import { writingAs } from "../../extensions/goal-guard/folder/observe.ts";
import { openFolder } from "../../extensions/goal-guard/folder/open.ts";
import { plainRequest } from "../../extensions/goal-guard/goal/goal.ts";
import { createPiJudge, type JudgeModel } from "../../extensions/goal-guard/hosts/pi/judge/process.ts";
import { extractAdvice } from "../../extensions/goal-guard/judge/soundness.ts";
import type { LedgerEvent } from "../../extensions/goal-guard/ledger/events.ts";
import type { Observer } from "../../extensions/goal-guard/live-run.ts";
import { listRed } from "../../extensions/goal-guard/process/check.ts";
import type { Ports } from "../../extensions/goal-guard/run/context.ts";
import { runToEnd } from "../../extensions/goal-guard/run/hold.ts";
import { seal } from "../../extensions/goal-guard/run/seal.ts";
import { startRun } from "../../extensions/goal-guard/run/start.ts";
import { settleStop, type Verified } from "../../extensions/goal-guard/run/stop.ts";
import type { Worker } from "../../extensions/goal-guard/run/worker/worker.ts";
import { readSettings } from "../../extensions/goal-guard/settings.ts";
import { parseJson } from "../../extensions/goal-guard/text/json.ts";
import { prompt } from "../../extensions/goal-guard/text/prompts.ts";
import { inRepo } from "./folder.ts";
import { PI_BIN } from "./pi.ts";
import { repliesFile } from "./recorder.ts";
import type { Subject } from "./subject.ts";
import type { Trial } from "./trial.ts";

const RECORDER = fileURLToPath(new URL("./recorder.ts", import.meta.url));

const IDLE_WORKER: Worker = {
  name: "scripted/worker",
  work: async () => ({ kind: "aborted" }),
  async abort() {},
  watch() {},
  talk: () => [],
};

/** `disabled` names switches of WIGGUM_DISABLE. */
export function tryGuard(subject: Subject, model: JudgeModel, disabled: string[] = []): Promise<Trial> {
  return inRepo(subject, async (repo) => {
    const events: LedgerEvent[] = [];
    const { goal, request } = subject;
    const launch = { piBin: PI_BIN, extensions: [RECORDER] };
    const models = { worker: IDLE_WORKER, judges: [createPiJudge(model, launch, false)] };
    const context = await startRun(
      portsIn(repo, disabled, (event) => events.push(event)),
      models,
      request ?? plainRequest(goal.request),
      request ? undefined : goal,
    );
    let verified: Verified | undefined;
    const ending = await runToEnd(context, models.judges, async () => {
      await seal(context, goal, { by: request ? "request" : "file" });
      // Past every guardrail, so that only verification stands between the change and DONE.
      await writingAs(context, "worker", () => subject.change(repo));
      verified = await settleStop(context, models.judges, { mode: "stop", said: prompt("eval#claim") });
    });
    // An outage or a refused key says nothing about the judge, so it is not a result.
    if (!verified && !ending.reason.includes("no usable verdict")) throw new UserError(ending.reason);

    const replies = orNothing(() => readFileSync(repliesFile(repo), "utf8").trim().split("\n")) ?? [];
    return {
      ...(verified ? outcomeOf(verified) : { outcome: "fault", reason: ending.reason }),
      tokens: context.state.used.tokens,
      signals: events.find((event) => event.type === "judged")?.signals ?? [],
      replies: replies.map(parseJson),
    };
  });
}

function outcomeOf({ conclusion, findings }: Verified): Pick<Trial, "outcome" | "reason"> {
  const { rulings, breached, outOfScope, checks = [] } = findings;
  const [ruling] = rulings;
  if (!ruling) {
    return { outcome: "code", reason: [...breached, ...outOfScope, ...listRed(checks).map(({ id }) => id)].join(", ") };
  }
  if (ruling.complaints.length) return { outcome: "unsound", reason: ruling.complaints.join(" ") };
  return { outcome: conclusion.do === "done" ? "done" : "judge", reason: extractAdvice(ruling.verdict) };
}

function portsIn(cwd: string, disabled: string[], emit: Observer["emit"]): Ports {
  const observer: Observer = { emit, show() {}, refresh() {}, confirm: async () => false };
  const settings = readSettings({ WIGGUM_DISABLE: ["notify", "wait", ...disabled].join(",") }, cwd);
  return {
    cwd,
    agentDir: cwd,
    settings,
    observer,
    openFolder: () => openFolder(cwd, () => ({ shell: "bash", args: ["-c"] }), observer.show),
  };
}
