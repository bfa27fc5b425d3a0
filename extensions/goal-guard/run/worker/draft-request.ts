// Words the directive that asks the worker to draft a goal from the request.

import { join } from "node:path";
import type { Request } from "../../goal/goal.ts";
import { readRequestTemplate, requirementLines, type Template } from "../../goal/templates.ts";
import { wordLaterWords, wordPreviousRun } from "../../judge/question.ts";
import { listAdditions, type RunState } from "../../ledger/state.ts";
import { findProjectCommands } from "../../project/commands.ts";
import { bullets, paragraphs, texts } from "../../text/format.ts";
import { PROMPTS_DIR, prompt } from "../../text/prompts.ts";
import type { Context, Ports } from "../context.ts";
import { wordRecipe } from "../recipe.ts";

/** What the worker is told while there is no goal yet. */
export function wordDraftingDirective({ folder, home, state }: Context): Promise<string> {
  return wordDraftRequest({ cwd: folder.cwd, home }, state.started, listAdditions(state));
}

const METRIC_DEMANDS: Template["demands"] = ["objective", "zero", "baseline"];

/** `additions` are what the user has said since the request. */
export async function wordDraftRequest(
  { cwd, home = cwd }: Pick<Ports, "cwd" | "home">,
  { request, background }: Pick<RunState["started"], "request" | "background">,
  additions: string[] = [],
): Promise<string> {
  const template = readRequestTemplate(request);
  const demands = template?.demands ?? [];
  const needsMetric = request.metric !== undefined || demands.some((demand) => METRIC_DEMANDS.includes(demand));
  const needsGlobs = demands.includes("scope") || demands.includes("protect");
  const project = await findProjectCommands(cwd);
  const checks = project.checks.map(({ id, run }) => `${id}: ${run}`);
  return paragraphs([
    prompt("draft#open", { request: request.text, reference: join(PROMPTS_DIR, "draft-reference.md") }),
    needsMetric && prompt("draft-reference#metrics"),
    needsGlobs && prompt("draft-reference#files"),
    wordLaterWords(additions, "later-for-worker"),
    wordPreviousRun(background),
    wordList("draft#flags", listFlags(request)),
    wordRecipe(home),
    wordList("draft#project-checks", checks),
    checks.length > 0 && prompt("criteria#known-failures"),
    wordList("draft#project-manifests", project.manifests),
    template && wordTemplate(template),
    prompt(request.plan ? "draft#then-stop" : "draft#then-work"),
  ]);
}

function wordTemplate({ name, method, drafting, demands, criteria, scope, protect }: Template): string {
  const added = [...criteria.map((criterion) => JSON.stringify(criterion)), ...labelItems({ scope, protect })];
  return paragraphs([
    prompt("template#open", { name, method }),
    wordList("template#added", added),
    demands.length > 0 && prompt("template#demands", { demands: requirementLines(demands) }),
    drafting,
  ]);
}

function wordList(name: string, items: string[]): string | false {
  return items.length > 0 && prompt(name, { items: bullets(items) });
}

function listFlags({ checks, scope, protect, tests = [], base, metric }: Request): string[] {
  const flags = labelItems({ check: checks, scope, protect, tests });
  return texts([...flags, base && `base: ${base}`, metric?.run && prompt("draft#flag-metric", { run: metric.run })]);
}

function labelItems(lists: Record<string, string[]>): string[] {
  return Object.entries(lists).flatMap(([label, items]) => items.map((item) => `${label}: ${item}`));
}
