// A card in the transcript. It unfolds with pi's key for tool output.

import { keyHint, type Theme } from "@mariozechner/pi-coding-agent";
import { type Component, Text } from "@mariozechner/pi-tui";
import type { Card } from "../report/card.ts";

/** The entry file drops messages of this type from the worker's context. */
export const CARD = "goal-guard";

const COLOURS = { info: "accent", good: "success", warning: "warning", bad: "error" } as const;

export function cardComponent({ tone, title, body, folded }: Card, expanded: boolean, theme: Theme): Component {
  const head = theme.fg(COLOURS[tone], `${folded && body ? (expanded ? "▾" : "▸") : "◆"} ${title}`);
  if (!body) return new Text(head, 1, 0);
  if (folded && !expanded) return new Text(`${head} (${keyHint("app.tools.expand", "to expand")})`, 1, 0);
  const [heading, rest] = [new Text(head, 1, 0), new Text(body, 3, 0)];
  return {
    render: (width) => [...heading.render(width), ...rest.render(width)],
    invalidate() {
      heading.invalidate();
      rest.invalidate();
    },
  };
}
