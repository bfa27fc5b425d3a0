// Reads a goal file into a `Goal`, with an id for each criterion and criteria for each milestone.
// docs/reference/goal-file.md describes the format.

import { UserError } from "../../errors.ts";
import { decodeText, refuseOversized } from "../../text/decode.ts";
import { paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { learnSecrets } from "../../text/secrets.ts";
import { findTypeByName, isCommand } from "../criteria/index.ts";
import { Goal, type Milestone } from "../goal.ts";
import { readSurroundings } from "../services.ts";
import { type Criterion, type Header, partForeign, readForeignTitle, readFrontMatter } from "./front-matter.ts";
import { type MilestoneSection, readProse } from "./prose.ts";
import { splitGoal } from "./split.ts";
import { tasksAsGoal } from "./tasks.ts";

const MAX_CRITERIA = 200;
const MAX_TITLE = 100;
/** A list of tasks may be mostly closed ones, so the usual limit is on what is left of it. */
const MAX_TASK_LIST_BYTES = 16 * 1024 * 1024;

/** Throws a `UserError` that names the line and the fix. Every glob in the result counts as the user's. */
export function parseGoal(source: Buffer | string): Goal {
  const decoded = decodeText(source, "goal file", MAX_TASK_LIST_BYTES);
  const tasks = tasksAsGoal(decoded);
  if (!tasks) refuseOversized(source);
  const text = tasks ? decodeText(tasks, "list of open tasks") : decoded;
  const { yaml, body } = splitGoal(text);
  const header = readFrontMatter(yaml);
  const { request: given, criteria: listed = [], scope = [], protect = [], limits = {}, ...others } = header.data;
  const { services, env, ...rest } = others;
  // A service may print one.
  learnSecrets(env ?? {});
  const hasRequest = Boolean(given?.trim());
  const prose = readProse(body, hasRequest);
  const title = readForeignTitle(yaml);
  const stated = hasRequest ? given : paragraphs([title && !prose.opening.startsWith(title) && title, prose.opening]);

  const count = Math.max(listed.length + prose.criteria.length, prose.milestones.length);
  if (count === 0 && !stated) {
    throw new UserError("The goal file is empty. Say what you want done, and list how to tell that it is.");
  }
  if (count > MAX_CRITERIA) {
    const fix = "Split it into smaller goals.";
    throw new UserError(`The goal has ${count} criteria, and the limit is ${MAX_CRITERIA}. ${fix}`);
  }
  checkTiebreak(header);

  const criteria = withIds(header);
  const request = stated || prompt("stub#unstated", { ids: criteria.map(({ id }) => id).join(", ") });
  const partsOf = ({ type, id, milestone: _, ...settings }: Named) => findTypeByName(type)?.parts(id, settings) ?? [];
  const parts = criteria.flatMap(partsOf);
  const milestones = buildMilestones(prose.milestones, criteria, header);
  const whole = { id: "request", text: hasRequest ? request : (prose.document ?? request) };
  const numbered = prose.criteria.map((text, at) => ({ id: `c${at + 1}`, text }));
  return Goal.parse({
    ...rest,
    ...readSurroundings({ services, env }, header.errorAt),
    text,
    title: makeTitle(title ?? prose.title ?? request),
    request,
    checks: parts.flatMap(({ checks = [] }) => checks).sort((a, b) => Number(isCommand(b)) - Number(isCommand(a))),
    metrics: parts.flatMap(({ metrics = [] }) => metrics),
    judged: [
      whole,
      // A milestone is proved without `request`, so it needs its own criterion.
      ...numbered.filter(({ text }) => milestones || text !== whole.text),
      ...parts.flatMap(({ judged = [] }) => judged),
    ],
    ...(milestones && { milestones }),
    scope,
    protect,
    drafted: { scope: false, protect: [] },
    limits,
  });
}

/** The goal file without its commands and globs, whose paths are settings and not reading matter. */
export function extractWords(goal: Goal): string {
  const { yaml, body } = splitGoal(goal.text);
  const judged = goal.judged.map(({ text }) => text);
  return paragraphs([body, ...judged, partForeign(yaml).foreign, readFrontMatter(yaml).data.method]);
}

function checkTiebreak({ data: { criteria = [] }, errorAt }: Header): void {
  const at = criteria.findIndex((criterion) => criterion.direction);
  const stray = criteria.findIndex(({ tiebreak }, index) => tiebreak === "lines" && index !== at);
  if (stray >= 0)
    throw errorAt(["criteria", stray, "tiebreak"], "can be lines only on the first objective. Move it there.");
  if (criteria[at]?.tiebreak === true) {
    throw errorAt(["criteria", at, "tiebreak"], "belongs on a second objective. List the deciding one first.");
  }
}

function makeTitle(text: string): string {
  const [line = ""] = text.trim().split(/[\r\n]/, 1);
  const letters = [...line.replace(/^(goal:|-)\s+/i, "").trim()];
  return letters.length > MAX_TITLE ? `${letters.slice(0, MAX_TITLE - 1).join("")}…` : letters.join("");
}

/** These ids name the user's words, the answer file and the prose criteria. */
const RESERVED_ID = /^(request|answer|c\d+)$/i;
/** Words that start a command without saying what it is for. */
const LAUNCHER = /^(npm|pnpm|yarn|bun|npx|node|python3?|uv|poetry|bash|sh|run|exec)$/;

type Named = Criterion & { id: string };

/** Gives every criterion in the front matter a unique id. */
export function withIds({ data, errorAt }: Header<{ criteria?: Criterion[] }>): Named[] {
  const criteria = data.criteria ?? [];
  const taken = new Set<string>();
  for (const [at, { id }] of criteria.entries()) {
    if (id === undefined) continue;
    const path = ["criteria", at, "id"];
    if (RESERVED_ID.test(id))
      throw errorAt(path, `"${id}" is reserved, as are request, answer and c1, c2, … Rename it.`);
    if (taken.has(id.toLowerCase())) throw errorAt(path, `"${id}" is used twice. Rename one.`);
    taken.add(id.toLowerCase());
  }
  return criteria.map((criterion) => ({ ...criterion, id: criterion.id ?? claimId(suggestId(criterion), taken) }));
}

/** An id for a check that the front matter does not list. */
export function chooseCheckId(run: string, taken: string[]): string {
  return claimId(suggestId({ type: "check", run }), new Set(taken.map((id) => id.toLowerCase())));
}

/** `npm run lint` is "lint", and `cargo test --all` is "cargo-test". */
function suggestId(criterion: Criterion): string {
  const [command = ""] = (criterion.run ?? "").replace(/^cd [^&]+&&/, "").split(/[|&;<>"'\n]/);
  const words = command.toLowerCase().split(/\s+/);
  const stems = words.filter((word) => !/^-|=/.test(word)).map(fileStem);
  const telling = stems.filter((word) => word && !LAUNCHER.test(word));
  const name = telling.slice(0, 2).join("-").slice(0, 24);
  return name && !RESERVED_ID.test(name) ? name : (findTypeByName(criterion.type)?.defaultId ?? criterion.type);
}

function fileStem(word: string): string | undefined {
  const file = (word.split(/[/\\]/).at(-1) ?? "").replace(/\.\w*$/, "");
  return file.match(/[a-z\d_]+/g)?.join("-");
}

export function claimId(name: string, taken: Set<string>): string {
  let id = name;
  for (let n = 2; taken.has(id); n++) id = `${name}-${n}`;
  taken.add(id);
  return id;
}

const MILESTONE_LABEL = /^[\W_]*milestone\s*#?(\d+(?![.\d]*\d))?[*_]*[\s:：.)\]–—-]*/i;

/** A goal with an objective has no milestones: its attempts are kept for their numbers, so a milestone's work would be rolled back. */
function buildMilestones(sections: MilestoneSection[], criteria: Named[], header: Header): Milestone[] | undefined {
  const hasObjective = criteria.some(({ direction }) => direction);
  // The author's numbers count if each heading has a different one. Otherwise they start from 1.
  const given = new Set(sections.flatMap(({ heading }) => MILESTONE_LABEL.exec(heading)?.[1] ?? []).map(Number));
  const numbers = given.size === sections.length ? [...given] : sections.map((_, at) => at + 1);
  for (const [at, { milestone }] of criteria.entries()) {
    const refuse = (why: string): Error => header.errorAt(["criteria", at, "milestone"], why);
    if (milestone === undefined) continue;
    if (hasObjective)
      throw refuse("cannot be used beside a metric with a direction. Make the search a goal of its own.");
    if (sections.length === 0) throw refuse(`needs a heading such as "## Milestone ${milestone}: …" below. Add one.`);
    if (!numbers.includes(milestone)) throw refuse(`must be one of ${numbers.join(", ")}, not ${milestone}.`);
  }
  if (hasObjective || sections.length === 0) return undefined;
  return sections.map(({ heading, text, criteria: prose }, at) => ({
    title: heading.replace(MILESTONE_LABEL, "") || heading,
    text,
    criteria: [
      ...criteria.filter(({ milestone }) => milestone === numbers[at]).map(({ id }) => id),
      ...prose.map((index) => `c${index + 1}`),
    ],
  }));
}
