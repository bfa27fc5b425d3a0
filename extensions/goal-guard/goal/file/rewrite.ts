// Changes the front matter of a goal file, and leaves its comments and its body as they were.

import { type Document, isMap, isSeq, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { partForeign, readFrontMatter } from "./front-matter.ts";
import { splitGoal } from "./split.ts";

/** These can only have come from quoted text, and JSON does not escape them. */
const LOST_IN_DECODING = /[\u009b\u00a0]/g;

export function rewrite(text: string, edit: (document: Document) => void): string {
  const { yaml, body } = splitGoal(text);
  const { document } = readFrontMatter(yaml);
  if (!isMap(document.contents) || document.contents.items.length === 0) document.contents = new YAMLMap();
  // Front matter that was written as JSON would otherwise come out as one line.
  if (isMap(document.contents)) document.contents.flow = false;
  edit(document);
  const written = document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, blockQuote: "literal" })
    .replace(LOST_IN_DECODING, (char) => `\\x${char.charCodeAt(0).toString(16)}`);
  const { foreign } = partForeign(yaml);
  return `---\n${foreign ? written.replace(/^\{\}\n/m, "") : written}${foreign}---\n${body}`;
}

/** Text on one line with every odd byte escaped, so that no editor or newline conversion can alter it. */
export function toQuotedScalar(text: string): Scalar<string> {
  return Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
}

/** Text of many lines, laid out for reading. */
export function toBlockScalar(text: string): Scalar<string> {
  return Object.assign(new Scalar(text), { type: Scalar.BLOCK_LITERAL });
}

/** The list under a key. A lone value becomes its first item. */
export function listAt(document: Document, key: string): YAMLSeq {
  const value = document.get(key, true);
  if (isSeq(value)) return value;
  const list = new YAMLSeq();
  if (value) list.add(value);
  document.set(key, list);
  return list;
}

export function addCriterion(document: Document, type: string, run: string, more: Record<string, string> = {}): void {
  listAt(document, "criteria").add(document.createNode({ type, run: toQuotedScalar(run), ...more }, { flow: true }));
}
