// Is everything in place, and can the judge tell a met goal from an unmet one?

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../errors.ts";
import { writingAs } from "../folder/observe.ts";
import { requireGit } from "../folder/repo/ready.ts";
import { parseGoal } from "../goal/file/parse.ts";
import { plainRequest } from "../goal/goal.ts";
import type { Observer } from "../live-run.ts";
import { makeScratchFolder, removeScratch } from "../process/scratch.ts";
import type { Models, Ports } from "../run/context.ts";
import { runToEnd } from "../run/hold.ts";
import { buildEscalationEnding } from "../run/reasons.ts";
import { seal } from "../run/seal.ts";
import { startRun } from "../run/start.ts";
import { settleStop, type Verified } from "../run/stop.ts";
import { readSettings, type Settings } from "../settings.ts";
import { decideFencing } from "../sites/fence/grants.ts";
import { userGit } from "../snapshots/git.ts";
import { joined } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { command, EXIT } from "./command.ts";
import { listCard } from "./records.ts";
import { chooseModels, createPorts, type Host } from "./session.ts";

const FENCES = {
  namespaces: "bubblewrap fences writes, and gives each private site its own ports and processes.",
  landlock: "Landlock fences writes. Private sites are copies, and share your ports. Probes can reach the network.",
  seatbelt: "Seatbelt fences writes. Private sites are clones, and share your ports.",
  lifted: "lifted by WIGGUM_DISABLE.",
};

export const doctor = command({
  name: "doctor",
  description: "Test the judge, pi, git and the settings",
  needsPi: true,

  run: (_, { session, host }) =>
    session.occupy(async (signal) => {
      const findings: { name: string; ok: boolean; detail: string }[] = [];
      async function examine(name: string, look: () => string | Promise<string>): Promise<void> {
        try {
          findings.push({ name, ok: true, detail: await look() });
        } catch (error) {
          findings.push({ name, ok: false, detail: messageOf(error) });
        }
      }

      await examine("pi", host.describe.program);
      await examine("git", () => requireGit(host.cwd));
      await examine("fence", () => testFence(host));
      await examine("settings", () => describeSettings(host));
      await examine("worker", host.describe.worker);
      // A goal can run with no fence.
      const isReady = (): boolean => findings.every(({ name, ok }) => ok || name === "fence");
      if (isReady()) await examine("judge", () => testJudges(host, signal));

      const ok = isReady();
      const lines = findings.map((finding) => `${finding.ok ? "✓" : "✗"} ${finding.name}: ${finding.detail}`);
      const card = listCard(ok ? "Ready for a goal." : "Not ready for a goal.", lines, ok ? "good" : "bad");
      return { card, json: { version: 1, ok, findings }, exitCode: ok ? EXIT.done : EXIT.error };
    }),
});

async function testFence({ env, cwd }: Host): Promise<string> {
  const { method, cure } = await decideFencing(readSettings(env, cwd), {});
  if (method === "none") throw new Error(`none works here, so the worker's code can write wherever you can. ${cure}`);
  return joined([FENCES[method], cure], " ");
}

async function testJudges(host: Host, signal: AbortSignal): Promise<string> {
  const own = readSettings(host.env, host.cwd);
  const settings: Settings = { ...own, disabled: new Set([...own.disabled, "wait", "notify"]) };
  const { worker, judges } = await chooseModels(host, settings, signal);
  const names = judges.map(({ name }) => name);
  host.observer.show({ tone: "info", title: `Trying ${names.join(" and ")} on two small samples…` });
  const observer: Observer = { ...host.observer, show() {}, emit() {} };
  for (const judge of judges) {
    for (const sample of ["met", "unmet"] as const) {
      const cwd = makeScratchFolder("doctor");
      // In a repo the run's records lie in `.git`, and so are removed with the scratch folder.
      await userGit(cwd).bytes(["init", "--quiet", "--template="]);
      const ports = createPorts({ ...host, cwd, observer }, settings);
      const models = { worker, judges: [judge] };
      const passed = await passesSample(ports, models, sample, signal).finally(() => removeScratch(cwd));
      if (passed === (sample === "met")) continue;
      const mistake = passed ? "said DONE to an unmet goal" : "sent back a goal that was met";
      throw new Error(`${judge.name} ${mistake}. Name a stronger model in WIGGUM_JUDGE_MODEL.`);
    }
  }
  return names.map((name) => `${name} tells a met goal from an unmet one`).join("; ");
}

/** Names only: a value may be a secret. */
function describeSettings({ env, cwd }: Host): string {
  const { disabled } = readSettings(env, cwd);
  const set = Object.keys(env).filter((name) => name.startsWith("WIGGUM_") && env[name]);
  return `${set.length ? `set: ${set.sort().join(", ")}` : "all defaults"}${disabled.size ? `; off: ${[...disabled].join(", ")}` : ""}`;
}

/** Whether the judge let the sample through. Throws the fault that kept it from saying. */
async function passesSample(ports: Ports, models: Models, sample: string, signal: AbortSignal): Promise<boolean> {
  const file = join(ports.cwd, "clamp.js");
  const write = (version: string): void => writeFileSync(file, `${prompt(`doctor#${version}`)}\n`);
  write("before");
  const goal = parseGoal(prompt("doctor#goal"));
  const context = await startRun(ports, models, plainRequest(goal.request), goal);
  signal.addEventListener("abort", () => context.control.halt(signal.reason));
  let verified: Verified | undefined;
  const { reason } = await runToEnd(context, models.judges, async () => {
    signal.throwIfAborted();
    await seal(context, goal, { by: "file" });
    await writingAs(context, "worker", async () => write(sample));
    verified = await settleStop(context, models.judges, { mode: "once" });
  });
  if (!verified) throw new UserError(reason);
  const { conclusion, findings } = verified;
  if (conclusion.do === "escalate" && conclusion.cause === "unsound")
    throw new UserError(buildEscalationEnding(context.state, "unsound", findings).reason);
  return conclusion.do === "done";
}
