// The one way that text enters the page. Whatever is not markup already is masked and escaped.

import { escape as escapeHtml } from "html-escaper";
import { printable } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";

export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | Content[];

/** Unicode's direction overrides, with which a line of code reads otherwise than it runs. */
const REORDERING = /[\u202A-\u202E\u2066-\u2069]/g;

/** Safe in text and in quoted attributes. `false` and `undefined` leave nothing. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  const tidy = (part: string): string => part.replace(/\n\s*/g, "\n");
  return new Markup(parts.map((part, at) => tidy(part) + render(values[at])).join(""));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join("");
  if (typeof content !== "string") return typeof content === "number" ? String(content) : "";
  return escapeHtml(mask(printable(content)).replace(REORDERING, "\uFFFD"));
}

/** At most `most` characters, with its line breaks. */
export function clipMasked(text: string, most: number): string {
  return text.length > most ? `${mask(text.slice(0, most + 500)).slice(0, most)}…` : text;
}
