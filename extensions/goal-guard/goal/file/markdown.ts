// Reads Markdown as people type it into a flat list of headings, list items and text.

import { Lexer, type Token, type Tokens } from "marked";
import { UserError } from "../../errors.ts";
import { fencedLines } from "./split.ts";

export type Heading = { kind: "heading"; text: string; depth: number };
export type Block = Heading | { kind: "item"; text: string } | { kind: "text"; text: string };

/** A bold line is a heading below the six real levels. */
const BOLD_DEPTH = 7;
const BOLD_LINE = /^(?:\*\*([^*]+)\*\*|__([^_]+)__):?\s*$/;
/** List markers that people type or paste, and that Markdown does not know. */
const MARKER =
  /^(\s*)(?:[•◦‣⁃▪●○■・☐☑☒✓✔✅]\s*|(?:[–—·]|\(?(?:[a-z]|[ivx]{1,4})[.)]|\(\d+\)|\d+(?:\.\d+)+[.)])\s+|\d+[、．）]\s*|(?:-|\d+[.)])(?=\p{L}{2})|(?=\[[ x]\] ))/iu;
const MAX_NESTING = /^(?:\s*(?:>|[-*+] |\d+[.)] )){30}|^[ \t]{200}/m;

export function readBlocks(text: string): Block[] {
  if (MAX_NESTING.test(text.replace(/^\s+$/gm, "")))
    throw new UserError("The goal file is nested too deeply. Flatten it.");
  return lexBlocks(asMarkdown(withoutComments(text)));
}

export function toPlainText(blocks: Block[]): string {
  return blocks.map((block) => (block.kind === "item" ? `- ${block.text}` : block.text)).join("\n\n");
}

export function toMarkdown(blocks: Block[]): string {
  const written = (block: Block): string => {
    if (block.kind === "heading") return `${"#".repeat(Math.min(block.depth, 6))} ${block.text}`;
    return block.kind === "item" ? `- ${block.text.replaceAll("\n", "\n  ")}` : block.text;
  };
  return blocks.map(written).join("\n\n");
}

/** Parts Markdown into what stands under the headings that match, and the rest. The matching headings are in neither. */
export function takeSection(text: string, matches: (heading: string) => boolean): { section: string; rest: string } {
  const parts = { section: "", rest: "" };
  let depth = 0;
  for (const token of new Lexer().blockTokens(asMarkdown(withoutComments(text)))) {
    const heading = readHeading(token);
    if (heading && heading.depth <= depth) depth = 0;
    if (heading && depth === 0 && matches(heading.text)) depth = heading.depth;
    else parts[depth > 0 ? "section" : "rest"] += token.raw;
  }
  return { section: parts.section.trim(), rest: parts.rest.trim() };
}

/** Comments that start a line are notes for whoever edits the file. */
export function withoutComments(text: string): string {
  return text.replace(/^ {0,3}<!--[\s\S]*?(-->|(?![\s\S]))/gm, (comment, closed: string) => (closed ? "" : comment));
}

function asMarkdown(text: string): string {
  const lines = text.split("\n");
  const fenced = fencedLines(lines);
  const repair = (line: string): string =>
    line
      .replace(/^(#{1,6})(?=\p{L})/u, "$1 ")
      .replace(MARKER, "$1- ")
      .replace(BOLD_LINE, "\n$&\n");
  return lines.map((line, at) => (fenced[at] ? line : repair(line))).join("\n");
}

function lexBlocks(markdown: string): Block[] {
  return new Lexer().blockTokens(markdown).flatMap((token: Token): Block[] => {
    const text = token.raw.trim();
    if (token.type === "list") {
      const texts = (token as Tokens.List).items.map((item) => item.text.replace(/^\[[ xX]?\](\s+|$)/, "").trim());
      return texts.filter(Boolean).map((text) => ({ kind: "item", text }));
    }
    if (token.type === "code" && token.codeBlockStyle && /^([-*+]|\d+[.)])\s/.test(text)) return lexBlocks(token.text);
    if (token.type === "space" || token.type === "hr") return [];
    return [readHeading(token) ?? { kind: "text", text }];
  });
}

function readHeading(token: Token): Heading | undefined {
  if (token.type === "heading") return { kind: "heading", text: token.text, depth: token.depth };
  const bold = BOLD_LINE.exec(token.raw.trim());
  return bold ? { kind: "heading", text: bold[1] ?? bold[2] ?? "", depth: BOLD_DEPTH } : undefined;
}
