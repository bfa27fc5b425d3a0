// Writes a list of tasks or user stories, in JSON or JSON lines, as a goal file with a milestone for each open one.

import { stringify } from "yaml";
import { z } from "zod";
import { joined, paragraphs } from "../../text/format.ts";
import { readBlocks } from "./markdown.ts";
import { type Fields, findKey, findTaskList, readField } from "./task-list.ts";

const Criteria = z.array(z.string()).min(1);

const CRITERIA = /^acceptance([_ ]?criteria)?$/i;
const NAME = /^(project|title|name)$/i;
/** The other loop's record of its own progress. It is context, and proves nothing. */
const BOOKKEEPING = /^(branch_?name|passes|priority|notes|started|completed?|done)$/i;

/** Undefined for any other text. */
export function tasksAsGoal(text: string): string | undefined {
  const list = findTaskList(text);
  if (!list) return undefined;
  const { plan, tasks, closedCount } = list;
  const progress = [plan, ...tasks].map((fields) => ({ id: fields.id, ...takeAll(fields, BOOKKEEPING) }));
  const title = inline(take(plan, NAME)) || nameAfterFirst(tasks);
  const body = [`# ${title}`, ...details(plan), ...tasks.map(milestone)];
  const header = { progress, ...(closedCount > 0 && { closed_tasks_left_out: closedCount }) };
  return `---\n${stringify(header, { lineWidth: 0 })}---\n${paragraphs(body)}\n`;
}

function nameAfterFirst([first = {}, ...others]: Fields[]): string {
  const name = inline(readField(first, NAME));
  if (!name) return "Tasks";
  return others.length > 0 ? `${name}, and ${others.length} more` : name;
}

function milestone(task: Fields, at: number): string {
  const title = joined([take(task, /^id$/i), take(task, NAME)].map(inline), " ");
  const listed = listCriteria(readField(task, CRITERIA));
  if (listed) take(task, CRITERIA);
  return paragraphs([
    joined([`## Milestone ${at + 1}`, title], ": "),
    ...details(task),
    listed && `### Acceptance criteria\n${listed.map((item) => `- ${inline(item)}`).join("\n")}`,
  ]);
}

/** One text is one criterion, unless it is a list in Markdown. */
function listCriteria(value: unknown): string[] | undefined {
  if (typeof value !== "string") return Criteria.safeParse(value).data;
  const blocks = readBlocks(value);
  if (blocks.length === 0) return undefined;
  return blocks.every(({ kind }) => kind === "item") ? blocks.map(({ text }) => text) : [value];
}

/** Quoted, so that nothing in the author's text is taken for a heading or a setting of ours. */
function details(fields: Fields): string[] {
  const { description, ...others } = fields;
  return [description ?? "", others]
    .map((part) => (typeof part === "string" ? part : stringify(part, { lineWidth: 0 })).trim())
    .filter((part) => part !== "" && part !== "{}")
    .map((part) => part.replace(/^/gm, "> "));
}

function inline(value: unknown): string {
  return (typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "")).replace(/\s+/g, " ").trim();
}

/** Removes the first field that matches, and returns its value. */
function take(fields: Fields, pattern: RegExp): unknown {
  const key = findKey(fields, pattern);
  const value = fields[key];
  delete fields[key];
  return value;
}

function takeAll(fields: Fields, pattern: RegExp): Fields {
  const taken = Object.entries(fields).filter(([key]) => pattern.test(key));
  for (const [key] of taken) delete fields[key];
  return Object.fromEntries(taken);
}
