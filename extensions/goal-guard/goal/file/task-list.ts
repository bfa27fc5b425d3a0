// Finds the list of tasks in JSON or JSON lines, and gives its open tasks in the order to work on them.

import { parseDocument } from "yaml";
import { UserError } from "../../errors.ts";
import { isRecord, parseJson } from "../../text/json.ts";
import { lineError } from "./split.ts";

export type Fields = Record<string, unknown>;

interface TaskList {
  /** What the file says beside its tasks. */
  plan: Fields;
  tasks: Fields[];
  closedCount: number;
}

interface FoundList {
  /** The keys that lead to the list. */
  path: string[];
  /** The object that holds it. */
  holder: Fields;
  tasks: Fields[];
}

const STARTS_AS_JSON = /^\s*(?:\[\s*)?\{\s*(?:["']|\w+\s*:)/;
const FENCE_LINE = /^\s*```(?:json[cl]?)?\s*\n|\n\s*```\s*$/g;
const COMMENT_LINE = /^[ \t]*\/\/.*/gm;
const LIST_NAME = /^(user_?stories|stories|tasks|features)$/i;
const STATUS = /^(status|state)$/i;
const CLOSED = /^(done|closed|completed?|cancell?ed|deferred|tombstone)$/i;
const DEPENDENCIES = /^(dependencies|depends_?on|blocked_?by)$/i;
const MAX_DEPTH = 3;

/** Undefined for text that is not JSON, or holds no tasks. */
export function findTaskList(text: string): TaskList | undefined {
  const data = readJson(text);
  const root = Array.isArray(data) || isLoneTask(data) ? { tasks: [data].flat() } : data;
  if (!isRecord(root)) return undefined;
  const lists = chooseLists(root);
  if (lists.length === 0) return undefined;
  const [list, ...rivals] = lists.filter(({ tasks }) => tasks.some(isOpen));
  if (!list)
    throw new UserError("Every task in the file is closed, so there is nothing to do. Reopen one, or add one.");
  if (rivals.length > 0) throw severalListsError([list, ...rivals]);
  const taken = lists.map(({ path }) => path[0]);
  const plan = { ...omit(root, taken), ...(list.path.length > 1 && omit(list.holder, list.path.slice(-1))) };
  const tasks = orderTasks(list.tasks.filter(isOpen).map(dropClosedSubtasks));
  return { plan, tasks, closedCount: list.tasks.length - tasks.length };
}

/** JSON lines give a list. Blanking the fence and the comments keeps the line numbers. */
function readJson(text: string): unknown {
  const json = text.replace(COMMENT_LINE, "").replace(FENCE_LINE, (fence) => fence.replace(/.+/g, ""));
  if (!STARTS_AS_JSON.test(json)) return undefined;
  const whole = parseJson(json);
  if (whole) return whole;
  const lines = json.split("\n");
  const records = lines.map((line) => parseJson(line));
  const first = lines.findIndex((line) => line.trim());
  if (records[first]) {
    const broken = lines.findIndex((line, at) => line.trim() && !isRecord(records[at]));
    if (broken < 0) return records.filter(isRecord);
    // One line of JSON with words below it is an example in a request.
    if (records.filter(isRecord).length === 1 && !lines[broken]?.startsWith("{")) return undefined;
    throw lineError(broken + 1, "this is not a whole JSON object, as the other lines are. Mend it, or delete it.");
  }
  // YAML is JSON that forgives a trailing comma.
  const document = parseDocument(json, { uniqueKeys: false });
  const [fault] = document.errors;
  if (!fault) return document.toJS({ maxAliasCount: 0 });
  if (!/[\]}",]\s*$/.test(json)) return undefined;
  throw lineError(fault.linePos?.[0].line ?? 1, "the JSON is not valid. Look for a missing comma, quote or bracket.");
}

/** A list that is named for tasks comes before one that only looks like them. */
function chooseLists(root: Fields): FoundList[] {
  const lists = listsUnder(root, []);
  const named = lists.filter(({ path }) => LIST_NAME.test(path.at(-1) ?? ""));
  const atTop = named.find(({ path }) => path.length === 1);
  if (atTop) return [atTop];
  return named.length > 0 ? named : lists.filter(({ tasks }) => tasks.every(looksLikeTask));
}

/** JSON lines may be down to their last line. */
const isLoneTask = (data: unknown): boolean =>
  isRecord(data) && readField(data, /^title$/i) !== undefined && chooseLists(data).length === 0;

function listsUnder(holder: Fields, above: string[]): FoundList[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    const path = [...above, key];
    if (isListOfFields(value)) return [{ path, holder, tasks: value }];
    return isRecord(value) && path.length < MAX_DEPTH ? listsUnder(value, path) : [];
  });
}

function severalListsError(lists: FoundList[]): UserError {
  const choices = lists.map(({ path, tasks }) => `${path.join(".")} (${tasks.filter(isOpen).length} open)`);
  const example = `/goal "do the open tasks under ${lists[0]?.path.join(".")} in FILE"`;
  return new UserError(`The file has several lists of tasks: ${choices.join(", ")}. Say which, as in ${example}.`);
}

const looksLikeTask = (fields: Fields): boolean => Boolean(readField(fields, /^title$/i) ?? readField(fields, STATUS));

function isOpen(task: Fields): boolean {
  const status = readField(task, STATUS);
  return typeof status !== "string" || !CLOSED.test(status.trim());
}

function dropClosedSubtasks(task: Fields): Fields {
  const pruned = Object.entries(task).map(([key, value]) => [
    key,
    isListOfFields(value) ? value.filter(isOpen).map(dropClosedSubtasks) : value,
  ]);
  return Object.fromEntries(pruned);
}

/** By priority, and each after those that it waits for. A circle is broken where it is entered. */
function orderTasks(tasks: Fields[]): Fields[] {
  const ranked = tasks.toSorted((a, b) => readPriority(a) - readPriority(b));
  const byId = new Map(ranked.filter(({ id }) => id !== undefined).map((task) => [String(task.id), task]));
  const waitsFor = new Map(ranked.map((task): [Fields, Fields[]] => [task, []]));
  for (const task of ranked) {
    for (const { ids, type } of listLinks(task)) {
      const other = ids.map((id) => byId.get(String(id))).find((each) => each && each !== task);
      // A parent is finished when its children are.
      if (other && /parent/i.test(type)) waitsFor.get(other)?.push(task);
      else if (other && /^$|block/i.test(type)) waitsFor.get(task)?.push(other);
    }
  }
  const entered = new Set<Fields>();
  const visit = (task: Fields): Fields[] => {
    if (entered.has(task)) return [];
    entered.add(task);
    return [...(waitsFor.get(task) ?? []).flatMap(visit), task];
  };
  return ranked.flatMap(visit);
}

/** A link is an id, or an object that holds one and may say how the two tasks are related. */
function listLinks(task: Fields): { ids: unknown[]; type: string }[] {
  return [readField(task, DEPENDENCIES) ?? []]
    .flat()
    .map((link) =>
      isRecord(link) ? { ids: Object.values(link), type: `${link.type ?? ""}` } : { ids: [link], type: "" },
    );
}

/** `1`, `"1"` and `"P1"` are the same. A task with no such number comes last. */
function readPriority(task: Fields): number {
  const digits = /^\s*p?(-?\d+(?:\.\d+)?)\s*$/i.exec(String(readField(task, /^priority$/i)))?.[1];
  return digits ? Number(digits) : Number.MAX_SAFE_INTEGER;
}

export const findKey = (fields: Fields, name: RegExp): string =>
  Object.keys(fields).find((key) => name.test(key)) ?? "";

export const readField = (fields: Fields, name: RegExp): unknown => fields[findKey(fields, name)];

const omit = (fields: Fields, keys: unknown[]): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));

const isListOfFields = (value: unknown): value is Fields[] =>
  Array.isArray(value) && value.length > 0 && value.every(isRecord);
