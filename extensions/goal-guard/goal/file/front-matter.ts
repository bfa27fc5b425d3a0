// The YAML at the top of a goal file or a template: its schema, and a reader whose every error names its line.

import { distance } from "fastest-levenshtein";
import { type Document, isAlias, isMap, isNode, isPair, isScalar, type Node, parseDocument, visit } from "yaml";
import { z } from "zod";
import type { UserError } from "../../errors.ts";
import { CRITERION_TYPES } from "../criteria/index.ts";
import type { CriterionType } from "../criteria/type.ts";
import { EnvKey, ServicesKey } from "../services.ts";
import { Cost, Count, Duration, Globs, Id, Iterations, keys, listOf, Ref, Shell, scalar, Tokens } from "../values.ts";
import { lineError, splitGoal } from "./split.ts";

const FORMAT_VERSION = 1;

const TYPE_NAMES = CRITERION_TYPES.map(({ schema }) => schema.shape.type.value).join(", ");

/** The keys that are read before a criterion's own type has seen it. */
export interface Criterion {
  type: string;
  id?: string;
  milestone?: number;
  run?: string;
  timeout?: number;
  direction?: string;
  tiebreak?: boolean | "lines";
}

const milestone = scalar("the number of a milestone", (text) => (/^\d+$/.test(text) ? Number(text) : undefined));

const schemas = CRITERION_TYPES.map(({ schema }) => schema.safeExtend({ milestone: milestone.optional() }));
const Criterion: z.ZodType<Criterion> = z.discriminatedUnion("type", schemas as unknown as [CriterionType["schema"]], {
  error: `must name one of the criterion types (${TYPE_NAMES}), as in { type: check, run: npm test }.`,
});

export const FrontMatter = keys({
  version: scalar(`${FORMAT_VERSION}`, (text) => (Number(text) === FORMAT_VERSION ? text : undefined)).optional(),
  request: z.string({ error: "must be text. Put it in quotes." }).optional(),
  template: Id.optional(),
  base: Ref.optional(),
  criteria: listOf(Criterion).optional(),
  scope: Globs.optional(),
  protect: Globs.optional(),
  tests: Globs.optional(),
  outputs: Globs.optional(),
  setup: Shell.optional(),
  services: ServicesKey.optional(),
  env: EnvKey.optional(),
  max_lines: Count.optional(),
  limits: keys({
    iterations: Iterations.optional(),
    time: Duration.optional(),
    cost: Cost.optional(),
    tokens: Tokens.optional(),
  }).optional(),
  method: z.string({ error: "must be text. Start it with | and indent its lines." }).optional(),
});
export type FrontMatter = z.infer<typeof FrontMatter>;

type Path = PropertyKey[];
type Schema<Data> = z.ZodType<Data> & { shape: object };
type Refuse = (node: unknown, message: string) => UserError;

export interface Header<Data = FrontMatter> {
  data: Data;
  /** With its comments, its keys in lower case and its aliases written out. */
  document: Document;
  errorAt(path: Path, message: string): UserError;
}

const MAX_ALIASES = 100;
const MAX_NODES = 10_000;
const MAX_DEPTH = 20;
const QUOTE_IT = "Put the value in quotes.";

export function readFrontMatter(yaml: string): Header {
  return readHeader(partForeign(yaml).own, FrontMatter);
}

export function readHeader<Data>(yaml: string, schema: Schema<Data>): Header<Data> {
  const lineAt = (offset = 0): number => yaml.slice(0, offset).split("\n").length;
  // The failsafe schema keeps every scalar as typed: `run: true` is a command, and `base: 0123e45` a commit.
  const document: Document = parseDocument(yaml, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const [fault] = document.errors;
  if (fault) {
    const fix = "Indent with spaces, and put a value in quotes if it has any of : # * [ ] { } in it.";
    throw lineError(lineAt(fault.pos[0]), `the front matter is not valid YAML (${fault.message}). ${fix}`);
  }
  const refuse: Refuse = (node, message) => lineError(lineAt(isNode(node) ? node.range?.[0] : 0), message);
  const errorAt = (path: Path, message: string): UserError => {
    const key = path.findLast((step) => typeof step === "string") ?? "the front matter";
    return refuse(findNode(document, path), `${key} ${message}`);
  };
  normalizeYaml(document, refuse);
  return { data: validate(document, schema, errorAt), document, errorAt };
}

function validate<Data>(document: Document, schema: Schema<Data>, errorAt: Header["errorAt"]): Data {
  const version = Number(document.get("version"));
  if (version > FORMAT_VERSION) {
    const message = `${version} is newer than this release reads (${FORMAT_VERSION}). Update pi-goal-guard.`;
    throw errorAt(["version"], message);
  }
  for (const key of ["judge", "model", "judge_model"]) {
    if (document.has(key)) throw errorAt([key], "cannot be set in a goal file. WIGGUM_JUDGE_MODEL chooses the judge.");
  }
  for (const key of Object.keys(schema.shape)) {
    const value = document.get(key, true);
    const isBlank = isScalar(value) && value.type === "PLAIN" && /^(|~|null)$/.test(String(value.value));
    if (document.has(key) && (!value || isBlank)) document.delete(key);
  }
  const result = schema.safeParse(document.toJS() || {});
  if (result.success) return result.data;
  // A misspelt key also makes the real one go missing; the misspelling is the cause.
  const { issues } = result.error;
  const issue = (issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]) as z.core.$ZodIssue;
  throw errorAt(issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path, issue.message);
}

/** The key or item that the path leads to, or as near to it as the file goes. */
function findNode(document: Document, path: Path): unknown {
  if (path.length === 0) return document.contents;
  const parent = document.getIn(path.slice(0, -1), true);
  const last = path.at(-1);
  const found = isMap(parent) ? parent.items.find(({ key }) => String(key) === last)?.key : document.getIn(path, true);
  return found ?? findNode(document, path.slice(0, -1));
}

/** Writes aliases out, settles the spelling of keys, and refuses YAML that would mean other than it seems to. */
function normalizeYaml(document: Document, refuse: Refuse): void {
  const anchors = new Map<string, Node>();
  const seen = { nodes: 0, aliases: 0 };
  visit(document, {
    Node(_, node, parents) {
      if (++seen.nodes > MAX_NODES || seen.aliases > MAX_ALIASES || parents.length > MAX_DEPTH) {
        throw refuse(node, "the front matter is too large or too deep once its aliases are written out. Simplify it.");
      }
      if (isAlias(node)) {
        seen.aliases++;
        const anchored = anchors.get(node.source);
        if (!anchored) throw refuse(node, `YAML reads *${node.source} as an alias. ${QUOTE_IT}`);
        return anchored.clone() as Node;
      }
      // `run: ! grep TODO src` would otherwise lose its "!", and with it its meaning.
      if (node.tag?.startsWith("!")) throw refuse(node, `YAML reads ${node.tag} as a tag. ${QUOTE_IT}`);
      if (node.tag && !/:(str|seq|map)$/.test(node.tag)) throw refuse(node, "YAML tags are not allowed. Remove it.");
      if (node.anchor) anchors.set(node.anchor, node);
      node.anchor = undefined;
      if (isScalar(node) && node.type === "PLAIN") {
        if (/^\d/.test(node.comment ?? "")) throw refuse(node, `YAML reads #${node.comment} as a comment. ${QUOTE_IT}`);
        node.value = String(node.value ?? "").replace(/^[“‘]([^“”‘’]*)[”’]$/, "$1");
      }
      const [, , owner] = parents;
      const holdsVariables = parents.length === 3 && isPair(owner) && String(owner.key) === "env";
      if (isMap(node)) normalizeKeys(node.items, refuse, holdsVariables);
      return undefined;
    },
  });
}

function normalizeKeys(pairs: { key: unknown; value: unknown }[], refuse: Refuse, keepsSpelling: boolean): void {
  const names = new Set<string>();
  for (const { key, value } of pairs) {
    if (!isScalar(key)) throw refuse(key, `a key must be a plain word. ${QUOTE_IT}`);
    const name = keepsSpelling ? String(key.value) : normalizeKey(String(key.value));
    if (names.has(name)) throw refuse(key, `${name} is given twice. Merge the two.`);
    names.add(name);
    key.value = name;
    if (name === "type" && !keepsSpelling && isScalar(value)) value.value = String(value.value).toLowerCase();
  }
}

/** The front matter of a whole goal file. */
export function readGoalSettings(text: string): FrontMatter {
  return readFrontMatter(splitGoal(text).yaml).data;
}

/** A key at the start of a line, with all that follows it up to the next. */
const ENTRY = /^(\p{L}[\p{L}\p{N}_ -]{0,63}?) *:(?=\s)(.*)\n(?:(?:[ \t#\]}-].*)?\n)*/gmu;
/** Whoever writes one of these at the top means a setting, and must not be left believing that it holds. */
const MISPLACED_KEY =
  /^(checks?|metrics?|criterion|protected|run|direction|tiebreak|must_fail_first|known_failures|iterations|time|cost|tokens|judge|judge_model)$/;
/** One letter from a key of ours, and words in their own right. */
const NOT_TYPOS = ["project", "score", "case", "output", "end"];
/** Keys that other tools have too, with the values that show a key to be theirs. */
const SHARED_KEYS = new Map([
  ["model", /./],
  ["outputs", /^/],
  ["version", /\D/],
  ["env", /^[^{=]+$/],
  ["service", /^[^{]+$/],
  ["services", /^[^{]+$/],
  ["scope", /^[^*/\\.,[\]]+ [^*/\\[\]]+$/],
]);

const normalizeKey = (key: string): string => key.toLowerCase().replace(/(?<=\w)[- ](?=\w)/g, "_");

/**
 * Separates another tool's keys, which are only context, from ours and from typos of ours. `own` keeps its line numbers.
 * `foreign` is never parsed: such tools read it line by line, so it is often not YAML.
 */
export function partForeign(yaml: string): { own: string; foreign: string } {
  const hasForeign = [...yaml.matchAll(ENTRY)].some(([, key = ""]) => isForeign(normalizeKey(key)) && key !== "model");
  let foreign = "";
  const own = yaml.replace(ENTRY, (entry, key: string, value: string) => {
    const name = normalizeKey(key);
    const bare = value.replace(/ #.*|["']/g, "").trim();
    if (!hasForeign || !(isForeign(name) || SHARED_KEYS.get(name)?.test(bare))) return entry;
    foreign += entry;
    return entry.replace(/.+/g, "");
  });
  return { own, foreign };
}

/** The `title` of another tool's front matter. If it is not valid YAML, its line is taken as it stands. */
export function readForeignTitle(yaml: string): string | undefined {
  const [entry, , line = ""] = [...yaml.matchAll(ENTRY)].find(([, key = ""]) => normalizeKey(key) === "title") ?? [];
  if (!entry) return undefined;
  const { contents, errors } = parseDocument(entry, { schema: "failsafe" });
  const node = errors.length === 0 && isMap(contents) ? contents.items[0]?.value : undefined;
  // YAML would cut `Fix #12` short, as a comment.
  const title = isScalar(node) && !(node.type === "PLAIN" && node.comment) ? String(node.value ?? "") : line;
  return title.replace(/\s+/g, " ").trim() || undefined;
}

function isForeign(name: string): boolean {
  const letters = (word: string): string => [...word].sort().join("");
  const isNear = (key: string): boolean => distance(name, key) <= (letters(name) === letters(key) ? 2 : 1);
  return NOT_TYPOS.includes(name) || !(MISPLACED_KEY.test(name) || Object.keys(FrontMatter.shape).some(isNear));
}
