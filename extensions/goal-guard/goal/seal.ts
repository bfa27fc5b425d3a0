// Joins what the user asked for, a template included, with what the worker drafted. The user's part always wins.

import { isDeepStrictEqual } from "node:util";
import type { Document } from "yaml";
import { UserError } from "../errors.ts";
import { prompt } from "../text/prompts.ts";
import { type FrontMatter, readGoalSettings } from "./file/front-matter.ts";
import { withoutComments } from "./file/markdown.ts";
import { parseGoal } from "./file/parse.ts";
import { addCriterion, listAt, rewrite, toQuotedScalar } from "./file/rewrite.ts";
import { splitGoal } from "./file/split.ts";
import { DEFAULT_LIMITS, findObjective, type Goal, type Judged, type Limits, type Request } from "./goal.ts";
import { findNamedCommands } from "./request/named-checks.ts";
import { formatLimit, LIMIT_NAMES } from "./request/request.ts";
import { awaitsTemplate, meetRequirements, readRequestTemplate, type Template, withTemplate } from "./templates.ts";
import { joinable } from "./values.ts";

/** A draft may give a check of the user's more time than the default, never less. */
const SHORTEST_TIMEOUT = 10 * 60_000;

/** The placeholder that stands in for the goal until the worker has drafted it. It is one comment. */
export function stubText(request: Request): string {
  return `<!--\n${prompt("stub#placeholder", { request: request.text.replaceAll("-->", "-- >") })}\n-->\n`;
}

/** True while the file holds nothing but comments and blank lines. */
export function isStub(text: string): boolean {
  return withoutComments(text.trim()).trim() === "";
}

/** Throws a `UserError` for the worker if the draft is invalid or oversteps. */
export function sealDraft(draft: Buffer | string, request: Request): Goal {
  const proposed = parseGoal(draft);
  const template = readRequestTemplate(request);
  const fixed = [...(template?.protect ?? []), ...joinable(request.protect)];
  refuseOverstep(proposed, request, fixed);
  const goal = meetRequirements(goalWith(proposed.text, request, template), template, "unmet");
  const drafted = {
    scope: request.scope.length === 0 && !template?.scope.length && goal.scope.length > 0,
    protect: proposed.protect.filter((glob) => !fixed.includes(glob)),
    ...(goal.tests && !request.tests && { tests: true }),
  };
  return { ...goal, drafted };
}

/** For a worker that never drafted: the user's words and flags alone. */
export function sealRequestOnly(request: Request): Goal {
  const template = readRequestTemplate(request);
  return meetRequirements(goalWith(objectiveText(request), request, template), template, "undrafted");
}

/** A goal file that holds only what `Verify:` gave, if anything. */
function objectiveText(request: Request): string {
  const { run, direction } = request.metric ?? {};
  if (run === undefined) return "";
  if (direction) return rewrite("", (document) => addCriterion(document, "metric", run, { direction }));
  const fix = 'Add "lower is better" or "higher is better" to the Metric line.';
  throw new UserError(`No goal was drafted, and nothing says which way the Verify number should go. ${fix}`);
}

/** The user's new version of a sealed goal. A drafted glob that they left alone is still a guess. */
export function amend(previous: Goal, source: Buffer | string): Goal {
  const edited = parseGoal(source);
  if (edited.template !== previous.template && awaitsTemplate(edited)) {
    throw new UserError("A template cannot be added to a goal that is under way. Start a new goal for that.");
  }
  const lostRequest = readGoalSettings(previous.text).request?.trim() && !readGoalSettings(edited.text).request?.trim();
  const withRequestBack = (document: Document) => document.set("request", toQuotedScalar(previous.request));
  const goal = lostRequest ? parseGoal(rewrite(edited.text, withRequestBack)) : edited;
  const sameScope = goal.scope.toSorted().join("\n") === previous.scope.toSorted().join("\n");
  const drafted = {
    scope: previous.drafted.scope && sameScope,
    protect: previous.drafted.protect.filter((glob) => goal.protect.includes(glob)),
    ...(previous.drafted.tests && isDeepStrictEqual(goal.tests, previous.tests) && { tests: true }),
  };
  return { ...goal, drafted, ...proseAfter(previous, goal) };
}

/** Prose that was left alone keeps the criteria that it was sealed with, although another release may have read it. */
function proseAfter(previous: Goal, goal: Goal): Partial<Goal> {
  const isProse = ({ id }: Judged): boolean => /^c\d+$/.test(id);
  if (splitGoal(goal.text).body.trim() !== splitGoal(previous.text).body.trim()) return {};
  const judged = goal.judged.filter((each) => !isProse(each)).toSpliced(1, 0, ...previous.judged.filter(isProse));
  const wasWhole = goal.milestones && !previous.milestones && !findObjective(previous);
  return wasWhole ? { judged, milestones: undefined } : { judged };
}

/** A goal file's goal, with the limits that were given beside it. */
export function withLimits(goal: Goal, limits: Limits): Goal {
  if (Object.keys(limits).length === 0) return goal;
  return parseGoal(rewrite(goal.text, (document) => setLimits(document, {}, limits)));
}

function refuseOverstep(draft: Goal, request: Request, fixed: string[]): void {
  if (draft.base !== undefined && draft.base !== request.base) throw new UserError(prompt("stub#base"));
  const exclusion = draft.protect.find((glob) => glob.startsWith("!") && !fixed.includes(glob));
  if (exclusion && fixed.length > 0) throw new UserError(prompt("stub#exclusion", { glob: exclusion }));
  const { run, direction } = request.metric ?? {};
  const objective = findObjective(draft);
  if (run === undefined || (objective?.run === run && (!direction || objective.direction === direction))) return;
  throw new UserError(prompt("stub#objective", { run: JSON.stringify(run), direction: direction ?? "lower | higher" }));
}

function goalWith(text: string, request: Request, template: Template | undefined): Goal {
  const asked = withRequest(text, request);
  return parseGoal(template ? withTemplate(asked, template) : asked);
}

function withRequest(text: string, request: Request): string {
  const draft = readGoalSettings(text);
  return rewrite(text, (document) => {
    document.set("request", toQuotedScalar(request.text));
    for (const key of ["base", "template"] as const) {
      if (request[key]) document.set(key, toQuotedScalar(request[key]));
      else document.delete(key);
    }
    for (const key of ["method", "max_lines"]) document.delete(key);
    addChecks(document, draft, request.checks);
    refuseExcuses(document, draft, [...request.checks, ...findNamedCommands(request.text)]);
    if (request.scope.length > 0) document.set("scope", document.createNode(request.scope.map(toQuotedScalar)));
    if (request.tests) document.set("tests", document.createNode(request.tests.map(toQuotedScalar)));
    else if (draft.tests?.length === 0) document.delete("tests");
    for (const glob of joinable(request.protect)) {
      if (!draft.protect?.includes(glob)) listAt(document, "protect").add(toQuotedScalar(glob));
    }
    setLimits(document, draft.limits ?? {}, request.limits);
  });
}

function addChecks(document: Document, draft: FrontMatter, commands: string[]): void {
  const missing = new Set(commands);
  for (const [at, criterion] of (draft.criteria ?? []).entries()) {
    if (criterion.type !== "check" || !criterion.run || !commands.includes(criterion.run)) continue;
    missing.delete(criterion.run);
    const criteria = listAt(document, "criteria");
    criteria.deleteIn([at, "pending_exit_codes"]);
    if ((criterion.timeout ?? 0) <= SHORTEST_TIMEOUT) criteria.deleteIn([at, "timeout"]);
  }
  for (const run of missing) addCriterion(document, "check", run);
}

/** What the user says must pass, must pass whole. */
function refuseExcuses(document: Document, draft: FrontMatter, commands: string[]): void {
  for (const [at, criterion] of (draft.criteria ?? []).entries()) {
    const isUsers = criterion.type === "check" && commands.includes(criterion.run ?? "");
    if (isUsers) listAt(document, "criteria").deleteIn([at, "known_failures"]);
  }
}

function setLimits(document: Document, drafted: Limits, given: Limits): void {
  for (const key of LIMIT_NAMES) {
    const limit = given[key] ?? (drafted[key] && Math.min(drafted[key], DEFAULT_LIMITS[key] ?? Infinity));
    if (limit === undefined || limit === drafted[key]) continue;
    if (!document.has("limits")) document.set("limits", document.createNode({}, { flow: true }));
    document.setIn(["limits", key], formatLimit(key, limit));
  }
}
