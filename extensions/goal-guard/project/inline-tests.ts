// Rust keeps tests inside source files. This parts them from the code, so that one version's tests can run on another's.

/** An item of a file or of a module, with the attributes and comments before it. */
interface Item {
  text: string;
  /** What it declares, such as `mod tests`. */
  name: string;
  isTest: boolean;
  /** For a module with a body. */
  module?: { head: string; items: Item[]; tail: string };
}

const COMMENT_OR_LITERAL = /\/\/.*|\/\*|\b[bc]?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^\\"])*"|'(?:\\.[^']*|[^\\'])'/gu;
const FOR_TESTS = /#\[\s*(?:(?:\w+::)*(?:rs)?test\b|cfg\(\s*(?:all\((?:[^()]*,)?\s*)?test\b)/;
const ATTRIBUTES = /^(?:\s*#\[(?:[^[\]]|\[[^\]]*\])*\])*/;
const DOC_EXAMPLE = /^\/\/\/ *```.*\n(?:\/\/\/.*\n)*?\/\/\/ *```/gm;
const LOST_EXAMPLE = "original_doc_example_";

export const mayHoldTests = (path: string): boolean => path.endsWith(".rs");

/** The text of the tests alone, and of the code alone. */
export function splitTests(text: string): { tests: string; code: string } {
  const items = flatten(readItems(text));
  const join = (isTest: boolean): string => items.flatMap((item) => (item.isTest === isTest ? item.text : [])).join("");
  return { tests: join(true), code: join(false) };
}

/** `text` with the tests of `donor` in place of its own. */
export function withTestsOf(text: string, donor: string): string {
  return swapTests(readItems(text), readItems(donor));
}

/**
 * The doc tests of `before` that `now` lacks, as text to add to `now`. Each is built as a crate of its own, so it may sit
 * on any item.
 */
export function restoreExamples(before: string, now: string): string {
  const list = (text: string): string[] =>
    text
      .replace(/^[ \t]*\/\/[/!]/gm, "///")
      .replaceAll("\r", "")
      .match(DOC_EXAMPLE) ?? [];
  const kept = new Set(list(now));
  const lost = list(before).filter((example) => !kept.has(example));
  return lost.map((example, at) => `\n${example}\n#[cfg(doctest)]\nmod ${LOST_EXAMPLE}${at + 1} {}\n`).join("");
}

export const isRestoredExample = (title: string): boolean => title.includes(LOST_EXAMPLE);

export const withBrokenTests = (text: string): string => `${text}\n#[cfg(test)]\ncompile_error!("broken");\n`;

/** The functions that the tests of a file declare, helpers included. */
export function listTestNames(text: string): string[] {
  return Array.from(splitTests(text).tests.matchAll(/\bfn (\w+)/g), ([, name = ""]) => name);
}

/** A test keeps the place of its namesake, since a macro must be declared before it is used. */
function swapTests(items: Item[], donors: Item[]): string {
  const spare = new Set(donors.filter(({ isTest }) => isTest));
  const parts = items.map(({ text, name, isTest, module }) => {
    if (isTest) {
      const namesake = [...spare].find((each) => each.name === name);
      return namesake && spare.delete(namesake) ? namesake.text : "";
    }
    if (!module) return text;
    const inner = donors.find((each) => !each.isTest && each.name === name)?.module?.items ?? [];
    return module.head + swapTests(module.items, inner) + module.tail;
  });
  return [...parts, ...Array.from(spare, ({ text }) => `\n${text}`)].join("");
}

function flatten(items: Item[]): Pick<Item, "text" | "isTest">[] {
  return items.flatMap((item) =>
    item.module && !item.isTest ? [{ text: item.module.head, isTest: false }, ...flatten(item.module.items)] : item,
  );
}

/** Their texts add up to `text`, however malformed that is. `bare` is `text` with no comments or literals. */
function readItems(text: string, bare: string = blankOut(text)): Item[] {
  const items: Item[] = [];
  let start = 0;
  let depth = 0;
  for (const { 0: mark, index } of bare.matchAll(/[([{]|[)\]}](?:\s*;)?|;/g)) {
    if ("([{".includes(mark)) depth++;
    else if (mark !== ";") depth--;
    if (depth !== 0) continue;
    const end = index + mark.length;
    const isInnerAttribute = mark === "]" && /^\s*#!/.test(bare.slice(start, end));
    if (!/[;}]$/.test(mark) && !isInnerAttribute) continue;
    items.push(readItem(text.slice(start, end), bare.slice(start, end)));
    start = end;
  }
  return [...items, { text: text.slice(start), name: "", isTest: false }];
}

function readItem(text: string, bare: string): Item {
  const attributes = ATTRIBUTES.exec(bare)?.[0] ?? "";
  const [declared = ""] = bare.slice(attributes.length).split(/[{;]/, 1);
  const name = declared.trim().replace(/^pub\b(?:\(.*?\))?\s*/, "");
  const item = { text, name, isTest: FOR_TESTS.test(attributes) };
  const open = attributes.length + declared.length + 1;
  if (!/^mod\s/.test(name) || bare[open - 1] !== "{") return item;
  const close = bare.lastIndexOf("}");
  const items = readItems(text.slice(open, close), bare.slice(open, close));
  return { ...item, module: { head: text.slice(0, open), items, tail: text.slice(close) } };
}

/** Spaces in place of comments and literals, which may hold any bracket. */
function blankOut(text: string): string {
  const pattern = new RegExp(COMMENT_OR_LITERAL);
  let bare = "";
  for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
    if (found[0] === "/*") pattern.lastIndex = findCommentEnd(text, found.index);
    bare += text.slice(bare.length, found.index) + " ".repeat(pattern.lastIndex - found.index);
  }
  return bare + text.slice(bare.length);
}

/** Block comments nest. */
function findCommentEnd(text: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return start + index + mark.length;
  }
  return text.length;
}
