import { printable } from "./format.ts";
import { mask } from "./secrets.ts";

/** One thing to tell the user: a line, and what unfolds under it. */
export interface Card {
  tone: "info" | "good" | "warning" | "bad";
  title: string;
  body?: string;
  /** Only the title shows until the user asks for more. */
  folded?: boolean;
  /** What the user asked for, and not news on the way there. Headless, it goes to stdout. */
  result?: boolean;
}

/** The card with no secret in it, and nothing that a terminal would obey. */
export function safeCard(card: Card): Card {
  return { ...card, title: mask(printable(card.title)), body: card.body && mask(printable(card.body)) };
}

export function cardText({ title, body, folded }: Card, unfold: boolean): string {
  return body && (unfold || !folded) ? `${title}\n${body.replace(/^(?=.)/gm, "  ")}` : title;
}
