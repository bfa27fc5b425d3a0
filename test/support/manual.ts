// The manual's pages, and the fenced examples in them.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Lexer } from "marked";
import { ROOT } from "../../examples/scripted/pi.ts";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];

const blocksIn = (tokens) =>
  tokens.flatMap((token) => (token.type === "code" ? token : blocksIn(token.items ?? token.tokens ?? [])));

export const EXAMPLES = PAGES.flatMap((page) =>
  blocksIn(Lexer.lex(readFileSync(join(ROOT, page), "utf8"))).map(({ lang = "", text }) => ({ page, lang, text })),
);

export const examplesIn = (language) => EXAMPLES.filter(({ lang }) => lang === language);
