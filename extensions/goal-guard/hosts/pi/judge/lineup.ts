// The judges that the settings name, from the models on offer. It imports no pi, so that cli/ can use it too.

import { join } from "node:path";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { UserError } from "../../../errors.ts";
import { readTextFile } from "../../../files.ts";
import type { Judge } from "../../../judge/judge.ts";
import type { Settings } from "../../../settings.ts";
import { parseJson } from "../../../text/json.ts";
import { formatModelName, type JudgeModel } from "./process.ts";

interface Catalogue {
  /** The models with credentials. */
  offers: JudgeModel[];
  find(name: string): JudgeModel | undefined;
  agentDir: string;
  /** The project's folder. */
  cwd: string;
  /** Chooses a judge when none is named or remembered. */
  pick(): Promise<JudgeModel>;
  open(model: JudgeModel): Promise<Judge>;
}

/** The first of these with credentials is the judge, unless the user names one. */
const DEFAULT_JUDGES = ["xiaomi/mimo-v2.6-pro", "xiaomi/mimo-v2.5-pro"];
/** The context window of a judge that pi does not list. An overflow is met by packing smaller. */
export const ASSUMED_WINDOW = 128_000;

const RememberedJudge = z.object({ judge: z.string() });
export const rememberedJudgeFile = (agentDir: string): string => join(agentDir, "goal-guard.json");

const BlockingImages = z.object({ images: z.object({ blockImages: z.literal(true) }) });

/** Whether pi's settings in this folder block images. We must ask, as the judge's own pi does not read the project's. */
function blocksImages(folder: string): boolean {
  return BlockingImages.safeParse(parseJson(readTextFile(join(folder, "settings.json")) ?? "")).success;
}

export async function openJudges(settings: Settings, catalogue: Catalogue): Promise<Judge[]> {
  const { offers, find, agentDir, cwd, pick } = catalogue;
  const isBlocked = [agentDir, join(cwd, ".pi")].some(blocksImages);
  const open = async (model: JudgeModel): Promise<Judge> => {
    const judge = await catalogue.open(model);
    return { ...judge, takesImages: judge.takesImages && !isBlocked };
  };
  const named = (setting: string, name: string): JudgeModel => {
    const [, provider, id] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
    const unlisted =
      provider && id && settings.judgeExtensions.length ? { provider, id, contextWindow: ASSUMED_WINDOW } : undefined;
    const model = find(name) ?? unlisted;
    if (!model) throw createUnknownModelError(setting, name, offers);
    return model;
  };
  const findDefault = async (): Promise<JudgeModel> => {
    const remembered = RememberedJudge.safeParse(parseJson(readTextFile(rememberedJudgeFile(agentDir)) ?? "")).data;
    return [...DEFAULT_JUDGES, remembered?.judge ?? []].flat().flatMap((name) => find(name) ?? [])[0] ?? pick();
  };
  const { judgeModel, secondJudgeModel, fallbackJudgeModel } = settings;
  const second = secondJudgeModel ? named("WIGGUM_SECOND_JUDGE_MODEL", secondJudgeModel) : undefined;
  const first = judgeModel ? named("WIGGUM_JUDGE_MODEL", judgeModel) : await findDefault();
  const fallbackModel = fallbackJudgeModel ? named("WIGGUM_FALLBACK_JUDGE_MODEL", fallbackJudgeModel) : undefined;
  if (second && fallbackModel && formatModelName(second) === formatModelName(fallbackModel))
    throw new UserError(
      "WIGGUM_FALLBACK_JUDGE_MODEL names the second judge, who would then agree with itself. Name another model.",
    );

  const judge = await open(first);
  const others = second ? [await open(second)] : [];
  if (!fallbackModel) return [judge, ...others];
  const fallback = await open(fallbackModel);
  const close = async (): Promise<void> => void (await Promise.all([judge.close(), fallback.close()]));
  return [{ ...judge, fallback, close }, ...others];
}

/** The one model with exactly this name, which may end in one of these thinking levels. pi itself would take any model whose name contains it. */
export function matchModel(name: string, offers: JudgeModel[], levels: string[]): JudgeModel | undefined {
  const named = (wanted: string): JudgeModel | undefined => {
    const byId = offers.filter((offer) => offer.id === wanted);
    return offers.find((offer) => formatModelName(offer) === wanted) ?? (byId.length === 1 ? byId[0] : undefined);
  };
  const exact = named(name);
  const [, bare = "", thinking] = (!exact && new RegExp(`^(.+):(${levels.join("|")})$`).exec(name)) || [];
  const offer = exact ?? named(bare);
  if (!offer) return undefined;
  const { provider, id, contextWindow, input } = offer;
  return { provider, id, contextWindow, input, thinking };
}

export function createUnknownModelError(setting: string, name: string, offers: JudgeModel[]): UserError {
  const hint = offers.length ? ` The nearest is ${closest(name, offers.map(formatModelName))}.` : "";
  return new UserError(
    `${setting} is "${name}", but no model with credentials has exactly that name.${hint} ` +
      "`pi --list-models` shows the choices: write one as provider/id.",
  );
}
