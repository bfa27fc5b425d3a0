// Prints what the `goal-guard` command has to say, in the words and colours of a shell.

import { COMMANDS } from "../../commands/index.ts";
import { type Card, cardText } from "../../text/card.ts";
import type { Outlet } from "../pi/relay.ts";

const COLORS: Record<Card["tone"], number | undefined> = { info: undefined, good: 32, warning: 33, bad: 31 };
const DIM = 2;

const NAMES = COMMANDS.map(({ name }) => name).join("|");
const SLASH_COMMAND = new RegExp(`(?<=^|[\\s(])/goal (?:(?=(${NAMES})\\b)|(?=["[]))`, "g");

/** Our advice names /goal, which a shell does not have. */
export const rewordForShell = (text: string): string =>
  text.replace(SLASH_COMMAND, (_, name) => (name ? "goal-guard " : "goal-guard run "));

/** Subcommands whose cards quote the user's files, which are left as they are. */
const QUOTING_COMMANDS = ["diff", "compare"];

/** Results go to stdout, and all else to stderr. With --json, stdout has the one document alone. */
export function createTerminalOutlet(words: string[]): Outlet {
  const forScript = words.includes("--json");
  function write(stream: NodeJS.WriteStream, text: string, color?: number): void {
    const isColored = color && stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    stream.write(`${isColored ? text.replace(/.*/, `\x1b[${color}m$&\x1b[0m`) : text}\n`);
  }
  return {
    show(card) {
      const stream = card.result && !forScript ? process.stdout : process.stderr;
      const text = cardText(card, false);
      write(
        stream,
        card.result && QUOTING_COMMANDS.includes(words[0] ?? "") ? text : rewordForShell(text),
        COLORS[card.tone],
      );
    },
    print: (text) => write(process.stdout, text),
    progress: (line) => write(process.stderr, line, DIM),
    emit() {},
  };
}
