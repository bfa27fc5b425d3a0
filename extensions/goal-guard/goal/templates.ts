// Finds and reads templates, and writes one into a goal file. docs/reference/templates.md describes the format.

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, orNothing, UserError } from "../errors.ts";
import { listFolder } from "../files.ts";
import type { Metric } from "../metric/metric.ts";
import { decodeText } from "../text/decode.ts";
import { nearest } from "../text/nearest.ts";
import { PROMPTS_DIR, prompt } from "../text/prompts.ts";
import { isCommand } from "./criteria/index.ts";
import { FrontMatter, readGoalSettings, readHeader } from "./file/front-matter.ts";
import { takeSection } from "./file/markdown.ts";
import { parseGoal, withIds } from "./file/parse.ts";
import { readProse } from "./file/prose.ts";
import { listAt, rewrite, toBlockScalar, toQuotedScalar } from "./file/rewrite.ts";
import { splitGoal } from "./file/split.ts";
import { findObjective, type Goal, plainRequest, type Request } from "./goal.ts";
import { Id, joinable, keys, listOf, oneOf, words } from "./values.ts";

/** What a template can demand of a goal. Each demand has a sentence of the same name in prompts/template.md. */
const REQUIREMENTS = {
  check: (goal) => goal.checks.some(isCommand),
  reproduction: (goal) => goal.checks.some((check) => check.must_fail_first),
  objective: (goal) => findObjective(goal) !== undefined,
  zero: (goal) => goal.metrics.some(endsAtZero),
  baseline: (goal) => goal.metrics.every(({ direction, max, min }) => !direction && [max, min].includes("baseline")),
  scope: (goal) => goal.scope.length > 0,
  protect: (goal) => goal.protect.length > 0,
  base: (goal) => goal.base !== undefined,
} satisfies Record<string, (goal: Goal) => boolean>;

type Requirement = keyof typeof REQUIREMENTS;
export const REQUIREMENT_NAMES = Object.keys(REQUIREMENTS) as [Requirement, ...Requirement[]];

export function requirementLines(demands: Requirement[]): string {
  return demands.map((demand) => `- ${prompt(`template#${demand}`)}`).join("\n");
}

function endsAtZero({ direction, target, max }: Metric): boolean {
  return (direction === "lower" && target?.value === 0) || (typeof max === "object" && max.value === 0);
}

export interface Template {
  name: string;
  description: string;
  demands: Requirement[];
  /** Empty leaves the scope to the user or the draft. */
  scope: string[];
  protect: string[];
  max_lines?: number;
  /** As they are written in a goal file's front matter. */
  criteria: { id: string }[];
  /** Advice that is of no more use once the goal is sealed. */
  drafting: string;
  method: string;
}

const TemplateMatter = keys({
  description: words("one line that says what the template is for").optional(),
  demands: listOf(oneOf(...REQUIREMENT_NAMES)).optional(),
  ...FrontMatter.pick({ criteria: true, scope: true, protect: true, max_lines: true }).shape,
});

/** Throws a `UserError` that names the line and the fix. */
export function parseTemplate(name: string, text: string): Template {
  const { yaml, body } = splitGoal(text);
  const header = readHeader(yaml, TemplateMatter);
  const judged = takeSection(body, (heading) => /criteria/i.test(heading));
  const { section: drafting, rest: method } = takeSection(judged.rest, (heading) => /^drafting\b/i.test(heading));
  if (method.replace(/^#.*/gm, "").trim() === "") {
    throw new UserError('The template has no method. Say how to work, under a heading such as "## Method".');
  }
  const written = listAt(header.document, "criteria").toJSON() as object[];
  const prose = readProse(`## Criteria\n\n${judged.section}`, true).criteria;
  const { demands = [], scope = [], max_lines } = header.data;
  const description = header.data.description?.replace(/\s+/g, " ") ?? "";
  const protect = joinable(header.data.protect ?? []);
  const criteria = [
    ...withIds(header).map(({ type, id }, at) => ({ type, id, ...written[at] })),
    ...prose.map((text, at) => ({ type: "judge", id: `${name}-${at + 1}`, text })),
  ];
  return { name, description, demands, scope, protect, criteria, max_lines, drafting, method };
}

const BUILT_IN = join(PROMPTS_DIR, "templates");

/** Never throws. A broken template is listed too, so that choosing it shows what is wrong. */
export function listTemplates(cwd: string, agentDir: string): { name: string; description: string }[] {
  return [...findFiles(cwd, agentDir)].map(([name, file]) => ({
    name,
    description: orNothing(() => readTemplate(name, file))?.template.description ?? "(cannot be read)",
  }));
}

/** The request with its template's text. Throws a `UserError` if that template is unknown, broken or does not fit. */
export function loadTemplate(request: Request, cwd: string, agentDir: string): Request {
  if (request.template === undefined) return request;
  const name = request.template.toLowerCase().replace(/\.md$/, "");
  const files = findFiles(cwd, agentDir);
  const file = files.get(name);
  if (!file) {
    const names = [...files.keys()];
    const guess = nearest(name, names);
    const offer = `${guess ? `Did you mean ${guess}? ` : ""}The templates are: ${names.join(", ")}.`;
    throw new UserError(`There is no template "${name}". ${offer} Your own go in .pi/goal-templates/NAME.md.`);
  }
  const { text, template } = readTemplate(name, file);
  if (template.demands.includes("base") && request.base === undefined) {
    const fix = 'Name it: --base main, or "base: main" in a goal file.';
    throw new UserError(`The template ${name} compares with an earlier commit. ${fix}`);
  }
  if (template.scope.length > 0 && request.scope.length > 0) {
    const fault = `The template ${name} lets only ${template.scope.join(", ")} change, so leave the scope out.`;
    throw new UserError(`${fault} Say what to look at in the goal's text.`);
  }
  return { ...request, template: name, templateText: text };
}

export function readRequestTemplate({ template, templateText }: Request): Template | undefined {
  return template && templateText ? parseTemplate(template, templateText) : undefined;
}

/** A goal that was sealed without the key `max_lines` is bound by the template of ours that it names. */
export function findMaxLines({ max_lines, template = "" }: Goal): number | undefined {
  return max_lines ?? orNothing(() => readTemplate(template, join(BUILT_IN, `${template}.md`)))?.template.max_lines;
}

/** Template files by name, sorted. The project's own hide the user's, which hide those of this package. */
function findFiles(cwd: string, agentDir: string): Map<string, string> {
  const folders = [join(cwd, ".pi", "goal-templates"), join(agentDir, "goal-templates"), BUILT_IN];
  const files = new Map<string, string>();
  for (const folder of folders) {
    for (const entry of listFolder(folder)) {
      const name = /^(\S+)\.md$/.exec(entry.toLowerCase())?.[1];
      const file = join(folder, entry);
      const isUsable = name && Id.safeParse(name).success && orNothing(() => statSync(file).isFile());
      if (isUsable && !files.has(name)) files.set(name, file);
    }
  }
  return new Map([...files].sort(([a], [b]) => a.localeCompare(b)));
}

function readTemplate(name: string, file: string): { text: string; template: Template } {
  try {
    const text = decodeText(readFileSync(file), "template");
    return { text, template: parseTemplate(name, text) };
  } catch (error) {
    // A template is read by the goal file's reader, whose messages speak of that.
    throw new UserError(`${file}: ${messageOf(error).replace(/(?<=\bthe )goal file/i, "template")}`);
  }
}

/** Everything that the template adds goes into the front matter, where no heading or comment in the body can hide it. */
export function withTemplate(text: string, template: Template): string {
  const { criteria = [], protect = [] } = readGoalSettings(text);
  const taken = template.criteria.find(({ id }) => criteria.some((own) => own.id?.toLowerCase() === id.toLowerCase()));
  if (taken) throw new UserError(prompt("template#taken", { name: template.name, id: taken.id }));
  return rewrite(text, (document) => {
    document.set("template", toQuotedScalar(template.name));
    const list = Object.assign(listAt(document, "criteria"), { flow: false });
    for (const criterion of template.criteria) list.add(document.createNode(criterion, { flow: true }));
    if (template.scope.length > 0) document.set("scope", document.createNode(template.scope.map(toQuotedScalar)));
    for (const glob of template.protect)
      if (!protect.includes(glob)) listAt(document, "protect").add(toQuotedScalar(glob));
    if (template.max_lines) document.set("max_lines", String(template.max_lines));
    document.set("method", toBlockScalar(template.method));
  });
}

/** `refusal` names the prompt that says who has fallen short. */
export function meetRequirements(goal: Goal, template: Template | undefined, refusal: "unmet" | "undrafted"): Goal {
  const unmet = (template?.demands ?? []).filter((demand) => !REQUIREMENTS[demand](goal));
  if (!template || unmet.length === 0) return goal;
  throw new UserError(prompt(`template#${refusal}`, { name: template.name, demands: requirementLines(unmet) }));
}

/** A file that has a `method` has had its template written in already, and is the user's to edit. */
export function awaitsTemplate(goal: Goal): boolean {
  return goal.template !== undefined && readGoalSettings(goal.text).method === undefined;
}

/** A hand-written goal, with the template that it names. */
export function completeGoal(goal: Goal, cwd: string, agentDir: string): Goal {
  if (!awaitsTemplate(goal)) return goal;
  const request = { ...plainRequest(goal.request), template: goal.template, base: goal.base, scope: goal.scope };
  const template = readRequestTemplate(loadTemplate(request, cwd, agentDir));
  return template ? meetRequirements(parseGoal(withTemplate(goal.text, template)), template, "unmet") : goal;
}
