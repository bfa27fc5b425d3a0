// Chooses the judges from the models that pi has credentials for, before a token is spent. Code goes only to a provider
// that the user picked, or already sends it to.

import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as agent from "@mariozechner/pi-coding-agent";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { z } from "zod";
import { codeOf, UserError } from "../../../errors.ts";
import { readTextFile } from "../../../files.ts";
import type { Judge, Reply } from "../../../judge/judge.ts";
import type { Settings } from "../../../settings.ts";
import { parseJson } from "../../../text/json.ts";
import { classifyError, isFlatRate } from "../providers.ts";
import { showJudgeUsage } from "../spend/charges.ts";
import { isFromExtension, THINKING_LEVELS } from "../version.ts";
import { matchModel, openJudges, rememberedJudgeFile } from "./lineup.ts";
import { createPiJudge, formatModelName, type JudgeModel, type Launch, listModels } from "./process.ts";

type Offer = JudgeModel & { api?: string; reasoning: boolean; cost: { output: number } };

/** Models that answer in hours, or cannot call our tools. */
const UNFIT = /:batch$|deep-?research/i;

/** A virtual model is an extension's router, which picks a real model for each request. It may be listed under any provider. */
const isVirtual = (model: { api?: string } | undefined): boolean => model?.api === "pi-virtual";

export function requireWorkerModel(ctx: ExtensionContext): Offer {
  const { model } = ctx;
  if (model && ctx.modelRegistry.hasConfiguredAuth(model)) return model;
  const isNamed = model && model.provider !== "unknown";
  const who = isNamed ? `The model ${formatModelName(model)} has no credentials.` : "pi has no model with credentials.";
  const fix = "Log in with /login, or set your provider's API key, and choose a model with /model or --model.";
  throw new UserError(`${who} ${fix}`);
}

export async function chooseJudges(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  settings: Settings,
  signal?: AbortSignal,
): Promise<Judge[]> {
  const offers = ctx.modelRegistry.getAvailable();
  const launch: Launch = {
    piBin: settings.piBin ?? findPi(),
    extensions: settings.judgeExtensions,
    onReply: (reply) => showJudgeUsage(pi, reply),
  };
  return openJudges(settings, {
    ...{ offers, agentDir: getAgentDir(), cwd: ctx.cwd },
    find: (name) => findModel(name, offers),
    pick: () => pickJudge(ctx, offers, signal),
    async open(judge) {
      if (isVirtual(ctx.modelRegistry.find(judge.provider, judge.id))) {
        throw new UserError(
          `${formatModelName(judge)} is a virtual model, so it cannot be a judge: a verdict must come from the model that is named. ` +
            "Name a real model in WIGGUM_JUDGE_MODEL, and in the settings for a second or fallback judge.",
        );
      }
      // The judge's pi knows what ours does, unless it is another pi, or has other keys or extensions.
      const mayDiffer = settings.piBin || process.argv.includes("--api-key") || launch.extensions.length > 0;
      const { input } =
        mayDiffer || isFromExtension(ctx, judge.provider) ? await requireReachable(judge, launch) : judge;
      const opened = createPiJudge({ ...judge, input }, launch, isFlatRate(ctx, judge.provider));
      const reclassifyFault = (reply: Reply): Reply =>
        "fault" in reply && reply.fault === "provider" ? classifyError(reply.message, judge.provider) : reply;
      return { ...opened, ask: (...asked) => opened.ask(...asked).then(reclassifyFault) };
    },
  });
}

export const findModel = (name: string, offers: Offer[]): JudgeModel | undefined =>
  matchModel(name, offers, THINKING_LEVELS);

async function pickJudge(ctx: ExtensionContext, offers: Offer[], signal?: AbortSignal): Promise<JudgeModel> {
  const worker = requireWorkerModel(ctx);
  const ranked = rankJudges(worker, offers);
  if (!ctx.hasUI || ranked.length < 2) return ranked.find(({ provider }) => provider === worker.provider) ?? worker;
  const title = "Which model should judge your goals? It will be shown your code. (Asked once.)";
  const name = await ctx.ui.select(title, ranked.slice(0, 12).map(formatModelName), { signal });
  const chosen = name && findModel(name, offers);
  if (!chosen)
    throw new UserError("No judge was chosen, so nothing was started. WIGGUM_JUDGE_MODEL can name any model.");
  try {
    mkdirSync(getAgentDir(), { recursive: true });
    writeFileSync(rememberedJudgeFile(getAgentDir()), `${JSON.stringify({ judge: name })}\n`);
  } catch (error) {
    // If the disk refuses, the user is only asked again.
    if (!codeOf(error)) throw error;
  }
  return chosen;
}

/** Resolves to the model as the judge's own pi lists it. */
async function requireReachable(judge: JudgeModel, launch: Launch): Promise<JudgeModel> {
  const listed = (await listModels(launch)).find((model) => formatModelName(model) === formatModelName(judge));
  if (listed) return listed;
  throw new UserError(
    `The judge's own pi has no model ${formatModelName(judge)} with credentials. It loads no extensions and gets no --api-key: ` +
      "name the extension that registers the provider in WIGGUM_JUDGE_EXTENSIONS, or set the provider's key in the environment.",
  );
}

/** The likeliest judges first: another family than the worker's, then the nearest in kind and price. */
export function rankJudges(worker: Offer, offers: Offer[]): Offer[] {
  const distance = (offer: Offer): number =>
    (formatModelName(offer) === formatModelName(worker) ? 1000 : 0) +
    (getFamily(offer) === getFamily(worker) ? 100 : 0) +
    (offer.reasoning === worker.reasoning ? 0 : 10) +
    Math.abs(Math.log((offer.cost.output + 0.1) / (worker.cost.output + 0.1)));
  // Catalogues list a family's versions in rising order, so among equals the last is the newest.
  const fit = offers.filter((offer) => !UNFIT.test(offer.id) && !isVirtual(offer));
  return fit.toReversed().toSorted((a, b) => distance(a) - distance(b));
}

function getFamily({ id }: Offer): string {
  return /[a-z]+/.exec(id.toLowerCase().split("/").at(-1) ?? "")?.[0] ?? id;
}

/** Forks of pi go by other names, and keep `piConfig`. */
const Manifest = z.object({ piConfig: z.object({}), bin: z.record(z.string(), z.string()) });

/** The pi that we run in. Under pi's SDK the running script is the user's own program, which must not be started. */
export function findPi(): string {
  // A compiled pi is its own runtime, and has no script.
  if (!/^(node|bun)/i.test(basename(process.execPath))) return process.execPath;
  const running = process.argv[1] ?? "";
  const above = existsSync(running) ? foldersAbove(realpathSync(running)) : [];
  // pi 0.73 does not export where it is installed.
  const told = (agent as { getPackageDir?(): string }).getPackageDir?.();
  const installed = above.map((folder) => join(folder, "node_modules", "@mariozechner", "pi-coding-agent"));
  for (const folder of [told ?? [], above, installed].flat()) {
    const manifest = Manifest.safeParse(parseJson(readTextFile(join(folder, "package.json")) ?? "")).data;
    const [script] = Object.values(manifest?.bin ?? {});
    if (script) return join(folder, script);
  }
  throw new UserError("The judge needs a pi of its own, and none was found. Set WIGGUM_PI_BIN to pi's path.");
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}
