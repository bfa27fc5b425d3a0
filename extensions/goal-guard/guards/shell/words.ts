// Expands a shell word as far as its text allows. Wildcards stay as they are.

import type { ParsedScript, Word, WordPart } from "unbash";
import { expandHome, UNKNOWN } from "../paths.ts";

export interface Expander {
  variable(name: string): string | undefined;
  /** What the script of a `$(…)` would print. */
  substitute(script: ParsedScript): string;
}

/** Marks where an unquoted expansion falls apart into fields. */
const BREAK = "\0";
const MAX_ALTERNATIVES = 64;

/** The arguments that the word becomes. */
export function fieldsOf(word: Word, expander: Expander): string[] {
  return alternativesOf(word, expander).flatMap((text) => text.split(BREAK));
}

/** The word as one string, as in an assignment. */
export function textOf(word: Word, expander: Expander): string {
  return fieldsOf(word, expander).join(" ");
}

function alternativesOf(word: Word, expander: Expander): string[] {
  let texts = word.parts ? [""] : [word.value];
  for (const part of word.parts ?? []) {
    const endings = part.type === "BraceExpansion" ? choicesOf(part.text) : [unquoted(part, expander)];
    texts = texts.flatMap((text) => endings.map((ending) => text + ending)).slice(0, MAX_ALTERNATIVES);
  }
  if (!/^[~{]/.test(word.text)) return texts;
  return texts.map((text) => expandHome(text, expander.variable("HOME") ?? UNKNOWN).replace(/^~[\w+-]+/, UNKNOWN));
}

function choicesOf(braces: string): string[] {
  const inner = braces.slice(1, -1);
  return /[{$`]/.test(inner) ? [UNKNOWN] : inner.replace(/["']/g, "").split(",");
}

function unquoted(part: WordPart, expander: Expander): string {
  const text = expand(part, expander);
  return part.type.endsWith("Expansion") ? text.replace(/\s+/g, BREAK) : text;
}

function expand(part: WordPart, expander: Expander): string {
  switch (part.type) {
    case "Literal":
    case "Glob":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.map((child) => expand(child, expander)).join("");
    case "SimpleExpansion":
      return expander.variable(part.text.slice(1)) ?? UNKNOWN;
    case "ParameterExpansion": {
      const { operation } = part;
      const keepsValue = !operation || (operation.type === "Default" && !operation.operator.endsWith("+"));
      return (keepsValue && !part.prefix ? expander.variable(part.parameter) : undefined) ?? UNKNOWN;
    }
    case "CommandExpansion":
      return part.script ? expander.substitute(part.script) : UNKNOWN;
    case "ProcessSubstitution":
      if (part.script) expander.substitute(part.script);
      return UNKNOWN;
    default:
      return UNKNOWN;
  }
}
